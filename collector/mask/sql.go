package mask

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rootline/rootline/trace"
)

var sqlToken = regexp.MustCompile(strings.Join([]string{
	`--[^\n]*|/\*(?s:.*?)\*/`,     // a comment
	`'(?:[^']|'')*'`,              // a literal
	`::\w+`,                       // a cast
	`\?\d*|%s|%\(\w+\)s|[:@$]\w+`, // a placeholder
	"[\"`]?\\w+[\"`]?",            // a word
	`\S`,
}, "|"))

// Statement masks the bind values and the literals that a SQL statement sets a secret column
// to, or compares one with. Binds are named by position from 1, or as in the statement.
func (m *Masker) Statement(statement string, binds []trace.Field) string {
	if len(m.tables) == 0 && !mayMatch(statement) {
		return statement
	}
	lower := strings.ToLower(statement)
	if !mentions(lower, nameHints) && (len(m.tables) == 0 || !strings.Contains(lower, "values")) {
		return statement
	}
	var masked strings.Builder
	columns := columnTracker{tables: m.tables}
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

// maxTables bounds the tables whose columns are remembered.
const maxTables = 1024

// A columnTracker follows a statement's tokens, and knows which column a value is for.
type columnTracker struct {
	// tables is for an INSERT that names no columns. It learns from CREATE TABLE.
	tables map[string][]string
	// previous is the last word, and table the last before an outer parenthesis.
	previous, table string
	creating        bool
	// compared is the column before the last operator.
	compared string
	depth    int
	// list holds the first word of each item in the last outer parentheses, and inserted is the list before VALUES.
	list, inserted []string
	inValues       bool
	item           int
}

var (
	operators = strings.Fields("= < > ! like ilike in is")
	// These end the reach of a comparison.
	separators = strings.Fields("and or where set from into limit offset order group returning on ;")
)

// see takes the next token, and returns the column that it would be a value for.
func (c *columnTracker) see(token string) string {
	name := strings.Trim(token, "\"`")
	switch word := strings.ToLower(name); {
	case word == "create":
		c.creating = true
	case word == "values":
		if c.inserted, c.inValues, c.compared = c.list, true, ""; c.list == nil {
			c.inserted = c.tables[strings.ToLower(c.previous)]
		}
	case word == "(":
		if c.depth++; c.depth == 1 {
			c.list, c.item, c.table = nil, 0, strings.ToLower(c.previous)
		}
	case word == ")":
		if c.depth--; c.depth == 0 && c.creating && len(c.tables) < maxTables {
			c.tables[c.table], c.creating = c.list, false
		}
	case word == "," && c.depth == 1:
		c.item++
	case word == "," && c.depth == 0:
		c.compared = ""
	case slices.Contains(operators, word):
		c.compared = c.previous
	case slices.Contains(separators, word):
		if c.compared = ""; c.depth == 0 {
			c.inValues, c.list = false, nil
		}
	case word != "not" && word != "]" && word != "[" && word != ",":
		if c.previous = name; c.depth == 1 && len(c.list) == c.item {
			c.list = append(c.list, name)
		}
	}
	if c.inValues && c.depth > 0 && c.item < len(c.inserted) {
		return c.inserted[c.item]
	}
	return c.compared
}
