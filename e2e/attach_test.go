package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/trace"
)

// load sends one request after another until its result is called, which returns how many were sent and the wrong answers.
func load(c caller, path, want string) func() (int, []string) {
	var stop atomic.Bool
	var sending sync.WaitGroup
	var sent int
	var wrong []string
	sending.Go(func() {
		for ; !stop.Load(); time.Sleep(5 * time.Millisecond) {
			if got := c.get(path); got != want {
				wrong = append(wrong, got)
			}
			sent++
		}
	})
	return func() (int, []string) {
		stop.Store(true)
		sending.Wait()
		return sent, wrong
	}
}

// held lists what a process has of Rootline's: mappings, descriptors and threads.
func (b *background) held() (things []string) {
	process, err := procfs.NewProc(b.cmd.Process.Pid)
	require.NoError(b.t, err)
	mappings, _ := process.ProcMaps()
	things, _ = process.FileDescriptorTargets()
	for _, m := range mappings {
		things = append(things, m.Pathname)
	}
	threads, _ := procfs.AllThreads(process.PID)
	for _, thread := range threads {
		name, _ := thread.Comm()
		things = append(things, name)
	}
	slices.Sort(things)
	return slices.DeleteFunc(things, func(name string) bool {
		return !strings.Contains(strings.ToLower(name), "rootline") || strings.Contains(name, "e2e")
	})
}

const region = "/memfd:rootline (deleted)"

func (b *background) untilAtRest() {
	b.t.Helper()
	b.until("the probe to come off", func() bool { return !slices.Contains(b.held(), region) })
}

// hasOwnCode reports whether a program's instructions in memory are those in its file, as they are not under uprobes.
func (b *background) hasOwnCode() bool {
	process, _ := procfs.NewProc(b.cmd.Process.Pid)
	mappings, err := process.ProcMaps()
	require.NoError(b.t, err)
	m := mappings[slices.IndexFunc(mappings, func(m *procfs.ProcMap) bool { return m.Perms.Execute })]
	read := func(name string, offset int64) string {
		file, err := os.Open("/proc/" + b.pid() + "/" + name)
		require.NoError(b.t, err)
		defer file.Close()
		code := make([]byte, m.EndAddr-m.StartAddr)
		_, err = file.ReadAt(code, offset)
		require.NoError(b.t, err)
		return string(code)
	}
	return read("mem", int64(m.StartAddr)) == read("exe", m.Offset)
}

func attachFolders(t testing.TB) []string {
	folders, err := filepath.Glob("/tmp/.rootline-*")
	require.NoError(t, err)
	return folders
}

func TestAttachAndDetachUnderLoad(t *testing.T) {
	needRecording(t)
	rounds, err := strconv.Atoi(cmp.Or(os.Getenv("ROOTLINE_TEST_ROUNDS"), "3"))
	require.NoError(t, err)
	p, port := shipping(t), freePort(t)
	postgres(t, port)
	tariffs := p.with("SPRING_DATASOURCE_PASSWORD=hunter2-canary").service("java", "-XX:TieredStopAtLevel=1", "-jar", "tariffs/target/tariffs.jar",
		"--server.address=127.0.0.1", "--server.port=PORT", "--spring.datasource.url=jdbc:postgresql://127.0.0.1:"+port+"/postgres?user=test")
	quotes := p.service(python314(t)+"/bin/python", "quotes/quotes.py", "127.0.0.1:PORT", tariffs.base)
	gateway := p.service("gateway/gateway", "127.0.0.1:PORT", quotes.base)
	services := []service{tariffs, quotes, gateway}
	require.Equal(t, goodAnswer, gateway.get(goodQuote))

	stop, folders := load(gateway.caller, goodQuote, goodAnswer), attachFolders(t)
	var first [][]string
	for round := range rounds {
		attached := p.attach("--pid", tariffs.pid(), "--pid", quotes.pid(), "--pid", gateway.pid())
		require.False(t, gateway.hasOwnCode())
		require.Equal(t, goodAnswer, gateway.get(goodQuote))
		require.Contains(t, gateway.get(badQuote), "502")
		r := attached.detach()
		checkBadQuote(r)
		require.NotContains(t, r.stderr, "Note:")

		var now [][]string
		for _, s := range services {
			s.untilAtRest()
			now = append(now, s.held())
		}
		if round == 0 {
			first = now
		}
		require.Equal(t, first, now)
		require.True(t, gateway.hasOwnCode())
	}
	sent, wrong := stop()
	t.Logf("%d rounds, %d requests", rounds, sent)
	assert.Empty(t, wrong)
	assert.Greater(t, sent, rounds)
	assert.Subset(t, folders, attachFolders(t))
	assert.Empty(t, quotes.log.String())
	assert.NotContains(t, tariffs.log.String(), "Full thread dump")
}

// A witness is a service that says how it is being watched.
const pythonWitness = `import ctypes, http.server, sys
def work(n):
    return sum(n * i for i in range(200))
def watched():
    if sys.version_info >= (3, 12):
        return any(sys.monitoring.get_tool(tool) or sys.monitoring.get_local_events(tool, work.__code__) for tool in (3, 4))
    api = ctypes.pythonapi
    api.PyInterpreterState_Get.restype = api._PyInterpreterState_GetEvalFrameFunc.restype = ctypes.c_void_p
    own = ctypes.cast(api._PyEval_EvalFrameDefault, ctypes.c_void_p).value
    return api._PyInterpreterState_GetEvalFrameFunc(ctypes.c_void_p(api.PyInterpreterState_Get())) != own
class Witness(http.server.BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True
    def do_GET(self):
        body = b"watched" if work(2) and watched() else b"free"
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
    def log_message(self, *_):
        pass
http.server.ThreadingHTTPServer((sys.argv[1], int(sys.argv[2])), Witness).serve_forever()
`

const javaWitness = `import com.sun.net.httpserver.*;
public class Witness implements HttpHandler {
    static int work(int n) { return 2 * n; }
    public void handle(HttpExchange exchange) throws java.io.IOException {
        byte[] body = String.valueOf(work(2)).getBytes();
        exchange.sendResponseHeaders(200, body.length);
        exchange.getResponseBody().write(body);
        exchange.close();
    }
    public static void main(String[] args) throws Exception {
        System.setProperty("sun.net.httpserver.nodelay", "true");
        HttpServer server = HttpServer.create(new java.net.InetSocketAddress(args[0], Integer.parseInt(args[1])), 0);
        server.createContext("/", new Witness());
        server.start();
    }
}
`

func javaWitnessIn(t testing.TB) place {
	p := scratch(t, "Witness.java", javaWitness).java(8)
	p.ok("javac", "-g", "Witness.java")
	return p
}

func (p place) onStandby(command ...string) service {
	return p.service(slices.Concat([]string{rootline, "standby", "--folder", filepath.Join(workshop, "standby"), "--"}, command)...)
}

// checkVisits attaches with different scopes to a witness that has a connection open.
func checkVisits(s service, answer, module string) {
	t := s.t
	t.Helper()
	for _, flags := range [][]string{nil, {"--exclude", module}, nil} {
		attached := s.attach(append([]string{"--pid", s.pid()}, flags...)...)
		require.Equal(t, answer, s.get("/work"))
		second := s.run(rootline, "attach", "--pid", s.pid())
		require.Equal(t, 2, second.code)
		require.Contains(t, second.stderr, "another Rootline has it already")
		r := attached.detach()
		require.Equal(t, map[string]trace.Outcome{"GET /work": trace.Passed}, r.outcomes(trace.Request), r.stderr)
		require.Len(t, r.named(module+".work"), 1-len(flags)/2)
	}
}

// checkDeath kills the collector of a witness that is under load.
func checkDeath(s service) {
	s.t.Helper()
	attached := s.attach("--pid", s.pid())
	s.get("/work")
	require.Contains(s.t, s.held(), region)
	attached.stop(syscall.SIGKILL)
	s.until("the probe to come off", func() bool {
		require.Contains(s.t, s.get("/work"), "200")
		return !slices.Contains(s.held(), region)
	})
}

func TestPythonOnStandby(t *testing.T) {
	s := scratch(t, "witness.py", pythonWitness).python().onStandby("python", "witness.py", "127.0.0.1", "PORT")
	require.Equal(t, "200 free", s.get("/work"))
	assert.Equal(t, "standby", s.listed(s.pid()).Way)
	checkVisits(s, "200 watched", "__main__")
	assert.Equal(t, "200 free", s.get("/work"))
	checkDeath(s)
	assert.Equal(t, "200 free", s.get("/work"))
	checkVisits(s, "200 watched", "__main__")
	assert.Empty(t, s.log.String())
}

func TestAttachToPython314(t *testing.T) {
	s := scratch(t, "witness.py", pythonWitness).service(python314(t)+"/bin/python", "witness.py", "127.0.0.1", "PORT")
	checkVisits(s, "200 watched", "__main__")
	checkDeath(s)
	assert.Equal(t, "200 free", s.get("/work"))
	assert.Empty(t, s.log.String())
}

func TestJVMAttachAndStandby(t *testing.T) {
	p := javaWitnessIn(t)
	for name, s := range map[string]service{
		"attach API": p.service("java", "Witness", "127.0.0.1", "PORT"),
		"standby":    p.onStandby("java", "-XX:+DisableAttachMechanism", "Witness", "127.0.0.1", "PORT"),
	} {
		assert.Equal(t, name, s.listed(s.pid()).Way)
		checkVisits(s, "200 4", "Witness")
		checkDeath(s)
		checkVisits(s, "200 4", "Witness")
		assert.NotContains(t, s.log.String(), "Full thread dump")
	}
}

func TestAttachToGoOutlivesTheCollector(t *testing.T) {
	p := shipping(t)
	s := p.service("gateway/gateway", "127.0.0.1:PORT", "http://127.0.0.1:1")
	attached, stop := p.attach("--pid", s.pid()), load(s.caller, "/health", "200")
	require.False(t, s.hasOwnCode())
	attached.stop(syscall.SIGKILL)
	s.until("its own code", s.hasOwnCode)
	_, wrong := stop()
	assert.Empty(t, wrong)
}

const workers = `import os
def work(path):
    return f"{path} {os.getpid()}".encode()
def app(environ, start_response):
    start_response("200 OK", [])
    return [work(environ["PATH_INFO"])]
`

func TestPythonAttachFollowsForkedWorkers(t *testing.T) {
	p := scratch(t, "workers.py", workers).python()
	s := p.onStandby("gunicorn", "--workers", "2", "--max-requests", "2", "--bind", "127.0.0.1:PORT", "workers:app")
	attached := p.attach("--pid", s.pid())
	var answers []string
	served := map[string]bool{}
	for i := range 10 {
		words := strings.Fields(s.get(fmt.Sprintf("/%d", i)))
		answers, served[words[2]] = append(answers, fmt.Sprintf(`"%s %s"`, words[1], words[2])), true
	}
	require.Greater(t, len(served), 3)
	got := column(attached.detach().named("workers.work"), func(s span) string { return strings.TrimPrefix(s.Result, "b") })
	assert.ElementsMatch(t, answers, got)
}

func TestPythonAttachFollowsADaemon(t *testing.T) {
	p := scratch(t, "daemon.py", `import os, signal
def work():
    return 7
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
print("waiting", flush=True)
signal.sigwait([signal.SIGUSR1])
work()
if not os.fork():
    if not os.fork():
        print("daemon", work(), flush=True)
    os._exit(0)
signal.sigwait([signal.SIGUSR1])
`).python()
	b := p.start(rootline, "standby", "--folder", filepath.Join(workshop, "standby"), "--", "python", "daemon.py")
	b.untilPrinted("waiting")
	attached := p.attach("--pid", b.pid())
	require.NoError(t, b.cmd.Process.Signal(syscall.SIGUSR1))
	b.untilPrinted("daemon 7")
	assert.Len(t, attached.detach().named("work"), 2)
}

func TestJVMAttachLeavesABusyLoopAlone(t *testing.T) {
	p := scratch(t, "Loop.java", `public class Loop {
    static volatile long sum;
    public static void main(String[] args) {
        System.out.println("looping");
        for (long i = 0; ; i++) { sum += i; }
    }
}`).java(8)
	p.ok("javac", "Loop.java")
	b := p.start("java", "Loop")
	b.untilPrinted("looping")
	assert.Contains(t, p.attach("--pid", b.pid()).detach().stderr, "Loop is not recorded: a thread is busy in a loop of it")
}

func TestJVMAttachWaitsForACollectorThatStalls(t *testing.T) {
	p := javaWitnessIn(t)
	s := p.onStandby("java", "Witness", "127.0.0.1", "PORT")
	before := attachFolders(t)
	attaching := p.start(rootline, "attach", "--out", filepath.Join(t.TempDir(), "run.rootline"), "--pid", s.pid())
	// The probe takes a while to weave, from when the collector has rung.
	isNew := func(folder string) bool { return !slices.Contains(before, folder) }
	for start := time.Now(); !slices.ContainsFunc(attachFolders(t), isNew) && time.Since(start) < time.Minute; {
		time.Sleep(time.Millisecond)
	}
	time.Sleep(30 * time.Millisecond)
	require.NoError(t, attaching.cmd.Process.Signal(syscall.SIGSTOP))
	time.Sleep(4 * time.Second)
	require.NoError(t, attaching.cmd.Process.Signal(syscall.SIGCONT))
	attaching.untilPrinted("recording 1 process")
	attaching.stop(syscall.SIGINT)
}

type listed struct {
	PID                                      int
	Container, Runtime, Version, Way, Reason string
	Command                                  []string
}

func (p place) ps(flags ...string) []listed {
	var document struct{ Processes []listed }
	require.NoError(p.t, json.Unmarshal([]byte(p.must(append([]string{rootline, "ps", "--json"}, flags...)...)), &document))
	return document.Processes
}

// listed waits for a process that is still starting.
func (b *background) listed(pid string) (found listed) {
	b.t.Helper()
	needRecording(b.t)
	b.until("it to have started", func() bool {
		all := b.ps("--all")
		i := slices.IndexFunc(all, func(l listed) bool { return strconv.Itoa(l.PID) == pid })
		require.GreaterOrEqual(b.t, i, 0)
		found = all[i]
		return !strings.Contains(found.Reason, "starting")
	})
	return found
}

func TestAttachSaysWhyNotAndLeavesTheProcessAlone(t *testing.T) {
	p := javaWitnessIn(t)
	require.NoError(t, os.WriteFile(filepath.Join(p.folder, "options"), []byte("-XX:+DisableAttachMechanism"), 0o644))
	python, wait := python314(t)+"/bin/python", []string{"-c", "import time; print('up', flush=True); time.sleep(600)", "--password=hunter2-canary"}
	cases := map[string]*background{
		"it is not a Python, JVM or Go program": p.start("sleep", "600"),
		"remote debugging is turned off":        p.with("PYTHON_DISABLE_REMOTE_DEBUG=1").start(append([]string{python}, wait...)...),
		"-XX:+DisableAttachMechanism":           p.service("java", "-XX:+DisableAttachMechanism", "Witness", "127.0.0.1", "PORT").background,
		"with -XX:+DisableAttachMechanism":      p.service("java", "@options", "Witness", "127.0.0.1", "PORT").background,
		// This one listens from its start, and SIGQUIT would end it.
		"rootline standby": p.service("java", "-Xrs", "Witness", "127.0.0.1", "PORT").background,
	}
	require.NoError(t, os.Remove("/tmp/.java_pid"+cases["rootline standby"].pid()))
	if older := p.python(); older.pythonMinor() < 14 {
		cases["before 3.14 Python takes a probe only at its start"] = older.start(append([]string{"python"}, wait...)...)
	}
	for reason, b := range cases {
		assert.Contains(t, b.listed(b.pid()).Reason, reason)
		out := p.run(rootline, "attach", "--pid", b.pid())
		assert.Equal(t, 2, out.code)
		assert.Contains(t, out.stderr, reason)
		assert.NotContains(t, out.stderr, "recording")
		assert.True(t, b.runs())
		assert.NotContains(t, b.log.String(), "Full thread dump")
	}
	table := p.must(rootline, "ps")
	assert.Regexp(t, cases["-XX:+DisableAttachMechanism"].pid()+` +- +jvm \S+ +java -XX.* no: it runs with`, table)
	assert.NotContains(t, fmt.Sprint(p.ps()), "canary")
}

func TestAttachRefusesBadFlags(t *testing.T) {
	for line, message := range map[string]string{
		"":                         "name what to attach to",
		"--pid 999999999":          "no program runs as process 999999999",
		"--pid 1 --max-size 3":     "at least 1MB",
		"--pid 1 --match (":        "--match: error parsing",
		"--pid 1 --for -1s":        "cannot be negative",
		"--container a":            "cannot reach the Docker engine at unix://",
		"--pid 1 --slower-than 12": "missing unit",
	} {
		p := scratch(t)
		out := p.with("DOCKER_HOST=unix://" + p.folder + "/none").run(append([]string{rootline, "attach"}, strings.Fields(line)...)...)
		assert.Equal(t, 2, out.code, line)
		assert.Contains(t, out.stderr, message)
	}
}

const busyService = `import http.server, os, sys, time
def noise():
    return [os.urandom(100).hex() for _ in range(8)]
def share(total, parts):
    if parts == "odd":
        parts = "0"
    return total // int(parts)
class Busy(http.server.BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True
    def do_GET(self):
        _, route, value = (self.path + "/1").split("/")[:3]
        if route == "noise":
            for _ in range(10):
                noise()
        if route == "slow":
            time.sleep(1)
        if route == "share":
            share(12, value.replace("13", "odd"))
        self.send_response(200)
        self.send_header("Content-Length", "0")
        self.end_headers()
    def log_message(self, *_):
        pass
http.server.ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Busy).serve_forever()
`

func TestAttachKeepsOnlyWhatIsAskedFor(t *testing.T) {
	s := scratch(t, "busy.py", busyService).python().onStandby("python", "busy.py", "PORT")
	for flags, want := range map[string][]string{
		"--failed":                        {"GET /share/13"},
		"--slower-than 900ms":             {"GET /slow"},
		"--failed --slower-than 900ms":    {"GET /share/13", "GET /slow"},
		"--match ^GET./share/[12]":        {"GET /share/1", "GET /share/2", "GET /share/13"},
		"--failed --match /slow|/share/1": {"GET /share/13"},
	} {
		attached := s.attach(append([]string{"--pid", s.pid()}, strings.Fields(flags)...)...)
		for _, path := range []string{"/share/1", "/share/2", "/share/3", "/health", "/slow", "/share/13"} {
			if path != "/slow" || strings.Contains(flags, "slower") {
				s.get(path)
			}
		}
		r := attached.detach()
		assert.ElementsMatch(t, want, slices.Compact(column(r.ofKind("http_in", ""), nameOf)), flags)
		if slices.Contains(want, "GET /share/13") {
			assert.Contains(t, r.stderr, "Line 6 ran here and in none of the 3 passing requests to GET /share/*", flags)
		}
	}
}

func TestAttachWaitsForARareFaultWithinItsSize(t *testing.T) {
	s := scratch(t, "busy.py", busyService).python().onStandby("python", "busy.py", "PORT")
	attached := s.attach("--pid", s.pid(), "--max-size", "1MB")
	const traceparent = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01"
	s.get("/share/1")
	s.get("/share/13", "traceparent", traceparent)
	diagnosis := func() string { return s.run(rootline, "diagnose", attached.path).stdout }
	attached.until("the failure, with its code", func() bool { return strings.Contains(diagnosis(), "return total // int(parts)") })

	for i := range 600 {
		require.Equal(t, "200", s.get(fmt.Sprintf("/noise/%d", i)))
		time.Sleep(5 * time.Millisecond)
		if i%100 == 0 {
			require.Contains(t, firstSuspect(diagnosis()), "share")
		}
	}
	r := attached.detach()
	info, err := os.Stat(r.path)
	require.NoError(t, err)
	assert.Less(t, info.Size(), int64(1_000_000))
	assert.Equal(t, os.FileMode(0o600), info.Mode())
	outcomes := r.outcomes(trace.Request)
	assert.NotContains(t, outcomes, "GET /noise/0")
	assert.Contains(t, outcomes, "GET /noise/599")
	assert.Equal(t, 602, len(outcomes)+r.Dropped.Passed)
	assert.Zero(t, r.Dropped.Failed)
	assert.Contains(t, r.stderr, "not in the passing request to GET /share/*", "a request that was dropped is still a contrast")
	assert.Contains(t, r.stderr, "the oldest were dropped")
	assert.Equal(t, strconv.Quote(traceparent), r.named("GET /share/13")[0].Attributes["traceparent"])
}

func TestAttachEndsWithItsTimeOrItsProcess(t *testing.T) {
	s := scratch(t, "busy.py", busyService).python().onStandby("python", "busy.py", "PORT")
	assert.Zero(t, s.attach("--pid", s.pid(), "--for", "100ms").wait().code)
	attached := s.attach("--pid", s.pid())
	s.get("/share/2")
	s.stop(syscall.SIGKILL)
	r := s.open(attached.path, attached.wait())
	assert.Zero(t, r.code)
	assert.Contains(t, r.stderr, "process "+s.pid()+" ended while it was being recorded")
	assert.Equal(t, "6", r.one("__main__.share").Result)
}
