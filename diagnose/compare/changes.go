package compare

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rootline/rootline/trace"
)

// How says in what way an effect changed.
type How string

// The ways.
const (
	Appeared How = "appeared"
	Went     How = "went"
	More     How = "more"
	Fewer    How = "fewer"
	// Values is an effect that is there as before, with other values.
	Values How = "values"
	// Order is a write that has changed places with another.
	Order How = "order"
)

// Change is one way in which effects differ. Its particulars are those of the first of its pairs.
type Change struct {
	Class Class
	How   How
	// Name is a statement, a method with a route, or an error.
	Name string
	// Old and New count such effects.
	Old, New    int
	Differences []Difference
	// Before is, for Order, the name of the write that used to come first and now follows this one.
	Before string
	// Span is one of them. It and Function, which made it and may be nil, are the old recording's for Went and Fewer.
	Span     trace.SpanID
	Function *trace.Function
	Pairs    []Pair

	topic topic
	// shared says that no scenario owns any of them.
	shared bool
}

// A surplusKey is what effects have in common that may be the same work, done in another scenario.
type surplusKey struct {
	topic     topic
	signature string
}

type changeKey struct {
	topic  topic
	how    How
	detail string
}

// compareEffects adds the pair's changes, and returns the number of the new run's effects.
func (d *duet) compareEffects() map[Class]int {
	old, new := d.effectsOf(d.old), d.effectsOf(d.new)
	d.old.ledger, d.new.ledger = old, new
	counts := map[Class]int{}
	var matches []match
	for _, about := range new.topics {
		counts[about.class] += len(new.effects[about])
		matches = append(matches, d.compareTopic(about, old.effects[about], new.effects[about])...)
	}
	for _, about := range old.topics {
		if new.effects[about] == nil {
			d.compareTopic(about, old.effects[about], nil)
		}
	}
	d.compareOrder(matches)
	d.examine(matches)
	return counts
}

// effects compares the values of the differ's two effects.
func (f *differ) effects() *differ {
	old, new := f.oldEffect, f.newEffect
	if f.compare(old.values, new.values); old.answered && new.answered {
		f.compare([]trace.Field{field("status", old.Result())}, []trace.Field{field("status", new.Result())})
	}
	return f
}

// matchEffects pairs those of one topic that are alike.
func (d *duet) matchEffects(olds, news []comparedEffect) matching {
	fits := func(i, j int) bool { return d.effectDiffer(olds[i], news[j], 1).effects().found == nil }
	m := newMatching(len(olds), len(news))
	// Of many that are alike, those that are left over should be the ones that another function made.
	oldMaker := func(i int) *twin { return d.old.makerOf(olds[i]) }
	newMaker := func(j int) *twin { return d.new.makerOf(news[j]) }
	m.inStep(func(i, j int) bool { return (len(olds) == len(news) || oldMaker(i) == newMaker(j)) && fits(i, j) })
	matchBy(m, oldMaker, newMaker, fits)
	matchBy(m, func(i int) string { return d.old.signature(olds[i].values) },
		func(j int) string { return d.new.signature(news[j].values) }, fits)
	m.anyOrder(fits)
	return m
}

// compareTopic adds the changes among one topic's effects, and returns the effects that both runs have alike.
func (d *duet) compareTopic(about topic, olds, news []comparedEffect) (matches []match) {
	m := d.matchEffects(olds, news)
	if d.learning != nil {
		// Two runs of the same code differ by noise alone.
		m.anyOrder(nil)
	}
	for j, i := range m.oldOf {
		if i != unmatched {
			matches = append(matches, match{olds[i], news[j]})
		}
	}
	gone, come := left(m.newOf), left(m.oldOf)
	if gone == nil && come == nil {
		return matches
	}
	if !d.varies(d.pair, countAspect, about) {
		d.tellUnmatched(about, olds, news, m)
	} else if !d.areRepeats(olds, news, gone, come) {
		example := slices.Concat(news, olds)[0]
		d.leaveOut(d.pair, doubt{Varies, ""}, &example)
		d.incomplete = true
	}
	return matches
}

func (d *duet) tellUnmatched(about topic, olds, news []comparedEffect, m matching) {
	gone, come := left(m.newOf), left(m.oldOf)
	for _, i := range gone {
		d.old.touch(olds[i].Node)
	}
	for _, j := range come {
		d.new.touch(news[j].Node)
	}
	both := min(len(gone), len(come))
	for k := range both {
		// Matching gives up on an effect after some tries, so two that are left over may still be alike.
		if found := d.effectDiffer(olds[gone[k]], news[come[k]], mostDifferences).effects().found; found != nil {
			d.tell(Change{How: Values, Old: len(olds), New: len(news), Differences: found}, d.new, news[come[k]])
		} else {
			d.examine([]match{{olds[gone[k]], news[come[k]]}})
		}
	}
	if len(olds) == len(news) {
		return
	}
	change, gain := Change{How: More, Old: len(olds), New: len(news)}, len(news)-len(olds)
	in, all, surplus := d.new, news, come[both:]
	if gain < 0 {
		change.How, in, all, surplus = Fewer, d.old, olds, gone[both:]
	}
	for _, i := range surplus {
		d.surplus[surplusKey{about, signature(all[i].values, nil)}] += cmp.Compare(gain, 0)
	}
	example := all[surplus[0]]
	// Errors of one type may have nothing else in common.
	if about.class == Error {
		kept := 0
		for j, i := range m.oldOf {
			if i != unmatched && (news[j].err.Message == example.err.Message || olds[i].err.Message == example.err.Message) {
				kept++
			}
		}
		change.Old, change.New = kept+max(-gain, 0), kept+max(gain, 0)
	}
	if change.Old == 0 {
		change.How = Appeared
	} else if change.New == 0 {
		change.How = Went
	}
	d.tell(change, in, example)
}

func (r *run) makerOf(e comparedEffect) *twin {
	if call := callAt(e.Node); call.Valid() {
		return r.twins[call.Function()]
	}
	return nil
}

// areRepeats reports whether each effect that is left over is like one that the other run has, as the rounds of a poll are.
func (d *duet) areRepeats(olds, news []comparedEffect, gone, come []int) bool {
	fit := func(old, new comparedEffect) bool { return d.effectDiffer(old, new, 1).effects().found == nil }
	tried := func(all []comparedEffect) []comparedEffect { return all[:min(len(all), mostTried)] }
	return !slices.ContainsFunc(gone, func(i int) bool {
		return !slices.ContainsFunc(tried(news), func(new comparedEffect) bool { return fit(olds[i], new) })
	}) && !slices.ContainsFunc(come, func(j int) bool {
		return !slices.ContainsFunc(tried(olds), func(old comparedEffect) bool { return fit(old, news[j]) })
	})
}

// examine goes through effects that are alike, for what could not be compared in them and for generated ids that are used otherwise.
func (d *duet) examine(matches []match) {
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(a.new.Start(), b.new.Start()) })
	partners := map[[2]trace.Node]renaming{}
	for _, m := range matches {
		f := d.effectDiffer(m.old, m.new, mostDifferences).effects()
		d.guessed = d.guessed || f.guessed
		for _, why := range f.doubts {
			d.leaveOut(d.pair, why, &m.new)
			d.incomplete = true
		}
		lanes := [2]trace.Node{d.old.laneOf(m.old.Node), d.new.laneOf(m.new.Node)}
		if partners[lanes] == nil {
			partners[lanes] = renaming{}
		}
		if broken := partners[lanes].add(f.renamed); broken != nil && !d.varies(d.pair, sharingAspect, m.new.topic) {
			d.old.touch(m.old.Node)
			d.new.touch(m.new.Node)
			n := len(d.new.ledger.effects[m.new.topic])
			d.tell(Change{How: Values, Old: n, New: n, Differences: broken}, d.new, m.new)
		}
		if d.learning != nil {
			f = d.effectDiffer(m.old, m.new, 1)
			f.teaching = true
			f.effects()
		}
	}
}

// A renaming has each generated UUID of either run, with the one that stands in its place in the other.
type renaming map[string]string

// add returns those of some UUIDs that one run has used before where the other had another, as when a retry draws a new key.
func (r renaming) add(pairs []Difference) (broken []Difference) {
	for _, pair := range pairs {
		old, new := plainUUID(pair.Old.Text), plainUUID(pair.New.Text)
		switch {
		case r[old] == new:
			continue
		case r[old] == "" && r[new] == "":
			r[old], r[new] = new, old
			continue
		case r[new] == "":
			pair.Remark = "the old id was one that had been used before, and the new id is not"
		case r[old] == "":
			pair.Remark = "the new id is one that has been used before, and the old id was not"
		default:
			pair.Remark = "the new id is another of those that have been used before"
		}
		broken = append(broken, pair)
	}
	return broken
}

// tell adds a change, or the pair to one that is like it.
func (d *duet) tell(change Change, in *run, example comparedEffect) {
	about := example.topic
	change.Class, change.topic, change.Name, change.Span = about.class, about, example.title(), example.ID()
	change.Function = in.declared(in.functionOf(callAt(example.Node)))
	key := changeKey{topic: about, how: change.How}
	if about.class == Error {
		key.detail = change.Function.Name
	}
	if change.How == Values {
		d.altered[example.Node] = change.Differences
		key.detail += digits.ReplaceAllString(change.Differences[0].Path, "")
	}
	known := d.changes[key]
	if known == nil {
		known = &change
		known.shared, d.changes[key], d.Effects = true, known, append(d.Effects, known)
	}
	known.Pairs = appendPair(known.Pairs, d.pair)
	known.shared, d.changed = known.shared && example.shared, true
}

// settleChanges drops the work that merely fell to another scenario, and puts what matters most first.
func (c *comparer) settleChanges(reordered bool) {
	uneven, owned := map[topic]bool{}, map[topic]bool{}
	for key, gain := range c.surplus {
		uneven[key.topic] = uneven[key.topic] || gain != 0
	}
	for _, change := range c.Effects {
		// A cache spares reading, and never a write.
		cached := reordered && (change.Class == Query || change.Class == Request && strings.HasPrefix(change.Name, "GET "))
		owned[change.topic] = owned[change.topic] || !change.shared && !cached
	}
	c.Effects = slices.DeleteFunc(c.Effects, func(change *Change) bool {
		return change.How != Values && change.How != Order && !uneven[change.topic] && !owned[change.topic]
	})
	slices.SortStableFunc(c.Effects, func(a, b *Change) int {
		return cmp.Or(cmp.Compare(slices.Index(Classes(), a.Class), slices.Index(Classes(), b.Class)), cmp.Compare(len(b.Pairs), len(a.Pairs)))
	})
}
