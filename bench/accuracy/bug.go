package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/rootline/rootline/bench/cases"
)

// A bug is a benchmark case with a known faulty function, as a case.json in the repository describes it.
type bug struct{ cases.Case }

// readBugs loads the case.json of each folder that matches a glob pattern.
func readBugs(pattern string) (bugs []bug, err error) {
	all, err := cases.Read(pattern)
	for _, c := range all {
		bugs = append(bugs, bug{c})
	}
	return bugs, err
}

// result returns an unscored result for the bug in a set, with its identity and its right answers filled in.
func (b bug) result(set, recording string) result {
	r := result{Set: set, ID: b.ID, Language: b.Language, Package: b.Package, Kind: b.Kind, Recording: recording}
	for _, answer := range b.Answer {
		r.Answer = append(r.Answer, cases.Owner(answer.Function))
	}
	return r
}

// unrecorded returns a miss in each set, so that a bug which cannot be recorded does not raise the shares. A bug that is merely not in the
// cache gets no result.
func (b bug) unrecorded(err error, sets ...string) (misses []result, _ error) {
	if errors.Is(err, errNotCached) {
		return nil, err
	}
	for _, set := range sets {
		r := b.result(set, "")
		r.Blocker, r.Problem = noRecording, err.Error()
		misses = append(misses, r)
	}
	return misses, err
}

// recordCopy copies a program without its case.json into a temporary workspace, applies the patches, and records the bug's command into
// out. It fails unless the command exits with code.
func (m *measure) recordCopy(ctx context.Context, b bug, program, out string, code int, patches ...string) error {
	log.Print("recording ", b.ID)
	w, err := newWorkspace(b.ID)
	if err != nil {
		return err
	}
	defer w.remove()
	if err := errors.Join(os.CopyFS(w.folder, os.DirFS(program)), os.RemoveAll(w.path("case.json"))); err != nil {
		return err
	}
	for _, name := range patches {
		if patch := filepath.Join(b.Folder, name); exists(patch) {
			if _, err := w.run(ctx, "patch", "-p1", "--batch", "--no-backup-if-mismatch", "-i", patch); err != nil {
				return err
			}
		}
	}
	if requirements := w.path("requirements.txt"); exists(requirements) {
		if err := m.usePython(ctx, &w, cmp.Or(b.Python, pythonVersion), requirements); err != nil {
			return err
		}
	}
	if err := m.record(ctx, w, out, b.Include, b.Command); exitCode(err) != code {
		return errors.Join(fmt.Errorf("the command should exit with %d", code), err)
	}
	return nil
}
