package render

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
)

// NearestNames returns a sentence that offers the names most like a typed name that matched nothing. The sentence starts with a space.
func NearestNames(typed string, names []string) string {
	const most, longest = 5, 200
	type scored struct {
		name     string
		distance float64
	}
	typed = strings.ToLower(cut(typed, longest))
	var all []scored
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		name = cut(name, longest)
		all = append(all, scored{name, nameDistance(typed, strings.ToLower(name))})
	}
	if all == nil {
		return ""
	}
	slices.SortStableFunc(all, func(a, b scored) int { return cmp.Compare(a.distance, b.distance) })
	var near []string
	for _, s := range all[:min(len(all), most)] {
		// Beside a good match, a poor one is noise.
		if s.distance <= 2*all[0].distance+0.1 {
			near = append(near, strconv.Quote(s.name))
		}
	}
	return " The nearest: " + strings.Join(near, ", ") + "."
}

// nameDistance measures how unlike two names are, from 0 to 1, as the share of letters to change. Either name may have qualifiers that the
// other lacks, and the typed one may stop short.
func nameDistance(typed, name string) float64 {
	best := 1.0
	for _, ours := range nameEndings(typed) {
		for _, theirs := range nameEndings(name) {
			dropped := 0.05 * float64(len(typed)-len(ours)) / float64(len(typed))
			best = min(best, dropped+editDistance(ours, theirs))
			if len(theirs) > len(ours) {
				best = min(best, dropped+0.05+editDistance(ours, strings.ToValidUTF8(theirs[:len(ours)], "")))
			}
		}
	}
	return best
}

// editDistance returns the Levenshtein distance between two texts, as a share of the longer one.
func editDistance(a, b string) float64 {
	return float64(levenshtein.ComputeDistance(a, b)) / float64(max(len(a), len(b)))
}

// nameEndings returns the suffixes of a name that follow its last few punctuation marks, and then the whole name.
func nameEndings(name string) []string {
	const most, shortest = 5, 4
	var found []string
	for i := len(name) - shortest; i > 0 && len(found) < most; i-- {
		if before := rune(name[i-1]); before < unicode.MaxASCII && !unicode.IsLetter(before) && !unicode.IsDigit(before) {
			found = append(found, name[i:])
		}
	}
	if name == "" {
		return nil
	}
	return append(found, name)
}
