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
	// isNumber says that it is a decimal number, which has no quotes.
	isNumber bool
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
			if label := m.hideLiteral(statement, s); label != "" {
				found = append(found, finding{s.start, s.end, label})
			}
		} else if bind := s.bindIn(binds); bind != nil {
			m.hide(bind, s.level)
		}
	}
	return replace(statement, found)
}

// hideLiteral learns the secret in a literal's slot, and returns its label. It returns "" if the literal is no secret.
func (m *Masker) hideLiteral(statement string, s slot) string {
	written := statement[s.start:s.end]
	switch {
	case s.isNumber:
		v := trace.Value{Kind: trace.Number, Text: written}
		if m.hide(&v, s.level); v.Kind != trace.Secret {
			return ""
		}
		return v.Text
	case strings.Contains(written, `\'`):
		return m.hideWritten(written, s.level, false, backslashes)
	}
	return m.hideWritten(written, s.level, false, doubledQuote)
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
	// The tokens before literalEnd are parts of a literal that the lexer does not know.
	literalEnd := 0
	for lexed := range sql.FlatTokens(withoutEscapedQuotes(statement)) {
		token, start, end := lexed.Text, lexed.Start, lexed.End()
		if start < literalEnd {
			continue
		}
		column := columns.see(token)
		before := previous
		previous = [2]string{token, previous[0]}
		s := slot{start: start + 1, end: end - 1, isValue: hasSuffixFold(column, "value")}
		s.level = m.suspect(column)
		followsKeyword := strings.EqualFold(before[0], "password") ||
			strings.EqualFold(before[0], "by") && strings.EqualFold(before[1], "identified")
		quote := ""
		if s.level > innocent || followsKeyword {
			isValueOnly := columns.inValues && columns.depth == 1 || followsKeyword && strings.EqualFold(before[0], "by")
			quote = otherQuoteAt(statement[start:], isValueOnly)
		}
		switch {
		case quote != "":
			inside, _, _ := strings.Cut(statement[start+len(quote):], quote)
			s.start = start + len(quote)
			s.end = s.start + len(inside)
			literalEnd = s.end + len(quote)
		case lexed.Kind == sql.Placeholder:
			position++
			s.name, s.position = strings.TrimSuffix(strings.TrimLeft(token, "?$:@%("), ")s"), position
		case lexed.Kind == sql.Number && len(token) >= shortestSecretNumber && (followsKeyword || !columns.creating && beginsValue(before)):
			s.start, s.end, s.isNumber = start, end, !hasPrefixFold(token, "0x")
		case lexed.Kind != sql.Literal || len(token) <= 2:
			continue
		}
		if rest := window(statement, skip(statement, end, isSpace), 2*longestName); s.level <= innocent && strings.IndexAny(rest, "=!<") == 0 {
			if match := comparedWith.FindStringSubmatch(rest); match != nil {
				s.level = m.suspect(match[1])
			}
		}
		if followsKeyword {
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

// shortestSecretNumber is the length of a card's security code. A shorter number under a secret's name is a flag or a count.
const shortestSecretNumber = 3

// beginsValue reports whether a number is a column's value, given the two tokens before it, the last first. A bound, an operand of
// arithmetic and what a function's result is compared with, as in length(password) = 128, are not.
func beginsValue(before [2]string) bool {
	switch strings.ToLower(before[0]) {
	case "=":
		return before[1] != "<" && before[1] != ">" && before[1] != ")"
	case ">":
		return before[1] == "<"
	case "(", ",", "select", "where", "and", "or":
		return true
	}
	return false
}

var dollarQuote = regexp.MustCompile(`^\$(?:[A-Za-z_]\w{0,62})?\$`)

// otherQuoteAt returns the quote with which a text begins, if that opens a literal which [sql.FlatTokens] reads in parts: PostgreSQL's
// dollar quote, a single quote that nothing closes since the statement was cut, or a double quote where no name can stand.
func otherQuoteAt(text string, isValueOnly bool) string {
	switch {
	case text[0] == '$':
		return dollarQuote.FindString(text)
	case text[0] == '\'' && !strings.Contains(text[1:], "'"), text[0] == '"' && isValueOnly:
		return text[:1]
	}
	return ""
}

var (
	escapedQuotes = strings.NewReplacer(`\\`, "__", `\'`, "__")
	quoteInWord   = regexp.MustCompile(`\\'\w`)
)

// withoutEscapedQuotes blanks out MySQL's \' in a statement, which keeps its length. In standard SQL that quote ends the literal, so the
// statement stays as it is unless it reads better as MySQL's.
func withoutEscapedQuotes(statement string) string {
	if !strings.Contains(statement, `\'`) {
		return statement
	}
	blanked := escapedQuotes.Replace(statement)
	if strings.Count(blanked, "'")%2 == 0 && (strings.Count(statement, "'")%2 == 1 || quoteInWord.MatchString(statement)) {
		return blanked
	}
	return statement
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
