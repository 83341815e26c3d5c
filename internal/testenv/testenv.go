// Package testenv tells tests what this machine can do.
package testenv

import (
	"os"
	"testing"
)

// Need skips the test with the reason if something that it needs is missing. In CI,
// where nothing may be missing, it fails the test instead.
func Need(t testing.TB, missing error) {
	t.Helper()
	if missing == nil {
		return
	}
	if os.Getenv("CI") != "" {
		t.Fatalf("CI must run this test, but: %v", missing)
	}
	t.Skip(missing)
}
