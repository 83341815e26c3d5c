// Package crash has tests that take their process down.
package crash

// Last is wrong for an empty list.
//
//go:noinline
func Last(items []string) string { return at(items, len(items)-1) }

//go:noinline
func at(items []string, i int) string {
	return items[i]
}

// Wait waits for what never comes.
//
//go:noinline
func Wait(never chan int) int { return <-never }
