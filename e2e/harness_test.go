package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/internal/target"
	"github.com/rootline/rootline/internal/testenv"
	"github.com/rootline/rootline/symbolize/gobin"
	"github.com/rootline/rootline/trace"
)

var (
	rootline string
	// workshop is a folder that lasts as long as the tests.
	workshop string
	// goMinor is the version of the Go that builds the recorded programs.
	goMinor int
)

func TestMain(m *testing.M) {
	folder, err := os.MkdirTemp("", "rootline-e2e-")
	if err == nil {
		err = setUp(folder)
	}
	code := 1
	if err == nil {
		code = m.Run()
	} else {
		fmt.Fprintln(os.Stderr, err)
	}
	stopEngine()
	os.RemoveAll(folder)
	os.Exit(code)
}

func setUp(folder string) error {
	rootline, workshop = filepath.Join(folder, "rootline"), folder
	build := exec.Command("go", "build", "-trimpath", "-o", rootline, "../cmd/rootline")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	if err := build.Run(); err != nil {
		return err
	}
	// A shell starts a background job with these signals ignored, and the programs under test would inherit that.
	for _, s := range []os.Signal{syscall.SIGINT, syscall.SIGHUP, syscall.SIGQUIT} {
		if signal.Ignored(s) {
			signal.Notify(make(chan os.Signal, 1), s)
		}
	}
	// The failures in testdata do not belong in this checkout's ledger, and reports must not depend on it.
	os.Setenv("ROOTLINE_LEDGER", "off")
	// The key of digests is made at the first run.
	os.Setenv("XDG_STATE_HOME", filepath.Join(folder, "state"))
	// Under `sudo make test`, the folders of the tests are root's.
	os.Unsetenv("SUDO_UID")
	if root := os.Getenv("ROOTLINE_TEST_GOROOT"); root != "" {
		os.Setenv("GOROOT", root)
		os.Setenv("PATH", filepath.Join(root, "bin")+":"+os.Getenv("PATH"))
	}
	version, err := exec.Command("go", "env", "GOVERSION").Output()
	if err != nil {
		return err
	}
	goMinor = gobin.Minor(string(version))
	// One test runs the binary as another user.
	return os.Chmod(folder, 0o755)
}

func needRecording(t testing.TB) {
	t.Helper()
	testenv.NeedBPF(t)
	testenv.Need(t, target.Supported())
}

func needProgram(t testing.TB, name string) {
	t.Helper()
	_, err := exec.LookPath(name)
	testenv.Need(t, err)
}

// A place is a folder to run commands in, with some variables added to the environment.
type place struct {
	t      testing.TB
	folder string
	env    []string
	// inside says that what is recorded here needs no privileges.
	inside bool
	// route is how Go is recorded here, if a test has chosen.
	route route
}

// in returns a folder of testdata. Nothing may be written there.
func in(t testing.TB, folder string, env ...string) place {
	path, err := filepath.Abs(filepath.Join("../testdata", folder))
	require.NoError(t, err)
	return place{t: t, folder: path, env: env}
}

// scratch returns a new folder with some files, given as names and contents.
func scratch(t testing.TB, files ...string) place {
	p := place{t: t, folder: t.TempDir()}
	// A child that another test forked meanwhile would hold a script open, and it could not be run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	for file := range slices.Chunk(files, 2) {
		path := filepath.Join(p.folder, file[0])
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, []byte(file[1]), 0o755))
	}
	return p
}

// public returns a new folder that any user may write.
func public(t testing.TB) place {
	folder, err := os.MkdirTemp("", "rootline-public-")
	require.NoError(t, err)
	t.Cleanup(func() { os.RemoveAll(folder) })
	require.NoError(t, os.Chmod(folder, 0o777))
	return place{t: t, folder: folder}
}

// unprivileged has a command run as nobody, if the tests run as root.
func unprivileged(cmd *exec.Cmd) *exec.Cmd {
	if os.Geteuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	}
	return cmd
}

func (p place) with(env ...string) place {
	p.env = slices.Concat(p.env, env)
	return p
}

func (p place) command(args ...string) *exec.Cmd {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir = p.folder
	cmd.Env = append(cmd.Environ(), p.env...)
	return cmd
}

type output struct {
	code           int
	stdout, stderr string
}

func finish(t testing.TB, cmd *exec.Cmd) output {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		require.NoError(t, err)
	}
	return output{target.ExitCode(cmd.ProcessState), stdout.String(), stderr.String()}
}

func (p place) run(args ...string) output {
	p.t.Helper()
	return finish(p.t, p.command(args...))
}

func (p place) must(args ...string) string {
	p.t.Helper()
	out := p.run(args...)
	require.Zero(p.t, out.code, "%v: %s%s", args, out.stdout, out.stderr)
	return out.stdout
}

// build builds a main package with some flags, and returns the executable's path.
func (p place) build(pkg string, flags ...string) string {
	p.t.Helper()
	path := filepath.Join(p.t.TempDir(), "program")
	command := slices.Concat([]string{"go", "build", "-o", path}, flags, []string{pkg})
	if p.route == woven {
		command = append([]string{rootline, "run", "--out", path + ".rootline", "--instrument-builds", "--"}, command...)
	}
	p.must(command...)
	return path
}

// A span is a line of `export --format jsonl`.
type span struct {
	ID, Parent                          int
	Scenario, Kind, Name, Result, Error string
	File, Ending, Unreadable            string
	Line, Process                       int
	Args, Attributes, Changed           map[string]string
	Caught                              []string
	Folded                              map[string]int
	Steps                               []struct {
		Line, Omitted int
		Locals        map[string]string
	}
}

// A recorded run is all that a user can learn of it.
type recorded struct {
	output
	place
	*trace.Recording
	path  string
	spans []span
}

// record runs `rootline run` with some arguments.
func (p place) record(args ...string) *recorded {
	p.t.Helper()
	if !p.inside {
		needRecording(p.t)
	}
	if p.route == uprobes {
		args = append([]string{"--uprobes"}, args...)
	}
	path := filepath.Join(p.t.TempDir(), "run.rootline")
	out := p.run(slices.Concat([]string{rootline, "run", "--out", path}, args)...)
	require.NotEqual(p.t, 125, out.code, out.stderr)
	return p.open(path, out)
}

// open reads a recording, and checks what must hold for every one.
func (p place) open(path string, out output) *recorded {
	p.t.Helper()
	r := &recorded{output: out, place: p, path: path}
	var err error
	r.Recording, err = trace.Open(path)
	require.NoError(p.t, err)
	p.t.Cleanup(func() { r.Close() })
	for _, note := range r.Notes {
		require.NotContains(p.t, note.Text, "cannot be watched", "a hook does not fit this Go")
		require.NotContains(p.t, note.Text, "the probe's hook", "a hook does not fit this library")
		require.NotContains(p.t, note.Text, "make no sense")
		require.NotContains(p.t, note.Text, "this version of the library is not supported", "a hook does not fit this package")
	}

	seen := map[int]bool{0: true}
	for line := range strings.Lines(p.must(rootline, "export", path, "--format", "jsonl")) {
		var s span
		require.NoError(p.t, json.Unmarshal([]byte(line), &s))
		require.True(p.t, seen[s.Parent] && !seen[s.ID] && s.Args != nil, "parents first, IDs unique, args an object: %s", line)
		seen[s.ID], r.spans = true, append(r.spans, s)
	}
	return r
}

// named returns the spans whose names end with some text.
func (r *recorded) named(ending string) []span {
	return r.where(func(s span) bool { return strings.HasSuffix(s.Name, ending) })
}

func (r *recorded) where(match func(span) bool) []span {
	return slices.DeleteFunc(slices.Clone(r.spans), func(s span) bool { return !match(s) })
}

func (r *recorded) one(ending string) span {
	r.t.Helper()
	found := r.named(ending)
	require.Len(r.t, found, 1, "spans named %s\n%s", ending, r.stderr)
	return found[0]
}

func (r *recorded) parent(s span) span {
	r.t.Helper()
	found := r.where(func(other span) bool { return other.ID == s.Parent })
	require.Len(r.t, found, 1, "the parent of %+v", s)
	return found[0]
}

func (r *recorded) children(s span) []span {
	return r.where(func(other span) bool { return other.Parent == s.ID })
}

// outline draws what is beneath a span, by short names, with a mark for each unusual end.
func (r *recorded) outline(s span) string {
	text := s.Name[strings.IndexByte(s.Name, '.')+1:] + map[string]string{"threw": "!", "abandoned": "~", "unseen": "?", "running": "…"}[s.Ending]
	var parts []string
	for _, child := range r.children(s) {
		parts = append(parts, r.outline(child))
	}
	if parts != nil {
		text += "{" + strings.Join(parts, " ") + "}"
	}
	return text
}

func (r *recorded) scenario(name string) *trace.Scenario {
	r.t.Helper()
	i := slices.IndexFunc(r.Scenarios, func(s *trace.Scenario) bool { return s.Name == name })
	require.GreaterOrEqual(r.t, i, 0, "no scenario %s\n%s%s", name, r.stdout, r.stderr)
	return r.Scenarios[i]
}

func (r *recorded) outcomes(kind trace.ScenarioKind) map[string]trace.Outcome {
	outcomes := map[string]trace.Outcome{}
	for _, s := range r.Scenarios {
		if s.Kind == kind {
			outcomes[s.Name] = s.Outcome
		}
	}
	return outcomes
}

type diagnosis struct {
	Scenario string
	Suspects []struct {
		Function, File string
		Line           int
	}
	Chain []struct {
		Span int
		Text string
	}
	Findings []any
}

func (r *recorded) diagnoses() map[string]diagnosis {
	r.t.Helper()
	var document struct{ Diagnoses []diagnosis }
	require.NoError(r.t, json.Unmarshal([]byte(r.must(rootline, "diagnose", r.path, "--json")), &document))
	byName := map[string]diagnosis{}
	for _, d := range document.Diagnoses {
		require.NotNil(r.t, d.Findings)
		for _, step := range d.Chain {
			require.Len(r.t, r.where(func(s span) bool { return s.ID == step.Span }), 1, "each step points at a span")
		}
		byName[d.Scenario] = d
	}
	return byName
}

// lineOf returns the number of the first line of a testdata file that has some text.
func lineOf(t *testing.T, file, text string) int {
	t.Helper()
	source, err := os.ReadFile(filepath.Join("../testdata", file))
	require.NoError(t, err)
	before, _, found := strings.Cut(string(source), text)
	require.True(t, found)
	return 1 + strings.Count(before, "\n")
}

func column[T any](spans []span, of func(span) T) []T {
	var values []T
	for _, s := range spans {
		values = append(values, of(s))
	}
	return values
}

func nameOf(s span) string   { return s.Name }
func resultOf(s span) string { return s.Result }
func errorOf(s span) string  { return s.Error }

var firstSuspectLine = regexp.MustCompile(`(?m)^Suspects.*\n  (.*)`)

// firstSuspect returns the line of a report that names its first suspect, or "".
func firstSuspect(report string) string {
	if match := firstSuspectLine.FindStringSubmatch(report); match != nil {
		return match[1]
	}
	return ""
}
