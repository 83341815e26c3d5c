package rules

import (
	"slices"
	"strconv"
	"strings"

	"github.com/rootline/rootline/trace"
)

// A rowKey identifies a database row by one condition of a statement: column = value in a table.
type rowKey struct{ table, column, value string }

// A rowRead is a row that a query gave, with the result that a call above the query made of the row.
type rowRead struct {
	id          trace.SpanID
	inputKey    string
	row, answer trace.Value
}

// A staleRow is an earlier read of a row, with the write that has since changed one of its columns, and that column's old value.
type staleRow struct {
	rowRead
	write   spanRef
	process trace.ProcessID
	request trace.SpanID
	column  string
	old     trace.Value
}

// staleRead finds a call that answers from memory just as it did before a write which changed a value in that answer.
func staleRead(s *pass) {
	updates := func(e jobEffect) bool { return len(e.sql.Assigned) > 0 }
	if s.isAlone && !slices.ContainsFunc(s.effects, updates) {
		return
	}
	effects := map[trace.Node]jobEffect{}
	for _, e := range s.effects {
		if e.sql.Verb == "select" || updates(e) {
			effects[e.Node] = e
		}
	}
	// Calls are taken as they end, so that the innermost to answer from memory is the one that is named.
	var waiting []trace.Node
	var named trace.Node
	finish := func(n trace.Node) {
		if (!named.Valid() || !n.Contains(named)) && s.checkAnswer(n) {
			named = n
		}
	}
	for n := range s.tree.All() {
		for len(waiting) > 0 && !waiting[len(waiting)-1].Contains(n) {
			finish(waiting[len(waiting)-1])
			waiting = waiting[:len(waiting)-1]
		}
		switch e, isSQL := effects[n]; {
		case isSQL && e.sql.Verb == "select":
			s.noteReading(e)
		case isSQL && e.wrote() && !s.undone(e):
			s.noteWrite(e)
		case n.Kind() == trace.Call && s.isInJob(n) && !s.at(n).hasIO && !s.past.stale.empty():
			waiting = append(waiting, n)
		}
	}
	for _, n := range slices.Backward(waiting) {
		finish(n)
	}
}

// rowKeys returns a key for each condition of a statement that compares a column with a scalar.
func (s *pass) rowKeys(e jobEffect) []rowKey {
	var keys []rowKey
	for _, b := range s.bindsOf(e) {
		if b.Condition && b.Column != "" && isScalar(b.Value) {
			keys = append(keys, rowKey{e.sql.Table, b.Column, b.Value.Text})
		}
	}
	return keys
}

// noteReading remembers the single row that a query gave, for each caller that was given the row's key.
func (s *pass) noteReading(e jobEffect) {
	keys := s.rowKeys(e)
	if rowCount(e.Node) != 1 || len(e.Result().Items) != 1 || len(keys) == 0 {
		return
	}
	const maxCallers, maxReadings = 3, 12
	row := e.Result().Items[0].Value
	var readings []rowRead
	for up := s.callerOf(e.Node); up.Valid() && len(readings) < maxCallers && s.isInJob(up); up = s.callerOf(up) {
		// A call that is not given the key, as one that works on a loaded object, may be asked about any row.
		if !slices.ContainsFunc(up.Args(), func(arg trace.Field) bool { return arg.Value.Text == keys[0].value }) {
			break
		}
		readings = append(readings, rowRead{up.ID(), inputKey(up), row, up.Result()})
		s.past.stale.forget(inputKey(up))
	}
	for _, key := range keys {
		earlier, _ := s.past.rows.get(key)
		if len(earlier)+len(readings) == 0 {
			continue
		}
		kept := slices.Clone(readings)
		for _, r := range earlier {
			if len(kept) < maxReadings && !slices.ContainsFunc(readings, func(now rowRead) bool { return now.inputKey == r.inputKey }) {
				kept = append(kept, r)
			}
		}
		s.past.rows.put(key, kept)
	}
}

// noteWrite marks the earlier reads of a row as stale, if an UPDATE changed a value that their result holds.
func (s *pass) noteWrite(e jobEffect) {
	keys := s.rowKeys(e)
	if len(keys) == 0 {
		return
	}
	readings, _ := s.past.rows.get(keys[0])
	for _, r := range readings {
		for _, f := range r.row.Items {
			column := strings.ToLower(f.Name)
			if !slices.Contains(e.sql.Assigned, column) || !isScalar(f.Value) || !containsScalar(r.answer, f.Value.Text) {
				continue
			}
			if s.changes(e, column, f.Value) {
				s.past.stale.put(r.inputKey, &staleRow{r, s.refTo(e.Node), e.Process(), e.job.root.ID(), column, f.Value})
				break
			}
			s.past.stale.forget(r.inputKey)
		}
	}
}

// changes reports whether an UPDATE surely gives a column another value than it had.
func (s *pass) changes(e jobEffect, column string, old trace.Value) bool {
	for _, b := range s.bindsOf(e) {
		if b.Condition || b.Column != column {
			continue
		}
		if old.Kind == trace.Number {
			was, _ := strconv.ParseFloat(old.Text, 64)
			now, err := strconv.ParseFloat(b.Value.Text, 64)
			return err == nil && was != now
		}
		return b.Value.Kind == old.Kind && old.Kind != trace.Time && b.Value.Text != old.Text
	}
	return e.sql.Relative && len(e.sql.Assigned) == 1 && !slices.ContainsFunc(e.Args(), func(f trace.Field) bool { return isZero(f.Value) })
}

// checkAnswer reports an occurrence if a call that ran no query gave the same result as a read that is now stale. It returns whether it
// reported one.
func (s *pass) checkAnswer(n trace.Node) bool {
	if isEmptyResult(n.Result()) || s.past.stale.empty() {
		return false
	}
	asked := inputKey(n)
	was, known := s.past.stale.get(asked)
	if !known {
		return false
	}
	write := s.tree.Node(was.write.id)
	if write.Valid() && write.End() > n.Start() {
		return false
	}
	if n.Result().String() != was.answer.String() {
		s.past.stale.forget(asked)
		return false
	}
	// Another process cannot know of the write, and may well be meant to lag behind it.
	w := weak
	if n.Process() == was.process && was.request != s.jobOf(n).root.ID() && s.jobOf(n).isRequest() {
		w = strong
	}
	s.report(w, n, was.column, func() Finding {
		return s.finding(s.cacheOwner(write, n),
			"%v ran no query and gave the same answer as %v, with %s %v. In between, %v changed that column.",
			n, was.id, was.column, was.old, was.write)
	})
	return true
}

// cacheOwner returns the call that should have invalidated a reader's cache: the write's nearest caller in the reader's file, or else
// the reader.
func (s *pass) cacheOwner(write, reader trace.Node) trace.Node {
	if !write.Valid() {
		return reader
	}
	file := s.recording.Function(reader.Function()).File
	for up := s.callerOf(write); up.Valid(); up = s.callerOf(up) {
		if s.recording.Function(up.Function()).File == file {
			return up
		}
	}
	return reader
}
