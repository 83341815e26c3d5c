package render

import (
	"regexp"
	"strings"
	"sync"

	"github.com/rootline/rootline/trace"
)

// styles has the SGR parameters of each name that a pattern gives to a group. They are among the terminal's own eight colours,
// which its theme keeps readable on light and on dark.
var styles = map[string]string{
	"strong": "1", "faint": "2", "good": "32", "bad": "31", "alarm": "1;31", "warning": "33", "mark": "1;33",
	"id": "36", "command": "36", "effect": "35", "place": "34",
}

const (
	placePattern   = `[^\s()]+\.\w+:\d+`
	commandPattern = `rootline (?:tree|why|find|list|diagnose|diff|run|view|review|export) .*`
	// Recorded strings are passed over, so that what they say takes no colour.
	quotedPattern = `"(?:[^"\\]|\\.)*"`
)

// layouts are the kinds of line that Rootline prints, of which the first to match counts. A group that is named
// span or prose is searched for what such text can hold.
var layouts = sync.OnceValue(func() []*regexp.Regexp {
	var compiled []*regexp.Regexp
	for _, pattern := range []string{
		// Source.
		`^ *(?P<mark>> +\d+)(?P<strong>  .*)?$`,
		`^    (?P<faint> {0,3}\d+)(?:  .*)?$`,
		// A scenario's heading.
		`^(?:(?P<alarm>FAILED)|(?P<good>PASSED)|(?P<warning>SKIPPED|UNFINISHED|UNKNOWN|FLAKY)) (?P<strong>.*?)` +
			`(?: \((?P<place>` + placePattern + `)\)(?:: .*)?|: .*)?$`,
		// Spans.
		`^ *(?:\d+\. )?(?P<id>#\d+) (?P<effect>(?:serve )?[A-Z]{3,}\b|log\b)?(?P<span>.*)`,
		`^ *(?P<faint>….*)`,
		// The parts of a report.
		`^(?P<strong>Most likely)  (?P<mark>.*?)  (?P<place>.*)`,
		`^  (?P<strong>\S+)  (?P<place>` + placePattern + `)(?P<prose>.*)`,
		`^  (?P<warning>[a-z]+(?:-[a-z0-9]+)+):(?P<prose>.*)`,
		`^(?P<good>` + nothingWrong + `)`,
		`^(?P<warning>Note:)(?P<prose>.*)`,
		`^(?P<strong>Next:)(?P<prose>.*)`,
		`^ *(?P<faint>(?:Left out:|Not looked at:|Spans are left out) .*)`,
		`^(?P<strong>[A-Z][a-z]+(?: [a-z]+){0,6})$`,
		// The tables of list, ps and doctor.
		`^(?P<strong>[A-Z]+(?:  +[A-Z]+)+)$`,
		`^\d+  +(?:(?P<alarm>failed)|(?P<good>passed)|(?P<warning>skipped|unfinished))  `,
		`^\d+  .*  (?:(?P<good>yes), by |(?P<warning>no): )`,
		`^(?:(?P<good>ok)|(?P<warning>warn)|(?P<alarm>FAIL))  +(?P<strong>\S+)(?P<prose>.*)`,
		// Differences.
		`^(?:(?P<good>Behaviour held)|(?P<alarm>Behaviour changed|Not everything could be compared))`,
		`^  (?:(?P<bad>\w+, now failed)|(?P<good>\w+, now passed)):`,
		`^ *(?P<good>\+ .*)`,
		`^ *(?P<bad>- .*)`,
		`(?P<prose>.*)`,
	} {
		compiled = append(compiled, regexp.MustCompile(pattern))
	}
	return compiled
})

var phrases = sync.OnceValue(func() map[string]*regexp.Regexp {
	return map[string]*regexp.Regexp{
		"span": regexp.MustCompile(quotedPattern + `| (?P<strong>->) | (?P<bad>raised .*)` +
			`| (?P<warning>\((?:did not end|cut short|end not seen)\)|\(caught .*)|  (?P<faint>\[\+\d+\])$|  (?P<place>` + placePattern + `)$`),
		"prose": regexp.MustCompile(quotedPattern + "|`(?P<command>[^`]+)`|(?P<command>" + commandPattern + `)|\B(?P<id>#\d+)\b` +
			`|\((?P<place>` + placePattern + `)\)`),
	}
})

// Colour adds a terminal's escape sequences to the text of a report, a tree or a table, once that has been cut to its size.
// The text stays as it is, but that a control character in it is spelled out, so every sequence is one of Colour's own.
func Colour(text string) string {
	var to strings.Builder
	for line := range strings.Lines(text) {
		line, ended := strings.CutSuffix(line, "\n")
		line = trace.Printable(line)
		for _, layout := range layouts() {
			if layout.MatchString(line) {
				colourGroups(&to, layout, line)
				break
			}
		}
		if ended {
			to.WriteByte('\n')
		}
	}
	return to.String()
}

// colourGroups writes a text with each named group of a pattern in its style. Such groups do not nest.
func colourGroups(to *strings.Builder, pattern *regexp.Regexp, text string) {
	written := 0
	for _, match := range pattern.FindAllStringSubmatchIndex(text, -1) {
		for i, name := range pattern.SubexpNames() {
			start, end := match[2*i], match[2*i+1]
			if name == "" || start == end {
				continue
			}
			to.WriteString(text[written:start])
			if within := phrases()[name]; within != nil {
				colourGroups(to, within, text[start:end])
			} else {
				to.WriteString("\x1b[" + styles[name] + "m" + text[start:end] + "\x1b[0m")
			}
			written = end
		}
	}
	to.WriteString(text[written:])
}
