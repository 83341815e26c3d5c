// This program runs the probe's value reader and its budget outside the runtime. It answers each line of its input with one line.
package main

import (
	"bufio"
	"errors"
	"fmt"
	"internal/abi"
	"io/fs"
	"os"
	"reflect"
	"runtime"
	"strconv"
	"strings"
	"time"
	"unsafe"
)

type order struct {
	ID    int
	Note  string
	Items []string
}

type ring struct{ Self []any }

var samples = map[string]func() any{
	"negative": func() any { return int8(-3) },
	"unsigned": func() any { return uint64(1<<64 - 1) },
	"float":    func() any { return 0.25 },
	"nil":      func() any { return (*order)(nil) },
	"struct":   func() any { return &order{ID: 7, Items: []string{"tea"}} },
	"dynamic":  func() any { return []any{order{ID: 1}, true} },
	"duration": func() any { return 90 * time.Second },
	"error":    func() any { return []error{&fs.PathError{Op: "open", Path: "x", Err: errors.New("gone")}} },
	"rune-cut": func() any { return strings.Repeat("a", rlCallText-1) + "é" },
	"cycle": func() any {
		r := &ring{Self: make([]any, 1)}
		r.Self[0] = r.Self
		return r
	},
}

func main() {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		switch words := strings.Fields(lines.Text()); words[0] {
		case "shape":
			fmt.Println(encode(new(rlWalker), shapedValue(words[1], number(words[2]))))
		case "sample":
			fmt.Println(encode(new(rlWalker), samples[words[1]]()))
		case "changed":
			fmt.Println(encodeAfterChange())
		case "budget":
			fmt.Println(countSent(number(words[1]), words[2:]))
		}
	}
}

func number(text string) int {
	n, err := strconv.Atoi(text)
	if err != nil {
		panic(err)
	}
	return n
}

// encode returns in hexadecimal what the probe sends for an argument.
func encode(w *rlWalker, value any) string {
	variable := reflect.New(reflect.TypeOf(value))
	variable.Elem().Set(reflect.ValueOf(value))
	defer runtime.KeepAlive(variable)
	w.limits, w.out = &rlArgumentLimits, w.out[:0]
	return fmt.Sprintf("%x", w.encode(rlTypeOf(abi.TypeOf(value)), rlAddressOf(unsafe.Pointer(variable.Pointer()))).bytes)
}

// encodeAfterChange reads an order until its encoding is cached, changes an item, and reads the order again.
func encodeAfterChange() string {
	w, value := new(rlWalker), &order{Note: strings.Repeat("a", rlMinCachedBytes), Items: []string{"tea"}}
	for w.cache == nil {
		encode(w, value)
	}
	encode(w, value)
	value.Items[0] = "jam"
	return encode(w, value)
}

// countSent makes calls of one function, given pairs of a count and a behaviour, and returns how many of them the probe sends.
func countSent(budget int, runs []string) (sent int) {
	rlSendLimit = 0
	rlSetBudget(budget)
	var scenario rlScenario
	for ; len(runs) > 0; runs = runs[2:] {
		taken := make([]uint8, 8)
		if runs[1] == "other" {
			taken[2] = 1
		} else {
			taken[1] = 1
		}
		for range number(runs[0]) {
			counts := scenario.count(1)
			withheld := counts.isOverBudget()
			if counts.isNotable(taken, withheld && runs[1] == "failing") || !withheld {
				sent++
			}
		}
	}
	return sent
}
