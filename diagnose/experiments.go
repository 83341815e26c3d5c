package diagnose

import (
	"cmp"
	"math"
	"slices"

	"github.com/rootline/rootline/trace"
)

// findExperimentResult picks the result of the experiments on the subject, or else a result with a mutation that made the subject pass
// too.
func (c *analysis) findExperimentResult() {
	title := c.Subject.Title()
	fixesSubject := func(mutation trace.PassingMutation) bool { return slices.Contains(mutation.Others, title) }
	for _, result := range c.engine.experimentResults {
		if result.Subject == title {
			c.ExperimentResult = result
			return
		}
		if c.ExperimentResult == nil && slices.ContainsFunc(result.PassingMutations, fixesSubject) {
			c.ExperimentResult = result
		}
	}
}

// applyExperimentResult gives each suspect its best passing mutation, raises the scores of the confirmed suspects, and sorts again.
func (c *analysis) applyExperimentResult() {
	c.findExperimentResult()
	if c.ExperimentResult == nil || c.engine.Without == Experiments {
		return
	}
	// The fewer tests there are, the more changes break none by chance.
	const fewest = 4
	factor := math.Sqrt(2 * float64(max(c.Passing-c.Borrowed, fewest)))
	for i := range c.Suspects {
		s := &c.Suspects[i]
		for j := range c.ExperimentResult.PassingMutations {
			mutation := &c.ExperimentResult.PassingMutations[j]
			concerns := c.ExperimentResult.Subject == c.Subject.Title() || slices.Contains(mutation.Others, c.Subject.Title())
			mutated := c.engine.functionAt(mutation.Function, trace.Location{Line: mutation.Line})
			inSuspect := mutated != nil && c.shareDeclaration(mutated, s.Function)
			if concerns && inSuspect && (s.PassingMutation == nil || isBetter(mutation, s.PassingMutation)) {
				s.PassingMutation = mutation
			}
		}
		if s.IsConfirmed() {
			s.Score *= factor * float64(1+len(s.PassingMutation.Others))
		}
	}
	slices.SortStableFunc(c.Suspects, func(a, b Suspect) int { return cmp.Compare(b.Score, a.Score) })
}

// isBetter reports whether mutation a is stronger evidence than b. A tie is false, so the mutation that was tried first, the smaller,
// wins.
func isBetter(a, b *trace.PassingMutation) bool {
	return a.Holds() && (!b.Holds() || len(a.Others) > len(b.Others))
}

// IsConfirmed reports whether a change to the suspect made the failure pass, and broke no test.
func (s Suspect) IsConfirmed() bool { return s.PassingMutation != nil && s.PassingMutation.Holds() }
