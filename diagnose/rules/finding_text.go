package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/trace"
)

// A spanRef is a span's ID and name, as a finding cites it. Unlike a node, it does not keep a tree alive.
type spanRef struct {
	id   trace.SpanID
	name string
}

func (c spanRef) String() string {
	return fmt.Sprintf("#%d %s", c.id, truncate(strings.Join(strings.Fields(c.name), " "), 70))
}

// refTo returns the reference by which a finding cites a span. A call gets its function's short name.
func (s *pass) refTo(n trace.Node) spanRef {
	if n.Kind() == trace.Call {
		return spanRef{n.ID(), cmp.Or(s.recording.Function(n.Function()).Short, n.Name())}
	}
	return spanRef{n.ID(), n.Name()}
}

// finding builds a finding that blames a span, from a format and its arguments. The spans among the arguments become its evidence. A node
// or a spanRef is written with its name, and an ID alone.
func (s *pass) finding(blame trace.Node, template string, parts ...any) Finding {
	var f Finding
	if blame.Valid() {
		f.Blame = blame.ID()
	}
	for i, part := range parts {
		var id trace.SpanID
		switch part := part.(type) {
		case trace.Node:
			id, parts[i] = part.ID(), s.refTo(part)
		case spanRef:
			id = part.id
		case trace.SpanID:
			id, parts[i] = part, fmt.Sprintf("#%d", part)
		case trace.Value:
			parts[i] = truncate(part.String(), 50)
		case string:
			parts[i] = truncate(part, 120)
		}
		if id != 0 {
			parts[i], f.Mentions = fmt.Sprint(mentionMark, parts[i]), append(f.Mentions, Mention{Span: id})
		}
		if id != 0 && !slices.Contains(f.Spans, id) {
			f.Spans = append(f.Spans, id)
		}
	}
	f.Text = fmt.Sprintf(template, parts...)
	for i := range f.Mentions {
		before, after, _ := strings.Cut(f.Text, mentionMark)
		f.Text, f.Mentions[i].Offset = before+after, len(before)
	}
	return f
}

// mentionMark stands before each span's ID while a finding's text is formatted. Recorded text cannot have it, as it is not printable.
const mentionMark = "\x00"

// truncate cuts a text to a number of characters, and makes it printable.
func truncate(text string, most int) string {
	for i := range text {
		most--
		if most < 0 {
			text = text[:i] + trace.Ellipsis
			break
		}
	}
	return trace.Printable(text)
}

// jobOutcome says how a job ended, as the predicate of a sentence.
func jobOutcome(j *job) string {
	switch root := j.root; {
	case j.isRequest() && root.ResultKind() != trace.Absent:
		return "answered " + root.Result().Text
	case kinds.Failed(root):
		return "failed"
	}
	return "returned without an error"
}
