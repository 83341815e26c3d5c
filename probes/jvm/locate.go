package jvm

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/rootline/rootline/probes"
	"github.com/rootline/rootline/trace"
)

var (
	literalOrComment = regexp.MustCompile(`"(\\.|[^"\\])*"|'(\\.|[^'\\])*'|//.*|/\*.*?\*/`)
	// Each of these three captures a statement, a condition or a value that is alone on its line.
	loneStatement = regexp.MustCompile(`^\s*([^\s;{}.?:+&|][^;{}]*;)\s*$`)
	loneCondition = regexp.MustCompile(`^[\s}]*(?:else\s+)?(?:(?:if|while)\s*\(([^?]*)\)|for\s*\([^;?]*;\s*([^;?]*);[^;?]*\))\s*[{;]?\s*$`)
	loneValue     = regexp.MustCompile(`^\s*(?:return|[\w\s.]+\s=)\s+([^?;]*[^?;\s])\s*(?:\?[^?]*)?;\s*$`)
	compound      = regexp.MustCompile(`^(if|else|for|while|do|case|default|try|synchronized)\b`)
	joiner        = regexp.MustCompile(`\s*(&&|\|\|)\s*`)
	bracketed     = regexp.MustCompile(`\s([<>]=?|instanceof)\s`)
	comparison    = regexp.MustCompile(`[=!]=|\s[<>]=?\s`)

	shifted  = strings.NewReplacer("<=", "<", ">=", ">", "<", "<=", ">", ">=")
	inverted = strings.NewReplacer("==", "!=", "!=", "==")
)

// Locate implements [probes.Locator]. It returns the edit of a source line that matches a mutation, for Java as it is commonly laid out.
// The edit is empty if its place is not certain.
func (Runtime) Locate(offer probes.Offer, line string) probes.Edit {
	code := literalOrComment.ReplaceAllStringFunc(line, func(text string) string {
		if text[0] == '/' {
			return strings.Repeat(" ", len(text))
		}
		return strings.Repeat("_", len(text))
	})
	place, _ := strconv.Atoi(offer.Column)
	from, to, text := locate(code, max(place, 1), offer.Action)
	// The places in a lambda are counted after the others.
	if to == 0 || strings.Contains(code, "->") || !strings.HasSuffix(offer.File, ".java") {
		return probes.Edit{}
	}
	return probes.Edit{Line: offer.Reached, Column: from + 1, LastLine: offer.Reached, LastColumn: to + 1, Text: text}
}

// capturedRange returns the range that the first matching pattern captures, if the brackets in that range are balanced.
func capturedRange(code string, patterns ...*regexp.Regexp) (from, to int) {
	for _, pattern := range patterns {
		for match := pattern.FindStringSubmatchIndex(code); len(match) > 2; match = match[2:] {
			if from, to = match[2], match[3]; from >= 0 && openBrackets(code[from:to]) == 0 {
				return from, to
			}
		}
	}
	return 0, 0
}

// locate returns the range of code that an action changes at a place on the line, and its replacement. The range is empty if unknown.
func locate(code string, place int, action trace.Action) (from, to int, text string) {
	switch action {
	case trace.Skip:
		if from, to = capturedRange(code, loneStatement); place > 1 || compound.MatchString(code[from:to]) {
			return 0, 0, ""
		}
		return from, to, ""
	case trace.ForceTrue, trace.ForceFalse:
		if from, to = capturedRange(code, loneCondition, loneValue); place > 1 || !isCondition(code, from, to) {
			return 0, 0, ""
		}
		return from, to, string(action)
	}
	if from, to = capturedRange(code, loneCondition, loneValue); !isCondition(code, from, to) {
		return 0, 0, ""
	}
	start, joiners := from, joiner.FindAllStringSubmatchIndex(code[from:to], -1)
	if place > len(joiners)+1 {
		return 0, 0, ""
	}
	var andBefore, andAfter bool
	if place > 1 {
		from, andBefore = start+joiners[place-2][1], code[start+joiners[place-2][2]] == '&'
	}
	if place <= len(joiners) {
		to, andAfter = start+joiners[place-1][0], code[start+joiners[place-1][2]] == '&'
	}
	// The brackets of a group go with its first operand and its last.
	for ; openBrackets(code[from:to]) > 0; andBefore = false {
		from += strings.IndexByte(code[from:to], '(') + 1
	}
	for ; openBrackets(code[from:to]) < 0; andAfter = false {
		to = from + strings.LastIndexByte(code[from:to], ')')
	}
	if action == trace.Drop {
		return from, to, strconv.FormatBool(andBefore || andAfter)
	}
	return changeOperand(code, from, to, action)
}

// isCondition reports whether a range of code is itself a condition, and not a value with a condition deeper inside, as in an argument.
func isCondition(code string, from, to int) bool {
	for i := from; i < to; i++ {
		if strings.IndexByte("&|=<>!", code[i]) >= 0 && openBrackets(code[from:i]) == 0 {
			return true
		}
	}
	return to > 0 && (loneCondition.MatchString(code) || strings.HasPrefix(strings.TrimSpace(code[to:]), "?"))
}

// openBrackets counts the brackets that some code leaves open.
func openBrackets(code string) int { return strings.Count(code, "(") - strings.Count(code, ")") }

// changeOperand returns the edit that shifts or inverts the operand in a range of code.
func changeOperand(code string, from, to int, action trace.Action) (int, int, string) {
	operators := comparison.FindAllStringIndex(code[from:to], -1)
	switch {
	// An ordering is negated as a whole, since with NaN its opposite operator is false too.
	case action == trace.Invert && len(operators) <= 1 && bracketed.MatchString(code[from:to]):
		return from, to, "!(" + probes.Replaced + ")"
	case len(operators) == 1:
		from, to = from+operators[0][0], from+operators[0][1]
		if action == trace.Shift {
			return from, to, shifted.Replace(code[from:to])
		}
		return from, to, inverted.Replace(code[from:to])
	case operators != nil || action == trace.Shift:
		return 0, 0, ""
	case code[from] == '!':
		return from, from + 1, ""
	}
	return from, from, "!"
}
