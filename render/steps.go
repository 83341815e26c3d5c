package render

import (
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/rootline/rootline/trace"
)

const (
	// stepsRoom is the least room that is worth giving to the steps of one call.
	stepsRoom = 1200
	// fewZoomed is how many calls of a zoomed function are shown without being asked for.
	fewZoomed = 3
	// sourceColumn is the widest source line that has its locals lined up with the others'.
	sourceColumn = 48
)

// steps returns the lines that a zoomed call ran, each with its source and the locals that it changed, in at most some bytes.
// Where they do not fit it keeps the first and the last. It is empty for a call that has none.
func (p painter) steps(span *trace.Span, room int) string {
	if len(span.Steps) == 0 {
		return ""
	}
	rows := p.stepRows(span)
	if all := strings.Join(rows, ""); len(all) <= room {
		return all
	}
	if p.width > narrow {
		p.width = max(p.width/4, narrow)
		return p.steps(span, room)
	}
	keeping := func(kept int) string {
		from, to := kept/2, len(rows)-(kept+1)/2
		left := 0
		for _, step := range span.Steps[from:to] {
			left += max(step.Omitted, 1)
		}
		gap := fmt.Sprintf("%s    %s %s: tree --focus '#%d' --max-chars 0\n", p.indent, trace.Ellipsis, count(left, "step"), span.ID)
		return strings.Join(rows[:from], "") + gap + strings.Join(rows[to:], "")
	}
	kept := sort.Search(len(rows), func(n int) bool { return len(keeping(n)) > room }) - 1
	if kept < 0 {
		return ""
	}
	return keeping(kept)
}

func (p painter) stepRows(span *trace.Span) []string {
	source := p.recording.Source(span.Function)
	rows, column := make([]string, len(span.Steps)), 0
	margin := sharedMargin(source, span.Steps)
	for i, step := range span.Steps {
		if step.Omitted > 0 {
			rows[i] = fmt.Sprintf("  %s %s not kept", trace.Ellipsis, count(step.Omitted, "step"))
			continue
		}
		code := sourceLine(source, step.Line)
		code = cut(trace.Printable(code[min(margin, len(code)):]), min(2*p.width, 140))
		if rows[i] = strings.TrimRight(fmt.Sprintf("%4d  %s", step.Line, code), " "); len(step.Locals) > 0 && len(code) <= sourceColumn {
			column = max(column, len(rows[i]))
		}
	}
	for i, step := range span.Steps {
		if len(step.Locals) > 0 {
			rows[i] = fmt.Sprintf("%-*s  | %s", column, rows[i], p.fields(step.Locals))
		}
		rows[i] = p.indent + "  " + rows[i] + "\n"
	}
	return rows
}

// sourceLine returns "" for a line that the recording lacks.
func sourceLine(source *trace.Source, line int) string {
	if source == nil || line < source.Line || line-source.Line >= len(source.Lines) {
		return ""
	}
	return strings.TrimRight(strings.ReplaceAll(source.Lines[line-source.Line], "\t", "  "), " \r")
}

// sharedMargin returns the indentation that the lines of all steps have.
func sharedMargin(source *trace.Source, steps []trace.Step) int {
	margin := unbounded
	for _, step := range steps {
		if code := sourceLine(source, step.Line); code != "" {
			margin = min(margin, len(code)-len(strings.TrimLeft(code, " ")))
		}
	}
	return margin
}

// anchorZoomed makes sure of the last zoomed calls, which are the nearest to a failure.
func (v *view) anchorZoomed() {
	most := len(v.anchors) + fewZoomed
	for n := range v.tree.Backward() {
		if len(v.anchors) < most && n.HasSteps() && !slices.Contains(v.anchors, n) {
			v.anchors = append(v.anchors, n)
		}
	}
}

// shareSteps divides some room among the steps of zoomed calls, which are in the order of their rank. Those of anchors have it
// all, if there are any.
func (v view) shareSteps(ranked []trace.Node, room int) map[trace.Node]int {
	lacksSteps := func(n trace.Node) bool { return !n.HasSteps() }
	zoomed := slices.DeleteFunc(slices.Clone(v.anchors), lacksSteps)
	if len(zoomed) == 0 {
		zoomed = ranked
	}
	shares := map[trace.Node]int{}
	for i, n := range zoomed {
		if room < stepsRoom/4 {
			break
		}
		paint := painter{recording: v.recording, width: narrow, indent: indentation(n.Depth())}
		shares[n] = min(max(room/(len(zoomed)-i), stepsRoom), room)
		room -= len(paint.steps(n.Span(), shares[n]))
	}
	return shares
}

// stepsBeneath returns what a tree has between a call and its children.
func (v view) stepsBeneath(n trace.Node, paint painter, depth int) string {
	// pointer is enough for the line that says how to get them.
	const pointer = 72
	if v.brief || !n.HasSteps() {
		return ""
	}
	if paint.indent = indentation(depth); v.shares == nil {
		return paint.steps(n.Span(), unbounded)
	}
	return paint.steps(n.Span(), max(v.shares[n], len(paint.indent)+pointer))
}

// zoomedCalls returns the first calls of each zoomed function with their steps, among some scenarios or else all.
func zoomedCalls(r *trace.Recording, scenarios []*trace.Scenario, room int) string {
	if scenarios == nil {
		scenarios = r.Scenarios
	}
	calls := firstZoomedCalls(r, scenarios)
	paint := painter{recording: r, width: medium}
	var text strings.Builder
	for i, n := range calls {
		left := room - text.Len()
		head := fmt.Sprintf("\n%s  %s  in %s\n", paint.span(n.Span()), oneLine(r.Function(n.Function()).Where(), 200),
			oneLine(r.Scenario(n.Scenario()).Name, medium))
		if steps := paint.steps(n.Span(), min(max(left/(len(calls)-i), stepsRoom), left)-len(head)); steps != "" {
			text.WriteString(head + steps)
		}
	}
	return text.String()
}

// firstZoomedCalls has each function's first call before any second one. It passes over what cannot be read.
func firstZoomedCalls(r *trace.Recording, scenarios []*trace.Scenario) []trace.Node {
	wanted := map[trace.FunctionID]int{}
	for _, f := range r.Functions() {
		if f.Zoomed {
			wanted[f.ID] = fewZoomed
		}
	}
	var rounds [fewZoomed][]trace.Node
	for i := 0; i < len(scenarios) && len(rounds[fewZoomed-1]) < len(wanted); i++ {
		tallies, _ := r.Coverage(scenarios[i].ID)
		if !slices.ContainsFunc(tallies, func(t trace.Coverage) bool { return wanted[t.Function] > 0 }) {
			continue
		}
		tree, err := r.Tree(scenarios[i].ID)
		if err != nil {
			continue
		}
		for n := range tree.All() {
			if left := wanted[n.Function()]; left > 0 && n.HasSteps() {
				rounds[fewZoomed-left] = append(rounds[fewZoomed-left], n)
				wanted[n.Function()]--
			}
		}
	}
	return slices.Concat(rounds[:]...)
}

type lineJSON struct {
	Line    int        `json:"line,omitempty"`
	Omitted int        `json:"omitted,omitempty"`
	Locals  fieldsJSON `json:"locals"`
}

func stepsJSON(steps []trace.Step) (entries []lineJSON) {
	for _, step := range steps {
		entries = append(entries, lineJSON{step.Line, step.Omitted, step.Locals})
	}
	return entries
}
