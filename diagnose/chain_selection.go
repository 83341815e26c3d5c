package diagnose

import (
	"slices"
	"strings"

	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/effect/sql"
	"github.com/rootline/rootline/trace"
)

// This file explains which rows a read found: by what earlier writes stored in the columns that it selects by, and by the writes that
// stored the values which it looks for.

// maxWritesForSelection bounds the earlier writes that are searched for the columns of one read.
const maxWritesForSelection = 40

// addSelectedColumns follows the values that decided whether a read found the rows of earlier writes.
func (b *chainBuilder) addSelectedColumns(read trace.Node, f fork) {
	if !sql.Is(read) {
		return
	}
	b.addUnwrittenKey(read)
	columns, conditions := filterColumns(read.Name()), kinds.Operands(read).Conditions
	followed, looked := map[string]bool{}, 0
	for write := range b.tracer.writesBefore(read, false) {
		if looked++; looked > maxWritesForSelection || len(followed) == maxInputsFollowed {
			break
		}
		for _, stored := range kinds.Operands(write).Values {
			column, value := NameKey(stored.Name), soughtAt(Occurrence{Span: write, Direction: WentIn, Name: stored.Name, Value: stored.Value})
			isSought := func(condition trace.Field) bool { return value.equals(condition.Value) }
			isSoughtThere := func(condition trace.Field) bool { return isSought(condition) && NameKey(condition.Name) == column }
			isFiltered := slices.Contains(columns, column) && !slices.ContainsFunc(conditions, isSoughtThere)
			isMisplaced := value.isDistinctive() && slices.ContainsFunc(conditions, isSought) && !slices.ContainsFunc(conditions, isSoughtThere)
			if followed[column] || len(followed) == maxInputsFollowed || value.isUbiquitous() || !isFiltered && !isMisplaced {
				continue
			}
			at, how := value.bestIn(write, true)
			if how == unlike || changedNothing(write) || !isMisplaced && stored.Value.Kind != trace.Time && idName.MatchString(stored.Name) {
				continue
			}
			followed[column] = true
			before := len(b.steps)
			b.addTrail(at, value, f)
			if len(b.steps) > before {
				b.add(Step{Span: write, Relation: Stores, Basis: BasisStored, At: at, priority: telling + f.depth*forkPenalty})
			}
		}
	}
}

// addUnwrittenKey adds the call that dropped a value which a read looks for, if no earlier write has that value.
func (b *chainBuilder) addUnwrittenKey(read trace.Node) {
	conditions := kinds.Operands(read).Conditions
	for _, condition := range conditions[:min(len(conditions), maxInputsFollowed)] {
		value := soughtAt(Occurrence{Span: read, Direction: WentIn, Name: condition.Name, Value: condition.Value})
		isStored := func(write trace.Node) bool {
			if !write.MayMention(value.hint()) {
				return false
			}
			_, how := value.bestIn(write, true)
			return how >= likeWhole
		}
		if value.isDistinctive() && condition.Value.Kind == trace.String && !trace.Find(b.tracer.writesBefore(read, false), isStored).Valid() &&
			b.addDropper(value, read.Start()) {
			return
		}
	}
}

// filterColumns returns the name keys of the words in a query from its first WHERE on, up to its ORDER BY.
func filterColumns(query string) (keys []string) {
	inFilter := false
	for token := range sql.Tokens(query) {
		switch word := strings.ToLower(token.Text); {
		case token.Kind != sql.Word:
		case word == "where", word == "order":
			inFilter = word == "where"
		case inFilter:
			keys = append(keys, NameKey(word))
		}
	}
	return keys
}
