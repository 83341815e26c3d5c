// Package render writes recordings and diagnoses for people and for programs.
//
// [Report], [Show], [Tree], [Find], [Why], [List] and [Difference] return a [Document]: typed parts, each a sequence of typed fragments.
// A [Printer] turns those into plain text, coloured text, Markdown or an answer to an MCP client, and [ReportForPage] gives the same
// sentences to the HTML page. Printers go by a fragment's role and never search its text, so recorded text stays text. It never
// reaches a terminal unescaped, nor a suggested command unquoted.
//
// A document is laid out to fit [Options.MaxChars] as [Options.Printer] prints it. Throughout the package, "room" is the number of
// printed bytes that a piece may take, and "width" is the number for one value. What is left out is chosen by its bearing on the
// failure, and each omission says how to get the rest.
package render

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/trace"
)

// DefaultChars is the size that fits a coding agent's view of a command's output.
const DefaultChars = 8000

// Options say how much text to write, and about what.
type Options struct {
	// MaxChars bounds the text. Zero sets no bound.
	MaxChars int
	// Printer is the printer for which MaxChars must hold. Nil means plain text, and is right for [Colour] too.
	Printer Printer
	// Path is the recording's, for the commands that the text suggests. It is empty for the newest.
	Path string
	// Question holds the options of the diagnosis. With a symptom and no bad scenario, the symptom picks the scenarios.
	Question diagnose.Question
	// QuickScan limits the search for findings to the first scenarios that passed, for a report that nobody asked for.
	QuickScan bool
	// Confidence, if set, returns a sentence on how often first suspects with some kinds of evidence were right, or "".
	Confidence func(evidence []string) string
	// SearchProject is as in [compare.Options].
	SearchProject func(pattern string) (matches string, complete bool)
}

// unbounded stands for a MaxChars of zero.
const unbounded = 1 << 40

// room returns MaxChars, or unbounded if there is no limit.
func (o Options) room() int {
	if o.MaxChars <= 0 {
		return unbounded
	}
	return o.MaxChars
}

// size returns how many bytes some texts take of MaxChars.
func (o Options) size(texts ...Text) int { return o.Printer.size(texts...) }

// truncate cuts a document to MaxChars.
func (o Options) truncate(d Document) Document { return o.Printer.truncate(d, o.room()) }

// cut shortens a name or a value to at most size bytes, with an ellipsis at the end.
func cut(text string, size int) string {
	if len(text) <= size {
		return text
	}
	end := size - len(trace.Ellipsis)
	if end < 0 {
		return ""
	}
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end] + trace.Ellipsis
}

// oneLine makes recorded text, such as a statement or a message, fit a line of a given size.
func oneLine(text string, size int) string {
	return cut(trace.Printable(strings.Join(strings.Fields(text), " ")), size)
}

// fit renders a value in at most size bytes. It drops the deepest levels first, and then cuts the text.
func fit(v trace.Value, size int) string {
	text := v.String()
	for depth := 3; depth > 0 && len(text) > size; depth-- {
		text = v.Brief(depth)
	}
	return cut(text, size)
}

// count returns a number with a noun, in the plural unless the number is 1.
func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	if strings.HasSuffix(noun, "s") {
		noun += "e"
	} else if stem, found := strings.CutSuffix(noun, "ry"); found {
		noun = stem + "rie"
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// duration formats a duration, rounded to about four digits.
func duration(d time.Duration) string {
	unit := time.Microsecond
	for d/1000 > unit {
		unit *= 10
	}
	return d.Round(unit).String()
}
