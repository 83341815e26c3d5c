package workflow

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/rootline/rootline/bpf"
	"github.com/rootline/rootline/internal/project"
	"github.com/rootline/rootline/internal/target"
	"github.com/rootline/rootline/internal/target/docker"
	"github.com/rootline/rootline/probes"
	"github.com/rootline/rootline/trace"
)

func inProject(home *project.Project) func(string) bool {
	return func(path string) bool {
		_, inside := home.Relative(path)
		return inside
	}
}

// intercept has the containers that a command launches recorded.
func intercept(command *target.Command, session probes.Session, active *crew) (*docker.Proxy, error) {
	if session.Transport == probes.Spool {
		return nil, errors.New("a container has no way to the spool; use --transport auto or bpf")
	}
	if err := cmp.Or(target.Supported(), bpf.Supported()); err != nil {
		return nil, fmt.Errorf("containers cannot be recorded, as %w: %s", err, probes.PrivilegeFix)
	}
	return docker.Intercept(command, docker.Recorder{
		Held: active.hold, Containers: session.Containers, InProject: inProject(session.Scope.Project),
		Prepare: func(inner *target.Command) error {
			session.Sink.Environment(inner.Env)
			return active.prepare(inner)
		},
		Missed: func(text string) {
			session.Sink.Note(trace.Note{Kind: trace.Missed, Text: text, Time: time.Since(session.Start)})
		},
	})
}

func standBy(command *target.Command, folder *target.Folder) (err error) {
	for _, runtime := range runtimes {
		if problem := runtime.Standby(command, folder); !errors.Is(problem, errors.ErrUnsupported) {
			err = errors.Join(err, problem)
		}
	}
	return err
}

func standByOnHost(command *target.Command, path string) error {
	path, err := filepath.Abs(cmp.Or(path, fmt.Sprintf("/var/tmp/rootline-standby-%d", os.Geteuid())))
	if err != nil {
		return err
	}
	folder, err := target.LastingFolder(path)
	if err != nil {
		return fmt.Errorf("cannot keep the probes in %s: %w; choose another place with --folder", path, err)
	}
	return errors.Join(standBy(command, folder), folder.Close())
}

// StandbyVariables writes the probes to a folder, and returns the variables that have a service load them and leave them idle.
func StandbyVariables(folder string) ([]string, error) {
	if folder == "" {
		state, err := target.StateFolder()
		if err != nil {
			return nil, fmt.Errorf("cannot keep the probes: %w; choose a place with --folder", err)
		}
		folder = filepath.Join(state, "standby")
	}
	command := new(target.Command)
	err := standByOnHost(command, folder)
	return command.Env, err
}

// Standby runs a command with those. Unless it launches containers, it takes this process's place.
func Standby(options StandbyOptions) (exit Exit, err error) {
	command, err := findCommand(options.Command)
	if err != nil {
		return Exit{}, err
	}
	if !docker.IsClient(command) {
		if err := standByOnHost(command, options.Folder); err != nil {
			return Exit{}, err
		}
		return Exit{}, target.Become(command)
	}
	home, err := project.Find()
	if err != nil {
		return Exit{}, err
	}
	defer target.Reach()()
	proxy, err := docker.Intercept(command, docker.Recorder{
		Containers: new(target.Containers), InProject: inProject(home), Missed: options.Say,
		Prepare: func(inner *target.Command) error { return standBy(inner, inner.Container.Folder) },
	})
	if err != nil {
		return Exit{}, err
	}
	running, err := target.Start(command, nil)
	if err == nil {
		exit, err = running.Wait()
	}
	return exit, errors.Join(err, proxy.Close())
}
