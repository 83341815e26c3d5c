package record

import (
	"slices"

	"github.com/rootline/rootline/internal/workflow/runtimes"
)

// Doctor tries all that recording needs on this machine, and reports whether any runtime can be recorded.
func Doctor() (checks []Check, works bool) {
	for _, runtime := range runtimes.All {
		own := runtime.Check(canLaunch())
		checks = append(checks, own...)
		works = works || !slices.ContainsFunc(own, func(c Check) bool { return c.Problem != nil && !c.Optional })
	}
	return checks, works
}
