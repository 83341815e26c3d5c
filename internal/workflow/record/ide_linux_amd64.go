package record

import (
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/rootline/rootline/internal/target"
	"github.com/rootline/rootline/internal/workflow/runtimes"
	"github.com/rootline/rootline/probes"
)

// ideRuntime returns the runtime that `rootline env` is for. The command prints one variable, so it serves one runtime.
func ideRuntime() probes.CollectorStarter {
	return probes.Implementing[probes.CollectorStarter](runtimes.All)[0]
}

// Environment installs the probe in the project for JVMs that an IDE starts, and returns the variable that loads it. The agent in
// such a JVM runs `rootline follow`, which must call [Follow].
func Environment(options Options) (string, error) {
	scope, err := FindScope(options)
	if err != nil {
		return "", err
	}
	flags := MaskFlags(options.Mask)
	if _, err := options.AddProjectMasking(scope.Project); err != nil {
		return "", err
	}
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	collector := []string{self, "follow", "--budget", strconv.Itoa(options.Budget), "--transport", options.Transport}
	for _, name := range scope.Include {
		collector = append(collector, "--include", name)
	}
	for _, name := range scope.Exclude {
		collector = append(collector, "--exclude", name)
	}
	folder, err := scope.OwnFolder()
	if err != nil {
		return "", err
	}
	runtime := ideRuntime()
	return runtime.Install(filepath.Join(folder, runtime.Name()), scope, slices.Concat(collector, flags, []string{"--"}))
}

// Follow records the JVM that started this process, until the JVM closes this process's input. Its results are those of [Run].
func Follow(options Options) (*Result, error) {
	// A signal that stops the JVM often goes to its whole process group, and the recording must still be finished.
	signal.Ignore(unix.SIGINT, unix.SIGTERM, unix.SIGHUP, unix.SIGQUIT, unix.SIGPIPE)
	defer target.SweepIfKilled()()
	return Collect(options, os.Environ(), func(session probes.Session, out *Output) (Exit, bool, error) {
		if err := out.Publish(); err != nil {
			return Exit{}, false, err
		}
		probe, err := ideRuntime().Serve(session, os.Stdout)
		if err != nil {
			return Exit{}, false, err
		}
		// An error means just as well that the JVM has gone.
		_, _ = io.Copy(io.Discard, os.Stdin)
		return Exit{}, true, probe.Close()
	})
}
