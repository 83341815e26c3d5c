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

// A changed program may hold so many times the memory of an unchanged one, and at least so much.
const memoryFactor, leastMemory = 3, 2 << 30

// A lab runs a recorded command's tests again, each time in a sandbox.
type lab struct {
	record.Options
	recording *trace.Recording
	folder    *target.Folder
	// plan has the memory of an unchanged program, of which one has held peak at most.
	plan sandbox.Plan
	peak int64
	// launches is by the ID of the process that left it, and launchOf has that for each recorded process.
	launches map[int]launch
	launchOf map[trace.ProcessID]int
	// names has what the recording calls each test, by its real title. A secret in a name is masked otherwise in each recording.
	names map[trace.Title]string
	host  *host
}

type launch struct {
	*probes.Launch
	runtime probes.Runtime
}

func newLab(options record.Options, isolation sandbox.Isolation, recording *trace.Recording, folder *target.Folder) (*lab, error) {
	scope, err := record.FindScope(options)
	if err != nil {
		return nil, err
	}
	var machine unix.Sysinfo_t
	if err := unix.Sysinfo(&machine); err != nil {
		return nil, err
	}
	home := (&target.Command{Env: target.Environ()}).Getenv("HOME")
	l := &lab{
		Options: options, recording: recording, folder: folder, launches: map[int]launch{}, launchOf: map[trace.ProcessID]int{},
		names: map[trace.Title]string{},
		plan: sandbox.Plan{
			Isolation: isolation, Memory: int64(machine.Totalram) * int64(machine.Unit) / 2,
			Kept: []string{scope.Root, home, os.Getenv("XDG_CACHE_HOME"), os.Getenv("GOCACHE")},
		},
	}
	for _, s := range recording.Scenarios {
		l.names[l.unmasked(s)[0].Title()] = s.Name
	}
	for _, p := range recording.Processes {
		runtime := runtimes.All.Named(p.Runtime)
		// A worker's tests are run by the process that started it.
		for _, pid := range []int{p.PID, p.ParentPID} {
			if found := probes.ReadLaunch(options.LaunchFolder, pid); found != nil && runtime != nil && p.Container == "" {
				l.launches[pid], l.launchOf[p.ID] = launch{found, runtime}, pid
				break
			}
		}
	}
	return l, nil
}

// unmasked returns copies of some tests, with the names and selectors that their runner knows.
func (l *lab) unmasked(tests ...*trace.Scenario) (copies []*trace.Scenario) {
	for _, test := range tests {
		told := l.Tests[test.ID]
		copies = append(copies, &trace.Scenario{Name: told.Name, Suite: told.Suite, Selector: told.Selector})
	}
	return copies
}

func (l *lab) Launch(test *trace.Scenario) int { return l.launchOf[test.Process] }

func (l *lab) Locate(offer probes.Offer, line string) probes.Edit {
	if locator, ok := runtimes.All.Named(runtimes.All.NameFor(offer.File)).(probes.Locator); ok {
		return locator.Locate(offer, line)
	}
	return probes.Edit{}
}

func (l *lab) changedPlan() sandbox.Plan {
	plan := l.plan
	plan.Memory = min(plan.Memory, max(memoryFactor*l.peak, leastMemory))
	return plan
}

func (l *lab) commandFor(tests []*trace.Scenario) (*target.Command, error) {
	if tests == nil {
		if slices.ContainsFunc(l.recording.Processes, func(p *trace.Process) bool { return p.Container != "" }) {
			return nil, errors.New("what runs in a container cannot be isolated")
		}
		return record.FindCommand(l.Command)
	}
	launch := l.launches[l.Launch(tests[0])]
	return launch.runtime.Rerun(launch.Launch, l.unmasked(tests...), l.folder)
}

func (l *lab) Record(ctx context.Context, order experiment.Order) (*experiment.Run, error) {
	command, err := l.commandFor(order.Tests)
	if err != nil {
		return nil, err
	}
	// The spool needs no privileges, and reaches into the sandbox as a folder.
	options := record.Options{
		Command: l.Command, Out: filepath.Join(l.LaunchFolder, "rerun"), Include: l.Include, Exclude: l.Exclude, Budget: l.Budget,
		Transport: string(probes.Spool), Mask: l.Mask, IsRerun: true, Tests: map[trace.ScenarioID]event.Test{},
	}
	plan := l.plan
	if order.Change != nil {
		options.Force, options.Budget, plan = []string{order.Change.Typed}, 1, l.changedPlan()
	}
	var result sandbox.Result
	began := time.Now()
	ran, err := record.Collect(options, command.Env, func(session probes.Session, out *record.Output) (_ record.Exit, _ bool, err error) {
		session.Survey = order.Survey
		var active record.ProbeSet
		defer func() { err = errors.Join(err, record.CloseAll(active)) }()
		if err := errors.Join(active.Start(l.runtimesUsed(), session, command, true), out.Publish()); err != nil {
			return record.Exit{}, false, err
		}
		result, err = runBoxed(ctx, command, plan, order.Limit)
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
	if order.Change == nil {
		l.peak = max(l.peak, result.Peak)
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
			s.Name = cmp.Or(l.names[trace.Title{Name: told.Name, Suite: told.Suite}], s.Name)
		}
	}
	return &experiment.Run{Recording: recording, Took: time.Since(began), Stopped: result.Stopped, Output: result.Output}, nil
}

func (l *lab) runtimesUsed() []probes.Runtime {
	return slices.DeleteFunc(slices.Clone(runtimes.All), func(r probes.Runtime) bool {
		return !slices.ContainsFunc(l.recording.Processes, func(p *trace.Process) bool { return p.Runtime == r.Name() })
	})
}

func runBoxed(ctx context.Context, command *target.Command, plan sandbox.Plan, limit time.Duration) (sandbox.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	box, err := sandbox.Start(command, plan)
	if err != nil {
		return sandbox.Result{}, err
	}
	return box.Wait(ctx)
}
