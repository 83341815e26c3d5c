package diagnose

import (
	"iter"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/trace"
)

// Direction says how a value passed a span.
type Direction string

// The directions.
const (
	// WentIn is an argument, a bind value, a part of a request, or the text of an effect.
	WentIn Direction = "in"
	// CameOut is a result, a row, a response or an error.
	CameOut Direction = "out"
	// WasStored is the new state of an argument.
	WasStored Direction = "stored"
	// WasLocal is a local of a zoomed function.
	WasLocal Direction = "local"
)

// Occurrence is one place in a span that has a value.
type Occurrence struct {
	Span      trace.Node
	Direction Direction
	// Path names the place, such as "order.ID" or "rows[0].title".
	Path  string
	Value trace.Value
	// Inside says that what was sought is only a part of Value's text.
	Inside bool
	// Line is set for a local.
	Line int
}

// moment returns when the value was there. For a span that never ended, that is the span's start.
func (s Occurrence) moment() time.Duration {
	if s.Direction == WentIn {
		return s.Span.Start()
	}
	return max(s.Span.Start(), s.Span.End())
}

// A valueWalk visits the values of spans. It builds a path only on demand, since most values are passed over.
type valueWalk struct {
	visit func(w *valueWalk, v trace.Value)

	node      trace.Node
	direction Direction
	line      int
	steps     []pathStep
}

// A pathStep is an item's name or, if the item has no name, its index.
type pathStep struct {
	name  string
	index int
}

func (w *valueWalk) span(n trace.Node) {
	w.node, w.direction, w.line = n, WentIn, 0
	kind := kinds.Of(n)
	for _, arg := range n.Args() {
		w.field(kind.Display.ArgumentPrefix+arg.Name, 0, arg.Value)
	}
	if n.Kind() != trace.Call {
		subject := n.Name()
		if kind.Display.SubjectFollowsOperation {
			subject = subject[strings.IndexByte(subject, ' ')+1:]
		}
		w.field(kind.Display.Subject, 0, trace.Text(subject))
		w.field(trace.Target, 0, n.Attribute(trace.Target))
		w.field(trace.Key, 0, n.Attribute(trace.Key))
	}
	result := kind.Display.Result
	if kind.HasRows && n.ResultKind() == trace.List {
		result = "rows"
	}
	w.direction = WasLocal
	for _, step := range n.Steps() {
		w.line = step.Line
		for _, local := range step.Locals {
			w.field(local.Name, 0, local.Value)
		}
	}
	w.direction, w.line = CameOut, 0
	w.field(result, 0, n.Result())
	w.field("response", 0, n.Attribute(trace.ResponseBody))
	if err := n.Error(); err != nil {
		w.field("error", 0, trace.Value{Kind: trace.ErrorValue, Type: err.Type, Text: err.Message})
	}
	w.direction = WasStored
	for _, changed := range n.Changed() {
		w.field(changed.Name, 0, changed.Value)
	}
}

func (w *valueWalk) field(name string, index int, v trace.Value) {
	// The length of a body is no value of the program's, and would equal one by chance.
	if v.Kind == trace.Absent || w.node.Kind() != trace.Call && strings.EqualFold(name, "Content-Length") {
		return
	}
	w.steps = append(w.steps, pathStep{name, index})
	w.visit(w, v)
	for i, item := range v.Items {
		w.field(item.Name, i, item.Value)
	}
	w.steps = w.steps[:len(w.steps)-1]
}

// name returns the name of the value that is being visited.
func (w *valueWalk) name() string { return strings.Trim(w.steps[len(w.steps)-1].name, `"'`) }

func (w *valueWalk) occurrence(v trace.Value) Occurrence {
	var path strings.Builder
	for _, step := range w.steps {
		if step.name == "" {
			path.WriteString("[" + strconv.Itoa(step.index) + "]")
		} else {
			path.WriteString("." + strings.Trim(step.name, `"'`))
		}
	}
	return Occurrence{Span: w.node, Direction: w.direction, Path: strings.TrimPrefix(path.String(), "."), Value: v, Line: w.line}
}

// A typedValue is a value as a user gives it: copied from a report, a test's message or a program.
type typedValue struct {
	// text has neither quotes nor escapes, and raw is as it was typed.
	text, raw string
	// textOnly is set for quotes around what would otherwise be a number or a word of the language.
	textOnly bool
	// cut is set for the start of a value, copied with the mark of what was left out.
	cut bool
	// shape is set if a container was typed. It is the text without spaces or quotes.
	shape string
}

var (
	bareLiteral = regexp.MustCompile(`^(-?\d+(\.\d+)?|(?i:true|false|nil|null|none))$`)
	cutMark     = regexp.MustCompile(trace.Ellipsis + `(\+\d+)?$`)
	shapeOnly   = strings.NewReplacer(" ", "", `"`, "", "'", "")
)

// readTyped parses a value that a user typed.
func readTyped(typed string) typedValue {
	t := typedValue{text: typed, raw: typed}
	if start := cutMark.ReplaceAllString(typed, ""); start != typed && strings.Trim(start, `"`) != "" {
		if t.text, t.cut = start, true; start[0] == '"' {
			t.text = strings.TrimSuffix(start, `"`) + `"`
		}
	}
	last := len(t.text) - 1
	quoted := last > 0 && t.text[0] == t.text[last] && strings.Contains("\"'`", t.text[:1])
	if quoted {
		t.text = t.text[1:last]
	}
	if unescaped, err := strconv.Unquote(`"` + t.text + `"`); err == nil {
		t.text = unescaped
	}
	t.textOnly = quoted && bareLiteral.MatchString(t.text)
	if !quoted && strings.ContainsAny(typed, "{[(") {
		t.shape = shapeOnly.Replace(t.text)
	}
	return t
}

func isTextual(v trace.Value) bool {
	return v.Kind == trace.String || v.Kind == trace.Bytes || v.Kind == trace.ErrorValue
}

func isContainer(v trace.Value) bool {
	return v.Kind == trace.List || v.Kind == trace.Map || v.Kind == trace.Record || v.Kind == trace.Tuple
}

// is reports whether a value is the one that was typed.
func (t typedValue) is(v trace.Value) bool {
	switch {
	case isContainer(v) && t.shape != "":
		// A container may be typed without its type's name.
		shape := shapeOnly.Replace(v.String())
		bare := strings.TrimPrefix(shape, shapeOnly.Replace(v.Type))
		return shape == t.shape || bare == t.shape || t.cut && (strings.HasPrefix(shape, t.shape) || strings.HasPrefix(bare, t.shape))
	case isContainer(v), v.Kind == trace.Opaque, v.Kind == trace.Elided, v.Kind == trace.Unreadable, t.textOnly && !isTextual(v):
		return false
	case v.Kind == trace.Secret:
		return v.String() == t.text
	case v.Kind == trace.Bool, v.Kind == trace.Null:
		return strings.EqualFold(v.Text, t.text)
	case v.Text == t.text, v.Text == t.raw, t.cut && strings.HasPrefix(v.Text, t.text):
		return true
	}
	return (v.Kind == trace.ErrorValue || v.Kind == trace.Bytes) && v.String() == t.raw
}

// inside reports whether a text has the typed value as a word of its own. One character would be found anywhere.
func (t typedValue) inside(v trace.Value) bool {
	return isTextual(v) && len(t.text) > 1 && hasToken(v.Text, t.text)
}

// hasToken reports whether a text has a part that does not run on into a longer word or number.
func hasToken(text, part string) bool {
	if part == "" {
		return false
	}
	first, _ := utf8.DecodeRuneInString(part)
	last, _ := utf8.DecodeLastRuneInString(part)
	for from := 0; ; from++ {
		at := strings.Index(text[from:], part)
		if at < 0 {
			return false
		}
		from += at
		before, after := text[:from], text[from+len(part):]
		if unicode.IsDigit(first) {
			before = strings.TrimSuffix(before, ".")
		}
		if unicode.IsDigit(last) {
			after = strings.TrimPrefix(after, ".")
		}
		previous, _ := utf8.DecodeLastRuneInString(before)
		next, _ := utf8.DecodeRuneInString(after)
		if !runsOn(previous, first) && !runsOn(last, next) {
			return true
		}
	}
}

// runsOn reports whether two adjacent characters belong to one word or one number.
func runsOn(a, b rune) bool {
	return unicode.IsDigit(a) && unicode.IsDigit(b) || unicode.IsLetter(a) && unicode.IsLetter(b)
}

// occurrences returns the places in some spans that have the typed value.
func (t typedValue) occurrences(nodes iter.Seq[trace.Node]) []Occurrence {
	var found []Occurrence
	walk := valueWalk{visit: func(w *valueWalk, v trace.Value) {
		if whole := t.is(v); whole || t.inside(v) {
			s := w.occurrence(v)
			s.Inside = !whole
			found = append(found, s)
		}
	}}
	for n := range nodes {
		walk.span(n)
	}
	return found
}

// failedFirst returns some scenarios, or with none given all, with the failed ones before the rest.
func (e *Engine) failedFirst(scenarios []*trace.Scenario) []*trace.Scenario {
	if scenarios == nil {
		scenarios = e.recording.Scenarios
	}
	var failed, expected, rest []*trace.Scenario
	for _, s := range scenarios {
		switch {
		case !s.Outcome.HasFailure():
			rest = append(rest, s)
		case e.expected(s):
			expected = append(expected, s)
		default:
			failed = append(failed, s)
		}
	}
	return append(append(failed, expected...), rest...)
}
