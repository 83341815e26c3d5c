package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/internal/target"
	"github.com/rootline/rootline/trace"
)

const failingScript = "def check(n): raise ValueError(n)\ncheck(1)\n"

// spooled returns the words that record a command to a path with no privileges.
func spooled(path string, command ...string) []string {
	return slices.Concat([]string{rootline, "run", "--transport", "spool", "--out", path, "--"}, command)
}

// withOldRecording returns a folder that has the recording of a failure, bug.rootline.
func withOldRecording(t *testing.T, files ...string) place {
	p := scratch(t, append(files, "app.py", failingScript)...).python()
	require.Equal(t, 1, p.run(spooled("bug.rootline", "python", "app.py")...).code)
	return p
}

func (p place) listing() string { return p.must("sh", "-c", "ls -A; cksum *.*") }

// recordedCommand returns the command line of a recording in the place's folder.
func (p place) recordedCommand(name string) string {
	p.t.Helper()
	r, err := trace.Open(filepath.Join(p.folder, name))
	require.NoError(p.t, err)
	defer r.Close()
	return strings.Join(r.Run.Command, " ")
}

func TestOutReplacesOnlyItsOwnKind(t *testing.T) {
	t.Parallel()
	foreign := []string{
		"package.json", `{"name": "shop"}`, "index.html", "<!doctype html><h1>Shop</h1>",
		"rows.jsonl", `{"id":1,"parent":null,"scenario":"sale"}` + "\n",
		"theirs.appmap", `{"version":"1.13.1","metadata":{"client":{"name":"appmap","url":"x"}},"events":[]}`,
		"chrome.trace", `{"displayTimeUnit":"ns","traceEvents":[]}`,
		"theirs.otlp", `{"resourceSpans":[{"resource":{"attributes":[{"key":"service.name","value":{"stringValue":"rootline"}}]}}]}`,
	}
	p := withOldRecording(t, foreign...)
	p.must("gzip", "-k", "package.json")
	writers := map[string][]string{
		"merge": {"merge", "bug.rootline"}, "html": {"view", "bug.rootline", "--no-open"}, "run": {"run", "--transport", "spool"},
	}
	for _, format := range []string{"jsonl", "appmap", "perfetto", "pprof", "otlp"} {
		writers[format] = []string{"export", "bug.rootline", "--format", format}
	}
	write := func(kind, path string) output {
		return p.run(slices.Concat([]string{rootline}, writers[kind], []string{"--out", path}, map[string][]string{"run": {"true"}}[kind])...)
	}
	for kind := range writers {
		for range 2 {
			out := write(kind, "own."+kind)
			require.Zero(t, out.code, "%s: %s", kind, out.stderr)
		}
	}
	p.must(rootline, "export", "bug.rootline", "--out", "own.html")

	before := p.listing()
	for kind := range writers {
		for _, name := range strings.Fields(p.must("ls")) {
			// A merged recording is a recording.
			if name != "own."+kind && name != "bug.rootline" && (kind != "run" || name != "own.merge") {
				out := write(kind, name)
				assert.NotZero(t, out.code, "%s over %s", kind, name)
				assert.Regexp(t, name+" is (in the way|a recording)", out.stderr)
			}
		}
	}
	assert.Equal(t, before, p.listing())

	maps := []string{rootline, "export", "bug.rootline", "--format", "appmap", "--out-dir", "maps"}
	p.must(maps...)
	p.must(maps...)
	p.must("sh", "-c", "cp theirs.appmap maps/*")
	expectOneMessage(t, p.run(maps...), 2, "is not an earlier appmap export")
}

func TestOutFollowsLinksAndWritesStreamsInPlace(t *testing.T) {
	t.Parallel()
	p := withOldRecording(t)
	lines := p.must(rootline, "export", "bug.rootline")
	shell := func(script string) string { return p.must("bash", "-ec", script, rootline) }
	assert.Equal(t, lines, shell(`$0 export bug.rootline --out /dev/stdout`))
	assert.Equal(t, "first\n"+lines+"last\n", shell(`{ echo first; $0 export bug.rootline --out /dev/stdout; echo last; } > log; cat log`))
	assert.Equal(t, lines, shell(`$0 export bug.rootline --out >(cat); wait $!`))
	assert.Equal(t, lines, shell(`mkfifo pipe; cat pipe & $0 export bug.rootline --out pipe; wait; test -p pipe`))
	assert.Equal(t, shell(`$0 export bug.rootline --format html`), shell(`$0 view bug.rootline --out /dev/stdout`))
	assert.Equal(t, lines, shell(`mkdir d; ln -s ../lines d/link; for i in 1 2; do $0 export bug.rootline --out d/link; done; test -L d/link; cat lines`))

	p.must("ln", "-s", "bug.rootline", "latest")
	p.must(spooled("latest", "true")...)
	assert.Equal(t, "bug.rootline\n", p.must("readlink", "latest"))
	assert.Equal(t, "true", p.recordedCommand("bug.rootline"))
	expectOneMessage(t, p.run(spooled("pipe", "true")...), 125, "a recording needs a regular file")
	expectOneMessage(t, p.run(spooled("-", "true")...), 125, "--out takes a file")
}

func TestAnOldRecordingOutlastsACommandThatCannotStart(t *testing.T) {
	t.Parallel()
	p := withOldRecording(t, "script.sh", "#!/no/such/interpreter\n", "empty.rootline", "")
	p.must("cp", "bug.rootline", "cut.rootline")
	p.must("cp", "bug.rootline", "cut.rootline.partial")
	before := p.listing()
	for _, path := range []string{"bug.rootline", "new.rootline", "empty.rootline", "cut.rootline"} {
		expectOneMessage(t, p.run(spooled(path, "./script.sh")...), 125, "cannot run ./script.sh")
	}
	assert.Equal(t, before, p.listing())
}

func TestAnOldRecordingOutlastsAFullDisk(t *testing.T) {
	t.Parallel()
	p := withOldRecording(t, "many.py", "import os\ndef f(text): pass\nfor _ in range(3000): f(os.urandom(50).hex())\n")
	disk := t.TempDir()
	out := p.run(slices.Concat(victim{place: p}.onSmallDisk(disk, "32k", `cmp "$0/bug.rootline" bug.rootline && echo kept;`), []string{
		"sh", "-c", `cp bug.rootline "$0" && "$1" run --transport spool --budget 0 --out "$0/bug.rootline" -- python many.py`, disk, rootline,
	})...)
	assert.Equal(t, 125, out.code)
	assert.Contains(t, out.stderr, "bug.rootline.partial has only the start of the run")
	assert.Equal(t, "kept\n", out.stdout)
}

const waitingScript = "import time\ndef wait():\n    print('waiting', flush=True)\n    time.sleep(600)\nwait()\n"

func TestOneRunAtATimeHasAnOutAndAKilledOneLosesNothing(t *testing.T) {
	t.Parallel()
	p := withOldRecording(t, "wait.py", waitingScript)
	old := p.must("cksum", "bug.rootline")
	p.must("ln", "-s", "bug.rootline", "link")
	for path, live := range map[string]string{"bug.rootline": "bug.rootline.partial", "new.rootline": "new.rootline"} {
		first := p.start(spooled(path, "python", "wait.py")...)
		first.until("the open call to be written", func() bool { return strings.Contains(p.run(rootline, "tree", live).stdout, "wait()") })
		for _, same := range []string{path, filepath.Join(p.folder, path), live, "link"} {
			if same != "link" || path == "bug.rootline" {
				expectOneMessage(t, p.run(spooled(same, "touch", "started")...), 125, "another run of Rootline is writing "+same)
			}
		}
		assert.NoFileExists(t, filepath.Join(p.folder, "started"))

		folders := (&sitting{background: first}).claimed()
		require.NotEmpty(t, folders)
		require.NoError(t, syscall.Kill(-first.cmd.Process.Pid, syscall.SIGKILL))
		first.wait()
		assert.Equal(t, old, p.must("cksum", "bug.rootline"))
		assert.Contains(t, p.must(rootline, "diagnose", live), "the recording is incomplete")
	}
	assert.Contains(t, p.run(rootline, "list", "bug.rootline").stderr, "was cut short, is in bug.rootline.partial")

	p.must(spooled("bug.rootline", "true")...)
	assert.Equal(t, "true", p.recordedCommand("bug.rootline"))
	assert.Equal(t, "app.py\nbug.rootline\nlink\nnew.rootline\nwait.py\n", p.must("ls", "-A"))
}

// It is not parallel, since any other run would sweep the folders too.
func TestAKilledRunLeavesNoUnmaskedValues(t *testing.T) {
	run := scratch(t, "wait.py", waitingScript).python().start(spooled("run.rootline", "python", "wait.py")...)
	run.untilPrinted("waiting")
	folders := (&sitting{background: run}).claimed()
	require.True(t, slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(folder, "/dev/shm/") }), "the spool")
	require.NoError(t, syscall.Kill(-run.cmd.Process.Pid, syscall.SIGKILL))
	for _, folder := range folders {
		assert.Eventually(t, func() bool {
			_, err := os.Stat(filepath.Join(folder, target.ClaimName))
			return os.IsNotExist(err)
		}, time.Minute, 10*time.Millisecond, folder)
	}
}

func TestARecordingAndTheCommandsOwnFilesDoNotReplaceEachOther(t *testing.T) {
	t.Parallel()
	p := scratch(t, "build/classes", "")
	p.must(spooled("build/run.rootline", "rm", "-r", "build")...)
	assert.Equal(t, "rm -r build", p.recordedCommand("build/run.rootline"))

	out := p.run(spooled("build/run.rootline", "sh", "-c", "echo mine > build/run.rootline")...)
	expectOneMessage(t, out, 125, "the recording is at build/run.rootline.partial")
	assert.Equal(t, "mine\n", p.must("cat", "build/run.rootline"))
}

func TestPruningKeepsFailuresLongestAndNamesThem(t *testing.T) {
	t.Parallel()
	p := scratch(t)
	record := func(command string) (path, said string) {
		said, path, _ = strings.Cut(p.run(rootline, "run", "--transport", "spool", "--", command).stderr, "Recording: ")
		return strings.TrimSpace(path), said
	}
	failed, _ := record("false")
	passed, _ := record("true")
	// With the next run these make 51.
	p.must("sh", "-c", `for i in $(seq 48); do cp "$0" .rootline/20300101-120000-$i.rootline; done`, passed)
	_, said := record("true")
	assert.NotContains(t, said, "pruning")
	assert.FileExists(t, failed)
	assert.NoFileExists(t, passed)

	writing := p.start(rootline, "run", "--transport", "spool", "--", "sh", "-c", "echo waiting; exec sleep 600")
	writing.untilPrinted("waiting")
	p = p.with("ROOTLINE_KEEP=1")
	_, said = record("true")
	assert.Contains(t, said, "pruning removed "+failed+", the recording of a failure")
	record("true")
	assert.Contains(t, p.must("ls", ".rootline"), "-"+writing.pid()+".rootline")
	writing.stop(syscall.SIGTERM)
}
