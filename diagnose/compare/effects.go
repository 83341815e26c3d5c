package compare

import (
	"regexp"
	"slices"
	"strings"

	"github.com/rootline/rootline/effect"
	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/effect/sql"
	"github.com/rootline/rootline/trace"
)

// Class says what an effect is to a reviewer.
type Class string

// The classes.
const (
	// Write is a statement or a command that changes data or the schema. Query is any other, unless it controls a Transaction.
	Write       Class = "write"
	Query       Class = "query"
	Transaction Class = "transaction"
	// Request is a request that the program sent, and Response is the program's answer to a request.
	Request  Class = "request"
	Response Class = "response"
	// Error is counted where it arose, however many calls it then passed through.
	Error Class = "error"
)

// Classes returns all classes, with those that matter most first.
func Classes() []Class { return []Class{Write, Request, Error, Response, Query, Transaction} }

// A group identifies effects that are counted together, such as all runs of one statement.
type group struct {
	class Class
	name  string
}

// A comparedEffect is an effect or an error, with the values by which it is compared.
type comparedEffect struct {
	trace.Node
	group group
	// values must be alike in both runs for the effect to have held.
	values []trace.Field
	err    *trace.Error
	// answered says that a request got its status or its error. A request may outlast its scenario or its process.
	answered bool
	// writes says that the effect changes something outside the process, so that its order counts.
	writes bool
	// once says that an initializer made the effect, for whichever scenario came first. shared says that the effect belongs to no
	// scenario in particular.
	once, shared bool
}

var localHost = regexp.MustCompile(` \w+://\*`)

// title names an effect for a reader.
func (e *comparedEffect) title() string {
	switch e.group.class {
	case Error:
		return e.err.String()
	case Request, Response:
		return localHost.ReplaceAllString(e.group.name, " ")
	}
	return e.Name()
}

// An effectSet has a run's effects by group, and the groups in the order in which they first appeared.
type effectSet struct {
	groups  []group
	effects map[group][]comparedEffect
}

// add files an effect under its group, and marks it as a write if it may change something outside the process.
func (l *effectSet) add(about group, e comparedEffect) {
	if l.effects[about] == nil {
		l.groups = append(l.groups, about)
	}
	e.group, e.writes = about, e.writes || about.class == Write || about.class == Request && !onlyReads(e.Node)
	l.effects[about] = append(l.effects[about], e)
}

// onlyReads reports whether an effect is known to change nothing.
func onlyReads(n trace.Node) bool { return kinds.Describe(n).Access == effect.Reads }

// effectsOf gathers a run's effects and errors, without its log lines.
func (d *pairComparison) effectsOf(r *run) *effectSet {
	l := &effectSet{effects: map[group][]comparedEffect{}}
	outcomes, writing := d.transactionOutcomes(r.tree)
	onceUntil := 0
	for n := range r.tree.All() {
		if n.Kind() == trace.Call && r.Function(n.Function()).Once {
			onceUntil = max(onceUntil, n.Order()+n.Size())
		}
		if r.unreached[n.Order()] {
			continue
		}
		e := comparedEffect{Node: n, once: n.Order() < onceUntil}
		e.shared = e.once || d.pair.Scenario().Kind == trace.Program
		switch {
		case kinds.IsLog(n):
		case n.Kind() == trace.Call:
			for _, e.err = range r.errorsOf(n) {
				e.values = []trace.Field{field("error", errorValue(e.err))}
				l.add(group{Error, e.err.Type}, e)
			}
		case sql.Is(n):
			// Where a transaction ends decides which writes last together, and what is sent before they are safe.
			s := d.statement(e.Name()).group
			e.writes = s.class == Transaction && s.name != "begin" && s.name != "start" && writing[transactionOf(n)]
			d.addStatement(l, e, outcomes[transactionOf(n)])
		case kinds.IsCommand(n):
			addCommand(l, e)
		default:
			r.addExchange(l, e)
		}
	}
	return l
}

// addStatement adds a SQL statement to an effect set, with the values by which it is compared. A write's values include how many rows it
// changed, and the outcome of its transaction.
func (d *pairComparison) addStatement(l *effectSet, e comparedEffect, outcome string) {
	text := payloadPart(e.Node, trace.StatementPart, trace.Text(e.Name()))
	s := d.statement(e.Name())
	whole := s
	if text.Kind == trace.String {
		whole = d.statement(text.Text)
		// Binds follow their placeholders only where each has one. Otherwise the text must show which value goes where.
		text.Text = whole.text
		if whole.placeholders != len(e.Args()) {
			text.Text = whole.exact
		}
	}
	if s.group.class != Transaction {
		e.values = argumentsOf(e.Node, whole.NamedBinds)
	}
	e.values = append(e.values, field("statement", text), field("error", errorValue(e.Error())))
	if s.group.class == Write {
		// The rows that a write returns are the database's doing, and only their number is the program's.
		rows := e.Result()
		if rows.Kind == trace.List {
			rows = trace.Int(int64(len(rows.Items) + max(rows.More, 0)))
		}
		e.values = append(e.values, field("rows", rows), field("transaction", trace.Value{Kind: trace.Symbol, Text: outcome}))
	}
	l.add(s.group, e)
}

// commandName returns what commands have in common that are counted together: all but their keys and their arguments.
func commandName(d effect.Description) string {
	return effect.Join(d.System, d.Operation, withoutNoise(d.Target, nil))
}

// addCommand adds a command other than SQL, such as one to a key-value store, to an effect set as a write or a query.
func addCommand(l *effectSet, e comparedEffect) {
	d := kinds.Describe(e.Node)
	about := group{Write, commandName(d)}
	if d.Access == effect.Reads {
		about.class = Query
	}
	e.values = []trace.Field{field("key", trace.Text(d.Key))}
	if d.Target != "" {
		e.values = append(e.values, field("target", trace.Text(d.Target)))
	}
	// A name may say more than the description does.
	if name := strings.TrimSpace(e.Name()); name != effect.Join(d.Operation, d.Target, d.Key) {
		e.values = append(e.values, field("name", trace.Text(name)))
	}
	arguments := argumentsOf(e.Node, func(fields []trace.Field) []trace.Field { return fields })
	e.values = slices.Concat(e.values, arguments, []trace.Field{field("error", errorValue(e.Error()))})
	l.add(about, e)
}

// addExchange adds an incoming or outgoing request to an effect set, with what the program sent or answered as its values. What a test
// sends is no effect of the program's, nor is what a test's own server answers.
func (r *run) addExchange(l *effectSet, e comparedEffect) {
	about := group{r.classOf(e.Node), route(e.Name())}
	server := trace.Find(e.Children(), kinds.IsIncoming)
	switch {
	case kinds.IsIncoming(e.Node) && kinds.IsOutgoing(e.Parent()):
		if r.classOf(e.Parent()) == Response || !r.runsProgram(e.Node) {
			return
		}
		e.values = responseValues(e.Parent(), e.Node)
	case kinds.IsIncoming(e.Node):
		e.values = responseValues(trace.Node{}, e.Node)
	case about.class == Response:
		e.values = responseValues(e.Node, server)
	default:
		e.values = requestValues(e.Node)
		e.answered = e.Ending() == trace.Returned || e.HasError()
	}
	l.add(about, e)
}

// runsProgram reports whether a function that is not test code ran beneath a span.
func (r *run) runsProgram(n trace.Node) bool {
	return trace.Find(n.Subtree(), func(n trace.Node) bool {
		return n.Kind() == trace.Call && !r.Function(n.Function()).Test
	}).Valid()
}

// classOf returns Response for a request that the program served or a test sent, and Request for a request that the program sent.
func (r *run) classOf(request trace.Node) Class {
	caller := r.functionOf(callAt(request))
	if kinds.IsIncoming(request) || caller != nil && caller.Test {
		return Response
	}
	return Request
}

// A transaction identifies one database transaction. The zero transaction stands for none.
type transaction struct {
	process trace.ProcessID
	number  string
}

// transactionOf returns the transaction that a statement ran in, or the zero transaction.
func transactionOf(n trace.Node) transaction {
	if number := n.Attribute(trace.Transaction).Text; number != "" {
		return transaction{n.Process(), number}
	}
	return transaction{}
}

// transactionOutcomes says how each transaction ended, and which transactions have writes.
func (d *pairComparison) transactionOutcomes(tree *trace.Tree) (outcomes map[transaction]string, writing map[transaction]bool) {
	outcomes, writing = map[transaction]string{{}: "none"}, map[transaction]bool{}
	for n := range tree.All() {
		if !sql.Is(n) || transactionOf(n) == (transaction{}) {
			continue
		}
		if d.statement(n.Name()).group.class == Write {
			writing[transactionOf(n)] = true
		}
		switch tx, verb := transactionOf(n), d.statement(n.Name()).Verb; {
		case verb == "rollback":
			outcomes[tx] = "rolled back"
		case verb == "commit" || verb == "end":
			outcomes[tx] = "committed"
		case outcomes[tx] == "":
			outcomes[tx] = "left open"
		}
	}
	return outcomes, writing
}

// errorsOf returns the errors that arose in a call of the program's, or in something unrecorded beneath it.
func (r *run) errorsOf(n trace.Node) (own []*trace.Error) {
	if !n.HasError() && n.Caught() == nil || r.Function(n.Function()).Test {
		return nil
	}
	if n.HasError() && r.errorCounts(n) {
		own = append(own, n.Error())
	}
	for i, caught := range n.Caught() {
		// A probe cannot always tell an error that is thrown again from the next error of its kind.
		if !slices.ContainsFunc(own, func(e *trace.Error) bool { return e.Type == caught.Type && e.Message == caught.Message }) {
			own = append(own, &n.Caught()[i])
		}
	}
	relayed := map[errorKey]bool{}
	r.gatherErrors(n, relayed)
	return slices.DeleteFunc(own, func(e *trace.Error) bool {
		return relayed[errorKey{e.Type, e.Message}] || relayed[errorKey{"", e.Message}]
	})
}

// An errorKey tells an error that is passed on from a new one, which may have taken over its message. An effect's error may have no type.
type errorKey struct{ typeName, message string }

// errorCounts reports whether a span's error is compared. An error that is returned as a value is seen only where it leaves a
// function, so it counts only in a function that both recordings ran. What a root call throws is the process's exit.
func (r *run) errorCounts(n trace.Node) bool {
	return n.Kind() != trace.Call || n.Ending() == trace.Threw && n.Parent().Valid() || r.functionPairs[n.Function()] != nil
}

// gatherErrors adds the errors that came up to a call from its descendants.
func (r *run) gatherErrors(n trace.Node, found map[errorKey]bool) {
	for child := range n.Children() {
		if !r.errorCounts(child) {
			r.gatherErrors(child, found)
		} else if child.HasError() {
			found[errorKey{child.Error().Type, child.Error().Message}] = true
		}
	}
}
