package rules

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rootline/rootline/trace"
)

// A statement is as much of some SQL as can be told without knowing its dialect. Names are in lower case.
type statement struct {
	// verb is the first word, or "rollback to".
	verb  string
	table string
	// parameters has an entry for each placeholder.
	parameters []parameter
	// assigned has the columns that an UPDATE sets.
	assigned []string
	// relative marks an UPDATE that sets a column from itself, and upsert an INSERT that allows for the row being there.
	relative, upsert bool
	// counts marks a query that answers with a number or a truth, even for no rows.
	counts bool
	locks  bool
	// guarded marks a statement with more than one condition.
	guarded bool
}

type parameter struct {
	// name is that of the bind value, which may be its position from 1.
	name string
	// column is what the value is stored in or must equal, if the statement is that plain.
	column    string
	condition bool
	// isTimestamp says that the column is named as one that holds the time of the write.
	isTimestamp bool
}

var timestampName = regexp.MustCompile(`^(created|updated|inserted|recorded|modified)|^timestamp$`)

// A bind is a parameter with its value.
type bind struct {
	parameter
	value trace.Value
}

// A comment with no end takes the rest, or each "/*" in it would be searched to the end anew.
var token = regexp.MustCompile(`(?s)--[^\n]*|/\*.*?(?:\*/|$)|'(?:[^']|'')*'|::\w+|\?\d*|[$:@]\w+|%s|%\(\w+\)s|[\w."` + "`" + `]+|[<>!]=|\S`)

func tokens(text string) []string {
	var words []string
	for _, word := range token.FindAllString(text, -1) {
		switch {
		case strings.HasPrefix(word, "--"), strings.HasPrefix(word, "/*"), strings.HasPrefix(word, "::"):
		case word[0] == '\'', isPlaceholder(word):
			words = append(words, word)
		default:
			if name := strings.Trim(word[strings.LastIndexByte(word, '.')+1:], "\"`"); name != "" {
				words = append(words, strings.ToLower(name))
			}
		}
	}
	return words
}

func isPlaceholder(word string) bool {
	return word == "?" || len(word) > 1 && strings.ContainsRune("?$:@%", rune(word[0]))
}

func isName(word string) bool {
	return word != "" && (word[0] == '_' || 'a' <= word[0] && word[0] <= 'z')
}

func parse(text string) *statement {
	words := tokens(text)
	at := func(i int) string {
		if i < 0 || i >= len(words) {
			return ""
		}
		return words[i]
	}
	s := &statement{verb: at(0)}
	if s.verb == "rollback" && slices.Contains(words, "to") {
		s.verb = "rollback to"
	}
	var clause string
	var listed []string
	var depth, place int
	for i, word := range words {
		switch word {
		case "into", "from", "update":
			s.locks = s.locks || at(i-1) == "for"
			if s.table == "" && isName(at(i+1)) {
				s.table, clause = at(i+1), word
			}
		case "set", "where", "values", "returning", "order", "group", "limit", "select":
			clause = word
		case "conflict", "duplicate", "ignore", "replace":
			s.upsert = s.upsert || s.verb == "insert" && slices.Contains([]string{"on", "or", "insert"}, at(i-1))
		case "and", "or":
			s.guarded = s.guarded || clause == "where"
		case "(":
			s.counts = s.counts || i == 2 && (at(1) == "count" || at(1) == "exists")
			if depth++; depth == 1 {
				place = 0
			}
		case ")":
			depth--
		case ",":
			if depth == 1 {
				place++
			}
		default:
			switch {
			case isPlaceholder(word):
				p := parameter{name: strings.TrimLeft(word, "?$:@"), condition: clause == "where"}
				if word == "?" || word == "%s" {
					p.name = strconv.Itoa(len(s.parameters) + 1)
				} else if word[0] == '%' {
					p.name = word[2 : len(word)-2]
				}
				if clause == "values" && depth == 1 && place < len(listed) {
					p.column = listed[place]
				} else if at(i-1) == "=" && isName(at(i-2)) && !isOperator(at(i+1)) {
					p.column = at(i - 2)
				}
				p.isTimestamp = timestampName.MatchString(p.column)
				s.parameters = append(s.parameters, p)
			case !isName(word):
			case clause == "into" && depth == 1:
				listed = append(listed, word)
			case clause == "set" && at(i+1) == "=":
				s.assigned = append(s.assigned, word)
			case clause == "set":
				s.relative = s.relative || len(s.assigned) > 0 && word == s.assigned[len(s.assigned)-1] && isOperator(at(i+1))
			}
		}
	}
	return s
}

func isOperator(word string) bool { return len(word) == 1 && strings.Contains("+-*/|", word) }

func (s *statement) writes() bool {
	switch s.verb {
	case "insert", "update", "delete", "replace", "merge":
		return true
	}
	return false
}

// appendBinds pairs the arguments of a span that ran the statement with its parameters.
func (s *statement) appendBinds(binds []bind, args []trace.Field) []bind {
	for i, p := range s.parameters {
		value := trace.Lookup(args, p.name)
		if value.Kind == trace.Absent && len(args) == len(s.parameters) {
			value = args[i].Value
		}
		binds = append(binds, bind{p, value})
	}
	return binds
}

// rowCount returns how many rows a query gave.
func rowCount(n trace.Node) int {
	if n.ResultKind() != trace.List {
		return 0
	}
	rows := n.Result()
	return len(rows.Items) + max(rows.More, 0)
}

// isZero reports whether a value is 0 or false.
func isZero(v trace.Value) bool {
	return v.Kind == trace.Number && v.Text == "0" || v.Kind == trace.Bool && strings.EqualFold(v.Text, "false")
}
