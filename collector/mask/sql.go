package mask

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rootline/rootline/effect/sql"
	"github.com/rootline/rootline/trace"
)

// A slot is a literal or a placeholder in a statement, which may hold a secret.
type slot struct {
	// A literal has its inside from start to end. A placeholder has a name, and a position from 1.
	start, end int
	name       string
	position   int
	level      suspicion
	// isValue says that its column is called "value", as in a table of settings.
	isValue bool
}

const (
	// The slots of maxStatements statements are kept, since the same few run again and again.
	maxStatements = 256
	// Of the statements that are longer than longestKept, only the last is kept.
	longestKept = 1 << 12
)

// Statement masks the bind values and the literals that a SQL statement sets a secret column
// to, or compares one with. Binds are named by position from 1, or as in the statement.
func (m *Masker) Statement(statement string, binds []trace.Field) string {
	namesSetting := slices.ContainsFunc(binds, func(f trace.Field) bool { return m.namesSecret(&f.Value) })
	slots, seen := m.statements[statement]
	if !seen {
		if !namesSetting && !m.mayHoldSecret(statement) {
			return statement
		}
		if slots = m.slotsOf(statement); len(m.statements) >= maxStatements || len(statement) > longestKept {
			clear(m.statements)
		}
		m.statements[statement] = slots
	}
	var found []finding
	for _, s := range slots {
		if s.isValue && namesSetting {
			s.level = max(s.level, ifText)
		}
		if s.level <= innocent {
			continue
		}
		if s.position == 0 {
			if label := m.hideWritten(statement[s.start:s.end], s.level, false, doubledQuote); label != "" {
				found = append(found, finding{s.start, s.end, label})
			}
		} else if bind := s.bindIn(binds); bind != nil {
			m.hide(bind, s.level)
		}
	}
	return replace(statement, found)
}

// namesSecret reports whether a value is the name of a secret setting, such as "smtp_password".
func (m *Masker) namesSecret(v *trace.Value) bool {
	return couldBeName(v) && m.suspect(v.Text) >= ifText
}

// mayHoldSecret is a quick test of whether a statement is worth lexing: it has a secret's name or IDENTIFIED, or may insert into a table
// with a secret column.
func (m *Masker) mayHoldSecret(statement string) bool {
	if m.hasSuspectName(statement) {
		return true
	}
	start := skip(statement, 0, isSpace)
	switch verb := statement[start:skip(statement, start, isLetter)]; {
	case strings.EqualFold(verb, "select"), strings.EqualFold(verb, "update"), strings.EqualFold(verb, "delete"):
		return false
	case strings.EqualFold(verb, "insert"):
		return len(m.tables) > 0
	}
	lower := strings.ToLower(statement)
	return strings.Contains(lower, "identified") || len(m.tables) > 0 && strings.Contains(lower, "into")
}

// bindIn returns the bind value of a placeholder, found by its name or else its position, or nil.
func (s *slot) bindIn(binds []trace.Field) *trace.Value {
	for _, name := range [...]string{s.name, strconv.Itoa(s.position)} {
		if n, err := strconv.Atoi(name); err == nil && n >= 1 && n <= len(binds) && binds[n-1].Name == name {
			return &binds[n-1].Value
		}
		if i := slices.IndexFunc(binds, func(f trace.Field) bool { return f.Name == name }); i >= 0 && name != "" {
			return &binds[i].Value
		}
	}
	return nil
}

// comparedWith matches the rest of `? = users.password`.
var comparedWith = regexp.MustCompile("^(?:=|!=|<>)\\s*(?:[\"`]?\\w+[\"`]?\\.)*[\"`]?(\\w+)")

// slotsOf returns the literals and placeholders of a statement that may hold a secret, each with its suspicion. It also learns the
// columns of a CREATE TABLE, and then empties the cache of statements.
func (m *Masker) slotsOf(statement string) (slots []slot) {
	columns := columnTracker{tables: m.tables}
	position, namesSetting := 0, false
	// previous has the last two tokens, the last first.
	var previous [2]string
	for lexed := range sql.FlatTokens(statement) {
		token, start, end := lexed.Text, lexed.Start, lexed.End()
		column := columns.see(token)
		before := previous
		previous = [2]string{token, previous[0]}
		s := slot{start: start + 1, end: end - 1, isValue: hasSuffixFold(column, "value")}
		if lexed.Kind == sql.Placeholder {
			position++
			s.name, s.position = strings.TrimSuffix(strings.TrimLeft(token, "?$:@%("), ")s"), position
		} else if lexed.Kind != sql.Literal || len(token) <= 2 {
			continue
		}
		s.level = m.suspect(column)
		if rest := window(statement, skip(statement, end, isSpace), 2*longestName); s.level <= innocent && strings.IndexAny(rest, "=!<") == 0 {
			if match := comparedWith.FindStringSubmatch(rest); match != nil {
				s.level = m.suspect(match[1])
			}
		}
		if strings.EqualFold(before[0], "password") || strings.EqualFold(before[0], "by") && strings.EqualFold(before[1], "identified") {
			s.level = certain
		} else if before[0] == "," && strings.HasPrefix(before[1], "'") && m.namesSecret(new(trace.Text(strings.Trim(before[1], "'")))) {
			s.level = max(s.level, ifTokenLike)
		} else if s.level == ifTokenLike {
			// A parser's tokens are seldom stored.
			s.level = probable
		}
		namesSetting = namesSetting || s.position == 0 && !s.isValue && m.namesSecret(new(trace.Text(statement[s.start:s.end])))
		if s.level > innocent || s.isValue {
			slots = append(slots, s)
		}
	}
	for i := range slots {
		if namesSetting && slots[i].isValue {
			slots[i].level = max(slots[i].level, ifText)
		}
	}
	if columns.created {
		clear(m.statements)
	}
	return slots
}

// maxTables bounds the tables whose columns are remembered.
const maxTables = 1024

// A columnTracker follows a statement's tokens, and knows which column a value is for.
type columnTracker struct {
	// tables is for an INSERT that names no columns. It learns from CREATE TABLE.
	tables map[string][]string
	// previous is the last word, and table the last before an outer parenthesis.
	previous, table   string
	creating, created bool
	// compared is the column before the last operator.
	compared string
	depth    int
	// list holds the first word of each item in the last outer parentheses, and inserted is the list before VALUES.
	list, inserted []string
	// inserting holds from INSERT on, and selecting within the list of its SELECT.
	inValues, inserting, selecting bool
	item                           int
}

var (
	operators = strings.Fields("= < > ! like ilike in is")
	// These end the reach of a comparison.
	separators = strings.Fields("and or where set from limit offset order group returning on ;")
)

// see takes the next token, and returns the column that it would be a value for.
func (c *columnTracker) see(token string) string {
	name := strings.Trim(token, "\"`")
	switch word := strings.ToLower(name); {
	case word == "create":
		c.creating = true
	case word == "into":
		c.inserting, c.inserted, c.list, c.compared = true, nil, nil, ""
	case word == "values":
		c.inValues = true
		c.beginRow()
	case word == "select" && c.inserting && c.depth == 0:
		if c.selecting, c.item = true, 0; c.inserted == nil {
			c.beginRow()
		}
	case word == "(":
		if c.depth++; c.depth == 1 && !c.selecting {
			c.list, c.item, c.table = nil, 0, strings.ToLower(c.previous)
		}
	case word == ")":
		if c.depth--; c.depth == 0 && c.creating && len(c.tables) < maxTables {
			c.tables[c.table], c.creating, c.created = c.list, false, true
		}
	case word == "," && (c.depth == 1 && !c.selecting || c.depth == 0 && c.selecting):
		c.item++
	case word == "," && c.depth == 0:
		c.compared = ""
	case slices.Contains(operators, word):
		c.compared = c.previous
	case slices.Contains(separators, word):
		if c.compared = ""; c.depth == 0 {
			c.inValues, c.selecting, c.list = false, false, nil
		}
	case word != "not" && word != "]" && word != "[" && word != ",":
		if c.previous = name; c.depth == 1 && len(c.list) == c.item {
			c.list = append(c.list, name)
		}
	}
	if (c.inValues && c.depth > 0 || c.selecting) && c.item < len(c.inserted) {
		return c.inserted[c.item]
	}
	return c.compared
}

// beginRow takes the columns that an INSERT has named, or else those of its table.
func (c *columnTracker) beginRow() {
	if c.inserted, c.compared = c.list, ""; c.list == nil {
		c.inserted = c.tables[strings.ToLower(c.previous)]
	}
}
