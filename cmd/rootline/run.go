package main

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/rootline/rootline/internal/workflow/ledger"
	"github.com/rootline/rootline/internal/workflow/measure"
	"github.com/rootline/rootline/internal/workflow/record"
	"github.com/rootline/rootline/internal/workflow/workspace"
	"github.com/rootline/rootline/render"
	"github.com/rootline/rootline/trace"
)

// pipedChars is the size of a run's report in a pipe. Coding agents' clients may keep only the last 5,000 characters of a command's output.
const pipedChars = 4900

var transports = []string{"auto", "bpf", "spool"}

func runCommand() *cobra.Command {
	var options record.Options
	var kept keepFlags
	var muted []string
	var compares bool
	var experiments confirmFlags
	var ceiling ceilingFlag
	var account string
	cmd := &cobra.Command{
		Use:   "run [flags] -- CMD...",
		Short: "Record a command, and report on what failed",
		Long: `Run records CMD and its descendants, and prints a report to standard error. It leaves
input, output and signals to CMD, and exits with CMD's code, or with 125 if Rootline failed.

The project's own code is recorded: that of the enclosing repository, or else of the working
folder, and the script or the main module of the program that is run.`,
		Example: `  rootline run -- pytest
  rootline run -- mvn test
  rootline run -- go test ./...
  rootline run --include github.com/go-chi/chi/v5 -- go test -run TestRoutes .
  rootline run --out server.rootline --budget 0 -- ./bin/server
  rootline run --zoom payments.chargeKey -- go test ./...
  rootline run --confirm -- pytest
  rootline run --compare -- pytest
  rootline run -- docker compose up
  rootline run -- make test`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("name the command to record, as in `rootline run -- go test ./...`")
			}
			err := errors.Join(checkRecordingFlags(options), kept.read(&options.Keep), checkMutedRules(muted), experiments.check(cmd))
			if err != nil {
				return err
			}
			if err := ceiling.read(cmd, &options.Ceiling); err != nil {
				return err
			}
			options.Command, options.Metered = args, account != ""
			if options.Budget != 0 && !cmd.Flags().Changed("max-size") {
				options.Keep.PassingSize = record.DefaultPassingSize
			}
			var earlier *workspace.Earlier
			if compares {
				earlier = workspace.FindEarlier(options.Out)
			}
			ran, err := experiments.run(options, cmd.ErrOrStderr())
			if ran == nil {
				return err
			}
			defer ran.Close()
			if err == nil {
				err = printReportWithChanges(earlier, cmd.ErrOrStderr(), ran.Path, options.Out, muted)
			}
			if err == nil && options.Metered {
				err = measure.WriteAccount(account, ran)
			}
			if err != nil {
				return endAs(ran.Exit, fmt.Errorf("the command exited with %d, but recording it failed: %w", ran.Code, err))
			}
			// The ledger is no part of the run, so nothing that goes wrong with it is the run's failure.
			if len(options.Force) == 0 {
				_ = ledger.Update(ran.Path)
			}
			return endAs(ran.Exit, nil)
		},
	}
	flags := cmd.Flags()
	// Flags after the command's name are the command's, even with no -- before it.
	flags.SetInterspersed(false)
	addOutFlag(cmd, &options)
	addRecordingFlags(cmd, &options)
	kept.add(cmd, &options.Keep, "0")
	ceiling.add(cmd, noCeiling)
	addMuteFlag(cmd, &muted)
	addColorFlag(cmd)
	addAsRootFlag(cmd)
	experiments.add(cmd)
	flags.BoolVar(&compares, "compare", false, "also say what changed since the last recording of this command")
	flags.BoolVar(&options.Containers, "containers", false, "record the Docker containers that a script or a test launches")
	flags.StringArrayVar(&options.Force, "force", nil, "change a condition or skip a statement, as in `FILE:LINE=false`")
	flags.StringArrayVar(&options.Zoom, "zoom", nil, "record each line that this `function` runs, with the locals that change")
	flags.BoolVar(&options.Uprobes, "uprobes", false, "record go test and go run from outside, as a prebuilt program is; needs root")
	flags.BoolVar(&options.WeaveBuilds, "instrument-builds", false, "put the probe into what go build, go install and go test -c leave behind")
	flags.StringVar(&account, "account", "", "write what the run has cost to this `file`, for rootline overhead")
	flags.Lookup("account").Hidden = true
	cmd.MarkFlagsMutuallyExclusive("uprobes", "instrument-builds")
	return cmd
}

// toolCommand is the hidden command that the go command runs as its -toolexec.
func toolCommand() *cobra.Command {
	return &cobra.Command{
		Use:                "toolexec COUNT [WRAPPER...] TOOL ARG...",
		Hidden:             true,
		DisableFlagParsing: true,
		Args:               cobra.MinimumNArgs(2),
		RunE:               func(_ *cobra.Command, args []string) error { return record.Tool(args) },
	}
}

func addOutFlag(cmd *cobra.Command, options *record.Options) {
	cmd.Flags().StringVar(&options.Out, "out", "", "write the recording to this `file` rather than under .rootline/")
}

// addScopeFlags adds the flags that say what is recorded.
func addScopeFlags(cmd *cobra.Command, options *record.Options) {
	flags := cmd.Flags()
	flags.StringSliceVar(&options.Include, "include", nil, "also record this `package` and those beneath it")
	flags.StringSliceVar(&options.Exclude, "exclude", nil, "do not record this `package` or those beneath it")
	flags.IntVar(&options.Budget, "budget", record.DefaultBudget, "calls of one function that a scenario keeps whole; 0 keeps all")
	flags.StringSliceVar(&options.Mask.Names, "mask-name", nil, "also mask the values under this `name`")
	flags.StringArrayVar(&options.Mask.Patterns, "mask-pattern", nil, "also mask what this regular `expression` matches, or its groups")
	flags.BoolVar(&options.Mask.NoValues, "no-values", false, "record no values, SQL literals or messages at all")
}

// addRecordingFlags adds the flags of addScopeFlags, and --transport.
func addRecordingFlags(cmd *cobra.Command, options *record.Options) {
	addScopeFlags(cmd, options)
	cmd.Flags().StringVar(&options.Transport, "transport", "auto", "how events travel: auto, bpf, or spool, which needs no privileges")
	completeWith(cmd, "transport", transports...)
}

// checkRecordingFlags rejects a bad --budget, --transport or --out.
func checkRecordingFlags(options record.Options) error {
	switch {
	case options.Budget < 0:
		return errors.New("--budget cannot be negative; 0 keeps every call")
	case !slices.Contains(transports, options.Transport):
		return fmt.Errorf("--transport is auto, bpf or spool, not %q", options.Transport)
	}
	return checkOutFlag(options.Out)
}

// printReport prints the diagnosis of a new recording. The commands that it suggests name the file only if
// the user did.
func printReport(w io.Writer, path, typed string, muted []string) error {
	return printReportWithChanges(nil, w, path, typed, muted)
}

// printReportWithChanges prints the diagnosis of a new recording, then what has changed since the earlier recording unless that is nil,
// and then the recording's path.
func printReportWithChanges(earlier *workspace.Earlier, w io.Writer, path, typed string, muted []string) error {
	defer limitGarbage()()
	recording, err := trace.Open(path)
	if err != nil {
		return err
	}
	defer recording.Close()
	saved := render.Line("Recording: ", trace.Printable(path))
	options := render.Options{Path: typed, QuickScan: true, Confidence: ledgerConfidence()}
	options.MaxChars = render.DefaultChars - len(saved.String()) - 1
	if !isTerminal(w) {
		options.MaxChars -= render.DefaultChars - pipedChars
	}
	options.Question.Mute = muted
	// With none named, it fails only where the working folder has gone.
	options.Question.Baselines, _ = workspace.Baselines(path, nil)
	if earlier != nil {
		since, err := changesSinceEarlier(earlier, recording, options)
		if err != nil {
			return err
		}
		saved, options.MaxChars = render.Phrase(since, saved), options.MaxChars-len(since.String())
	}
	diagnosis, err := render.Report(recording, nil, options)
	if err != nil {
		return err
	}
	// Standard error may be closed, which is no failure of the recording.
	_, _ = io.WriteString(w, "\n"+styled(w, render.Phrase(diagnosis.Text(), saved)))
	return nil
}
