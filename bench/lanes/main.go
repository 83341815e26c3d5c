// Lanes compares how well a coding agent finds and fixes bugs with Rootline and without. docs/agents.md gives the method.
//
// Run it from the repository's root. Each result is written as it comes, and a second run goes on from there.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/rootline/rootline/bench/cases"
)

// The lanes.
const plain, withRootline = "plain", "rootline"

// A comparison holds the flags and the chosen cases of one run of this program. Its paths are absolute.
type comparison struct {
	root, rootline, out string
	agents              agents
	cases               []cases.Case
	// limits count tool calls. Zero is no limit.
	limits   []int
	repeats  int
	patience time.Duration
}

// agents holds the shell commands of the diagnosing and the fixing agent, and the fixer's limit on tool calls. Results that differ
// in these do not belong in one table.
type agents struct {
	Diagnoser string `json:"diagnoser"`
	Fixer     string `json:"fixer"`
	FixCalls  int    `json:"fix_calls"`
}

func main() {
	log.SetFlags(0)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := run(ctx, os.Args[1:], os.Stdout); err != nil {
		log.Fatal(err)
	}
}

// run carries out the command line: the subcommand "call", which agents use, or else the comparison.
func run(ctx context.Context, args []string, out io.Writer) error {
	if len(args) > 0 && args[0] == "call" {
		return call(ctx, args[1:], out)
	}
	c, err := configure(args)
	if err != nil {
		return err
	}
	return c.run(ctx, out)
}

// configure parses and checks the flags, and loads the chosen cases.
func configure(args []string) (c *comparison, err error) {
	c = &comparison{root: "."}
	flags := flag.NewFlagSet("lanes", flag.ExitOnError)
	flags.StringVar(&c.agents.Diagnoser, "agent", "", "the shell `command` of the agent that diagnoses")
	flags.StringVar(&c.agents.Fixer, "fixer", "", "the shell `command` of the agent that fixes, if it is another")
	limits := flags.String("calls", "3,5,10,0", "the `limits` on a diagnosis's tool calls; 0 is none")
	flags.IntVar(&c.agents.FixCalls, "fix-calls", 0, "the `limit` on a fix's tool calls; 0 is none")
	patterns := flags.String("cases", "testdata/services/*/cases/*,bench/accuracy/real/*", "the `folders` of the cases")
	only := flags.String("only", "", "take only the cases whose name matches this `expression`")
	flags.IntVar(&c.repeats, "repeats", 1, "how often to run each cell")
	flags.DurationVar(&c.patience, "timeout", 20*time.Minute, "how long an agent or a run of the tests may take")
	flags.StringVar(&c.rootline, "rootline", "bin/rootline", "the `program` of the one lane")
	flags.StringVar(&c.out, "out", "bin/lanes", "the `folder` for the results")
	// The flags exit on an error.
	_ = flags.Parse(args)

	if c.agents.Diagnoser == "" || flags.NArg() > 0 {
		return nil, errors.New("give the agent's command line, in quotes, as -agent; docs/agents.md has examples")
	}
	if c.agents.Fixer == "" {
		c.agents.Fixer = c.agents.Diagnoser
	}
	if c.repeats < 1 || c.agents.FixCalls < 0 {
		return nil, errors.New("-repeats must be positive, and -fix-calls cannot be negative")
	}
	for typed := range strings.SplitSeq(*limits, ",") {
		limit, err := strconv.ParseUint(strings.TrimSpace(typed), 10, 16)
		if err != nil {
			return nil, fmt.Errorf("-calls takes numbers such as 3,5,10,0, not %q", typed)
		}
		c.limits = append(c.limits, int(limit))
	}
	for _, path := range []*string{&c.root, &c.rootline, &c.out} {
		if *path, err = filepath.Abs(*path); err != nil {
			return nil, err
		}
	}
	if _, err := os.Stat(c.rootline); err != nil {
		return nil, fmt.Errorf("%w; run make", err)
	}
	c.cases, err = chooseCases(*patterns, *only)
	return c, err
}

// chooseCases loads the cases in the folders that match some comma-separated globs, and keeps those whose ID matches the expression only.
func chooseCases(patterns, only string) (chosen []cases.Case, err error) {
	wanted, err := regexp.Compile(only)
	if err != nil {
		return nil, err
	}
	for pattern := range strings.SplitSeq(patterns, ",") {
		if pattern, err = filepath.Abs(pattern); err != nil {
			return nil, err
		}
		found, err := cases.Read(pattern)
		if err != nil {
			return nil, err
		}
		chosen = append(chosen, slices.DeleteFunc(found, func(c cases.Case) bool { return !wanted.MatchString(c.ID) })...)
	}
	if chosen == nil {
		return nil, fmt.Errorf("no case matches %q", only)
	}
	return chosen, nil
}

// run runs every cell that has no result yet, and then prints and saves the summary of all results. It returns the errors of the cases that
// could not be run.
func (c *comparison) run(ctx context.Context, out io.Writer) error {
	results, err := readResults(c.out, c.agents)
	if err != nil {
		return err
	}
	var problems []error
	for _, bug := range c.cases {
		var open []cell
		for repeat := range c.repeats {
			for _, limit := range c.limits {
				// The lanes take turns, so that a change in the agent's service meets both alike.
				for _, lane := range []string{plain, withRootline} {
					next := cell{bug.ID, lane, limit, repeat + 1}
					if !slices.Contains(open, next) && !slices.ContainsFunc(results, func(r result) bool { return r.cell == next }) {
						open = append(open, next)
					}
				}
			}
		}
		if open != nil && ctx.Err() == nil {
			done, err := c.runCase(ctx, bug, open)
			if results = append(results, done...); err != nil {
				problems = append(problems, fmt.Errorf("%s: %w", bug.ID, err))
			}
		}
	}
	rows := summarise(results)
	_, err = io.WriteString(out, formatSummary(rows))
	return errors.Join(append(problems, err, writeSummary(c.out, rows))...)
}
