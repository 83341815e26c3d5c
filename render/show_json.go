package render

import (
	"io"
	"slices"

	"github.com/rootline/rootline/trace"
)

// showJSON is the output of `show --json`. Function and File are null for an effect that no recorded call made.
type showJSON struct {
	Function *string          `json:"function"`
	File     *string          `json:"file"`
	Line     *int             `json:"line"`
	Effect   *shownEffectJSON `json:"effect"`
	Source   []sourceLineJSON `json:"source"`
	scenarioCallsJSON
	Passing *scenarioCallsJSON `json:"passing"`
}

// sourceLineJSON is one line of a function. Ran and RanInPassing say that its statement was seen to run in each main call.
type sourceLineJSON struct {
	Line         int    `json:"line"`
	Text         string `json:"text"`
	Ran          bool   `json:"ran"`
	RanInPassing bool   `json:"ran_in_passing"`
}

// scenarioCallsJSON is what one scenario did with the function. Span is the main call.
type scenarioCallsJSON struct {
	Scenario string          `json:"scenario"`
	Outcome  trace.Outcome   `json:"scenario_outcome"`
	Span     *trace.SpanID   `json:"span"`
	Calls    []shownCallJSON `json:"calls"`
	Unkept   uint64          `json:"unkept_calls"`
}

// shownCallJSON is a call with the lines that it was seen to run. EveryLine says that no other line ran.
type shownCallJSON struct {
	spanJSON
	Lines     []int             `json:"lines"`
	EveryLine bool              `json:"every_line"`
	Effects   []shownEffectJSON `json:"effects"`
}

// shownEffectJSON is an effect with the values that it sent. They are a list, since a statement can name a column twice.
type shownEffectJSON struct {
	spanJSON
	Values []namedValueJSON `json:"values"`
}

type namedValueJSON struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// ShowJSON writes what [Show] is about, with every call and effect.
func ShowJSON(w io.Writer, r *trace.Recording, scenarios []*trace.Scenario, typed string) error {
	s, err := findSubject(r, scenarios, typed)
	if err != nil {
		return err
	}
	shown := showJSON{Source: s.sourceEntries(), scenarioCallsJSON: s.callEntries(s.own)}
	if s.function != nil {
		shown.Function, shown.File, shown.Line = &s.function.Name, orNull(s.function.File), orNull(s.function.Line)
	}
	if s.effect.Valid() {
		shown.Effect = new(s.effectEntry(s.own.scenario, s.effect))
	}
	if s.passing.scenario != nil {
		shown.Passing = new(s.callEntries(s.passing))
	}
	return newEncoder(w).Encode(shown)
}

// sourceEntries converts the function's source lines to JSON, each with whether it ran.
func (s *showSubject) sourceEntries() []sourceLineJSON {
	entries := []sourceLineJSON{}
	if s.function == nil || s.recording.Source(s.function.ID) == nil {
		return entries
	}
	source := s.recording.Source(s.function.ID)
	ran, ranInPassing := s.mainLines(s.own), s.mainLines(s.passing)
	for i, text := range source.Lines {
		line := source.Line + i
		entries = append(entries, sourceLineJSON{line, text, slices.Contains(ran, line), slices.Contains(ranInPassing, line)})
	}
	return entries
}

// callEntries converts one scenario's calls of the function to JSON, each with its lines and effects.
func (s *showSubject) callEntries(c scenarioCalls) scenarioCallsJSON {
	entries := scenarioCallsJSON{Scenario: c.scenario.Name, Outcome: c.scenario.Outcome, Calls: []shownCallJSON{}, Unkept: c.coverage.Folded}
	if c.scenario.Trimmed {
		entries.Unkept = c.coverage.Calls
	}
	if c.main.Valid() {
		entries.Span = new(c.main.ID())
	}
	for _, call := range c.calls {
		entry := shownCallJSON{
			spanJSON: spanEntry(s.recording, c.scenario, call), Lines: append([]int{}, s.linesOf(call).lines...),
			EveryLine: s.linesOf(call).isComplete, Effects: []shownEffectJSON{},
		}
		for _, n := range effectsOf(call) {
			entry.Effects = append(entry.Effects, s.effectEntry(c.scenario, n))
		}
		entries.Calls = append(entries.Calls, entry)
	}
	return entries
}

func (s *showSubject) effectEntry(scenario *trace.Scenario, n trace.Node) shownEffectJSON {
	entry := shownEffectJSON{spanEntry(s.recording, scenario, n), []namedValueJSON{}}
	for _, f := range sentValues(n) {
		entry.Values = append(entry.Values, namedValueJSON{f.Name, f.Value.String()})
	}
	return entry
}
