package mask

import (
	"iter"
	"strings"
	"unicode/utf8"
)

func isIdentifierByte(c byte) bool { return isAlnum(c) || c == '_' }

// sqlTokens yields the start and the end of each comment, literal, cast, placeholder, word and sign in a statement.
func sqlTokens(statement string) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for start := skip(statement, 0, isSpace); start < len(statement); {
			end := start + sqlTokenSize(statement[start:])
			if !yield(start, end) {
				return
			}
			start = skip(statement, end, isSpace)
		}
	}
}

func sqlTokenSize(text string) int {
	isNameQuote := func(at int) bool { return at < len(text) && strings.IndexByte(identifierQuotes, text[at]) >= 0 }
	word := skip(text, 1, isIdentifierByte)
	switch c := text[0]; {
	case isIdentifierByte(c), isNameQuote(0) && word > 1:
		if isNameQuote(word) {
			return word + 1
		}
		return word
	case strings.HasPrefix(text, "--"):
		return skip(text, 2, func(c byte) bool { return c != '\n' })
	case strings.HasPrefix(text, "/*"):
		_, rest, _ := strings.Cut(text[2:], "*/")
		return len(text) - len(rest)
	case c == '\'':
		return literalSize(text)
	case strings.HasPrefix(text, "::") && skip(text, 2, isIdentifierByte) > 2:
		return skip(text, 2, isIdentifierByte)
	case c == '?':
		return skip(text, 1, isDigit)
	case c == ':' || c == '@' || c == '$':
		return word
	case strings.HasPrefix(text, "%s"):
		return 2
	case strings.HasPrefix(text, "%("):
		if end := skip(text, 2, isIdentifierByte); strings.HasPrefix(text[end:], ")s") {
			return end + 2
		}
	}
	_, size := utf8.DecodeRuneInString(text)
	return size
}

// literalSize is 1 for a quote that nothing closes.
func literalSize(text string) int {
	size := 1
	for {
		next := strings.IndexByte(text[size:], '\'')
		if next < 0 {
			return max(size-1, 1)
		}
		if size += next + 1; !strings.HasPrefix(text[size:], "'") {
			return size
		}
		size++
	}
}
