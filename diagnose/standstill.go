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

// Stop is a call or an effect that was open.
type Stop struct {
	trace.Node
	// Line is the one that a call was at, or 0. If it is not known, After may be the last that it is known to have begun.
	Line, After int
}

// The timeout command exits with the first, and a shell adds a signal's number to the second.
const timedOut, signalled = 124, 128

// ThreadDump returns that of the processes of some scenarios, or with none given, of all. It is nil if none was stopped short.
func (e *Engine) ThreadDump(scenarios []*trace.Scenario) (*ThreadDump, error) {
	stopped, err := e.stopped()
	if err != nil || len(stopped) == 0 {
		return nil, err
	}
	var strands []*ThreadStack
	var read []*trace.Scenario
	told := map[trace.ProcessID]bool{}
	for _, s := range recent(e.recording.Scenarios) {
		asked := scenarios == nil || slices.ContainsFunc(scenarios, func(other *trace.Scenario) bool { return other.Process == s.Process })
		if !stopped[s.Process] || !asked {
			continue
		}
		tree, err := e.recording.Tree(s.ID)
		if err != nil {
			return nil, err
		}
		read = append(read, s)
		for n := range tree.All() {
			told[n.Process()] = told[n.Process()] || isMarked(n)
			if isOpen(n, s) && !trace.Find(n.Children(), func(child trace.Node) bool { return continues(child, s) }).Valid() {
				strands = append(strands, &ThreadStack{s, cmp.Or(e.processes[n.Process()], &trace.Process{}), stopsOf(n, s)})
			}
		}
	}
	if strands == nil {
		return nil, nil
	}
	hot, err := e.hot(slices.DeleteFunc(read, func(s *trace.Scenario) bool { return told[s.Process] || s.Outcome == trace.Passed }))
	return &ThreadDump{Groups: fold(strands), Hot: hot}, err
}

// mostAnswered bounds the passing requests that are searched for a thread that they have left running.
const mostAnswered = 1000

// recent leaves out the passing requests before those.
func recent(all []*trace.Scenario) (kept []*trace.Scenario) {
	answered := 0
	for _, s := range slices.Backward(all) {
		if s.Kind == trace.Request && s.Outcome == trace.Passed {
			if answered++; answered > mostAnswered {
				continue
			}
		}
		kept = append(kept, s)
	}
	slices.Reverse(kept)
	return kept
}

// stopped finds the processes that neither finished nor failed at a line of their own.
func (e *Engine) stopped() (map[trace.ProcessID]bool, error) {
	exit := e.recording.Exit
	if exit != nil && exit.Code == 0 {
		return nil, nil
	}
	// Tests kill the servers that they have started, which accounts for no failure.
	anyKilled := exit != nil && (exit.Code == timedOut || exit.Code > signalled) || len(e.Failed()) == 0
	killed, stopped := map[trace.ProcessID]bool{}, map[trace.ProcessID]bool{}
	for _, s := range e.recording.Scenarios {
		if s.Kind == trace.Program && s.Outcome == trace.Unfinished {
			killed[s.Process] = true
		}
		nowhere := slices.DeleteFunc(slices.Clone(s.Failures), func(f trace.Failure) bool { return f.File != "" })
		switch {
		case stopped[s.Process]:
		case killed[s.Process] && (anyKilled || s.Kind == trace.Test):
			stopped[s.Process] = true
		case !killed[s.Process] && (s.Outcome == trace.Unfinished || len(nowhere) > 0) && !e.expected(s):
			tree, err := e.recording.Tree(s.ID)
			if err != nil {
				return nil, err
			}
			if wasStruck(tree, nowhere) {
				stopped[s.Process] = true
			}
		}
	}
	return stopped, nil
}

// wasStruck reports whether an interruption unwound a scenario, or the runtime ended it from outside the recorded code.
func wasStruck(tree *trace.Tree, failures []trace.Failure) bool {
	return trace.Find(tree.All(), func(n trace.Node) bool { return n.Ending() != trace.Running && isMarked(n) }).Valid() ||
		slices.ContainsFunc(failures, func(f trace.Failure) bool {
			n := tree.Node(f.Span)
			return !n.Valid() && f.Error != nil || n.Valid() && n.Ending() == trace.Running
		})
}

func isMarked(n trace.Node) bool { return n.Attribute(trace.Reached).Kind != trace.Absent }

// isOpen leaves out the interruptions that a scenario got over.
func isOpen(n trace.Node, s *trace.Scenario) bool {
	if n.Ending() == trace.Running || s.Outcome == trace.Passed {
		return n.Ending() == trace.Running
	}
	if n.Kind() == trace.Call {
		return isMarked(n)
	}
	// An effect has no mark, but ends by the same exception as its call.
	up := n.Parent()
	return up.Valid() && isMarked(up) && n.HasError() && up.HasError() && n.Error().Type == up.Error().Type
}

// continues reports whether a span is open on the stack of its parent.
func continues(n trace.Node, s *trace.Scenario) bool {
	return n.Parent().Valid() && n.Thread() == n.Parent().Thread() && n.Process() == n.Parent().Process() && isOpen(n, s) && isOpen(n.Parent(), s)
}

func stopsOf(innermost trace.Node, s *trace.Scenario) (stops []Stop) {
	for n, called := innermost, 0; ; n, called = n.Parent(), n.CallLine() {
		stop := Stop{Node: n, Line: cmp.Or(int(n.Attribute(trace.Reached).Int()), called)}
		for child := range n.ChildrenBackward() {
			if stop.Line != 0 || stop.After != 0 {
				break
			}
			stop.After = child.CallLine()
		}
		if stops = append(stops, stop); !continues(n, s) {
			return stops
		}
	}
}

func fold(strands []*ThreadStack) (groups [][]*ThreadStack) {
	places := map[string]int{}
	for _, s := range strands {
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

func (e *Engine) hot(scenarios []*trace.Scenario) (hot []*trace.Function, _ error) {
	seen := map[trace.FunctionID]bool{}
	for _, s := range scenarios {
		tallies, err := e.recording.Coverage(s.ID)
		if err != nil {
			return nil, err
		}
		// Uprobes see each call until its function is muted.
		seesAll := cmp.Or(e.processes[s.Process], &trace.Process{}).Probe == "uprobes"
		for _, t := range tallies {
			if (t.Folded > 0 && !seesAll || t.Muted) && !seen[t.Function] {
				hot, seen[t.Function] = append(hot, e.recording.Function(t.Function)), true
			}
		}
	}
	return hot, nil
}
