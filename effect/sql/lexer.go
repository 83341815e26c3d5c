package sql

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The lexer is our own because a recording does not say which dialect a statement is in, and lexers such as
// github.com/DataDog/go-sqllexer must be told. That one knows backticks only for MySQL and :name only for Oracle, and by default
// takes a backslash for an escape, which moves the end of a PostgreSQL literal. It has no token for Python's %s and %(name)s, and
// it stops at a NUL. Each of these would let a secret pass unmasked.

// TokenKind says what a token is.
type TokenKind uint8

// The kinds of token.
const (
	// Sign is any single character that is part of no other token, such as an operator or a quote that nothing closes.
	Sign TokenKind = iota
	// Word is a keyword or a name, with its quotes if it has any.
	Word
	// Number is a word that begins with a digit.
	Number
	// Literal is a text with its quotes, or the label of a masked secret.
	Literal
	// Placeholder is ?, ?1, $1, :name, @name, %s or %(name)s.
	Placeholder
	// Cast is PostgreSQL's ::type.
	Cast
	// Comment takes the rest of the statement if nothing closes it.
	Comment
)

// Token is a part of a statement. The space between tokens belongs to none.
type Token struct {
	Kind TokenKind
	Text string
	// Start is the token's offset in the statement, in bytes.
	Start int
}

// End returns the offset that follows the token.
func (t Token) End() int { return t.Start + len(t.Text) }

// Tokens yields the tokens of a statement.
func Tokens(statement string) iter.Seq[Token] { return lex(statement, scanCompound) }

// FlatTokens is like [Tokens], but goes on reading within double quotes and dollar quotes. It is for masking, since those may hold
// code with secrets in it. A decimal number and a secret's label come in parts too.
func FlatTokens(statement string) iter.Seq[Token] { return lex(statement, scanSimple) }

// lex yields the tokens of a statement, each of which scan reads from the start of the remaining text.
func lex(statement string, scan func(string) (TokenKind, int)) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		for start := skip(statement, 0, isSpace); start < len(statement); {
			kind, size := scan(statement[start:])
			if !yield(Token{kind, statement[start : start+size], start}) {
				return
			}
			start = skip(statement, start+size, isSpace)
		}
	}
}

// scanCompound returns the kind and the size of the token with which a text begins. A name in double quotes, a dollar-quoted text, a
// secret's label and a decimal number are one token each.
func scanCompound(text string) (TokenKind, int) {
	const labelStart = "<secret-"
	switch {
	case text[0] == '"':
		if inside := strings.IndexByte(text[1:], '"'); inside >= 0 {
			return Word, inside + 2
		}
	case strings.HasPrefix(text, "$$"):
		if inside := strings.Index(text[2:], "$$"); inside >= 0 {
			return Literal, inside + 4
		}
	case strings.HasPrefix(text, labelStart):
		if end := skip(text, len(labelStart), isWordRune); strings.HasPrefix(text[end:], ">") {
			return Literal, end + 1
		}
	}
	kind, size := scanSimple(text)
	if kind == Number && strings.HasPrefix(text[size:], ".") && skip(text, size+1, isDigit) > size+1 {
		size = skip(text, size+1, isDigit)
	}
	return kind, size
}

// scanSimple returns the kind and the size of the token with which a text begins. It reads in parts what [scanCompound] keeps whole.
func scanSimple(text string) (TokenKind, int) {
	first, firstSize := utf8.DecodeRuneInString(text)
	wordEnd := func() int { return skip(text, firstSize, isWordRune) }
	switch {
	case isWordRune(first), isNameQuote(first) && wordEnd() > 1:
		end := wordEnd()
		if end < len(text) && isNameQuote(rune(text[end])) {
			end++
		}
		if isDigit(first) {
			return Number, end
		}
		return Word, end
	case strings.HasPrefix(text, "--"):
		return Comment, skip(text, 2, func(r rune) bool { return r != '\n' })
	case strings.HasPrefix(text, "/*"):
		_, rest, _ := strings.Cut(text[2:], "*/")
		return Comment, len(text) - len(rest)
	case first == '\'':
		if size := literalSize(text); size > 1 {
			return Literal, size
		}
	case strings.HasPrefix(text, "::"):
		if end := skip(text, 2, isWordRune); end > 2 {
			return Cast, end
		}
	case first == '?':
		return Placeholder, skip(text, 1, isDigit)
	case (first == ':' || first == '@' || first == '$') && wordEnd() > 1:
		return Placeholder, wordEnd()
	case strings.HasPrefix(text, "%s"):
		return Placeholder, 2
	case strings.HasPrefix(text, "%("):
		if end := skip(text, 2, isWordRune); strings.HasPrefix(text[end:], ")s") {
			return Placeholder, end + 2
		}
	}
	return Sign, firstSize
}

// literalSize returns the size of the literal with which a text begins, or 1 if nothing closes its quote.
func literalSize(text string) int {
	size := 1
	for {
		next := strings.IndexByte(text[size:], '\'')
		if next < 0 {
			return max(size-1, 1)
		}
		size += next + 1
		if !strings.HasPrefix(text[size:], "'") {
			return size
		}
		size++
	}
}

// skip returns the offset of the first character at or after an offset that does not match.
func skip(text string, from int, matches func(rune) bool) int {
	for i, r := range text[from:] {
		if !matches(r) {
			return from + i
		}
	}
	return len(text)
}

func isSpace(r rune) bool     { return r == ' ' || '\t' <= r && r <= '\r' }
func isDigit(r rune) bool     { return '0' <= r && r <= '9' }
func isNameQuote(r rune) bool { return r == '"' || r == '`' }
func isWordRune(r rune) bool  { return r == '_' || isDigit(r) || unicode.IsLetter(r) }
