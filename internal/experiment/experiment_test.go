package experiment

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/internal/scripted"
	"github.com/rootline/rootline/probes"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

// The tests of the scripted program all call tax. Each runs these lines of it.
var linesRun = map[string][]int32{
	"TestA": {2}, "TestB": {2}, "TestC": {2, 3}, "TestFails": {2, 3, 4}, "TestAlsoFails": {2, 3, 4},
}

var usualTests = []string{"TestA", "TestB", "TestC", "TestFails"}

func failsWhenRecorded(test string) bool { return test == "TestFails" || test == "TestAlsoFails" }

// recordTests records some tests of the scripted program, with the mutations that its probe offers.
func recordTests(t *testing.T, tests []string, fails func(string) bool, offers []probes.Offer) *trace.Recording {
	run, code := scripted.Start(t, 0), 0
	for _, test := range tests {
		run.Test(test, func(span event.Span) string {
			call := run.Call(span, "tax", test)
			if !fails(test) {
				run.Return(call, trace.Text("right"), linesRun[test]...)
				return ""
			}
			run.Return(call, trace.Text("wrong"), linesRun[test]...)
			code = 1
			return "got wrong, want right"
		})
	}
	for _, offer := range offers {
		run.Collector.Note(offer.Note())
	}
	return run.Finish(code)
}

func offerAt(t *testing.T, file string, line int, action trace.Action) probes.Offer {
	force, err := probes.ParseForce(fmt.Sprintf("%s:%d=%s", file, line, action))
	require.NoError(t, err)
	return probes.Offer{Force: force, Reached: line}
}

// A fakeRunner answers each request with a scripted recording.
type fakeRunner struct {
	t      *testing.T
	offers []probes.Offer
	// fails decides a test's outcome, given the mutation or "" and all the tests of the request.
	fails func(test, mutation string, together []string) bool
	// screenFails is the same for the fork server. If it is nil, there is no fork server.
	screenFails func(test, mutation string) bool
	// edit may change the result of each run, or fail it.
	edit     func(Request, *Run) error
	noLaunch bool

	// recorded and screened have the mutation of each request, in order.
	recorded, screened []string
	said               []string
}

// newFakeRunner returns a runner whose tests do as they did when recorded, unless one of some mutations makes all pass.
func newFakeRunner(t *testing.T, fixes ...string) *fakeRunner {
	return &fakeRunner{
		t: t,
		offers: []probes.Offer{
			offerAt(t, "code.go", 2, trace.Skip), offerAt(t, "code.go", 3, trace.Invert), offerAt(t, "code.go", 4, trace.Skip),
		},
		fails: func(test, mutation string, _ []string) bool {
			return failsWhenRecorded(test) && !slices.Contains(fixes, mutation)
		},
	}
}

func mutationOf(request Request) string {
	if request.Change == nil {
		return ""
	}
	return request.Change.Typed
}

func (r *fakeRunner) Launch(*trace.Scenario) int {
	if r.noLaunch {
		return 0
	}
	return 1
}

func (r *fakeRunner) Record(_ context.Context, request Request) (*Run, error) {
	mutation := mutationOf(request)
	r.recorded = append(r.recorded, mutation)
	var tests []string
	for _, test := range request.Tests {
		tests = append(tests, test.Name)
	}
	fails := func(test string) bool { return r.fails(test, mutation, tests) }
	run := &Run{Recording: recordTests(r.t, tests, fails, r.offers), Took: time.Second}
	if r.edit != nil {
		return run, r.edit(request, run)
	}
	return run, nil
}

func (*fakeRunner) UseForkServer([]*trace.Scenario, time.Duration) {}

func (r *fakeRunner) Screen(_ context.Context, request Request) map[*trace.Scenario]bool {
	if r.screenFails == nil {
		return nil
	}
	r.screened = append(r.screened, mutationOf(request))
	passed := map[*trace.Scenario]bool{}
	for _, test := range request.Tests {
		passed[test] = !r.screenFails(test.Name, mutationOf(request))
	}
	return passed
}

func (*fakeRunner) Locate(offer probes.Offer, _ string) probes.Edit {
	return probes.Edit{Line: offer.Reached, Column: 1, LastLine: offer.Reached, LastColumn: len("code") + 1, Text: "!" + probes.Replaced}
}

// conduct runs the experiments on a recording of some tests, and expects one failure to be investigated.
func (r *fakeRunner) conduct(ctx context.Context, tests ...string) *trace.ExperimentResult {
	r.t.Helper()
	options := Options{Limit: time.Hour, Advice: "try this", Progress: func(string) {}, Say: func(text string) { r.said = append(r.said, text) }}
	results, err := Conduct(ctx, recordTests(r.t, tests, failsWhenRecorded, nil), r, options)
	require.NoError(r.t, err)
	require.Len(r.t, results, 1)
	return results[0]
}

func named(names ...string) (all []trace.Title) {
	for _, name := range names {
		all = append(all, trace.Title{Name: name})
	}
	return all
}
