package main

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/rootline/rootline/trace"
)

// try plants a fault, records the suite into a file, and takes the fault out again. The verdict is caught, survived, broken or looped.
func (m *measure) try(ctx context.Context, w workspace, c *checkout, f fault, out string) (verdict string, err error) {
	original, err := os.ReadFile(w.path(f.File))
	if err != nil {
		return "", err
	}
	if err := os.WriteFile(w.path(f.File), []byte(f.plantIn(string(original))), 0o644); err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, os.WriteFile(w.path(f.File), original, 0o644)) }()
	if c.build != nil {
		if err := c.build(ctx, f.File); exitCode(err) > 0 {
			return broken, nil
		} else if err != nil {
			return "", err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, c.limit)
	defer cancel()
	return outcome(m.record(ctx, w, out, nil, c.test), out)
}

// outcome returns the verdict on a planted fault (caught, survived, broken or looped), from how the test run ended and from its recording.
func outcome(runErr error, path string) (verdict string, err error) {
	const ownFailure = 125
	switch code := exitCode(runErr); {
	case errors.Is(runErr, context.DeadlineExceeded):
		return looped, nil
	case code == 0:
		return survived, nil
	case code < 0 || code == ownFailure:
		return "", runErr
	}
	r, err := trace.Open(path)
	if err != nil {
		return "", err
	}
	defer r.Close()
	if slices.ContainsFunc(r.Scenarios, func(s *trace.Scenario) bool { return s.Kind == trace.Test && s.Outcome == trace.Failed }) {
		return caught, nil
	}
	return broken, nil
}
