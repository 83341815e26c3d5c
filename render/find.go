package render

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/trace"
)

// A foundLine is a span that a search found, with those that read the same.
type foundLine struct {
	scenario *trace.Scenario
	id       trace.SpanID
	text     string
	// turn counts the lines before it in its scenario that have its name.
	turn int
	// repeats counts the same span in its scenario, of which last is the last. abroad counts it in others.
	repeats, abroad int
	last            trace.SpanID
	others          []*trace.Scenario
	shown           bool
}

func (l *foundLine) spans() int { return 1 + l.repeats + l.abroad }

func (l *foundLine) String() string {
	var same []string
	if l.repeats > 0 {
		same = append(same, fmt.Sprintf("%s here, last #%d", count(l.repeats, "more time"), l.last))
	}
	if len(l.others) == 1 {
		same = append(same, "in "+oneLine(l.others[0].Name, narrow))
	} else if len(l.others) > 1 {
		same = append(same, "in "+count(len(l.others), "other scenario"))
	}
	if same == nil {
		return l.text
	}
	return l.text + "      the same " + strings.Join(same, ", and ") + "\n"
}

// Find returns the spans that meet every term, in some scenarios or with none given in all. Failed scenarios come
// first, and spans that read the same are told once.
func Find(r *trace.Recording, scenarios []*trace.Scenario, terms []diagnose.SearchTerm, o Options) (string, error) {
	type turnKey struct {
		scenario *trace.Scenario
		name     string
	}
	var lines []*foundLine
	byText, turns, having := map[[sha256.Size]byte]*foundLine{}, map[turnKey]int{}, map[*trace.Scenario]bool{}
	spans := 0
	unkept, err := diagnose.New(r).Search(scenarios, terms, func(hit diagnose.SearchHit) {
		spans, having[hit.Scenario] = spans+1, true
		_, whole, _ := strings.Cut(foundText(r, hit, wide), " #")
		_, whole, _ = strings.Cut(whole, " ")
		key := sha256.Sum256([]byte(whole))
		switch l := byText[key]; {
		case l != nil && l.scenario == hit.Scenario:
			l.repeats, l.last = l.repeats+1, hit.Span.ID()
		case l != nil && !hit.Scenario.Outcome.HasFailure():
			if l.abroad++; len(l.others) == 0 || l.others[len(l.others)-1] != hit.Scenario {
				l.others = append(l.others, hit.Scenario)
			}
		default:
			named := turnKey{hit.Scenario, hit.Span.Name()}
			l = &foundLine{scenario: hit.Scenario, id: hit.Span.ID(), text: foundText(r, hit, narrow), turn: turns[named]}
			lines, byText[key] = append(lines, l), l
			turns[named]++
		}
	})
	if err != nil {
		return "", err
	}
	footer := unkeptNote(unkept) + notes(r, 2)
	if spans == 0 {
		searched := len(r.Scenarios)
		if scenarios != nil {
			searched = len(scenarios)
		}
		return cut(fmt.Sprintf("No span in %s matches %s.\n", count(searched, "scenario"), cut(ShellWords(termWords(terms)), medium))+
			footer, o.room()), nil
	}
	head := fmt.Sprintf("Found %s in %s.\n", count(spans, "span"), count(len(having), "scenario"))
	next := "\nNext: " + o.command("tree", "--focus", fmt.Sprintf("#%d", lines[0].id)) + "\n"
	if body, left := fitFound(lines, o.room()-len(head+next+footer)); left == 0 {
		return head + body + next + footer, nil
	}
	advice := func(left int) string {
		return fmt.Sprintf("\nLeft out: %s. Narrow with --scenario, --kind or --name, or add --max-chars 0 for all.\n", count(left, "span"))
	}
	if len(next+footer) > o.room()/4 {
		next, footer = "", ""
	}
	body, left := fitFound(lines, o.room()-len(head+next+footer+advice(spans)))
	switch {
	case left == 0:
		return head + body + next + footer, nil
	case body == "":
		return cut(head+"Add --max-chars 0 to see them.\n", o.room()), nil
	}
	return head + body + advice(left) + strings.TrimPrefix(next, "\n") + footer, nil
}

func termWords(terms []diagnose.SearchTerm) (words []string) {
	for _, term := range terms {
		if term.Aspect != diagnose.ByAnything {
			words = append(words, "--"+string(term.Aspect))
		}
		words = append(words, term.Text)
	}
	return words
}

func unkeptNote(calls uint64) string {
	if calls == 0 {
		return ""
	}
	return fmt.Sprintf("Note: %s over the budget could not be searched; `rootline run --budget 0` keeps all\n", count(int(calls), "call"))
}

// foundText returns a span with its place in the source, and with what matched if the line does not show that.
func foundText(r *trace.Recording, hit diagnose.SearchHit, width int) string {
	text := "  " + painter{recording: r, width: width}.span(hit.Span.Span())
	hidden := ""
	for _, place := range hit.Places {
		value := fit(place.Value, 4*width)
		if strings.Contains(text, strings.Trim(value, `"`)) || strings.Contains(text, oneLine(place.Value.Text, wide)) && place.Inside {
			hidden = ""
			break
		}
		hidden = cmp.Or(hidden, "      "+oneLine(place.Path, width)+" = "+value+"\n")
	}
	if entry := spanPlace(r, hit.Span); entry.File != "" {
		text += "  " + oneLine(entry.Where(), 200)
	}
	return text + "\n" + hidden
}

// spanPlace returns where a function is declared, or where an effect was made.
func spanPlace(r *trace.Recording, n trace.Node) trace.Location {
	if n.Kind() != trace.Call && n.CallLine() != 0 && n.Parent().Valid() {
		return trace.Location{File: r.Function(n.Parent().Function()).File, Line: n.CallLine()}
	}
	return r.Function(n.Function()).Location
}

// fitFound writes the lines that have room, and counts the spans of the rest. Failed scenarios choose first, and
// within them a few calls of each function, so that a loop does not crowd out all else.
func fitFound(lines []*foundLine, room int) (body string, left int) {
	const few = 3
	need := func(l *foundLine) int {
		if l.scenario.Outcome.HasFailure() {
			return min(l.turn/few, 1)
		}
		return 2 + min(l.turn/few, 1)
	}
	title := func(s *trace.Scenario) string { return "\n" + heading(s, firstFailure(s), medium) + "\n" }
	titled, full := map[*trace.Scenario]bool{}, false
	for _, l := range slices.SortedStableFunc(slices.Values(lines), func(a, b *foundLine) int { return need(a) - need(b) }) {
		size := len(l.String())
		if !titled[l.scenario] {
			size += len(title(l.scenario))
		}
		full = full || size > room
		if l.shown = !full; l.shown {
			room, titled[l.scenario] = room-size, true
		} else {
			left += l.spans()
		}
	}
	var text strings.Builder
	for _, l := range lines {
		if titled[l.scenario] {
			text.WriteString(title(l.scenario))
			titled[l.scenario] = false
		}
		if l.shown {
			text.WriteString(l.String())
		}
	}
	return text.String(), left
}

type foundJSON struct {
	spanJSON
	Outcome trace.Outcome `json:"scenario_outcome"`
	Matched []string      `json:"matched"`
}

// FindJSON writes every span that [Find] would find, with none folded or left out.
func FindJSON(w io.Writer, r *trace.Recording, scenarios []*trace.Scenario, terms []diagnose.SearchTerm) error {
	// The writer keeps its first error for Flush, and these types always encode.
	buffered := bufio.NewWriter(w)
	encoder, separator := newEncoder(buffered), ""
	fmt.Fprintln(buffered, `{"spans":[`)
	unkept, err := diagnose.New(r).Search(scenarios, terms, func(hit diagnose.SearchHit) {
		entry := foundJSON{spanEntry(r, hit.Scenario, hit.Span), hit.Scenario.Outcome, []string{}}
		for _, place := range hit.Places {
			entry.Matched = append(entry.Matched, place.Path)
		}
		fmt.Fprint(buffered, separator)
		_, separator = encoder.Encode(entry), ","
	})
	if err != nil {
		return err
	}
	fmt.Fprintf(buffered, "],\"unkept_calls\":%d}\n", unkept)
	return buffered.Flush()
}
