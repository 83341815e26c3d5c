package render

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/trace"
)

// A showSubject is what [Show] is about: one function in one scenario, or one effect with the call that made it.
type showSubject struct {
	recording *trace.Recording
	// effect is the zero Node unless an effect was asked for, and effectLine is the line of the call that led to it.
	effect     trace.Node
	effectLine int
	// function is nil for an effect that no recorded call made. namesakes are the other functions that the typed name fits as well.
	function  *trace.Function
	namesakes []*trace.Function
	// own is the scenario that was asked about, and passing the one that it is compared with. The latter has no scenario if none was found.
	own, passing scenarioCalls
	counterpart  *diagnose.Counterpart
	// missesFailures says that some scenario failed, and that the function has no recorded call in any that did.
	missesFailures bool

	// closures has the functions that are written within the function's source. It is nil until it is needed.
	closures map[trace.FunctionID]bool
	// These keep what is worked out about a call, since a document is written several times to find a size that fits.
	linesByCall   map[trace.Node]linesRun
	listingByCall map[trace.Node][]trace.Node
}

// scenarioCalls holds what one scenario did with one function.
type scenarioCalls struct {
	scenario *trace.Scenario
	coverage trace.Coverage
	calls    []trace.Node
	// main is the call whose lines are marked in the source. It is the zero Node if no call was kept.
	main trace.Node
}

// findSubject looks for a typed function or span in some scenarios, or with none given in all. It prefers a failed scenario.
func findSubject(r *trace.Recording, scenarios []*trace.Scenario, typed string) (*showSubject, error) {
	s := &showSubject{recording: r, linesByCall: map[trace.Node]linesRun{}, listingByCall: map[trace.Node][]trace.Node{}}
	engine := diagnose.New(r)
	var err error
	if id, isID := spanID(typed); isID {
		err = s.findSpan(engine.ByRelevance(scenarios), id)
	} else {
		err = s.findFunction(engine, scenarios, strings.TrimSpace(typed))
	}
	if err != nil {
		return nil, err
	}
	if !s.own.main.Valid() || s.missesFailures {
		return s, nil
	}
	if s.counterpart, err = engine.Counterpart(s.own.main); err != nil || s.counterpart == nil {
		return s, err
	}
	tree, err := r.Tree(s.counterpart.Scenario.ID)
	if err != nil {
		return nil, err
	}
	s.passing, err = s.callsIn(s.counterpart.Scenario, tree, tree.Node(s.counterpart.Span.ID()))
	return s, err
}

// callsIn returns what a scenario did with the subject's function.
func (s *showSubject) callsIn(scenario *trace.Scenario, tree *trace.Tree, main trace.Node) (scenarioCalls, error) {
	calls := scenarioCalls{scenario: scenario, calls: slices.Collect(tree.CallsOf(s.function.ID)), main: main}
	records, err := s.recording.Coverage(scenario.ID)
	for _, record := range records {
		if record.Function == s.function.ID {
			calls.coverage = record
		}
	}
	return calls, err
}

// findSpan makes a call the subject, or an effect with its nearest caller.
func (s *showSubject) findSpan(scenarios []*trace.Scenario, id trace.SpanID) error {
	for _, scenario := range scenarios {
		tree, err := s.recording.Tree(scenario.ID)
		if err != nil {
			return err
		}
		call := tree.Node(id)
		if !call.Valid() {
			continue
		}
		if call.Kind() != trace.Call {
			s.effect = call
		}
		for call.Valid() && call.Kind() != trace.Call {
			call, s.effectLine = call.Parent(), call.CallLine()
		}
		s.own.scenario = scenario
		if call.Valid() {
			s.function = s.recording.Function(call.Function())
			s.own, err = s.callsIn(scenario, tree, call)
		}
		return err
	}
	return fmt.Errorf("there is no span #%d in %s; an ID holds only in the recording that gave it", id, count(len(scenarios), "scenario"))
}

// findFunction makes a function the subject, in the first scenario that ran it.
func (s *showSubject) findFunction(engine *diagnose.Engine, chosen []*trace.Scenario, typed string) error {
	functions, err := selectFunctions(s.recording, typed)
	if err != nil {
		return err
	}
	scenario, ran, err := s.firstToRun(engine.ByRelevance(chosen), functions)
	if err != nil {
		return err
	}
	if scenario == nil {
		return s.notRunError(engine, functions)
	}
	s.function, s.missesFailures = ran[0], chosen == nil && !engine.IsBad(scenario) && len(engine.Failures()) > 0
	var suspectCall trace.Node
	if engine.IsBad(scenario) && engine.Subject(scenario) == scenario {
		d, err := engine.Diagnose(scenario)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(d.Suspects, func(suspect diagnose.Suspect) bool { return slices.Contains(ran, suspect.Function) })
		if i >= 0 {
			s.function, suspectCall = d.Suspects[i].Function, d.Suspects[i].Call
		}
	}
	s.namesakes = slices.DeleteFunc(functions, func(f *trace.Function) bool { return f == s.function })
	tree, err := s.recording.Tree(scenario.ID)
	if err != nil {
		return err
	}
	if s.own, err = s.callsIn(scenario, tree, trace.Node{}); err != nil {
		return err
	}
	s.own.main = lastBeforeFailure(s.own.calls, firstFailure(scenario))
	if suspectCall.Valid() && suspectCall.Function() == s.function.ID && suspectCall.Scenario() == scenario.ID {
		s.own.main = tree.Node(suspectCall.ID())
	}
	return nil
}

// firstToRun returns the first of some scenarios that ran any of some functions, with those that it ran. A scenario that gave up its spans
// is taken only if there is no other. The scenario is nil if none ran them.
func (s *showSubject) firstToRun(scenarios []*trace.Scenario, functions []*trace.Function) (*trace.Scenario, []*trace.Function, error) {
	for _, isTrimmed := range []bool{false, true} {
		for _, scenario := range scenarios {
			if scenario.Trimmed != isTrimmed {
				continue
			}
			records, err := s.recording.Coverage(scenario.ID)
			if err != nil {
				return nil, nil, err
			}
			var ran []*trace.Function
			for _, record := range records {
				if f := s.recording.Function(record.Function); record.Calls > 0 && slices.Contains(functions, f) {
					ran = append(ran, f)
				}
			}
			if ran != nil {
				return scenario, ran, nil
			}
		}
	}
	return nil, nil, nil
}

// notRunError says that the chosen scenarios have no call of some functions, and names a scenario that has one.
func (s *showSubject) notRunError(engine *diagnose.Engine, functions []*trace.Function) error {
	other, _, err := s.firstToRun(engine.ByRelevance(nil), functions)
	switch {
	case err != nil:
		return err
	case other == nil:
		return fmt.Errorf("no scenario that was kept has a call of %s", shortName(functions[0]))
	}
	return fmt.Errorf("no call of %s was recorded in the chosen scenarios; %q has one", shortName(functions[0]), cut(other.Name, medium))
}

// lastBeforeFailure returns the last of some calls that began before a failure, or else the first. It prefers a call that raised.
func lastBeforeFailure(calls []trace.Node, failure trace.Failure) (last trace.Node) {
	for _, call := range calls {
		isInTime := failure.Time == 0 || call.Start() <= failure.Time
		if !last.Valid() || isInTime && (call.Ending() == trace.Threw || last.Ending() != trace.Threw) {
			last = call
		}
	}
	return last
}

// workOf yields the spans beneath a call, in order. It leaves out what a server did for a request, and what lies beneath a further call of
// the same function.
func workOf(call trace.Node) iter.Seq[trace.Node] {
	return func(yield func(trace.Node) bool) {
		waiting := slices.Collect(call.ChildrenBackward())
		for len(waiting) > 0 {
			n := waiting[len(waiting)-1]
			waiting = waiting[:len(waiting)-1]
			if !yield(n) {
				return
			}
			if !kinds.IsOutgoing(n) && (n.Kind() != trace.Call || n.Function() != call.Function()) {
				waiting = slices.AppendSeq(waiting, n.ChildrenBackward())
			}
		}
	}
}

// effectsOf returns the effects among a call's work, whether it made them itself or through other calls.
func effectsOf(call trace.Node) (effects []trace.Node) {
	for n := range workOf(call) {
		if n.Kind() != trace.Call {
			effects = append(effects, n)
		}
	}
	return effects
}
