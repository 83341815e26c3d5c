package review

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rootline/rootline/internal/project"
	"github.com/rootline/rootline/trace"
)

// A baseRunner records the command in the base's worktree, each time from the same files, and keeps it from changing the
// user's installed packages.
type baseRunner struct {
	// run is the working tree's, which began at start and gave the recording now.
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

// newBaseRunner fails if the base's run would change installed packages and nothing can stop that.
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
	if folder == "" && b.ran(func(p *trace.Process) bool { return p.Runtime == "jvm" }) {
		folder = b.installations.InstalledIntoMaven(start)
	}
	if folder != "" {
		return nil, fmt.Errorf("the base was not run: the command installs into %s, so the base's run would overwrite what is there. "+
			"Install first and review a command that only tests, or run the review with sudo, which lets it throw such writes away (%w)",
			folder, b.noOverlay)
	}
	return b, nil
}

func (b *baseRunner) ran(match func(*trace.Process) bool) bool {
	return slices.ContainsFunc(b.now.Processes, match)
}

// record runs the base with some of the working tree's test files. What the command prints also goes to output.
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
	run.folder, run.environment, run.Command = b.tree.Folder, b.environment(ctx), slices.Clone(run.Command)
	for i, word := range run.Command {
		run.Command[i] = b.tree.Translate(ctx, word)
	}
	if output != nil {
		run.log = io.MultiWriter(run.log, output)
	}
	return run.record(ctx, what, out)
}

func (b *baseRunner) environment(ctx context.Context) []string {
	variables := append([]string{steadyHashes}, b.tree.Environment(ctx)...)
	if managed := b.installations.Managed; managed != "" {
		variables = append(variables, "VIRTUAL_ENV="+b.tree.Translate(ctx, managed))
	}
	sameRequirements := b.tree.SameRequirements(ctx)
	if sameRequirements && b.tree.HasUVEnvironment() {
		// The copy has what uv would install, and building the project again may need the network.
		variables = append(variables, "UV_NO_SYNC=1")
	}
	if b.noOverlay != nil && (!sameRequirements || !b.ran(func(p *trace.Process) bool { return strings.HasPrefix(p.Program, "pip") })) {
		// The base may need to install what the working tree did not. Pip then refuses, unless it is in a copied environment.
		variables = append(variables, "PIP_REQUIRE_VIRTUALENV=1")
	}
	if b.noOverlay == nil {
		// A Gradle daemon would publish from outside the overlay, or keep the overlay for the user's later builds.
		variables = append(variables, "GRADLE_OPTS="+os.Getenv("GRADLE_OPTS")+" -Dorg.gradle.daemon=false")
	}
	// Python looks here before it follows an editable install, which may be one that could not be pointed at the worktree.
	var paths []string
	for _, root := range importRoots(b.now) {
		paths = append(paths, filepath.Join(b.tree.Root, root))
	}
	if paths != nil {
		if own := os.Getenv("PYTHONPATH"); own != "" {
			paths = slices.Insert(paths, 0, b.tree.Translate(ctx, own))
		}
		variables = append(variables, "PYTHONPATH="+strings.Join(paths, string(filepath.ListSeparator)))
	}
	return variables
}

func isOwn(f *trace.Function) bool { return !f.Test && f.File != "" && filepath.IsLocal(f.File) }

// importRoots returns the project's folders from which a run imported Python modules. A function's name begins with its module's.
func importRoots(r *trace.Recording) (roots []string) {
	for _, f := range r.Functions() {
		module, isPython := strings.CutSuffix(f.File, ".py")
		if !isPython || !isOwn(f) || installedAs(f) != "" {
			continue
		}
		parts := strings.Split(strings.TrimSuffix(module, "/__init__"), "/")
		for i := range parts {
			if strings.HasPrefix(f.Name, strings.Join(parts[i:], ".")+".") {
				if root := filepath.Join(parts[:i]...); !slices.Contains(roots, root) {
					roots = append(roots, root)
				}
				break
			}
		}
	}
	return roots
}

// installedAs returns the path of a function's file within site-packages, or "" if it is not there.
func installedAs(f *trace.Function) string {
	_, name, _ := strings.Cut(f.File, "-packages/")
	if !strings.HasSuffix(f.File, "/site-packages/"+name) && !strings.HasSuffix(f.File, "/dist-packages/"+name) {
		return ""
	}
	return name
}

// checkBase fails if the base's run reached none of the base's code, as it would then hold or fail for the wrong reason.
func checkBase(old, now *trace.Recording, tree *project.Worktree) error {
	if slices.ContainsFunc(old.Functions(), func(f *trace.Function) bool { return isOwn(f) || installedAs(f) != "" }) {
		return nil
	}
	for _, f := range now.Functions() {
		if _, err := os.Stat(filepath.Join(tree.Root, f.File)); err == nil && isOwn(f) && old.Exit != nil {
			return fmt.Errorf("in the base, the command exited with %d and ran none of the base's code, such as %s. "+
				"If it lacks a file that git does not hold, add `--carry PATH`; if it runs what was built before, have it build first",
				old.Exit.Code, trace.Printable(f.File))
		}
	}
	return nil
}
