package diagnose

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/rootline/rootline/trace"
)

var namePart = regexp.MustCompile(`[A-Z]?[a-z]{3,}|[A-Z]{3,}`)

// stemsOf returns the starts of the words in some names, in lower case, so that "counters" and "ErrorCount" share one.
func stemsOf(names ...string) map[string]bool {
	const length = 5
	stems := map[string]bool{}
	for _, name := range names {
		for _, word := range namePart.FindAllString(name, -1) {
			word = strings.TrimSuffix(strings.ToLower(word), "s")
			stems[word[:min(len(word), length)]] = true
		}
	}
	return stems
}

// subjectNames returns what the failure is about: the names on the line of the failed check, and those under which the chain's values
// were seen.
func (c *analysis) subjectNames() []string {
	names := slices.Clone(c.check.words)
	for _, step := range c.Chain {
		if key := NameKey(step.At.Name); key != "" && !slices.Contains(genericNames, key) {
			names = append(names, step.At.Name)
		}
	}
	return names
}

// sharedWords says how much each function's name has in common with the scenario's name, the symptom and [analysis.subjectNames], from 0
// to 1. A word counts for more the fewer of the functions have it.
func (c *analysis) sharedWords(records []trace.Coverage) map[trace.FunctionID]float64 {
	wanted := stemsOf(append(c.subjectNames(), c.Subject.Name[lastDot(c.Subject.Name):], c.engine.Symptom)...)
	having := map[string][]trace.FunctionID{}
	for _, record := range records {
		f := c.recording.Function(record.Function)
		for stem := range stemsOf(f.Short) {
			if wanted[stem] {
				having[stem] = append(having[stem], f.ID)
			}
		}
	}
	shares := map[trace.FunctionID]float64{}
	for _, functions := range having {
		rarity := math.Log(float64(len(records)+1)/float64(len(functions))) / math.Log(float64(len(records)+1))
		for _, id := range functions {
			shares[id] = max(shares[id], rarity)
		}
	}
	return shares
}

// linesNaming returns those of some lines of a function that have a word of [analysis.subjectNames] which few of them have.
func (c *analysis) linesNaming(f *trace.Function, lines []int) (naming []int) {
	source := c.recording.Source(f.ID)
	having, wanted := map[string][]int{}, stemsOf(c.subjectNames()...)
	for _, line := range lines {
		for stem := range stemsOf(source.At(line)) {
			if wanted[stem] {
				having[stem] = append(having[stem], line)
			}
		}
	}
	const few = 3
	for _, some := range having {
		if len(some) <= few {
			naming = append(naming, some...)
		}
	}
	slices.Sort(naming)
	return naming
}

// sharesStem reports whether a name has a word with one of some stems.
func sharesStem(stems map[string]bool, name string) bool {
	for stem := range stemsOf(name) {
		if stems[stem] {
			return true
		}
	}
	return false
}
