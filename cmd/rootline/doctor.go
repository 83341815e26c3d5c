package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/rootline/rootline/internal/workflow/record"
)

func doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "doctor",
		Short:   "Say what works on this machine, and how to fix the rest",
		Long:    "Doctor tries each thing that recording needs. It exits with 1 if nothing can be recorded.",
		Example: "  rootline doctor",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			checks, works := record.Doctor()
			for _, check := range checks {
				verdict, text := "ok", check.Found
				if check.Problem != nil {
					verdict, text = "warn", check.Problem.Error()
					if !check.Optional {
						verdict = "FAIL"
					}
				}
				line := fmt.Sprintf("%-5s %-8s %s\n", verdict, check.Subject, text)
				if _, err := fmt.Fprint(cmd.OutOrStdout(), styled(cmd.OutOrStdout(), line)); err != nil {
					return err
				}
			}
			if !works {
				return exitCode(1)
			}
			return nil
		},
	}
	addColorFlag(cmd)
	return cmd
}
