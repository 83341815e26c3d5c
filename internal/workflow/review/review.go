// Package review records a command in the working tree and in a worktree of the base, so that the two can be compared.
package review

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/rootline/rootline/internal/project"
	"github.com/rootline/rootline/internal/workflow/record"
	"github.com/rootline/rootline/internal/workflow/runtimes"
	"github.com/rootline/rootline/internal/workflow/workspace"
	"github.com/rootline/rootline/trace"
)

// Options say what to record, and against what.
type Options struct {
	Recording record.Options
	// Base is a revision, or "" for the usual one.
	Base string
	// Carry has paths of the working tree that are copied to the base.
	Carry []string
	// Twice has the base recorded a second time.
	Twice bool
	// NeedsRepeat, if set, is called once both sides are recorded. If it returns true, the base is recorded a second time.
	NeedsRepeat func(*Result) (bool, error)
	// Log gets what the command prints, and a line before each run.
	Log io.Writer
}

// Result is what a review has recorded.
type Result struct {
	Base string
	// Old, New and Repeat are the paths of the recordings of the base, the working tree and the base again. Repeat may be empty.
	Old, New, Repeat string
	// NotRun has the changed functions that no scenario ran.
	NotRun []trace.Function
	// Uncompared has sentences on what could not be compared. If there are any, the behaviour has not held.
	Uncompared []string
	Notes      []string
}

// Run records a command in the working tree, and in a worktree of the base, which is gone when it returns.
func Run(ctx context.Context, options Options) (_ *Result, err error) {
	home, err := project.Find()
	if err != nil {
		return nil, err
	}
	// The base may have other settings, or none.
	if _, err := options.Recording.AddProjectMasking(home); err != nil {
		return nil, err
	}
	base, err := home.FindBase(ctx, options.Base)
	if err != nil {
		return nil, err
	}
	// Both runs start from the files as they are now, before either has written any.
	tree, err := home.CheckOut(ctx, base.Commit, runtimes.All.Syntaxes())
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, tree.Remove()) }()
	if err := carryFiles(ctx, home, tree, options); err != nil {
		return nil, err
	}
	tests, err := tree.StageTests(ctx)
	if err != nil {
		return nil, err
	}
	if err := tree.Save(ctx); err != nil {
		return nil, err
	}
	changed, unread, err := home.ChangedFunctions(ctx, base.Commit, runtimes.All.Syntaxes())
	if err != nil {
		return nil, err
	}
	options.Recording.AlsoInclude(installablePackages(home, changed))
	scope, err := project.NewScope(home, options.Recording.Include, options.Recording.Exclude)
	if err != nil {
		return nil, err
	}
	options.Recording.ForReview, options.Recording.Key = true, make([]byte, keySize)
	rand.Read(options.Recording.Key)

	r := &Result{Base: base.Name, Notes: tree.Notes}
	if base.Note != "" {
		r.Notes = append(r.Notes, base.Note)
	}
	if unread != nil {
		r.Notes = append(r.Notes, "whether the changed code ran is not known for "+someOf(unread)+", in which Rootline cannot find functions")
	}
	start := time.Now()
	if r.New, err = home.NewRecording(start); err != nil {
		return nil, err
	}
	run := subprocess{Options: options.Recording, log: options.Log, environment: withReviewVariables(os.Environ())}
	if err := run.record(ctx, "the working tree", r.New); err != nil {
		return nil, err
	}
	now, err := workspace.Open(r.New)
	if err != nil {
		return nil, err
	}
	defer now.Close()

	runner, err := newBaseRunner(ctx, run, start, now, tree)
	if err != nil {
		return nil, err
	}
	if r.Old, err = home.BaseRecording(base.Short()); err != nil {
		return nil, err
	}
	if err := runner.record(ctx, base.Name, r.Old, nil, nil); err != nil {
		return nil, err
	}
	carried, err := runNewTests(ctx, r, runner, tests)
	if err != nil {
		return nil, err
	}
	old, err := workspace.Open(r.Old)
	if err != nil {
		return nil, err
	}
	defer old.Close()
	if err := checkBase(old, now, tree); err != nil {
		return nil, err
	}
	if err := r.noteUncomparedChanges(changed, scope, old, now); err != nil {
		return nil, err
	}

	repeat, ended := options.Twice, time.Now()
	if !repeat && options.NeedsRepeat != nil {
		if repeat, err = options.NeedsRepeat(r); err != nil {
			return nil, err
		}
	}
	if !repeat {
		return r, nil
	}
	// What is made from the clock's seconds, such as a signed cookie, must differ in the repeat.
	time.Sleep(time.Until(ended.Add(time.Second)))
	if r.Repeat, err = home.BaseRecording(base.Short() + "-again"); err != nil {
		return nil, err
	}
	return r, runner.record(ctx, base.Name+" again", r.Repeat, carried, nil)
}

// someOf lists the first of some names, and counts the rest.
func someOf(names []string) string {
	const most = 10
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// carryFiles copies the files of --carry, and the new files that the command names, into the worktree of the base.
func carryFiles(ctx context.Context, home *project.Project, tree *project.Worktree, options Options) error {
	for _, path := range options.Carry {
		if !filepath.IsAbs(path) {
			path = filepath.Join(home.Folder, path)
		}
		if err := tree.Carry(path); err != nil {
			return fmt.Errorf("--carry: %w", err)
		}
	}
	if _, err := os.Stat(tree.Folder); err != nil {
		folder, _ := home.Relative(home.Folder)
		return fmt.Errorf("the base has no folder %s to run the command in; run it from one that both have", folder)
	}
	return tree.CarryNamed(ctx, options.Recording.Command, takesEmptyTests(options.Recording.Command))
}
