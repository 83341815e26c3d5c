package diagnose

import (
	"math"
	"strconv"
	"strings"

	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/trace"
)

const (
	// maxInputDepth is how many levels of inputs of inputs are followed.
	maxInputDepth = 3
	// maxCandidateInputs bounds the inputs of one value, and maxAvailableValues the values among which they are looked for.
	maxCandidateInputs = 4
	maxAvailableValues = 200
)

// Tie is how a [CandidateInput] relates to the value that it may have gone into.
type Tie string

// The ties.
const (
	// TiePart is an input whose text is within the value's text. TieWhole is an input whose text contains the value's.
	TiePart  Tie = "part"
	TieWhole Tie = "whole"
	// TieAlike differs only in case, spaces or punctuation, or in being a number.
	TieAlike Tie = "alike"
	// TieOperand is one of two numbers whose sum, difference or product equals the value.
	TieOperand Tie = "operand"
	// TieAtHand is an input that was merely available to the maker. It is used only if no input has a closer tie.
	TieAtHand Tie = "at hand"
)

// CandidateInput is a value from which a call may have computed another, since the call had it beforehand.
type CandidateInput struct {
	Occurrence
	Tie Tie
	// Equation is set for an operand, as in "899 × 2".
	Equation string
	Origin   Origin
	// CandidateInputs are the inputs of this input.
	CandidateInputs []CandidateInput
}

// candidateInputs returns the values from which the maker of a value may have computed it, with their own inputs to the given depth.
func (s *valueTracer) candidateInputs(o Origin, value typedValue, depth int) []CandidateInput {
	if !o.Maker.Valid() || depth == 0 || o.OriginKind != FromCall && o.OriginKind != FromArgument && o.OriginKind != FromHandler {
		return nil
	}
	available := s.availableValues(o)
	found := relatedByText(available, value.text)
	if operands := relatedByArithmetic(available, value.text); operands != nil && !value.textOnly {
		found = operands
	}
	if found == nil && depth == maxInputDepth {
		for _, one := range s.onTheLineFirst(available, o) {
			found = append(found, CandidateInput{Occurrence: one, Tie: TieAtHand})
		}
	}
	found = found[:min(len(found), maxCandidateInputs)]
	for i := range found {
		one := &found[i]
		own := typedValue{text: one.Value.Text, raw: one.Value.Text}
		hops := s.follow(one.Occurrence, soughtAt(one.Occurrence))
		one.Origin = s.origin(hops[len(hops)-1].Occurrence)
		if one.Tie != TieAtHand {
			one.CandidateInputs = s.candidateInputs(one.Origin, own, depth-1)
		}
	}
	return found
}

// availableValues returns the distinct scalars from which the call that made a value could have computed it: its arguments, the request
// that it served, and what its callees had returned. The origin must have a Maker.
func (s *valueTracer) availableValues(o Origin) []Occurrence {
	var found []Occurrence
	seen := map[string]bool{}
	var given bool
	walk := valueWalk{visit: func(w *valueWalk, v trace.Value) {
		isScalar := isTextual(v) || v.Kind == trace.Number || v.Kind == trace.Time || v.Kind == trace.Symbol && isDuration(v.Text)
		isHeader := w.node.Kind() != trace.Call && w.steps[0].name == trace.Headers
		if isScalar && !isHeader && v.Text != "" && (w.direction == WentIn) == given && !seen[v.Text] && len(found) < maxAvailableValues {
			found, seen[v.Text] = append(found, w.occurrence(v)), true
		}
	}}
	given = true
	walk.span(o.Maker)
	given = false
	looked := 0
	for child := range o.Maker.ChildrenBackward() {
		if looked == maxSiblings || len(found) == maxAvailableValues {
			break
		}
		if child != o.Span && child.Ending() != trace.Running && child.End() <= o.moment() {
			looked++
			walk.outputs(child)
		}
	}
	if up := o.Maker.Parent(); kinds.IsIncoming(up) {
		given = true
		walk.span(up)
	}
	return found
}

// onTheLineFirst reorders values so that those whose names appear on the source line that made the traced value come first.
func (s *valueTracer) onTheLineFirst(available []Occurrence, o Origin) []Occurrence {
	line := s.recording.Source(o.Maker.Function()).At(o.MakerLine)
	var named, rest []Occurrence
	for _, one := range available {
		if hasToken(line, one.Path[strings.LastIndexByte(one.Path, '.')+1:]) {
			named = append(named, one)
		} else {
			rest = append(rest, one)
		}
	}
	return append(named, rest...)
}

// relatedByText returns the available values that resemble a text, contain it or are part of it.
func relatedByText(available []Occurrence, text string) []CandidateInput {
	var near, parts []CandidateInput
	letters := lettersAndDigits(text)
	for _, one := range available {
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

// relatedByArithmetic returns two available numbers whose product, sum or difference is the value. It looks only among the nearest few
// numbers, and not for a value of one digit: otherwise some pair would always fit.
func relatedByArithmetic(available []Occurrence, text string) []CandidateInput {
	const maxNumbers = 12
	value, err := strconv.ParseFloat(text, 64)
	if err != nil || len(text) < 2 {
		return nil
	}
	var numbers []Occurrence
	var amounts []float64
	for _, one := range available {
		amount, err := strconv.ParseFloat(one.Value.Text, 64)
		if err == nil && one.Value.Kind == trace.Number && amount != 0 && amount != value && len(numbers) < maxNumbers {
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

// isDuration reports whether the text of a symbol value is a duration, such as "1.5s".
func isDuration(text string) bool {
	return text != "" && '0' <= text[0] && text[0] <= '9' && !strings.HasSuffix(text, "fields")
}
