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

// A ledgerEntry is one line of the ledger: a test's failure with its suspects, or its next pass. docs/diagnosis.md has the format.
type ledgerEntry struct {
	Event string `json:"event"`
	// Time is the start of the run.
	Time time.Time `json:"time"`
	ledgerTest
	// Failure is an ID, which the entry of a pass repeats.
	Failure  string          `json:"failure"`
	Suspects []ledgerSuspect `json:"suspects,omitempty"`
	Sources  fingerprints    `json:"sources,omitempty"`
	// Touched holds the ranks of the suspects that changed, from 1.
	Touched []int `json:"touched,omitempty"`
	// Change is the same for the same change, however many tests it mends.
	Change string `json:"change,omitempty"`
}

// A ledgerTest identifies a test across runs.
type ledgerTest struct {
	Suite string `json:"suite,omitempty"`
	Test  string `json:"test"`
}

// A ledgerSuspect is a suspect of a failure, with the kinds of evidence against it.
type ledgerSuspect struct {
	Function string   `json:"function"`
	Owner    string   `json:"owner,omitempty"`
	File     string   `json:"file"`
	Evidence []string `json:"evidence"`
}

// totals is what a ledger's entries add up to.
type totals struct {
	// pending holds the last failure of each test that has not passed since.
	pending map[ledgerTest]*ledgerEntry
	record  diagnose.TrackRecord
	// counted has each pair of a change and a first suspect that is in the record.
	counted map[[2]string]bool
	// stamp identifies the version of the ledger that was read.
	stamp string
}

// readTotals reads the whole ledger, and adds up its entries. It counts the lines that it cannot understand.
func readTotals(ledger project.Ledger) (*totals, error) {
	b := &totals{pending: map[ledgerTest]*ledgerEntry{}, counted: map[[2]string]bool{}}
	var err error
	b.stamp, err = ledger.Read(func(line []byte) {
		if entry := new(ledgerEntry); json.Unmarshal(line, entry) != nil || !b.add(entry) {
			b.record.Unreadable++
		}
	})
	b.record.Pending = len(b.pending)
	return b, err
}

// add counts an entry, and reports whether it is valid.
func (b *totals) add(e *ledgerEntry) bool {
	failure := b.pending[e.ledgerTest]
	switch {
	case e.Test == "" || e.Failure == "" || !slices.Contains([]string{testFailed, testFixed, testUnchanged}, e.Event):
		return false
	case e.Event == testFailed:
		if len(e.Suspects) == 0 || len(e.Sources)%fingerprintSize != 0 {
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
	// Tests that one change fixes, and that had the same first suspect, count as one diagnosis.
	if fix := [2]string{e.Change, failure.Suspects[0].Function}; e.Event == testUnchanged {
		b.record.Unchanged++
	} else if !b.counted[fix] {
		var verdicts []diagnose.Verdict
		for i, s := range failure.Suspects {
			verdicts = append(verdicts, diagnose.Verdict{Evidence: s.Evidence, Touched: slices.Contains(e.Touched, i+1)})
		}
		b.record.Fixes, b.counted[fix] = append(b.record.Fixes, verdicts), true
	}
	return true
}
