package compare

import (
	"regexp"
	"strings"

	"github.com/rootline/rootline/trace"
)

// A shape is a kind of text that can differ between two runs of the same program. Signs and spaces have none.
type shape int

const (
	uuidShape shape = iota + 1
	secretShape
	pointerShape
	// addressShape is a host, a port or both.
	addressShape
	durationShape
	momentShape
	pathShape
	wordShape
	// temporaryShape is one name in a temporary path. Only a hunk has it.
	temporaryShape
	// checkoutShape is the start of two paths, of which one is the folder of a review's checkout. Only a hunk has it.
	checkoutShape
)

const uuidPattern = `[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}`

// shapePatterns has the alternatives of each shape, in the order of the shapes.
var shapePatterns = [][]string{
	{uuidPattern},
	{`<secret-\w+>`},
	{`0x[0-9a-fA-F]{6,}`, `@[0-9a-f]{5,8}\b`},
	{`(?://)?(?:localhost|\d{1,3}(?:\.\d{1,3}){3}|\[[0-9a-f:]*:[0-9a-f]*\])(?::\d+)?`, `:\d{4,5}\b`, `(?i:port[ =:]+\d+)`},
	{`\d+\.\d+ ?(?:[nµum]?s|seconds)\b`, `\d+ ?[nµum]s\b`, `m=[+-]\d+\.\d+`},
	{
		`\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?)?`, `\w{3}, \d\d[ -]\w{3}[ -]\d{4} \d\d:\d\d:\d\d`,
		`\d\d:\d\d:\d\d(?:[.,]\d+)?`, `20\d{6}[T_-]?\d{6}\b`,
	},
	{`\B/[\w.@+~-]+(?:/[\w.@+~#-]*)*`},
	{`\d+\.\d+\b`, `[\pL\pN]+`},
}

var (
	pieces = func() *regexp.Regexp {
		var pattern strings.Builder
		for _, alternatives := range shapePatterns {
			pattern.WriteString("(" + strings.Join(alternatives, "|") + ")|")
		}
		return regexp.MustCompile(pattern.String() + `(?s:.)`)
	}()
	temporary   = regexp.MustCompile(`^(?:/private)?/(?:var/folders|dev/shm)/|(?i:/_?te?mp(?:dir)?(?:/|$))|/` + BaseFolder)
	wordOnly    = regexp.MustCompile(`[\pL\pN]+`)
	secretLabel = regexp.MustCompile(`<secret-\w+>`)
)

// BaseFolder begins the name of a folder that holds a checkout of another revision. Paths in it are temporary.
const BaseFolder = "rootline-base-"

// A piece is a word, a sign or a longer text of some shape, such as a UUID or a date.
type piece struct {
	text  string
	shape shape
}

// splitPieces cuts a text into pieces, each with its shape, that add up to the text.
func splitPieces(text string) (all []piece) {
	for _, at := range pieces.FindAllStringSubmatchIndex(text, -1) {
		p := piece{text: text[at[0]:at[1]]}
		for s := uuidShape; s <= wordShape; s++ {
			if at[2*s] >= 0 {
				p.shape = s
			}
		}
		all = append(all, p)
	}
	return all
}

// masked stands for any secret, since each recording has labels of its own.
const masked = "<secret>"

// withoutSecretLabels replaces the label of each secret with [masked].
func withoutSecretLabels(text string) string {
	return secretLabel.ReplaceAllLiteralString(text, masked)
}

// isMaskedFormOf reports whether a text may be the other text with some parts masked as secrets. It is false for a text with no secret.
func isMaskedFormOf(text, other string) bool {
	parts := strings.Split(withoutSecretLabels(text), masked)
	rest, fits := strings.CutPrefix(withoutSecretLabels(other), parts[0])
	if len(parts) == 1 || !fits {
		return false
	}
	for _, part := range parts[1 : len(parts)-1] {
		_, rest, fits = strings.Cut(rest, part)
		if !fits {
			return false
		}
	}
	return strings.HasSuffix(rest, parts[len(parts)-1])
}

// route returns a request's name without its query, and with the values in its path replaced by wildcards.
func route(name string) string {
	name, _, _ = strings.Cut(name, "?")
	return trace.RouteOf(strings.ReplaceAll(withoutSecretLabels(name), masked, "0"))
}

// withoutNoise replaces whatever in a text may be noise, so that texts which are alike nearly always come out equal. It serves to find
// what should be compared with what, and never decides that something held.
func withoutNoise(text string, ids map[string]bool) string {
	text = withoutSecretLabels(text)
	if !strings.ContainsAny(text, "0123456789/") {
		return text
	}
	noisy := func(w string) bool { return ids[w] || looksRandom(w) || len(w) >= 10 && isNumber(w) }
	var blurred strings.Builder
	for _, p := range splitPieces(text) {
		switch {
		case p.shape == pathShape && !temporary.MatchString(p.text):
			p.text = trace.RouteOf(p.text)
		case p.shape != 0 && (p.shape != wordShape || noisy(p.text)):
			p.text = "*"
		}
		blurred.WriteString(p.text)
	}
	return blurred.String()
}

// isNumber reports whether a text is made only of digits and dots.
func isNumber(text string) bool { return text != "" && strings.Trim(text, "0123456789.") == "" }

func isHex(text string) bool { return strings.Trim(text, "0123456789abcdefABCDEF") == "" }

// looksRandom reports whether a word is a hash or a generated name, by how often it turns between digits and the two cases.
func looksRandom(w string) bool {
	const shortestHex, shortest, long = 7, 12, 24
	if len(w) < shortestHex || isNumber(w) {
		return false
	}
	if isHex(w) {
		return strings.ContainsAny(w, "0123456789")
	}
	turns := 0
	for i := 1; i < len(w); i++ {
		// In ASCII, digits, capitals and small letters each lie in a block of 32. A word may begin with a capital.
		if before, now := w[i-1]/32, w[i]/32; before != now && (before != 'A'/32 || now != 'a'/32) {
			turns++
		}
	}
	return len(w) >= shortest && (turns*4 > len(w) || len(w) >= long && turns*5 > len(w))
}

// areRandom reports whether two words both look generated. One of them may have only digits or only letters by chance. Two random
// words differ all over, as two account numbers may not.
func areRandom(a, b string) bool {
	first, second := looksRandom(a), looksRandom(b)
	if len(a) != len(b) {
		return first && second
	}
	other := 0
	for i := range len(a) {
		if a[i] != b[i] {
			other++
		}
	}
	return (first || second) && isHex(a) == isHex(b) && other*4 > len(a)
}

var base64Only = regexp.MustCompile(`^[\w+/.:$=%-]{16,}$`)

// isToken reports whether a whole text is random or signed bytes in base 64, whose signs would otherwise part it into words.
func isToken(text string) bool {
	return base64Only.MatchString(text) && text != strings.ToLower(text) && text != strings.ToUpper(text) &&
		looksRandom(strings.Join(wordOnly.FindAllString(text, -1), ""))
}

// areTokens reports whether two texts are both tokens. One of them may not look like a token by chance.
func areTokens(a, b string) bool {
	first, second := isToken(a), isToken(b)
	return first && second || (first || second) && len(a) == len(b) && base64Only.MatchString(a) && base64Only.MatchString(b)
}

// plainUUID returns a UUID, written with dashes or without, as its 32 digits in lower case. It returns "" for any other text.
func plainUUID(text string) string {
	if digits := strings.ReplaceAll(text, "-", ""); len(digits) == 32 && isHex(digits) {
		return strings.ToLower(digits)
	}
	return ""
}

// isDrawnUUID reports whether a plain UUID's version says that it was drawn at random or from the clock (RFC 9562).
func isDrawnUUID(plain string) bool {
	return plain != "" && strings.ContainsRune("1467", rune(plain[12])) && strings.ContainsRune("89ab", rune(plain[16]))
}
