package record

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/rootline/rootline/internal/target"
	"github.com/rootline/rootline/internal/target/docker"
	"github.com/rootline/rootline/probes"
	"github.com/rootline/rootline/trace"
)

// intercept puts a proxy between a command and its Docker engine, so that the containers which it launches are recorded.
func intercept(command *target.Command, session probes.Session, active *ProbeSet) (*docker.Proxy, error) {
	if session.Transport == probes.Spool {
		return nil, errors.New("a container has no way to the spool; use --transport auto or bpf")
	}
	if err := cmp.Or(target.Supported(), session.BPF.Supported()); err != nil {
		return nil, fmt.Errorf("containers cannot be recorded, as %w: %s", err, probes.PrivilegeFix)
	}
	return docker.Intercept(command, docker.Recorder{
		Held: active.hold, Containers: session.Containers, InProject: session.Scope.HasPath,
		Prepare: func(inner *target.Command) error {
			session.Sink.Environment(inner.Env)
			return active.prepare(inner)
		},
		Missed: func(text string) {
			session.Sink.Note(trace.Note{Kind: trace.Missed, Text: text, Time: time.Since(session.Start)})
		},
	})
}
