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

	home *Project
	// linked has the folders that it shares with the working tree, from the root.
	linked []string
}

// CheckOut makes a worktree, and lends it what git does not hold: environments, submodules and ignored files. The caller removes it.
func (p *Project) CheckOut(ctx context.Context, commit string) (*Worktree, error) {
	p.sweep(ctx)
	around, err := os.MkdirTemp("", fmt.Sprintf("%s%d-", worktreeMark, os.Getpid()))
	if err != nil {
		return nil, err
	}
	// Some tools name things after the folder.
	w := &Worktree{Root: filepath.Join(around, strings.TrimPrefix(filepath.Base(p.Root), string(filepath.Separator))), home: p}
	if w.Root == around {
		w.Root = filepath.Join(around, "root")
	}
	folder, _ := p.Relative(p.Folder)
	w.Folder = filepath.Join(w.Root, folder)
	if _, err = p.tryGit(ctx, "worktree", "add", "--quiet", "--detach", w.Root, commit); err == nil {
		err = w.lend(ctx, commit)
	}
	if err != nil {
		return nil, errors.Join(err, w.Remove())
	}
	return w, nil
}

// Save keeps a copy of the worktree's files as they are now.
func (w *Worktree) Save() error { return copyTree(w.Root, w.Root+".saved") }

// Restore undoes what has been written to the worktree since [Worktree.Save].
func (w *Worktree) Restore() error {
	if err := removeTree(w.Root); err != nil {
		return err
	}
	return copyTree(w.Root+".saved", w.Root)
}

// Remove takes the worktree off the disk and out of the repository. It follows no link.
func (w *Worktree) Remove() error { return w.home.removeWorktree(w.Root) }

func (p *Project) removeWorktree(root string) error {
	err := removeTree(filepath.Dir(root))
	// It fails for one that was never added. The second --force is for one that was locked while it was being added.
	p.git(context.Background(), "worktree", "remove", "--force", "--force", root)
	return err
}

// sweep removes the worktrees of reviews that were killed.
func (p *Project) sweep(ctx context.Context) {
	for line := range strings.Lines(p.git(ctx, "worktree", "list", "--porcelain")) {
		root, isPath := strings.CutPrefix(strings.TrimSuffix(line, "\n"), "worktree ")
		owner, isOurs := strings.CutPrefix(filepath.Base(filepath.Dir(root)), worktreeMark)
		owner, _, _ = strings.Cut(owner, "-")
		if pid, err := strconv.Atoi(owner); isPath && isOurs && err == nil && hasEnded(pid) && !slices.Contains(p.Roots(), root) {
			// It is tried again next time.
			_ = p.removeWorktree(root)
		}
	}
}

func hasEnded(pid int) bool {
	process, err := os.FindProcess(pid)
	return err == nil && errors.Is(process.Signal(syscall.Signal(0)), os.ErrProcessDone)
}

func exists(path ...string) bool {
	_, err := os.Lstat(filepath.Join(path...))
	return err == nil
}

// isEnvironment reports whether a folder that git does not hold has installed packages in it.
func isEnvironment(folder string) bool {
	name := filepath.Base(folder)
	return name == "node_modules" || name == "vendor" || exists(folder, "pyvenv.cfg") || exists(folder, "conda-meta")
}

func (w *Worktree) lend(ctx context.Context, commit string) error {
	p := w.home
	for _, name := range p.listed(ctx, "ls-files", "-z", "--others", "--directory") {
		name = filepath.Clean(name)
		if isEnvironment(filepath.Join(p.Root, name)) && !exists(w.Root, name) && exists(w.Root, filepath.Dir(name)) {
			if err := w.link(name); err != nil {
				return err
			}
		}
	}
	for _, entry := range p.listed(ctx, "ls-tree", "-r", "-z", commit) {
		about, name, _ := strings.Cut(entry, "\t")
		if !strings.HasPrefix(about, "160000 ") || !exists(p.Root, name, ".git") {
			continue
		}
		if err := errors.Join(os.Remove(filepath.Join(w.Root, name)), w.link(name)); err != nil {
			return err
		}
		if p.git(ctx, "diff", "--name-only", commit, "--", name) != "" {
			w.Notes = append(w.Notes, "the submodule "+name+" has changed, and both runs had the working tree's")
		}
	}
	// Settings and generated source are wanted. A program or a class that was built from the working tree is not.
	for _, name := range p.listed(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory") {
		info, err := os.Stat(filepath.Join(p.Root, name))
		if err != nil || !info.Mode().IsRegular() || info.Size() > mostCarried || exists(w.Root, name) || !exists(w.Root, filepath.Dir(name)) {
			continue
		}
		ending := filepath.Ext(name)
		if slices.Contains([]string{".pyc", ".class", ".jar", extension}, ending) || info.Mode()&0o100 != 0 && ending == "" {
			continue
		}
		// One that cannot be read is of no use to the command either.
		if err := w.Carry(filepath.Join(p.Root, name)); err != nil && !errors.Is(err, fs.ErrPermission) {
			return err
		}
	}
	return nil
}

func (w *Worktree) link(name string) error {
	w.linked = append(w.linked, name)
	return os.Symlink(filepath.Join(w.home.Root, name), filepath.Join(w.Root, name))
}

// own returns the name from the root of a path in the working tree, unless it lies in a folder that both share.
func (w *Worktree) own(path string) (string, bool) {
	name, within := w.home.Relative(path)
	return name, within && !slices.ContainsFunc(w.linked, func(shared string) bool { return strings.HasPrefix(name+"/", shared+"/") })
}

// Carry puts a file or a folder of the working tree, given by its absolute path, in the place of the revision's.
func (w *Worktree) Carry(path string) error {
	name, own := w.own(path)
	if !own || name == "." || strings.HasPrefix(name+"/", ".git/") {
		return fmt.Errorf("%s is not a file or a folder of the project's own", path)
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	// No link that the revision holds may lead the copy out of the worktree.
	root, err := os.OpenRoot(w.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := errors.Join(root.RemoveAll(name), root.MkdirAll(filepath.Dir(name), 0o755)); err != nil {
		return err
	}
	if info.IsDir() {
		return os.CopyFS(filepath.Join(w.Root, name), os.DirFS(path))
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return root.WriteFile(name, data, info.Mode().Perm())
}

// CarryNamed copies the new files that a command names, such as a script that tries the change out.
func (w *Worktree) CarryNamed(ctx context.Context, command []string) error {
	for _, path := range command {
		// A test may follow its file's name.
		if path, _, _ = strings.Cut(path, "::"); !filepath.IsAbs(path) {
			path = filepath.Join(w.home.Folder, path)
		}
		name, own := w.own(path)
		if info, err := os.Stat(path); err != nil || !own || !info.Mode().IsRegular() || exists(w.Root, name) ||
			w.home.git(ctx, "check-ignore", "--", name) != "" {
			continue
		}
		if err := w.Carry(path); err != nil {
			return err
		}
		w.Notes = append(w.Notes, "the base has no "+name+", so it ran the working tree's")
	}
	return nil
}

// Translate points each path in an argument or a variable at the worktree, if it leads to something that this has too.
func (w *Worktree) Translate(text string) string {
	before, list, assigns := strings.Cut(text, "=")
	if before += "="; !assigns || filepath.IsAbs(text) {
		before, list = "", text
	}
	paths := strings.Split(list, string(filepath.ListSeparator))
	for i, path := range paths {
		if name, own := w.own(path); own && exists(w.Root, strings.TrimSuffix(name, "...")) {
			paths[i] = filepath.Join(w.Root, name)
		}
	}
	return before + strings.Join(paths, string(filepath.ListSeparator))
}

// Environment returns this process's variables for a command in the worktree.
func (w *Worktree) Environment() []string {
	var variables []string
	for _, variable := range withoutRepository(os.Environ()) {
		// A home or a temporary folder may be the project's root, or lie in it.
		if name, _, _ := strings.Cut(variable, "="); name != "HOME" && name != "TMPDIR" {
			variable = w.Translate(variable)
		}
		variables = append(variables, variable)
	}
	if slices.ContainsFunc(w.linked, func(name string) bool { return exists(w.Root, name, "pyvenv.cfg") }) {
		// uv would install the worktree into the shared environment, and leave that broken.
		variables = append(variables, "UV_NO_SYNC=1")
	}
	return append(variables, "PWD="+w.Folder)
}
