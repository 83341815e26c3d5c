package render

import (
	"slices"
	"strings"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/trace"
)

// A PageReport has the sentences of a [Report] as separate fields, for the HTML page to lay out. Only the page reads its JSON.
type PageReport struct {
	// Verdict is what the report says where nothing failed.
	Verdict []string `json:"verdict,omitempty"`
	Notes   []string `json:"notes,omitempty"`
	// Failed has the scenarios whose diagnoses explain the failures.
	Failed []trace.ScenarioID `json:"failed,omitempty"`
	// Cases has the diagnoses of the first failures, and then of each other scenario that has a finding or a suspect.
	Cases []Case `json:"cases,omitempty"`
}

// A Case is the diagnosis of one scenario, in sentences.
type Case struct {
	Scenario trace.ScenarioID `json:"scenario"`
	Message  string           `json:"message,omitempty"`
	Where    string           `json:"where,omitempty"`
	// Remarks are about the diagnosis as a whole.
	Remarks  []string      `json:"remarks,omitempty"`
	Suspects []CaseSuspect `json:"suspects,omitempty"`
	Chain    []Remarked    `json:"chain,omitempty"`
	Findings []CaseFinding `json:"findings,omitempty"`
	// Beside has a title, and then a line for each of the calls of one function that are set side by side.
	Beside []string `json:"beside,omitempty"`
	// Experiments has a title, and then sentences and the lines of a change.
	Experiments []string `json:"experiments,omitempty"`
	// Cited has the spans that the diagnosis mentions, by scenario. The page must include them.
	Cited map[trace.ScenarioID][]trace.SpanID `json:"-"`
}

// A CaseSuspect is a suspect function with the evidence against it. Line is the line that the evidence points to, or zero.
type CaseSuspect struct {
	Function trace.FunctionID `json:"function"`
	Span     trace.SpanID     `json:"span,omitempty"`
	Line     int              `json:"line,omitempty"`
	Evidence []string         `json:"evidence,omitempty"`
	// PassingMutation has the lines of a change with which the scenario passed.
	PassingMutation []string `json:"passingMutation,omitempty"`
}

// A CaseFinding is a rule's finding, with the first few spans that the finding is about.
type CaseFinding struct {
	Rule  string         `json:"rule"`
	Text  string         `json:"text"`
	Spans []trace.SpanID `json:"spans,omitempty"`
}

// Remarked is a span with the remarks that the report makes on it.
type Remarked struct {
	Span    trace.SpanID `json:"span"`
	Remarks []string     `json:"remarks,omitempty"`
}

// ReportForPage returns the report on the given scenarios, or with none given on all, as the page needs it.
func ReportForPage(r *trace.Recording, scenarios []*trace.Scenario, o Options) (*PageReport, error) {
	engine, fits, err := engineFor(r, o)
	if err != nil {
		return nil, err
	}
	a := new(PageReport)
	for _, sentence := range noteSentences(r, len(r.Notes)) {
		a.Notes = append(a.Notes, plainLines(sentence)...)
	}
	failed := failedAmong(engine, scenarios)
	for _, s := range failed {
		a.Failed = append(a.Failed, s.ID)
	}
	chosen := scenarios
	if len(scenarios) == 0 {
		scenarios = r.Scenarios
	}
	script := engine.Script()
	for _, s := range slices.Concat(failed[:min(len(failed), mostDiagnosed)], slices.DeleteFunc(slices.Clone(scenarios), engine.IsBad)) {
		explain := engine.Diagnose
		if s == script && failed == nil {
			explain = engine.Examine
		}
		d, err := explain(s)
		if err != nil {
			return nil, err
		}
		if engine.IsBad(s) || len(d.Findings)+len(d.Suspects) > 0 {
			a.Cases = append(a.Cases, (&section{Diagnosis: d, recording: r, options: o, fits: fits}).forPage(engine.IsBad(s)))
		}
	}
	if failed == nil {
		allClear := nothingWrong
		if a.Cases != nil {
			allClear = nothingFailed
		}
		verdict := verdictWithoutFailure(r, chosen, allClear)
		verdict.add(symptomMisfit(fits))
		a.Verdict = plainLines(verdict)
	} else if i := slices.IndexFunc(failed, isFlaky); i >= 0 {
		a.Verdict = plainLines(Phrase(flakyVerdict(i, failed[i:]), failureCaveats(r, failed[0])))
	}
	return a, nil
}

// flakyVerdict counts the real failures apart from the attempts that a retry made good.
func flakyVerdict(failures int, flaky []*trace.Scenario) Text {
	tests := map[trace.Title]bool{}
	for _, s := range flaky {
		tests[s.Title()] = true
	}
	verdict := Line(count(len(tests), "flaky test"), " failed and then passed on a retry")
	if failures > 0 {
		return Phrase(Line(count(failures, "failure")), verdict)
	}
	return verdict
}

// forPage returns the section as the page needs it. bad means that the scenario counts as failed.
func (s *section) forPage(bad bool) Case {
	// mostCited bounds the spans of one finding.
	const mostCited = 6
	c := Case{
		Scenario: s.Subject.ID, Message: Lines(s.Failure.Message), Where: oneLine(s.Failure.Where(), 300),
		Remarks: plainLines(s.remarks()), Beside: plainLines(s.siblings()), Experiments: plainLines(s.experiments()),
		Cited: map[trace.ScenarioID][]trace.SpanID{},
	}
	cite := func(nodes ...trace.Node) {
		for _, n := range nodes {
			if n.Valid() {
				c.Cited[n.Scenario()] = append(c.Cited[n.Scenario()], n.ID())
			}
		}
	}
	for _, l := range (spanWriter{recording: s.recording, width: medium}).chain(s.Diagnosis) {
		c.Chain = append(c.Chain, Remarked{l.Span.ID(), []string{l.remark.String()}})
	}
	for _, step := range s.Chain {
		cite(step.Span, step.Other, step.At.Span)
		for _, from := range step.From {
			cite(from.Span)
		}
		if step.Passing != nil {
			cite(step.Passing.Span)
		}
	}
	for _, suspect := range s.Suspects {
		entry := CaseSuspect{Function: suspect.Function.ID, Line: markedLine(suspect), Evidence: evidence(s.Diagnosis, suspect)}
		cite(suspect.Call)
		if suspect.Call.Valid() {
			entry.Span = suspect.Call.ID()
		}
		if suspect.IsConfirmed() {
			entry.PassingMutation = plainLines(mutationDiff(suspect.PassingMutation))
		}
		c.Suspects = append(c.Suspects, entry)
	}
	if c.Suspects != nil && s.options.Confidence != nil {
		if sentence := s.options.Confidence(s.EvidenceAgainst(s.Suspects[0])); sentence != "" {
			c.Suspects[0].Evidence = append(c.Suspects[0].Evidence, sentence)
		}
	}
	if bad {
		c.Remarks = append(c.Remarks, plainLines(s.scopeRemark())...)
	}
	for _, f := range s.Findings {
		spans := f.Spans[:min(len(f.Spans), mostCited)]
		c.Findings = append(c.Findings, CaseFinding{oneLine(f.Rule, narrow), oneLine(f.Text, 500), spans})
		for _, id := range spans {
			cite(s.Tree.Node(id))
		}
	}
	cite(s.Siblings...)
	cite(s.Tree.Node(s.Failure.Span))
	return c
}

// Lines is [trace.Printable] for recorded text that keeps its line breaks.
func Lines(text string) string {
	lines := strings.Split(strings.ReplaceAll(text, "\t", "    "), "\n")
	for i, line := range lines {
		lines[i] = trace.Printable(strings.TrimRight(line, " \r"))
	}
	return strings.Trim(strings.Join(lines, "\n"), "\n")
}

// Nearest orders a tree's spans as a report would keep them: the anchors first, and then the spans that are nearest to them.
func Nearest(r *trace.Recording, tree *trace.Tree, anchors []trace.Node) []trace.Node {
	return treeView{recording: r, tree: tree, anchors: anchors}.rank(tree.Len() * shortestLine).first
}

// Outcome returns the words in which a tree shows how a span ended. If result is true, the words are to be followed by the span's
// result, which the page draws itself.
func Outcome(r *trace.Recording, s trace.Span) (words string, result bool) {
	s.Changed, s.Caught = nil, nil
	rows := len(s.Result.Items) + s.Result.More
	switch plain := s.Ending == trace.Returned && (s.Error == nil || s.Kind == trace.Call) && s.Result.Kind != trace.Absent; {
	case plain && !kinds.Named(s.Kind).HasRows:
		return "->", true
	case plain && s.Result.Kind == trace.List && rows > 0:
		return "-> " + count(rows, "row"), true
	}
	return strings.TrimSpace(spanWriter{recording: r, width: medium}.outcome(&s).String()), false
}

// OverBudget names the calls that the budget left out beneath a span, or returns "".
func OverBudget(r *trace.Recording, s *trace.Span) string {
	return spanWriter{recording: r}.folds(s.Folded)
}

// CommandLine returns words as a shell reads them back.
func CommandLine(words ...string) string { return ShellWords(words) }

// A ValueHistory is what [Why] says of a value, as separate fields for the page.
type ValueHistory struct {
	// OriginPhrase says where the value came from, as the rest of a sentence that begins with the value.
	OriginPhrase string       `json:"originPhrase"`
	Origin       Remarked     `json:"origin"`
	Maker        trace.SpanID `json:"maker,omitempty"`
	Line         int          `json:"line,omitempty"`
	// Made has a title, and then the candidate inputs as indented lines.
	Made []string   `json:"made,omitempty"`
	Went []Remarked `json:"went,omitempty"`
	// More counts the spans that Went leaves out.
	More int `json:"more,omitempty"`
	// Common says that the value turns up by chance, and InFailure that the failure's message has it.
	Common    bool `json:"common,omitempty"`
	InFailure bool `json:"inFailure,omitempty"`
}

// HistoryOf puts the provenance of a value into words for the page.
func HistoryOf(r *trace.Recording, p *diagnose.Provenance) ValueHistory {
	const mostStops = 10
	t, o := valueWriter{Provenance: p, recording: r}, p.Origin
	story := ValueHistory{
		OriginPhrase: t.originPhrase(o).String(), Origin: Remarked{o.Span.ID(), []string{t.describeUse([]diagnose.Occurrence{o.Occurrence})}},
		Line: o.MakerLine, Common: p.Common, InFailure: p.Failure != nil,
	}
	if o.Maker.Valid() {
		story.Maker = o.Maker.ID()
	}
	if len(p.CandidateInputs) > 0 {
		story.Made = append([]string{candidateInputsTitle(p.CandidateInputs[0])}, t.candidateInputLines(p.CandidateInputs, "")...)
	}
	uses := t.uses()
	needed := slices.SortedStableFunc(slices.Values(uses), func(a, b *valueUse) int { return a.priority() - b.priority() })
	needed = needed[:min(len(needed), mostStops)]
	for _, use := range uses {
		if slices.Contains(needed, use) {
			story.Went = append(story.Went, Remarked{use.span.ID(), []string{use.remark}})
		}
	}
	story.More = len(uses) - len(needed) + len(p.Again)
	return story
}

// candidateInputLines returns a line for each candidate input, indented by one space for each level.
func (t valueWriter) candidateInputLines(inputs []diagnose.CandidateInput, indent string) (lines []string) {
	for _, input := range inputs {
		lines = append(lines, indent+t.describeInput(input).String())
		lines = append(lines, t.candidateInputLines(input.CandidateInputs, indent+" ")...)
	}
	return lines
}
