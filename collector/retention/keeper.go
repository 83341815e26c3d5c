package retention

import (
	"sync"
	"sync/atomic"

	"github.com/rootline/rootline/collector/outfile"
	"github.com/rootline/rootline/trace"
)

// Recording is what a keeper needs of the collector.
type Recording struct {
	Output *outfile.Output
	Writer *trace.Writer
	// Add masks an entry and adds it to the catalog.
	Add func(trace.Entry)
	// Flush writes all that has been recorded so far. The keeper holds no lock when it calls that.
	Flush func() error
}

// Scenario is what a keeper needs of a scenario. The keeper holds no lock when it calls these methods.
type Scenario interface {
	// EachEdge visits each edge that the scenario has taken, and a zero edge for each function that it has called.
	EachEdge(visit func(trace.FunctionID, trace.Edge))
	// Renumber ends a scenario that would fill the file by itself, and goes on under a new ID. Then the old part can go.
	Renumber()
}

// Keeper holds a recording to a [Policy]. It is safe for concurrent use.
type Keeper struct {
	policy    Policy
	recording Recording
	// trimAt is the size of the file at which the next trim begins. It changes only under the lock.
	trimAt atomic.Int64
	// sampler is used by Settle alone, which is for one goroutine at a time.
	sampler sampler

	mu sync.Mutex
	// newest is the highest ID of any scenario.
	newest  trace.ScenarioID
	running map[trace.ScenarioID]*Tracked
	// ended has the scenarios that may still get spans from another probe: those that ended since the last Settle, those that ended
	// before that, and those that Settle is dealing with.
	ended [3][]*Tracked
	// samples has the passing requests whose coverage stays when their spans go.
	samples map[trace.ScenarioID]bool
	// dropped counts what has been let go of, and told is what the catalog says of that.
	dropped, told trace.Dropped
	hasFailure    bool
	// thinAt is the size at which passing tests are next thinned, and testPassed says that one has passed since the last trim began.
	thinAt     int64
	testPassed bool
	err        error
}

// Tracked is what a keeper knows of one scenario. The methods of a nil Tracked let everything through.
type Tracked struct {
	keeper   *Keeper
	scenario Scenario
	// The keeper's lock guards these.
	record trace.Scenario
	// isListed says that it is in the catalog, and nameMatches that its name, or that of a request within it, is wanted.
	isListed, nameMatches bool
}

// NewKeeper returns a keeper for a recording that has no scenario yet.
func NewKeeper(policy Policy, recording Recording) *Keeper {
	k := &Keeper{policy: policy, recording: recording, running: map[trace.ScenarioID]*Tracked{}, samples: map[trace.ScenarioID]bool{}}
	if policy.MaxSize > 0 {
		recording.Writer.LimitBuffers(policy.MaxSize / 8)
	}
	k.planTrim(0, 0)
	return k
}

// Track takes a scenario that begins, in the order of IDs. For a scenario that is renumbered, earlier is what it had, and otherwise nil.
func (k *Keeper) Track(s Scenario, id trace.ScenarioID, earlier *Tracked) *Tracked {
	k.mu.Lock()
	defer k.mu.Unlock()
	t := earlier
	if t == nil {
		t = &Tracked{keeper: k, scenario: s}
	}
	delete(k.running, t.record.ID)
	t.record.ID, k.newest, k.running[id] = id, id, t
	return t
}

// Notice checks the name of a request in the scenario against [Policy.Match], and remembers a match. It reports whether this is the
// scenario's first match.
func (t *Tracked) Notice(name string) bool {
	if t == nil || t.keeper.policy.Match != nil && !t.keeper.policy.Match.MatchString(name) {
		return false
	}
	t.keeper.mu.Lock()
	defer t.keeper.mu.Unlock()
	isFirst := !t.nameMatches
	t.nameMatches = true
	return isFirst
}

// Update takes the scenario's new state, and reports whether that goes into the catalog.
func (t *Tracked) Update(record *trace.Scenario, isFinished bool) bool {
	if t == nil {
		return true
	}
	k, policy := t.keeper, &t.keeper.policy
	k.mu.Lock()
	defer k.mu.Unlock()
	t.record = *record
	t.isListed = t.isListed || policy.wants(record, t.nameMatches) && !policy.beganTooEarly(record)
	k.hasFailure = k.hasFailure || policy.mayDropRequests() && t.isListed && record.Outcome == trace.Failed
	if isFinished && k.running[record.ID] != nil {
		delete(k.running, record.ID)
		if policy.mayDropRequests() {
			k.ended[0] = append(k.ended[0], t)
		}
		if policy.PassingSize > 0 && record.Kind == trace.Test && record.Outcome == trace.Passed {
			k.testPassed = true
			k.trimAt.Store(min(k.trimAt.Load(), k.thinAt))
		}
	}
	return t.isListed
}

// HasFailure reports whether a recording from which requests may be left out has a failed scenario in its catalog.
func (k *Keeper) HasFailure() bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.hasFailure
}

// Settle chooses samples among the scenarios that have ended, and writes the counts of those dropped. It takes only scenarios that had
// ended at the Settle before the last, whose last spans must have come by now.
func (k *Keeper) Settle() {
	k.mu.Lock()
	k.ended = [3][]*Tracked{nil, k.ended[0], k.ended[1]}
	settling := k.ended[2]
	k.mu.Unlock()
	for _, t := range settling {
		k.settle(t)
	}

	k.mu.Lock()
	defer k.mu.Unlock()
	k.ended[2] = nil
	if k.dropped != k.told {
		k.told = k.dropped
		k.recording.Writer.Add(trace.Entry{Dropped: &k.told})
	}
}

// settle decides whether an ended scenario stays as a sample, and counts it as unwanted if the policy did not list it.
func (k *Keeper) settle(t *Tracked) {
	k.mu.Lock()
	record, isListed := t.record, t.isListed
	k.mu.Unlock()
	if k.policy.beganTooEarly(&record) {
		return
	}
	record.Sample = record.Kind == trace.Request && record.Outcome == trace.Passed && k.sampler.takeAsSample(record.Name, t.scenario)
	if record.Sample && !isListed {
		k.recording.Add(trace.Entry{Scenario: &record})
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if record.Sample {
		k.samples[record.ID] = true
	}
	if !isListed {
		k.dropped.Unwanted++
	}
}

// Finish settles the last scenarios and waits for a final trim, if one is needed, once no more events can come. It returns the error of
// any trim that failed.
func (k *Keeper) Finish() error {
	out := k.recording.Output
	out.WaitForRewrite()
	k.Settle()
	k.Settle()
	// An error shows again when the recording is closed.
	_ = k.recording.Flush()
	isFull := k.policy.MaxSize > 0 && out.Size() >= k.policy.MaxSize/4*3 || k.policy.PassingSize > 0 && out.Size() >= k.trimAt.Load()
	if k.policy.filters() || isFull {
		k.startTrim()
		out.WaitForRewrite()
	}
	k.Settle()
	return k.err
}
