package rules

import (
	"slices"
	"strconv"
	"strings"

	"github.com/rootline/rootline/trace"
)

// A rowKey picks a row by one condition.
type rowKey struct{ table, column, value string }

// A reading is a row that a query gave, and the answer that a call above it made of that.
type reading struct {
	id          trace.SpanID
	question    string
	row, answer trace.Value
}

// An outdated reading is one whose row has been written since.
type outdated struct {
	reading
	write   cited
	process trace.ProcessID
	request trace.SpanID
	column  string
	old     trace.Value
}

// staleRead finds a call that answers from memory just as it did before a write which changed a value in that answer.
func staleRead(s *scene) {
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
		if (!named.Valid() || !n.Contains(named)) && s.judgeAnswer(n) {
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
		case n.Kind() == trace.Call && s.isInJob(n) && !s.at(n).reachesOut && !s.past.stale.empty():
			waiting = append(waiting, n)
		}
	}
	for _, n := range slices.Backward(waiting) {
		finish(n)
	}
}

func (s *scene) rowKeys(e jobEffect) []rowKey {
	var keys []rowKey
	for _, b := range s.bindsOf(e) {
		if b.Condition && b.Column != "" && isScalar(b.Value) {
			keys = append(keys, rowKey{e.sql.Table, b.Column, b.Value.Text})
		}
	}
	return keys
}

func (s *scene) noteReading(e jobEffect) {
	keys := s.rowKeys(e)
	if rowCount(e.Node) != 1 || len(e.Result().Items) != 1 || len(keys) == 0 {
		return
	}
	const mostCallers, mostReadings = 3, 12
	row := e.Result().Items[0].Value
	var readings []reading
	for up := s.callerOf(e.Node); up.Valid() && len(readings) < mostCallers && s.isInJob(up); up = s.callerOf(up) {
		// A call that is not given the key, as one that works on a loaded object, may be asked about any row.
		if !slices.ContainsFunc(up.Args(), func(arg trace.Field) bool { return arg.Value.Text == keys[0].value }) {
			break
		}
		readings = append(readings, reading{up.ID(), question(up), row, up.Result()})
		s.past.stale.forget(question(up))
	}
	for _, key := range keys {
		earlier, _ := s.past.rows.get(key)
		if len(earlier)+len(readings) == 0 {
			continue
		}
		kept := slices.Clone(readings)
		for _, r := range earlier {
			if len(kept) < mostReadings && !slices.ContainsFunc(readings, func(now reading) bool { return now.question == r.question }) {
				kept = append(kept, r)
			}
		}
		s.past.rows.put(key, kept)
	}
}

func (s *scene) noteWrite(e jobEffect) {
	keys := s.rowKeys(e)
	if len(keys) == 0 {
		return
	}
	readings, _ := s.past.rows.get(keys[0])
	for _, r := range readings {
		for _, f := range r.row.Items {
			column := strings.ToLower(f.Name)
			if !slices.Contains(e.sql.Assigned, column) || !isScalar(f.Value) || !holds(r.answer, f.Value.Text) {
				continue
			}
			if s.changes(e, column, f.Value) {
				s.past.stale.put(r.question, &outdated{r, s.cite(e.Node), e.Process(), e.job.root.ID(), column, f.Value})
				break
			}
			s.past.stale.forget(r.question)
		}
	}
}

// changes reports whether an UPDATE surely gives a column another value than it had.
func (s *scene) changes(e jobEffect, column string, old trace.Value) bool {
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

func (s *scene) judgeAnswer(n trace.Node) bool {
	if saysNothing(n.Result()) || s.past.stale.empty() {
		return false
	}
	asked := question(n)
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
	s.see(w, n, was.column, func() Finding {
		return s.finding(s.forgetful(write, n), "%v ran no query and gave the same answer as %v, with %s %v. In between, %v changed that column.",
			n, was.id, was.column, was.old, was.write)
	})
	return true
}

// forgetful returns the call that should have dropped what a reader kept: the one above the write that is in the reader's file.
func (s *scene) forgetful(write, reader trace.Node) trace.Node {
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
