package mask

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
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

const shortestUserName = 3

// NewPolicy takes the names of secrets, and regular expressions that find secrets in text. In one that has groups, those
// are the secret.
func NewPolicy(names, expressions []string) (p Policy, _ error) {
	for _, name := range names {
		words := wordsOf(name)
		joined := strings.Join(words, "")
		if len(joined) < shortestUserName || len(name) > longestName {
			return p, fmt.Errorf("the name to mask %q must have from %d to %d of the letters a to z", name, shortestUserName, longestName)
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

// ends reports whether some words end with one of the user's names of secrets, or with its plural.
func (p *Policy) ends(words []string) bool {
	for i := 0; p.names != nil && i < len(words); i++ {
		if tail := strings.Join(words[i:], ""); slices.Contains(p.names, tail) || slices.Contains(p.names, strings.TrimSuffix(tail, "s")) {
			return true
		}
	}
	return false
}

// userPatterns masks and learns what the user's regular expressions match in the text.
func (s *scan) userPatterns() {
	for _, shape := range s.policy.shapes {
		for _, match := range shape.FindAllStringSubmatchIndex(s.text, -1) {
			if len(match) > 2 {
				match = match[2:]
			}
			for at := range slices.Chunk(match, 2) {
				if at[1] > at[0] && !withinLabel(s.text, at[0], at[1]) {
					secret := s.text[at[0]:at[1]]
					s.known.add(secret, false)
					s.found = append(s.found, finding{at[0], at[1], s.known.label(secret)})
				}
			}
		}
	}
}

func (m *Masker) matchesUserPattern(text string) bool {
	return slices.ContainsFunc(m.policy.shapes, func(shape *regexp.Regexp) bool { return shape.MatchString(text) })
}
