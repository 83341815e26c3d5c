package rules

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rootline/rootline/effect"
	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/effect/sql"
	"github.com/rootline/rootline/trace"
)

// A storedObject is an object in memory whose fields were seen to be those of a row.
type storedObject struct {
	// statement read or wrote the row, and at is the call that had the object in that state.
	statement jobEffect
	at        trace.Node
	state     trace.Value
	// fields names the fields that had the values of their columns, and key is the value that identifies the row.
	fields []string
	key    string
}

// A row has the values of a row's columns under their folded names, and says which columns identify the row.
type row struct {
	values map[string]trace.Value
	isKey  map[string]bool
}

// unsavedChange finds a field that was changed in an object which mirrors a row, and was not written back.
func unsavedChange(s *pass) {
	// A statement that runs very often is judged by its first runs.
	const maxRuns = 50
	type object struct {
		job      *job
		identity uint64
	}
	runs, seen := map[string]int{}, map[object]bool{}
	for _, e := range s.effects {
		if e.sql.Table == "" || runs[e.Name()] >= maxRuns || !succeeded(e.job.root) || onlyReads(e.job) || s.undone(e) {
			continue
		}
		runs[e.Name()]++
		for _, o := range s.objectsOf(e) {
			if key := (object{e.job, o.state.Identity}); !seen[key] {
				seen[key] = true
				s.checkSaved(o)
			}
		}
	}
}

// onlyReads reports whether a job is a request that is not meant to change anything. It may well alter an object to show it.
func onlyReads(j *job) bool { return j.isRequest() && kinds.Describe(j.root).Access == effect.Reads }

// rowsOf returns the rows that a statement read, or the one that it wrote.
func (s *pass) rowsOf(e jobEffect) (rows []row) {
	results := e.Result().Items
	if e.wrote() && e.sql.Verb != "delete" && len(results) == 0 {
		results = []trace.Field{{}}
	}
	for _, result := range results {
		r := row{map[string]trace.Value{}, map[string]bool{}}
		for _, b := range s.bindsOf(e) {
			if b.Column != "" {
				r.values[fold(b.Column)], r.isKey[fold(b.Column)] = b.Value, b.Condition
			}
		}
		for _, column := range result.Value.Items {
			// An ORM may put the table's name before each column's.
			r.values[fold(strings.TrimPrefix(column.Name, e.sql.Table+"_"))] = column.Value
		}
		rows = append(rows, r)
	}
	return rows
}

// objectsOf returns the objects that mirror a statement's rows. It looks in the results and arguments of the statement's callers, and of
// the spans just after it, since a library that loads an object hands it to whatever is called next.
func (s *pass) objectsOf(e jobEffect) (objects []storedObject) {
	const maxCallers, spansAfter = 6, 8
	rows := s.rowsOf(e)
	if rows == nil {
		return nil
	}
	look := func(n trace.Node, values []trace.Field) {
		for _, f := range values {
			for _, r := range rows {
				if fields, key := r.mirroredBy(f.Value); key != "" {
					objects = append(objects, storedObject{e, n, f.Value, fields, key})
				}
			}
		}
	}
	for up, depth := s.callerOf(e.Node), 0; up.Valid() && depth < maxCallers && s.jobOf(up) == e.job; up, depth = s.callerOf(up), depth+1 {
		look(up, slices.Concat(resultsOf(up), argsAfter(up)))
	}
	for n := range s.tree.Between(e.Order()+1, min(e.Order()+1+spansAfter, s.tree.Len())) {
		if n.Kind() == trace.Call && s.jobOf(n) == e.job {
			look(n, n.Args())
		}
	}
	return objects
}

// resultsOf returns each of a call's results.
func resultsOf(n trace.Node) []trace.Field {
	result := n.Result()
	if result.Kind == trace.Tuple {
		return result.Items
	}
	return []trace.Field{{Value: result}}
}

// argsAfter returns a call's arguments with the changes that it made to their fields.
func argsAfter(n trace.Node) []trace.Field {
	args := n.Args()
	for _, changed := range n.Changed() {
		for i, arg := range args {
			if arg.Name == changed.Name && arg.Value.Kind == trace.Record {
				isChanged := func(f trace.Field) bool { return changed.Value.At(f.Name).Kind != trace.Absent }
				args[i].Value.Items = append(slices.DeleteFunc(slices.Clone(arg.Value.Items), isChanged), changed.Value.Items...)
			}
		}
	}
	return args
}

// mirroredBy returns the fields of an object that have the values of the row's columns, and the value of a key among them. The key is ""
// if the object is not that row's.
func (r row) mirroredBy(object trace.Value) (fields []string, key string) {
	if object.Kind != trace.Record || object.Identity == 0 {
		return nil, ""
	}
	for _, f := range object.Items {
		name := fold(f.Name)
		column, known := r.values[name]
		switch {
		case !known:
		case !sameStored(f.Value, column) && name == "id":
			return nil, ""
		case !sameStored(f.Value, column):
		case isScalar(column) && !isBlank(column) && (name == "id" || key == "" && r.isKey[name]):
			key = column.Text
		default:
			fields = append(fields, f.Name)
		}
	}
	return fields, key
}

// sameStored reports whether a field's value and a column's are the same, allowing for how a database stores truths and enums.
func sameStored(field, column trace.Value) bool {
	plain := func(v trace.Value) string {
		switch {
		case v.Kind == trace.Bool && isZero(v):
			return "0"
		case v.Kind == trace.Bool:
			return "1"
		case v.Kind == trace.Symbol:
			return v.Text[strings.LastIndex(v.Text, ".")+1:]
		}
		return v.Text
	}
	if !isScalar(field) || !isScalar(column) {
		return field.Kind == trace.Null && column.Kind == trace.Null
	}
	return field.Text == column.Text || plain(field) == plain(column) ||
		field.Kind == trace.Symbol && strings.EqualFold(plain(field), column.Text)
}

// A fieldChange is the last value that a field was seen with, and the call at which that value was first seen.
type fieldChange struct {
	value trace.Value
	at    trace.Node
}

// changesTo returns the fields of an object that ended its job with another value than the row had.
func (s *pass) changesTo(o storedObject) map[string]fieldChange {
	const maxCalls = 500
	type occurrence struct {
		at     trace.Node
		atEnd  bool
		states []trace.Field
	}
	var seen []occurrence
	for n := range s.tree.WithObject(o.at.Process(), o.state.Identity) {
		if n.End() < o.at.End() || s.jobOf(n) != o.statement.job {
			continue
		}
		if len(seen) > 2*maxCalls {
			return nil
		}
		if n.Start() > o.statement.Start() && !o.at.Contains(n) {
			seen = append(seen, occurrence{n, false, n.Args()})
		}
		seen = append(seen, occurrence{n, true, slices.Concat(n.Changed(), resultsOf(n))})
	}
	when := func(o occurrence) int64 {
		if o.atEnd {
			return int64(o.at.End())
		}
		return int64(o.at.Start())
	}
	slices.SortStableFunc(seen, func(a, b occurrence) int { return cmp.Compare(when(a), when(b)) })
	changes := map[string]fieldChange{}
	for _, next := range seen {
		for _, state := range next.states {
			for _, name := range o.fields {
				switch now := state.Value.At(name); {
				case state.Value.Identity != o.state.Identity || now.Kind == trace.Absent:
				case !isScalar(now) && now.Kind != trace.Null || now.Text == o.state.At(name).Text:
					delete(changes, name)
				case !changes[name].at.Valid() || changes[name].value.Text != now.Text:
					changes[name] = fieldChange{now, next.at}
				}
			}
		}
	}
	return changes
}

// checkSaved reports the first changed field of an object that no write stores.
func (s *pass) checkSaved(o storedObject) {
	if len(o.fields) == 0 {
		return
	}
	j, changes := o.statement.job, s.changesTo(o)
	for _, name := range o.fields {
		change, old := changes[name], o.state.At(name)
		// A time may only have moved to another zone, and a secret is blanked before an object is handed out.
		if !change.at.Valid() || old.Kind == trace.Time || old.Kind == trace.Secret || s.mayBeSaved(o, name, change.value) {
			continue
		}
		// The job may have given the change up because of an error.
		if j.lastFailure.Valid() && j.lastFailure.End() > change.at.Start() {
			continue
		}
		// A call that writes nothing may be meant to leave the saving to its caller.
		w := faint
		if j.isRequest() || slices.ContainsFunc(j.effects, jobEffect.wrote) {
			w = weak
		}
		owner := cmp.Or(s.commonCaller(change.at, o.statement.Node), change.at)
		s.report(w, owner, o.statement.sql.Table+"\x00"+name, func() Finding {
			return s.finding(owner, "%s became %v by the end of %v, in an object that had %v as in %v. No later write stores that, yet %v %s.",
				name, change.value, change.at, old, o.statement.Node, j.root, jobOutcome(j))
		})
		return
	}
}

// mayBeSaved reports whether a write in the scenario, after an object's own statement, may store a field's new value or remove its row.
func (s *pass) mayBeSaved(o storedObject, field string, value trace.Value) bool {
	for n := range s.tree.Between(o.statement.job.root.Order(), s.tree.Len()) {
		if !kinds.IsCommand(n) && !kinds.IsOutgoing(n) || n.Start() <= o.statement.Start() || kinds.Describe(n).Access == effect.Reads {
			continue
		}
		args := trace.Value{Items: n.Args()}
		if isDistinctive(value) && strings.Contains(n.Name()+args.String(), value.Text) {
			return true
		}
		if sql.Is(n) && mayStore(n, o, field) || !sql.Is(n) && strings.Contains(fold(n.Name()+args.String()), fold(field)) {
			return true
		}
	}
	return false
}

// mayStore reports whether a statement may give the column of an object's field another value than it had, or remove the object's row.
func mayStore(n trace.Node, o storedObject, field string) bool {
	statement := sql.Parse(n.Name())
	switch {
	case statement.Verb == "delete":
		return statement.Table == o.statement.sql.Table
	case !statement.Writes():
		return statement.MayWrite
	}
	for _, b := range statement.AppendBinds(nil, n.Args()) {
		if !b.Condition && fold(b.Column) == fold(field) {
			return isBatch(n) || !sameStored(o.state.At(field), b.Value)
		}
	}
	return slices.ContainsFunc(statement.Assigned, func(column string) bool { return fold(column) == fold(field) }) ||
		statement.Verb != "update" && statement.Table == o.statement.sql.Table
}
