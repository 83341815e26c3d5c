// Hot makes a few calls that matter, around very many that do not.
package main

import (
	"errors"
	"fmt"
	"os"
	"strconv"
)

//go:noinline
func trivial(n int) int { return n + 1 }

//go:noinline
func key(label string) {}

//go:noinline
func check(n int) error {
	if n == 700 {
		return errors.New("unlucky")
	}
	return nil
}

//go:noinline
func classify(n int) string {
	if n == 800 {
		return strconv.Itoa(n)
	}
	return "common"
}

//go:noinline
func outer(n int) {
	if n == 900 {
		key("beneath")
	}
}

func main() {
	calls, _ := strconv.Atoi(os.Args[1])
	key("before")
	sum := 0
	for i := range calls {
		sum += trivial(i)
		// These share links with trivial, and must lose nothing while its link is replaced.
		if i%10_000 == 0 {
			steady()
		}
	}
	for i := range 1000 {
		_ = check(i)
		classify(i)
		outer(i)
	}
	key("after")
	fmt.Println(sum)
}

//go:noinline
func steady() {}
