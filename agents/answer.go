package agents

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/rootline/rootline/render"
	"github.com/rootline/rootline/trace"
)

const (
	// mostChars bounds every answer.
	mostChars = render.DefaultChars
	// nameChars bounds a name or a command that an answer repeats.
	nameChars = 200
	// headChars is the room that a page leaves for its head.
	headChars = 1500
	// footChars is the room that a page leaves for its last line.
	footChars = 200
)

// answer returns a tool's reply of at most mostChars: a heading, and then the document that write builds. For page 0 the document is laid
// out to fit, and keeps what matters most. Otherwise it is built whole, and one page of it is returned.
func (p toolPrinter) answer(head string, page int, write func(render.Options) (render.Document, error)) (string, error) {
	if page < 0 {
		return "", errors.New("pages count from 1")
	}
	head += "\n"
	options := render.Options{Printer: p.print}
	if page == 0 {
		options.MaxChars = mostChars - len(head)
	}
	document, err := write(options)
	if err != nil {
		return "", err
	}
	var lines []string
	size := len(head)
	for line := range document.Text().Lines() {
		lines = append(lines, p.print(line))
		size += len(lines[len(lines)-1])
	}
	if page <= 1 && size <= mostChars {
		return head + strings.Join(lines, ""), nil
	}
	// The head grows with a recording's age, which must not move the borders between pages.
	pages := paginate(lines, mostChars-headChars-footChars)
	var foot string
	switch {
	case page > len(pages):
		return "", fmt.Errorf("there is no page %d: the last is %d", page, len(pages))
	case page == 0:
		page, foot = 1, `Cut. Add "page": 1 to read all of it.`
	case page < len(pages):
		foot = fmt.Sprintf(`Page %d of %d. For more, call again with "page": %d.`, page, len(pages), page+1)
	default:
		foot = fmt.Sprintf("Page %d of %d.", page, len(pages))
	}
	return shorten(head, headChars) + strings.TrimSuffix(pages[page-1], "\n") + "\n" + foot + "\n", nil
}

// paginate packs lines into pages of at most size bytes. Only a line that is longer than a page is split.
func paginate(lines []string, size int) (pages []string) {
	var page strings.Builder
	for _, line := range lines {
		if page.Len() > 0 && page.Len()+len(line) > size {
			pages = append(pages, page.String())
			page.Reset()
		}
		for len(line) > size {
			piece := runePrefix(line, size)
			pages, line = append(pages, piece), line[len(piece):]
		}
		page.WriteString(line)
	}
	return append(pages, page.String())
}

// runePrefix returns the whole characters within the first size bytes of a text, which must be longer than size.
func runePrefix(text string, size int) string {
	for size > 0 && !utf8.RuneStart(text[size]) {
		size--
	}
	return text[:size]
}

// shorten cuts a text to at most size bytes, with an ellipsis at the end.
func shorten(text string, size int) string {
	if len(text) <= size {
		return text
	}
	return runePrefix(text, size-len(trace.Ellipsis)) + trace.Ellipsis
}
