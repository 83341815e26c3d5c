package diagnose

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/rootline/rootline/trace"
)

// An unwinding is what ran only after the failure's error had begun: handlers, `with` exits, `finally` blocks, deferred calls,
// rollbacks and wrappers. That code is a consequence of the error, however rare it is.
type unwinding struct {
	// edges has the edges that the subject took at no other time. A function's entry is among them if all its calls came then.
	edges edgeSet
	// counts has the number of such edges in each function.
	counts map[trace.FunctionID]int
}

// findUnwinding returns what ran only after the error began. It is empty unless the symptom is an error.
func (c *analysis) findUnwinding() (u unwinding) {
	origin := c.symptom.origin
	if !origin.Valid() || c.symptom.relation == Stuck || c.symptom.relation == Warns || origin.Ending() == trace.Running {
		return u
	}
	// leading has, for each call that the error came through, the lines that may have run before the error.
	leading := map[trace.Node]map[int32]bool{}
	for n, called := origin, 0; n.Valid(); n, called = n.Parent(), n.CallLine() {
		// The error of a task arrives at a later line than the task was started from.
		arrived := called
		if raised := c.raisedIn(n.Function()); raised != nil && raised.Line != 0 {
			arrived = raised.Line
		}
		leading[n] = linesLeadingTo(n.Path(), int32(cmp.Or(called, arrived)), int32(arrived))
	}
	began, isDeferred := origin.End(), c.deferredBy(origin)
	for child := range origin.Children() {
		if isDeferred(child) || isHandlerOf(origin, child, leading[origin]) {
			began = min(began, child.Start()-1)
		}
	}
	isAfter := func(n trace.Node, edge trace.Edge) bool {
		switch {
		case n == origin:
			return false
		case n.Contains(origin):
			// To leave straight from the call that failed is no handling.
			lines := leading[n]
			return edge != entry && lines != nil && !lines[edge.To] && (edge.To != trace.Boundary || !lines[edge.From])
		case n.Start() > began:
			return true
		case n.End() > began && (n.HasError() || n.HasCaught() || isBeside(n, origin)):
			// A context manager or a task that was suspended is resumed with the error.
			took, _ := c.passing.count(n.Function(), edge)
			return took == 0 && edge.From != trace.Boundary
		}
		return false
	}

	u = unwinding{edgeSet{}, map[trace.FunctionID]int{}}
	for n := range c.Tree.All() {
		if n.Kind() == trace.Call && (n.End() > began || n.Contains(origin)) {
			u.update(n, true, isAfter)
		}
	}
	for n := range c.Tree.All() {
		if u.counts[n.Function()] > 0 {
			u.update(n, false, isAfter)
		}
	}
	return u
}

// update adds the edges that a call took after the error, or else removes those that it took before the error.
func (u unwinding) update(n trace.Node, add bool, isAfter func(trace.Node, trace.Edge) bool) {
	for _, edge := range append([]trace.Edge{entry}, n.Path()...) {
		key := functionEdge{n.Function(), edge}
		switch {
		case u.edges[key] == add || isAfter(n, edge) != add:
		case add:
			u.edges[key] = true
			u.counts[key.function]++
		default:
			delete(u.edges, key)
			u.counts[key.function]--
		}
	}
}

// isBeside reports whether a span was started by one of the origin's callers, on the origin's thread.
func isBeside(n, origin trace.Node) bool {
	return n.Parent().Valid() && n.Parent().Contains(origin) && n.Thread() == origin.Thread() && n.Process() == origin.Process()
}

// deferredBy returns a test of whether a child of a call was deferred by that call, as the call's source tells.
func (c *analysis) deferredBy(call trace.Node) func(child trace.Node) bool {
	source := c.recording.Source(call.Function())
	defers := map[int]string{}
	for i := 0; source != nil && i < len(source.Lines); i++ {
		if code, isDefer := strings.CutPrefix(strings.TrimSpace(source.Lines[i]), "defer "); isDefer {
			defers[source.Line+i] = code
		}
	}
	return func(child trace.Node) bool {
		if len(defers) == 0 || child.Kind() != trace.Call {
			return false
		}
		f := c.recording.Function(child.Function())
		if f.Owner != "" {
			return f.File == c.recording.Function(call.Function()).File && strings.HasPrefix(defers[f.Line], "func(")
		}
		// A deferred call is made from the line that leaves the function, which does not name it.
		called, at := f.Name[strings.LastIndexByte(f.Name, '.')+1:]+"(", child.CallLine()-source.Line
		if at >= 0 && at < len(source.Lines) && strings.Contains(source.Lines[at], called) {
			return false
		}
		return slices.ContainsFunc(slices.Collect(maps.Values(defers)), func(code string) bool {
			return strings.HasPrefix(code, called) || strings.Contains(code, "."+called)
		})
	}
}

// isHandlerOf reports whether a child of the call in which an error began was started to handle that error. leading has the call's lines
// that may have run before the error.
func isHandlerOf(origin, child trace.Node, leading map[int32]bool) bool {
	if origin.HasError() && wasGiven(child, origin.Error()) {
		return true
	}
	return leading != nil && child.CallLine() != 0 && !leading[int32(child.CallLine())] && child.Thread() == origin.Thread()
}

// linesLeadingTo returns the lines from which a path leads to some lines, and those lines. Any other line ran only after those had run for
// the last time. It returns nil if the path does not tell: if it lacks one of the lines, or the function was entered at several lines.
func linesLeadingTo(path []trace.Edge, lines ...int32) map[int32]bool {
	entries := 0
	for _, edge := range path {
		if edge.From == trace.Somewhere {
			return nil
		}
		if edge.From == trace.Boundary {
			entries++
		}
	}
	leading := map[int32]bool{}
	for _, line := range lines {
		if entries != 1 || line <= 0 || !slices.ContainsFunc(path, func(edge trace.Edge) bool { return edge.To == line }) {
			return nil
		}
		leading[line] = true
	}
	for known := 0; known < len(leading); {
		known = len(leading)
		for _, edge := range slices.Backward(path) {
			if leading[edge.To] && edge.From != trace.Boundary {
				leading[edge.From] = true
			}
		}
	}
	return leading
}

// keepOriginAhead caps the score of each suspect that only handled, wrapped or passed on the error, so that it ranks below the function in
// which the error began. A caller keeps its score if it has evidence of its own from before the error.
func (c *analysis) keepOriginAhead(records []trace.Coverage, u unwinding) {
	const below = 0.9
	isOrigin := func(s Suspect) bool { return s.Raised != nil && s.Raised.Distance == 0 }
	origin := slices.IndexFunc(c.Suspects, isOrigin)
	if origin < 0 || u.edges == nil {
		return
	}
	for i := range c.Suspects {
		s := &c.Suspects[i]
		isConsequence := u.edges[functionEdge{s.Function.ID, entry}]
		isOnItsWay := s.Raised != nil || u.counts[s.Function.ID] > 0
		if !isOrigin(*s) && (isConsequence || isOnItsWay && s.Finding == nil && s.Change == Unchanged && !c.tookRareBranch(s, records, u)) {
			s.Score = min(s.Score, below*c.Suspects[origin].Score)
		}
	}
}

// tookRareBranch reports whether, before the error, a suspect went to a line by an edge that under half of the passing scenarios which ran
// the function took.
func (c *analysis) tookRareBranch(s *Suspect, records []trace.Coverage, u unwinding) bool {
	called, _ := c.passing.count(s.Function.ID, entry)
	return slices.ContainsFunc(records, func(t trace.Coverage) bool {
		return t.Function == s.Function.ID && slices.ContainsFunc(t.Path, func(edge trace.Edge) bool {
			took, _ := c.passing.count(t.Function, edge)
			return edge.To != trace.Boundary && !u.edges[functionEdge{t.Function, edge}] && 2*took < called
		})
	})
}
