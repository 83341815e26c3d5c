package testenv

import (
	"testing"

	"github.com/rootline/rootline/bpf"
)

// NeedBPF skips the test if this machine cannot place uprobes, or in CI fails it.
func NeedBPF(t testing.TB) {
	t.Helper()
	Need(t, bpf.Supported())
}
