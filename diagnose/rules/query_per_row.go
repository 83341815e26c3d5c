package rules

import (
	"slices"

	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/trace"
)

const (
	// fewestRows is the least number of a listing's values that must be seen again as a query's.
	fewestRows = 3
	// manyQueries is where a loop stops being the plain way to handle a few items.
	manyQueries = 10
)

// A loop is the repeated runs of one query with values from the rows of an earlier query, the listing.
type loop struct {
	listing, first, second, last trace.Node
	runs                         int
	values                       map[string]bool
	// writes counts the job's writes before the first run, and hasWrites says that there were more by the last run.
	writes    int
	hasWrites bool
}

// queryPerRow finds a query that runs again and again with values from the rows of an earlier one.
func queryPerRow(s *pass) {
	for _, j := range s.jobs {
		if len(j.effects) <= fewestRows {
			continue
		}
		writes := slices.ContainsFunc(j.effects, jobEffect.wrote)
		for _, l := range loops(j) {
			// Looking a few things up is the plain way to change them, and a few look-ups that leave some rows out are no loop over the rows.
			skipsRows := len(l.values) < len(l.listing.Result().Items)
			if len(l.values) < fewestRows || l.runs < manyQueries && (writes || skipsRows) {
				continue
			}
			// A job that changes something for each row has a reason to read each afresh.
			w := weak
			if l.runs >= manyQueries && !l.hasWrites {
				w = costly
			}
			s.report(w, l.first, kinds.Shape(l.first), func() Finding {
				return s.finding(s.commonCaller(l.first, l.second), "%v ran %d times, up to %v, with values from the %d rows of %v.",
					l.first, l.runs, l.last.ID(), rowCount(l.listing), l.listing)
			})
		}
	}
}

// loops finds a job's N+1 patterns: it returns a loop for each query that ran with a value from the rows of an earlier query.
func loops(j *job) []*loop {
	var found []*loop
	listed := map[string]trace.Node{}
	open := map[string]*loop{}
	writes := 0
	for _, e := range j.effects {
		if e.sql.Writes() || isUnsafeToRetry(e.Node) {
			writes++
		}
		if e.sql.Verb != "select" || e.sql.Locks {
			continue
		}
		l := open[e.Name()]
		var args []trace.Field
		if len(listed) > 0 {
			args = e.Args()
		}
		for _, arg := range args {
			listing := listed[arg.Value.Text]
			// A query that is fed by its own rows turns pages or walks a tree.
			if !listing.Valid() || listing.Name() == e.Name() {
				continue
			}
			if l == nil {
				l = &loop{listing: listing, first: e.Node, values: map[string]bool{}, writes: writes}
				open[e.Name()], found = l, append(found, l)
			}
			if listing == l.listing {
				l.values[inputKey(e.Node)] = true
			}
		}
		if l != nil {
			l.runs++
			if l.runs == 2 {
				l.second = e.Node
			}
			l.last, l.hasWrites = e.Node, writes > l.writes
		} else if rowCount(e.Node) >= fewestRows {
			for f := range e.Result().All() {
				if mayBeKey(f) {
					listed[f.Value.Text] = e.Node
				}
			}
		}
	}
	return found
}

// mayBeKey reports whether a column's value may be what a later query looks up. A short value is in many rows by chance, so it counts only
// in a column that is named as an id, or has no name.
func mayBeKey(column trace.Field) bool {
	v := column.Value
	return isDistinctive(v) || (v.Kind == trace.Number || v.Kind == trace.String) && (column.Name == "" || idName.MatchString(column.Name))
}
