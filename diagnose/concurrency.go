package diagnose

import (
	"slices"

	"github.com/rootline/rootline/trace"
)

// Access is one of the two memory accesses of a data race, as the race detector reported it.
type Access struct {
	// Kind is "read" or "write", or "access" if the detector's stack does not tell.
	Kind string
	// Function is the innermost recorded function on the access's stack, or nil. Frame is its frame, or else the innermost frame.
	Function *trace.Function
	Frame    trace.Frame
	// Callers has the recorded functions above it, the innermost first.
	Callers []trace.Frame
}

// findRace takes the two accesses from a failure that is a data race, and reports whether it is one.
func (c *analysis) findRace() bool {
	if c.Failure.Error == nil || c.Failure.Error.Type != trace.DataRace {
		return false
	}
	recorded := map[string]*trace.Function{}
	for _, f := range c.recording.Functions() {
		recorded[f.Name] = f
	}
	for err := c.Failure.Error; err != nil && len(err.Stack) > 0; err = err.Cause {
		access := Access{Kind: err.Message, Frame: err.Stack[0]}
		frames := slices.DeleteFunc(slices.Clone(err.Stack), func(f trace.Frame) bool { return recorded[f.Function] == nil })
		if len(frames) > 0 {
			access.Function, access.Frame, access.Callers = recorded[frames[0].Function], frames[0], frames[1:]
		}
		c.Race = append(c.Race, access)
	}
	return true
}

// Waiter is a thread that the runtime found deadlocked.
type Waiter struct {
	// Call is the thread's innermost open call, and Line is the line that it was at.
	Call trace.Node
	Line int
	// Thread is the thread's name. It waits for the lock Wanted, which the thread named Owner holds.
	Thread, Wanted, Owner string
	// Held has the locks that it holds, and that other waiters want.
	Held []string
}

// findDeadlock looks for threads that were deadlocked when their process ended, and reports whether there are any. The last of them to
// begin its call is the symptom. The failure is given that call's place.
func (c *analysis) findDeadlock() bool {
	for n := range c.Tree.All() {
		if n.Ending() != trace.Running || n.Attribute(trace.LockWanted).Text == "" {
			continue
		}
		c.Deadlock = append(c.Deadlock, Waiter{
			Call: n, Line: int(n.Attribute(trace.Reached).Int()),
			Thread: n.Attribute(trace.ThreadName).Text,
			Wanted: n.Attribute(trace.LockWanted).Text, Owner: n.Attribute(trace.LockOwner).Text,
		})
	}
	if c.Deadlock == nil {
		return false
	}
	for i := range c.Deadlock {
		holder := &c.Deadlock[i]
		for _, other := range c.Deadlock {
			if other.Owner == holder.Thread && !slices.Contains(holder.Held, other.Wanted) {
				holder.Held = append(holder.Held, other.Wanted)
			}
		}
		c.markCallers(holder.Call, Raised{Line: holder.Line, Stuck: true}, func(n trace.Node) bool {
			return n.Thread() == holder.Call.Thread() && !c.isTestCode(n)
		})
	}
	last := slices.MaxFunc(c.Deadlock, func(a, b Waiter) int { return byStart(a.Call, b.Call) })
	c.symptom.last, c.symptom.origin, c.symptom.relation = last.Call, last.Call, Stuck
	c.Failure.Location = trace.Location{File: c.recording.Function(last.Call.Function()).File, Line: last.Line}
	if c.Failure.Message == "" {
		c.Failure.Message = "deadlock"
	} else {
		c.Failure.Message = "deadlock; " + c.Failure.Message
	}
	return true
}
