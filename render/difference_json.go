package render

import (
	"io"

	"github.com/rootline/rootline/diagnose/compare"
	"github.com/rootline/rootline/trace"
)

// reviewJSON is the output of `diff --json` and `review --json`. Fields may be added to it and to its parts, and nothing else may
// change.
type reviewJSON struct {
	Held      bool   `json:"held"`
	Changed   bool   `json:"changed"`
	Base      string `json:"base,omitempty"`
	Scenarios struct {
		Paired int `json:"paired"`
		Held   int `json:"held"`
	} `json:"scenarios"`
	Exit struct {
		Old *int `json:"old"`
		New *int `json:"new"`
	} `json:"exit"`
	Outcomes    []outcomeJSON    `json:"outcomes"`
	Failing     []string         `json:"still_failing"`
	Effects     []changeJSON     `json:"effects"`
	Divergences []divergenceJSON `json:"partings"`
	Findings    []newFindingJSON `json:"findings"`
	Edited      []placeJSON      `json:"edited"`
	NotRun      []placeJSON      `json:"not_run,omitzero"`
	Uncompared  []uncomparedJSON `json:"uncompared"`
	Limits      []string         `json:"limits"`
}

// uncomparedJSON is something that could not be compared, and why.
type uncomparedJSON struct {
	Reason    compare.Reason `json:"reason"`
	Text      string         `json:"text"`
	Scenarios []string       `json:"scenarios"`
}

// placeJSON is a function and where it is declared.
type placeJSON struct {
	Function string `json:"function,omitempty"`
	trace.Location
}

// outcomeJSON is a scenario whose outcome changed, or that only one recording has.
type outcomeJSON struct {
	Scenario string         `json:"scenario"`
	Suite    string         `json:"suite,omitempty"`
	Old      *trace.Outcome `json:"old"`
	New      *trace.Outcome `json:"new"`
	Message  string         `json:"message,omitempty"`
}

// differenceJSON is one part of a value that changed.
type differenceJSON struct {
	Path   string  `json:"path"`
	Old    *string `json:"old"`
	New    *string `json:"new"`
	Remark string  `json:"remark,omitempty"`
}

// changeJSON is an effect that changed.
type changeJSON struct {
	Kind   compare.Class `json:"kind"`
	Change compare.How   `json:"change"`
	Name   string        `json:"name"`
	Old    int           `json:"old"`
	New    int           `json:"new"`
	Span   trace.SpanID  `json:"span"`
	Before string        `json:"before,omitempty"`
	placeJSON
	Differences []differenceJSON `json:"differences"`
	Scenarios   []string         `json:"scenarios"`
}

// divergenceJSON is the first place at which the two runs of some scenarios differ.
type divergenceJSON struct {
	placeJSON
	Edited      bool             `json:"edited"`
	Held        bool             `json:"held"`
	Way         compare.Way      `json:"way"`
	OldSpan     *trace.SpanID    `json:"old_span"`
	NewSpan     *trace.SpanID    `json:"new_span"`
	Text        string           `json:"text"`
	Differences []differenceJSON `json:"differences"`
	Scenarios   []string         `json:"scenarios"`
}

// newFindingJSON is a finding that only the new recording has.
type newFindingJSON struct {
	Rule  string         `json:"rule"`
	Text  string         `json:"text"`
	Spans []trace.SpanID `json:"spans"`
	placeJSON
	Scenarios []string `json:"scenarios"`
}

// listOf converts each item of a slice. The result is never nil, so that JSON has it as a list.
func listOf[T, J any](all []T, entry func(T) J) []J {
	list := make([]J, len(all))
	for i, one := range all {
		list[i] = entry(one)
	}
	return list
}

func placeEntry(f *trace.Function) placeJSON {
	if f == nil {
		return placeJSON{}
	}
	return placeJSON{f.Name, f.Location}
}

func pairName(p compare.Pair) string { return p.Scenario().Name }

func differenceEntry(d compare.Difference) differenceJSON {
	return differenceJSON{d.Path, orNull(d.Old.String()), orNull(d.New.String()), d.Remark}
}

func outcomeEntry(p compare.Pair) outcomeJSON {
	entry := outcomeJSON{Scenario: pairName(p), Suite: p.Scenario().Suite}
	if p.Old != nil {
		entry.Old = &p.Old.Outcome
	}
	if p.New != nil {
		entry.New, entry.Message = &p.New.Outcome, firstFailure(p.New).Message
	}
	return entry
}

func (a reviewWriter) divergenceEntry(p *compare.Divergence) divergenceJSON {
	entry := divergenceJSON{
		placeJSON: placeEntry(p.Function), Edited: p.Edit != nil, Held: p.Harmless, Way: p.Way, Text: a.describeDivergence(p).String(),
		Differences: listOf(p.Differences, differenceEntry), Scenarios: listOf(p.Pairs, pairName),
	}
	if p.Old != nil {
		entry.OldSpan = &p.Old.ID
	}
	if p.New != nil {
		entry.NewSpan = &p.New.ID
	}
	return entry
}

// JSON writes all of the review as one object.
func (r Review) JSON(w io.Writer) error {
	a := reviewWriter{Review: r}
	out := reviewJSON{
		Held: r.Held(), Changed: r.Changed(), Base: r.Base,
		Outcomes: append(listOf(r.Outcomes, outcomeEntry), listOf(r.Unpaired, outcomeEntry)...),
		Failing:  listOf(r.Failing, pairName),
		Effects: listOf(r.Effects, func(c *compare.Change) changeJSON {
			return changeJSON{
				c.Class, c.How, c.Name, c.Old, c.New, c.Span, c.Before, placeEntry(c.Function),
				listOf(c.Differences, differenceEntry), listOf(c.Pairs, pairName),
			}
		}),
		Divergences: listOf(r.Divergences, a.divergenceEntry),
		Findings: listOf(r.Findings, func(f *compare.Finding) newFindingJSON {
			return newFindingJSON{f.Rule, f.Text, f.Spans, placeEntry(f.Function), listOf(f.Pairs, pairName)}
		}),
		Edited: listOf(r.Edited, placeEntry),
		Uncompared: listOf(r.Uncompared, func(u *compare.Uncompared) uncomparedJSON {
			return uncomparedJSON{u.Reason, a.gap(u).head.String(), listOf(u.Pairs, pairName)}
		}),
	}
	for _, text := range r.NotCompared {
		out.Uncompared = append(out.Uncompared, uncomparedJSON{compare.Noted, text, []string{}})
	}
	out.Limits = append(listOf(out.Uncompared, func(u uncomparedJSON) string { return u.Text }), listOf(a.limits(), Text.String)...)
	out.Scenarios.Paired, out.Scenarios.Held = r.Paired, r.Same
	if r.Old.Exit != nil {
		out.Exit.Old = &r.Old.Exit.Code
	}
	if r.New.Exit != nil {
		out.Exit.New = &r.New.Exit.Code
	}
	if r.Base != "" {
		out.NotRun = listOf(r.NotRun, func(f trace.Function) placeJSON { return placeEntry(&f) })
	}
	encoder := newEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(out)
}
