package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/trace"
)

// A stackForm says how much of each thread's stack is shown.
type stackForm struct {
	// frames is the most frames of a stack, and width is the room for one value.
	frames, width int
	// variants is the most threads with the same stack and other arguments that get a line of their own.
	variants int
}

// stackForms go from the fullest to the shortest.
var stackForms = []stackForm{{unbounded, medium, 3}, {12, medium, 3}, {12, narrow, 3}, {6, narrow, 1}, {3, narrow / 2, 1}}

// threadDump shows where each thread was, in the fullest form that has room for all threads, or else as many as fit.
func threadDump(r *trace.Recording, dump *diagnose.ThreadDump, o Options, room int) Text {
	if dump == nil {
		return nil
	}
	title := titleLines("Where each thread was when it was stopped, innermost call first")
	if r.Exit == nil {
		title = titleLines("Where each thread is at the end of the recording, innermost call first")
	}
	var caveat Text
	if dump.Hot != nil {
		hot := strings.Join(listOf(dump.Hot, shortName), ", ")
		caveat = Line("  Open calls over the budget may be missing (--budget 0 keeps all): ", cut(hot, medium))
	}
	room -= o.size(title, caveat)
	var blocks []Text
	for _, form := range stackForms {
		size := 0
		blocks = nil
		for _, group := range dump.Groups {
			if size > room {
				break
			}
			blocks = append(blocks, form.group(r, group))
			size += o.size(blocks[len(blocks)-1])
		}
		if size <= room {
			return Phrase(title, slices.Concat(blocks...), caveat)
		}
	}
	for shown := len(blocks) - 1; shown >= 0; shown-- {
		rest := omission(fmt.Sprintf("%d more:", len(slices.Concat(dump.Groups[shown:]...))))
		text := Line(slices.Concat(blocks[:shown]...), "  ", rest, " ", o.command("diagnose", NoLimit))
		if o.size(text) <= room {
			return Phrase(title, text, caveat)
		}
	}
	return nil
}

// group shows the stack that a group of threads has in common, and the threads whose arguments differ from the first's.
func (form stackForm) group(r *trace.Recording, group []*diagnose.ThreadStack) Text {
	writer, stops := spanWriter{recording: r, width: form.width}, group[0].Stops
	text := Line("  ", threadGroupTitle(group))
	quoted := false
	for i, stop := range stops {
		// The outermost frame is always shown, since it says what the thread is for.
		if left := len(stops) - form.frames; left > 1 && i >= form.frames-1 && i < len(stops)-1 {
			if i == form.frames-1 {
				text.addLine("    ", omission(count(left, "call")))
			}
			continue
		}
		text.addLine("    ", writer.frame(stop))
		if stop.Kind() == trace.Call && !quoted {
			quoted = true
			if hasLine(r.Source(stop.Function()), stop.Line) {
				text.add("    ", excerpt(r.Source(stop.Function()), stop.Line, 1))
			}
		}
	}
	for _, thread := range group[:min(len(group), 1+form.variants)] {
		text.add(lockWait(thread.Stops))
	}
	// Which locks two threads hold is often told by their arguments alone.
	shown := []string{writer.argumentsOf(group[0])}
	for _, other := range group[1:] {
		if len(shown) > form.variants {
			break
		}
		if arguments := writer.argumentsOf(other); !slices.Contains(shown, arguments) {
			shown = append(shown, arguments)
			text.addLine("    Another is in ", writer.start(writer.firstDifferingFrame(other, group[0]).Span()))
		}
	}
	return text
}

// hasLine reports whether a function's recorded source, which may be nil, includes a line number.
func hasLine(source *trace.Source, line int) bool {
	return source != nil && line >= source.Line && line < source.Line+len(source.Lines)
}

// threadGroupTitle counts the threads of a group, and names their scenario.
func threadGroupTitle(group []*diagnose.ThreadStack) string {
	first := group[0]
	type thread struct {
		process trace.ProcessID
		id      uint64
	}
	threads, scenarios := map[thread]bool{}, map[*trace.Scenario]bool{}
	for _, s := range group {
		threads[thread{s.Process.ID, s.Stops[0].Thread()}], scenarios[s.Scenario] = true, true
	}
	noun := "thread"
	if first.Process.Runtime == "go" {
		noun = "goroutine"
	} else if len(threads) < len(group) {
		noun = "task"
	}
	text := count(len(group), noun) + " in " + oneLine(first.Scenario.Name, narrow)
	if len(scenarios) > 1 {
		text += " and " + count(len(scenarios)-1, "other")
	}
	if first.Process.ID != first.Scenario.Process {
		text += ", served by " + oneLine(first.Process.Program, narrow)
	}
	return text
}

// frame returns an open span, with the line at which its thread was.
func (p spanWriter) frame(stop diagnose.Stop) Text {
	text := p.start(stop.Span())
	if stop.Kind() != trace.Call {
		return text
	}
	f := p.recording.Function(stop.Function())
	where := location(trace.Location{File: f.File, Line: cmp.Or(stop.Line, stop.After, f.Line)}.Where(), 200)
	if where.Text == "" {
		return text
	}
	text.add("  ", where)
	if stop.Line == 0 {
		text.add(" or later")
	}
	return text
}

// argumentsOf returns the arguments of all frames of a stack, as a key by which to compare stacks.
func (p spanWriter) argumentsOf(s *diagnose.ThreadStack) string {
	var text strings.Builder
	for _, stop := range s.Stops {
		text.WriteString(p.fields(stop.Args()) + "\n")
	}
	return text.String()
}

// firstDifferingFrame returns the innermost frame of a stack whose arguments differ from those in another stack of the same group.
func (p spanWriter) firstDifferingFrame(s, alike *diagnose.ThreadStack) trace.Node {
	for i, stop := range s.Stops {
		if p.fields(stop.Args()) != p.fields(alike.Stops[i].Args()) {
			return stop.Node
		}
	}
	return s.Stops[0].Node
}
