package rules

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/effect/sql"
	"github.com/rootline/rootline/trace"
)

var (
	// removalName matches the name of a function that starts with a word for removing.
	removalName = regexp.MustCompile(
		`(^|\.)_*((?i:remove|delete|del|discard|evict|invalidate|unregister|deregister|unsubscribe|forget|revoke))([A-Z_]\w*)?$`)
	// optionalName matches the name of a function that allows for the item not being there.
	optionalName = regexp.MustCompile(`If[A-Z]|_if_|(?i:quiet|silent)`)
	// These match a store's commands that remove whole keys, and that remove members of one key.
	keyRemoval    = regexp.MustCompile(`(?i)^(del|delete|unlink)$`)
	memberRemoval = regexp.MustCompile(`(?i)^(hdel|srem|zrem|lrem)$`)
)

// nothingRemoved finds a call that is named for removing, or a store's delete, that removed nothing in a job that succeeded.
// [noRowChanged] does the same for SQL.
func nothingRemoved(s *pass) {
	// A function that is called very often is judged by its first calls.
	const maxCalls = 200
	callsLeft := map[trace.FunctionID]int{}
	var commands []trace.Node
	for n := range s.tree.All() {
		if n.Kind() != trace.Call {
			if kinds.IsCommand(n) && !sql.Is(n) {
				commands = append(commands, n)
			}
			continue
		}
		left, known := callsLeft[n.Function()]
		if !known {
			callsLeft[n.Function()] = 0
			if removalName.MatchString(n.Name()) && !optionalName.MatchString(n.Name()) {
				left = maxCalls
			}
		}
		if left > 0 {
			callsLeft[n.Function()] = left - 1
			s.checkRemovingCall(n)
		}
	}
	s.checkStoreDeletes(commands)
}

// wentUnnoticed reports whether a span succeeded within a job, and no span above it failed.
func (s *pass) wentUnnoticed(n trace.Node) bool {
	return s.isInJob(n) && succeeded(n) && !s.at(n).inFailedSpan
}

// handsOnZero reports whether a span's answer of false or 0 was passed up: its caller answered false or 0 too, or lies outside the job.
func (s *pass) handsOnZero(n trace.Node) bool {
	caller := s.callerOf(n)
	return !caller.Valid() || !s.isInJob(caller) || anyResult(caller.Result(), isZero)
}

// checkRemovingCall reports a call that changed nothing, if it answered false or 0, or if its container still has the key in some form.
func (s *pass) checkRemovingCall(n trace.Node) {
	const maxBeneath = 50
	answeredNo := isZero(n.Result())
	if !s.wentUnnoticed(n) || !answeredNo && !isEmptyResult(n.Result()) || n.Size() > maxBeneath {
		return
	}
	didSomething := func(below trace.Node) bool {
		return below.Kind() != trace.Call || len(below.Changed()) > 0 || len(below.Folded()) > 0
	}
	if trace.Find(n.Subtree(), didSomething).Valid() {
		return
	}
	keys, containers := keysAndContainers(n)
	if len(keys) == 0 {
		return
	}
	if s.seesChanges(n) && s.checkContainers(n, keys[0], containers) {
		return
	}
	if answeredNo && !s.handsOnZero(n) {
		s.report(faint, n, "", func() Finding {
			return s.finding(s.callerOf(n), "%v answered %v for %v, yet %v %s.", n, n.Result(), keys[0], s.jobOf(n).root, jobOutcome(s.jobOf(n)))
		})
	}
}

// seesChanges reports whether a call's arguments were read both before and after it ran.
func (s *pass) seesChanges(n trace.Node) bool {
	isFromOutside := func(p *trace.Process) bool { return p.ID == n.Process() && p.Probe == trace.Uprobes }
	return n.Attribute(trace.Arguments).Kind == trace.Absent && !slices.ContainsFunc(s.recording.Processes, isFromOutside)
}

// keysAndContainers returns the scalars that a call was given, and the maps and lists that are its first argument or its fields.
func keysAndContainers(n trace.Node) (keys []trace.Value, containers []trace.Field) {
	for i, arg := range n.Args() {
		switch v := arg.Value; {
		case isScalar(v) && v.Kind != trace.Bool && v.Text != "":
			keys = append(keys, v)
		case i > 0 && ownID(v).Kind != trace.Absent:
			keys = append(keys, ownID(v))
		case i == 0 && v.Kind == trace.Record:
			containers = slices.Clone(v.Items)
		case i == 0:
			containers = []trace.Field{arg}
		}
	}
	return keys, slices.DeleteFunc(containers, func(f trace.Field) bool { return f.Value.Kind != trace.Map && f.Value.Kind != trace.List })
}

// checkContainers reports an occurrence if a removing call left its key in a container, in the form in which the call was given the key or
// in another. It returns whether it reported one.
func (s *pass) checkContainers(n trace.Node, key trace.Value, containers []trace.Field) bool {
	for _, container := range containers {
		for _, item := range container.Value.Items {
			held := item.Value
			if container.Value.Kind == trace.Map {
				held = mapKey(item.Name)
			}
			isSame := held.String() == key.String()
			// The very key may be in a container that the call was never meant to change, or the call may have refused.
			if !isScalar(held) || !isFormOf(held.Text, key.Text) || isSame && (len(containers) > 1 || isZero(n.Result())) {
				continue
			}
			w, blame := weak, n
			if held.Kind != key.Kind && held.Text == key.Text {
				w = fair
			}
			if caller := s.callerOf(n); !isSame && n != s.jobOf(n).root && caller.Valid() && !givenExactly(caller, key) {
				blame = caller
			}
			s.report(w, n, container.Name, func() Finding {
				return s.finding(blame, "%v was given %v and left %s as it was, with %v in it.", n, key, container.Name, held)
			})
			return true
		}
	}
	return false
}

// givenExactly reports whether a call had a key among its arguments, and so only handed it on.
func givenExactly(n trace.Node, key trace.Value) bool {
	return slices.ContainsFunc(n.Args(), func(f trace.Field) bool { return f.Value.Kind == key.Kind && f.Value.Text == key.Text })
}

// mapKey turns the rendered key of a map's item back into a value.
func mapKey(rendered string) trace.Value {
	if text, err := strconv.Unquote(rendered); err == nil {
		return trace.Text(text)
	}
	if _, err := strconv.ParseFloat(rendered, 64); err == nil {
		return trace.Value{Kind: trace.Number, Text: rendered}
	}
	return trace.Value{Kind: trace.Symbol, Text: rendered}
}

// keyWords returns the runs of letters and digits in a key, in lower case and with a space between them.
func keyWords(key string) string {
	isSeparator := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	return strings.Join(strings.FieldsFunc(strings.ToLower(key), isSeparator), " ")
}

// isFormOf reports whether two keys differ only in case and punctuation, or by a prefix such as "user:".
func isFormOf(a, b string) bool {
	return keyWords(a) != "" && keyWords(a) == keyWords(b) || strings.HasSuffix(a, ":"+b) || strings.HasSuffix(b, ":"+a)
}

// storeItems returns what a command to a store may be about: its key, and then each of its arguments as a member of that key.
func storeItems(n trace.Node) []string {
	key := kinds.Describe(n).Key
	items := []string{key}
	for _, arg := range n.Args() {
		if isScalar(arg.Value) {
			items = append(items, key+" "+arg.Value.Text)
		}
	}
	return items
}

// deletedItem returns the key or the member that a command removes, or "" for any other command.
func deletedItem(n trace.Node) string {
	operation, items := kinds.Describe(n).Operation, storeItems(n)
	switch {
	case keyRemoval.MatchString(operation):
		return items[0]
	case memberRemoval.MatchString(operation) && len(items) > 1:
		return items[len(items)-1]
	}
	return ""
}

// checkStoreDeletes reports each delete that answered 0. That counts for more if an earlier command wrote the key in another form.
func (s *pass) checkStoreDeletes(commands []trace.Node) {
	if !slices.ContainsFunc(commands, func(n trace.Node) bool { return isZero(n.Result()) && deletedItem(n) != "" }) {
		return
	}
	removed := map[string]bool{}
	for _, n := range commands {
		if item := deletedItem(n); item != "" && !isZero(n.Result()) {
			removed[item] = true
		}
	}
	written := map[string]stored{}
	for _, n := range commands {
		item := deletedItem(n)
		if item == "" && isWrite(n) && succeeded(n) {
			for _, text := range storeItems(n) {
				written[keyWords(text)] = stored{s.refTo(n), text}
			}
		}
		if item == "" || !isZero(n.Result()) || !s.wentUnnoticed(n) {
			continue
		}
		earlier, known := written[keyWords(item)]
		switch j := s.jobOf(n); {
		case known && earlier.text != item && !removed[earlier.text]:
			s.report(fair, n, kinds.Shape(n), func() Finding {
				return s.finding(s.producerOf(n, kinds.Describe(n).Key), "%v removed nothing for %v, though %v had written %v.",
					n, trace.Text(item), earlier.by, trace.Text(earlier.text))
			})
		// Dropping a whole key that may not be there is how a cache is invalidated.
		case !known && memberRemoval.MatchString(kinds.Describe(n).Operation) && !s.handsOnZero(n):
			s.report(faint, n, kinds.Shape(n), func() Finding {
				return s.finding(s.callerOf(n), "%v removed nothing for %v, yet %v %s.", n, trace.Text(item), j.root, jobOutcome(j))
			})
		}
	}
}
