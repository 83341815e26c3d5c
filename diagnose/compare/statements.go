package compare

import (
	"regexp"
	"slices"
	"strings"

	"github.com/rootline/rootline/diagnose/rules"
)

// A statement is some SQL without its layout and comments.
type statement struct {
	rules.Statement
	topic topic
	// text has the literals that the topic's name lacks. exact also has the names and numbers of the placeholders.
	text, exact string
	// placeholders counts those that have a name or a number.
	placeholders int
}

var (
	sqlParts = regexp.MustCompile(`(?s)'(?:[^']|'')*'|"[^"]*"|\$\$.*?\$\$|<secret-\w+>|(?:\s|--[^\n]*|/\*.*?\*/)+|::|[$:]\w+|%s|%\(\w+\)s|` +
		`[\pL_][\pL\w]*|\d+(?:\.\d+)?`)
	sqlList      = regexp.MustCompile(`\?(?: ?, ?\?)+`)
	sqlRows      = regexp.MustCompile(`\(\?\)(?: ?, ?\(\?\))+`)
	sqlSpacing   = strings.NewReplacer("( ", "(", " )", ")", " ,", ",", ", ", ",", " = ", "=", " (", "(")
	sqlWritesToo = regexp.MustCompile(`^with .*\b(?:insert into|update \S+ set|delete from)\b`)
	// sqlWrites matches a script of which some statement changes data or the schema, or calls a procedure that may.
	sqlWrites = regexp.MustCompile(`(?:^|; ?)(?:insert|update|delete|replace|merge|upsert|` +
		`create|alter|drop|truncate|grant|revoke|call|exec|do)\b`)
)

// An sqlDetail says how much of a statement [normalSQL] keeps.
type sqlDetail int

const (
	withoutLiterals sqlDetail = iota
	withLiterals
	withPlaceholders
)

// normalSQL returns a statement in lower case and with the least spacing, and counts its placeholders that have a name or a number.
// What stands in quotes is kept as it is, if at all.
func normalSQL(text string, detail sqlDetail) (_ string, placeholders int) {
	const slot = "\x00"
	var kept []string
	plain := sqlParts.ReplaceAllStringFunc(strings.ReplaceAll(text, slot, `\0`), func(part string) string {
		first := part[0]
		isLiteral := first == '\'' || first == '<' || '0' <= first && first <= '9' || strings.HasPrefix(part, "$$")
		isPlaceholder := !isLiteral && part != "::" && strings.ContainsRune("$:%", rune(first))
		isNamed := isPlaceholder && part != "%s"
		if isNamed {
			placeholders++
		}
		switch {
		case (isLiteral || first == '"') && detail >= withLiterals, isNamed && detail == withPlaceholders:
			kept = append(kept, part)
			return slot
		case isLiteral, isPlaceholder:
			return "?"
		case first <= ' ' || first == '-' || first == '/':
			return " "
		}
		return strings.ToLower(part)
	})
	plain = sqlRows.ReplaceAllString(sqlList.ReplaceAllString(sqlSpacing.Replace(strings.Trim(plain, " ;")), "?"), "(?)")
	var normal strings.Builder
	for i, between := range strings.Split(plain, slot) {
		if i > 0 {
			normal.WriteString(kept[i-1])
		}
		normal.WriteString(between)
	}
	return normal.String(), placeholders
}

// mostStatements bounds those that are remembered, since a program that has its values in them never repeats one.
const mostStatements = 10_000

func (c *comparer) statement(text string) *statement {
	if s := c.statements[text]; s != nil {
		return s
	}
	bare, placeholders := normalSQL(text, withoutLiterals)
	s := &statement{Statement: rules.ParseSQL(unlabelled(text)), topic: topic{Query, blur(bare, nil)}, placeholders: placeholders}
	s.text, _ = normalSQL(text, withLiterals)
	if s.exact = s.text; placeholders > 0 {
		s.exact, _ = normalSQL(text, withPlaceholders)
	}
	switch verb := s.Verb(); {
	case s.Writes(), sqlWrites.MatchString(bare), sqlWritesToo.MatchString(bare):
		s.topic.class = Write
	case strings.Contains(bare, ";"):
		// A script is compared whole, even if it begins a transaction.
	case slices.Contains([]string{"begin", "start", "commit", "end", "rollback"}, verb):
		s.topic = topic{Transaction, verb}
	case slices.Contains([]string{"rollback to", "savepoint", "release"}, verb):
		// A savepoint's name is made up anew each time.
		s.topic, s.text, s.exact = topic{Transaction, verb}, "", ""
	}
	if len(c.statements) >= mostStatements {
		clear(c.statements)
	}
	c.statements[text] = s
	return s
}
