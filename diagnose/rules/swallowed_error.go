package rules

import (
	"net/http"
	"regexp"
	"slices"
	"sort"
	"strings"

	"github.com/rootline/rootline/effect"
	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/effect/sql"
	"github.com/rootline/rootline/trace"
)

var (
	alarming  = regexp.MustCompile(`(?i)^(warn|err|crit|fatal|severe)`)
	duplicate = regexp.MustCompile(`(?i)unique|duplicate|already exists`)
	// These match the types and the messages of the errors with which a look-up says that there is no such item.
	absenceType = regexp.MustCompile(
		`(Key|Index|Lookup|Attribute)Error$|NotFound|DoesNotExist|NoSuch|NoResult|EmptyResult|Miss(Error|Exception)?$|(^|\.)Empty$`)
	absenceMessage = regexp.MustCompile(`(?i)\b(no rows|cache miss|key not found|no documents|no such (key|file))\b|: nil$`)
	notFound       = regexp.MustCompile(`(?i)\b(not found|miss|not cached|not in (the )?cache)\b`)
)

// swallowedError finds a failure that a call neither passed on, logged nor made good, in a job that then succeeded.
func swallowedError(s *pass) {
	var logs, alarms, failures []trace.Node
	retried := map[string]bool{}
	for n := range s.tree.All() {
		switch p := s.at(n); {
		case !s.isInJob(n) || p.inFailedSpan:
		case kinds.IsLog(n):
			logs = append(logs, n)
			if n.HasError() || alarming.MatchString(n.Attribute(trace.Level).Text) {
				alarms = append(alarms, n)
			}
		case kinds.Failed(n):
			// What fails on another thread, or after its parent has ended, was never the parent's to handle. A parent that is in no job
			// is test code, such as the handler of a mock server.
			if n.Parent().Valid() && n.Parent() == s.callerOf(n) && n != s.jobOf(n).root && n.End() <= n.Parent().End() &&
				s.isInJob(n.Parent()) && (n.Thread() == n.Parent().Thread() || n.Kind() != trace.Call) {
				failures, retried[s.failureOrigin(n).Name()] = append(failures, n), true
			}
		case n.HasCaught() && n.Ending() == trace.Returned && !trace.Find(n.Children(), kinds.Failed).Valid():
			failures = append(failures, n)
		}
	}
	if len(failures) == 0 {
		return
	}
	type attempt struct {
		job      *job
		inputKey string
	}
	lastSuccess := map[attempt]int{}
	for n := range s.tree.All() {
		if retried[n.Name()] && succeeded(n) {
			lastSuccess[attempt{s.jobOf(n), inputKey(n)}] = n.Order()
		}
	}
	for _, n := range failures {
		j, catcher, source := s.jobOf(n), n.Parent(), s.failureOrigin(n)
		if !kinds.Failed(n) {
			catcher = n
		}
		if !follows(logs, n, catcher) && !follows(alarms, n, j.root) && lastSuccess[attempt{j, inputKey(source)}] <= source.Order() {
			s.checkSwallowed(n, catcher, source)
		}
	}
}

// follows reports whether any of the spans comes later than the span after, and lies beneath the span within. The spans must be in the
// tree's order.
func follows(spans []trace.Node, after, within trace.Node) bool {
	i := sort.Search(len(spans), func(i int) bool { return spans[i].Order() > after.Order() })
	return i < len(spans) && within.Contains(spans[i])
}

// checkSwallowed weighs and reports a failure that began at source, came up to n, and went no further than catcher.
func (s *pass) checkSwallowed(n, catcher, source trace.Node) {
	j, err := s.jobOf(n), n.Error()
	if n == catcher {
		caught := n.Caught()
		err = &caught[max(slices.IndexFunc(caught, func(e trace.Error) bool { return !saysAbsent(&e, true) }), 0)]
	}
	if s.isMiss(source, catcher, err) || s.passedOn(n, catcher, err) || source.Kind() == trace.Call && !gaveUp(n, catcher) {
		return
	}
	// Errors of plain calls are how many programs ask whether a text is a number, and these answers of a database or a server are as
	// ordinary.
	w, status := weak, source.Result().Int()
	expected := kinds.IsOutgoing(source) && (status == 404 || status == 409) ||
		source.HasError() && duplicate.MatchString(source.Error().Message)
	if source.Kind() == trace.Call || expected {
		w = faint
	} else if last := catcher.LastChild(); j.isRequest() && last == n && isEmptyResult(catcher.Result()) &&
		sql.Is(source) && sql.Parse(source.Name()).Writes() {
		w = strong
	}
	kind := source.Result().Text
	if err != nil {
		kind = err.Type
	}
	s.report(w, catcher, kinds.Shape(source)+"\x00"+kind, func() Finding {
		var what string
		var parts []any
		switch {
		case n == catcher:
			what, parts = "%v caught %s, and", []any{catcher, err.String()}
		case source.HasError():
			what, parts = "%v failed with %s, but %v", []any{source, source.Error().String(), catcher}
		case kinds.IsOutgoing(source):
			what, parts = "%v got status %v, but %v", []any{source, source.Result(), catcher}
		default:
			what, parts = "%v failed, but %v", []any{source, catcher}
		}
		what += " returned without an error. No warning was logged after it"
		if catcher == j.root {
			return s.finding(catcher, what+".", parts...)
		}
		return s.finding(catcher, what+", and %v %s.", append(parts, j.root, jobOutcome(j))...)
	})
}

// saysAbsent reports whether an error says that an item is not there. A database's "not found" may be about a table or a column, so
// those words count only for an error of plain code.
func saysAbsent(err *trace.Error, ofPlainCode bool) bool {
	return err != nil &&
		(absenceType.MatchString(err.Type) || absenceMessage.MatchString(err.Message) || ofPlainCode && notFound.MatchString(err.Message))
}

// isMiss reports whether a failure was only a look-up's way of finding nothing, as a cache's is. Either the error says so, or the program
// went on to get the item from elsewhere, or to make it.
func (s *pass) isMiss(source, catcher trace.Node, err *trace.Error) bool {
	if kinds.Describe(source).Access != effect.Reads {
		return false
	}
	isPlain := source.Kind() == trace.Call
	if saysAbsent(err, isPlain) || kinds.Status(source) == http.StatusNotFound {
		return true
	}
	if sql.Is(source) {
		return s.createsTableAfter(source, catcher)
	}
	return fetchedAfter(source) || catcher != s.jobOf(catcher).root && fetchedAfter(catcher)
}

// createsTableAfter reports whether a call went on to create the table of a query that had failed, as a migration does.
func (s *pass) createsTableAfter(query, catcher trace.Node) bool {
	table := sql.Parse(query.Name()).Table
	creates := func(n trace.Node) bool {
		return sql.Is(n) && sql.Parse(n.Name()).Verb == "create" && strings.Contains(strings.ToLower(n.Name()), table)
	}
	return table != "" && trace.Find(s.tree.Between(query.Order(), catcher.Order()+catcher.Size()), creates).Valid()
}

// fetchedAfter reports whether one of the next spans beside a look-up was given its key, and answered with something.
func fetchedAfter(lookup trace.Node) bool {
	const nextCalls = 4
	keys := slices.DeleteFunc(lookup.Args(), func(f trace.Field) bool { return !isScalar(f.Value) || f.Value.Kind == trace.Bool })
	later := lookup.NextSibling()
	for i := 0; i < nextCalls && later.Valid(); i, later = i+1, later.NextSibling() {
		isGiven := func(key trace.Field) bool { return containsScalar(trace.Value{Items: later.Args()}, key.Value.Text) }
		if succeeded(later) && !isEmptyResult(later.Result()) && readsOnly(later) && slices.ContainsFunc(keys, isGiven) {
			return true
		}
	}
	return false
}

// readsOnly reports whether no effect at or beneath a span is meant to change data.
func readsOnly(n trace.Node) bool { return !trace.Find(n.Subtree(), isWrite).Valid() }

// gaveUp reports whether a call did no more after a failure and returned nothing. A call that goes on has usually only been probing,
// as a cache does before it fills an entry.
func gaveUp(n, catcher trace.Node) bool {
	last, result := catcher.LastChild(), catcher.Result()
	if result.Kind == trace.Tuple && len(result.Items) > 0 {
		result = result.Items[0].Value
	}
	return (!last.Valid() || last == n) && len(catcher.Changed()) == 0 &&
		(isEmptyResult(result) || isZero(result) || result.Text == "" && len(result.Items) == 0 && isComplete(result))
}

// isEmptyResult reports whether a call returned nothing or null. An empty list or text does not count.
func isEmptyResult(result trace.Value) bool {
	return result.Kind == trace.Absent || result.Kind == trace.Null
}

// passedOn reports whether a failure shows in what its catcher returned, stored, or gave to the next calls.
func (s *pass) passedOn(n, catcher trace.Node, err *trace.Error) bool {
	outputs := []trace.Field{{Value: catcher.Result()}, {Value: trace.Value{Items: catcher.Changed()}}}
	const nextCalls = 4
	later := n.NextSibling()
	if n == catcher {
		later = n.FirstChild()
	}
	for i := 0; i < nextCalls && later.Valid(); i, later = i+1, later.NextSibling() {
		outputs = append(outputs, later.Args()...)
	}
	for f := range (trace.Value{Items: outputs}).All() {
		switch v := f.Value; {
		case v.Kind == trace.ErrorValue:
			return true
		case err == nil:
			if v.Text == n.Result().Text {
				return true
			}
		case v.Type == err.Type && v.Type != "", v.Kind == trace.String && err.Message != "" && strings.Contains(v.Text, err.Message):
			return true
		}
	}
	return anyResult(catcher.Result(), func(v trace.Value) bool { return v.Kind == trace.Bool && isZero(v) })
}

// anyResult reports whether a result, or any item of a tuple of results, satisfies a predicate.
func anyResult(result trace.Value, is func(trace.Value) bool) bool {
	return is(result) || result.Kind == trace.Tuple && slices.ContainsFunc(result.Items, func(f trace.Field) bool { return is(f.Value) })
}
