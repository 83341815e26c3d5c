package experiment

import (
	"cmp"
	"slices"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/probes"
	"github.com/rootline/rootline/trace"
)

// firstRound is how many mutations each suspect gets before any suspect gets more.
const firstRound = 30

// bySize orders the actions from the smallest change to the largest.
var bySize = []trace.Action{trace.Shift, trace.Invert, trace.Drop, trace.ForceFalse, trace.ForceTrue, trace.Skip}

// A place is a line of a function. pathless says that the function ran, but it is not known which of its lines did.
type place struct {
	function *trace.Function
	line     int
	pathless bool
}

// placesOf returns the lines that one coverage record says were run.
func placesOf(recording *trace.Recording, covered trace.Coverage) (places []place) {
	// Where the program's own coverage tool has kept the probe from recording paths, every line counts as run.
	if source := recording.Source(covered.Function); len(covered.Path) == 0 && covered.Calls > 0 && source != nil {
		for i := range source.Lines {
			places = append(places, place{recording.Function(covered.Function), source.Line + i, true})
		}
	}
	// A path is in the order of the lines that its edges lead to.
	for _, edge := range covered.Path {
		if edge.To > 0 {
			places = append(places, place{recording.Function(covered.Function), int(edge.To), false})
		}
	}
	return slices.Compact(places)
}

// coverage has the passing and the failing tests that ran each line. A test that failed only because of a subtest is left out.
type coverage struct {
	passed, failed map[place][]*trace.Scenario
	// suites has the passing tests of each suite, and failures counts the failing tests.
	suites   map[string][]*trace.Scenario
	failures int
}

// readCoverage indexes the passing and the failing tests of a recording by the lines that they ran.
func readCoverage(recording *trace.Recording) (*coverage, error) {
	c := &coverage{passed: map[place][]*trace.Scenario{}, failed: map[place][]*trace.Scenario{}, suites: map[string][]*trace.Scenario{}}
	seen := map[trace.Title]bool{}
	for _, s := range recording.Scenarios {
		tests := map[trace.Outcome]map[place][]*trace.Scenario{trace.Passed: c.passed, trace.Failed: c.failed}[s.Outcome]
		if s.Kind != trace.Test || tests == nil || seen[s.Title()] || s.Outcome == trace.Failed && s.Failures == nil {
			continue
		}
		seen[s.Title()] = true
		if s.Outcome == trace.Failed {
			c.failures++
		} else {
			c.suites[s.Suite] = append(c.suites[s.Suite], s)
		}
		coverages, err := recording.Coverage(s.ID)
		if err != nil {
			return nil, err
		}
		for _, covered := range coverages {
			for _, p := range placesOf(recording, covered) {
				tests[p] = append(tests[p], s)
			}
		}
	}
	return c, nil
}

// places returns for each suspect the lines that the subject ran in it and in its closures.
// A test's own code is never changed, nor the function in which a script gives its verdict.
func (t *investigation) places() ([][]place, error) {
	all, verdictFunction := make([][]place, len(t.suspects)), t.exitCodeFunction()
	// A subtest may be checking what the test around it did.
	for s := t.subject; s != nil; s = t.recording.Scenario(s.Parent) {
		coverages, err := t.recording.Coverage(s.ID)
		if err != nil {
			return nil, err
		}
		for i, suspect := range t.suspects {
			known := all[i] != nil
			for _, covered := range coverages {
				f := t.recording.Function(covered.Function)
				if !known && !f.Test && f.ID != verdictFunction && f.Declared() == suspect.Function.Declared() {
					all[i] = append(all[i], placesOf(t.recording, covered)...)
				}
			}
		}
	}
	return all, nil
}

// exitCodeFunction returns the function in which a script chose its exit code: that of the innermost last call that did not return. It
// returns 0 for a test, and for a program that died of an error.
func (t *investigation) exitCodeFunction() trace.FunctionID {
	if t.subject.Kind != trace.Program || slices.ContainsFunc(t.subject.Failures, func(f trace.Failure) bool { return f.Error != nil }) {
		return 0
	}
	var last trace.FunctionID
	var n trace.Node
	for n = range t.diagnosis.Tree.Roots() {
		continue
	}
	for ; n.Valid() && n.Ending() != trace.Returned; n = n.LastChild() {
		last = n.Function()
	}
	return last
}

// surveyOf returns the lines of some places by file, as [Request.Survey] takes them.
func surveyOf(places [][]place) map[string][]int {
	survey := map[string][]int{}
	for _, p := range slices.Concat(places...) {
		if !slices.Contains(survey[p.function.File], p.line) {
			survey[p.function.File] = append(survey[p.function.File], p.line)
		}
	}
	return survey
}

// A candidate is a mutation that may be tried.
type candidate struct {
	probes.Offer
	place
	// suspect is the rank of its function among the suspects, from 0. All candidates of one round come before those of the next.
	suspect, round int
}

// queue turns the mutations that the probes offer at the suspects' lines into candidates, in the order in which to try them. That is by
// round, then by suspect, and within a suspect first the lines that the fewest passing tests ran.
func (t *investigation) queue(places [][]place, offers []probes.Offer) (queue []candidate) {
	taken := map[string]bool{}
	for i, lines := range places {
		var own []candidate
		for _, offer := range offers {
			at := slices.IndexFunc(lines, func(p place) bool { return p.line == offer.Reached && p.function.File == offer.File })
			if at >= 0 && !taken[offer.Typed] {
				own, taken[offer.Typed] = append(own, candidate{Offer: offer, place: lines[at], suspect: i}), true
			}
		}
		slices.SortStableFunc(own, func(a, b candidate) int {
			return cmp.Or(
				cmp.Compare(len(t.coverage.passed[a.place]), len(t.coverage.passed[b.place])),
				cmp.Compare(slices.Index(bySize, a.Action), slices.Index(bySize, b.Action)), cmp.Compare(a.line, b.line))
		})
		for n := range own {
			own[n].round = n/firstRound + i/diagnose.MaxSuspects
		}
		queue = append(queue, own...)
	}
	slices.SortStableFunc(queue, func(a, b candidate) int { return cmp.Compare(a.round, b.round) })
	return queue
}
