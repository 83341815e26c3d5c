package diagnose

import (
	"iter"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/rootline/rootline/trace"
)

// Direction says which way a value went through a span: in, out, into an argument's state, or into a local.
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
	// Inside says that what was sought is only a part of Value's text. On a trail, Part is that part.
	Inside bool
	Part   string
	// Line is set for a local.
	Line int
	// Name is that of the innermost field, argument or column that holds the value. It is empty for a bare result.
	Name string
	// ListLength counts the items of the innermost list around the value, or is zero.
	ListLength int
	// IsBare says that the value is a whole argument or result, or all that one holds.
	IsBare bool

	// object is the identity of the argument or result that the value is a part of, or zero.
	object uint64
}

// moment returns when the value was there. For a span that never ended, that is the span's start.
func (s Occurrence) moment() time.Duration {
	if s.Direction == WentIn {
		return s.Span.Start()
	}
	return max(s.Span.Start(), s.Span.End())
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

// parseTypedValue parses a value that a user typed.
func parseTypedValue(typed string) typedValue {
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

// inside reports whether a value is a text that contains the typed value as a word of its own. A single character never counts, since it
// would be found anywhere.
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
		case e.isExpectedFailure(s):
			expected = append(expected, s)
		default:
			failed = append(failed, s)
		}
	}
	return append(append(failed, expected...), rest...)
}
