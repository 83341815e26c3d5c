package sql

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rootline/rootline/trace"
)

// Statement is as much of some SQL as can be told without knowing its dialect. Names are in lower case.
type Statement struct {
	// Verb is the first word, or "rollback to".
	Verb  string
	Table string
	// Parameters has an entry for each placeholder.
	Parameters []Parameter
	// Assigned has the columns that an UPDATE sets.
	Assigned []string
	// Relative marks an UPDATE that sets a column from itself, and Upsert an INSERT that allows for the row being there.
	Relative, Upsert bool
	// Counts marks a query that answers with a number or a truth, even for no rows.
	Counts bool
	// Locks marks a query with FOR UPDATE.
	Locks bool
	// Guarded marks a statement with more than one condition.
	Guarded bool
	// MayWrite marks a text of which some statement changes data or the schema, or calls a procedure that may.
	MayWrite bool
}

// Parameter is a placeholder of a statement.
type Parameter struct {
	// Name is that of the bind value, which may be its position from 1.
	Name string
	// Column is what the value is stored in or must equal, if the statement is that plain.
	Column string
	// Condition says that the placeholder is in a WHERE clause.
	Condition bool
	// IsTimestamp says that the column is named as one that holds the time of the write.
	IsTimestamp bool
}

var timestampName = regexp.MustCompile(
	`^(created|updated|inserted|recorded|modified)_?(at|on|date|time|datetime|timestamp|ts|utc)?_?(utc)?$|^timestamp$`)

// Bind is a parameter with its value.
type Bind struct {
	Parameter
	Value trace.Value
}

// significantTokens returns a statement's tokens without comments and casts. A name is in lower case, and has neither its quotes nor
// its qualifiers. A comparison such as <= is one token.
func significantTokens(text string) (tokens []Token) {
	var previous Token
	for token := range Tokens(text) {
		isAdjacent := len(tokens) > 0 && previous.End() == token.Start
		switch {
		case token.Kind == Comment, token.Kind == Cast:
		case token.Text == ".":
			if isAdjacent && previous.Kind == Word {
				tokens = tokens[:len(tokens)-1]
			}
		case token.Text == "=" && isAdjacent && previous.Kind == Sign && strings.Contains("<>!", previous.Text):
			tokens[len(tokens)-1].Text += "="
		case token.Kind == Word:
			tokens = append(tokens, Token{Word, strings.ToLower(strings.Trim(token.Text, "\"`")), token.Start})
		default:
			tokens = append(tokens, token)
		}
		previous = token
	}
	return tokens
}

// changingVerbs begin a statement that changes data or the schema, or calls a procedure that may.
var changingVerbs = strings.Fields("insert update delete replace merge upsert create alter drop truncate grant revoke call exec do")

// isName reports whether a token in lower case may be the name of a table or a column.
func isName(word string) bool {
	return word != "" && (word[0] == '_' || 'a' <= word[0] && word[0] <= 'z')
}

// parse is [Parse] without the cache.
func parse(text string) *Statement {
	words := significantTokens(text)
	at := func(i int) string {
		if i < 0 || i >= len(words) {
			return ""
		}
		return words[i].Text
	}
	s := &Statement{Verb: at(0)}
	if s.Verb == "rollback" && slices.ContainsFunc(words, func(t Token) bool { return t.Text == "to" }) {
		s.Verb = "rollback to"
	}
	var clause string
	var listed []string
	var depth, place int
	// selectsRow reports whether the token is in the list of an INSERT's SELECT, whose items go into the listed columns.
	selectsRow := func() bool { return s.Verb == "insert" && clause == "select" && depth == 0 }
	for i, token := range words {
		word := token.Text
		isFirst := i == 0 || at(i-1) == ";"
		writesWithin := word == "insert" && at(i+1) == "into" || word == "update" && at(i+2) == "set" || word == "delete" && at(i+1) == "from"
		s.MayWrite = s.MayWrite || isFirst && slices.Contains(changingVerbs, word) || s.Verb == "with" && writesWithin
		switch word {
		case "into", "from", "update":
			s.Locks = s.Locks || at(i-1) == "for"
			if s.Table == "" && isName(at(i+1)) {
				s.Table, clause = at(i+1), word
			} else if selectsRow() {
				clause = word
			}
		case "set", "where", "values", "returning", "order", "group", "limit", "select":
			clause = word
			if selectsRow() {
				place = 0
			}
		case "conflict", "duplicate", "ignore", "replace":
			s.Upsert = s.Upsert || s.Verb == "insert" && slices.Contains([]string{"on", "or", "insert"}, at(i-1))
		case "and", "or":
			s.Guarded = s.Guarded || clause == "where"
		case "(":
			s.Counts = s.Counts || i == 2 && (at(1) == "count" || at(1) == "exists")
			if depth == 0 && !selectsRow() {
				place = 0
			}
			depth++
		case ")":
			depth--
		case ",":
			if depth == 1 && clause != "select" || selectsRow() {
				place++
			}
		default:
			switch {
			case token.Kind == Placeholder:
				p := Parameter{Name: strings.TrimLeft(word, "?$:@"), Condition: clause == "where"}
				if word == "?" || word == "%s" {
					p.Name = strconv.Itoa(len(s.Parameters) + 1)
				} else if word[0] == '%' {
					p.Name = word[2 : len(word)-2]
				}
				if (clause == "values" && depth == 1 || selectsRow() && !isOperator(at(i-1)) && !isOperator(at(i+1))) && place < len(listed) {
					p.Column = listed[place]
				} else if at(i-1) == "=" && isName(at(i-2)) && !isOperator(at(i+1)) {
					p.Column = at(i - 2)
				}
				p.IsTimestamp = timestampName.MatchString(p.Column)
				s.Parameters = append(s.Parameters, p)
			case !isName(word):
			case clause == "into" && depth == 1:
				listed = append(listed, word)
			case clause == "set" && at(i+1) == "=":
				s.Assigned = append(s.Assigned, word)
			case clause == "set":
				s.Relative = s.Relative || len(s.Assigned) > 0 && word == s.Assigned[len(s.Assigned)-1] && isOperator(at(i+1))
			}
		}
	}
	return s
}

// isOperator reports whether a token is a sign of arithmetic or concatenation.
func isOperator(word string) bool { return len(word) == 1 && strings.Contains("+-*/|", word) }

// Writes reports whether the verb is one that changes rows.
func (s *Statement) Writes() bool {
	switch s.Verb {
	case "insert", "update", "delete", "replace", "merge":
		return true
	}
	return false
}

// AppendBinds pairs the arguments of a span that ran the statement with its parameters.
func (s *Statement) AppendBinds(binds []Bind, args []trace.Field) []Bind {
	for i, p := range s.Parameters {
		value := trace.Lookup(args, p.Name)
		if value.Kind == trace.Absent && len(args) == len(s.Parameters) {
			value = args[i].Value
		}
		binds = append(binds, Bind{p, value})
	}
	return binds
}

// NamedBinds returns the arguments of a span that ran the statement, each under its column's name where that is plain.
func (s *Statement) NamedBinds(args []trace.Field) []trace.Field {
	if len(args) != len(s.Parameters) {
		return args
	}
	var fields []trace.Field
	for _, b := range s.AppendBinds(nil, args) {
		fields = append(fields, trace.Field{Name: cmp.Or(b.Column, b.Name), Value: b.Value})
	}
	return fields
}

// Accumulates reports whether running the statement twice has more effect than running it once.
func (s *Statement) Accumulates() bool {
	return s.Verb == "update" && s.Relative || s.Verb == "insert" && !s.Upsert
}

// Summary returns the verb and the first table, as in "SELECT orders", or "" for a text that has no verb.
func (s *Statement) Summary() string {
	if !isName(s.Verb) {
		return ""
	}
	return strings.TrimSpace(strings.ToUpper(s.Verb) + " " + s.Table)
}
