package project

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	gitPatience = 5 * time.Second
	// mostChanged is the number of files beyond which a change points at nothing.
	mostChanged = 200
)

// withoutGitVariables drops the variables by which git ties a hook to its own checkout and index.
func withoutGitVariables(environment []string) []string {
	return slices.DeleteFunc(environment, func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR"}, name)
	})
}

// gitCommand returns a git command that runs no hooks.
func (p *Project) gitCommand(ctx context.Context, args ...string) *exec.Cmd {
	settings := []string{
		"-c", "core.fsmonitor=false", "-c", "core.quotePath=false", "-c", "core.hooksPath=" + os.DevNull, "-c", "submodule.recurse=false",
	}
	cmd := exec.CommandContext(ctx, "git", append(settings, args...)...)
	cmd.Dir, cmd.Env = p.Root, append(withoutGitVariables(os.Environ()), "GIT_OPTIONAL_LOCKS=0")
	return cmd
}

var safeDirectory = regexp.MustCompile(`git config --global --add safe\.directory .*`)

// tryGit runs git in the project's root, and returns its output. Its error says in one line what went wrong.
func (p *Project) tryGit(ctx context.Context, args ...string) (string, error) {
	output, err := p.gitCommand(ctx, args...).Output()
	exit, ran := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil:
	case errors.Is(err, exec.ErrNotFound):
		err = errors.New("git is not on PATH; install it")
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		err = fmt.Errorf("git %s took too long; `git status` refreshes the index, which may speed it up", args[0])
	case ran && safeDirectory.Match(exit.Stderr):
		// Git translates its message, but not the command that it advises.
		err = fmt.Errorf("git refuses the checkout because another user owns it (dubious ownership); if you trust it, run `%s`",
			safeDirectory.Find(exit.Stderr))
	case ran && len(exit.Stderr) > 0:
		err = fmt.Errorf("git %s: %s", args[0], bytes.Join(bytes.Fields(exit.Stderr), []byte(" ")))
	}
	return string(output), err
}

// git is like [Project.tryGit], but ignores a failure. The output is then usually empty, as without git, a repository or a commit.
func (p *Project) git(ctx context.Context, args ...string) string {
	output, _ := p.tryGit(ctx, args...)
	return output
}

// gitNames runs a git command that has -z, and returns the names that it prints.
func (p *Project) gitNames(ctx context.Context, args ...string) []string {
	return splitNames(p.git(ctx, args...))
}

// splitNames splits the output of a git command that has -z at its zero bytes.
func splitNames(output string) []string {
	return strings.FieldsFunc(output, func(r rune) bool { return r == 0 })
}

// sourcePatterns returns the git pathspecs that match source files.
func sourcePatterns() (patterns []string) {
	for _, ending := range sourceEndings {
		patterns = append(patterns, "*"+ending)
	}
	return patterns
}

// changedLines runs git diff on the source files, and returns the ranges of lines that changed, by file. White space does not count.
func (p *Project) changedLines(ctx context.Context, revisions ...string) (map[string][][2]int, error) {
	plain := []string{"diff", "--no-ext-diff", "--no-textconv", "--no-color", "-U0", "-w", "--src-prefix=a/", "--dst-prefix=b/"}
	output, err := p.tryGit(ctx, slices.Concat(plain, revisions, []string{"--"}, sourcePatterns())...)
	return parseDiff(output), err
}

// Changes returns the stretches of source that are not committed, by file. If there are none, it returns those of the last commit.
// It fails if the project is a repository that git cannot read.
func (p *Project) Changes() (lines map[string][][2]int, committed bool, _ error) {
	if !exists(p.Root, ".git") {
		return nil, false, nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), gitPatience)
	defer cancel()
	// This goes first because, in a checkout that git refuses, git diff only prints its usage.
	untracked, err := p.tryGit(ctx, append([]string{"ls-files", "-z", "--others", "--exclude-standard", "--"}, sourcePatterns()...)...)
	if err != nil {
		return nil, false, err
	}
	// A repository may have no commit yet, or only one.
	lines, err = p.changedLines(ctx, "HEAD")
	if err != nil && (ctx.Err() != nil || p.git(ctx, "rev-parse", "--verify", "--quiet", "HEAD") != "") {
		return nil, false, err
	}
	for _, name := range splitNames(untracked) {
		lines[name] = [][2]int{{1, math.MaxInt32}}
	}
	if committed = len(lines) == 0; committed {
		if lines, err = p.changedLines(ctx, "HEAD~", "HEAD"); err != nil && (ctx.Err() != nil || p.resolveCommit(ctx, "HEAD~") != "") {
			return nil, false, err
		}
	}
	if len(lines) > mostChanged {
		return nil, false, nil
	}
	return lines, committed, nil
}

var hunk = regexp.MustCompile(`^@@ -\S+ \+(\d+)(?:,(\d+))? @@`)

// parseDiff returns the first and the last line of each hunk on the new side of a unified diff, by file.
func parseDiff(diff string) map[string][][2]int {
	lines, file, inHeader := map[string][][2]int{}, "", false
	for line := range strings.Lines(diff) {
		if strings.HasPrefix(line, "diff ") {
			file, inHeader = "", true
		} else if name, named := strings.CutPrefix(line, "+++ b/"); named && inHeader {
			file = strings.TrimRight(name, "\t\n")
		} else if match := hunk.FindStringSubmatch(line); match != nil && file != "" {
			first, _ := strconv.Atoi(match[1])
			// A stretch of one line has no count, and one that was removed is known by the line before it.
			count, _ := strconv.Atoi(match[2])
			lines[file], inHeader = append(lines[file], [2]int{first, first + max(count, 1) - 1}), false
		}
	}
	return lines
}
