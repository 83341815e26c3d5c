package sql

import (
	"regexp"
	"slices"
	"strings"

	"github.com/rootline/rootline/trace"
)

var (
	// dollarQuote matches the start of PostgreSQL's $$text$$ and $tag$text$tag$.
	dollarQuote = regexp.MustCompile(`^\$(?:[A-Za-z_]\w*)?\$`)
	// beforeValue are the tokens after which a word in double quotes may be a text, as MySQL and SQLite allow.
	beforeValue = strings.Fields("= < > ! like ilike in is then else when between by")
)

// Skeleton returns a statement with an ellipsis for each literal and comment. Where dialects disagree on the end of a literal,
// the rest of the statement goes too.
func Skeleton(statement string) string {
	var bare strings.Builder
	done, previous, depth := 0, "", 0
	// Whoever puts a table's name in double quotes puts no text in them.
	quotesNames := false
	for lexed := range FlatTokens(statement) {
		start, end := lexed.Start, lexed.End()
		token, rest := lexed.Text, statement[start:]
		isQuoted := len(token) > 2 && token[0] == '"' && token[len(token)-1] == '"'
		isQualified := strings.HasPrefix(statement[end:], ".") || previous == "."
		switch {
		case token == "'", token[0] == '\'' && strings.Contains(token, `\`), token[0] == '"' && !isQuoted, token == "#",
			token == "/" && strings.HasPrefix(rest, "/*"), dollarQuote.MatchString(rest):
			return bare.String() + statement[done:start] + trace.Ellipsis
		case lexed.Kind == Literal, lexed.Kind == Number, lexed.Kind == Comment,
			isQuoted && !isQualified && !quotesNames && (depth > 0 || slices.Contains(beforeValue, previous)):
			bare.WriteString(statement[done:start] + trace.Ellipsis)
			done = end
		case isQuoted:
			quotesNames = quotesNames || isQualified || slices.Contains([]string{"from", "into", "update", "table"}, previous)
		case token == "(":
			depth++
		case token == ")":
			depth--
		}
		previous = strings.ToLower(token)
	}
	return bare.String() + statement[done:]
}
