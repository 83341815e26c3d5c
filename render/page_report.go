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
	// Verdict has a headline that counts the failures, or says that there were none, and then any caveats.
	Verdict []Sentence `json:"verdict,omitempty"`
	Notes   []Sentence `json:"notes,omitempty"`
	// Failed has the scenarios whose diagnoses explain the failures, and those that a symptom or --bad picked, whatever their outcome.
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
	Remarks []Sentence `json:"remarks,omitempty"`
	// Facts has a title, and then what the runtime itself reported, such as the accesses of a data race.
	Facts []Sentence `json:"facts,omitempty"`
	// TrailEnd says why Chain goes no further back.
	Chain    []CaseStep `json:"chain,omitempty"`
	TrailEnd Sentence   `json:"trailEnd,omitempty"`
	// Effects has a title, and then the scenario's writes and outgoing requests.
	Effects []Sentence `json:"effects,omitempty"`
	// Likely says that the first of the Suspects has earned that word.
	Suspects []CaseSuspect `json:"suspects,omitempty"`
	Likely   bool          `json:"likely,omitempty"`
	Findings []CaseFinding `json:"findings,omitempty"`
	// Beside has a title, and then a line for each of the calls of one function that are set side by side.
	Beside []Sentence `json:"beside,omitempty"`
	// Experiments has a title, and then sentences and the lines of a change.
	Experiments []Sentence `json:"experiments,omitempty"`
	// Counterparts has a call in a passing scenario for each suspect's call and each call of the chain that has one.
	Counterparts []CallPair `json:"counterparts,omitempty"`
	// Cited has the spans that the diagnosis mentions, by scenario. The page must include them.
	Cited map[trace.ScenarioID][]trace.SpanID `json:"-"`
}

// A CallPair is a call in a diagnosed scenario, and the passing call of the same function that is most like it.
type CallPair struct {
	Failing trace.SpanID `json:"failing"`
	Passing trace.SpanID `json:"passing"`
}

// A CaseSuspect is a suspect function with the evidence against it. Line is the line that the evidence points to, or zero.
type CaseSuspect struct {
	Function trace.FunctionID `json:"function"`
	Span     trace.SpanID     `json:"span,omitempty"`
	Line     int              `json:"line,omitempty"`
	Evidence []Sentence       `json:"evidence,omitempty"`
	// Ran has the lines of the function that the scenario ran, and Excerpt the lines that the text report would pick.
	Ran     []int         `json:"ran,omitempty"`
	Excerpt []ExcerptLine `json:"excerpt,omitempty"`
	// PassingMutation has the lines of a change with which the scenario passed.
	PassingMutation []Sentence `json:"passingMutation,omitempty"`
}

// An ExcerptLine is a line of a suspect's source. Ran says that the line's statement ran.
type ExcerptLine struct {
	Number int    `json:"number"`
	Text   string `json:"text"`
	Ran    bool   `json:"ran,omitempty"`
}

// A CaseStep is a step of the cause chain. Brief says that the call only moved a value, which the remark has, so its name is enough.
type CaseStep struct {
	Remarked
	Basis diagnose.Basis `json:"basis,omitempty"`
	Brief bool           `json:"brief,omitempty"`
}

// A CaseFinding is a rule's finding, with the first few spans that the finding is about.
type CaseFinding struct {
	Rule  string         `json:"rule"`
	Text  Sentence       `json:"text"`
	Spans []trace.SpanID `json:"spans,omitempty"`
}

// Remarked is a span with the remarks that the report makes on it.
type Remarked struct {
	Span    trace.SpanID `json:"span"`
	Remarks []Sentence   `json:"remarks,omitempty"`
}

// ReportForPage returns the report on the given scenarios, or with none given on all, as the page needs it.
func ReportForPage(r *trace.Recording, scenarios []*trace.Scenario, o Options) (*PageReport, error) {
	engine, fits, err := engineFor(r, o)
	if err != nil {
		return nil, err
	}
	a := new(PageReport)
	for _, sentence := range noteSentences(r, len(r.Notes)) {
		a.Notes = append(a.Notes, sentencesOf(sentence)...)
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
		if !engine.IsBad(s) && len(d.Findings)+len(d.Suspects) == 0 {
			continue
		}
		told := &section{Diagnosis: d, recording: r, options: o, fits: fits}
		if engine.IsBad(s) || len(d.Suspects) > 0 {
			if err := told.loadComparisons(engine); err != nil {
				return nil, err
			}
		}
		c := told.forPage(engine.IsBad(s))
		if err := c.addCounterparts(engine, d); err != nil {
			return nil, err
		}
		a.Cases = append(a.Cases, c)
	}
	if failed == nil {
		allClear := nothingWrong
		if a.Cases != nil {
			allClear = nothingFailed
		}
		verdict := verdictWithoutFailure(r, chosen, allClear)
		verdict.add(symptomMisfit(fits))
		a.Verdict = sentencesOf(verdict)
	} else {
		verdict := verdictOn(failed, fits != nil)
		if nothingFits(fits) {
			verdict.add(symptomMisfit(fits))
		}
		if chosen == nil {
			verdict.add(failureCaveats(r, failed[0]))
		}
		a.Verdict = sentencesOf(verdict)
	}
	return a, nil
}

// verdictOn counts the diagnosed scenarios. It keeps the real failures apart from the attempts that a retry made good, and from the
// scenarios that were only picked by a symptom, or else marked with --bad.
func verdictOn(diagnosed []*trace.Scenario, bySymptom bool) (verdict Text) {
	failures, picked, flaky := 0, 0, map[trace.Title]bool{}
	for _, s := range diagnosed {
		switch s.Outcome {
		case trace.Failed:
			failures++
		case trace.Flaky:
			flaky[s.Title()] = true
		default:
			picked++
		}
	}
	if failures > 0 {
		verdict.addLine(count(failures, "failure"))
	}
	if len(flaky) > 0 {
		verdict.addLine(count(len(flaky), "flaky test"), " failed and then passed on a retry")
	}
	if picked > 0 && bySymptom {
		verdict.addLine("The symptom fits ", count(picked, "scenario"), " with no recorded failure")
	} else if picked > 0 {
		verdict.addLine(count(picked, "scenario"), " marked as bad, with no recorded failure")
	}
	return verdict
}

// forPage converts the section to a [Case] for the HTML page. bad means that the scenario counts as failed.
func (s *section) forPage(bad bool) Case {
	// mostCited bounds the spans of one finding.
	const mostCited = 6
	c := Case{
		Scenario: s.Subject.ID, Message: Lines(s.Failure.Message), Where: oneLine(s.Failure.Where(), 300),
		Remarks: sentencesOf(s.remarks()), Beside: sentencesOf(s.siblings()), Experiments: sentencesOf(s.experiments()),
		Facts: sentencesOf(runtimeFacts(s.recording, s.Diagnosis, medium)), Effects: sentencesOf(s.effectList(unbounded)), Likely: s.IsLikely(),
		Cited: map[trace.ScenarioID][]trace.SpanID{},
	}
	writer := spanWriter{recording: s.recording, width: medium}
	c.TrailEnd = SentenceOf(writer.trailEnd(s.TrailEnd))
	for _, l := range writer.chain(s.Diagnosis) {
		isBrief := l.Span.Kind() == trace.Call && !showsValues(l.Step)
		c.Chain = append(c.Chain, CaseStep{Remarked{l.Span.ID(), sentencesOf(l.remark)}, l.Basis, isBrief})
	}
	for _, step := range s.Chain {
		c.cite(step.Span, step.Other, step.At.Span)
		for _, from := range step.From {
			c.cite(from.Span)
		}
		if step.Passing != nil {
			c.cite(step.Passing.Span)
		}
	}
	for rank, suspect := range s.Suspects {
		c.Suspects = append(c.Suspects, s.suspectForPage(rank))
		c.cite(suspect.Call)
	}
	if bad {
		c.Remarks = append(c.Remarks, sentencesOf(s.scopeRemark())...)
	}
	for _, f := range s.Findings {
		spans := f.Spans[:min(len(f.Spans), mostCited)]
		c.Findings = append(c.Findings, CaseFinding{oneLine(f.Rule, narrow), findingSentence(f), spans})
		for _, id := range spans {
			c.cite(s.Tree.Node(id))
		}
	}
	c.cite(s.Siblings...)
	c.cite(s.effects.Unusual...)
	c.cite(s.TrailEnd.At.Span, s.TrailEnd.Holder)
	if s.Polluter != nil {
		c.cite(s.Polluter.Call)
	}
	c.cite(s.Tree.Node(s.Failure.Span))
	return c
}

// suspectForPage returns the suspect of a rank, with the evidence against it and its source.
func (s *section) suspectForPage(rank int) CaseSuspect {
	suspect := s.Suspects[rank]
	entry := CaseSuspect{Function: suspect.Function.ID, Line: markedLine(suspect), Ran: suspect.Ran}
	sentences, lines := briefEvidence(s.Diagnosis, suspect), otherSuspectLines
	if rank == 0 {
		sentences, lines = evidence(s.Diagnosis, suspect), firstSuspectLines
	}
	for _, sentence := range sentences {
		entry.Evidence = append(entry.Evidence, SentenceOf(sentence))
	}
	if rank == 0 && s.options.Confidence != nil {
		entry.Evidence = append(entry.Evidence, sentencesOf(Line(s.options.Confidence(s.EvidenceAgainst(suspect))))...)
	}
	for _, line := range s.listing(suspect).around(suspect.Focus, suspect.Naming, lines).lines {
		entry.Excerpt = append(entry.Excerpt, ExcerptLine{line.number, Lines(line.text), line.ran})
	}
	if suspect.Call.Valid() {
		entry.Span = suspect.Call.ID()
	}
	if suspect.IsConfirmed() {
		entry.PassingMutation = sentencesOf(mutationDiff(suspect.PassingMutation))
	}
	return entry
}

// cite notes that the page must hold some spans. It skips those that are not valid.
func (c *Case) cite(nodes ...trace.Node) {
	for _, n := range nodes {
		if n.Valid() {
			c.Cited[n.Scenario()] = append(c.Cited[n.Scenario()], n.ID())
		}
	}
}

// addCounterparts finds a passing call for the calls of a diagnosis's first suspects and of its chain.
func (c *Case) addCounterparts(engine *diagnose.Engine, d *diagnose.Diagnosis) error {
	// The page holds the first mostCallees spans directly beneath a passing call, even if it has no room for that call's scenario.
	const mostSuspects, mostCallees = 10, 12
	var calls []trace.Node
	for _, suspect := range d.Suspects[:min(len(d.Suspects), mostSuspects)] {
		calls = append(calls, suspect.Call)
	}
	for _, step := range d.Chain {
		calls = append(calls, step.Span)
	}
	for i, call := range calls {
		if !call.Valid() || call.Kind() != trace.Call || call.Scenario() != c.Scenario || slices.Contains(calls[:i], call) {
			continue
		}
		passing, err := engine.Counterpart(call)
		if err != nil {
			return err
		}
		if passing != nil {
			c.Counterparts = append(c.Counterparts, CallPair{call.ID(), passing.Span.ID()})
			callees := slices.Collect(passing.Span.Children())
			c.cite(passing.Span)
			c.cite(callees[:min(len(callees), mostCallees)]...)
		}
	}
	return nil
}

// Lines makes recorded text safe to show, as [trace.Printable] does, but keeps its line breaks.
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

// CommandLine joins words into a command line, quoted for a shell.
func CommandLine(words ...string) string { return ShellWords(words) }

// A ValueHistory is what [Why] says of a value, as separate fields for the page.
type ValueHistory struct {
	// OriginPhrase says where the value came from, as the rest of a sentence that begins with the value.
	OriginPhrase Sentence     `json:"originPhrase"`
	Origin       Remarked     `json:"origin"`
	Maker        trace.SpanID `json:"maker,omitempty"`
	Line         int          `json:"line,omitempty"`
	// Inputs are the values that it may be made from, and InputsTitle says how it is related to them.
	InputsTitle string      `json:"inputsTitle,omitempty"`
	Inputs      []InputLine `json:"inputs,omitempty"`
	Went        []Remarked  `json:"went,omitempty"`
	// More counts the spans that Went leaves out.
	More int `json:"more,omitempty"`
	// Common says that the value turns up by chance, and InFailure that the failure's message has it.
	Common    bool `json:"common,omitempty"`
	InFailure bool `json:"inFailure,omitempty"`
}

// An InputLine describes a candidate input. The lines that follow it with a greater Depth are the inputs of that input.
type InputLine struct {
	Depth int      `json:"depth"`
	Text  Sentence `json:"text"`
}

// HistoryOf puts the provenance of a value into words for the page.
func HistoryOf(r *trace.Recording, p *diagnose.Provenance) ValueHistory {
	const mostStops = 10
	t, o := valueWriter{Provenance: p, recording: r}, p.Origin
	story := ValueHistory{
		Origin:       Remarked{o.Span.ID(), []Sentence{SentenceOf(t.describeUse([]diagnose.Occurrence{o.Occurrence}))}},
		OriginPhrase: SentenceOf(t.originPhrase(o)), Line: o.MakerLine, Common: p.Common, InFailure: p.Failure != nil,
	}
	if o.Maker.Valid() {
		story.Maker = o.Maker.ID()
	}
	if len(p.CandidateInputs) > 0 {
		story.InputsTitle, story.Inputs = candidateInputsTitle(p.CandidateInputs[0]), t.candidateInputLines(p.CandidateInputs, 0)
	}
	uses := t.uses()
	needed := slices.SortedStableFunc(slices.Values(uses), func(a, b *valueUse) int { return a.priority() - b.priority() })
	needed = needed[:min(len(needed), mostStops)]
	for _, use := range uses {
		if slices.Contains(needed, use) {
			story.Went = append(story.Went, Remarked{use.span.ID(), []Sentence{SentenceOf(use.remark)}})
		}
	}
	story.More = len(uses) - len(needed) + len(p.Again)
	return story
}

// candidateInputLines returns a line for each candidate input, each followed by the lines for its own inputs.
func (t valueWriter) candidateInputLines(inputs []diagnose.CandidateInput, depth int) (lines []InputLine) {
	for _, input := range inputs {
		lines = append(lines, InputLine{depth, SentenceOf(t.describeInput(input))})
		lines = append(lines, t.candidateInputLines(input.CandidateInputs, depth+1)...)
	}
	return lines
}
