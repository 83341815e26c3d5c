package diagnose

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/trace"
)

// This file has the steps that show an omission: how far the expected value got, and the reads and writes that lack it.

// addExpectedTrails adds where each of a few expected values was last seen, and how it got there.
func (b *chainBuilder) addExpectedTrails() {
	const most = 1
	var roots []trace.Node
	for _, n := range b.symptom.seen {
		// A later call may only have computed what the test expected.
		if n.Start() <= b.symptom.last.Start() {
			roots = append(roots, n)
		}
	}
	added, name := 0, NameKey(b.symptom.rejected.Name)
	if at := b.symptom.rejected; at.Span.Valid() && isAccessor(at.Span) {
		name = keyOf(at)
	}
	for _, value := range b.check.missing {
		if added == most || !value.isDistinctive() && (value.isUbiquitous() || name == "") || b.symptom.isStatus {
			continue
		}
		if !value.isDistinctive() {
			value.names = []string{name}
		}
		last, found := b.tracer.lastBeneath(roots, b.symptom.last.End(), value)
		if !found || b.isDriver(last.Span) {
			continue
		}
		added++
		if last.Span.Kind() == trace.Call && last.Direction == WentIn && !last.IsBare && !b.isNamedInSource(last.Span, last.Name) {
			if used, isUsed := b.lastUser(value, last.moment()); isUsed {
				last = used
			}
		}
		// If an earlier response had the value, the test has seen it already.
		if holder := b.lastHolder(last); holder.Start() >= b.symptom.last.Start() || !slices.Contains(b.symptom.seen, holder) {
			next := b.nextHolder(last, value)
			b.add(Step{Span: holder, Relation: HasLast, Basis: BasisText, At: last, Other: next, Expected: true, priority: decisive})
			b.noteHolder(holder, last, 0)
		}
		b.addTrail(last, value, fork{expected: true})
	}
}

// nextHolder returns the first span of the program to have a value between one of its occurrences and the failure, or the zero Node. The
// search for an expected value leaves out the calls after the one that the test checked, and does not order threads by time.
func (b *chainBuilder) nextHolder(last Occurrence, value sought) trace.Node {
	var next Occurrence
	isSooner := func(moment time.Duration) bool {
		return moment > last.moment() && (b.Failure.Time == 0 || moment < b.Failure.Time) && (!next.Span.Valid() || moment < next.moment())
	}
	// bestIn knows a bare result by its function and a bind value by its column. A common value counts here under the name in its path too.
	name := cmp.Or(last.Name, strings.TrimRight(last.Path, "[]0123456789"))
	byName := valueWalk{visit: func(w *valueWalk, v trace.Value) {
		if value.equals(v) && w.innermostName() == name && (w.direction != WasStored || !w.wasThere(v)) {
			next = w.occurrence(v)
		}
	}}
	value = value.seenAt(last)
	for n := range b.Tree.All() {
		// A server's span can end after its client has the response.
		isServedLate := last.Direction == CameOut && kinds.IsOutgoing(last.Span) && last.Span.Contains(n)
		for _, direction := range []Direction{WentIn, CameOut} {
			if isServedLate || !isSooner(Occurrence{Span: n, Direction: direction}.moment()) || kinds.IsLog(n) || b.isTestCode(n) {
				continue
			}
			switch at, how := value.bestIn(n, direction == WentIn); {
			case how >= likeInside:
				next = at
			case !value.isDistinctive():
				byName.side(n, direction)
			}
		}
	}
	return next.Span
}

// lastHolder returns the span that dropped an expected value: the one that could have passed it on from its last occurrence, and did not.
func (b *chainBuilder) lastHolder(last Occurrence) trace.Node {
	n := last.Span
	if n.Kind() != trace.Call {
		return n
	}
	holder := n
	for up := range n.Ancestors() {
		hadNoSay := holder == n && last.Direction != WentIn || isAccessor(holder) || b.isPlumbing(holder)
		if !hadNoSay || up.Kind() != trace.Call || b.isDriver(up) {
			break
		}
		holder = up
	}
	if b.isPlumbing(holder) {
		return n
	}
	return holder
}

// addMissingRead adds the read that should have returned what the test expected, if no trail has reached a read.
func (b *chainBuilder) addMissingRead() {
	isRead := func(s Step) bool { return s.Relation == Reads && !s.Expected && s.priority <= telling }
	if b.symptom.isStatus || slices.ContainsFunc(b.steps, isRead) {
		return
	}
	read := b.readOfAccepted()
	if !read.Valid() {
		read = b.readOfExpectedTable()
	}
	if !read.Valid() {
		return
	}
	b.add(Step{Span: read, Relation: Reads, Basis: BasisText, priority: decisive})
	b.addWriteBefore(Occurrence{Span: read, Direction: CameOut}, fork{})
}

// readOfAccepted follows a part of the actual value that was right, and returns the read that it came from. It adds the calls that
// changed the length of a list on the way.
func (b *chainBuilder) readOfAccepted() trace.Node {
	i := slices.IndexFunc(b.check.accepted, sought.isDistinctive)
	if i < 0 || len(b.check.missing) == 0 {
		return trace.Node{}
	}
	value := b.check.accepted[i]
	start, found := b.tracer.lastBeneath([]trace.Node{b.symptom.last}, b.symptom.last.End(), value)
	if !found {
		return trace.Node{}
	}
	for _, step := range b.stepsOf(b.tracer.follow(start, value), fork{depth: 1}) {
		if step.Relation == Reads {
			return step.Span
		}
		if step.Relation == Alters {
			b.add(step)
		}
	}
	return trace.Node{}
}

// readOfExpectedTable returns the last read, within the call that the test checked, of a table to which the expected value was written.
// Failing that it returns the last read that found nothing, if the test found nothing either.
func (b *chainBuilder) readOfExpectedTable() (read trace.Node) {
	var written trace.Node
	if i := slices.IndexFunc(b.steps, func(s Step) bool { return s.Expected && kinds.IsCommand(s.Span) && isWrite(s.Span) }); i >= 0 {
		written = b.steps[i].Span
	}
	foundNothing := !slices.ContainsFunc(b.check.rejected, func(s sought) bool { return s.text != "" && s.text != "0" && s.text != "false" })
	checked := b.symptom.last
	for order := checked.Order() + checked.Size() - 1; order >= checked.Order(); order-- {
		n := b.Tree.At(order)
		if !kinds.IsCommand(n) || isWrite(n) || n.ResultKind() != trace.List && n.ResultKind() != trace.Null {
			continue
		}
		if written.Valid() && kinds.Describe(n).Target == kinds.Describe(written).Target {
			return n
		}
		if !read.Valid() && foundNothing && lengthOf(n.Result()) == 0 {
			read = n
		}
	}
	return read
}

// addWriteBefore adds the write that best accounts for a read, where no write has the value itself, and follows what that write stored.
// Of a read that found nothing it follows the keys too.
func (b *chainBuilder) addWriteBefore(read Occurrence, f fork) {
	penalty := f.depth * forkPenalty
	if write := b.tracer.lastWriteFor(read); write.Valid() {
		relation := WritesBefore
		if changedNothing(write) {
			relation = TriesToWrite
		}
		b.add(Step{Span: write, Relation: relation, Basis: BasisStored, Other: read.Span, priority: decisive + penalty})
		b.addSender(write, telling+penalty)
		// The database computes with the arguments that have no column of their own.
		if operands := kinds.Operands(write); operands.Assigned != nil {
			b.followOperands(write, slices.DeleteFunc(operands.Values, func(v trace.Field) bool { return v.Name != "" }), f)
		} else if relation == WritesBefore && b.isOneTooMany() {
			b.addKeyOfExtraRow(write, operands.Values)
		}
	}
	if read.Name == "" || isAggregate(read) {
		b.addSelectedColumns(read.Span, fork{depth: 1})
	}
	if read.Span.ResultKind() != trace.List || read.Name == "" {
		if asker := read.Span.Parent(); lengthOf(read.Span.Result()) == 0 && asker.Valid() && isThin(asker) && asker.Parent().Valid() {
			b.addLeader(asker.Parent(), read.Span, telling+penalty)
		}
		b.followOperands(read.Span, kinds.Operands(read.Span).Conditions, fork{depth: max(f.depth, 1)})
	}
}

// isOneTooMany reports whether the test counted more of something than it expected.
func (b *chainBuilder) isOneTooMany() bool {
	got, _ := strconv.Atoi(b.symptom.value.text)
	return slices.ContainsFunc(b.check.missing, func(part sought) bool {
		wanted, err := strconv.Atoi(part.text)
		return err == nil && max(got, b.symptom.value.length) > wanted
	})
}

// addKeyOfExtraRow explains a duplicate row. It looks for a value of the row that the program computed and then looked up without a result,
// and adds that value's trail and the effects that were given it. A row is often written twice because the check for it was made under
// another key.
func (b *chainBuilder) addKeyOfExtraRow(write trace.Node, values []trace.Field) {
	const mostUses = 2
	for _, operand := range values[:min(len(values), maxInputsFollowed)] {
		value := soughtAt(Occurrence{Span: write, Direction: WentIn, Name: operand.Name, Value: operand.Value})
		at, how := value.bestIn(write, true)
		if how < likeWhole || write.Tree() != b.Tree {
			continue
		}
		end := b.endOf(b.tracer.follow(at, value))
		if end.Reason != NoInputHasIt || end.Holder.Tree() != b.Tree {
			continue
		}
		var uses []Step
		for n := range b.Tree.Between(end.Holder.Order(), write.Order()) {
			if !kinds.IsCommand(n) && !kinds.IsOutgoing(n) || len(uses) == mostUses || n.Start() < end.At.moment() {
				continue
			}
			if given, how := value.bestIn(n, true); how >= likeWhole {
				basis := BasisText
				if b.endOf(b.tracer.follow(given, value)).Holder == end.Holder {
					basis = BasisValue
				}
				uses = append(uses, Step{Span: n, Relation: Carries, Basis: basis, At: given, priority: decisive})
			}
		}
		if len(uses) > 0 && kinds.IsCommand(uses[0].Span) && lengthOf(uses[0].Span.Result()) == 0 {
			b.addTrail(at, value, fork{depth: 1})
			for _, use := range uses {
				b.add(use)
			}
			return
		}
	}
}

// followOperands adds the trails of a few of a command's arguments.
func (b *chainBuilder) followOperands(command trace.Node, operands []trace.Field, f fork) {
	for _, operand := range operands[:min(len(operands), maxInputsFollowed)] {
		value := soughtAt(Occurrence{Span: command, Direction: WentIn, Name: operand.Name, Value: operand.Value})
		isSmallID := !value.isDistinctive() && idName.MatchString(operand.Name)
		if at, how := value.bestIn(command, true); how > unlike && !value.isUbiquitous() && !isSmallID {
			b.addTrail(at, value, f)
		}
	}
}

// addSender adds a [Leads] step for the nearest caller of an effect that is more than a thin wrapper or plumbing. It adds no step if that
// is the effect's direct parent.
func (b *chainBuilder) addSender(write trace.Node, priority int) {
	const mostCallers = 8
	below := write
	for up := range write.Ancestors() {
		if up.Kind() != trace.Call || b.isDriver(up) || write.Depth()-up.Depth() > mostCallers {
			return
		}
		b.noteHolder(up, Occurrence{Span: below}, 1)
		if !b.isPlumbing(up) && (!isThin(up) || below != write && b.isPlumbing(below)) {
			if below != write {
				b.addLeader(up, write, priority)
			}
			return
		}
		below = up
	}
}

// addLeader adds a [Leads] step for a call beneath which an effect was made, unless the call is plumbing or the driver's.
func (b *chainBuilder) addLeader(call, effect trace.Node, priority int) {
	if call.Kind() == trace.Call && !b.isDriver(call) && !b.isPlumbing(call) {
		b.add(Step{Span: call, Relation: Leads, Basis: BasisValue, Other: effect, priority: priority})
	}
}

// addLaterWrite adds a write that changed a table after the rejected value was read from it, if the value then waited in memory.
func (b *chainBuilder) addLaterWrite() {
	i := slices.IndexFunc(b.steps, func(s Step) bool { return s.Relation == Reads && !s.Expected && s.At.Span.Valid() })
	if i < 0 || b.steps[i].Span.Tree() != b.Tree || b.steps[i].Span.Start() >= b.symptom.last.Start() {
		return
	}
	read := b.steps[i].Span
	target := kinds.Describe(read).Target
	for n := range b.Tree.Between(read.Order(), b.symptom.last.Order()) {
		if n.Kind() == read.Kind() && target != "" && isWrite(n) && kinds.Describe(n).Target == target && !changedNothing(n) {
			b.add(Step{Span: n, Relation: WritesAfter, Basis: BasisStored, Other: read, priority: decisive})
			b.addSender(n, decisive)
			return
		}
	}
}

// addDuplicateEffect adds an effect that was made twice with the same values, if the test found the rejected value once too often.
func (b *chainBuilder) addDuplicateEffect() {
	value := b.symptom.value
	if !slices.ContainsFunc(b.check.accepted, func(s sought) bool { return s.text == value.text }) || !value.isDistinctive() {
		return
	}
	first := map[string]trace.Node{}
	for n := range b.Tree.All() {
		if n.Kind() == trace.Call || kinds.IsIncoming(n) || !b.beganBeforeFailure(n) || !isWrite(n) {
			continue
		}
		if _, how := value.bestIn(n, true); how == unlike || !isFullyRead(sentValues(n)) {
			continue
		}
		key := n.Name() + sentValues(n).String()
		if first[key].Valid() {
			b.add(Step{Span: n, Relation: Duplicates, Basis: BasisText, Other: first[key], priority: decisive})
			b.addSender(n, telling)
			return
		}
		first[key] = n
	}
}

// sentValues returns an effect's arguments without its headers.
func sentValues(n trace.Node) trace.Value {
	return trace.Value{Kind: trace.Record, Items: slices.DeleteFunc(n.Args(), func(f trace.Field) bool { return f.Name == trace.Headers })}
}
