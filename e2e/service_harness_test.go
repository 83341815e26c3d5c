package e2e

import (
	"context"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/internal/target"
	"github.com/rootline/rootline/internal/testenv"
	"github.com/rootline/rootline/trace"
)

// A transcript is what a process that still runs has printed.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *transcript) Write(data []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(data)
}

func (l *transcript) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

// A background is a process that ends with the test at the latest.
type background struct {
	place
	cmd   *exec.Cmd
	log   transcript
	ended chan struct{}
}

// start finds the command on the place's own PATH.
func (p place) start(args ...string) *background {
	b := &background{place: p, cmd: p.command(slices.Concat([]string{"sh", "-c", `exec "$@"`, "sh"}, args)...), ended: make(chan struct{})}
	b.cmd.Stdout, b.cmd.Stderr, b.cmd.WaitDelay = &b.log, &b.log, time.Second
	b.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	require.NoError(p.t, b.cmd.Start())
	go func() {
		_ = b.cmd.Wait()
		close(b.ended)
	}()
	b.endWithTest()
	return b
}

func (b *background) endWithTest() {
	b.t.Cleanup(func() {
		if b.runs() {
			_ = syscall.Kill(-b.cmd.Process.Pid, syscall.SIGKILL)
		}
		if <-b.ended; b.t.Failed() {
			log := b.log.String()
			b.t.Logf("%v printed: %s", b.cmd.Args[4:], log[max(len(log)-6000, 0):])
		}
	})
}

func (b *background) pid() string { return strconv.Itoa(b.cmd.Process.Pid) }

func (b *background) runs() bool {
	select {
	case <-b.ended:
		return false
	default:
		return true
	}
}

// until fails if the process ends first.
func (b *background) until(what string, holds func() bool) {
	b.t.Helper()
	for start := time.Now(); !holds(); time.Sleep(10 * time.Millisecond) {
		require.True(b.t, b.runs() && time.Since(start) < 2*time.Minute || holds(), "waiting for %s", what)
	}
}

func (b *background) untilPrinted(text string) {
	b.t.Helper()
	b.until(text, func() bool { return strings.Contains(b.log.String(), text) })
}

func (b *background) wait() output {
	b.t.Helper()
	b.until("its end", func() bool { return !b.runs() })
	return output{code: target.ExitCode(b.cmd.ProcessState), stderr: b.log.String()}
}

func (b *background) stop(signal os.Signal) output {
	b.t.Helper()
	require.NoError(b.t, b.cmd.Process.Signal(signal))
	return b.wait()
}

// A recorder is Rootline at work.
type recorder struct {
	*background
	path string
}

func (p place) recorder(verb string, args ...string) recorder {
	path := filepath.Join(p.t.TempDir(), "run.rootline")
	return recorder{p.start(slices.Concat([]string{rootline, verb, "--out", path}, args)...), path}
}

// attach returns once the probes are in. It leaves nothing out, however slow the machine.
func (p place) attach(args ...string) recorder {
	p.t.Helper()
	needRecording(p.t)
	r := p.recorder("attach", append([]string{"--max-overhead", "none"}, args...)...)
	r.untilPrinted("recording")
	return r
}

func (r recorder) detach() *recorded {
	r.t.Helper()
	out := r.stop(os.Interrupt)
	require.Zero(r.t, out.code, out.stderr)
	return r.open(r.path, out)
}

// A caller sends requests on connections that it keeps.
type caller struct {
	*http.Client
	base string
}

func callerOf(address string, dial func(ctx context.Context, network, address string) (net.Conn, error)) caller {
	return caller{&http.Client{Transport: &http.Transport{DialContext: dial}, Timeout: time.Minute}, "http://" + address}
}

// get returns the status and the body, or an error's text.
func (c caller) get(path string, headers ...string) string {
	request, _ := http.NewRequest(http.MethodGet, c.base+path, nil)
	for header := range slices.Chunk(headers, 2) {
		request.Header.Set(header[0], header[1])
	}
	response, err := c.Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return strings.TrimSpace(strconv.Itoa(response.StatusCode) + " " + string(body))
}

// A service listens on loopback.
type service struct {
	*background
	caller
}

// service starts a command, in which PORT stands for a free one.
func (p place) service(args ...string) service {
	p.t.Helper()
	port := freePort(p.t)
	args = slices.Clone(args)
	for i := range args {
		args[i] = strings.ReplaceAll(args[i], "PORT", port)
	}
	s := service{p.start(args...), callerOf("127.0.0.1:"+port, nil)}
	s.until("its port", func() bool { return !strings.Contains(s.get("/health"), "connect") })
	return s
}

func python314(t testing.TB) string {
	folder, err := environment("python3.14")
	testenv.Need(t, err)
	return folder
}

// shipping returns a checkout of the three services, which are built.
func shipping(t testing.TB) place {
	p := in(t, "shipping").java(17).built("-f", "tariffs", "package", "-DskipTests").with("PYTHONDONTWRITEBYTECODE=1")
	if _, err := os.Stat(filepath.Join(p.folder, "gateway/gateway")); err != nil {
		// It is built elsewhere, as in an image's first stage.
		elsewhere := scratch(t)
		require.NoError(t, os.CopyFS(elsewhere.folder, os.DirFS(filepath.Join(p.folder, "gateway"))))
		elsewhere.with("CGO_ENABLED=0").must("go", "build", "-o", filepath.Join(p.folder, "gateway/gateway"))
	}
	return p
}

const (
	goodQuote, goodAnswer = "/quotes/1?grams=600", "200 720"
	badQuote              = "/quotes/3?grams=600"
)

// checkBadQuote checks a recording of some good quotes and a bad one.
func checkBadQuote(r *recorded) {
	t := r.t
	t.Helper()
	r.hidden()
	require.Equal(t, trace.Failed, r.scenario("GET /quotes/3").Outcome)
	var way []string
	last := r.where(func(s span) bool { return s.Scenario == "GET /quotes/3" && s.Name == "shipping.Zone.steps" })
	require.Len(t, last, 1, "%v\n%v\n%s", r.Notes, r.outcomes(trace.Request), r.stderr)
	for s := last[0]; s.Parent != 0; {
		if s = r.parent(s); s.Kind != "http_out" {
			way = append(way, s.Name)
		}
	}
	require.Equal(t, []string{
		"shipping.Zone.price", "shipping.Tariffs.tariff", "GET /tariffs/3", "__main__.tariff", "__main__.Quotes.do_GET", "GET /prices/3",
		"main.gateway.ask", "main.gateway.quote", "GET /quotes/3",
	}, way)
	require.Equal(t, `[{base: 1500, step: 0, surcharge: 0}]`, r.ofKind("sql", "GET /quotes/3")[0].Result)

	first := r.diagnoses()["GET /quotes/3"].Suspects[0]
	require.Equal(t, []string{"shipping.Zone.steps", "tariffs/src/main/java/shipping/Zone.java"}, []string{first.Function, first.File})
	require.Contains(t, r.stderr, "return grams / step;")
	require.Contains(t, r.stderr, "to GET /quotes/*")
	for name, file := range map[string]string{"main.gateway.ask": "gateway/main.go", "__main__.tariff": "quotes/quotes.py"} {
		i := slices.IndexFunc(r.Functions(), func(f *trace.Function) bool { return f.Name == name })
		require.Equal(t, file, r.Functions()[i].File)
		require.NotNil(t, r.Source(r.Functions()[i].ID), name)
	}
}
