package diagnose

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/rootline/rootline/diagnose/rules"
	"github.com/rootline/rootline/trace"
)

const (
	// maxFitting bounds the scenarios that a symptom picks, and nearFit is how close to the best the others must come.
	maxFitting = 3
	nearFit    = 0.6
	// These are the weights of a term in a scenario's name or failure, in an effect, an error or a test's own code, and in any other call.
	// A large program's calls have most words somewhere.
	nameWeight, effectWeight, callWeight = 2, 1, 0.5
	// valueFactor is for a term that is a number or a code of three characters or more.
	valueFactor = 2
	// processFactor is for what a process did outside its tests and requests, which is mostly to start up.
	processFactor = 0.5
	// findingWeight is the weight of having failed or having a finding, relative to a term in the name of only one scenario. It at most
	// doubles a score.
	findingWeight = 1.5
	// manyWords is the length from which a symptom is likely to share one word with a scenario by chance.
	manyWords = 4
)

// SymptomFits is how a symptom in a user's words compares with the scenarios of a recording.
type SymptomFits struct {
	// Best has the scenarios that fit best, and is empty if none fits.
	Best []Fit
	// Matched and Unmatched have the symptom's values and words that were found in some scenario, and in none.
	Matched, Unmatched []string
	// Required has the ids, routes and statuses that the symptom names, if no scenario has them together. Missing has those among them
	// that no scenario has at all.
	Required, Missing []string
}

// Fit is a scenario that a symptom describes, with the symptom's terms that set it apart, the most telling first.
type Fit struct {
	Scenario *trace.Scenario
	Terms    []string
}

// A symptomMatcher finds the terms of a user's symptom in texts. It caches its answers, as a recording repeats the same few texts.
type symptomMatcher struct {
	symptom string
	written map[string]string
	matches map[string][]string
	ids     *ticketIDs
	http    *ticketRequests
}

func newSymptomMatcher(symptom string) *symptomMatcher {
	t := &symptomMatcher{
		symptom: symptom, written: map[string]string{}, matches: map[string][]string{},
		ids: parseTicketIDs(symptom), http: parseTicketRequests(symptom),
	}
	terms(symptom, func(term, written string) { t.written[term] = written })
	return t
}

// match finds the symptom's terms in a text, and raises the weight of each in into to at least the given weight.
func (t *symptomMatcher) match(text string, weight float64, into map[string]float64) {
	const longest, maxCached = 500, 1 << 18
	text = text[:min(len(text), longest)]
	matched, known := t.matches[text]
	if !known {
		terms(text, func(term, _ string) {
			if t.written[term] != "" {
				matched = append(matched, term)
			}
			t.ids.noteCode(term)
		})
		if len(t.matches) < maxCached {
			t.matches[text] = matched
		}
	}
	for _, term := range matched {
		into[term] = max(into[term], weight)
	}
}

// A scenarioMatch is what one scenario has of a symptom.
type scenarioMatch struct {
	scenario *trace.Scenario
	// weights has the symptom's terms that the scenario has.
	weights  map[string]float64
	ids      []idMatch
	requests []recordedRequest
	// isUnusual says that the scenario failed or has a finding.
	isUnusual bool
	// closeness says how exactly the scenario has the symptom's ids, routes and statuses, and required names those that it has.
	closeness closeness
	required  []string
	score     float64
}

// A closeness says how exactly a scenario has an id or a route. The closenesses for several of them add up.
type closeness int

const (
	lacking closeness = iota
	loose
	exact
)

// read finds the symptom's terms, ids and requests in a scenario.
func (t *symptomMatcher) read(recording *trace.Recording, s *trace.Scenario, tree *trace.Tree) *scenarioMatch {
	m := &scenarioMatch{scenario: s, weights: map[string]float64{}, ids: make([]idMatch, len(t.ids.named))}
	t.match(s.Name, nameWeight, m.weights)
	for _, failure := range s.Failures {
		t.match(failure.Message, nameWeight, m.weights)
	}
	for n := range tree.All() {
		weight := callWeight
		if n.Kind() != trace.Call || recording.Function(n.Function()).Test {
			weight = effectWeight
		}
		t.match(n.Name(), weight, m.weights)
		if n.HasError() {
			t.match(n.Error().Message, effectWeight, m.weights)
		}
		values := slices.Concat(n.Args(), n.Changed(), []trace.Field{{Value: n.Result()}, {Value: n.Attribute(trace.ResponseBody)}})
		for f := range (trace.Value{Items: values}).All() {
			if f.Value.Text != "" && f.Value.Kind != trace.Null && f.Value.Kind != trace.Unreadable {
				t.match(f.Value.Text, weight, m.weights)
			}
		}
		t.ids.read(n, values, m.ids)
		m.requests = t.http.appendRequest(m.requests, n)
	}
	return m
}

// Fitting returns the scenarios that best fit a symptom in a user's words. A scenario must have the ids, routes and statuses that the
// symptom names. Among those that do, a term counts for more the fewer scenarios have it.
func (e *Engine) Fitting(symptom string) (*SymptomFits, error) {
	t, having := newSymptomMatcher(symptom), map[string]int{}
	var all []*scenarioMatch
	ofKind := map[trace.ScenarioKind]int{}
	checker, slowness := rules.New(e.recording, e.Mute), e.slownessIn(symptom)
	for _, s := range e.recording.Scenarios {
		tree, err := e.recording.Tree(s.ID)
		if err != nil {
			return nil, err
		}
		m := t.read(e.recording, s, tree)
		t.match(slowness(s), nameWeight, m.weights)
		m.isUnusual = s.Outcome.HasFailure() || len(checker.Check(asFailed(s), tree)) > 0
		for term := range m.weights {
			having[term]++
		}
		all = append(all, m)
		ofKind[s.Kind]++
	}
	fits := &SymptomFits{}
	fits.Matched, fits.Unmatched = t.splitByMatch(having)
	eligible := t.withRequired(all, fits)
	eligible = slices.DeleteFunc(eligible, func(m *scenarioMatch) bool { return t.fitsByChance(m, having, ofKind[m.scenario.Kind]) })

	setScores(eligible, all)
	// Of scenarios with equal scores, the latest is likeliest to be what was just reported.
	slices.Reverse(eligible)
	slices.SortStableFunc(eligible, func(a, b *scenarioMatch) int { return cmp.Compare(math.Round(b.score*1e6), math.Round(a.score*1e6)) })
	for _, m := range eligible[:min(len(eligible), maxFitting)] {
		if m.score >= nearFit*eligible[0].score {
			fits.Best = append(fits.Best, Fit{m.scenario, t.tellingTerms(m, having)})
		}
	}
	return fits, nil
}

// setScores scores some scenarios among all. A term counts by how few scenarios have it with at least a given weight, so a word that all
// have somewhere still sets apart the one that has it in its name.
func setScores(eligible, all []*scenarioMatch) {
	type weighted struct {
		term   string
		weight float64
	}
	weights, having := []float64{callWeight, effectWeight, nameWeight}, map[weighted]int{}
	for _, m := range all {
		for term, most := range m.weights {
			for _, weight := range weights[:slices.Index(weights, most)+1] {
				having[weighted{term, weight}]++
			}
		}
	}
	rarity := func(count int) float64 { return math.Log(float64(len(all)+1) / float64(count)) }
	for _, m := range eligible {
		for term, most := range m.weights {
			var score float64
			for _, weight := range weights[:slices.Index(weights, most)+1] {
				score = max(score, weight*rarity(having[weighted{term, weight}]))
			}
			if len(term) > 2 && strings.ContainsAny(term, "0123456789") {
				score *= valueFactor
			}
			m.score += score
		}
		if m.isUnusual {
			m.score += min(m.score, findingWeight*nameWeight*rarity(1))
		}
		if m.scenario.Kind == trace.Program {
			m.score *= processFactor
		}
	}
}

// withRequired returns the scenarios that have the symptom's ids, routes and statuses most exactly. If none has them, it sets Required and
// Missing in fits.
func (t *symptomMatcher) withRequired(all []*scenarioMatch, fits *SymptomFits) (eligible []*scenarioMatch) {
	t.http.dropUnrelated(all)
	var best closeness
	for _, m := range all {
		if t.ids.admit(m) && t.http.admit(m) {
			eligible, best = append(eligible, m), max(best, m.closeness)
		}
	}
	if eligible == nil {
		ids, missingIDs := t.ids.required(all)
		requests, missingRequests := t.http.required(all)
		fits.Required, fits.Missing = append(ids, requests...), append(missingIDs, missingRequests...)
	}
	return slices.DeleteFunc(eligible, func(m *scenarioMatch) bool { return m.closeness < best })
}

// fitsByChance reports whether a scenario has too little of the symptom to be picked: nothing, only what all of its many peers have, or
// one word of many that is not in its name. peers counts the scenarios of its kind.
func (t *symptomMatcher) fitsByChance(m *scenarioMatch, having map[string]int, peers int) bool {
	if m.required != nil {
		return false
	}
	setsApart := peers <= maxFitting
	isTelling := len(m.weights) > 1 || len(t.written) < manyWords
	for term, weight := range m.weights {
		setsApart = setsApart || having[term] < peers
		isTelling = isTelling || weight == nameWeight || valuePattern.MatchString(t.written[term])
	}
	return len(m.weights) == 0 || !setsApart || !isTelling
}

// tellingTerms returns what a scenario has of the symptom, as the user wrote it: the ids, routes and statuses, and then the other
// terms, the rarest first.
func (t *symptomMatcher) tellingTerms(m *scenarioMatch, having map[string]int) []string {
	written, covered := slices.Clone(m.required), map[string]bool{}
	terms(strings.Join(m.required, " "), func(term, _ string) { covered[term] = true })
	for term := range m.weights {
		// The words within a value that matched, such as "example" in an address, add nothing to it.
		terms(t.written[term], func(part, written string) { covered[part] = covered[part] || written != t.written[term] })
	}
	byRarity := func(a, b string) int { return cmp.Or(cmp.Compare(having[a], having[b]), cmp.Compare(a, b)) }
	for _, term := range slices.SortedFunc(maps.Keys(m.weights), byRarity) {
		if !covered[term] && !slices.Contains(written, t.written[term]) {
			written = append(written, t.written[term])
		}
	}
	return written
}

// splitByMatch returns the symptom's values and then its words, apart by whether any scenario has them. The words within a value are
// not listed beside it.
func (t *symptomMatcher) splitByMatch(having map[string]int) (matched, unmatched []string) {
	isMatched := map[string]bool{}
	terms(t.symptom, func(term, written string) { isMatched[written] = isMatched[written] || having[term] > 0 })
	listed := map[string]bool{}
	list := func(_, written string) {
		switch lower := strings.ToLower(written); {
		case listed[lower]:
		case isMatched[written]:
			matched, listed[lower] = append(matched, written), true
		default:
			unmatched, listed[lower] = append(unmatched, written), true
		}
	}
	for _, value := range valuePattern.FindAllString(t.symptom, -1) {
		list("", value)
	}
	terms(valuePattern.ReplaceAllString(t.symptom, " "), list)
	return matched, unmatched
}
