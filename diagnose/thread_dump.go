package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rootline/rootline/trace"
)

// ThreadDump is where the threads were when a run was interrupted or killed, or gave up on a hang.
type ThreadDump struct {
	// Groups have the threads that were at the same lines. Those in scenarios that passed come last.
	Groups [][]*ThreadStack
	// Hot has the functions over the budget whose open calls may be missing, since their process could not say where it was.
	Hot []*trace.Function
}

// ThreadStack is what one thread, task or goroutine had open.
type ThreadStack struct {
	Scenario *trace.Scenario
	Process  *trace.Process
	// Stops has the innermost first.
	Stops []Stop
}

// Stop is one frame of a [ThreadStack]: a call or an effect that was still open when the run stopped.
type Stop struct {
	trace.Node
	// Line is the line that a call was at, or 0 if that is unknown. After may then be the last line that the call is known to have begun.
	Line, After int
}

// The timeout command exits with timedOut. For a process that a signal killed, a shell exits with signalled plus the signal's number.
const timedOut, signalled = 124, 128

// ThreadDump returns the open stacks in the processes of some scenarios, or of all if none is given. It returns nil if no process was
// interrupted.
func (e *Engine) ThreadDump(scenarios []*trace.Scenario) (*ThreadDump, error) {
	interrupted, err := e.interruptedProcesses()
	if err != nil || len(interrupted) == 0 {
		return nil, err
	}
	var stacks []*ThreadStack
	var read []*trace.Scenario
	reportedPosition := map[trace.ProcessID]bool{}
	for _, s := range withoutOldRequests(e.recording.Scenarios) {
		asked := scenarios == nil || slices.ContainsFunc(scenarios, func(other *trace.Scenario) bool { return other.Process == s.Process })
		if !interrupted[s.Process] || !asked {
			continue
		}
		tree, err := e.recording.Tree(s.ID)
		if err != nil {
			return nil, err
		}
		read = append(read, s)
		for n := range tree.All() {
			reportedPosition[n.Process()] = reportedPosition[n.Process()] || hasReachedLine(n)
			if isOpen(n, s) && !trace.Find(n.Children(), func(child trace.Node) bool { return continues(child, s) }).Valid() {
				stacks = append(stacks, &ThreadStack{s, cmp.Or(e.processes[n.Process()], &trace.Process{}), stopsOf(n, s)})
			}
		}
	}
	if stacks == nil {
		return nil, nil
	}
	hot, err := e.hotFunctions(slices.DeleteFunc(read, func(s *trace.Scenario) bool {
		return reportedPosition[s.Process] || s.Outcome == trace.Passed
	}))
	return &ThreadDump{Groups: groupStacks(stacks), Hot: hot}, err
}

// maxPassingRequests bounds the passing requests that are searched for a thread that they have left running.
const maxPassingRequests = 1000

// withoutOldRequests leaves out all but the last maxPassingRequests passing requests.
func withoutOldRequests(all []*trace.Scenario) (kept []*trace.Scenario) {
	passing := 0
	for _, s := range slices.Backward(all) {
		if s.Kind == trace.Request && s.Outcome == trace.Passed {
			if passing++; passing > maxPassingRequests {
				continue
			}
		}
		kept = append(kept, s)
	}
	slices.Reverse(kept)
	return kept
}

// interruptedProcesses finds the processes that neither finished nor failed at a line of their own.
func (e *Engine) interruptedProcesses() (map[trace.ProcessID]bool, error) {
	exit := e.recording.Exit
	if exit != nil && exit.Code == 0 {
		return nil, nil
	}
	// Tests kill the servers that they have started, which accounts for no failure.
	anyKilled := exit != nil && (exit.Code == timedOut || exit.Code > signalled) || len(e.Failed()) == 0
	killed, interrupted := map[trace.ProcessID]bool{}, map[trace.ProcessID]bool{}
	for _, s := range e.recording.Scenarios {
		if s.Kind == trace.Program && s.Outcome == trace.Unfinished {
			killed[s.Process] = true
		}
		withoutLocation := slices.DeleteFunc(slices.Clone(s.Failures), func(f trace.Failure) bool { return f.File != "" })
		switch {
		case interrupted[s.Process]:
		case killed[s.Process] && (anyKilled || s.Kind == trace.Test):
			interrupted[s.Process] = true
		case !killed[s.Process] && (s.Outcome == trace.Unfinished || len(withoutLocation) > 0) && !e.isExpectedFailure(s):
			tree, err := e.recording.Tree(s.ID)
			if err != nil {
				return nil, err
			}
			if wasInterrupted(tree, withoutLocation) {
				interrupted[s.Process] = true
			}
		}
	}
	return interrupted, nil
}

// wasInterrupted reports whether an interruption unwound a scenario, or the runtime ended it from outside the recorded code.
func wasInterrupted(tree *trace.Tree, failures []trace.Failure) bool {
	return trace.Find(tree.All(), func(n trace.Node) bool { return n.Ending() != trace.Running && hasReachedLine(n) }).Valid() ||
		slices.ContainsFunc(failures, func(f trace.Failure) bool {
			n := tree.Node(f.Span)
			return !n.Valid() && f.Error != nil || n.Valid() && n.Ending() == trace.Running
		})
}

// hasReachedLine reports whether the probe recorded the line at which a call was when its process was interrupted.
func hasReachedLine(n trace.Node) bool { return n.Attribute(trace.Reached).Kind != trace.Absent }

// isOpen reports whether a span was running when its process stopped. An interruption that a passing scenario recovered from does not
// count.
func isOpen(n trace.Node, s *trace.Scenario) bool {
	if n.Ending() == trace.Running || s.Outcome == trace.Passed {
		return n.Ending() == trace.Running
	}
	if n.Kind() == trace.Call {
		return hasReachedLine(n)
	}
	// An effect has no "reached" attribute, but ends by the same exception as its call.
	up := n.Parent()
	return up.Valid() && hasReachedLine(up) && n.HasError() && up.HasError() && n.Error().Type == up.Error().Type
}

// continues reports whether a span and its parent were both open on the same thread, and so are frames of one stack.
func continues(n trace.Node, s *trace.Scenario) bool {
	up := n.Parent()
	return up.Valid() && n.Thread() == up.Thread() && n.Process() == up.Process() && isOpen(n, s) && isOpen(up, s)
}

// stopsOf returns the stack from an open span outwards.
func stopsOf(innermost trace.Node, s *trace.Scenario) (stops []Stop) {
	for n, called := innermost, 0; ; n, called = n.Parent(), n.CallLine() {
		stop := Stop{Node: n, Line: cmp.Or(int(n.Attribute(trace.Reached).Int()), called)}
		for child := range n.ChildrenBackward() {
			if stop.Line != 0 || stop.After != 0 {
				break
			}
			stop.After = child.CallLine()
		}
		stops = append(stops, stop)
		if !continues(n, s) {
			return stops
		}
	}
}

// groupStacks groups the stacks that are at the same lines, with the groups of passing scenarios last.
func groupStacks(stacks []*ThreadStack) (groups [][]*ThreadStack) {
	places := map[string]int{}
	for _, s := range stacks {
		var key strings.Builder
		for _, stop := range s.Stops {
			fmt.Fprintf(&key, "%q %d\n", stop.Name(), stop.Line)
		}
		if i, seen := places[key.String()]; seen {
			groups[i] = append(groups[i], s)
		} else {
			places[key.String()], groups = len(groups), append(groups, []*ThreadStack{s})
		}
	}
	rank := func(group []*ThreadStack) int {
		if group[0].Scenario.Outcome == trace.Passed {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(groups, func(a, b []*ThreadStack) int { return rank(a) - rank(b) })
	return groups
}

// hotFunctions returns the functions whose open calls may have no span, because they were over the budget or muted.
func (e *Engine) hotFunctions(scenarios []*trace.Scenario) (hot []*trace.Function, _ error) {
	seen := map[trace.FunctionID]bool{}
	for _, s := range scenarios {
		records, err := e.recording.Coverage(s.ID)
		if err != nil {
			return nil, err
		}
		// Uprobes see each call until its function is muted.
		seesAll := cmp.Or(e.processes[s.Process], &trace.Process{}).Probe == "uprobes"
		for _, t := range records {
			if (t.Folded > 0 && !seesAll || t.Muted) && !seen[t.Function] {
				hot, seen[t.Function] = append(hot, e.recording.Function(t.Function)), true
			}
		}
	}
	return hot, nil
}
