package render

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/internal/scripted"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

var colouredPiece = regexp.MustCompile("\x1b\\[([0-9;]+)m([^\x1b]*)\x1b\\[0m")

// reportOn returns the report on a test that fails after a call has returned a text.
func reportOn(t *testing.T, returned string, o Options) Document {
	run := scripted.Start(t, 0)
	run.Test("TestKey", func(test event.Span) string {
		call := run.Call(test, "key")
		run.Return(run.Effect(call, trace.SQL, "SELECT id FROM charges"), trace.Int(1))
		run.Return(call, trace.Value{Kind: trace.Symbol, Text: returned})
		return returned
	})
	report, err := Report(run.Finish(1), nil, o)
	require.NoError(t, err)
	return report
}

func TestAReportHasTypedParts(t *testing.T) {
	report := reportOn(t, "wrong", Options{Path: "a.rootline"})
	assert.Equal(t, PartScenario, report[0].Kind)
	assert.Equal(t, PartChain, report[1].Kind)
	var suggested []Command
	for _, f := range report.Text() {
		assert.Equal(t, f.Role == RoleLineBreak, strings.Contains(f.Text, "\n"), f)
		if f.Role == RoleNextStep {
			suggested = append(suggested, *f.Command)
		}
	}
	assert.Contains(t, suggested, Command{"show", []Argument{{Value: "key"}}})
}

func TestColourMarksWhatRootlineWroteAndNotWhatItQuotes(t *testing.T) {
	const imitation = "#99 -> raised (did not end) `rootline tree` (x.go:7)"
	report := reportOn(t, imitation, Options{})
	coloured := Colour(report.Text())
	assert.Equal(t, report.String(), colouredPiece.ReplaceAllString(coloured, "$2"))
	marked := colouredPiece.ReplaceAllString(coloured, "«$1 $2»")
	for _, want := range []string{
		"«1;31 FAILED» «1 TestKey»", "«1 Suspects»", "«1;33 key»  «34 code.go:1»", "«36 #2» key() «1 ->» " + imitation,
		"«36 #3» «35 SELECT» id FROM charges", "«1 Next:» «36 rootline show ",
	} {
		assert.Contains(t, marked, want)
	}
	assert.Equal(t, strings.Count(report.String(), imitation), strings.Count(coloured, imitation))
}

func TestColourAddsNothingButItsOwnSequences(t *testing.T) {
	const hostile = "\x1b[2J\x1b[31m\u009b\r\n\xff\u202e"
	for role := RoleHeading; role <= RoleShellCommand; role++ {
		coloured := Colour(Line(hostile, Styled(role, hostile)))
		assert.Equal(t, trace.Printable(hostile+hostile)+"\n", colouredPiece.ReplaceAllString(coloured, "$2"))
	}
}

func TestTheSizeHoldsForWhatThePrinterPrints(t *testing.T) {
	wordy := func(text Text) string {
		var out strings.Builder
		for _, f := range text {
			if f.Command != nil {
				out.WriteString(strings.Repeat("é", 40))
			}
			out.WriteString(f.Text)
		}
		return out.String()
	}
	for size := 1; size < 700; size += 23 {
		assert.LessOrEqual(t, len(wordy(reportOn(t, "wrong", Options{MaxChars: size, Printer: wordy}).Text())), size)
	}
	d := Document{{PartSummary, Line("é ", literal("a`@é"), " ", Options{}.treeAround(7), " ", literal("b"))}}
	for _, printer := range []Printer{Text.String, Markdown, wordy} {
		for size := range len(printer(d.Text())) + 1 {
			printed := printer(printer.truncate(d, size).Text())
			assert.LessOrEqual(t, len(printed), size)
			assert.True(t, utf8.ValidString(printed), printed)
		}
	}
}

func TestMarkdownThatIsCutClosesItsCodeSpan(t *testing.T) {
	d := Document{{PartSummary, Line("since ", literal("@everyone and more"))}}
	assert.Equal(t, "since `@everyone`…", Markdown(Printer(Markdown).truncate(d, 20).Text()))
}
