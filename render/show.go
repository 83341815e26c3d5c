package render

import (
	"github.com/rootline/rootline/trace"
)

// A showLimits says how much [Show] prints of each of its parts.
type showLimits struct {
	// width is the room for one value.
	width int
	// calls bounds the calls that are listed for one scenario. beneathMain bounds the spans that are listed beneath its main call, and
	// effects those beneath each other call.
	calls, beneathMain, effects int
	// objects is the room for each whole object that a main call was given or returned, and steps the room for a zoomed call's steps.
	objects, steps int
	// items bounds the values or rows of an effect that was asked for, and statement is the room for its text.
	items, statement int
}

// showLevels has the limits that are tried in turn, until a document fits. The source has a share of its own.
var showLevels = []showLimits{
	{width: medium, calls: 8, beneathMain: 40, effects: 4, objects: 500, steps: 3000, items: 60, statement: 6000},
	{width: 100, calls: 6, beneathMain: 30, effects: 3, objects: 300, steps: 2000, items: 40, statement: 4000},
	{width: 80, calls: 5, beneathMain: 22, effects: 2, objects: 200, steps: 1500, items: 40, statement: 3000},
	{width: 80, calls: 4, beneathMain: 16, effects: 2, objects: 200, steps: 1500, items: 30, statement: 2500},
	{width: narrow, calls: 4, beneathMain: 16, effects: 1, steps: 1200, items: 30, statement: 2000},
	{width: narrow, calls: 3, beneathMain: 12, effects: 1, steps: 1200, items: 20, statement: 2000},
	{width: narrow, calls: 3, beneathMain: 8, effects: 1, steps: 800, items: 15, statement: 1500},
	{width: narrow, calls: 2, beneathMain: 6, steps: 400, items: 10, statement: 800},
	{width: narrow, calls: 2, beneathMain: 3, steps: 400, items: 8, statement: 600},
	{width: narrow, calls: 1, beneathMain: 1, items: 5, statement: 400},
	{width: narrow / 2, calls: 1, items: 2, statement: medium},
}

// noShowLimits leaves nothing out.
var noShowLimits = showLimits{wide, unbounded, unbounded, unbounded, unbounded, unbounded, unbounded, unbounded}

// A showWriter writes a [showSubject] within some limits.
type showWriter struct {
	*showSubject
	spanWriter spanWriter
	limits     showLimits
	// sourceLines bounds the lines of source.
	sourceLines int
	// isCut says that lines, spans or values were left out.
	isCut bool
}

// Show returns a function's source with the lines that ran, and its calls in one scenario beside those in a passing one. For the ID of an
// effect it returns all of the effect, and the source of its caller. It looks in some scenarios or, with none given, in all.
func Show(r *trace.Recording, scenarios []*trace.Scenario, typed string, o Options) (Document, error) {
	subject, err := findSubject(r, scenarios, typed)
	if err != nil {
		return nil, err
	}
	levels := showLevels
	if o.MaxChars <= 0 {
		levels = []showLimits{noShowLimits}
	} else if o.MaxChars > DefaultChars {
		levels = append([]showLimits{levels[0].times(o.MaxChars/DefaultChars + 1)}, levels...)
	}
	w := showWriter{showSubject: subject, spanWriter: spanWriter{recording: r, printer: o.Printer}}
	var document Document
	// The source takes up to half of the room, and less only if the rest cannot be made to fit.
	for _, sourceRoom := range []int{o.room() / 2, o.room() / 8} {
		w.sourceLines = w.sourceLinesWithin(sourceRoom)
		for _, limits := range levels {
			w.limits, w.spanWriter.width, w.isCut = limits, limits.width, false
			document = w.write(o)
			if o.Printer.documentSize(document) <= o.room() {
				return document, nil
			}
		}
	}
	return o.truncate(document), nil
}

// times returns the limits with n times as many lines and spans. The width of values stays the same.
func (l showLimits) times(n int) showLimits {
	return showLimits{l.width, n * l.calls, n * l.beneathMain, n * l.effects, l.objects, n * l.steps, n * l.items, n * l.statement}
}

// write returns the whole document.
func (w *showWriter) write(o Options) (d Document) {
	scenarioLine := Line(heading(w.own.scenario, firstFailure(w.own.scenario), 2*w.limits.width))
	if w.effect.Valid() {
		d.Add(PartScenario, scenarioLine)
		d.Add(PartCalls, w.wholeEffect())
		d.Add(PartSource, w.effectCaller())
		d.Add(PartSiblings, w.passingEffect())
	} else {
		d.Add(PartSummary, Line(Styled(RoleHeading, shortName(w.function)), "  ", location(w.function.Where(), 200)))
		d.Add(PartScenario, scenarioLine)
		d.Add(PartSource, w.source(w.sourceLines))
		d.Add(PartCalls, w.callList(w.own, "Calls"))
		if w.passing.scenario != nil {
			d.Add(PartSiblings, w.callList(w.passing, "Calls in "+oneLine(w.passing.scenario.Name, 200)+", which passed"))
		}
	}
	d.addBlankLine()
	d.Add(PartNotes, w.caveats())
	if w.isCut {
		d.Add(PartNotes, Line(Styled(RoleOmission, "Parts are left out at …:"), " add ", option(NoLimit), " for all."))
	}
	d.Add(PartNextSteps, w.next(o))
	return d
}

// caveats says what the recording or the comparison lacks.
func (w *showWriter) caveats() (text Text) {
	if w.function == nil || w.effect.Valid() {
		return nil
	}
	switch {
	case w.missesFailures:
		text.add(NoteLine("no failed scenario has a recorded call of this function"))
	case w.own.main.Valid() && w.passing.scenario == nil:
		text.add(NoteLine("no call in a passing scenario was found to compare with"))
	}
	if w.function.Blind != "" {
		text.add(NoteLine("its calls have no values: ", oneLine(w.function.Blind, medium)))
	}
	if len(w.namesakes) > 0 {
		text.add(NoteLine("the name also fits ", cut(functionList(w.namesakes), 3*w.limits.width), "; give FILE:LINE for one of those"))
	}
	return text
}

// next suggests the caller, and the tree around the span that is shown.
func (w *showWriter) next(o Options) Text {
	switch {
	case w.effect.Valid() && w.own.main.Valid():
		return nextLine(o.showSpan(w.own.main.ID()))
	case w.effect.Valid():
		return nextLine(o.treeAround(w.effect.ID()))
	case !w.own.main.Valid():
		return nextLine(o.command("tree", Argument{"scenario", selector(w.recording, w.own.scenario)}))
	}
	text := nextLine(o.treeAround(w.own.main.ID()))
	if caller := w.own.main.Parent(); caller.Valid() {
		text.addLine("      ", o.showSpan(caller.ID()))
	}
	return text
}
