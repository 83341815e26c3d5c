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

// An order holds the arguments and the variables that the launcher in a container applies. Without an order it changes nothing.
type order struct{ Args, Env []string }

func init() {
	if len(os.Args) < 3 || os.Args[0] != launcherWords[0] || os.Args[1] != launcherWords[1] {
		return
	}
	// The PID filter follows only the main thread into another program. Initialisation runs on that.
	runtime.LockOSThread()
	err := enter(os.Args[2:])
	fmt.Fprintln(os.Stderr, err)
	// These are Docker's own codes.
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, os.ErrNotExist) {
		os.Exit(127)
	}
	os.Exit(126)
}

func enter(args []string) error {
	command := target.Command{Args: args, Env: os.Environ()}
	var given order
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
