package main

import (
	"os"
	"slices"
	"strings"

	"github.com/rootline/rootline/bench/cases"
	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/render"
	"github.com/rootline/rootline/trace"
)

// pipedReport is the size of the report that `rootline run` prints into a pipe.
const pipedReport = 5000

// scoreReport notes whether the report shows a faulty line, and whether the cause chain passes through the fault. It checks the
// report's sentences, and saves the report beside the recording. scenario is the failure that was diagnosed, or nil.
func scoreReport(r *result, recording *trace.Recording, scenario *trace.Scenario) error {
	report, err := render.Report(recording, nil, render.Options{MaxChars: pipedReport})
	if err != nil {
		return err
	}
	r.Shown = showsAny(report.String(), r.faultLines)
	if r.Sentences, err = checkSentences(recording, report); err != nil {
		return err
	}
	if scenario != nil {
		d, err := diagnose.New(recording).Diagnose(scenario)
		if err != nil {
			return err
		}
		r.Likely = d.IsLikely()
		r.InChain = slices.ContainsFunc(d.Chain, func(step diagnose.Step) bool { return isInFault(step.Span, r.Answer) })
	}
	if r.Set == aloneSet || r.Recording == "" {
		return nil
	}
	return os.WriteFile(strings.TrimSuffix(r.Recording, ".rootline")+".txt", []byte(report.String()), 0o600)
}

// isInFault reports whether a span is a call of a faulty function, or an effect that such a call made.
func isInFault(n trace.Node, answer []string) bool {
	if n.Kind() != trace.Call && n.Parent().Valid() {
		n = n.Parent()
	}
	return slices.Contains(answer, cases.Owner(n.Name()))
}

// showsAny reports whether a report has the start of one of some lines, spaces aside. Lines so short that any source has them are skipped,
// and the result is nil if all are.
func showsAny(report string, lines []string) (shown *bool) {
	const shortest, longest = 8, 50
	report = strings.Join(strings.Fields(report), "")
	for _, line := range lines {
		line = strings.Join(strings.Fields(line), "")
		if len(line) >= shortest && (shown == nil || !*shown) {
			shown = new(strings.Contains(report, line[:min(len(line), longest)]))
		}
	}
	return shown
}
