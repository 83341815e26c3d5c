package golang

import (
	"fmt"
	"strings"
	"time"

	"github.com/rootline/rootline/internal/target"
	"github.com/rootline/rootline/probes"
	"github.com/rootline/rootline/symbolize/gobin"
)

// minAge is the age from which a process is not taken to be on its way to another program, as a fork or runc is.
const minAge = 200 * time.Millisecond

// Examine implements [probes.Runtime].
func (Runtime) Examine(found target.Process) *probes.Finding {
	build, err := gobin.ReadBuild(found.Program)
	if err != nil {
		return nil
	}
	f := &probes.Finding{Version: strings.TrimPrefix(build.GoVersion, "go"), Way: "uprobes", Problem: supported()}
	if minor := gobin.Minor(build.GoVersion); minor < gobin.OldestMinor || minor > gobin.NewestMinor {
		f.Problem = fmt.Errorf("only what Go 1.%d to 1.%d has built can be read", gobin.OldestMinor, gobin.NewestMinor)
	} else if f.Problem == nil && found.Age() < minAge {
		f.Problem = probes.ErrStarting
	}
	return f
}

// Standby implements [probes.Runtime]. Uprobes need nothing in the program.
func (Runtime) Standby(*target.Command, *target.Folder) error { return nil }

// Join implements [probes.Probe].
func (r *routes) Join(found target.Process) error {
	if f := (Runtime{}).Examine(found); f == nil || f.Problem != nil {
		return f.Refusal()
	}
	return r.outside.attach(found)
}
