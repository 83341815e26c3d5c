package rules_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/diagnose/rules"
	"github.com/rootline/rootline/trace"
)

func TestARuleCanBeMuted(t *testing.T) {
	assert.Contains(t, rules.Names(), "swallowed-error")
	assert.Empty(t, check(t, swallowing(200, nil), "swallowed-error"))
	assert.Len(t, check(t, swallowing(200, nil), "near-miss"), 1)
}

func TestAPassingTestVouchesForAPatternWhereverItRan(t *testing.T) {
	s := listing(4, loadLines)
	assert.Len(t, check(t, failing(s)), 1)
	assert.Empty(t, check(t, both(failing(s), passing(s))))
	assert.Empty(t, check(t, both(swallowing(200, nil), passing(swallowing(200, nil)))))
}

func TestAPatternIsToldOnceAmongScenariosThatPassAndForEachThatFails(t *testing.T) {
	s := swallowing(200, nil)
	assert.Len(t, check(t, both(s, s, s)), 1)
	assert.Len(t, check(t, both(failing(s), failing(s))), 2)
}

func TestAScenarioIsJudgedByTheOutcomeGivenAndNotAtAllAcrossAGap(t *testing.T) {
	recording := record(t, passing(updating(200, nil)))
	s := *recording.Scenarios[len(recording.Scenarios)-1]
	tree, err := recording.Tree(s.ID)
	require.NoError(t, err)
	assert.Empty(t, rules.New(recording, nil).Check(&s, tree))
	s.Outcome = trace.Failed
	assert.Len(t, rules.New(recording, nil).Check(&s, tree), 1)
	recording.Notes = append(recording.Notes, trace.Note{Kind: trace.Gap, Time: s.Start + 1, Until: s.Start + 2})
	assert.Empty(t, rules.New(recording, nil).Check(&s, tree))
}

func BenchmarkCheck(b *testing.B) {
	work := func(a at, i int) {
		key := fmt.Sprint("user", i)
		both(register(key, key), price(key, 300, true), change("cents", key, 450), swallowing(200, nil), choosing(key))(a)
	}
	many := func(a at) {
		for i := range 10_000 {
			work(a, i)
		}
	}
	oneJob := func(a at) {
		a.call("main", func(a at) any {
			for i := range 40_000 {
				a.call("step", func(a at) any { a.sql(findUser, rows{}, fmt.Sprint("user", i)); save(locked)(a); return nil }, i)
			}
			return nil
		})
	}
	for name, s := range map[string]story{"requests": many, "one test": failing(many), "one job": failing(oneJob)} {
		b.Run(name, func(b *testing.B) {
			recording := record(b, s)
			var trees []*trace.Tree
			spans := 0
			for _, scenario := range recording.Scenarios {
				tree, err := recording.Tree(scenario.ID)
				require.NoError(b, err)
				trees, spans = append(trees, tree), spans+tree.Len()
			}
			for b.Loop() {
				checker := rules.New(recording, nil)
				for i, scenario := range recording.Scenarios {
					checker.Check(scenario, trees[i])
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*spans), "ns/span")
		})
	}
}
