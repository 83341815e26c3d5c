// Values passes one of everything to functions that do nothing with it.
package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/big"
	"net"
	"os"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"time"
	"unsafe"
)

type order struct {
	ID    int64
	Paid  bool
	Note  string
	Lines []line
	Next  *order
}

type line struct {
	SKU   string
	Price float64
}

type flag struct {
	On   bool
	Name string
}

type account struct {
	mu      sync.Mutex
	Owner   string
	balance int
}

type shape interface{ Area() int }

type square struct{ Side int }

func (s square) Area() int { return s.Side * s.Side }

type bare struct{ X, Y int8 }

type level int

type wide struct{ A, B, C, D, E, F, G, H, I, J, K, L, M, N, O, P, Q string }

// quotaError counts the calls of its Error method, of which there must be none.
type quotaError struct {
	User  string
	Limit int
}

var errorCalls int

func (e *quotaError) Error() string {
	errorCalls++
	return e.User + " is over " + strconv.Itoa(e.Limit)
}

type stack[T any] struct{ items []T }

//go:noinline
func (s *stack[T]) push(item T) int {
	s.items = append(s.items, item)
	return len(s.items)
}

//go:noinline
func first[T any](items []T, fallback T) T {
	if len(items) == 0 {
		return fallback
	}
	return items[0]
}

//go:noinline
func scalars(a int8, b uint16, c int32, d uint64, e bool, f level) (int, bool) { return -int(c), !e }

//go:noinline
func floats(a float64, b int, c line, d *line) (float32, string) { return float32(a), c.SKU }

//go:noinline
func texts(short, long, unicode string, raw, text []byte) string { return short }

//go:noinline
func lists(none, empty, many []int, nested [][]string, array [3]uint16, prices []float64) {}

//go:noinline
func structs(o order, p, none *order, f flag) flag { return f }

//go:noinline
func (a *account) deposit(amount int) (balance int, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.balance += amount
	return a.balance, nil
}

//go:noinline
func maps(none, small map[string]int, large map[int]bool, deep map[string]any) {}

//go:noinline
func interfaces(none, number, text, plain, pointer any, s shape) any { return s }

//go:noinline
func times(utc, zoned, zero time.Time, d time.Duration) {}

//go:noinline
func now(t time.Time, unix int64) {}

//go:noinline
func standard(ctx context.Context, n *big.Int, b *bytes.Buffer, ip net.IP, t reflect.Type, f func(error) error, c chan int) {
}

//go:noinline
func fail(err error) error { return err }

//go:noinline
func refuse(err *quotaError) *quotaError { return err }

//go:noinline
func crowd(a, b, c, d, e, f, g, h, i, j, k int, l string, m float64) (int, [2]string) {
	return k, [2]string{l, "z"}
}

//go:noinline
func blanks(_ int, _ string, kept int, _ struct{}) int { return kept }

//go:noinline
func identity(n int) int { return n }

//go:noinline
func circle(o *order, self []any) {}

//go:noinline
func sparse(w *wide) {}

//go:noinline
func wild(p *order) {}

func main() {
	scalars(-8, 65535, -32, 1<<63, true, 3)
	floats(1.5, 7, line{"tea", 2.25}, &line{"jam", 0.1})
	texts("a \"b\"\n\x1b[2J", strings.Repeat("x", 300), strings.Repeat("é", 127)+"€", []byte{0, 1, 255}, []byte("hi"))
	lists(nil, []int{}, []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10}, [][]string{{"a"}, {"b", "c"}}, [3]uint16{1, 2, 3}, []float64{0.5})
	structs(order{ID: 42, Lines: []line{{"tea", 2.25}}}, &order{ID: 1, Next: &order{ID: 2, Next: &order{ID: 3}}}, nil, flag{true, "on"})
	_, _ = (&account{Owner: "ana", balance: 5}).deposit(10)

	large := map[int]bool{}
	for i := range 100 {
		large[i] = true
	}
	maps(nil, map[string]int{"b": 2, "a": 1}, large, map[string]any{"list": []any{1, "x"}, "map": map[string]any{"k": nil}})
	interfaces(nil, 7, "text", bare{1, -2}, &square{2}, square{3})
	day := time.Date(2024, 2, 29, 12, 30, 0, 500, time.UTC)
	times(day, day.In(time.FixedZone("IST", 19800)), time.Time{}, 1500*time.Millisecond)
	moment := time.Now()
	now(moment, moment.UnixNano())
	huge, _ := new(big.Int).SetString("-123456789012345678901234567890", 10)
	buffer := bytes.NewBufferString("read unread")
	buffer.Next(5)
	standard(context.Background(), huge, buffer, net.IPv4(127, 0, 0, 1), reflect.TypeOf(day), fail, make(chan int))

	_, missing := os.Open("/nonexistent/file")
	_, malformed := strconv.Atoi("x1")
	for _, err := range []error{
		nil, errors.New("plain"), fmt.Errorf("load: %w", fs.ErrNotExist), missing, malformed,
		errors.Join(errors.New("one"), missing), &quotaError{"ana", 3}, context.DeadlineExceeded,
	} {
		_ = fail(err)
	}

	_, _ = refuse(nil), refuse(&quotaError{"bo", 1})
	crowd(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, "twelve", 13)
	blanks(1, "two", 3, struct{}{})
	identity(5)
	sparse(&wide{B: "b", Q: "q"})
	first([]int{4, 5}, 0)
	first([]*square{{6}}, nil)
	first(nil, day)
	(&stack[*square]{}).push(&square{7})
	(&stack[string]{[]string{"a"}}).push("b")

	loop := &order{ID: 9}
	loop.Next = loop
	self := []any{nil}
	self[0] = self
	circle(loop, self)
	unmapped := uintptr(1 << 20)
	wild(*(**order)(unsafe.Pointer(&unmapped)))
	fmt.Println("calls of Error:", errorCalls)
}
