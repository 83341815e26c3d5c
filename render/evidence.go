package render

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/trace"
)

// The sentences of a report. Each is a template, filled from recorded facts.

// evidence says why a function is suspected.
func evidence(d *diagnose.Diagnosis, s diagnose.Suspect) []string {
	if s.PassingMutation == nil {
		return recordedEvidence(d, s)
	} else if !s.IsConfirmed() {
		return append(recordedEvidence(d, s), cureSentence(d, s.PassingMutation))
	}
	return append([]string{cureSentence(d, s.PassingMutation)}, recordedEvidence(d, s)...)
}

func recordedEvidence(d *diagnose.Diagnosis, s diagnose.Suspect) []string {
	var sentences []string
	if s.Finding != nil {
		sentences = append(sentences, fmt.Sprintf("The finding %s points at it.", oneLine(s.Finding.Rule, narrow)))
	}
	switch s.Change {
	case diagnose.Uncommitted:
		sentences = append(sentences, "It has changes that are not committed.")
	case diagnose.InLastCommit:
		sentences = append(sentences, "The last commit changed it.")
	}
	if raised := s.Raised; raised != nil {
		where := "it"
		if raised.Line != 0 {
			where = fmt.Sprintf("line %d", raised.Line)
		}
		switch {
		case raised.Stuck && raised.Distance == 0:
			sentences = append(sentences, "It was still running at the failure.")
		case raised.Stuck:
			sentences = append(sentences, fmt.Sprintf("At the failure, %s was waiting on a call %d deep.", where, raised.Distance))
		case raised.Warned && raised.Distance == 0:
			sentences = append(sentences, fmt.Sprintf("The warning came from %s.", where))
		case raised.Warned:
			sentences = append(sentences, fmt.Sprintf("The warning came from %s beneath %s.", count(raised.Distance, "call"), where))
		case raised.Distance == 0:
			sentences = append(sentences, fmt.Sprintf("The error came from %s.", where))
		default:
			sentences = append(sentences, fmt.Sprintf("The error came up through %s, from %s down.", where, count(raised.Distance, "call")))
		}
	}
	weak := sentences == nil && !s.IsConfirmed()
	if s.Made.Text != "" {
		sentences = append(sentences, fmt.Sprintf("The value %s first came out of it.", fit(s.Made, narrow)))
	}
	kind := oneLine(string(d.Subject.Kind), narrow)
	if s.Rewritten {
		return append(sentences, fmt.Sprintf("Its source has changed since the borrowed %ss passed.", kind))
	}
	if d.Passing == 0 {
		if weak {
			sentences = append(sentences, fmt.Sprintf("No %s passed to compare with, so this is a weak guess.", kind))
		}
		return sentences
	}
	subject := "It ran"
	if s.Returned {
		subject = fmt.Sprintf("It returned from line %d", s.Line)
	} else if s.Line != 0 {
		subject = fmt.Sprintf("Line %d ran", s.Line)
	}
	if kind = "passing " + kind; d.Repeats != nil {
		kind = "other call"
	}
	others := fmt.Sprintf("%d of the %s", s.Passing, count(d.Passing, kind))
	switch {
	case d.Passing == 1 && s.Passing == 0:
		others = "not in the " + kind
	case d.Passing == 1:
		others = "in the " + kind
	case s.Passing == 0:
		others = "in none" + strings.TrimPrefix(others, "0")
	default:
		others = "in " + others
	}
	if d.Repeats != nil {
		others += fmt.Sprintf(" like #%d", d.RejectedCall.ID())
	} else if d.Route != "" {
		others += " to " + oneLine(d.Route, narrow)
	}
	if s.Unknown > 0 {
		others += fmt.Sprintf(", as far as seen: hot functions were muted in %d", s.Unknown)
	}
	return append(sentences, fmt.Sprintf("%s here and %s.", subject, others))
}

// markedLine returns the line of a suspect that the evidence is about, or zero.
func markedLine(s diagnose.Suspect) int {
	if s.IsConfirmed() && s.PassingMutation.Function == s.Function.Name {
		return s.PassingMutation.Line
	}
	if s.Raised != nil {
		return cmp.Or(s.Raised.Line, s.Line)
	}
	return s.Line
}

// remarks says what ties a step into its chain.
func (p painter) remarks(step diagnose.Step) []string {
	var remarks []string
	value := fit(step.Value, narrow)
	switch step.Relation {
	case diagnose.Receives:
		remarks = append(remarks, fmt.Sprintf("is given %s, which #%d made", value, step.Other.ID()))
		if result := step.Span.Result(); kinds.Of(step.Span).HasRows && result.Kind == trace.List && len(result.Items) == 0 {
			remarks[0] += ", and finds nothing"
		}
	case diagnose.Returns:
		remarks = append(remarks, fmt.Sprintf("hands on %s, which #%d made", value, step.Other.ID()))
	case diagnose.Calls:
		remarks = append(remarks, fmt.Sprintf("called #%d", step.Other.ID()))
		if step.Other.CallLine() != 0 {
			remarks[0] += fmt.Sprintf(" on line %d", step.Other.CallLine())
		}
	case diagnose.Raises:
		remarks = append(remarks, "the error began here")
	case diagnose.Warns:
		remarks = append(remarks, "the last warning")
	case diagnose.Stuck:
		remarks = append(remarks, "was still running at the failure")
	case diagnose.Rejected:
		remarks = append(remarks, "gave the value that the failure names")
	case diagnose.Answers:
		remarks = append(remarks, "failed with it, in "+p.process(step.Span.Process()))
	case diagnose.Precedes:
		remarks = append(remarks, "the last recorded call before the failure")
	}
	if step.Repeats.Valid() {
		remarks = append(remarks, fmt.Sprintf("repeats #%d", step.Repeats.ID())+p.otherwise(step.Repeats, step.Span))
	}
	if c := step.Contrast; c != nil {
		remarks = append(remarks, p.contrast(c))
	}
	return remarks
}

// process names one as its user would.
func (p painter) process(id trace.ProcessID) string {
	for _, one := range p.recording.Processes {
		if one.ID == id {
			return oneLine(cmp.Or(one.Container, one.Program), narrow)
		}
	}
	return "another process"
}

// otherwise gives what an earlier effect was sent, if a later one was sent something else.
func (p painter) otherwise(earlier, later trace.Node) string {
	sent := func(n trace.Node) string {
		if kinds.IsCommand(n) {
			return binds(n.Args()).String()
		}
		return n.Arg(trace.Body).String()
	}
	if before := sent(earlier); before != sent(later) && before != "" {
		return ", which had " + cut(before, medium)
	}
	return ""
}

func (p painter) contrast(c *diagnose.Contrast) string {
	const mostArgs = 3
	text := fmt.Sprintf("compare #%d", c.Span.ID())
	if c.Scenario != nil {
		text += " in " + oneLine(c.Scenario.Name, narrow)
	}
	p.width = narrow
	switch {
	case len(c.Args) > mostArgs:
		text += fmt.Sprintf(", with %s and %d more differences", p.fields(c.Args[:mostArgs]), len(c.Args)-mostArgs)
	case len(c.Args) > 0:
		text += ", with " + p.fields(c.Args)
	case len(c.Span.Args()) > 0:
		text += ", with like arguments"
	}
	return text + p.outcome(c.Span.Span())
}

// A link is a span of the chain with all that is said of it.
type link struct {
	span    trace.Node
	text    string
	remarks []string
}

func (p painter) chain(d *diagnose.Diagnosis) []link {
	var links []link
	for _, step := range d.Chain {
		if len(links) == 0 || links[len(links)-1].span != step.Span {
			links = append(links, link{span: step.Span, text: p.span(step.Span.Span())})
			p.shown = step.Span.Args()
		}
		last := &links[len(links)-1]
		last.remarks = append(last.remarks, p.remarks(step)...)
	}
	return links
}

// excerpt returns the lines of a function around one of them. With none marked it returns the start.
func excerpt(source *trace.Source, marked, size int) string {
	if source == nil {
		return ""
	}
	first := max(min(marked-source.Line-size*2/3, len(source.Lines)-size), 0)
	var text strings.Builder
	for i, line := range source.Lines[first:min(first+size, len(source.Lines))] {
		number, mark := source.Line+first+i, " "
		if number == marked {
			mark = ">"
		}
		text.WriteString(markedSource(mark, number, line))
	}
	return text.String()
}

func markedSource(mark string, number int, line string) string {
	line = cut(trace.Printable(strings.ReplaceAll(line, "\t", "  ")), 140)
	return strings.TrimRight(fmt.Sprintf("  %s %4d  %s", mark, number, line), " ") + "\n"
}
