package attach

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/prometheus/procfs"

	"github.com/rootline/rootline/collector/mask"
	"github.com/rootline/rootline/internal/target"
	"github.com/rootline/rootline/internal/target/docker"
	"github.com/rootline/rootline/internal/workflow/runtimes"
	"github.com/rootline/rootline/probes"
)

// List examines every process, without changing any. The notes say what it could not see.
func List() (listed []Process, notes []string, err error) {
	defer target.Reach()()
	all, err := procfs.AllProcs()
	if err != nil {
		return nil, nil, err
	}
	slices.SortFunc(all, func(a, b procfs.Proc) int { return a.PID - b.PID })
	var known target.Containers
	if err := addRunning(&known); err != nil {
		notes = append(notes, "containers have no names here: "+err.Error())
	}
	closed := 0
	for _, process := range all {
		found, err := target.Find(process.PID, &known)
		if args, _ := process.CmdLine(); errors.Is(err, os.ErrPermission) && len(args) > 0 {
			closed++
		} else if err == nil {
			if process.PID != os.Getpid() {
				listed = append(listed, examine(found, args))
			}
			found.Program.Close()
		}
	}
	if closed > 0 {
		notes = append(notes, fmt.Sprintf("%d processes of other users were not examined: %s", closed, probes.PrivilegeFix))
	}
	return listed, notes, nil
}

// addRunning adds the Docker engine's running containers to the known ones.
func addRunning(known *target.Containers) error {
	engine, err := docker.Connect()
	if err != nil {
		return err
	}
	defer engine.Close()
	running, err := engine.Running()
	for _, c := range running {
		known.Add(c)
	}
	return err
}

// examine asks each runtime about a process. The secrets in its command line are masked.
func examine(found target.Process, args []string) Process {
	variables, _ := found.About().Environ()
	l := Process{PID: found.PID, Container: found.Container.Label(), Command: mask.New(variables).Command(args), Reason: errNoRuntime.Error()}
	for _, runtime := range runtimes.All {
		if f := runtime.Examine(found); f != nil {
			l.Runtime, l.Version, l.Way, l.Reason = runtime.Name(), f.Version, f.Way, ""
			if f.Problem != nil {
				l.Way, l.Reason = "", f.Problem.Error()
			}
			break
		}
	}
	return l
}
