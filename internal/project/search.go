package project

import (
	"context"
	"errors"
	"os/exec"
)

// Search returns the matches of an extended regular expression in the project's text files, one a line, and whether it
// searched them all. It passes over the files that git ignores, and needs no repository.
func (p *Project) Search(pattern string) (matches string, complete bool) {
	ctx, cancel := context.WithTimeout(context.Background(), gitPatience)
	defer cancel()
	matches, err := p.tryGit(ctx, "grep", "--no-index", "--exclude-standard", "--no-color", "-I", "-h", "-o", "-E", "-e", pattern)
	if exit, ran := errors.AsType[*exec.ExitError](err); ran && exit.ExitCode() == 1 {
		// That is its code where nothing matches.
		return "", true
	}
	return matches, err == nil
}
