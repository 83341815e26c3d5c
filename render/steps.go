package render

import (
	"fmt"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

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

// steps returns the lines that a zoomed call ran, each with its source and the locals that it changed, in at most room bytes.
// Where they do not fit it keeps the first and the last. It is empty for a call that has no steps.
func (p spanWriter) steps(span *trace.Span, room int) Text {
	if len(span.Steps) == 0 {
		return nil
	}
	rows := p.stepRows(span)
	if p.printer.size(rows...) <= room {
		return slices.Concat(rows...)
	}
	if p.width > narrow {
		p.width = max(p.width/4, narrow)
		return p.steps(span, room)
	}
	keeping := func(kept int) []Text {
		from, to := kept/2, len(rows)-(kept+1)/2
		left := 0
		for _, step := range span.Steps[from:to] {
			left += max(step.Omitted, 1)
		}
		gap := Line(p.indent, "    ", omission(count(left, "step")+":"), " ", allSteps(span.ID))
		return slices.Concat(rows[:from], []Text{gap}, rows[to:])
	}
	kept := sort.Search(len(rows), func(n int) bool { return p.printer.size(keeping(n)...) > room }) - 1
	if kept < 0 {
		return nil
	}
	return slices.Concat(keeping(kept)...)
}

// allSteps suggests the command that shows every step of a call. It stands within a tree, so its shell form is abbreviated.
func allSteps(id trace.SpanID) Fragment {
	return suggestion(Command{"tree", []Argument{{"focus", focusOn(id)}, NoLimit}}, "tree")
}

// stepRows returns a line for each step of a call, with the locals aligned in a column.
func (p spanWriter) stepRows(span *trace.Span) []Text {
	source := p.recording.Source(span.Function)
	rows, column := make([]Text, len(span.Steps)), 0
	margin := sharedMargin(source, span.Steps)
	for i, step := range span.Steps {
		if step.Omitted > 0 {
			rows[i] = Phrase("  ", omission(count(step.Omitted, "step")+" not kept"))
			continue
		}
		code := sourceLine(source, step.Line)
		code = cut(trace.Printable(code[min(margin, len(code)):]), min(2*p.width, 140))
		rows[i] = Phrase(Styled(RoleLineNumber, fmt.Sprintf("%4d", step.Line)))
		if code != "" {
			rows[i].add("  ", Styled(RoleSourceLine, code))
		}
		if len(step.Locals) > 0 && len(code) <= sourceColumn {
			column = max(column, p.printer.size(rows[i]))
		}
	}
	for i, step := range span.Steps {
		if len(step.Locals) > 0 {
			padding := strings.Repeat(" ", max(column-utf8.RuneCountInString(rows[i].String()), 0))
			rows[i].add(padding, "  | ", p.fields(step.Locals))
		}
		rows[i] = Line(p.indent, "  ", rows[i])
	}
	return rows
}

// sourceLine returns a line of a function by its number in the file, or "" if the recording lacks that line.
func sourceLine(source *trace.Source, line int) string {
	return strings.TrimRight(strings.ReplaceAll(source.At(line), "\t", "  "), " \r")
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

// anchorZoomed adds the last few zoomed calls to the anchors, since those calls are the nearest to a failure.
func (v *treeView) anchorZoomed() {
	most := len(v.anchors) + fewZoomed
	for n := range v.tree.Backward() {
		if len(v.anchors) < most && n.HasSteps() && !slices.Contains(v.anchors, n) {
			v.anchors = append(v.anchors, n)
		}
	}
}

// shareSteps divides room among the steps of zoomed calls, which are given in the order of their rank, and returns each call's bytes. If
// any anchor is zoomed, the anchors get all of the room.
func (v treeView) shareSteps(ranked []trace.Node, room int) map[trace.Node]int {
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
		writer := spanWriter{recording: v.recording, width: narrow, printer: v.printer, indent: indentation(n.Depth())}
		shares[n] = min(max(room/(len(zoomed)-i), stepsRoom), room)
		room -= v.printer.size(writer.steps(n.Span(), shares[n]))
	}
	return shares
}

// stepsBeneath returns the steps of a zoomed call, which a tree shows between the call and its children.
func (v treeView) stepsBeneath(n trace.Node, writer spanWriter, depth int) Text {
	// omissionRoom is enough for the plain line that counts the steps and says how to get them.
	const omissionRoom = 72
	if v.brief || !n.HasSteps() {
		return nil
	}
	writer.indent = indentation(depth)
	if v.shares == nil {
		return writer.steps(n.Span(), unbounded)
	}
	command := allSteps(n.ID())
	least := len(writer.indent) + omissionRoom + v.printer.size(Text{command}) - len(command.Text)
	return writer.steps(n.Span(), max(v.shares[n], least))
}

// zoomedCalls returns the first calls of each zoomed function with their steps, in the given scenarios or with none given, in all.
func zoomedCalls(r *trace.Recording, scenarios []*trace.Scenario, printer Printer, room int) Text {
	if scenarios == nil {
		scenarios = r.Scenarios
	}
	calls := firstZoomedCalls(r, scenarios)
	writer := spanWriter{recording: r, width: medium, printer: printer}
	var text Text
	for i, n := range calls {
		left := room - printer.size(text)
		head := Line(lineBreak, writer.span(n.Span()), "  ", location(r.Function(n.Function()).Where(), 200), "  in ",
			oneLine(r.Scenario(n.Scenario()).Name, medium))
		if steps := writer.steps(n.Span(), min(max(left/(len(calls)-i), stepsRoom), left)-printer.size(head)); len(steps) > 0 {
			text.add(head, steps)
		}
	}
	return text
}

// firstZoomedCalls returns the first few calls of each zoomed function, with every function's first call before any second call. It
// skips scenarios that cannot be read.
func firstZoomedCalls(r *trace.Recording, scenarios []*trace.Scenario) []trace.Node {
	wanted := map[trace.FunctionID]int{}
	for _, f := range r.Functions() {
		if f.Zoomed {
			wanted[f.ID] = fewZoomed
		}
	}
	var rounds [fewZoomed][]trace.Node
	for i := 0; i < len(scenarios) && len(rounds[fewZoomed-1]) < len(wanted); i++ {
		coverage, _ := r.Coverage(scenarios[i].ID)
		if !slices.ContainsFunc(coverage, func(t trace.Coverage) bool { return wanted[t.Function] > 0 }) {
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

// lineJSON is one step of a zoomed call, or a count of steps that were not kept.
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
