package e2e

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rootline/rootline/internal/testenv"
	"github.com/rootline/rootline/trace"
)

// notes returns the texts of the notes of a kind.
func (r *recorded) notesOf(kind trace.NoteKind) (texts []string) {
	for _, note := range r.Notes {
		if note.Kind == kind {
			texts = append(texts, note.Text)
		}
	}
	return texts
}

// missed returns the programs that notes name as not recorded.
func (r *recorded) missed() (programs []string) {
	for _, text := range r.notesOf(trace.Missed) {
		program, _, _ := strings.Cut(text, " was not recorded")
		programs = append(programs, program)
	}
	return slices.Compact(slices.Sorted(slices.Values(programs)))
}

// withAndWithoutGate runs a test with the transport that holds each program at its start, and with the one that cannot.
func withAndWithoutGate(t *testing.T, test func(t *testing.T, transport string)) {
	t.Parallel()
	for _, transport := range []string{"auto", "spool"} {
		t.Run(transport, func(t *testing.T) {
			t.Parallel()
			test(t, transport)
		})
	}
}

// lingers keeps a script's child alive for long enough to be found on a busy machine.
const lingers = "import time\ntime.sleep(0.1)\n"

func TestChildrenOfAScriptAreNamedIfUnrecorded(t *testing.T) {
	withAndWithoutGate(t, func(t *testing.T, transport string) {
		p := scratch(t, "replaced.py", lingers, "isolated.py", lingers, "cleared.py", lingers, "shop/__init__.py", lingers,
			"shop/__main__.py", "", "hidden/sitecustomize.py", "", "shadowed.py", lingers, "test_it.py", "def test_it(): pass\n",
			"report.pl", "select undef, undef, undef, 0.1;\n", "Main.java", "class Main { public static void main(String[] a) {} }\n",
			"all.sh", `set -e
PYTHONPATH=. python replaced.py &
python -uI isolated.py &
env -i "$(command -v python)" -B cleared.py &
python -E -m shop &
python -S -c 'import os, shop' &
PYTHONPATH=hidden:$PYTHONPATH python shadowed.py &
PYTHONPATH=. pytest &
perl -w report.pl &
JAVA_TOOL_OPTIONS= java Main.java &
wait
`).java(11).python()
		assert.ElementsMatch(t, []string{
			"python replaced.py", "python isolated.py", "python cleared.py", "python -m shop", "python -c, which imports shop,",
			"python shadowed.py", "python pytest", "perl report.pl", "java Main.java",
		}, p.record("--transport", transport, "--", "sh", "all.sh").missed())
	})
}

func TestChildrenThatAreRecordedOrAreToolsGetNoNote(t *testing.T) {
	withAndWithoutGate(t, func(t *testing.T, transport string) {
		p := scratch(t, "app.py", `import multiprocessing, os, subprocess
if __name__ == "__main__":
    for method in "fork", "spawn":
        child = multiprocessing.get_context(method).Process(target=os.getpid)
        child.start()
        child.join()
    subprocess.run("git --version | cat", shell=True, preexec_fn=os.getpid)
`, "plumbing.sh", "#!/bin/sh\nsleep 0.05\n", "Main.java", "class Main { public static void main(String[] a) {} }\n",
			"all.sh", `set -e
PYTHONPATH=src:$PYTHONPATH python app.py
./plumbing.sh
python -I -c 'import sys, time; time.sleep(0.05)'
PYTHONPATH= python -m pip --version
python -I -m py_compile app.py
perl -ne 'print' app.py
JAVA_TOOL_OPTIONS= java -version
JAVA_TOOL_OPTIONS= javac Main.java
java Main
`).java(8).python()
		r := p.record("--transport", transport, "--", "sh", "all.sh")
		assert.Zero(t, r.code, r.stderr)
		assert.Empty(t, r.notesOf(trace.Missed))
	})
}

func TestChildrenOfEachRuntimeAreNamedHoweverShort(t *testing.T) {
	t.Parallel()
	_, err := exec.LookPath("gcc")
	testenv.Need(t, err)
	p := scratch(t, "go.mod", "module example.com/shop\n\ngo 1.23\n", "tool/main.go", "package main\n\nfunc main() {}\n",
		"native.c", "int main(void) { return 0; }\n",
		"parent.py", "import pathlib, subprocess\nsubprocess.run([pathlib.Path('../of-python')], cwd='tool')\nsubprocess.run('./native')\n",
		"Parent.java", `class Parent { public static void main(String[] a) throws Exception { new ProcessBuilder("./of-java").start().waitFor(); } }`,
		"parent/main.go", "package main\n\nimport \"os/exec\"\n\nfunc main() { _ = exec.Command(\"./of-go\").Run() }\n",
	).java(8).python()
	p.ok("sh", "-ec", "go build -o of-go ./tool; cp of-go of-python; cp of-go of-java; gcc -o native native.c; javac Parent.java")
	r := p.record("--transport", "spool", "--", "sh", "-ec", "python parent.py; java Parent; go run ./parent")
	assert.Zero(t, r.code, r.stderr)
	assert.Equal(t, []string{"native", "of-go", "of-java", "of-python"}, r.missed())
	assert.Contains(t, r.stderr, "Found nothing wrong in what was recorded")
}
