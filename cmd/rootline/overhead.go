package main

import (
	"encoding/json"
	"errors"
	"io"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rootline/rootline/internal/workflow/measure"
	"github.com/rootline/rootline/internal/workflow/record"
)

func overheadCommand() *cobra.Command {
	var options measure.Options
	var recording record.Options
	var ceiling ceilingFlag
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "overhead [flags] -- CMD...",
		Short: "Measure what recording costs a command, and where",
		Long: `Overhead runs CMD plain and recorded in turn, several times, with no input and its output hidden. It
reports the slowdown, the memory and the bytes written, divides the cost among the probe, the kernel
and the collector, and names the functions that cost most. Where leaving some packages out would
help, it measures that too. CMD must end by itself, and be safe to run again and again.`,
		Example: `  rootline overhead -- pytest
  rootline overhead --rounds 10 --json -- go test ./...
  rootline overhead --max-overhead 5% -- python simulate.py`,
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case len(args) == 0:
				return errors.New("name the command to measure, as in `rootline overhead -- pytest`")
			case cmd.Flags().Changed("rounds") && options.Rounds < 1:
				return errors.New("--rounds must be at least 1")
			}
			if err := errors.Join(checkRecordingFlags(recording), ceiling.read(cmd, &recording.Ceiling)); err != nil {
				return err
			}
			options.Command, options.Flags = args, typedFlags(cmd, "json", "rounds")
			show, done := progressUnlessPiped(cmd.OutOrStdout(), cmd.ErrOrStderr())
			options.Progress = show
			measured, err := measure.Overhead(options)
			if done(); err != nil {
				return err
			}
			if asJSON {
				return json.NewEncoder(escapeControls(cmd.OutOrStdout())).Encode(measured)
			}
			_, err = io.WriteString(cmd.OutOrStdout(), overheadReport(measured, options.Flags))
			return err
		},
	}
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	addRecordingFlags(cmd, &recording)
	ceiling.add(cmd, noCeiling)
	flags.BoolVar(&recording.Uprobes, "uprobes", false, "record go test and go run from outside; needs root")
	flags.IntVar(&options.Rounds, "rounds", 0, "run each kind so many `times` (default 5, or down to 2 for a slow command)")
	flags.BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

// typedFlags returns the flags that the user gave, as arguments, except those named in but.
func typedFlags(cmd *cobra.Command, but ...string) (words []string) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		values := []string{flag.Value.String()}
		if list, isList := flag.Value.(pflag.SliceValue); isList {
			values = list.GetSlice()
		}
		for i := 0; i < len(values) && !slices.Contains(but, flag.Name); i++ {
			words = append(words, "--"+flag.Name+"="+values[i])
		}
	})
	return words
}
