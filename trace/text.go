package trace

import (
	"encoding/hex"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Ellipsis marks the place where something was left out.
const Ellipsis = "…"

// String renders all that was recorded of the value, on one line and free of control
// characters.
func (v Value) String() string { return v.Brief(-1) }

// Brief is like String, but shows the items of containers only to the given depth.
func (v Value) Brief(depth int) string {
	if v.Kind == Number {
		return Printable(v.Text)
	}
	var text strings.Builder
	v.write(&text, depth)
	return text.String()
}

// write renders the value, with the items of containers to a depth. A negative depth has no limit.
func (v Value) write(to *strings.Builder, depth int) {
	switch v.Kind {
	case Absent:
	case String:
		to.WriteString(strconv.Quote(v.Text))
		v.writeMoreBytes(to)
	case Bytes:
		if isText(v.Text) {
			to.WriteString(strconv.Quote(v.Text))
		} else {
			to.WriteString("0x" + hex.EncodeToString([]byte(v.Text)))
		}
		v.writeMoreBytes(to)
	case List:
		v.writeItems(to, Printable(v.Type)+"[", "]", depth)
	case Map, Record:
		v.writeItems(to, Printable(v.Type)+"{", "}", depth)
	case Tuple:
		v.writeItems(to, "(", ")", depth)
	case ErrorValue:
		to.WriteString(Printable(v.Type + ": " + v.Text))
	case Secret:
		to.WriteString(SecretLabel(Printable(v.Text)))
	case Unreadable:
		to.WriteString("<unreadable: " + Printable(v.Text) + ">")
	case Opaque:
		to.WriteString("<" + Printable(v.Type) + ">")
	case Elided:
		to.WriteString(Ellipsis)
	default:
		to.WriteString(Printable(v.Text))
	}
}

// SecretLabel returns what stands in a text for the secret with the given label.
func SecretLabel(label string) string { return "<secret-" + label + ">" }

var secretLabel = regexp.MustCompile(`<secret-\w+>`)

// SameButSecrets compares texts of two recordings, each of which has labels of its own.
func SameButSecrets(a, b string) bool {
	return a == b || secretLabel.ReplaceAllString(a, "") == secretLabel.ReplaceAllString(b, "")
}

// writeMoreBytes writes an ellipsis after a text that was cut, and the number of bytes left out if that is known.
func (v Value) writeMoreBytes(to *strings.Builder) {
	if v.More != 0 {
		to.WriteString(Ellipsis)
	}
	if v.More > 0 {
		to.WriteString("+" + strconv.Itoa(v.More))
	}
}

func (v Value) writeItems(to *strings.Builder, opening, closing string, depth int) {
	to.WriteString(opening)
	defer to.WriteString(closing)
	if depth == 0 && v.Kind != Tuple && len(v.Items)+v.More > 0 {
		to.WriteString(Ellipsis)
		return
	}
	if v.Kind != Tuple {
		depth--
	}
	for i, item := range v.Items {
		if i > 0 {
			to.WriteString(", ")
		}
		if item.Name != "" {
			to.WriteString(Printable(item.Name) + ": ")
		}
		item.Value.write(to, depth)
	}
	if v.More > 0 {
		if len(v.Items) > 0 {
			to.WriteString(", ")
		}
		to.WriteString(Ellipsis + "+" + strconv.Itoa(v.More))
	}
}

// isText reports whether some bytes are UTF-8 with only printable characters and spaces.
func isText(s string) bool {
	return utf8.ValidString(s) && !strings.ContainsFunc(s, func(r rune) bool {
		return !unicode.IsPrint(r) && !unicode.IsSpace(r) && !unicode.Is(unicode.Cf, r)
	})
}

// Printable escapes whatever in a text could move a cursor, start a line or reorder
// its neighbours, so that recorded text stays text.
func Printable(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r == utf8.RuneError || !unicode.IsPrint(r) }) {
		return text
	}
	var to strings.Builder
	for len(text) > 0 {
		_, size := utf8.DecodeRuneInString(text)
		if one := text[:size]; one == `"` || one == `\` {
			to.WriteString(one)
		} else {
			quoted := strconv.Quote(one)
			to.WriteString(quoted[1 : len(quoted)-1])
		}
		text = text[size:]
	}
	return to.String()
}
