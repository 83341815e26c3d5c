package collector

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/rootline/rootline/trace"
)

const (
	// leastGarbage is the size up to which a file that has no limit is not worth trimming.
	leastGarbage = 4 << 20
	// entryWeight is about what a scenario takes in the catalog and in tallies.
	entryWeight = 50
	// alikeKept is how many failures of one kind stay for as long as any failure does.
	alikeKept = 3
)

// trimming says when the file is next trimmed.
type trimming struct {
	// due is the size at which the next trim begins. Once another test has passed, that is no more than thinAt.
	due, thinAt int64
	// passed says that a test has passed since the last trim began.
	passed bool
	err    error
}

// plan leaves a quarter of the limit for what comes while the copy is made. Of the size, only what was copied has been thinned.
func (k *keeper) plan(size, copied int64) {
	if k.due, k.thinAt = math.MaxInt64, k.thinDue(copied); k.passed {
		k.due = k.thinAt
	}
	if k.filters() {
		k.due = min(k.due, 2*size+leastGarbage)
	}
	if k.MaxSize > 0 {
		k.due = min(k.due, max(k.MaxSize/4*3, size+k.MaxSize/16))
	}
}

func (c *Collector) trimIfDue() {
	if k := c.keeper; !c.rewriter.active && c.written.size >= k.due {
		c.trim()
	}
}

// makeRoom waits for a copy that is being outrun. It lets go of the lock, so it must come before anything else of an event.
func (c *Collector) makeRoom() {
	k := c.keeper
	if k == nil {
		return
	}
	for c.trimIfDue(); c.rewriter.active && k.MaxSize > 0 && c.written.size > k.MaxSize-k.MaxSize/8; {
		c.rewriter.ended.Wait()
	}
}

func (c *Collector) trim() {
	k := c.keeper
	if c.flush() != nil {
		return
	}
	t := &trim{limit: k.MaxSize, passing: k.PassingSize, running: maps.Clone(k.running), samples: maps.Clone(k.samples)}
	// Any of these may yet be chosen as a sample.
	for _, s := range slices.Concat(k.ended[:]...) {
		t.samples[s.record.ID] = true
	}
	k.passed = false
	c.rewrite(t.copy, func(tail int64, err error) {
		if err != nil {
			k.err, k.due = fmt.Errorf("cannot trim the recording: %w", err), 2*c.written.size
			k.thinAt = k.due
			return
		}
		k.dropped.Passed += t.dropped.Passed
		k.dropped.Failed += t.dropped.Failed
		k.dropped.Other += t.dropped.Other
		k.plan(c.written.size, c.written.size-tail)
		for _, s := range t.outgrown {
			s.renumber()
			k.due = min(k.due, max(c.written.size, k.MaxSize/2))
		}
	})
}

// trimLast leaves the file as the retention has it. The lock must not be held.
func (c *Collector) trimLast() error {
	k := c.keeper
	c.rewriter.copying.Wait()
	c.mu.Lock()
	c.settle()
	c.settle()
	isFull := k.MaxSize > 0 && c.written.size >= k.MaxSize/4*3 || k.PassingSize > 0 && k.due <= c.written.size
	if k.filters() || isFull {
		c.trim()
	}
	c.mu.Unlock()
	c.rewriter.copying.Wait()
	c.settle()
	return k.err
}

// renumber ends a scenario that would fill the file by itself, and goes on in a new one. Then the old can go.
func (s *scenario) renumber() {
	if !s.running() {
		return
	}
	p := s.process
	p.writeCounts()
	delete(p.open, s.record.ID)
	delete(p.keeper.running, s.record.ID)
	p.lastScenario++
	s.record.ID, s.record.Outcome, s.record.Failures = p.lastScenario, trace.Unfinished, nil
	p.open[s.record.ID], s.tallies = s, map[trace.FunctionID]*tally{}
	s.write()
}

// A trim is one copy of the start of the file.
type trim struct {
	limit, passing int64
	// The scenarios in running belong to the collector.
	running  map[trace.ScenarioID]*scenario
	samples  map[trace.ScenarioID]bool
	dropped  trace.Dropped
	outgrown []*scenario
}

func (t *trim) copy(from io.ReaderAt, size int64, create func() (io.Writer, error)) error {
	recording, err := trace.Read(from, size)
	if err != nil {
		return err
	}
	gone := t.choose(recording)
	var thinned map[trace.ScenarioID]bool
	if t.passing > 0 {
		if thinned, err = thin(recording, t.passing); err != nil {
			return err
		}
	}
	to, err := create()
	if err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(to, 1<<20)
	err = recording.Copy(buffered, func(id trace.ScenarioID) trace.Fate {
		switch s := recording.Scenario(id); {
		case thinned[id] && !gone[id]:
			return trace.Trimmed
		case t.running[id] != nil || s != nil && !s.Sample && !gone[id]:
			return trace.Whole
		case t.samples[id]:
			return trace.Sampled
		}
		return trace.Gone
	})
	return errors.Join(recording.Damage, err, buffered.Flush())
}

// choose returns what must go for the rest to fill half the limit: the oldest that did not fail, then the oldest
// repeats of a failure, and only then other failures.
func (t *trim) choose(r *trace.Recording) map[trace.ScenarioID]bool {
	if t.limit == 0 {
		return nil
	}
	for id, running := range t.running {
		if r.Weight(id) > float64(t.limit/8) {
			t.outgrown = append(t.outgrown, running)
		}
	}
	var total float64
	ranks, alike := map[trace.ScenarioID]int{}, map[string]int{}
	for _, s := range r.Scenarios {
		// What runs makes no room by pushing out a failure.
		if t.running[s.ID] == nil {
			total += r.Weight(s.ID) + entryWeight
		}
		if s.Outcome.HasFailure() {
			kind := kindOfFailure(s)
			if alike[kind]++; alike[kind] <= alikeKept {
				ranks[s.ID]++
			}
			ranks[s.ID]++
		}
	}
	gone := map[trace.ScenarioID]bool{}
	byRank := func(a, b *trace.Scenario) int { return cmp.Compare(ranks[a.ID], ranks[b.ID]) }
	for _, s := range slices.SortedStableFunc(slices.Values(r.Scenarios), byRank) {
		if total <= float64(t.limit/2) || t.running[s.ID] != nil {
			continue
		}
		gone[s.ID], total = true, total-r.Weight(s.ID)-entryWeight
		switch {
		case s.Outcome.HasFailure():
			t.dropped.Failed++
		case s.Kind == trace.Request && s.Outcome == trace.Passed:
			t.dropped.Passed++
		default:
			t.dropped.Other++
		}
	}
	return gone
}

func kindOfFailure(s *trace.Scenario) string {
	kind := trace.RouteOf(s.Name)
	for _, failure := range s.Failures {
		kind += strings.Map(func(r rune) rune {
			if unicode.IsDigit(r) {
				return -1
			}
			return r
		}, failure.Message)
	}
	return kind
}
