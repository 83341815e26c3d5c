package e2e

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/trace"
)

// recordFaulty is as record, for a run in which a hook is meant to fail.
func (p place) recordFaulty(command ...string) *recorded {
	path := filepath.Join(p.t.TempDir(), "run.rootline")
	r := &recorded{place: p, path: path, output: p.run(append([]string{rootline, "run", "--out", path, "--"}, command...)...)}
	require.Zero(p.t, r.code, r.stderr)
	var err error
	r.Recording, err = trace.Open(path)
	require.NoError(p.t, err)
	p.t.Cleanup(func() { r.Close() })
	return r
}

func TestProbeErrorsInPythonAreNotedAndOutlived(t *testing.T) {
	t.Parallel()
	r := scratch(t, "app.py", `
import logging, sys, unittest
def replace(module, name):
    vars(sys.modules["_rootline." + module])[name] = None
class T(unittest.TestCase):
    def test_1(self):
        replace("logs", "native")
        logging.error("lost")
    def test_2(self):
        replace("unittests", "_is_skip")
        self.fail()
    def test_3(self): pass
unittest.main(exit=False)
`).python().recordFaulty("python", "app.py")
	assert.Equal(t, map[string]string{"T.test_1": "passed", "T.test_2": "unknown", "T.test_3": "passed"}, r.attempts())
	assert.Regexp(t, `^\[the probe's hook logs\.\S+ failed .* effects may be missing\]$`, r.notesOf(trace.Unrecorded))
	assert.Regexp(t, `^\[the probe's hook unittests\.\S+ failed .* calls or tests may be missing\]$`, r.notesOf(trace.Gap))
	assert.NotContains(t, r.stderr, "Found nothing wrong")
}

func TestProbeErrorsOfAnUnknownLibraryVersionAreNoted(t *testing.T) {
	t.Parallel()
	r := scratch(t, "site-packages/pymysql/__init__.py", "", "site-packages/pymysql/cursors.py", "class Cursor:\n    def run(self): pass\n",
		"app.py", "import sys\nsys.path.insert(0, 'site-packages')\nimport pymysql.cursors\n").python().recordFaulty("python", "app.py")
	assert.Equal(t, []string{"tests or effects may be missing, since this version of pymysql.cursors cannot be watched"}, r.notesOf(trace.Unrecorded))
}
