package compare

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/rootline/rootline/trace"
)

// A role is what two scenarios must have in common to be a pair.
type role struct {
	kind        trace.ScenarioKind
	suite, name string
}

func roleOf(s *trace.Scenario) role {
	switch s.Kind {
	case trace.Request:
		return role{kind: s.Kind, name: route(s.Name)}
	case trace.Program:
		return role{kind: s.Kind, name: blur(path.Base(s.Name), nil)}
	}
	return role{s.Kind, s.Suite, blur(s.Name, nil)}
}

// exactRole is that of a test and its retries.
func exactRole(s *trace.Scenario) role { return role{s.Kind, s.Suite, s.Name} }

// A candidate is a scenario, with what tells it from others in its role.
type candidate struct {
	role role
	name string
	// asked is what a request was sent, and did how a scenario ended and how often it called what.
	asked, did string
}

// pairScenarios returns the new recording's scenarios in their order, and then those that it lacks.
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
		func(c candidate) candidate { return candidate{role: c.role, name: c.name, asked: c.asked} },
		func(c candidate) candidate { return candidate{role: c.role, asked: c.asked, did: c.did} },
		func(c candidate) candidate { return candidate{role: c.role, name: c.name} },
		func(c candidate) candidate { return candidate{role: c.role} },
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
	for _, i := range left(m.newOf) {
		pairs = append(pairs, Pair{Old: old.scenarios[i]})
	}
	return pairs, nil
}

func (s *side) candidates() ([]candidate, error) {
	all := make([]candidate, len(s.scenarios))
	inRole := map[role]int{}
	for i, scenario := range s.scenarios {
		all[i] = candidate{role: roleOf(scenario), name: scenario.Name}
		inRole[all[i].role]++
	}
	for i, scenario := range s.scenarios {
		if scenario.Kind == trace.Test && inRole[all[i].role] == 1 {
			continue
		}
		tallies, err := s.Coverage(scenario.ID)
		if err != nil {
			return nil, err
		}
		calls := []string{string(scenario.Outcome)}
		for _, tally := range tallies {
			if t := s.twins[tally.Function]; t != nil && !t.new.Once {
				calls = append(calls, fmt.Sprint(t.new.ID, tally.Calls))
			}
		}
		slices.Sort(calls)
		if all[i].did = strings.Join(calls, ","); scenario.Kind != trace.Request {
			continue
		}
		tree, err := s.Tree(scenario.ID)
		if err != nil {
			return nil, err
		}
		for root := range tree.Roots() {
			all[i].asked += blur(root.Arg(trace.Query).String()+root.Arg(trace.Body).String(), nil)
		}
	}
	return all, nil
}

// pairRenamed pairs the tests that are left by their functions, and by what their names have besides, such as a parameter.
func pairRenamed(m matching, old, new *side) error {
	type key struct {
		test *twin
		rest string
	}
	var keys [2]map[int]key
	for at, s := range []*side{old, new} {
		keys[at] = map[int]key{}
		for _, i := range left([][]int{m.newOf, m.oldOf}[at]) {
			scenario := s.scenarios[i]
			tallies, err := s.Coverage(scenario.ID)
			if err != nil {
				return err
			}
			for _, tally := range tallies {
				f := s.Function(tally.Function)
				_, rest, named := strings.Cut(scenario.Name, lastName.FindString(f.Declared()))
				if known, found := keys[at][i]; f.Test && named && scenario.Kind == trace.Test && (!found || len(rest) < len(known.rest)) {
					keys[at][i] = key{s.twins[f.ID], rest}
				}
			}
		}
	}
	matchBy(m, func(i int) key { return keys[0][i] }, func(j int) key { return keys[1][j] },
		func(i, _ int) bool { return keys[0][i].test != nil })
	return nil
}

// reordered reports whether scenarios ran in another order, so that another may have been the first to fill a cache.
func reordered(pairs []Pair) bool {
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
