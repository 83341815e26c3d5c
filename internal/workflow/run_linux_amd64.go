package workflow

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime/debug"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/rootline/rootline/bpf"
	"github.com/rootline/rootline/collector"
	"github.com/rootline/rootline/collector/retention"
	"github.com/rootline/rootline/internal/project"
	"github.com/rootline/rootline/internal/target"
	"github.com/rootline/rootline/internal/target/docker"
	"github.com/rootline/rootline/probes"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/probes/golang/weave"
	"github.com/rootline/rootline/trace"
)

// Run records a command and its descendants. An error with a nil Ran means that the command never
// started. Otherwise it ran to its end, the error is about the recording, and the Ran must be closed.
func Run(options RunOptions) (ran *Ran, err error) {
	command, err := findCommand(options.Command)
	if err != nil {
		return nil, err
	}
	defer target.SweepIfKilled()()
	var folder *target.Folder
	if options.Confirm != nil {
		if folder, err = target.NewFolder(); err != nil {
			return nil, err
		}
		defer func() { err = errors.Join(err, folder.Discard()) }()
		options.tests = map[trace.ScenarioID]event.Test{}
		// A launch has the environment in it, and a plan the names of tests and the JVM's properties.
		if err := folder.Chmod(".", 0o700); err != nil {
			return nil, err
		}
		if options.launches, err = os.MkdirTemp(folder.Path, "private"); err != nil {
			return nil, err
		}
	}
	ran, err = collect(options, command.Env, func(session probes.Session, out *output) (Exit, bool, error) {
		session.Unheld, session.Launches = canLaunch(), options.launches
		return record(command, options.Containers, session, out)
	})
	// Whoever has interrupted the command wants no more.
	stopped := []int{128 + int(syscall.SIGINT), 128 + int(syscall.SIGTERM), 128 + int(syscall.SIGHUP)}
	if err == nil && options.Confirm != nil && !slices.Contains(stopped, ran.Code) && ran.Interruption() == 0 {
		err = confirm(options, ran, folder)
	}
	return ran, err
}

func findScope(options RunOptions) (*project.Scope, error) {
	home, err := project.Find()
	if err != nil {
		return nil, err
	}
	return project.NewScope(home, options.Include, options.Exclude)
}

// A source feeds a session until what it records has ended. It keeps the output once nothing can stop the start.
type source func(session probes.Session, out *output) (exit Exit, started bool, err error)

// collect writes a recording. The secrets in the environment are masked wherever they appear.
func collect(options RunOptions, environment []string, feed source) (*Ran, error) {
	scope, err := findScope(options)
	if err != nil {
		return nil, err
	}
	policy, err := options.addProjectMasking(scope.Project)
	if err != nil {
		return nil, err
	}
	target.Sweep()
	session := probes.Session{
		Scope: scope, Transport: probes.Transport(options.Transport), Budget: options.Budget,
		Uprobes: options.Uprobes, WeaveBuilds: options.WeaveBuilds, Pace: new(probes.Pace),
	}
	for _, typed := range options.Force {
		force, err := probes.ParseForce(typed)
		if err != nil {
			return nil, err
		}
		session.Forced = append(session.Forced, force)
	}
	if session.Zoom, err = probes.ParseZoom(options.Zoom); err != nil {
		return nil, err
	}

	kept, err := keptSize()
	if err != nil {
		return nil, err
	}

	// The collector makes garbage fast and holds little, so some memory buys much time.
	defer debug.SetGCPercent(debug.SetGCPercent(200))
	start := time.Now()
	out, err := createOutput(scope.Project, options.Out, start)
	if err != nil {
		return nil, err
	}
	folder, _ := scope.Relative(scope.Folder)
	digester := options.digester()
	policy.LabelKey, policy.Labelled = options.Key, digester.Labelled
	sink := collector.NewMasking(out, trace.Run{
		Recorder: Version(), Command: slices.Clone(options.Command), Start: start, Folder: folder,
		Include: scope.Include, Exclude: scope.Exclude, Budget: options.Budget, NoValues: options.Mask.NoValues,
	}, policy.Masker(environment))
	sink.Tests = options.tests
	sink.Payloads(options.payloadSize(), digester)
	if k := options.Keep; k != (Keep{}) || options.ready != nil {
		sink.Retain(retention.Policy{
			Failed: k.Failed, SlowerThan: k.SlowerThan, Match: k.Match, MaxSize: k.MaxSize, PassingSize: k.PassingSize,
			Ready: options.ready,
		})
	}

	session.Start, session.Origin, session.Sink = start, bpf.Now()-time.Since(start), sink
	reading := startMetering(options, &session, sink)
	var asking sync.WaitGroup
	if !options.rerun {
		asking.Go(func() { noteChanges(sink, scope.Project) })
	}
	exit, started, err := feed(session, out)
	asking.Wait()
	if started && err == nil {
		sink.CommandEnded(time.Since(start), exit.Code)
	}
	ran := &Ran{Exit: exit, Path: out.path, reading: reading(), output: out, redact: sink.Redact}
	for _, note := range session.Zoom.Notes() {
		sink.Note(note)
	}
	unwritten := sink.Close(trace.Exit{Time: time.Since(start), Code: exit.Code})
	if !started {
		out.abandon()
		out.close()
		return nil, errors.Join(err, unwritten)
	}
	if unwritten == nil {
		unwritten = out.finish()
	}
	if !options.rerun {
		prune(scope.Project, kept, out.path)
	}
	return ran, errors.Join(err, unwritten)
}

func noteChanges(sink *collector.Collector, home *project.Project) {
	var changes trace.Changes
	var err error
	changes.Lines, changes.Committed, err = home.Changes()
	if err != nil {
		sink.Note(trace.Note{Kind: trace.Limit, Text: "the evidence of recent changes to the source is missing: " + err.Error()})
	}
	if len(changes.Lines) > 0 {
		// Numbers and texts always encode.
		data, _ := json.Marshal(changes)
		sink.Section(trace.Section{Name: trace.ChangesSection, Data: data})
	}
}

// record runs the command under every runtime's probe, as a [source] does.
func record(command *target.Command, containers bool, session probes.Session, out *output) (exit Exit, started bool, err error) {
	// Docker's own command has nothing to record, and passes its variables on.
	isClient := docker.IsClient(command)
	if isClient || containers {
		defer target.Reach()()
	}
	var active crew
	var proxy *docker.Proxy
	if !isClient {
		session.Children = probes.NewChildren(session.Scope, session.Sink)
		defer session.Children.Close()
	}
	defer func() {
		if proxy == nil {
			err = errors.Join(err, closeAll(active))
			return
		}
		proxy.Release()
		err = errors.Join(err, closeAll(active), proxy.Close())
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
	if err := out.keep(); err != nil {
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

func findCommand(args []string) (*target.Command, error) {
	path, err := exec.LookPath(args[0])
	// A shell runs what it finds through a relative entry of PATH, too.
	if err != nil && !errors.Is(err, exec.ErrDot) {
		return nil, fmt.Errorf("cannot run %s: %w", args[0], cmp.Or(errors.Unwrap(err), err))
	}
	return &target.Command{Path: path, Args: slices.Clone(args), Env: target.Environ()}, nil
}

func canLaunch() error {
	err := target.Supported()
	if errors.Is(err, target.ErrPrivilege) {
		return fmt.Errorf("recording Go through uprobes needs root or CAP_SYS_ADMIN: %s", probes.PrivilegeFix)
	}
	return err
}

// Tool runs one of the go command's tools, as its -toolexec.
func Tool(args []string) error { return weave.Tool(args) }

// Doctor tries all that recording needs on this machine, and reports whether any runtime can be recorded.
func Doctor() (checks []Check, works bool) {
	for _, runtime := range runtimes {
		own := runtime.Check(canLaunch())
		checks = append(checks, own...)
		works = works || !slices.ContainsFunc(own, func(c Check) bool { return c.Problem != nil && !c.Optional })
	}
	return checks, works
}
