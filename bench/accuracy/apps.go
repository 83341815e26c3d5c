package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rootline/rootline/trace"
)

// An app is a large public application in which slips are planted. Its folder has only what this project wrote: app.json, the files
// in overlay, and a folder for each slip in slips or unread.
type app struct {
	Language, Package string
	// Prepare fetches and builds the application in a folder that holds only the overlay. Build, if there is one, is given the files
	// that differ from the release, and brings them into effect. Command runs the tests.
	Prepare, Build, Command []string
	Include                 []string

	folder string
}

func (a app) name() string { return filepath.Base(a.folder) }

// overlay returns the folder of this project's own files, such as tests, that are copied over the released application.
func (a app) overlay() string { return filepath.Join(a.folder, "overlay") }

// slipFolders has the folder of each set's slips within an application's folder.
var slipFolders = map[string]string{appSet: "slips", unreadAppSet: "unread"}

// appJobs returns a job for each slip (planted bug) of each large application in the chosen sets, and one for each application without a
// slip.
func (m *measure) appJobs() (jobs []job, _ error) {
	paths, err := filepath.Glob(filepath.Join(m.root, "bench", "accuracy", "apps", "*", "app.json"))
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		a := app{folder: filepath.Dir(path)}
		if err := readJSON(path, &a); err != nil {
			return nil, err
		}
		if m.wants(correctAppSet) {
			jobs = append(jobs, job{a.name() + "-correct", func(ctx context.Context) ([]result, error) { return m.scoreCorrectApp(ctx, a) }})
		}
		for _, set := range []string{appSet, unreadAppSet} {
			if !m.wants(set) || !exists(filepath.Join(a.folder, slipFolders[set])) {
				continue
			}
			slips, err := readBugs(filepath.Join(a.folder, slipFolders[set], "*"))
			if err != nil {
				return nil, err
			}
			for _, b := range slips {
				b.Language, b.Package = a.Language, a.Package
				jobs = append(jobs, job{b.ID, func(ctx context.Context) ([]result, error) { return m.scoreSlip(ctx, a, set, b) }})
			}
		}
	}
	return jobs, nil
}

// scoreSlip records an application with one slip planted, unless the cache has that recording, and scores the diagnosis.
func (m *measure) scoreSlip(ctx context.Context, a app, set string, b bug) ([]result, error) {
	linesPath := func(recording string) string { return strings.TrimSuffix(recording, ".rootline") + ".lines.json" }
	path, err := m.recording(set, b.ID, []string{a.overlay(), b.Folder}, func(path string) error {
		lines, err := m.recordApp(ctx, a, b, path, 1)
		if err != nil {
			return err
		}
		return writeJSON(linesPath(path), lines)
	})
	if err != nil {
		return b.unrecorded(err, set)
	}
	r := b.result(set, path)
	if err := readJSON(linesPath(path), &r.faultLines); err != nil {
		return nil, err
	}
	recording, err := trace.Open(path)
	if err != nil {
		return nil, err
	}
	defer recording.Close()
	err = errors.Join(m.score(&r, recording, b.Failing), m.scoreFailureFindings(&r, recording, a))
	return []result{r}, err
}

// scoreCorrectApp records the tests of the application as it was released, and collects the findings, which are all false.
func (m *measure) scoreCorrectApp(ctx context.Context, a app) ([]result, error) {
	var none bug
	none.ID = a.name() + "-correct"
	path, err := m.recording(correctAppSet, none.ID, []string{a.overlay()}, func(path string) error {
		_, err := m.recordApp(ctx, a, none, path, 0)
		return err
	})
	if err != nil {
		return nil, err
	}
	return m.falseFindings(ctx, result{Set: correctAppSet, ID: none.ID, Language: a.Language, Recording: path})
}

// recordApp plants a slip, records the tests, expects an exit code, and takes the slip out again. It returns the faulty lines.
func (m *measure) recordApp(ctx context.Context, a app, slip bug, out string, code int) (faultLines []string, err error) {
	unlock, err := m.lock("app-" + a.name())
	if err != nil {
		return nil, err
	}
	defer unlock()
	w, err := m.preparedApp(ctx, a)
	if err != nil {
		return nil, err
	}
	log.Print("recording ", slip.ID)
	// A run that is killed leaves the slip in. Without this file, the next run prepares the application again.
	if err := os.Remove(w.path(preparedName)); err != nil {
		return nil, err
	}
	originals, faultLines, err := applyEdits(w.folder, slip.Edits)
	defer func() {
		restoreErr := restoreFiles(w.folder, originals)
		if restoreErr == nil {
			restoreErr = markPrepared(a, w)
		}
		err = errors.Join(err, restoreErr)
	}()
	if err != nil {
		return nil, err
	}
	if a.Build != nil {
		build := slices.Clone(a.Build)
		for file := range originals {
			build = append(build, file)
		}
		if _, err := w.run(ctx, build...); err != nil {
			return nil, err
		}
	}
	if err := m.record(ctx, w, out, a.Include, a.Command); exitCode(err) != code {
		return nil, errors.Join(fmt.Errorf("the command should exit with %d", code), err)
	}
	return faultLines, nil
}

// preparedName is the file that marks a workspace as holding the released application, built. It holds the command that prepared it.
const preparedName = ".prepared"

// markPrepared writes the marker file that lets later runs reuse a workspace without fetching and building the application again.
func markPrepared(a app, w workspace) error {
	return os.WriteFile(w.path(preparedName), fmt.Appendln(nil, a.Package, a.Prepare), 0o600)
}

// preparedApp returns a workspace with the application and the current overlay. It fetches and builds the application unless an earlier run
// has, and leaves it there for the next slip.
func (m *measure) preparedApp(ctx context.Context, a app) (w workspace, err error) {
	w = workspace{folder: workspaceFolder("app-" + a.name())}
	mark, _ := os.ReadFile(w.path(preparedName))
	isPrepared := string(mark) == fmt.Sprintln(a.Package, a.Prepare)
	if !isPrepared {
		if w, err = newWorkspace("app-" + a.name()); err != nil {
			return w, err
		}
	}
	w.env = []string{"ROOTLINE_SCRIPTS=" + filepath.Join(m.root, "scripts")}
	if _, err := w.run(ctx, "cp", "-R", a.overlay()+"/.", "."); err != nil {
		return w, err
	}
	if requirements := w.path("test-requirements.txt"); exists(requirements) {
		if err := m.usePython(ctx, &w, pythonVersion, requirements); err != nil {
			return w, err
		}
	}
	if isPrepared {
		return w, nil
	}
	log.Print("preparing ", a.name())
	if _, err := w.run(ctx, a.Prepare...); err != nil {
		return w, err
	}
	return w, markPrepared(a, w)
}
