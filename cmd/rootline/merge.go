package main

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/rootline/rootline/internal/workflow/workspace"
	"github.com/rootline/rootline/trace"
)

func mergeCommand() *cobra.Command {
	var out string
	cmd := &cobra.Command{
		Use:   "merge --out REC REC...",
		Short: "Join the recordings of CI shards into one",
		Long: `Merge writes several recordings as one, in which a failure of one shard is set against the
passing tests of all. It changes none of them.`,
		Example: "  rootline merge --out all.rootline shards/*.rootline\n  rootline diagnose all.rootline",
		RunE: func(cmd *cobra.Command, paths []string) error {
			if out == "" || len(paths) == 0 || slices.Contains(paths, "") {
				return errors.New("name the new recording and those to join, as in `rootline merge --out all.rootline shards/*.rootline`")
			}
			if err := checkOutFlag(out); err != nil {
				return err
			}
			if slices.ContainsFunc(paths, func(input string) bool { return sameFile(input, out) }) {
				return fmt.Errorf("%s is one of the recordings to merge; choose another path with --out", out)
			}
			show, done := progress(cmd.ErrOrStderr())
			defer done()
			var shards []trace.Shard
			for _, path := range paths {
				show("Reading " + path)
				recording, err := workspace.Open(path)
				if err != nil {
					return err
				}
				defer recording.Close()
				shards = append(shards, trace.Shard{Name: path, Recording: recording})
			}
			// After `--out *.rootline` the path is a shard's, so a merge replaces no other recording.
			return writeOut(out, mergeKind, func(w io.Writer) error {
				return trace.Merge(w, shards, func(done, total int) { show(fmt.Sprintf("Merging scenario %d of %d", done, total)) })
			})
		},
	}
	cmd.Flags().StringVar(&out, "out", "", "write the merged recording to this `file`")
	return cmd
}
