package diagnose

import (
	"cmp"
	"regexp"
	"slices"
	"time"

	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/trace"
)

// maxSteps bounds a chain. A short true chain is worth more than a long one.
const maxSteps = 8

// Relation is the part that a step's span plays in its chain.
type Relation int

// The relations. Most concern the value At.
const (
	// Rejected is the span that has the value which the test rejected, or that ended with the error which the failure quotes.
	Rejected Relation = iota
	// Precedes is the last recorded span that the test started before it failed. If it passes over later accessors, Other is the last.
	Precedes
	// Raises is where the failure's error began, and Wraps a call that passed it on as another error.
	Raises
	Wraps
	// Stuck is the call that was still running at the failure.
	Stuck
	// Warns is the log line that stands for the failure.
	Warns
	// Answers is a request that failed, because of the steps before it.
	Answers
	// Absorbs is a call that ended without an error, though its callee Other failed.
	Absorbs
	// Makes is a call that produced the value: none of its recorded inputs has it. From has the inputs that it may have been computed from.
	Makes
	// Alters is a call that got From and produced At, which is another form of that value: a text in another case, a part, an empty value,
	// or a list of another length.
	Alters
	// Passes is a call that got the value as From, and handed it on as At.
	Passes
	// Carries has the value, and is where the trail crossed a request, a thread, an object's state or a gap in what was recorded.
	Carries
	// Reads is the command that read the value. Without At, it is a read that lacks the expected value.
	Reads
	// Stores is the write of the value.
	Stores
	// WritesBefore and WritesAfter changed the table or the key that Other read, and do not have the value.
	WritesBefore
	WritesAfter
	// TriesToWrite is like WritesBefore, for a command that failed or changed no row.
	TriesToWrite
	// Leads is the call beneath which the effect Other was made.
	Leads
	// Decides is a call whose function answered otherwise in Passing, where the request got the status that the test expected.
	Decides
	// Judges is a predicate that was given From, and answered At.
	Judges
	// Informs is a call beneath Other that gave a value after going a way that no passing scenario went.
	Informs
	// Duplicates is an effect with the same name and the same values as Other.
	Duplicates
	// HasLast is the last span to have the value that the test expected, up to the end of the call that the test checked. Other is the next
	// span to have the value, if any had it before the failure.
	HasLast
)

// Step is one link of the cause chain: a span, and the part that the span played in the failure.
type Step struct {
	Span     trace.Node
	Relation Relation
	// Basis says why the link from this step to the next on its trail holds.
	Basis Basis
	// At is where the step's value was seen, and From has the inputs that led to it. Each is in Span itself, or in a span beneath Span.
	At   Occurrence
	From []Occurrence
	// Equation is set if two numbers in From give At, as in "899 × 2".
	Equation string
	// Other is the second span that some relations refer to. Passing is the call that a [Decides] step is compared with.
	Other   trace.Node
	Passing *Counterpart
	// Expected says that the step is on the trail of the value that the test expected.
	Expected bool
	// NamedIn says which text names the value At of a [Rejected] step.
	NamedIn NamedIn
	// NothingFailed says that the scenario of a [Precedes] step did not fail, and is diagnosed because the user picked it.
	NothingFailed bool

	// priority is lowest for the steps that a chain drops last. trail numbers the trail that the step is on.
	priority, trail int
}

// NamedIn is the text that names a rejected value.
type NamedIn int

// The texts.
const (
	InFailure NamedIn = iota
	InSymptom
	// InNeither is for a value of which the failure has only a result, as the error that the test's client made of a status.
	InNeither
)

// The priorities of steps, from those that a chain always keeps to those that it drops first.
// Each fork from the trail of the rejected value adds forkPenalty.
const (
	essential = iota
	decisive
	telling
	helpful
	incidental

	forkPenalty = 1
)

// moment returns the time by which the step is ordered in the chain: when its value was seen, or else when its span began or ended.
func (s Step) moment() time.Duration {
	switch {
	case s.At.Span.Valid() && s.Span.Kind() == trace.Call:
		return s.At.moment()
	case s.Relation == Answers && s.Span.Ending() == trace.Running && s.Span.Parent().Valid():
		// A recording can end when the sender has its answer, and the server is not yet done.
		return max(s.Span.Start(), s.Span.Parent().End())
	case s.Relation == Leads:
		return s.Other.Start()
	case s.Relation == Stuck || kinds.IsCommand(s.Span) || s.At.Direction == WentIn:
		return s.Span.Start()
	}
	return max(s.Span.Start(), s.Span.End())
}

// Line returns the line at which a step's call made, altered or renamed its value, or zero.
func (s Step) Line() int {
	switch {
	case s.Span.Kind() != trace.Call || !s.At.Span.Valid() || s.Relation != Makes && s.Relation != Alters && s.Relation != Passes:
		return 0
	case s.At.Span.Parent() == s.Span:
		return s.At.Span.CallLine()
	case s.At.Span == s.Span && s.At.Direction == CameOut:
		return exitLine(s.Span)
	}
	return 0
}

// TrailEnd says why the trail of the rejected value goes no further back.
type TrailEnd struct {
	Reason EndReason
	// At is the value's first occurrence on the trail, and Holder the span whose code had it there.
	At     Occurrence
	Holder trace.Node
	// InScript says that the code of a [GivenByTest] end is a script's, and no test's.
	InScript bool
}

// EndReason is the kind of a [TrailEnd].
type EndReason int

// The reasons.
const (
	// NoTrail is a chain that follows no value, since its error says enough or there is nothing to follow.
	NoTrail EndReason = iota
	// NotFound says that the failure names a value, and that the test's last calls do not have it.
	NotFound
	// SymptomNotFound is like NotFound, where only the user's symptom names values.
	SymptomNotFound
	// NoInputHasIt is a call whose recorded inputs lack the value.
	NoInputHasIt
	// GivenByTest is a value that test code passed on or made.
	GivenByTest
	// NoWriteHasIt is a read for which no write of the value was found.
	NoWriteHasIt
	// CameFromOutside is a value that came from code or a process that was not recorded.
	CameFromOutside
	// TooLong is a trail that was given up.
	TooLong
)

// A chainBuilder gathers the steps of one diagnosis from several trails.
type chainBuilder struct {
	*analysis
	tracer *valueTracer
	// steps has each trail's steps together, the latest first.
	steps []Step
	// followed has the occurrences at which trails began.
	followed map[occurrenceKey]bool
}

// occurrenceKey identifies the start of a trail by its span and its value's canonical text, so that no trail is followed twice.
type occurrenceKey struct {
	span trace.Node
	text string
}

// buildChain sets the diagnosis's Chain and TrailEnd. It follows the error or the rejected value back from the symptom, and looks for where
// the expected value was lost. It does not depend on the ranking.
func (c *analysis) buildChain() error {
	b := &chainBuilder{analysis: c, tracer: c.tracer, followed: map[occurrenceKey]bool{}}
	c.trailHolders = map[trace.Node]*trailHolder{}
	s := c.symptom
	switch {
	case s.origin.Valid():
		b.addErrorSteps()
	case s.rejected.Span.Valid():
		basis := BasisValue
		if s.rejected.Span != s.last {
			basis = BasisText
		}
		b.add(Step{Span: s.rejected.Span, Relation: Rejected, Basis: basis, At: s.rejected})
		b.addDuplicateEffect()
		c.TrailEnd = b.addTrail(s.rejected, s.value, fork{})
	case s.last.Valid():
		step := Step{Span: s.last, Relation: Precedes, Basis: BasisText, NothingFailed: !c.Subject.Outcome.HasFailure()}
		if slices.Index(s.seen, s.last) > 0 {
			step.Other = s.seen[0]
		}
		b.add(step)
		if slices.ContainsFunc(c.check.rejected, func(value sought) bool { return !value.inSymptom }) {
			c.TrailEnd.Reason = NotFound
		} else if c.check.rejected != nil {
			c.TrailEnd.Reason = SymptomNotFound
		}
	}
	for _, hop := range slices.Backward(s.hops) {
		b.add(Step{Span: hop, Relation: Answers, Basis: BasisError})
	}
	if s.last.Valid() && !s.origin.Valid() {
		if err := b.addStatusSteps(); err != nil {
			return err
		}
		b.addExpectedTrails()
		b.addMissingRead()
		b.addLaterWrite()
		b.addSelection()
		b.addRequestToStub()
	}
	if s.last.Valid() {
		b.addTestInputs()
		b.addUnwrittenInput()
	}
	// A divergence is from passing scenarios, and Repeats stands in for those only if there are none.
	if s.last.Valid() && s.relation != Stuck && s.hops == nil && c.Repeats == nil {
		b.addFirstDivergence()
	}
	if rejected := b.find(Rejected); rejected != nil {
		rejected.NamedIn = c.whereNamed()
	}
	c.Chain = b.trim()
	return nil
}

var namesNothing = regexp.MustCompile(`(?i)\b(null|nil|none)\b|\[\]|\{\}`)

// whereNamed returns the text that names the rejected value.
func (c *analysis) whereNamed() NamedIn {
	switch s := c.symptom; {
	case s.rejected.Value.Kind == trace.Null && c.Failure.Actual.Kind != trace.Null && !namesNothing.MatchString(c.Failure.Message):
		// The failure has an empty text, which may have been made from the null.
		return InNeither
	case !s.isStatus && !s.value.inSymptom, s.isStatus && hasToken(c.Failure.Message+" "+c.Failure.Actual.Text, s.value.text):
		return InFailure
	case !s.isStatus, hasToken(c.engine.Symptom, s.value.text):
		return InSymptom
	}
	return InNeither
}

// A trailHolder describes a call through which a traced value passed. forks is the trail's distance from that of the rejected value, as in
// [fork], and lines has the lines at which the call passed or got the value.
type trailHolder struct {
	forks int
	lines []int
}

// inputForks is how far the trail of a test's input is taken to be from that of the rejected value.
const inputForks = 2

// noteHolder records in trailHolders that a traced value passed through a call. The ranking uses that to pick calls and lines to show.
func (b *chainBuilder) noteHolder(call trace.Node, at Occurrence, forks int) {
	h := b.trailHolders[call]
	if h == nil {
		h = &trailHolder{forks: forks}
		b.trailHolders[call] = h
	}
	h.forks = min(h.forks, forks)
	if at.Span.Valid() && at.Span.Parent() == call {
		h.lines = append(h.lines, at.Span.CallLine())
	}
}

// add appends a step that is on no trail of a value.
func (b *chainBuilder) add(step Step) {
	step.trail = -len(b.steps) - 1
	b.steps = append(b.steps, step)
}

// find returns the first step with a relation, or nil.
func (b *chainBuilder) find(relation Relation) *Step {
	if i := slices.IndexFunc(b.steps, func(s Step) bool { return s.Relation == relation }); i >= 0 {
		return &b.steps[i]
	}
	return nil
}

// trim returns the finished chain: the most important steps, one for each span and about maxSteps at most, in the order of time. A step
// that follows a dropped step on its trail takes on that step's basis, if that is weaker.
func (b *chainBuilder) trim() (chain []Step) {
	places := make([]int, len(b.steps))
	for i := range places {
		places[i] = i
	}
	slices.SortStableFunc(places, func(i, j int) int { return b.steps[i].priority - b.steps[j].priority })
	isKept, spans, names := make([]bool, len(b.steps)), map[trace.Node]bool{}, map[string]bool{}
	for _, i := range places {
		s := b.steps[i]
		// A second call of one function adds little, as in a loop or a recursion.
		isRepeat := names[s.Span.Name()] && s.priority > decisive
		if !spans[s.Span] && !isRepeat && (len(spans) < maxSteps || s.priority == essential) {
			isKept[i], spans[s.Span], names[s.Span.Name()] = true, true, true
		}
	}
	var dropped Basis
	for i, s := range b.steps {
		if i > 0 && s.trail == b.steps[i-1].trail && dropped != "" {
			s.Basis = weaker(s.Basis, dropped)
		}
		if dropped = s.Basis; isKept[i] {
			chain, dropped = append(chain, s), ""
		}
	}
	slices.SortStableFunc(chain, func(x, y Step) int {
		// A server's span can end after its client has the response.
		if x.Span.Tree() == y.Span.Tree() && x.Span != y.Span && x.moment() >= x.Span.End() && y.moment() >= y.Span.End() {
			if x.Span.Contains(y.Span) && kinds.IsOutgoing(x.Span) {
				return 1
			} else if y.Span.Contains(x.Span) && kinds.IsOutgoing(y.Span) {
				return -1
			}
		}
		return cmp.Or(cmp.Compare(x.moment(), y.moment()), byNesting(x, y))
	})
	return chain
}

// byNesting orders two steps of the same moment. A value goes into the outer span first, and comes out of the inner span first.
func byNesting(x, y Step) int {
	if x.moment() < x.Span.End() || y.moment() < y.Span.End() {
		return x.Span.Depth() - y.Span.Depth()
	}
	return y.Span.Depth() - x.Span.Depth()
}
