package rules

import (
	"slices"

	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/effect/sql"
	"github.com/rootline/rootline/trace"
)

// isUnguardedUpdate reports whether an UPDATE stores a given value under a single condition. An UPDATE that has a guard, or that only
// resets a column, is expected to miss at times.
func isUnguardedUpdate(s *sql.Statement) bool {
	conditions := slices.DeleteFunc(slices.Clone(s.Parameters), func(p sql.Parameter) bool { return !p.Condition })
	return len(conditions) == 1 && len(s.Parameters) > 1 && !s.Guarded && !slices.Contains(s.Assigned, conditions[0].Column)
}

// isSweep reports whether a DELETE has a condition other than an equality, such as "all but these". It often has nothing to remove.
func isSweep(s *sql.Statement) bool {
	return s.Verb == "delete" && slices.ContainsFunc(s.Parameters, func(p sql.Parameter) bool { return p.Condition && p.Column == "" })
}

// missedEveryRow reports whether an UPDATE or a DELETE succeeded and changed no row.
func missedEveryRow(e jobEffect) bool {
	return (e.sql.Verb == "update" || e.sql.Verb == "delete") && isZero(e.Result()) && succeeded(e.Node)
}

// noRowChanged finds an UPDATE or a DELETE that matched no row, in a job that went on as if it had.
func noRowChanged(s *pass) {
	type cell struct{ table, text string }
	for _, j := range s.jobs {
		if !slices.ContainsFunc(j.effects, missedEveryRow) {
			continue
		}
		// writtenLater has the values that the job goes on to write to each table, as an upsert or a retry after a conflict does.
		var writtenLater map[cell]bool
		for _, e := range slices.Backward(j.effects) {
			if e.wrote() {
				if writtenLater == nil {
					writtenLater = map[cell]bool{}
				}
				for _, arg := range e.Args() {
					writtenLater[cell{e.sql.Table, arg.Value.Text}] = true
				}
			}
			if !missedEveryRow(e) || isSweep(e.sql) {
				continue
			}
			caller := s.callerOf(e.Node)
			reported := caller.Valid() && anyResult(caller.Result(), isZero) && writtenLater == nil
			keys := s.rowKeys(e)
			if len(keys) == 0 || reported || writtenLater[cell{e.sql.Table, keys[0].value}] || s.at(e.Node).inFailedSpan || s.undone(e) {
				continue
			}
			// Correct code often clears what may not be there, so this alone never counts against a scenario that passed.
			w := weak
			if e.sql.Verb == "delete" {
				w = faint
			} else if isUnguardedUpdate(e.sql) && (!caller.Valid() || isEmptyResult(caller.Result())) {
				w = fair
			}
			s.report(w, e.Node, kinds.Shape(e.Node), func() Finding {
				values := trace.Value{Kind: trace.List}
				for _, arg := range e.Args() {
					values.Items = append(values.Items, trace.Field{Value: arg.Value})
				}
				return s.finding(caller, "%v changed no row with %v, yet %v %s.", e.Node, values, j.root, jobOutcome(j))
			})
		}
	}
}
