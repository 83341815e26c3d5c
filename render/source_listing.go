package render

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rootline/rootline/trace"
)

// longestSourceLine is the number of bytes at which a line of source is cut.
const longestSourceLine = 160

// A listing is the part of a function's source that bears on a run: its declaration with any annotations, the statements that ran, and
// the first statement of each branch that was not taken.
type listing struct {
	lines []listedLine
	// marked is the line that the evidence is about, or zero.
	marked int
}

// A listedLine is one line of a listing.
type listedLine struct {
	codeLine
	// ran says that the line's statement ran, and declares that the line belongs to the function's declaration.
	ran, declares bool
	// continues says that the line is the third or a later one of its statement.
	continues bool
}

var (
	onlyPunctuation = regexp.MustCompile(`^[\s(){}\[\],;]*$`)
	// opensBlock matches the headers that have no code of their own, and so never count as having run.
	opensBlock     = regexp.MustCompile(`^(\} ?)?(else|try|finally|do|default|case|select|switch|catch|for \{)\b`)
	checksForError = regexp.MustCompile(`^if (nil != err|err != nil) \{$`)
	// onlyLogs matches a statement that writes a log line of little weight, and the test of a logger's level.
	onlyLogs = regexp.MustCompile(`(?i)^(if \(?)?(self\.|this\.)?_?(s?log|logger|logging)\.(debug|trace|info|fine|is\w+Enabled)\w*\(`)
)

// newListing picks the lines of a function that are worth reading, given those that ran. If no line is known to have run, as where a
// probe sees no paths, it has all lines but comments. Its lines are nil if the recording lacks the source.
func newListing(r *trace.Recording, f *trace.Function, ran []int, marked int) listing {
	l, source := listing{marked: marked}, r.Source(f.ID)
	if source == nil {
		return l
	}
	statements := statementsOf(source, f.File)
	hasRun, isMarked := make([]bool, len(statements)+1), make([]bool, len(statements))
	for i, s := range statements {
		hasRun[i] = slices.ContainsFunc(s, func(line codeLine) bool { return slices.Contains(ran, line.number) })
		isMarked[i] = s[0].number <= marked && marked <= s[len(s)-1].number
	}
	inDeclaration, followsRun := true, false
	for i, s := range statements {
		code := s.code()
		isUntakenErrorCheck := checksForError.MatchString(code) && !hasRun[i+1] && len(ran) > 0
		isShown := hasRun[i] || len(ran) == 0 || followsRun || hasRun[i+1] && opensBlock.MatchString(code)
		isLog := onlyLogs.MatchString(code)
		if isMarked[i] || inDeclaration || isShown && !isUntakenErrorCheck && !isLog {
			for j, line := range s {
				// One line says which way was not taken.
				isEnough := j > 0 && (isLog || !hasRun[i] && !inDeclaration && !isMarked[i] && len(ran) > 0)
				if (line.number == marked || !isEnough) && !onlyPunctuation.MatchString(line.text) {
					l.lines = append(l.lines, listedLine{line, hasRun[i], inDeclaration, j > 1})
				}
			}
		}
		inDeclaration = inDeclaration && isAnnotation(s)
		followsRun = hasRun[i] && !isUntakenErrorCheck || followsRun && (opensBlock.MatchString(code) || onlyPunctuation.MatchString(code))
	}
	return l
}

// isAnnotation reports whether a statement is an annotation or a decorator, without the declaration that it belongs to.
func isAnnotation(s statement) bool {
	return strings.HasPrefix(s.code(), "@") && !strings.HasSuffix(s[len(s)-1].text, "{")
}

// around returns the listing cut to at most the given number of lines: the annotations, and the lines nearest to the marked line and to
// those in focus. Lines in naming come before all but the marked one. With no such line it keeps the end of the function, where
// the result is made.
func (l listing) around(focus, naming []int, most int) listing {
	if len(l.lines) <= most {
		return l
	}
	var anchors []int
	for i, line := range l.lines {
		if line.number == l.marked || slices.Contains(focus, line.number) || slices.Contains(naming, line.number) {
			anchors = append(anchors, i)
		}
	}
	if anchors == nil {
		anchors = []int{len(l.lines) - 1}
	}
	const declarationLines, notRunPenalty = 3, 3
	distance := func(i int) int {
		nearest := math.MaxInt
		for _, anchor := range anchors {
			// What came before a line explains it better than what came after.
			nearest = min(nearest, max(anchor-i, 2*(i-anchor)))
		}
		switch line := l.lines[i]; {
		case line.number == l.marked:
			return -3
		case slices.Contains(naming, line.number):
			return -2
		case line.ran && i+1 < len(l.lines) && !l.lines[i+1].ran && slices.Contains(naming, l.lines[i+1].number):
			// It is the condition that kept the next line from running.
			return -1
		case line.continues && nearest > 0:
			return nearest + notRunPenalty
		case line.declares && strings.HasPrefix(strings.TrimSpace(line.text), "@") && i < declarationLines:
			return min(nearest, 1)
		case line.declares:
			return nearest + 2*notRunPenalty
		case !line.ran:
			return nearest + notRunPenalty
		}
		return nearest
	}
	places := make([]int, len(l.lines))
	for i := range places {
		places[i] = i
	}
	slices.SortStableFunc(places, func(a, b int) int { return distance(a) - distance(b) })
	kept := listing{marked: l.marked}
	for _, i := range slices.Sorted(slices.Values(places[:most])) {
		kept.lines = append(kept.lines, l.lines[i])
	}
	return kept
}

// listingLegend explains the signs that [listing.text] puts before a line.
const listingLegend = "| marks lines that ran, > the line cited above it"

// text returns the lines with their numbers. A bar stands before each that ran, and an arrow before the marked line. Indentation is
// halved.
func (l listing) text() (text Text) {
	const deepestIndent = 16
	if l.lines == nil {
		return nil
	}
	indentOf := func(line listedLine) int { return len(line.text) - len(strings.TrimLeft(line.text, " ")) }
	margin, width := indentOf(l.lines[0]), len(strconv.Itoa(l.lines[len(l.lines)-1].number))
	for _, line := range l.lines {
		margin = min(margin, indentOf(line))
	}
	for _, line := range l.lines {
		gutter, role := Styled(RoleLineNumber, " "), RoleSourceLine
		if line.number == l.marked {
			gutter, role = Styled(RoleLineMarker, ">"), RoleMarkedLine
		} else if line.ran {
			gutter.Text = "|"
		}
		gutter.Text += fmt.Sprintf(" %*d", width, line.number)
		indent := strings.Repeat(" ", min(max(indentOf(line)-margin, 0)/2, deepestIndent))
		text.addLine("  ", gutter, " ", Styled(role, indent+cut(trace.Printable(strings.TrimSpace(line.text)), longestSourceLine)))
	}
	return text
}
