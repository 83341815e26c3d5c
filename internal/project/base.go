package project

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Base is the revision that a change is set against.
type Base struct {
	// Name is for people, and Commit is the whole hash.
	Name, Commit string
	// Note says why it may not be where the change began.
	Note string
}

// Short returns the start of the hash.
func (b Base) Short() string { return b.Commit[:10] }

// resolveCommit returns the hash of the one commit that a name means, or "".
func (p *Project) resolveCommit(ctx context.Context, ref string) string {
	hash := strings.TrimSpace(p.git(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}"))
	// Git answers a range with its ends, and marks the one that is left out.
	if strings.Contains(hash, "^") {
		return ""
	}
	return hash
}

// FindBase returns the commit at which the checkout left a revision. With none named, that is the main branch.
// On the main branch itself it is HEAD, or the commit before if nothing is uncommitted.
func (p *Project) FindBase(ctx context.Context, ref string) (Base, error) {
	if _, err := os.Lstat(filepath.Join(p.Root, ".git")); err != nil {
		return Base{}, errors.New("a review needs a git repository; without one, make two recordings and use `rootline diff OLD NEW`")
	}
	shallow, err := p.tryGit(ctx, "rev-parse", "--is-shallow-repository")
	if err != nil {
		return Base{}, fmt.Errorf("cannot find the base: %w", err)
	}
	isShallow := strings.TrimSpace(shallow) == "true"
	head := p.resolveCommit(ctx, "HEAD")
	if head == "" {
		return Base{}, errors.New("the repository has no commit to compare with")
	}
	if ref == "" {
		if ref = p.defaultBase(ctx, head); !isShallow && p.resolveCommit(ctx, ref) == "" {
			return Base{}, errors.New("there is no change to review: nothing is uncommitted, and HEAD is the first commit")
		}
	}
	base := Base{Name: ref, Commit: p.resolveCommit(ctx, ref)}
	// A CI system fetches a branch, and makes no local one of it.
	if remote := "origin/" + ref; base.Commit == "" && p.resolveCommit(ctx, remote) != "" {
		base = Base{Name: remote, Commit: p.resolveCommit(ctx, remote)}
	}
	switch {
	case base.Commit == "" && isShallow:
		return Base{}, fmt.Errorf("this shallow clone lacks the revision %q; fetch it, as with "+
			"`git fetch --depth 1 origin main`, and name it with `--base FETCH_HEAD`", ref)
	case base.Commit == "":
		return Base{}, fmt.Errorf("there is no revision %q; name a branch, a tag or a commit with --base", ref)
	}
	if fork := strings.TrimSpace(p.git(ctx, "merge-base", base.Commit, head)); fork != "" {
		base.Commit = fork
	} else if !strings.Contains(p.git(ctx, "cat-file", "commit", head), "\nparent "+base.Commit) {
		base.Note = "the clone has no history that joins HEAD to the base, so what the base has gained since shows as a change too"
	}
	if strings.HasPrefix(base.Commit, base.Name) || strings.HasPrefix(base.Name, base.Short()) {
		base.Name = base.Short()
	} else {
		base.Name += " (" + base.Short() + ")"
	}
	return base, nil
}

// defaultBase returns the revision to compare with when the user names none: the main branch, if HEAD has commits that it lacks.
// Otherwise it is HEAD, or the commit before if nothing is uncommitted.
func (p *Project) defaultBase(ctx context.Context, head string) string {
	remote := strings.TrimSpace(p.git(ctx, "symbolic-ref", "--quiet", "--short", "refs/remotes/origin/HEAD"))
	for _, ref := range []string{remote, "origin/main", "origin/master", "main", "master"} {
		if commit := p.resolveCommit(ctx, ref); ref != "" && commit != "" {
			if strings.TrimSpace(p.git(ctx, "merge-base", commit, head)) != head {
				return ref
			}
			break
		}
	}
	// If git fails here, it does so again with a message when the change is read.
	changed, err := p.changedFiles(ctx, head)
	if err != nil || p.git(ctx, "status", "--porcelain", "--untracked-files=no") != "" ||
		slices.ContainsFunc(changed, func(name string) bool { return slices.Contains(sourceEndings, filepath.Ext(name)) }) {
		return "HEAD"
	}
	return "HEAD~"
}
