package compare

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rootline/rootline/trace"
)

// Difference is a part of a value that differs. A side that lacks the part has the zero Value.
type Difference struct {
	// Path leads to the part, as in "body.lines[0].quantity".
	Path     string
	Old, New trace.Value
	// Remark says why two values that look alike are a change, where that is so.
	Remark string
}

// maxDifferences bounds the differences that are kept of two values.
const maxDifferences = 4

// A differ gathers the differences of two values.
type differ struct {
	*pairComparison
	// strict is for effects, which decide the verdict. The values of calls only explain a change, so there a field that only one
	// record has, and whatever may be noise or could not be read, is passed over.
	strict               bool
	oldEffect, newEffect comparedEffect
	clock                clock
	// isLearning says that both values are from the old code, so that each difference is noted as noise.
	isLearning bool
	// digested says that a digest stands for what is missing from the values.
	digested  bool
	most      int
	found     []Difference
	omissions []omission
	// excused counts the hunks that were taken for noise, and guessed says that one was only presumed to be.
	excused int
	guessed bool
	// renamed has the generated UUIDs that stand in each other's place.
	renamed []Difference
}

// callDiffer returns a differ for the values of calls, which may have been read at any time in the scenario.
func (d *pairComparison) callDiffer(most int) *differ {
	old, new := d.pair.Old, d.pair.New
	return &differ{pairComparison: d, most: most, clock: newClock(d.Old, d.New, old.Start, d.old.endOf(old), new.Start, d.new.endOf(new))}
}

// callDifferences returns up to maxDifferences differences between two lists of a call's values, by the loose rules for calls.
func (d *pairComparison) callDifferences(old, new []trace.Field) []Difference {
	return d.callDiffer(maxDifferences).compare(old, new).found
}

// callValuesAlike reports whether two lists of a call's values have no difference, by the loose rules for calls.
func (d *pairComparison) callValuesAlike(old, new []trace.Field) bool {
	return d.callDiffer(1).compare(old, new).found == nil
}

// effectDiffer returns a strict differ for two effects, which stops after so many differences.
func (d *pairComparison) effectDiffer(old, new comparedEffect, most int) *differ {
	oldEnd, newEnd := max(old.Start(), old.End()), max(new.Start(), new.End())
	return &differ{
		pairComparison: d, strict: true, oldEffect: old, newEffect: new, most: most,
		clock: newClock(d.Old, d.New, d.pair.Old.Start, oldEnd, d.pair.New.Start, newEnd),
	}
}

// compare compares two lists of fields by name, and returns the differ, whose found then has the differences.
func (f *differ) compare(old, new []trace.Field) *differ {
	f.compareFields(nil, trace.Value{Items: old}, trace.Value{Items: new})
	return f
}

// dryRun returns a copy of the differ that tells whether two values fit, and notes nothing.
func (f *differ) dryRun() *differ {
	dryRun := *f
	dryRun.most, dryRun.isLearning, dryRun.found, dryRun.omissions, dryRun.renamed = 1, false, nil, nil, nil
	return &dryRun
}

// A step is the last element of a path into the old value, as a field name or an index, and links to the step before. The path is formatted
// only for a difference.
type step struct {
	before *step
	name   string
	index  int
}

func (s *step) String() string {
	switch {
	case s == nil:
		return ""
	case s.name == "":
		return fmt.Sprintf("%s[%d]", s.before.String(), s.index)
	}
	return strings.TrimPrefix(s.before.String()+"."+strings.Trim(s.name, `"`), ".")
}

// placeOf returns the key under which the repeat's noise is kept for a value of the old effect.
func (f *differ) placeOf(at *step) place {
	return place{f.oldEffect.ID(), f.oldEffect.group.class, at.String()}
}

// add records a difference at a path, unless the differ has as many as it keeps.
func (f *differ) add(at *step, old, new trace.Value) {
	if len(f.found) < f.most {
		f.found = append(f.found, Difference{Path: at.String(), Old: displayed(old), New: displayed(new)})
	}
}

// displayed replaces a digest with a description for a reader.
func displayed(v trace.Value) trace.Value {
	if v.Kind == digestedKind {
		return trace.Value{Kind: trace.Symbol, Text: fmt.Sprintf("%d bytes with the digest %s", v.More, v.Text)}
	}
	return v
}

// noteOmission notes that a value of an effect could not be compared.
func (f *differ) noteOmission(at *step, reason Reason) {
	if f.strict && len(f.omissions) < maxDifferences && (reason != NotRecorded || !f.digested) {
		f.omissions = append(f.omissions, omission{reason, at.String()})
	}
}

// addStructure records a difference in the kind, the length or the fields of two values. If the repeat differs at the path noted too, it
// records an omission instead. While learning from the repeat, it only marks that path as varying.
func (f *differ) addStructure(noted, at *step, old, new trace.Value) {
	switch {
	case f.isLearning:
		f.learning.structures[f.placeOf(noted)] = true
	case f.strict && f.repeat != nil && f.repeat.structures[f.placeOf(noted)]:
		f.noteOmission(at, Varies)
	default:
		f.add(at, old, new)
	}
}

// unreadable reports whether a value's content is unknown, because it was elided, could not be read or is opaque.
func unreadable(v trace.Value) bool {
	return v.Kind == trace.Elided || v.Kind == trace.Unreadable || v.Kind == trace.Opaque
}

// isPath reports whether a value is an absolute path that is kept as a list of its parts.
func isPath(v trace.Value) bool {
	return v.Kind == trace.List && len(v.Items) > 1 && v.Items[0].Value.Text == "/" && strings.Contains(v.Type, "Path")
}

// asText turns a secret and a path into the texts that they stand for.
func asText(v trace.Value) trace.Value {
	if v.Kind == trace.Secret {
		return trace.Text(trace.SecretLabel(v.Text))
	}
	if !isPath(v) {
		return v
	}
	var text strings.Builder
	for _, part := range v.Items[1:] {
		text.WriteString("/" + part.Value.Text)
	}
	return trace.Text(text.String())
}

// compareValues records the differences between two values of any kind, and the parts that could not be compared.
func (f *differ) compareValues(at *step, old, new trace.Value) {
	switch a, b := asText(old), asText(new); {
	case len(f.found) >= f.most:
	case old.Kind == trace.Null && new.Kind == trace.Opaque, old.Kind == trace.Opaque && new.Kind == trace.Null:
		// Whatever it is, it is not nothing.
		f.addStructure(at, at, old, new)
	case unreadable(old) || unreadable(new):
		f.noteOmission(at, NotRecorded)
	case !f.strict && (old.Kind == trace.Secret || new.Kind == trace.Secret) && old.Kind != new.Kind:
	case old.Kind == digestedKind || new.Kind == digestedKind:
		f.compareDigests(at, old, new)
	case a.Kind != b.Kind, a.Kind == trace.ErrorValue && a.Type != b.Type:
		f.addStructure(at, at, old, new)
	case a.Kind == trace.Record:
		f.compareFields(at, old, new)
	case a.Kind == trace.Map, a.Kind == trace.List, a.Kind == trace.Tuple:
		f.compareContainers(at, old, new)
	case a.Kind == trace.Null:
	case a.Kind == trace.ErrorValue && f.normalizeMessage(a.Text) == f.normalizeMessage(b.Text):
		if f.strict && sortListings(setListing, a.Text) != sortListings(setListing, b.Text) {
			f.noteReordered(at)
		}
	case !f.sameText(at, a, b):
		f.add(at, old, new)
	}
}

// compareDigests compares two payload parts of which at least one was too large to keep, by their previews and their digests.
func (f *differ) compareDigests(at *step, old, new trace.Value) {
	if old.Kind != new.Kind {
		// One recording may have kept more than the other. The part has changed if it has also shrunk or grown much.
		if kept := len(old.String()) + len(new.String()); 2*kept < max(old.More, new.More) {
			f.addStructure(at, at, old, new)
		} else {
			f.noteOmission(at, NotRecorded)
		}
		return
	}
	a, b := trace.Digest(old.Text), trace.Digest(new.Text)
	if a == b {
		return
	}
	found, excused := len(f.found), f.excused+len(f.omissions)
	f.digested = true
	f.compareValues(at, old.Items[0].Value, new.Items[0].Value)
	f.digested = false
	switch whole := (&step{before: at, name: "digest"}); {
	case len(f.found) > found:
	case !a.Comparable(b):
		f.noteOmission(at, OtherKey)
	case f.repeat == nil && !f.isLearning && f.excused+len(f.omissions) > excused:
		// The start has noise, so the rest may differ by noise alone.
		f.noteOmission(at, MayBeGenerated)
	default:
		f.addStructure(whole, at, old, new)
	}
}

// sameText reports whether two texts differ by nothing that is known to be a change.
func (f *differ) sameText(at *step, old, new trace.Value) bool {
	cut := old.More != 0 || new.More != 0
	if cut {
		f.noteOmission(at, NotRecorded)
	}
	if old.Text == new.Text {
		return !f.strict || old.More == new.More || old.More == trace.Unknown || new.More == trace.Unknown || f.digested
	}
	if !f.strict && (isMaskedFormOf(old.Text, new.Text) || isMaskedFormOf(new.Text, old.Text)) {
		return true
	}
	for _, h := range hunks(old.Text, new.Text) {
		// The cut may have torn a UUID or a time, which can then not be known for one.
		const torn = 36
		if old.More != 0 && h.old.to > max(len(old.Text)-torn, 1) || new.More != 0 && h.new.to > max(len(new.Text)-torn, 1) {
			break
		}
		if !f.excuses(at, h) {
			return false
		}
	}
	return true
}

// excuses reports whether a hunk may be passed over as no known change, by its grade and by the repeat. It records an omission for a hunk
// that is in doubt. While learning from the repeat, it notes the hunk as noise.
func (f *differ) excuses(at *step, h hunk) bool {
	g := f.gradeHunk(at.name, h)
	switch {
	case !f.strict:
		return g < changed
	case f.isLearning:
		// Two labels of one secret do not vary. Nor is a time noted that the clock explains, so that the new run's must follow the clock too.
		isTime := h.shape == momentShape || isNumber(h.old.text()) && len(h.old.text()) >= len("1000000000")
		if g == clockDerived {
			f.learning.times[timePlace{f.placeOf(at), h.old.from}] = true
		} else if g != noise && g != unknown || !isTime && h.shape != secretShape {
			f.learning.addHunk(f.placeOf(at), h)
		}
		return true
	case f.repeat != nil && g == clockDerived:
		g = noise
		if f.repeat.isFixed(f.placeOf(at), h) {
			g = changed
		}
	case f.repeat != nil && g != noise && g != unknown && g != contradicted:
		g = changed
		if f.repeat.covers(f.placeOf(at), h) {
			g = noise
		}
	}
	switch g {
	case clockDerived, presumed:
		f.guessed = true
	case doubtful:
		f.noteOmission(at, MayBeGenerated)
	case unknown:
		f.noteOmission(at, OtherKey)
	case changed, contradicted:
		return false
	}
	if a, b := plainUUID(h.old.text()), plainUUID(h.new.text()); isDrawnUUID(a) && isDrawnUUID(b) {
		f.renamed = append(f.renamed, Difference{Path: at.String(), Old: trace.Text(h.old.text()), New: trace.Text(h.new.text())})
	}
	if h.shape != secretShape || g != noise {
		f.excused++
	}
	return true
}

// compareItem compares two items of containers. It builds no path for scalars that are plainly equal.
func (f *differ) compareItem(within *step, index int, old, new trace.Field) {
	a, b := &old.Value, &new.Value
	if a.Kind != b.Kind || a.Text != b.Text || a.Type != b.Type ||
		a.Items != nil || b.Items != nil || a.More != 0 || b.More != 0 || unreadable(*a) {
		f.compareValues(&step{within, old.Name, index}, *a, *b)
	}
}

// compareFields compares two records or maps, whose items are paired by name.
func (f *differ) compareFields(at *step, old, new trace.Value) {
	whole := old.More == 0 && new.More == 0
	if !whole {
		f.noteOmission(at, NotRecorded)
	}
	if slices.EqualFunc(old.Items, new.Items, func(a, b trace.Field) bool { return a.Name == b.Name }) {
		for i, item := range new.Items {
			f.compareItem(at, i, old.Items[i], item)
		}
		return
	}
	m := newMatching(len(old.Items), len(new.Items))
	matchBy(m, func(i int) string { return old.Items[i].Name }, func(j int) string { return new.Items[j].Name }, nil)
	// A JSON object may have ids for names.
	sameName := func(f *differ, i, j int) bool {
		return f.sameText(&step{&step{at, old.Items[i].Name, i}, "(name)", 0}, trace.Text(old.Items[i].Name), trace.Text(new.Items[j].Name))
	}
	m.matchAnyOrder(func(i, j int) bool { return sameName(f.dryRun(), i, j) })
	if f.isLearning && len(old.Items) == len(new.Items) {
		m.matchAnyOrder(nil)
	}
	counts := whole && (f.strict || old.Kind == trace.Map)
	for j, i := range m.oldOf {
		if i != unmatched {
			sameName(f, i, j)
			f.compareValues(&step{at, old.Items[i].Name, i}, old.Items[i].Value, new.Items[j].Value)
		} else if next := (&step{at, new.Items[j].Name, j}); counts {
			f.addStructure(next, next, trace.Value{}, new.Items[j].Value)
		}
	}
	for _, i := range unmatchedIn(m.newOf) {
		if next := (&step{at, old.Items[i].Name, i}); counts {
			f.addStructure(next, next, old.Items[i].Value, trace.Value{})
		}
	}
}

// unorderedSet matches the types of sets whose order is a matter of chance, and not a QuerySet or a TreeSet.
var unorderedSet = regexp.MustCompile(`(?:^|[.$])(?:set|frozenset|Set|HashSet|SetN|Set12|KeySet|KeySetView|UnmodifiableSet)(?:$|[\[<])`)

// compareContainers compares two lists, tuples or maps. The order of a list does not count where it is known to be chance.
func (f *differ) compareContainers(at *step, old, new trace.Value) {
	sized := old.More != trace.Unknown && new.More != trace.Unknown
	if sized && len(old.Items)+old.More != len(new.Items)+new.More {
		f.addStructure(at, at, old, new)
		return
	}
	if old.Kind == trace.Map {
		f.compareFields(at, old, new)
		return
	}
	if old.More != 0 || new.More != 0 {
		f.noteOmission(at, NotRecorded)
	}
	m := newMatching(len(old.Items), len(new.Items))
	isSet := unorderedSet.MatchString(new.Type) || !f.strict && strings.Contains(strings.ToLower(new.Type), "set")
	hasNoOrder := isSet || f.strict && f.repeat != nil && f.repeat.structures[f.placeOfOrder(at)]
	mayPermute := old.Kind == trace.List && len(old.Items) > 1 && (hasNoOrder || f.isLearning || f.concurrent())
	if mayPermute {
		f.matchItems(at, m, old.Items, new.Items)
	}
	switch isPermuted := mayPermute && unmatchedIn(m.oldOf) == nil; {
	case isSet && new.More != 0:
		// Of a long set, each run shows other items.
		return
	case !isPermuted:
		m = newMatching(len(old.Items), len(new.Items))
		m.matchAnyOrder(nil)
	case !isSet && !slices.IsSorted(m.oldOf):
		f.noteReordered(at)
	}
	for j, i := range m.oldOf {
		if i != unmatched {
			f.compareItem(at, i, old.Items[i], new.Items[j])
		}
	}
}

// placeOfOrder returns the key under which the repeat notes that the order of a value's items varies.
func (f *differ) placeOfOrder(at *step) place { return f.placeOf(&step{before: at, name: "(order)"}) }

// noteReordered notes that a value has the same items in another order, which may be chance. Only a repeat can show that it is.
func (f *differ) noteReordered(at *step) {
	switch {
	case f.isLearning:
		f.learning.structures[f.placeOfOrder(at)] = true
	case f.repeat == nil:
		f.guessed = true
	case f.strict && !f.repeat.structures[f.placeOfOrder(at)]:
		f.noteOmission(at, Reordered)
	}
}

// matchItems pairs the items of two lists that fit, in any order.
func (f *differ) matchItems(at *step, m matching, old, new []trace.Field) {
	fits := func(i, j int) bool {
		dryRun := f.dryRun()
		dryRun.compareItem(at, i, old[i], new[j])
		return dryRun.found == nil
	}
	m.matchPrefix(fits)
	matchBy(m, func(i int) string { return f.old.signature(old[i : i+1]) }, func(j int) string { return f.new.signature(new[j : j+1]) }, fits)
	m.matchAnyOrder(fits)
}

// signature returns a text that is nearly always equal for values that are alike, and seldom otherwise.
func (r *run) signature(fields []trace.Field) string { return signature(fields, r.knownIDs()) }

// signature returns a key for matching values: their short scalars, sorted, with the given ids and other likely noise blanked.
func signature(fields []trace.Field, ids map[string]bool) string {
	const longest = 256
	var leaves []string
	for f := range (trace.Value{Items: fields}).All() {
		if v := f.Value; v.Text != "" && len(v.Text) <= longest && !unreadable(v) && v.Kind != trace.Secret {
			leaves = append(leaves, withoutNoise(v.Text, ids))
		}
	}
	slices.Sort(leaves)
	return strings.Join(leaves, "\x00")
}

func field(name string, v trace.Value) trace.Field { return trace.Field{Name: name, Value: v} }

var (
	digits      = regexp.MustCompile(`\d+`)
	messageWord = regexp.MustCompile(`[\pL\w+/=-]+`)
	// setListing matches a set or a map in a message, and listing also a list, which may have been made from one.
	setListing = regexp.MustCompile(`\{[^{}]*\}`)
	listing    = regexp.MustCompile(setListing.String() + `|\[[^\[\]]*\]|\w+(?:, \w+)+`)
)

// sortListings returns a message with the items of each match of a pattern in order.
func sortListings(pattern *regexp.Regexp, message string) string {
	return pattern.ReplaceAllStringFunc(message, func(list string) string {
		items := strings.Split(strings.Trim(list, "{}[]"), ", ")
		slices.Sort(items)
		return strings.Join(items, ", ")
	})
}

// normalizeMessage returns an error's message with the items of each list in order, as it may list a set. For a call it leaves out
// generated names too, and numbers, which are as often those of rows, lines and connections.
func (f *differ) normalizeMessage(message string) string {
	sorted := func(text string) string {
		words := messageWord.FindAllString(text, -1)
		slices.Sort(words)
		return strings.Join(words, " ")
	}
	if f.strict {
		return sortListings(listing, message)
	}
	plain := messageWord.ReplaceAllStringFunc(withoutSecretLabels(message), func(w string) string {
		if isToken(w) || looksRandom(w) {
			return ""
		}
		return digits.ReplaceAllString(w, "")
	})
	return sorted(plain)
}

// errorValue returns an error as a value, and a Null for no error.
func errorValue(e *trace.Error) trace.Value {
	if e == nil {
		return trace.Value{Kind: trace.Null, Text: "none"}
	}
	return trace.Value{Kind: trace.ErrorValue, Type: e.Type, Text: e.Message}
}
