package render

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/trace"
)

// The sentences of a report. Each is a template, filled from recorded facts.

// evidence returns the sentences that say why a function is suspected.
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
	if s.Answered {
		sentences = append(sentences, answerSentence(d))
	}
	return append(sentences, raritySentence(d, s))
}

// briefEvidence returns the strongest sentence against a suspect, or none if all that is known is that passing scenarios often ran it too.
func briefEvidence(d *diagnose.Diagnosis, s diagnose.Suspect) []string {
	all := evidence(d, s)
	hasOther := s.Raised != nil || s.Finding != nil || s.Change != diagnose.Unchanged || s.Made.Text != "" || s.Fact != "" ||
		s.PassingMutation != nil || s.Rewritten || s.Answered
	if !hasOther && (d.Passing == 0 || s.Passing > 0) {
		return nil
	}
	return all[:min(len(all), 1)]
}

// answerSentence returns the evidence against a suspect whose caller took an unusual branch after calling it.
func answerSentence(d *diagnose.Diagnosis) string {
	if d.Repeats != nil {
		return fmt.Sprintf("Its caller went on from this call in a way that no other call like #%d did.", d.RejectedCall.ID())
	}
	return fmt.Sprintf("Its caller went on from this call in a way that no passing %s did.", oneLine(string(d.Subject.Kind), narrow))
}

// raritySentence says what sets the failure apart most in a suspect, and how many passing scenarios did the same.
func raritySentence(d *diagnose.Diagnosis, s diagnose.Suspect) string {
	subject, kind := "It ran", oneLine(string(d.Subject.Kind), narrow)
	switch s.Rare {
	case diagnose.RareLine:
		subject = fmt.Sprintf("Line %d ran", s.Line)
	case diagnose.RareSeenLine:
		subject = fmt.Sprintf("Line %d was seen to run", s.Line)
	case diagnose.RareExit:
		subject = fmt.Sprintf("It ended at line %d", s.Line)
	case diagnose.RareMove:
		subject = fmt.Sprintf("The jump from line %d to line %d was made", s.Line, s.ToLine)
	case diagnose.RareBranch:
		subject = fmt.Sprintf("A branch on line %d was taken", s.Line)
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
	return fmt.Sprintf("%s here and %s.", subject, others)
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
