package main

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rootline/rootline/trace"
)

// A diagnosis is an entry of diagnose --json.
type diagnosis struct {
	Scenario string
	Suspects []struct{ Function string }
	Findings []struct{ Rule, Text string }
}

// serviceJobs returns a job for each bug in testdata/services, and one for each service without a bug, as far as the chosen sets need them.
func (m *measure) serviceJobs() (jobs []job, err error) {
	if !m.wants(serviceSet, ticketSet, correctSet) {
		return nil, nil
	}
	bugs, err := readBugs(filepath.Join(m.root, "testdata", "services", "*", "cases", "*"))
	for i, b := range bugs {
		if m.wants(serviceSet, ticketSet) {
			jobs = append(jobs, job{b.ID, func(ctx context.Context) ([]result, error) { return m.scoreService(ctx, b) }})
		}
		if m.wants(correctSet) && (i == 0 || bugs[i-1].App() != b.App()) {
			b := b
			b.ID = b.Language + "-correct"
			jobs = append(jobs, job{b.ID, func(ctx context.Context) ([]result, error) { return m.scoreCorrect(ctx, b) }})
		}
	}
	return jobs, err
}

// scoreService records a service with one bug patched in, and scores it twice: from its failing test, and from its ticket alone.
func (m *measure) scoreService(ctx context.Context, b bug) ([]result, error) {
	path, err := m.recording(serviceSet, b.ID, []string{b.App(), b.Folder}, func(path string) error {
		return m.recordCopy(ctx, b, b.App(), path, 1, "test.patch", "bug.patch")
	})
	if err != nil {
		return b.unrecorded(err, serviceSet, ticketSet)
	}
	recording, err := trace.Open(path)
	if err != nil {
		return nil, err
	}
	defer recording.Close()
	test, ticket := b.result(serviceSet, path), b.result(ticketSet, path)
	patch, err := os.ReadFile(filepath.Join(b.Folder, "bug.patch"))
	if err != nil {
		return nil, err
	}
	test.faultLines = patchedLines(string(patch))
	if m.wants(serviceSet) {
		if err := errors.Join(m.score(&test, recording, b.Failing), m.scoreCommand(ctx, &test, b.Failing)); err != nil {
			return nil, err
		}
	}
	if m.wants(ticketSet) {
		if err = m.scoreTicket(ctx, &ticket, recording, b.Ticket); err != nil {
			ticket.Problem = err.Error()
		}
	}
	return []result{test, ticket}, err
}

// scoreCommand replaces a result's suspects and rank, which came from calling the engine, with those that `rootline diagnose --json`
// prints.
func (m *measure) scoreCommand(ctx context.Context, r *result, failing string) error {
	diagnoses, err := m.diagnoses(ctx, r.Recording)
	if err != nil {
		return err
	}
	var names []string
	for _, d := range diagnoses {
		if strings.Contains(d.Scenario, failing) && names == nil {
			for _, s := range d.Suspects {
				names = append(names, s.Function)
			}
		}
	}
	r.Suspects = owners(names)
	r.Ranks[byRootline] = place(r.Suspects, r.Answer)
	return nil
}

// scoreCorrect records a bug's command on the service without the bug, and collects the findings, which are all false.
func (m *measure) scoreCorrect(ctx context.Context, b bug) ([]result, error) {
	path, err := m.recording(correctSet, b.ID, []string{b.App()}, func(path string) error { return m.recordCopy(ctx, b, b.App(), path, 0) })
	if err != nil {
		return nil, err
	}
	return m.falseFindings(ctx, result{Set: correctSet, ID: b.ID, Language: b.Language, Recording: path})
}

// falseFindings adds to a result the findings in its recording, which is of a correct program.
func (m *measure) falseFindings(ctx context.Context, r result) ([]result, error) {
	recording, err := trace.Open(r.Recording)
	if err != nil {
		return nil, err
	}
	defer recording.Close()
	r.Scenarios = len(slices.DeleteFunc(slices.Clone(recording.Scenarios), func(s *trace.Scenario) bool {
		return s.Kind == trace.Program || s.Outcome != trace.Passed
	}))
	diagnoses, err := m.diagnoses(ctx, r.Recording)
	if err != nil {
		return nil, err
	}
	for _, d := range diagnoses {
		for _, f := range d.Findings {
			r.Findings = append(r.Findings, d.Scenario+": "+f.Rule+": "+f.Text)
		}
	}
	r.FindingsAsFailed, err = findingsAsFailed(recording)
	return []result{r}, err
}

// diagnoses runs `rootline diagnose --json` on a recording, and parses its output.
func (m *measure) diagnoses(ctx context.Context, path string) ([]diagnosis, error) {
	out, err := m.diagnose(ctx, path, "--json")
	if err != nil {
		return nil, err
	}
	var report struct{ Diagnoses []diagnosis }
	err = json.Unmarshal([]byte(out), &report)
	return report.Diagnoses, err
}

// diagnose returns the output of `rootline diagnose` on a recording. It runs in an empty folder, where the command finds no history and no
// other recording.
func (m *measure) diagnose(ctx context.Context, path string, flags ...string) (string, error) {
	folder, err := os.MkdirTemp("", "rootline-accuracy-")
	if err != nil {
		return "", err
	}
	w := workspace{folder: folder}
	defer w.remove()
	return w.run(ctx, append([]string{m.rootline, "diagnose", path}, flags...)...)
}
