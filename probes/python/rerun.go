package python

import (
	"errors"

	"github.com/rootline/rootline/internal/target"
	"github.com/rootline/rootline/probes"
	"github.com/rootline/rootline/probes/inside"
	"github.com/rootline/rootline/trace"
)

// Rerun implements [probes.Runtime]. The runner gets its own arguments again, and is told of the tests once it has found them.
func (Runtime) Rerun(launch *probes.Launch, tests []*trace.Scenario, folder *target.Folder) (*target.Command, error) {
	return rerun(launch, inside.Settings{}.WithTests(tests), folder)
}

// ForkServer implements [probes.ForkServer].
func (Runtime) ForkServer(launch *probes.Launch, tests []*trace.Scenario, folder *target.Folder) (*target.Command, error) {
	command, err := rerun(launch, inside.Settings{}.WithTests(tests).With("fork_server", "yes"), folder)
	return command, errors.Join(err, Runtime{}.Standby(command, folder))
}

// rerun writes a plan of tests to a folder, and returns the launch's command with ROOTLINE_RERUN naming that plan.
func rerun(launch *probes.Launch, plan inside.Settings, folder *target.Folder) (*target.Command, error) {
	command := launch.Command(launch.All("arg")...)
	command.Setenv("ROOTLINE_RERUN", folder.Join(inside.PlanName))
	return command, folder.Put(inside.PlanName, plan.With("runner", launch.One("runner")))
}
