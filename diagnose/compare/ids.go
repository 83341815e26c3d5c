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

// A source is a place at which a run is given ids: a column of a statement's rows, a field of a server's answer, or the result of a call.
type source struct{ name, path string }

// A grant is one id that a run was given.
type grant struct {
	source
	// ordinal counts the source's earlier grants in the scenario.
	ordinal int
	id      string
	at      time.Duration
	// lane is the concurrent branch that was given it, or nil.
	lane trace.Node
	// fresh says that the id was made for this run, and not merely looked up or passed on.
	fresh bool
	// lasting says that the id is that of something new, which later scenarios may use too.
	lasting bool
}

// findGrants returns the ids that a database or another server gave to a scenario. Drivers hand some ids over outside any
// recorded row, and concurrent work draws them from counters, so it also takes those that unedited functions then return.
func (d *duet) findGrants(r *run) (all []grant) {
	ordinals := map[source]int{}
	inserted := map[trace.Node]bool{}
	add := func(n trace.Node, name string, v trace.Value, anyName, lasting bool) {
		var walk func(path string, v trace.Value, isID bool)
		walk = func(path string, v trace.Value, isID bool) {
			if v.Kind == trace.Number && isID || v.Kind == trace.String && (isID || isToken(v.Text) || looksRandom(v.Text)) {
				from := source{name, path}
				// A function that returns an id which it was handed has not given it.
				if n.Kind() != trace.Call || !slices.ContainsFunc(n.Args(), func(arg trace.Field) bool { return arg.Value.Text == v.Text }) {
					all = append(all, grant{from, ordinals[from], v.Text, n.End(), r.laneOf(n), lasting || inserted[n], lasting})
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
		switch twin := r.twins[n.Function()]; {
		case sql.Is(n) && n.ResultKind() == trace.List:
			s := d.statement(n.Name())
			isNew := s.topic.class == Write || drawsID.MatchString(s.topic.name)
			add(n, s.topic.name, n.Result(), drawsID.MatchString(s.topic.name), isNew)
		case kinds.Describe(n).GeneratesID:
			add(n, route(n.Name()), n.Result(), true, true)
		case kinds.IsOutgoing(n) && r.classOf(n) == Request:
			add(n, route(n.Name()), answerOf(n), false, !onlyReads(n))
		case n.Kind() == trace.Call && twin != nil && !twin.edited && (inserted[n] || r.laneOf(n).Valid()):
			isID := n.ResultKind() == trace.Number && r.knownIDs()[n.Result().Text]
			add(n, twin.new.Name, n.Result(), isID, false)
			add(n, twin.new.Name, trace.Value{Items: n.Changed()}, false, false)
		}
	}
	return all
}

// answerOf returns as much of a response's body as was recorded.
func answerOf(n trace.Node) trace.Value {
	if whole := n.Content(trace.ResponseBodyPart).Value; whole.Kind != trace.Absent {
		return whole
	}
	return n.Attribute(trace.ResponseBody)
}

// A counterpart is what the new run was given where the old run was given some id.
type counterpart struct {
	id string
	// at is when the old run was given its id.
	at time.Duration
}

// grants holds the ids that both runs of a scenario were given.
type grants struct {
	// inOrder has the counterparts of each of the old run's ids.
	inOrder map[string][]counterpart
	// byChance has, for the old run and for the new, the sources that gave each id to concurrent work.
	byChance [2]map[string][]source
	// fresh has those of the sources that make new ids.
	fresh map[source]bool
}

// mostLasting bounds the ids that are remembered from one scenario to the next.
const mostLasting = 1 << 17

func (d *duet) pairGrants() grants {
	type key struct {
		source
		ordinal int
	}
	g := grants{inOrder: map[string][]counterpart{}, byChance: [2]map[string][]source{{}, {}}, fresh: map[source]bool{}}
	both := [2][]grant{d.findGrants(d.old), d.findGrants(d.new)}
	// The order of a source's grants is a matter of chance only where several lanes draw on it.
	contended := map[source]bool{}
	for _, all := range both {
		lanes := map[source]trace.Node{}
		for _, one := range all {
			lane, seen := lanes[one.source]
			lanes[one.source], contended[one.source] = one.lane, contended[one.source] || seen && lane != one.lane
		}
	}
	olds := map[key]grant{}
	for i, r := range []*run{d.old, d.new} {
		for _, one := range both[i] {
			old, paired := olds[key{one.source, one.ordinal}]
			switch {
			case one.lane.Valid() && contended[one.source]:
				g.fresh[one.source] = g.fresh[one.source] || one.fresh
				if !slices.Contains(g.byChance[i][one.id], one.source) {
					g.byChance[i][one.id] = append(g.byChance[i][one.id], one.source)
				}
			case r == d.old:
				olds[key{one.source, one.ordinal}] = one
			case paired && old.id != one.id:
				for _, h := range hunks(old.id, one.id) {
					g.inOrder[h.old.text()] = append(g.inOrder[h.old.text()], counterpart{h.new.text(), old.at})
					if one.lasting && len(d.lastingIDs) < mostLasting {
						d.lastingIDs[[2]string{h.old.text(), h.new.text()}] = d.pair
					}
				}
			}
		}
	}
	return g
}

// gradeID judges two texts by where the runs got them. It reports false if that was not seen.
func (f *differ) gradeID(old, new string) (_ grade, known bool) {
	if !f.strict {
		// Calls only explain a change, so any id that the other run does not know is passed over in them.
		olds, news := f.old.knownIDs(), f.new.knownIDs()
		return noise, olds[old] && news[new] && (!news[old] || !olds[new] || f.concurrent())
	}
	// An id that is read back after the effect may be the very one that the effect wrote wrongly.
	given := slices.DeleteFunc(slices.Clone(f.grants.inOrder[old]), func(c counterpart) bool { return c.at > f.oldEffect.End() })
	earlier, lasts := f.lastingIDs[[2]string{old, new}]
	dealt := slices.DeleteFunc(slices.Clone(f.grants.byChance[0][old]), func(s source) bool {
		return !slices.Contains(f.grants.byChance[1][new], s)
	})
	switch {
	case slices.ContainsFunc(given, func(c counterpart) bool { return c.id == new }),
		slices.ContainsFunc(dealt, func(s source) bool { return f.grants.fresh[s] }):
		return noise, true
	case len(dealt) > 0 && !f.arePermuted(old, new) && (!lasts || earlier == f.pair):
		// Concurrent work that only looked both ids up may have picked the wrong one.
		return presumed, true
	case len(dealt) > 0:
		return noise, true
	case len(given) > 0 && f.new.knownIDs()[new]:
		return contradicted, true
	}
	return noise, lasts && earlier != f.pair || f.arePermuted(old, new)
}

// arePermuted reports whether concurrent effects of one topic have the same two ids in both runs, dealt out in another order.
func (f *differ) arePermuted(old, new string) bool {
	if !f.old.laneOf(f.oldEffect.Node).Valid() || !f.old.knownIDs()[old] || !f.new.knownIDs()[new] {
		return false
	}
	return f.new.wordsOf(f.newEffect.topic)[old] && f.old.wordsOf(f.oldEffect.topic)[new]
}

// wordsOf returns the words in the values of a topic's effects.
func (r *run) wordsOf(about topic) map[string]bool {
	if r.words[about] == nil {
		r.words[about] = map[string]bool{}
		for _, e := range r.ledger.effects[about] {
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

func (c *comparer) isIDName(name string) bool {
	is, known := c.idNames[name]
	if !known {
		is = idName.MatchString(name)
		c.idNames[name] = is
	}
	return is
}
