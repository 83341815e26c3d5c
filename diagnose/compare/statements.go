package compare

import (
	"slices"
	"strings"

	"github.com/rootline/rootline/effect/sql"
)

// A statement is some SQL without its layout and comments.
type statement struct {
	*sql.Statement
	topic topic
	// text has the literals that the topic's name lacks. exact also has the names and numbers of the placeholders.
	text, exact string
	// placeholders counts those that have a name or a number.
	placeholders int
}

// mostStatements bounds those that are remembered, since a program that has its values in them never repeats one.
const mostStatements = 10_000

func (c *comparer) statement(text string) *statement {
	if s := c.statements[text]; s != nil {
		return s
	}
	bare, placeholders := sql.Normalize(text, sql.WithoutLiterals)
	s := &statement{Statement: sql.Parse(unlabelled(text)), topic: topic{Query, blur(bare, nil)}, placeholders: placeholders}
	s.text, _ = sql.Normalize(text, sql.WithLiterals)
	if s.exact = s.text; placeholders > 0 {
		s.exact, _ = sql.Normalize(text, sql.WithPlaceholders)
	}
	switch verb := s.Verb; {
	case s.MayWrite:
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
