package diagnose

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/rootline/rootline/trace"
)

// nearValues returns the few distinct values that most resemble a value which was not found, the closest first.
func (e *Engine) nearValues(scenarios []*trace.Scenario, value typedValue) ([]Occurrence, error) {
	const most = 5
	type candidate struct {
		Occurrence
		distance float64
	}
	var best []candidate
	letters := lettersAndDigits(value.text)
	walk := valueWalk{visit: func(w *valueWalk, v trace.Value) {
		if !isTextual(v) && v.Kind != trace.Number && v.Kind != trace.Time && v.Kind != trace.Symbol {
			return
		}
		distance := valueDistance(value.text, letters, v)
		if distance > 1 || len(best) == most && distance >= best[most-1].distance ||
			slices.ContainsFunc(best, func(c candidate) bool { return c.Value.Text == v.Text }) {
			return
		}
		best = append(best, candidate{w.occurrence(v).detached(), distance})
		slices.SortStableFunc(best, func(a, b candidate) int { return cmp.Compare(a.distance, b.distance) })
		best = best[:min(len(best), most)]
	}}
	for _, s := range scenarios {
		tree, err := e.recording.Tree(s.ID)
		if err != nil {
			return nil, err
		}
		for n := range tree.All() {
			walk.span(n)
		}
	}
	var near []Occurrence
	for _, c := range best {
		near = append(near, c.Occurrence)
	}
	return near, nil
}

// lettersAndDigits returns a text in lower case with only its letters and digits, for a loose comparison.
func lettersAndDigits(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}

// valueDistance measures how unlike a value is to a text, whose [lettersAndDigits] are given too. It is 0 if they differ only in form, and
// above 1 if the value is not worth offering as a near match.
func valueDistance(text, letters string, v trace.Value) float64 {
	const shortestPart, longestEdited = 3, 100
	other := lettersAndDigits(v.Text)
	if other == letters && letters != "" {
		return 0
	}
	distance := math.Inf(1)
	if v.Kind == trace.Number {
		a, errA := strconv.ParseFloat(text, 64)
		if b, errB := strconv.ParseFloat(v.Text, 64); errA == nil && errB == nil && !math.IsInf(a-b, 0) && !math.IsNaN(a-b) {
			// Within a tenth, or off by one.
			distance = math.Abs(a-b) / max(math.Abs(a)/10, 1)
		}
	}
	short, long := min(len(letters), len(other)), max(len(letters), len(other))
	if short < shortestPart {
		return distance
	}
	if strings.Contains(other, letters) || strings.Contains(letters, other) && 2*short >= long {
		distance = min(distance, 1-float64(short)/float64(long))
	}
	if allowed := long / 3; long <= longestEdited && long-short <= allowed {
		distance = min(distance, float64(editsBetween(letters, other))/(float64(allowed)+0.5))
	}
	return distance
}

// editsBetween is Levenshtein's distance, in bytes.
func editsBetween(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
