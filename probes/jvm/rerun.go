package jvm

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/rootline/rootline/internal/target"
	"github.com/rootline/rootline/probes"
	"github.com/rootline/rootline/probes/inside"
	"github.com/rootline/rootline/trace"
)

const (
	driverClass = "rootline.rerun.Driver"
	// forkServerName is the name of a file that makes the agent record nothing, and let the driver apply mutations.
	forkServerName = "fork-server"
)

// unwanted matches the options that belong to one run, to its build tool, or to modules: the tests run again on the class path.
var unwanted = regexp.MustCompile(`^(-javaagent:.*(` + jarName + `|jacoco)|-agentlib:jdwp|-Djava\.security\.manager=worker\.|` +
	`-Djdk\.module\.|--(module-path|patch-module|add-modules|add-reads))`)

// Rerun implements [probes.Runtime]. It writes a plan to the folder, and returns a command that runs the tests again with the agent's own
// driver in place of the build tool's.
func (Runtime) Rerun(launch *probes.Launch, tests []*trace.Scenario, folder *target.Folder) (*target.Command, error) {
	options := slices.DeleteFunc(slices.Clone(launch.All("option")), unwanted.MatchString)
	// The runs are too short for the optimizing compiler to pay.
	command := launch.Command(slices.Concat([]string{"-XX:TieredStopAtLevel=1"}, options,
		[]string{"-cp", strings.Join(launch.All("classes"), ":"), driverClass, folder.Join(inside.PlanName)})...)
	// The recorded options already include those from these variables.
	for _, name := range []string{OptionsVariable, "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"} {
		command.Unsetenv(name)
	}
	plan := inside.Settings{}.WithTests(tests).With("runner", launch.One("runner")).With("property", launch.All("property")...)
	return command, folder.Put(inside.PlanName, plan)
}

// ForkServer implements [probes.ForkServer]. It returns the command of Rerun, with the agent set to try mutations and record nothing.
func (r Runtime) ForkServer(launch *probes.Launch, tests []*trace.Scenario, folder *target.Folder) (*target.Command, error) {
	command, err := r.Rerun(launch, tests, folder)
	prependOption(command, agentOption(folder.Path, folder.Path))
	return command, errors.Join(err, writeAgent(folder), folder.Put(forkServerName, nil))
}
