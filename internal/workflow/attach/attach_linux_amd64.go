package attach

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rootline/rootline/internal/target"
	"github.com/rootline/rootline/internal/target/docker"
	"github.com/rootline/rootline/internal/workflow/interrupt"
	"github.com/rootline/rootline/internal/workflow/record"
	"github.com/rootline/rootline/internal/workflow/runtimes"
	"github.com/rootline/rootline/probes"
	"github.com/rootline/rootline/trace"
)

const (
	// pollInterval is the longest that a forked worker waits to be found.
	pollInterval = 25 * time.Millisecond
	// initialScans is how often the processes are listed before the recording counts as begun.
	initialScans = 3
	// startTimeout is how long to wait for a process that is still starting.
	startTimeout = 30 * time.Second
)

var errNoRuntime = errors.New("it is not a Python, JVM or Go program")

// An attachment is the state of one `rootline attach`: the processes that the user has named, all that they start, and the probes that
// record them.
type attachment struct {
	Options
	engine *docker.Engine
	// chosen has the named containers that still run. known also has the containers of the named processes.
	chosen []*docker.Container
	known  target.Containers
	family *target.Family

	session probes.Session
	probes  []probes.Probe
	// mu guards joining and told.
	mu      sync.Mutex
	joining map[int]bool
	told    map[string]bool
	// programs has the paths of the programs that were running at the start.
	programs sync.Map
}

// Run records running processes until the time is up, a signal comes, or they have all ended. Its results are those of [record.Run].
func Run(options Options) (*record.Result, error) {
	a := &attachment{Options: options, joining: map[int]bool{}, told: map[string]bool{}}
	defer func() {
		if a.engine != nil {
			a.engine.Close()
		}
	}()
	end := target.Reach()
	err := a.findTargets()
	end()
	if err != nil {
		return nil, err
	}
	// A script's background job starts with SIGINT ignored. No key reaches it, but `kill -INT` must still stop the recording.
	hearsKeys := !signal.Ignored(unix.SIGINT)
	ctx, stop := interrupt.Watch(unix.SIGINT)
	defer stop()
	signal.Ignore(unix.SIGPIPE)
	a.Recording.Ready = new(atomic.Int64)
	ran, err := record.Collect(a.Recording, nil, func(session probes.Session, out *record.Output) (_ record.Exit, started bool, err error) {
		defer target.Reach()()
		session.Joining, session.Containers, session.Done = true, &a.known, ctx.Done()
		a.session = session
		defer func() { err = errors.Join(err, record.CloseAll(a.probes)) }()
		for _, runtime := range runtimes.All {
			// Examining a process says why its runtime has no probe.
			probe, _ := runtime.Start(session)
			a.probes = append(a.probes, probe)
		}
		if err := a.begin(ctx, out); err != nil {
			return record.Exit{}, false, err
		}
		return record.Exit{}, true, a.follow(ctx)
	})
	// Ctrl-C is meant for a calling script too. A signal from another process only asks for the end of the recording.
	if ran != nil && interrupt.Signal(ctx) == unix.SIGINT && hearsKeys && target.InForeground() {
		ran.Signal = unix.SIGINT
	}
	return ran, err
}

// findTargets checks that the processes and the containers which the user named are running, and makes them the family to follow.
func (a *attachment) findTargets() (err error) {
	var containers target.Containers
	if a.Containers != nil {
		if a.engine, err = docker.Connect(); err != nil {
			return err
		}
	}
	for _, name := range a.Containers {
		c, err := a.engine.Inspect(name)
		if err != nil {
			return err
		}
		if c.PID == 0 {
			return fmt.Errorf("the container %s is not running", c.Name)
		}
		if containers.Of(c.PID) == nil {
			c.Own, a.chosen = true, append(a.chosen, c)
			containers.Add(c.Container)
			a.known.Add(c.Container)
		}
		if containers.Of(c.PID) == nil {
			return fmt.Errorf("the processes of %s cannot be seen from here; in a container, give Rootline --pid host", c.Name)
		}
	}
	for _, pid := range a.PIDs {
		found, err := target.Find(pid, nil)
		if errors.Is(err, os.ErrPermission) {
			return fmt.Errorf("process %d is another user's: %s", pid, probes.PrivilegeFix)
		} else if err != nil || pid == os.Getpid() {
			return fmt.Errorf("no program runs as process %d; `rootline ps` lists those that do", pid)
		}
		found.Program.Close()
		a.describeContainerOf(pid)
	}
	a.family = target.NewFamily(a.PIDs, &containers)
	// A family reports each member only once, so this look needs a family of its own.
	running, err := target.NewFamily(a.PIDs, &containers).Look()
	if err != nil {
		return err
	}
	return addServiceMasking(&a.Recording, running, &a.known)
}

// describeContainerOf asks the Docker engine about a process's container. If that fails, the process is still recorded.
func (a *attachment) describeContainerOf(pid int) {
	ids := target.ContainerIDs(pid)
	if ids == nil || a.known.Of(pid) != nil {
		return
	}
	if a.engine == nil {
		a.engine, _ = docker.Connect()
	}
	if a.engine == nil {
		return
	}
	if c, err := a.engine.Inspect(ids[0]); err == nil {
		c.Own = true
		a.known.Add(c.Container)
	}
}

// begin joins every target that is running now, publishes the recording's file, and tells the user that recording has begun. It fails if
// no target can be joined.
func (a *attachment) begin(ctx context.Context, out *record.Output) error {
	var problems []error
	// A worker may be forked while its parent is being joined.
	for round := range initialScans {
		pids, err := a.family.Look()
		if err != nil {
			return err
		}
		found := make([]error, len(pids))
		var joins sync.WaitGroup
		for i, pid := range pids {
			joins.Go(func() { found[i] = a.join(ctx, pid, round == 0) })
		}
		joins.Wait()
		problems = append(problems, found...)
	}
	joined := len(slices.DeleteFunc(slices.Clone(problems), func(err error) bool { return err != nil }))
	// Most services have a shell or a supervisor around them, which is not worth reporting.
	problems = slices.DeleteFunc(problems, func(err error) bool {
		return err == nil || joined > 0 && (errors.Is(err, errNoRuntime) || errors.Is(err, os.ErrProcessDone))
	})
	if joined == 0 {
		return errors.Join(append([]error{errors.New("nothing could be attached to")}, problems...)...)
	}
	if err := out.Publish(); err != nil {
		return err
	}
	a.Recording.Ready.Store(int64(time.Since(a.session.Start)))
	what := fmt.Sprintf("%d processes", joined)
	if joined == 1 {
		what = "1 process"
	}
	until := "until Ctrl-C"
	if a.For > 0 {
		until = "for " + a.For.String()
	}
	a.Say(fmt.Sprintf("recording %s to %s %s", what, out.LivePath(), until))
	for _, problem := range problems {
		a.tell(trace.Missed, problem.Error())
	}
	return nil
}

// tell adds a note once, and shows it to the user unless it is about code outside the scope.
func (a *attachment) tell(kind trace.NoteKind, text string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.told[text] {
		a.told[text] = true
		a.session.Sink.Note(trace.Note{Kind: kind, Text: text, Time: time.Since(a.session.Start)})
		if kind != trace.Outside {
			a.Say(text)
		}
	}
}

// join has a probe start recording one process, and waits for the process if it is still starting. first says that it was running when
// the attachment began.
func (a *attachment) join(ctx context.Context, pid int, first bool) error {
	for start, ended := time.Now(), errNoRuntime; ; ended = os.ErrProcessDone {
		found, err := target.Find(pid, &a.known)
		if err != nil {
			return fmt.Errorf("process %d has ended: %w", pid, ended)
		}
		if first {
			a.programs.Store(found.Path, true)
		}
		_, found.Named = a.programs.Load(found.Path)
		err = a.joinFound(found)
		found.Program.Close()
		if errors.Is(err, probes.ErrStarting) && time.Since(start) < startTimeout && ctx.Err() == nil {
			time.Sleep(pollInterval)
			continue
		}
		if err == nil {
			return nil
		}
		// The note on a short-lived process has no PID, so that repeats of it are dropped.
		name := filepath.Base(found.Path)
		if first {
			name += fmt.Sprintf(" (process %d)", pid)
		}
		return fmt.Errorf("%s is not recorded: %w", strings.TrimSuffix(name+" in "+found.Container.Label(), " in "), err)
	}
}

// joinFound passes a process to the probe of its runtime.
func (a *attachment) joinFound(found target.Process) error {
	for i, runtime := range runtimes.All {
		if finding := runtime.Examine(found); finding != nil && a.probes[i] == nil {
			return finding.Problem
		} else if finding != nil {
			variables, _ := found.About().Environ()
			a.session.Sink.Environment(variables)
			return a.probes[i].Join(found)
		}
	}
	return errNoRuntime
}

// adopt joins a process only if it has inherited the probe of a recorded process, as a daemon has.
func (a *attachment) adopt(pid int) bool {
	found, err := target.Find(pid, &a.known)
	if err != nil {
		return false
	}
	defer found.Program.Close()
	return slices.ContainsFunc(runtimes.All, func(runtime probes.Runtime) bool {
		return errors.Is(runtime.Examine(found).Refusal(), probes.ErrTaken)
	}) && a.joinFound(found) == nil
}

// follow joins whatever the processes start, until the recording ends.
func (a *attachment) follow(ctx context.Context) error {
	var joins sync.WaitGroup
	defer joins.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	a.family.Adopt = a.adopt
	if a.For > 0 {
		defer time.AfterFunc(a.For, cancel).Stop()
	}
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pollInterval):
		}
		fresh, err := a.family.Look()
		if err != nil {
			return err
		}
		for _, pid := range fresh {
			if a.setJoining(pid, true) {
				joins.Go(func() {
					defer a.setJoining(pid, false)
					switch err := a.join(ctx, pid, false); {
					case errors.Is(err, os.ErrProcessDone):
						a.tell(trace.Limit, "some programs that were started meanwhile ended too soon to be recorded")
					case err != nil && !errors.Is(err, errNoRuntime):
						a.tell(trace.Outside, err.Error())
					}
				})
			}
		}
		a.noteEnded()
		if a.family.Size() == 0 {
			return nil
		}
	}
}

// setJoining marks whether a process is being joined, and reports whether that changed the mark.
func (a *attachment) setJoining(pid int, is bool) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	was := a.joining[pid]
	a.joining[pid] = is
	if !is {
		delete(a.joining, pid)
	}
	return was != is
}

// noteEnded notes the named processes and containers that have ended.
func (a *attachment) noteEnded() {
	const kept = " while it was being recorded; what came before is kept"
	a.chosen = slices.DeleteFunc(a.chosen, func(c *docker.Container) bool {
		if !a.family.Has(c.PID) {
			a.tell(trace.Limit, "the container "+c.Name+" "+a.engine.Ending(c)+kept)
		}
		return !a.family.Has(c.PID)
	})
	a.PIDs = slices.DeleteFunc(a.PIDs, func(pid int) bool {
		if !a.family.Has(pid) {
			a.tell(trace.Limit, fmt.Sprintf("process %d ended%s", pid, kept))
		}
		return !a.family.Has(pid)
	})
}
