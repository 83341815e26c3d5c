// Package render writes recordings and diagnoses for people and for programs.
//
// Text comes within a size. What is cut is chosen by its bearing on the failure, and each cut says
// how to get the rest. Recorded text never reaches a terminal unescaped, nor a suggested command
// unquoted.
package render

import (
	"fmt"
	"regexp"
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
	// Path is the recording's, for the commands that the text suggests. It is empty for the newest.
	Path string
	// Question is for the engine. With a symptom and no bad scenario, the symptom picks some.
	Question diagnose.Question
	// Hurried has the rules read only the first of the scenarios that passed.
	Hurried bool
	// Confidence, if set, returns a sentence on how often first suspects with some kinds of evidence were right, or "".
	Confidence func(evidence []string) string
	// SearchProject is as in [compare.Options].
	SearchProject func(pattern string) (matches string, complete bool)
}

// unbounded stands for a MaxChars of zero.
const unbounded = 1 << 40

func (o Options) room() int {
	if o.MaxChars <= 0 {
		return unbounded
	}
	return o.MaxChars
}

// command returns a command line that a shell reads back as these words.
func (o Options) command(verb string, flags ...string) string {
	words := []string{"rootline", verb}
	if o.Path != "" {
		words = append(words, o.Path)
	}
	return ShellWords(append(words, flags...))
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// ShellWords returns a line that a shell reads back as some words.
func ShellWords(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if quoted[i] = word; !plainWord.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(trace.Printable(word), "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// cut shortens a text to at most a number of bytes.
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

// fit renders as many levels of a value as there is room for.
func fit(v trace.Value, size int) string {
	text := v.String()
	for depth := 3; depth > 0 && len(text) > size; depth-- {
		text = v.Brief(depth)
	}
	return cut(text, size)
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	if strings.HasSuffix(noun, "s") {
		noun += "e"
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func duration(d time.Duration) string {
	unit := time.Microsecond
	for d/1000 > unit {
		unit *= 10
	}
	return d.Round(unit).String()
}
