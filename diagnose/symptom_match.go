package diagnose

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/rootline/rootline/diagnose/rules"
	"github.com/rootline/rootline/trace"
)

const (
	// maxFitting bounds the scenarios that a symptom picks, and nearFit is how close to the best the others must come.
	maxFitting = 3
	nearFit    = 0.6
	// nameWeight is the weight of a term in a scenario's name or failure. findingWeight is the weight of having failed or having a
	// finding, relative to a term in the name of only one scenario.
	nameWeight    = 2
	findingWeight = 1.5
)

// Fit is a scenario that a symptom describes, with the symptom's terms that set it apart, the most telling first.
type Fit struct {
	Scenario *trace.Scenario
	Terms    []string
	score    float64
}

var (
	// A term is a value such as 19.99, SKU-12 or ada@example.com, or a word of a sentence or of an identifier.
	valuePattern = regexp.MustCompile(`[\pL\pN]+(?:[-_.,:@+][\pL\pN]+)+|\pL*\pN[\pL\pN]*`)
	wordPattern  = regexp.MustCompile(`\p{Lu}{2,}|\p{Lu}?\p{Ll}+|\p{Lo}+`)
	amount       = regexp.MustCompile(`^\d[\d,]*(\.\d+)?$`)
	ending       = regexp.MustCompile(`(?:ations?|ments?|ing|ie[sd]|e[sd]|[sey])$`)
	filler       = regexp.MustCompile(`^(the|and|for|but|not|was|were|are|has|had|have|with|that|this|from|when|then|they|them|their|` +
		`its|our|you|your|she|her|his|him|who|can|did|does|got|get|just|only|also|into|than|there|what|which|been|will|would|` +
		`should|still|test|self|please)$`)
)

func stem(word string) string {
	const shortest = 3
	if cut := ending.ReplaceAllString(word, ""); len(cut) >= shortest {
		word = cut
	}
	if n := len(word); n > shortest && word[n-1] == word[n-2] {
		word = word[:n-1]
	}
	return word
}

// terms calls found with each term of a text, as it is compared and as it was written.
func terms(text string, found func(term, written string)) {
	for _, value := range valuePattern.FindAllString(text, -1) {
		if !amount.MatchString(value) {
			found(strings.ToLower(value), value)
			continue
		}
		// A program has 19.90 as 19.9, or as 1990.
		plain := strings.ReplaceAll(value, ",", "")
		found(strings.ReplaceAll(plain, ".", ""), value)
		if strings.Contains(plain, ".") {
			found(strings.TrimSuffix(strings.TrimRight(plain, "0"), "."), value)
		}
	}
	for _, word := range wordPattern.FindAllString(text, -1) {
		if lower := strings.ToLower(word); len(lower) > 2 && !filler.MatchString(lower) {
			found(stem(lower), word)
		}
	}
}

// A symptomMatcher finds the terms of a user's symptom in texts. It caches its answers, as a recording repeats the same few texts.
type symptomMatcher struct {
	written map[string]string
	matches map[string][]string
}

func newSymptomMatcher(symptom string) *symptomMatcher {
	t := &symptomMatcher{written: map[string]string{}, matches: map[string][]string{}}
	terms(symptom, func(term, written string) { t.written[term] = written })
	return t
}

func (t *symptomMatcher) match(text string, weight float64, into map[string]float64) {
	const longest, maxCached = 500, 1 << 18
	text = text[:min(len(text), longest)]
	matched, known := t.matches[text]
	if !known {
		terms(text, func(term, _ string) {
			if t.written[term] != "" {
				matched = append(matched, term)
			}
		})
		if len(t.matches) < maxCached {
			t.matches[text] = matched
		}
	}
	for _, term := range matched {
		into[term] = max(into[term], weight)
	}
}

// termsOf returns the symptom's terms that a scenario has, with their weights.
func (t *symptomMatcher) termsOf(s *trace.Scenario, tree *trace.Tree) map[string]float64 {
	has := map[string]float64{}
	t.match(s.Name, nameWeight, has)
	for _, failure := range s.Failures {
		t.match(failure.Message, nameWeight, has)
	}
	for n := range tree.All() {
		t.match(n.Name(), 1, has)
		if n.HasError() {
			t.match(n.Error().Message, 1, has)
		}
		for _, v := range append(leaves(argsOf(n)), outputs(n)...) {
			t.match(v.Text, 1, has)
		}
	}
	return has
}

// Fitting returns the scenarios that best fit a symptom in a user's words. A term counts for more the fewer have it.
func (e *Engine) Fitting(symptom string) ([]Fit, error) {
	t, having := newSymptomMatcher(symptom), map[string]float64{}
	fits := make([]Fit, len(e.recording.Scenarios))
	has := make([]map[string]float64, len(fits))
	unusual, checker := make([]bool, len(fits)), rules.New(e.recording, e.Mute)
	for i, s := range e.recording.Scenarios {
		tree, err := e.recording.Tree(s.ID)
		if err != nil {
			return nil, err
		}
		fits[i].Scenario, has[i] = s, t.termsOf(s, tree)
		unusual[i] = s.Outcome.HasFailure() || len(checker.Check(asFailed(s), tree)) > 0
		for term := range has[i] {
			having[term]++
		}
	}
	rarity := func(count float64) float64 { return math.Log((float64(len(fits)) + 1) / count) }
	for i := range fits {
		fit := &fits[i]
		for term, weight := range has[i] {
			fit.Terms, fit.score = append(fit.Terms, term), fit.score+weight*rarity(having[term])
		}
		slices.SortFunc(fit.Terms, func(a, b string) int { return cmp.Or(cmp.Compare(having[a], having[b]), cmp.Compare(a, b)) })
		var written []string
		for _, term := range fit.Terms {
			if !slices.Contains(written, t.written[term]) {
				written = append(written, t.written[term])
			}
		}
		fit.Terms = written
		if unusual[i] && fit.score > 0 {
			fit.score += findingWeight * nameWeight * rarity(1)
		}
	}
	// Of scenarios with equal scores, the latest is likeliest to be what was just reported.
	slices.Reverse(fits)
	slices.SortStableFunc(fits, func(a, b Fit) int { return cmp.Compare(math.Round(b.score*1e6), math.Round(a.score*1e6)) })
	n := 0
	for n < min(len(fits), maxFitting) && fits[n].score > 0 && fits[n].score >= nearFit*fits[0].score {
		n++
	}
	return fits[:n], nil
}

// valuesIn returns the values, such as numbers and IDs, that a symptom quotes.
func valuesIn(symptom string) (values []string) {
	terms(symptom, func(term, written string) {
		if valuePattern.MatchString(written) {
			values = append(values, term, written)
		}
	})
	return values
}
