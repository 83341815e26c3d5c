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

// A foundLine is one line of search results. It stands for a span, and for the later spans that would print the same.
type foundLine struct {
	scenario *trace.Scenario
	id       trace.SpanID
	// details is all that follows the ID.
	details Text
	// turn counts the earlier lines of the scenario whose spans have the same name.
	turn int
	// repeats counts the identical spans in the same scenario, and last is the last of those.
	repeats int
	last    trace.SpanID
	// repeatsElsewhere counts the identical spans in the scenarios that are listed in others.
	repeatsElsewhere int
	others           []*trace.Scenario
	shown            bool
	// remark says why the line leads its scenario, if it does, and next is the span to look at then.
	remark Text
	next   trace.SpanID
	// enclosesMatch says that a span beneath this one has a matching value too.
	enclosesMatch bool
	// isIncidental says that the span is a call which only had the match somewhere within an argument, as each method of an object does.
	isIncidental bool
}

// spans returns how many spans the line stands for.
func (l *foundLine) spans() int { return 1 + l.repeats + l.repeatsElsewhere }

// text returns the span's lines, with a count of the identical spans.
func (l *foundLine) text() Text {
	var same []Text
	if l.repeats > 0 {
		same = append(same, Phrase(count(l.repeats, "more time"), " here, last ", spanRef(l.last)))
	}
	if len(l.others) == 1 {
		same = append(same, Phrase("in ", oneLine(l.others[0].Name, narrow)))
	} else if len(l.others) > 1 {
		same = append(same, Phrase("in ", count(len(l.others), "other scenario")))
	}
	text := Phrase("  ", spanRef(l.id), " ", l.details)
	if l.remark != nil {
		text.addLine("      ", l.remark)
	}
	if same != nil {
		text.addLine("      the same ", joinTexts(same, ", and "))
	}
	return text
}

// Find returns the spans that meet every term, in some scenarios or with none given in all. Failed scenarios come
// first, each led by the spans that made or changed a matching value. Spans that read the same are listed once.
func Find(r *trace.Recording, scenarios []*trace.Scenario, terms []diagnose.SearchTerm, o Options) (Document, error) {
	type turnKey struct {
		scenario *trace.Scenario
		name     string
	}
	var lines []*foundLine
	byText, turns, having := map[[sha256.Size]byte]*foundLine{}, map[turnKey]int{}, map[*trace.Scenario]bool{}
	spans, engine, makers := 0, diagnose.New(r), makerFinder{recording: r}
	unkept, err := engine.Search(scenarios, terms, func(hit diagnose.SearchHit) {
		spans, having[hit.Scenario] = spans+1, true
		key := sha256.Sum256([]byte(foundText(r, hit, wide).String()))
		var added *foundLine
		switch l := byText[key]; {
		case l != nil && l.scenario == hit.Scenario:
			l.repeats, l.last = l.repeats+1, hit.Span.ID()
		case l != nil && !hit.Scenario.Outcome.HasFailure():
			l.repeatsElsewhere++
			if len(l.others) == 0 || l.others[len(l.others)-1] != hit.Scenario {
				l.others = append(l.others, hit.Scenario)
			}
		default:
			named := turnKey{hit.Scenario, hit.Span.Name()}
			added = &foundLine{scenario: hit.Scenario, id: hit.Span.ID(), details: foundText(r, hit, narrow), turn: turns[named]}
			added.isIncidental = isIncidental(hit)
			lines, byText[key] = append(lines, added), added
			if !added.isIncidental {
				turns[named]++
			}
		}
		makers.add(hit, added)
	})
	if err != nil {
		return nil, err
	}
	footer := Phrase(unkeptNote(unkept), notes(r, 2))
	var results Document
	if spans == 0 {
		results.Add(PartNoMatch, NoSpanLine(r, scenarios, "matches "+cut(ShellWords(termWords(terms)), medium)+"."))
		results.Add(PartNotes, footer)
		return o.truncate(results), nil
	}
	lines = makers.putMakersFirst(lines)
	head := Phrase("Found ", count(spans, "span"), " in ", count(len(having), "scenario"), ".")
	if scenarios == nil && !lines[0].scenario.Outcome.HasFailure() && len(engine.Failures()) > 0 {
		head.add(" No failed scenario has a match.")
	}
	head.addLine()
	results.Add(PartSummary, head)
	next := nextLine(o.showSpan(cmp.Or(lines[0].next, lines[0].id)))
	advice := func(omitted int) Text {
		return Line(lineBreak, Styled(RoleOmission, "Left out: "+count(omitted, "span")+"."),
			" Narrow with ", option(Argument{Option: "scenario"}), ", ", option(Argument{Option: "kind"}), " or ", option(Argument{Option: "name"}),
			", or add ", option(NoLimit), " for all.")
	}
	blank := Line()
	body, omitted := fitFound(lines, o.Printer, o.room()-o.size(head, blank, next, footer))
	if omitted > 0 {
		if o.size(blank, next, footer) > o.room()/4 {
			blank, next, footer = nil, nil, nil
		}
		body, omitted = fitFound(lines, o.Printer, o.room()-o.size(head, blank, next, footer, advice(spans)))
	}
	results.Add(PartMatches, body)
	switch {
	case omitted == 0:
		next = Phrase(blank, next)
	case len(body) == 0:
		results.Add(PartNotes, Line("Add ", option(NoLimit), " to see them."))
		return o.truncate(results), nil
	default:
		results.Add(PartNotes, advice(omitted))
	}
	results.Add(PartNextSteps, next)
	results.Add(PartNotes, footer)
	return results, nil
}

// isIncidental reports whether a call matched only by a field or an item of what it was given.
func isIncidental(hit diagnose.SearchHit) bool {
	isDirect := func(place diagnose.Occurrence) bool {
		return place.Direction != diagnose.WentIn || !strings.ContainsAny(place.Path, ".[")
	}
	return hit.Span.Kind() == trace.Call && len(hit.Places) > 0 && !slices.ContainsFunc(hit.Places, isDirect)
}

// NoSpanLine says that a search of the given scenarios, or with none given of all, found nothing. predicate ends the sentence.
func NoSpanLine(r *trace.Recording, scenarios []*trace.Scenario, predicate string) Text {
	if scenarios == nil {
		scenarios = r.Scenarios
	}
	return Line("No span in ", count(len(scenarios), "scenario"), " ", predicate)
}

// termWords returns search terms as the words of a command line.
func termWords(terms []diagnose.SearchTerm) (words []string) {
	for _, term := range terms {
		if term.Aspect != diagnose.ByAnything {
			words = append(words, "--"+string(term.Aspect))
		}
		words = append(words, term.Text)
	}
	return words
}

// unkeptNote says how many calls the budget only counted, so that a search could not look at them.
func unkeptNote(calls uint64) Text {
	if calls == 0 {
		return nil
	}
	return NoteLine(count(int(calls), "call"), " over the budget could not be searched; `",
		Styled(RoleShellCommand, "rootline run --budget 0"), "` keeps all")
}

// foundText returns what follows the ID of a span that was found: the span, its place in the source, and a line with the value that
// matched if the span's own line is too short to show that value.
func foundText(r *trace.Recording, hit diagnose.SearchHit, width int) Text {
	text := spanWriter{recording: r, width: width}.spanWithoutID(hit.Span.Span())
	visible := Phrase("  ", spanRef(hit.Span.ID()), " ", text).String()
	var hidden Text
	for _, place := range hit.Places {
		value := fit(place.Value, 4*width)
		if strings.Contains(visible, strings.Trim(value, `"`)) || place.Inside && strings.Contains(visible, oneLine(place.Value.Text, wide)) {
			hidden = nil
			break
		}
		if hidden == nil {
			hidden = Line("      ", oneLine(place.Path, width), " = ", value)
		}
	}
	if place := spanPlace(r, hit.Span); place.File != "" {
		text.add("  ", location(place.Where(), 200))
	}
	text.add(lineBreak, hidden)
	return text
}

// spanPlace returns where a function is declared, or where an effect was made.
func spanPlace(r *trace.Recording, n trace.Node) trace.Location {
	if n.Kind() != trace.Call && n.CallLine() != 0 && n.Parent().Valid() {
		return trace.Location{File: r.Function(n.Parent().Function()).File, Line: n.CallLine()}
	}
	return r.Function(n.Function()).Location
}

// fitFound returns the lines that fit in room bytes, and counts the spans of the other lines. Failed scenarios get room first, and
// leave the others a quarter at most. The leading lines go first, then the innermost spans, and then those around them. The first few calls
// of each function go before any more, so that a loop does not crowd out everything else.
func fitFound(lines []*foundLine, printer Printer, room int) (body Text, left int) {
	const few, levels = 3, 5
	priority := func(l *foundLine) (level int) {
		switch {
		case l.remark != nil:
		case l.isIncidental:
			level = 4
		case l.turn >= few:
			level = 3
		case l.enclosesMatch:
			level = 2
		default:
			level = 1
		}
		if !l.scenario.Outcome.HasFailure() {
			level += levels
		}
		return level
	}
	roomForPassing := room
	if lines[0].scenario.Outcome.HasFailure() {
		roomForPassing /= 4
	}
	title := func(s *trace.Scenario) Text { return Line(lineBreak, heading(s, firstFailure(s), medium)) }
	titled, full := map[*trace.Scenario]bool{}, false
	for _, l := range slices.SortedStableFunc(slices.Values(lines), func(a, b *foundLine) int { return priority(a) - priority(b) }) {
		size := printer.size(l.text())
		if !titled[l.scenario] {
			size += printer.size(title(l.scenario))
		}
		if !l.scenario.Outcome.HasFailure() {
			room = min(room, roomForPassing)
		}
		full = full || size > room
		l.shown = !full
		if l.shown {
			room, titled[l.scenario] = room-size, true
		} else {
			left += l.spans()
		}
	}
	for _, l := range lines {
		if titled[l.scenario] {
			body.add(title(l.scenario))
			titled[l.scenario] = false
		}
		if l.shown {
			body.add(l.text())
		}
	}
	return body, left
}

// foundJSON is one span in `find --json`, with the paths of the values that matched.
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
