package overhead

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/collector/meter"
	"github.com/rootline/rootline/trace"
)

const step = 100 * time.Millisecond

// A program obeys a ceiling. Each call costs its probe a microsecond, and the collector as much again.
type program struct {
	*Ceiling
	// calls has those of each function in a step, and hooks their time, with nothing left out.
	calls    map[string]uint64
	hooks    time.Duration
	requests int
	testing  bool
	cores    int

	names     []string
	muted     []string
	skipping  bool
	at, spent time.Duration
	recorded  int
	notes     []string
}

func (p *program) function(name string) *trace.Function {
	p.names = append(p.names, name)
	return &trace.Function{ID: trace.FunctionID(len(p.names)), Name: name, Test: name == "test"}
}

func (p *program) usage() Usage {
	p.at += step
	u := Usage{At: p.at, Reading: meter.Reading{Testing: p.testing}}
	if p.skipping {
		u.Skipped = p.requests
	} else {
		u.Requests, u.Hooks, p.recorded = p.requests, p.hooks, p.recorded+p.requests
	}
	for name, calls := range p.calls {
		if !p.skipping {
			u.Charges = append(u.Charges, meter.Charge{Function: p.function(name), Calls: calls, Time: time.Duration(calls) * time.Microsecond})
		}
	}
	u.Collector = probeTime(&u.Reading)
	u.Program, p.spent = u.Collector+time.Duration(p.cores)*step, p.spent+2*u.Collector
	return u
}

func (p *program) run(length time.Duration) *program {
	if p.Ceiling == nil {
		p.Ceiling = NewCeiling(0.05, 0, 0)
	}
	for end := p.at + length; p.at < end; {
		orders := p.Step(p.usage())
		for _, note := range orders.Mute {
			p.muted = append(p.muted, p.names[note.Function-1])
			delete(p.calls, p.names[note.Function-1])
		}
		for _, note := range orders.Tell {
			p.notes = append(p.notes, note.Text)
		}
		p.skipping = orders.Skip
	}
	return p
}

func (p *program) overhead() float64 { return float64(p.spent) / float64(p.at) }

func TestWhatIsCheapIsLeftAlone(t *testing.T) {
	p := (&program{calls: map[string]uint64{"hot": 2000}, requests: 10}).run(time.Minute)
	assert.Empty(t, p.muted)
	assert.Empty(t, p.notes)
	assert.Empty(t, p.Finish(p.usage()))
}

func TestTheAllowanceGrowsWithTheCoresInUse(t *testing.T) {
	assert.Empty(t, (&program{calls: map[string]uint64{"hot": 8000}, cores: 4}).run(time.Minute).muted)
	assert.NotEmpty(t, (&program{calls: map[string]uint64{"hot": 8000}, cores: 1}).run(time.Minute).muted)
}

func TestOnlyTheHottestAreMuted(t *testing.T) {
	p := (&program{calls: map[string]uint64{"hottest": 50_000, "hot": 5000, "warm": 1000, "cool": 10}}).run(time.Minute)
	assert.Equal(t, []string{"hottest", "hot"}, p.muted)
	assert.Less(t, p.overhead(), 0.05)
}

func TestMutingComesBeforeSampling(t *testing.T) {
	p := (&program{calls: map[string]uint64{"hot": 50_000, "handler": 100}, requests: 100}).run(time.Minute)
	assert.Equal(t, []string{"hot"}, p.muted)
	assert.Equal(t, 60_000, p.recorded)
}

func TestRequestsAreSampledWhileTheyAreMany(t *testing.T) {
	p := (&program{calls: map[string]uint64{"handler": 2000, "helper": 6000}, hooks: 4 * time.Millisecond, requests: 2000}).run(time.Minute)
	assert.Empty(t, p.muted, "each is a part of every request")
	assert.InDelta(t, 0.05, p.overhead(), 0.003)
	assert.Equal(t, []string{"to hold --max-overhead 5%, requests are sampled from 100ms on"}, p.notes)

	p.calls, p.hooks, p.requests = nil, 0, 0
	require.Len(t, p.run(time.Minute).notes, 2)
	assert.Regexp(t, `sampled from 100ms to (59|1m)\S+, and recorded for 2[01]% of that time; 9\d{5} were seen and left out$`, p.notes[1])
	assert.False(t, p.skipping)
}

func TestTestsAreNeverLeftOut(t *testing.T) {
	p := (&program{calls: map[string]uint64{"test": 5000}, hooks: 5 * time.Millisecond, requests: 10, testing: true}).run(time.Minute)
	assert.Empty(t, p.muted)
	assert.Equal(t, 6000, p.recorded)
	notes := p.Finish(p.usage())
	require.Len(t, notes, 1)
	assert.Contains(t, notes[0].Text, "--max-overhead 5% was not held: recording cost about 20%")
}

func TestAnyLoadIsHeld(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 50 {
		p := &program{calls: map[string]uint64{}, requests: 1 + random.IntN(500), hooks: time.Duration(random.IntN(20)) * time.Millisecond}
		for name := range 1 + random.IntN(8) {
			p.calls[string(rune('a'+name))] = uint64(p.requests) << random.IntN(7)
		}
		require.Less(t, p.run(5*time.Minute).overhead(), 0.053)
		require.Greater(t, p.recorded, 3000*p.requests/50, "some requests are still recorded")
	}
}
