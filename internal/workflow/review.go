package workflow

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/rootline/rootline/internal/project"
	"github.com/rootline/rootline/trace"
)

// ReviewOptions say what to record, and against what.
type ReviewOptions struct {
	RunOptions
	// Base is a revision, or "" for the usual one.
	Base string
	// Carry has the paths of the working tree that the base gets too.
	Carry []string
	// Twice has the base recorded a second time.
	Twice bool
	// NeedsRepeat, if set, is called once both sides are recorded. If it returns true, the base is recorded a second time.
	NeedsRepeat func(*Reviewed) (bool, error)
	// Log gets what the command prints, and a line before each run.
	Log io.Writer
}

// Reviewed is what a review has recorded.
type Reviewed struct {
	Base string
	// Old, New and Repeat are the recordings' paths. The last may be empty.
	Old, New, Repeat string
	// NotRun has the changed functions that no scenario ran.
	NotRun []trace.Function
	// Uncompared has sentences on what could not be compared. If there are any, the behaviour has not held.
	Uncompared []string
	Notes      []string
}

// Review records a command in the working tree, and in a worktree of the base, which is gone when it returns.
func Review(ctx context.Context, options ReviewOptions) (_ *Reviewed, err error) {
	home, err := project.Find()
	if err != nil {
		return nil, err
	}
	// The base may have other settings, or none.
	if _, err := options.addProjectMasking(home); err != nil {
		return nil, err
	}
	base, err := home.FindBase(ctx, options.Base)
	if err != nil {
		return nil, err
	}
	// Both runs start from the files as they are now, before either has written any.
	tree, err := home.CheckOut(ctx, base.Commit)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, tree.Remove()) }()
	if err := furnish(ctx, home, tree, options); err != nil {
		return nil, err
	}
	if err := tree.Save(); err != nil {
		return nil, err
	}
	options.ForReview, options.Key = true, make([]byte, keySize)
	rand.Read(options.Key)
	changed, unread := home.ChangedFunctions(ctx, base.Commit)

	r := &Reviewed{Base: base.Name, Notes: tree.Notes}
	if base.Note != "" {
		r.Notes = append(r.Notes, base.Note)
	}
	if unread != nil {
		r.Notes = append(r.Notes, "functions that no scenario ran were not looked for in "+strings.Join(unread, ", "))
	}
	if r.New, err = home.NewRecording(time.Now()); err != nil {
		return nil, err
	}
	run := apart{RunOptions: options.RunOptions, log: options.Log, environment: append([]string{steadyHashes}, os.Environ()...)}
	if err := run.record(ctx, "the working tree", r.New); err != nil {
		return nil, err
	}
	now, err := Open(r.New)
	if err != nil {
		return nil, err
	}
	defer now.Close()
	if r.NotRun = notRun(changed, now); r.NotRun != nil && options.Exclude != nil {
		r.Notes = append(r.Notes, "a function that --exclude leaves out is listed as not run, even if it ran")
	}

	run.moveTo(tree, now)
	if r.Old, err = home.BaseRecording(base.Short()); err != nil {
		return nil, err
	}
	if err := run.record(ctx, base.Name, r.Old); err != nil {
		return nil, err
	}
	if err := checkBase(r.Old, now, tree); err != nil {
		return nil, err
	}
	repeat := options.Twice
	if !repeat && options.NeedsRepeat != nil {
		if repeat, err = options.NeedsRepeat(r); err != nil {
			return nil, err
		}
	}
	if !repeat {
		return r, nil
	}
	if err := tree.Restore(); err != nil {
		return nil, err
	}
	if r.Repeat, err = home.BaseRecording(base.Short() + "-again"); err != nil {
		return nil, err
	}
	return r, run.record(ctx, base.Name+" again", r.Repeat)
}

func furnish(ctx context.Context, home *project.Project, tree *project.Worktree, options ReviewOptions) error {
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
	return tree.CarryNamed(ctx, options.Command)
}

// steadyHashes has Python order its sets alike in each run. It goes first, so that the user's own setting wins.
const steadyHashes = "PYTHONHASHSEED=0"

// RecordVerb is the hidden command that calls [RecordAsTold].
const RecordVerb = "record-for-review"

// The runs of a review share a random key. Each reads it from a pipe, since arguments and variables are visible to other processes.
const keySize, keyDescriptor = 32, 3

// RecordAsTold is one run of a review. It fails only if there is no whole recording.
func RecordAsTold(encoded string) error {
	var options RunOptions
	if err := json.Unmarshal([]byte(encoded), &options); err != nil {
		return err
	}
	pipe := os.NewFile(keyDescriptor, "key pipe")
	options.Key = make([]byte, keySize)
	_, err := io.ReadFull(pipe, options.Key)
	if err = errors.Join(err, pipe.Close()); err != nil {
		return fmt.Errorf("reading the review's key: %w", err)
	}
	if options.AsRoot {
		if err := Settle(RecordingRoot); err != nil {
			return err
		}
	}
	_, err = Run(options)
	return err
}

// A run apart has a process of its own, since a run takes its folder, variables, output and signals from the process.
type apart struct {
	RunOptions
	folder      string
	environment []string
	log         io.Writer
}

func (a apart) record(ctx context.Context, what, out string) error {
	// patience is how long a command that was told to end may take.
	const patience = 10 * time.Second
	self, err := os.Executable()
	if err != nil {
		return err
	}
	a.Out = out
	encoded, err := json.Marshal(a.RunOptions)
	if err != nil {
		return err
	}
	key, keyWriter, err := os.Pipe()
	if err != nil {
		return err
	}
	defer key.Close()
	_, err = keyWriter.Write(a.Key)
	if err = errors.Join(err, keyWriter.Close()); err != nil {
		return err
	}
	fmt.Fprintf(a.log, "rootline: recording %s\n", trace.Printable(what))
	cmd := exec.CommandContext(ctx, self, RecordVerb, string(encoded))
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = a.folder, a.environment, a.log, a.log
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, patience
	cmd.ExtraFiles = []*os.File{key}
	Lend(cmd)
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s could not be recorded", what)
	}
	return nil
}

// moveTo has the command run in a worktree, and on its code.
func (a *apart) moveTo(tree *project.Worktree, now *trace.Recording) {
	a.folder, a.environment, a.Command = tree.Folder, append([]string{steadyHashes}, tree.Environment()...), slices.Clone(a.Command)
	for i, word := range a.Command {
		a.Command[i] = tree.Translate(word)
	}
	// An editable install leads to the working tree, and Python looks here first.
	var paths []string
	for _, root := range importRoots(now) {
		paths = append(paths, filepath.Join(tree.Root, root))
	}
	if paths != nil {
		if own := os.Getenv("PYTHONPATH"); own != "" {
			paths = slices.Insert(paths, 0, tree.Translate(own))
		}
		a.environment = append(a.environment, "PYTHONPATH="+strings.Join(paths, string(filepath.ListSeparator)))
	}
}

func isOwn(f *trace.Function) bool { return !f.Test && f.File != "" && filepath.IsLocal(f.File) }

// importRoots returns the project's folders from which a run imported Python modules. A function's name begins with its module's.
func importRoots(r *trace.Recording) (roots []string) {
	for _, f := range r.Functions() {
		module, isPython := strings.CutSuffix(f.File, ".py")
		if !isPython || !isOwn(f) {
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

// checkBase fails if the base's run reached none of the base's code, as it would then hold or fail for the wrong reason.
func checkBase(path string, now *trace.Recording, tree *project.Worktree) error {
	old, err := Open(path)
	if err != nil {
		return err
	}
	defer old.Close()
	if slices.ContainsFunc(old.Functions(), isOwn) {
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

// notRun returns those of some functions of which a recording has no call.
func notRun(changed []project.Declared, r *trace.Recording) (idle []trace.Function) {
	ran := map[string][]*trace.Function{}
	for _, f := range r.Functions() {
		ran[f.File] = append(ran[f.File], f)
	}
	for _, d := range changed {
		if !slices.ContainsFunc(ran[d.File], func(f *trace.Function) bool {
			name := f.Name[strings.LastIndexByte(f.Name, '.')+1:]
			// Go numbers a package's functions that are called init. A constructor may begin at a field's initializer.
			named := name == d.Name || d.Name == "init" && strings.Contains(f.Name, ".init.")
			return named && d.First <= f.Line && f.Line <= d.Last || name == "<init>" && d.Name == d.Within && covers(r.Source(f.ID), f, d)
		}) {
			name := strings.TrimPrefix(d.Within+"."+d.Name, ".")
			idle = append(idle, trace.Function{Name: name, Location: trace.Location{File: d.File, Line: d.First}})
		}
	}
	return idle
}

func covers(source *trace.Source, f *trace.Function, d project.Declared) bool {
	last := f.Line
	if source != nil {
		last = source.Line + len(source.Lines) - 1
	}
	return f.Line <= d.Last && d.First <= last
}
