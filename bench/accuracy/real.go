package main

import (
	"bytes"
	"context"
	"path/filepath"
	"strings"

	"github.com/rootline/rootline/trace"
)

// realJobs returns a job for each real bug in bench/accuracy/real, if a set that uses them was chosen.
func (m *measure) realJobs() (jobs []job, err error) {
	if !m.wants(realSet, aloneSet) {
		return nil, nil
	}
	bugs, err := readBugs(filepath.Join(m.root, "bench", "accuracy", "real", "*"))
	for _, b := range bugs {
		jobs = append(jobs, job{b.ID, func(ctx context.Context) ([]result, error) { return m.scoreReal(ctx, b) }})
	}
	return jobs, err
}

// scoreReal records a real bug and scores it twice: with all its tests, and with the failing test alone.
func (m *measure) scoreReal(ctx context.Context, b bug) ([]result, error) {
	path, err := m.recording(realSet, b.ID, []string{b.Folder}, func(path string) error {
		return m.recordCopy(ctx, b, b.Folder, path, 1)
	})
	if err != nil {
		return b.unrecorded(err, realSet, aloneSet)
	}
	whole, err := trace.Open(path)
	if err != nil {
		return nil, err
	}
	defer whole.Close()
	results := []result{b.result(realSet, path), b.result(aloneSet, path)}
	if err := m.score(&results[0], whole, b.Failing); err != nil {
		return nil, err
	}
	single, err := alone(whole, b.Failing)
	if err != nil {
		return nil, err
	}
	return results, m.score(&results[1], single, b.Failing)
}

// alone returns a copy of a recording with only the named failing test, its subtests and the processes, as if no other test had run.
func alone(r *trace.Recording, test string) (*trace.Recording, error) {
	var file bytes.Buffer
	err := r.Copy(&file, func(id trace.ScenarioID) trace.Fate {
		for s := r.Scenario(id); s != nil; s = r.Scenario(s.Parent) {
			if s.Kind == trace.Program && s.ID == id || s.Outcome == trace.Failed && strings.Contains(s.Name, test) {
				return trace.Whole
			}
		}
		return trace.Gone
	}, 0)
	if err != nil {
		return nil, err
	}
	return trace.Read(bytes.NewReader(file.Bytes()), int64(file.Len()))
}
