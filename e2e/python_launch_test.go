package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/internal/testenv"
	"github.com/rootline/rootline/trace"
)

const double = "def double(n):\n    return 2 * n\n"

func TestPythonBothTransportsGiveTheSameSpans(t *testing.T) {
	t.Parallel()
	needRecording(t)
	p := in(t, "python/zoo").python()
	spans := func(transport, probe string) (lines []string) {
		r := p.record("--transport", transport, "--budget", "0", "--", "python", "-Wignore", "-c", "import flow\nfor n in range(9000): flow.sign(n % 3 - 1)")
		require.Equal(t, probe, r.Processes[0].Probe)
		for _, s := range r.spans {
			lines = append(lines, secretLabel.ReplaceAllString(fmt.Sprint(s), ""))
		}
		require.Greater(t, len(lines), 9040)
		return lines
	}
	spooled := spans("spool", "spool")
	assert.Equal(t, spooled, spans("bpf", "usdt"))
	assert.Equal(t, spooled, spans("auto", "usdt"))
}

func TestPythonTheLibraryIsFreestandingAndHasItsSites(t *testing.T) {
	t.Parallel()
	needProgram(t, "readelf")
	elf := scratch(t).must("readelf", "-nd", in(t, "../probes/python/site/_rootline/native.so").folder)
	assert.Regexp(t, `(?s)Provider: rootline\s+Name: announce.*Provider: rootline\s+Name: batch`, elf)
	assert.NotContains(t, elf, "NEEDED")
}

func TestPythonNeedsNoPrivileges(t *testing.T) {
	t.Parallel()
	// Another interpreter may be in a home that nobody cannot enter.
	const system = "/usr/bin/python3"
	needProgram(t, system)
	p := public(t)
	require.NoError(t, os.WriteFile(filepath.Join(p.folder, "app.py"), []byte(double+"double(None)\n"), 0o644))
	out := finish(t, unprivileged(p.with("HOME=/nonexistent").command(rootline, "run", "--out", "run.rootline", "--", system, "app.py")))
	assert.Equal(t, 1, out.code)
	assert.Contains(t, firstSuspect(out.stderr), "double  app.py:1")
	assert.NotContains(t, out.stderr, "Note:")
	assert.Equal(t, "spool", p.open(filepath.Join(p.folder, "run.rootline"), out).Processes[0].Probe)
}

func TestPythonKeepsTheUsersSitecustomize(t *testing.T) {
	t.Parallel()
	const program = "import sys, sitecustomize as s; print(s.__file__, s.RUNS, sys.path)"
	p := scratch(t, "own/sitecustomize.py", "import builtins\nRUNS = builtins.runs = getattr(builtins, 'runs', 0) + 1\n").python()
	p = p.with("PYTHONPATH=" + filepath.Join(p.folder, "own"))
	plain := p.plain("python", "-c", program)
	require.Contains(t, plain.stdout, "own/sitecustomize.py 1")
	r := p.record("--", "python", "-c", program)
	assert.Equal(t, plain.stdout, r.stdout)
	r.one("<module>")

	inner := p.record("--", rootline, "run", "--out", "inner.rootline", "--", "python", "-c", program)
	assert.Equal(t, plain.stdout, inner.stdout)
	p.open(filepath.Join(p.folder, "inner.rootline"), output{}).one("<module>")

	broken := scratch(t, "sitecustomize.py", "import no_such_module\n").python().with("PYTHONPATH=.")
	assert.Contains(t, broken.record("--", "python", "-c", "pass").stderr, "No module named 'no_such_module'")
}

func TestPythonLeavesAnUnknownInterpreterAlone(t *testing.T) {
	testenv.Slow(t, "it installs two more interpreters")
	t.Parallel()
	for _, name := range []string{"python3.9", "python-freethreading"} {
		t.Run(name, func(t *testing.T) {
			folder, err := environment(name)
			testenv.Need(t, err)
			r := scratch(t).pythonIn(folder).record("--", "python", "-c", "print(6 * 7)")
			assert.Equal(t, "42\n", r.stdout)
			assert.Regexp(t, `python was not recorded: it is Python 3\.(9\.\d+|[\d.]+ \(free-threaded\)), and Rootline knows .* 3\.10 to 3\.14`, r.stderr)
		})
	}
}

func TestPythonSaysWhenAFlagKeepsTheProbeOut(t *testing.T) {
	t.Parallel()
	p := scratch(t).python()
	for _, flags := range []string{"-I", "-uE", "-W ignore -S"} {
		r := p.record(append(append([]string{"--", "python"}, strings.Fields(flags)...), "-c", "print(1)")...)
		assert.Equal(t, "1\n", r.stdout)
		assert.Contains(t, r.stderr, "-"+flags[len(flags)-1:]+" keeps the probe from loading")
	}
	assert.Empty(t, p.record("--", "python", "-Wignore::ImportWarning", "-c", "pass", "-I").Notes)
	for _, transport := range []string{"auto", "spool"} {
		r := p.record("--transport", transport, "--", "sh", "-c", "python -c pass; PYTHONPATH=src python -c 'exit(1)'")
		assert.Contains(t, r.stderr, "add to that, as in PYTHONPATH=src:$PYTHONPATH")
	}
}

func TestPythonScope(t *testing.T) {
	t.Parallel()
	elsewhere := scratch(t, "tool.py", "import sibling\nsibling.double(1)\n", "sibling.py", double, "edited/src/edited.py", double, "stray/stray.py", double)
	p := scratch(t, "own.py", double, "vendored/skipped.py", double,
		"venv/site-packages/lib/__init__.py", double+"def fail():\n    raise ValueError('deep')\n",
		"venv/site-packages/edited-1.dist-info/direct_url.json", `{"dir_info": {"editable": true}, "url": "file://`+elsewhere.folder+`/%65dited"}`,
		"test_lib.py", "import lib\ndef test_lib():\n    assert lib.double(2) == 5\n",
		"app/__main__.py", "import lib\ndef run():\n    lib.fail()\nrun()\n",
	).python()
	p = p.with("PYTHONPATH=" + strings.Join([]string{p.folder + "/venv/site-packages", elsewhere.folder + "/edited/src", elsewhere.folder + "/stray"}, ":"))
	names := func(args ...string) []string { return column(p.record(args...).spans, nameOf) }

	assert.Equal(t, []string{"__main__.<module>", "sibling.double"}, names("--", "python", filepath.Join(elsewhere.folder, "tool.py")))
	const program = "import dataclasses, own, lib, edited, stray, vendored.skipped as v\n@dataclasses.dataclass\nclass C: x: int\n" +
		"def all():\n    for m in own, lib, edited, stray, v: m.double(C(1).x)\nall()"
	assert.Equal(t, []string{"__main__.<module>", "__main__.all", "own.double", "edited.double", "vendored.skipped.double"}, names("--", "python", "-c", program))
	assert.Equal(t, []string{"__main__.<module>", "__main__.all", "own.double", "lib.double", "edited.double"},
		names("--include", "lib", "--exclude", "vendored", "--", "python", "-c", program))
	link := filepath.Join(elsewhere.folder, "link")
	require.NoError(t, os.Symlink(filepath.Join(p.folder, "vendored"), link))
	assert.Equal(t, "vendored/skipped.py", p.with("PYTHONPATH="+link).record("--", "python", "-c", "import skipped; skipped.double(1)").one(".double").File)
	assert.Contains(t, p.record("--", "python", "-c", "def f():\n    1 / 0\nf()").stderr, "> 2   1 / 0")

	assert.Contains(t, p.record("--", "pytest", "test_lib.py").stderr, "To see into what it called, add --include lib to the run.")
	assert.Contains(t, p.record("--", "python", "-c", "import lib; lib.double(1)").stderr, "the work ran out of scope; to see it, add --include lib")
	crash := p.record("--", "python", "-m", "app")
	assert.Equal(t, "ValueError: deep", crash.one("app.__main__.run").Error)
	assert.Contains(t, crash.stderr, "The error began in lib, which is out of scope. To see into it, add --include lib to the run.")
}

func TestPythonFindsWhatPipInstalledForEditing(t *testing.T) {
	t.Parallel()
	library := scratch(t, "src/edited/__init__.py", double, "pyproject.toml", "[project]\nname = 'edited'\nversion = '1'\n")
	p := scratch(t).python()
	require.Zero(t, p.plain("python", "-m", "venv", ".venv").code)
	p = p.pythonIn(filepath.Join(p.folder, ".venv"))
	if out := p.plain("pip", "install", "-q", "-e", library.folder); out.code != 0 {
		testenv.Need(t, fmt.Errorf("pip cannot build a package: %s", out.stderr))
	}
	assert.Equal(t, "4", p.record("--", "python", "-c", "import edited; edited.double(2)").one("edited.double").Result)
	assert.Empty(t, p.record("--", "pip", "--version").spans, "a virtual environment is no part of its project")
}

func TestPythonSourceAsUsersSaveIt(t *testing.T) {
	t.Parallel()
	const program = "#\ndef greet():\n    raise ValueError('caf\u00e9')\ngreet()\n"
	for name, text := range map[string]string{
		"plain.py": program, "windows.py": "\ufeff" + strings.ReplaceAll(program, "\n", "\r\n"), "mac.py": strings.ReplaceAll(program, "\n", "\r"),
		"latin.py": strings.Replace(strings.ReplaceAll(program, "\u00e9", "\xe9"), "#", "# -*- coding: latin-1 -*-", 1), "my scripts/n\u00e4me": program,
	} {
		r := scratch(t, name, text).python().record("--", "python", name)
		assert.Contains(t, firstSuspect(r.stderr), "greet  "+name+":2")
		assert.Contains(t, r.stderr, "  > 3   raise ValueError('caf\u00e9')\n", name)
	}
}

func TestPythonHowAProcessEnds(t *testing.T) {
	t.Parallel()
	p := scratch(t).python()
	for end, want := range map[string]struct {
		code    int
		outcome trace.Outcome
		message string
	}{
		"pass": {0, trace.Passed, ""}, "sys.exit(3)": {3, trace.Failed, "exit status 3"}, "os._exit(4)": {4, trace.Failed, "exit status 4"},
		"sys.exit('no input')": {1, trace.Failed, "no input"}, "{}['k']": {1, trace.Failed, "KeyError: 'k'"},
		"os.kill(os.getpid(), 9)": {137, trace.Unfinished, ""}, "os.execv('/bin/true', ['true'])": {0, trace.Unfinished, ""},
	} {
		r := p.record("--", "python", "-c", "import os, sys\n"+double+"def end():\n    double(4)\n    "+end+"\nend()")
		var message string
		if failures := r.Scenarios[0].Failures; failures != nil {
			message = failures[0].Message
		}
		assert.Equal(t, []any{want.code, want.outcome, want.message}, []any{r.code, r.Scenarios[0].Outcome, message}, end)
		assert.Equal(t, "8", r.one(".double").Result, end)
	}
	thread := p.record("--", "python", "-c", "import threading\n"+double+"threading.Thread(target=double, args=[None]).start()")
	assert.Zero(t, thread.code)
	assert.Contains(t, firstSuspect(thread.stderr), "double ")
}

func TestPythonLeavesNothingBehindAndNoSecretOfTheEnvironment(t *testing.T) {
	t.Parallel()
	temporary := t.TempDir()
	r := scratch(t).python().with("TMPDIR="+temporary, "API_TOKEN=tok-1234-canary").
		record("--", "python", "-c", "import os\n"+double+"double(os.environ['API_TOKEN']); double([dict(os.environ)])")
	require.Len(t, r.named(".double"), 2)
	r.hidden()
	left, err := os.ReadDir(temporary)
	require.NoError(t, err)
	assert.Empty(t, left)
}
