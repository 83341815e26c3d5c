package main

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/rootline/rootline/internal/workflow/record"
)

const (
	noCeiling = "none"
	// A ceiling that nobody asked for lets a short look at a service be whole.
	askedCredit, unaskedCredit = 100 * time.Millisecond, 2 * time.Second
)

// ceilingFlag is --max-overhead as it was typed.
type ceilingFlag string

// add registers --max-overhead, with usual as its default.
func (c *ceilingFlag) add(cmd *cobra.Command, usual string) {
	cmd.Flags().StringVar((*string)(c), "max-overhead", usual,
		"mute the hottest functions, then sample requests, to stay within this `percentage` of the program's time, or none")
}

// read parses the percentage into a ceiling's share and credit. For "none" it leaves the ceiling unset.
func (c *ceilingFlag) read(cmd *cobra.Command, ceiling *record.Ceiling) error {
	if *c == noCeiling {
		return nil
	}
	// Without the sign, 0.5 could be either of two things.
	number, isPercentage := strings.CutSuffix(strings.TrimSpace(string(*c)), "%")
	percentage, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if inRange := percentage >= 0.1 && percentage <= 1000; !isPercentage || err != nil || !inRange {
		return fmt.Errorf("--max-overhead %q is not a percentage from 0.1%% to 1000%%, such as 5%%, or none", string(*c))
	}
	if ceiling.Share, ceiling.Credit = percentage/100, unaskedCredit; cmd.Flags().Changed("max-overhead") {
		ceiling.Credit = askedCredit
	}
	return nil
}
