package e2e

import (
	"io"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// pressCtrlC runs a command as the first step of a script at a terminal. It presses Ctrl-C once a condition holds of what has been
// printed, and returns all that was.
func (p place) pressCtrlC(when func(printed string) bool, command ...string) string {
	p.t.Helper()
	script := p.command(slices.Concat([]string{"env", "--default-signal=INT", "bash", "-c", `"$@"; echo "next step after $?"`, "bash"}, command)...)
	keyboard, err := pty.Start(script)
	require.NoError(p.t, err)
	defer keyboard.Close()
	b := &background{place: p, cmd: script, ended: make(chan struct{})}
	go func() {
		_, _ = io.Copy(&b.log, keyboard)
		_ = script.Wait()
		close(b.ended)
	}()
	b.endWithTest()
	b.until("the moment for Ctrl-C", func() bool { return when(b.log.String()) })
	_, err = keyboard.WriteString("\x03")
	require.NoError(p.t, err)
	return b.wait().stderr
}

func hasPrinted(text string) func(string) bool {
	return func(printed string) bool { return strings.Contains(printed, text) }
}

func TestCtrlCStopsTheCallingScript(t *testing.T) {
	t.Parallel()
	const next = "next step after"
	t.Run("run", func(t *testing.T) {
		p := scratch(t, "wait.py", waitingScript).python()
		printed := p.pressCtrlC(hasPrinted("waiting"), spooled("run.rootline", "python", "wait.py")...)
		assert.Contains(t, printed, "Recording: run.rootline")
		assert.NotContains(t, printed, next)
	})
	t.Run("a command that handles it", func(t *testing.T) {
		printed := scratch(t).pressCtrlC(hasPrinted("waiting"),
			spooled("run.rootline", "sh", "-c", "trap 'exit 130' INT; echo waiting; while :; do sleep 0.1; done")...)
		assert.Contains(t, printed, next+" 130", "as it would unrecorded")
	})
	t.Run("experiments", func(t *testing.T) {
		p := scratch(t, "app.py", "import os, time\nif os.path.exists('ran'): time.sleep(600)\nopen('ran', 'w')\n"+failingScript).python()
		printed := p.pressCtrlC(hasPrinted("testing the suspects"), rootline, "run", "--transport", "spool", "--confirm", "--", "python", "app.py")
		assert.Contains(t, printed, "Recording: ")
		assert.NotContains(t, printed, next)
	})
	t.Run("overhead", func(t *testing.T) {
		p := scratch(t)
		began := func(string) bool { return p.run("test", "-e", "began").code == 0 }
		assert.NotContains(t, p.pressCtrlC(began, rootline, "overhead", "--", "sh", "-c", "touch began; exec sleep 600"), next)
	})
	t.Run("review", func(t *testing.T) {
		p, _ := till(t)
		review := []string{rootline, "review", "--transport", "spool", "--base", "HEAD", "--", "sh", "-c", "echo waiting; exec sleep 600"}
		assert.NotContains(t, p.pressCtrlC(hasPrinted("waiting"), review...), next)
	})
	t.Run("attach", func(t *testing.T) {
		p := scratch(t, "wait.py", waitingScript).python()
		service := p.start(rootline, "standby", "--folder", t.TempDir(), "--", "python", "wait.py")
		service.untilPrinted("waiting")
		printed := p.pressCtrlC(hasPrinted("until Ctrl-C"), rootline, "attach", "--pid", service.pid())
		assert.Contains(t, printed, "Recording: ")
		assert.NotContains(t, printed, next)
	})
}

func TestRunDiesOfTheSignalThatKilledItsCommand(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGKILL, syscall.SIGSEGV, syscall.SIGUSR1, syscall.SIGPIPE} {
		p := scratch(t)
		// Rootline may dump a core, and the command may not.
		cmd := p.command(slices.Concat([]string{"env", "--default-signal", "sh", "-c", `ulimit -c $(ulimit -Hc); exec "$@"`, "sh"},
			spooled("run.rootline", "sh", "-c", "ulimit -c 0; kill -"+strconv.Itoa(int(signal))+" $$"))...)
		out := finish(t, cmd)
		status := cmd.ProcessState.Sys().(syscall.WaitStatus)
		assert.Equal(t, signal, status.Signal())
		assert.False(t, status.CoreDump(), signal)
		assert.True(t, strings.HasSuffix(out.stderr, "Recording: run.rootline\n"), out.stderr)
	}
}
