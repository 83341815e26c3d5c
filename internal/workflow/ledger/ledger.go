// Package ledger keeps the project's history of diagnoses: which suspects each failure had, and which of them were changed when the
// test passed again. The track record that it adds up to says how often a diagnosis was right.
package ledger

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/internal/project"
	"github.com/rootline/rootline/trace"
)

const (
	// ledgerSuspects is how many of a failure's suspects are noted.
	ledgerSuspects = 10
	// mostNoted bounds the failures of one run that are diagnosed for the ledger. A run with more is broken as a whole.
	mostNoted = 200
)

// IsOff reports whether the user wants runs and reports to leave the ledger alone.
func IsOff() bool { return os.Getenv("ROOTLINE_LEDGER") == "off" }

// TrackRecord adds up the project's ledger.
func TrackRecord() (diagnose.TrackRecord, error) {
	home, err := project.Find()
	if err != nil {
		return diagnose.TrackRecord{}, err
	}
	return TrackRecordOf(home)
}

// TrackRecordOf adds up the ledger of the given project.
func TrackRecordOf(home *project.Project) (diagnose.TrackRecord, error) {
	sums, err := readTotals(home.Ledger())
	if err != nil {
		return diagnose.TrackRecord{}, fmt.Errorf("cannot read the ledger: %w", err)
	}
	return sums.record, nil
}

// Update adds to the ledger the tests that failed in a recording, and those that passed after they had failed.
func Update(path string) (err error) {
	if IsOff() {
		return nil
	}
	// A panic here must not keep the command's exit code from being passed on.
	defer func() {
		if problem := recover(); problem != nil {
			err = fmt.Errorf("keeping the ledger: %v", problem)
		}
	}()
	home, err := project.Find()
	if err != nil {
		return err
	}
	recording, err := trace.Open(path)
	if err != nil {
		return err
	}
	defer recording.Close()
	return update(home.Ledger(), recording)
}

// update appends a recording's new failures and awaited passes to a ledger, and saves the digest of the tests that are still failing. It
// ignores a recording that is damaged or of an altered program.
func update(ledger project.Ledger, r *trace.Recording) error {
	if r.Damage != nil || slices.ContainsFunc(r.Notes, func(n trace.Note) bool { return n.Kind == trace.Altered }) {
		return nil
	}
	engine := diagnose.New(r)
	failed, passed := testOutcomes(r, engine)
	if len(failed) == 0 && !mayBeAwaited(ledger, passed) {
		return nil
	}
	sums, err := readTotals(ledger)
	if err != nil {
		return err
	}
	sources := hashSources(r)
	var entries []*ledgerEntry
	for _, s := range failed[:min(len(failed), mostNoted)] {
		entry, err := failureEntry(engine, sources, s)
		if err != nil {
			return err
		}
		last := sums.pending[entry.ledgerTest]
		repeats := last != nil && bytes.Equal(last.Sources, entry.Sources) && reflect.DeepEqual(last.Suspects, entry.Suspects)
		if len(entry.Suspects) > 0 && !repeats {
			entries = append(entries, entry)
		}
	}
	for _, s := range r.Scenarios {
		// A run that began before the failure's did may have had older code.
		if failure := sums.pending[ledgerTestOf(s)]; failure != nil && passed[ledgerTestOf(s)] == s && !r.Run.Start.Before(failure.Time) {
			entry, err := passEntry(sources, s, failure)
			if err != nil {
				return err
			}
			entries = append(entries, entry)
		}
	}
	if entries != nil {
		var lines bytes.Buffer
		encoder := json.NewEncoder(&lines)
		encoder.SetEscapeHTML(false)
		for _, entry := range entries {
			entry.Time = r.Run.Start
			if err := encoder.Encode(entry); err != nil {
				return err
			}
		}
		if err := ledger.Append(lines.Bytes()); err != nil {
			return err
		}
		// Another run may have written too.
		if sums, err = readTotals(ledger); err != nil {
			return err
		}
	}
	digest, err := json.Marshal(slices.Collect(maps.Keys(sums.pending)))
	if err != nil {
		return err
	}
	return ledger.SaveDigest(sums.stamp, digest)
}

func ledgerTestOf(s *trace.Scenario) ledgerTest { return ledgerTest{s.Suite, s.Name} }

// testOutcomes returns each test that failed on its own account, once, and those that passed every time that they ran.
func testOutcomes(r *trace.Recording, engine *diagnose.Engine) (failed []*trace.Scenario, passed map[ledgerTest]*trace.Scenario) {
	passed = map[ledgerTest]*trace.Scenario{}
	for _, s := range r.Scenarios {
		if s.Kind == trace.Test && s.Outcome == trace.Passed {
			passed[ledgerTestOf(s)] = s
		}
	}
	for _, s := range r.Scenarios {
		if s.Outcome != trace.Passed && s.Outcome != trace.Skipped {
			delete(passed, ledgerTestOf(s))
		}
	}
	seen := map[ledgerTest]bool{}
	for _, s := range engine.Failed() {
		if s.Kind == trace.Test && engine.Subject(s) == s && !seen[ledgerTestOf(s)] {
			failed, seen[ledgerTestOf(s)] = append(failed, s), true
		}
	}
	return failed, passed
}

// mayBeAwaited reports whether the ledger could be waiting for one of some tests to pass, without reading it.
func mayBeAwaited(ledger project.Ledger, passed map[ledgerTest]*trace.Scenario) bool {
	if len(passed) == 0 {
		return false
	}
	digest, current := ledger.Digest()
	var pending []ledgerTest
	if !current || digest != nil && json.Unmarshal(digest, &pending) != nil {
		return true
	}
	return slices.ContainsFunc(pending, func(test ledgerTest) bool { return passed[test] != nil })
}

// failureEntry diagnoses a failed test, and returns its entry.
func failureEntry(engine *diagnose.Engine, sources *recordedSources, s *trace.Scenario) (*ledgerEntry, error) {
	d, err := engine.Diagnose(s)
	if err != nil {
		return nil, err
	}
	ran, err := sources.ranBy(s)
	if err != nil {
		return nil, err
	}
	entry := &ledgerEntry{Event: testFailed, ledgerTest: ledgerTestOf(s), Failure: rand.Text()}
	for _, suspect := range d.Suspects[:min(len(d.Suspects), ledgerSuspects)] {
		f := suspect.Function
		entry.Suspects = append(entry.Suspects, ledgerSuspect{f.Name, f.Owner, f.File, d.EvidenceAgainst(suspect)})
		// A suspect on the error's stack may have no counted call.
		if hashes, known := sources.byFunction[f.ID]; known {
			ran.add(hashes[0], hashes[1])
		}
	}
	entry.Sources = ran.encode()
	return entry, nil
}

// passEntry returns the entry for a test that passes after a failure, with the suspects that were changed in between.
func passEntry(sources *recordedSources, s *trace.Scenario, failure *ledgerEntry) (*ledgerEntry, error) {
	entry := &ledgerEntry{Event: testUnchanged, ledgerTest: failure.ledgerTest, Failure: failure.Failure}
	changed, err := sources.changedSince(failure.Sources.decode(), s)
	if err != nil || len(changed) == 0 {
		return entry, err
	}
	entry.Event, entry.Change = testFixed, changed.id()
	for i, suspect := range failure.Suspects {
		// A closure is ranked for the function around it.
		if changed[hashName(suspect.File, suspect.Function)] != nil || changed[hashName(suspect.File, suspect.Owner)] != nil {
			entry.Touched = append(entry.Touched, i+1)
		}
	}
	return entry, nil
}
