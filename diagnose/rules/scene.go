package rules

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/effect/sql"
	"github.com/rootline/rootline/trace"
)

// A scene is one scenario's tree, with what several rules need to know of it.
//
// Rules look within a job: one incoming request, or else one call into the program from a test or from outside the
// recording. What test code does itself is in no job, so its set-up and its repeats are never findings.
type scene struct {
	recording *trace.Recording
	tree      *trace.Tree
	past      *memory
	// isAlone says that no other scenario will be set against this one, so nothing in past outlives it.
	isAlone bool
	places  []place
	// effects are those of all jobs, in the order in which they began.
	effects []jobEffect
	// jobs has those that are requests, or have an effect or a failure, in the tree's order.
	jobs         []*job
	jobsByRoot   map[int32]*job
	transactions map[transactionKey]*transaction

	// These are used for one effect after another.
	argsScratch  []trace.Field
	bindsScratch []sql.Bind

	rule      string
	sightings []sighting
	index     map[pattern]int
}

type job struct {
	root    trace.Node
	effects []jobEffect
	// calls is filled only for a request.
	calls []trace.Node
	// lastFailure is the last span beneath the root to end badly, and lastTrouble the last to do that or to catch something.
	lastFailure, lastTrouble trace.Node
}

func (j *job) isRequest() bool { return kinds.IsIncoming(j.root) }

// A place is where a span stands. It refers to other spans by their order plus one, so that a million places are small and have no
// pointers.
type place struct {
	// jobRoot and request are the roots of its job and of the request that it is in.
	jobRoot, request int32
	// caller is the nearest call above it in its request.
	caller int32
	// doomed says that a span above it in its job ended badly, or was not seen to end.
	doomed bool
	// reachesOut says that it is a query or an outgoing request, or has one beneath it.
	reachesOut bool
}

type jobEffect struct {
	trace.Node
	job *job
	// sql is empty but for SQL.
	sql *sql.Statement
	tx  *transaction
}

type transactionKey struct {
	process trace.ProcessID
	number  string
}

type transaction struct {
	// first and end may lie outside any job, and end is nil if it was not seen. work is its first statement on a table.
	first, work, end trace.Node
	rolledBack       bool
	// savepoint is its last statement that set or returned to one, and rewound the last that returned to one.
	savepoint, rewound trace.Node
}

var noStatement = &sql.Statement{}

// newScene takes a nil past for a scenario that stands alone.
func newScene(recording *trace.Recording, tree *trace.Tree, past *memory) *scene {
	s := &scene{
		recording: recording, tree: tree, past: past, isAlone: past == nil, places: make([]place, tree.Len()),
		jobsByRoot: map[int32]*job{}, transactions: map[transactionKey]*transaction{}, index: map[pattern]int{},
	}
	if s.isAlone {
		s.past = &memory{}
	}
	var effects []int32
	for n := range tree.All() {
		s.place(n)
		if sql.Is(n) || kinds.IsOutgoing(n) {
			effects = append(effects, int32(n.Order()))
			for up := n; up.Valid() && !s.at(up).reachesOut; up = up.Parent() {
				s.at(up).reachesOut = true
			}
		}
	}
	slices.SortStableFunc(effects, func(a, b int32) int { return cmp.Compare(tree.At(int(a)).Start(), tree.At(int(b)).Start()) })
	s.addEffects(effects)
	s.jobs = slices.SortedFunc(maps.Values(s.jobsByRoot), func(a, b *job) int { return a.root.Order() - b.root.Order() })
	return s
}

// addEffects takes the orders of the effects, in the order in which they began.
func (s *scene) addEffects(orders []int32) {
	s.effects = make([]jobEffect, 0, len(orders))
	counts := map[*job]int{}
	for _, order := range orders {
		n := s.tree.At(int(order))
		e := jobEffect{Node: n, job: s.jobOf(n), sql: noStatement}
		if sql.Is(n) {
			e.sql = sql.Parse(n.Name())
			e.tx = s.enlist(e)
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

func (s *scene) at(n trace.Node) *place { return &s.places[n.Order()] }

func (s *scene) isInJob(n trace.Node) bool { return s.at(n).jobRoot != 0 }

// jobOf returns the job that a span is in, or nil.
func (s *scene) jobOf(n trace.Node) *job {
	root := s.at(n).jobRoot
	if root != 0 && s.jobsByRoot[root] == nil {
		s.jobsByRoot[root] = &job{root: s.tree.At(int(root - 1))}
	}
	return s.jobsByRoot[root]
}

// callerOf returns the nearest call above a span in its request, or the zero Node.
func (s *scene) callerOf(n trace.Node) trace.Node {
	if caller := s.at(n).caller; caller != 0 {
		return s.tree.At(int(caller - 1))
	}
	return trace.Node{}
}

func (s *scene) place(n trace.Node) {
	p, own, kind := s.at(n), int32(n.Order()+1), n.Kind()
	if parent := n.Parent(); parent.Valid() {
		*p = *s.at(parent)
		p.reachesOut = false
		p.doomed = p.jobRoot != 0 && (p.doomed || parent.Ending() != trace.Returned || kinds.Failed(parent))
		if parent.Kind() == trace.Call {
			p.caller = int32(parent.Order() + 1)
		}
	}
	switch {
	case kinds.IsIncoming(n):
		*p = place{jobRoot: own, request: own}
	case kind != trace.Call:
	case s.recording.Function(n.Function()).Test:
		p.jobRoot = 0
	case p.jobRoot == 0 && p.request != 0:
		p.jobRoot, p.doomed = p.request, kinds.Failed(s.tree.At(int(p.request-1)))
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
	if (hasFailed || n.HasCaught()) && (!j.lastTrouble.Valid() || n.End() > j.lastTrouble.End()) {
		j.lastTrouble = n
	}
}

// bindsOf returns an effect's values with their parameters. The list is valid until the next call.
func (s *scene) bindsOf(e jobEffect) []sql.Bind {
	s.argsScratch = e.AppendArgs(s.argsScratch[:0])
	s.bindsScratch = e.sql.AppendBinds(s.bindsScratch[:0], s.argsScratch)
	return s.bindsScratch
}

func (s *scene) enlist(e jobEffect) *transaction {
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

// see notes a sighting at a span. Of those with one pattern, the first of the greatest weight stays.
func (s *scene) see(w weight, site trace.Node, detail string, describe func() Finding) {
	p := pattern{rule: s.rule, detail: detail}
	if site.Kind() == trace.Call {
		p.site = site.Function()
	} else if caller := s.callerOf(site); caller.Valid() {
		p.site = caller.Function()
	}
	if i, seen := s.index[p]; !seen {
		s.index[p], s.sightings = len(s.sightings), append(s.sightings, sighting{p, w, describe})
	} else if w > s.sightings[i].weight {
		s.sightings[i] = sighting{p, w, describe}
	}
}

func succeeded(n trace.Node) bool { return n.Ending() == trace.Returned && !kinds.Failed(n) }

// posts reports whether a span is an outgoing request that may not be repeated safely.
func posts(n trace.Node) bool { return kinds.IsOutgoing(n) && kinds.Describe(n).Accumulates }

// wrote reports whether an effect is a statement that changed rows, as far as the driver said.
func (e jobEffect) wrote() bool { return e.sql.Writes() && succeeded(e.Node) && !isZero(e.Result()) }

// undone reports whether the program may have taken a write back. A test that rolls everything back at its end does not count.
func (s *scene) undone(e jobEffect) bool {
	if e.tx == nil {
		return false
	}
	return e.tx.rewound.Valid() && e.tx.rewound.Start() > e.Start() || e.tx.rolledBack && (s.jobOf(e.tx.end) == e.job || s.at(e.Node).doomed)
}

// fork returns the innermost call that holds two spans, or nil.
func (s *scene) fork(a, b trace.Node) trace.Node {
	for a.Valid() && (a.Kind() != trace.Call || !a.Contains(b)) {
		a = s.callerOf(a)
	}
	if !a.Valid() || s.jobOf(a) == nil {
		return trace.Node{}
	}
	return a
}

// maker returns the call that made a value which a span was given: the first of its job to return it without being
// given it, or else the nearest above the span that was not given it.
func (s *scene) maker(user trace.Node, text string) trace.Node {
	given := func(n trace.Node) bool { return holds(trace.Value{Items: n.Args()}, text) }
	var first trace.Node
	for n := range s.tree.Between(s.jobOf(user).root.Order(), user.Order()) {
		if n.Kind() == trace.Call && !n.Contains(user) && (!first.Valid() || first.Contains(n)) && holds(n.Result(), text) && !given(n) {
			first = n
		}
	}
	if first.Valid() && !s.at(first).reachesOut {
		return first
	}
	up := s.callerOf(user)
	if root := s.jobOf(user).root; !up.Valid() || given(root) || kinds.IsIncoming(root) && slices.Contains(address(root), text) {
		// It came from outside, so the likeliest to have left it unprepared is whoever asked for the statement.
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

// origin returns the span at which a failure began.
func (s *scene) origin(n trace.Node) trace.Node {
	for n.Kind() == trace.Call && kinds.Failed(n) {
		var cause trace.Node
		// A failure after which the call went on to do more was dealt with, unless the call's own error quotes it.
		wentOn := false
		for child := range n.ChildrenBackward() {
			if kinds.Failed(child) && (!wentOn || quotes(n.Error(), child.Error())) {
				cause = child
				break
			}
			wentOn = wentOn || s.at(child).reachesOut && !endsTransaction(child)
		}
		if !cause.Valid() {
			break
		}
		n = cause
	}
	return n
}

func endsTransaction(n trace.Node) bool {
	return sql.Is(n) && (strings.EqualFold(n.Name(), "rollback") || strings.EqualFold(n.Name(), "commit"))
}

func quotes(outer, inner *trace.Error) bool {
	for ; outer != nil && inner != nil; outer = outer.Cause {
		if strings.Contains(outer.Message, inner.Message) && (inner.Message != "" || outer.Type == inner.Type) {
			return true
		}
	}
	return false
}
