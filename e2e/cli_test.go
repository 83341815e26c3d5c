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

func expectOneMessage(t *testing.T, out output, code int, parts ...string) {
	t.Helper()
	assert.Equal(t, code, out.code)
	assert.Empty(t, out.stdout)
	assert.Regexp(t, "^rootline: [^\n]+\n$", out.stderr)
	for _, part := range parts {
		assert.Contains(t, out.stderr, part)
	}
}

func TestAFileThatIsNoRecording(t *testing.T) {
	p := scratch(t, "notes.txt", "some notes of more than a signature's length", "empty", "", "folder/file", "")
	require.NoError(t, syscall.Mkfifo(filepath.Join(p.folder, "pipe"), 0o600))
	for _, command := range []string{"list", "tree", "diagnose", "export"} {
		for _, file := range []string{"notes.txt", "empty", "folder", "pipe"} {
			expectOneMessage(t, p.run(rootline, command, file), 2, file+": not a Rootline recording", "rootline run --out")
		}
		expectOneMessage(t, p.run(rootline, command, "missing"), 2, "no such file", "rootline run --out")
		expectOneMessage(t, p.run(rootline, command), 2, "there is no recording in", "rootline run -- CMD")
	}
}

func TestAMissingPrivilege(t *testing.T) {
	p := public(t)
	out := filepath.Join(p.folder, "run.rootline")
	asNobody := func(args ...string) output {
		return finish(t, unprivileged(p.command(append([]string{rootline}, args...)...)))
	}
	expectOneMessage(t, asNobody("run", "--out", out, "--", rootline, "version"), 125, "recording Go through uprobes needs root or CAP_SYS_ADMIN", "sudo")
	expectOneMessage(t, asNobody("run", "--out", out, "--transport", "bpf", "--", "echo", "ran"), 125, "sudo")
	below := asNobody("run", "--out", out, "--", "sh", "-c", rootline+" version; exit 3")
	assert.Equal(t, 3, below.code)
	assert.Contains(t, below.stderr, "no prebuilt Go program could be recorded: recording Go through uprobes needs root")
	doctor := asNobody("doctor")
	assert.Zero(t, doctor.code, "Python can be recorded")
	assert.Regexp(t, `ok +spool .*\nwarn +usdt `, doctor.stdout)
	assert.Regexp(t, `(warn|FAIL) +uprobes +this user may not load BPF programs: run .sudo`, doctor.stdout)
}

func TestDoctorWhereAllIsWell(t *testing.T) {
	needRecording(t)
	assert.Regexp(t, `^ok +launch .*\nok +uprobes .*\n\w+ +btf .*\nok +go +go1\.\d+.*\nok +spool .*\nok +usdt .*\n\w+ +python `, scratch(t).must(rootline, "doctor"))
}

func TestARunThatCannotStartLosesNothing(t *testing.T) {
	needRecording(t)
	p := scratch(t, "precious.txt", "keep me")
	p.must(rootline, "run", "--out", "old.rootline", "--", "true")
	before := p.must("sh", "-c", "ls -A; cksum *")
	for flags, message := range map[string]string{
		"--out old.rootline":                                           "name the command to record",
		"--out old.rootline -- no-such-program":                        "cannot run no-such-program",
		"--out old.rootline --budget -1 -- true":                       "--budget cannot be negative",
		"--out old.rootline --budget many -- true":                     "see `rootline run --help`",
		"--out old.rootline --transport post -- true":                  "--transport is auto, bpf or spool",
		"--out old.rootline --uprobes --transport spool -- go env":     "need BPF",
		"--out old.rootline --force pay.py -- true":                    "is not FILE:LINE",
		"--out old.rootline --uprobes --force pay.go:3=true -- go env": "cannot change a Go program",
		"--out old.rootline --zoom pay.py:3 -- true":                   "is not a function's name",
		"--out old.rootline --include ./... -- true":                   "give an import path",
		"--out precious.txt -- true":                                   "precious.txt is in the way",
		"--out no/such/folder -- true":                                 "cannot write the recording to no/such/folder: no such file",
		"--out precious.txt/below -- true":                             "cannot write the recording",
	} {
		expectOneMessage(t, p.run(append([]string{rootline, "run"}, strings.Fields(flags)...)...), 125, message)
	}
	assert.Equal(t, before, p.must("sh", "-c", "ls -A; cksum *"))
}

func TestRecordingsArePrivateAndTheNewestIsTheDefault(t *testing.T) {
	needRecording(t)
	needProgram(t, "git")
	p := shop(t)
	p.must("git", "init", "-q")
	p.must(rootline, "run", "--", "go", "run", ".")
	below := place{t: t, folder: filepath.Join(p.folder, "pay.v2")}
	below.must(rootline, "run", "go", "test", "-run", "TestFee")

	recordings, err := filepath.Glob(filepath.Join(p.folder, ".rootline", "*.rootline"))
	require.NoError(t, err)
	require.Len(t, recordings, 2)
	info, err := os.Stat(recordings[0])
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())
	assert.NotContains(t, p.must("git", "status", "--porcelain", "--untracked-files=all"), ".rootline")

	assert.Regexp(t, `passed +test +2 .* TestFee\n`, p.must(rootline, "list"))
	assert.Contains(t, below.must(rootline, "tree", "--scenario", "fee"), "pay.Fee(n=70) -> 7")
	assert.Equal(t, "Found nothing wrong: 1 test passed.\n", p.must(rootline, "diagnose"))
	assert.JSONEq(t, `{"diagnoses": []}`, p.must(rootline, "diagnose", "--json"))
	assert.Contains(t, p.must(rootline, "__complete", "tree", "--scenario", "Test"), "TestFee\tpassed")
	expectOneMessage(t, p.run(rootline, "tree", "--scenario", "TestTax"), 2, `no scenario matches "TestTax"`)
	expectOneMessage(t, p.run(rootline, "tree", "--focus", "#999"), 2, `no span matches "#999"`)
	expectOneMessage(t, p.run(rootline, "export", "--format", "csv"), 2, "they are jsonl")
}

func TestHelpAndCompletion(t *testing.T) {
	p := scratch(t)
	for command := range strings.FieldsSeq("run list tree diagnose export doctor version") {
		assert.Contains(t, p.must(rootline, command, "--help"), "Examples:\n  rootline "+command)
	}
	for shell := range strings.FieldsSeq("bash zsh fish") {
		assert.Contains(t, p.must(rootline, "completion", shell), "__rootline")
	}
	assert.Regexp(t, `^rootline \S+, recording format 2\n$`, p.must(rootline, "version"))
}

func TestTheDemo(t *testing.T) { byEachRoute(t, testTheDemo) }

func testTheDemo(t *testing.T, via route) {
	if os.Getenv("ROOTLINE_TEST_GOROOT") != "" && goMinor < 26 {
		t.Skip("its SQLite driver needs Go 1.26")
	}
	r := in(t, "payments").by(via).record("--", "go", "test", "./...")
	require.Equal(t, 1, r.code)
	assert.LessOrEqual(t, len(r.stderr), 8000)
	for _, pattern := range []string{
		`FAILED TestRetryChargesOnce \(\S*payments_test.go:\d+\): got 2 charges, want 1`,
		`Suspects.*\n  payments.chargeKey  \S*key.go:9  \(likely\)\n    The finding repeated-write points at it.`,
		`It ended at line 11 here and in none of the 6 passing tests.`,
		`> 11 +return fmt.Sprintf`,
		`attempt=1\) -> "42"  in Test\w+, which passed`,
		`1\. #\d+ payments.chargeKey\(order.ID=42, attempt=2\) -> "42-2"`,
		`2\. #\d+ SELECT receipt FROM charges WHERE key = \? \["42-2"\] -> no rows`,
		`3\. #\d+ POST http://127.0.0.1:\d+/charges \{amount: 1999, .* -> 201 `,
		`CountCharges: returned 2, which the failure names`,
	} {
		assert.Regexp(t, pattern, r.stderr)
	}
	_, suggested, _ := strings.Cut(r.stderr, "Next: rootline ")
	suggested, _, _ = strings.Cut(suggested, "\n")
	assert.Contains(t, r.must("sh", "-c", rootline+" "+suggested), `-> "42-2"`, "the suggested command works as printed")
}
