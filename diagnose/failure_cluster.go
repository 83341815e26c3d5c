package diagnose

import (
	"math"
	"slices"

	"github.com/rootline/rootline/trace"
)

// maxFailures bounds the failed scenarios that are compared with each other.
const maxFailures = 200

// failures has the failed scenarios of a kind, and which of them took each edge.
type failures struct {
	scenarios []*trace.Scenario
	took      map[functionEdge][]*trace.Scenario
}

// failuresOf returns the failed scenarios of a kind, indexed by the edges that they took. It builds the index on first use.
func (e *Engine) failuresOf(kind trace.ScenarioKind) (*failures, error) {
	if known := e.failures[kind]; known != nil {
		return known, nil
	}
	all := &failures{took: map[functionEdge][]*trace.Scenario{}}
	for _, s := range e.Failed() {
		if s.Kind != kind || e.Subject(s) != s || len(all.scenarios) == maxFailures {
			continue
		}
		records, err := e.recording.Coverage(s.ID)
		if err != nil {
			return nil, err
		}
		all.scenarios = append(all.scenarios, s)
		for _, t := range records {
			for _, edge := range edgesOf(t) {
				key := functionEdge{t.Function, edge}
				all.took[key] = append(all.took[key], s)
			}
		}
	}
	e.failures[kind] = all
	return all, nil
}

// A cluster is the failed scenarios that may share the subject's cause, the subject included. took counts those that took each edge.
type cluster struct {
	size int
	took map[functionEdge]int
}

// exceedsChance reports whether the other failures took an edge more often than its rate among passing scenarios can explain. By
// Chernoff's bound, chance does that less than once in twenty times.
func exceedsChance(took, failed, passingTook, passing int) bool {
	const odds = 20
	share, usual := float64(took)/float64(max(failed, 1)), (float64(passingTook)+0.5)/float64(passing+1)
	if passing == 0 || share <= usual {
		return passing == 0
	}
	surprise := float64(took) * math.Log(share/usual)
	if took < failed {
		surprise += float64(failed-took) * math.Log((1-share)/(1-usual))
	}
	return surprise > math.Log(odds)
}

// findFailureCluster finds the failures that share with the subject an edge which is unusually common among failures.
func (c *analysis) findFailureCluster(records []trace.Coverage) error {
	all, err := c.engine.failuresOf(c.Subject.Kind)
	if err != nil || c.engine.Without == FailureCluster || !slices.Contains(all.scenarios, c.Subject) {
		return err
	}
	var keys []functionEdge
	members := map[*trace.Scenario]bool{c.Subject: true}
	for _, t := range records {
		for _, edge := range edgesOf(t) {
			key := functionEdge{t.Function, edge}
			keys = append(keys, key)
			passing, _ := c.passing.count(t.Function, edge)
			if exceedsChance(len(all.took[key])-1, len(all.scenarios)-1, passing, len(c.passing.members)) {
				for _, s := range all.took[key] {
					members[s] = true
				}
			}
		}
	}
	c.cluster = cluster{size: len(members), took: map[functionEdge]int{}}
	for _, key := range keys {
		for _, s := range all.took[key] {
			if members[s] {
				c.cluster.took[key]++
			}
		}
	}
	return nil
}

// weightOf returns how suspicious an edge is, given how many passing scenarios took it. That is the fourth power of Ochiai's coefficient
// over the subject's failure cluster.
func (c *analysis) weightOf(key functionEdge, passing float64) float64 {
	failed, took := float64(max(c.cluster.size, 1)), float64(max(c.cluster.took[key], 1))
	if c.engine.Without == Rarity {
		passing = 0
	}
	squared := took * took / failed / (took + passing)
	return squared * squared
}
