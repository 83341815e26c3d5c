package render

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/trace"
)

const (
	// runnersUp is how many suspects after the first are shown with their evidence.
	runnersUp = 4
	// contextRoom is the most bytes that the call tree takes of a section.
	contextRoom = 3000
)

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
}

// A part is a piece of a section that competes with the others for room.
type part struct {
	kind PartKind
	// priority is lowest for the parts that get their room first.
	priority int
	// forms are the versions of the part, the fullest first, and chosen is the version that fits.
	forms  []Text
	chosen Text
}

// write lays the section out in room bytes, with the fullest form of each part that fits.
func (s *section) write(room int) (report Document) {
	calls := &part{kind: PartCalls, priority: 9}
	parts := []*part{
		{kind: PartScenario, priority: 0, forms: []Text{s.head(600), s.head(medium), s.head(narrow)}},
		{kind: PartThreadDump, priority: 0, forms: []Text{s.threads}},
		{kind: PartThreadDump, priority: 0, forms: []Text{runtimeFacts(s.recording, s.Diagnosis, narrow)}},
		{kind: PartFirstSuspect, priority: 1, forms: []Text{s.firstSuspect()}},
		{kind: PartSource, priority: 5, forms: []Text{s.source(16), s.source(4)}},
		{kind: PartExperiments, priority: 1, forms: []Text{s.experiments()}},
		{kind: PartChain, priority: 2, forms: []Text{s.chain(medium), s.chain(narrow), s.chain(narrow / 3)}},
		{kind: PartFindings, priority: 2, forms: []Text{s.findings(4, 3), s.findings(2, 0)}},
		{kind: PartSteps, priority: 2, forms: []Text{s.steps(room / 3)}},
		{kind: PartSiblings, priority: 6, forms: []Text{s.siblings()}},
		{kind: PartOtherSuspects, priority: 4, forms: []Text{s.others(runnersUp), s.others(0)}},
		calls,
		{kind: PartNextSteps, priority: 3, forms: []Text{s.next()}},
	}
	for _, p := range slices.SortedStableFunc(slices.Values(parts), func(a, b *part) int { return a.priority - b.priority }) {
		if p == calls {
			p.forms = []Text{s.calls(min(room, contextRoom))}
		}
		// Only the shortest form may take more than half of what is left.
		for i, form := range p.forms {
			if size := s.options.size(form); size <= room/2 || i == len(p.forms)-1 && size <= room {
				p.chosen, room = form, room-size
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

// head names the scenario and its failure, whose message is cut to size bytes.
func (s *section) head(size int) Text {
	text := Line(heading(s.Subject, s.Failure, size))
	if s.Subject.Outcome == trace.Flaky {
		text = Line(heading(s.Subject, trace.Failure{}, 0), " failed and then passed on its retry.")
		text.addLine("The failed attempt", failureText(s.Failure, size))
	}
	return Phrase(text, s.remarks())
}

// remarks says how the scenario matches the symptom, which passing scenarios were borrowed, and what else failed the same way.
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

// firstSuspect names the likeliest function with the evidence against it, or says why there is no suspect.
func (s *section) firstSuspect() Text {
	if s.Subject.LeftOut {
		return Line(lineBreak, "It came while requests were being sampled, so its calls were not recorded. --max-overhead none records all.")
	}
	if s.LoadError {
		return Line(lineBreak, loadErrorVerdict)
	}
	if len(s.Suspects) == 0 {
		return Line(lineBreak, "No recorded function ran in it. ", s.scopeAdvice())
	}
	f := s.Suspects[0].Function
	title := Line(lineBreak, Styled(RoleHeading, "Most likely"), "  ", Styled(RoleSuspect, shortName(f)), "  ", location(f.Where(), 300))
	return Phrase(title, s.firstSuspectEvidence())
}

// firstSuspectEvidence returns the evidence against the first suspect, followed by advice on recording more.
func (s *section) firstSuspectEvidence() (text Text) {
	first := s.Suspects[0]
	for _, sentence := range evidence(s.Diagnosis, first) {
		text.addLine("  ", sentence)
	}
	if s.options.Confidence != nil {
		if sentence := s.options.Confidence(s.EvidenceAgainst(first)); sentence != "" {
			text.addLine("  ", sentence)
		}
	}
	if len(s.Muted) > 0 && s.Subject.Runner != "" {
		rerun := slices.Concat([]string{"rootline", "run", "--budget", "0", "--"}, strings.Fields(s.Subject.Runner), s.Subject.Selector)
		for _, prefix := range s.recording.Run.Include {
			rerun = slices.Insert(rerun, 2, "--include", prefix)
		}
		if s.recording.Run.NoValues {
			rerun = slices.Insert(rerun, 2, "--no-values")
		}
		text.addLine("  Calls of ", count(len(s.Muted), "hot function"), ", such as ", shortName(s.Muted[0]),
			", were not all watched. For those: ", Styled(RoleShellCommand, ShellWords(rerun)))
	} else if first.Function.Test {
		text.addLine("  Only test code was recorded in it. ", s.scopeAdvice())
	} else if advice := s.scopeAdvice(); advice != "" {
		text.addLine("  ", advice)
	}
	return text
}

// source shows the first suspect's source around its marked line, in at most the given number of lines.
func (s *section) source(lines int) Text {
	if len(s.Suspects) == 0 || s.recording.Source(s.Suspects[0].Function.ID) == nil {
		return nil
	}
	return Phrase(lineBreak, excerpt(s.recording.Source(s.Suspects[0].Function.ID), markedLine(s.Suspects[0]), lines))
}

// chain shows the cause chain, with each value cut to width bytes.
func (s *section) chain(width int) Text {
	links := spanWriter{recording: s.recording, width: width}.chain(s.Diagnosis)
	if links == nil {
		return nil
	}
	text := titleLines("Cause chain")
	for i, l := range links {
		text.addLine("  ", i+1, ". ", l.text)
		for _, remark := range l.remarks {
			text.addLine("       ", remark)
		}
	}
	return text
}

// steps shows the lines that the last zoomed call in the chain ran, or else the last zoomed call before the failure.
func (s *section) steps(room int) Text {
	writer := spanWriter{recording: s.recording, width: medium, printer: s.options.Printer, indent: "  "}
	isZoomed := func(n trace.Node) bool { return n.HasSteps() && (s.Failure.Time == 0 || n.Start() <= s.Failure.Time) }
	anchors := s.anchors()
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

// others lists the suspects after the first. The first detailed of them get their evidence, and the rest only their names.
func (s *section) others(detailed int) Text {
	if len(s.Suspects) < 2 {
		return nil
	}
	writer := spanWriter{recording: s.recording, width: narrow}
	text := titleLines("Also possible")
	var rest []string
	for i, suspect := range s.Suspects[1:] {
		if i >= detailed {
			rest = append(rest, shortName(suspect.Function))
			continue
		}
		where := fmt.Sprintf("%s:%d", oneLine(s.place(suspect.Function.File), 200), suspect.Function.Line)
		text.add("  ", Styled(RoleHeading, shortName(suspect.Function)), "  ", Styled(RoleLocation, where))
		if !slices.Equal(s.EvidenceAgainst(suspect), []string{diagnose.EvidenceNoComparison}) {
			text.add("  ", evidence(s.Diagnosis, suspect)[0])
		}
		text.addLine()
		if suspect.IsConfirmed() {
			text.add(mutationDiff(suspect.PassingMutation))
		} else if marked := markedLine(suspect); marked != 0 {
			text.add(excerpt(s.recording.Source(suspect.Function.ID), marked, 1))
		}
		if suspect.Call.Valid() {
			text.addLine("      ", writer.span(suspect.Call.Span()))
		}
	}
	if rest != nil {
		text.addLine("  ", strings.Join(rest, ", "))
	}
	return text
}

// place makes a long absolute path relative to the first suspect's folder, where that is shorter.
func (s *section) place(file string) string {
	first := s.Suspects[0].Function.File
	if !path.IsAbs(file) || !path.IsAbs(first) {
		return file
	}
	for dir, up := path.Dir(first), ""; dir != "/" && len(up) < len(dir); dir, up = path.Dir(dir), up+"../" {
		if rest, within := strings.CutPrefix(file, dir+"/"); within {
			return up + rest
		}
	}
	return file
}

// anchors returns the spans of the cause chain, around which the call tree is drawn.
func (s *section) anchors() []trace.Node {
	var anchors []trace.Node
	for _, step := range s.Chain {
		anchors = append(anchors, step.Span)
	}
	return anchors
}

// calls shows the part of the call tree that is nearest to the cause chain.
func (s *section) calls(room int) Text {
	title := titleLines("Calls")
	v := treeView{recording: s.recording, tree: s.Tree, printer: s.options.Printer, anchors: s.anchors(), brief: true}
	body, _ := v.draw(v.rank(room), room-s.options.size(title))
	if len(body) == 0 {
		return nil
	}
	return Phrase(title, body)
}

// next suggests the commands that show more of the scenario.
func (s *section) next() Text {
	scenario := Argument{"scenario", selector(s.recording, s.Subject)}
	if len(s.Chain) == 0 {
		return Phrase(lineBreak, nextLine(s.options.command("tree", scenario)))
	}
	return Line(lineBreak, nextLine(s.options.treeAround(s.Chain[0].Span.ID())), "      ", s.options.command("tree", scenario, NoLimit))
}
