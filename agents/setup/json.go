package setup

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

const space = " \t\r\n"

// A node is a parsed value in a JSON text that may have comments, with its parent and its position. Edits return a new text, which must be
// parsed again.
type node struct {
	*hujson.Value
	text string
	up   *node
	// start is where its name begins, if it has one.
	start int
	name  string
}

// mostBrackets bounds nesting, of which the parser would take any depth until its stack ran out.
const mostBrackets = 10_000

// parseJSON parses settings that may have comments and trailing commas, and returns the root, which must be an object.
func parseJSON(text string) (*node, error) {
	if strings.Count(text, "[")+strings.Count(text, "{") > mostBrackets {
		return nil, fmt.Errorf("it has more than the limit of %d opening brackets", mostBrackets)
	}
	value, err := hujson.Parse([]byte(text))
	if err != nil {
		return nil, fmt.Errorf("it is not valid JSON: %s", strings.TrimPrefix(err.Error(), "hujson: "))
	}
	if value.Value.Kind() != '{' {
		return nil, errors.New("it does not hold a JSON object")
	}
	return &node{Value: &value, text: text}, nil
}

// items returns an object's members or an array's elements.
func (n *node) items() (items []*node) {
	if n == nil {
		return nil
	}
	switch v := n.Value.Value.(type) {
	case *hujson.Object:
		for i, m := range v.Members {
			items = append(items, &node{&v.Members[i].Value, n.text, n, m.Name.StartOffset, m.Name.Value.(hujson.Literal).String()})
		}
	case *hujson.Array:
		for i, element := range v.Elements {
			items = append(items, &node{&v.Elements[i], n.text, n, element.StartOffset, ""})
		}
	}
	return items
}

// member returns an object's member with a name, or nil. Of duplicates it returns the last, which is the one that clients read.
func (n *node) member(name string) *node {
	for _, item := range slices.Backward(n.items()) {
		if item.name == name {
			return item
		}
	}
	return nil
}

// string returns a string's text, and "" for anything else.
func (n *node) string() string {
	if n == nil || n.Value.Value.Kind() != '"' {
		return ""
	}
	return n.Value.Value.(hujson.Literal).String()
}

// insertAtPath returns a JSON text with a value added at a path of member names. It makes the objects that are missing on the way. A last
// name of "" stands for the end of an array.
func insertAtPath(text string, value any, path ...string) (string, error) {
	if strings.Trim(text, space) == "" {
		text = "{}" + newline(text)
	}
	n, err := parseJSON(text)
	if err != nil {
		return "", err
	}
	for len(path) > 1 && n.member(path[0]) != nil {
		n, path = n.member(path[0]), path[1:]
		if kind := n.Value.Value.Kind(); path[0] == "" && kind != '[' {
			return "", fmt.Errorf("%q is not an array", n.name)
		} else if path[0] != "" && kind != '{' {
			return "", fmt.Errorf("%q is not an object", n.name)
		}
	}
	for _, name := range slices.Backward(path[1:]) {
		if name == "" {
			value = []any{value}
		} else {
			value = map[string]any{name: value}
		}
	}
	return n.append(path[0], value), nil
}

var firstIndent = regexp.MustCompile(`\n([ \t]+)"`)

// append returns the whole text with a new last item in this object or array, laid out as the items before it are.
func (n *node) append(name string, value any) string {
	items, closing := n.items(), n.EndOffset-1
	at := len(strings.TrimRight(n.text[:closing], space))
	unit, lead, trail := "  ", " ", ""
	if match := firstIndent.FindStringSubmatch(n.text); match != nil {
		unit = match[1]
	}
	switch eol := newline(n.text); {
	case items == nil:
		lead = eol + indentAt(n.text, n.StartOffset) + unit
		if !strings.Contains(n.text[at:closing], "\n") {
			trail = eol + indentAt(n.text, n.StartOffset)
		}
	case strings.Contains(n.text[at:closing], "\n"):
		lead = eol + indentAt(n.text, items[len(items)-1].start)
	}
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if _, indent, onItsOwnLine := strings.Cut(lead, "\n"); onItsOwnLine {
		encoder.SetIndent(indent, unit)
	}
	// Texts, lists and structs of them always encode.
	_ = encoder.Encode(value)
	item := strings.ReplaceAll(strings.TrimSpace(encoded.String()), "\n", newline(n.text))
	if name != "" {
		item = `"` + name + `": ` + item
	}
	before := n.text[:at]
	if items != nil {
		if last := items[len(items)-1]; last.commaOffset() >= 0 {
			item += ","
		} else {
			before = before[:last.EndOffset] + "," + before[last.EndOffset:]
		}
	}
	return before + lead + item + trail + n.text[at:]
}

// indentAt returns the indentation of the line that an offset lies in.
func indentAt(text string, offset int) string {
	line := text[strings.LastIndexByte(text[:offset], '\n')+1:]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// commaOffset returns the offset of the comma that follows the value, or -1.
func (n *node) commaOffset() int {
	if at := n.EndOffset + len(n.AfterExtra); n.text[at] == ',' {
		return at
	}
	return -1
}

// remove returns the whole text without this value, and without each container that would then hold nothing, not even a comment.
func (n *node) remove() string {
	if n.up == nil {
		if rest := n.text[:n.StartOffset] + n.text[n.EndOffset:]; strings.Trim(rest, space) != "" {
			return n.text[:n.StartOffset] + "{}" + n.text[n.EndOffset:]
		}
		return ""
	}
	if strings.Trim(n.text[n.up.StartOffset+1:n.start]+n.text[n.EndOffset:n.up.EndOffset-1], space+",") == "" {
		return n.up.remove()
	}
	before, after := n.text[:n.start], n.text[n.EndOffset:]
	siblings := n.up.items()
	if comma := n.commaOffset(); comma >= 0 {
		after = n.text[n.EndOffset:comma] + n.text[comma+1:]
	} else if len(siblings) > 1 {
		comma = siblings[len(siblings)-2].commaOffset()
		before = before[:comma] + before[comma+1:]
	}
	// The end of the line above may be what ends a comment there.
	trimmed := strings.TrimRight(before, space)
	if rest, _, _ := strings.Cut(after, "\n"); strings.Contains(before[len(trimmed):], "\n") && strings.Trim(rest, space) != "" {
		return before + strings.TrimLeft(after, " \t")
	}
	return trimmed + after
}

// removeAll returns a JSON text without the nodes that find selects. It parses the text again after each removal, until find returns nil.
func removeAll(text string, find func(root *node) *node) (string, error) {
	for strings.Trim(text, space) != "" {
		root, err := parseJSON(text)
		if err != nil {
			return "", err
		}
		found := find(root)
		if found == nil {
			break
		}
		text = found.remove()
	}
	return text, nil
}
