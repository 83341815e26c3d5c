package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/rootline/rootline/internal/workflow/confirm"
	"github.com/rootline/rootline/internal/workflow/record"
	"github.com/rootline/rootline/trace"
)

var isolations = []string{"full", "files", "none"}

// confirmFlags holds --confirm, --confirm-for and --isolation, which ask `rootline run` to test its suspects by experiment.
type confirmFlags struct {
	wanted bool
	confirm.Options
}

// add registers the flags with a command.
func (c *confirmFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&c.wanted, "confirm", false, "test the suspects: run the failed test again with one change at a time, in isolation")
	flags.DurationVar(&c.Limit, "confirm-for", 0, "the most `time` for that; by default 1 to 3 minutes, by how long the test takes")
	flags.StringVar(&c.Isolation, "isolation", "full", "what changed code is kept from: full; files, which leaves it the network; or none")
	completeWith(cmd, "isolation", isolations...)
}

// check rejects bad values, and flags that contradict each other.
func (c *confirmFlags) check(cmd *cobra.Command) error {
	switch limited := cmd.Flags().Changed("confirm-for"); {
	case !slices.Contains(isolations, c.Isolation):
		return fmt.Errorf("--isolation is full, files or none, not %q", c.Isolation)
	case c.wanted && cmd.Flags().Changed("force"):
		return errors.New("--confirm makes changes of its own, so leave out --force")
	case limited && c.Limit < time.Second:
		return errors.New("--confirm-for must be a second or more, as in 90s")
	case !c.wanted && (limited || cmd.Flags().Changed("isolation")):
		return errors.New("--confirm-for and --isolation are for experiments; add --confirm")
	}
	return nil
}

// run records a command, and runs experiments if the flags ask for them. Their progress goes to w. Where a line cannot be rewritten,
// a single line announces their start.
func (c *confirmFlags) run(options record.Options, w io.Writer) (*record.Result, error) {
	if !c.wanted {
		return record.Run(options)
	}
	show, wipe := func(string) {}, func() {}
	begin := sync.OnceFunc(func() {
		fmt.Fprintln(w, "rootline: testing the suspects by experiment; Ctrl-C keeps what has been learned")
		show, wipe = progress(w)
	})
	c.Progress = func(line string) {
		begin()
		show(line)
	}
	c.Say = func(text string) {
		wipe()
		for line := range strings.Lines("rootline: " + strings.TrimSpace(text)) {
			fmt.Fprintln(w, trace.Printable(strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    ")))
		}
		show, wipe = progress(w)
	}
	defer func() { wipe() }()
	return confirm.Run(options, c.Options)
}
