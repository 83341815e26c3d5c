package experiment

import (
	"context"
	"fmt"
	"time"

	"github.com/rootline/rootline/trace"
)

const (
	// leading is how many suspects are tried even after a change has cured every failure.
	leading = 5
	// mostBroken bounds the changes that are kept though they broke a test.
	mostBroken = 200
)

// search tries the changes in turn. Those for which the host has no answer come last, as each takes a new start.
func (t *study) search(ctx context.Context, queue []candidate) error {
	t.Tried = map[string]int{}
	if t.alone != nil && queue != nil {
		t.lab.Host(t.concerned(queue), t.start)
	}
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
		t.Progress(fmt.Sprintf("experiment %d of %d, in %s; %s left", min(i+1, total), total, c.function.Name, t.left().Round(time.Second)))
		var hosted map[*trace.Scenario]bool
		if i < total && t.isLocal(c) {
			if hosted = t.lab.Try(ctx, t.order(c, t.alone)); hosted == nil {
				queue = append(queue, c)
				continue
			}
		}
		cure, err := t.try(ctx, c, hosted)
		switch {
		case ctx.Err() != nil && (cure == nil || err != nil):
			t.Untried++
			continue
		case err != nil:
			return err
		case cure != nil && (cure.Holds() || len(t.PassingMutations) < mostBroken):
			t.PassingMutations, done[c.suspect] = append(t.PassingMutations, *cure), cure.Holds() && cure.StillFailing == 0
			if cure.Holds() && len(cure.Others) >= min(t.coverage.failures-1, mostOthers) {
				last = min(last, max(c.suspect, leading-1))
			}
		}
		t.Tried[c.function.Name]++
	}
	return nil
}

// isLocal reports whether a change is to code that ran in the test's own process.
func (t *study) isLocal(c candidate) bool {
	call := t.suspects[c.suspect].Call
	return t.alone != nil && (!call.Valid() || call.Process() == t.subject.Process)
}
