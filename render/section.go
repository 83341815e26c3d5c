package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/trace"
)

// contextRoom is the most bytes that the call tree takes of a section.
const contextRoom = 3000

// A section is the part of a report about one diagnosis, and about the other failures that have the same first suspect.
type section struct {
	*diagnose.Diagnosis
	recording *trace.Recording
	options   Options
	// alike are the other failures with the same first suspect.
	alike []*trace.Scenario
	// fits says how the symptom compares with the scenarios. It is nil if no symptom was matched.
	fits *diagnose.SymptomFits
	// threads is the thread dump, which only the first section has, and only if the run was stopped.
	threads Text
	// isFirstFailure says that the subject is the scenario that a command takes if it is not told which.
	isFirstFailure bool
	// effects are the scenario's writes and requests, and counterpart is a passing call of the first suspect. loadComparisons sets both.
	effects     diagnose.EffectList
	counterpart *diagnose.Counterpart
}

// loadComparisons sets effects and counterpart, which both need the spans of passing scenarios.
func (s *section) loadComparisons(engine *diagnose.Engine) (err error) {
	if s.effects, err = engine.EffectsOf(s.Diagnosis); err != nil {
		return err
	}
	if len(s.Suspects) > 0 && s.Suspects[0].Call.Valid() {
		s.counterpart, err = engine.Counterpart(s.Suspects[0].Call)
	}
	return err
}

// A part is a piece of a section that competes with the others for room.
type part struct {
	kind PartKind
	// priority is lowest for the parts that get their room first.
	priority int
	// forms are the versions of the part, the fullest first. A part takes the first that fits in its share of the section's room, or else
	// the last, if there is room for that. fill, where it is set, makes the part from the room that is left.
	forms []Text
	share float64
	fill  func(room int) Text

	chosen Text
}

// write lays the section out in room bytes. The suspects' source gets what the other parts leave, which is most of it.
func (s *section) write(room int) (report Document) {
	parts := []*part{
		{kind: PartScenario, priority: 0, share: 0.08, forms: inWidths(s.head, 600, 2*medium, medium*3/2, medium, narrow)},
		{kind: PartScenario, priority: 3, share: 0.06, forms: []Text{
			s.alikeMessages(mostNamed, medium), s.alikeMessages(3, narrow*3/2), s.alikeMessages(2, narrow), nil,
		}},
		{kind: PartThreadDump, priority: 0, forms: []Text{s.threads}},
		{kind: PartThreadDump, priority: 0, forms: []Text{runtimeFacts(s.recording, s.Diagnosis, narrow)}},
		{kind: PartExperiments, priority: 1, forms: []Text{s.experiments()}},
		{kind: PartChain, priority: 2, share: 0.22, forms: inWidths(s.chain, medium, narrow*3/2, narrow, narrow*2/3)},
		{kind: PartFindings, priority: 2, share: 0.12, forms: []Text{s.findings(4, 3), s.findings(2, 0), s.findings(1, 0)}},
		{kind: PartEffects, priority: 4, fill: func(left int) Text { return s.effectList(min(room/12, left/4)) }},
		{kind: PartSuspects, priority: 5, fill: s.suspects},
		{kind: PartNotes, priority: 1, forms: []Text{s.scopeRemark()}},
		{kind: PartSteps, priority: 2, forms: []Text{s.steps(room / 3)}},
		{kind: PartSiblings, priority: 6, forms: []Text{s.siblings()}},
		{kind: PartCalls, priority: 7, fill: func(left int) Text { return s.calls(min(left, contextRoom)) }},
		{kind: PartNextSteps, priority: 3, forms: []Text{s.next()}},
	}
	// However little room there is, the first suspect is named.
	left, reserved := room, 0
	if len(s.Suspects) > 0 {
		reserved = min(s.options.size(s.suspect(0, 0))+narrow/2, room/2)
	}
	for _, p := range slices.SortedStableFunc(slices.Values(parts), func(a, b *part) int { return a.priority - b.priority }) {
		if p.kind == PartSuspects {
			reserved = 0
		}
		if p.fill != nil {
			p.forms = []Text{p.fill(left - reserved)}
		}
		for i, form := range p.forms {
			size := s.options.size(form)
			if size <= left-reserved && (float64(size) <= p.share*float64(room) || i == len(p.forms)-1) {
				p.chosen, left = form, left-size
				break
			}
		}
	}
	for _, p := range parts {
		report.Add(p.kind, p.chosen)
	}
	if report == nil {
		return s.options.Printer.truncate(Document{{PartScenario, s.head(narrow)}}, room)
	}
	return report
}

// inWidths returns the forms of a part with its values cut to each of some widths.
func inWidths(write func(width int) Text, widths ...int) (forms []Text) {
	for _, width := range widths {
		forms = append(forms, write(width))
	}
	return forms
}

// summary gives a failure in a few lines: its message, the step of its chain that says most, and its first suspect's marked line.
func (s *section) summary() Text {
	text := Phrase(lineBreak, s.head(medium), s.alikeMessages(1, narrow))
	writer := spanWriter{recording: s.recording, width: narrow}
	if links := writer.chain(s.Diagnosis); len(links) > 0 {
		text.addLine("  ", links[s.mostTellingStep()].line())
	}
	if len(s.Suspects) > 0 {
		first := s.Suspects[0]
		text.add("  First suspect:", s.suspectTitle(0))
		if marked := markedLine(first); marked != 0 {
			text.add(s.listing(first).around(nil, nil, 1).text())
		}
	}
	return text
}

// mostTellingStep returns the index of the step at which the error began or the rejected value's trail ends, or else of the first step.
func (s *section) mostTellingStep() int {
	return max(slices.IndexFunc(s.Chain, func(step diagnose.Step) bool {
		return step.Relation == diagnose.Raises || step.Span == s.TrailEnd.Holder
	}), 0)
}

// head names the scenario and its failure, whose message is cut to size bytes.
func (s *section) head(size int) Text {
	text := Line(heading(s.Subject, s.Failure, size))
	if s.Subject.Outcome == trace.Flaky {
		text = Line(heading(s.Subject, trace.Failure{}, 0), " failed and then passed on its retry.")
		text.addLine("The failed attempt", failureText(s.Failure, size))
	}
	return Phrase(text, s.remarks())
}

// remarks returns the lines under the heading: how the scenario matches the symptom, how many passing scenarios were borrowed, and which
// other failures have the same first suspect.
func (s *section) remarks() (text Text) {
	text = symptomRemarks(s.fits, s.Diagnosis)
	if s.Borrowed > 0 {
		passing := count(s.Passing, "passing "+oneLine(string(s.Subject.Kind), narrow))
		borrowed := fmt.Sprintf("%d are borrowed from earlier recordings", s.Borrowed)
		if s.Borrowed == 1 {
			borrowed = "1 is borrowed from an earlier recording"
		}
		text.addLine("Of the ", passing, ", ", borrowed, ".")
	}
	if s.alike != nil {
		also := "Failed with the same first suspect: "
		if s.Subject.Outcome == trace.Flaky {
			also = "Flaky with the same first suspect: "
		} else if s.Subject.Outcome != trace.Failed {
			also = "With the same first suspect: "
		}
		text.addLine(also, names(s.alike))
	}
	return text
}

// alikeMessages gives the messages of the first few other failures that have the same first suspect, each cut to size bytes. A shared
// suspect is a guess, and a message lets the reader judge whether the fault is shared too.
func (s *section) alikeMessages(most, size int) (text Text) {
	for _, other := range s.alike[:min(len(s.alike), most)] {
		if message := firstFailure(other).Message; message != "" {
			text.addLine("  ", oneLine(other.Name, narrow), failureText(trace.Failure{Message: message}, size))
		}
	}
	return text
}

// chain shows the cause chain, with each value cut to width bytes.
func (s *section) chain(width int) Text {
	links := spanWriter{recording: s.recording, width: width}.chain(s.Diagnosis)
	if links == nil {
		return nil
	}
	text := titleLines("Cause chain")
	for i, l := range links {
		text.addLine("  ", i+1, ". ", l.line())
		text.add(s.stepSource(l.Step))
	}
	if end := (spanWriter{recording: s.recording, width: width}).trailEnd(s.TrailEnd); end != nil {
		text.addLine("  ", end)
	}
	return text
}

// stepSource returns the line at which a step made or changed its value, unless the step's function is among the first suspects.
func (s *section) stepSource(step diagnose.Step) Text {
	line := step.Line()
	isSuspect := func(suspect diagnose.Suspect) bool { return suspect.Function.ID == step.Span.Function() }
	if line == 0 || slices.ContainsFunc(s.Suspects[:min(len(s.Suspects), detailedSuspects)], isSuspect) {
		return nil
	}
	code := statementAt(s.recording, step.Span.Function(), line)
	if !strings.ContainsAny(code, "(=+-*/") {
		return nil
	}
	return Line("     ", Styled(RoleLineNumber, fmt.Sprint(line)), " ", Styled(RoleSourceLine, cut(trace.Printable(code), longestSourceLine)))
}

// steps shows the lines that the last zoomed call in the chain ran, or else the last zoomed call before the failure.
func (s *section) steps(room int) Text {
	writer := spanWriter{recording: s.recording, width: medium, printer: s.options.Printer, indent: "  "}
	isZoomed := func(n trace.Node) bool { return n.HasSteps() && (s.Failure.Time == 0 || n.Start() <= s.Failure.Time) }
	anchors := s.ownAnchors()
	slices.Reverse(anchors)
	n := trace.Find(slices.Values(anchors), isZoomed)
	if !n.Valid() {
		n = trace.Find(s.Tree.Backward(), isZoomed)
	}
	if !n.Valid() {
		return nil
	}
	title := Line(titleLines("Line by line"), "  ", spanWriter{recording: s.recording, width: narrow}.span(n.Span()))
	if steps := writer.steps(n.Span(), room-s.options.size(title)); len(steps) > 0 {
		return Phrase(title, steps)
	}
	return nil
}

// anchors returns the spans of the cause chain.
func (s *section) anchors() []trace.Node {
	var anchors []trace.Node
	for _, step := range s.Chain {
		anchors = append(anchors, step.Span)
	}
	return anchors
}

// ownAnchors returns the spans of the chain that are in the scenario's own tree.
func (s *section) ownAnchors() []trace.Node {
	return slices.DeleteFunc(s.anchors(), func(n trace.Node) bool { return n.Tree() != s.Tree })
}

// calls shows the part of the call tree that is nearest to the cause chain.
func (s *section) calls(room int) Text {
	title := titleLines("Calls")
	v := treeView{recording: s.recording, tree: s.Tree, printer: s.options.Printer, anchors: s.ownAnchors(), brief: true}
	body, _ := v.draw(v.rank(room), room-s.options.size(title))
	if len(body) == 0 {
		return nil
	}
	return Phrase(title, body)
}

// next suggests the commands that show more of the scenario.
func (s *section) next() Text {
	scenario := Argument{"scenario", selector(s.recording, s.Subject)}
	next := s.options.command("tree", scenario)
	if len(s.Chain) > 0 {
		next = s.options.treeAround(s.Chain[s.mostTellingStep()].Span.ID())
	}
	if len(s.Suspects) == 0 {
		return Phrase(lineBreak, nextLine(next))
	}
	// A function's name stands for its calls in the first failure.
	show := s.options.showFunction(s.Suspects[0].Function)
	if call := s.Suspects[0].Call; call.Valid() && !s.isFirstFailure {
		show = s.options.showSpan(call.ID())
	}
	return Line(lineBreak, nextLine(show), "      ", next)
}
