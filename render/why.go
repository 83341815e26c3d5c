package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/effect"
	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/trace"
)

// Why returns where a value came from and where it went, in one of the given scenarios, or with none given, of all.
func Why(r *trace.Recording, scenarios []*trace.Scenario, typed string, o Options) (Document, error) {
	p, err := diagnose.New(r).Why(scenarios, typed)
	if err != nil {
		return nil, err
	}
	t := valueWriter{Provenance: p, recording: r, options: o, typed: typed}
	var d Document
	footer := Phrase(unkeptNote(p.Unkept), notes(r, 2))
	if p.Scenario == nil {
		d.Add(PartNoMatch, t.absent(scenarios != nil))
		d.Add(PartNotes, footer)
		return t.truncate(d), nil
	}
	// The origin may take two thirds of the room, and gives up its detail first.
	var origin Text
	for _, detail := range []struct{ width, lines int }{{medium, 5}, {narrow, 1}} {
		t.width = detail.width
		origin = t.origin(detail.lines)
		if o.size(origin) <= o.room()*2/3 {
			break
		}
	}
	t.width = narrow
	next := t.next()
	taken := o.size(origin, next, footer)
	room := o.room() - taken
	if taken > o.room()*5/6 {
		room = unbounded
	}
	d.Add(PartOrigin, origin)
	d.Add(PartUses, t.laterUses(room))
	d.Add(PartNextSteps, next)
	d.Add(PartNotes, footer)
	return t.truncate(d), nil
}

// A valueWriter puts the provenance of a value into words.
type valueWriter struct {
	*diagnose.Provenance
	recording *trace.Recording
	options   Options
	// typed is the value as the user gave it.
	typed string
	width int
}

// truncate cuts a document that is too long at the end of a line, and says how to get the rest.
func (t valueWriter) truncate(d Document) Document {
	o := t.options
	if o.Printer.documentSize(d) <= o.room() {
		return d
	}
	advice := Line("Cut: add ", option(NoLimit), " for all.")
	d = o.Printer.firstLines(d, o.room()-o.size(advice))
	d.Add(PartNotes, advice)
	return o.truncate(d)
}

func (t valueWriter) span(n trace.Node) Text {
	return spanWriter{recording: t.recording, width: t.width}.span(n.Span())
}

// whyCommand suggests the command that follows a value.
func (t valueWriter) whyCommand(value string, options ...Argument) Fragment {
	return t.options.command("why", append(options, Argument{Value: cut(value, medium)})...)
}

// absent returns the answer for a value that no span has, with near matches. narrowed means that the user chose the scenarios.
func (t valueWriter) absent(narrowed bool) Text {
	where := "the recording"
	if narrowed {
		where = "that scenario"
	}
	text := Line("No argument, result, row, body or changed field in ", where, " has ", oneLine(t.typed, medium), ".")
	if t.Failure != nil {
		text.addLine("A failure names it, so it may be what the test expected: ", oneLine(t.Failure.Message, medium))
	}
	text.add(t.elsewhere("It is in"))
	if len(t.Near) == 0 {
		return Line(text, "Nothing like it was recorded. Only the start of a long or deep value is kept, and locals are not.")
	}
	text.add(titleLines("Near matches"))
	for _, near := range t.Near {
		text.addLine("  ", fit(near.Value, medium), "  ", oneLine(near.Path, narrow), " of ", t.name(near.Span), ", in ",
			oneLine(t.recording.Scenario(near.Span.Scenario()).Name, narrow))
	}
	return Phrase(text, lineBreak, nextLine(t.whyCommand(t.Near[0].Value.Text)))
}

// elsewhere returns a line that begins with opening, and names the other scenarios that have the value.
func (t valueWriter) elsewhere(opening string) Text {
	if len(t.Elsewhere) == 0 {
		return nil
	}
	command := t.whyCommand(t.typed, Argument{"scenario", selector(t.recording, t.Elsewhere[0])})
	return Line(opening, " ", names(t.Elsewhere), ". To look there: ", command)
}

// name returns a span without its values.
func (t valueWriter) name(n trace.Node) Text {
	if n.Kind() == trace.Call {
		return Phrase(spanRef(n.ID()), " ", shortName(t.recording.Function(n.Function())))
	}
	return Phrase(spanRef(n.ID()), " ", kinds.Of(n).Display.Prefix, oneLine(n.Name(), narrow))
}

// makerLocation returns the line that made a value, or else the start of the function that made it.
func (t valueWriter) makerLocation(o diagnose.Origin) trace.Location {
	if !o.Maker.Valid() {
		return trace.Location{}
	}
	f := t.recording.Function(o.Maker.Function())
	return trace.Location{File: f.File, Line: cmp.Or(o.MakerLine, f.Line)}
}

// originPhrase says where a value came from, as the rest of a sentence whose subject is the value.
func (t valueWriter) originPhrase(o diagnose.Origin) (text Text) {
	switch o.OriginKind {
	case diagnose.FromCall:
		text.add("was made by ", t.name(o.Span))
	case diagnose.FromArgument:
		text.add("first appears in ", t.name(o.Maker))
	case diagnose.FromQuery:
		text.add("came from the database, in ", t.name(o.Span))
	case diagnose.FromResponse:
		text.add("came in the response to ", t.name(o.Span))
	case diagnose.FromHandler:
		text.add("first appears in the response of ", t.name(o.Span))
		if o.Maker.Valid() {
			text.add(", handled by ", t.name(o.Maker))
		}
	case diagnose.FromTest:
		text.add("came from the test")
	case diagnose.FromRequest:
		text.add("came in with the request ", t.name(o.Span))
	default:
		text.add("was passed to ", t.name(o.Span), " by code that is not recorded")
	}
	return Phrase(text, t.placeInParentheses(o))
}

func (t valueWriter) placeInParentheses(o diagnose.Origin) Text {
	if where := t.makerLocation(o).Where(); where != "" {
		return Phrase(" (", location(where, 200), ")")
	}
	return nil
}

// occurrenceLines returns a span, and beneath it what the span did with the value. The second line is not ended.
func (t valueWriter) occurrenceLines(o diagnose.Occurrence) Text {
	return Phrase(Line("  ", t.span(o.Span)), "      ", t.describeUse([]diagnose.Occurrence{o}))
}

// origin shows the span that first had the value, with some lines of source and the values that it may be made from.
func (t valueWriter) origin(lines int) Text {
	o := t.Origin
	value := fit(o.Value, medium)
	if o.Inside {
		value = oneLine(t.typed, medium)
	}
	text := Line(heading(t.Scenario, firstFailure(t.Scenario), t.width))
	text.add(lineBreak, value, " ", t.originPhrase(o))
	if o.Span.Scenario() != t.Scenario.ID {
		text.add(", in ", oneLine(t.recording.Scenario(o.Span.Scenario()).Name, narrow))
	}
	text.addLine(".")
	if t.ByTrail {
		text.addLine("That is where its trail back from the failure ends. Earlier spans have the same text.")
	}
	switch o.OriginKind {
	case diagnose.FromArgument:
		text.addLine("That call was not given it: it computed it, or had it from a constant, a global or code that is not recorded.")
		text.addLine("  ", t.span(o.Maker))
	case diagnose.FromTest, diagnose.FromRequest:
		if !t.ByTrail {
			text.addLine("No recorded code made it before that.")
		}
	}
	text.addLine(t.occurrenceLines(o.Occurrence))
	if o.OriginKind == diagnose.FromHandler && o.Maker.Valid() {
		text.addLine("  ", t.span(o.Maker))
	}
	if o.MakerLine == 0 && lines > 1 {
		// With no line to point at, the reader needs the function.
		lines *= 3
	}
	if o.Maker.Valid() {
		if source := excerpt(t.recording.Source(o.Maker.Function()), o.MakerLine, lines); len(source) > 0 {
			text.add(lineBreak, source)
		}
	}
	if e := t.Earlier; e != nil {
		text.addLine(lineBreak, "Before that, in ", oneLine(t.recording.Scenario(e.Span.Scenario()).Name, narrow))
		text.addLine(t.occurrenceLines(*e))
	}
	if len(t.CandidateInputs) > 0 {
		text.add(titleLines(candidateInputsTitle(t.CandidateInputs[0])), t.candidateInputs(t.CandidateInputs, "  "))
	}
	return text
}

// candidateInputsTitle returns the title for a value's candidate inputs, which depends on how the first is related to the value.
func candidateInputsTitle(first diagnose.CandidateInput) string {
	switch {
	case first.Tie == diagnose.TieAtHand:
		return "It resembles none of the values that the call had, such as"
	case first.Equation != "":
		return "It equals " + oneLine(first.Equation, narrow)
	}
	return "Made from"
}

// describeInput names a candidate input, and says where it came from.
func (t valueWriter) describeInput(input diagnose.CandidateInput) Text {
	text := Phrase(fit(input.Value, narrow), ", ", oneLine(input.Path, narrow), " of ", spanRef(input.Span.ID()))
	// The origin of an input that was merely at hand may have no bearing on the value.
	if input.Tie != diagnose.TieAtHand {
		text.add(", which ", t.originPhrase(input.Origin))
	}
	return text
}

// candidateInputs lists candidate inputs, each with the line that made it and with its own inputs indented beneath it.
func (t valueWriter) candidateInputs(inputs []diagnose.CandidateInput, indent string) (text Text) {
	for _, input := range inputs {
		text.addLine(indent, t.describeInput(input))
		if input.Tie == diagnose.TieAtHand {
			continue
		}
		if o := input.Origin; o.MakerLine != 0 && (o.OriginKind == diagnose.FromArgument || o.OriginKind == diagnose.FromCall) {
			text.add(excerpt(t.recording.Source(o.Maker.Function()), o.MakerLine, 1))
		}
		text.add(t.candidateInputs(input.CandidateInputs, indent+"  "))
	}
	return text
}

// describeUse says what one span did with the value, given the value's occurrences in that span.
func (t valueWriter) describeUse(occurrences []diagnose.Occurrence) string {
	const most = 3
	var parts []string
	for _, s := range occurrences {
		verb, place := "is given it", " as "
		if s.Inside {
			place = " within "
		}
		place += oneLine(s.Path, narrow)
		switch role := kinds.Of(s.Span).Role; {
		case s.Direction == diagnose.WasStored:
			verb = "stores it"
		case s.Direction == diagnose.WasLocal:
			verb = fmt.Sprintf("has it on line %d", s.Line)
		case s.Direction == diagnose.WentIn && role == effect.Log:
			verb = "logs it"
		case s.Direction == diagnose.WentIn && role == effect.Incoming, s.Direction == diagnose.CameOut && role == effect.Outgoing:
			verb = "receives it"
		case s.Direction == diagnose.WentIn && s.Span.Kind() != trace.Call:
			verb = "sends it"
		case s.Direction == diagnose.WentIn:
		case role == effect.Command:
			verb = "reads it"
		case role == effect.Incoming:
			verb = "answers with it"
		case s.Span.Ending() == trace.Threw:
			verb = "raises it"
		default:
			verb = "returns it"
		}
		if !s.Inside && s.Path == "result" {
			place = ""
		}
		if part := verb + place; !slices.Contains(parts, part) {
			parts = append(parts, part)
		}
	}
	if len(parts) > most {
		parts = append(parts[:most-1], trace.Ellipsis, parts[len(parts)-1])
	}
	return strings.Join(parts, "; ")
}

// A valueUse is a span that had the value after its origin. repeats counts the later spans of the same name that did the same with
// it, and last is the last of those.
type valueUse struct {
	span        trace.Node
	occurrences []diagnose.Occurrence
	remark      string
	repeats     int
	last        trace.SpanID
}

// uses groups the later occurrences of the value by span.
func (t valueWriter) uses() []*valueUse {
	var uses []*valueUse
	bySpan := map[trace.Node]*valueUse{}
	for _, s := range t.Later {
		if bySpan[s.Span] == nil {
			bySpan[s.Span] = &valueUse{span: s.Span}
			uses = append(uses, bySpan[s.Span])
		}
		bySpan[s.Span].occurrences = append(bySpan[s.Span].occurrences, s)
	}
	for _, use := range uses {
		use.remark = t.describeUse(use.occurrences)
		if from := t.Origin.Span; use.span.Process() != from.Process() {
			use.remark += ", in " + spanWriter{recording: t.recording}.processName(use.span.Process())
		} else if up := use.span.Parent(); up.Valid() && up.Thread() != use.span.Thread() && use.span.Kind() == trace.Call {
			use.remark += ", on another thread than its caller"
		}
	}
	return uses
}

// priority ranks a use for when not all uses fit, the lowest first. It is lowest where the whole value left the process, was returned or
// was stored, and highest where the value was only a part of an argument.
func (s *valueUse) priority() int {
	priority := 0
	if !slices.ContainsFunc(s.occurrences, func(one diagnose.Occurrence) bool { return !one.Inside }) {
		priority += 2
	}
	gives := slices.ContainsFunc(s.occurrences, func(one diagnose.Occurrence) bool { return one.Direction != diagnose.WentIn })
	if s.span.Kind() == trace.Call && !gives {
		priority++
	}
	return priority
}

// laterUses lists the spans that had the value after its origin, within room bytes.
func (t valueWriter) laterUses(room int) Text {
	var text Text
	if t.Common {
		text.addLine(lineBreak, "So short a value turns up by chance, and what follows may be unrelated.")
	}
	text.add(t.otherOrigins((room - t.options.size(text)) / 2))

	var uses []*valueUse
	byRemark := map[string]*valueUse{}
	for _, use := range t.uses() {
		if first := byRemark[use.span.Name()+"\n"+use.remark]; first != nil {
			first.repeats, first.last = first.repeats+1, use.span.ID()
		} else {
			uses, byRemark[use.span.Name()+"\n"+use.remark] = append(uses, use), use
		}
	}
	if uses == nil {
		return Line(text, lineBreak, "No later span has it.")
	}
	advice := func(left int) Text {
		return Line("  ", Styled(RoleOmission, "Left out: "+count(left, "span")+"."), " Add ", option(NoLimit), " for all.")
	}
	text.add(titleLines("Where it went"))
	room -= t.options.size(text, advice(len(t.Later)))
	lines, left := map[*valueUse]Text{}, 0
	for _, use := range slices.SortedStableFunc(slices.Values(uses), func(a, b *valueUse) int { return a.priority() - b.priority() }) {
		line := Phrase(Line("  ", t.span(use.span)), "      ", use.remark)
		if use.repeats > 0 {
			line.add(" (and ", count(use.repeats, "more time"), ", last ", spanRef(use.last), ")")
		}
		line.addLine()
		room -= t.options.size(line)
		if room >= 0 {
			lines[use] = line
		} else {
			left += 1 + use.repeats
		}
	}
	for _, use := range uses {
		text.add(lines[use])
	}
	if left > 0 {
		text.add(advice(left))
	}
	return text
}

// otherOrigins lists the other spans that made a common value. The last are nearest to a failure, so they come first.
func (t valueWriter) otherOrigins(room int) Text {
	if len(t.Again) == 0 {
		return nil
	}
	advice := Line("  Earlier ones are left out. Add ", option(NoLimit), " for all.")
	text := titleLines("Also made by, the last first")
	room -= t.options.size(text, advice)
	seen := map[string]bool{}
	for _, o := range slices.Backward(t.Again) {
		if seen[o.Span.Name()] {
			continue
		}
		seen[o.Span.Name()] = true
		lines := Line(t.occurrenceLines(o.Occurrence), t.placeInParentheses(o))
		room -= t.options.size(lines)
		if room < 0 {
			return Phrase(text, advice)
		}
		text.add(lines)
	}
	return text
}

// next says where else the value is, and suggests the tree around its origin.
func (t valueWriter) next() Text {
	text := Line()
	if t.Failure != nil {
		text.addLine("The failure's message has it.")
	}
	return Phrase(text, t.elsewhere("Also in"), nextLine(t.options.treeAround(cmp.Or(t.Origin.Maker, t.Origin.Span).ID())))
}
