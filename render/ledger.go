package render

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/rootline/rootline/diagnose"
)

// enoughFixes is the fewest known fixes from which a report states its confidence.
const enoughFixes = 5

var evidenceMeanings = map[string]string{
	diagnose.EvidenceExperiment:     "a change to it made the test pass",
	diagnose.EvidenceStack:          "on the error's stack",
	diagnose.EvidenceUniqueLine:     "a line that no passing test ran",
	diagnose.EvidenceUniqueFunction: "a function that no passing test ran",
	diagnose.EvidenceFinding:        "a finding points at it",
	diagnose.EvidenceValue:          "the rejected value came out of it",
	diagnose.EvidenceChange:         "git says it has changed",
	diagnose.EvidenceRarer:          "passing tests ran it too",
	diagnose.EvidenceNoComparison:   "no passing test to compare with",
}

// Confidence returns a sentence on how often first suspects with the given kinds of evidence were right, or "" if too few fixes are
// known. If too few suspects had exactly those kinds, the sentence is about the commonest single kind among them.
func Confidence(t diagnose.TrackRecord, evidence []string) string {
	rate, which := t.First(evidence), "such evidence"
	for _, kind := range t.ByEvidence() {
		if rate.Of < enoughFixes && slices.Contains(evidence, kind.Kind) {
			rate, which = kind.First, "evidence of the kind "+oneLine(kind.Kind, narrow)
		}
	}
	if rate.Of < enoughFixes {
		return ""
	}
	word := "Sometimes"
	if 4*rate.Touched >= 3*rate.Of {
		word = "Usually"
	} else if 4*rate.Touched <= rate.Of {
		word = "Seldom"
	}
	return fmt.Sprintf("%s right in this project: the fix changed %d of %d first suspects with %s.", word, rate.Touched, rate.Of, which)
}

// Ledger returns how often each kind of evidence was right.
func Ledger(t diagnose.TrackRecord) string {
	var text strings.Builder
	if len(t.Fixes) == 0 {
		text.WriteString("No fix has been seen yet. One counts when a test fails under `rootline run`, and passes there after a change.\n")
	} else {
		fmt.Fprintf(&text, "Of %s that a change ended, the fix touched the first suspect in %d, and one of the first five in %d.\n\n",
			count(len(t.Fixes), "failure"), t.Within(1).Touched, t.Within(5).Touched)
		table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "EVIDENCE\tRIGHT WHEN FIRST\tAT ANY RANK\tMEANING")
		for _, rate := range t.ByEvidence() {
			fmt.Fprintf(table, "%s\t%d of %d\t%d of %d\t%s\n",
				oneLine(rate.Kind, narrow), rate.First.Touched, rate.First.Of, rate.Any.Touched, rate.Any.Of, evidenceMeanings[rate.Kind])
		}
		// A builder takes any write.
		_ = table.Flush()
		fmt.Fprintf(&text, "\nReports quote a kind once it has been first %d times.\n", enoughFixes)
	}
	if t.Pending > 0 {
		fmt.Fprintf(&text, "Waiting for %s to pass.\n", count(t.Pending, "failed test"))
	}
	if t.Unchanged > 0 {
		fmt.Fprintf(&text, "Not counted: %s that ended with no executed function changed.\n", count(t.Unchanged, "failure"))
	}
	if t.Unreadable > 0 {
		fmt.Fprintf(&text, "Note: %s of the ledger could not be read\n", count(t.Unreadable, "line"))
	}
	return text.String()
}

// LedgerJSON writes what [Ledger] shows as one JSON object.
func LedgerJSON(w io.Writer, t diagnose.TrackRecord) error {
	return newEncoder(w).Encode(struct {
		Fixes      int                     `json:"fixes"`
		First      int                     `json:"first"`
		FirstFive  int                     `json:"first_five"`
		Evidence   []diagnose.EvidenceRate `json:"evidence"`
		Pending    int                     `json:"pending"`
		Unchanged  int                     `json:"unchanged"`
		Unreadable int                     `json:"unreadable_lines"`
	}{len(t.Fixes), t.Within(1).Touched, t.Within(5).Touched, t.ByEvidence(), t.Pending, t.Unchanged, t.Unreadable})
}
