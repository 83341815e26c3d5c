package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/internal/scripted"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

// shop has a failing test that alone takes line 5 of "price", and two that pass.
func shop(t *testing.T) *trace.Recording {
	run := scripted.Start(t, 100)
	test := func(name, failure string, line int32, others ...string) {
		run.Test(name, func(test event.Span) string {
			run.Return(run.Call(test, "price"), trace.Value{}, line)
			for _, other := range others {
				run.Return(run.Call(test, other), trace.Value{}, 2)
			}
			return failure
		})
	}
	test("TestOne", "", 3, "tax", "ship")
	test("TestTwo", "", 3, "tax")
	test("TestWrong", "wrong", 5, "tax")
	return run.Finish(1)
}

func scored(t *testing.T, recording *trace.Recording, answer string) result {
	r := result{Answer: []string{answer}}
	require.NoError(t, (&measure{ablate: true}).score(&r, recording, "TestWrong"))
	return r
}

func TestLinesSetApartWhatFunctionsTie(t *testing.T) {
	r := scored(t, shop(t), "price")
	assert.Equal(t, []float64{1, 1, 1.5}, []float64{r.Ranks[byRootline], r.Ranks[byLine], r.Ranks[byFunction]})
	assert.Len(t, r.Ranks, 3+len(diagnose.Signals)-1, "experiments are left out only where there are some")
	assert.Equal(t, []int{1, 2}, []int{r.Failing, r.Passing})
	assert.Empty(t, r.Blocker)
}

func TestEachMissHasABlocker(t *testing.T) {
	recording := shop(t)
	for answer, want := range map[string]string{"tax": noOwnEdge, "ship": notRun, "refund": notRecorded} {
		assert.Equal(t, want, scored(t, recording, answer).Blocker)
	}
}

func TestAFailingTestAloneHasNoPassingOneBesideIt(t *testing.T) {
	single, err := alone(shop(t), "TestWrong")
	require.NoError(t, err)
	r := scored(t, single, "tax")
	assert.Equal(t, []int{1, 0}, []int{r.Failing, r.Passing})
	assert.ElementsMatch(t, []string{"price", "tax"}, r.Suspects)
}

func TestHiddenOutcomesLeaveNoFailure(t *testing.T) {
	recording, from, to := shop(t), filepath.Join(t.TempDir(), "from"), filepath.Join(t.TempDir(), "to")
	file, err := os.Create(from)
	require.NoError(t, err)
	require.NoError(t, recording.Copy(file, func(trace.ScenarioID) trace.Fate { return trace.Whole }, 0))
	require.NoError(t, file.Close())

	require.NoError(t, hideOutcomes(recording, from, to))
	hidden, err := trace.Open(to)
	require.NoError(t, err)
	defer hidden.Close()
	require.Len(t, hidden.Scenarios, len(recording.Scenarios))
	for _, s := range hidden.Scenarios {
		assert.Equal(t, trace.Passed, s.Outcome)
		assert.Empty(t, s.Failures)
	}
	assert.Zero(t, hidden.Exit.Code)
}

func TestTiesGetTheirAverageRank(t *testing.T) {
	scores := map[string]float64{"a": 1, "b": 0.5, "c": 0.5, "d": 0.5, "e": 0.1}
	assert.Equal(t, 3.0, averageRank(scores, []string{"c", "e"}))
	assert.Zero(t, averageRank(scores, []string{"f"}))
}

func TestWilsonIntervals(t *testing.T) {
	assert.Equal(t, "10 40% (23-59)", share(10, 25))
	assert.Equal(t, "0 0% (0-28)", share(0, 10))
}

func TestClosuresBelongToTheirFunction(t *testing.T) {
	assert.Equal(t, []string{"p.(*T).f", "m.f", "m.f.<locals>.g", "a.B.f", "a.B.<init>"}, owners([]string{
		"p.(*T[int]).f.func1.2", "p.(*T).f-range1", "m.f.<locals>.<lambda>", "m.f.<locals>.g", "a.B.lambda$f$0", "a.B.lambda$new$1",
	}))
}

func TestAReportNamesAFunctionOnlyWithItsQualifier(t *testing.T) {
	answer := []string{"example.com/shop/pay.(*Service).Get"}
	assert.True(t, names("#3 Service.Get(id=1)", answer))
	assert.True(t, names("Suspects\n  pay.(*Service).Get", answer))
	assert.False(t, names("Cache.Get, MyService.Get, Service.GetAll", answer))
	assert.False(t, names(string(make([]byte, reportLimit))+"Service.Get", answer))
}

func TestFaultsSpareCommentsLiteralsAndLinesOutsideFunctions(t *testing.T) {
	for _, c := range []struct {
		syntax syntax
		line   string
		want   []string
	}{
		{goSyntax, `	if a < b && s != "x == y" { // c > d`, []string{
			`	if a <= b && s != "x == y" { // c > d`, `	if a < b && s == "x == y" { // c > d`, `	if a < b || s != "x == y" { // c > d`,
		}},
		{javaSyntax, `  List<T> all = cut(n - 1);`, []string{`  List<T> all = cut(n + 1);`, `  List<T> all = cut(n - 2);`}},
		{javaSyntax, `  all.clear();`, []string{`  ;`}},
		{pythonSyntax, `  if a is not None:  # or 1`, []string{`  if a is None:  # or 1`}},
		{pythonSyntax, `  self.on = True`, []string{`  self.on = False`, `  pass`}},
	} {
		var got []string
		for _, f := range c.syntax.faults("file", c.line+"\n"+c.line, map[int]string{2: "f"}) {
			assert.Equal(t, c.line+"\n"+f.Is, f.plantIn(c.line+"\n"+c.line))
			got = append(got, f.Is)
		}
		assert.Equal(t, c.want, got)
	}
}

func TestAnswersHaveTheNamesThatRootlineGives(t *testing.T) {
	functions, err := goFunctions("a/p", []byte("package p\nvar x = 1\nfunc (t *T) f() {\n}\nfunc g() {}"))
	require.NoError(t, err)
	assert.Equal(t, map[int]string{3: "a/p.(*T).f", 4: "a/p.(*T).f", 5: "a/p.g"}, functions)

	assert.Equal(t, map[string]map[int]string{"src/main/java/a/B.java": {3: "a.B$C.<init>", 5: "a.B$C.f"}}, javaFunctions(`Compiled from "B.java"
public final class a.B$C<T> extends a.D {
  private int field;
  a.B$C(int);
    LineNumberTable:
      line 3: 0
  public <U> java.util.Map<T, U> f(int) throws a.E;
    LineNumberTable:
      line 5: 0
  static {};
    LineNumberTable:
      line 9: 0
}`))
}

func TestACaseIsRecordedAgainOnlyOnceItHasChanged(t *testing.T) {
	m, source, runs := &measure{cache: t.TempDir()}, t.TempDir(), 0
	require.NoError(t, os.Mkdir(filepath.Join(m.cache, realSet), 0o700))
	for _, text := range []string{"old", "old", "new"} {
		require.NoError(t, os.WriteFile(filepath.Join(source, "file"), []byte(text), 0o600))
		_, err := m.recording(realSet, "case", []string{source}, func(path string) error {
			runs++
			return os.WriteFile(path, nil, 0o600)
		})
		require.NoError(t, err)
	}
	assert.Equal(t, 2, runs)
}
