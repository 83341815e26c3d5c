package diagnose

import (
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/rootline/rootline/effect"
	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/effect/sql"
	"github.com/rootline/rootline/trace"
)

// maxEarlierScenarios bounds the scenarios before a read that are searched for its write.
const maxEarlierScenarios = 30

// isWrite reports whether an effect may change something outside the process.
func isWrite(n trace.Node) bool { return kinds.Describe(n).Access == effect.Writes }

// changedNothing reports whether a command failed, or says that it changed no row.
func changedNothing(n trace.Node) bool {
	return n.HasError() || kinds.Of(n).HasRows && n.ResultKind() == trace.Number && n.Result().Int() == 0
}

// writesBefore yields the earlier writes to a table or a key that a read names, the last first. Those of earlier scenarios come only if
// acrossScenarios is set.
func (t *valueTracer) writesBefore(read trace.Node, acrossScenarios bool) iter.Seq[trace.Node] {
	described, targets := kinds.Describe(read), nameWords(strings.ToLower(read.Name()))
	if sql.Is(read) {
		targets = tablesIn(read.Name())
	}
	concerns := func(n trace.Node) bool {
		if n.Kind() != read.Kind() || n.Start() >= read.Start() {
			return false
		}
		d := kinds.Describe(n)
		if d.Key != "" {
			return d.Access == effect.Writes && d.Key == described.Key
		}
		return d.Access == effect.Writes && d.Target != "" && (d.Target == described.Target || slices.Contains(targets, d.Target))
	}
	return func(yield func(trace.Node) bool) {
		tree, id := read.Tree(), read.Scenario()
		for earlier := 0; tree != nil; earlier++ {
			for n := range tree.Backward() {
				if concerns(n) && !yield(n) {
					return
				}
			}
			if !acrossScenarios || earlier == maxEarlierScenarios {
				return
			}
			tree, id = t.treeBefore(id)
		}
	}
}

// treeBefore returns the tree of the scenario before another, or nil. A scenario that cannot be read ends the search.
func (t *valueTracer) treeBefore(id trace.ScenarioID) (*trace.Tree, trace.ScenarioID) {
	const largest = 1 << 20
	all := t.recording.Scenarios
	i := slices.IndexFunc(all, func(s *trace.Scenario) bool { return s.ID == id })
	if i <= 0 || t.trees == nil || t.recording.Weight(all[i-1].ID) > largest {
		return nil, 0
	}
	id = all[i-1].ID
	if t.earlierTrees[id] == nil {
		tree, err := t.recording.Tree(id)
		if err != nil {
			return nil, 0
		}
		if t.earlierTrees == nil {
			t.earlierTrees = map[trace.ScenarioID]*trace.Tree{}
		}
		t.earlierTrees[id] = tree
	}
	return t.earlierTrees[id], id
}

// wordsAfterFrom begin the clauses that end a query's list of tables.
var wordsAfterFrom = strings.Fields("select where group having order limit window union intersect except returning set for")

// tablesIn returns the tables that a statement and its subqueries have in their FROM clauses, in lower case and without their schemas.
func tablesIn(statement string) (tables []string) {
	// A level is the text outside all parentheses, or within one pair. In a function's arguments, FROM brings no table.
	type level struct{ isQuery, inFrom bool }
	levels := []level{{isQuery: true}}
	var expectsTable, followsTable bool
	for token := range sql.Tokens(statement) {
		if token.Kind == sql.Comment {
			continue
		}
		word, current := strings.ToLower(token.Text), &levels[len(levels)-1]
		wasExpected, wasTable := expectsTable, followsTable
		expectsTable, followsTable = false, false
		switch {
		case word == "(":
			levels, expectsTable = append(levels, level{isQuery: wasExpected, inFrom: wasExpected}), wasExpected
		case word == ")" && len(levels) > 1:
			levels = levels[:len(levels)-1]
		case word == "." && wasTable:
			// The last name was that of a schema.
			tables, expectsTable = tables[:len(tables)-1], true
		case word == "from" && current.isQuery, word == "join", word == "," && current.inFrom:
			current.inFrom, expectsTable = true, true
		case word == "select", !wasExpected && slices.Contains(wordsAfterFrom, word):
			current.isQuery, current.inFrom = true, false
		case token.Kind == sql.Word && wasExpected:
			tables, followsTable = append(tables, strings.Trim(word, "\"`")), true
		}
	}
	return tables
}

// nameWords splits a text into its names.
func nameWords(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !isNamePart(r) })
}

// hasWord reports whether a text has a name that does not run on into a longer one.
func hasWord(text, word string) bool { return slices.Contains(nameWords(text), word) }

func isNamePart(r rune) bool {
	return r == '_' || r == '$' || '0' <= r && r <= '9' || 'a' <= r|0x20 && r|0x20 <= 'z' || r > 0x7f
}

// writeOf returns the write that stored a value which a command read.
func (t *valueTracer) writeOf(read Occurrence, value sought) (hop, bool) {
	if value.length > 0 || read.IsBare && (value.text == "" || isAggregate(read)) {
		return hop{}, false
	}
	// Requests share their data, and tests mostly do not.
	isRequest := t.recording.Scenario(read.Span.Scenario()).Kind == trace.Request
	row := rowOf(read)
	for write := range t.writesBefore(read.Span, isRequest) {
		if changedNothing(write) || !mayBeSameRow(write, read, row) {
			continue
		}
		stored, how := value.bestIn(write, true)
		operands := kinds.Operands(write)
		isCondition := !slices.ContainsFunc(operands.Values, func(f trace.Field) bool { return value.equals(f.Value) }) &&
			slices.ContainsFunc(operands.Conditions, func(f trace.Field) bool { return value.equals(f.Value) })
		// A bind without a column's name may be in any column.
		if !isCondition && (how >= likeInside || how == likeByPlace && (stored.Name == "" && len(row) > 1 || len(row) <= 1)) {
			return hop{stored, BasisStored}, true
		}
		if slices.ContainsFunc(operands.Assigned, func(column string) bool { return NameKey(column) == NameKey(read.Name) }) && row != nil &&
			!slices.ContainsFunc(operands.Values, func(f trace.Field) bool { return NameKey(f.Name) == NameKey(read.Name) }) {
			// The database computed the value, so no earlier write has it either.
			return hop{}, false
		}
	}
	return hop{}, false
}

// isAggregate reports whether a read's value is in a column that the database computed, such as a count.
func isAggregate(read Occurrence) bool {
	return isComputedColumn(read.Span, read.Name) || aggregate.MatchString(read.Span.Name())
}

// isComputedColumn reports whether a column of a query's result is named after an expression or a function, and so after nothing stored.
func isComputedColumn(query trace.Node, name string) bool {
	return strings.Contains(name, "(") || name != "" && strings.Contains(strings.ToLower(query.Name()), strings.ToLower(name)+"(")
}

var aggregate = regexp.MustCompile(`(?i)^\s*select\s+(count|sum|exists|true|1)\b`)

// rowOf returns the columns of the row in which a read returned a value, or nil.
func rowOf(read Occurrence) []trace.Field {
	for _, row := range read.Span.Result().Items {
		if slices.ContainsFunc(row.Value.Items, func(f trace.Field) bool {
			return strings.Trim(f.Name, `"'`) == read.Name && f.Value.Text == read.Value.Text
		}) {
			return row.Value.Items
		}
	}
	return nil
}

// mayBeSameRow reports whether a write may have applied to the row of a read. It did not if its conditions name a column that the row,
// or the read's conditions, have with another value. A new row must agree in all such columns that no later write can have changed, so
// in at least one.
func mayBeSameRow(write trace.Node, read Occurrence, row []trace.Field) bool {
	known := append(slices.Clone(row), kinds.Operands(read.Span).Conditions...)
	agreeing, differing := 0, 0
	operands := kinds.Operands(write)
	identifying := operands.Conditions
	if operands.Assigned == nil && identifying == nil {
		identifying = operands.Values
	}
	for _, f := range identifying {
		key := NameKey(f.Name)
		i := slices.IndexFunc(known, func(other trace.Field) bool { return key != "" && NameKey(other.Name) == key })
		switch {
		case i < 0 || key == NameKey(read.Name) || slices.Contains(operands.Assigned, f.Name):
		case canonical(known[i].Value) == canonical(f.Value):
			agreeing++
		default:
			differing++
		}
	}
	return differing == 0 || operands.Conditions == nil && agreeing > differing
}

// lastWriteFor returns the write that best accounts for what a read returned, where no write has the value itself: the last that set the
// column, or else the last to the same table or key.
func (t *valueTracer) lastWriteFor(read Occurrence) (last trace.Node) {
	row, text := rowOf(read), strings.ToLower(read.Span.Name())
	isStored := row != nil && !isAggregate(read) && !strings.Contains(text, "count(")
	for write := range t.writesBefore(read.Span, false) {
		// An update bears on a count, or on which rows are found, only through a column that the read names.
		assigned := kinds.Operands(write).Assigned
		bears := assigned == nil || slices.ContainsFunc(assigned, func(column string) bool {
			return isStored && NameKey(column) == NameKey(read.Name) || !isStored && hasWord(text[max(strings.Index(text, "from"), 0):], column)
		})
		if bears && mayBeSameRow(write, read, row) {
			return write
		}
		if !last.Valid() && !isStored {
			last = write
		}
	}
	return last
}
