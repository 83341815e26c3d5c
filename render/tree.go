package render

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/trace"
)

// ErrNoSpan is the error of [Tree] for a focus that matches nothing.
var ErrNoSpan = errors.New("no span matches")

// treeRoom is the least room that is worth giving to one scenario's tree.
const treeRoom = 1500

// Tree returns the call trees of some scenarios; with none given, of the failed ones or else of all.
// A focus is a span's ID or a part of a name, and limits the trees to what is above and beneath it.
func Tree(r *trace.Recording, scenarios []*trace.Scenario, focus string, o Options) (Document, error) {
	if scenarios == nil {
		scenarios = defaultScenarios(r, focus != "")
	}
	most := max(o.room()/treeRoom, 1)
	var views []treeView
	var shown []*trace.Scenario
	rest := 0
	for i, s := range scenarios {
		if len(views) == most {
			rest = len(scenarios) - i
			break
		}
		v, err := viewOf(r, s, focus)
		if err != nil {
			return nil, err
		}
		if len(v.anchors) > 0 || focus == "" && (v.tree.Len() > 0 || len(scenarios) == 1) {
			views, shown = append(views, v), append(shown, s)
		}
		if _, isID := spanID(focus); isID && len(views) > 0 {
			break
		}
	}
	var trees Document
	switch {
	case len(views) == 0 && focus != "":
		return nil, fmt.Errorf("%w %q: give an ID such as '#41', or a part of a name", ErrNoSpan, focus)
	case len(views) == 0:
		trees.Add(PartSummary, Line("No call was recorded."))
		trees.Add(PartNotes, notes(r, 5))
		return o.truncate(trees), nil
	}

	var footer Text
	if rest > 0 {
		footer = Line(lineBreak, Styled(RoleOmission, "Not looked at: "+count(rest, "more scenario")+"."),
			" Choose with ", option(Argument{Option: "scenario"}), "; ", o.command("list"), " names them.")
	}
	room := o.room() - o.size(footer)
	for i, v := range views {
		if i > 0 {
			trees.addBlankLine()
			room--
		}
		v.printer, v.foldsCallers = o.Printer, focus != "" && o.MaxChars > 0
		text, err := v.scenario(shown[i], firstShare(room, shown[i:]))
		if err != nil {
			return nil, err
		}
		trees.Add(PartCalls, text)
		room -= o.size(text)
	}
	trees.Add(PartNotes, footer)
	return o.truncate(trees), nil
}

// firstShare returns how many of room bytes go to the tree of the first of some scenarios. A failure gets more than any other scenario.
func firstShare(room int, scenarios []*trace.Scenario) int {
	const failureWeight = 4
	weight := func(s *trace.Scenario) int {
		if s.Outcome.HasFailure() {
			return failureWeight
		}
		return 1
	}
	total := 0
	for _, s := range scenarios {
		total += weight(s)
	}
	return room * weight(scenarios[0]) / total
}

// defaultScenarios returns the scenarios to draw when the user chose none: the failed ones, followed by the others if none failed or all is
// set.
func defaultScenarios(r *trace.Recording, all bool) []*trace.Scenario {
	engine := diagnose.New(r)
	failed := slices.DeleteFunc(engine.Failures(), func(s *trace.Scenario) bool { return engine.Subject(s) != s })
	if len(failed) > 0 && !all {
		return failed
	}
	chosen := map[*trace.Scenario]bool{}
	for _, s := range failed {
		chosen[s] = true
	}
	return append(failed, slices.DeleteFunc(slices.Clone(r.Scenarios), func(s *trace.Scenario) bool { return chosen[s] })...)
}

// spanID parses a focus such as "#41" or "41".
func spanID(focus string) (trace.SpanID, bool) {
	id, err := strconv.ParseUint(strings.TrimPrefix(strings.TrimSpace(focus), "#"), 10, 64)
	return trace.SpanID(id), err == nil
}

// viewOf returns a scenario's tree, anchored at the spans that match a focus, or with no focus at the failure.
func viewOf(r *trace.Recording, s *trace.Scenario, focus string) (treeView, error) {
	const mostAnchors = 200
	tree, err := r.Tree(s.ID)
	if err != nil {
		return treeView{}, err
	}
	v := treeView{recording: r, tree: tree, within: focus != "", briefLines: map[briefLineKey]Text{}}
	id, isID := spanID(focus)
	if focus == "" {
		id, isID = firstFailure(s).Span, true
	}
	if isID {
		if n := tree.Node(id); n.Valid() {
			v.anchors = []trace.Node{n}
		}
		if focus == "" {
			v.anchorZoomed()
		}
		return v, nil
	}
	// A whole name is meant before a part of one, and a method may be typed without its receiver's marks.
	plain := receiverMarks.Replace
	typed := plain(strings.TrimSpace(focus))
	for _, matches := range []func(name string) bool{
		func(name string) bool { return name == typed || strings.HasSuffix(name, "."+typed) },
		func(name string) bool { return strings.Contains(name, typed) },
	} {
		for n := range tree.All() {
			if len(v.anchors) < mostAnchors && (matches(plain(n.Name())) || matches(plain(r.Function(n.Function()).Short))) {
				v.anchors = append(v.anchors, n)
			}
		}
		if v.anchors != nil {
			break
		}
	}
	return v, nil
}

// scenario draws the tree under its scenario's heading.
func (v treeView) scenario(s *trace.Scenario, room int) (Text, error) {
	coverage, err := v.recording.Coverage(s.ID)
	if err != nil {
		return nil, err
	}
	head := Line(heading(s, firstFailure(s), min(room/4, 300)))
	var muted []string
	for _, t := range coverage {
		if t.Muted {
			muted = append(muted, shortName(v.recording.Function(t.Function)))
		}
	}
	var foot Text
	if muted != nil {
		foot = Line("Muted as too hot, so their counts are lower bounds: ", cut(strings.Join(muted, ", "), 200))
	}
	if s.Trimmed {
		return Line(head, "  Its calls were dropped to keep the recording small. Run it alone, or with --max-size 0."), nil
	}
	ranked := v.rank(room)
	v.focusWidth = min(room/40, medium)
	room -= v.printer.size(head, foot)
	body, omitted := v.draw(ranked, room)
	if omitted > 0 {
		advice := Line(Styled(RoleOmission, "Spans are left out at … and [+N]:"),
			" add ", option(Argument{"focus", "#ID"}), ", or ", option(NoLimit), " for all.")
		body, _ = v.draw(ranked, room-v.printer.size(advice))
		foot.add(advice)
	} else if len(body) == 0 {
		body = Line("  no calls")
	}
	return slices.Concat(head, body, foot), nil
}
