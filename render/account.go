package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/trace"
)

// An Account has the sentences of a [Report] apart, for a layout other than the terminal's. Its JSON is for the page alone.
type Account struct {
	// Verdict is what the report says where nothing failed.
	Verdict []string `json:"verdict,omitempty"`
	Notes   []string `json:"notes,omitempty"`
	// Failed has the scenarios that account for the failures.
	Failed []trace.ScenarioID `json:"failed,omitempty"`
	// Cases has the first of those, and then each other scenario of which there is something to say.
	Cases []Case `json:"cases,omitempty"`
}

// A Case is one diagnosis in words.
type Case struct {
	Scenario trace.ScenarioID `json:"scenario"`
	Message  string           `json:"message,omitempty"`
	Where    string           `json:"where,omitempty"`
	// Remarks are about the diagnosis as a whole.
	Remarks  []string      `json:"remarks,omitempty"`
	Suspects []CaseSuspect `json:"suspects,omitempty"`
	Chain    []Remarked    `json:"chain,omitempty"`
	Findings []CaseFinding `json:"findings,omitempty"`
	// Beside has a title, and then a line for each of some calls of one function.
	Beside []string `json:"beside,omitempty"`
	// Experiments has a title, and then sentences and the lines of a change.
	Experiments []string `json:"experiments,omitempty"`
	// Cited has the spans that all this is about, by their scenarios.
	Cited map[trace.ScenarioID][]trace.SpanID `json:"-"`
}

// A CaseSuspect is a function with the evidence against it, which is about Line if that is set.
type CaseSuspect struct {
	Function trace.FunctionID `json:"function"`
	Span     trace.SpanID     `json:"span,omitempty"`
	Line     int              `json:"line,omitempty"`
	Evidence []string         `json:"evidence,omitempty"`
	// PassingMutation has the lines of a change with which the scenario passed.
	PassingMutation []string `json:"cure,omitempty"`
}

// A CaseFinding is a rule's claim.
type CaseFinding struct {
	Rule  string         `json:"rule"`
	Text  string         `json:"text"`
	Spans []trace.SpanID `json:"spans,omitempty"`
}

// Remarked is a span with what is said of it.
type Remarked struct {
	Span    trace.SpanID `json:"span"`
	Remarks []string     `json:"remarks,omitempty"`
}

// Explain returns the account of some scenarios, or with none given, of all.
func Explain(r *trace.Recording, scenarios []*trace.Scenario, o Options) (*Account, error) {
	engine, fits, err := ask(r, o)
	if err != nil {
		return nil, err
	}
	a := &Account{Notes: linesOf(strings.ReplaceAll("\n"+notes(r, len(r.Notes)), "\nNote: ", "\n"))}
	failed := failedAmong(engine, scenarios)
	for _, s := range failed {
		a.Failed = append(a.Failed, s.ID)
	}
	verdict := summary(r) + mostlyOutside(r)
	if len(scenarios) > 0 {
		verdict = summaryOf(scenarios[0])
	} else {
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
			a.Cases = append(a.Cases, (&section{Diagnosis: d, recording: r, options: o, fits: fits}).inParts(engine.IsBad(s)))
		}
	}
	if failed == nil {
		if a.Cases != nil {
			verdict = strings.Replace(verdict, nothingWrong, nothingFailed, 1)
		}
		if engine.Symptom != "" {
			verdict += "No scenario has any of the symptom's words or values."
		}
		a.Verdict = linesOf(verdict)
	} else if i := slices.IndexFunc(failed, isFlaky); i >= 0 {
		a.Verdict = linesOf(flakyVerdict(i, failed[i:]) + besideFailures(r, failed[0]))
	}
	return a, nil
}

// flakyVerdict counts the real failures apart from the attempts that a retry made good.
func flakyVerdict(failures int, flaky []*trace.Scenario) string {
	tests := map[trace.Title]bool{}
	for _, s := range flaky {
		tests[s.Title()] = true
	}
	verdict := count(len(tests), "flaky test") + " failed and then passed on a retry\n"
	if failures > 0 {
		return count(failures, "failure") + "\n" + verdict
	}
	return verdict
}

func (s *section) inParts(bad bool) Case {
	// mostCited bounds the spans of one finding.
	const mostCited = 6
	c := Case{
		Scenario: s.Subject.ID, Message: Lines(s.Failure.Message), Where: oneLine(s.Failure.Where(), 300),
		Remarks: linesOf(s.remarks()), Beside: linesOf(s.siblings()), Experiments: linesOf(s.experiments()),
		Cited: map[trace.ScenarioID][]trace.SpanID{},
	}
	cite := func(nodes ...trace.Node) {
		for _, n := range nodes {
			if n.Valid() {
				c.Cited[n.Scenario()] = append(c.Cited[n.Scenario()], n.ID())
			}
		}
	}
	for _, l := range (painter{recording: s.recording, width: medium}).chain(s.Diagnosis) {
		c.Chain = append(c.Chain, Remarked{l.span.ID(), l.remarks})
	}
	for _, step := range s.Chain {
		if cite(step.Span, step.Other, step.Repeats); step.Contrast != nil {
			cite(step.Contrast.Span)
		}
	}
	for _, suspect := range s.Suspects {
		told := CaseSuspect{Function: suspect.Function.ID, Line: markedLine(suspect), Evidence: evidence(s.Diagnosis, suspect)}
		if cite(suspect.Call); suspect.Call.Valid() {
			told.Span = suspect.Call.ID()
		}
		if suspect.IsConfirmed() {
			told.PassingMutation = linesOf(cureDiff(suspect.PassingMutation))
		}
		c.Suspects = append(c.Suspects, told)
	}
	if lead := linesOf(s.lead()); c.Suspects != nil {
		// The lead has advice after the evidence.
		c.Suspects[0].Evidence = lead[1:]
	} else if bad {
		c.Remarks = append(c.Remarks, lead...)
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

func linesOf(text string) (lines []string) {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

// Lines is [trace.Printable] for a text that may keep its lines.
func Lines(text string) string {
	lines := strings.Split(strings.ReplaceAll(text, "\t", "    "), "\n")
	for i, line := range lines {
		lines[i] = trace.Printable(strings.TrimRight(line, " \r"))
	}
	return strings.Trim(strings.Join(lines, "\n"), "\n")
}

// Nearest orders a tree's spans as a report would keep them: some anchors first, and then what bears most on those.
func Nearest(r *trace.Recording, tree *trace.Tree, anchors []trace.Node) []trace.Node {
	return view{recording: r, tree: tree, anchors: anchors}.rank(tree.Len() * shortestLine).first
}

// Outcome returns what a tree says of a span's end, but for the value of its result, and whether that value follows.
func Outcome(r *trace.Recording, s trace.Span) (words string, result bool) {
	s.Changed, s.Caught = nil, nil
	rows := len(s.Result.Items) + s.Result.More
	switch plain := s.Ending == trace.Returned && (s.Error == nil || s.Kind == trace.Call) && s.Result.Kind != trace.Absent; {
	case plain && !kinds.Named(s.Kind).HasRows:
		return "->", true
	case plain && s.Result.Kind == trace.List && rows > 0:
		return "-> " + count(rows, "row"), true
	}
	return strings.TrimSpace(painter{recording: r, width: medium}.outcome(&s)), false
}

// OverBudget names the calls that the budget left out beneath a span, or returns "".
func OverBudget(r *trace.Recording, s *trace.Span) string {
	return painter{recording: r}.folds(s.Folded)
}

// CommandLine returns words as a shell reads them back.
func CommandLine(words ...string) string { return ShellWords(words) }

// A Story is what [Why] says of a value, in parts.
type Story struct {
	// OriginKind is the rest of a sentence that begins with the value.
	OriginKind string       `json:"birth"`
	Origin     Remarked     `json:"origin"`
	Maker      trace.SpanID `json:"maker,omitempty"`
	Line       int          `json:"line,omitempty"`
	// Made has a title, and then the ingredients as indented lines.
	Made []string   `json:"made,omitempty"`
	Went []Remarked `json:"went,omitempty"`
	// More counts the spans that Went leaves out.
	More int `json:"more,omitempty"`
	// Common says that the value turns up by chance, and InFailure that the failure's message has it.
	Common    bool `json:"common,omitempty"`
	InFailure bool `json:"inFailure,omitempty"`
}

// StoryOf puts a provenance into words.
func StoryOf(r *trace.Recording, p *diagnose.Provenance) Story {
	const mostStops = 10
	t, o := valueTale{Provenance: p, recording: r}, p.Origin
	story := Story{
		OriginKind: t.birth(o), Origin: Remarked{o.Span.ID(), []string{t.passages([]diagnose.Occurrence{o.Occurrence})}},
		Line: o.MakerLine, Common: p.Common, InFailure: p.Failure != nil,
	}
	if o.Maker.Valid() {
		story.Maker = o.Maker.ID()
	}
	if len(p.CandidateInputs) > 0 {
		story.Made = append([]string{ingredientsTitle(p.CandidateInputs[0])}, t.ingredientLines(p.CandidateInputs, "")...)
	}
	stops := t.stops()
	needed := slices.SortedStableFunc(slices.Values(stops), func(a, b *valueStop) int { return a.need() - b.need() })
	needed = needed[:min(len(needed), mostStops)]
	for _, stop := range stops {
		if slices.Contains(needed, stop) {
			story.Went = append(story.Went, Remarked{stop.span.ID(), []string{stop.remark}})
		}
	}
	story.More = len(stops) - len(needed) + len(p.Again)
	return story
}

func (t valueTale) ingredientLines(all []diagnose.CandidateInput, indent string) (lines []string) {
	for _, one := range all {
		line := fmt.Sprintf("%s%s, %s of #%d", indent, fit(one.Value, narrow), oneLine(one.Path, narrow), one.Span.ID())
		if one.Tie != diagnose.TieAtHand {
			line += ", which " + t.birth(one.Origin)
		}
		lines = append(append(lines, line), t.ingredientLines(one.CandidateInputs, indent+" ")...)
	}
	return lines
}
