package diagnose

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rootline/rootline/trace"
)

var literal = regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|\b\d[\d.]+`)

// ownLiterals returns the distinctive literals that the failed test has before its failed check, and no other test has.
func (b *chainBuilder) ownLiterals() (values []sought) {
	const most = 6
	test := b.Tree.Node(b.Failure.Span)
	for up := test; up.Valid(); up = up.Parent() {
		if b.isTestCode(up) {
			test = up
		}
	}
	if !test.Valid() || !b.isTestCode(test) || b.recording.Source(test.Function()) == nil {
		return nil
	}
	source := b.recording.Source(test.Function())
	lines := source.Lines
	if before := b.Failure.Line - source.Line; 0 < before && before < len(lines) {
		lines = lines[:before]
	}
	var others strings.Builder
	for _, f := range b.recording.Functions() {
		if other := b.recording.Source(f.ID); f.Test && f.Declared() != test.Name() && other != nil {
			others.WriteString(strings.Join(other.Lines, "\n"))
		}
	}
	for _, written := range slices.Backward(literal.FindAllString(strings.Join(lines, "\n"), -1)) {
		if strings.Contains(others.String(), written) {
			continue
		}
		text := strings.Trim(written, `"'`)
		if unquoted, err := strconv.Unquote(`"` + text + `"`); err == nil {
			text = unquoted
		}
		for line := range strings.Lines(text) {
			value := sought{text: canonical(trace.Text(strings.TrimSpace(line)))}
			isKnown := func(other sought) bool { return other.text == value.text }
			known := slices.Concat(values, b.check.missing, b.check.accepted)
			if value.isDistinctive() && len(values) < most && !slices.ContainsFunc(known, isKnown) {
				values = append(values, value)
			}
		}
	}
	return values
}

// addTestInputs follows forwards the values that only the failed test gives. It notes the calls that worked on them, and adds the first
// call that was given one and gave nothing for it.
func (b *chainBuilder) addTestInputs() {
	const mostCalls = 200
	hasStep := false
	for _, value := range b.ownLiterals() {
		looked := 0
		for n := range b.Tree.WithValue(value.hint(), value.equals) {
			if n.Kind() != trace.Call || !b.beganBeforeFailure(n) || b.isDriver(n) || n.Start() > b.symptom.last.End() && b.symptom.last.End() > 0 {
				continue
			}
			if looked++; looked > mostCalls {
				break
			}
			given, how := value.bestIn(n, true)
			if how < likeWhole || !given.IsBare || isAccessor(n) {
				continue
			}
			b.noteHolder(n, Occurrence{}, inputForks)
			if up := n.Parent(); up.Valid() && up.Kind() == trace.Call && !b.isDriver(up) {
				b.noteHolder(up, given, inputForks)
			}
			answer, isEmpty := b.answerOf(n)
			if !hasStep && isEmpty && canonical(answer.Value) != "true" && (b.tookUnusualEdge(n) || n.Size() == 1 && n.ResultKind() == trace.Tuple) {
				b.add(Step{Span: n, Relation: Alters, Basis: BasisText, At: answer, From: []Occurrence{given}, priority: telling})
				hasStep = true
			}
		}
	}
}
