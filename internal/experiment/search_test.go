package experiment

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/trace"
)

const fix = "code.go:3=invert"

func TestAMutationThatHoldsEndsTheSearchOfItsSuspect(t *testing.T) {
	runner := newFakeRunner(t, fix)
	result := runner.conduct(t.Context(), usualTests...)
	assert.Equal(t, []trace.PassingMutation{{
		Function: "tax", Action: trace.Invert, Force: fix, Line: 3, Old: []string{"code of tax"}, New: []string{"!code of tax"},
		Reaching: 1, Kept: 1,
	}}, result.PassingMutations)
	assert.Equal(t, []string{"", "code.go:4=skip", fix, fix}, runner.recorded)
}

func TestAMutationThatBreaksAnotherTestDoesNotHold(t *testing.T) {
	runner := newFakeRunner(t)
	runner.fails = func(test, mutation string, _ []string) bool {
		return mutation == fix && test == "TestC" || mutation != fix && test == "TestFails"
	}
	result := runner.conduct(t.Context(), usualTests...)
	require.Len(t, result.PassingMutations, 1)
	assert.Equal(t, named("TestC"), result.PassingMutations[0].Broke)
	assert.Contains(t, runner.recorded, "code.go:2=skip", "the search goes on")
}

func TestATestThatFailsInAnyRerunIsNotBrokenByAMutation(t *testing.T) {
	runner := newFakeRunner(t)
	runner.fails = func(test, mutation string, _ []string) bool {
		return test == "TestA" || test == "TestFails" && mutation != fix
	}
	result := runner.conduct(t.Context(), usualTests...)
	require.Len(t, result.PassingMutations, 1)
	assert.True(t, result.PassingMutations[0].Holds())
}

func TestOneMutationSettlesTheFailuresThatPassWithIt(t *testing.T) {
	result := newFakeRunner(t, fix).conduct(t.Context(), "TestC", "TestFails", "TestAlsoFails")
	require.Len(t, result.PassingMutations, 1)
	assert.ElementsMatch(t, named("TestFails", "TestAlsoFails"), append(result.PassingMutations[0].Others, result.Subject))
}

func TestTheForkServerOnlyScreens(t *testing.T) {
	runner := newFakeRunner(t)
	runner.screenFails = func(_, mutation string) bool { return mutation != fix }
	result := runner.conduct(t.Context(), usualTests...)
	assert.Equal(t, []string{"code.go:4=skip", fix, fix, "code.go:2=skip"}, runner.screened)
	assert.Equal(t, []string{"", fix}, runner.recorded, "only what passes there gets a new process")
	assert.Empty(t, result.PassingMutations, "it failed in that process")
}

func TestAnInterruptedSearchCountsWhatItDidNotTry(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	runner := newFakeRunner(t)
	runner.edit = func(request Request, _ *Run) error {
		if mutationOf(request) == fix {
			interrupt()
		}
		return nil
	}
	result := runner.conduct(ctx, usualTests...)
	assert.True(t, result.Interrupted)
	assert.Equal(t, map[string]int{"tax": 1}, result.Tried)
	assert.Equal(t, 2, result.Untried)
}
