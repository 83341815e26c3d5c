package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/trace"
)

// A stackForm says how much of each thread is shown.
type stackForm struct{ stops, width, alike int }

var stackForms = []stackForm{{unbounded, medium, 3}, {12, medium, 3}, {12, narrow, 3}, {6, narrow, 1}, {3, narrow / 2, 1}}

// standstill says where each thread was, in the fullest form that has room for all.
func standstill(r *trace.Recording, still *diagnose.ThreadDump, o Options, room int) string {
	if still == nil {
		return ""
	}
	title, caveat := "\nWhere each thread was when it was stopped, innermost call first\n", ""
	if r.Exit == nil {
		title = "\nWhere each thread is at the end of the recording, innermost call first\n"
	}
	if still.Hot != nil {
		var hot []string
		for _, f := range still.Hot {
			hot = append(hot, shortName(f))
		}
		caveat = "  Open calls over the budget may be missing (--budget 0 keeps all): " + cut(strings.Join(hot, ", "), medium) + "\n"
	}
	room -= len(title) + len(caveat)
	var blocks []string
	for _, form := range stackForms {
		size := 0
		blocks = nil
		for _, group := range still.Groups {
			if size > room {
				break
			}
			blocks = append(blocks, form.group(r, group))
			size += len(blocks[len(blocks)-1])
		}
		if size <= room {
			return title + strings.Join(blocks, "") + caveat
		}
	}
	for shown := len(blocks) - 1; shown >= 0; shown-- {
		text := strings.Join(blocks[:shown], "") + fmt.Sprintf("  … %d more: %s\n",
			len(slices.Concat(still.Groups[shown:]...)), o.command("diagnose", "--max-chars", "0"))
		if len(text) <= room {
			return title + text + caveat
		}
	}
	return ""
}

func (form stackForm) group(r *trace.Recording, group []*diagnose.ThreadStack) string {
	paint, stops := painter{recording: r, width: form.width}, group[0].Stops
	var text strings.Builder
	text.WriteString("  " + strandsOf(group) + "\n")
	quoted := false
	for i, stop := range stops {
		// The outermost says what the thread is for.
		if left := len(stops) - form.stops; left > 1 && i >= form.stops-1 && i < len(stops)-1 {
			if i == form.stops-1 {
				text.WriteString("    … " + count(left, "call") + "\n")
			}
			continue
		}
		text.WriteString("    " + paint.stop(stop) + "\n")
		if stop.Kind() == trace.Call && !quoted {
			if quoted = true; hasLine(r.Source(stop.Function()), stop.Line) {
				text.WriteString("    " + excerpt(r.Source(stop.Function()), stop.Line, 1))
			}
		}
	}
	// Which locks two threads hold is often told by their arguments alone.
	shown := []string{paint.argumentsOf(group[0])}
	for _, other := range group[1:] {
		if len(shown) > form.alike {
			break
		}
		if arguments := paint.argumentsOf(other); !slices.Contains(shown, arguments) {
			shown = append(shown, arguments)
			text.WriteString("    Another is in " + paint.start(paint.differing(other, group[0]).Span()) + "\n")
		}
	}
	return text.String()
}

func hasLine(source *trace.Source, line int) bool {
	return source != nil && line >= source.Line && line < source.Line+len(source.Lines)
}

// strandsOf names a group of threads.
func strandsOf(group []*diagnose.ThreadStack) string {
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

// stop returns an open span, with the place that it was at.
func (p painter) stop(stop diagnose.Stop) string {
	text := p.start(stop.Span())
	if stop.Kind() != trace.Call {
		return text
	}
	f := p.recording.Function(stop.Function())
	where := oneLine(trace.Location{File: f.File, Line: cmp.Or(stop.Line, stop.After, f.Line)}.Where(), 200)
	if stop.Line == 0 && where != "" {
		where += " or later"
	}
	return strings.TrimSpace(text + "  " + where)
}

func (p painter) argumentsOf(s *diagnose.ThreadStack) string {
	var text strings.Builder
	for _, stop := range s.Stops {
		text.WriteString(p.fields(stop.Args()) + "\n")
	}
	return text.String()
}

// differing returns the innermost of a strand's spans whose arguments are not those in an alike one.
func (p painter) differing(s, alike *diagnose.ThreadStack) trace.Node {
	for i, stop := range s.Stops {
		if p.fields(stop.Args()) != p.fields(alike.Stops[i].Args()) {
			return stop.Node
		}
	}
	return s.Stops[0].Node
}
