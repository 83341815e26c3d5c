// Flow leaves functions in every way that Go has.
package main

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"sync"
)

// grow has a frame large enough to make the stack move many times.
//
//go:noinline
func grow(n int) int {
	var pad [1024]byte
	pad[n%len(pad)] = 1
	if n == 0 {
		return int(pad[0])
	}
	return grow(n-1) + int(pad[n%len(pad)])
}

//go:noinline
func mark(label string) {}

//go:noinline
func bottom(value any) { panic(value) }

//go:noinline
func middle(value any) {
	defer mark("deferred by middle")
	bottom(value)
	mark("unreachable")
}

//go:noinline
func rescue(value any) (err error) {
	defer func() {
		if recover() != nil {
			err = errors.New("rescued")
		}
	}()
	middle(value)
	return nil
}

// fragile panics under fmt, which recovers outside any recorded function.
type fragile struct{}

//go:noinline
func (fragile) String() string {
	bottom("in String")
	return ""
}

// sturdy is called deeper in the stack than the frames that fragile left behind.
type sturdy struct{}

//go:noinline
func (sturdy) String() string { return "ok" }

//go:noinline
func format() string { return fmt.Sprint(fragile{}, [][][]sturdy{{{{}}}}) }

// peek faults on its first instruction, which is the probed one.
//
//go:noinline
func peek(p *int) int { return *p }

//go:noinline
func fault() {
	defer func() { _ = recover() }()
	peek(nil)
}

//go:noinline
func twice() {
	defer func() { _ = recover() }()
	defer bottom("second")
	bottom("first")
}

//go:noinline
func quit() { runtime.Goexit() }

//go:noinline
func quitter(done *sync.WaitGroup) {
	defer done.Done()
	defer mark("deferred by quitter")
	quit()
}

//go:noinline
func worker(id int, gate chan struct{}, done *sync.WaitGroup) {
	<-gate
	done.Done()
}

//go:noinline
func launch(id int, gate chan struct{}, done *sync.WaitGroup) {
	done.Add(1)
	go worker(id, gate, done)
}

// countdown has no frame, and jumps back to its first instruction.
//
//go:noinline
func countdown(n int) int {
	for {
		if n -= 3; n < 0 {
			return n
		}
	}
}

//go:noinline
func index(items []int, i int) int { return items[i] }

// settle waits until the other goroutines are gone, which is a little after they are done.
func settle(done *sync.WaitGroup) {
	done.Wait()
	for runtime.NumGoroutine() > 1 {
		runtime.Gosched()
	}
}

func main() {
	if len(os.Args) > 1 {
		end(os.Args[1])
	}
	var done sync.WaitGroup
	done.Add(1)
	go func() {
		grow(90)
		done.Done()
	}()
	done.Wait()

	_ = rescue(errors.New("boom"))
	format()
	fault()
	twice()
	done.Add(1)
	go quitter(&done)
	settle(&done)

	// The workers run only after every launch has returned.
	gate := make(chan struct{})
	for id := range 3 {
		launch(id, gate, &done)
	}
	close(gate)
	settle(&done)
	countdown(20)
	mark("end")
}

//go:noinline
func end(how string) {
	switch how {
	case "panic":
		index([]int{1, 2}, 5)
	case "exit":
		os.Exit(3)
	case "deadlock":
		select {}
	}
}
