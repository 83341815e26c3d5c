package confirm

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rootline/rootline/internal/experiment"
	"github.com/rootline/rootline/internal/target"
	"github.com/rootline/rootline/internal/target/sandbox"
	"github.com/rootline/rootline/internal/workflow/record"
	"github.com/rootline/rootline/internal/workflow/runtimes"
	"github.com/rootline/rootline/probes"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

// A mutated program may hold memoryFactor times the memory of the unchanged program, and at least leastMemory.
const memoryFactor, leastMemory = 3, 2 << 30

// A runner implements [experiment.Runner]. It runs a recorded command's tests again, each time in a sandbox.
type runner struct {
	record.Options
	recording *trace.Recording
	folder    *target.Folder
	// plan is the sandbox of an unchanged program, and peak is the most memory that such a program has held.
	plan sandbox.Plan
	peak int64
	// launches is keyed by the PID of the process that left the launch, and launchOf has that PID for each recorded process.
	launches map[int]launch
	launchOf map[trace.ProcessID]int
	// names has each test's name in the recording, by its unmasked title. A secret in a name has another label in each recording.
	names map[trace.Title]string
	// server is nil unless a fork server is wanted and possible.
	server *forkServer
}

// A launch is how a test runner was started, with the runtime that can start it again.
type launch struct {
	*probes.Launch
	runtime probes.Runtime
}

// newRunner returns a runner for a recording's tests, with the sandbox's plan and the launches that the recorded test runners left.
func newRunner(options record.Options, isolation sandbox.Isolation, recording *trace.Recording, folder *target.Folder) (*runner, error) {
	scope, err := record.FindScope(options)
	if err != nil {
		return nil, err
	}
	var machine unix.Sysinfo_t
	if err := unix.Sysinfo(&machine); err != nil {
		return nil, err
	}
	home := (&target.Command{Env: target.Environ()}).Getenv("HOME")
	r := &runner{
		Options: options, recording: recording, folder: folder, launches: map[int]launch{}, launchOf: map[trace.ProcessID]int{},
		names: map[trace.Title]string{},
		plan: sandbox.Plan{
			Isolation: isolation, Memory: int64(machine.Totalram) * int64(machine.Unit) / 2,
			Kept: []string{scope.Root, home, os.Getenv("XDG_CACHE_HOME"), os.Getenv("GOCACHE")},
		},
	}
	for _, s := range recording.Scenarios {
		r.names[r.unmasked(s)[0].Title()] = s.Name
	}
	for _, p := range recording.Processes {
		runtime := runtimes.All.Named(p.Runtime)
		// A worker's tests are run by the process that started it.
		for _, pid := range []int{p.PID, p.ParentPID} {
			if found := probes.ReadLaunch(options.LaunchFolder, pid); found != nil && runtime != nil && p.Container == "" {
				r.launches[pid], r.launchOf[p.ID] = launch{found, runtime}, pid
				break
			}
		}
	}
	return r, nil
}

// unmasked returns copies of some tests, with the names and selectors that their runner knows.
func (r *runner) unmasked(tests ...*trace.Scenario) (copies []*trace.Scenario) {
	for _, test := range tests {
		told := r.Tests[test.ID]
		copies = append(copies, &trace.Scenario{Name: told.Name, Suite: told.Suite, Selector: told.Selector})
	}
	return copies
}

// Launch implements [experiment.Runner].
func (r *runner) Launch(test *trace.Scenario) int { return r.launchOf[test.Process] }

// Locate implements [experiment.Runner].
func (r *runner) Locate(offer probes.Offer, line string) probes.Edit {
	if locator, ok := runtimes.All.Named(runtimes.All.NameFor(offer.File)).(probes.Locator); ok {
		return locator.Locate(offer, line)
	}
	return probes.Edit{}
}

// mutatedPlan returns the sandbox of a mutated program, which has less memory.
func (r *runner) mutatedPlan() sandbox.Plan {
	plan := r.plan
	plan.Memory = min(plan.Memory, max(memoryFactor*r.peak, leastMemory))
	return plan
}

// commandFor returns the command that runs some tests of one launch, or for no tests the recorded command.
func (r *runner) commandFor(tests []*trace.Scenario) (*target.Command, error) {
	if tests == nil {
		if slices.ContainsFunc(r.recording.Processes, func(p *trace.Process) bool { return p.Container != "" }) {
			return nil, errors.New("what runs in a container cannot be isolated")
		}
		return record.FindCommand(r.Command)
	}
	launch := r.launches[r.Launch(tests[0])]
	return launch.runtime.Rerun(launch.Launch, r.unmasked(tests...), r.folder)
}

// Record implements [experiment.Runner].
func (r *runner) Record(ctx context.Context, request experiment.Request) (*experiment.Run, error) {
	command, err := r.commandFor(request.Tests)
	if err != nil {
		return nil, err
	}
	// The spool needs no privileges, and reaches into the sandbox as a folder.
	options := record.Options{
		Command: r.Command, Out: filepath.Join(r.LaunchFolder, "rerun"), Include: r.Include, Exclude: r.Exclude, Budget: r.Budget,
		Transport: string(probes.Spool), Mask: r.Mask, IsRerun: true, Tests: map[trace.ScenarioID]event.Test{},
	}
	plan := r.plan
	if request.Change != nil {
		options.Force, options.Budget, plan = []string{request.Change.Typed}, 1, r.mutatedPlan()
	}
	var result sandbox.Result
	began := time.Now()
	ran, err := record.Collect(options, command.Env, func(session probes.Session, out *record.Output) (_ record.Exit, _ bool, err error) {
		session.Survey = request.Survey
		var active record.ProbeSet
		defer func() { err = errors.Join(err, record.CloseAll(active)) }()
		if err := errors.Join(active.Start(r.runtimesUsed(), session, command, true), out.Publish()); err != nil {
			return record.Exit{}, false, err
		}
		result, err = runInSandbox(ctx, command, plan, request.Limit)
		return record.Exit{Code: result.Code}, true, err
	})
	if ran != nil {
		ran.Close()
	}
	if errors.Is(err, sandbox.ErrUnavailable) {
		return nil, fmt.Errorf("%w; %s", err, sandbox.Advice())
	} else if err != nil {
		return nil, err
	}
	if request.Change == nil {
		r.peak = max(r.peak, result.Peak)
	}
	file, err := os.ReadFile(options.Out)
	if err != nil {
		return nil, err
	}
	recording, err := trace.Read(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		return nil, err
	}
	for id, told := range options.Tests {
		if s := recording.Scenario(id); s != nil {
			s.Name = cmp.Or(r.names[trace.Title{Name: told.Name, Suite: told.Suite}], s.Name)
		}
	}
	return &experiment.Run{Recording: recording, Took: time.Since(began), Stopped: result.Stopped, Output: result.Output}, nil
}

// runtimesUsed returns the runtimes that have a process in the recording.
func (r *runner) runtimesUsed() []probes.Runtime {
	return slices.DeleteFunc(slices.Clone(runtimes.All), func(runtime probes.Runtime) bool {
		return !slices.ContainsFunc(r.recording.Processes, func(p *trace.Process) bool { return p.Runtime == runtime.Name() })
	})
}

// runInSandbox runs a command in a sandbox until it ends, and kills it at the time limit.
func runInSandbox(ctx context.Context, command *target.Command, plan sandbox.Plan, limit time.Duration) (sandbox.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	box, err := sandbox.Start(command, plan)
	if err != nil {
		return sandbox.Result{}, err
	}
	return box.Wait(ctx)
}
