package golang

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/rootline/rootline/bpf"
	"github.com/rootline/rootline/probes/batch"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/symbolize/gotype"
	"github.com/rootline/rootline/symbolize/govalue"
	"github.com/rootline/rootline/trace"
)

const pgxPackage = "github.com/jackc/pgx/v5"

// pgxMethods returns the symbols of a method on each of some types of package pgx.
func pgxMethods(method string, receivers ...string) (symbols []string) {
	for _, receiver := range receivers {
		symbols = append(symbols, pgxPackage+".(*"+receiver+")."+method)
	}
	return symbols
}

var (
	pgxExecResults  = []hookValue{value("tag", 0, gotype.String), value("err", 2, gotype.Error)}
	pgxQueryResults = []hookValue{value("pointer", 1, gotype.Word), value("err", 2, gotype.Error)}
)

// pgxHook returns a hook on a method of pgx that runs a statement, or that reads the next result of a batch. done is called as the method
// ends.
func pgxHook(method, receiver string, results []hookValue, done func(*process, *statement, trace.Value, event.End)) hook {
	args := directArgs
	if receiver != "Conn" {
		args = []hookValue{fieldsOf("batch", 0, pgxPackage+"."+receiver, "&conn", "b", "qqIdx")}
	}
	return hook{
		symbols: pgxMethods(method, receiver), text: bpf.MaxBlock, args: args, results: results, entryFlags: bpf.SiteBacktrace, awaits: true,
		enter: func(h *hit, args trace.Value) { h.beginPGX(args, done) },
	}
}

// pgxCloseHook returns a hook on a batch's Close. It records the statements that were sent, and whose results were not read because of an
// error.
func pgxCloseHook(receiver string) hook {
	return hook{
		symbols: pgxMethods("Close", receiver), text: bpf.MaxBlock, entryFlags: bpf.SiteRemember, exitFlags: bpf.SiteRecall | bpf.SiteBacktrace,
		args:    []hookValue{fieldsOf("batch", 0, pgxPackage+"."+receiver, "closed")},
		results: []hookValue{fieldsOf("batch", recalled, pgxPackage+"."+receiver, "&conn", "b", "qqIdx")},
		enter:   func(h *hit, args trace.Value) { h.g.closingBatch = !isTrue(args.At("batch", "closed")) },
		leave: func(h *hit, results trace.Value) {
			queue := results.At("batch")
			queued := queue.At("b", "QueuedQueries")
			for i := int(queue.At("qqIdx").Int()); h.g.closingBatch && i < len(queued.Items)+queued.More; i++ {
				h.queuedStatement(queue, i).begin().End(event.End{Time: h.at, Ending: trace.Returned})
			}
			h.g.closingBatch = false
		},
	}
}

var pgxHooks = []hook{
	pgxHook("Exec", "Conn", pgxExecResults, pgxExecuted), pgxHook("Query", "Conn", pgxQueryResults, pgxQueried),
	pgxHook("Exec", "batchResults", pgxExecResults, pgxExecuted), pgxHook("Query", "batchResults", pgxQueryResults, pgxQueried),
	pgxHook("Exec", "pipelineBatchResults", pgxExecResults, pgxExecuted),
	pgxHook("Query", "pipelineBatchResults", pgxQueryResults, pgxQueried),
	pgxCloseHook("batchResults"), pgxCloseHook("pipelineBatchResults"),
	{
		symbols: pgxMethods("run", "copyFrom"), entryFlags: bpf.SiteBacktrace, awaits: true, enter: pgxCopying,
		args:    []hookValue{fieldsOf("copy", 0, pgxPackage+".copyFrom", "&conn", "tableName", "columnNames")},
		results: []hookValue{value("count", 0, gotype.Int), value("err", 1, gotype.Error)},
	},
	{symbols: pgxMethods("Next", "baseRows"), awaits: true, enter: func(h *hit, _ trace.Value) {
		g := h.g
		g.fetching = h.process.sqlState.rows[h.Memory.Register(0)]
		h.await(nil, func(trace.Value, event.End) { g.fetching = nil })
	}},
	{
		symbols: []string{pgxPackage + "/pgconn.(*ResultReader).NextRow"}, text: batch.GoBindText,
		entryFlags: bpf.SiteRemember, exitFlags: bpf.SiteRecall, leave: pgxFetched,
		results: []hookValue{
			value("more", 0, gotype.Bool), fieldsOf("reader", recalled, pgxPackage+"/pgconn.ResultReader", "fieldDescriptions", "rowValues"),
		},
	},
	{
		symbols: pgxMethods("Close", "baseRows"), entryFlags: bpf.SiteRemember, exitFlags: bpf.SiteRecall, leave: pgxClosed,
		results: []hookValue{value("pointer", recalled, gotype.Word), fieldsOf("rows", recalled, pgxPackage+".baseRows", "err")},
	},
}

var (
	beginsTransaction = regexp.MustCompile(`(?i)^\s*begin\b`)
	endsTransaction   = regexp.MustCompile(`(?i)^\s*(commit|rollback)\s*;?\s*$`)
	oneWord           = regexp.MustCompile(`^[\w.-]+$`)
)

// beginPGX begins the span of a pgx statement, direct or from a batch, and arranges for done to be called when the hooked method ends.
func (h *hit) beginPGX(args trace.Value, done func(*process, *statement, trace.Value, event.End)) {
	// Beneath database/sql, the hooks on that package make the statement's span.
	if h.g.statement != nil {
		return
	}
	var s *statement
	if queue := args.At("batch"); queue.Kind == trace.Record {
		s = h.queuedStatement(queue, int(queue.At("qqIdx").Int()))
	} else {
		s = h.pgxStatement(h.Memory.Register(0), args.At("query"), args.At("args"))
	}
	if s == nil {
		return
	}
	s.begin()
	p := h.process
	h.await(nil, func(results trace.Value, end event.End) {
		end.Error = cmp.Or(end.Error, errorOf(results.At("err")))
		done(p, s, results, end)
	})
}

// pgxStatement builds a statement from pgx's query and arguments, without beginning its span. It also tracks the connection's transaction
// by the words BEGIN, COMMIT and ROLLBACK.
func (h *hit) pgxStatement(conn uint64, query, binds trace.Value) *statement {
	d, text := &h.process.sqlState, govalue.Message(query)
	if beginsTransaction.MatchString(text) && d.transactions[conn] == 0 {
		d.lastTransaction++
		d.transactions[conn] = d.lastTransaction
	}
	s := h.newStatement(text, conn)
	if endsTransaction.MatchString(text) {
		delete(d.transactions, conn)
	}
	s.effect.Args = pgxBinds(binds)
	// A single word is the name of a prepared statement, whose text is not read.
	s.cut = !isWhole(query) || oneWord.MatchString(text) && !beginsTransaction.MatchString(text) && !endsTransaction.MatchString(text)
	s.derived = anyDerived(s.effect.Args)
	return s
}

// queuedStatement builds the statement at an index of a batch's queue. It returns nil if the batch has no such statement.
func (h *hit) queuedStatement(queue trace.Value, index int) *statement {
	queued := queue.At("b", "QueuedQueries")
	if index < 0 || index >= len(queued.Items)+queued.More {
		return nil
	}
	query, binds := govalue.Unreadable("a statement of a long batch"), trace.Value{}
	if index < len(queued.Items) && queued.Items[index].Value.Kind == trace.Record {
		query, binds = queued.Items[index].Value.At("SQL"), queued.Items[index].Value.At("Arguments")
	}
	return h.pgxStatement(address(queue.At("&conn")), query, binds)
}

// pgxCopying records a CopyFrom without its rows, which come from the program's code one by one.
func pgxCopying(h *hit, args trace.Value) {
	joined := func(field, separator string) string {
		var names []string
		for _, name := range args.At("copy", field).Items {
			names = append(names, name.Value.Text)
		}
		return strings.Join(names, separator)
	}
	s := h.newStatement("COPY "+joined("tableName", ".")+" ("+joined("columnNames", ", ")+") FROM STDIN", address(args.At("copy", "&conn")))
	s.derived = true
	span := s.begin()
	h.await(nil, func(results trace.Value, end event.End) {
		end.Error = cmp.Or(end.Error, errorOf(results.At("err")))
		if end.Error == nil {
			end.Results = singleResult(results.At("count"))
		}
		span.End(end)
	})
}

// pgxExecuted ends the span of an Exec, with the count of rows from its command tag.
func pgxExecuted(_ *process, s *statement, results trace.Value, end event.End) {
	end.Results = singleResult(pgxCount(results.At("tag").Text))
	s.span.End(end)
}

// pgxQueried ends the span of a Query that failed, and otherwise leaves it open until the rows are closed. pgx returns rows even beside
// an error.
func pgxQueried(p *process, s *statement, results trace.Value, end event.End) {
	if end.Error != nil {
		s.span.End(end)
	} else {
		onQueryEnd(p, s, results, end)
	}
}

// pgxFetched adds the row that pgx has just read to the query's result. Past the limit, rows are only counted.
func pgxFetched(h *hit, results trace.Value) {
	r := h.g.fetching
	switch {
	case r == nil || !isTrue(results.At("more")):
	case len(r.read.Items) == batch.QueryRows:
		r.read.More++
	default:
		row := pgxRow(results.At("reader", "fieldDescriptions"), results.At("reader", "rowValues"))
		r.read.Items = append(r.read.Items, trace.Field{Value: row})
	}
}

// pgxClosed ends the span of a query when its rows are closed.
func pgxClosed(h *hit, results trace.Value) {
	at, open := address(results.At("pointer")), h.process.sqlState.rows
	if r := open[at]; r != nil {
		delete(open, at)
		r.end(event.End{Time: h.at, Ending: trace.Returned, Error: errorOf(results.At("rows", "err"))})
	}
}
