package sentences

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/rootline/rootline/effect"
	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/trace"
)

// A step is a span of the cause chain. from and until bound the time of the event that the report describes, for the check of the chain's
// order.
type step struct {
	span        trace.Node
	from, until time.Duration
}

var chainRules = []rule{
	newRule(`  (\d+)\. #(\d+) (.*)`, func(s *section, g []string) error {
		return cmp.Or(s.checkStep(g[2], g[3]), unless(number(g[1]) == len(s.steps), "the step has the wrong number"))
	}),
	newRule(`     (\d+) (.*)`, (*section).checkStepSource),
	newRule(`  The rejected value was not found in the last calls, so it has no trail\.`, func(s *section, _ []string) error {
		actual, last := s.failure.Actual, s.lastCallOfProgram()
		return cmp.Or(s.checkFailed(true),
			unless(actual.Kind == trace.Absent || !last.Valid() || last.Result().String() != actual.String(), "the last call returned it"))
	}),
	newRule(`  No value of the symptom was found in the last calls, so there is no trail\.`, func(s *section, _ []string) error {
		last := s.lastCallOfProgram()
		// A word of a symptom is a value if it has a digit.
		isReturned := last.Valid() && last.ResultKind() == trace.String && numeral.MatchString(last.Result().Text) &&
			isDistinctive(last.Result().String()) && slices.Contains(strings.Fields(s.Symptom), last.Result().Text)
		return cmp.Or(unless(s.Symptom != "", "there is no symptom"), unless(!isReturned, "the last call returned one"))
	}),
	newRule(`  The trail of (.*) ends in the test's own code\.`, (*section).checkGivenByTest),
	newRule(`  The trail of (.*) ends at #(\d+): no write of it was found\.`, (*section).checkNoWrite),
	newRule(`  The trail of (.*) ends at #(\d+)(?:: it came from code that was not recorded|, where the search was given up)\.`,
		func(s *section, g []string) error {
			n := s.span(g[2])
			return unless(n.Valid() && holds(n, g[1], input, output, change), "that span lacks the value")
		}),
	newRule(`  The trail of (.*) ends in #(\d+): no earlier source was found\.`, (*section).checkNoSource),
}

// checkStep checks a step's span, its remark, and its place in the order of time.
func (s *section) checkStep(id, text string) error {
	n := s.span(id)
	if !n.Valid() {
		return errNoSpan
	}
	isRepeat := slices.ContainsFunc(s.steps, func(earlier step) bool { return earlier.span == n })
	s.steps = append(s.steps, step{n, n.Start(), endOf(n)})
	verdict := errMisshown
	for _, rest := range s.shown(n)(text) {
		if remark, found := strings.CutPrefix(rest, ": "); found {
			verdict = s.checkRemark(strings.TrimSuffix(remark, " (matched by its text only)"))
		} else if rest == "" {
			verdict = nil
		}
		if verdict == nil {
			break
		}
	}
	return cmp.Or(verdict, unless(!isRepeat, "the span is a step already"), s.checkOrder())
}

var errMisshown = errors.New("the span has another name, value or outcome")

// endOf returns when a span ended. One that did not goes on for ever.
func endOf(n trace.Node) time.Duration {
	if n.Ending() == trace.Running {
		return 1<<63 - 1
	}
	return max(n.Start(), n.End())
}

// step returns the step that is being checked.
func (s *section) step() *step { return &s.steps[len(s.steps)-1] }

// checkOrder checks that no earlier step happened after the last. A server's span may be closed after its client has the response.
func (s *section) checkOrder() error {
	last := s.step()
	for _, earlier := range s.steps[:len(s.steps)-1] {
		isServedLate := kinds.IsOutgoing(last.span) && isWithin(earlier.span, last.span)
		if earlier.from > last.until && !isServedLate {
			return unless(false, "it happened before #%d", earlier.span.ID())
		}
	}
	return nil
}

// isWithin reports whether a span is another or lies beneath it.
func isWithin(inner, outer trace.Node) bool {
	return inner.Tree() == outer.Tree() && outer.Contains(inner)
}

// aboutOther returns a rule for a remark that relates the step's span to one other span, whose ID is the expression's group.
func aboutOther(expression string, check func(s *section, n, other trace.Node) error) rule {
	return newRule(expression, func(s *section, g []string) error {
		other := s.span(g[1])
		if !other.Valid() {
			return errNoSpan
		}
		return check(s, s.step().span, other)
	})
}

// eventRules check the remarks that follow no value.
var eventRules = []rule{
	newRule(`matched by its text only`, func(*section, []string) error { return nil }),
	newRule(`the failure quotes this error`, func(s *section, _ []string) error {
		err := s.step().span.Error()
		return unless(err != nil && strings.Contains(s.failureText(), err.Message), "the failure does not quote it")
	}),
	newRule(`the last call of the program( before the failure)?`, func(s *section, g []string) error {
		return cmp.Or(s.checkFailed(g[1] != ""), unless(s.lastCallOfProgram() == s.step().span, "the test made a later call"))
	}),
	newRule(`the last call( before the failure)?, accessors aside`, func(s *section, g []string) error {
		calls := s.callsOfProgram()
		i := slices.Index(calls, s.step().span)
		didWork := func(n trace.Node) bool { return n.Size() > 1 || n.Kind() != trace.Call }
		return cmp.Or(s.checkFailed(g[1] != ""), unless(i >= 0 && !slices.ContainsFunc(calls[i+1:], didWork), "a later call did more"))
	}),
	newRule(`the error began here`, func(s *section, _ []string) error {
		n := s.step().span
		if !n.HasError() {
			return unless(n.HasCaught() || kinds.Failed(n), "the span had no error")
		}
		// A `with` block's exit throws again what its caller threw.
		frame := s.innermostFrame(n.Error())
		return unless(!childWithSameError(n).Valid() || frame.Function == n.Name(), "a span beneath it had the error first")
	}),
	aboutOther(`replaced the error of #(\d+)`, func(_ *section, n, other trace.Node) error {
		return unless(n.HasError() && other.HasError() && isWithin(other, n) && n.Error().String() != other.Error().String(),
			"it did not replace that error")
	}),
	newRule(`the last warning`, func(s *section, _ []string) error {
		n := s.step().span
		later := trace.Find(s.tree.All(), func(other trace.Node) bool {
			return kinds.IsLog(other) && other.Start() > n.Start() && other.Attribute(trace.Level).Text == n.Attribute(trace.Level).Text
		})
		return unless(kinds.IsLog(n) && !later.Valid(), "it is not the last such log line")
	}),
	newRule(`was still running at the failure`, func(s *section, _ []string) error {
		return unless(s.wasRunning(s.step().span), "it had ended")
	}),
	newRule(`failed with it, in (.*)`, func(s *section, g []string) error {
		n := s.step().span
		isThere := slices.ContainsFunc(s.recording.Processes, func(p *trace.Process) bool {
			return p.ID == n.Process() && words(cmp.Or(p.Container, p.Program)).matches(g[1])
		})
		return unless(isThere && (kinds.Failed(n) || kinds.IsOutgoing(n.Parent()) && kinds.Failed(n.Parent())), "it did not fail there")
	}),
	aboutOther(`gave no error, though #(\d+) failed`, func(_ *section, n, other trace.Node) error {
		return unless(!n.HasError() && kinds.Failed(other) && isWithin(other, n), "it did not absorb that error")
	}),
	aboutOther(`wrote there before #(\d+) read`, func(_ *section, n, other trace.Node) error {
		return cmp.Or(checkWroteThere(n, other), unless(n.Start() < other.Start(), "the write came later"))
	}),
	aboutOther(`tried to write there before #(\d+) read`, func(_ *section, n, other trace.Node) error {
		return cmp.Or(unless(isWrite(n) && changedNothing(n), "it is no write that failed or changed no row"),
			unless(kinds.IsCommand(other) && sharesSubject(n, other), "the read is of another table or key"),
			unless(n.Start() < other.Start(), "the write came later"))
	}),
	aboutOther(`wrote there after #(\d+) read`, func(_ *section, n, other trace.Node) error {
		return cmp.Or(checkWroteThere(n, other), unless(n.Start() > other.Start(), "the write came first"))
	}),
	aboutOther(`led to #(\d+)`, func(_ *section, n, other trace.Node) error {
		return unless(n != other && isWithin(other, n), "that span is not beneath it")
	}),
	aboutOther(`ran within #(\d+), by a path that passing scenarios did not take`, func(s *section, n, other trace.Node) error {
		isNew := func(edge trace.Edge) bool { return noneTook(s.passing(""), n.Function(), edge) }
		return cmp.Or(unless(isWithin(n, other), "it is not beneath that span"),
			unless(slices.ContainsFunc(n.Path(), isNew), "nothing passed, or passing scenarios took each of its edges"))
	}),
	aboutOther(`repeats #(\d+) with the same values`, func(_ *section, n, other trace.Node) error {
		isUnread := func(f trace.Field) bool { return f.Name != trace.Headers && !wasRead(f.Value) }
		return cmp.Or(unless(other.Start() < n.Start() && requestKey(n) == requestKey(other), "it is no repeat"),
			unless(!slices.ContainsFunc(n.Args(), isUnread), "not all of its values were read"))
	}),
	newRule(`compare #(\d+) in (.*)`, func(s *section, g []string) error {
		other, scenario := s.passingSpan(g[1], g[2])
		return unless(other.Valid() && other.Function() == s.step().span.Function() &&
			sequence(words(scenario.Name), outcome(other)).matches(g[2]), "no passing scenario has such a call")
	}),
}

// checkFailed checks that the scenario failed, if a sentence says so.
func (s *section) checkFailed(isSaid bool) error {
	return unless(!isSaid || s.scenario.Outcome.HasFailure(), "nothing failed")
}

// requestKey returns an effect's name and its arguments without headers, as a text by which to tell whether two effects are the same.
func requestKey(n trace.Node) string {
	args := slices.DeleteFunc(n.Args(), func(f trace.Field) bool { return f.Name == trace.Headers })
	return n.Name() + trace.Value{Kind: trace.Record, Items: args}.String()
}

func isWrite(n trace.Node) bool {
	return kinds.IsCommand(n) && kinds.Describe(n).Access != effect.Reads
}

// sharesSubject reports whether a read names the table or the key that a write changed.
func sharesSubject(write, read trace.Node) bool {
	subject := strings.ToLower(cmp.Or(kinds.Describe(write).Target, kinds.Describe(write).Key))
	if subject == "" || write.Kind() != read.Kind() {
		return false
	}
	if read.Kind() != trace.SQL {
		return strings.Contains(strings.ToLower(read.Name()), subject)
	}
	// A column can have a table's name, so the name must stand where a table does.
	asTable := regexp.MustCompile(`(?is)\b(from|join)\b(.*,)?[\s(]*(\S+\.)?\W?` + regexp.QuoteMeta(subject) + `(\W|$)`)
	return kinds.Describe(read).Target == subject || asTable.MatchString(read.Name())
}

// changedNothing reports whether a command failed, or changed no row.
func changedNothing(write trace.Node) bool {
	return write.HasError() || kinds.Of(write).HasRows && write.Result().Text == "0"
}

// checkWroteThere checks that one command changed the table or the key that another read.
func checkWroteThere(write, read trace.Node) error {
	return cmp.Or(unless(isWrite(write) && !changedNothing(write), "it wrote nothing"),
		unless(kinds.IsCommand(read) && sharesSubject(write, read), "the read is of another table or key"))
}

// isTestCode reports whether a span is a call of a test or of a helper beside it.
func (c *Checker) isTestCode(n trace.Node) bool {
	return n.Kind() == trace.Call && c.recording.Function(n.Function()).Test
}

func (s *section) beganBeforeFailure(n trace.Node) bool {
	return s.failure.Time == 0 || n.Start() <= s.failure.Time
}

// wasRunning reports whether a span had not yet ended at the time of the failure.
func (s *section) wasRunning(n trace.Node) bool { return endOf(n) > s.failure.Time }

// callsOfProgram returns the outermost spans that are not test code and began before the failure, in the order in which they began.
func (s *section) callsOfProgram() (calls []trace.Node) {
	for order := 0; order < s.tree.Len(); order++ {
		n := s.tree.At(order)
		if s.isTestCode(n) || kinds.IsLog(n) {
			continue
		}
		if order += n.Size() - 1; s.beganBeforeFailure(n) {
			calls = append(calls, n)
		}
	}
	slices.SortStableFunc(calls, func(a, b trace.Node) int { return cmp.Compare(a.Start(), b.Start()) })
	return calls
}

// lastCallOfProgram returns the last of [section.callsOfProgram], or the zero Node.
func (s *section) lastCallOfProgram() trace.Node {
	calls := s.callsOfProgram()
	if calls == nil {
		return trace.Node{}
	}
	return calls[len(calls)-1]
}

// checkGivenByTest checks that the value went from test code into the program.
func (s *section) checkGivenByTest(g []string) error {
	for n := range s.tree.All() {
		isCalledByTest := !n.Parent().Valid() || s.isTestCode(n.Parent())
		if isCalledByTest && holds(n, g[1], input) || s.isTestCode(n) && holds(n, g[1], input, output, change) {
			return nil
		}
	}
	return errors.New("test code gave no such value")
}

// checkNoWrite checks that a command read the value, and that no earlier write to the same table and column has it.
func (s *section) checkNoWrite(g []string) error {
	read := s.span(g[2])
	if !kinds.IsCommand(read) || !holds(read, g[1], output) {
		return errors.New("that span did not read the value")
	}
	places := slices.DeleteFunc(placesIn(read, output), func(p place) bool { return !p.is(g[1]) })
	for n := range read.Tree().All() {
		if !isDistinctive(g[1]) || n.Start() >= read.Start() || !isWrite(n) || changedNothing(n) || !sharesSubject(n, read) {
			continue
		}
		for _, stored := range kinds.Operands(n).Values {
			isColumn := func(p place) bool { return strings.EqualFold(p.name, stored.Name) }
			if value(stored.Value).matches(g[1]) && slices.ContainsFunc(places, isColumn) {
				return unless(false, "#%d wrote it", n.ID())
			}
		}
	}
	return nil
}

// checkNoSource checks that a span had the value, and was not given it.
func (s *section) checkNoSource(g []string) error {
	n := s.span(g[2])
	if !n.Valid() {
		return errNoSpan
	}
	passedOn := trace.Find(n.Children(), func(child trace.Node) bool { return holds(child, g[1], input) })
	return cmp.Or(unless(passedOn.Valid() || holds(n, g[1], output, change), "that span lacks the value"),
		unless(!isDistinctive(g[1]) || !holdsWhole(n, g[1], input), "that span was given the value"))
}
