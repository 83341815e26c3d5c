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
		effects := w.listing(call)
		kept := firstInOrder(effects, w.limits.effects)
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

// leftOut returns a line that counts the things that did not fit, and marks the document as cut. It does nothing if there are none.
func (w *showWriter) leftOut(indent string, n int, noun string) Text {
	if n <= 0 {
		return nil
	}
	w.isCut = true
	return Line(indent, omission(count(n, noun)))
}

// callText returns what follows a call's name: its relevant arguments, or with no limit on the size all of them, and its outcome.
func (w *showWriter) callText(call trace.Node, isMain bool) Text {
	writer, counterpart := w.spanWriter, w.counterpart
	if w.limits == noShowLimits && w.recording.Function(call.Function()).Blind == "" {
		return Phrase("(", fieldList(call.Args()), ")", writer.outcome(call.Span()), callRemarks(call))
	}
	if isMain {
		writer.width = max(writer.width, min(2*writer.width, medium))
	} else {
		writer.width = min(writer.width, 100)
	}
	if call.Function() != w.function.ID {
		counterpart = nil
	}
	return Phrase(writer.briefCall(call, counterpart), callRemarks(call))
}

// fieldList returns named values whole, as name=value.
func fieldList(fields []trace.Field) string {
	var parts []string
	for _, f := range fields {
		parts = append(parts, oneLine(f.Name, narrow)+"="+f.Value.String())
	}
	return strings.Join(parts, ", ")
}

// callRemarks says what a framework put around a call, and whether its arguments were read late.
func callRemarks(call trace.Node) (text Text) {
	if wrapper := call.Attribute(trace.Under); wrapper.Text != "" {
		text.add(" (under ", oneLine(wrapper.Text, narrow), ")")
	}
	if late := call.Attribute(trace.Arguments); late.Text != "" {
		text.add(" (arguments ", oneLine(late.Text, narrow), ")")
	}
	return text
}

// wholeObjects returns a line for each object that a main call was given, returned or set, unless the call's own line has all of it.
func (w *showWriter) wholeObjects(call trace.Node, indent string) (text Text) {
	const most = 8
	if w.limits == noShowLimits || w.limits.objects == 0 {
		return nil
	}
	fields := append(call.Args(), trace.Field{Name: "result", Value: call.Result()})
	fields = slices.DeleteFunc(fields, func(f trace.Field) bool { return len(f.Value.Items) == 0 || saysNothing(f.Value) })
	for _, f := range changes(call.Changed()) {
		fields = append(fields, trace.Field{Name: "sets " + f.Name, Value: f.Value})
	}
	shown := w.callText(call, true).String()
	fields = slices.DeleteFunc(fields, func(f trace.Field) bool { return strings.Contains(shown, f.Value.String()) })
	for _, f := range fields[:min(len(fields), most)] {
		text.addLine(indent, oneLine(f.Name, narrow), " = ", fit(f.Value, w.limits.objects))
	}
	return text
}

// listing returns the spans that may be listed beneath a call, the most telling first: its effects, and for a main call its direct callees
// too. The result is cached.
func (s *showSubject) listing(call trace.Node) []trace.Node {
	spans, known := s.listingByCall[call]
	if known {
		return spans
	}
	isMain := call == s.own.main || call == s.passing.main
	for n := range workOf(call) {
		if n.Kind() != trace.Call || isMain && n.Parent() == call {
			spans = append(spans, n)
		}
	}
	s.listingByCall[call] = mostTellingFirst(spans, call)
	return s.listingByCall[call]
}

// firstInOrder returns the first most of some spans, sorted into the order of their tree.
func firstInOrder(spans []trace.Node, most int) []trace.Node {
	return slices.SortedFunc(slices.Values(spans[:min(len(spans), most)]), byOrder)
}

// mainCallDetails returns the lines beneath a main call: its caller, its whole objects, its steps, and the calls and effects that it made.
func (w *showWriter) mainCallDetails(call trace.Node, indent string) (text Text) {
	if caller := call.Parent(); caller.Valid() {
		text.addLine(indent, "called by ", w.callerText(caller, call.CallLine()))
	}
	text.add(w.wholeObjects(call, indent))
	writer := w.spanWriter
	writer.indent = indent
	text.add(writer.steps(call.Span(), w.limits.steps))

	all, most := w.listing(call), w.limits.beneathMain
	if call == w.passing.main {
		most = most * 3 / 4
	}
	var lastChild trace.Node
	listed := 0
	for _, n := range firstInOrder(all, most) {
		// An effect is listed beneath the call that led to it, so that call is kept too.
		child := n
		for child.Parent() != call {
			child = child.Parent()
		}
		if child != lastChild {
			text.addLine(indent, w.childText(child))
			lastChild, listed = child, listed+1
		}
		if n != child {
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
	return Phrase(text, spanRef(child.ID()), " ", shortName(w.recording.Function(child.Function())), w.callText(child, false))
}

// otherLines says how the lines that a call ran differ from those of the main call, or returns nil if they are not known to.
func (w *showWriter) otherLines(call, main trace.Node) Text {
	more, fewer := w.differingLines(call, main)
	var parts []string
	if len(more) > 0 {
		parts = append(parts, "ran "+lineRanges(more))
	}
	if len(fewer) > 0 {
		parts = append(parts, "did not run "+lineRanges(fewer))
	}
	if parts == nil {
		return nil
	}
	return Phrase("unlike ", spanRef(main.ID()), ", ", strings.Join(parts, " and "))
}

// chooseCalls picks up to most of a scenario's calls to show, in their order. After the main call it prefers those that took a new path,
// then those with new values, and among equals the nearest to the main call.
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
	return firstInOrder(slices.Concat(newPaths, newValues, repeats), most)
}

// mostTellingFirst orders some spans beneath a call. It prefers errors and writes, then the call's own children, and the first span from
// each line to the later rounds of a loop.
func mostTellingFirst(spans []trace.Node, call trace.Node) []trace.Node {
	type site struct {
		line int
		name string
	}
	const fewRounds = 3
	var urgent, direct, deep, early, late []trace.Node
	rounds := map[site]int{}
	for _, n := range spans {
		key := site{n.CallLine(), n.Name()}
		rounds[key]++
		switch round := rounds[key]; {
		case n.Ending() == trace.Threw, round <= fewRounds && (n.HasError() || kinds.Describe(n).Access == effect.Writes):
			urgent = append(urgent, n)
		case round == 1 && n.Parent() == call:
			direct = append(direct, n)
		case round == 1:
			deep = append(deep, n)
		case round <= fewRounds:
			early = append(early, n)
		default:
			late = append(late, n)
		}
	}
	return slices.Concat(urgent, direct, deep, early, late)
}
