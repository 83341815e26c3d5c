package render_test

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/internal/scripted"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/render"
	"github.com/rootline/rootline/trace"
)

func findText(t *testing.T, r *trace.Recording, size int, terms ...diagnose.SearchTerm) string {
	text, err := printed(render.Find(r, nil, terms, render.Options{MaxChars: size}))
	require.NoError(t, err)
	return text
}

func whyText(t *testing.T, r *trace.Recording, size int, value string) string {
	text, err := printed(render.Why(r, nil, value, render.Options{MaxChars: size}))
	require.NoError(t, err)
	return text
}

// keyed has a test in which a value is made and handed to many functions, after one that passes.
func keyed(t *testing.T, key string, budget int) *trace.Recording {
	run := scripted.Start(t, budget)
	for _, failure := range []string{"", "wrong"} {
		run.Test("Test"+failure, func(test event.Span) string {
			run.Return(run.Call(test, "makeKey", "seed"), trace.Text(key))
			for i := range 60 {
				run.Return(run.Call(test, "poll", key), trace.Int(0))
				run.Return(run.Call(test, "count", key, fmt.Sprint(i)), trace.Int(0))
				run.Return(run.Call(test, fmt.Sprint("use", i), key), trace.Int(0))
			}
			run.Return(run.Effect(test, trace.SQL, "INSERT INTO t VALUES (?)", key), trace.Int(1))
			return failure
		})
	}
	return run.Finish(1)
}

func TestQueriesStayWithinTheirSizeAndSayWhatIsCut(t *testing.T) {
	r := keyed(t, "clé-1", 0)
	for _, size := range []int{1, 2, 10, 80, 150, 300, 500, 1000, 2500} {
		for _, text := range []string{findText(t, r, size, diagnose.SearchTerm{Text: "clé-1"}), whyText(t, r, size, "clé-1")} {
			assert.LessOrEqual(t, len(text), size)
			assert.True(t, utf8.ValidString(text))
			if size >= 80 {
				assert.Contains(t, text, "--max-chars 0")
			}
		}
	}
	assert.Contains(t, whyText(t, r, 1000, "clé-1"), "INSERT INTO t", "an effect is kept before the calls")
	assert.NotContains(t, whyText(t, r, 0, "clé-1"), "--max-chars")
}

func TestFindFoldsRepeatsAndKeepsALoopFromCrowdingOutTheRest(t *testing.T) {
	r := keyed(t, "key-1", 0)
	assert.Regexp(t, `^Found 120 spans in 2 scenarios.\n\nFAILED Testwrong.*\n  #\d+ poll.*\n +the same 59 more times here, last #\d+, and in Test\n\nNext`,
		findText(t, r, 0, diagnose.SearchTerm{Aspect: diagnose.ByName, Text: "POLL"}))
	assert.Equal(t, 3, strings.Count(findText(t, r, 2500, diagnose.SearchTerm{Text: "key-1"}), " count("))
	assert.Contains(t, findText(t, r, 0, diagnose.SearchTerm{Text: "b=5"}), "Found 2 spans", "and not those with 50 to 59")
}

func TestQueriesSayWhatTheBudgetHid(t *testing.T) {
	r := keyed(t, "key-1", 2)
	assert.Contains(t, findText(t, r, 0, diagnose.SearchTerm{Text: "absent"}), "calls over the budget could not be searched")
	assert.NotContains(t, findText(t, r, 0, diagnose.SearchTerm{Aspect: diagnose.ByName, Text: "makeKey"}), "budget")
	assert.Contains(t, whyText(t, r, 0, "absent"), "calls over the budget could not be searched")
}

func TestQueriesKeepRecordedTextAsText(t *testing.T) {
	const hostile = "key\x1b[2J\n\u202e$(id)'"
	r := keyed(t, hostile, 0)
	for _, text := range []string{
		findText(t, r, 0, diagnose.SearchTerm{Text: hostile}), findText(t, r, 0, diagnose.SearchTerm{Text: hostile + "x"}),
		whyText(t, r, 0, hostile), whyText(t, r, 0, hostile+"x"),
	} {
		assert.False(t, strings.ContainsAny(text, "\x1b\u202e"), text)
	}
	assert.Contains(t, whyText(t, r, 0, trace.Text(hostile).String()), "was made by", "it can be typed as it is shown")
}
