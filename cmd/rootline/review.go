package main

import (
	"errors"
	"fmt"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/rootline/rootline/diagnose/compare"
	"github.com/rootline/rootline/internal/workflow/interrupt"
	"github.com/rootline/rootline/internal/workflow/review"
	"github.com/rootline/rootline/render"
	"github.com/rootline/rootline/trace"
)

func reviewCommand() *cobra.Command {
	var options review.Options
	var t comparisonFlags
	cmd := &cobra.Command{
		Use:   "review [--base REF] -- CMD...",
		Short: "Record a command before and after a change, and say what the change did",
		Long: `Review records CMD in the working tree, and in a temporary git worktree of the base, and prints what diff does.
The base runs the new and edited tests too, and what it installs is thrown away. An edited function that was
not compared is named. What CMD prints goes to standard error.

The base is the commit at which this branch left REF, by default the main branch. On the main branch itself
it is HEAD, or the commit before if nothing is uncommitted.
It exits with 0 where outcomes and effects held, with 1 where they changed or could not all be compared,
and with 2 if it could not record both sides.`,
		Example: `  rootline review -- pytest
  rootline review --base origin/main --markdown -- go test ./... > review.md
  rootline review --carry generated --twice -- pytest`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("name the command to record, as in `rootline review -- go test ./...`")
			}
			if err := errors.Join(checkRecordingFlags(options.Recording), t.check(cmd)); err != nil {
				return err
			}
			options.Recording.Command, options.Log = args, cmd.ErrOrStderr()
			options.NeedsRepeat = t.needsRepeat
			options.Recording.AsRoot, _ = cmd.Flags().GetBool(asRootFlag)
			ctx, stop := interrupt.Watch(syscall.SIGQUIT, syscall.SIGPIPE)
			r, err := review.Run(ctx, options)
			stop()
			if signal := interrupt.Signal(ctx); signal != 0 {
				return &interrupt.Error{Signal: signal}
			}
			if err != nil {
				return err
			}
			fmt.Fprintf(options.Log, "Recordings: %s %s\n\n", trace.Printable(r.Old), trace.Printable(r.New))
			known := render.Review{Base: r.Base, NotRun: r.NotRun, NotCompared: r.Uncompared, Notes: r.Notes}
			return t.compareAndPrint(cmd.OutOrStdout(), known, r.Old, r.New, r.Repeat)
		},
	}
	flags := cmd.Flags()
	// Flags after the command's name are the command's, even with no -- before it.
	flags.SetInterspersed(false)
	flags.StringVar(&options.Base, "base", "", "the `revision` that the change is set against")
	flags.StringArrayVar(&options.Carry, "carry", nil, "give the base this `path` as the working tree has it, such as generated code")
	flags.BoolVar(&options.Twice, "twice", false, "record the base twice, even if nothing differs that a second run could explain")
	addRecordingFlags(cmd, &options.Recording)
	addAsRootFlag(cmd)
	t.addFlags(cmd)
	return cmd
}

// needsRepeat reports whether the base must run again to tell a change from noise.
func (t *comparisonFlags) needsRepeat(r *review.Result) (needed bool, err error) {
	err = t.compare(r.Old, r.New, "", func(c *compare.Comparison) error {
		needed = c.NeedsRepeat()
		return nil
	})
	return needed, err
}

// recordCommand is the hidden command that records one side of a review.
func recordCommand() *cobra.Command {
	return &cobra.Command{
		Use:    review.RecordVerb + " OPTIONS",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE:   func(_ *cobra.Command, args []string) error { return review.RecordSide(args[0]) },
	}
}
