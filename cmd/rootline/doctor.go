package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rootline/rootline/internal/workflow/record"
	"github.com/rootline/rootline/render"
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
				verdict, text := render.Styled(render.RolePassed, "ok"), check.Found
				if check.Problem != nil {
					verdict, text = render.Styled(render.RoleWarning, "warn"), check.Problem.Error()
					if !check.Optional {
						verdict = render.Styled(render.RoleFailed, "FAIL")
					}
				}
				line := render.Phrase(padded(verdict, 5), padded(render.Styled(render.RoleHeading, check.Subject), 8))
				for part := range strings.SplitSeq(text, "\n") {
					line = render.Line(line, part)
				}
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

// padded returns an ASCII fragment in a column of at least some width, followed by a space.
func padded(f render.Fragment, width int) render.Text {
	return render.Phrase(f, strings.Repeat(" ", max(width-len(f.Text), 0)+1))
}
