package mask

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rootline/rootline/trace"
)

// A Policy is what a user masks beyond the usual. The zero Policy adds nothing.
type Policy struct {
	// LabelKey is the key of the labels. If it is empty, each masker draws its own.
	LabelKey []byte
	// Labelled, if set, is told each label with the secret that it stands for, at least once. It must not keep the secret.
	Labelled func(label, secret string)

	// names has the words of each run together, and hints the first word of each.
	names, hints []string
	shapes       []*regexp.Regexp
}

// NewPolicy takes the names of secrets, and regular expressions that find secrets in text. In one that has groups, those
// are the secret.
func NewPolicy(names, expressions []string) (p Policy, _ error) {
	for _, name := range names {
		words := wordsOf(name)
		joined := strings.Join(words, "")
		if len(joined) < shortestName || len(name) > longestName {
			return p, fmt.Errorf("the name to mask %q must have from %d to %d of the letters a to z", name, shortestName, longestName)
		}
		p.names, p.hints = append(p.names, joined), append(p.hints, words[0])
	}
	for _, expression := range expressions {
		shape, err := regexp.Compile(expression)
		if err != nil {
			return p, fmt.Errorf("the pattern to mask %q: %w", expression, err)
		}
		if shape.MatchString("") {
			return p, fmt.Errorf("the pattern to mask %q matches an empty text; have it ask for a character", expression)
		}
		p.shapes = append(p.shapes, shape)
	}
	return p, nil
}

// ends reports whether some words end with one of the names, or with its plural.
func (p *Policy) ends(words []string) bool {
	for i := 0; p.names != nil && i < len(words); i++ {
		if tail := strings.Join(words[i:], ""); slices.Contains(p.names, tail) || slices.Contains(p.names, strings.TrimSuffix(tail, "s")) {
			return true
		}
	}
	return false
}

var labels = regexp.MustCompile(trace.SecretLabel(`\w+`))

// ownShapes masks what the user's expressions find.
func (m *Masker) ownShapes(text string) string {
	for _, shape := range m.policy.shapes {
		matches := shape.FindAllStringSubmatchIndex(text, -1)
		if matches == nil {
			continue
		}
		var masked strings.Builder
		done, taken := 0, labels.FindAllStringIndex(text, -1)
		for _, match := range matches {
			if len(match) > 2 {
				match = match[2:]
			}
			for at := range slices.Chunk(match, 2) {
				isLabel := slices.ContainsFunc(taken, func(label []int) bool { return label[0] <= at[0] && at[1] <= label[1] })
				if at[0] >= done && at[1] > at[0] && !isLabel {
					secret := text[at[0]:at[1]]
					m.known.add(secret, false)
					masked.WriteString(text[done:at[0]] + trace.SecretLabel(m.known.label(secret)))
					done = at[1]
				}
			}
		}
		text = masked.String() + text[done:]
	}
	return text
}
