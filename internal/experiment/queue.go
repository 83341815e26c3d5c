package experiment

import (
	"cmp"
	"slices"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/probes"
	"github.com/rootline/rootline/trace"
)

// firstRound is how many changes each suspect gets before any gets more.
const firstRound = 30

// bySize has the actions, those first that change the least.
var bySize = []trace.Action{trace.Shift, trace.Invert, trace.Drop, trace.ForceFalse, trace.ForceTrue, trace.Skip}

// A place is a line of a function.
type place struct {
	function *trace.Function
	line     int
	pathless bool
}

func placesOf(recording *trace.Recording, tally trace.Coverage) (places []place) {
	// A coverage tool can take the place of paths.
	if source := recording.Source(tally.Function); len(tally.Path) == 0 && tally.Calls > 0 && source != nil {
		for i := range source.Lines {
			places = append(places, place{recording.Function(tally.Function), source.Line + i, true})
		}
	}
	// A path is in the order of the lines that its edges lead to.
	for _, edge := range tally.Path {
		if edge.To > 0 {
			places = append(places, place{recording.Function(tally.Function), int(edge.To), false})
		}
	}
	return slices.Compact(places)
}

// coverage has the tests that ran each line. One that failed only for its subtest is left out.
type coverage struct {
	passed, failed map[place][]*trace.Scenario
	// suites has all that passed.
	suites   map[string][]*trace.Scenario
	failures int
}

func readCoverage(recording *trace.Recording) (*coverage, error) {
	c := &coverage{passed: map[place][]*trace.Scenario{}, failed: map[place][]*trace.Scenario{}, suites: map[string][]*trace.Scenario{}}
	seen := map[trace.Title]bool{}
	for _, s := range recording.Scenarios {
		tests := map[trace.Outcome]map[place][]*trace.Scenario{trace.Passed: c.passed, trace.Failed: c.failed}[s.Outcome]
		if s.Kind != trace.Test || tests == nil || seen[s.Title()] || s.Outcome == trace.Failed && s.Failures == nil {
			continue
		}
		if seen[s.Title()] = true; s.Outcome == trace.Failed {
			c.failures++
		} else {
			c.suites[s.Suite] = append(c.suites[s.Suite], s)
		}
		tallies, err := recording.Coverage(s.ID)
		if err != nil {
			return nil, err
		}
		for _, tally := range tallies {
			for _, p := range placesOf(recording, tally) {
				tests[p] = append(tests[p], s)
			}
		}
	}
	return c, nil
}

// places returns for each suspect the lines that the subject ran in it and in its closures.
// A test's own code is never changed, nor the function in which a script gives its verdict.
func (t *study) places() ([][]place, error) {
	all, judge := make([][]place, len(t.suspects)), t.exiting()
	// A subtest may be checking what the test around it did.
	for s := t.subject; s != nil; s = t.recording.Scenario(s.Parent) {
		tallies, err := t.recording.Coverage(s.ID)
		if err != nil {
			return nil, err
		}
		for i, suspect := range t.suspects {
			known := all[i] != nil
			for _, tally := range tallies {
				f := t.recording.Function(tally.Function)
				if !known && !f.Test && f.ID != judge && f.Declared() == suspect.Function.Declared() {
					all[i] = append(all[i], placesOf(t.recording, tally)...)
				}
			}
		}
	}
	return all, nil
}

// exiting returns the function in which a program chose to end, which is that of the last call not to return.
func (t *study) exiting() trace.FunctionID {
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

func surveyOf(places [][]place) map[string][]int {
	survey := map[string][]int{}
	for _, p := range slices.Concat(places...) {
		if !slices.Contains(survey[p.function.File], p.line) {
			survey[p.function.File] = append(survey[p.function.File], p.line)
		}
	}
	return survey
}

// A candidate is a change that may be tried.
type candidate struct {
	probes.Offer
	place
	// suspect is the rank of its function's, and round how often that must have had its turn.
	suspect, round int
}

// queue takes the suspects in their order, and within each the lines that the fewest passing tests ran.
func (t *study) queue(places [][]place, offers []probes.Offer) (queue []candidate) {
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
