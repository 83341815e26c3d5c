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

// Change is one way in which effects differ. Its details come from the first of its pairs.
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
	// Span is an example of the effects, and Function, which may be nil, made it. For Went and Fewer, both are the old recording's.
	Span     trace.SpanID
	Function *trace.Function
	Pairs    []Pair

	group group
	// shared says that none of the effects belongs to one scenario in particular.
	shared bool
}

// A surplusKey identifies effects with the same group and values in any scenario, so that work which only moved between scenarios cancels
// out.
type surplusKey struct {
	group     group
	signature string
}

// A changeKey identifies a [Change], so that the same change in several pairs of scenarios is reported once.
type changeKey struct {
	group  group
	how    How
	detail string
}

// compareEffects matches the effects of the pair's two runs, and records each change in their values, number or order. It returns the
// number of the new run's effects by class.
func (d *pairComparison) compareEffects() map[Class]int {
	old, new := d.effectsOf(d.old), d.effectsOf(d.new)
	d.old.effectSet, d.new.effectSet = old, new
	counts := map[Class]int{}
	var matches []match
	for _, about := range new.groups {
		counts[about.class] += len(new.effects[about])
		matches = append(matches, d.compareGroup(about, old.effects[about], new.effects[about])...)
	}
	for _, about := range old.groups {
		if new.effects[about] == nil {
			d.compareGroup(about, old.effects[about], nil)
		}
	}
	d.compareOrder(matches)
	d.compareOrderAcrossThreads(matches)
	d.checkMatches(matches)
	return counts
}

// compareEffectValues compares the values of the differ's two effects, and returns the differ.
func (f *differ) compareEffectValues() *differ {
	old, new := f.oldEffect, f.newEffect
	f.compare(old.values, new.values)
	if old.answered && new.answered {
		f.compare([]trace.Field{field("status", old.Result())}, []trace.Field{field("status", new.Result())})
	}
	return f
}

// matchEffects pairs the old and the new effects of one group that are alike.
func (d *pairComparison) matchEffects(olds, news []comparedEffect) matching {
	fits := func(i, j int) bool { return d.effectDiffer(olds[i], news[j], 1).compareEffectValues().found == nil }
	m := newMatching(len(olds), len(news))
	// Among many effects that are alike, the unmatched ones should be those that another function made.
	oldMaker := func(i int) *functionPair { return d.old.makerOf(olds[i]) }
	newMaker := func(j int) *functionPair { return d.new.makerOf(news[j]) }
	m.matchPrefix(func(i, j int) bool { return (len(olds) == len(news) || oldMaker(i) == newMaker(j)) && fits(i, j) })
	matchBy(m, oldMaker, newMaker, fits)
	matchBy(m, func(i int) string { return d.old.signature(olds[i].values) },
		func(j int) string { return d.new.signature(news[j].values) }, fits)
	m.matchAnyOrder(fits)
	return m
}

// compareGroup adds the changes among one group's effects, and returns the effects that both runs have alike.
func (d *pairComparison) compareGroup(about group, olds, news []comparedEffect) (matches []match) {
	m := d.matchEffects(olds, news)
	if d.learning != nil {
		// Two runs of the same code differ by noise alone.
		m.matchAnyOrder(nil)
	}
	for j, i := range m.oldOf {
		if i != unmatched {
			matches = append(matches, match{olds[i], news[j]})
		}
	}
	removed, added := unmatchedIn(m.newOf), unmatchedIn(m.oldOf)
	if removed == nil && added == nil {
		return matches
	}
	if !d.varies(d.pair, countAspect, about) {
		d.addUnmatched(about, olds, news, m)
	} else if !d.areRepeats(olds, news, removed, added) {
		example := slices.Concat(news, olds)[0]
		d.addUncompared(d.pair, omission{Varies, ""}, &example)
		d.incomplete = true
	}
	return matches
}

// addUnmatched adds the changes for a group's unmatched effects: changed values for as many as both runs have, and a changed count for
// the rest.
func (d *pairComparison) addUnmatched(about group, olds, news []comparedEffect, m matching) {
	removed, added := unmatchedIn(m.newOf), unmatchedIn(m.oldOf)
	for _, i := range removed {
		d.old.markChanged(olds[i].Node)
	}
	for _, j := range added {
		d.new.markChanged(news[j].Node)
	}
	both := min(len(removed), len(added))
	for k := range both {
		// Matching gives up on an effect after some tries, so two that are left over may still be alike.
		if found := d.effectDiffer(olds[removed[k]], news[added[k]], maxDifferences).compareEffectValues().found; found != nil {
			d.addChange(Change{How: Values, Old: len(olds), New: len(news), Differences: found}, d.new, news[added[k]])
		} else {
			d.checkMatches([]match{{olds[removed[k]], news[added[k]]}})
		}
	}
	if len(olds) == len(news) {
		return
	}
	change, gain := Change{How: More, Old: len(olds), New: len(news)}, len(news)-len(olds)
	in, all, surplus := d.new, news, added[both:]
	if gain < 0 {
		change.How, in, all, surplus = Fewer, d.old, olds, removed[both:]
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
	d.addChange(change, in, example)
}

// makerOf returns the function that made an effect, or nil if only one recording ran that function.
func (r *run) makerOf(e comparedEffect) *functionPair {
	if call := callAt(e.Node); call.Valid() {
		return r.functionPairs[call.Function()]
	}
	return nil
}

// areRepeats reports whether each unmatched effect is like some effect of the other run, as the rounds of a poll are.
func (d *pairComparison) areRepeats(olds, news []comparedEffect, removed, added []int) bool {
	fit := func(old, new comparedEffect) bool {
		return d.effectDiffer(old, new, 1).compareEffectValues().found == nil
	}
	tried := func(all []comparedEffect) []comparedEffect { return all[:min(len(all), maxTried)] }
	return !slices.ContainsFunc(removed, func(i int) bool {
		return !slices.ContainsFunc(tried(news), func(new comparedEffect) bool { return fit(olds[i], new) })
	}) && !slices.ContainsFunc(added, func(j int) bool {
		return !slices.ContainsFunc(tried(olds), func(old comparedEffect) bool { return fit(old, news[j]) })
	})
}

// checkMatches looks in matched effects for values that could not be compared, and for generated ids that the two runs reuse
// differently.
func (d *pairComparison) checkMatches(matches []match) {
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(a.new.Start(), b.new.Start()) })
	partners := map[[2]trace.Node]renaming{}
	for _, m := range matches {
		f := d.effectDiffer(m.old, m.new, maxDifferences).compareEffectValues()
		d.guessed = d.guessed || f.guessed
		for _, why := range f.omissions {
			d.addUncompared(d.pair, why, &m.new)
			d.incomplete = true
		}
		tasks := [2]trace.Node{d.old.taskOf(m.old.Node), d.new.taskOf(m.new.Node)}
		if partners[tasks] == nil {
			partners[tasks] = renaming{}
		}
		if broken := partners[tasks].add(f.renamed); broken != nil && !d.varies(d.pair, sharingAspect, m.new.group) {
			d.old.markChanged(m.old.Node)
			d.new.markChanged(m.new.Node)
			n := len(d.new.effectSet.effects[m.new.group])
			d.addChange(Change{How: Values, Old: n, New: n, Differences: broken}, d.new, m.new)
		}
		if d.learning != nil {
			f = d.effectDiffer(m.old, m.new, 1)
			f.isLearning = true
			f.compareEffectValues()
		}
	}
}

// A renaming maps each generated UUID of either run to the UUID that stands in its place in the other run.
type renaming map[string]string

// add records pairs of UUIDs that stand in each other's place. It returns the pairs that contradict an earlier pair, as when a retry draws
// a new key.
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

// addChange completes a change from an example and adds it. If an earlier pair had the same change, only this pair is added to that.
func (d *pairComparison) addChange(change Change, in *run, example comparedEffect) {
	about := example.group
	change.Class, change.group, change.Name, change.Span = about.class, about, example.title(), example.ID()
	change.Function = in.declaredFunction(in.functionOf(callAt(example.Node)))
	key := changeKey{group: about, how: change.How}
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

// finishChanges drops the changes for work that merely moved to another scenario, and puts what matters most first.
func (c *comparer) finishChanges(reordered bool) {
	uneven, owned := map[group]bool{}, map[group]bool{}
	for key, gain := range c.surplus {
		uneven[key.group] = uneven[key.group] || gain != 0
	}
	for _, change := range c.Effects {
		// A cache spares reading, and never a write.
		cached := reordered && (change.Class == Query || change.Class == Request && strings.HasPrefix(change.Name, "GET "))
		owned[change.group] = owned[change.group] || !change.shared && !cached
	}
	c.Effects = slices.DeleteFunc(c.Effects, func(change *Change) bool {
		return change.How != Values && change.How != Order && !uneven[change.group] && !owned[change.group]
	})
	slices.SortStableFunc(c.Effects, func(a, b *Change) int {
		return cmp.Or(cmp.Compare(slices.Index(Classes(), a.Class), slices.Index(Classes(), b.Class)), cmp.Compare(len(b.Pairs), len(a.Pairs)))
	})
}
