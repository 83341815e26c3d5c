package diagnose

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/effect/sql"
	"github.com/rootline/rootline/trace"
)

// Aspect is the part of a span that a [SearchTerm] looks at. Its text is the name of the matching flag of `rootline find`.
type Aspect string

// The aspects.
const (
	// ByAnything is the name, the statement, an error or a value.
	ByAnything Aspect = ""
	ByName     Aspect = "name"
	BySQL      Aspect = "sql"
	ByError    Aspect = "error"
	ByValue    Aspect = "value"
	ByKind     Aspect = "kind"
)

// SearchTerm is one condition on a span. Case does not matter. An empty Text asks for any statement, any error, or the empty text.
type SearchTerm struct {
	Aspect Aspect
	Text   string
}

// SearchHit is a span that meets every term.
type SearchHit struct {
	Scenario *trace.Scenario
	Span     trace.Node
	// Places holds the values and errors that matched.
	Places []Occurrence
}

// Search calls found with each span that meets every term, in some scenarios or with none given in all, the failed ones first.
// It returns how many calls it could not look at, since the budget left them without a span.
func (e *Engine) Search(scenarios []*trace.Scenario, terms []SearchTerm, found func(SearchHit)) (unkept uint64, err error) {
	var conditions []searchCondition
	for _, term := range terms {
		if term.Aspect == ByKind {
			if err := e.checkKind(term.Text); err != nil {
				return 0, err
			}
		}
		conditions = append(conditions, newSearchCondition(term))
	}
	for _, s := range e.ByRelevance(scenarios) {
		tree, err := e.recording.Tree(s.ID)
		if err != nil {
			return 0, err
		}
		for n := range tree.All() {
			hit, f := SearchHit{Scenario: s, Span: n}, e.recording.Function(n.Function())
			if !slices.ContainsFunc(conditions, func(c searchCondition) bool { return !c.meets(&hit, f) }) {
				found(hit)
			}
			for _, fold := range n.Folded() {
				if !slices.ContainsFunc(conditions, func(c searchCondition) bool { return c.rulesOut(e.recording.Function(fold.Function)) }) {
					unkept += fold.Calls
				}
			}
		}
	}
	return unkept, nil
}

// ByRelevance returns some scenarios, or with none given all, in the order in which a reader wants them: the failures as a report lists
// them, then the tests and requests whose result was not seen, and then the rest.
func (e *Engine) ByRelevance(scenarios []*trace.Scenario) []*trace.Scenario {
	failures, places := e.Failures(), map[*trace.Scenario]int{}
	for i, s := range failures {
		places[s] = i - len(failures)
	}
	place := func(s *trace.Scenario) int {
		switch {
		case places[s] < 0:
			return places[s]
		case s.Outcome.HasFailure(), s.Kind != trace.Program && (s.Outcome == trace.Unfinished || s.Outcome == trace.Undetermined):
			return 0
		}
		return 1
	}
	if scenarios == nil {
		scenarios = e.recording.Scenarios
	}
	return slices.SortedStableFunc(slices.Values(scenarios), func(a, b *trace.Scenario) int { return place(a) - place(b) })
}

// checkKind returns an error that lists the kinds of span, unless a name is that of a kind with a folder or of one in the recording.
func (e *Engine) checkKind(name string) error {
	known := kinds.Names()
	if slices.Contains(known, name) {
		return nil
	}
	for _, s := range e.recording.Scenarios {
		tree, err := e.recording.Tree(s.ID)
		if err != nil {
			return err
		}
		for n := range tree.All() {
			kind := string(n.Kind())
			if kind == name {
				return nil
			}
			if !slices.Contains(known, kind) {
				known = append(known, kind)
			}
		}
	}
	return fmt.Errorf("there is no kind %.200q: the kinds are %s", name, trace.Printable(strings.Join(known, ", ")))
}

// A searchCondition is a [SearchTerm], parsed once for matching many spans.
type searchCondition struct {
	SearchTerm
	// words is the text as [searchWords] has it, and lower the typed value in lower case.
	words, lower string
	value        typedValue
	isNumber     bool
	// field and fieldValue are set for a text such as "attempt=2" or "ID: 42".
	field      string
	fieldValue typedValue
}

var (
	namedValue = regexp.MustCompile(`^(?:[\w.]+\.)?"?([\w-]+)"?(?:=|: )(.+)$`)
	// A method may be typed without its receiver's marks.
	receiverMarks = strings.NewReplacer("(", "", ")", "", "*", "")
)

// searchWords normalizes a text for searching: lower case, with single spaces.
func searchWords(text string) string { return strings.ToLower(strings.Join(strings.Fields(text), " ")) }

func newSearchCondition(term SearchTerm) searchCondition {
	c := searchCondition{SearchTerm: term, words: searchWords(term.Text), value: parseTypedValue(term.Text)}
	c.lower = strings.ToLower(c.value.text)
	c.isNumber = c.lower != "" && strings.Trim(c.lower, "-.0123456789") == ""
	if parts := namedValue.FindStringSubmatch(term.Text); parts != nil {
		c.field, c.fieldValue = parts[1], parseTypedValue(parts[2])
	}
	return c
}

// meets reports whether the span of a hit matches, and adds what matched to the hit's Places. f is the span's function.
func (c searchCondition) meets(hit *SearchHit, f *trace.Function) bool {
	switch n := hit.Span; c.Aspect {
	case ByKind:
		return string(n.Kind()) == c.Text || c.Text != "" && kinds.Of(n).Family == c.Text
	case ByName:
		return c.matchesName(n, f)
	case BySQL:
		return sql.Is(n) && c.matchesName(n, f)
	case ByError:
		return c.findErrors(hit)
	case ByValue:
		return c.findValues(hit)
	}
	return c.matchesName(hit.Span, f) || c.findValues(hit) || c.findErrors(hit)
}

// rulesOut reports whether no call of a function could meet the condition.
func (c searchCondition) rulesOut(f *trace.Function) bool {
	return c.Aspect == BySQL || c.Aspect == ByKind && c.Text != string(trace.Call) || c.Aspect == ByName && !c.matchesFunction(f)
}

// textContains reports whether a text contains a part. If the search is for a number, the part must not lie within a longer number.
func (c searchCondition) textContains(text, part string) bool {
	if c.isNumber {
		return hasToken(text, part)
	}
	return strings.Contains(text, part)
}

// matchesName reports whether a span's name contains the searched text. f is the span's function.
func (c searchCondition) matchesName(n trace.Node, f *trace.Function) bool {
	if n.Kind() == trace.Call {
		return c.matchesFunction(f)
	}
	return c.textContains(searchWords(n.Name()), c.words)
}

// matchesFunction reports whether a function's full or short name contains the searched text.
func (c searchCondition) matchesFunction(f *trace.Function) bool {
	typed := receiverMarks.Replace(c.words)
	return (typed != "" || c.words == "") && c.textContains(receiverMarks.Replace(strings.ToLower(f.Name+"\n"+f.Short)), typed)
}

// findErrors adds to a hit's Places the span's errors, caught errors and failures that match, and reports whether there were any.
func (c searchCondition) findErrors(hit *SearchHit) bool {
	before := len(hit.Places)
	look := func(path, kind, message string) {
		if c.textContains(searchWords(kind+": "+message), c.words) {
			value := trace.Value{Kind: trace.ErrorValue, Type: kind, Text: message}
			if kind == "" {
				value = trace.Text(message)
			}
			hit.Places = append(hit.Places, Occurrence{Span: hit.Span, Direction: CameOut, Path: path, Value: value})
		}
	}
	for path, err := "error", hit.Span.Error(); err != nil; path, err = "error.cause", err.Cause {
		look(path, err.Type, err.Message)
	}
	for _, err := range hit.Span.Caught() {
		look("caught", err.Type, err.Message)
	}
	for _, failure := range hit.Scenario.Failures {
		if failure.Span == hit.Span.ID() && len(hit.Places) == before {
			look("failure", "", failure.Message)
		}
	}
	return len(hit.Places) > before
}

// findValues adds to a hit's Places the span's values that match, and reports whether there were any.
func (c searchCondition) findValues(hit *SearchHit) bool {
	before := len(hit.Places)
	walk := valueWalk{visit: func(w *valueWalk, v trace.Value) {
		whole := c.value.is(v) || c.field != "" && strings.EqualFold(w.name(), c.field) && c.fieldValue.is(v)
		hasText := isTextual(v) || v.Kind == trace.Time || v.Kind == trace.Symbol
		if whole || hasText && len(c.lower) > 1 && !c.value.textOnly && c.textContains(strings.ToLower(v.Text), c.lower) {
			s := w.occurrence(v)
			s.Inside = !whole
			hit.Places = append(hit.Places, s)
		}
	}}
	walk.span(hit.Span)
	return len(hit.Places) > before
}
