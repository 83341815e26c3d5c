package record

import (
	"encoding/json"
	"errors"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/rootline/rootline/collector"
	"github.com/rootline/rootline/collector/retention"
	"github.com/rootline/rootline/internal/project"
	"github.com/rootline/rootline/internal/target"
	"github.com/rootline/rootline/internal/workflow/runtimes"
	"github.com/rootline/rootline/internal/workflow/version"
	"github.com/rootline/rootline/probes"
	"github.com/rootline/rootline/probes/bpftransport"
	"github.com/rootline/rootline/trace"
)

// A Source sends events to a session's sink until what it records has ended. It calls [Output.Publish] once nothing can prevent the
// start. If it returns started as false, the recording is discarded.
type Source func(session probes.Session, out *Output) (exit Exit, started bool, err error)

// Collect sets up the collector and the file, runs a source, finishes the recording, and prunes old recordings unless this is a rerun.
// The secrets in the environment are masked wherever they appear. Its results are those of [Run].
func Collect(options Options, environment []string, feed Source) (*Result, error) {
	scope, err := FindScope(options)
	if err != nil {
		return nil, err
	}
	policy, err := options.AddProjectMasking(scope.Project)
	if err != nil {
		return nil, err
	}
	target.Sweep()
	session := probes.Session{
		Scope: scope, Runtimes: runtimes.All, Transport: probes.Transport(options.Transport), Budget: options.Budget,
		Uprobes: options.Uprobes, WeaveBuilds: options.WeaveBuilds, Pace: new(probes.Pace), BPF: bpftransport.Transport{},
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
		Recorder: version.String(), Command: slices.Clone(options.Command), Start: start, Folder: folder,
		Include: scope.Include, Exclude: scope.Exclude, Budget: options.Budget, NoValues: options.Mask.NoValues,
	}, policy.Masker(environment))
	sink.Tests = options.Tests
	sink.Payloads(options.payloadSize(), digester)
	if k := options.Keep; k != (Keep{}) || options.Ready != nil {
		sink.Retain(retention.Policy{
			Failed: k.Failed, SlowerThan: k.SlowerThan, Match: k.Match, MaxSize: k.MaxSize, PassingSize: k.PassingSize,
			Ready: options.Ready,
		})
	}

	session.Start, session.Origin, session.Sink = start, probes.Now()-time.Since(start), sink
	reading := startMetering(options, &session, sink)
	var asking sync.WaitGroup
	if !options.IsRerun {
		asking.Go(func() { noteChanges(sink, scope.Project) })
	}
	exit, started, err := feed(session, out)
	asking.Wait()
	if started && err == nil {
		sink.CommandEnded(time.Since(start), exit.Code)
	}
	ran := &Result{Exit: exit, Path: out.path, Cost: reading(), file: out, Redact: sink.Redact}
	for _, note := range session.Zoom.Notes() {
		sink.Note(note)
	}
	for _, folder := range options.unsearched {
		sink.Note(trace.Note{Kind: trace.Limit, Text: folder + " has too many folders to search, so a .rootline.toml deep in it may not count"})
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
	if !options.IsRerun {
		prune(scope.Project, kept, out.path)
	}
	return ran, errors.Join(err, unwritten)
}

// FindScope returns the code that some options select in the project around the working folder.
func FindScope(options Options) (*project.Scope, error) {
	home, err := project.Find()
	if err != nil {
		return nil, err
	}
	return project.NewScope(home, options.Include, options.Exclude)
}

// noteChanges stores the lines that git says were recently changed, as evidence for the diagnosis.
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
