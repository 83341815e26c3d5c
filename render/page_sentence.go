package render

import (
	"strings"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/trace"
)

// A Sentence is one line of a [Text] as the HTML page is given it. The page goes by each fragment's role and never searches its text,
// so recorded text that looks like a span's ID or a command stays text.
type Sentence []SentenceFragment

// A SentenceFragment is a [Fragment] with the page's name for its role. Plain text has no role.
type SentenceFragment struct {
	Role string `json:"role,omitempty"`
	Text string `json:"text"`
}

// pageRoles has the page's name for each role that it draws differently from plain text.
var pageRoles = map[Role]string{
	RoleSpanID: "span", RoleArrow: "arrow", RoleLocation: "location", RoleError: "error",
	RoleNextStep: "command", RoleCommandName: "command", RoleOption: "command", RoleShellCommand: "command",
	RoleAddedLine: "added", RoleRemovedLine: "removed", RoleLineMarker: "marked", RoleMarkedLine: "marked",
}

// SentenceOf returns a line without the space around it, since the page does the layout. The pieces are as for [Phrase].
func SentenceOf(pieces ...any) (sentence Sentence) {
	for _, f := range Phrase(pieces...) {
		role, last := pageRoles[f.Role], len(sentence)-1
		if f.Role == RoleCommandName {
			f.Text = strings.Trim(f.Text, "`")
		} else if sentence == nil {
			f.Text = strings.TrimLeft(f.Text, " ")
		}
		switch {
		case f.Audience == ToolUsers || f.Role == RoleLineBreak || f.Text == "":
		case role == "" && last >= 0 && sentence[last].Role == "":
			sentence[last].Text += f.Text
		default:
			sentence = append(sentence, SentenceFragment{role, f.Text})
		}
	}
	return sentence
}

// String returns the sentence as plain text.
func (s Sentence) String() string {
	return strings.Join(listOf(s, func(f SentenceFragment) string { return f.Text }), "")
}

// sentencesOf returns a sentence for each line that is not blank.
func sentencesOf(text Text) (sentences []Sentence) {
	for line := range text.Lines() {
		if sentence := SentenceOf(line); sentence != nil {
			sentences = append(sentences, sentence)
		}
	}
	return sentences
}

// findingSentence returns a finding's text, with a fragment for each ID that the rule wrote into it.
func findingSentence(f diagnose.Finding) Sentence {
	var text Text
	written := 0
	for _, mention := range f.Mentions {
		id := spanRef(mention.Span)
		if mention.Offset >= written && strings.HasPrefix(f.Text[min(mention.Offset, len(f.Text)):], id.Text) {
			text.add(trace.Printable(f.Text[written:mention.Offset]), id)
			written = mention.Offset + len(id.Text)
		}
	}
	return SentenceOf(text, trace.Printable(f.Text[written:]))
}
