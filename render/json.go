package render

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/trace"
)

// The types here are a contract with other programs: fields may be added, and nothing else.

// diagnosisJSON is one entry of `diagnose --json`.
type diagnosisJSON struct {
	Scenario string        `json:"scenario"`
	Suite    string        `json:"suite,omitempty"`
	Outcome  trace.Outcome `json:"outcome"`
	Flaky    bool          `json:"flaky,omitempty"`
	Failure  *failureJSON  `json:"failure"`
	Suspects []suspectJSON `json:"suspects"`
	Chain    []stepJSON    `json:"chain"`
	Findings []findingJSON `json:"findings"`
	Rerun    *rerunJSON    `json:"rerun,omitempty"`
}

// rerunJSON is what happened when a failed test was run again.
type rerunJSON struct {
	Result trace.Rerun   `json:"result"`
	After  []trace.Title `json:"after,omitempty"`
	Text   []string      `json:"text"`
}

// experimentJSON is a suspect's passing mutation.
type experimentJSON struct {
	Confirmed bool     `json:"confirmed"`
	Force     string   `json:"force"`
	Line      int      `json:"line"`
	Old       []string `json:"old,omitzero"`
	New       []string `json:"new,omitzero"`
}

// failureJSON is a failure's message and place.
type failureJSON struct {
	Message string `json:"message"`
	trace.Location
}

// suspectJSON is one suspect function, with its score and the sentences of its evidence.
type suspectJSON struct {
	Function     string       `json:"function"`
	File         string       `json:"file"`
	Line         int          `json:"line"`
	Score        float64      `json:"score"`
	Likely       bool         `json:"likely,omitempty"`
	Evidence     []string     `json:"evidence"`
	EvidenceLine int          `json:"evidence_line,omitempty"`
	Span         trace.SpanID `json:"span,omitempty"`

	Experiment *experimentJSON `json:"experiment,omitempty"`
}

// stepJSON is one link of the cause chain.
type stepJSON struct {
	Span  trace.SpanID   `json:"span"`
	Text  string         `json:"text"`
	Basis diagnose.Basis `json:"basis"`
}

type findingJSON struct {
	Rule  string         `json:"rule"`
	Spans []trace.SpanID `json:"spans"`
	Text  string         `json:"text"`
}

// newEncoder returns a JSON encoder that leaves <, > and & unescaped.
func newEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder
}

// DiagnosesJSON writes an entry for each failed or bad scenario among the given ones, or with none given, among all. Entries follow
// for every other scenario that has a finding, and for a script that has suspects.
func DiagnosesJSON(w io.Writer, r *trace.Recording, scenarios []*trace.Scenario, o Options) error {
	engine, fits, err := engineFor(r, o)
	if err != nil {
		return err
	}
	all := reportedScenarios(engine, scenarios)
	if scenarios == nil && nothingFits(fits) {
		all = nil
	}
	if scenarios == nil {
		all = slices.Concat(all, slices.DeleteFunc(slices.Clone(r.Scenarios), engine.IsBad))
	}
	entries, script := []diagnosisJSON{}, engine.Script()
	for _, s := range all {
		explain := engine.Diagnose
		if s == script && !engine.IsBad(s) {
			explain = engine.Examine
		}
		d, err := explain(s)
		if err != nil {
			return err
		}
		if engine.IsBad(s) || len(d.Findings)+len(d.Suspects) > 0 {
			entries = append(entries, diagnosisEntry(r, d))
		}
	}
	document := map[string]any{"diagnoses": entries}
	if fits != nil {
		document["symptom"] = symptomEntry(fits)
	}
	dump, err := engine.ThreadDump(scenarios)
	if err != nil {
		return err
	}
	if dump != nil {
		document["threads"] = threadsEntries(r, dump)
	}
	if unknown := unknownOutcomes(r); unknown != nil {
		document["unknown"] = unknown
	}
	if lines := limitations(r, math.MaxInt); lines != nil {
		document["notes"] = lines
	}
	return newEncoder(w).Encode(document)
}

// unknownOutcomes names the scenarios whose results were not seen, since having no diagnosis does not mean that they passed.
func unknownOutcomes(r *trace.Recording) (names []string) {
	for _, s := range r.Scenarios {
		if s.Outcome == trace.Undetermined {
			names = append(names, s.Name)
		}
	}
	return names
}

// diagnosisEntry converts a diagnosis to its JSON form.
func diagnosisEntry(r *trace.Recording, d *diagnose.Diagnosis) diagnosisJSON {
	entry := diagnosisJSON{
		Scenario: d.Scenario.Name, Suite: d.Scenario.Suite, Outcome: d.Scenario.Outcome, Flaky: d.Scenario.Outcome == trace.Flaky,
		Suspects: []suspectJSON{}, Chain: []stepJSON{}, Findings: []findingJSON{},
	}
	if d.Failure.Message != "" {
		entry.Failure = &failureJSON{d.Failure.Message, d.Failure.Location}
	}
	if d.ExperimentResult != nil {
		entry.Rerun = &rerunJSON{d.ExperimentResult.Rerun, d.ExperimentResult.After, experimentSentences(d)}
	}
	for rank, s := range d.Suspects {
		suspect := suspectJSON{
			Function: s.Function.Name, File: s.Function.File, Line: s.Function.Line,
			Score: s.Score, Likely: rank == 0 && d.IsLikely(), Evidence: evidence(d, s), EvidenceLine: markedLine(s),
		}
		if s.Call.Valid() {
			suspect.Span = s.Call.ID()
		}
		if mutation := s.PassingMutation; mutation != nil {
			suspect.Experiment = &experimentJSON{mutation.Holds(), mutation.Force, mutation.Line, mutation.Old, mutation.New}
		}
		entry.Suspects = append(entry.Suspects, suspect)
	}
	for _, l := range (spanWriter{recording: r, width: medium}).chain(d) {
		entry.Chain = append(entry.Chain, stepJSON{l.Span.ID(), l.line().String(), l.Basis})
	}
	for _, f := range d.Findings {
		entry.Findings = append(entry.Findings, findingJSON{f.Rule, f.Spans, f.Text})
	}
	return entry
}

// spanJSON is one span in the JSONL export, and in the JSON of find and why.
type spanJSON struct {
	ID       trace.SpanID  `json:"id"`
	Parent   *trace.SpanID `json:"parent"`
	Scenario string        `json:"scenario"`
	Kind     trace.Kind    `json:"kind"`
	Name     string        `json:"name"`
	File     *string       `json:"file"`
	Line     *int          `json:"line"`
	Args     fieldsJSON    `json:"args"`
	Result   *string       `json:"result"`
	Error    *string       `json:"error"`

	ScenarioID trace.ScenarioID  `json:"scenario_id"`
	Process    trace.ProcessID   `json:"process"`
	Thread     uint64            `json:"thread"`
	Start      int64             `json:"start_ns"`
	Duration   *int64            `json:"duration_ns"`
	Ending     string            `json:"ending"`
	Unreadable string            `json:"unreadable,omitempty"`
	Attributes fieldsJSON        `json:"attributes,omitempty"`
	Payload    fieldsJSON        `json:"payload,omitempty"`
	Caught     []string          `json:"caught,omitempty"`
	Folded     map[string]uint64 `json:"folded,omitempty"`
	Changed    fieldsJSON        `json:"changed,omitempty"`
	Steps      []lineJSON        `json:"steps,omitempty"`
	Links      []trace.SpanID    `json:"links,omitempty"`
}

// fieldsJSON is an object of rendered values, in their own order.
type fieldsJSON []trace.Field

func (fields fieldsJSON) MarshalJSON() ([]byte, error) {
	var object bytes.Buffer
	encoder := newEncoder(&object)
	object.WriteByte('{')
	for i, f := range fields {
		if i > 0 {
			object.WriteByte(',')
		}
		// Strings always encode.
		_ = encoder.Encode(f.Name)
		object.WriteByte(':')
		_ = encoder.Encode(f.Value.String())
	}
	object.WriteByte('}')
	return object.Bytes(), nil
}

// orNull returns nil for a zero value.
func orNull[T comparable](v T) *T {
	if v == *new(T) {
		return nil
	}
	return &v
}

var endings = map[trace.Ending]string{
	trace.Running: "running", trace.Returned: "returned", trace.Threw: "threw", trace.Abandoned: "abandoned", trace.Unseen: "unseen",
}

// JSONL writes one object for each span, parents first.
func JSONL(w io.Writer, r *trace.Recording) error {
	buffered := bufio.NewWriter(w)
	encoder := newEncoder(buffered)
	for _, s := range r.Scenarios {
		tree, err := r.Tree(s.ID)
		if err != nil {
			return err
		}
		for n := range tree.All() {
			if err := encoder.Encode(spanEntry(r, s, n)); err != nil {
				return err
			}
		}
	}
	return buffered.Flush()
}

// spanEntry converts a span of a scenario to its JSON form.
func spanEntry(r *trace.Recording, s *trace.Scenario, n trace.Node) spanJSON {
	f := r.Function(n.Function())
	where := f.Location
	if n.Kind() != trace.Call && n.CallLine() != 0 && n.Parent().Valid() {
		where = trace.Location{File: r.Function(n.Parent().Function()).File, Line: n.CallLine()}
	}
	entry := spanJSON{
		ID: n.ID(), Parent: orNull(n.ParentID()), Scenario: s.Name, Kind: n.Kind(), Name: n.Name(),
		File: orNull(where.File), Line: orNull(where.Line), Args: n.Args(),
		Result:     orNull(strings.TrimSpace(n.Result().String() + " " + n.Attribute(trace.ResponseBody).String())),
		ScenarioID: s.ID, Process: n.Process(), Thread: n.Thread(), Start: int64(n.Start()), Ending: endings[n.Ending()],
		Unreadable: f.Blind, Attributes: n.Attributes(), Payload: n.Payload(), Changed: changes(n.Changed()), Steps: stepsJSON(n.Steps()),
		Links: n.Links(),
	}
	if n.HasError() {
		entry.Error = new(n.Error().String())
	}
	if n.Ending() != trace.Running {
		entry.Duration = new(int64(n.End() - n.Start()))
	}
	for _, caught := range n.Caught() {
		entry.Caught = append(entry.Caught, caught.String())
	}
	for _, fold := range n.Folded() {
		if entry.Folded == nil {
			entry.Folded = map[string]uint64{}
		}
		entry.Folded[r.Function(fold.Function).Name] += fold.Calls
	}
	return entry
}
