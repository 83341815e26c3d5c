package render

import (
	"io"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/trace"
)

// The types here are a contract with other programs: fields may be added, and nothing else.

// provenanceJSON is the output of `why --json`.
type provenanceJSON struct {
	Value     string               `json:"value"`
	Found     bool                 `json:"found"`
	Scenario  *string              `json:"scenario"`
	Origin    *originJSON          `json:"origin"`
	MadeFrom  []candidateInputJSON `json:"made_from"`
	Went      []occurrenceJSON     `json:"went"`
	Again     []originJSON         `json:"made_again"`
	Earlier   *occurrenceJSON      `json:"earlier"`
	InFailure bool                 `json:"in_failure"`
	Elsewhere []string             `json:"other_scenarios"`
	Near      []occurrenceJSON     `json:"near"`
	Unkept    uint64               `json:"unkept_calls"`
}

// occurrenceJSON is one place at which a span had the value.
type occurrenceJSON struct {
	Span      trace.SpanID       `json:"span"`
	Scenario  string             `json:"scenario"`
	Kind      trace.Kind         `json:"kind"`
	Name      string             `json:"name"`
	Process   trace.ProcessID    `json:"process"`
	Thread    uint64             `json:"thread"`
	Direction diagnose.Direction `json:"passage"`
	Path      string             `json:"path"`
	Value     string             `json:"value"`
	Inside    bool               `json:"inside"`
}

// originJSON is the occurrence at which a value first appeared.
type originJSON struct {
	How diagnose.OriginKind `json:"how"`
	occurrenceJSON
	Maker *spanJSON `json:"maker"`
	trace.Location
	Text string `json:"text"`
}

// candidateInputJSON is another value from which a value may have been made.
type candidateInputJSON struct {
	occurrenceJSON
	Tie      diagnose.Tie         `json:"tie"`
	Equation string               `json:"equation,omitempty"`
	Origin   originJSON           `json:"origin"`
	MadeFrom []candidateInputJSON `json:"made_from"`
}

// WhyJSON writes all that [Why] would show, with nothing folded or left out.
func WhyJSON(w io.Writer, r *trace.Recording, scenarios []*trace.Scenario, typed string) error {
	p, err := diagnose.New(r).Why(scenarios, typed)
	if err != nil {
		return err
	}
	t := valueWriter{Provenance: p, recording: r}
	entry := provenanceJSON{
		Value: typed, Found: p.Scenario != nil, InFailure: p.Failure != nil, Unkept: p.Unkept,
		MadeFrom: listOf(p.CandidateInputs, t.candidateInputEntry), Again: listOf(p.Again, t.originEntry),
		Went: listOf(p.Later, t.occurrenceEntry), Near: listOf(p.Near, t.occurrenceEntry),
		Elsewhere: listOf(p.Elsewhere, func(s *trace.Scenario) string { return s.Name }),
	}
	if entry.Found {
		entry.Scenario, entry.Origin = &p.Scenario.Name, new(t.originEntry(p.Origin))
	}
	if p.Earlier != nil {
		entry.Earlier = new(t.occurrenceEntry(*p.Earlier))
	}
	return newEncoder(w).Encode(entry)
}

func (t valueWriter) occurrenceEntry(s diagnose.Occurrence) occurrenceJSON {
	n := s.Span
	return occurrenceJSON{
		n.ID(), t.recording.Scenario(n.Scenario()).Name, n.Kind(), n.Name(), n.Process(), n.Thread(),
		s.Direction, s.Path, s.Value.String(), s.Inside,
	}
}

func (t valueWriter) originEntry(o diagnose.Origin) originJSON {
	entry := originJSON{
		How: o.OriginKind, occurrenceJSON: t.occurrenceEntry(o.Occurrence), Location: t.makerLocation(o),
		Text: Phrase("It ", t.originPhrase(o), ".").String(),
	}
	if o.Maker.Valid() {
		entry.Maker = new(spanEntry(t.recording, t.recording.Scenario(o.Maker.Scenario()), o.Maker))
	}
	return entry
}

func (t valueWriter) candidateInputEntry(one diagnose.CandidateInput) candidateInputJSON {
	return candidateInputJSON{
		t.occurrenceEntry(one.Occurrence), one.Tie, one.Equation, t.originEntry(one.Origin), listOf(one.CandidateInputs, t.candidateInputEntry),
	}
}
