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

// Why returns where a value came from and where it went, in one of some scenarios, or with none given, of all.
func Why(r *trace.Recording, scenarios []*trace.Scenario, typed string, o Options) (string, error) {
	p, err := diagnose.New(r).Why(scenarios, typed)
	if err != nil {
		return "", err
	}
	t := valueTale{Provenance: p, recording: r, options: o, typed: typed}
	if p.Scenario == nil {
		return t.within(t.absent(scenarios != nil) + unkeptNote(p.Unkept) + notes(r, 2)), nil
	}
	// The origin may take two thirds of the room, and gives up its detail first.
	var head string
	for _, detail := range []struct{ width, lines int }{{medium, 5}, {narrow, 1}} {
		t.width = detail.width
		if head = t.origin(detail.lines); len(head) <= o.room()*2/3 {
			break
		}
	}
	t.width = narrow
	foot := t.foot()
	if len(head+foot) > o.room()*5/6 {
		return t.within(head + t.course(unbounded) + foot), nil
	}
	return t.within(head + t.course(o.room()-len(head+foot)) + foot), nil
}

// A valueTale is a value's story in words.
type valueTale struct {
	*diagnose.Provenance
	recording *trace.Recording
	options   Options
	typed     string
	width     int
}

// within cuts a text at the end of a line, and says so.
func (t valueTale) within(text string) string {
	const advice = "Cut: add --max-chars 0 for all.\n"
	room := t.options.room()
	if len(text) <= room {
		return text
	}
	text = text[:max(room-len(advice), 0)]
	return cut(text[:strings.LastIndexByte(text, '\n')+1]+advice, room)
}

func (t valueTale) span(n trace.Node) string {
	return painter{recording: t.recording, width: t.width}.span(n.Span())
}

// again returns the command that asks about a value.
func (t valueTale) again(value string, flags ...string) string {
	if strings.HasPrefix(value, "-") {
		flags = append(flags, "--")
	}
	return t.options.command("why", append(flags, cut(value, medium))...)
}

func (t valueTale) absent(narrowed bool) string {
	where := "the recording"
	if narrowed {
		where = "that scenario"
	}
	text := fmt.Sprintf("No argument, result, row, body or changed field in %s has %s.\n", where, oneLine(t.typed, medium))
	if t.Failure != nil {
		text += "A failure names it, so it may be what the test expected: " + oneLine(t.Failure.Message, medium) + "\n"
	}
	text += t.elsewhere("It is in")
	if len(t.Near) == 0 {
		return text + "Nothing like it was recorded. Only the start of a long or deep value is kept, and locals are not.\n"
	}
	text += "\nNear matches\n"
	for _, near := range t.Near {
		text += fmt.Sprintf("  %s  %s of %s, in %s\n", fit(near.Value, medium), oneLine(near.Path, narrow), t.name(near.Span),
			oneLine(t.recording.Scenario(near.Span.Scenario()).Name, narrow))
	}
	return text + "\nNext: " + t.again(t.Near[0].Value.Text) + "\n"
}

func (t valueTale) elsewhere(lead string) string {
	if len(t.Elsewhere) == 0 {
		return ""
	}
	return fmt.Sprintf("%s %s. To look there: %s\n", lead, names(t.Elsewhere),
		t.again(t.typed, "--scenario", selector(t.recording, t.Elsewhere[0])))
}

// name returns a span without its values.
func (t valueTale) name(n trace.Node) string {
	if n.Kind() == trace.Call {
		return fmt.Sprintf("#%d %s", n.ID(), shortName(t.recording.Function(n.Function())))
	}
	return fmt.Sprintf("#%d %s%s", n.ID(), kinds.Of(n).Display.Prefix, oneLine(n.Name(), narrow))
}

func (t valueTale) place(o diagnose.Origin) trace.Location {
	if !o.Maker.Valid() {
		return trace.Location{}
	}
	f := t.recording.Function(o.Maker.Function())
	return trace.Location{File: f.File, Line: cmp.Or(o.MakerLine, f.Line)}
}

// birth says how a value began, as the rest of a sentence about it.
func (t valueTale) birth(o diagnose.Origin) string {
	var text string
	switch o.OriginKind {
	case diagnose.FromCall:
		text = "was made by " + t.name(o.Span)
	case diagnose.FromArgument:
		text = "first appears in " + t.name(o.Maker)
	case diagnose.FromQuery:
		text = "came from the database, in " + t.name(o.Span)
	case diagnose.FromResponse:
		text = "came in the response to " + t.name(o.Span)
	case diagnose.FromHandler:
		if text = "first appears in the response of " + t.name(o.Span); o.Maker.Valid() {
			text += ", handled by " + t.name(o.Maker)
		}
	case diagnose.FromTest:
		text = "came from the test"
	case diagnose.FromRequest:
		text = "came in with the request " + t.name(o.Span)
	default:
		text = "was passed to " + t.name(o.Span) + " by code that is not recorded"
	}
	if where := t.place(o).Where(); where != "" {
		text += " (" + oneLine(where, 200) + ")"
	}
	return text
}

func (t valueTale) origin(lines int) string {
	o := t.Origin
	value := fit(o.Value, medium)
	if o.Inside {
		value = oneLine(t.typed, medium)
	}
	text := heading(t.Scenario, firstFailure(t.Scenario), t.width) + "\n\n" + value + " " + t.birth(o)
	if o.Span.Scenario() != t.Scenario.ID {
		text += ", in " + oneLine(t.recording.Scenario(o.Span.Scenario()).Name, narrow)
	}
	text += ".\n"
	switch o.OriginKind {
	case diagnose.FromArgument:
		text += "That call was not given it: it computed it, or had it from a constant, a global or code that is not recorded.\n"
	case diagnose.FromTest, diagnose.FromRequest:
		text += "No recorded code made it before that.\n"
	}
	if o.OriginKind == diagnose.FromArgument {
		text += "  " + t.span(o.Maker) + "\n"
	}
	text += "  " + t.span(o.Span) + "\n      " + t.passages([]diagnose.Occurrence{o.Occurrence}) + "\n"
	if o.OriginKind == diagnose.FromHandler && o.Maker.Valid() {
		text += "  " + t.span(o.Maker) + "\n"
	}
	if o.MakerLine == 0 && lines > 1 {
		// With no line to point at, the reader needs the function.
		lines *= 3
	}
	if o.Maker.Valid() {
		if source := excerpt(t.recording.Source(o.Maker.Function()), o.MakerLine, lines); source != "" {
			text += "\n" + source
		}
	}
	if e := t.Earlier; e != nil {
		earlier := t.recording.Scenario(e.Span.Scenario())
		text += fmt.Sprintf("\nBefore that, in %s\n  %s\n      %s\n", oneLine(earlier.Name, narrow), t.span(e.Span),
			t.passages([]diagnose.Occurrence{*e}))
	}
	if len(t.CandidateInputs) > 0 {
		text += "\n" + ingredientsTitle(t.CandidateInputs[0]) + "\n" + t.ingredients(t.CandidateInputs, "  ")
	}
	return text
}

func ingredientsTitle(first diagnose.CandidateInput) string {
	switch {
	case first.Tie == diagnose.TieAtHand:
		return "It resembles none of the values that the call had, such as"
	case first.Equation != "":
		return "It equals " + oneLine(first.Equation, narrow)
	}
	return "Made from"
}

func (t valueTale) ingredients(all []diagnose.CandidateInput, indent string) (text string) {
	for _, one := range all {
		text += fmt.Sprintf("%s%s, %s of #%d", indent, fit(one.Value, narrow), oneLine(one.Path, narrow), one.Span.ID())
		if one.Tie == diagnose.TieAtHand {
			// Its story may have no bearing on this one.
			text += "\n"
			continue
		}
		text += ", which " + t.birth(one.Origin) + "\n"
		if one.Origin.OriginKind == diagnose.FromArgument || one.Origin.OriginKind == diagnose.FromCall {
			if line := one.Origin.MakerLine; line != 0 {
				text += excerpt(t.recording.Source(one.Origin.Maker.Function()), line, 1)
			}
		}
		text += t.ingredients(one.CandidateInputs, indent+"  ")
	}
	return text
}

// passages says what one span did with the value.
func (t valueTale) passages(sightings []diagnose.Occurrence) string {
	const most = 3
	var parts []string
	for _, s := range sightings {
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
		if part := verb + strings.TrimSuffix(place, " as result"); !slices.Contains(parts, part) {
			parts = append(parts, part)
		}
	}
	if len(parts) > most {
		parts = append(parts[:most-1], trace.Ellipsis, parts[len(parts)-1])
	}
	return strings.Join(parts, "; ")
}

// A valueStop is a span that the value passed, with the later ones of its name that did the same.
type valueStop struct {
	span      trace.Node
	sightings []diagnose.Occurrence
	remark    string
	repeats   int
	last      trace.SpanID
}

func (t valueTale) stops() []*valueStop {
	var stops []*valueStop
	bySpan := map[trace.Node]*valueStop{}
	for _, s := range t.Later {
		if bySpan[s.Span] == nil {
			bySpan[s.Span] = &valueStop{span: s.Span}
			stops = append(stops, bySpan[s.Span])
		}
		bySpan[s.Span].sightings = append(bySpan[s.Span].sightings, s)
	}
	for _, stop := range stops {
		stop.remark = t.passages(stop.sightings)
		if from := t.Origin.Span; stop.span.Process() != from.Process() {
			stop.remark += ", in " + painter{recording: t.recording}.process(stop.span.Process())
		} else if up := stop.span.Parent(); up.Valid() && up.Thread() != stop.span.Thread() && stop.span.Kind() == trace.Call {
			stop.remark += ", on another thread than its caller"
		}
	}
	return stops
}

// need is lowest for the stops that say most: where the value left the process or was kept, and then where it stood alone.
func (s *valueStop) need() int {
	need := 0
	if !slices.ContainsFunc(s.sightings, func(one diagnose.Occurrence) bool { return !one.Inside }) {
		need += 2
	}
	gives := slices.ContainsFunc(s.sightings, func(one diagnose.Occurrence) bool { return one.Direction != diagnose.WentIn })
	if s.span.Kind() == trace.Call && !gives {
		need++
	}
	return need
}

// course tells of the later sightings, within some room.
func (t valueTale) course(room int) string {
	var text string
	if t.Common {
		text = "\nSo short a value turns up by chance, and what follows may be unrelated.\n"
	}
	text += t.makers((room - len(text)) / 2)

	var stops []*valueStop
	byRemark := map[string]*valueStop{}
	for _, stop := range t.stops() {
		if first := byRemark[stop.span.Name()+"\n"+stop.remark]; first != nil {
			first.repeats, first.last = first.repeats+1, stop.span.ID()
		} else {
			stops, byRemark[stop.span.Name()+"\n"+stop.remark] = append(stops, stop), stop
		}
	}
	if stops == nil {
		return text + "\nNo later span has it.\n"
	}
	advice := func(left int) string {
		return fmt.Sprintf("  Left out: %s. Add --max-chars 0 for all.\n", count(left, "span"))
	}
	text += "\nWhere it went\n"
	room -= len(text + advice(len(t.Later)))
	lines, left := map[*valueStop]string{}, 0
	for _, stop := range slices.SortedStableFunc(slices.Values(stops), func(a, b *valueStop) int { return a.need() - b.need() }) {
		line := "  " + t.span(stop.span) + "\n      " + stop.remark
		if stop.repeats > 0 {
			line += fmt.Sprintf(" (and %s, last #%d)", count(stop.repeats, "more time"), stop.last)
		}
		if room -= len(line) + 1; room >= 0 {
			lines[stop] = line + "\n"
		} else {
			left += 1 + stop.repeats
		}
	}
	var body strings.Builder
	for _, stop := range stops {
		body.WriteString(lines[stop])
	}
	if left > 0 {
		body.WriteString(advice(left))
	}
	return text + body.String()
}

// makers lists the other spans that made a common value. The last are nearest to a failure, so they come first.
func (t valueTale) makers(room int) string {
	if len(t.Again) == 0 {
		return ""
	}
	const advice = "  Earlier ones are left out. Add --max-chars 0 for all.\n"
	text := "\nAlso made by, the last first\n"
	seen := map[string]bool{}
	for _, o := range slices.Backward(t.Again) {
		if seen[o.Span.Name()] {
			continue
		}
		seen[o.Span.Name()] = true
		line := "  " + t.span(o.Span) + "\n      " + t.passages([]diagnose.Occurrence{o.Occurrence})
		if where := t.place(o).Where(); where != "" {
			line += " (" + oneLine(where, 200) + ")"
		}
		if len(text+line+advice) >= room {
			return text + advice
		}
		text += line + "\n"
	}
	return text
}

func (t valueTale) foot() string {
	text := "\n"
	if t.Failure != nil {
		text += "The failure's message has it.\n"
	}
	focus := cmp.Or(t.Origin.Maker, t.Origin.Span)
	return text + t.elsewhere("Also in") + "Next: " + t.options.command("tree", "--focus", fmt.Sprintf("#%d", focus.ID())) + "\n" +
		unkeptNote(t.Unkept) + notes(t.recording, 2)
}
