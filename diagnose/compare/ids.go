package compare

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/effect/sql"
	"github.com/rootline/rootline/trace"
)

var (
	idName = regexp.MustCompile(`(?i:(?:^|[_."-])(?:ids?|pk|pid|tid|rowid|lastrowid|port|uuid|guid|generated_key)"?$)|` +
		`[a-z](?:Id|ID|Port)s?"?$`)
	// idInText finds ids in a statement, a query string, JSON that was not parsed, and a message.
	idInText = regexp.MustCompile(`(?:\b(?i:id|pid)|_(?i:id)|[a-z]Id)["'` + "`" + `]?\s*[=: ]\s*["']?([\w-]+)`)
	// drawsID matches a query whose result is a new id, whatever its column is called.
	drawsID = regexp.MustCompile(`nextval|next value|currval|lastval|last_insert|identity|^select .* from final table`)
)

// An idSource is a place at which a run is given ids: a column of a statement's rows, a field of a server's answer, or the result of a
// call.
type idSource struct{ name, path string }

// An issuedID is one id that a run was given.
type issuedID struct {
	idSource
	// ordinal counts the ids that the source issued earlier in the scenario.
	ordinal int
	id      string
	at      time.Duration
	// task is the concurrent task that was given the id, or the zero Node.
	task trace.Node
	// fresh says that the id was made for this run, and not merely looked up or passed on.
	fresh bool
	// persistent says that the id is that of something new, which later scenarios may use too.
	persistent bool
	// fromCall says that a function returned the id. The others come from a database or another server.
	fromCall bool
}

// findIssuedIDs returns the ids that a database or another server gave to a scenario. Drivers hand some ids over outside any recorded
// row, and concurrent work draws ids from counters, so the ids that unedited functions then return count too.
func (d *pairComparison) findIssuedIDs(r *run) (all []issuedID) {
	ordinals := map[idSource]int{}
	inserted := map[trace.Node]bool{}
	add := func(n trace.Node, name string, v trace.Value, anyName, persistent bool) {
		var walk func(path string, v trace.Value, isID bool)
		walk = func(path string, v trace.Value, isID bool) {
			if v.Kind == trace.Number && isID || v.Kind == trace.String && (isID || isToken(v.Text) || looksRandom(v.Text)) {
				from := idSource{name, path}
				// A function that returns an id which it was handed has not given it.
				if n.Kind() != trace.Call || !slices.ContainsFunc(n.Args(), func(arg trace.Field) bool { return arg.Value.Text == v.Text }) {
					all = append(all, issuedID{
						idSource: from, ordinal: ordinals[from], id: v.Text, at: n.End(), task: r.taskOf(n),
						fresh: persistent || inserted[n], persistent: persistent, fromCall: n.Kind() == trace.Call,
					})
				}
				ordinals[from]++
			}
			for _, f := range v.Items {
				walk(path+"."+f.Name, f.Value, anyName && n.Kind() != trace.Call || isID && f.Name == "" || d.isIDName(f.Name))
			}
		}
		walk("", v, anyName)
	}
	// A call comes after the effects beneath it, so that it is known whether one of them was an insert.
	for n := range r.tree.Backward() {
		if sql.Is(n) && d.statement(n.Name()).Verb == "insert" || inserted[n] {
			inserted[n.Parent()] = true
		}
	}
	for n := range r.tree.All() {
		switch functionPair := r.functionPairs[n.Function()]; {
		case sql.Is(n) && n.ResultKind() == trace.List:
			s := d.statement(n.Name())
			isNew := s.group.class == Write || drawsID.MatchString(s.group.name)
			add(n, s.group.name, n.Result(), drawsID.MatchString(s.group.name), isNew)
		case kinds.Describe(n).GeneratesID:
			add(n, route(n.Name()), n.Result(), true, true)
		case kinds.IsOutgoing(n) && r.classOf(n) == Request:
			add(n, route(n.Name()), responseBodyOf(n), false, !onlyReads(n))
		case n.Kind() == trace.Call && functionPair != nil && !functionPair.edited && (inserted[n] || r.taskOf(n).Valid()):
			isID := n.ResultKind() == trace.Number && r.knownIDs()[n.Result().Text]
			add(n, functionPair.new.Name, n.Result(), isID, false)
			add(n, functionPair.new.Name, trace.Value{Items: n.Changed()}, false, false)
		}
	}
	return all
}

// responseBodyOf returns as much of a response's body as was recorded.
func responseBodyOf(n trace.Node) trace.Value {
	if whole := n.Content(trace.ResponseBodyPart).Value; whole.Kind != trace.Absent {
		return whole
	}
	return n.Attribute(trace.ResponseBody)
}

// A counterpart is the id that the new run was given in the place where the old run was given another.
type counterpart struct {
	id string
	// at is when the old run was given its id.
	at time.Duration
	// picked says that a call returned the id without making it, so that the program may have chosen it.
	picked bool
}

// issuedIDs relates the ids that the two runs of a scenario were given.
type issuedIDs struct {
	// inOrder has the counterparts of each of the old run's ids.
	inOrder map[string][]counterpart
	// byChance has, for the old run and for the new, the sources that gave each id to concurrent work.
	byChance [2]map[string][]idSource
	// fresh has the sources that make new ids.
	fresh map[idSource]bool
}

// maxPersistentIDs bounds the ids that are remembered from one scenario to the next.
const maxPersistentIDs = 1 << 17

// pairIssuedIDs pairs the ids of both runs by their source and their order, except where concurrent tasks share a source.
func (d *pairComparison) pairIssuedIDs() issuedIDs {
	type key struct {
		idSource
		ordinal int
	}
	g := issuedIDs{inOrder: map[string][]counterpart{}, byChance: [2]map[string][]idSource{{}, {}}, fresh: map[idSource]bool{}}
	both := [2][]issuedID{d.findIssuedIDs(d.old), d.findIssuedIDs(d.new)}
	// The order of a source's ids is a matter of chance only where several tasks draw on the source.
	contended := map[idSource]bool{}
	for _, all := range both {
		tasks := map[idSource]trace.Node{}
		for _, one := range all {
			task, seen := tasks[one.idSource]
			tasks[one.idSource], contended[one.idSource] = one.task, contended[one.idSource] || seen && task != one.task
		}
	}
	olds := map[key]issuedID{}
	for i, r := range []*run{d.old, d.new} {
		for _, one := range both[i] {
			old, paired := olds[key{one.idSource, one.ordinal}]
			switch {
			case one.task.Valid() && contended[one.idSource]:
				g.fresh[one.idSource] = g.fresh[one.idSource] || one.fresh
				if !slices.Contains(g.byChance[i][one.id], one.idSource) {
					g.byChance[i][one.id] = append(g.byChance[i][one.id], one.idSource)
				}
			case r == d.old:
				olds[key{one.idSource, one.ordinal}] = one
			case paired && old.id != one.id:
				for _, h := range hunks(old.id, one.id) {
					g.inOrder[h.old.text()] = append(g.inOrder[h.old.text()], counterpart{h.new.text(), old.at, one.fromCall && !one.fresh})
					if d.learning != nil {
						d.learning.addReissued(d.pair.Old, h.old.text(), one.persistent)
					}
					if one.persistent && len(d.persistentIDs) < maxPersistentIDs {
						d.persistentIDs[[2]string{h.old.text(), h.new.text()}] = d.pair
					}
				}
			}
		}
	}
	return g
}

// gradeID grades a difference between two texts that may be issued ids, by where each run got its own. known is false if the recordings do
// not show that.
func (f *differ) gradeID(old, new string) (_ grade, known bool) {
	if !f.strict {
		// Calls only explain a change, so any id that the other run does not know is passed over in them.
		olds, news := f.old.knownIDs(), f.new.knownIDs()
		return noise, olds[old] && news[new] && (!news[old] || !olds[new] || f.concurrent())
	}
	// An id that is read back after the effect may be the very one that the effect wrote wrongly.
	given := slices.DeleteFunc(slices.Clone(f.issuedIDs.inOrder[old]), func(c counterpart) bool { return c.at > f.oldEffect.End() })
	earlier, lasts := f.persistentIDs[[2]string{old, new}]
	dealt := slices.DeleteFunc(slices.Clone(f.issuedIDs.byChance[0][old]), func(s idSource) bool {
		return !slices.Contains(f.issuedIDs.byChance[1][new], s)
	})
	switch {
	case slices.ContainsFunc(dealt, func(s idSource) bool { return f.issuedIDs.fresh[s] }):
		return noise, true
	case slices.ContainsFunc(given, func(c counterpart) bool { return c.id == new && !c.picked }):
		return f.gradeReissued(old), true
	case slices.ContainsFunc(given, func(c counterpart) bool { return c.id == new }) && (!lasts || earlier == f.pair):
		return presumed, true
	case len(dealt) > 0 && !f.arePermuted(old, new) && (!lasts || earlier == f.pair):
		// Concurrent work that only looked both ids up may have picked the wrong one.
		return presumed, true
	case len(dealt) > 0:
		return noise, true
	case len(given) > 0 && f.new.knownIDs()[new] && !slices.ContainsFunc(given, func(c counterpart) bool { return c.id == new }):
		return contradicted, true
	case lasts && earlier != f.pair:
		return f.gradeReissued(old), true
	}
	return noise, f.arePermuted(old, new)
}

// gradeReissued grades a value that differs just as an issued id does between the runs. A quantity may differ by the same two small
// numbers. If the repeat was given yet another id, the value is that id only where it differs in the repeat too.
func (f *differ) gradeReissued(old string) grade {
	const distinctiveLength = 6
	// Concurrent effects may have been paired in another way with those of the repeat.
	isPairedByChance := f.concurrent() && f.old.taskOf(f.oldEffect.Node).Valid()
	if len(old) >= distinctiveLength || isPairedByChance || f.repeat != nil && !f.repeat.isReissued(f.pair.Old, old) {
		return noise
	}
	return presumed
}

// arePermuted reports whether concurrent effects of one group have the same two ids in both runs, dealt out in another order.
func (f *differ) arePermuted(old, new string) bool {
	if !f.old.taskOf(f.oldEffect.Node).Valid() || !f.old.knownIDs()[old] || !f.new.knownIDs()[new] {
		return false
	}
	return f.new.wordsOf(f.newEffect.group)[old] && f.old.wordsOf(f.oldEffect.group)[new]
}

// wordsOf returns the words in the values of a group's effects.
func (r *run) wordsOf(about group) map[string]bool {
	if r.words[about] == nil {
		r.words[about] = map[string]bool{}
		for _, e := range r.effectSet.effects[about] {
			for f := range (trace.Value{Items: e.values}).All() {
				for _, word := range wordOnly.FindAllString(f.Value.Text, -1) {
					r.words[about][word] = true
				}
			}
		}
	}
	return r.words[about]
}

// findIDs returns the texts that a scenario uses as ids or ports somewhere. They are then known under any name, or none.
func (c *comparer) findIDs(tree *trace.Tree) map[string]bool {
	ids := map[string]bool{}
	add := func(text string) {
		// Zero stands for no id at all.
		if strings.ContainsAny(text, "123456789") && text[0] != '-' {
			ids[text] = true
		}
	}
	inText := func(text string) {
		for _, found := range idInText.FindAllStringSubmatch(text, -1) {
			add(found[1])
		}
	}
	var walk func(fields []trace.Field, named bool)
	walk = func(fields []trace.Field, named bool) {
		for _, f := range fields {
			isID := named && f.Name == "" || c.isIDName(f.Name)
			if isID && (f.Value.Kind == trace.Number || f.Value.Kind == trace.String) {
				add(f.Value.Text)
			}
			walk(f.Value.Items, isID)
		}
	}
	for n := range tree.All() {
		args := n.Args()
		switch {
		case sql.Is(n):
			args = c.statement(n.Name()).NamedBinds(n.Args())
			inText(n.Name())
		case kinds.IsIncoming(n), kinds.IsOutgoing(n):
			inText(n.Name())
			for part := range strings.FieldsFuncSeq(n.Name(), func(r rune) bool { return r == '/' || r == '?' }) {
				if isNumber(part) {
					add(part)
				}
			}
			for _, name := range []string{trace.ClientAddress, trace.ServerAddress} {
				address := n.Attribute(name).Text
				add(address[strings.LastIndexByte(address, ':')+1:])
			}
			for _, v := range []trace.Value{n.Arg(trace.Query), n.Arg(trace.Body), n.Attribute(trace.ResponseBody)} {
				inText(v.Text)
			}
		}
		if n.HasError() {
			inText(n.Error().Message)
		}
		for _, fields := range [][]trace.Field{args, n.Result().Items, n.Changed(), n.Attributes()} {
			walk(fields, false)
		}
	}
	return ids
}

// isIDName reports whether a field's name is that of an id or a port.
func (c *comparer) isIDName(name string) bool {
	is, known := c.idNames[name]
	if !known {
		is = idName.MatchString(name)
		c.idNames[name] = is
	}
	return is
}
