package compare

import (
	"slices"
	"strings"

	"github.com/rootline/rootline/effect/sql"
)

// A statement is parsed SQL with its group, and its text without layout and comments.
type statement struct {
	*sql.Statement
	group group
	// text has the literals that the group's name lacks. exact also has the names and numbers of the placeholders.
	text, exact string
	// placeholders counts the placeholders that have a name or a number.
	placeholders int
}

// maxStatements bounds the cache of statements, since a program that writes its values into them never repeats one.
const maxStatements = 10_000

// statement returns a SQL text parsed, normalized and classed as a write, a query or transaction control. It caches the result.
func (c *comparer) statement(text string) *statement {
	if s := c.statements[text]; s != nil {
		return s
	}
	bare, placeholders := sql.Normalize(text, sql.WithoutLiterals)
	s := &statement{Statement: sql.Parse(withoutSecretLabels(text)), group: group{Query, withoutNoise(bare, nil)}, placeholders: placeholders}
	s.text, _ = sql.Normalize(text, sql.WithLiterals)
	s.exact = s.text
	if placeholders > 0 {
		s.exact, _ = sql.Normalize(text, sql.WithPlaceholders)
	}
	switch verb := s.Verb; {
	case s.MayWrite:
		s.group.class = Write
	case strings.Contains(bare, ";"):
		// A script is compared whole, even if it begins a transaction.
	case slices.Contains([]string{"begin", "start", "commit", "end", "rollback"}, verb):
		s.group = group{Transaction, verb}
	case slices.Contains([]string{"rollback to", "savepoint", "release"}, verb):
		// A savepoint's name is made up anew each time.
		s.group, s.text, s.exact = group{Transaction, verb}, "", ""
	}
	if len(c.statements) >= maxStatements {
		clear(c.statements)
	}
	c.statements[text] = s
	return s
}
