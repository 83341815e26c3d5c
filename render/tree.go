package render

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/trace"
)

// treeRoom is the least room that is worth giving to one scenario's tree.
const treeRoom = 1500

// Tree returns the call trees of some scenarios; with none given, of the failed ones or else of all.
// A focus is a span's ID or a part of a name, and limits the trees to what is above and beneath it.
func Tree(r *trace.Recording, scenarios []*trace.Scenario, focus string, o Options) (string, error) {
	if scenarios == nil {
		scenarios = telling(r, focus != "")
	}
	most := max(o.room()/treeRoom, 1)
	var views []view
	var shown []*trace.Scenario
	rest := 0
	for i, s := range scenarios {
		if len(views) == most {
			rest = len(scenarios) - i
			break
		}
		v, err := viewOf(r, s, focus)
		if err != nil {
			return "", err
		}
		if len(v.anchors) > 0 || focus == "" && (v.tree.Len() > 0 || len(scenarios) == 1) {
			views, shown = append(views, v), append(shown, s)
		}
		if _, isID := spanID(focus); isID && len(views) > 0 {
			break
		}
	}
	switch {
	case len(views) == 0 && focus != "":
		return "", fmt.Errorf("no span matches %q: give an ID such as '#41', or a part of a name", focus)
	case len(views) == 0:
		return cut("No call was recorded.\n"+notes(r, 5), o.room()), nil
	}

	var footer string
	if rest > 0 {
		footer = fmt.Sprintf("\nNot looked at: %s. Choose with --scenario; %s names them.\n", count(rest, "more scenario"), o.command("list"))
	}
	var text strings.Builder
	for i, v := range views {
		if i > 0 {
			text.WriteString("\n")
		}
		part, err := v.scenario(shown[i], (o.room()-len(footer)-text.Len())/(len(views)-i))
		if err != nil {
			return "", err
		}
		text.WriteString(part)
	}
	return cut(text.String()+footer, o.room()), nil
}

// telling returns the failed scenarios, and if there are none or all are wanted, the others.
func telling(r *trace.Recording, all bool) []*trace.Scenario {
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

func spanID(focus string) (trace.SpanID, bool) {
	id, err := strconv.ParseUint(strings.TrimPrefix(strings.TrimSpace(focus), "#"), 10, 64)
	return trace.SpanID(id), err == nil
}

func viewOf(r *trace.Recording, s *trace.Scenario, focus string) (view, error) {
	const mostAnchors = 200
	tree, err := r.Tree(s.ID)
	if err != nil {
		return view{}, err
	}
	v := view{recording: r, tree: tree, within: focus != ""}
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
	plain := strings.NewReplacer("(", "", ")", "", "*", "")
	typed := plain.Replace(strings.TrimSpace(focus))
	for _, matches := range []func(name string) bool{
		func(name string) bool { return name == typed || strings.HasSuffix(name, "."+typed) },
		func(name string) bool { return strings.Contains(name, typed) },
	} {
		for n := range tree.All() {
			if len(v.anchors) < mostAnchors && (matches(plain.Replace(n.Name())) || matches(plain.Replace(r.Function(n.Function()).Short))) {
				v.anchors = append(v.anchors, n)
			}
		}
		if v.anchors != nil {
			break
		}
	}
	return v, nil
}

func (v view) scenario(s *trace.Scenario, room int) (string, error) {
	tallies, err := v.recording.Coverage(s.ID)
	if err != nil {
		return "", err
	}
	head := heading(s, firstFailure(s), min(room/4, 300)) + "\n"
	var muted []string
	for _, t := range tallies {
		if t.Muted {
			muted = append(muted, shortName(v.recording.Function(t.Function)))
		}
	}
	var foot string
	if muted != nil {
		foot = "Muted as too hot, so their counts are lower bounds: " + cut(strings.Join(muted, ", "), 200) + "\n"
	}
	if s.Trimmed {
		return head + "  Its calls were dropped to keep the recording small. Run it alone, or with --max-size 0.\n", nil
	}
	ranked := v.rank(room)
	if body, left := v.draw(ranked, room-len(head)-len(foot)); left == 0 {
		return head + cmp.Or(body, "  no calls\n") + foot, nil
	}
	const advice = "Spans are left out at … and [+N]: add --focus '#ID', or --max-chars 0 for all.\n"
	body, _ := v.draw(ranked, room-len(head)-len(foot)-len(advice))
	return head + body + foot + advice, nil
}
