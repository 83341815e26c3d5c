package mask

import (
	"regexp"
	"strings"

	"github.com/rootline/rootline/trace"
)

// This file tells what only takes a secret's place, such as a variable or a bind parameter, from a password that begins with the same sign.

var (
	// anywherePlaceholder matches what is a placeholder wherever it stands: a numbered parameter, a shell's variable or substitution, or
	// the verb of a format.
	anywherePlaceholder = regexp.MustCompile(`^(?:\?\d{0,3}|\$\d{0,3}|\$[{(].*|\$[A-Z]+|\$[A-Z0-9]*_[A-Z0-9_]*|%[-+#\d]?[a-zA-Z]?|%\(.*\)s)$`)
	// numberedBind matches the names that drivers and ORMs give to parameters, without their sign.
	numberedBind = regexp.MustCompile(`^(?i:p|param|arg|v)?_?\d{1,3}$`)
	// sqlClause matches the part of a SQL statement that comes before a comparison or an assignment.
	sqlClause = regexp.MustCompile(`\b(?:WHERE|SET|AND|OR|EXEC)\s|(?is:\bfrom\s.*\swhere\s|\bupdate\s+\S+\s+set\s)`)
	// variableWords are those of which the name of a variable for a secret is made, besides the secret's own word.
	variableWords = setOf("db database new old current user admin root api access auth client smtp mysql pg redis hash hashed value key")
)

// sqlClauseReach is how far before a bind parameter its statement is looked for.
const sqlClauseReach = 256

// isPlaceholder reports whether a stretch of the text takes a secret's place: a bind parameter, a verb of a format, a variable, or stars.
func (s *scan) isPlaceholder(start, end int) bool {
	text := s.text[start:end]
	if text == "" || len(text) > longestName {
		return text == ""
	}
	switch rest := text[1:]; text[0] {
	case '?', '%':
		return anywherePlaceholder.MatchString(text)
	case '$':
		return anywherePlaceholder.MatchString(text) || s.expandsVariables && all(rest, isNameByte) || s.isNamedPlaceholder(start, end)
	case ':', '@':
		return s.isNamedPlaceholder(start, end)
	case '{':
		return strings.HasSuffix(rest, "}") && !strings.ContainsAny(rest, `":`) && !generated(rest) && !isBracedPassword(text)
	}
	return strings.Trim(text, "*.") == "" || text == trace.Ellipsis
}

// isNamedPlaceholder is [scan.isPlaceholder] for a stretch that begins with $, : or @. Passwords begin so too, so the name after the
// sign must be a secret's own, or stand where SQL has a bind parameter.
func (s *scan) isNamedPlaceholder(start, end int) bool {
	name := s.text[start+1 : end]
	if !all(name, isWordByte) {
		return false
	}
	if !has(name, isDigit) && s.isSecretVariable(name) {
		return true
	}
	// No bind parameter is in quotes or in a URL.
	before := strings.TrimRight(s.text[max(start-sqlClauseReach, 0):start], " \t")
	if !strings.HasSuffix(before, "=") || generated(name) {
		return false
	}
	return numberedBind.MatchString(name) || s.text[start] == ':' && s.isSecretVariable(name) || sqlClause.MatchString(before)
}

// isSecretVariable reports whether a name says only that it holds a secret, as "db_password" does and "uperSecret" does not.
func (m *Masker) isSecretVariable(name string) bool {
	for _, word := range wordsOf(name) {
		if !variableWords[word] && !isSecretWord(word) && !abbreviations[word] && word != "pass" && word != "token" && word != "pin" {
			return false
		}
	}
	return m.suspect(name) > innocent
}

// isPortVariable reports whether the stretch after the colon in a URL's authority is a placeholder for the port.
func (s *scan) isPortVariable(start, end int) bool {
	text := s.text[start:end]
	return s.isPlaceholder(start, end) || text[0] == '$' && hasSuffixFold(text, "port")
}

// isBracedPassword reports whether a text is a password in the braces with which ODBC quotes its signs, as in {p@ss;word}.
func isBracedPassword(text string) bool {
	isBraced := strings.HasPrefix(text, "{") && strings.HasSuffix(text, "}")
	return isBraced && strings.ContainsAny(text, "@#^&;") && !strings.ContainsAny(text, `":=`)
}
