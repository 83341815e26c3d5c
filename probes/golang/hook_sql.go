package golang

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/rootline/rootline/bpf"
	"github.com/rootline/rootline/probes/batch"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/symbolize/gobin"
	"github.com/rootline/rootline/symbolize/gotype"
	"github.com/rootline/rootline/symbolize/govalue"
	"github.com/rootline/rootline/trace"
)

// sqlState holds a process's open queries and transactions, by their addresses.
type sqlState struct {
	rows            map[uint64]*rows
	transactions    map[uint64]int64
	lastTransaction int64
}

func newSQLState() sqlState {
	return sqlState{rows: map[uint64]*rows{}, transactions: map[uint64]int64{}}
}

// A statement is an SQL statement that is running. Its span begins once the driver's bind values are known, or else at its end.
type statement struct {
	parent event.Span
	effect event.Effect
	span   event.Span
	// cut says that the statement's text was not read whole.
	cut bool
	// derived says that the driver works out some bind value itself, which is not seen.
	derived bool
}

// begin begins the statement's span unless it has begun, and returns the span. Bind values that are not shown whole are sent as a
// payload, or marked as unreadable.
func (s *statement) begin() event.Span {
	if s.span != nil {
		return s.span
	}
	whole := slices.Clone(s.effect.Args)
	for i := range s.effect.Args {
		s.effect.Args[i].Value = shortened(s.effect.Args[i].Value, batch.GoBindText)
	}
	lacking := s.derived || !isWhole(trace.Value{Kind: trace.Record, Items: s.effect.Args})
	s.span = s.parent.Effect(s.effect)
	if s.cut {
		sendUnreadable(s.span, trace.StatementPart)
	}
	if s.derived {
		sendUnreadable(s.span, trace.ArgumentsPart)
	} else if lacking {
		sendValues(s.span, trace.ArgumentsPart, whole)
	}
	return s.span
}

// rows is a query whose span stays open until its rows are closed.
type rows struct {
	span    event.Span
	columns []trace.Field
	read    trace.Value
	// advanced says that Next was called, and its row is yet to be counted.
	advanced bool
}

// sqlMethods returns the symbols of a method on each of some types of package database/sql.
func sqlMethods(method string, receivers ...string) []string {
	var symbols []string
	for _, receiver := range receivers {
		symbols = append(symbols, "database/sql.(*"+receiver+")."+method)
	}
	return symbols
}

var (
	// A method of DB, Tx or Conn has its receiver, a context, the statement and the arguments. One of
	// Stmt has no statement.
	directArgs   = []hookValue{value("query", 3, gotype.String), value("args", 5, gotype.SliceOf(gotype.Any))}
	preparedArgs = []hookValue{fieldsOf("stmt", 0, "database/sql.Stmt", "query", "&cg"), value("args", 3, gotype.SliceOf(gotype.Any))}

	pointerResults = []hookValue{value("pointer", 0, gotype.Word), value("err", 1, gotype.Error)}
	columnsResults = []hookValue{value("columns", 0, gotype.SliceOf(gotype.String))}
	execResults    = []hookValue{value("result", 0, gotype.Interface), value("err", 2, gotype.Error)}
	rowsState      = fieldsOf("rows", 0, "database/sql.Rows", "lastcols", "lasterr")
)

// statementHook returns a hook on methods of database/sql that run a statement. done is called as such a method ends.
func statementHook(symbols []string, args, results []hookValue, done func(*process, *statement, trace.Value, event.End)) hook {
	return hook{
		symbols: symbols, text: bpf.MaxBlock, args: args, results: results, entryFlags: bpf.SiteBacktrace, awaits: true,
		enter: func(h *hit, args trace.Value) { h.beginStatement(args, done) },
	}
}

var sqlHooks = []hook{
	statementHook(sqlMethods("QueryContext", "DB", "Tx", "Conn"), directArgs, pointerResults, onQueryEnd),
	statementHook(sqlMethods("QueryContext", "Stmt"), preparedArgs, pointerResults, onQueryEnd),
	statementHook(sqlMethods("ExecContext", "DB", "Tx", "Conn"), directArgs, execResults, onExecEnd),
	statementHook(sqlMethods("ExecContext", "Stmt"), preparedArgs, execResults, onExecEnd),
	statementHook(sqlMethods("PrepareContext", "DB", "Tx", "Conn"), directArgs[:1], pointerResults, onPrepareEnd),
	{
		symbols: []string{"database/sql.driverArgsConnLocked"}, text: bpf.MaxBlock,
		results: []hookValue{sliceOf("binds", 0, "database/sql/driver.NamedValue"), value("err", 3, gotype.Error)},
		leave:   onDriverBinds,
	},
	// A row is seen at the next call, or at the close. That needs no probe on a return.
	{symbols: sqlMethods("Next", "Rows"), text: batch.GoBindText, args: []hookValue{rowsState}, enter: nextRow},
	{
		symbols: sqlMethods("close", "Rows"), text: batch.GoBindText,
		args: []hookValue{rowsState, value("err", 1, gotype.Error)}, enter: closeRows,
	},
	{matches: listsColumns, results: columnsResults, leave: func(h *hit, results trace.Value) {
		if r := h.g.rows; r != nil {
			r.columns, h.g.rows = results.At("columns").Items, nil
		}
	}},
	{
		symbols: sqlMethods("BeginTx", "DB", "Conn"), results: pointerResults,
		entryFlags: bpf.SiteBacktrace, awaits: true, enter: beginTransaction,
	},
	endTransactionHook("Commit", "COMMIT"),
	endTransactionHook("rollback", "ROLLBACK"),
}

// listsColumns matches the Columns method of a driver's rows, by its neighbours and its signature.
func listsColumns(b *gobin.Binary, f *gobin.Func) bool {
	receiver, found := strings.CutSuffix(f.Symbol, ".Columns")
	return found && !strings.HasPrefix(receiver, "database/sql.") && b.Lookup("database/sql.(*Rows).Next") != nil && f.ArgBytes == 8
}

// newStatement builds a statement whose span has not begun. It carries the number of the transaction at the given address, if one is open
// there.
func (h *hit) newStatement(text string, transaction uint64) *statement {
	s := &statement{effect: event.Effect{Begin: h.begin(), Kind: trace.SQL, Name: text}, parent: h.g.current()}
	if number := h.process.sqlState.transactions[transaction]; number != 0 {
		s.effect.Attributes = []trace.Field{{Name: trace.Transaction, Value: trace.Int(number)}}
	}
	return s
}

// beginStatement makes a statement from the arguments of a database/sql method, as the goroutine's running statement. done is called when
// the method ends.
func (h *hit) beginStatement(args trace.Value, done func(*process, *statement, trace.Value, event.End)) {
	query, transaction := args.At("query"), h.Memory.Register(0)
	if stmt := args.At("stmt"); stmt.Kind == trace.Record {
		query, transaction = stmt.At("query"), address(stmt.At("&cg"))
	}
	s := h.newStatement(govalue.Message(query), transaction)
	s.cut = !isWhole(query)
	for i, arg := range args.At("args").Items {
		s.effect.Args = append(s.effect.Args, trace.Field{Name: trace.Int(int64(i + 1)).Text, Value: arg.Value})
	}
	s.effect.Args = markCutBinds(s.effect.Args, args.At("args"))
	p := h.process
	h.awaitStatement(s, func(results trace.Value, end event.End) {
		end.Error = cmp.Or(end.Error, errorOf(results.At("err")))
		done(p, s, results, end)
	})
}

// awaitStatement makes s the goroutine's running statement until the hooked call ends, and then calls done as [hit.await] does.
func (h *hit) awaitStatement(s *statement, done func(trace.Value, event.End)) {
	g, outer := h.g, h.g.statement
	g.statement = s
	h.await(nil, func(results trace.Value, end event.End) {
		g.statement = outer
		done(results, end)
	})
}

// onDriverBinds gives the running statement its bind values as the driver gets them, after any Valuer has run, and begins its span.
func onDriverBinds(h *hit, results trace.Value) {
	s := h.g.statement
	if s == nil || s.span != nil || results.At("err").Kind != trace.Null {
		return
	}
	s.effect.Args = nil
	for _, bind := range results.At("binds").Items {
		name := cmp.Or(bind.Value.At("Name").Text, bind.Value.At("Ordinal").Text)
		value := sqlValue(bind.Value.At("Value"))
		if value.Kind == trace.Absent {
			value.Kind = trace.Elided
		}
		s.effect.Args = append(s.effect.Args, trace.Field{Name: name, Value: value})
	}
	s.effect.Args = markCutBinds(s.effect.Args, results.At("binds"))
	s.derived = anyDerived(s.effect.Args)
	s.begin()
}

// markCutBinds marks the bind values as cut if the list or the map that they come from was not read to its end.
func markCutBinds(binds []trace.Field, from trace.Value) []trace.Field {
	switch {
	case from.More > 0:
		return append(binds, trace.Field{Name: trace.Ellipsis, Value: trace.Value{Kind: trace.List, More: from.More}})
	case from.Kind == trace.Elided || from.Kind == trace.Unreadable || from.Kind == trace.Opaque:
		return append(binds, trace.Field{Name: trace.Ellipsis, Value: from})
	}
	return binds
}

// knownBindType matches the types for which the fields that are shown settle what the database gets.
var knownBindType = regexp.MustCompile(`^\*?(time\.|sql\.Null|pgtype\.|uuid\.|json\.RawMessage$|$)`)

// anyDerived reports whether a driver may ask some bind value's own code what to send.
func anyDerived(binds []trace.Field) bool {
	return slices.ContainsFunc(binds, func(bind trace.Field) bool { return !knownBindType.MatchString(bind.Value.Type) })
}

// sqlValue makes a nil show as NULL, and leaves any other value as it is.
func sqlValue(v trace.Value) trace.Value {
	if v.Kind == trace.Null {
		v.Text = "NULL"
	}
	return v
}

// onQueryEnd handles the end of QueryContext. It keeps the query's span open until its rows are closed, or ends the span if no rows were
// returned.
func onQueryEnd(p *process, s *statement, results trace.Value, end event.End) {
	at := address(results.At("pointer"))
	if at == 0 {
		s.begin().End(end)
		return
	}
	// Rows that were never closed leave their address to new ones.
	if stale := p.sqlState.rows[at]; stale != nil {
		stale.abandon(event.End{Time: end.Time, Ending: trace.Unseen})
	}
	p.sqlState.rows[at] = &rows{span: s.begin(), read: trace.Value{Kind: trace.List}}
}

// onExecEnd ends the span of ExecContext, with the count of changed rows if the statement succeeded.
func onExecEnd(_ *process, s *statement, results trace.Value, end event.End) {
	if end.Error == nil && end.Ending == trace.Returned {
		end.Results = singleResult(rowsChanged(s.effect.Name, results.At("result")))
	}
	s.begin().End(end)
}

var (
	definition    = regexp.MustCompile(`(?i)^\s*(create|alter|drop|pragma|begin|commit|rollback|savepoint|release)\b`)
	countsChanges = regexp.MustCompile(`(?i)affected|changes`)
)

// rowsChanged returns the count of changed rows from the fields of a driver's result, since asking for it would run the driver's code.
func rowsChanged(statement string, result trace.Value) trace.Value {
	// After a statement that changes no rows by its nature, SQLite repeats the count of the one before.
	if definition.MatchString(statement) {
		return trace.Value{}
	}
	for f := range result.All() {
		count := f.Value
		// A driver that runs several statements at once lists a count for each.
		if n := len(count.Items); count.Kind == trace.List && n > 0 && count.More == 0 {
			count = count.Items[n-1].Value
		}
		if count.Kind == trace.Number && (result.Kind == trace.Number || countsChanges.MatchString(f.Name)) {
			return trace.Int(count.Int())
		}
	}
	return govalue.Unreadable("the driver keeps no count of rows")
}

// onPrepareEnd records a PrepareContext only if it failed. Otherwise the statement shows when it is run.
func onPrepareEnd(_ *process, s *statement, _ trace.Value, end event.End) {
	if end.Error != nil {
		s.begin().End(end)
	}
}

// count adds to the query's result the row that the last call of Next fetched, if any. Past the limit, rows are only counted.
func (r *rows) count(state trace.Value) {
	row := state.At("lastcols")
	if !r.advanced || state.At("lasterr").Kind != trace.Null || row.Kind != trace.List {
		return
	}
	if len(r.read.Items) == batch.QueryRows {
		r.read.More++
		return
	}
	for i := range row.Items {
		row.Items[i].Value = sqlValue(row.Items[i].Value)
		if len(r.columns) == len(row.Items) {
			row.Kind, row.Items[i].Name = trace.Record, r.columns[i].Value.Text
		}
	}
	r.read.Items = append(r.read.Items, trace.Field{Value: row})
}

// end ends the query's span, with the rows that were read as its result.
func (r *rows) end(end event.End) {
	end.Results = singleResult(r.read)
	r.span.End(end)
}

// abandon ends a query whose rows were never closed. The last row fetched is marked as unreadable, since only the close would have shown
// it.
func (r *rows) abandon(end event.End) {
	if r.advanced && r.read.More == 0 {
		r.read.Items = append(r.read.Items, trace.Field{Value: govalue.Unreadable("the last row fetched, as the rows were never closed")})
	}
	r.end(end)
}

// nextRow handles the entry of Rows.Next, by recording the row that the previous call fetched.
func nextRow(h *hit, args trace.Value) {
	r := h.process.sqlState.rows[h.Memory.Register(0)]
	h.g.rows = nil
	if r == nil {
		return
	}
	r.count(args.At("rows"))
	r.advanced = true
	// Next asks the driver for the columns before the first row.
	if args.At("rows", "lastcols").Kind == trace.Null {
		h.g.rows = r
	}
}

// closeRows handles the closing of Rows: it records the last row, and ends the query's span with any error but EOF.
func closeRows(h *hit, args trace.Value) {
	at := h.Memory.Register(0)
	r := h.process.sqlState.rows[at]
	if r == nil {
		return
	}
	delete(h.process.sqlState.rows, at)
	r.count(args.At("rows"))
	end := event.End{Time: h.at, Ending: trace.Returned, Error: errorOf(args.At("rows", "lasterr"))}
	if end.Error == nil {
		end.Error = errorOf(args.At("err"))
	} else if end.Error.Message == "EOF" {
		end.Error = nil
	}
	r.end(end)
}

// abandon ends the queries whose rows were never closed.
func (d *sqlState) abandon(at time.Duration) {
	for _, r := range d.rows {
		r.abandon(event.End{Time: at, Ending: trace.Running})
	}
}

// beginTransaction records a BEGIN statement, and gives the new transaction the number that its statements will carry.
func beginTransaction(h *hit, _ trace.Value) {
	d := &h.process.sqlState
	d.lastTransaction++
	number := d.lastTransaction
	s := h.newStatement("BEGIN", 0)
	s.effect.Attributes = []trace.Field{{Name: trace.Transaction, Value: trace.Int(number)}}
	span := s.begin()
	h.awaitStatement(s, func(results trace.Value, end event.End) {
		if at := address(results.At("pointer")); at != 0 {
			d.transactions[at] = number
		}
		end.Error = cmp.Or(end.Error, errorOf(results.At("err")))
		span.End(end)
	})
}

// endTransactionHook returns a hook that records a method of Tx as the statement COMMIT or ROLLBACK, and then forgets the transaction.
func endTransactionHook(method, text string) hook {
	return hook{
		symbols: sqlMethods(method, "Tx"), entryFlags: bpf.SiteBacktrace, awaits: true,
		args:    []hookValue{fieldsOf("tx", 0, "database/sql.Tx", "done")},
		results: []hookValue{value("err", 0, gotype.Error)},
		enter: func(h *hit, args trace.Value) {
			// A deferred rollback after the commit reaches no database.
			if isTrue(args.At("tx", "done")) && text == "ROLLBACK" {
				return
			}
			at, transactions := h.Memory.Register(0), h.process.sqlState.transactions
			s := h.newStatement(text, at)
			span := s.begin()
			h.awaitStatement(s, func(results trace.Value, end event.End) {
				delete(transactions, at)
				end.Error = cmp.Or(end.Error, errorOf(results.At("err")))
				span.End(end)
			})
		},
	}
}
