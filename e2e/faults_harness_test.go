package e2e

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/trace"
)

// A victim is the program in testdata/faults, in one language and with one way of recording it.
type victim struct {
	place
	file, transport string
	program         []string
	// probe is as a recording has it.
	probe string
	// storm is how many children it starts at once.
	storm int
}

func faultsCopy(t *testing.T) place {
	p := scratch(t)
	require.NoError(t, os.CopyFS(p.folder, os.DirFS("../testdata/faults")))
	return p
}

func (v victim) byEachTransport() []victim {
	carried, spooled := v, v
	carried.transport, carried.probe, spooled.transport, spooled.probe = "bpf", "usdt", "spool", "spool"
	return []victim{carried, spooled}
}

func pythonVictims(t *testing.T) []victim {
	return victim{place: faultsCopy(t).python(), file: "app.py", program: []string{"python", "app.py"}, storm: 60}.byEachTransport()
}

func jvmVictims(t *testing.T) []victim {
	p := faultsCopy(t).java(8)
	p.ok("javac", "-g", "App.java")
	return victim{place: p, file: "App.java", program: []string{"java", "-XX:TieredStopAtLevel=1", "App"}, storm: 3}.byEachTransport()
}

func goVictims(t *testing.T) []victim {
	p := faultsCopy(t).with("CGO_ENABLED=0")
	inside := victim{place: p, file: "main.go", program: []string{p.by(woven).build(".")}, storm: 30}
	return append(inside.byEachTransport(), victim{p, "main.go", "bpf", []string{p.build(".")}, "uprobes", 8})
}

// tryOn runs each test on each victim, all at once.
func tryOn(t *testing.T, victims []victim, tests map[string]func(victim)) {
	for _, v := range victims {
		for name, test := range tests {
			t.Run(v.probe+"/"+name, func(t *testing.T) {
				t.Parallel()
				own := v
				if own.t = t; v.transport == "bpf" {
					needRecording(t)
				}
				test(own)
			})
		}
	}
}

// A sitting is a victim that runs. It has ended once nothing has its output open, so it can outlast its recorder.
type sitting struct {
	*background
	victim victim
	input  *os.File
	path   string
	// program is the ID of the victim's own process.
	program int
}

// recording returns the words that record what follows them.
func (v victim) recording(path string, flags ...string) []string {
	return slices.Concat([]string{rootline, "run", "--transport", v.transport, "--out", path}, flags, []string{"--"})
}

func (v victim) newPath() string { return filepath.Join(v.t.TempDir(), "run.rootline") }

func (v victim) sit(flags ...string) *sitting {
	path := v.newPath()
	return v.sitUnder(path, v.recording(path, flags...)...)
}

// sitUnder starts the program behind some words, which record it at a path.
func (v victim) sitUnder(path string, words ...string) *sitting {
	stdin, input, err := os.Pipe()
	require.NoError(v.t, err)
	return v.begin(path, words, stdin, input, &syscall.SysProcAttr{Setpgid: true})
}

func (v victim) sitAtTerminal() *sitting {
	keyboard, terminal, err := pty.Open()
	require.NoError(v.t, err)
	path := v.newPath()
	return v.begin(path, v.recording(path), terminal, keyboard, &syscall.SysProcAttr{Setsid: true, Setctty: true})
}

func (v victim) begin(path string, words []string, stdin, input *os.File, group *syscall.SysProcAttr) *sitting {
	printed, stdout, err := os.Pipe()
	require.NoError(v.t, err)
	cmd := v.command(slices.Concat([]string{"sh", "-c", `ulimit -c 0; exec "$@"`, "sh"}, words, v.program)...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = stdin, stdout, stdout, group
	require.NoError(v.t, cmd.Start())
	stdin.Close()
	stdout.Close()
	s := &sitting{background: &background{place: v.place, cmd: cmd, ended: make(chan struct{})}, victim: v, input: input, path: path}
	go func() {
		_, _ = io.Copy(&s.log, printed)
		_ = cmd.Wait()
		printed.Close()
		close(s.ended)
	}()
	s.endWithTest()
	v.t.Cleanup(func() { input.Close() })
	announced := regexp.MustCompile(`(?m)^pid (\d+)\n`)
	s.until("its start", func() bool { return announced.MatchString(s.log.String()) })
	s.program, _ = strconv.Atoi(announced.FindStringSubmatch(s.log.String())[1])
	return s
}

func (s *sitting) say(order string, n int) {
	_, err := fmt.Fprintln(s.input, order, n)
	require.NoError(s.t, err)
}

// ask gives an order, and waits for one more of an answer.
func (s *sitting) ask(order string, n int, answer string) {
	s.t.Helper()
	before := strings.Count(s.log.String(), answer+"\n")
	s.say(order, n)
	s.until(answer, func() bool { return strings.Count(s.log.String(), answer+"\n") > before })
}

// work has the program make some calls, each with a text of 200 bytes that is like no other, and checks what they come to.
func (s *sitting) work(calls int) {
	s.t.Helper()
	s.ask("work", calls, fmt.Sprint("worked ", 200*calls))
}

func (s *sitting) mark(n int) {
	s.t.Helper()
	s.ask("mark", n, fmt.Sprint("marked ", n))
}

func (s *sitting) startChildren(n int) {
	s.t.Helper()
	s.ask("children", n, fmt.Sprint("children ", n))
}

// markUntilRecorded goes on until the file has such a call.
func (s *sitting) markUntilRecorded() {
	s.t.Helper()
	s.until("a call to be written", func() bool {
		s.mark(1)
		r, err := trace.Open(s.path)
		require.NoError(s.t, err)
		defer r.Close()
		return slices.ContainsFunc(r.Scenarios, func(scenario *trace.Scenario) bool {
			tree, err := r.Tree(scenario.ID)
			require.NoError(s.t, err)
			return trace.Find(tree.All(), func(n trace.Node) bool { return strings.HasSuffix(n.Name(), ".mark") }).Valid()
		})
	})
}

// ending waits for an exit code, and opens the recording.
func (s *sitting) ending(code int) *recorded {
	s.t.Helper()
	out := s.wait()
	assert.Equal(s.t, code, out.code)
	r := s.open(s.path, out)
	require.NotEmpty(s.t, r.Processes)
	assert.Equal(s.t, s.victim.probe, r.Processes[0].Probe)
	return r
}

// finish lets the program come to its own end.
func (s *sitting) finish(code int) *recorded {
	s.t.Helper()
	require.NoError(s.t, s.input.Close())
	return s.ending(code)
}
