package docker

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"runtime"
	"strings"
	"syscall"

	"github.com/rootline/rootline/internal/target"
)

// launcherWords go before a container's entry point.
var launcherWords = []string{path.Join(mountPoint, target.SelfName), "enter"}

const (
	orderName = "order.json"
	// launcherThreads is the most that Go's runtime starts for so little work.
	launcherThreads = 16
)

// A launchOrder holds the arguments and the variables that the launcher in a container applies. Without one it changes nothing.
type launchOrder struct{ Args, Env []string }

// init takes over the process if Rootline was started as the launcher in a container, and then never returns.
func init() {
	if len(os.Args) < 3 || os.Args[0] != launcherWords[0] || os.Args[1] != launcherWords[1] {
		return
	}
	// The PID filter follows only the main thread into another program. Initialisation runs on that.
	runtime.LockOSThread()
	err := execEntryPoint(os.Args[2:])
	fmt.Fprintln(os.Stderr, err)
	// These are Docker's own codes.
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, os.ErrNotExist) {
		os.Exit(127)
	}
	os.Exit(126)
}

// execEntryPoint replaces this process with the container's own entry point, after applying the launch order if there is one. It returns
// only if that fails.
func execEntryPoint(args []string) error {
	command := target.Command{Args: args, Env: os.Environ()}
	var given launchOrder
	if text, err := os.ReadFile(path.Join(mountPoint, orderName)); err == nil && json.Unmarshal(text, &given) == nil {
		for _, variable := range given.Env {
			name, value, _ := strings.Cut(variable, "=")
			command.Setenv(name, value)
		}
		if given.Args != nil {
			command.Args = given.Args
		}
	}
	program, err := exec.LookPath(args[0])
	if err != nil && !errors.Is(err, exec.ErrDot) {
		return err
	}
	return fmt.Errorf("exec %s: %w", program, syscall.Exec(program, command.Args, command.Env))
}
