package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/internal/workflow/workspace"
	"github.com/rootline/rootline/render"
)

func diagnoseCommand() *cobra.Command {
	r := new(reading)
	var asJSON bool
	var asked questionFlags
	cmd := r.runWithRecording(&cobra.Command{
		Use:   "diagnose [REC]",
		Short: "Name the suspects for each failure, and the chain from cause to symptom",
		Long: `Diagnose ranks the functions that may hold the fault, and lists what its rules find. Where nothing failed, say
what is wrong with --symptom, or name the scenario with --bad.`,
		Example: `  rootline diagnose
  rootline diagnose --scenario TestRetry --max-chars 3000
  rootline diagnose --symptom 'order 42 was charged twice'
  rootline diagnose --bad 'POST /orders/42/retry'
  rootline diagnose --baseline main.rootline --json`,
	}, func() error {
		if err := asked.fillQuestion(r); err != nil {
			return err
		}
		r.show("Diagnosing")
		if asJSON {
			return render.DiagnosesJSON(r, r.recording, r.scenarios, r.options)
		}
		return r.print(render.Report(r.recording, r.scenarios, r.options))
	})
	r.addReportFlags(cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON, with an entry for each failed scenario and each that has a finding")
	asked.add(cmd, &r.options.Question)
	return cmd
}

// questionFlags holds --bad and --baseline as they were typed. They say what is diagnosed, and against what.
type questionFlags struct{ bad, baselines []string }

// add registers --symptom, --bad, --baseline and --mute.
func (q *questionFlags) add(cmd *cobra.Command, question *diagnose.Question) {
	flags := cmd.Flags()
	flags.StringVar(&question.Symptom, "symptom", "", "diagnose the scenarios that fit this `text`, such as a ticket's, as failures")
	flags.StringArrayVar(&q.bad, "bad", nil, "diagnose this `scenario` as a failure")
	flags.StringArrayVar(&q.baselines, "baseline", nil, "borrow passing scenarios from this `recording`, not from the project's earlier ones")
	addMuteFlag(cmd, &question.Mute)
	// Registering fails only for a flag that is not there.
	_ = cmd.RegisterFlagCompletionFunc("bad", completeScenario)
}

// fillQuestion resolves the flags into the scenarios and baselines of r's question, and checks the muted rules. It also has reports take
// their confidence from the ledger.
func (q *questionFlags) fillQuestion(r *reading) (err error) {
	question := &r.options.Question
	for _, typed := range q.bad {
		scenarios, err := render.Select(r.recording, typed)
		if err != nil {
			return err
		}
		question.Bad = append(question.Bad, scenarios...)
	}
	r.options.Confidence = ledgerConfidence()
	question.Baselines, err = workspace.Baselines(r.options.Path, q.baselines)
	return errors.Join(err, checkMutedRules(question.Mute))
}

func addMuteFlag(cmd *cobra.Command, muted *[]string) {
	cmd.Flags().StringSliceVar(muted, "mute", nil, "leave out the findings of this `rule`")
	completeWith(cmd, "mute", diagnose.Rules()...)
}

// checkMutedRules fails if a name given to --mute is not that of a rule.
func checkMutedRules(names []string) error {
	for _, name := range names {
		if !slices.Contains(diagnose.Rules(), name) {
			return fmt.Errorf("there is no rule %q to mute; they are %s", name, strings.Join(diagnose.Rules(), ", "))
		}
	}
	return nil
}
