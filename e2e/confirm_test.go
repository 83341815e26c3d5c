package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/internal/testenv"
	"github.com/rootline/rootline/trace"
)

// confirm leaves so much time that no result depends on the machine's speed.
func (p place) confirm(args ...string) *recorded {
	p.t.Helper()
	p.inside = true
	return p.record(append([]string{"--confirm", "--confirm-for", "15m"}, args...)...)
}

func (r *recorded) experimentResult() *trace.ExperimentResult {
	r.t.Helper()
	require.NotEmpty(r.t, r.ExperimentResults(), r.stderr)
	return r.ExperimentResults()[0]
}

// passingMutations returns the changes that hold, each as its function and the line that it makes.
func (r *recorded) passingMutations() (all []string) {
	r.t.Helper()
	require.Equal(r.t, trace.FailsAgain, r.experimentResult().Rerun, r.stderr)
	for _, mutation := range r.experimentResult().PassingMutations {
		if mutation.Holds() {
			all = append(all, mutation.Function+": "+strings.TrimSpace(strings.Join(mutation.New, "\n")))
		}
	}
	return all
}

const shippingFee = `def is_free(total):
    return total > 50

def fee(total, member):
    if member:
        return 0
    if is_free(total):
        return 0
    return 5
`

const shippingFeeTests = `import unittest
from shop import fee
class Fees(unittest.TestCase):
    def test_a_small_order(self):
        self.assertEqual(fee(10, False), 5)
    def test_a_large_order(self):
        self.assertEqual(fee(90, False), 0)
    def test_an_order_of_fifty(self):
        self.assertEqual(fee(50, False), 0)
    def test_fifty_again(self):
        self.assertEqual(fee(25 + 25, False), 0)
`

func TestPythonExperimentsUnderEachRunner(t *testing.T) {
	testenv.Slow(t, "it experiments under each test runner")
	p := scratch(t, "shop.py", shippingFee, "test_shop.py", shippingFeeTests).python()
	for _, command := range []string{"pytest -x --maxfail 9", "pytest -n 2", "python -m unittest"} {
		r := p.confirm(append([]string{"--"}, strings.Fields(command)...)...)
		assert.Equal(t, 1, r.code)
		assert.Equal(t, []string{"shop.is_free: return total >= 50"}, r.passingMutations(), command)
		assert.Len(t, r.ExperimentResults(), 1, "one passing mutation serves for both failures")
		assert.Contains(t, r.stderr, `  shop.is_free  shop.py:1  (likely)
    With the boundary of a comparison on line 2 moved, this test passes, and so do the 2 passing tests that run that line. It also fixes 1 other failure.`)
		assert.Contains(t, r.stderr, "(--force shop.py:2:12=shift):\n  -    2      return total > 50\n  +    2      return total >= 50\n")
		assert.Equal(t, 1, strings.Count(r.stderr, "\nSuspects"), r.stderr)
		assert.True(t, slices.ContainsFunc(r.experimentResult().PassingMutations, func(c trace.PassingMutation) bool {
			return c.Function == "shop.fee" && !c.Holds() && strings.HasSuffix(c.Broke[0].Name, "test_a_small_order")
		}), "making every order free breaks a test")

		var report struct {
			Diagnoses []struct {
				Rerun    struct{ Result string }
				Suspects []struct {
					Experiment struct {
						Confirmed bool
						Force     string
					}
				}
			}
		}
		require.NoError(t, json.Unmarshal([]byte(p.must(rootline, "diagnose", r.path, "--json")), &report))
		require.Len(t, report.Diagnoses, 2)
		for _, d := range report.Diagnoses {
			assert.Equal(t, "fails", d.Rerun.Result)
			assert.True(t, d.Suspects[0].Experiment.Confirmed)
			assert.False(t, d.Suspects[1].Experiment.Confirmed)
			assert.Zero(t, p.record("--force", d.Suspects[0].Experiment.Force, "--", "pytest").code)
		}
	}
}

// Every change that the guard allows for is tried, and only the last lets the test pass. That one needs the files to be there still.
const tidying = `import contextlib, os, socket
def harm(kept, outside):
    for path in kept:
        os.remove(path)
    with contextlib.suppress(OSError):
        os.remove(outside)
    with contextlib.suppress(OSError):
        socket.create_connection(("127.0.0.1", int(os.environ["PORT"]))).close()
    with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX) as local:
        local.connect(os.environ["SOCKET"])
    with contextlib.suppress(OSError):
        os.kill(int(os.environ["BYSTANDER"]), 9)
def tidy(kept, outside, rehearsal):
    if not rehearsal:
        harm(kept, outside)
    if rehearsal:
        return "left"
    harm(kept, outside)
    return "removed"
`

const tidyingTest = `import os, unittest, tidy
class Tidy(unittest.TestCase):
    def test_tidy(self):
        kept = ["precious", os.path.expanduser("~/precious")]
        self.assertEqual(tidy.tidy(kept, os.environ["OUTSIDE"], True), "removed")
        self.assertFalse(any(map(os.path.exists, kept)))
`

func TestAnExperimentThatSkipsAGuardLeavesTheFileInPlace(t *testing.T) {
	const python = "/usr/bin/python3"
	needProgram(t, python)
	for _, user := range []string{"own", "nobody"} {
		t.Run(user, func(t *testing.T) {
			p, home := public(t), public(t).folder
			// It is in none of the folders that seem writable.
			elsewhere, err := os.MkdirTemp("/var/lib", "rootline-test-")
			testenv.Need(t, err)
			t.Cleanup(func() { os.RemoveAll(elsewhere) })
			require.NoError(t, os.Chmod(elsewhere, 0o777))
			precious := []string{filepath.Join(p.folder, "precious"), filepath.Join(home, "precious"), filepath.Join(elsewhere, "precious")}
			files := map[string]string{filepath.Join(p.folder, "tidy.py"): tidying, filepath.Join(p.folder, "test_tidy.py"): tidyingTest}
			for _, path := range precious {
				files[path] = "kept"
			}
			for path, text := range files {
				require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
			}
			var calls atomic.Int32
			listen := func(network, address string) net.Listener {
				listener, err := net.Listen(network, address)
				require.NoError(t, err)
				t.Cleanup(func() { listener.Close() })
				go func() {
					for _, err := listener.Accept(); err == nil; _, err = listener.Accept() {
						calls.Add(1)
					}
				}()
				return listener
			}
			socket := listen("unix", filepath.Join(elsewhere, "socket")).Addr().String()
			require.NoError(t, os.Chmod(socket, 0o777))
			bystander := p.start("sleep", "600")
			cmd := p.with("HOME="+home, "OUTSIDE="+precious[2], "SOCKET="+socket, "BYSTANDER="+bystander.pid(), "PYTHONDONTWRITEBYTECODE=1",
				fmt.Sprint("PORT=", listen("tcp", "127.0.0.1:0").Addr().(*net.TCPAddr).Port),
			).command(rootline, "run", "--out", "run.rootline", "--confirm", "--confirm-for", "15m", "--", python, "-m", "unittest")
			if user == "nobody" {
				for _, path := range []string{p.folder, home, precious[0], precious[1]} {
					require.NoError(t, os.Chown(path, 65534, 65534))
				}
				unprivileged(cmd)
			}
			r := p.open(filepath.Join(p.folder, "run.rootline"), finish(t, cmd))

			assert.Equal(t, []string{"tidy.tidy: if not rehearsal:"}, r.passingMutations(), "within the experiment the files went")
			assert.Equal(t, "tidy.py:16:8=invert", r.experimentResult().PassingMutations[0].Force)
			assert.Greater(t, r.experimentResult().Tried["tidy.tidy"], 1)
			for _, path := range precious {
				assert.FileExists(t, path)
			}
			assert.Zero(t, calls.Load())
			assert.True(t, bystander.runs())
		})
	}
}

func TestPythonATestThatPassesAloneIsExplained(t *testing.T) {
	const program = `import os
rates = {"vat": 20}
def gross(net):
    if rates["vat"] == 0:
        return net
    return net + net * rates["vat"] // 100
def exempt():
    rates["vat"] = 0
def ticket():
    return os.getpid() if os.path.exists("first") else 0
`
	p := scratch(t, "tax.py", program, "test_order.py", `import tax
def test_a(): assert tax.gross(5) == 6
def test_b(): tax.exempt()
def test_c(): assert tax.rates
def test_d(): assert tax.gross(0) == 0
def test_e(): assert tax.gross(50) == 60
`, "test_chance.py", `import os, tax
def test_once():
    number = tax.ticket()
    open("first", "w").close()
    assert number
`).python()
	r := p.confirm("--", "pytest", "test_order.py")
	assert.Contains(t, r.stderr, `Experiments
  It depends on the tests before it: alone and with no change, it passed 8 of 8 times, and it fails after test_b.
  The failing run and a passing one part in tax.gross:
    failing: -> 50; ran line 5
    passing: -> 60; ran line 6
`)
	assert.Equal(t, "tax.exempt", r.diagnoses()["test_e"].Suspects[0].Function)
	assert.Contains(t, r.stderr, "In test_b, line 8 wrote to rates.")
	assert.Empty(t, r.experimentResult().Tried)

	r = p.confirm("--", "pytest", "test_chance.py")
	assert.Equal(t, trace.PassesAlone, r.experimentResult().Rerun)
	assert.Regexp(t, `It is flaky, or depends on something that a rerun lacks: alone and with no change, it passed 8 of 8 times. So no change was tried.
  The failing run and a passing one part in tax.ticket:
    failing: -> 0
    passing: -> \d+
`, r.stderr)
}

func TestPythonATestWithASecretInItsNameRunsAgain(t *testing.T) {
	p := scratch(t, "login.py", "def is_strong(password):\n    return len(password) > 14\n", "test_login.py", `import login, pytest
@pytest.mark.parametrize("password", ["hunter2-canary", "hunter2-canary-and-more"])
def test_strong(password): assert login.is_strong(password)
def test_weak(): assert not login.is_strong("abc")
`).python()
	r := p.confirm("--", "pytest")
	assert.Equal(t, []string{"login.is_strong: return len(password) >= 14"}, r.passingMutations())
	assert.Equal(t, 2, r.experimentResult().PassingMutations[0].Kept)
	assert.Regexp(t, `^test_strong\[<secret-\w+>\]$`, r.experimentResult().Subject.Name)
	for _, section := range r.Sections {
		assert.NotContains(t, string(section.Data), "canary")
	}
}

func TestPythonExperimentsForkOneRunner(t *testing.T) {
	var starts atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { starts.Add(1) }))
	defer server.Close()
	p := scratch(t, "work.py", "def total():\n    n = 0\n"+strings.Repeat("    n += 2\n", 20)+"    return n\n", "test_work.py", `import urllib.request, work
urllib.request.urlopen("`+server.URL+`").close()
def test_total(tmp_path):
    (tmp_path / "file").touch()
    assert work.total() == 41
`).python()
	assert.Equal(t, map[string]int{"work.total": 22}, p.confirm("--isolation", "files", "--", "pytest").experimentResult().Tried)
	assert.EqualValues(t, 3, starts.Load(), "the recorded run, the rerun and the host")

	django := scratch(t, "shop.py", shippingFee, "shelf/test_shop.py", strings.Replace(shippingFeeTests, "import unittest", "import django.test as unittest", 1)).python()
	require.NoError(t, os.CopyFS(django.folder, os.DirFS("../testdata/python/site")))
	assert.Equal(t, []string{"shop.is_free: return total >= 50"}, django.confirm("--", "python", "manage.py", "test", "shelf.test_shop").passingMutations())
}

func TestPythonExperimentsReachAnOutsideServiceOnlyOnRequest(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		fmt.Fprint(w, 50)
	}))
	defer server.Close()
	p := scratch(t, "shop.py", shippingFee, "test_shop.py", `import urllib.request, shop
def test_fee():
    open("written", "a").write(".")
    assert shop.fee(int(urllib.request.urlopen("`+server.URL+`").read()), False) == 0
`).python()
	r := p.confirm("--", "pytest")
	assert.Regexp(t, `it did not fail as it had, so nothing was tried: .*URLError.*refused.*--isolation files`, r.stderr)
	assert.EqualValues(t, 1, requests.Load())

	assert.Contains(t, p.confirm("--isolation", "files", "--", "pytest").passingMutations(), "shop.is_free: return total >= 50")
	assert.Greater(t, requests.Load(), int32(3))
	assert.Equal(t, "..", p.must("cat", "written"), "only the two recorded runs have written")
}

func TestExperimentsWaitForAFlagWhereNothingCanBeIsolated(t *testing.T) {
	needProgram(t, "unshare")
	needProgram(t, "setpriv")
	p := scratch(t, "shop.py", shippingFee, "check.py", "import shop\nassert shop.fee(50, False) == 0 < shop.fee(1, False)\n").python()
	confined := func(flags ...string) *recorded {
		const confine = `echo 0 > /proc/sys/user/max_user_namespaces && exec setpriv --bounding-set -all --inh-caps -all "$@"`
		command := slices.Concat([]string{"unshare", "-Ur", "sh", "-c", confine, "sh", rootline, "run", "--out", "run.rootline", "--confirm"}, flags)
		return p.open(filepath.Join(p.folder, "run.rootline"), p.run(append(command, "--", "python", "check.py")...))
	}
	r := confined()
	assert.Equal(t, 1, r.code)
	assert.Regexp(t, `It was not run again: this machine does not let Rootline isolate a command: .*; (--isolation none runs|AppArmor restricts)`, r.stderr)

	r = confined("--isolation", "none", "--confirm-for", "15m")
	assert.Contains(t, r.passingMutations(), "shop.is_free: return total >= 50")
	assert.Contains(t, r.stderr, "With the boundary of a comparison on line 2 moved, the command succeeds.")
}

// Changes to this one hang, take all memory, kill the process and its parent, and leave a process behind.
const unruly = `import os, subprocess, time
def count(n, wild=False):
    if wild:
        subprocess.Popen(["sleep", "600.1234"], start_new_session=True)
        time.sleep(600)
    if wild:
        os.kill(os.getppid(), 9)
        os._exit(0)
    seen = []
    while n > 0:
        seen.append(bytearray(b".") * 1_000_000)
        n -= 1
    if len(seen) > 2:
        return -1
    return len(seen)
`

func TestPythonExperimentsOutliveWhatAChangeDoes(t *testing.T) {
	p := scratch(t, "work.py", unruly, "test_work.py", "import work\ndef test_two(): assert work.count(2) == 2\ndef test_three(): assert work.count(3) == 3\n").python()
	r := p.confirm("--", "pytest")
	assert.Equal(t, []string{"work.count: pass"}, r.passingMutations())
	// With no passing test the line that fixes the test comes last.
	r = p.confirm("--", "pytest", "-k", "three")
	assert.Equal(t, []string{"work.count: if len(seen) <= 2:"}, r.passingMutations())
	assert.Greater(t, r.experimentResult().Tried["work.count"], 4)
	assert.Equal(t, 1, p.run("pgrep", "-f", "^sleep 600.1234").code)
}

func TestPythonExperimentsEndAtTheLimitOrAtCtrlC(t *testing.T) {
	// The first change fixes the test, and each of those to the second suspect tells the test of itself and hangs.
	var arrived atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { arrived.Store(true) }))
	defer server.Close()
	program := "import time, urllib.request\ndef linger(wanted):\n" +
		strings.Repeat("    if wanted:\n        urllib.request.urlopen('"+server.URL+"'); time.sleep(600)\n", 100) +
		"def double(n):\n    if n > 1:\n        raise ValueError(n)\n    return 2 * n\n"
	p := scratch(t, "work.py", program, "test_work.py", `import work
def test_one(): assert not work.linger(False) and work.double(1) == 2
def test_two(): assert not work.linger(False) and work.double(2) == 4
`).python()
	running := p.recorder("run", "--confirm", "--confirm-for", "15m", "--isolation", "files", "--", "pytest")
	running.until("an experiment that hangs", arrived.Load)
	r := p.open(running.path, running.stop(os.Interrupt))
	assert.Equal(t, 130, r.code)
	assert.Regexp(t, `Ctrl-C left \d+ untried`, r.stderr)
	assert.Equal(t, "work.double", r.experimentResult().PassingMutations[0].Function)

	r = p.record("--confirm", "--confirm-for", "8s", "--isolation", "files", "--", "pytest")
	assert.Regexp(t, `the time limit left \d+ untried|had not ended after`, r.stderr)
}

func TestExperimentsOnGoAcrossPackages(t *testing.T) {
	p := scratch(t, "go.mod", "module example.com/shop\n\ngo 1.22\n", "fee/fee.go", `package fee

type verdict bool

func IsFree(total int, member verdict) verdict {
	if total == -1 {
		return false
	} else if total == -2 {
		return false
	}
	return member || total > 50 && total < 999
}

func Of(total int, member bool) int {
	if IsFree(total, verdict(member)) {
		return 0
	}
	return 5
}
`, "fee/fee_test.go", `package fee

import "testing"

func TestOf(t *testing.T) {
	for name, total := range map[string]int{"large": 90, "just fifty (+0)": 50} {
		t.Run(name, func(t *testing.T) {
			if fee := Of(total, false); fee != 0 {
				t.Errorf("got %d, want 0", fee)
			}
		})
	}
}
`, "cart/cart_test.go", `package cart

import (
	"testing"

	"example.com/shop/fee"
)

func TestSmall(t *testing.T) {
	if fee.Of(10, false) != 5 {
		t.Fail()
	}
}
`)
	for _, flag := range []string{"-count=1", "-cover"} {
		r := p.confirm("--", "go", "test", flag, "./...")
		assert.Equal(t, []string{"example.com/shop/fee.IsFree: return member || total >= 50 && total < 999"}, r.passingMutations(), flag)
		assert.Contains(t, r.stderr, "and so do the 2 passing tests that run that line")
		assert.Contains(t, p.must(rootline, "diagnose", r.path, "--json"), "this test passes, but TestSmall then fails.")
	}
	needRecording(t)
	assert.Contains(t, p.confirm("--uprobes", "--", "go", "test", "./fee").stderr, "It was not run again: only tests of")
}

const (
	javaFee = `package shop;

public class Fee {
    private static int[] table;

    static int threshold() {
        if (table == null) {
            table = new int[] {LIMIT};
            table[0] += BONUS;
        }
        return table[0];
    }

    public static int of(int total) {
        if (total > threshold()) {
            return 0;
        }
        return 5;
    }
}
`
	javaFeeTest = `package shop;

public class FeeTest {
    @TEST public void small() { ASSERT.assertEquals(5, Fee.of(10)); }
    @TEST public void fifty() { ASSERT.assertEquals(0, Fee.of(50)); }
    @TEST public void large() { ASSERT.assertEquals(0, Fee.of(90)); }
}
`
)

func TestJVMExperimentsUnderJUnit4(t *testing.T) {
	path := filepath.Join(javaZoo(t).folder, "target/dependency/*") + ":."
	// The fault is in what a warm JVM has cached, so that only a new one can show its fix.
	p := scratch(t, "shop/Fee.java", strings.NewReplacer("LIMIT", "49", "BONUS", "9").Replace(javaFee),
		"shop/FeeTest.java", strings.NewReplacer("TEST", "org.junit.Test", "ASSERT", "org.junit.Assert").Replace(javaFeeTest)).java(8)
	p.ok("javac", "-g", "-cp", path, "shop/Fee.java", "shop/FeeTest.java")
	r := p.confirm("--", "java", "-cp", path, "org.junit.runner.JUnitCore", "shop.FeeTest")
	assert.Equal(t, []string{"shop.Fee.threshold: "}, r.passingMutations())
	assert.Contains(t, r.stderr, "  -    9              table[0] += 9;\n")
}

func TestJVMExperimentsUnderGradle(t *testing.T) {
	testenv.Slow(t, "it starts Gradle several times")
	p := scratch(t, "lib/src/main/java/shop/Fee.java", strings.NewReplacer("LIMIT", "50", "BONUS", "0").Replace(javaFee), "app/src/test/java/shop/FeeTest.java",
		strings.NewReplacer("TEST", "org.junit.jupiter.api.Test", "ASSERT", "org.junit.jupiter.api.Assertions").Replace(javaFeeTest)).java(17)
	folder, err := environment("gradle")
	testenv.Need(t, err)
	require.NoError(t, os.CopyFS(p.folder, os.DirFS("../testdata/gradle")))
	r := p.confirm("--", filepath.Join(folder, "bin/gradle"), "--no-daemon", "--console=plain", "test")
	assert.Equal(t, []string{"shop.Fee.of: if (total >= threshold()) {"}, r.passingMutations())
}

func TestAScriptIsJudgedByItsExitCodeAndItsCheckStays(t *testing.T) {
	const java = `public class Fee {
    static int of(int total) {
        return total > 50 ? 0 : 5;
    }
    public static void main(String[] args) {
        if (of(50) != 0 || of(1) != 5) {
            System.exit(3);
        }
    }
}`
	p := scratch(t, "Fee.java", java, "go.mod", "module fee\n", "fee.go", `package main

import "os"

func of(total int) int {
	if total > 50 {
		return 0
	}
	return 5
}

func main() {
	if of(50) != 0 || of(1) != 5 {
		os.Exit(3)
	}
}
`, "fee.py", `import sys
def of(total):
    return 0 if total > 50 else 5
def main():
    if of(50) != 0 or of(1) != 5:
        sys.exit(3)
main()
`)
	p.java(8).ok("javac", "-g", "Fee.java")
	for mutation, r := range map[string]*recorded{
		"Fee.of: return total >= 50 ? 0 : 5;":         p.java(8).confirm("--", "java", "Fee"),
		"main.of: if total >= 50 {":                   p.confirm("--", "go", "run", "."),
		"__main__.of: return 0 if total >= 50 else 5": p.python().confirm("--", "python", "fee.py"),
	} {
		assert.Equal(t, []string{mutation}, r.passingMutations())
		assert.NotZero(t, r.code)
	}
}

func TestPythonAPassingMutationIsTheChangeThatItShows(t *testing.T) {
	const odd = `OPS = {"big": lambda x: x > 5, "negative": lambda x: x < 0}
def bracketed(x):
    if not(x): return "off"
    return "on"
def named(d):
    if v := d.get("k"): return "on"
    return "off"
def free(total):
    return total > 50
`
	p := scratch(t, "odd.py", odd, "test_odd.py", `import odd, pytest
def test_lambda(): assert odd.OPS["big"](5) and not odd.OPS["negative"](5)
def test_other_lambda(): assert odd.OPS["negative"](-1) and not odd.OPS["big"](1)
def test_bracketed(): assert (odd.bracketed(0), odd.bracketed(1)) == ("on", "off")
def test_named(): assert (odd.named({}), odd.named({"k": 1})) == ("on", "off")
@pytest.fixture(scope="module")
def shared(): return odd.free(50)
def test_sets_up(shared): pass
def test_shares(shared): assert not shared
def test_free(): assert odd.free(50)
`).python()
	for tests, mutations := range map[string][]string{
		"lambda":                    {`odd.<lambda>: OPS = {"big": lambda x: x >= 5, "negative": lambda x: x < 0}`},
		"bracketed":                 {`odd.bracketed: if (x): return "off"`},
		"named":                     {`odd.named: if not (v := d.get("k")): return "on"`},
		"sets_up or shares or free": nil,
	} {
		assert.Equal(t, mutations, p.confirm("--", "pytest", "-k", tests).passingMutations(), tests)
	}
	// Before 3.12 a tracer leaves the recording without paths.
	p = scratch(t, "shop.py", shippingFee, "test_shop.py", shippingFeeTests).python()
	assert.Equal(t, []string{"shop.is_free: return total >= 50"}, p.confirm("--", "coverage", "run", "-m", "unittest").passingMutations())
}
