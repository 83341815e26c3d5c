package render

import (
	"io"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/trace"
)

// The types here are a contract with other programs: fields may be added, and nothing else.

type provenanceJSON struct {
	Value     string           `json:"value"`
	Found     bool             `json:"found"`
	Scenario  *string          `json:"scenario"`
	Origin    *originJSON      `json:"origin"`
	MadeFrom  []ingredientJSON `json:"made_from"`
	Went      []sightingJSON   `json:"went"`
	Again     []originJSON     `json:"made_again"`
	Earlier   *sightingJSON    `json:"earlier"`
	InFailure bool             `json:"in_failure"`
	Elsewhere []string         `json:"other_scenarios"`
	Near      []sightingJSON   `json:"near"`
	Unkept    uint64           `json:"unkept_calls"`
}

type sightingJSON struct {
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

type originJSON struct {
	How diagnose.OriginKind `json:"how"`
	sightingJSON
	Maker *spanJSON `json:"maker"`
	trace.Location
	Text string `json:"text"`
}

type ingredientJSON struct {
	sightingJSON
	Tie      diagnose.Tie     `json:"tie"`
	Equation string           `json:"equation,omitempty"`
	Origin   originJSON       `json:"origin"`
	MadeFrom []ingredientJSON `json:"made_from"`
}

// WhyJSON writes all that [Why] would tell, with nothing folded or left out.
func WhyJSON(w io.Writer, r *trace.Recording, scenarios []*trace.Scenario, typed string) error {
	p, err := diagnose.New(r).Why(scenarios, typed)
	if err != nil {
		return err
	}
	t := valueTale{Provenance: p, recording: r}
	entry := provenanceJSON{
		Value: typed, Found: p.Scenario != nil, InFailure: p.Failure != nil, Unkept: p.Unkept,
		MadeFrom: entriesOf(p.CandidateInputs, t.ingredientEntry), Again: entriesOf(p.Again, t.originEntry),
		Went: entriesOf(p.Later, t.sightingEntry), Near: entriesOf(p.Near, t.sightingEntry),
		Elsewhere: entriesOf(p.Elsewhere, func(s *trace.Scenario) string { return s.Name }),
	}
	if entry.Found {
		entry.Scenario, entry.Origin = &p.Scenario.Name, new(t.originEntry(p.Origin))
	}
	if p.Earlier != nil {
		entry.Earlier = new(t.sightingEntry(*p.Earlier))
	}
	return newEncoder(w).Encode(entry)
}

// entriesOf never returns nil, so that a list is never null.
func entriesOf[T, E any](all []T, entry func(T) E) []E {
	entries := make([]E, len(all))
	for i, one := range all {
		entries[i] = entry(one)
	}
	return entries
}

func (t valueTale) sightingEntry(s diagnose.Occurrence) sightingJSON {
	n := s.Span
	return sightingJSON{
		n.ID(), t.recording.Scenario(n.Scenario()).Name, n.Kind(), n.Name(), n.Process(), n.Thread(), s.Direction, s.Path, s.Value.String(), s.Inside,
	}
}

func (t valueTale) originEntry(o diagnose.Origin) originJSON {
	entry := originJSON{How: o.OriginKind, sightingJSON: t.sightingEntry(o.Occurrence), Location: t.place(o), Text: "It " + t.birth(o) + "."}
	if o.Maker.Valid() {
		entry.Maker = new(spanEntry(t.recording, t.recording.Scenario(o.Maker.Scenario()), o.Maker))
	}
	return entry
}

func (t valueTale) ingredientEntry(one diagnose.CandidateInput) ingredientJSON {
	return ingredientJSON{
		t.sightingEntry(one.Occurrence), one.Tie, one.Equation, t.originEntry(one.Origin), entriesOf(one.CandidateInputs, t.ingredientEntry),
	}
}
