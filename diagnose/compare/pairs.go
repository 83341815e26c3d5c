package compare

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/rootline/rootline/trace"
)

// A pairingKey is what two scenarios must have in common to be a pair.
type pairingKey struct {
	kind        trace.ScenarioKind
	suite, name string
}

// pairingKeyOf returns a scenario's key, without the parts of its name that may differ from run to run.
func pairingKeyOf(s *trace.Scenario) pairingKey {
	switch s.Kind {
	case trace.Request:
		return pairingKey{kind: s.Kind, name: route(s.Name)}
	case trace.Program:
		return pairingKey{kind: s.Kind, name: withoutNoise(path.Base(s.Name), nil)}
	}
	return pairingKey{s.Kind, s.Suite, withoutNoise(s.Name, nil)}
}

// exactKey returns the key that a test shares only with its retries.
func exactKey(s *trace.Scenario) pairingKey { return pairingKey{s.Kind, s.Suite, s.Name} }

// A candidate is a scenario to be paired, with what tells it from other scenarios that have its key.
type candidate struct {
	pairingKey pairingKey
	name       string
	// input is the query and the body of a request. behaviour is the scenario's outcome, and how often it called each function.
	input, behaviour string
}

// pairScenarios returns a pair for each of the new recording's scenarios in their order, and then for each scenario that only the old
// recording has.
func pairScenarios(old, new *side) ([]Pair, error) {
	olds, err := old.candidates()
	if err != nil {
		return nil, err
	}
	news, err := new.candidates()
	if err != nil {
		return nil, err
	}
	m := newMatching(len(olds), len(news))
	for _, by := range []func(candidate) candidate{
		func(c candidate) candidate { return c },
		func(c candidate) candidate { return candidate{pairingKey: c.pairingKey, name: c.name, input: c.input} },
		func(c candidate) candidate {
			return candidate{pairingKey: c.pairingKey, input: c.input, behaviour: c.behaviour}
		},
		func(c candidate) candidate { return candidate{pairingKey: c.pairingKey, name: c.name} },
		func(c candidate) candidate { return candidate{pairingKey: c.pairingKey} },
	} {
		matchBy(m, func(i int) candidate { return by(olds[i]) }, func(j int) candidate { return by(news[j]) }, nil)
	}
	if err := pairRenamed(m, old, new); err != nil {
		return nil, err
	}
	var pairs []Pair
	for j, i := range m.oldOf {
		pair := Pair{New: new.scenarios[j]}
		if i != unmatched {
			pair.Old = old.scenarios[i]
		}
		pairs = append(pairs, pair)
	}
	for _, i := range unmatchedIn(m.newOf) {
		pairs = append(pairs, Pair{Old: old.scenarios[i]})
	}
	return pairs, nil
}

// candidates describes each scenario for pairing. It reads coverage only where a key is not enough, and spans only for requests.
func (s *side) candidates() ([]candidate, error) {
	all := make([]candidate, len(s.scenarios))
	withKey := map[pairingKey]int{}
	for i, scenario := range s.scenarios {
		all[i] = candidate{pairingKey: pairingKeyOf(scenario), name: scenario.Name}
		withKey[all[i].pairingKey]++
	}
	for i, scenario := range s.scenarios {
		if scenario.Kind == trace.Test && withKey[all[i].pairingKey] == 1 {
			continue
		}
		records, err := s.Coverage(scenario.ID)
		if err != nil {
			return nil, err
		}
		calls := []string{string(scenario.Outcome)}
		for _, coverage := range records {
			if t := s.functionPairs[coverage.Function]; t != nil && !t.new.Once {
				calls = append(calls, fmt.Sprint(t.new.ID, coverage.Calls))
			}
		}
		slices.Sort(calls)
		all[i].behaviour = strings.Join(calls, ",")
		if scenario.Kind != trace.Request {
			continue
		}
		tree, err := s.Tree(scenario.ID)
		if err != nil {
			return nil, err
		}
		for root := range tree.Roots() {
			all[i].input += withoutNoise(root.Arg(trace.Query).String()+root.Arg(trace.Body).String(), nil)
		}
	}
	return all, nil
}

// pairRenamed pairs the unmatched tests by their functions, and by what follows the function in their names, such as a parameter.
func pairRenamed(m matching, old, new *side) error {
	type key struct {
		test *functionPair
		rest string
	}
	var keys [2]map[int]key
	for at, s := range []*side{old, new} {
		keys[at] = map[int]key{}
		for _, i := range unmatchedIn([][]int{m.newOf, m.oldOf}[at]) {
			scenario := s.scenarios[i]
			records, err := s.Coverage(scenario.ID)
			if err != nil {
				return err
			}
			for _, coverage := range records {
				f := s.Function(coverage.Function)
				_, rest, named := strings.Cut(scenario.Name, lastName.FindString(f.Declared()))
				if known, found := keys[at][i]; f.Test && named && scenario.Kind == trace.Test && (!found || len(rest) < len(known.rest)) {
					keys[at][i] = key{s.functionPairs[f.ID], rest}
				}
			}
		}
	}
	matchBy(m, func(i int) key { return keys[0][i] }, func(j int) key { return keys[1][j] },
		func(i, _ int) bool { return keys[0][i].test != nil })
	return nil
}

// ranInOtherOrder reports whether scenarios ran in another order, so that another may have been the first to fill a cache.
func ranInOtherOrder(pairs []Pair) bool {
	var last *trace.Scenario
	for _, pair := range pairs {
		if pair.Old == nil || pair.New == nil {
			continue
		}
		if last != nil && pair.Old.Start < last.Start {
			return true
		}
		last = pair.Old
	}
	return false
}

// Pairs pairs the scenarios of two recordings as [Recordings] does, without comparing them.
func Pairs(old, new *trace.Recording) ([]Pair, error) {
	before, after := newSide(old, nil), newSide(new, nil)
	pairFunctions(before, after)
	return pairScenarios(before, after)
}
