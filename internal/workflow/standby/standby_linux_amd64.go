package standby

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/rootline/rootline/internal/project"
	"github.com/rootline/rootline/internal/target"
	"github.com/rootline/rootline/internal/target/docker"
	"github.com/rootline/rootline/internal/workflow/record"
	"github.com/rootline/rootline/internal/workflow/runtimes"
)

// Run runs a command with its probes loaded and idle. Unless the command launches containers, it replaces this process.
func Run(options Options) (exit record.Exit, err error) {
	command, err := record.FindCommand(options.Command)
	if err != nil {
		return record.Exit{}, err
	}
	if !docker.IsClient(command) {
		if err := addIdleProbesAt(command, options.Folder); err != nil {
			return record.Exit{}, err
		}
		return record.Exit{}, target.Become(command)
	}
	home, err := project.Find()
	if err != nil {
		return record.Exit{}, err
	}
	defer target.Reach()()
	proxy, err := docker.Intercept(command, docker.Recorder{
		Containers: new(target.Containers), InProject: home.HasPath, Missed: options.Say,
		Prepare: func(inner *target.Command) error { return addIdleProbes(inner, inner.Container.Folder) },
	})
	if err != nil {
		return record.Exit{}, err
	}
	running, err := target.Start(command, nil)
	if err == nil {
		exit, err = running.Wait()
	}
	return exit, errors.Join(err, proxy.Close())
}

// Variables writes the probes to a folder, and returns the variables that have a service load them and leave them idle.
func Variables(folder string) ([]string, error) {
	if folder == "" {
		state, err := target.StateFolder()
		if err != nil {
			return nil, fmt.Errorf("cannot keep the probes: %w; choose a place with --folder", err)
		}
		folder = filepath.Join(state, "standby")
	}
	command := new(target.Command)
	err := addIdleProbesAt(command, folder)
	return command.Env, err
}

// addIdleProbesAt calls addIdleProbes with the folder at a path, or with the default folder for "".
func addIdleProbesAt(command *target.Command, path string) error {
	path, err := filepath.Abs(cmp.Or(path, fmt.Sprintf("/var/tmp/rootline-standby-%d", os.Geteuid())))
	if err != nil {
		return err
	}
	folder, err := target.LastingFolder(path)
	if err != nil {
		return fmt.Errorf("cannot keep the probes in %s: %w; choose another place with --folder", path, err)
	}
	return errors.Join(addIdleProbes(command, folder), folder.Close())
}

// addIdleProbes writes each runtime's probe to a folder, and has a command load it.
func addIdleProbes(command *target.Command, folder *target.Folder) (err error) {
	for _, runtime := range runtimes.All {
		if problem := runtime.Standby(command, folder); !errors.Is(problem, errors.ErrUnsupported) {
			err = errors.Join(err, problem)
		}
	}
	return err
}
