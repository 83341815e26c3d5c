package render

import (
	"cmp"
	"slices"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/trace"
)

// mostSideBySide is how many calls of one function are set side by side.
const mostSideBySide = 5

// sideBySide returns a line for each of some calls of one function, in the order in which they began, with the arguments that differ.
func (p spanWriter) sideBySide(calls []trace.Node) (text Text) {
	calls = slices.SortedFunc(slices.Values(calls), byOrder)
	noDifference := "no argument seen to differ"
	if diagnose.HaveSameArguments(p.recording, calls) {
		noDifference = "the same arguments"
	}
	for i, args := range diagnose.Varying(calls) {
		text.addLine("  ", spanRef(calls[i].ID()), " ", cmp.Or(p.fields(args), noDifference), p.outcome(calls[i].Span()))
	}
	return text
}

// siblings lists the first suspect's call, or else the call that went wrong, with nearby calls of the same function for comparison.
func (s *section) siblings() Text {
	calls := s.Siblings
	if len(calls) < 2 && s.Repeats != nil {
		calls = append([]trace.Node{s.RejectedCall}, s.Repeats[max(len(s.Repeats)-mostSideBySide+1, 0):]...)
	}
	if len(calls) < 2 {
		return nil
	}
	name := oneLine(calls[0].Name(), narrow)
	if calls[0].Kind() == trace.Call {
		name = shortName(s.recording.Function(calls[0].Function()))
	}
	return Phrase(titleLines("Calls of "+name+", side by side"), spanWriter{recording: s.recording, width: narrow}.sideBySide(calls))
}

// scriptReport shows what a script did, where the script did not fail and has no suspect.
func (s *section) scriptReport(room int) (report Document) {
	o := s.options
	report.Add(PartFindings, s.findings(3, 2))
	report.Add(PartSiblings, s.siblings())
	if o.Printer.documentSize(report) > room/2 {
		report = nil
	}
	v := treeView{recording: s.recording, tree: s.Tree, printer: o.Printer}
	if s.RejectedCall.Valid() {
		v.anchors = []trace.Node{s.RejectedCall}
	}
	title := titleLines("Calls")
	diagnoseIt := o.command("diagnose", Argument{"bad", selector(s.recording, s.Subject)})
	next := Phrase(lineBreak, nextLine(diagnoseIt, "    if what it printed is wrong"))
	wholeTree := Line("      ", o.command("tree", NoLimit))
	body, omitted := v.draw(v.rank(room), room-o.Printer.documentSize(report)-o.size(title, next, wholeTree))
	if len(body) == 0 {
		return report
	}
	if omitted > 0 {
		next.add(wholeTree)
	}
	report.Add(PartCalls, Phrase(title, body))
	report.Add(PartNextSteps, next)
	return report
}
