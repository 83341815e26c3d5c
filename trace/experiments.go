package trace

import (
	"encoding/json"
	"time"
)

// ExperimentsSection names each [Section] that holds a [ExperimentResult].
const ExperimentsSection = "experiments"

// Title names a scenario in any recording of its command.
type Title struct {
	Name  string `json:"name"`
	Suite string `json:"suite,omitempty"`
}

// Title returns the name and the suite by which the scenario is found in another recording.
func (s *Scenario) Title() Title { return Title{s.Name, s.Suite} }

// Rerun is what a failed scenario did when it was run again with no change.
type Rerun string

// The results of such reruns. Experiments follow only the first.
const (
	// FailsAgain is in the same way.
	FailsAgain Rerun = "fails"
	// FailsOtherwise is in a way that says nothing of the recorded failure.
	FailsOtherwise Rerun = "fails-otherwise"
	// PassesAlone is passing, always or sometimes, in a way that the tests before it do not explain.
	PassesAlone Rerun = "flaky"
	// Dependent is passing alone, and failing after other tests.
	Dependent Rerun = "dependent"
	// NotRerun is for one that could not be.
	NotRerun Rerun = "not-rerun"
)

// ExperimentResult is what running a failed scenario again has shown.
type ExperimentResult struct {
	Subject Title `json:"subject"`
	// Whole says that the command was run, and judged by its exit code.
	Whole bool  `json:"whole,omitempty"`
	Rerun Rerun `json:"rerun"`
	// Why explains NotRerun and FailsOtherwise.
	Why string `json:"why,omitempty"`
	// Runs counts the reruns alone and with no change, of which it passed in Passes.
	Runs   int `json:"runs,omitempty"`
	Passes int `json:"passes,omitempty"`
	// After has the fewest tests after which a Dependent one was seen to fail.
	After []Title `json:"after,omitempty"`
	// Divergence is where a rerun that passed went another way.
	Divergence *Divergence `json:"parting,omitempty"`

	// Tried counts the changes to each function, by its name. Untried counts those for which there was no time.
	Tried   map[string]int `json:"tried,omitempty"`
	Untried int            `json:"untried,omitempty"`
	// PassingMutations are the changes with which it passed.
	PassingMutations []PassingMutation `json:"cures,omitempty"`
	// Interrupted says that the user ended it.
	Interrupted bool          `json:"interrupted,omitempty"`
	Took        time.Duration `json:"took"`
}

// Divergence is the first call or effect that a failed run and a passing run of one test both have, and that differs.
type Divergence struct {
	Name string `json:"name"`
	// Function is as people write it, for a call.
	Function string `json:"function,omitempty"`
	// Failing and Passing have what differs: arguments by name, and the outcome with none.
	Failing []Field `json:"failing,omitempty"`
	Passing []Field `json:"passing,omitempty"`
	// FailingLines and PassingLines ran only in that run's call.
	FailingLines []int `json:"failing_lines,omitempty"`
	PassingLines []int `json:"passing_lines,omitempty"`
}

// Action is what is done to a condition, an operand or a statement.
type Action string

// The actions.
const (
	// ForceTrue and ForceFalse give a condition one outcome.
	ForceTrue  Action = "true"
	ForceFalse Action = "false"
	// Skip leaves out a simple statement.
	Skip Action = "skip"
	// Drop leaves out one operand of an "and" or an "or".
	Drop Action = "drop"
	// Invert negates a comparison, or one operand of a condition.
	Invert Action = "invert"
	// Shift moves a comparison's boundary, as from < to <=.
	Shift Action = "shift"
)

// PassingMutation is a change to one place with which the subject of a [ExperimentResult] passed.
type PassingMutation struct {
	// Function is the full name of the one that was changed.
	Function string `json:"function"`
	Action   Action `json:"action"`
	// Force is the change as `run --force` takes it.
	Force string `json:"force"`
	// Old and New are the source from Line on. New is nil where the change could not be told in source, and empty where the lines go.
	Line int      `json:"line"`
	Old  []string `json:"old,omitempty"`
	New  []string `json:"new,omitzero"`

	// Pathless says that the lines which tests ran are not known, so that all who ran the function are taken to run the line.
	Pathless bool `json:"pathless,omitempty"`
	// Reaching counts the passing tests that run the line, of which Kept were seen to pass with the change. Broke has any that did not.
	Reaching int     `json:"reaching"`
	Kept     int     `json:"kept"`
	Broke    []Title `json:"broke,omitempty"`
	// Others has the other failed tests that passed with it, and StillFailing counts those that run the line and did not.
	Others       []Title `json:"others,omitempty"`
	StillFailing int     `json:"uncured,omitempty"`
}

// Holds reports whether the change counts: it broke nothing, and not for want of a test that could be run.
func (c *PassingMutation) Holds() bool { return c.Broke == nil && (c.Kept > 0 || c.Reaching == 0) }

// ExperimentResults returns the recording's readable results of experiments, in the order in which they were made.
func (r *Recording) ExperimentResults() (results []*ExperimentResult) {
	for _, section := range r.Sections {
		if result := new(ExperimentResult); section.Name == ExperimentsSection && json.Unmarshal(section.Data, result) == nil {
			results = append(results, result)
		}
	}
	return results
}

// AppendExperimentResults adds results of experiments to the recording at a path, as [Append] does. Each entry goes through redact first.
func AppendExperimentResults(path string, results []*ExperimentResult, redact func(Entry)) error {
	var entries []Entry
	for _, result := range results {
		data, err := json.Marshal(result)
		if err != nil {
			return err
		}
		entries = append(entries, Entry{Section: &Section{Name: ExperimentsSection, Data: data}})
		redact(entries[len(entries)-1])
	}
	return Append(path, entries...)
}
