package record

import (
	"slices"

	"github.com/rootline/rootline/internal/workflow/runtimes"
	"github.com/rootline/rootline/probes"
	"github.com/rootline/rootline/probes/bpftransport"
)

// Doctor tries all that recording needs on this machine, and reports whether any runtime can be recorded.
func Doctor() (checks []Check, works bool) {
	for _, runtime := range runtimes.All {
		own := runtime.Check(probes.Machine{Unheld: checkGate(), BPF: bpftransport.Transport{}})
		checks = append(checks, own...)
		works = works || !slices.ContainsFunc(own, func(c Check) bool { return c.Problem != nil && !c.Optional })
	}
	return checks, works
}
