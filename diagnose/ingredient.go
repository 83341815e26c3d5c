package diagnose

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/rootline/rootline/trace"
)

const (
	// ingredientDepth is how many makers deep ingredients are followed.
	ingredientDepth = 3
	// mostIngredients bounds those of one value, and mostAtHand the values among which they are looked for.
	mostIngredients = 4
	mostAtHand      = 200
	// mostHandovers bounds the walk back from an ingredient, which recursion can make long.
	mostHandovers = 1000
)

// Tie is what an ingredient has to do with a value.
type Tie string

// The ties.
const (
	// TiePart is an ingredient whose text is in the value's, and TieWhole one that has the value in it.
	TiePart  Tie = "part"
	TieWhole Tie = "whole"
	// TieAlike differs only in case, spaces or punctuation, or in being a number.
	TieAlike Tie = "alike"
	// TieOperand is one of two numbers whose sum, difference or product equals the value.
	TieOperand Tie = "operand"
	// TieAtHand is one that the maker had, where none has a closer tie.
	TieAtHand Tie = "at hand"
)

// CandidateInput is a value that the maker of another had before it.
type CandidateInput struct {
	Occurrence
	Tie Tie
	// Equation is set for an operand, as in "899 × 2".
	Equation string
	Origin   Origin
	// CandidateInputs are this one's own.
	CandidateInputs []CandidateInput
}

func (s *valueStory) ingredients(o Origin, value typedValue, depth int) []CandidateInput {
	if !o.Maker.Valid() || depth == 0 || o.OriginKind != FromCall && o.OriginKind != FromArgument && o.OriginKind != FromHandler {
		return nil
	}
	atHand := s.atHand(o)
	found := tiedByText(atHand, value.text)
	if operands := tiedByArithmetic(atHand, value.text); operands != nil && !value.textOnly {
		found = operands
	}
	if found == nil && depth == ingredientDepth {
		for _, one := range s.onTheLineFirst(atHand, o) {
			found = append(found, CandidateInput{Occurrence: one, Tie: TieAtHand})
		}
	}
	found = found[:min(len(found), mostIngredients)]
	for i := range found {
		one := &found[i]
		own := typedValue{text: one.Value.Text, raw: one.Value.Text}
		if one.Origin = s.origin(s.walkBack(one.Occurrence, own)); one.Tie != TieAtHand {
			one.CandidateInputs = s.ingredients(one.Origin, own, depth-1)
		}
	}
	return found
}

// atHand returns the distinct scalars that a maker had: its arguments, the request that it served, and what its calls had given it.
func (s *valueStory) atHand(o Origin) []Occurrence {
	var found []Occurrence
	seen := map[string]bool{}
	var given bool
	walk := valueWalk{visit: func(w *valueWalk, v trace.Value) {
		isScalar := isTextual(v) || v.Kind == trace.Number || v.Kind == trace.Time
		isHeader := w.node.Kind() != trace.Call && w.steps[0].name == trace.Headers
		if isScalar && !isHeader && v.Text != "" && (w.passage == WentIn) == given && !seen[v.Text] && len(found) < mostAtHand {
			found, seen[v.Text] = append(found, w.sighting(v)), true
		}
	}}
	given = true
	walk.span(o.Maker)
	given = false
	for child := range o.Maker.ChildrenBackward() {
		if child != o.Span && child.Ending() != trace.Running && child.End() <= o.moment() {
			walk.span(child)
		}
	}
	if up := o.Maker.Parent(); up.Valid() && up.Kind() == trace.HTTPIn {
		given = true
		walk.span(up)
	}
	return found
}

// onTheLineFirst moves up the values whose names are on the maker's line.
func (s *valueStory) onTheLineFirst(atHand []Occurrence, o Origin) []Occurrence {
	source := s.recording.Source(o.Maker.Function())
	if source == nil || o.MakerLine < source.Line || o.MakerLine >= source.Line+len(source.Lines) {
		return atHand
	}
	var named, rest []Occurrence
	for _, one := range atHand {
		if hasToken(source.Lines[o.MakerLine-source.Line], one.Path[strings.LastIndexByte(one.Path, '.')+1:]) {
			named = append(named, one)
		} else {
			rest = append(rest, one)
		}
	}
	return append(named, rest...)
}

func tiedByText(atHand []Occurrence, text string) []CandidateInput {
	var near, parts []CandidateInput
	letters := lettersAndDigits(text)
	for _, one := range atHand {
		switch {
		case letters != "" && lettersAndDigits(one.Value.Text) == letters:
			near = append(near, CandidateInput{Occurrence: one, Tie: TieAlike})
		case len(text) > 1 && hasToken(one.Value.Text, text):
			near = append(near, CandidateInput{Occurrence: one, Tie: TieWhole})
		case hasToken(strings.ToLower(text), strings.ToLower(one.Value.Text)):
			parts = append(parts, CandidateInput{Occurrence: one, Tie: TiePart})
		}
	}
	return append(near, parts...)
}

// tiedByArithmetic looks among the nearest few numbers, and not for a small value: otherwise some pair would always fit.
func tiedByArithmetic(atHand []Occurrence, text string) []CandidateInput {
	const mostNumbers = 12
	value, err := strconv.ParseFloat(text, 64)
	if err != nil || len(text) < 2 {
		return nil
	}
	var numbers []Occurrence
	var amounts []float64
	for _, one := range atHand {
		amount, err := strconv.ParseFloat(one.Value.Text, 64)
		if err == nil && one.Value.Kind == trace.Number && amount != 0 && amount != value && len(numbers) < mostNumbers {
			numbers, amounts = append(numbers, one), append(amounts, amount)
		}
	}
	for i, a := range amounts {
		for j, b := range amounts {
			for k, result := range []float64{a * b, a + b, a - b} {
				if i != j && math.Abs(result-value) <= math.Abs(value)*1e-15 {
					equation := numbers[i].Value.Text + []string{" × ", " + ", " - "}[k] + numbers[j].Value.Text
					return []CandidateInput{
						{Occurrence: numbers[i], Tie: TieOperand, Equation: equation}, {Occurrence: numbers[j], Tie: TieOperand, Equation: equation},
					}
				}
			}
		}
	}
	return nil
}

// walkBack follows a value from hand to hand, to the first that had it from nobody. Ingredients are often small numbers,
// whose first sighting in the scenario would be some other's.
func (s *valueStory) walkBack(at Occurrence, value typedValue) Occurrence {
	in := func(n trace.Node, given bool) (Occurrence, bool) {
		found := slices.DeleteFunc(value.sightings(slices.Values([]trace.Node{n})), func(one Occurrence) bool {
			return (one.Direction == WentIn) != given || one.Inside && !given
		})
		if len(found) == 0 {
			return Occurrence{}, false
		}
		return found[max(slices.IndexFunc(found, func(one Occurrence) bool { return !one.Inside }), 0)], true
	}
	// within finds where a span had the value from, before a moment.
	within := func(n trace.Node, at Occurrence) (Occurrence, bool) {
		if given, found := in(n, true); found {
			return given, true
		}
		for _, child := range slices.Backward(s.below(n)) {
			if child != at.Span && (n == at.Span || child.Start() < at.Span.Start() && child.End() <= at.Span.Start()) {
				if gave, found := in(child, false); found {
					return gave, true
				}
			}
		}
		// A handler reads its request without being given it.
		if up := n.Parent(); up.Valid() && up.Kind() == trace.HTTPIn {
			return in(up, true)
		}
		return Occurrence{}, false
	}
	for range mostHandovers {
		holder := at.Span
		if at.Direction == WentIn {
			holder = s.up(holder)
		}
		if !holder.Valid() {
			break
		}
		before, found := within(holder, at)
		if !found {
			break
		}
		at = before
	}
	return at
}
