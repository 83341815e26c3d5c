// Package suite has tests that end in every way that a test can without a crash.
package suite

// Double is wrong for negative numbers.
//
//go:noinline
func Double(n int) int {
	if n < 0 {
		return negative(n)
	}
	return 2 * n
}

//go:noinline
func negative(n int) int { return n - 10 }

// Spin is called very often.
//
//go:noinline
func Spin(n int) int { return n + 1 }

// Tiny is small enough to be inlined.
func Tiny(n int) int { return 3*n*n + 2 }
