package confirm

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"syscall"

	"github.com/rootline/rootline/internal/experiment"
	"github.com/rootline/rootline/internal/target"
	"github.com/rootline/rootline/internal/target/sandbox"
	"github.com/rootline/rootline/internal/workflow/interrupt"
	"github.com/rootline/rootline/internal/workflow/record"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

// Run records a command and then tests the suspects of its failures. Its results are those of [record.Run].
func Run(options record.Options, how Options) (ran *record.Result, err error) {
	command, err := record.FindCommand(options.Command)
	if err != nil {
		return nil, err
	}
	defer target.SweepIfKilled()()
	folder, err := target.NewFolder()
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, folder.Discard()) }()
	// The folder is private: a launch holds the environment, and a plan holds the names of tests and the JVM's properties.
	if err := folder.Chmod(".", 0o700); err != nil {
		return nil, err
	}
	if options.LaunchFolder, err = os.MkdirTemp(folder.Path, "private"); err != nil {
		return nil, err
	}
	options.Tests = map[trace.ScenarioID]event.Test{}
	ran, err = record.RunCommand(command, options)
	// A user who has interrupted the command does not want experiments.
	stopped := []int{128 + int(syscall.SIGINT), 128 + int(syscall.SIGTERM), 128 + int(syscall.SIGHUP)}
	if err == nil && !slices.Contains(stopped, ran.Code) && ran.Interruption() == 0 {
		err = runExperiments(options, how, ran, folder)
	}
	return ran, err
}

// runExperiments runs experiments on the failures of a new recording, and adds what they show to it.
func runExperiments(options record.Options, how Options, ran *record.Result, folder *target.Folder) error {
	recording, err := trace.Open(ran.Path)
	if err != nil {
		return err
	}
	defer recording.Close()
	r, err := newRunner(options, sandbox.Isolation(how.Isolation), recording, folder)
	if err != nil {
		return err
	}
	defer r.UseForkServer(nil, 0)
	ctx, stop := interrupt.Watch()
	defer stop()
	advice := "it may need something that the build sets up"
	if r.plan.Isolation == sandbox.Full {
		advice = "if it needs an outside database or service, --isolation files lets changed code reach those"
	}
	settings := experiment.Options{Limit: how.Limit, Advice: advice, Say: how.Say, Progress: how.Progress}
	results, err := experiment.Conduct(ctx, recording, r, settings)
	ran.Signal = cmp.Or(interrupt.Signal(ctx), ran.Signal)
	return errors.Join(err, trace.AppendExperimentResults(ran.Path, results, ran.Redact))
}
