package diagnose

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/rootline/rootline/trace"
)

var (
	// printedItem matches one item of a value as a runner prints it: an optional name, and then a quoted or a bare text.
	printedItem = regexp.MustCompile(`(?:['"]?([A-Za-z_]\w*)['"]?\s?[:=] ?)?` +
		`("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[^\s\[\]{}(),'"][^\[\]{}(),]*|)`)
	nextField    = regexp.MustCompile(` [A-Za-z_]\w*:`)
	printedNull  = regexp.MustCompile(`^(None|null|nil|<nil>|)$`)
	printedEmpty = regexp.MustCompile(`^(\[\]|\{\}|\(\)|map\[\])$`)
)

// parsePrinted reads a value as a test's message prints it. It returns a container as a flat list of its scalars.
func parsePrinted(text string) trace.Value {
	text = strings.TrimSpace(text)
	if !strings.ContainsAny(text, "[{(") || strings.ContainsAny(text[:1], `"'`) || printedEmpty.MatchString(text) {
		return parsePrintedScalar(text)
	}
	list := trace.Value{Kind: trace.List}
	// Go prints a struct's fields with only spaces between them.
	text = nextField.ReplaceAllStringFunc(text, func(field string) string { return "," + field })
	for _, at := range printedItem.FindAllStringSubmatchIndex(text, -1) {
		item := trace.Field{Value: parsePrintedScalar(text[at[4]:at[5]])}
		namesAType := at[5] < len(text) && strings.Contains("[{(", text[at[5]:at[5]+1])
		if at[2] >= 0 {
			item.Name = text[at[2]:at[3]]
		}
		if !namesAType && (at[5] > at[4] || item.Name != "") {
			list.Items = append(list.Items, item)
		}
	}
	return list
}

// parsePrintedScalar reads a null, a truth value, or a text with or without quotes.
func parsePrintedScalar(text string) trace.Value {
	text = strings.TrimSpace(text)
	if printedEmpty.MatchString(text) {
		return trace.Value{Kind: trace.List}
	}
	if printedNull.MatchString(text) {
		return trace.Value{Kind: trace.Null}
	}
	if last := len(text) - 1; last > 0 && text[0] == text[last] && strings.ContainsAny(text[:1], `"'`) {
		if unquoted, err := strconv.Unquote(`"` + text[1:last] + `"`); err == nil {
			return trace.Text(unquoted)
		}
		return trace.Text(text[1:last])
	}
	if text == "True" || text == "False" {
		return trace.Value{Kind: trace.Bool, Text: text}
	}
	return trace.Text(text)
}
