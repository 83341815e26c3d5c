package render

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/diagnose/compare"
	"github.com/rootline/rootline/internal/scripted"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

// writing records tests that each write a value to a table of their own, and fail with a message.
func writing(t *testing.T, tests int, name, value, message string) *trace.Recording {
	run := scripted.Start(t, 100)
	for i := range tests {
		run.Test(fmt.Sprint(name, i), func(test event.Span) string {
			run.Return(run.Effect(test, trace.SQL, fmt.Sprintf("INSERT INTO t%d (c) VALUES (?)", i), value), trace.Int(1))
			return message
		})
	}
	return run.Finish(0)
}

func plainDifference(old, new *trace.Recording, o Options) (text string, held bool, err error) {
	d, held, err := Difference(old, new, o)
	return d.String(), held, err
}

func TestADifferenceFitsItsRoom(t *testing.T) {
	old, new := writing(t, 200, "Test", "before", ""), writing(t, 200, "Test", "after", "wrong")
	for _, room := range []int{40, 600, 3000, DefaultChars} {
		text, held, err := plainDifference(old, new, Options{MaxChars: room})
		require.NoError(t, err)
		assert.False(t, held)
		assert.LessOrEqual(t, len(text), room)
		assert.True(t, strings.HasPrefix(text, "Behaviour changed: 200 outcomes"), text)
		if room >= 3000 {
			assert.Contains(t, text, `c was "before", now "after"`)
			assert.Contains(t, text, "more, which rootline diff --max-chars 0 shows")
		}
	}
	text, _, err := plainDifference(old, new, Options{})
	require.NoError(t, err)
	assert.Equal(t, 200, strings.Count(text, "write changed"))

	text, held, err := plainDifference(new, new, Options{})
	require.NoError(t, err)
	assert.True(t, held)
	assert.Contains(t, text, "with 200 still failing")
}

func TestAParameterWithNoColumnIsCalledOne(t *testing.T) {
	inserting := func(value string) *trace.Recording {
		run := scripted.Start(t, 100)
		run.Test("TestSale", func(test event.Span) string {
			binds := []trace.Field{{Name: "1", Value: trace.Text(value)}}
			insert := event.Effect{Begin: event.Begin{Time: run.Now()}, Kind: trace.SQL, Name: "INSERT INTO sales VALUES (?)", Args: binds}
			run.Return(test.Effect(insert), trace.Int(1))
			return ""
		})
		return run.Finish(0)
	}
	text, _, err := plainDifference(inserting("tea"), inserting("jam"), Options{})
	require.NoError(t, err)
	assert.Contains(t, text, `parameter 1 was "tea", now "jam"`)
}

func TestOnlyKnownCommandsAreSaidToDiffer(t *testing.T) {
	old, new := writing(t, 1, "Test", "", ""), writing(t, 1, "Test", "", "")
	old.Run = trace.Run{Start: time.Now(), Command: []string{"pytest", "-x"}}
	new.Run = trace.Run{Start: time.Now(), Command: []string{"pytest"}, Budget: 100}
	text, _, err := plainDifference(old, new, Options{})
	require.NoError(t, err)
	assert.Regexp(t, `the commands differ: pytest -x, now pytest\n.*different scopes`, text)

	old.Run, old.Exit = trace.Run{}, nil
	text, _, err = plainDifference(old, new, Options{})
	require.NoError(t, err)
	assert.Contains(t, text, "Not everything could be compared: the end is missing or damaged in the old recording.\nNo change was seen")
	assert.NotContains(t, text, "differ")
}

func TestRecordedTextStaysTextInAReview(t *testing.T) {
	const hostile = "`` ` @everyone <img src=x> [link](http://x)\n```\n# heading\x1b[2J"
	c, err := compare.Recordings(writing(t, 1, "Test"+hostile, "", ""), writing(t, 1, "Test"+hostile, hostile, hostile), compare.Options{})
	require.NoError(t, err)
	review := Review{Comparison: c, Base: hostile, Notes: []string{hostile}, NotRun: []trace.Function{{Name: hostile}}}
	assert.NotContains(t, review.Document(Options{}).String(), "\x1b")

	markdown := review.Markdown(Options{})
	require.Contains(t, markdown, "@everyone")
	for line := range strings.Lines(markdown) {
		// As in CommonMark, a span of code ends at the next run of as many backticks.
		outside, from, fence := "", 0, 0
		for _, run := range regexp.MustCompile("`+").FindAllStringIndex(line, -1) {
			if size := run[1] - run[0]; fence == 0 {
				outside, fence = outside+line[from:run[0]], size
			} else if size == fence {
				from, fence = run[1], 0
			}
		}
		assert.Zero(t, fence, line)
		assert.NotRegexp(t, `@|<|\[|heading`, outside+line[from:])
	}
}

func TestAVerdictThatHeldSaysWhatItLeavesOpen(t *testing.T) {
	c, err := compare.Recordings(writing(t, 1, "Test", "", ""), writing(t, 1, "Test", "", ""), compare.Options{})
	require.NoError(t, err)
	c.Divergences = []*compare.Divergence{{Function: &trace.Function{Name: "total"}, Edit: &compare.Edit{}, Harmless: true}}
	a := reviewWriter{Review: Review{Comparison: c, NotRun: []trace.Function{{Name: "refund"}}}}
	assert.Regexp(t, `^Behaviour held: .*Values differ in 1 edited function, .*: total\. .*1 changed function, which no scenario ran: refund\.\n$`,
		a.headline().String())

	a.NotCompared = []string{"fee changed, and no scenario ran it"}
	assert.False(t, a.Held())
	assert.Regexp(t, `^Not everything could be compared: fee changed`, a.headline().String())
}
