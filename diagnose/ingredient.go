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

// Ingredient is a value that the maker of another had before it.
type Ingredient struct {
	Sighting
	Tie Tie
	// Equation is set for an operand, as in "899 × 2".
	Equation string
	Origin   Origin
	// Ingredients are this one's own.
	Ingredients []Ingredient
}

func (s *valueStory) ingredients(o Origin, value typedValue, depth int) []Ingredient {
	if !o.Maker.Valid() || depth == 0 || o.Birth != BornOfCall && o.Birth != BornAsArgument && o.Birth != BornOfHandler {
		return nil
	}
	atHand := s.atHand(o)
	found := tiedByText(atHand, value.text)
	if operands := tiedByArithmetic(atHand, value.text); operands != nil && !value.textOnly {
		found = operands
	}
	if found == nil && depth == ingredientDepth {
		for _, one := range s.onTheLineFirst(atHand, o) {
			found = append(found, Ingredient{Sighting: one, Tie: TieAtHand})
		}
	}
	found = found[:min(len(found), mostIngredients)]
	for i := range found {
		one := &found[i]
		own := typedValue{text: one.Value.Text, raw: one.Value.Text}
		if one.Origin = s.origin(s.walkBack(one.Sighting, own)); one.Tie != TieAtHand {
			one.Ingredients = s.ingredients(one.Origin, own, depth-1)
		}
	}
	return found
}

// atHand returns the distinct scalars that a maker had: its arguments, the request that it served, and what its calls had given it.
func (s *valueStory) atHand(o Origin) []Sighting {
	var found []Sighting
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
func (s *valueStory) onTheLineFirst(atHand []Sighting, o Origin) []Sighting {
	source := s.recording.Source(o.Maker.Function())
	if source == nil || o.MakerLine < source.Line || o.MakerLine >= source.Line+len(source.Lines) {
		return atHand
	}
	var named, rest []Sighting
	for _, one := range atHand {
		if hasToken(source.Lines[o.MakerLine-source.Line], one.Path[strings.LastIndexByte(one.Path, '.')+1:]) {
			named = append(named, one)
		} else {
			rest = append(rest, one)
		}
	}
	return append(named, rest...)
}

func tiedByText(atHand []Sighting, text string) []Ingredient {
	var near, parts []Ingredient
	letters := lettersAndDigits(text)
	for _, one := range atHand {
		switch {
		case letters != "" && lettersAndDigits(one.Value.Text) == letters:
			near = append(near, Ingredient{Sighting: one, Tie: TieAlike})
		case len(text) > 1 && hasToken(one.Value.Text, text):
			near = append(near, Ingredient{Sighting: one, Tie: TieWhole})
		case hasToken(strings.ToLower(text), strings.ToLower(one.Value.Text)):
			parts = append(parts, Ingredient{Sighting: one, Tie: TiePart})
		}
	}
	return append(near, parts...)
}

// tiedByArithmetic looks among the nearest few numbers, and not for a small value: otherwise some pair would always fit.
func tiedByArithmetic(atHand []Sighting, text string) []Ingredient {
	const mostNumbers = 12
	value, err := strconv.ParseFloat(text, 64)
	if err != nil || len(text) < 2 {
		return nil
	}
	var numbers []Sighting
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
					return []Ingredient{
						{Sighting: numbers[i], Tie: TieOperand, Equation: equation}, {Sighting: numbers[j], Tie: TieOperand, Equation: equation},
					}
				}
			}
		}
	}
	return nil
}

// walkBack follows a value from hand to hand, to the first that had it from nobody. Ingredients are often small numbers,
// whose first sighting in the scenario would be some other's.
func (s *valueStory) walkBack(at Sighting, value typedValue) Sighting {
	in := func(n trace.Node, given bool) (Sighting, bool) {
		found := slices.DeleteFunc(value.sightings(slices.Values([]trace.Node{n})), func(one Sighting) bool {
			return (one.Passage == WentIn) != given || one.Inside && !given
		})
		if len(found) == 0 {
			return Sighting{}, false
		}
		return found[max(slices.IndexFunc(found, func(one Sighting) bool { return !one.Inside }), 0)], true
	}
	// within finds where a span had the value from, before a moment.
	within := func(n trace.Node, at Sighting) (Sighting, bool) {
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
		return Sighting{}, false
	}
	for range mostHandovers {
		holder := at.Span
		if at.Passage == WentIn {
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
