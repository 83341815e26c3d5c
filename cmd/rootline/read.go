package main

import (
	"cmp"
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rootline/rootline/internal/workflow/destination"
	"github.com/rootline/rootline/internal/workflow/workspace"
	"github.com/rootline/rootline/render"
	"github.com/rootline/rootline/trace"
)

// A reading is the state of a command that reads a recording: the open recording, the chosen scenarios, the output and the progress line.
type reading struct {
	recording *trace.Recording
	// scenarios is nil unless the user chose some.
	scenarios []*trace.Scenario
	options   render.Options
	scenario  string
	out       io.Writer
	// screen is set if out is a terminal.
	screen io.Writer
	// show and done are those of [progress].
	show func(line string)
	done func()
}

// runWithRecording sets a command up to open the recording that its argument names, or else the newest, and to call run while that is
// open. It returns the same command.
func (r *reading) runWithRecording(cmd *cobra.Command, run func() error) *cobra.Command {
	cmd.Args = cobra.MaximumNArgs(1)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if r.options.MaxChars < 0 {
			return errors.New("--max-chars cannot be negative; 0 sets no limit")
		}
		r.options.Path, r.out = cmp.Or(args...), cmd.OutOrStdout()
		if isTerminal(r.out) {
			r.screen = escapeControls(r.out)
		}
		r.show, r.done = progressUnlessPiped(r.out, cmd.ErrOrStderr())
		defer r.done()
		r.show("Reading the recording")
		defer limitGarbage()()
		var err error
		if r.recording, err = workspace.Open(r.options.Path); err != nil {
			return err
		}
		defer r.recording.Close()
		if partial := destination.NewerPartial(r.options.Path); partial != "" {
			r.done()
			messagePrinter(cmd)("this is the last whole recording; a later run, which is still going or was cut short, is in " + partial)
		}
		if r.scenario != "" {
			if r.scenarios, err = render.Select(r.recording, r.scenario); err != nil {
				return err
			}
		}
		return run()
	}
	return cmd
}

// addReportFlags adds --scenario, --max-chars and --color.
func (r *reading) addReportFlags(cmd *cobra.Command) {
	r.addScenarioFlag(cmd)
	cmd.Flags().IntVar(&r.options.MaxChars, "max-chars", render.DefaultChars, "the most text to print; 0 sets no limit")
	addColorFlag(cmd)
}

func (r *reading) addScenarioFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&r.scenario, "scenario", "", "a scenario's `name`, a part of it, or its ID")
	// Registering fails only for a flag that is not there.
	_ = cmd.RegisterFlagCompletionFunc("scenario", completeScenario)
}

// Write writes the command's output. On a terminal it first wipes the progress line, and escapes control characters.
func (r *reading) Write(data []byte) (int, error) {
	if r.screen == nil {
		return r.out.Write(data)
	}
	r.done()
	return r.screen.Write(data)
}

// print writes a document to the command's output, unless rendering it failed with err.
func (r *reading) print(document render.Document, err error) error {
	if err == nil {
		_, err = io.WriteString(r, styled(r.out, document.Text()))
	}
	return err
}

// completeScenario offers a shell the names of the recording's scenarios that begin with what was typed.
func completeScenario(_ *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	recording, err := workspace.Open(cmp.Or(args...))
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	defer recording.Close()
	var names []string
	for _, s := range recording.Scenarios {
		// Some shells expand what a completion offers.
		if strings.HasPrefix(s.Name, typed) && trace.Printable(s.Name) == s.Name && !strings.ContainsAny(s.Name, "$`\\\"'<>") {
			names = append(names, s.Name+"\t"+trace.Printable(string(s.Outcome)))
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// completeWith has shells complete a flag with a fixed list of values.
func completeWith(cmd *cobra.Command, flag string, values ...string) {
	// Registering fails only for a flag that is not there.
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
}

func listCommand() *cobra.Command {
	r := new(reading)
	cmd := r.runWithRecording(&cobra.Command{
		Use:     "list [REC]",
		Short:   "List a recording's scenarios with their outcomes",
		Example: "  rootline list\n  rootline list server.rootline",
	}, func() error { return r.print(render.List(r.recording)) })
	addColorFlag(cmd)
	return cmd
}

func treeCommand() *cobra.Command {
	r := new(reading)
	var focus string
	cmd := r.runWithRecording(&cobra.Command{
		Use:   "tree [REC]",
		Short: "Print the call tree, with arguments, results and effects",
		Long: `Tree prints the calls of the failed scenarios, or of all if none failed. What does not fit
is left out by its distance from the failure, or from the focus. The callers above a focus are
folded to a few short lines, unless --max-chars is 0.`,
		Example: `  rootline tree --scenario TestRetry
  rootline tree --focus '#41'
  rootline tree --focus chargeKey --max-chars 0`,
	}, func() error { return r.print(render.Tree(r.recording, r.scenarios, focus, r.options)) })
	r.addReportFlags(cmd)
	cmd.Flags().StringVar(&focus, "focus", "", "show only what is above and beneath a `span`: its ID, or a part of its name")
	return cmd
}
