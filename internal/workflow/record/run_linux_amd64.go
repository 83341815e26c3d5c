package record

import (
	"cmp"
	"errors"
	"fmt"
	"os/exec"
	"slices"

	"github.com/rootline/rootline/internal/target"
	"github.com/rootline/rootline/internal/target/docker"
	"github.com/rootline/rootline/internal/workflow/runtimes"
	"github.com/rootline/rootline/probes"
)

// Run records a command and its descendants. An error with a nil Result means that the command never started. Otherwise the command
// ran to its end, any error is about the recording, and the Result must be closed.
func Run(options Options) (*Result, error) {
	command, err := FindCommand(options.Command)
	if err != nil {
		return nil, err
	}
	defer target.SweepIfKilled()()
	return RunCommand(command, options)
}

// RunCommand is like [Run], for a caller that has found the command and has called [target.SweepIfKilled].
func RunCommand(command *target.Command, options Options) (*Result, error) {
	return Collect(options, command.Env, func(session probes.Session, out *Output) (Exit, bool, error) {
		session.Unheld, session.Launches = checkGate(), options.LaunchFolder
		return runUnderProbes(command, options.Containers, session, out)
	})
}

// runUnderProbes runs the command under every runtime's probe, as a [Source] does.
func runUnderProbes(command *target.Command, containers bool, session probes.Session, out *Output) (exit Exit, started bool, err error) {
	// Docker's own command has nothing to record, and passes its variables on.
	isClient := docker.IsClient(command)
	if isClient || containers {
		defer target.Reach()()
	}
	var active ProbeSet
	var proxy *docker.Proxy
	if !isClient {
		session.Children = probes.NewChildren(session.Scope, session.Sink)
		defer session.Children.Close()
	}
	defer func() {
		if proxy == nil {
			err = errors.Join(err, CloseAll(active))
			return
		}
		proxy.Release()
		err = errors.Join(err, CloseAll(active), proxy.Close())
	}()
	if isClient || containers {
		session.Containers = new(target.Containers)
		if proxy, err = intercept(command, session, &active); err != nil {
			return Exit{}, false, err
		}
	}
	if err := active.start(session, command, !isClient); err != nil {
		return Exit{}, false, err
	}
	if err := out.Publish(); err != nil {
		return Exit{}, false, err
	}
	session.Children.Serve(active)
	held := func(found target.Process) {
		session.Children.Started(found.Starting())
		if !docker.IsClient(&target.Command{Path: found.Path}) {
			active.hold(found)
		}
	}
	if isClient || session.Unheld != nil || session.Transport == probes.Spool {
		held = nil
	}
	// With no gate to show each program that starts, Rootline has to look for them.
	if (held == nil || !target.CanReadAtGate()) && !isClient {
		defer session.Children.Watch()()
	}
	running, err := target.Start(command, held)
	if err != nil {
		return Exit{}, false, err
	}
	exit, err = running.Wait()
	return exit, !errors.Is(err, target.ErrNotStarted), err
}

// FindCommand looks up a program as a shell would, and returns the command with its environment.
func FindCommand(args []string) (*target.Command, error) {
	path, err := exec.LookPath(args[0])
	// A shell runs what it finds through a relative entry of PATH, too.
	if err != nil && !errors.Is(err, exec.ErrDot) {
		return nil, fmt.Errorf("cannot run %s: %w", args[0], cmp.Or(errors.Unwrap(err), err))
	}
	return &target.Command{Path: path, Args: slices.Clone(args), Env: target.Environ()}, nil
}

// checkGate returns why programs cannot be held at their start, with advice, or nil.
func checkGate() error {
	err := target.Supported()
	if errors.Is(err, target.ErrPrivilege) {
		return fmt.Errorf("recording Go through uprobes needs root or CAP_SYS_ADMIN: %s", probes.PrivilegeFix)
	}
	return err
}

// Tool runs a compiler or a linker for a build tool, such as the go command with -toolexec.
func Tool(args []string) error {
	return probes.Implementing[probes.ToolWrapper](runtimes.All)[0].RunTool(args)
}
