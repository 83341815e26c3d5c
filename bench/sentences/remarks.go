package sentences

import (
	"cmp"
	"errors"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/trace"
)

// This file checks the remarks that say what a step did with a value.

// shownValue is a regular expression's group for a value in a report: a text in quotes, or else the shortest text that lets the rest match.
const shownValue = `("(?:[^"\\]|\\.)*"(?:…(?:\+\d+)?)?|.+?)`

// A clause is one way to say that a span had a value. Its expression has groups for the value, the ID of a span beneath the step's or of
// the request above it, "as" or "in", and a name. Any but the value may be empty.
type clause struct {
	expression *regexp.Regexp
	sides      []side
}

// newClause returns the clause that consists of a verb, a value and the expression rest, and whose value must be on one of some sides.
func newClause(verb, rest string, sides ...side) clause {
	return clause{regexp.MustCompile("^" + verb + " " + shownValue + rest + "$"), sides}
}

const naming = `(?: (?P<how>as|in) (?P<name>.+))?`

var clauses = []clause{
	newClause("put", ` (?P<how>in) (?P<name>.+?)(?: through #(?P<other>\d+))?`, change),
	newClause("(?:sent|was given)", naming, input),
	newClause("passed", ` to #(?P<other>\d+)`+naming, input),
	newClause("could read", ` from request #(?P<request>\d+)`+naming, input),
	newClause("had", ` (?P<how>in) its (?P<name>error)`, output),
	newClause("returned", naming, output),
	newClause("got", ` from #(?P<other>\d+)`+naming, output),
}

var (
	listLengths = regexp.MustCompile(`^had ` + shownValue + ` in a list of (\d+), and gave it in a list of (\d+)$`)
	twoClauses  = regexp.MustCompile(`^(.*), and ((?:put|sent|was given|passed|had|returned|got) .*)$`)
	conclusion  = regexp.MustCompile(`^(.*?)(, which the (?:failure|symptom) names|, which is (\S+) ([×+-]) (\S+)|` +
		`, where the expected value was last seen(?: before #(\d+) had it)?)?$`)
)

// checkRemark checks what is said of the last step.
func (s *section) checkRemark(remark string) error {
	if verdict := s.apply(eventRules, remark); !errors.Is(verdict, errUnknown) {
		return verdict
	}
	if g := listLengths.FindStringSubmatch(remark); g != nil {
		return s.checkListLengths(g[1], number(g[2]), number(g[3]))
	}
	g := conclusion.FindStringSubmatch(remark)
	texts := []string{g[1]}
	if both := twoClauses.FindStringSubmatch(g[1]); both != nil {
		texts = both[1:]
	}
	var at place
	var shown string
	for i, text := range texts {
		earlier := at
		var err error
		if at, shown, err = s.checkClause(text, shown); err != nil {
			return err
		}
		if i > 0 && earlier.moment() > at.moment() {
			return errors.New("it gave the value before it got it")
		}
	}
	if n := s.step().span; n.Kind() == trace.Call {
		s.step().from, s.step().until = at.moment(), at.moment()
	}
	switch {
	case g[3] != "":
		return s.checkEquation(at, g[3], g[4], g[5])
	case strings.Contains(g[2], "failure names"):
		return unless(mentions(s.failureText(), shown), "the failure does not name it")
	case strings.Contains(g[2], "symptom names"):
		inCents := amountWithCents.ReplaceAllString(s.Symptom, "$1$2")
		return unless(mentions(s.Symptom, shown) || mentions(inCents, shown), "the symptom does not name it")
	case g[2] != "":
		return s.checkLastSight(at, shown, g[6])
	}
	return nil
}

// amountWithCents matches an amount of money, which a program may keep in cents.
var amountWithCents = regexp.MustCompile(`(\d)[.,](\d\d)\b`)

// checkClause checks one clause of a remark, such as "returned 42 as total". It returns the place that bears the clause out, and the value
// as it is shown. "it" stands for the previous value.
func (s *section) checkClause(text, previous string) (at place, shown string, err error) {
	i := slices.IndexFunc(clauses, func(c clause) bool { return c.expression.MatchString(text) })
	if i < 0 {
		return at, "", errUnknown
	}
	c, n := clauses[i], s.step().span
	g := append([]string{""}, c.expression.FindStringSubmatch(text)...)
	group := func(name string) string { return g[c.expression.SubexpIndex(name)+1] }
	if shown = g[2]; shown == "it" && previous != "" {
		shown = previous
	}
	if id := group("other"); id != "" {
		other := s.span(id)
		if !other.Valid() || other == n || !isWithin(other, n) {
			return at, "", errors.New("the other span is not beneath it")
		}
		n = other
	}
	if id := group("request"); id != "" {
		if n = s.span(id); !n.Valid() || n != s.step().span.Parent() || !kinds.IsIncoming(n) {
			return at, "", errors.New("it did not serve that request")
		}
	}
	isProgramsOwn := n.Kind() != trace.Call && !kinds.IsIncoming(n)
	if strings.HasPrefix(text, "sent") && !isProgramsOwn {
		return at, "", errors.New("the span sends nothing")
	}
	name := group("name")
	for _, p := range placesIn(n, c.sides...) {
		var fits bool
		switch group("how") {
		case "as":
			fits = p.is(shown) && words(p.name).matches(name)
		case "in":
			fits = p.has(shown) && (words(p.name).matches(name) || words(p.path).matches(name))
		default:
			// To pass or to get a value, it is enough that something which holds the value changes hands.
			fits = p.has(shown) && !strings.HasPrefix(text, "returned") || p.is(shown) && p.isWhole
		}
		if fits && (p.side != change || !wasThere(p)) {
			return p, shown, nil
		}
	}
	return at, "", unless(false, "#%d has no such value there", n.ID())
}

// wasThere reports whether an argument had a changed value before the call already.
func wasThere(changed place) bool {
	return slices.ContainsFunc(placesIn(changed.span, input), func(p place) bool {
		return p.path == changed.path && p.value.String() == changed.value.String()
	})
}

// placesGotAndGiven returns the places through which a call got values, and those through which it gave values.
func placesGotAndGiven(n trace.Node) (got, gave []place) {
	got, gave = placesIn(n, input), placesIn(n, output, change)
	for child := range n.Children() {
		got, gave = append(got, placesIn(child, output, change)...), append(gave, placesIn(child, input)...)
	}
	return got, gave
}

// checkListLengths checks that the step's call got a value in a list of before items, and gave it in a list of after items.
func (s *section) checkListLengths(shown string, before, after int) error {
	got, gave := placesGotAndGiven(s.step().span)
	inListOf := func(items int) func(place) bool { return func(p place) bool { return p.list == items && p.has(shown) } }
	return unless(slices.ContainsFunc(got, inListOf(before)) && slices.ContainsFunc(gave, inListOf(after)), "the lists have other lengths")
}

// checkEquation checks the arithmetic, and that the step's call had both operands.
func (s *section) checkEquation(at place, left, operator, right string) error {
	amount := func(text string) float64 {
		parsed, _ := strconv.ParseFloat(text, 64)
		return parsed
	}
	a, b, want := amount(left), amount(right), amount(at.value.Text)
	computed := map[string]float64{"×": a * b, "+": a + b, "-": a - b}[operator]
	got, _ := placesGotAndGiven(s.step().span)
	if up := s.step().span.Parent(); kinds.IsIncoming(up) {
		got = append(got, placesIn(up, input)...)
	}
	had := func(operand string) bool {
		return slices.ContainsFunc(got, func(p place) bool { return p.is(operand) })
	}
	return cmp.Or(unless(math.Abs(computed-want) <= math.Abs(want)*1e-9, "the arithmetic is wrong"),
		unless(had(left) && had(right), "the call lacked an operand"))
}

// checkLastSight checks that the test expected a value, and that no span of the program had it between a place and the failure. A value
// that is not distinctive counts only under the same name. If the report gives the ID of the next span to have the value, the claim holds
// only until that span had it.
func (s *section) checkLastSight(at place, shown, nextID string) error {
	if !mentions(s.failureText()+s.failedStatement(), shown) {
		return errors.New("the test does not expect it")
	}
	until := s.failure.Time
	if nextID != "" {
		next := s.span(nextID)
		if !next.Valid() {
			return errNoSpan
		}
		places := placesIn(next, input, output, change)
		i := slices.IndexFunc(places, func(p place) bool {
			return p.moment() > at.moment() && (until == 0 || p.moment() < until) && (p.has(shown) || mentions(p.value.Text, shown))
		})
		if i < 0 {
			return unless(false, "#%d did not have it between then and the failure", next.ID())
		}
		until = places[i].moment()
	}
	for n := range s.tree.All() {
		// A server's span may be closed after its client has the response.
		isServedLate := at.side == output && kinds.IsOutgoing(at.span) && isWithin(n, at.span)
		if s.isTestCode(n) || kinds.IsLog(n) || endOf(n) <= at.moment() || !s.beganBeforeFailure(n) || isServedLate {
			continue
		}
		for _, p := range placesIn(n, input, output, change) {
			isInTime := p.moment() > at.moment() && (until == 0 || p.moment() < until)
			if isInTime && p.value.Items == nil && p.is(shown) && (isDistinctive(shown) || p.name == at.name) && (p.side != change || !wasThere(p)) {
				return unless(false, "#%d had it later in %s", n.ID(), p.path)
			}
		}
	}
	return nil
}
