package experiment

import (
	"context"
	"fmt"
	"time"

	"github.com/rootline/rootline/trace"
)

const (
	// leading is how many suspects are tried even after a mutation has made every failed test pass.
	leading = 5
	// maxBreakingMutations bounds the passing mutations that are kept although they broke another test.
	maxBreakingMutations = 200
)

// search tries the mutations in turn, and adds those with which the subject passes to the result. Those for which the fork server has no
// answer are moved to the end, as each needs a new process.
func (t *investigation) search(ctx context.Context, queue []candidate) error {
	t.Tried = map[string]int{}
	if t.alone != nil && queue != nil {
		t.runner.UseForkServer(t.forkServerTests(queue), t.start)
	}
	// done has the suspects that need no more mutations, and last is the rank of the last suspect that is still tried.
	done, total, last := map[int]bool{}, len(queue), len(t.suspects)
	for i := 0; i < len(queue); i++ {
		c := queue[i]
		if done[c.suspect] || c.suspect > last {
			continue
		}
		if ctx.Err() != nil {
			t.Untried++
			continue
		}
		t.Progress(fmt.Sprintf("experiment %d of %d, in %s; %s left", min(i+1, total), total, c.function.Name, t.timeLeft().Round(time.Second)))
		var screened map[*trace.Scenario]bool
		if i < total && t.isInTestProcess(c) {
			if screened = t.runner.Screen(ctx, t.request(c, t.alone)); screened == nil {
				queue = append(queue, c)
				continue
			}
		}
		mutation, err := t.tryMutation(ctx, c, screened)
		switch {
		case ctx.Err() != nil && (mutation == nil || err != nil):
			t.Untried++
			continue
		case err != nil:
			return err
		case mutation != nil && (mutation.Holds() || len(t.PassingMutations) < maxBreakingMutations):
			t.PassingMutations, done[c.suspect] = append(t.PassingMutations, *mutation), mutation.Holds() && mutation.StillFailing == 0
			if mutation.Holds() && len(mutation.Others) >= min(t.coverage.failures-1, maxOtherFailures) {
				last = min(last, max(c.suspect, leading-1))
			}
		}
		t.Tried[c.function.Name]++
	}
	return nil
}

// isInTestProcess reports whether a mutation is in code that ran in the test's own process, where the fork server can try it.
func (t *investigation) isInTestProcess(c candidate) bool {
	call := t.suspects[c.suspect].Call
	return t.alone != nil && (!call.Valid() || call.Process() == t.subject.Process)
}
