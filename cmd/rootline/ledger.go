package main

import (
	"io"
	"sync"

	"github.com/spf13/cobra"

	"github.com/rootline/rootline/internal/workflow/ledger"
	"github.com/rootline/rootline/render"
)

func ledgerCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "ledger",
		Short: "Show how often each kind of evidence was right in this project",
		Long: `Each run notes the suspects of the tests that failed, in .rootline/ledger.jsonl. When such a test
passes again, it notes whether the fix changed a suspect. Ledger adds those up. ROOTLINE_LEDGER=off
keeps a run out of the ledger, and the ledger out of reports.`,
		Example: "  rootline ledger\n  rootline ledger --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			record, err := ledger.TrackRecord()
			if err != nil {
				return err
			}
			if asJSON {
				return render.LedgerJSON(cmd.OutOrStdout(), record)
			}
			_, err = io.WriteString(cmd.OutOrStdout(), render.Ledger(record))
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

// ledgerConfidence returns what [render.Options] takes as Confidence. The ledger is read only once a report has a suspect.
func ledgerConfidence() func(evidence []string) string {
	read := sync.OnceValues(ledger.TrackRecord)
	return func(evidence []string) string {
		if ledger.IsOff() {
			return ""
		}
		record, err := read()
		if err != nil {
			return ""
		}
		return render.Confidence(record, evidence)
	}
}
