package project

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// A submodule is an entry of a commit that names a commit of another repository.
type submodule struct{ path, commit string }

// submodules lists the submodules of a commit, without nested ones.
func (p *Project) submodules(ctx context.Context, commit string) (found []submodule) {
	for _, entry := range p.gitNames(ctx, "ls-tree", "-r", "-d", "-z", commit) {
		about, path, _ := strings.Cut(entry, "\t")
		if hash, isSubmodule := strings.CutPrefix(about, "160000 commit "); isSubmodule {
			found = append(found, submodule{path, hash})
		}
	}
	return found
}

// checkOutSubmodules fills in the submodules of a checkout of a commit, nested ones too. It only reads the user's
// repository, whose working tree is home and whose git folder is gitFolder. Submodules that the user has not initialised stay empty.
func checkOutSubmodules(ctx context.Context, home *Project, gitFolder string, checkout *Project, commit string) error {
	for _, sub := range checkout.submodules(ctx, commit) {
		original := &Project{Root: filepath.Join(home.Root, sub.path)}
		source, err := submoduleGitFolder(ctx, original, gitFolder, checkout, sub.path)
		if err == nil && source != "" {
			clone := &Project{Root: filepath.Join(checkout.Root, sub.path)}
			if err = clone.checkOutWithSharedObjects(ctx, source, sub.commit); err == nil {
				err = errors.Join(copyIgnored(ctx, original, clone.Root), checkOutSubmodules(ctx, original, source, clone, sub.commit))
			}
		}
		if err != nil {
			return fmt.Errorf("the base's submodule %s: %w", sub.path, err)
		}
	}
	return nil
}

// submoduleGitFolder returns the git folder that has a submodule's commits, or "" if the user has not initialised the submodule.
func submoduleGitFolder(ctx context.Context, original *Project, parentGitFolder string, checkout *Project, path string) (string, error) {
	if exists(original.Root, ".git") {
		return original.gitFolder(ctx)
	}
	if entries, err := os.ReadDir(original.Root); err == nil && len(entries) == 0 {
		return "", nil
	}
	// The change has moved or removed the submodule. Git keeps its repository under the submodule's name.
	for _, entry := range checkout.gitNames(ctx, "config", "-z", "--file", ".gitmodules", "--get-regexp", `^submodule\..*\.path$`) {
		key, value, _ := strings.Cut(entry, "\n")
		name := strings.TrimSuffix(strings.TrimPrefix(key, "submodule."), ".path")
		if folder := filepath.Join(parentGitFolder, "modules", name); value == path && filepath.IsLocal(name) && exists(folder, "HEAD") {
			return folder, nil
		}
	}
	return "", nil
}

// gitFolder returns the absolute path of the repository's git directory.
func (p *Project) gitFolder(ctx context.Context) (string, error) {
	folder, err := p.tryGit(ctx, "rev-parse", "--absolute-git-dir")
	return strings.TrimSuffix(folder, "\n"), err
}

// checkOutWithSharedObjects makes the project's empty root a repository that reads its objects from another git folder, and checks out a
// commit. Unlike `git clone --shared`, this also works for a shallow repository.
func (p *Project) checkOutWithSharedObjects(ctx context.Context, source, commit string) error {
	// A removed submodule's settings name a working tree that is gone, so another is given.
	from := func(args ...string) []string {
		return append([]string{"--git-dir", source, "--work-tree", p.Root}, args...)
	}
	if _, err := p.tryGit(ctx, from("cat-file", "-e", commit)...); err != nil {
		return fmt.Errorf("commit %s has not been fetched; run `git fetch origin %[1]s` in the submodule", commit)
	}
	pathOf := func(name string) string {
		return strings.TrimSuffix(p.git(ctx, from("rev-parse", "--git-path", name)...), "\n")
	}
	initialise := []string{"init", "--quiet", "--template="}
	if len(commit) == 64 {
		initialise = append(initialise, "--object-format=sha256")
	}
	if _, err := p.tryGit(ctx, initialise...); err != nil {
		return err
	}
	// A repository that is not shallow has no such file.
	if shallow, err := os.ReadFile(pathOf("shallow")); err == nil {
		if err := os.WriteFile(filepath.Join(p.Root, ".git/shallow"), shallow, 0o644); err != nil {
			return err
		}
	}
	if err := os.WriteFile(filepath.Join(p.Root, ".git/objects/info/alternates"), []byte(pathOf("objects")+"\n"), 0o644); err != nil {
		return err
	}
	// Builds take version numbers from tags.
	tags := p.git(ctx, from("for-each-ref", "--format=create %(refname) %(objectname)", "refs/tags")...)
	update := p.gitCommand(ctx, "update-ref", "--stdin")
	update.Stdin = strings.NewReader(tags)
	if err := update.Run(); err != nil {
		return fmt.Errorf("git update-ref: %w", err)
	}
	steps := [][]string{{"config", "lfs.storage", pathOf("lfs")}}
	for _, setting := range p.gitNames(ctx, from("config", "-z", "--local", "--get-regexp", `^(remote|submodule)\..*\.(url|active)$`)...) {
		key, value, _ := strings.Cut(setting, "\n")
		steps = append(steps, []string{"config", "--add", key, value})
	}
	for _, step := range append(steps, []string{"checkout", "--quiet", "--no-recurse-submodules", "--detach", commit}) {
		if _, err := p.tryGit(ctx, step...); err != nil {
			return err
		}
	}
	return nil
}
