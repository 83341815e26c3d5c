package golang

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/rootline/rootline/bpf"
	"github.com/rootline/rootline/internal/target"
	"github.com/rootline/rootline/probes"
	"github.com/rootline/rootline/probes/golang/weave"
	"github.com/rootline/rootline/symbolize/gobin"
	"github.com/rootline/rootline/trace"
)

// Runtime implements [probes.Runtime] for Go programs.
type Runtime struct{}

// Name implements [probes.Runtime].
func (Runtime) Name() string { return "go" }

// Runs implements [probes.Runtime]. A tool on PATH may be written in Go and run something else.
func (Runtime) Runs(command *target.Command) bool {
	file, err := os.Open(command.Path)
	if err != nil {
		return false
	}
	defer file.Close()
	_, err = gobin.ReadBuild(file)
	return err == nil && (command.Args[0] == "go" || strings.Contains(command.Args[0], "/"))
}

// Start implements [probes.Runtime].
func (Runtime) Start(session probes.Session) (probes.Probe, error) {
	r, err := startRoutes(session)
	if err != nil {
		return nil, err
	}
	return r, nil
}

// supported returns nil if uprobes can be used here, or else the reason and how to fix it.
func supported() error {
	err := bpf.Supported()
	switch {
	case errors.Is(err, bpf.ErrPrivilege):
		return fmt.Errorf("%w: %s", err, probes.PrivilegeFix)
	case errors.Is(err, bpf.ErrOldKernel):
		return fmt.Errorf("%w: boot Linux 6.10 or later, or an up-to-date 6.6", err)
	}
	return err
}

// Check implements [probes.Runtime].
func (Runtime) Check(machine probes.Machine) []probes.Check {
	toolchain := checkToolchain()
	weaves := weave.Knows(toolchain.Found)
	if weaves {
		toolchain.Found += "; go test and go run can be recorded with no privileges"
	}
	return []probes.Check{
		{Subject: "launch", Found: "prebuilt Go programs can be held at their start", Problem: machine.Unheld, Optional: weaves},
		{Subject: "uprobes", Found: "Linux " + bpf.Release() + " loads the BPF program", Problem: tryLoadingBPF(), Optional: weaves},
		{Subject: "btf", Found: "a busy program can wait for Rootline", Problem: bpf.CanYield(), Optional: true},
		toolchain,
	}
}

// tryLoadingBPF loads the BPF program with an empty plan and unloads it, to check that the kernel accepts the program.
func tryLoadingBPF() error {
	if err := supported(); err != nil {
		return err
	}
	ring, err := bpf.NewRing()
	if err != nil {
		return err
	}
	defer ring.Close()
	program, err := ring.Load(&bpf.Plan{})
	if err != nil {
		return err
	}
	return program.Close()
}

// checkToolchain checks that there is a go command on PATH, in a version whose executables can be recorded.
func checkToolchain() probes.Check {
	check := probes.Check{Subject: "go", Optional: true}
	output, err := exec.Command("go", "env", "GOVERSION").Output()
	if err != nil {
		check.Problem = errors.New("there is no working go on PATH, so only prebuilt programs can be recorded")
		return check
	}
	check.Found = strings.TrimSpace(string(output))
	if minor := gobin.Minor(check.Found); minor < gobin.OldestMinor || minor > gobin.NewestMinor {
		check.Problem = fmt.Errorf("what %s builds cannot be recorded: use Go 1.%d to 1.%d", check.Found, gobin.OldestMinor, gobin.NewestMinor)
	}
	return check
}

// Package implements [probes.Runtime]. A path's last element may have dots in it, and the short name tells which.
func (Runtime) Package(f *trace.Function) string {
	for at := strings.LastIndexByte(f.Name, '/') + 1; at < len(f.Name); at++ {
		if f.Name[at] == '.' && (gobin.Name{Package: f.Name[:at], Local: f.Name[at+1:]}).Short() == f.Short {
			return f.Name[:at]
		}
	}
	return gobin.ParseName(f.Name).Package
}
