package mask

import (
	"html"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// escapeDepth allows for a text that was escaped twice, as JSON within the repr of a string is.
const escapeDepth = 2

// An escaping is a way to write signs within a text. Each escape begins with the lead.
type escaping struct {
	lead string
	// read returns what the escape at the start of a text stands for, and its length. That is 0 if there is none.
	read func(text string) (string, int)
}

var (
	backslashes  = escaping{`\`, readBackslash}
	percents     = escaping{"%", readPercent}
	entities     = escaping{"&", readEntity}
	pluses       = escaping{"+", func(string) (string, int) { return " ", 1 }}
	doubledQuote = escaping{"''", func(string) (string, int) { return "'", 2 }}
	escapings    = []escaping{
		backslashes, percents, pluses, entities, doubledQuote,
		{`""`, func(string) (string, int) { return `"`, 2 }},
	}
)

// unescape returns a text with its escapes undone. If offsets is not nil, it gets the offset in the text
// of each byte of the result, and of its end.
func (e escaping) unescape(text string, offsets *[]int) string {
	if !strings.Contains(text, e.lead) {
		return text
	}
	plain := make([]byte, 0, len(text))
	for at := 0; at < len(text); {
		piece, size, step := "", 0, 0
		next := strings.Index(text[at:], e.lead)
		if next == 0 {
			piece, size = e.read(text[at:])
		} else if next < 0 {
			next = len(text) - at
		}
		if size == 0 {
			size = max(next, 1)
			piece, step = text[at:at+size], 1
		}
		for i := 0; offsets != nil && i < len(piece); i++ {
			*offsets = append(*offsets, at+i*step)
		}
		plain, at = append(plain, piece...), at+size
	}
	if offsets != nil {
		*offsets = append(*offsets, len(text))
	}
	return string(plain)
}

// hasRelevantEscape reports whether a text has an escape for a sign that some secret has, or that may begin another escape.
func (k *known) hasRelevantEscape(e escaping, text string, depth int) bool {
	for at := strings.Index(text, e.lead); at >= 0; at = strings.Index(text, e.lead) {
		sign, size := e.read(text[at:])
		if size > 0 && (k.signs[sign[0]] || sign[0] == 0 || depth > 1 && strings.IndexByte(`\%&'`, sign[0]) >= 0) {
			return true
		}
		text = text[at+max(size, 1):]
	}
	return false
}

// searchEscaped adds the secrets that show once a text's escapes are undone.
func (k *known) searchEscaped(text string, kind textKind, found []finding, depth int) []finding {
	if strings.Contains(text, "]") && strings.Contains(text, "but was") {
		found = k.searchComparison(text, kind, found)
	}
	if depth == 0 || !k.hasSigns && !strings.Contains(text, `\x00`) {
		return found
	}
	for _, e := range escapings {
		if !k.hasRelevantEscape(e, text, depth) {
			continue
		}
		plain := e.unescape(text, nil)
		inner := k.searchEscaped(plain, kind, k.searchPlain(plain, kind, nil), depth-1)
		if len(inner) == 0 {
			continue
		}
		var offsets []int
		e.unescape(text, &offsets)
		found = appendAtOriginalOffsets(found, inner, offsets)
	}
	return found
}

// searchComparison adds the known secrets that show once a text's square brackets are removed. JUnit puts those around the part in which
// two texts differ.
func (k *known) searchComparison(text string, kind textKind, found []finding) []finding {
	var plain []byte
	var offsets []int
	for i := range len(text) {
		if text[i] != '[' && text[i] != ']' {
			plain, offsets = append(plain, text[i]), append(offsets, i)
		}
	}
	return appendAtOriginalOffsets(found, k.searchPlain(string(plain), kind, nil), append(offsets, len(text)))
}

// appendAtOriginalOffsets appends findings in a decoded text to found, as findings in the original text. Offsets has the place in the
// original of each decoded byte.
func appendAtOriginalOffsets(found, inner []finding, offsets []int) []finding {
	for _, f := range inner {
		if start, end := offsets[f.start], offsets[f.end]; start < end {
			found = append(found, finding{start, end, f.label})
		}
	}
	return found
}

// numberAt returns the number that some digits of a text spell, or -1.
func numberAt(text string, start, digits, base int) rune {
	if start+digits > len(text) || !all(text[start:start+digits], isHexDigit) {
		return -1
	}
	n, err := strconv.ParseInt(text[start:start+digits], base, 32)
	if err != nil {
		return -1
	}
	return rune(n)
}

// readPercent decodes the %XX at the start of a text, as [escaping] asks of its read.
func readPercent(text string) (string, int) {
	if n := numberAt(text, 1, 2, 16); n >= 0 {
		return string([]byte{byte(n)}), 3
	}
	return "", 0
}

// readEntity decodes the HTML entity at the start of a text, as [escaping] asks of its read.
func readEntity(text string) (string, int) {
	size := strings.IndexByte(text[:min(len(text), 10)], ';') + 1
	if sign := html.UnescapeString(text[:size]); sign != text[:size] {
		return sign, size
	}
	return "", 0
}

// readBackslash reads the escapes of Python, Java, Go and JSON.
func readBackslash(text string) (string, int) {
	if len(text) < 2 {
		return "", 0
	}
	switch c := text[1]; {
	case c == 'x' && numberAt(text, 2, 2, 16) >= 0:
		return readHexBytes(text)
	case c == 'U' && numberAt(text, 2, 8, 16) >= 0:
		return string(numberAt(text, 2, 8, 16)), 10
	case c == 'u' && numberAt(text, 2, 4, 16) >= 0:
		unit := numberAt(text, 2, 4, 16)
		if utf16.IsSurrogate(unit) && strings.HasPrefix(text[6:], `\u`) && numberAt(text, 8, 4, 16) >= 0 {
			return string(utf16.DecodeRune(unit, numberAt(text, 8, 4, 16))), 12
		}
		return string(unit), 6
	case numberAt(text, 1, 3, 8) >= 0:
		return string([]byte{byte(numberAt(text, 1, 3, 8))}), 4
	case isAlnum(c):
		if i := strings.IndexByte("abfnrtv", c); i >= 0 {
			return "\a\b\f\n\r\t\v"[i : i+1], 2
		}
		return "", 0
	}
	return text[1:2], 2
}

// readHexBytes reads one character of UTF-8, as the repr of bytes has it, or else one of Latin-1, as Python's ascii() has it.
func readHexBytes(text string) (string, int) {
	var data []byte
	for at := 0; !utf8.FullRune(data) && strings.HasPrefix(text[at:], `\x`) && numberAt(text, at+2, 2, 16) >= 0; at += 4 {
		data = append(data, byte(numberAt(text, at+2, 2, 16)))
	}
	if utf8.Valid(data) {
		return string(data), 4 * len(data)
	}
	return string(rune(data[0])), 4
}
