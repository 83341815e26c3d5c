package compare

import (
	"cmp"
	"slices"

	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/effect/sql"
	"github.com/rootline/rootline/trace"
)

// Way says how two runs diverge.
type Way string

// The ways.
const (
	// Result is a span with the same input and another output: a result, an error, or a change to its arguments.
	Result Way = "result"
	// Arguments is a span that was given something else.
	Arguments Way = "arguments"
	// Calls is a span that only one run has, or one in the place of another.
	Calls Way = "calls"
	// Path is a call that ran other lines of the same source.
	Path Way = "path"
	// Unseen is a call of an edited function in a scenario that changed, though nothing recorded of its calls has.
	Unseen Way = "unseen"
)

// Divergence is the first place at which the two runs of some scenarios differ. Its details come from the first of its pairs.
type Divergence struct {
	// Function is the new recording's function to look at: the nearest edited function, or else the function that the place is in. It
	// may be nil.
	Function *trace.Function
	// Edit is nil if the function's source is as it was.
	Edit *Edit
	Way  Way
	// Old and New are the spans that differ. For Calls, one may be nil.
	Old, New    *trace.Span
	Differences []Difference
	// Line is, for Path, the first line of the new source that only one run came to, and Ran says that this was the new one.
	Line int
	Ran  bool
	// Harmless says that outcomes and effects held in all its pairs.
	Harmless bool
	Pairs    []Pair
}

// A divergenceKey identifies a [Divergence], so that the same divergence in several pairs of scenarios is reported once.
type divergenceKey struct {
	function *trace.Function
	changed  bool
}

// A divergencePoint is a difference that no earlier difference in its call accounts for. One point of each pair becomes its
// [Divergence].
type divergencePoint struct {
	Divergence
	// in is the new run's call whose code made the difference, and at is the new run's span that is nearest in time.
	in, at trace.Node
}

// A divergenceSearch walks the two trees of a pair side by side, and keeps the first point of each sort.
type divergenceSearch struct {
	*pairComparison
	// first is the first point of all, edited the first in an edited function, and after the first once an edited function had begun.
	// own is the first outside test code, and idle the first that changed no output.
	first, edited, after, own, idle *divergencePoint
	// firstEdited is the order of the new run's first call of an edited function of the program's, or -1.
	firstEdited int
}

// findDivergence adds the place at which the pair's runs first diverge, and reports whether there is such a place.
func (d *pairComparison) findDivergence() bool {
	if !d.changed && !d.everywhere && !trace.Find(d.new.tree.All(), d.new.isEdited).Valid() {
		return false
	}
	s := divergenceSearch{pairComparison: d, firstEdited: -1}
	if first := trace.Find(d.new.tree.All(), d.new.isEditedProgramCall); first.Valid() {
		s.firstEdited = first.Order()
	}
	if _, f := s.compareChildren(slices.Collect(d.old.tree.Roots()), slices.Collect(d.new.tree.Roots()), trace.Node{}); f != nil && d.changed {
		s.notePoint(f)
	}
	// Where the code and the effects are the same, any other difference is chance.
	f := s.edited
	if d.changed {
		f = cmp.Or(f, s.after, s.idle, s.unseenEditPoint(), s.own)
	}
	if d.everywhere {
		f = cmp.Or(f, s.own)
	}
	if outcomeChanged(d.pair) {
		f = cmp.Or(f, s.first)
	}
	if f == nil {
		return false
	}
	blamed := d.callToBlame(f)
	f.Function = d.new.functionOf(blamed)
	if d.new.isEdited(blamed) {
		f.Edit = d.editOf(d.new.functionPairs[blamed.Function()])
	}
	f.Function = d.new.declaredFunction(f.Function)
	isEditedTest := func(n trace.Node) bool { return d.new.isEdited(n) && !d.new.isEditedProgramCall(n) }
	if !d.changed && f.Way == Result && d.new.isEditedProgramCall(blamed) && trace.Find(d.new.tree.All(), isEditedTest).Valid() {
		d.addUncompared(d.pair, omission{reason: EditedTest}, nil)
		d.incomplete = true
	}
	key := divergenceKey{f.Function, d.changed}
	if d.divergenceByKey[key] == nil {
		d.divergenceByKey[key] = new(f.Divergence)
		d.Divergences = append(d.Divergences, d.divergenceByKey[key])
	}
	d.divergenceByKey[key].Pairs = append(d.divergenceByKey[key].Pairs, d.pair)
	return true
}

// unseenEditPoint returns a point for an edited function that ran with no recorded difference, as when its calls were folded. It returns
// nil if no edited function ran.
func (s *divergenceSearch) unseenEditPoint() *divergencePoint {
	if s.firstEdited < 0 {
		return nil
	}
	hadEffects := func(n trace.Node) bool { return s.new.hasChange[n.Order()] && s.new.isEditedProgramCall(n) }
	n := cmp.Or(trace.Find(s.new.tree.All(), hadEffects), s.new.tree.At(s.firstEdited))
	return &divergencePoint{Divergence{Way: Unseen, New: n.Span()}, n, n}
}

// callToBlame returns the nearest edited call above a point, or else the last edited call before the point, or else the call that the point
// is in.
func (d *pairComparison) callToBlame(f *divergencePoint) trace.Node {
	if d.new.isEdited(f.in) {
		return f.in
	}
	if f.at.Valid() {
		for n := f.at; n.Valid(); n = n.Parent() {
			if d.new.isEditedProgramCall(n) {
				return n
			}
		}
		for order := f.at.Order() - 1; order >= 0; order-- {
			if n := d.new.tree.At(order); d.new.isEditedProgramCall(n) {
				return n
			}
		}
	}
	return cmp.Or(f.in, callAt(f.at))
}

// finishDivergences keeps one divergence for each function, and puts those that changed an outcome or an effect first.
func (c *comparer) finishDivergences(changed map[Pair]bool) {
	c.Divergences = slices.DeleteFunc(c.Divergences, func(p *Divergence) bool {
		p.Harmless = !slices.ContainsFunc(p.Pairs, func(pair Pair) bool { return changed[pair] })
		other := c.divergenceByKey[divergenceKey{p.Function, true}]
		return p.Harmless && (p.Edit == nil && !c.everywhere || other != nil && other != p)
	})
	rank := func(p *Divergence) int {
		switch {
		case p.Harmless:
			return 2
		case p.Edit == nil:
			return 1
		}
		return 0
	}
	slices.SortStableFunc(c.Divergences, func(a, b *Divergence) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(len(b.Pairs), len(a.Pairs)))
	})
}

// notePoint stores a point in each of the fields first, edited, own and after that is still empty and that the point qualifies for.
func (s *divergenceSearch) notePoint(f *divergencePoint) {
	s.first = cmp.Or(s.first, f)
	if s.edited == nil && s.new.isEdited(f.in) {
		s.edited = f
	}
	if in := cmp.Or(f.in, callAt(f.at)); s.own == nil && in.Valid() && !s.New.Function(in.Function()).Test {
		s.own = f
	}
	if s.after == nil && s.firstEdited >= 0 && f.at.Valid() && f.at.Order() >= s.firstEdited {
		s.after = f
	}
}

// appendComparableSpans appends the spans that both runs could have. A call of a function that only one recording ran is replaced by its
// children, so that extracting or inlining a function changes nothing.
func (s *divergenceSearch) appendComparableSpans(r *run, nodes, into []trace.Node) []trace.Node {
	for _, n := range nodes {
		switch {
		case kinds.IsLog(n), r.unreached[n.Order()], n.Kind() == trace.Call && r.Function(n.Function()).Once:
		case sql.Is(n) && s.statement(n.Name()).group.class == Transaction:
			// A framework may begin one at whatever statement comes first.
		case n.Kind() == trace.Call && r.functionPairs[n.Function()] == nil:
			into = s.appendComparableSpans(r, slices.Collect(n.Children()), into)
		default:
			into = append(into, n)
		}
	}
	return into
}

// A stepKey is what two spans must have in common to be the same step in both runs.
type stepKey struct {
	function *functionPair
	kind     trace.Kind
	name     string
}

// keyOf returns the key by which a span is matched with a span of the other run.
func (s *divergenceSearch) keyOf(r *run, n trace.Node) stepKey {
	switch {
	case n.Kind() == trace.Call:
		return stepKey{function: r.functionPairs[n.Function()]}
	case sql.Is(n):
		return stepKey{kind: n.Kind(), name: s.statement(n.Name()).group.name}
	case kinds.IsCommand(n):
		return stepKey{kind: n.Kind(), name: commandName(kinds.Describe(n))}
	}
	return stepKey{kind: n.Kind(), name: route(n.Name())}
}

// inputsOf returns the values that a span was given, or nil if they were read too late to be compared.
func (s *divergenceSearch) inputsOf(n trace.Node) []trace.Field {
	switch {
	case n.Kind() == trace.Call:
		if n.Attribute(trace.Arguments).Kind != trace.Absent {
			return nil
		}
		return n.Args()
	case sql.Is(n):
		statement := s.statement(n.Name())
		return append(slices.Clip(statement.NamedBinds(n.Args())), field("statement", trace.Text(statement.text)))
	case kinds.IsCommand(n):
		return append(slices.Clip(n.Args()), field("command", trace.Text(n.Name())))
	}
	return requestValues(n)
}

// outputsOf returns a span's error, result and response body, or nil if its end was not seen.
func outputsOf(n trace.Node) []trace.Field {
	if n.Ending() != trace.Returned && n.Ending() != trace.Threw {
		return nil
	}
	fields := []trace.Field{field("error", errorValue(n.Error()))}
	if n.Ending() == trace.Returned {
		fields = append(fields, field("result", n.Result()), field("body", orNotRecorded(n.Attribute(trace.ResponseBody))))
	}
	return fields
}

// orNotRecorded turns an absent value, such as a body that nobody read, into notRecorded, so that it counts as unknown and not as
// different.
func orNotRecorded(v trace.Value) trace.Value {
	if v.Kind == trace.Absent {
		return notRecorded
	}
	return v
}

// outputDifferences compares the outputs of two spans, and then the state in which they left their arguments.
func (s *divergenceSearch) outputDifferences(old, new trace.Node) []Difference {
	found := s.callDifferences(outputsOf(old), outputsOf(new))
	if len(found) > 0 || old.Changed() == nil && new.Changed() == nil || outputsOf(old) == nil || outputsOf(new) == nil {
		return found
	}
	return s.callDifferences(finalArguments(old), finalArguments(new))
}

// finalArguments returns a call's arguments as they were at its end. Of a record, only the fields that changed are recorded.
func finalArguments(n trace.Node) []trace.Field {
	args := slices.Clone(n.Args())
	for i, arg := range args {
		changed := trace.Lookup(n.Changed(), arg.Name)
		if changed.Kind == trace.Record && arg.Value.Kind == trace.Record {
			kept := slices.DeleteFunc(slices.Clone(arg.Value.Items), func(f trace.Field) bool { return changed.At(f.Name).Kind != trace.Absent })
			changed.Items = append(kept, changed.Items...)
		}
		if changed.Kind != trace.Absent {
			args[i].Value = changed
		}
	}
	return args
}

// compareChildren matches the children of two calls, compares each matched pair, and notes the divergence points found. beneath says that a
// point lies within a child. own is the first child that was added, removed or given other arguments, unless such a point came before.
func (s *divergenceSearch) compareChildren(oldNodes, newNodes []trace.Node, parent trace.Node) (beneath bool, own *divergencePoint) {
	olds, news := s.appendComparableSpans(s.old, oldNodes, nil), s.appendComparableSpans(s.new, newNodes, nil)
	oldKey, newKey := func(i int) stepKey { return s.keyOf(s.old, olds[i]) }, func(j int) stepKey { return s.keyOf(s.new, news[j]) }
	fits := func(i, j int) bool { return s.callValuesAlike(s.inputsOf(olds[i]), s.inputsOf(news[j])) }
	m := newMatching(len(olds), len(news))
	m.matchPrefix(func(i, j int) bool { return oldKey(i) == newKey(j) && fits(i, j) })
	matchBy(m, oldKey, newKey, fits)
	alike := slices.Clone(m.oldOf)
	matchBy(m, oldKey, newKey, nil)
	// Which calls are kept past the budget is a matter of chance.
	counted := func(other *run, n trace.Node) bool {
		return other.folded && n.Kind() == trace.Call && !s.new.isEdited(parent)
	}
	removed := slices.DeleteFunc(unmatchedIn(m.newOf), func(i int) bool { return counted(s.new, olds[i]) })

	for j, n := range news {
		i := m.oldOf[j]
		if own == nil && !beneath {
			switch {
			case len(removed) > 0 && removed[0] <= j:
				own = &divergencePoint{Divergence{Way: Calls, Old: olds[removed[0]].Span()}, callAt(parent), n}
				if i == unmatched {
					own.New = n.Span()
				}
			case i == unmatched && !counted(s.old, n):
				own = &divergencePoint{Divergence{Way: Calls, New: n.Span()}, callAt(parent), n}
			case i != unmatched && alike[j] == unmatched:
				differences := s.callDifferences(s.inputsOf(olds[i]), s.inputsOf(n))
				own = &divergencePoint{Divergence{Way: Arguments, Old: olds[i].Span(), New: n.Span(), Differences: differences}, callAt(parent), n}
			}
			if own != nil && !s.new.isEdited(own.in) {
				s.notePoint(own)
			}
		}
		if i != unmatched && s.edited == nil {
			beneath = s.compareSpans(olds[i], n, alike[j] != unmatched) || beneath
		}
	}
	if own == nil && !beneath && len(removed) > 0 {
		own = &divergencePoint{Divergence{Way: Calls, Old: olds[removed[0]].Span()}, callAt(parent), parent}
	}
	return beneath, own
}

// compareSpans compares two matched spans and their subtrees, notes any divergence point in them, and reports whether there is one.
func (s *divergenceSearch) compareSpans(old, new trace.Node, sameInput bool) bool {
	edited := s.new.isEdited(new)
	beneath, own := s.compareChildren(slices.Collect(old.Children()), slices.Collect(new.Children()), new)
	if s.edited != nil || !sameInput || own == nil && beneath {
		return beneath
	}
	differences := s.outputDifferences(old, new)
	hasChange := s.old.hasChange[old.Order()] || s.new.hasChange[new.Order()]
	here := &divergencePoint{Divergence{Way: Result, Old: old.Span(), New: new.Span(), Differences: differences}, new, new}
	switch {
	case new.Kind() != trace.Call:
		// What a database or a server answered is not its caller's doing.
		here.in = trace.Node{}
	case edited && own != nil && len(differences) == 0 && !hasChange:
		// The edited function reached the same output by other steps.
		s.idle = cmp.Or(s.idle, own)
		return beneath
	case edited && own == nil && len(differences) == 0:
		s.idle = cmp.Or(s.idle, s.unpairedCalls(old, new))
	case !edited && len(differences) == 0:
		here.Way = Path
		here.Line, here.Ran = s.firstOtherLine(old, new)
	}
	switch {
	case own != nil:
		s.notePoint(own)
	case len(differences) > 0 || here.Line != 0:
		s.notePoint(here)
	case hasChange && new.Kind() != trace.Call:
		here.Way, here.Differences = Arguments, s.altered[new]
		s.notePoint(here)
	default:
		return false
	}
	return true
}

// unpairedCalls returns a point for the first children of two calls whose functions the other recording never ran, or nil.
func (s *divergenceSearch) unpairedCalls(old, new trace.Node) *divergencePoint {
	first := func(r *run, n trace.Node) *trace.Span {
		for child := range n.Children() {
			if child.Kind() == trace.Call && r.functionPairs[child.Function()] == nil {
				return child.Span()
			}
		}
		return nil
	}
	if removed, added := first(s.old, old), first(s.new, new); removed != nil || added != nil {
		return &divergencePoint{Divergence{Way: Calls, Old: removed, New: added}, new, new}
	}
	return nil
}

// firstOtherLine returns the first line that only one of two calls of the same source ran, as the new source numbers it.
func (s *divergenceSearch) firstOtherLine(old, new trace.Node) (line int, ran bool) {
	before, now := s.Old.Source(old.Function()), s.New.Source(new.Function())
	if before == nil || now == nil || old.Path() == nil || new.Path() == nil {
		return 0, false
	}
	const inOld, inNew = 1, 2
	lines := make([]int, len(now.Lines))
	mark := func(path []trace.Edge, first, run int) {
		for _, edge := range path {
			if at := int(edge.To) - first; edge.To > 0 && 0 <= at && at < len(lines) {
				lines[at] |= run
			}
		}
	}
	mark(old.Path(), before.Line, inOld)
	mark(new.Path(), now.Line, inNew)
	if at := slices.IndexFunc(lines, func(runs int) bool { return runs == inOld || runs == inNew }); at >= 0 {
		return now.Line + at, lines[at] == inNew
	}
	return 0, false
}
