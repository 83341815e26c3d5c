package diagnose

import (
	"regexp"
	"slices"
	"strings"

	"github.com/rootline/rootline/trace"
)

// A failedCheck is what a failure says of the values that the test compared.
type failedCheck struct {
	// rejected has the parts of the actual value that the expected value lacks, and missing has the reverse. accepted has the parts that
	// both have.
	rejected, missing, accepted []sought
	// words has the names on the line of the check, and those that lead its message.
	words []string
}

// Test messages give the two values in a few ways. Each pattern has the groups "actual" and "expected", or one of them.
var comparisons = []*regexp.Regexp{
	regexp.MustCompile(`(?s)expected:? ?(?:[\w.]+)?<(?P<expected>.*)> but was:? ?(?:[\w.]+)?<(?P<actual>.*)>`),
	regexp.MustCompile(`(?is)\bexpected\s*:\s*(?P<expected>.*?)\s*\b(?:actual|but was|but: was|got|received)\s*:?\s*(?P<actual>[^\n]*)`),
	regexp.MustCompile(`(?s)^assert (?P<actual>.*?) not in `),
	regexp.MustCompile(`(?s)^assert (?P<expected>.*?) in `),
	regexp.MustCompile(`(?s)^(?P<actual>.*?) unexpectedly found in `),
	regexp.MustCompile(`(?s)^(?P<expected>.*?) not found in `),
	regexp.MustCompile(`(?is)(?:\b(?:got|actual|have|returned)\b:?|\) =) ?(?P<actual>.*?)[,;]?\s+` +
		`(?:but )?(?:want(?:ed)?|expected|instead of)\b:? ?(?P<expected>.*)`),
	regexp.MustCompile(`(?is)\b(?:want(?:ed)?|expected)\b:? ?(?P<expected>.*?)[,;]?\s+(?:but )?(?:got|have|was|found)\b:? ?(?P<actual>.*)`),
	regexp.MustCompile(`^assert (?P<actual>[^\n]*?) (?:==|is) (?P<expected>[^\n]*)`),
	regexp.MustCompile(`^(?:\w+ differ: )?(?P<actual>[^\n]*?) != (?P<expected>[^\n]*)`),
	regexp.MustCompile(`(?i)(?:\b(?:got|actual|have|was|returned)\b[\s:=]*|\) = )(?P<actual>"(?:[^"\\]|\\.)*"|-?[\w.-]*\w)`),
}

var (
	identifier   = regexp.MustCompile(`[\pL_][\pL\d_]*`)
	returnsValue = regexp.MustCompile(`\b(return|yield|lambda)\b[ \t]*[^\s;]|->`)
	isContained  = regexp.MustCompile(`^assert [^=\n]* in `)
)

// readCheck parses the failure into the values that the test rejected, missed and accepted. It prefers the values that the runner, or the
// test's own helper, was given to those in the message.
func (c *analysis) readCheck() (check failedCheck) {
	actual, expected := c.comparedValues()
	check.words = c.wordsAtFailure()
	if actual.Kind == trace.Null && actual.Text == "nil" && (expected.Kind == trace.List || expected.Kind == trace.Map) {
		actual = trace.Value{Kind: expected.Kind}
	}
	got, wanted := partsOf(actual), partsOf(expected)
	for _, part := range got {
		i := slices.IndexFunc(wanted, func(other sought) bool {
			return other.text == part.text && (len(part.names) == 0 || len(other.names) == 0 || part.names[0] == other.names[0])
		})
		if i < 0 {
			check.rejected = append(check.rejected, part)
		} else {
			check.accepted, wanted = append(check.accepted, part), slices.Delete(wanted, i, i+1)
		}
	}
	check.missing = wanted
	if check.rejected == nil && len(check.missing) == 0 {
		// Only the order is wrong.
		check.rejected, check.accepted = check.accepted, nil
	}
	for _, text := range valuesIn(c.engine.Symptom) {
		check.rejected = append(check.rejected, sought{text: canonical(trace.Text(text)), inSymptom: true})
	}
	// A text may have been put together by the test, or have markup in it where it was recorded.
	if len(check.rejected) == 1 && len(check.missing)+len(check.accepted) > 0 {
		wrong, right := differingWords(check.rejected[0].text, slices.Concat(check.missing, check.accepted)[0].text)
		if len(check.missing) == 0 {
			right = nil
		}
		check.rejected, check.missing = append(check.rejected, wrong...), append(check.missing, right...)
	}
	for _, parts := range [][]sought{check.rejected, check.missing} {
		for i := range parts {
			for _, word := range check.words {
				parts[i].names = append(parts[i].names, NameKey(word))
			}
		}
	}
	return check
}

// comparedValues returns the two sides of the failed comparison. A side that is not known is the zero Value.
func (c *analysis) comparedValues() (actual, expected trace.Value) {
	f := c.Failure
	if (f.Actual.Kind != trace.Absent || f.Expected.Kind != trace.Absent) && !isContained.MatchString(f.Message) {
		return f.Actual, f.Expected
	}
	if helper := c.Tree.Node(f.Span); helper.Valid() && c.isTestCode(helper) {
		for _, arg := range helper.Args() {
			switch NameKey(arg.Name) {
			case "got", "actual", "have":
				actual = arg.Value
			case "want", "wanted", "expected":
				expected = arg.Value
			}
		}
		if actual.Kind != trace.Absent && expected.Kind != trace.Absent {
			return actual, expected
		}
	}
	for _, pattern := range comparisons {
		if match := pattern.FindStringSubmatch(f.Message); match != nil {
			side := func(name string) trace.Value {
				if i := pattern.SubexpIndex(name); i >= 0 {
					return parsePrinted(match[i])
				}
				return trace.Value{}
			}
			return side("actual"), side("expected")
		}
	}
	return trace.Value{}, trace.Value{}
}

// wordsAtFailure returns the names on the line at which the check failed, and those that lead its message.
func (c *analysis) wordsAtFailure() []string {
	const mostLeadingWords = 3
	words := identifier.FindAllString(c.Failure.Message, mostLeadingWords)
	for n := c.Tree.Node(c.Failure.Span); n.Valid(); n = n.Parent() {
		line := c.recording.Source(n.Function()).At(c.Failure.Line)
		if line != "" && c.recording.Function(n.Function()).File == c.Failure.File {
			words = append(identifier.FindAllString(line, -1), words...)
			break
		}
	}
	return slices.DeleteFunc(words, func(word string) bool {
		return len(word) < 2 || strings.HasPrefix(word, "assert") || slices.Contains(strings.Fields("got want expected but was equal"), word)
	})
}

// partsOf returns the scalars of one side of a comparison, each with its field's name. An empty container counts as one.
func partsOf(side trace.Value) (parts []sought) {
	const most = 40
	for f := range side.All() {
		v := f.Value
		isEmpty := (v.Kind == trace.List || v.Kind == trace.Map) && len(v.Items) == 0
		if len(parts) == most || !isEmpty && (isContainer(v) || v.Kind == trace.Absent || v.Kind >= trace.Unreadable) {
			continue
		}
		part := sought{text: canonical(v), isEmptyContainer: isEmpty}
		if f.Name != "" {
			part.names = []string{NameKey(f.Name)}
		}
		parts = append(parts, part)
	}
	return parts
}

var word = regexp.MustCompile(`[\pL\d]+(?:[._@-][\pL\d]+)*`)

// differingWords returns the words that only the first of two texts has, and those that only the second has. A text of one word has none.
func differingWords(a, b string) (onlyA, onlyB []sought) {
	const most = 3
	only := func(one, other string) (words []sought) {
		others := word.FindAllString(other, -1)
		for _, w := range word.FindAllString(one, -1) {
			if w != one && !printedNull.MatchString(w) && !slices.Contains(others, w) && len(words) < most {
				words = append(words, sought{text: w})
			}
		}
		return words
	}
	return only(a, b), only(b, a)
}
