package diagnose

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/trace"
)

// A symptom is the failure as it shows in the tree.
type symptom struct {
	// last is the span at which the chain ends, and relation says why.
	last     trace.Node
	relation Relation
	// origin is where the failure's error began, if it has one.
	origin trace.Node
	// raised holds the functions that the error propagated through, by name.
	raised map[string]*Raised
	// hops has a series of requests, each of which failed because the next did. It is set if the failure came from the last.
	hops []trace.Node
	// made is the value that the failure names, with the call that first gave it.
	made trackedValue
}

// findSymptom locates the failure in the tree: in a failed request, an error, a warning, a stuck call, or a value that the test rejected.
func (c *analysis) findSymptom() {
	c.symptom.raised = map[string]*Raised{}
	if c.findInServices() {
		return
	}
	at := c.Tree.Node(c.Failure.Span)
	if c.Failure.Error != nil {
		c.symptom.origin = c.originOf(c.Failure.Error, at)
		c.symptom.last, c.symptom.relation = c.symptom.origin, Raises
		c.followStack(c.Failure.Error)
		if len(c.symptom.raised) > 0 || at.Valid() {
			return
		}
	}
	if kinds.IsLog(at) {
		c.symptom.last, c.symptom.origin, c.symptom.relation = at, at, Warns
		c.followWarning()
		return
	}
	if c.findStuck(at) {
		return
	}

	// The test saw only what its own code called.
	var seen []int32
	for n := range c.Tree.All() {
		if up := n.Parent(); (!up.Valid() || up == at || c.isDriver(up)) && c.before(n) && !kinds.IsLog(n) && !c.isDriver(n) {
			seen = append(seen, int32(n.Order()))
		}
	}
	slices.SortStableFunc(seen, func(a, b int32) int { return byStart(c.Tree.At(int(a)), c.Tree.At(int(b))) })
	slices.Reverse(seen)
	rejected := append(rejectedValues(c.Failure), valuesIn(c.engine.Symptom)...)
	for _, order := range seen {
		n := c.Tree.At(int(order))
		if named := c.namedError(n); named.Valid() {
			c.symptom.last, c.symptom.relation, c.symptom.origin = named, Rejected, c.originOf(named.Error(), named)
			c.followCallers(false)
			return
		}
		// Any large result has a zero or an empty text somewhere.
		given := outputs(n)
		for _, v := range given {
			if !c.symptom.made.maker.Valid() && isAmong(v, rejected) && (distinctive(v) || len(given) <= 2) {
				c.symptom.last, c.symptom.relation = n, Rejected
				c.findMaker(v)
			}
		}
		if c.symptom.last.Valid() {
			return
		}
	}
	if len(seen) > 0 {
		c.symptom.last, c.symptom.relation = c.Tree.At(int(seen[0])), Precedes
	}
}

// isAmong reports whether a value is one of some texts. It takes 250.0 for 250.00, as a test may have read a number into another type.
func isAmong(v trace.Value, texts []string) bool {
	number, err := strconv.ParseFloat(v.Text, 64)
	return slices.ContainsFunc(texts, func(text string) bool {
		if text == v.Text || v.Kind != trace.Number || err != nil || !strings.Contains(text+v.Text, ".") {
			return text == v.Text
		}
		other, err := strconv.ParseFloat(text, 64)
		return err == nil && other == number
	})
}

// findMaker looks for the call that a value came out of, before any span was given it.
func (c *analysis) findMaker(v trace.Value) {
	const shortest = 3
	if !distinctive(v) || len(v.Text) < shortest || hasText(leaves(c.Failure.Expected), v) {
		return
	}
	var first trace.Node
	given := c.symptom.last.End()
	for n := range c.Tree.WithValue(v.Text, func(held trace.Value) bool { return containsText(&held, v.Text) }) {
		if n.Start() < given && hasText(leaves(argsOf(n)), v) {
			given = n.Start()
		}
		if n.Ending() == trace.Returned && (!first.Valid() || n.End() <= first.End()) && hasText(outputs(n), v) {
			first = n
		}
	}
	if first.Valid() && first.End() <= given && first.Kind() == trace.Call && !c.isDriver(first) {
		c.symptom.made = trackedValue{v, first}
	}
}

// findStuck looks for the call that a timeout, a deadlock or an exit found running: the failure's own span,
// or for a crash outside any span, the last to begin.
func (c *analysis) findStuck(at trace.Node) bool {
	stuck := at
	for n := range c.Tree.All() {
		if !at.Valid() && c.Failure.Error != nil && n.Ending() == trace.Running && (!stuck.Valid() || n.Start() > stuck.Start()) {
			stuck = n
		}
	}
	if !stuck.Valid() || stuck.Ending() != trace.Running || c.isTestCode(stuck) {
		return c.Failure.Error != nil
	}
	c.symptom.last, c.symptom.origin, c.symptom.relation = stuck, stuck, Stuck
	c.followCallers(true)
	return true
}

// namedError returns the outermost span in a subtree whose error the failure's message quotes. Such an error can reach the message by
// another way than a result, as in the body of a response.
func (c *analysis) namedError(from trace.Node) trace.Node {
	const shortestBelow = 8
	for n := range from.Subtree() {
		if n.HasError() && (n == from && n.Error().Message != "" || len(n.Error().Message) >= shortestBelow) &&
			strings.Contains(c.Failure.Message, n.Error().Message) {
			return n
		}
	}
	return trace.Node{}
}

// originOf descends from a span to the deepest that ended with the same error, or one that it wraps.
func (c *analysis) originOf(err *trace.Error, from trace.Node) trace.Node {
	for from.Valid() {
		var next trace.Node
		for child := range from.Children() {
			// A log line only tells of an error.
			if e := child.Error(); e != nil && !kinds.IsLog(child) &&
				(e.Message != "" && strings.Contains(err.Message, e.Message) || e.String() == err.String()) {
				next = child
			}
		}
		if !next.Valid() {
			break
		}
		from = next
	}
	return from
}

// followStack marks the recorded functions on the stack of an error and of its causes as raised.
func (c *analysis) followStack(err *trace.Error) {
	recorded := map[string]bool{}
	for _, f := range c.recording.Functions() {
		recorded[f.Name] = !f.Test
	}
	for ; err != nil; err = err.Cause {
		distance := 0
		for _, frame := range err.Stack {
			if recorded[frame.Function] {
				c.symptom.markRaised(frame.Function, Raised{Distance: distance, Line: frame.Line})
				distance++
			}
		}
	}
}

// followCallers marks the origin's callers as raised where there is no stack: for an error that was returned, or a call that never
// returned.
func (c *analysis) followCallers(stuck bool) {
	at := Raised{Stuck: stuck}
	for _, edge := range c.symptom.origin.Path() {
		if edge.To == trace.Boundary {
			at.Line = int(edge.From)
		}
	}
	c.symptom.markCallers(c.symptom.origin, at, func(n trace.Node) bool { return (stuck || c.symptom.last.Contains(n)) && !c.isTestCode(n) })
}

// followWarning marks the calls above a logged warning as raised.
func (c *analysis) followWarning() {
	origin := c.symptom.origin
	c.symptom.markCallers(origin.Parent(), Raised{Line: origin.CallLine(), Warned: true}, func(n trace.Node) bool { return !c.isDriver(n) })
}

// markCallers marks as raised the calls for which counts is true, from a span up to its root.
func (s *symptom) markCallers(from trace.Node, at Raised, counts func(trace.Node) bool) {
	for n := from; n.Valid(); n, at.Line = n.Parent(), n.CallLine() {
		if n.Kind() == trace.Call && counts(n) {
			s.markRaised(n.Name(), at)
			at.Distance++
		}
	}
}

func (s *symptom) markRaised(function string, at Raised) {
	if known := s.raised[function]; known == nil || at.Distance < known.Distance {
		s.raised[function] = &at
	}
}

// Test messages name the value that they got in a few ways: "got X", "actual: X", "f() = X, want Y".
var actualValue = regexp.MustCompile(`(?i)(?:\b(?:got|actual|have|was|returned)\b[\s:=]*|\) = )("(?:[^"\\]|\\.)*"|-?[\w.-]*\w)`)

// rejectedValues returns the texts that a failure calls wrong.
func rejectedValues(failure trace.Failure) []string {
	var texts []string
	actual, expected := leaves(failure.Actual), leaves(failure.Expected)
	// A part that was expected too is wrong only by its place or its number.
	if wrong := slices.DeleteFunc(slices.Clone(actual), func(v trace.Value) bool { return hasText(expected, v) }); len(wrong) > 0 {
		actual = wrong
	}
	for _, leaf := range actual {
		texts = append(texts, leaf.Text)
	}
	for _, match := range actualValue.FindAllStringSubmatch(failure.Message, -1) {
		if unquoted, err := strconv.Unquote(match[1]); err == nil {
			match[1] = unquoted
		}
		texts = append(texts, match[1])
	}
	return texts
}
