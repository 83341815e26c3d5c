package mask

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rootline/rootline/trace"
)

var sqlToken = regexp.MustCompile(`--[^\n]*|/\*(?s:.*?)\*/|'(?:[^']|'')*'|[?$]\d+|\?|%s|%\(\w+\)s|::\w+|[:@$]\w+|["` + "`" + `]?\w+["` + "`" + `]?|\S`)

// Statement masks the bind values and the literals that a SQL statement sets a secret column
// to, or compares one with. Binds are named by position from 1, or as in the statement.
func (m *Masker) Statement(statement string, binds []trace.Field) string {
	lower := strings.ToLower(statement)
	if !slices.ContainsFunc(nameHints, func(hint string) bool { return strings.Contains(lower, hint) }) {
		return statement
	}
	var masked strings.Builder
	var columns columnTracker
	done, position := 0, 0
	for _, at := range sqlToken.FindAllStringIndex(statement, -1) {
		token := statement[at[0]:at[1]]
		level := m.suspect(columns.see(token))
		bind := strings.TrimSuffix(strings.TrimLeft(token, "?$:@%("), ")s")
		switch {
		case token[0] == '\'' && len(token) > 2:
			literal := trace.Text(token[1 : len(token)-1])
			if m.hide(&literal, level); literal.Kind == trace.Secret {
				masked.WriteString(statement[done:at[0]+1] + literal.String())
				done = at[1] - 1
			}
			continue
		case !isPlaceholder(token):
			continue
		}
		position++
		i := slices.IndexFunc(binds, func(f trace.Field) bool { return f.Name == bind })
		if i < 0 {
			i = slices.IndexFunc(binds, func(f trace.Field) bool { return f.Name == strconv.Itoa(position) })
		}
		if i >= 0 {
			m.hide(&binds[i].Value, level)
		}
	}
	return masked.String() + statement[done:]
}

func isPlaceholder(token string) bool {
	return token == "?" || len(token) > 1 && strings.Contains("?$:@%", token[:1]) && !strings.HasPrefix(token, "::")
}

// A columnTracker follows a statement's tokens, and knows which column a value is for.
type columnTracker struct {
	previous string
	// compared is the column before the last operator.
	compared string
	depth    int
	// list holds the names within the last outer parentheses, and inserted those before VALUES.
	list, inserted []string
	inValues       bool
	item           int
}

var (
	operators = strings.Fields("= < > ! like ilike in is")
	// These end the reach of a comparison.
	separators = strings.Fields("and or where set from limit offset order group returning on ;")
)

// see takes the next token, and returns the column that it would be a value for.
func (c *columnTracker) see(token string) string {
	word := strings.ToLower(strings.Trim(token, "\"`"))
	switch {
	case word == "values":
		c.inserted, c.inValues, c.compared = c.list, true, ""
	case word == "(":
		if c.depth++; c.depth == 1 {
			c.list, c.item = nil, 0
		}
	case word == ")":
		c.depth--
	case word == ",":
		if c.depth == 1 {
			c.item++
		} else if c.depth == 0 {
			c.compared = ""
		}
	case slices.Contains(operators, word):
		c.compared = c.previous
	case slices.Contains(separators, word):
		c.compared, c.inValues = "", c.inValues && c.depth > 0
	case word != "not" && word != "]" && word != "[":
		c.previous = strings.Trim(token, "\"`")
		if c.depth == 1 {
			c.list = append(c.list, c.previous)
		}
	}
	if c.inValues && c.depth > 0 && c.item < len(c.inserted) {
		return c.inserted[c.item]
	}
	return c.compared
}
