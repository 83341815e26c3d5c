package retention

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

	"github.com/rootline/rootline/collector/outfile"
	"github.com/rootline/rootline/trace"
)

const (
	// leastGarbage is the size up to which a file that has no limit is not worth trimming.
	leastGarbage = 4 << 20
	// entryWeight is about what a scenario takes in the catalog and in coverage records.
	entryWeight = 50
	// alikeKept is how many failures of one kind stay for as long as any failure does.
	alikeKept = 3
)

// planTrim sets the file size at which the next trim begins. It leaves a quarter of the limit for what comes while the copy is made. Of
// the file's size, only what was copied has been thinned. The lock must be held.
func (k *Keeper) planTrim(size, copied int64) {
	due := int64(math.MaxInt64)
	if k.thinAt = nextThinning(copied, k.policy.PassingSize); k.testPassed {
		due = k.thinAt
	}
	if k.policy.filters() {
		due = min(due, 2*size+leastGarbage)
	}
	if limit := k.policy.MaxSize; limit > 0 {
		due = min(due, max(limit/4*3, size+limit/16))
	}
	k.trimAt.Store(due)
}

// TrimIfDue starts a trim if the file has grown enough since the last.
func (k *Keeper) TrimIfDue() {
	if k.recording.Output.Size() >= k.trimAt.Load() {
		k.startTrim()
	}
}

// WaitForRoom is like TrimIfDue, and then waits for as long as a copy is being outrun. The caller must hold no lock.
func (k *Keeper) WaitForRoom() {
	out, limit := k.recording.Output, k.policy.MaxSize
	for {
		k.TrimIfDue()
		if limit == 0 || out.Size() <= limit-limit/8 || !out.WaitForRewrite() {
			return
		}
	}
}

// A trim is one rewrite of the file that leaves out the scenarios and spans which the policy lets go.
type trim struct {
	keeper *Keeper
	// These are as they were when it began.
	newest  trace.ScenarioID
	running map[trace.ScenarioID]*Tracked
	samples map[trace.ScenarioID]bool
	// keepFrom is the first number in the value table that rows after the copy may refer to.
	keepFrom trace.Ref

	dropped trace.Dropped
	// outgrown has the running scenarios that would fill the file by themselves.
	outgrown []Scenario
}

func (k *Keeper) startTrim() {
	t := &trim{keeper: k}
	k.recording.Output.StartRewrite(outfile.Rewrite{Prepare: t.prepare, Copy: t.copy, Done: t.done})
}

// prepare takes a snapshot of the running and sampled scenarios, begins a new generation of the value table, and flushes the recording.
func (t *trim) prepare() error {
	k := t.keeper
	k.mu.Lock()
	t.newest, t.running, t.samples = k.newest, maps.Clone(k.running), maps.Clone(k.samples)
	// Any of these may yet be chosen as a sample.
	for _, ended := range slices.Concat(k.ended[:]...) {
		t.samples[ended.record.ID] = true
	}
	k.testPassed = false
	// No event need try to start another trim during this one.
	k.trimAt.Store(math.MaxInt64)
	k.mu.Unlock()
	t.keepFrom = k.recording.Writer.NewGeneration()
	return k.recording.Flush()
}

func (t *trim) isRunning(id trace.ScenarioID) bool { return id > t.newest || t.running[id] != nil }

// copy writes the trimmed copy, in which each scenario stays whole, keeps only its coverage, or is gone.
func (t *trim) copy(from io.ReaderAt, size int64, create func() (io.Writer, error)) error {
	recording, err := trace.Read(from, size)
	if err != nil {
		return err
	}
	gone := t.chooseScenariosToDrop(recording)
	var thinned map[trace.ScenarioID]bool
	if passingSize := t.keeper.policy.PassingSize; passingSize > 0 {
		if thinned, err = testsToThin(recording, passingSize); err != nil {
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
		case t.isRunning(id) || s != nil && !s.Sample && !s.Trimmed && !gone[id]:
			return trace.Whole
		case s != nil && s.Trimmed && !gone[id]:
			return trace.Trimmed
		case t.samples[id]:
			return trace.Sampled
		}
		return trace.Gone
	}, t.keepFrom)
	return errors.Join(recording.Damage, err, buffered.Flush())
}

// done renumbers the scenarios that outgrew the file, counts those dropped, and plans the next trim. After an error, which it keeps for
// [Keeper.Finish], the next trim waits for the file to double.
func (t *trim) done(tail int64, err error) {
	k := t.keeper
	if err == nil {
		for _, s := range t.outgrown {
			s.Renumber()
		}
	}
	size := k.recording.Output.Size()
	k.mu.Lock()
	defer k.mu.Unlock()
	if err != nil {
		k.err, k.thinAt = fmt.Errorf("cannot trim the recording: %w", err), 2*size+1
		k.trimAt.Store(k.thinAt)
		return
	}
	k.dropped.Passed += t.dropped.Passed
	k.dropped.Failed += t.dropped.Failed
	k.dropped.Other += t.dropped.Other
	k.planTrim(size, size-tail)
	if t.outgrown != nil {
		k.trimAt.Store(min(k.trimAt.Load(), max(size, k.policy.MaxSize/2)))
	}
}

// chooseScenariosToDrop returns the scenarios that must go for the rest to fill half the limit: the oldest that did not fail, then the
// oldest repeats of a failure, and only then other failures. It also fills in dropped and outgrown.
func (t *trim) chooseScenariosToDrop(r *trace.Recording) map[trace.ScenarioID]bool {
	limit := t.keeper.policy.MaxSize
	if limit == 0 {
		return nil
	}
	for id, running := range t.running {
		if r.Weight(id) > float64(limit/8) {
			t.outgrown = append(t.outgrown, running.scenario)
		}
	}
	var total float64
	ranks, alike := map[trace.ScenarioID]int{}, map[string]int{}
	for _, s := range r.Scenarios {
		// What runs makes no room by pushing out a failure.
		if !t.isRunning(s.ID) {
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
		if total <= float64(limit/2) || t.isRunning(s.ID) {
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

// kindOfFailure returns a key that groups failed scenarios: the route and the failures' messages without their digits.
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
