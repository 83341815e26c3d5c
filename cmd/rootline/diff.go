package main

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/rootline/rootline/diagnose/compare"
	"github.com/rootline/rootline/internal/workflow/workspace"
	"github.com/rootline/rootline/render"
	"github.com/rootline/rootline/trace"
)

// changed is the exit code of a comparison in which outcomes or effects changed, or could not all be compared.
const changed = exitCode(1)

// A comparisonFlags holds the flags that say how diff and review compare two recordings and print the result.
type comparisonFlags struct {
	asJSON, asMarkdown, everywhere bool
	options                        render.Options
}

func (t *comparisonFlags) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&t.asJSON, "json", false, "print JSON, with nothing left out")
	flags.BoolVar(&t.asMarkdown, "markdown", false, "print Markdown, for a pull request")
	flags.IntVar(&t.options.MaxChars, "max-chars", render.DefaultChars,
		fmt.Sprintf("the most text to print, for Markdown %d unless given; 0 sets no limit", render.CommentChars))
	flags.BoolVar(&t.everywhere, "everywhere", false, "also say where values part in code that was not edited, though nothing came of it")
	addMuteFlag(cmd, &t.options.Question.Mute)
	addColorFlag(cmd)
	cmd.MarkFlagsMutuallyExclusive("json", "markdown")
}

// check validates the flags, and gives Markdown its own default for --max-chars.
func (t *comparisonFlags) check(cmd *cobra.Command) error {
	if t.asMarkdown && !cmd.Flags().Changed("max-chars") {
		t.options.MaxChars = render.CommentChars
	}
	if t.options.MaxChars < 0 {
		return errors.New("--max-chars cannot be negative; 0 sets no limit")
	}
	return checkMutedRules(t.options.Question.Mute)
}

// compare compares the recordings at some paths, of which the repeat's may be empty. They are open while it calls use.
func (t *comparisonFlags) compare(old, new, repeat string, use func(*compare.Comparison) error) (err error) {
	var recordings [3]*trace.Recording
	for i, path := range []string{old, new, repeat} {
		if path != "" {
			if recordings[i], err = workspace.Open(path); err != nil {
				return err
			}
			defer recordings[i].Close()
		}
	}
	c, err := compare.Recordings(recordings[0], recordings[1], compare.Options{
		Mute: t.options.Question.Mute, Everywhere: t.everywhere, Repeat: recordings[2],
		SearchProject: workspace.SearchProject, ProjectRoots: workspace.ProjectRoots(),
	})
	if err != nil {
		return err
	}
	return use(c)
}

// compareAndPrint compares the recordings at some paths, and prints the review.
func (t *comparisonFlags) compareAndPrint(w io.Writer, review render.Review, old, new, repeat string) error {
	if review.Arguments = []string{old, new}; repeat != "" {
		review.Arguments = append(review.Arguments, "--repeat", repeat)
	}
	return t.compare(old, new, repeat, func(c *compare.Comparison) error {
		review.Comparison = c
		return t.print(w, review)
	})
}

// print writes a review as JSON, Markdown or text. Unless the behaviour held, it returns the exit code [changed] as its error.
func (t *comparisonFlags) print(w io.Writer, review render.Review) (err error) {
	switch {
	case t.asJSON:
		err = review.JSON(escapeControls(w))
	case t.asMarkdown:
		_, err = io.WriteString(w, review.Markdown(t.options))
	default:
		_, err = io.WriteString(w, styled(w, review.Document(t.options).Text()))
	}
	if err == nil && !review.Held() {
		return changed
	}
	return err
}

func diffCommand() *cobra.Command {
	var t comparisonFlags
	var repeat string
	cmd := &cobra.Command{
		Use:   "diff [OLD [NEW]]",
		Short: "Say what behaviour changed between two recordings, and what held",
		Long: `Diff pairs the scenarios of two recordings. It lists the outcomes, queries, writes, requests and errors
that changed, and the function in which the runs part. The order of concurrent work is no change, nor is an
id, a time, a port or a temporary path that was seen to be generated.

NEW defaults to the newest recording, and OLD to the last one of the same command before it.
It exits with 0 where outcomes and effects held, with 1 where they changed or could not all be compared,
and with 2 if it could not read both recordings.`,
		Example: `  rootline diff
  rootline diff main.rootline branch.rootline
  rootline diff main.rootline branch.rootline --repeat main-again.rootline --markdown`,
		Args: cobra.MaximumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := t.check(cmd); err != nil {
				return err
			}
			// A script's variable was not set, and some other recording must not stand in for the one that it meant.
			if slices.Contains(args, "") {
				return errors.New("the name of a recording is empty")
			}
			args = append(args, "", "")
			t.options.Path = args[1]
			old, new, err := workspace.Sides(args[0], args[1])
			if err != nil {
				return err
			}
			if sameFile(old, new) {
				return fmt.Errorf("%s is both the old and the new recording; record again, or name two: `rootline diff OLD NEW`", old)
			}
			return t.compareAndPrint(cmd.OutOrStdout(), render.Review{}, old, new, repeat)
		},
	}
	t.addFlags(cmd)
	cmd.Flags().StringVar(&repeat, "repeat", "", "another `recording` of the old code; what differs between those two is noise")
	return cmd
}
