package ledger

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/internal/project"
	"github.com/rootline/rootline/internal/scripted"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

// A shopRun has a test that always passes and some that call tax. edits gives the text of the functions that were edited.
type shopRun struct {
	fails bool
	tests []string
	edits map[string]string
	line  int
}

func (s shopRun) record(t *testing.T) *trace.Recording {
	run := scripted.Start(t, 100)
	functions := map[string]event.Func{}
	for _, name := range []string{"price", "tax", "unrelated"} {
		functions[name] = run.Process.Function(event.Function{
			Function:   trace.Function{Name: name, Location: trace.Location{File: "shop.go", Line: 1 + s.line}},
			SourceLine: 1 + s.line, Source: []string{"func " + name, s.edits[name]},
		})
	}
	call := func(test event.Span, names ...string) {
		for _, name := range names {
			run.Return(test.Call(event.Call{Begin: event.Begin{Time: run.Now()}, Func: functions[name]}), trace.Int(1))
		}
	}
	run.Test("TestPrice", func(test event.Span) string { call(test, "price", "unrelated"); return "" })
	if s.tests == nil {
		s.tests = []string{"TestTax"}
	}
	for _, name := range s.tests {
		run.Test(name, func(test event.Span) string {
			if call(test, "price", "tax"); s.fails {
				return "wrong"
			}
			return ""
		})
	}
	return run.Finish(0)
}

type testLedger struct {
	project.Ledger
	t    *testing.T
	path string
}

func newTestLedger(t *testing.T) testLedger {
	root := t.TempDir()
	return testLedger{(&project.Project{Root: root}).Ledger(), t, filepath.Join(root, ".rootline", "ledger.jsonl")}
}

func (l testLedger) after(runs ...shopRun) diagnose.TrackRecord {
	l.t.Helper()
	for _, run := range runs {
		require.NoError(l.t, update(l.Ledger, run.record(l.t)))
	}
	sums, err := readTotals(l.Ledger)
	require.NoError(l.t, err)
	return sums.record
}

func (l testLedger) text() string {
	text, err := os.ReadFile(l.path)
	require.NoError(l.t, err)
	return string(text)
}

var (
	broken = shopRun{fails: true}
	mended = shopRun{edits: map[string]string{"tax": "fixed"}}
)

func TestAPassIsJudgedByWhatChanged(t *testing.T) {
	verdicts := func(first, second bool) [][]diagnose.Verdict {
		return [][]diagnose.Verdict{{
			{Evidence: []string{diagnose.EvidenceUniqueFunction}, Touched: first}, {Evidence: []string{diagnose.EvidenceRarer}, Touched: second},
		}}
	}
	for name, c := range map[string]struct {
		runs []shopRun
		want diagnose.TrackRecord
	}{
		"the first suspect":   {[]shopRun{broken, mended, mended}, diagnose.TrackRecord{Fixes: verdicts(true, false)}},
		"the second":          {[]shopRun{broken, {edits: map[string]string{"price": "fixed"}}}, diagnose.TrackRecord{Fixes: verdicts(false, true)}},
		"nothing":             {[]shopRun{broken, {}}, diagnose.TrackRecord{Unchanged: 1}},
		"only line numbers":   {[]shopRun{broken, {line: 7}}, diagnose.TrackRecord{Unchanged: 1}},
		"what it did not run": {[]shopRun{broken, {edits: map[string]string{"unrelated": "x"}}}, diagnose.TrackRecord{Unchanged: 1}},
		"another test passed": {[]shopRun{broken, {tests: []string{"TestOther"}}}, diagnose.TrackRecord{Pending: 1}},
		"after a vain attempt": {
			[]shopRun{broken, {fails: true, edits: map[string]string{"tax": "tried"}}, {edits: map[string]string{"tax": "tried", "price": "fixed"}}},
			diagnose.TrackRecord{Fixes: verdicts(false, true)},
		},
		"one change for many tests": {
			[]shopRun{{fails: true, tests: []string{"TestA", "TestB"}}, {tests: []string{"TestA"}, edits: mended.edits}, {tests: []string{"TestB"}, edits: mended.edits}},
			diagnose.TrackRecord{Fixes: verdicts(true, false)},
		},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, c.want, newTestLedger(t).after(c.runs...)) })
	}
}

func TestTheLedgerGrowsOnlyWithNews(t *testing.T) {
	l := newTestLedger(t)
	l.after(mended)
	assert.NoDirExists(t, filepath.Dir(l.path))
	l.after(broken, broken, broken)
	assert.Equal(t, 1, strings.Count(l.text(), "\n"))

	_, passed := testOutcomes(mended.record(t), diagnose.New(mended.record(t)))
	assert.True(t, mayBeAwaited(l.Ledger, passed))
	l.after(mended)
	assert.False(t, mayBeAwaited(l.Ledger, passed), "the digest spares the next run the ledger")
	require.NoError(t, os.WriteFile(l.path, []byte(strings.SplitAfter(l.text(), "\n")[0]), 0o600))
	assert.True(t, mayBeAwaited(l.Ledger, passed), "a digest of other lines is not believed")
}

func TestAPassThatBeganBeforeTheFailureSettlesNothing(t *testing.T) {
	l, late := newTestLedger(t), broken.record(t)
	late.Run.Start = time.Now()
	require.NoError(t, update(l.Ledger, late))
	assert.Equal(t, diagnose.TrackRecord{Pending: 1}, l.after(mended))
}

func TestBadLinesCostOnlyThemselves(t *testing.T) {
	l := newTestLedger(t)
	l.after(broken)
	sums, err := readTotals(l.Ledger)
	require.NoError(t, err)
	bad := []string{
		"null", "[1]", "\x00\x00", `{"event":"failed","test":"TestX","failure":"1"}`,
		`{"event":"failed","test":"TestX","failure":"1","suspects":[{}],"sources":"AAAA"}`,
		fmt.Sprintf(`{"event":"fixed","test":"TestTax","failure":%q,"touched":[99]}`, sums.pending[ledgerTest{Test: "TestTax"}].Failure),
		`{"event":"fail`,
	}
	require.NoError(t, os.WriteFile(l.path, []byte(l.text()+strings.Join(bad, "\n")), 0o600))
	record := l.after(mended)
	assert.Equal(t, len(bad), record.Unreadable)
	assert.Equal(t, diagnose.HitRate{Touched: 1, Of: 1}, record.Within(1))
}

func TestRunsAtOnce(t *testing.T) {
	l := newTestLedger(t)
	atOnce := func(run func(i int) shopRun) {
		var runs sync.WaitGroup
		for i := range 8 {
			r := run(i).record(t)
			runs.Go(func() { assert.NoError(t, update(l.Ledger, r)) })
		}
		runs.Wait()
	}
	atOnce(func(i int) shopRun { return shopRun{fails: true, tests: []string{fmt.Sprint("Test", i)}} })
	assert.Equal(t, diagnose.TrackRecord{Pending: 8}, l.after())
	atOnce(func(int) shopRun { return shopRun{tests: []string{"Test1", "Test2"}} })
	assert.Equal(t, diagnose.TrackRecord{Pending: 6, Unchanged: 2}, l.after())
}

func TestALinkIsNotWrittenThrough(t *testing.T) {
	l, other := newTestLedger(t), filepath.Join(t.TempDir(), "other")
	require.NoError(t, os.Mkdir(filepath.Dir(l.path), 0o700))
	require.NoError(t, os.Symlink(other, l.path))
	require.ErrorContains(t, update(l.Ledger, broken.record(t)), "not a regular file")
	assert.NoFileExists(t, other)
}
