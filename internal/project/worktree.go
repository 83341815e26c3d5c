package project

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// worktreeMark begins the name of the folder around a worktree. The owner's process ID follows.
const worktreeMark = "rootline-base-"

// mostCarried bounds the size of an ignored file that is copied unasked.
const mostCarried = 64 << 20

// Worktree is another revision of a project, checked out in a temporary folder.
type Worktree struct {
	// Root and Folder stand for the project's.
	Root, Folder string
	// Notes say what it has from the working tree that may bear on a comparison.
	Notes []string

	home     *Project
	commit   string
	syntaxes Syntaxes
	// moved leads from each environment that has been copied to its copy.
	moved map[string]string
}

// CheckOut makes a worktree, with its submodules and the working tree's ignored files. The caller removes it.
func (p *Project) CheckOut(ctx context.Context, commit string, syntaxes Syntaxes) (*Worktree, error) {
	p.removeAbandonedWorktrees(ctx)
	around, err := os.MkdirTemp("", fmt.Sprintf("%s%d-", worktreeMark, os.Getpid()))
	if err != nil {
		return nil, err
	}
	// Some tools name things after the folder.
	w := &Worktree{Root: filepath.Join(around, strings.TrimPrefix(filepath.Base(p.Root), string(filepath.Separator))), home: p, commit: commit}
	w.syntaxes, w.moved = syntaxes, map[string]string{}
	if w.Root == around {
		w.Root = filepath.Join(around, "root")
	}
	folder, _ := p.Relative(p.Folder)
	w.Folder = filepath.Join(w.Root, folder)
	if err := w.checkOutFiles(ctx); err != nil {
		return nil, errors.Join(err, w.Remove())
	}
	return w, nil
}

// checkOutFiles adds the git worktree, checks out its submodules, and copies in the working tree's ignored files.
func (w *Worktree) checkOutFiles(ctx context.Context) error {
	if _, err := w.home.tryGit(ctx, "worktree", "add", "--quiet", "--detach", w.Root, w.commit); err != nil {
		return err
	}
	gitFolder, err := w.home.gitFolder(ctx)
	if err != nil {
		return err
	}
	if err := checkOutSubmodules(ctx, w.home, gitFolder, &Project{Root: w.Root}, w.commit); err != nil {
		return err
	}
	return copyIgnored(ctx, w.home, w.Root)
}

// siblingPath returns a path beside the worktree, which is removed with it.
func (w *Worktree) siblingPath(name string) string { return w.Root + "." + name }

// Scratch returns a path for temporary files, which is removed with the worktree.
func (w *Worktree) Scratch() string { return w.siblingPath("scratch") }

// Save keeps a copy of the worktree's files as they are now.
func (w *Worktree) Save(ctx context.Context) error {
	return copyTree(ctx, w.Root, w.siblingPath("saved"), nil)
}

// Restore undoes what has been written to the worktree since [Worktree.Save], and drops the copies of environments.
func (w *Worktree) Restore(ctx context.Context) error {
	clear(w.moved)
	if err := errors.Join(removeTree(w.Root), removeTree(w.siblingPath("environments"))); err != nil {
		return err
	}
	return copyTree(ctx, w.siblingPath("saved"), w.Root, nil)
}

// Remove takes the worktree off the disk and out of the repository. It follows no link.
func (w *Worktree) Remove() error { return w.home.removeWorktree(w.Root) }

// removeWorktree deletes the temporary folder around a worktree, and has git forget the worktree.
func (p *Project) removeWorktree(root string) error {
	err := removeTree(filepath.Dir(root))
	// It fails for one that was never added. The second --force is for one that was locked while it was being added.
	p.git(context.Background(), "worktree", "remove", "--force", "--force", root)
	return err
}

// removeAbandonedWorktrees removes the worktrees of reviews that were killed.
func (p *Project) removeAbandonedWorktrees(ctx context.Context) {
	for line := range strings.Lines(p.git(ctx, "worktree", "list", "--porcelain")) {
		root, isPath := strings.CutPrefix(strings.TrimSuffix(line, "\n"), "worktree ")
		owner, isOurs := strings.CutPrefix(filepath.Base(filepath.Dir(root)), worktreeMark)
		owner, _, _ = strings.Cut(owner, "-")
		if pid, err := strconv.Atoi(owner); isPath && isOurs && err == nil && processHasEnded(pid) && !slices.Contains(p.Roots(), root) {
			// It is tried again next time.
			_ = p.removeWorktree(root)
		}
	}
}

func processHasEnded(pid int) bool {
	process, err := os.FindProcess(pid)
	return err == nil && errors.Is(process.Signal(syscall.Signal(0)), os.ErrProcessDone)
}

func exists(path ...string) bool {
	_, err := os.Lstat(filepath.Join(path...))
	return err == nil
}

// copyIgnored gives a checkout those ignored files of a working tree that lie in folders which it has.
func copyIgnored(ctx context.Context, home *Project, checkout string) error {
	if !exists(home.Root, ".git") {
		return nil
	}
	// Settings and generated source are wanted. A program or a class that was built from the working tree is not.
	for _, name := range home.gitNames(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory") {
		info, err := os.Stat(filepath.Join(home.Root, name))
		if err != nil || !info.Mode().IsRegular() || info.Size() > mostCarried ||
			exists(checkout, name) || !exists(checkout, filepath.Dir(name)) {
			continue
		}
		ending := filepath.Ext(name)
		if slices.Contains([]string{".pyc", ".class", ".jar", ".test", extension}, ending) || info.Mode()&0o100 != 0 && ending == "" {
			continue
		}
		// One that cannot be read is of no use to the command either.
		if err := copyInto(checkout, name, filepath.Join(home.Root, name)); err != nil && !errors.Is(err, fs.ErrPermission) {
			return err
		}
	}
	return nil
}

// Carry puts a file or a folder of the working tree, given by its absolute path, in the place of the revision's.
func (w *Worktree) Carry(path string) error {
	name, within := w.home.Relative(path)
	if !within || name == "." || strings.HasPrefix(name+"/", ".git/") {
		return fmt.Errorf("%s is not a file or a folder of the project's own", path)
	}
	return copyInto(w.Root, name, path)
}

// CarryNamed copies the new files that a command names, such as a script that tries the change out.
// takesEmptyTests says that the command is a test runner which accepts an empty file in the place of a test file.
func (w *Worktree) CarryNamed(ctx context.Context, command []string, takesEmptyTests bool) error {
	for _, word := range command {
		// A test may follow its file's name.
		path, _, selects := strings.Cut(word, "::")
		if !filepath.IsAbs(path) {
			path = filepath.Join(w.home.Folder, path)
		}
		name, within := w.home.Relative(path)
		if info, err := os.Stat(path); err != nil || !within || !info.Mode().IsRegular() || exists(w.Root, name) ||
			w.home.inEnvironment(name) || w.home.git(ctx, "check-ignore", "--", name) != "" {
			continue
		}
		if !selects && w.syntaxes.testName(name).Likely && takesEmptyTests {
			// An empty file stands in for a new test that cannot be imported on the base, so that the other tests still run.
			if err := copyInto(w.Root, name, os.DevNull); err != nil {
				return err
			}
			continue
		}
		if err := w.Carry(path); err != nil {
			return err
		}
		w.Notes = append(w.Notes, "the base has no "+name+", so it ran the working tree's")
	}
	return nil
}
