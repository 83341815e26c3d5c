package render

import (
	"slices"
	"unicode/utf8"

	"github.com/rootline/rootline/trace"
)

// size returns how many bytes some texts take when they are printed.
func (p Printer) size(texts ...Text) (size int) {
	for _, text := range texts {
		if p != nil {
			size += len(p(text))
			continue
		}
		for _, f := range text {
			if f.Audience != ToolUsers {
				size += len(f.Text)
			}
		}
	}
	return size
}

// documentSize returns how many bytes a document takes when it is printed.
func (p Printer) documentSize(d Document) (size int) {
	for _, part := range d {
		size += p.size(part.Text)
	}
	return size
}

// truncate returns a document that prints in at most room bytes. One that had to be cut ends with an ellipsis.
func (p Printer) truncate(d Document, room int) (kept Document) {
	if p.documentSize(d) <= room {
		return d
	}
	room -= len(trace.Ellipsis)
	if room < 0 {
		return nil
	}
	for _, part := range d {
		for i, f := range part.Text {
			size := p.size(Text{f})
			if size > room {
				kept.Add(part.Kind, Phrase(part.Text[:i], p.fragmentStart(f, room), trace.Ellipsis))
				return kept
			}
			room -= size
		}
		kept = append(kept, part)
	}
	return kept
}

// fragmentStart returns as much of a fragment as prints in room bytes, which is less than all of it.
func (p Printer) fragmentStart(f Fragment, room int) Fragment {
	if f.Command != nil {
		// Half of a command cannot be run, so it is only text.
		if p != nil {
			f.Text = p(Text{f})
		}
		f.Role, f.Command = RolePlain, nil
	}
	markup := p.size(Text{f}) - len(f.Text)
	end := room - markup
	for end > 0 && !utf8.RuneStart(f.Text[end]) {
		end--
	}
	if end <= 0 {
		return Fragment{}
	}
	f.Text = f.Text[:end]
	return f
}

// firstLines returns the whole lines at a document's start that print in room bytes.
func (p Printer) firstLines(d Document, room int) (kept Document) {
	for _, part := range d {
		fragments := 0
		for line := range part.Text.Lines() {
			room -= p.size(line)
			if room < 0 {
				kept.Add(part.Kind, slices.Clip(part.Text[:fragments]))
				return kept
			}
			fragments += len(line)
		}
		kept = append(kept, part)
	}
	return kept
}
