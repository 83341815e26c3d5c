package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/trace"
)

// mostBeside is how many calls of one function are set side by side.
const mostBeside = 5

// beside writes some calls of one function with the arguments in which they differ, in the order in which they began.
func (p painter) beside(calls []trace.Node) string {
	calls = slices.SortedFunc(slices.Values(calls), byOrder)
	var text strings.Builder
	for i, args := range diagnose.Varying(calls) {
		given := p.fields(args)
		if given == "" {
			given = "the same arguments"
		}
		fmt.Fprintf(&text, "  #%d %s%s\n", calls[i].ID(), given, p.outcome(calls[i].Span()))
	}
	return text.String()
}

// siblings sets the first suspect's call, or else the call that went wrong, beside its repeats.
func (s *section) siblings() string {
	calls := s.Siblings
	if len(calls) < 2 && s.Repeats != nil {
		calls = append([]trace.Node{s.RejectedCall}, s.Repeats[max(len(s.Repeats)-mostBeside+1, 0):]...)
	}
	if len(calls) < 2 {
		return ""
	}
	name := oneLine(calls[0].Name(), narrow)
	if calls[0].Kind() == trace.Call {
		name = shortName(s.recording.Function(calls[0].Function()))
	}
	return "\nCalls of " + name + ", side by side\n" + painter{recording: s.recording, width: narrow}.beside(calls)
}

// scriptReport tells what a script did, though it did not fail.
func scriptReport(r *trace.Recording, d *diagnose.Diagnosis, o Options, room int) string {
	s := &section{Diagnosis: d, recording: r, options: o}
	if len(d.Suspects) > 0 {
		return "\n" + s.write(room-1)
	}
	text := s.findings(3, 2) + s.siblings()
	if len(text) > room/2 {
		text = ""
	}
	v := view{recording: r, tree: d.Tree}
	if d.RejectedCall.Valid() {
		v.anchors = []trace.Node{d.RejectedCall}
	}
	title, next := "\nCalls\n", "\nNext: "+o.command("diagnose", "--bad", selector(r, d.Subject))+"    if what it printed is wrong\n"
	more := "      " + o.command("tree", "--max-chars", "0") + "\n"
	body, left := v.draw(v.rank(room), room-len(text+title+next+more))
	if body == "" {
		return text
	}
	if left == 0 {
		more = ""
	}
	return text + title + body + next + more
}
