package review

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/rootline/rootline/internal/project"
	"github.com/rootline/rootline/probes"
	"github.com/rootline/rootline/trace"
)

// A baseRunner records the command in the base's worktree, each time from the same files, and keeps it from changing the
// user's installed packages.
type baseRunner struct {
	// run is the working tree's run, which began at start and made the recording now.
	run   subprocess
	start time.Time
	now   *trace.Recording

	tree          *project.Worktree
	installations *project.Installations
	// noOverlay says why overlays cannot be mounted, or is nil if they can.
	noOverlay error
	// used says that a run has written to the worktree.
	used bool
}

// newBaseRunner finds where the command could install packages, and tries whether overlays can protect those folders. It fails if the
// base's run would change installed packages and nothing can stop that.
func newBaseRunner(
	ctx context.Context, run subprocess, start time.Time, now *trace.Recording, tree *project.Worktree,
) (*baseRunner, error) {
	b := &baseRunner{run: run, start: start, now: now, tree: tree, installations: tree.FindInstallations(ctx, run.Command)}
	b.noOverlay = newOverlay(b.installations.Folders(), nil, tree.Scratch()).Check()
	if b.noOverlay == nil {
		return b, nil
	}
	// The command is the same on both sides, so the base's run would install where the working tree's did.
	folder := b.installations.InstalledInto(start)
	if folder == "" {
		folder = installedInto(b.describe())
	}
	if folder != "" {
		return nil, fmt.Errorf("the base was not run: the command installs into %s, so the base's run would overwrite what is there. "+
			"Install first and review a command that only tests, or run the review with sudo, which lets it throw such writes away (%w)",
			folder, b.noOverlay)
	}
	return b, nil
}

// record runs the base with some of the working tree's test files. What the command prints also goes to output, which may be nil.
func (b *baseRunner) record(ctx context.Context, what, out string, tests []project.TestFile, output io.Writer) error {
	if b.used {
		if err := b.tree.Restore(ctx); err != nil {
			return err
		}
	}
	b.used = true
	if err := b.tree.CarryTests(tests); err != nil {
		return err
	}
	if err := b.tree.CopyEnvironments(ctx, b.start); err != nil {
		return err
	}
	run := b.run
	if b.noOverlay == nil {
		run.overlay = new(newOverlay(b.installations.Folders(), b.installations.EditableInstalls(ctx), b.tree.Scratch()))
	} else if err := b.installations.CopyActive(ctx); err != nil {
		return err
	}
	run.folder, run.environment, run.Command = b.tree.Folder, baseEnvironment(ctx, b.describe()), slices.Clone(run.Command)
	for i, word := range run.Command {
		run.Command[i] = b.tree.Translate(ctx, word)
	}
	if output != nil {
		run.log = io.MultiWriter(run.log, output)
	}
	return run.record(ctx, what, out)
}

// describe returns the base as the runtimes are told of it.
func (b *baseRunner) describe() probes.Base {
	return probes.Base{Tree: b.tree, Installations: b.installations, HasOverlay: b.noOverlay == nil, WorkingTree: b.now, Start: b.start}
}

// checkBase fails if the base's run reached none of the base's code, as it would then hold or fail for the wrong reason.
func checkBase(old, now *trace.Recording, tree *project.Worktree) error {
	if slices.ContainsFunc(old.Functions(), func(f *trace.Function) bool { return probes.IsProjectCode(f) || installedAs(f) != "" }) {
		return nil
	}
	for _, f := range now.Functions() {
		if _, err := os.Stat(filepath.Join(tree.Root, f.File)); err == nil && probes.IsProjectCode(f) && old.Exit != nil {
			return fmt.Errorf("in the base, the command exited with %d and ran none of the base's code, such as %s. "+
				"If it lacks a file that git does not hold, add `--carry PATH`; if it runs what was built before, have it build first",
				old.Exit.Code, trace.Printable(f.File))
		}
	}
	return nil
}
