package render

import (
	"fmt"
	"iter"
	"strings"
	"unicode/utf8"

	"github.com/rootline/rootline/trace"
)

// A Document is the output of one command before it is printed: a report, a tree, search results or a comparison.
type Document []Part

// A Part is one section of a [Document]. It is never empty, and includes the blank line that sets it off.
type Part struct {
	Kind PartKind
	Text Text
}

// PartKind says what a [Part] is about.
type PartKind uint8

// The kinds of part.
const (
	PartSummary     PartKind = iota // the verdict on a run or a comparison, or the count of a search's results
	PartScenario                    // a scenario's outcome, name and failure
	PartThreadDump                  // where each thread was when the run was stopped
	PartSuspects                    // the functions that may hold the fault, with their source
	PartSource                      // a function's source
	PartEffects                     // a scenario's writes and outgoing requests
	PartExperiments                 // the results of reruns
	PartChain                       // the cause chain
	PartFindings                    // what the rules found
	PartSteps                       // zoomed calls, line by line
	PartSiblings                    // calls of one function, side by side
	PartCalls                       // a call tree
	PartScenarios                   // the table of scenarios
	PartMatches                     // the spans that a search found
	PartNoMatch                     // the sentence that a search found nothing
	PartOrigin                      // where a value came from
	PartUses                        // where a value went
	PartChanges                     // one section of a comparison
	PartNextSteps                   // suggested commands
	PartNotes                       // what the recording or the document lacks
	PartContext                     // text that a caller adds around a document
)

// Add appends a part, unless its text is empty.
func (d *Document) Add(kind PartKind, text Text) {
	if len(text) > 0 {
		*d = append(*d, Part{kind, text})
	}
}

// addBlankLine ends the last part with a blank line. It does nothing to an empty document.
func (d Document) addBlankLine() {
	if len(d) > 0 {
		d[len(d)-1].Text.addLine()
	}
}

// Text returns the text of all parts, in order.
func (d Document) Text() (text Text) {
	if len(d) == 1 {
		return d[0].Text
	}
	for _, part := range d {
		text = append(text, part.Text...)
	}
	return text
}

// String returns the document as plain text.
func (d Document) String() string { return d.Text().String() }

// Text is a sequence of fragments. A fragment with [RoleLineBreak] ends each line, and no other fragment has a newline in it.
type Text []Fragment

// A Fragment is a piece of a line with one meaning. A printer decides how to show a fragment from its fields and never from what
// its text says, so recorded text cannot pass for a heading, a command or a colour.
type Fragment struct {
	Role     Role
	Audience Audience
	// Literal marks recorded text and code in a comparison, which the Markdown printer puts in a code span.
	Literal bool
	// Text is the fragment as the user of a shell reads it.
	Text string
	// Command is set for [RoleNextStep], [RoleCommandName] and [RoleOption].
	Command *Command
}

// A Role says what a [Fragment] is.
type Role uint8

// The roles of fragments.
const (
	RolePlain        Role = iota
	RoleLineBreak         // the end of a line
	RoleHeading           // a title, or the name that a line is about
	RolePassed            // a good outcome
	RoleFailed            // a bad outcome
	RoleWarning           // an uncertain outcome, a note's label or a rule's name
	RoleError             // an error that a span raised, or an outcome that got worse
	RoleSuspect           // the name of the first suspect
	RoleSpanID            // a span's ID, such as #41
	RoleOperation         // what an effect does, such as SELECT
	RoleArrow             // the arrow before a result
	RoleLocation          // a file and a line number
	RoleOmission          // a count of what was left out
	RoleLineNumber        // the number before a line of source
	RoleSourceLine        // a line of source
	RoleLineMarker        // the arrow and the number before a marked line
	RoleMarkedLine        // the line of source that the evidence is about
	RoleAddedLine         // a line of source that a change adds
	RoleRemovedLine       // a line of source that a change removes
	RoleNextStep          // a suggested command that reads the same recording, with its arguments
	RoleCommandName       // a command that a sentence mentions by name
	RoleOption            // an option of the command that made the document, with or without a value
	RoleShellCommand      // a command line that only a shell can run
)

// An Audience says which readers see a [Fragment], where a sentence must be worded differently for each.
type Audience uint8

// The audiences of fragments.
const (
	Everyone   Audience = iota
	ShellUsers          // readers who run Rootline's commands
	ToolUsers           // agents that call Rootline's MCP tools
)

// Styled returns a fragment with a role. The text must be printable and have no newline.
func Styled(role Role, text string) Fragment { return Fragment{Role: role, Text: text} }

// Phrase joins pieces into a new text. A piece is a [Fragment], a [Text], or a string or a number, which becomes plain text.
func Phrase(pieces ...any) Text {
	text := make(Text, 0, len(pieces)+1)
	text.add(pieces...)
	return text
}

// Line is [Phrase] with a line break at the end. With no pieces it returns a blank line.
func Line(pieces ...any) Text { return append(Phrase(pieces...), lineBreak) }

var lineBreak = Styled(RoleLineBreak, "\n")

// add appends pieces, which are as for [Phrase].
func (t *Text) add(pieces ...any) {
	for _, piece := range pieces {
		switch piece := piece.(type) {
		case Text:
			*t = append(*t, piece...)
		case Fragment:
			if piece.Text != "" || piece.Literal {
				*t = append(*t, piece)
			}
		case string:
			if piece != "" {
				*t = append(*t, Fragment{Text: piece})
			}
		default:
			*t = append(*t, Fragment{Text: fmt.Sprint(piece)})
		}
	}
}

// addLine appends pieces and a line break.
func (t *Text) addLine(pieces ...any) {
	t.add(pieces...)
	*t = append(*t, lineBreak)
}

// Lines yields each line with its line break. The last line has none if the text was cut.
func (t Text) Lines() iter.Seq[Text] {
	return func(yield func(Text) bool) {
		start := 0
		for i, f := range t {
			if f.Role == RoleLineBreak || i == len(t)-1 {
				if !yield(t[start : i+1 : i+1]) {
					return
				}
				start = i + 1
			}
		}
	}
}

// joinTexts puts a separator between texts.
func joinTexts(texts []Text, separator string) (joined Text) {
	for i, text := range texts {
		if i > 0 {
			joined.add(separator)
		}
		joined.add(text)
	}
	return joined
}

// titleLines returns a blank line and a section's title.
func titleLines(title string) Text { return Line(lineBreak, Styled(RoleHeading, title)) }

// NoteLine returns a line that says what is missing from a recording or a listing.
func NoteLine(pieces ...any) Text { return Line(Styled(RoleWarning, "Note:"), " ", Phrase(pieces...)) }

// spanRef returns a span's ID as a fragment.
func spanRef(id trace.SpanID) Fragment { return Styled(RoleSpanID, focusOn(id)) }

// location returns a place in the source, cut to a size.
func location(where string, size int) Fragment { return Styled(RoleLocation, oneLine(where, size)) }

// omission returns an ellipsis, followed by words for what was left out.
func omission(what string) Fragment { return Styled(RoleOmission, trace.Ellipsis+" "+what) }

// Table aligns rows in columns under a header, with two spaces between columns. Each row has as many cells as the header.
func Table(header []string, rows [][]Text) (table Text) {
	const gap = 2
	widths := make([]int, len(header))
	for column, name := range header {
		widths[column] = utf8.RuneCountInString(name)
		for _, row := range rows {
			widths[column] = max(widths[column], utf8.RuneCountInString(row[column].String()))
		}
	}
	padding := func(column int, cell string) string {
		if column == len(header)-1 {
			return ""
		}
		return strings.Repeat(" ", widths[column]+gap-utf8.RuneCountInString(cell))
	}
	var title strings.Builder
	for column, name := range header {
		title.WriteString(name + padding(column, name))
	}
	table.addLine(Styled(RoleHeading, title.String()))
	for _, row := range rows {
		for column, cell := range row {
			table.add(cell, padding(column, cell.String()))
		}
		table.addLine()
	}
	return table
}
