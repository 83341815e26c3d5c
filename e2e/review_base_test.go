package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// committed makes the place a repository with one commit.
func (p place) committed() place {
	p.t.Helper()
	needProgram(p.t, "git")
	p.git("init", "--quiet", "--initial-branch", "main")
	p.git("add", ".")
	p.git("commit", "--quiet", "-m", "Begin")
	return p
}

// installer does what an editable install does: it points the environment at the folder that it runs in. It also writes to
// node_modules, and to the folders that it is given.
const installer = `import os, pathlib, sys, sysconfig

here = os.getcwd()
pathlib.Path(sysconfig.get_path("purelib"), "shop.pth").write_text(here + "/src")
pathlib.Path("node_modules/installed").write_text(here)
for folder in sys.argv[1:]:
    pathlib.Path(folder, "shop.pth").write_text(here)
`

func TestReviewLeavesInstalledPackagesAlone(t *testing.T) {
	const (
		confine = `echo 0 > /proc/sys/user/max_user_namespaces && exec setpriv --bounding-set -all --inh-caps -all "$@"`
		shop    = "import sqlite3\n\n\ndef sell():\n    sqlite3.connect(':memory:').execute('SELECT ?', (100,))\n"
	)
	needProgram(t, "unshare")
	needProgram(t, "setpriv")
	noOverlay := []string{"unshare", "-Ur", "sh", "-c", confine, "sh"}
	for name, c := range map[string]struct {
		prefix []string
		// outside puts the virtual environment outside the checkout, and shared has the command install for the whole user too.
		outside, shared bool
		refused         bool
	}{
		"with an overlay":                    {outside: true, shared: true},
		"with a copy":                        {prefix: noOverlay},
		"with a copy of an outside one":      {prefix: noOverlay, outside: true},
		"where nothing can protect the user": {prefix: noOverlay, shared: true, refused: true},
	} {
		t.Run(name, func(t *testing.T) {
			user := t.TempDir()
			p := scratch(t, ".gitignore", ".venv\nnode_modules\n", "src/shop.py", shop, "install.py", installer,
				"check.py", "import shop\n\nshop.sell()\n", "node_modules/installed", "").python().committed().with("PYTHONUSERBASE=" + user)
			environment, userPackages := filepath.Join(p.folder, ".venv"), filepath.Join(user, "lib/python3/site-packages")
			if c.outside {
				environment = filepath.Join(t.TempDir(), "shop")
			}
			p.ok("python", "-m", "venv", "--without-pip", environment)
			require.NoError(t, os.MkdirAll(userPackages, 0o755))
			p = p.with("PATH=" + environment + "/bin:" + os.Getenv("PATH"))
			p.rewrite("src/shop.py", "100", "900")
			command := "python install.py && python check.py"
			if c.shared {
				command = "python install.py " + userPackages + " && python check.py"
			}

			out := p.run(slices.Concat(c.prefix, []string{rootline, "review", "--transport", "spool", "--", "sh", "-c", command})...)
			if c.refused {
				assert.Equal(t, 2, out.code)
				assert.Contains(t, out.stderr, "the base was not run: the command installs into "+userPackages)
			} else {
				assert.Equal(t, 1, out.code, out.stderr)
				assert.Contains(t, out.stdout, "was 100, now 900", out.stderr)
			}
			assert.Equal(t, p.folder+"/src/shop.py\n", p.ok("python", "-c", "import shop; print(shop.__file__)"))
			assert.Equal(t, p.folder, p.must("cat", "node_modules/installed"))
			if c.shared {
				assert.Equal(t, p.folder, p.must("cat", filepath.Join(userPackages, "shop.pth")))
			}
		})
	}
}

func TestReviewWithASubmodule(t *testing.T) {
	const test = `import subprocess, unittest

from lib import rates


class Shop(unittest.TestCase):
    def test_rate(self):
        self.assertEqual(rates.rate(), 10)

    def test_version(self):
        subprocess.check_output(["git", "status", "--porcelain"])
`
	library := scratch(t, "rates.py", "def rate():\n    return 10\n").committed()
	p := scratch(t, "test_shop.py", test).python().committed()
	p.git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", library.folder, "lib")
	p.git("commit", "--quiet", "-m", "Add the rates")
	review := []string{"review", "--transport", "spool", "--", "python", "-m", "unittest"}

	p.rewrite("lib/rates.py", "10", "10  # per cent")
	p.compare(review...).assertNoChange(t)

	p.rewrite("lib/rates.py", "10", "20")
	status := p.git("submodule", "foreach", "git status --porcelain && git worktree list")
	c := p.compare(review...)
	require.Len(t, c.Outcomes, 1, c.printed)
	assert.Equal(t, "passed failed", c.Outcomes[0].Old+" "+c.Outcomes[0].New, "the base has the submodule's own commit")
	assert.Equal(t, status, p.git("submodule", "foreach", "git status --porcelain && git worktree list"))
}

func TestReviewRunsNewTestsOnTheBase(t *testing.T) {
	goTest := func(name, condition string) string {
		return "package fees\n\nimport \"testing\"\n\nfunc Test" + name + "(t *testing.T) {\n\tif " + condition + " {\n\t\tt.Fatal()\n\t}\n}\n"
	}
	pythonTest := func(name, imported, check string) string {
		return "from fees import " + imported + "\n\n\ndef test_" + name + "():\n    assert " + check + "\n"
	}
	for language, c := range map[string]struct {
		files                 []string
		command               []string
		source, added         string
		fitting, needsNewCode [2]string
	}{
		"go": {
			files: []string{
				"go.mod", "module example.com/fees\n\ngo 1.22\n", "double_test.go", goTest("Double", "Double(2) != 4"),
				"fees.go", "package fees\n\nfunc Double(n int) int { return 2 * n }\n\nfunc Fee(kg int) int { return 100 * kg }\n\nfunc Tax() int { return 7 }\n",
			},
			command: []string{"--", "go", "test", "-vet=off", "."},
			source:  "fees.go", added: "19 }\n\nfunc Gross() int { return 1 + Tax()",
			fitting: [2]string{"fee_test.go", goTest("Fee", "Fee(1) != 900")}, needsNewCode: [2]string{"gross_test.go", goTest("Gross", "Gross() != 20")},
		},
		"python": {
			files: []string{
				"test_double.py", pythonTest("double", "Double", "Double(2) == 4"),
				"fees.py", "def Double(n):\n    return 2 * n\n\n\ndef Fee(kg):\n    return 100 * kg\n\n\ndef Tax():\n    return 7\n",
			},
			command: []string{"--", "pytest"},
			source:  "fees.py", added: "19\n\n\ndef Gross():\n    return 1 + Tax()",
			fitting:      [2]string{"test_fee.py", pythonTest("fee", "Fee", "Fee(1) == 900")},
			needsNewCode: [2]string{"test_gross.py", pythonTest("gross", "Gross", "Gross() == 20")},
		},
	} {
		t.Run(language, func(t *testing.T) {
			p := scratch(t, c.files...).python().committed()
			p.rewrite(c.source, "100", "900", "7", c.added)
			p.write(c.fitting[0], c.fitting[1])
			p.write(c.needsNewCode[0], c.needsNewCode[1])

			got := p.compare(slices.Concat([]string{"review", "--transport", "spool"}, c.command)...)
			assert.False(t, got.Held)
			var outcomes []string
			for _, o := range got.Outcomes {
				outcomes = append(outcomes, strings.ToLower(strings.ReplaceAll(o.Scenario, "_", ""))+" "+o.Old+">"+o.New)
			}
			assert.ElementsMatch(t, []string{"testfee failed>passed", "testgross >passed"}, outcomes, got.printed)
			var document struct{ Uncompared []struct{ Text string } }
			require.NoError(t, json.Unmarshal([]byte(got.printed), &document))
			require.Len(t, document.Uncompared, 1, got.printed)
			assert.Regexp(t, `Tax \(fees\.\w+:\d+\) changed, and no scenario ran it on both sides`, document.Uncompared[0].Text)
			assert.Contains(t, strings.Join(got.Limits, "\n"), "do not compile, import or run there: "+c.needsNewCode[0])
		})
	}
}

func TestReviewOfAChangeThatNeverRan(t *testing.T) {
	p, _ := till(t)
	p.rewrite(tillPath, "-cents", "cents")
	c := p.compare("review", "--transport", "spool", "--", "sh", "-c", "python app/main.py && false")
	assert.False(t, c.Held)
	assert.Equal(t, []struct{ Function string }{{"refund"}}, c.NotRun)
	assert.Contains(t, c.printed, "the command fails on both sides")
}

func TestACheckoutThatGitRefusesIsNoted(t *testing.T) {
	// Git's own tests use this variable to make it take a checkout for another user's.
	p := scratch(t, "shop.py", "def total():\n    return 1\n\n\ntotal()\n").python().committed().
		with("GIT_TEST_ASSUME_DIFFERENT_OWNER=1", "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_SYSTEM="+os.DevNull)
	const says = "git refuses the checkout because another user owns it"
	assert.Contains(t, p.record("--transport", "spool", "--", "python", "shop.py").stderr, says)
	expectOneMessage(t, p.run(rootline, "review", "--", "python", "shop.py"), 2, says)
}
