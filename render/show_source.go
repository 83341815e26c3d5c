package render

import (
	"slices"
	"strconv"
	"strings"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/trace"
)

// statementLines returns all lines of each statement that a path passed through.
func statementLines(r *trace.Recording, f *trace.Function, path []trace.Edge) (lines []int) {
	source, ran := r.Source(f.ID), diagnose.LinesOf(path)
	if source == nil {
		return ran
	}
	for _, s := range statementsOf(source, f.File) {
		if slices.ContainsFunc(s, func(line codeLine) bool { return slices.Contains(ran, line.number) }) {
			for _, line := range s {
				lines = append(lines, line.number)
			}
		}
	}
	return lines
}

// seesEveryLine reports whether a line that a call's path lacks is known not to have run.
func seesEveryLine(r *trace.Recording, call trace.Node) bool {
	if !call.Valid() || call.Ending() != trace.Returned && call.Ending() != trace.Threw {
		return false
	}
	path := call.Path()
	return len(path) > 0 && !slices.ContainsFunc(path, func(edge trace.Edge) bool { return edge.From == trace.Somewhere }) &&
		!slices.ContainsFunc(r.Processes, func(p *trace.Process) bool { return p.ID == call.Process() && p.Probe == trace.Uprobes })
}

// without returns the numbers that are in one list and not in another.
func without(numbers, others []int) []int {
	return slices.DeleteFunc(slices.Clone(numbers), func(n int) bool { return slices.Contains(others, n) })
}

// differingLines returns the lines that only the first of two calls ran, and those that only the second did. Both are empty unless every
// line of both calls was seen.
func (s *showSubject) differingLines(first, second trace.Node) (onlyFirst, onlySecond []int) {
	if !seesEveryLine(s.recording, first) || !seesEveryLine(s.recording, second) {
		return nil, nil
	}
	ofFirst, ofSecond := statementLines(s.recording, s.function, first.Path()), statementLines(s.recording, s.function, second.Path())
	return without(ofFirst, ofSecond), without(ofSecond, ofFirst)
}

// source returns at most some lines of the function under a legend. Where all do not fit, it keeps what ran, and of that what is nearest to
// the lines in which the two main calls differ.
func (w *showWriter) source(most int) Text {
	listed := newListing(w.recording, w.function, nil, w.effectLine)
	if listed.lines == nil {
		return Line(lineBreak, "The recording lacks the source of ", shortName(w.function), ".")
	}
	ran, allLines := statementLines(w.recording, w.function, w.own.path()), len(listed.lines)
	var onlyOwn, onlyPassing []int
	if !w.effect.Valid() {
		onlyOwn, onlyPassing = w.differingLines(w.own.main, w.passing.main)
	}
	if allLines > most && seesEveryLine(w.recording, w.own.main) {
		listed = newListing(w.recording, w.function, slices.Concat(ran, onlyPassing), w.effectLine)
	}
	focus := slices.Concat(onlyOwn, onlyPassing)
	if len(focus) == 0 && w.effectLine == 0 {
		focus = ran
	}
	listed = listed.around(focus, most)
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
	case !seesEveryLine(w.recording, w.own.main):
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
		seesEveryLine(w.recording, w.own.main) && seesEveryLine(w.recording, w.passing.main) {
		parts = append(parts, Phrase("the passing ", spanRef(w.passing.main.ID()), " ran the same statements"))
	}
	return Phrase("(", joinTexts(parts, "; "), ")")
}

// lineRanges returns rising line numbers as in "4, 7-9".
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
	return strings.Join(ranges, ", ")
}
