package page

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/rootline/rootline/render"
	"github.com/rootline/rootline/trace"
)

// A span is a call or an effect as the script is given it. Name, Result and Outcome are indexes into the document's values.
type span struct {
	ID     trace.SpanID `json:"id"`
	Parent trace.SpanID `json:"parent,omitempty"`
	// A call has a Function, and an effect a Kind and a Name.
	Function trace.FunctionID `json:"function,omitempty"`
	Kind     string           `json:"kind,omitempty"`
	Name     int              `json:"name,omitempty"`
	Process  trace.ProcessID  `json:"process"`
	CallLine int              `json:"callLine,omitempty"`
	Took     time.Duration    `json:"took,omitempty"`

	Args   []field `json:"args,omitempty"`
	Result int     `json:"result,omitempty"`
	// Outcome is what `rootline tree` says of the span's end, and Valued says that the result follows those words.
	Outcome    int       `json:"outcome,omitempty"`
	Valued     bool      `json:"valued,omitempty"`
	Error      *failure  `json:"error,omitempty"`
	Caught     []failure `json:"caught,omitempty"`
	Changed    []field   `json:"changed,omitempty"`
	Attributes []field   `json:"attributes,omitempty"`

	// Ran has the lines of its path, and Sparse says that the probe sees only some.
	Ran    []int32 `json:"ran,omitempty"`
	Sparse bool    `json:"sparse,omitempty"`
	Steps  []step  `json:"steps,omitempty"`
	// Folded names the calls beneath it that were over the budget, and Cut counts the spans that the page left out there.
	Folded string `json:"folded,omitempty"`
	Cut    int    `json:"cut,omitempty"`

	order int
}

// A failure is a recorded error as the script is given it. Text and Stack are indexes into the document's values.
type failure struct {
	Text  int      `json:"text"`
	Stack int      `json:"stack,omitempty"`
	Cause *failure `json:"cause,omitempty"`
}

// A step is one line that a zoomed call ran, with the locals that changed, or else a count of steps that were not kept.
type step struct {
	Line    int     `json:"line,omitempty"`
	Omitted int     `json:"omitted,omitempty"`
	Locals  []field `json:"locals,omitempty"`
}

// spansOf converts the kept spans for the script, and returns them in the tree's order. Their values claim room in the order given.
func spansOf(r *trace.Recording, kept []trace.Node, values *valueTable) []span {
	spans, place := make([]span, len(kept)), map[trace.Node]int{}
	for i, n := range kept {
		spans[i], place[n] = spanOf(r, n, values), i
		if n.Parent().Valid() {
			spans[place[n.Parent()]].Cut -= n.Size()
		}
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.order, b.order) })
	return spans
}

// spanOf converts one span for the script, and adds its values to the table.
func spanOf(r *trace.Recording, n trace.Node, values *valueTable) span {
	s := span{
		ID: n.ID(), Parent: n.ParentID(), Function: n.Function(), Process: n.Process(), CallLine: n.CallLine(), Took: max(n.End()-n.Start(), 0),
		Args: values.fields(n.Args()), Result: values.add(n.Result()), Error: failureOf(n.Error(), values),
		Changed: values.fields(n.Changed()), Attributes: values.fields(n.Attributes()),
		Folded: render.OverBudget(r, n.Span()), Cut: n.Size() - 1, order: n.Order(),
	}
	if n.Kind() != trace.Call {
		s.Function, s.Kind, s.Name = 0, trace.Printable(string(n.Kind())), values.text(render.Lines(n.Name()))
	}
	outcome, valued := render.Outcome(r, *n.Span())
	s.Outcome, s.Valued = values.text(outcome), valued
	for _, caught := range n.Caught() {
		s.Caught = append(s.Caught, *failureOf(&caught, values))
	}
	for _, edge := range n.Path() {
		s.Ran, s.Sparse = append(s.Ran, edge.From, edge.To), s.Sparse || edge.From == trace.Somewhere
	}
	for _, one := range n.Steps() {
		s.Ran, s.Steps = append(s.Ran, int32(one.Line)), append(s.Steps, step{one.Line, one.Omitted, values.fields(one.Locals)})
	}
	slices.Sort(s.Ran)
	s.Ran = slices.DeleteFunc(slices.Compact(s.Ran), func(line int32) bool { return line <= 0 })
	return s
}

// failureOf converts an error and its causes for the script. A stack becomes a line for each frame, with a tab between the function and its
// place.
func failureOf(err *trace.Error, values *valueTable) *failure {
	if err == nil {
		return nil
	}
	var stack []string
	for _, frame := range err.Stack {
		stack = append(stack, trace.Printable(frame.Function)+"\t"+trace.Printable(frame.Where()))
	}
	return &failure{values.text(render.Lines(err.String())), values.text(strings.Join(stack, "\n")), failureOf(err.Cause, values)}
}
