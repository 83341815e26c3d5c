package diagnose

import (
	"cmp"
	"slices"

	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/trace"
)

// Suspect is a function that may hold the fault, with the evidence against it.
type Suspect struct {
	Function *trace.Function
	Score    float64
	// Call is the call that shows the evidence best. It is the zero Node if no call was kept.
	Call trace.Node

	// Rare is what sets the failure apart most in the function, and Line where that is. Line is zero if no line does so more than the call
	// itself. ToLine is set for a [RareMove].
	Rare         Rare
	Line, ToLine int
	// Ran has the lines of the function and of its closures that the scenario ran, and Focus those that are as rare as Line or at which
	// the chain's values passed.
	Ran, Focus []int
	// Naming has the lines that name the field or the argument in which one of the function's steps of the chain had its value.
	Naming []int
	// Passing counts the passing scenarios of which Rare is true too. Unknown counts those in which muting may have hidden
	// that.
	Passing, Unknown int

	// Raised is set if the failure's error propagated through the function.
	Raised *Raised
	// Finding is a finding that points at the function, or nil.
	Finding *Finding
	Change  Change
	// OnChain says that a step of the chain is a call of the function, or an effect of such a call.
	OnChain bool
	// Answered says that Call's caller went on from the line of that call in a way that no passing scenario did.
	Answered bool
	// Made is the value that the failure names, if the function first produced it.
	Made trace.Value
	// Rewritten says that the function's source differs from what the borrowed scenarios ran, so that they are no evidence about it.
	Rewritten bool
	// PassingMutation is the best mutation of the function with which the failure passed, if experiments found any. It may have broken
	// other tests.
	PassingMutation *trace.PassingMutation

	// Fact is what has put the function ahead of the ranking, if anything has. FactLine is the line that the fact is about, or zero.
	Fact     Fact
	FactLine int

	rarest trace.Edge
}

// Raised is a function's position on the stack that an error propagated through.
type Raised struct {
	// Distance counts the recorded functions between this function and the error's origin.
	Distance int
	// Line is where it raised the error, or made the call that did. It may be zero.
	Line int
	// Stuck says that there is no error: the innermost call was still running at the failure.
	Stuck bool
	// Warned says that the symptom is a logged warning, and not an error.
	Warned bool
}

// lateWeight is the weight of an edge that was taken only after the failure, relative to an edge that every scenario took.
const lateWeight = 0.1

// rank scores each function that the subject ran, and sets Suspects, Unlisted and Siblings. A closure counts towards the function around
// it, and each overload is a suspect of its own. ran is the subject's coverage. docs/diagnosis.md describes the scores.
func (c *analysis) rank(ran []trace.Coverage) error {
	records, err := c.candidates()
	if err != nil {
		return err
	}
	type group struct {
		Suspect
		functionSignals
		best float64
	}
	var groups []*group
	byOwner := map[functionKey]*group{}
	shared, err := c.sharedEdges()
	if err != nil {
		return err
	}
	c.isStateful = trace.Find(c.Tree.All(), func(n trace.Node) bool { return kinds.IsCommand(n) || kinds.IsOutgoing(n) }).Valid()
	late, unwinding, traits, places := c.edgesAfterFailure(), c.findUnwinding(), c.traitsByFunction(), c.placesOnChain()
	words := c.sharedWords(records)
	if late == nil && c.settled != 0 && c.engine.Without != Trail && c.isStateful {
		late = c.edgesOnlyOf(func(n trace.Node) bool { return n.Start() > c.settled })
	}
	for _, t := range records {
		s, weight := c.weigh(t, shared, late, unwinding.edges, places[t.Function].calls)
		called, _ := c.passing.count(t.Function, entry)
		own := functionSignals{weight: weight, callTraits: traits[t.Function], ranInPassing: called > 0, diverges: c.diverges(t)}
		own.words = words[t.Function]
		own.onChain = places[t.Function].weight
		owner := c.engine.declarationOf(s.Function)
		g := byOwner[owner]
		if g == nil {
			g = &group{best: -1}
			groups, byOwner[owner] = append(groups, g), g
		}
		g.add(own)
		if score := c.score(own, &s); score > g.best {
			g.Suspect, g.best = s, score
		}
	}
	for _, g := range groups {
		g.OnChain, g.Focus = places[g.Function.ID].calls != nil, append(g.Focus, places[g.Function.ID].lines...)
		g.Naming = places[g.Function.ID].naming
		g.Score = c.score(g.functionSignals, &g.Suspect)
		c.Suspects = append(c.Suspects, g.Suspect)
	}
	c.pickCalls(places)
	c.keepOriginAhead(records, unwinding)
	// Of two suspects with equal scores, the one that ran later is nearer to the symptom.
	byScore := func(a, b Suspect) int {
		return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(order(b.Call), order(a.Call)))
	}
	slices.SortStableFunc(c.Suspects, byScore)
	c.liftAnswers()
	slices.SortStableFunc(c.Suspects, byScore)
	c.liftSteps(places)
	c.applyExperimentResult()
	if err := c.applyFacts(); err != nil {
		return err
	}
	if len(c.Suspects) > 0 && c.Suspects[0].Call.Valid() {
		c.Siblings = siblings(c.Suspects[0].Call)
	}
	listed := min(len(c.Suspects), MaxSuspects)
	c.Suspects, c.Unlisted = c.Suspects[:listed:listed], c.Suspects[listed:min(len(c.Suspects), 2*MaxSuspects)]
	// A fact may have made a suspect of test code, which is no candidate.
	testCode := slices.DeleteFunc(slices.Clone(ran), func(t trace.Coverage) bool {
		return !c.recording.Function(t.Function).Test && t.Function != c.scriptMain
	})
	c.describeRarity(slices.Concat(records, testCode))
	return nil
}

// order returns a span's position in its tree, or -1 for the zero Node.
func order(n trace.Node) int {
	if !n.Valid() {
		return -1
	}
	return n.Order()
}

// candidates returns the coverage records of the functions that can be suspects, and sets Muted. A subtest that ran no code under test may
// be checking what the test around it did, so that test's records are used. Failing that, the test's own code is all there is.
func (c *analysis) candidates() ([]trace.Coverage, error) {
	var own []trace.Coverage
	for s := c.Subject; s != nil; s = c.recording.Scenario(s.Parent) {
		records, err := c.recording.Coverage(s.ID)
		if err != nil {
			return nil, err
		}
		for _, t := range records {
			if t.Muted && s == c.Subject {
				c.Muted = append(c.Muted, c.recording.Function(t.Function))
			}
		}
		records = slices.DeleteFunc(records, func(t trace.Coverage) bool {
			return t.Calls == 0 && c.raisedIn(t.Function) == nil
		})
		if s == c.Subject {
			own = slices.Clone(records)
		}
		if records = slices.DeleteFunc(records, func(t trace.Coverage) bool {
			return c.recording.Function(t.Function).Test || t.Function == c.scriptMain
		}); len(records) > 0 {
			return records, nil
		}
	}
	return own, nil
}

// A functionEdge is a control-flow edge, from line to line, in one function.
type functionEdge struct {
	function trace.FunctionID
	edge     trace.Edge
}

// An edgeSet holds the edges that map to true.
type edgeSet = map[functionEdge]bool

// sharedEdges marks the edges that the subject took only beneath an initializer or a warm-up. It ran those for every
// scenario, so they do not set it apart.
func (c *analysis) sharedEdges() (_ edgeSet, err error) {
	var warmUps map[trace.Node]bool
	if c.engine.Without != WarmUp {
		if warmUps, err = c.warmUps(); err != nil {
			return nil, err
		}
	}
	isOnce := func(n trace.Node) bool {
		return warmUps[n] || n.Kind() == trace.Call && c.recording.Function(n.Function()).Once
	}
	hasInitializer := slices.ContainsFunc(c.recording.Functions(), func(f *trace.Function) bool { return f.Once })
	if len(warmUps) == 0 && (!hasInitializer || !trace.Find(c.Tree.All(), isOnce).Valid()) {
		return nil, nil
	}
	var initializer trace.Node
	return c.edgesOnlyOf(func(n trace.Node) bool {
		beneath := initializer.Valid() && initializer.Contains(n)
		if !beneath && isOnce(n) {
			initializer, beneath = n, true
		}
		return beneath
	}), nil
}

// edgesOnlyOf marks the edges that were taken only by spans for which counts is true. It calls counts on each span in the tree's order.
func (c *analysis) edgesOnlyOf(counts func(trace.Node) bool) edgeSet {
	only := edgeSet{}
	for n := range c.Tree.All() {
		counted := counts(n)
		for _, edge := range append([]trace.Edge{entry}, n.Path()...) {
			was, seen := only[functionEdge{n.Function(), edge}]
			only[functionEdge{n.Function(), edge}] = counted && (was || !seen)
		}
	}
	return only
}

// weigh returns a function as a suspect without a score, and the sum of the weights of the edges that the subject took in it. If some of
// its calls are on the chain, the rarest edge is sought among theirs.
func (c *analysis) weigh(t trace.Coverage, shared, late, unwinding edgeSet, onChain []trace.Node) (s Suspect, weight float64) {
	s = Suspect{Function: c.recording.Function(t.Function), rarest: entry}
	s.Raised, s.Finding, s.Change = c.raisedIn(t.Function), c.findingOn(t.Function), c.changeOf(s.Function)
	if made := c.symptom.made; made.maker.Valid() && made.maker.Function() == t.Function {
		s.Made = made.value
	}
	s.Rewritten = c.passing.coverageOf(t.Function).rewritten
	s.Passing, s.Unknown = c.passing.count(t.Function, entry)
	for _, edge := range append([]trace.Edge{entry}, t.Path...) {
		took, unknown := c.passing.count(t.Function, edge)
		if key := (functionEdge{t.Function, edge}); unwinding[key] || s.Raised == nil && (shared[key] || late[key]) {
			commonest := c.weightOf(key, float64(len(c.passing.members)))
			if late[key] || unwinding[key] {
				commonest *= lateWeight
			}
			weight += commonest
			continue
		}
		weight += c.weightOf(functionEdge{t.Function, edge}, float64(took)+float64(unknown)/2)
		if onChain != nil && !slices.ContainsFunc(onChain, func(call trace.Node) bool { return slices.Contains(call.Path(), edge) }) {
			continue
		}
		if took+unknown < s.Passing+s.Unknown {
			s.rarest, s.Passing, s.Unknown, s.Focus = edge, took, unknown, nil
		}
		if s.rarest != entry && took+unknown == s.Passing+s.Unknown && edge.To > 0 {
			s.Focus = append(s.Focus, int(edge.From), int(edge.To))
		}
	}
	s.Line = int(s.rarest.To)
	if s.rarest.To == trace.Boundary {
		s.Line = int(s.rarest.From)
	}
	return s, weight
}

// pickCalls gives each suspect the call that shows its evidence best. In order of preference, that is the call that a finding blames, a
// step of the chain, a call that raised or produced the symptom, and the last call before the failure, preferably one that took the
// rarest edge.
func (c *analysis) pickCalls(places map[trace.FunctionID]placeOnChain) {
	type choice struct {
		suspect  *Suspect
		priority int
	}
	choices := map[trace.FunctionID]*choice{}
	for i := range c.Suspects {
		choices[c.Suspects[i].Function.ID] = &choice{suspect: &c.Suspects[i]}
	}
	for n := range c.Tree.All() {
		best := choices[n.Function()]
		if best == nil {
			continue
		}
		priority := 1
		if c.beganBeforeFailure(n) {
			priority += 2
		}
		shows := best.suspect.rarest == entry || slices.Contains(n.Path(), best.suspect.rarest)
		if shows {
			priority++
		}
		if c.symptom.origin.Valid() && n.Contains(c.symptom.origin) || shows && n == c.symptom.last {
			priority = 5
		}
		if _, holds := c.trailHolders[n]; holds && (shows || best.suspect.Passing > 0) || n == c.symptom.made.maker {
			priority = 5
		}
		if shows && slices.Contains(places[n.Function()].calls, n) {
			priority = 6
		}
		if f := best.suspect.Finding; f != nil && c.blamed(f) == n {
			priority = 7
		}
		if priority >= best.priority {
			best.suspect.Call, best.priority = n, priority
		}
	}
}
