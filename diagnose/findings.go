package diagnose

import (
	"slices"

	"github.com/rootline/rootline/diagnose/rules"
	"github.com/rootline/rootline/trace"
)

// Finding is a rule's claim, with the spans that bear it out.
type Finding = rules.Finding

// Rules returns the names that findings can have.
func Rules() []string { return append(rules.Names(), ExtraTime) }

// maxEarlierRequests bounds the requests before a bad one that the rules are shown.
const maxEarlierRequests = 100

// checkers has separate rule checkers for passing and for failed scenarios. Rules remember earlier scenarios, and failures are checked
// out of order.
type checkers struct {
	forPassing, forFailed *rules.Checker
	// shown counts the scenarios, from the first, that forFailed has got past.
	shown int
}

// asFailed returns a copy of a scenario that is marked as failed, so that the rules also report what they report only for failures.
func asFailed(s *trace.Scenario) *trace.Scenario {
	failed := *s
	failed.Outcome = trace.Failed
	return &failed
}

// check applies the rules to a scenario. For a bad request, the rules first see the requests before it.
func (e *Engine) check(s *trace.Scenario, tree *trace.Tree) ([]Finding, error) {
	c := &e.checkers
	if c.forPassing == nil {
		c.forPassing, c.forFailed = rules.New(e.recording, e.Mute), rules.New(e.recording, e.Mute)
	}
	if !e.IsBad(s) {
		return c.forPassing.Check(s, tree), nil
	}
	if at := slices.Index(e.recording.Scenarios, s); s.Kind == trace.Request {
		if at < c.shown {
			c.forFailed, c.shown = rules.New(e.recording, e.Mute), 0
		}
		for _, earlier := range e.recording.Scenarios[max(c.shown, at-maxEarlierRequests):max(at, 0)] {
			tree, err := e.recording.Tree(earlier.ID)
			if err != nil {
				return nil, err
			}
			c.forFailed.Check(earlier, tree)
		}
		c.shown = at + 1
	}
	return c.forFailed.Check(asFailed(s), tree), nil
}
