package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	tillSource = `import sqlite3

from till.built import TABLE


def total(cents):
    return cents + cents // 10


def sell(cents):
    db = sqlite3.connect(":memory:")
    db.execute(f"CREATE TABLE {TABLE} (cents)")
    db.execute(f"INSERT INTO {TABLE} (cents) VALUES (?)", (total(cents),))


def refund(cents):
    return -cents
`
	tillPath = "app/src/till/sales.py"
)

func (p place) git(args ...string) string {
	p.t.Helper()
	return p.must(append([]string{"git", "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgSign=false"}, args...)...)
}

func (p place) rewrite(file string, oldAndNew ...string) {
	p.t.Helper()
	path := filepath.Join(p.folder, file)
	data, err := os.ReadFile(path)
	require.NoError(p.t, err)
	require.NoError(p.t, os.WriteFile(path, []byte(strings.NewReplacer(oldAndNew...).Replace(string(data))), 0o644))
}

// till returns a repository with one commit, whose package needs a file that git ignores. Its temporary folder is its own.
func till(t *testing.T) (p place, temporary string) {
	needProgram(t, "git")
	temporary = t.TempDir()
	p = scratch(t, ".gitignore", "built.py\n", tillPath, tillSource, "app/src/till/__init__.py", "", "app/src/till/built.py", "TABLE = 'sales'\n",
		"app/main.py", "from till.sales import sell\n\nsell(200)\n").python()
	p.git("init", "--quiet", "--initial-branch", "main")
	p.git("add", ".")
	p.git("commit", "--quiet", "-m", "Sell")
	return p.with("TMPDIR="+temporary, "PYTHONPATH="+filepath.Join(p.folder, "app/src")), temporary
}

func (p place) assertNoWorktree(temporary string) {
	p.t.Helper()
	assert.Equal(p.t, 1, strings.Count(p.git("worktree", "list"), "\n"))
	left, err := filepath.Glob(filepath.Join(temporary, "rootline-base-*"))
	require.NoError(p.t, err)
	assert.Empty(p.t, left)
}

func TestReviewOfAnEditableInstall(t *testing.T) {
	root, temporary := till(t)
	p := root.with("PYTHONPATH=")
	p.folder = filepath.Join(root.folder, "app")
	p.ok("python", "-m", "venv", "--without-pip", ".venv")
	packages, err := filepath.Glob(filepath.Join(p.folder, ".venv/lib/python*/site-packages"))
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(packages[0], "till.pth"), []byte(filepath.Join(p.folder, "src")), 0o644))
	root.rewrite(tillPath, "// 10", "// 5", "-cents", "0 - cents")
	status := p.git("status", "--porcelain")

	c := p.compare("review", "--transport", "spool", "--", ".venv/bin/python", "main.py")
	require.Len(t, c.Effects, 1, c.printed)
	assert.Equal(t, "write values INSERT INTO sales (cents) VALUES (?)", c.Effects[0].Kind+" "+c.Effects[0].Change+" "+c.Effects[0].Name)
	assert.Equal(t, []struct{ Function string }{{"till.sales.total"}}, c.Divergences)
	assert.Equal(t, []struct{ Function string }{{"refund"}}, c.NotRun)
	p.assertNoWorktree(temporary)
	assert.Equal(t, status, p.git("status", "--porcelain"))
	assert.FileExists(t, filepath.Join(packages[0], "till.pth"))
	assert.Contains(t, p.must(rootline, "tree"), "[240]", "the newest recording is the working tree's")
}

func TestReviewOfABranch(t *testing.T) {
	p, temporary := till(t)
	p.git("switch", "--quiet", "--create", "rename")
	p.rewrite(tillPath, "total(", "with_tax(")
	p.git("commit", "--quiet", "-am", "Rename")
	p.git("switch", "--quiet", "main")
	p.rewrite(tillPath, "// 10", "// 5")
	p.git("commit", "--quiet", "-am", "Raise the tax")
	p.git("switch", "--quiet", "rename")
	require.NoError(t, os.WriteFile(filepath.Join(p.folder, "try.py"), []byte("from till.sales import sell\n\nsell(50)\n"), 0o644))

	out := p.run(rootline, "review", "--transport", "spool", "--markdown", "--twice", "--", "python", "try.py")
	require.Zero(t, out.code, out.stdout+out.stderr)
	assert.True(t, strings.HasPrefix(out.stdout, "### Rootline\n\nBehaviour held since `main ("), "what main has gained is not the branch's: %s", out.stdout)
	assert.Contains(t, out.stdout, "the base has no try.py")
	assert.Equal(t, 3, strings.Count(out.stderr, "rootline: recording"))
	p.assertNoWorktree(temporary)

	shallow := p
	shallow.folder = t.TempDir()
	shallow.git("clone", "--quiet", "--depth", "1", "file://"+p.folder, ".")
	out = shallow.run(rootline, "review", "--base", "main", "--", "python", "app/main.py")
	assert.Equal(t, 2, out.code)
	assert.Contains(t, out.stderr, "git fetch --depth 1 origin main")
	shallow.git("fetch", "--quiet", "--depth", "1", "origin", "main")
	shallow.must("cp", filepath.Join(p.folder, "app/src/till/built.py"), "app/src/till")
	c := shallow.with("PYTHONPATH=app/src").compare("review", "--transport", "spool", "--base", "FETCH_HEAD", "--", "python", "app/main.py")
	assert.False(t, c.Held)
	assert.Contains(t, strings.Join(c.Limits, "\n"), "no history that joins HEAD to the base")
}

func TestReviewWithACarriedFolder(t *testing.T) {
	p, _ := till(t)
	p.rewrite(tillPath, "// 10", "// 5")
	c := p.compare("review", "--transport", "spool", "--carry", "app/src", "--", "python", "app/main.py")
	c.assertNoChange(t)
}

func TestReviewThatCannotTell(t *testing.T) {
	p, temporary := till(t)
	for says, args := range map[string][]string{
		"no change to review":      {"--", "true"},
		`no revision "HEAD~"`:      {"--base", "HEAD~", "--", "true"},
		`no revision "--help"`:     {"--base=--help", "--", "true"},
		`no revision "main..HEAD"`: {"--base", "main..HEAD", "--", "true"},
		"name the command":         {"--base", "HEAD"},
		"cannot run nosuch":        {"--base", "HEAD", "--", "nosuch"},
		"--carry: ":                {"--base", "HEAD", "--carry", "..", "--", "true"},
		"none of the base's code":  {"--base", "HEAD", "--", "sh", "-c", "test -d .git && python app/main.py"},
	} {
		out := p.run(append([]string{rootline, "review", "--transport", "spool"}, args...)...)
		assert.Equal(t, 2, out.code, says)
		assert.Contains(t, out.stderr, says)
		p.assertNoWorktree(temporary)
	}
	assert.Contains(t, scratch(t).run(rootline, "review", "--", "true").stderr, "needs a git repository")
}

func TestReviewLeavesNoWorktree(t *testing.T) {
	p, temporary := till(t)
	// In a worktree, .git is a file.
	review := []string{rootline, "review", "--transport", "spool", "--base", "HEAD", "--", "sh", "-c", "test -d .git || { echo waiting; exec sleep 600; }"}
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		b := p.start(append([]string{"env", "--default-signal=INT"}, review...)...)
		b.untilPrinted("waiting")
		assert.Equal(t, 128+int(signal), b.stop(signal).code)
		p.assertNoWorktree(temporary)
	}

	b := p.start(review...)
	b.untilPrinted("waiting")
	require.NoError(t, syscall.Kill(-b.cmd.Process.Pid, syscall.SIGKILL))
	b.wait()
	require.Contains(t, p.git("worktree", "list"), "rootline-base-")
	p.run(rootline, "review", "--transport", "spool", "--base", "HEAD", "--", "true")
	p.assertNoWorktree(temporary)
}

func TestRunCompared(t *testing.T) {
	p, _ := till(t)
	run := func(args ...string) string {
		out := p.run(append([]string{rootline, "run", "--transport", "spool", "--compare"}, args...)...)
		require.Zero(t, out.code, out.stderr)
		return out.stderr
	}
	assert.Contains(t, run("python", "app/main.py"), "no earlier recording")
	assert.Contains(t, run("python", "-B", "app/main.py"), "no earlier recording")
	assert.Contains(t, run("python", "app/main.py"), "Behaviour held")
	p.rewrite(tillPath, "// 10", "// 5")
	assert.Contains(t, run("python", "app/main.py"), "cents was 220, now 240")
	assert.Len(t, p.compare("diff").Effects, 1)

	// The recording that --out replaces is the last.
	run("--out", "own.rootline", "python", "app/main.py")
	p.rewrite(tillPath, "// 5", "// 4")
	assert.Contains(t, run("--out", "own.rootline", "python", "app/main.py"), "cents was 240, now 250")

	out := p.run(rootline, "diff", "own.rootline", "app/main.py")
	assert.Equal(t, 2, out.code)
	assert.Contains(t, out.stderr, "app/main.py")

	// A recording always holds against itself.
	newest := strings.TrimSpace(p.must("sh", "-c", "ls -t .rootline/*.rootline | head -n 1"))
	expectOneMessage(t, p.run(rootline, "diff", newest), 2, "is both the old and the new recording")
	expectOneMessage(t, p.run(rootline, "diff", "own.rootline", "./own.rootline"), 2, "is both the old and the new recording")
	expectOneMessage(t, p.run(rootline, "diff", "", "own.rootline"), 2, "is empty")
	expectOneMessage(t, p.run(rootline, "diff", "own.rootline", ""), 2, "is empty")
}
