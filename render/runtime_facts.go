package render

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/trace"
)

// loadErrorVerdict stands in for the suspects of a failure to load code.
const loadErrorVerdict = "It failed while code was being loaded, outside the program's recorded functions, so there is no suspect."

const stoppedVerdict = "That status says that a signal stopped it. No call of this scenario was running then, so there is no suspect."

// runtimeFacts shows what the race detector, the JVM's search for deadlocks, or the reruns of a dependent test have found.
func runtimeFacts(r *trace.Recording, d *diagnose.Diagnosis, width int) Text {
	writer := spanWriter{recording: r, width: width}
	return Phrase(writer.race(d.Race), writer.deadlock(d.Deadlock), writer.polluter(d.Polluter))
}

// race shows the two accesses of a data race.
func (p spanWriter) race(accesses []diagnose.Access) Text {
	const mostCallers = 3
	if accesses == nil {
		return nil
	}
	text := titleLines("Data race, as the race detector reported it")
	for i, access := range accesses {
		kind, name := oneLine(access.Kind, narrow), oneLine(access.Frame.Function, medium)
		if i > 0 {
			kind = "previous " + kind + ", by another goroutine,"
		}
		if access.Function != nil {
			name = shortName(access.Function)
		}
		text.add("  ", kind, " in ", name, "  ", location(access.Frame.Where(), 200))
		for _, caller := range access.Callers[:min(len(access.Callers), mostCallers)] {
			text.add(" < ", location(caller.Where(), 200))
		}
		text.addLine()
		if access.Function != nil && (i == 0 || access.Frame != accesses[0].Frame) {
			text.add(p.sourceLine(access.Function.ID, access.Frame.Line))
		}
	}
	return text
}

// deadlock shows which locks each deadlocked thread holds, and which it waits for.
func (p spanWriter) deadlock(waiters []diagnose.Waiter) Text {
	const most = 4
	if waiters == nil {
		return nil
	}
	text := titleLines("Deadlock, as the runtime reported it")
	for _, w := range waiters[:min(len(waiters), most)] {
		text.add(`  Thread "`, oneLine(w.Thread, narrow), `" `)
		if w.Held != nil {
			text.add("holds ", oneLine(strings.Join(w.Held, ", "), medium), " and ")
		}
		text.addLine("waits for ", oneLine(w.Wanted, medium), `, which "`, oneLine(w.Owner, narrow), `" holds`)
		text.addLine("    ", p.frame(diagnose.Stop{Node: w.Call, Line: w.Line}))
	}
	if len(waiters) > most {
		text.addLine("  ", omission(count(len(waiters)-most, "more thread")))
	}
	return text
}

// lockWait says which lock a thread in a thread dump waits for, if the runtime found the thread deadlocked.
func lockWait(stops []diagnose.Stop) Text {
	for _, stop := range stops {
		if wanted := stop.Attribute(trace.LockWanted).Text; wanted != "" {
			thread, owner := oneLine(stop.Attribute(trace.ThreadName).Text, narrow), oneLine(stop.Attribute(trace.LockOwner).Text, narrow)
			return Line(`    In a deadlock: "`, thread, `" waits for `, oneLine(wanted, medium), `, which "`, owner, `" holds`)
		}
	}
	return nil
}

// polluter shows the call in an earlier test that changed state which the failed test uses.
func (p spanWriter) polluter(polluter *diagnose.Polluter) Text {
	if polluter == nil {
		return nil
	}
	text := titleLines("State left by " + oneLine(polluter.Test.Name, medium))
	text.addLine("  ", p.span(polluter.Call.Span()))
	return Phrase(text, p.sourceLine(polluter.Call.Function(), polluter.Line))
}

// sourceLine returns one line of a function, marked, if the recording has it.
func (p spanWriter) sourceLine(function trace.FunctionID, line int) Text {
	source := p.recording.Source(function)
	if !hasLine(source, line) {
		return nil
	}
	return numberedLine(RoleMarkedLine, line, source.Lines[line-source.Line])
}

// factSentence says which fact has put a suspect first. It is empty if none has.
func factSentence(d *diagnose.Diagnosis, s diagnose.Suspect) string {
	switch s.Fact {
	case diagnose.Races:
		made := slices.DeleteFunc(slices.Clone(d.Race), func(a diagnose.Access) bool { return a.Function != s.Function })
		if len(made) > 1 {
			return "Both accesses of the data race came from it."
		}
		return fmt.Sprintf("One access of the data race came from line %d.", s.FactLine)
	case diagnose.Deadlocks:
		return fmt.Sprintf("A deadlocked thread waits at line %d.", s.FactLine)
	case diagnose.TakesTheTime:
		return fmt.Sprintf("Its call #%d took %s.", s.Call.ID(), duration(s.Call.End()-s.Call.Start()))
	case diagnose.Pollutes:
		p := d.Polluter
		test := oneLine(p.Test.Name, medium)
		if p.Variable == "" {
			return fmt.Sprintf("In %s it changed an object that %s was given in this test.", test, shortName(p.User))
		}
		return fmt.Sprintf("In %s, line %d wrote to %s. This test ran %s, whose source has that name.",
			test, p.Line, oneLine(p.Variable, narrow), shortName(p.User))
	}
	return ""
}

// notableTime is the least that a span must take for a tree to show its duration.
const notableTime = 250 * time.Millisecond

// timeTaken returns the duration of a span that took long enough to matter: notableTime, and a tenth of the outermost span around it.
func timeTaken(n trace.Node) Text {
	took := n.End() - n.Start()
	if took < notableTime || n.Ending() == trace.Running || n.Ending() == trace.Unseen {
		return nil
	}
	for up := range n.Ancestors() {
		if took < (up.End()-up.Start())/10 {
			return nil
		}
	}
	return Phrase("  ", Styled(RoleWarning, duration(took)))
}
