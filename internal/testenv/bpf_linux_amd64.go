package testenv

import (
	"testing"

	"github.com/rootline/rootline/bpf"
)

// NeedBPF is [Need] for placing uprobes.
func NeedBPF(t testing.TB) {
	t.Helper()
	Need(t, bpf.Supported())
}
