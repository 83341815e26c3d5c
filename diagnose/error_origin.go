package diagnose

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/trace"
)

const (
	// maxWrappers bounds the wrappers and groups through which an error is followed.
	maxWrappers = 1000
	// maxHandlingPeers bounds the passing scenarios whose spans are read to see whether they catch an error too.
	maxHandlingPeers = 20
)

// An errorOrigin is the root cause of an error, with the deepest span in which it began.
type errorOrigin struct {
	span trace.Node
	root *trace.Error
	// routine says that the root's own cause is left aside, as passing scenarios handle such an error too.
	routine bool
}

// originOf returns the deepest span in which the root cause of an error began. from is the outermost span that ended with the error.
func (c *analysis) originOf(err *trace.Error, from trace.Node) trace.Node {
	return c.traceError(err, from).span
}

// traceError follows an error down to its root cause: through its causes, the members of a group, and the errors that it quotes.
func (c *analysis) traceError(err *trace.Error, from trace.Node) errorOrigin {
	o := errorOrigin{span: from, root: err}
	// placed says that the root's stack has given the call that threw it.
	placed := false
	place := func(thrower trace.Node) {
		if placed = thrower.Valid(); placed {
			o.span = thrower
		}
	}
	place(c.throwerOf(err, from))
	for range maxWrappers {
		if cause, thrower := c.recordedCause(o.root); cause != nil {
			if o.routine = c.isRoutine(cause, o.span); !o.routine {
				o.root = cause
				place(thrower)
				continue
			}
		}
		child := failedChild(o.root, o.span, placed)
		if !child.Valid() {
			break
		}
		o.span = child
		if child.Kind() != trace.Call {
			// An effect's error is the driver's or the client's, and the span of a request may have the server's beneath it.
			placed = false
			continue
		}
		o.root = child.Error()
		place(c.throwerOf(o.root, child))
	}
	return o
}

func sameError(a, b *trace.Error) bool { return a.Type == b.Type && a.Message == b.Message }

// hasCaught reports whether a call caught an error.
func hasCaught(n trace.Node, err *trace.Error) bool {
	return n.HasCaught() && slices.ContainsFunc(n.Caught(), func(caught trace.Error) bool { return sameError(&caught, err) })
}

// throwerOf returns the call that threw an error: the last that met the error, of the innermost function on the error's stack that has
// such a call. It looks within a span if that is valid. A `with` block's exit that throws the error again is not innermost.
func (c *analysis) throwerOf(err *trace.Error, within trace.Node) (thrower trace.Node) {
	spans, depth := c.Tree.All(), len(err.Stack)
	if within.Valid() {
		spans = within.Subtree()
	}
	if depth == 0 {
		return thrower
	}
	for n := range spans {
		if n.Kind() != trace.Call || !n.HasError() && !n.HasCaught() || !c.beganBeforeFailure(n) && !within.Valid() {
			continue
		}
		at := slices.IndexFunc(err.Stack, func(f trace.Frame) bool { return f.Function == n.Name() })
		if at >= 0 && at <= depth && (n.HasError() && sameError(n.Error(), err) || hasCaught(n, err)) {
			thrower, depth = n, at
		}
	}
	return thrower
}

// recordedCause returns the first among an error's causes that a recorded call met, with the call that threw it. That call may be
// anywhere in the tree, as when a task's error comes back from a future.
func (c *analysis) recordedCause(err *trace.Error) (*trace.Error, trace.Node) {
	for cause := err.Cause; cause != nil; cause = cause.Cause {
		if thrower := c.throwerOf(cause, trace.Node{}); thrower.Valid() {
			return cause, thrower
		}
	}
	return nil, trace.Node{}
}

// isRoutine reports whether an error's cause is routine and can be left aside, as a miss in a cache is. That is so if the new error was
// thrown beneath the call that caught the cause, and a passing scenario's call of that function caught the same type and returned.
func (c *analysis) isRoutine(handled *trace.Error, thrower trace.Node) bool {
	if !thrower.Valid() || hasCaught(thrower, handled) || wasGiven(thrower, handled) {
		return false
	}
	catcher := trace.Find(thrower.Ancestors(), func(n trace.Node) bool { return hasCaught(n, handled) })
	if !catcher.Valid() {
		return false
	}
	_, peers := c.engine.peersOf(c.Subject)
	read := 0
	for _, peer := range peers {
		// A scenario that cannot be read shows nothing.
		records, _ := c.recording.Coverage(peer.ID)
		if !slices.ContainsFunc(records, func(t trace.Coverage) bool { return t.Function == catcher.Function() }) {
			continue
		}
		tree, err := c.recording.Tree(peer.ID)
		if read++; err != nil || read > maxHandlingPeers {
			return false
		}
		for n := range tree.CallsOf(catcher.Function()) {
			if !n.HasError() && slices.ContainsFunc(n.Caught(), func(caught trace.Error) bool { return caught.Type == handled.Type }) {
				return true
			}
		}
	}
	return false
}

// wasGiven reports whether a call has, as an argument, an error or one that it quotes. Such a call handles or wraps the error.
func wasGiven(n trace.Node, err *trace.Error) bool {
	return slices.ContainsFunc(n.Args(), func(arg trace.Field) bool {
		v := arg.Value
		isQuoted := v.Text != "" && strings.Contains(err.Message, v.Text)
		return v.Kind == trace.ErrorValue && (isQuoted || v.Type == err.Type && v.Text == err.Message)
	})
}

// failedChild returns the child of a span from which an error came. Of the members of a group it takes the first to fail, since a
// failed rollback comes after what it undoes. Of attempts that failed alike it takes the last. If the span is known to have thrown the
// error, a call beneath it that ended with the same error only threw it again.
func failedChild(err *trace.Error, parent trace.Node, threwIt bool) (source trace.Node) {
	if !parent.Valid() {
		return source
	}
	var failed []trace.Node
	for child := range parent.Children() {
		// A log line only tells of an error.
		if !child.HasError() || kinds.IsLog(child) || !holdsError(err, child.Error()) {
			continue
		}
		threwAgain := threwIt && sameError(err, child.Error())
		if child.Kind() != trace.Call || !wasGiven(child, child.Error()) && !threwAgain {
			failed = append(failed, child)
		}
	}
	slices.SortStableFunc(failed, func(a, b trace.Node) int { return int(a.End() - b.End()) })
	for _, child := range failed {
		if !source.Valid() || strings.Contains(child.Error().Message, source.Error().Message) {
			source = child
		}
	}
	return source
}

// holdsError reports whether an error is another, quotes it, or has it as a cause that no recorded call threw.
func holdsError(outer, inner *trace.Error) bool {
	// The message of an exception may be a mere key or number, which another message can have by chance.
	const distinctive = 8
	quotable := inner.Message != "" && (inner.Stack == nil || len(inner.Message) >= distinctive)
	if quotable && strings.Contains(outer.Message, inner.Message) || strings.Contains(outer.Message, errorText(inner)) {
		return true
	}
	for err := outer; err != nil; err = err.Cause {
		if sameError(err, inner) && (err == outer || inner.Stack == nil) {
			return true
		}
	}
	return false
}

// followError sets the symptom to the origin of an error, and marks the functions that the error came through.
func (c *analysis) followError(err *trace.Error, from trace.Node) errorOrigin {
	o := c.traceError(err, from)
	c.symptom.origin, c.symptom.last, c.symptom.relation = o.span, o.span, Raises
	c.markStack(o.root)
	// A cause that no span has was thrown by a call that was not kept.
	for cause := o.root.Cause; cause != nil && !o.routine; cause = cause.Cause {
		c.markStack(cause)
	}
	if !o.span.Valid() || len(c.symptom.raised) == 0 {
		c.markStack(err)
		return o
	}
	// The stack of a cause ends where the cause was caught, and that of a task ends with the task.
	arrivedAt := map[functionKey]int{}
	for wrapper := err; wrapper != nil; wrapper = wrapper.Cause {
		for _, frame := range wrapper.Stack {
			if f := c.engine.functionAt(frame.Function, frame.Location); f != nil {
				arrivedAt[functionKeyOf(f)] = cmp.Or(arrivedAt[functionKeyOf(f)], frame.Line)
			}
		}
	}
	for n, distance, called := o.span, 0, 0; n.Valid(); n, called = n.Parent(), n.CallLine() {
		if n.Kind() != trace.Call || c.isTestCode(n) {
			continue
		}
		f := c.recording.Function(n.Function())
		line, onStack := arrivedAt[functionKeyOf(f)]
		if c.raisedIn(f.ID) == nil && (onStack || n.HasError() && from.Valid() && from.Contains(n)) {
			c.markRaised(f, Raised{Distance: distance, Line: cmp.Or(line, called)})
		}
		distance++
	}
	return o
}

// followFailure follows the error that the subject died of. If that only wraps the root cause, the failure is given the root's place,
// and a message that begins with the root.
func (c *analysis) followFailure(at trace.Node) {
	o := c.followError(c.Failure.Error, at)
	if sameError(o.root, c.Failure.Error) {
		return
	}
	call := o.span
	for call.Valid() && call.Kind() != trace.Call {
		call = call.Parent()
	}
	i := slices.IndexFunc(o.root.Stack, func(f trace.Frame) bool { return call.Valid() && f.Function == call.Name() })
	if i >= 0 && o.root.Stack[i].Location != c.Failure.Location {
		c.Failure.Location = o.root.Stack[i].Location
		c.Failure.Message = errorText(o.root) + ", which led to " + c.Failure.Message
	}
}

// errorText returns an error's type, and its message if it has one.
func errorText(err *trace.Error) string { return strings.TrimSuffix(err.String(), ": ") }

// markStack marks the recorded functions on the stack of an error as ones that the error propagated through.
func (c *analysis) markStack(err *trace.Error) {
	recorded := map[string]bool{}
	for _, f := range c.recording.Functions() {
		recorded[f.Name] = !f.Test
	}
	distance := 0
	for _, frame := range err.Stack {
		if !recorded[frame.Function] {
			continue
		}
		if f := c.engine.functionAt(frame.Function, frame.Location); f != nil {
			c.markRaised(f, Raised{Distance: distance, Line: frame.Line})
		}
		distance++
	}
}

// markOriginCallers marks the symptom's origin and its callers as functions that the error propagated through. It serves where there is no
// stack: for an error that was returned, or a call that never returned.
func (c *analysis) markOriginCallers(stuck bool) {
	at := Raised{Stuck: stuck}
	for _, edge := range c.symptom.origin.Path() {
		if edge.To == trace.Boundary {
			at.Line = int(edge.From)
		}
	}
	c.markCallers(c.symptom.origin, at, func(n trace.Node) bool {
		return (stuck || c.symptom.last.Contains(n)) && !c.isTestCode(n)
	})
}

// markWarningCallers marks the calls above a logged warning as if an error had propagated through them.
func (c *analysis) markWarningCallers() {
	origin := c.symptom.origin
	c.markCallers(origin.Parent(), Raised{Line: origin.CallLine(), Warned: true}, func(n trace.Node) bool { return !c.isDriver(n) })
}

// markCallers marks as raised the calls for which counts is true, from a span up to its root.
func (c *analysis) markCallers(from trace.Node, at Raised, counts func(trace.Node) bool) {
	for n := from; n.Valid(); n, at.Line = n.Parent(), n.CallLine() {
		if n.Kind() == trace.Call && counts(n) {
			c.markRaised(c.recording.Function(n.Function()), at)
			at.Distance++
		}
	}
}

// markRaised records that the error propagated through a function. Of several positions it keeps the nearest to the origin.
func (c *analysis) markRaised(f *trace.Function, at Raised) {
	if known := c.raisedIn(f.ID); known == nil || at.Distance < known.Distance {
		c.symptom.raised[functionKeyOf(f)] = &at
	}
}

// raisedIn returns a function's position on the way of the error, or nil if the error did not propagate through it.
func (c *analysis) raisedIn(function trace.FunctionID) *Raised {
	return c.symptom.raised[functionKeyOf(c.recording.Function(function))]
}

// findStuck sets the symptom to the call that a timeout, a deadlock or an exit found running: the failure's own span or, for a crash
// outside any span, the last to begin. It reports whether the search for a symptom is over, as it also is for any failure with an error.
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
	c.markOriginCallers(true)
	return true
}
