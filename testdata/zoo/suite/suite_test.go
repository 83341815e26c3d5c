package suite

import (
	"fmt"
	"sync"
	"testing"
)

func expect(t *testing.T, n, want int) {
	t.Helper()
	if got := Double(n); got != want {
		t.Errorf("Double(%d) = %d, want %d", n, got, want)
	}
}

func TestPasses(t *testing.T) {
	t.Log("a log line is no failure")
	t.Cleanup(func() { Double(99) })
	expect(t, Tiny(len(t.Name())%2), 4)
}

func TestFailsInHelper(t *testing.T) {
	expect(t, -3, -6)
}

func TestFatal(t *testing.T) {
	t.Fatal("first line\nsecond line")
}

func TestSilent(t *testing.T) {
	t.FailNow()
}

func TestLogsThenFails(t *testing.T) {
	t.Log("starting")
	t.Fail()
}

func BenchmarkFails(b *testing.B) {
	b.Fatal("too slow")
}

func TestSkips(t *testing.T) {
	t.Skip("not today")
}

func TestTable(t *testing.T) {
	t.Run("zero", func(t *testing.T) { expect(t, 0, 0) })
	t.Run("below zero", func(t *testing.T) {
		t.Run("a+b", func(t *testing.T) { expect(t, -1, -2) })
	})
}

func TestParallel(t *testing.T) {
	for n := 1; n <= 4; n++ {
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			t.Parallel()
			var group sync.WaitGroup
			for range 20 {
				group.Add(1)
				go func() {
					defer group.Done()
					expect(t, n, 2*n)
				}()
			}
			group.Wait()
		})
	}
}

func TestHot(t *testing.T) {
	for n := 0; n < 2_000_000; n = Spin(n) {
		continue
	}
}

func TestAfterHot(t *testing.T) {
	if Spin(41) != 42 {
		t.Error("lost count")
	}
}

func FuzzDouble(f *testing.F) {
	f.Add(5)
	f.Fuzz(func(t *testing.T, n int) { expect(t, n, 2*n) })
}

func ExampleDouble() {
	fmt.Println(Double(-2))
	// Output: -4
}

func ExampleTiny() {
	fmt.Println(Tiny(1))
	// Output: 5
}
