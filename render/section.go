package render

import (
	"cmp"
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
	// contextRoom is the most that the tree takes of a report.
	contextRoom = 3000
)

// A section is the part of a report about one cause.
type section struct {
	*diagnose.Diagnosis
	recording *trace.Recording
	options   Options
	// alike are the other failures with the same first suspect.
	alike []*trace.Scenario
	fits  []diagnose.Fit
	// threads says where they were, in the first section of a run that was stopped short.
	threads string
}

// A part of a section has several forms, the fullest first. Parts claim room in the order of their need.
type part struct {
	need  int
	forms []string
	text  string
}

func (s *section) write(room int) string {
	calls := &part{need: 9}
	parts := []*part{
		{need: 0, forms: []string{s.head(600), s.head(medium), s.head(narrow)}},
		{need: 0, forms: []string{s.threads}},
		{need: 1, forms: []string{s.lead()}},
		{need: 5, forms: []string{s.source(16), s.source(4)}},
		{need: 1, forms: []string{s.experiments()}},
		{need: 2, forms: []string{s.chain(medium), s.chain(narrow), s.chain(narrow / 3)}},
		{need: 2, forms: []string{s.findings(4, 3), s.findings(2, 0)}},
		{need: 2, forms: []string{s.steps(room / 3)}},
		{need: 6, forms: []string{s.siblings()}},
		{need: 4, forms: []string{s.others(runnersUp), s.others(0)}},
		calls,
		{need: 3, forms: []string{s.next()}},
	}
	for _, p := range slices.SortedFunc(slices.Values(parts), func(a, b *part) int { return a.need - b.need }) {
		if p == calls {
			p.forms = []string{s.calls(min(room, contextRoom))}
		}
		// Only the shortest form may take more than half of what is left.
		for i, form := range p.forms {
			if len(form) <= room/2 || i == len(p.forms)-1 && len(form) <= room {
				p.text, room = form, room-len(form)
				break
			}
		}
	}
	var text strings.Builder
	for _, p := range parts {
		text.WriteString(p.text)
	}
	return cmp.Or(text.String(), cut(s.head(narrow), room))
}

func (s *section) head(size int) string {
	text := heading(s.Subject, s.Failure, size) + "\n"
	if s.Subject.Outcome == trace.Flaky {
		text = heading(s.Subject, trace.Failure{}, 0) + " failed and then passed on its retry.\n" +
			"The failed attempt" + failureText(s.Failure, size) + "\n"
	}
	return text + s.remarks()
}

// remarks are about the diagnosis as a whole.
func (s *section) remarks() (text string) {
	for _, fit := range s.fits {
		if fit.Scenario == s.Scenario {
			text += "It fits the symptom by: " + oneLine(strings.Join(fit.Terms, ", "), medium) + "\n"
		}
	}
	if s.Borrowed > 0 {
		passing := count(s.Passing, "passing "+oneLine(string(s.Subject.Kind), narrow))
		borrowed := fmt.Sprintf("%d are borrowed from earlier recordings", s.Borrowed)
		if s.Borrowed == 1 {
			borrowed = "1 is borrowed from an earlier recording"
		}
		text += fmt.Sprintf("Of the %s, %s.\n", passing, borrowed)
	}
	if s.alike != nil {
		also := "Failed with the same first suspect: "
		if s.Subject.Outcome == trace.Flaky {
			also = "Flaky with the same first suspect: "
		} else if s.Subject.Outcome != trace.Failed {
			also = "With the same first suspect: "
		}
		text += also + names(s.alike) + "\n"
	}
	return text
}

func (s *section) lead() string {
	if s.Subject.LeftOut {
		return "\nIt came while requests were being sampled, so its calls were not recorded. --max-overhead none records all.\n"
	}
	if len(s.Suspects) == 0 {
		return "\nNo recorded function ran in it. " + s.widening() + "\n"
	}
	first := s.Suspects[0]
	text := fmt.Sprintf("\nMost likely  %s  %s\n", shortName(first.Function), oneLine(first.Function.Where(), 300))
	for _, sentence := range evidence(s.Diagnosis, first) {
		text += "  " + sentence + "\n"
	}
	if s.options.Confidence != nil {
		if sentence := s.options.Confidence(s.EvidenceAgainst(first)); sentence != "" {
			text += "  " + sentence + "\n"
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
		text += fmt.Sprintf("  Calls of %s, such as %s, were not all watched. For those: %s\n",
			count(len(s.Muted), "hot function"), shortName(s.Muted[0]), ShellWords(rerun))
	} else if first.Function.Test {
		text += "  Only test code was recorded in it. " + s.widening() + "\n"
	} else if advice := s.widening(); advice != "" {
		text += "  " + advice + "\n"
	}
	return text
}

func (s *section) source(lines int) string {
	if len(s.Suspects) == 0 || s.recording.Source(s.Suspects[0].Function.ID) == nil {
		return ""
	}
	return "\n" + excerpt(s.recording.Source(s.Suspects[0].Function.ID), markedLine(s.Suspects[0]), lines)
}

func (s *section) chain(width int) string {
	links := painter{recording: s.recording, width: width}.chain(s.Diagnosis)
	if links == nil {
		return ""
	}
	text := "\nCause chain\n"
	for i, l := range links {
		text += fmt.Sprintf("  %d. %s\n", i+1, l.text)
		for _, remark := range l.remarks {
			text += "       " + remark + "\n"
		}
	}
	return text
}

// steps shows the lines of the last zoomed call in the chain, or else of the last before the failure.
func (s *section) steps(room int) string {
	paint := painter{recording: s.recording, width: medium, indent: "  "}
	isZoomed := func(n trace.Node) bool { return n.HasSteps() && (s.Failure.Time == 0 || n.Start() <= s.Failure.Time) }
	anchors := s.anchors()
	slices.Reverse(anchors)
	n := trace.Find(slices.Values(anchors), isZoomed)
	if !n.Valid() {
		n = trace.Find(s.Tree.Backward(), isZoomed)
	}
	if !n.Valid() {
		return ""
	}
	title := "\nLine by line\n  " + painter{recording: s.recording, width: narrow}.span(n.Span()) + "\n"
	if steps := paint.steps(n.Span(), room-len(title)); steps != "" {
		return title + steps
	}
	return ""
}

// others lists the suspects after the first, some with their evidence and the rest by name.
func (s *section) others(detailed int) string {
	if len(s.Suspects) < 2 {
		return ""
	}
	paint := painter{recording: s.recording, width: narrow}
	text := "\nAlso possible\n"
	var rest []string
	for i, suspect := range s.Suspects[1:] {
		if i >= detailed {
			rest = append(rest, shortName(suspect.Function))
			continue
		}
		text += fmt.Sprintf("  %s  %s:%d", shortName(suspect.Function), oneLine(s.place(suspect.Function.File), 200), suspect.Function.Line)
		if !slices.Equal(s.EvidenceAgainst(suspect), []string{diagnose.EvidenceNoComparison}) {
			text += "  " + evidence(s.Diagnosis, suspect)[0]
		}
		text += "\n"
		if suspect.IsConfirmed() {
			text += cureDiff(suspect.PassingMutation)
		} else if marked := markedLine(suspect); marked != 0 {
			text += excerpt(s.recording.Source(suspect.Function.ID), marked, 1)
		}
		if suspect.Call.Valid() {
			text += "      " + paint.span(suspect.Call.Span()) + "\n"
		}
	}
	if rest != nil {
		text += "  " + strings.Join(rest, ", ") + "\n"
	}
	return text
}

// place shortens a long path outside the project to the way there from the first suspect's folder.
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

func (s *section) anchors() []trace.Node {
	var anchors []trace.Node
	for _, step := range s.Chain {
		anchors = append(anchors, step.Span)
	}
	return anchors
}

func (s *section) calls(room int) string {
	const title = "\nCalls\n"
	v := view{recording: s.recording, tree: s.Tree, anchors: s.anchors(), brief: true}
	body, _ := v.draw(v.rank(room), room-len(title))
	if body == "" {
		return ""
	}
	return title + body
}

func (s *section) next() string {
	flags := []string{"--scenario", selector(s.recording, s.Subject)}
	if len(s.Chain) > 0 {
		flags = []string{"--focus", fmt.Sprintf("#%d", s.Chain[0].Span.ID())}
	}
	text := "\nNext: " + s.options.command("tree", flags...) + "\n"
	if len(s.Chain) > 0 {
		text += "      " + s.options.command("tree", "--scenario", selector(s.recording, s.Subject), "--max-chars", "0") + "\n"
	}
	return text
}
