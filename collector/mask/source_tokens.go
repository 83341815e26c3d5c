package mask

import (
	"path"
	"strings"
)

// A language is the syntax of a source file, as far as its literals go.
type language int

const (
	python language = iota
	golang
	java
	// kotlin is also for Groovy and Scala, whose statements end with their lines too.
	kotlin
)

func languageOf(file string) language {
	switch path.Ext(file) {
	case ".go":
		return golang
	case ".java":
		return java
	case ".kt", ".kts", ".groovy", ".gradle", ".scala":
		return kotlin
	}
	return python
}

type tokenKind int

const (
	noToken tokenKind = iota
	nameToken
	stringToken
	numberToken
	signToken
	lineEndToken
	commentToken
)

// A token is a word of source. The text of a string is what lies between its quotes.
type token struct {
	kind  tokenKind
	text  string
	start int
	// raw says that a string has no escapes, and interpolated that it may have expressions in it.
	raw, interpolated bool
}

// is reports whether the token is a given operator, keyword or name, and not a string with that text.
func (t token) is(sign string) bool {
	return t.text == sign && (t.kind == signToken || t.kind == nameToken)
}

func (t token) end() int { return t.start + len(t.text) }

func isSourceNameByte(c byte) bool { return isAlnum(c) || c == '_' || c >= 0x80 }

var longSigns = setOf(":= == != += <= >= -> ?: && || ::")

// tokenize splits source code into tokens, and returns the comments apart.
func tokenize(code string, lang language) (tokens, comments []token) {
	for at := 0; at < len(code); {
		t, rest := token{kind: signToken, start: at}, code[at:]
		size := 1
		switch c := rest[0]; {
		case c == '\n':
			t.kind = lineEndToken
		case isSpace(c):
			t.kind = noToken
		case strings.HasPrefix(rest, "\\\n"):
			t.kind, size = noToken, 2
		case lang == python && c == '#', lang != python && strings.HasPrefix(rest, "//"):
			t.kind, size = commentToken, skip(rest, 0, func(c byte) bool { return c != '\n' })
		case lang != python && strings.HasPrefix(rest, "/*"):
			_, after, _ := strings.Cut(rest[2:], "*/")
			t.kind, size = commentToken, len(rest)-len(after)
		case isQuote(c) && (c != '`' || lang == golang):
			t, size = readString(rest, 0, lang)
			t.start += at
		case isSourceNameByte(c):
			t.kind, size = nameToken, skip(rest, 0, isSourceNameByte)
			if isDigit(c) {
				t.kind = numberToken
			} else if lang == python && size <= 2 && size < len(rest) && isQuote(rest[size]) && strings.Trim(rest[:size], "bBfFrRtTuU") == "" {
				t, size = readString(rest, size, lang)
				t.start += at
			}
		case longSigns[window(rest, 0, 2)]:
			size = 2
		}
		if t.kind != stringToken {
			t.text = rest[:size]
		}
		if at += size; t.kind == commentToken {
			comments = append(comments, t)
		} else if t.kind != noToken {
			tokens = append(tokens, t)
		}
	}
	return tokens, comments
}

// readString reads a literal whose quote follows a prefix of some length, and returns it with its whole size.
func readString(code string, prefix int, lang language) (token, int) {
	quote := code[prefix : prefix+1]
	if triple := strings.Repeat(quote, 3); lang != golang && strings.HasPrefix(code[prefix:], triple) {
		quote = triple
	}
	verbatim := quote == "`" || lang == kotlin && len(quote) == 3
	t := token{
		kind: stringToken, start: prefix + len(quote), raw: verbatim || strings.ContainsAny(code[:prefix], "rR"),
		interpolated: lang == kotlin && quote[0] == '"' || strings.ContainsAny(code[:prefix], "fFtT"),
	}
	end := t.start
	for ; end < len(code) && !strings.HasPrefix(code[end:], quote); end++ {
		if code[end] == '\\' && !verbatim {
			end++
		} else if code[end] == '\n' && len(quote) == 1 && !verbatim {
			t.text = code[t.start:end]
			return t, end
		}
	}
	t.text = code[t.start:min(end, len(code))]
	return t, min(end+len(quote), len(code))
}
