package rules

import (
	"regexp"
	"slices"
	"sort"
	"strings"

	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/trace"
)

var (
	// attemptName matches the name of a value that differs between two attempts at one thing.
	attemptName = regexp.MustCompile(`(?i)attempt|retr(y|ies)|tries|\btry|delay|backoff|timeout|deadline`)
	// deliveryName matches the name of a value by which a sender marks two deliveries as one.
	deliveryName = regexp.MustCompile(`(?i)idempoten|dedup|(event|message|msg|delivery|transaction|payment)[-_]?id$`)
)

// forOneThing reports whether two writes with the same values were made for one thing, and not for two orders or two lines of an order
// that happen to be alike.
func (s *pass) forOneThing(first trace.Node, second jobEffect) bool {
	if s.jobOf(first) != second.job {
		return s.askedForOneThing(first, second)
	}
	values := givenTexts(second.Node)
	return !s.callersDiffer(first, second.Node, values) && !s.listedTwice(first, second.Node, values) && !s.neighboursDiffer(first, second)
}

// givenTexts returns the texts of the scalars that a span was given, apart from its headers and from blank values.
func givenTexts(n trace.Node) map[string]bool {
	texts := map[string]bool{}
	for _, arg := range n.Args() {
		for f := range arg.Value.All() {
			if arg.Name != trace.Headers && isScalar(f.Value) && f.Value.Kind != trace.Bool && !isBlank(f.Value) {
				texts[f.Value.Text] = true
			}
		}
	}
	return texts
}

// hasAny reports whether a value, at any depth, has a scalar with one of some texts.
func hasAny(v trace.Value, texts map[string]bool) bool {
	return isScalar(v) && texts[v.Text] || slices.ContainsFunc(v.Items, func(f trace.Field) bool { return hasAny(f.Value, texts) })
}

// callersDiffer reports whether one function was called for each of two writes, and given another thing each time.
func (s *pass) callersDiffer(first, second trace.Node, written map[string]bool) bool {
	for a := s.callerOf(first); a.Valid() && !a.Contains(second); a = s.callerOf(a) {
		for b := s.callerOf(second); b.Valid() && !b.Contains(first); b = s.callerOf(b) {
			differs := func(f trace.Field) bool {
				return !attemptName.MatchString(f.Name) && areTwoThings(f.Value, b.Arg(f.Name), written)
			}
			if a.Function() == b.Function() && slices.ContainsFunc(a.Args(), differs) {
				return true
			}
		}
	}
	return false
}

// areTwoThings reports whether two arguments stand for different things. An object that has no id and none of the written values, such
// as a cursor, is only a means to the write.
func areTwoThings(a, b trace.Value, written map[string]bool) bool {
	switch {
	case isScalar(a):
		return a.Kind != trace.Time && a.Text != b.Text
	case ownID(a).Kind != trace.Absent && ownID(b).Kind != trace.Absent:
		return ownID(a).Text != ownID(b).Text
	case !hasAny(a, written):
		return false
	case a.Identity != 0 && b.Identity != 0 && a.Kind == trace.Record:
		return a.Identity != b.Identity
	}
	return a.String() != b.String()
}

// listedTwice reports whether the work that made two writes was given, or had read, a list with two items that each account for the
// write. A list that was not recorded whole may have them.
func (s *pass) listedTwice(first, second trace.Node, written map[string]bool) bool {
	hasTwice := func(v trace.Value) bool {
		for f := range v.All() {
			if f.Value.Kind == trace.List && accountsTwice(f.Value, written) {
				return true
			}
		}
		return false
	}
	for up := range first.Ancestors() {
		if s.jobOf(up) != s.jobOf(first) {
			break
		}
		if up.Contains(second) && hasTwice(trace.Value{Items: up.Args()}) {
			return true
		}
	}
	const spansBefore = 200
	for n := range s.tree.Between(max(first.Order()-spansBefore, s.jobOf(first).root.Order()), first.Order()) {
		if !n.Contains(first) && hasTwice(n.Result()) {
			return true
		}
	}
	return false
}

// accountsTwice reports whether a list explains a write being made twice: two of its items hold the same of the written values, and no
// other item holds more of them. In a list that was cut short, one such item is enough.
func accountsTwice(list trace.Value, written map[string]bool) bool {
	most, counts := 0, map[string]int{}
	var shared [][]string
	for _, item := range list.Items {
		var texts []string
		for f := range item.Value.All() {
			if isScalar(f.Value) && written[f.Value.Text] && !slices.Contains(texts, f.Value.Text) {
				texts = append(texts, f.Value.Text)
			}
		}
		most, shared = max(most, len(texts)), append(shared, texts)
	}
	for _, texts := range shared {
		if slices.Sort(texts); len(texts) == most && most > 0 {
			key := strings.Join(texts, "\x00")
			counts[key]++
			if counts[key] > 1 || list.More > 0 {
				return true
			}
		}
	}
	return false
}

// placeAmong returns the index of the first of some effects that began no earlier than a span.
func placeAmong(effects []jobEffect, n trace.Node) int {
	return sort.Search(len(effects), func(i int) bool { return effects[i].Start() >= n.Start() })
}

// neighboursDiffer reports whether the same other write came just before, or just after, each of two writes, with other values each time.
// The two then belong to different turns of a loop.
func (s *pass) neighboursDiffer(first trace.Node, second jobEffect) bool {
	effects := second.job.effects
	neighbour := func(of trace.Node, step int) (name, content string) {
		for i := placeAmong(effects, of) + step; 0 <= i && i < len(effects); i += step {
			if e := effects[i]; e.Node != of && (e.wrote() || isUnsafeToRetry(e.Node)) {
				content, _, counted := s.content(e)
				if !counted {
					content = inputKey(e.Node)
				}
				return kinds.Shape(e.Node), content
			}
		}
		return "", ""
	}
	return slices.ContainsFunc([]int{-1, 1}, func(step int) bool {
		firstName, firstContent := neighbour(first, step)
		secondName, secondContent := neighbour(second.Node, step)
		return firstName == secondName && firstName != kinds.Shape(first) && firstContent != secondContent
	})
}

// askedForOneThing reports whether two jobs that made the same write were asked for one thing. A program that is asked twice to add an
// order or a line is right to add two, unless the sender marked both as one delivery.
func (s *pass) askedForOneThing(first trace.Node, second jobEffect) bool {
	a, b := s.jobOf(first).root, second.job.root
	if delivery := deliveryID(a); delivery != "" {
		return delivery == deliveryID(b)
	}
	if thing := subject(a); thing == "" || thing != subject(b) {
		return false
	}
	if kinds.Shape(a) == kinds.Shape(b) && inputKey(a) != inputKey(b) || kinds.Shape(a) != kinds.Shape(b) && second.sql.Relative {
		return false
	}
	// What another job wrote in between may have called for the write again, as reopening a ticket does for closing it.
	for _, e := range s.effects[placeAmong(s.effects, first):] {
		if e.Start() >= second.Start() {
			break
		}
		if e.wrote() && e.job.root != a && e.job.root != b {
			return false
		}
	}
	return kinds.IsOutgoing(first) || !bringsContent(b, givenTexts(first))
}

// deliveryID returns the idempotency key or the message's id that a job was given, or "".
func deliveryID(root trace.Node) string {
	for f := range (trace.Value{Items: root.Args()}).All() {
		if isScalar(f.Value) && !isBlank(f.Value) && deliveryName.MatchString(f.Name) {
			return f.Value.Text
		}
	}
	return ""
}

// subject names the existing thing that a job is about, or returns "". For a request, that is its path up to the last value, such as
// "orders/42". For a call, it is the ids among its arguments.
func subject(root trace.Node) string {
	if kinds.IsIncoming(root) {
		parts, route := strings.Split(root.Name(), "/"), strings.Split(trace.RouteOf(root.Name()), "/")
		for len(route) > 1 && route[len(route)-1] != "*" {
			route = route[:len(route)-1]
		}
		return strings.Join(parts[1:len(route)], "/")
	}
	var ids string
	for _, arg := range root.Args() {
		if isScalar(arg.Value) && idName.MatchString(arg.Name) {
			ids += "/" + arg.Value.Text
		} else if id := ownID(arg.Value); id.Kind != trace.Absent {
			ids += "/" + id.Text
		}
	}
	return ids
}

// bringsContent reports whether a write stores something that its job was given, beyond the job's subject.
func bringsContent(root trace.Node, written map[string]bool) bool {
	for _, id := range strings.Split(subject(root), "/") {
		delete(written, id)
	}
	return slices.ContainsFunc(root.Args(), func(f trace.Field) bool { return f.Name != trace.Headers && hasAny(f.Value, written) })
}
