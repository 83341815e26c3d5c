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
	if c.findRace() || c.findDeadlock() || c.findInServices() {
		return
	}
	at := c.Tree.Node(c.Failure.Span)
	if c.Failure.Error != nil {
		c.followFailure(at)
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
