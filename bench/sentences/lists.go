package sentences

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/trace"
)

// This file checks the parts of a report that list spans: the findings, the writes, the calls side by side and the call tree.

var findingRules = []rule{
	newRule(`  ([a-z-]+): (.*)`, (*section).checkFinding),
	newRule(`      #(\d+) (.*)`, func(s *section, g []string) error { return s.checkShown(s.span(g[1]), g[2]) }),
}

// checkShown checks that a text is a true rendering of a span: its name, values and outcome.
func (s *section) checkShown(n trace.Node, text string) error {
	if !n.Valid() {
		return errNoSpan
	}
	if !s.shown(n).matches(text) {
		return errMisshown
	}
	return nil
}

var (
	citation    = regexp.MustCompile(`(^|[^\w"])#(\d+)`)
	afterBareID = regexp.MustCompile(`^($|[,.]| (with|itself|wrote|had)\b)`)
	queryPerRow = regexp.MustCompile(` ran (\d+) times, up to #\d+.*, with values from the (\d+) rows of #`)
	jobOutcome  = regexp.MustCompile(`^ (answered (\d+)|failed|returned without an error)\b`)
)

// checkFinding checks the spans that a finding cites: their names, what it says of how they ended, and its counts of them.
func (s *section) checkFinding(g []string) error {
	var cited []trace.Node
	for _, at := range citation.FindAllStringSubmatchIndex(g[2], -1) {
		n, rest := s.span(g[2][at[4]:at[5]]), g[2][at[5]:]
		if !n.Valid() {
			return errNoSpan
		}
		cited = append(cited, n)
		name := n.Name()
		if n.Kind() == trace.Call {
			name = shortName(s.recording.Function(n.Function()))
		}
		rests := sequence(literal(" "), words(name))(rest)
		if rests == nil && !afterBareID.MatchString(rest) {
			return unless(false, "#%d has another name", n.ID())
		}
		if rests != nil && !hasOutcome(n, rests[0]) {
			return unless(false, "#%d ended otherwise", n.ID())
		}
	}
	if s.findings == nil {
		s.findings = map[string][]trace.Node{}
	}
	s.findings[g[1]] = append(s.findings[g[1]], cited...)
	if counts := queryPerRow.FindStringSubmatch(g[2]); counts != nil {
		first, last, times := cited[0], cited[1], 0
		for n := range first.Tree().Between(first.Order(), last.Order()+1) {
			if n.Kind() == first.Kind() && kinds.Shape(n) == kinds.Shape(first) {
				times++
			}
		}
		return unless(times == number(counts[1]) && length(cited[len(cited)-1].Result()) == number(counts[2]), "the counts are wrong")
	}
	return unless(cited != nil, "it cites no span")
}

// hasOutcome reports whether the words after a span's name are true, if they say how the span ended.
func hasOutcome(n trace.Node, text string) bool {
	g := jobOutcome.FindStringSubmatch(text)
	switch {
	case g == nil:
		return true
	case g[2] != "":
		return n.Result().Text == g[2]
	}
	return (kinds.Failed(n) || n.HasCaught() && g[1] == "failed") == (g[1] == "failed")
}

var writeRules = []rule{
	newRule(`  #(\d+) \(step (\d+) of the chain\)`, func(s *section, g []string) error {
		i := number(g[2]) - 1
		return unless(0 <= i && i < len(s.steps) && s.steps[i].span == s.span(g[1]), "that step is another span")
	}),
	newRule(`  #(\d+) (.*)`, func(s *section, g []string) error {
		n := s.tree.Node(trace.SpanID(number(g[1])))
		return cmp.Or(s.checkShown(n, g[2]), unless(n.Valid() && s.isWriteOrRequest(n), "it is no write or request before the failure"))
	}),
}

// mayChangeSomething reports whether a span is a write, a rollback or an outgoing request.
func mayChangeSomething(n trace.Node) bool {
	return kinds.IsOutgoing(n) || isWrite(n) || kinds.IsCommand(n) && kinds.Describe(n).Operation == "rollback"
}

// isWriteOrRequest reports whether a span is a write, a rollback or an outgoing request that began before the failure.
func (s *section) isWriteOrRequest(n trace.Node) bool {
	return s.beganBeforeFailure(n) && mayChangeSomething(n)
}

var claimOfLikeness = regexp.MustCompile(`(\d+) that passing \w+ make too`)

// checkOmittedWrites checks that the scenario has as many writes and requests as a title says are left out, and that passing scenarios
// make as many of them as it says.
func (s *section) checkOmittedWrites(title string) error {
	omitted := 0
	for _, count := range numeral.FindAllString(title, -1) {
		omitted += number(count)
	}
	for n := range s.tree.All() {
		if s.isWriteOrRequest(n) {
			omitted--
		}
	}
	if claim := claimOfLikeness.FindStringSubmatch(title); claim != nil {
		if alike := s.countAlikeEffects(number(claim[1])); alike < number(claim[1]) {
			return unless(false, "passing scenarios make only %d of them", alike)
		}
	}
	return unless(omitted < 0, "there are fewer")
}

var siblingRules = []rule{
	newRule(`  #(\d+) (.*)`, func(s *section, g []string) error {
		n := s.span(g[1])
		if !n.Valid() {
			return errNoSpan
		}
		args := anyOf(fields(n.Args()), literal(sameArguments), literal("no argument seen to differ"))
		return cmp.Or(s.checkSameArguments(n, strings.HasPrefix(g[2], sameArguments)),
			unless(sequence(args, outcome(n)).matches(g[2]), "the call has other values"))
	}),
}

const sameArguments = "the same arguments"

// checkSameArguments adds a call to those that stand side by side. Once any is said to have the same arguments, it checks that the
// arguments of all were read in full and are equal.
func (s *section) checkSameArguments(call trace.Node, isSaid bool) error {
	s.siblings, s.areSiblingsSame = append(s.siblings, call), s.areSiblingsSame || isSaid
	if !s.areSiblingsSame {
		return nil
	}
	argsOf := func(n trace.Node) trace.Value { return trace.Value{Kind: trace.Record, Items: n.Args()} }
	for _, n := range s.siblings {
		if s.recording.Function(n.Function()).Blind != "" || !wasRead(argsOf(n)) {
			return unless(false, "not all arguments of #%d were read", n.ID())
		}
		if argsOf(n).String() != argsOf(call).String() {
			return unless(false, "#%d has other arguments", n.ID())
		}
	}
	return nil
}

var treeRules = []rule{
	newRule(`( +)#(\d+) (.*?)(?:  \[\+(\d+)\])?`, (*section).checkDrawn),
	newRule(` +… (\d+) spans?`, func(s *section, g []string) error {
		s.nextDrawn += number(g[1])
		return unless(s.nextDrawn <= s.tree.Len(), "there are fewer spans")
	}),
	newRule(`( +)… over the budget: (.*?)(?:, and calls of \d+ other functions?)?`, func(s *section, g []string) error {
		for _, n := range s.drawn {
			var folds []pattern
			for _, fold := range n.Folded() {
				folds = append(folds, words(counted(int(fold.Calls), "call")+" of "+shortName(s.recording.Function(fold.Function))))
			}
			if someOf(folds...).matches(g[2]) {
				return nil
			}
		}
		return errors.New("no call above has those counts")
	}),
}

// checkDrawn checks a span of the call tree: its values, its indentation, and the counts of the spans that are left out around it.
func (s *section) checkDrawn(g []string) error {
	const deepest = 24
	n := s.tree.Node(trace.SpanID(number(g[2])))
	if !n.Valid() {
		return errNoSpan
	}
	s.drawn = slices.DeleteFunc(s.drawn, func(above trace.Node) bool { return !above.Contains(n) })
	verdict := cmp.Or(s.checkShown(n, g[3]), unless(len(g[1]) == 2+2*min(len(s.drawn), deepest), "it is beneath another span"),
		unless(n.Order() == s.nextDrawn, "the count of spans before it is wrong"),
		unless(g[4] == "" || g[4] == fmt.Sprint(n.Size()-1), "%d spans are beneath it", n.Size()-1))
	s.drawn, s.nextDrawn = append(s.drawn, n), n.Order()+1+number(g[4])
	return verdict
}
