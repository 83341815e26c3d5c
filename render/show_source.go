package render

import (
	"maps"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/trace"
)

// linesRun holds the lines of the subject's function that a call was seen to run.
type linesRun struct {
	// lines has all lines of each statement that ran, in rising order.
	lines []int
	// isComplete says that no other statement ran.
	isComplete bool
}

// linesOf returns the lines that a call ran, with those of the closures in its source that ran beneath it. The zero Node ran none.
func (s *showSubject) linesOf(call trace.Node) linesRun {
	run, known := s.linesByCall[call]
	if known || !call.Valid() {
		return run
	}
	seen, closures := map[int]bool{}, s.closuresInSource()
	run.isComplete = true
	add := func(n trace.Node) {
		run.isComplete = run.isComplete && seesEveryLine(s.recording, n)
		for _, line := range diagnose.LinesOf(n.Path()) {
			seen[line] = true
		}
	}
	foldsClosure := func(n trace.Node) bool {
		return slices.ContainsFunc(n.Folded(), func(fold trace.Fold) bool { return closures[fold.Function] })
	}
	add(call)
	if len(closures) > 0 {
		run.isComplete = run.isComplete && !foldsClosure(call)
		for n := range workOf(call) {
			if closures[n.Function()] {
				add(n)
			}
			run.isComplete = run.isComplete && !foldsClosure(n)
		}
	}
	run.lines = s.statementLines(slices.Sorted(maps.Keys(seen)))
	s.linesByCall[call] = run
	return run
}

// mainLines returns the lines that a scenario's main call ran or, if no call was kept, those of all its calls together.
func (s *showSubject) mainLines(c scenarioCalls) []int {
	if c.main.Valid() {
		return s.linesOf(c.main).lines
	}
	return s.statementLines(diagnose.LinesOf(c.coverage.Path))
}

// closuresInSource returns the closures that are written within the function's source.
func (s *showSubject) closuresInSource() map[trace.FunctionID]bool {
	source := s.recording.Source(s.function.ID)
	if s.closures != nil || source == nil {
		return s.closures
	}
	s.closures = map[trace.FunctionID]bool{}
	for _, f := range s.recording.Functions() {
		isWithin := f.File == s.function.File && source.Line <= f.Line && f.Line < source.Line+len(source.Lines)
		if isWithin && f != s.function && f.Owner == s.function.Declared() {
			s.closures[f.ID] = true
		}
	}
	return s.closures
}

// statementLines returns all lines of each statement of the function that has one of some lines.
func (s *showSubject) statementLines(ran []int) (lines []int) {
	source := s.recording.Source(s.function.ID)
	if source == nil {
		return ran
	}
	for _, statement := range statementsOf(source, s.function.File) {
		if slices.ContainsFunc(statement, func(line codeLine) bool { return slices.Contains(ran, line.number) }) {
			for _, line := range statement {
				lines = append(lines, line.number)
			}
		}
	}
	return lines
}

// seesEveryLine reports whether a line that a call's path lacks is known not to have run.
func seesEveryLine(r *trace.Recording, call trace.Node) bool {
	path, hasEnded := call.Path(), call.Ending() == trace.Returned || call.Ending() == trace.Threw
	return hasEnded && len(path) > 0 && !slices.ContainsFunc(path, func(edge trace.Edge) bool { return edge.From == trace.Somewhere }) &&
		!slices.ContainsFunc(r.Processes, func(p *trace.Process) bool { return p.ID == call.Process() && p.Probe == trace.Uprobes })
}

// without returns the numbers that are in one list and not in another.
func without(numbers, others []int) []int {
	return slices.DeleteFunc(slices.Clone(numbers), func(n int) bool { return slices.Contains(others, n) })
}

// differingLines returns the lines that only the first of two calls ran, and those that only the second did. Both are empty unless every
// line of both calls was seen.
func (s *showSubject) differingLines(first, second trace.Node) (onlyFirst, onlySecond []int) {
	ofFirst, ofSecond := s.linesOf(first), s.linesOf(second)
	if !ofFirst.isComplete || !ofSecond.isComplete {
		return nil, nil
	}
	return without(ofFirst.lines, ofSecond.lines), without(ofSecond.lines, ofFirst.lines)
}

// sourceLinesWithin returns how many lines of the function's source fit in some room, but no fewer than a handful.
func (w *showWriter) sourceLinesWithin(room int) int {
	const fewest = 4
	if w.function == nil {
		return 0
	}
	all := len(newListing(w.recording, w.function, nil, 0).lines)
	// One more line than there are allows for a marked line that has only punctuation.
	fitting := sort.Search(all+1, func(n int) bool { return w.spanWriter.printer.size(w.source(n+1)) > room })
	return max(fitting, fewest)
}

// source returns up to most lines of the function's source under a legend. Where all do not fit, it keeps the lines that ran, and of those
// the nearest to where the two main calls differ.
func (w *showWriter) source(most int) Text {
	listed := newListing(w.recording, w.function, nil, w.effectLine)
	if listed.lines == nil {
		return Line(lineBreak, "The recording lacks the source of ", shortName(w.function), ".")
	}
	ran, allLines := w.mainLines(w.own), len(listed.lines)
	var onlyOwn, onlyPassing []int
	if !w.effect.Valid() {
		onlyOwn, onlyPassing = w.differingLines(w.own.main, w.passing.main)
	}
	if allLines > most && w.linesOf(w.own.main).isComplete {
		listed = newListing(w.recording, w.function, slices.Concat(ran, onlyPassing), w.effectLine)
	}
	focus := slices.Concat(onlyOwn, onlyPassing)
	if len(focus) == 0 && w.effectLine == 0 {
		focus = ran
	}
	listed = listed.around(focus, nil, most)
	for i, line := range listed.lines {
		listed.lines[i].ran = slices.Contains(ran, line.number)
	}
	text := Line(lineBreak, Styled(RoleHeading, "Source"), "  ", w.legend(ran, onlyOwn, onlyPassing))
	for i, row := range slices.Collect(listed.text().Lines()) {
		switch number := listed.lines[i].number; {
		case slices.Contains(onlyOwn, number):
			text.add(Styled(RoleLineMarker, "+"))
		case slices.Contains(onlyPassing, number):
			text.add(Styled(RoleLineMarker, "-"))
		case len(onlyOwn)+len(onlyPassing) > 0:
			text.add(" ")
		}
		text.add(row)
	}
	if left := allLines - len(listed.lines); left > 0 {
		text.addLine("    ", omission(count(left, "more line")))
		w.isCut = w.isCut || !w.effect.Valid()
	}
	return text
}

// legend explains the signs before the lines of the source.
func (w *showWriter) legend(ran, onlyOwn, onlyPassing []int) Text {
	var parts []Text
	if w.effectLine != 0 {
		parts = append(parts, Phrase("> led to ", spanRef(w.effect.ID())))
	}
	switch {
	case len(ran) == 0:
		parts = append(parts, Phrase("which lines ran was not recorded"))
	case !w.own.main.Valid():
		parts = append(parts, Phrase("| was seen to run in this scenario"))
	case !w.linesOf(w.own.main).isComplete:
		parts = append(parts, Phrase("| was seen to run in ", spanRef(w.own.main.ID()), ", and other lines may have"))
	default:
		parts = append(parts, Phrase("| ran in ", spanRef(w.own.main.ID())))
	}
	if len(onlyOwn) > 0 {
		parts = append(parts, Phrase("+ did not run in the passing ", spanRef(w.passing.main.ID())))
	}
	if len(onlyPassing) > 0 {
		parts = append(parts, Phrase("- ran only in the passing ", spanRef(w.passing.main.ID())))
	}
	if !w.effect.Valid() && len(onlyOwn)+len(onlyPassing) == 0 &&
		w.linesOf(w.own.main).isComplete && w.linesOf(w.passing.main).isComplete {
		parts = append(parts, Phrase("the passing ", spanRef(w.passing.main.ID()), " ran the same statements"))
	}
	return Phrase("(", joinTexts(parts, "; "), ")")
}

// lineRanges returns rising line numbers as in "lines 4, 7-9".
func lineRanges(lines []int) string {
	var ranges []string
	for first := 0; first < len(lines); {
		last := first
		for last+1 < len(lines) && lines[last+1] == lines[last]+1 {
			last++
		}
		text := strconv.Itoa(lines[first])
		if last > first {
			text += "-" + strconv.Itoa(lines[last])
		}
		ranges, first = append(ranges, text), last+1
	}
	if len(lines) == 1 {
		return "line " + ranges[0]
	}
	return "lines " + cut(strings.Join(ranges, ", "), narrow)
}
