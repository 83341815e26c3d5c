package diagnose

import (
	"cmp"
	"math"
	"slices"

	"github.com/rootline/rootline/trace"
)

// findStudy takes the subject's own, or else one in which a change made it pass too.
func (c *inquiry) findStudy() {
	title := c.Subject.Title()
	for _, study := range c.engine.studies {
		if study.Subject == title {
			c.ExperimentResult = study
			return
		}
		if c.ExperimentResult == nil && slices.ContainsFunc(study.PassingMutations, func(cure trace.PassingMutation) bool { return slices.Contains(cure.Others, title) }) {
			c.ExperimentResult = study
		}
	}
}

// weighCures gives each suspect the best change to it with which the subject passed, and puts them in order again.
func (c *inquiry) weighCures() {
	if c.findStudy(); c.ExperimentResult == nil || c.engine.Without == Experiments {
		return
	}
	declared := map[string]string{}
	for _, f := range c.recording.Functions() {
		declared[f.Name] = f.Declared()
	}
	// The fewer tests there are, the more changes break none by chance.
	const fewest = 4
	factor := math.Sqrt(2 * float64(max(c.Passing-c.Borrowed, fewest)))
	for i := range c.Suspects {
		s := &c.Suspects[i]
		for j := range c.ExperimentResult.PassingMutations {
			cure := &c.ExperimentResult.PassingMutations[j]
			concerns := c.ExperimentResult.Subject == c.Subject.Title() || slices.Contains(cure.Others, c.Subject.Title())
			if concerns && declared[cure.Function] == s.Function.Declared() && (s.PassingMutation == nil || isBetter(cure, s.PassingMutation)) {
				s.PassingMutation = cure
			}
		}
		if s.IsConfirmed() {
			s.Score *= factor * float64(1+len(s.PassingMutation.Others))
		}
	}
	slices.SortStableFunc(c.Suspects, func(a, b Suspect) int { return cmp.Compare(b.Score, a.Score) })
}

// isBetter leaves two that do as well in the order in which they were tried, the smaller first.
func isBetter(a, b *trace.PassingMutation) bool {
	return a.Holds() && (!b.Holds() || len(a.Others) > len(b.Others))
}

// IsConfirmed reports whether a change to the suspect made the failure pass, and broke no test.
func (s Suspect) IsConfirmed() bool { return s.PassingMutation != nil && s.PassingMutation.Holds() }
