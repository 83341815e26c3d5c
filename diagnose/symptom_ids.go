package diagnose

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	httpeffect "github.com/rootline/rootline/effect/http"
	"github.com/rootline/rootline/effect/sql"
	"github.com/rootline/rootline/trace"
)

// ticketIDs holds the ids that a symptom names. A scenario fits only if it has one of them, and is not about another thing of the kind.
type ticketIDs struct {
	named []ticketID
	// stems caches the stemmed words of the names in the recording.
	stems map[string][]string
}

// A ticketID is a number after a noun, as in "order 5", or a code with a prefix, as in "WEB-1042".
type ticketID struct {
	written string
	// noun is the stem of the noun, or the code's prefix with its dash. value is the number, or the whole code in lower case.
	noun, value string
	// isKnownKind says that the recording has ids of this kind. Without it, "only 26" would be an id.
	isKnownKind bool
}

// An idMatch is what a scenario has of one ticketID.
type idMatch struct {
	closeness closeness
	// inPath and otherInPath say that the path of a request has this id, and another id of its kind.
	inPath, otherInPath bool
}

var (
	nounAndNumber = regexp.MustCompile(`(?i)(\pL{3,}?)(?:[ _]?(?:id|number|no\.?|nr\.?)[\s:=]*#?|\s+#?|#)(\d+)\b`)
	codePattern   = regexp.MustCompile(`^(\pL+-)\d+$`)
	// The noun of "to order 5 mugs" and of "ordered 5" is a verb, and the number of "order 5.50" is an amount.
	verbBefore  = regexp.MustCompile(`(?i)\b(to|i|we|you|he|she|they|can|cannot|could|will|would)\s+$`)
	verbEnding  = regexp.MustCompile(`(?i)([^e]ed)$`)
	pluralAfter = regexp.MustCompile(`^\s+(\pL{3,}s|of|more)\b`)
	amountAfter = regexp.MustCompile(`^([.,:/-]\d|\s?%|\s+times\b)`)
	idWords     = []string{"id", "pk", "number", "no", "nr"}
)

// parseTicketIDs extracts from a user's symptom the phrases that may be ids, such as "order 5" and "WEB-1042".
func parseTicketIDs(symptom string) *ticketIDs {
	t := &ticketIDs{stems: map[string][]string{}}
	for _, at := range nounAndNumber.FindAllStringSubmatchIndex(symptom, -1) {
		before, noun, after := symptom[:at[0]], strings.ToLower(symptom[at[2]:at[3]]), symptom[at[1]:]
		isVerb := verbEnding.MatchString(noun) || verbBefore.MatchString(before) && pluralAfter.MatchString(after)
		if !isVerb && !amountAfter.MatchString(after) && !filler.MatchString(noun) {
			t.named = append(t.named, ticketID{written: symptom[at[0]:at[1]], noun: stem(noun), value: symptom[at[4]:at[5]]})
		}
	}
	for _, value := range valuePattern.FindAllString(symptom, -1) {
		if match := codePattern.FindStringSubmatch(strings.ToLower(value)); match != nil {
			t.named = append(t.named, ticketID{written: value, noun: match[1], value: match[0]})
		}
	}
	return t
}

func (id ticketID) isCode() bool { return strings.HasSuffix(id.noun, "-") }

// noteCode marks a code of the symptom as a known kind of id, if a term of the recording is another code with the same prefix.
func (t *ticketIDs) noteCode(term string) {
	for i, id := range t.named {
		if id.isCode() && term != id.value && strings.HasPrefix(term, id.noun) && codePattern.MatchString(term) {
			t.named[i].isKnownKind = true
		}
	}
}

// stemsOf returns the stemmed words of an identifier.
func (t *ticketIDs) stemsOf(name string) []string {
	stems, known := t.stems[name]
	if !known {
		for _, word := range wordPattern.FindAllString(name, -1) {
			stems = append(stems, stem(strings.ToLower(word)))
		}
		t.stems[name] = stems
	}
	return stems
}

// read records which of the symptom's ids a span has, in its path, its query or the given values. into has an entry for each id.
func (t *ticketIDs) read(n trace.Node, values []trace.Field, into []idMatch) {
	if len(t.named) == 0 {
		return
	}
	var owner string
	switch {
	case httpeffect.Is(n):
		request := httpeffect.RequestOf(n)
		segments := pathSegments(request.URL().Path)
		t.readPath(segments, into)
		// The id in the answer to POST /orders is an order's.
		for _, segment := range segments {
			if !isNumber(segment) {
				owner = segment
			}
		}
		query, _ := url.ParseQuery(request.Query)
		for name, texts := range query {
			t.readField(trace.Field{Name: name, Value: trace.Text(texts[0])}, owner, 0, into)
		}
	case sql.Is(n):
		statement := sql.Parse(n.Name())
		owner, values = statement.Table, append(statement.NamedBinds(n.Args()), trace.Field{Value: n.Result()})
	case n.Kind() == trace.Call:
		// A package's name says too little of what a function's id stands for, so only its type's name and its own count.
		parts := strings.Split(n.Name(), ".")
		owner = strings.Join(parts[max(len(parts)-2, 0):], ".")
	}
	for _, f := range values {
		t.readField(f, owner, 0, into)
	}
}

func isNumber(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// readPath notes the ids in a path such as /orders/5.
func (t *ticketIDs) readPath(segments []string, into []idMatch) {
	for at, segment := range segments {
		for i, id := range t.named {
			if at == 0 || !isNumber(segment) || !slices.Contains(t.stemsOf(segments[at-1]), id.noun) {
				continue
			}
			t.named[i].isKnownKind = true
			if segment == id.value {
				into[i].closeness, into[i].inPath = exact, true
			} else {
				into[i].otherInPath = true
			}
		}
	}
}

// readField notes the ids in a value. owner names what a bare "id" would belong to. An id that lies deep in a value, as in a list of all
// orders, matches only loosely.
func (t *ticketIDs) readField(f trace.Field, owner string, depth int, into []idMatch) {
	if len(f.Value.Items) > 0 {
		if f.Value.Kind == trace.Record && f.Value.Type != "" {
			owner = f.Value.Type
		} else if depth > 0 && f.Name != "" {
			owner = f.Name
		}
		if f.Value.Kind != trace.Tuple && (f.Value.Kind != trace.List || len(f.Value.Items) > 1) {
			depth++
		}
		for _, item := range f.Value.Items {
			t.readField(item, owner, depth, into)
		}
		return
	}
	if !isNumber(f.Value.Text) {
		return
	}
	label := t.stemsOf(f.Name)
	isID := len(label) > 0 && slices.Contains(idWords, label[len(label)-1])
	if isID {
		label = label[:len(label)-1]
	}
	for i, id := range t.named {
		if isNamed := len(label) > 0 && label[len(label)-1] == id.noun; !isNamed &&
			(!isID || len(label) > 0 || !slices.Contains(t.stemsOf(owner), id.noun)) {
			continue
		}
		t.named[i].isKnownKind = id.isKnownKind || isID
		if f.Value.Text == id.value && depth <= 1 {
			into[i].closeness = exact
		} else if f.Value.Text == id.value {
			into[i].closeness = max(into[i].closeness, loose)
		}
	}
}

// closenessIn says how closely a scenario has the id with an index. A code or a long number needs no name beside it.
func (t *ticketIDs) closenessIn(m *scenarioMatch, i int) closeness {
	const shortestUnnamed = 4
	if id := t.named[i]; m.weights[id.value] > 0 && (id.isCode() || len(id.value) >= shortestUnnamed) {
		return exact
	}
	return m.ids[i].closeness
}

// admit reports whether a scenario is about a thing that the symptom names, and notes in the match how closely.
func (t *ticketIDs) admit(m *scenarioMatch) bool {
	// A symptom may name several things of a kind, and a scenario need have only one of them.
	best, inPath := map[string]closeness{}, map[string]bool{}
	for i, id := range t.named {
		if !id.isKnownKind {
			continue
		}
		c := t.closenessIn(m, i)
		best[id.noun], inPath[id.noun] = max(best[id.noun], c), inPath[id.noun] || m.ids[i].inPath
		if c != lacking && !slices.Contains(m.required, id.written) {
			m.required = append(m.required, id.written)
		}
	}
	for i, id := range t.named {
		if m.ids[i].otherInPath && !inPath[id.noun] && best[id.noun] < exact {
			return false
		}
	}
	var closest closeness
	for _, c := range best {
		closest = max(closest, c)
	}
	m.closeness += closest
	return len(best) == 0 || closest != lacking
}

// required returns the symptom's ids as the user wrote them, and those among them that no scenario has.
func (t *ticketIDs) required(all []*scenarioMatch) (named, missing []string) {
	for i, id := range t.named {
		if !id.isKnownKind || slices.Contains(named, id.written) {
			continue
		}
		named = append(named, id.written)
		if !slices.ContainsFunc(all, func(m *scenarioMatch) bool { return t.closenessIn(m, i) != lacking }) {
			missing = append(missing, id.written)
		}
	}
	return named, missing
}
