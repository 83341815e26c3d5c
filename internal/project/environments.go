package project

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	// environmentDepth is how far into a folder that git does not track an environment is looked for, as in .pixi/envs/default.
	environmentDepth = 2
	// largeLibrary is the size from which a shared library in site-packages is linked rather than copied. Installers replace
	// such a file and never write into it, and these files are most of a large environment.
	largeLibrary = 16 << 20
	// largestScript bounds the files that are searched for paths.
	largestScript = 1 << 20
)

func isPythonEnvironment(folder string) bool {
	return exists(folder, "pyvenv.cfg") || exists(folder, "conda-meta")
}

// isEnvironment reports whether a folder that git does not track has installed packages in it.
func isEnvironment(folder string) bool {
	return slices.Contains([]string{"node_modules", "vendor", "__pypackages__"}, filepath.Base(folder)) || isPythonEnvironment(folder)
}

// inEnvironment reports whether a path from the root lies in an environment.
func (p *Project) inEnvironment(name string) bool {
	for ; name != "."; name = filepath.Dir(name) {
		if isEnvironment(filepath.Join(p.Root, name)) {
			return true
		}
	}
	return false
}

// environments returns the absolute paths of the environments in the checkout and its submodules.
func (p *Project) environments(ctx context.Context) (found []string) {
	var search func(folder string, depth int)
	search = func(folder string, depth int) {
		// Setuptools keeps the links of a strict editable install in build/__editable__.NAME.
		if info, err := os.Stat(folder); err == nil && info.IsDir() &&
			(isEnvironment(folder) || strings.HasPrefix(info.Name(), "__editable__.")) {
			found = append(found, folder)
		} else if depth > 0 && !exists(folder, ".git") {
			// A file has no entries.
			entries, _ := os.ReadDir(folder)
			for _, entry := range entries {
				if entry.IsDir() {
					search(filepath.Join(folder, entry.Name()), depth-1)
				}
			}
		}
	}
	for _, name := range p.gitNames(ctx, "ls-files", "-z", "--others", "--directory") {
		search(filepath.Join(p.Root, name), environmentDepth)
	}
	for _, sub := range p.submodules(ctx, "HEAD") {
		if inner := (&Project{Root: filepath.Join(p.Root, sub.path)}); exists(inner.Root, ".git") {
			found = append(found, inner.environments(ctx)...)
		}
	}
	return found
}

// CopyEnvironments gives the worktree its own copy of each environment in the checkout, in which scripts and editable installs
// lead to the worktree. Of the many that tox and nox keep, it copies those that have been used since a time.
func (w *Worktree) CopyEnvironments(ctx context.Context, since time.Time) error {
	for _, folder := range w.home.environments(ctx) {
		if owner := filepath.Base(filepath.Dir(folder)); (owner == ".tox" || owner == ".nox") && !hasEntryModifiedSince(folder, since) {
			continue
		}
		name, _ := w.home.Relative(folder)
		if err := w.copyEnvironment(ctx, folder, filepath.Join(w.Root, name)); err != nil {
			return err
		}
	}
	return nil
}

// copyEnvironment copies one folder of installed packages, and notes the move for [Worktree.Translate]. Large shared libraries are linked
// instead. In a Python environment it rewrites the paths in scripts and editable installs.
func (w *Worktree) copyEnvironment(ctx context.Context, from, to string) error {
	real, err := filepath.EvalSymlinks(from)
	if err != nil {
		return err
	}
	if info, err := os.Lstat(to); err == nil && !info.IsDir() {
		// A link that the base tracks would lead an installer out of the worktree.
		if err := os.Remove(to); err != nil {
			return err
		}
	}
	w.moved[from], w.moved[real] = to, to
	if !exists(to) {
		if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
			return err
		}
		err := copyTree(ctx, real, to, func(path string, info fs.FileInfo) string {
			if info.Mode()&fs.ModeSymlink != 0 {
				return w.movedLink(ctx, real, path)
			}
			if info.Size() >= largeLibrary && strings.Contains(path, "/site-packages/") && strings.Contains(info.Name(), ".so") {
				return path
			}
			return ""
		})
		if err != nil {
			return fmt.Errorf("cannot give the base a copy of %s: %w; TMPDIR says where the copy goes", from, err)
		}
	}
	if !isPythonEnvironment(to) {
		return nil
	}
	files := slices.Concat(glob(to, "bin/*"), editablePointers(to))
	for path, contents := range w.translatedFiles(ctx, files) {
		// The file may be read-only, and a script must stay executable.
		info, err := os.Stat(path)
		if err != nil {
			return err
		}
		if err := errors.Join(os.Remove(path), os.WriteFile(path, contents, info.Mode().Perm())); err != nil {
			return err
		}
	}
	return nil
}

// movedLink returns where the copy of a symbolic link in an environment should lead, or "" if it can stay as it is.
func (w *Worktree) movedLink(ctx context.Context, environment, link string) string {
	destination, err := os.Readlink(link)
	if err != nil {
		return ""
	}
	if !filepath.IsAbs(destination) {
		if destination = filepath.Join(filepath.Dir(link), destination); isWithin(destination, environment) {
			return ""
		}
	}
	return w.Translate(ctx, destination)
}

// HasUVEnvironment reports whether the worktree has a copy of the environment in which uv keeps the project.
func (w *Worktree) HasUVEnvironment() bool {
	return exists(w.Folder, ".venv/pyvenv.cfg") || exists(w.Root, ".venv/pyvenv.cfg")
}

// editablePointers returns the files under a Python prefix through which an editable install may name its source folder.
func editablePointers(prefix string) (files []string) {
	for _, site := range sitePackages(prefix) {
		files = append(files, glob(site, "*.pth", "*.egg-link", "_*.py", "*.dist-info/direct_url.json")...)
	}
	return files
}

// sitePackages returns the site-packages and dist-packages folders under a Python prefix.
func sitePackages(prefix string) []string {
	return glob(prefix, "lib/py*/*-packages", "lib64/py*/*-packages")
}

// translatedFiles returns, by path, the contents of those text files that [Worktree.Translate] changes. It writes nothing.
func (w *Worktree) translatedFiles(ctx context.Context, files []string) map[string][]byte {
	contents := map[string][]byte{}
	for _, path := range files {
		if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || info.Size() > largestScript {
			continue
		}
		if old, err := os.ReadFile(path); err == nil && !bytes.Contains(old, []byte{0}) {
			if text := w.Translate(ctx, string(old)); text != string(old) {
				contents[path] = []byte(text)
			}
		}
	}
	return contents
}

// glob matches patterns beneath a folder whose own name may have any characters.
func glob(folder string, patterns ...string) (paths []string) {
	for _, pattern := range patterns {
		// It fails only for a malformed pattern.
		names, _ := fs.Glob(os.DirFS(folder), pattern)
		for _, name := range names {
			paths = append(paths, filepath.Join(folder, name))
		}
	}
	return paths
}

func isWithin(path, folder string) bool {
	return strings.HasPrefix(path+"/", strings.TrimSuffix(folder, "/")+"/")
}

// hasEntryModifiedSince reports whether a folder has an entry that was modified since a time.
func hasEntryModifiedSince(folder string, since time.Time) bool {
	return slices.ContainsFunc(glob(folder, "*"), func(path string) bool { return modifiedSince(path, since) })
}

func modifiedSince(path string, since time.Time) bool {
	info, err := os.Lstat(path)
	return err == nil && !info.ModTime().Before(since)
}
