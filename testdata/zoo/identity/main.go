// This program passes objects around in the ways that could confuse their identities.
package main

import (
	"os"
	"runtime"
	"syscall"
	"unsafe"
)

type header struct{ id int }

type cart struct {
	header header
	items  [5]int
	next   *cart
}

type prices map[string]int

var (
	shared cart
	// escaped moves what it is given to the heap.
	escaped any //nolint:unused // Only the assignments to it matter.
)

func newCart() *cart { return new(cart) }

func (c *cart) add() { c.items[0]++ }

func inInterface(any)         {}
func afterCollections(*cart)  {}
func firstField(*header)      {}
func plainMap(map[string]int) {}
func namedMap(prices)         {}
func global(*cart)            {}
func shortLived(*cart)        {}
func dropped(*cart)           {}
func afterGrowth(*cart)       {}

func withoutIdentity(none *cart, empty *struct{}, list []int, copied cart, boxed any, mapped *byte) {}

func onStack(c *cart) {
	growStack(256)
	afterGrowth(c)
}

// growStack is left out of the recording by its directive.
//
//go:norace
func growStack(depth int) byte {
	var frame [4096]byte
	if depth > 0 {
		frame[depth] = growStack(depth - 1)
	}
	return frame[depth/2]
}

func main() {
	kept := newCart()
	kept.add()
	inInterface(kept)
	firstField(&kept.header)
	list := map[string]int{"tea": 3}
	escaped = list
	plainMap(list)
	global(&shared)

	reuseAddresses()
	dropCart()

	afterCollections(kept)
	namedMap(list)
	global(&shared)

	var addresses [2]uintptr
	for i := range addresses {
		var local cart
		onStack(&local)
		// The distance from another variable of this frame stays the same when the stack moves.
		addresses[i] = uintptr(unsafe.Pointer(&local)) - uintptr(unsafe.Pointer(&addresses))
	}
	if addresses[0] == addresses[1] {
		os.Stdout.WriteString("the local cart stayed on the stack\n")
	}

	mapped, err := syscall.Mmap(-1, 0, 4096, syscall.PROT_READ, syscall.MAP_PRIVATE|syscall.MAP_ANON)
	if err != nil {
		panic(err)
	}
	withoutIdentity(nil, new(struct{}), []int{1}, *kept, *kept, &mapped[0])
}

func reuseAddresses() {
	seen, reused := map[uintptr]bool{}, false
	for range 8 {
		for range 50 {
			c := new(cart)
			escaped = c
			shortLived(c)
			address := uintptr(unsafe.Pointer(c))
			reused = reused || seen[address]
			seen[address] = true
		}
		runtime.GC()
	}
	if reused {
		os.Stdout.WriteString("an address was reused\n")
	}
}

// dropCart ends in a deadlock if the probe keeps the cart alive.
func dropCart() {
	collected := make(chan *cart, 1)
	c := new(cart)
	runtime.SetFinalizer(c, func(c *cart) { collected <- c })
	dropped(c)
	runtime.GC()
	runtime.GC()
	<-collected
	os.Stdout.WriteString("the dropped cart was collected\n")
}
