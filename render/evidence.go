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
	if s.Fact != "" {
		return []string{factSentence(d, s)}
	}
	if s.PassingMutation == nil {
		return recordedEvidence(d, s)
	} else if !s.IsConfirmed() {
		return append(recordedEvidence(d, s), mutationSentence(d, s.PassingMutation))
	}
	return append([]string{mutationSentence(d, s.PassingMutation)}, recordedEvidence(d, s)...)
}

// recordedEvidence returns the evidence that the recording itself gives, without experiments.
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
	kind = "passing " + kind
	if d.Repeats != nil {
		kind = "other call"
	}
	others := fmt.Sprintf("%d of the %s", s.Passing, count(d.Passing, kind))
	switch {
	case d.Passing == 1 && s.Passing == 0:
		others = "not in the " + kind
	case d.Passing == 1:
		others = "in the " + kind
	case s.Passing == 0:
		others = "in none of the " + count(d.Passing, kind)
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
	if s.FactLine != 0 {
		return s.FactLine
	}
	if s.Raised != nil {
		return cmp.Or(s.Raised.Line, s.Line)
	}
	return s.Line
}

// remarks says what ties a step into its chain.
func (p spanWriter) remarks(step diagnose.Step) []Text {
	var remarks []Text
	value := fit(step.Value, narrow)
	switch step.Relation {
	case diagnose.Receives:
		remarks = append(remarks, Phrase("is given ", value, ", which ", spanRef(step.Other.ID()), " made"))
		if result := step.Span.Result(); kinds.Of(step.Span).HasRows && result.Kind == trace.List && len(result.Items) == 0 {
			remarks[0].add(", and finds nothing")
		}
	case diagnose.Returns:
		remarks = append(remarks, Phrase("hands on ", value, ", which ", spanRef(step.Other.ID()), " made"))
	case diagnose.Calls:
		remarks = append(remarks, Phrase("called ", spanRef(step.Other.ID())))
		if step.Other.CallLine() != 0 {
			remarks[0].add(" on line ", step.Other.CallLine())
		}
	case diagnose.Raises:
		remarks = append(remarks, Phrase("the error began here"))
	case diagnose.Warns:
		remarks = append(remarks, Phrase("the last warning"))
	case diagnose.Stuck:
		remarks = append(remarks, Phrase("was still running at the failure"))
	case diagnose.Rejected:
		remarks = append(remarks, Phrase("gave the value that the failure names"))
	case diagnose.Answers:
		remarks = append(remarks, Phrase("failed with it, in ", p.process(step.Span.Process())))
	case diagnose.Precedes:
		remarks = append(remarks, Phrase("the last recorded call before the failure"))
	}
	if step.Repeats.Valid() {
		remarks = append(remarks, Phrase("repeats ", spanRef(step.Repeats.ID()), p.earlierPayload(step.Repeats, step.Span)))
	}
	if c := step.Contrast; c != nil {
		remarks = append(remarks, p.contrast(c))
	}
	return remarks
}

// process returns the name of a process's container, or else of its program.
func (p spanWriter) process(id trace.ProcessID) string {
	for _, one := range p.recording.Processes {
		if one.ID == id {
			return oneLine(cmp.Or(one.Container, one.Program), narrow)
		}
	}
	return "another process"
}

// earlierPayload returns a clause with the payload of an earlier effect, if the later effect that repeats it had another payload.
func (p spanWriter) earlierPayload(earlier, later trace.Node) string {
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

// contrast points to a call of the same function that went another way, with the arguments that differ.
func (p spanWriter) contrast(c *diagnose.Contrast) Text {
	const mostArgs = 3
	text := Phrase("compare ", spanRef(c.Span.ID()))
	if c.Scenario != nil {
		text.add(" in ", oneLine(c.Scenario.Name, narrow))
	}
	p.width = narrow
	switch {
	case len(c.Args) > mostArgs:
		text.add(", with ", p.fields(c.Args[:mostArgs]), " and ", len(c.Args)-mostArgs, " more differences")
	case len(c.Args) > 0:
		text.add(", with ", p.fields(c.Args))
	case len(c.Span.Args()) > 0:
		text.add(", with like arguments")
	}
	return Phrase(text, p.outcome(c.Span.Span()))
}

// A link is one span of the cause chain, with the remarks of all consecutive steps that are about that span.
type link struct {
	span    trace.Node
	text    Text
	remarks []Text
}

// chain returns the links of a diagnosis's cause chain.
func (p spanWriter) chain(d *diagnose.Diagnosis) []link {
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

// excerpt returns at most size lines of a function around the marked line. With none marked it returns the function's start.
func excerpt(source *trace.Source, marked, size int) (text Text) {
	if source == nil {
		return nil
	}
	first := max(min(marked-source.Line-size*2/3, len(source.Lines)-size), 0)
	for i, line := range source.Lines[first:min(first+size, len(source.Lines))] {
		number, role := source.Line+first+i, RoleSourceLine
		if number == marked {
			role = RoleMarkedLine
		}
		text.add(numberedLine(role, number, line))
	}
	return text
}

// gutters has the sign that stands before each kind of source line, and the role of that sign and the line's number.
var gutters = map[Role]Fragment{
	RoleSourceLine: Styled(RoleLineNumber, " "), RoleMarkedLine: Styled(RoleLineMarker, ">"),
	RoleAddedLine: Styled(RoleAddedLine, "+"), RoleRemovedLine: Styled(RoleRemovedLine, "-"),
}

// numberedLine returns a line of source after its sign and number. The role is one of those in gutters.
func numberedLine(role Role, number int, code string) Text {
	gutter := gutters[role]
	gutter.Text += fmt.Sprintf(" %4d", number)
	code = strings.TrimRight(cut(trace.Printable(strings.ReplaceAll(code, "\t", "  ")), 140), " ")
	if code == "" {
		return Line("  ", gutter)
	}
	return Line("  ", gutter, "  ", Styled(role, code))
}
