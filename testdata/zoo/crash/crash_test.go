package crash

import (
	"log"
	"strings"
	"testing"
)

func TestWaitsForItsTurn(t *testing.T) {
	t.Parallel()
}

func TestOne(t *testing.T) {
	if Last([]string{"a"}) != "a" {
		t.Error("not the last")
	}
}

func TestPanics(t *testing.T) {
	t.Run("empty", func(*testing.T) { Last(nil) })
}

func TestPanicsAside(*testing.T) {
	go Last(nil)
	Wait(nil)
}

// ownError has a message that only its own code can give.
type ownError struct{ code int }

func (e ownError) Error() string { return strings.Repeat("no ", e.code) + "way" }

func TestPanicsWithItsOwn(*testing.T) {
	panic(ownError{2})
}

func TestHangs(*testing.T) {
	Wait(make(chan int))
}

func TestExits(*testing.T) {
	log.Fatal("giving up")
}
