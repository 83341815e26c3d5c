package diagnose

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/trace"
)

// maxSeen bounds the calls of a test that are searched for the value that it rejected.
const maxSeen = 300

// findRejected sets the symptom to what the failed check was about among the test's last calls: a status, an error that the message quotes,
// or a value. at is the span that was running at the failure.
func (c *analysis) findRejected(at trace.Node) {
	s := &c.symptom
	c.check, s.seen = c.readCheck(), c.seenByTest(at)
	if s.seen == nil || c.findRejectedStatus() {
		return
	}
	// A common value would be found in the result of an earlier check too, so it is looked for only in the last two calls that did work.
	const mostWorking = 2
	working := 0
	for _, n := range s.seen {
		if named := c.namedError(n); named.Valid() {
			s.last, s.relation, s.origin = named, Rejected, c.originOf(named.Error(), named)
			c.markOriginCallers(false)
			return
		}
		if c.findRejectedIn(n, working < mostWorking) {
			c.findMaker(s.rejected.Value)
			return
		}
		if n.Size() > 1 || n.Kind() != trace.Call {
			working++
		}
	}
	s.last, s.relation = s.seen[max(slices.IndexFunc(s.seen, func(n trace.Node) bool { return !isAccessor(n) }), 0)], Precedes
}

// isRefusalByClient reports whether the failure's error is only the test's own client refusing the status of a request.
func (c *analysis) isRefusalByClient(at trace.Node) bool {
	origin := c.originOf(c.Failure.Error, at)
	if !origin.Valid() || !c.isDriver(origin) {
		return false
	}
	request := origin.LastChild()
	return request.Valid() && kinds.Status(request) != 0 && hasToken(c.Failure.Message, request.Result().Text)
}

// seenByTest returns the last spans that the test's own code started before the failure, the latest first.
func (c *analysis) seenByTest(at trace.Node) (seen []trace.Node) {
	for order := 0; order < c.Tree.Len(); order++ {
		n := c.Tree.At(order)
		if c.isDriver(n) || kinds.IsLog(n) {
			continue
		}
		if up := n.Parent(); (!up.Valid() || up == at || c.isDriver(up)) && c.beganBeforeFailure(n) {
			if seen = append(seen, n); len(seen) == 2*maxSeen {
				seen = slices.Delete(seen, 0, maxSeen)
			}
			// Test code beneath the program is a mock or a callback, and makes no check.
			if !at.Valid() || !n.Contains(at) {
				order += n.Size() - 1
			}
		}
	}
	slices.SortStableFunc(seen, byStart)
	slices.Reverse(seen)
	return seen[:min(len(seen), maxSeen)]
}

// findRejectedStatus reports whether the test rejected the status of its last request. If that stands for an error and a call beneath the
// request ended with one, the symptom is that error.
func (c *analysis) findRejectedStatus() bool {
	const mostCalls, deepest = 4, 6
	s := &c.symptom
	for _, n := range s.seen[:min(len(s.seen), mostCalls)] {
		request := trace.Find(n.Subtree(), func(below trace.Node) bool { return kinds.Of(below).HasStatus })
		if !request.Valid() || request.Depth()-n.Depth() > deepest {
			continue
		}
		status := kinds.Status(request)
		value := sought{text: strconv.FormatInt(status, 10), names: []string{"status", "code"}}
		isRefusal := status >= http.StatusBadRequest
		isQuoted := isRefusal && n.HasError() && n.Error().Message != "" && strings.Contains(c.Failure.Message, n.Error().Message)
		isQuoted = isQuoted || s.isRefusal && hasToken(c.Failure.Message, value.text)
		if !isQuoted && !slices.ContainsFunc(c.check.rejected, func(part sought) bool { return part.text == value.text }) {
			return false
		}
		s.last, s.relation, s.value, s.isStatus = request, Rejected, value, true
		s.rejected = Occurrence{Span: request, Direction: CameOut, Path: "status", Name: "status", Value: request.Result(), IsBare: true}
		if failed := c.errorBehind(request); isRefusal && failed.Valid() {
			c.followError(failed.Error(), failed)
			s.last, s.relation = request, Rejected
			if len(s.raised) == 0 {
				c.markOriginCallers(false)
			}
		}
		return true
	}
	return false
}

// errorBehind returns the span beneath a request whose error accounts for its status: the first whose message the response or the failure
// quotes, or else the last to end with an error in a way that passing scenarios do not.
func (c *analysis) errorBehind(request trace.Node) (quoted trace.Node) {
	const shortest, longest = 12, 40
	told := c.Failure.Message + request.Attribute(trace.ResponseBody).String() + request.Content(trace.ResponseBodyPart).Value.String()
	var unusual trace.Node
	for n := range request.Subtree() {
		if n == request || !n.HasError() || kinds.IsLog(n) || c.isDriver(n) {
			continue
		}
		message := n.Error().Message
		isTold := len(message) >= shortest && strings.Contains(told, message[:min(len(message), longest)])
		if isTold && (!quoted.Valid() || n.End() < quoted.End()) {
			quoted = n
		}
		if (n.Kind() != trace.Call || !c.isPlumbing(n)) && !wasGiven(n, n.Error()) && (!unusual.Valid() || n.End() > unusual.End()) {
			unusual = n
		}
	}
	return cmp.Or(quoted, unusual)
}

// findRejectedIn looks for a rejected value in what one of the test's calls returned, and then beneath that call. If it finds one, it sets
// the symptom and returns true. withCommon lets values that are not distinctive match too.
func (c *analysis) findRejectedIn(n trace.Node, withCommon bool) bool {
	s, best := &c.symptom, unlike
	values := slices.DeleteFunc(slices.Clone(c.check.rejected), func(v sought) bool { return !withCommon && !v.isDistinctive() })
	if len(values) == 1 && withCommon {
		// The test may have counted a list.
		if count, err := strconv.Atoi(values[0].text); err == nil && count > 0 && count < 100 {
			values = append(values, sought{length: count, names: values[0].names, inSymptom: values[0].inSymptom})
		}
	}
	for _, value := range values {
		if at, how := value.bestIn(n, false); how > best && !c.tracer.isVoid(at) {
			s.last, s.relation, s.rejected, s.value, best = n, Rejected, at, value, how
		}
	}
	if best > unlike {
		return true
	}
	for _, value := range values {
		if value.isUbiquitous() && len(c.check.accepted) > 0 {
			continue
		}
		at, found := c.tracer.lastBeneath([]trace.Node{n}, max(n.End(), c.Failure.Time), value)
		if found && at.Direction == WentIn && !at.IsBare && at.Span.Kind() == trace.Call {
			// A call that was given an object with the value in it may have had nothing to do with that value.
			hops := c.tracer.follow(at, value)
			i := slices.IndexFunc(hops, func(h hop) bool { return h.Direction != WentIn || h.Span.Kind() != trace.Call })
			at, found = hops[max(i, 0)].Occurrence, i >= 0
		}
		if found && at.Span != n {
			s.last, s.relation, s.rejected, s.value = n, Rejected, at, value
			return true
		}
	}
	return false
}

// findMaker sets the symptom's made to the call that first produced a value, if no span was given the value before that. It
// leaves a large tree unsearched.
func (c *analysis) findMaker(v trace.Value) {
	const shortest = 3
	isCommon := !distinctive(v) || v.Kind == trace.Null || len(v.Text) < shortest
	if isCommon || hasText(leaves(c.Failure.Expected), v) || c.Tree.Len() > largeTree {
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
		c.symptom.made = madeValue{v, first}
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

func byStart(a, b trace.Node) int { return cmp.Compare(a.Start(), b.Start()) }
