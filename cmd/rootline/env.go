package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/rootline/rootline/internal/workflow/record"
)

func envCommand() *cobra.Command {
	var options record.Options
	cmd := &cobra.Command{
		Use:   "env [flags]",
		Short: "Print what to paste into an IDE's run configuration for a JVM",
		Long: `Env puts the JVM agent under .rootline/ and prints a variable that loads it. Paste the line into a run
configuration's environment, or the part after the first = into its VM options.

Each JVM that starts with it leaves a recording under .rootline/, and prints the report as it ends.
Nothing else needs to be running. Run env again to change the flags, or after updating Rootline.`,
		Example: `  rootline env
  rootline env --include com.fasterxml.jackson`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := checkRecordingFlags(options); err != nil {
				return err
			}
			variable, err := record.Environment(options)
			if err == nil {
				_, err = fmt.Fprintln(cmd.OutOrStdout(), variable)
			}
			return err
		},
	}
	addRecordingFlags(cmd, &options)
	return cmd
}

// followCommand is the hidden command that the JVM agent of `rootline env` starts as its collector.
func followCommand() *cobra.Command {
	var options record.Options
	cmd := &cobra.Command{
		Use:    "follow [flags] -- PROGRAM",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			options.Command = args
			ran, err := record.Follow(options)
			if err != nil {
				return err
			}
			defer ran.Close()
			return printReport(cmd.ErrOrStderr(), ran.Path, "", nil)
		},
	}
	addRecordingFlags(cmd, &options)
	return cmd
}
