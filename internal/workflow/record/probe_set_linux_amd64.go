package record

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/rootline/rootline/internal/target"
	"github.com/rootline/rootline/internal/workflow/runtimes"
	"github.com/rootline/rootline/probes"
	"github.com/rootline/rootline/trace"
)

// A ProbeSet is the started probes of one run, at most one for each runtime.
type ProbeSet []probes.Probe

// start calls [ProbeSet.Start] for all runtimes.
func (c *ProbeSet) start(session probes.Session, command *target.Command, prepare bool) error {
	return c.Start(runtimes.All, session, command, prepare)
}

// Start starts the probe of each wanted runtime, and with prepare has it adjust the command. A probe that cannot start is only
// noted, unless the command plainly needs it or --transport bpf was asked for.
func (c *ProbeSet) Start(wanted []probes.Runtime, session probes.Session, command *target.Command, prepare bool) error {
	for _, runtime := range wanted {
		probe, err := runtime.Start(session)
		if err == nil {
			*c = append(*c, probe)
		}
		if err == nil && prepare {
			err = probe.Prepare(command)
		}
		if err != nil && (probe != nil || runtime.Runs(command) || session.Transport == probes.BPF && !errors.Is(err, errors.ErrUnsupported)) {
			return err
		} else if err != nil {
			session.Sink.Note(trace.Note{Kind: trace.Outside, Text: fmt.Sprintf("no %s program could be recorded: %v", runtime.Name(), err)})
		}
	}
	return nil
}

// prepare has each probe adjust a command.
func (c *ProbeSet) prepare(command *target.Command) (err error) {
	for _, probe := range *c {
		err = errors.Join(err, probe.Prepare(command))
	}
	return err
}

// hold passes a process that is held at its start to the probe of its runtime, if there is one.
func (c *ProbeSet) hold(found target.Process) {
	if i := slices.IndexFunc(*c, func(probe probes.Probe) bool { return probe.Detect(found) }); i >= 0 {
		(*c)[i].Attach(found)
	}
}

// CloseAll closes some probes concurrently. It skips any that is nil.
func CloseAll(active []probes.Probe) error {
	errs := make([]error, len(active))
	var closing sync.WaitGroup
	for i, probe := range active {
		if probe != nil {
			closing.Go(func() { errs[i] = probe.Close() })
		}
	}
	closing.Wait()
	return errors.Join(errs...)
}
