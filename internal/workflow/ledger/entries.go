package ledger

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/internal/project"
)

// The events of a ledger.
const (
	testFailed = "failed"
	// testFixed is a pass after a change to a function that the failure ran, and testUnchanged one without.
	testFixed     = "fixed"
	testUnchanged = "unchanged"
)

// A ledgerEntry is one line. docs/diagnosis.md has the format.
type ledgerEntry struct {
	Event string `json:"event"`
	// Time is the start of the run.
	Time time.Time `json:"time"`
	ledgerTest
	// Failure is an ID, which the entry of a pass repeats.
	Failure  string          `json:"failure"`
	Suspects []ledgerSuspect `json:"suspects,omitempty"`
	Sources  sourcePrints    `json:"sources,omitempty"`
	// Touched holds the ranks of the suspects that changed, from 1.
	Touched []int `json:"touched,omitempty"`
	// Change is the same for the same change, however many tests it mends.
	Change string `json:"change,omitempty"`
}

type ledgerTest struct {
	Suite string `json:"suite,omitempty"`
	Test  string `json:"test"`
}

type ledgerSuspect struct {
	Function string   `json:"function"`
	Owner    string   `json:"owner,omitempty"`
	File     string   `json:"file"`
	Evidence []string `json:"evidence"`
}

// ledgerBooks are what the entries add up to.
type ledgerBooks struct {
	// pending holds the last failure of each test that has not passed since.
	pending map[ledgerTest]*ledgerEntry
	record  diagnose.TrackRecord
	counted map[[2]string]bool
	stamp   string
}

func readBooks(ledger project.Ledger) (*ledgerBooks, error) {
	b := &ledgerBooks{pending: map[ledgerTest]*ledgerEntry{}, counted: map[[2]string]bool{}}
	var err error
	b.stamp, err = ledger.Read(func(line []byte) {
		if entry := new(ledgerEntry); json.Unmarshal(line, entry) != nil || !b.enter(entry) {
			b.record.Unreadable++
		}
	})
	b.record.Pending = len(b.pending)
	return b, err
}

// enter reports whether an entry makes sense.
func (b *ledgerBooks) enter(e *ledgerEntry) bool {
	failure := b.pending[e.ledgerTest]
	switch {
	case e.Test == "" || e.Failure == "" || !slices.Contains([]string{testFailed, testFixed, testUnchanged}, e.Event):
		return false
	case e.Event == testFailed:
		if len(e.Suspects) == 0 || len(e.Sources)%sourcePrintSize != 0 {
			return false
		}
		b.pending[e.ledgerTest] = e
		return true
	case failure == nil || failure.Failure != e.Failure:
		// Another run at the same time saw the pass first, or a later failure.
		return true
	case slices.ContainsFunc(e.Touched, func(rank int) bool { return rank < 1 || rank > len(failure.Suspects) }):
		return false
	}
	delete(b.pending, e.ledgerTest)
	// Tests that one change mends, with one first suspect, are one trial of the diagnosis.
	if trial := [2]string{e.Change, failure.Suspects[0].Function}; e.Event == testUnchanged {
		b.record.Unchanged++
	} else if !b.counted[trial] {
		var verdicts []diagnose.Verdict
		for i, s := range failure.Suspects {
			verdicts = append(verdicts, diagnose.Verdict{Evidence: s.Evidence, Touched: slices.Contains(e.Touched, i+1)})
		}
		b.record.Fixes, b.counted[trial] = append(b.record.Fixes, verdicts), true
	}
	return true
}
