package e2e

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/internal/testenv"
	"github.com/rootline/rootline/trace"
)

// environment returns the folder of something that scripts/environment installs.
func environment(args ...string) (string, error) {
	cmd := exec.Command("../scripts/environment", args...)
	var problems strings.Builder
	cmd.Stderr = &problems
	folder, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("cannot install %v: %w: %s", args, err, problems.String())
	}
	return strings.TrimSpace(string(folder)), nil
}

func interpreter() string { return cmp.Or(os.Getenv("ROOTLINE_TEST_PYTHON"), "python3") }

var virtualEnvironment = sync.OnceValues(func() (string, error) {
	return environment(interpreter(), "../testdata/python/requirements.txt")
})

// python puts the interpreter under test on PATH, with the libraries that testdata uses.
func (p place) python() place {
	p.t.Helper()
	folder, err := virtualEnvironment()
	testenv.Need(p.t, err)
	return p.pythonIn(folder)
}

func (p place) pythonIn(folder string) place {
	p.inside = true
	return p.with("PATH="+filepath.Join(folder, "bin")+":"+os.Getenv("PATH"), "PYTHONDONTWRITEBYTECODE=1",
		"PYTEST_ADDOPTS=-q -p no:cacheprovider", "no_proxy=127.0.0.1,localhost")
}

// plain runs a command unrecorded. The shell finds it on the place's own PATH.
func (p place) plain(args ...string) output {
	p.t.Helper()
	return p.run(slices.Concat([]string{"sh", "-c", `exec "$@"`, "sh"}, args)...)
}

func (p place) pythonMinor() int {
	minor, err := strconv.Atoi(strings.TrimSpace(p.plain("python", "-c", "import sys; print(sys.version_info[1])").stdout))
	require.NoError(p.t, err)
	return minor
}

// node returns a span as the library has it.
func (r *recorded) node(s span) trace.Node {
	r.t.Helper()
	for _, scenario := range r.Scenarios {
		tree, err := r.Tree(scenario.ID)
		require.NoError(r.t, err)
		if n := tree.Node(trace.SpanID(s.ID)); n.Valid() {
			return n
		}
	}
	require.FailNow(r.t, "no such span")
	return trace.Node{}
}

func (r *recorded) ofKind(kind, scenario string) []span {
	return r.where(func(s span) bool { return s.Kind == kind && (scenario == "" || s.Scenario == scenario) })
}

// hidden checks that no output of a recording has a secret, all of which end so in testdata.
func (r *recorded) hidden() {
	r.t.Helper()
	require.NotContains(r.t, r.must(rootline, "export", r.path, "--format", "jsonl"), "canary")
	for _, f := range r.Functions() {
		if source := r.Source(f.ID); source != nil && f.Name != "__main__.<module>" {
			require.NotContains(r.t, strings.Join(source.Lines, "\n"), "hunter2-canary")
		}
	}
}
