package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rootline/rootline/effect"
	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/trace"
)

// callList returns one scenario's calls of the function under a title: the main call with what it did, and the others with their effects.
func (w *showWriter) callList(c scenarioCalls, title string) Text {
	const indent = "      "
	text, chosen := titleLines(title), chooseCalls(c, w.limits.calls)
	for _, call := range chosen {
		text.addLine("  ", spanRef(call.ID()), " ", w.callText(call, call == c.main))
		if call == c.main {
			text.add(w.mainCallDetails(call, indent))
			continue
		}
		if remark := w.otherLines(call, c.main); remark != nil {
			text.addLine(indent, remark)
		}
		effects := effectsOf(call)
		kept := mostTelling(effects, w.limits.effects)
		for _, n := range kept {
			text.addLine(indent, w.spanWriter.effectWithColumns(n))
		}
		text.add(w.leftOut(indent, len(effects)-len(kept), "more effect"))
	}
	text.add(w.leftOut("  ", len(c.calls)-len(chosen), "more call"))
	switch {
	case c.scenario.Trimmed:
		text.addLine("  ", omission(count(int(c.coverage.Calls), "call")+", dropped to keep the recording small"))
	case c.coverage.Folded > 0:
		text.addLine("  ", omission(count(int(c.coverage.Folded), "call")+" over the budget, with no values"))
	}
	if c.coverage.Muted {
		text.addLine("  ", omission("and perhaps more, since the function was muted as too hot"))
	}
	return text
}

// leftOut returns a line that counts the things that did not fit, if there are any.
func (w *showWriter) leftOut(indent string, n int, noun string) Text {
	if n <= 0 {
		return nil
	}
	w.isCut = true
	return Line(indent, omission(count(n, noun)))
}

// callText returns a call's name, its relevant arguments and its outcome. With no limit on the size, it has all of the arguments.
func (w *showWriter) callText(call trace.Node, isMain bool) Text {
	writer := w.spanWriter
	if w.limits == noShowLimits {
		return writer.spanWithoutID(call.Span())
	}
	if !isMain {
		writer.width = min(writer.width, 100)
	}
	var under string
	if wrapper := call.Attribute(trace.Under); wrapper.Text != "" {
		under = oneLine(wrapper.Text, narrow) + " "
	}
	counterpart := w.counterpart
	if call.Function() != w.function.ID {
		counterpart = nil
	}
	text := Phrase(under, shortName(w.recording.Function(call.Function())), writer.briefCall(call, counterpart))
	if late := call.Attribute(trace.Arguments); late.Text != "" {
		text.add(" (arguments ", oneLine(late.Text, narrow), ")")
	}
	return text
}

// mainCallDetails returns the lines beneath a main call: its caller, its whole objects, its steps, and the calls and effects that it made.
func (w *showWriter) mainCallDetails(call trace.Node, indent string) (text Text) {
	if caller := call.Parent(); caller.Valid() {
		text.addLine(indent, "called by ", w.callerText(caller, call.CallLine()))
	}
	if w.limits != noShowLimits && w.limits.objects > 0 {
		shown := w.callText(call, true).String()
		for _, f := range slices.Concat(call.Args(), []trace.Field{{Name: "result", Value: call.Result()}}) {
			if len(f.Value.Items) > 0 && !saysNothing(f.Value) && !strings.Contains(shown, f.Value.String()) {
				text.addLine(indent, oneLine(f.Name, narrow), " = ", fit(f.Value, w.limits.objects))
			}
		}
	}
	writer := w.spanWriter
	writer.indent = indent
	text.add(writer.steps(call.Span(), w.limits.steps))

	// An effect is listed beneath the call that led to it, so that call is kept too.
	children := slices.Collect(call.Children())
	all := slices.Compact(slices.SortedFunc(slices.Values(slices.Concat(children, effectsOf(call))), byOrder))
	listed, next := 0, 0
	for _, n := range mostTelling(all, w.limits.beneathMain) {
		for ; next < len(children) && children[next].Order() <= n.Order(); next++ {
			if children[next].Contains(n) {
				text.addLine(indent, w.childText(children[next]))
				listed++
			}
		}
		if n.Parent() != call {
			text.addLine(indent, "    ", w.spanWriter.effectWithColumns(n))
			listed++
		}
	}
	text.add(w.leftOut(indent, len(all)-listed, "more span"))
	if folds := call.Folded(); len(folds) > 0 {
		text.addLine(indent, omission("over the budget: "+w.spanWriter.folds(folds)))
	}
	return text
}

// callerText names a span, with the place from which it made a call or an effect.
func (w *showWriter) callerText(caller trace.Node, line int) Text {
	if caller.Kind() != trace.Call {
		return Phrase(spanRef(caller.ID()), " ", kinds.Of(caller).Display.Prefix, effectName(caller.Name(), w.limits.width))
	}
	f := w.recording.Function(caller.Function())
	text := Phrase(spanRef(caller.ID()), " ", shortName(f))
	if line != 0 && f.File != "" {
		text.add("  ", location(trace.Location{File: f.File, Line: line}.Where(), 200))
	}
	return text
}

// childText returns a call or an effect that a main call made, after the number of the line that made it.
func (w *showWriter) childText(child trace.Node) (text Text) {
	if child.CallLine() != 0 {
		text.add(Styled(RoleLineNumber, fmt.Sprintf("line %d:", child.CallLine())), " ")
	}
	if child.Kind() != trace.Call {
		return Phrase(text, w.spanWriter.effectWithColumns(child))
	}
	return Phrase(text, spanRef(child.ID()), " ", w.callText(child, false))
}

// otherLines says how the lines that a call ran differ from those of the main call, or returns nil if they are not known to.
func (w *showWriter) otherLines(call, main trace.Node) Text {
	more, fewer := w.differingLines(call, main)
	var parts []string
	if len(more) > 0 {
		parts = append(parts, "ran line "+cut(lineRanges(more), narrow))
	}
	if len(fewer) > 0 {
		parts = append(parts, "did not run line "+cut(lineRanges(fewer), narrow))
	}
	if parts == nil {
		return nil
	}
	return Phrase("unlike ", spanRef(main.ID()), ", ", strings.Join(parts, " and "))
}

// chooseCalls returns at most some of a scenario's calls, in their order. After the main call it prefers those that took a new path, then
// those with new values, and among equals the nearest to the main call.
func chooseCalls(c scenarioCalls, most int) []trace.Node {
	// mostCompared bounds the calls on either side of the main call whose values are decoded.
	const mostCompared = 200
	if len(c.calls) <= most {
		return c.calls
	}
	at, reach := max(slices.Index(c.calls, c.main), 0), max(mostCompared, most)
	var newPaths, newValues, repeats []trace.Node
	seen := map[string]bool{}
	for step := range 2*reach + 1 {
		// The places go 0, -1, +1, -2 and so on from the main call.
		i := at + (step+1)/2*(1-step%2*2)
		if i < 0 || i >= len(c.calls) {
			continue
		}
		call := c.calls[i]
		path := fmt.Sprint(call.Ending(), call.Path())
		values := path + trace.Value{Kind: trace.Record, Items: call.Args()}.String() + call.Result().String()
		switch {
		case !seen[path]:
			newPaths = append(newPaths, call)
		case !seen[values]:
			newValues = append(newValues, call)
		default:
			repeats = append(repeats, call)
		}
		seen[path], seen[values] = true, true
	}
	return slices.SortedFunc(slices.Values(slices.Concat(newPaths, newValues, repeats)[:most]), byOrder)
}

// mostTelling returns at most some of a call's spans, in their order. It prefers errors and writes, and the first span from each line to
// the later rounds of a loop.
func mostTelling(spans []trace.Node, most int) []trace.Node {
	type site struct {
		line int
		name string
	}
	const fewRounds = 3
	if len(spans) <= most {
		return spans
	}
	var urgent, direct, deep, early, late []trace.Node
	rounds, depth := map[site]int{}, slices.MinFunc(spans, func(a, b trace.Node) int { return a.Depth() - b.Depth() }).Depth()
	for _, n := range spans {
		key := site{n.CallLine(), n.Name()}
		rounds[key]++
		switch round := rounds[key]; {
		case n.Ending() == trace.Threw, round <= fewRounds && (n.HasError() || kinds.Describe(n).Access == effect.Writes):
			urgent = append(urgent, n)
		case round == 1 && n.Depth() == depth:
			direct = append(direct, n)
		case round == 1:
			deep = append(deep, n)
		case round <= fewRounds:
			early = append(early, n)
		default:
			late = append(late, n)
		}
	}
	return slices.SortedFunc(slices.Values(slices.Concat(urgent, direct, deep, early, late)[:most]), byOrder)
}
