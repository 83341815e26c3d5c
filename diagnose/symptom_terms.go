package diagnose

import (
	"regexp"
	"strings"
)

var (
	// A term is a value such as 19.99, SKU-12 or ada@example.com, or a word of a sentence or of an identifier.
	valuePattern = regexp.MustCompile(`[\pL\pN]+(?:[-_.,:@+][\pL\pN]+)+|\pL*\pN[\pL\pN]*`)
	wordPattern  = regexp.MustCompile(`\p{Lu}{2,}|\p{Lu}?\p{Ll}+|\p{Lo}+`)
	amount       = regexp.MustCompile(`^\d[\d,]*(\.\d+)?$`)
	ending       = regexp.MustCompile(`(?:ations?|ments?|ing|ie[sd]|e[sd]|[sey])$`)
	filler       = regexp.MustCompile(`^(the|and|for|but|not|was|were|are|has|had|have|with|that|this|from|when|then|they|them|their|` +
		`its|our|you|your|she|her|his|him|who|can|did|does|got|get|just|only|also|into|than|there|what|which|been|will|would|` +
		`should|still|test|self|please)$`)
)

// stem strips a common English ending from a word in lower case, so that "shipped" and "shipping" compare equal.
func stem(word string) string {
	const shortest = 3
	if cut := ending.ReplaceAllString(word, ""); len(cut) >= shortest {
		word = cut
	}
	if n := len(word); n > shortest && word[n-1] == word[n-2] {
		word = word[:n-1]
	}
	return word
}

// terms splits a text into its values and its meaningful words, and calls found with each one's normalized form and its form as written.
func terms(text string, found func(term, written string)) {
	for _, value := range valuePattern.FindAllString(text, -1) {
		if !amount.MatchString(value) {
			found(strings.ToLower(value), value)
			continue
		}
		// A program has 19.90 as 19.9, or as 1990.
		plain := strings.ReplaceAll(value, ",", "")
		found(strings.ReplaceAll(plain, ".", ""), value)
		if strings.Contains(plain, ".") {
			found(strings.TrimSuffix(strings.TrimRight(plain, "0"), "."), value)
		}
	}
	for _, word := range wordPattern.FindAllString(text, -1) {
		if lower := strings.ToLower(word); len(lower) > 2 && !filler.MatchString(lower) {
			found(stem(lower), word)
		}
	}
}

// valuesIn returns the values, such as numbers and IDs, that a symptom quotes.
func valuesIn(symptom string) (values []string) {
	terms(symptom, func(term, written string) {
		if valuePattern.MatchString(written) {
			values = append(values, term, written)
		}
	})
	return values
}
