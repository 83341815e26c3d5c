package main

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rootline/rootline/bench/cases"
)

// A fault is a bug that is planted by changing one line. The function with that line is the right answer.
type fault struct {
	File     string `json:"file"`
	Line     int    `json:"line"`
	Function string `json:"function"`
	Operator string `json:"operator"`
	Was      string `json:"was"`
	Is       string `json:"is"`
}

// An operator is one kind of mutation: it replaces what the first group of its pattern matches in a line of source.
type operator struct {
	name    string
	pattern *regexp.Regexp
	replace func(string) string
}

// A syntax holds a language's mutation operators, and the pattern of the text that they must not touch.
type syntax struct {
	// inert matches comments and literal text.
	inert     *regexp.Regexp
	operators []operator
}

const quoted = `"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'`

var (
	// Operators need spaces around them, which tells them from type arguments, signs and pointers.
	everywhere = []operator{
		swap("boundary", ` (<=?|>=?) `, "<", "<=", ">", ">="),
		swap("negation", ` (==|!=) `, "==", "!="),
		swap("arithmetic", `[\w)\]] ([-+]=?) [\w(]`, "+", "-", "+=", "-="),
		{"constant", regexp.MustCompile(`[ (\[:,](0|[1-9]\d{0,5})(?:[ )\]:,;]|$)`), increment},
	}
	withBraces = slices.Concat(everywhere, []operator{
		swap("logic", ` (&&|\|\|)(?: |$)`, "&&", "||"),
		swap("boolean", `\b(true|false)\b`, "true", "false"),
		rewrite("negation", `(!)[\w(]`, ""),
	})
	goSyntax = syntax{
		regexp.MustCompile(`//.*|(?s:/\*.*?\*/)|` + "`[^`]*`|" + quoted),
		slices.Concat(withBraces, []operator{rewrite("deletion", `^\s+(`+simpleStatement+`)\s*$`, "")}),
	}
	javaSyntax = syntax{
		regexp.MustCompile(`//.*|(?s:/\*.*?\*/)|` + quoted),
		slices.Concat(withBraces, []operator{rewrite("deletion", `^\s+(`+simpleStatement+`);\s*$`, "")}),
	}
	pythonSyntax = syntax{
		regexp.MustCompile(`#.*|(?s:""".*?"""|'''.*?''')|` + quoted),
		slices.Concat(everywhere, []operator{
			swap("negation", ` (is not|is) `, "is", "is not"),
			swap("logic", ` (and|or)(?: |$)`, "and", "or"),
			swap("boolean", `\b(True|False)\b`, "True", "False"),
			rewrite("negation", `(?:\b(?:if|elif|while|return|and|or|=) |\w )(not )`, ""),
			rewrite("deletion", `^\s+(`+simpleStatement+`)\s*$`, "pass"),
		}),
	}
)

// simpleStatement matches an assignment, a call or a jump that ends on its line.
const simpleStatement = `\w[\w.\[\]]*(?: [-+|]?= .*[\w)\]"]|\(.*\)|\+\+|--)|break|continue`

// swap returns an operator that exchanges a token for its partner. pairs lists the partners side by side, as in "<", "<=", ">", ">=".
func swap(name, pattern string, pairs ...string) operator {
	return operator{name, regexp.MustCompile(pattern), func(old string) string { return pairs[slices.Index(pairs, old)^1] }}
}

// rewrite returns an operator that replaces its match with a fixed text.
func rewrite(name, pattern, with string) operator {
	return operator{name, regexp.MustCompile(pattern), func(string) string { return with }}
}

// increment adds one to a decimal literal.
func increment(digits string) string {
	n, _ := strconv.Atoi(digits)
	return strconv.Itoa(n + 1)
}

// mask blanks comments and fills literals with quotes, leaving every other byte in its place.
func (s syntax) mask(source string) string {
	return s.inert.ReplaceAllStringFunc(source, func(inert string) string {
		masked, filler := []byte(inert), byte('"')
		if inert[0] == '/' || inert[0] == '#' {
			filler = ' '
		}
		for i, b := range masked {
			if b != '\n' {
				masked[i] = filler
			}
		}
		return string(masked)
	})
}

// faults returns every fault that the operators can make in a file, given the function that each line belongs to.
func (s syntax) faults(file, source string, functions map[int]string) (faults []fault) {
	masked := strings.Split(s.mask(source), "\n")
	for i, line := range strings.Split(source, "\n") {
		function := functions[i+1]
		if function == "" {
			continue
		}
		for _, op := range s.operators {
			for _, at := range op.pattern.FindAllStringSubmatchIndex(masked[i], -1) {
				changed := line[:at[2]] + op.replace(line[at[2]:at[3]]) + line[at[3]:]
				faults = append(faults, fault{file, i + 1, cases.Owner(function), op.name, line, changed})
			}
		}
	}
	return slices.Compact(faults)
}

// plantIn returns a file's source with the fault's line in place of the original.
func (f fault) plantIn(source string) string {
	lines := strings.Split(source, "\n")
	lines[f.Line-1] = f.Is
	return strings.Join(lines, "\n")
}

// drawKey returns a short hash that names a fault and gives its place in the order of trying. A hash, unlike a shuffle, keeps the order of
// the rest when an operator is added.
func (f fault) drawKey(seed int) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%d %s %d %s", seed, f.File, f.Line, f.Is)))[:10]
}
