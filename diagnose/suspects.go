package diagnose

import (
	"cmp"
	"slices"

	"github.com/rootline/rootline/trace"
)

// Suspect is a function that may hold the fault, with the evidence against it.
type Suspect struct {
	Function *trace.Function
	Score    float64
	// Call is the call that shows the evidence best. It is nil if none was kept.
	Call trace.Node

	// Line is the one that the fewest passing scenarios ran. It is zero if no line sets the
	// failure apart more than the call itself does.
	Line int
	// Returned says that the function was left from that line.
	Returned bool
	// Passing counts the passing scenarios that ran Line, or without one the function. Unknown counts
	// those in which muting may have hidden that.
	Passing, Unknown int

	// Raised is set if the function is on the way by which the failure's error came up.
	Raised *Raised
	// Finding is one that points at it.
	Finding *Finding
	Change  Change
	// Made is the value that the failure names, if that first came out of it.
	Made trace.Value
	// Rewritten says that its source is not what the borrowed scenarios ran, so that those say nothing of it.
	Rewritten bool
	// PassingMutation is the best change to it with which the failure passed, if experiments found any. It may have broken other tests.
	PassingMutation *trace.PassingMutation

	rarest trace.Edge
}

// Raised is a function's place on an error's way up.
type Raised struct {
	// Distance counts the recorded functions between it and the error's origin.
	Distance int
	// Line is where it raised the error, or made the call that did. It may be zero.
	Line int
	// Stuck says that there is no error: the innermost call was still running at the failure.
	Stuck bool
	// Warned says that it is a warning.
	Warned bool
}

// lateWeight is what an edge counts for that was taken only after the failure, beside one that every scenario took.
const lateWeight = 0.1

// rank scores each function that the subject ran, as docs/diagnosis.md has it. A closure counts towards the function around it.
func (c *inquiry) rank() error {
	tallies, err := c.candidates()
	if err != nil {
		return err
	}
	type group struct {
		Suspect
		profile
		best float64
	}
	var groups []*group
	byOwner := map[string]*group{}
	shared, err := c.sharedEdges()
	if err != nil {
		return err
	}
	late, places := c.aftermath(), c.places()
	for _, t := range tallies {
		s, weight := c.weigh(t, shared, late)
		called, _ := c.passing.count(t.Function, entry)
		own := profile{weight: weight, place: places[t.Function], tried: called > 0, departs: c.departs(t)}
		owner := s.Function.Declared()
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
		g.Score = c.score(g.profile, &g.Suspect)
		c.Suspects = append(c.Suspects, g.Suspect)
	}
	c.pickCalls()
	// Of two equals, the one that ran later is nearer to the symptom.
	slices.SortStableFunc(c.Suspects, func(a, b Suspect) int {
		return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(order(b.Call), order(a.Call)))
	})
	c.weighCures()
	listed := min(len(c.Suspects), MaxSuspects)
	c.Suspects, c.Unlisted = c.Suspects[:listed:listed], c.Suspects[listed:min(len(c.Suspects), 2*MaxSuspects)]
	return nil
}

func order(n trace.Node) int {
	if !n.Valid() {
		return -1
	}
	return n.Order()
}

// candidates returns the tallies of the code under test. A subtest that ran none may be checking
// what the test around it did. Failing that, the test's own code is all there is.
func (c *inquiry) candidates() ([]trace.Coverage, error) {
	var own []trace.Coverage
	for s := c.Subject; s != nil; s = c.recording.Scenario(s.Parent) {
		tallies, err := c.recording.Coverage(s.ID)
		if err != nil {
			return nil, err
		}
		for _, t := range tallies {
			if t.Muted && s == c.Subject {
				c.Muted = append(c.Muted, c.recording.Function(t.Function))
			}
		}
		tallies = slices.DeleteFunc(tallies, func(t trace.Coverage) bool {
			return t.Calls == 0 && c.symptom.raised[c.recording.Function(t.Function).Name] == nil
		})
		if s == c.Subject {
			own = slices.Clone(tallies)
		}
		if tallies = slices.DeleteFunc(tallies, func(t trace.Coverage) bool {
			return c.recording.Function(t.Function).Test || t.Function == c.scriptMain
		}); len(tallies) > 0 {
			return tallies, nil
		}
	}
	return own, nil
}

type functionEdge struct {
	function trace.FunctionID
	edge     trace.Edge
}

// sharedEdges marks the edges that the subject took only beneath an initializer or a warm-up. It ran those for every
// scenario, so they do not set it apart.
func (c *inquiry) sharedEdges() (_ map[functionEdge]bool, err error) {
	var warmUps map[trace.Node]bool
	if c.engine.Without != WarmUp {
		if warmUps, err = c.warmUps(); err != nil {
			return nil, err
		}
	}
	isOnce := func(n trace.Node) bool {
		return warmUps[n] || n.Kind() == trace.Call && c.recording.Function(n.Function()).Once
	}
	if !trace.Find(c.Tree.All(), isOnce).Valid() {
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

// edgesOnlyOf marks the edges that only some of the subject's spans took. It asks of each span in the tree's order.
func (c *inquiry) edgesOnlyOf(counts func(trace.Node) bool) map[functionEdge]bool {
	only := map[functionEdge]bool{}
	for n := range c.Tree.All() {
		counted := counts(n)
		for _, edge := range append([]trace.Edge{entry}, n.Path()...) {
			was, seen := only[functionEdge{n.Function(), edge}]
			only[functionEdge{n.Function(), edge}] = counted && (was || !seen)
		}
	}
	return only
}

func (c *inquiry) weigh(t trace.Coverage, shared, late map[functionEdge]bool) (s Suspect, weight float64) {
	s = Suspect{Function: c.recording.Function(t.Function), rarest: entry}
	s.Raised, s.Finding, s.Change = c.symptom.raised[s.Function.Name], c.findingOn(t.Function), c.changeOf(s.Function)
	if made := c.symptom.made; made.maker.Valid() && made.maker.Function() == t.Function {
		s.Made = made.value
	}
	s.Rewritten = c.passing.of(t.Function).rewritten
	s.Passing, s.Unknown = c.passing.count(t.Function, entry)
	for _, edge := range append([]trace.Edge{entry}, t.Path...) {
		took, unknown := c.passing.count(t.Function, edge)
		if key := (functionEdge{t.Function, edge}); s.Raised == nil && (shared[key] || late[key]) {
			commonest := c.weightOf(key, float64(len(c.passing.members)))
			if late[key] {
				commonest *= lateWeight
			}
			weight += commonest
			continue
		}
		weight += c.weightOf(functionEdge{t.Function, edge}, float64(took)+float64(unknown)/2)
		if took+unknown < s.Passing+s.Unknown {
			s.rarest, s.Passing, s.Unknown = edge, took, unknown
		}
	}
	if s.Line, s.Returned = int(s.rarest.To), s.rarest.To == trace.Boundary; s.Returned {
		s.Line = int(s.rarest.From)
	}
	return s, weight
}

// pickCalls gives each suspect its most telling call: one that the error came up through, or else
// one that took the rarest edge, and of those the one that the test saw, or else the last before the failure.
func (c *inquiry) pickCalls() {
	type choice struct {
		suspect *Suspect
		merit   int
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
		merit := 1
		if c.before(n) {
			merit += 2
		}
		shows := best.suspect.rarest == entry || slices.Contains(n.Path(), best.suspect.rarest)
		if shows {
			merit++
		}
		if c.symptom.origin.Valid() && n.Contains(c.symptom.origin) || shows && n == c.symptom.last {
			merit = 5
		}
		if n == c.symptom.made.maker {
			merit = 5
		}
		if f := best.suspect.Finding; f != nil && c.blamed(f) == n {
			merit = 6
		}
		if merit >= best.merit {
			best.suspect.Call, best.merit = n, merit
		}
	}
}
