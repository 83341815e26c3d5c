package experiment

import (
	"errors"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/trace"
)

func TestAFailureThatRepeatsIsSearched(t *testing.T) {
	runner := newFakeRunner(t)
	var survey map[string][]int
	runner.edit = func(request Request, _ *Run) error {
		if request.Survey != nil {
			survey = request.Survey
		}
		return nil
	}
	result := runner.conduct(t.Context(), usualTests...)
	assert.Equal(t, trace.FailsAgain, result.Rerun)
	assert.Equal(t, map[string][]int{"code.go": {2, 3, 4}}, survey)
	assert.Equal(t, map[string]int{"tax": 3}, result.Tried)
	assert.Empty(t, result.PassingMutations)
}

func TestAFailureOfAnotherKindIsNotSearched(t *testing.T) {
	runner := newFakeRunner(t)
	runner.edit = func(_ Request, run *Run) error {
		run.Scenarios[len(run.Scenarios)-1].Failures[0].Error = &trace.Error{Type: "ConnectionError", Message: "refused"}
		return nil
	}
	result := runner.conduct(t.Context(), usualTests...)
	assert.Equal(t, trace.FailsOtherwise, result.Rerun)
	assert.Equal(t, "ConnectionError: refused; try this", result.Why)
	assert.Equal(t, []string{""}, runner.recorded)
}

func TestATestThatDidNotRunHasNotPassed(t *testing.T) {
	runner := newFakeRunner(t)
	runner.edit = func(_ Request, run *Run) error {
		run.Recording, run.Output = recordTests(t, nil, nil, nil), "no tests ran"
		return nil
	}
	result := runner.conduct(t.Context(), usualTests...)
	assert.Equal(t, trace.FailsOtherwise, result.Rerun)
	require.Len(t, runner.said, 1)
	assert.Contains(t, runner.said[0], "no tests ran")
}

func TestARerunThatCannotBeMadeSaysWhy(t *testing.T) {
	for why, spoil := range map[string]func(*fakeRunner){
		"only tests of": func(r *fakeRunner) { r.noLaunch = true },
		"no sandbox":    func(r *fakeRunner) { r.edit = func(Request, *Run) error { return errors.New("no sandbox") } },
		"had not ended": func(r *fakeRunner) { r.edit = func(_ Request, run *Run) error { run.Stopped = true; return nil } },
	} {
		runner := newFakeRunner(t)
		spoil(runner)
		result := runner.conduct(t.Context(), usualTests...)
		assert.Equal(t, trace.NotRerun, result.Rerun, why)
		assert.Contains(t, result.Why, why)
	}
}

func TestATestThatPassesSometimesIsFlaky(t *testing.T) {
	runner := newFakeRunner(t)
	runner.fails = func(string, string, []string) bool { return len(runner.recorded) == 3 }
	result := runner.conduct(t.Context(), usualTests...)
	assert.Equal(t, trace.PassesAlone, result.Rerun)
	assert.Equal(t, []int{3, 2}, []int{result.Runs, result.Passes})
	assert.Empty(t, result.After)
}

func TestTheTestThatPollutesIsFound(t *testing.T) {
	for _, polluter := range []string{"TestA", "TestB", "TestC"} {
		runner := newFakeRunner(t)
		runner.fails = func(test, _ string, together []string) bool {
			return test == "TestFails" && slices.Contains(together, polluter)
		}
		result := runner.conduct(t.Context(), usualTests...)
		assert.Equal(t, trace.Dependent, result.Rerun)
		assert.Equal(t, named(polluter), result.After)
		assert.Equal(t, maxRepeats, result.Passes)
	}
}
