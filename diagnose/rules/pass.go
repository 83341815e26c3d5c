package rules

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/rootline/rootline/effect"
	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/effect/sql"
	"github.com/rootline/rootline/trace"
)

// A pass is one application of the rules to one scenario. It holds the tree, the facts that several rules need, and the occurrences
// found so far.
type pass struct {
	recording *trace.Recording
	tree      *trace.Tree
	past      *history
	// isAlone says that no later scenario will be checked against this one, so a rule need not add to the history.
	isAlone  bool
	contexts []spanContext
	// effects has the SQL statements and outgoing requests of all jobs, in the order in which they began.
	effects []jobEffect
	// jobs has the jobs that are requests, or have an effect or a failure, in the tree's order.
	jobs         []*job
	jobsByRoot   map[int32]*job
	transactions map[transactionKey]*transaction

	// These buffers are reused from one effect to the next.
	argsScratch  []trace.Field
	bindsScratch []sql.Bind

	rule        string
	occurrences []occurrence
	index       map[pattern]int
}

// A job is the unit of work within which rules look: one incoming request, or else one call into the program from a test or from
// outside the recording. What test code does itself is in no job, so a test's set-up and its repeats are never findings.
type job struct {
	root    trace.Node
	effects []jobEffect
	// calls is filled only for a request.
	calls []trace.Node
	// lastFailure is the last span beneath the root to fail, and lastFailureOrCatch the last to fail or to catch an error.
	lastFailure, lastFailureOrCatch trace.Node
}

func (j *job) isRequest() bool { return kinds.IsIncoming(j.root) }

// A spanContext says where a span stands among jobs and calls. It refers to other spans by their order plus one, so that a million
// contexts are small and hold no pointers.
type spanContext struct {
	// jobRoot and request are the roots of the job and of the request that the span is in.
	jobRoot, request int32
	// caller is the nearest call above the span within its request.
	caller int32
	// inFailedSpan says that an ancestor within the job failed, or was not seen to end.
	inFailedSpan bool
	// hasIO says that the span is a SQL statement or an outgoing request, or has such a descendant.
	hasIO bool
}

// A jobEffect is a SQL statement or an outgoing request, with the job and the transaction that it belongs to.
type jobEffect struct {
	trace.Node
	job *job
	// sql is the empty statement for a request.
	sql *sql.Statement
	tx  *transaction
}

// A transactionKey identifies a database transaction, whose number is unique only within its process.
type transactionKey struct {
	process trace.ProcessID
	number  string
}

// A transaction is what a scenario shows of one database transaction.
type transaction struct {
	// first and end may lie outside any job, and end is the zero Node if it was not seen. work is the first statement on a table.
	first, work, end trace.Node
	rolledBack       bool
	// savepoint is the last statement that set a savepoint or rolled back to one, and rewound the last that rolled back to one.
	savepoint, rewound trace.Node
}

var noStatement = &sql.Statement{}

// newPass gathers the jobs, effects and transactions of a tree. past is nil for a scenario that is checked on its own.
func newPass(recording *trace.Recording, tree *trace.Tree, past *history) *pass {
	s := &pass{
		recording: recording, tree: tree, past: past, isAlone: past == nil, contexts: make([]spanContext, tree.Len()),
		jobsByRoot: map[int32]*job{}, transactions: map[transactionKey]*transaction{}, index: map[pattern]int{},
	}
	if s.isAlone {
		s.past = &history{}
	}
	var effects []int32
	for n := range tree.All() {
		s.computeContext(n)
		if sql.Is(n) || kinds.IsOutgoing(n) {
			effects = append(effects, int32(n.Order()))
			for up := n; up.Valid() && !s.at(up).hasIO; up = up.Parent() {
				s.at(up).hasIO = true
			}
		}
	}
	slices.SortStableFunc(effects, func(a, b int32) int { return cmp.Compare(tree.At(int(a)).Start(), tree.At(int(b)).Start()) })
	s.addEffects(effects)
	s.jobs = slices.SortedFunc(maps.Values(s.jobsByRoot), func(a, b *job) int { return a.root.Order() - b.root.Order() })
	return s
}

// addEffects parses the effects and assigns them to their jobs and transactions. It takes their orders in the tree, sorted by start.
func (s *pass) addEffects(orders []int32) {
	s.effects = make([]jobEffect, 0, len(orders))
	counts := map[*job]int{}
	for _, order := range orders {
		n := s.tree.At(int(order))
		e := jobEffect{Node: n, job: s.jobOf(n), sql: noStatement}
		if sql.Is(n) {
			e.sql = sql.Parse(n.Name())
			e.tx = s.joinTransaction(e)
		}
		if e.job != nil {
			s.effects = append(s.effects, e)
			counts[e.job]++
		}
	}
	for _, e := range s.effects {
		if len(counts) == 1 {
			e.job.effects = s.effects
			break
		}
		e.job.effects = append(slices.Grow(e.job.effects, counts[e.job]-len(e.job.effects)), e)
	}
}

// at returns a span's context, which the caller may change.
func (s *pass) at(n trace.Node) *spanContext { return &s.contexts[n.Order()] }

func (s *pass) isInJob(n trace.Node) bool { return s.at(n).jobRoot != 0 }

// jobOf returns the job that a span is in, or nil.
func (s *pass) jobOf(n trace.Node) *job {
	root := s.at(n).jobRoot
	if root != 0 && s.jobsByRoot[root] == nil {
		s.jobsByRoot[root] = &job{root: s.tree.At(int(root - 1))}
	}
	return s.jobsByRoot[root]
}

// callerOf returns the nearest call above a span in its request, or the zero Node.
func (s *pass) callerOf(n trace.Node) trace.Node {
	if caller := s.at(n).caller; caller != 0 {
		return s.tree.At(int(caller - 1))
	}
	return trace.Node{}
}

// computeContext derives a span's context from its parent's, and notes a failure or a call in the span's job.
func (s *pass) computeContext(n trace.Node) {
	p, own, kind := s.at(n), int32(n.Order()+1), n.Kind()
	if parent := n.Parent(); parent.Valid() {
		*p = *s.at(parent)
		p.hasIO = false
		p.inFailedSpan = p.jobRoot != 0 && (p.inFailedSpan || parent.Ending() != trace.Returned || kinds.Failed(parent))
		if parent.Kind() == trace.Call {
			p.caller = int32(parent.Order() + 1)
		}
	}
	switch {
	case kinds.IsIncoming(n):
		*p = spanContext{jobRoot: own, request: own}
	case kind != trace.Call:
	case s.recording.Function(n.Function()).Test:
		p.jobRoot = 0
	case p.jobRoot == 0 && p.request != 0:
		p.jobRoot, p.inFailedSpan = p.request, kinds.Failed(s.tree.At(int(p.request-1)))
	case p.jobRoot == 0:
		p.jobRoot = own
	}
	isRequest, hasFailed := p.jobRoot == p.request, kinds.Failed(n)
	if p.jobRoot == 0 || !isRequest && !hasFailed && !n.HasCaught() {
		return
	}
	j := s.jobOf(n)
	if kind == trace.Call && isRequest {
		j.calls = append(j.calls, n)
	}
	if hasFailed && n != j.root && (!j.lastFailure.Valid() || n.End() > j.lastFailure.End()) {
		j.lastFailure = n
	}
	if (hasFailed || n.HasCaught()) && (!j.lastFailureOrCatch.Valid() || n.End() > j.lastFailureOrCatch.End()) {
		j.lastFailureOrCatch = n
	}
}

// bindsOf returns an effect's values with their parameters. The list is valid until the next call.
func (s *pass) bindsOf(e jobEffect) []sql.Bind {
	s.argsScratch = e.AppendArgs(s.argsScratch[:0])
	s.bindsScratch = e.sql.AppendBinds(s.bindsScratch[:0], s.argsScratch)
	return s.bindsScratch
}

// joinTransaction adds a statement to its transaction, and returns that. It returns nil for a statement outside any transaction.
func (s *pass) joinTransaction(e jobEffect) *transaction {
	key := transactionKey{e.Process(), e.Attribute(trace.Transaction).Text}
	if key.number == "" {
		return nil
	}
	tx := s.transactions[key]
	if tx == nil {
		tx = &transaction{first: e.Node}
		s.transactions[key] = tx
	}
	if !tx.work.Valid() && e.sql.Table != "" {
		tx.work = e.Node
	}
	switch e.sql.Verb {
	case "commit", "end", "rollback":
		if !tx.end.Valid() {
			tx.end, tx.rolledBack = e.Node, e.sql.Verb == "rollback" || e.HasError()
		}
	case "rollback to":
		tx.savepoint, tx.rewound = e.Node, e.Node
	case "savepoint":
		tx.savepoint = e.Node
	}
	return tx
}

// report records that the current rule matched at a span. detail tells apart the rule's patterns in one function, and describe builds the
// finding if it is to be shown. Of the occurrences of one pattern, only the first of the greatest weight is kept.
func (s *pass) report(w weight, site trace.Node, detail string, describe func() Finding) {
	p := pattern{rule: s.rule, detail: detail}
	if site.Kind() == trace.Call {
		p.site = site.Function()
	} else if caller := s.callerOf(site); caller.Valid() {
		p.site = caller.Function()
	}
	if i, seen := s.index[p]; !seen {
		s.index[p], s.occurrences = len(s.occurrences), append(s.occurrences, occurrence{p, w, describe})
	} else if w > s.occurrences[i].weight {
		s.occurrences[i] = occurrence{p, w, describe}
	}
}

// succeeded reports whether a span returned, with no error and no failing status.
func succeeded(n trace.Node) bool { return n.Ending() == trace.Returned && !kinds.Failed(n) }

// isWrite reports whether a span is a command or an outgoing request whose purpose is to change data.
func isWrite(n trace.Node) bool {
	return (kinds.IsCommand(n) || kinds.IsOutgoing(n)) && kinds.Describe(n).Access == effect.Writes
}

// isUnsafeToRetry reports whether a span is an outgoing request that may not be repeated safely.
func isUnsafeToRetry(n trace.Node) bool { return kinds.IsOutgoing(n) && kinds.Describe(n).Accumulates }

// wrote reports whether an effect is a statement that changed rows, as far as the driver said.
func (e jobEffect) wrote() bool { return e.sql.Writes() && succeeded(e.Node) && !isZero(e.Result()) }

// undone reports whether the program may have rolled a write back. A test that rolls everything back at its end does not count.
func (s *pass) undone(e jobEffect) bool {
	if e.tx == nil {
		return false
	}
	return e.tx.rewound.Valid() && e.tx.rewound.Start() > e.Start() ||
		e.tx.rolledBack && (s.jobOf(e.tx.end) == e.job || s.at(e.Node).inFailedSpan)
}

// commonCaller returns the innermost call within a job that contains two spans, or the zero Node.
func (s *pass) commonCaller(a, b trace.Node) trace.Node {
	for a.Valid() && (a.Kind() != trace.Call || !a.Contains(b)) {
		a = s.callerOf(a)
	}
	if !a.Valid() || s.jobOf(a) == nil {
		return trace.Node{}
	}
	return a
}

// producerOf returns the call that made a value which a span was given. That is the first call of the job to return the value without
// being given it, or else the span's nearest caller that was not given it.
func (s *pass) producerOf(user trace.Node, text string) trace.Node {
	given := func(n trace.Node) bool { return containsScalar(trace.Value{Items: n.Args()}, text) }
	var first trace.Node
	for n := range s.tree.Between(s.jobOf(user).root.Order(), user.Order()) {
		if n.Kind() == trace.Call && !n.Contains(user) && (!first.Valid() || first.Contains(n)) && containsScalar(n.Result(), text) && !given(n) {
			first = n
		}
	}
	if first.Valid() && !s.at(first).hasIO {
		return first
	}
	up := s.callerOf(user)
	if root := s.jobOf(user).root; !up.Valid() || given(root) || kinds.IsIncoming(root) && slices.Contains(urlParts(root), text) {
		// The value came from outside the job, so the code that asked for the statement is the likeliest to have left it unprepared.
		if up.Valid() && given(up) && s.callerOf(up).Valid() && s.jobOf(s.callerOf(up)) != nil {
			return s.callerOf(up)
		}
		return up
	}
	for given(up) && s.callerOf(up).Valid() {
		up = s.callerOf(up)
	}
	return up
}

// failureOrigin returns the span at which a failure began.
func (s *pass) failureOrigin(n trace.Node) trace.Node {
	for n.Kind() == trace.Call && kinds.Failed(n) {
		var cause trace.Node
		// A failure after which the call went on to do more was dealt with, unless the call's own error quotes it.
		wentOn := false
		for child := range n.ChildrenBackward() {
			if kinds.Failed(child) && (!wentOn || quotesError(n.Error(), child.Error())) {
				cause = child
				break
			}
			wentOn = wentOn || s.at(child).hasIO && !endsTransaction(child)
		}
		if !cause.Valid() {
			break
		}
		n = cause
	}
	return n
}

// endsTransaction reports whether a span is a plain COMMIT or ROLLBACK.
func endsTransaction(n trace.Node) bool {
	return sql.Is(n) && (strings.EqualFold(n.Name(), "rollback") || strings.EqualFold(n.Name(), "commit"))
}

// quotesError reports whether an error, or one of its causes, contains the message of another error.
func quotesError(outer, inner *trace.Error) bool {
	for ; outer != nil && inner != nil; outer = outer.Cause {
		if strings.Contains(outer.Message, inner.Message) && (inner.Message != "" || outer.Type == inner.Type) {
			return true
		}
	}
	return false
}
