package testenv

import (
	"os"
	"testing"
)

// Slow skips a test unless ROOTLINE_TEST_SLOW is set, as it is in `make matrix`. It is for tests that would take `make test` past ten
// minutes, and why says what takes the time.
func Slow(t testing.TB, why string) {
	t.Helper()
	if os.Getenv("ROOTLINE_TEST_SLOW") == "" {
		t.Skipf("%s; set ROOTLINE_TEST_SLOW=1", why)
	}
}
