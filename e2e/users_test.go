package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	// whoScript prints who runs it, and with what capabilities.
	whoScript = `#!/bin/sh
echo "$(id -ru) $(id -u) $(id -G) $HOME $USER $VIRTUAL_ENV [$GOTRACEBACK]" $(sed -n 's/^Cap\(Inh\|Prm\|Eff\|Amb\):\s*0*\(.\)/\2/p' /proc/self/status)
`
	workPython = `import sys, time
def in_python():
    return 1
while in_python() and sys.argv[1:]:
    print("ready", flush=True)
    time.sleep(0.01)
`
	workJava = `public class Work {
    static void inJava() {}
    public static void main(String[] args) throws Exception {
        for (inJava(); args.length > 0; inJava()) {
            System.out.println("ready");
            Thread.sleep(10);
        }
    }
}
`
	workGo = `package main

import (
	"os"
	"time"
)

//go:noinline
func inGo() {}

func main() {
	for inGo(); len(os.Args) > 1; inGo() {
		println("ready")
		time.Sleep(10 * time.Millisecond)
	}
}
`
	// feeTest fails until the condition is turned round, but only for a process with no more rights than Ana.
	feeTest = `import os, unittest
from fee import fee
class Fees(unittest.TestCase):
    def test_member(self):
        open("left-by-a-test", "w").close()
        status = open("/proc/self/status").read()
        self.assertEqual((fee(True), os.getuid(), status.count(":\t0000000000000000\nCap") + ("CapAmb:\t0000000000000000" in status)), (0, 47001, 4))
`
	feeSource = "def fee(member):\n    if not member:\n        return 0\n    return 5\n"
)

// workshopOf gives Ana a program in each language, and the tool "all", which says who it is and runs them.
func workshopOf(t *testing.T) household {
	needProgram(t, "/usr/bin/javac")
	h := newHousehold(t, "work.py", workPython, "Work.java", workJava, "go.mod", "module example.com/chores\n\ngo 1.22\n", "main.go", workGo,
		"who", whoScript, "test_fee.py", feeTest, "fee.py", feeSource)
	h.must("/usr/bin/javac", "-g", "Work.java")
	h.must("cp", h.by(uprobes).build("."), "plain")
	h.must("cp", h.by(woven).build("."), "woven")
	all := "#!/bin/sh\n./who && python3 work.py && java Work && ./woven && ./plain\n"
	require.NoError(t, os.WriteFile(filepath.Join(h.home, "tools/all"), []byte(all), 0o755))
	h.must("chown", "-R", fmt.Sprint(anaID, ":", anaGroup), h.home)
	return h
}

// probes returns the way in to each process that made a call, in order of their names.
func (r *recorded) probes() (ways []string) {
	for _, p := range r.Processes {
		if slices.ContainsFunc(r.spans, func(s span) bool { return s.Process == int(p.ID) }) {
			ways = append(ways, p.Runtime+" "+p.Probe)
		}
	}
	return slices.Sorted(slices.Values(ways))
}

func TestPrivilegesStayWithRootline(t *testing.T) {
	h := workshopOf(t)
	ana := fmt.Sprintf("%d %[1]d %d %d %s ana hers [] 0 0 0 0\n", anaID, anaGroup, anaOtherGroup, h.home)
	withBPF := []string{"go uprobes", "go usdt", "jvm usdt", "python usdt"}

	const capabilities = "+sys_admin,+bpf,+perfmon,+sys_ptrace"
	needProgram(t, "setcap")
	marked := filepath.Join(h.top, "rootline")
	h.must("install", "-m", "750", "-g", fmt.Sprint(anaGroup), rootline, marked)
	h.must("setcap", "cap_sys_admin,cap_bpf,cap_perfmon,cap_sys_ptrace=p", marked)
	for way, privileged := range map[string]func(args ...string) []string{
		"sudo":   h.sudo,
		"setcap": func(args ...string) []string { return h.ana(append([]string{marked}, args...)...) },
		"ambient": func(args ...string) []string {
			return h.as([]string{"--inh-caps", capabilities, "--ambient-caps", capabilities}, append([]string{rootline}, args...)...)
		},
	} {
		t.Run(way, func(t *testing.T) {
			h.t = t
			r := h.recordAs(privileged("run", "--out", "run.rootline", "--transport", "bpf", "--", "all"))
			assert.Equal(t, ana, r.stdout, r.stderr)
			assert.Equal(t, withBPF, r.probes(), r.stderr)

			r = h.recordAs(privileged("run", "--out", "run.rootline", "--confirm", "--confirm-for", "15m", "--", "python3", "-m", "unittest"))
			assert.Equal(t, []string{"fee.fee: if member:"}, r.passingMutations(), r.stderr)
			assert.Equal(t, ana, h.must(privileged("standby", "--folder", "probes", "--", "./who")...))
			h.ownsAll()
		})
	}

	t.Run("spool", func(t *testing.T) {
		h.t = t
		r := h.recordAs(h.sudo("run", "--out", "run.rootline", "--transport", "spool", "--", "all"))
		assert.Equal(t, ana, r.stdout, r.stderr)
		assert.Equal(t, []string{"go spool", "jvm spool", "python spool"}, r.probes(), r.stderr)
	})

	t.Run("files", func(t *testing.T) {
		h.t = t
		h.must(h.ana("sh", "-c", `git init -q -b main && git add fee.py test_fee.py who && git -c user.name=a -c user.email=a@b commit -qm Fees`)...)
		h.rewrite("fee.py", "not ", "")
		review := h.run(h.sudo("review", "--", "sh", "-c", `./who && stat -c "tree of %U" . && python3 -m unittest`)...)
		assert.Equal(t, 1, review.code, "the change mends a test\n%s", review.stderr)
		assert.Equal(t, 3, strings.Count(review.stderr, ana+"tree of ana\n"), "a changed outcome has the base run again\n%s", review.stderr)
		h.rewrite("fee.py", "if ", "if not ")
		h.run(h.sudo("run", "--", "python3", "-m", "unittest")...)
		assert.Contains(t, h.must(h.sudo("diagnose")...), "FAILED")
		h.must(h.sudo("export", "--format", "html", "--out", "page.html")...)
		assert.FileExists(t, filepath.Join(h.folder, "page.html"))
		ledgers, _ := filepath.Glob(filepath.Join(h.folder, ".rootline/ledger*"))
		assert.NotEmpty(t, ledgers)
		assert.Equal(t, "/opt/bin:/usr/bin\n", h.must(h.ana("sudo", "env", "PATH=/opt/bin:/usr/bin", rootline, "standby", "--folder", "probes", "printenv", "PATH")...))
		h.ownsAll()
	})

	t.Run("as root", func(t *testing.T) {
		h.t = t
		r := h.recordAs(h.sudo("run", "--out", "run.rootline", "--as-root", "--", "all"))
		assert.Regexp(t, `^0 0 0 /root root hers \[\] 0 \w{8,} \w{8,} 0\n$`, r.stdout, r.stderr)
		assert.Equal(t, withBPF, r.probes(), r.stderr)
		review := h.run(h.sudo("review", "--as-root", "--", "sh", "-c", `./who && python3 -B fee.py && case $PWD in */project) ;; *) mkdir -p a/b; esac`)...)
		assert.Zero(t, review.code, review.stderr)
		assert.Equal(t, 2, strings.Count(review.stderr, "0 0 0 /root"), review.stderr)
		h.ownsAll()
		expectOneMessage(t, h.run(h.ana(rootline, "run", "--as-root", "--", "./who")...), 125, "needs sudo")
	})

	t.Run("attach", func(t *testing.T) {
		h.t = t
		args := []string{"attach", "--out", "run.rootline"}
		var servers []*background
		for _, command := range [][]string{
			stranger("./plain", "on"), stranger("/usr/bin/java", "Work", "on"),
			{rootline, "standby", "--folder", filepath.Join(h.top, "probes"), "--", "/usr/bin/python3", "-B", "work.py", "on"},
		} {
			server := h.start(command...)
			servers, args = append(servers, server), append(args, "--pid", server.pid())
		}
		for _, server := range servers {
			server.untilPrinted("ready")
		}
		attached := h.start(h.sudo(args...)...)
		attached.untilPrinted("recording 3 processes")
		for _, server := range servers {
			calls := strings.Count(server.log.String(), "ready")
			server.until("a recorded call", func() bool { return strings.Count(server.log.String(), "ready") > calls+2 })
		}
		out := attached.stop(os.Interrupt)
		r := h.open(filepath.Join(h.folder, "run.rootline"), out)
		assert.Equal(t, []string{"go uprobes", "jvm attached", "python attached"}, r.probes(), out.stderr)
		h.ownsAll()
	})

	t.Run("links", func(t *testing.T) {
		h.t = t
		closed := filepath.Join(h.top, "closed")
		require.NoError(t, os.Mkdir(closed, 0o755))
		h.must(h.ana("sh", "-c", `rm -r .rootline && ln -s "$0" .rootline && ln -s "$0/page" link.html`, closed)...)
		server := h.start(h.ana("./plain", "on")...)
		server.untilPrinted("ready")
		for _, args := range [][]string{
			{"run", "--", "./who"}, {"run", "--out", ".rootline/run", "--", "./who"}, {"attach", "--pid", server.pid(), "--for", "1ms"},
			{"review", "--", "./who"}, {"env"}, {"standby", "--folder", ".rootline/probes"},
			{"export", "run.rootline", "--format", "html", "--out", ".rootline/page"},
		} {
			assert.Contains(t, h.run(h.sudo(args...)...).stderr, "permission denied", args)
		}
		h.run(h.sudo("export", "run.rootline", "--format", "html", "--out", "link.html")...)
		left, err := os.ReadDir(closed)
		require.NoError(t, err)
		assert.Empty(t, left)
	})
}

// waitPython prints its ID and its variables, and waits until it is ended.
const waitPython = `import os, time
def hers():
    print("given", os.getpid(), *(f"{name}={value}" for name, value in os.environ.items()), "\nready", sep="\t", flush=True)
hers()
time.sleep(600)
`

func TestAnotherUserCanNeitherReadNorFeedARun(t *testing.T) {
	h := newHousehold(t, "wait.py", waitPython, "other.py", "def intruder():\n    pass\nintruder()\nprint('ran')\n")
	for way, command := range map[string][]string{
		"root":  {"env", "-i", "PATH=/usr/bin", rootline, "run", "--out", "run.rootline", "--", "python3", "-B", "wait.py"},
		"sudo":  h.sudo("run", "--out", "run.rootline", "--", "python3", "-B", "wait.py"),
		"spool": h.ana(rootline, "run", "--out", "run.rootline", "--", "python3", "-B", "wait.py"),
	} {
		t.Run(way, func(t *testing.T) {
			h.t = t
			run := h.start(command...)
			run.untilPrinted("ready")
			given := strings.Split(regexp.MustCompile(`given\t(.*)\t`).FindStringSubmatch(run.log.String())[1], "\t")
			pid, variables := given[0], given[1:]
			closedTo := func(test, path string) {
				t.Helper()
				require.Zero(t, h.run("test", "-e", path).code, path)
				assert.NotZero(t, h.run(stranger("test", test, path)...).code, "%s %s", test, path)
			}
			spools, folders := 0, regexp.MustCompile(`/(dev/shm|tmp)/rootline-[\w-]+`)
			for _, folder := range slices.Compact(slices.Sorted(slices.Values(folders.FindAllString(strings.Join(variables, " "), -1)))) {
				if strings.HasPrefix(folder, h.top) || strings.HasPrefix(folder, workshop) {
					continue
				}
				assert.Empty(t, h.run(stranger("find", folder, "-writable")...).stdout)
				settings := h.run("find", folder, "-name", "settings", "-exec", "cat", "{}", "+").stdout
				for _, spool := range regexp.MustCompile(`/dev/shm/rootline-\d+`).FindAllString(settings+" "+folder, -1) {
					spools++
					for _, test := range []string{"-r", "-w", "-x"} {
						closedTo(test, spool)
					}
				}
			}
			assert.NotZero(t, spools)
			closedTo("-r", "run.rootline")
			closedTo("-r", "/proc/"+pid+"/mem")
			closedTo("-x", "/proc/"+pid+"/fd")

			// With the run's own variables, a program of the stranger's loads the run's probe.
			other := h.run(stranger(slices.Concat([]string{"env", "-i"}, variables, []string{"/usr/bin/python3", "-B", "other.py"})...)...)
			assert.Equal(t, "ran\n", other.stdout, other.stderr)
			r := h.open(filepath.Join(h.folder, "run.rootline"), run.stop(os.Interrupt))
			assert.Len(t, r.named(".hers"), 1)
			assert.Empty(t, r.named(".intruder"))
			require.NoError(t, os.Remove(r.path))
		})
	}

	h.t = t
	h.must(h.ana(rootline, "standby", "--folder", "probes")...)
	assert.Empty(t, h.run(stranger("find", "probes", "-writable")...).stdout)
	taken := filepath.Join(public(t).folder, "probes")
	h.must(stranger("mkdir", taken)...)
	expectOneMessage(t, h.run(h.sudo("standby", "--folder", taken)...), 125, "is not this user's own folder")
}

func TestACommandThatChangesItsUserIsStillRecorded(t *testing.T) {
	h := newHousehold(t, "work.py", workPython)
	r := h.record(append([]string{"--"}, stranger("/usr/bin/python3", "-B", "work.py")...)...)
	assert.Equal(t, []string{"python usdt"}, r.probes())
}

func TestUnderSudoAUserWithoutDockerRecordsAContainer(t *testing.T) {
	h := newHousehold(t, "work.py", workPython)
	h.place = h.docker()
	engine := h.env[0]
	require.NotZero(t, h.run(h.ana("env", engine, "docker", "ps")...).code, "the engine is closed to her")
	container := strings.Join(dockerRun([]string{"--rm", "--network", "none", "-v", h.folder + ":/app:ro"}, tools), " ")
	run := h.start(h.ana("env", engine, "sudo", rootline, "run", "--out", "run.rootline", "--containers", "--", "sh", "-c",
		container+` toolbox python3 /app/work.py; echo "proxy $DOCKER_HOST ."; exec sleep 600`)...)
	run.untilPrinted(" .\n")
	socket := regexp.MustCompile(`proxy unix://(\S+)`).FindStringSubmatch(run.log.String())[1]
	h.must(h.ana("test", "-w", socket)...)
	assert.NotZero(t, h.run(stranger("test", "-w", socket)...).code)

	r := h.open(filepath.Join(h.folder, "run.rootline"), run.stop(os.Interrupt))
	assert.Len(t, r.named(".in_python"), 1, r.stderr)
	h.ownsAll()
}
