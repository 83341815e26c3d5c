package e2e

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/internal/target"
	"github.com/rootline/rootline/internal/testenv"
	"github.com/rootline/rootline/render"
	"github.com/rootline/rootline/trace"
)

// faults returns the cases of the table in docs/faults.md, but for those in hang_test.go.
func faults() map[string]func(victim) {
	return map[string]func(victim){
		"killed": checkKilled, "aborts": checkAbort, "segfault": checkSegfault, "exec": checkExec, "storm": checkStorm,
		"recorder killed": checkRecorderKilled, "recorder stopped": checkRecorderStopped,
		"disk full": checkFullDisk, "spool full": checkFullSpool, "side by side": checkSideBySide, "nested": checkNested,
	}
}

func TestPythonFaults(t *testing.T) { tryOn(t, pythonVictims(t), faults()) }

func TestGoFaults(t *testing.T) { tryOn(t, goVictims(t), faults()) }

func TestJVMFaults(t *testing.T) {
	cases := faults()
	// Java has no way to.
	delete(cases, "exec")
	tryOn(t, jvmVictims(t), cases)
}

// codeOf returns the status that a crash leaves. Go's runtime catches each, and the JVM turns a segfault into an abort.
func (v victim) codeOf(signal syscall.Signal) int {
	return map[string]int{"app.py": 128 + int(signal), "App.java": 128 + int(syscall.SIGABRT), "main.go": 2}[v.file]
}

func checkKilled(v victim) {
	s := v.sit()
	s.work(3)
	require.NoError(v.t, syscall.Kill(s.program, syscall.SIGKILL))
	r := s.ending(137)
	assert.Equal(v.t, []string{"200", "200", "200"}, column(r.named(".step"), resultOf), "what was in a half-full batch")
	assert.Equal(v.t, trace.Unfinished, r.Scenarios[0].Outcome)
	assert.Contains(v.t, r.stderr, "That code stands for SIGKILL.\n\nWhere each thread was")
}

func checkAbort(v victim) {
	s := v.sit()
	s.work(3)
	require.NoError(v.t, syscall.Kill(s.program, syscall.SIGABRT))
	r := s.ending(v.codeOf(syscall.SIGABRT))
	assert.Len(v.t, r.named(".step"), 3)
	assert.Contains(v.t, r.stderr, "Where each thread was")
}

func checkSegfault(v victim) {
	s := v.sit()
	s.work(3)
	s.say("crash", 8192)
	r := s.ending(v.codeOf(syscall.SIGSEGV))
	assert.Len(v.t, r.named(".step"), 3)
	assert.Equal(v.t, "running", r.one(".crash").Ending)
	assert.Contains(v.t, r.stderr, "crash(address=8192)")
}

func checkExec(v victim) {
	s := v.sit()
	s.mark(1)
	s.ask("exec", 0, fmt.Sprint("pid ", s.program))
	s.mark(2)
	r := s.finish(0)
	assert.Equal(v.t, []string{"1 in 1", "2 in 2"}, column(r.named(".mark"), func(s span) string { return fmt.Sprint(s.Args["n"], " in ", s.Process) }))
	assert.Equal(v.t, []trace.Outcome{trace.Unfinished, trace.Passed}, []trace.Outcome{r.Scenarios[0].Outcome, r.Scenarios[1].Outcome})
}

func checkStorm(v victim) {
	s := v.sit()
	s.startChildren(v.storm)
	r := s.finish(0)
	// A child waits only so long for a collector that gets no turn, and some machines have room for few regions.
	if steps := r.named(".step"); !strings.Contains(r.stderr, "went unrecorded") {
		assert.Len(v.t, steps, v.storm)
		assert.Len(v.t, r.Processes, v.storm+1)
	} else {
		assert.NotEmpty(v.t, steps)
	}
}

// claimed returns the temporary folders of a recorder.
func (s *sitting) claimed() (folders []string) {
	recorder, err := procfs.NewProc(s.cmd.Process.Pid)
	require.NoError(s.t, err)
	files, err := recorder.FileDescriptorTargets()
	require.NoError(s.t, err)
	for _, file := range files {
		if folder, name := filepath.Split(file); name == target.ClaimName {
			folders = append(folders, folder)
		}
	}
	return folders
}

func checkRecorderKilled(v victim) {
	temporary := v.t.TempDir()
	v.place = v.with("TMPDIR=" + temporary)
	s := v.sit("--budget", "0")
	s.markUntilRecorded()
	folders := s.claimed()
	require.NotEmpty(v.t, folders)
	require.NoError(v.t, s.cmd.Process.Kill())
	s.work(10_000)
	s.startChildren(1)

	s.until("a later run to sweep", func() bool {
		v.must(append(v.recording(v.newPath()), "true")...)
		left, err := filepath.Glob(filepath.Join(temporary, "rootline-*"))
		require.NoError(v.t, err)
		return len(left) == 0 && !slices.ContainsFunc(folders, func(folder string) bool { _, err := os.Stat(folder); return err == nil })
	})
	s.work(10_000)
	s.startChildren(1)
	assert.Contains(v.t, v.must(rootline, "diagnose", s.finish(128+int(syscall.SIGKILL)).path), "Note: the recording is incomplete")
}

// The program fills its region, or under uprobes the ring.
func checkRecorderStopped(v victim) {
	s := v.sit("--budget", "0")
	s.work(1)
	require.NoError(v.t, s.cmd.Process.Signal(syscall.SIGSTOP))
	calls := map[bool]int{false: 10_000, true: 60_000}[v.probe == "uprobes"]
	s.work(calls)
	require.NoError(v.t, s.cmd.Process.Signal(syscall.SIGCONT))
	s.markUntilRecorded()
	require.NoError(v.t, s.input.Close())
	out := s.wait()
	assert.Zero(v.t, out.code)
	assert.Regexp(v.t, `Note: .*(were lost for|fell behind, and lost \d+)`, out.stderr)
	assert.Regexp(v.t, `"notes":\[.*lost`, v.must(rootline, "diagnose", "--json", s.path))
}

// onSmallDisk returns the words that run a command with a small file system of its own at a folder, and then a script.
func (v victim) onSmallDisk(folder, size, after string) []string {
	words := []string{"unshare", "--mount", "sh", "-c", `mount -t tmpfs -o size=` + size + ` small "$0" && "$@"; code=$?; ` + after + ` exit $code`, folder}
	if out := v.run(append(words[:4:4], `mount -t tmpfs small "$0"`, folder)...); out.code != 0 {
		testenv.Need(v.t, fmt.Errorf("cannot mount: %s", out.stderr))
	}
	return words
}

func checkFullDisk(v victim) {
	disk, path := v.t.TempDir(), v.newPath()
	full := filepath.Join(disk, "run.rootline")
	s := v.sitUnder(path, slices.Concat(v.onSmallDisk(disk, "16k", `cp "$0/run.rootline" "`+path+`";`), v.recording(full, "--budget", "0"))...)
	s.path = filepath.Join("/proc", s.pid(), "root", full)
	s.markUntilRecorded()
	s.path = path
	s.work(10_000)
	r := s.finish(125)
	assert.NotEmpty(v.t, r.named(".mark"))
	assert.Contains(v.t, r.stderr, "the command exited with 0, but recording it failed: "+full+" has only the start of the run: no space left on device")
	assert.Contains(v.t, v.must(rootline, "list", path), "the recording is incomplete")
}

func checkFullSpool(v victim) {
	path := v.newPath()
	s := v.sitUnder(path, slices.Concat(v.onSmallDisk("/dev/shm", "3m", ""), v.recording(path, "--budget", "0"))...)
	s.mark(1)
	require.ErrorIs(v.t, os.WriteFile(filepath.Join("/proc", s.pid(), "root/dev/shm/filler"), make([]byte, 4<<20), 0o600), syscall.ENOSPC)
	// This touches every page of the region.
	s.work(6000)
	s.startChildren(1)
	r := s.finish(0)
	if v.transport == "spool" {
		assert.Len(v.t, r.Processes, 1)
		assert.Contains(v.t, r.stderr, "Note: 1 of the processes went unrecorded: each needs 1.1 MB in /dev/shm, which may be full")
	} else {
		assert.Len(v.t, r.Processes, 2)
	}
}

func checkSideBySide(v victim) {
	var both []*sitting
	for range 2 {
		both = append(both, v.sitUnder("", rootline, "run", "--transport", v.transport, "--"))
	}
	for i, s := range both {
		s.mark(i)
	}
	for i, s := range both {
		require.NoError(v.t, s.input.Close())
		_, path, _ := strings.Cut(s.wait().stderr, "Recording: ")
		if s.path = strings.TrimSpace(path); !filepath.IsAbs(s.path) {
			s.path = filepath.Join(v.folder, s.path)
		}
		assert.Equal(v.t, args{"n": fmt.Sprint(i)}, s.ending(0).one(".mark").Args)
	}
}

func checkNested(v victim) {
	outer, inner := v.newPath(), v.newPath()
	s := v.sitUnder(inner, slices.Concat(v.recording(outer), []string{"env"}, v.recording(inner))...)
	s.mark(1)
	s.finish(0).one(".mark")
	if len(v.open(outer, output{}).named(".mark")) == 0 {
		assert.Contains(v.t, v.must(rootline, "list", outer), "Note: the command ran Rootline itself")
	}
}

// In Python and the JVM the second is refused, which checkVisits sees to.
func TestTwoAttachesToOneGoProcess(t *testing.T) {
	p := faultsCopy(t).with("CGO_ENABLED=0")
	s := victim{place: p, program: []string{p.build(".")}}.sitUnder("")
	first, second := p.attach("--pid", s.pid()), p.attach("--pid", s.pid())
	s.mark(1)
	assert.Len(t, first.detach().named(".mark"), 1)
	s.mark(2)
	assert.Len(t, second.detach().named(".mark"), 2)
	assert.True(t, s.hasOwnCode())
}

func TestPythonAttachOutlastsACollectorThatStalls(t *testing.T) {
	p := faultsCopy(t).python()
	s := victim{place: p, program: []string{"python", "app.py"}}.sitUnder("", rootline, "standby", "--folder", filepath.Join(workshop, "standby"), "--")
	// It is asleep, so it reads the attach mailbox only at its next call. Then it waits in vain.
	attached := p.attach("--pid", s.pid())
	require.NoError(t, attached.cmd.Process.Signal(syscall.SIGSTOP))
	// To wait again at each of these calls would take hours.
	s.work(5000)
	require.NoError(t, attached.cmd.Process.Signal(syscall.SIGCONT))
	s.until("the probe to go on", func() bool {
		s.work(1)
		return slices.Contains(s.held(), region)
	})
	s.mark(1)
	r := attached.detach()
	r.one(".mark")
	assert.NotContains(t, r.stderr, "was not recorded")
}

func TestARealRecordingCutAtAnyByte(t *testing.T) {
	s := pythonVictims(t)[1].sit()
	s.markUntilRecorded()
	s.work(20)
	whole := s.finish(0)
	file, err := os.ReadFile(whole.path)
	require.NoError(t, err)

	var counts []int
	for size := 1; size < len(file); size++ {
		r, err := trace.Read(bytes.NewReader(file[:size]), int64(size))
		if err != nil && counts == nil && size < 20 {
			require.ErrorContains(t, err, "cut short before its first chunk")
			continue
		}
		require.NoError(t, err, size)
		report, err := render.Report(r, nil, render.Options{})
		require.NoError(t, err, size)
		require.Contains(t, report.String(), "Note: the recording is incomplete: the file was cut short", size)
		var lines bytes.Buffer
		require.NoError(t, render.JSONL(&lines, r), size)
		require.NotContains(t, lines.String(), `"name":""`, "a span comes after its function")
		counts = append(counts, strings.Count(lines.String(), "\n"))
	}
	assert.True(t, slices.IsSorted(counts))
	assert.Equal(t, len(whole.spans), counts[len(counts)-1])
	assert.Greater(t, len(slices.Compact(counts)), 2, "it has several chunks of spans")
}
