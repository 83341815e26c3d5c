package agents

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/docker/go-units"

	"github.com/rootline/rootline/internal/workflow/workspace"
	"github.com/rootline/rootline/render"
	"github.com/rootline/rootline/trace"
)

// Choice selects the recording, the scenario and the page of the answer. The input of every tool that reads one recording embeds it.
type Choice struct {
	Recording string `json:"recording,omitempty" jsonschema:"A recording's path from the project's root. The default is the newest."`
	Scenario  string `json:"scenario,omitempty" jsonschema:"A test's or a request's name, a part of it, or its ID from list."`
	Page      int    `json:"page,omitempty" jsonschema:"Reads the uncut answer, a page at a time from 1."`
}

// choice lets [addReader] get the Choice out of any input that embeds one.
func (c Choice) choice() Choice { return c }

// A reading is an open recording for the length of one tool call, with the scenarios that the agent chose.
type reading struct {
	*workspace.Opened
	checkout *workspace.Checkout
	chosen   Choice
	// scenarios is nil unless the agent chose some.
	scenarios []*trace.Scenario
	// head begins the answer.
	head string
}

// openReading opens the recording that a tool call names, and picks its scenarios. The caller closes the reading.
func openReading(checkout *workspace.Checkout, chosen Choice) (*reading, error) {
	opened, err := openRecording(checkout, chosen.Recording)
	if err != nil {
		return nil, err
	}
	r := &reading{Opened: opened, checkout: checkout, chosen: chosen}
	r.head = "Recording " + describeRecording(opened) + "\n" + staleSourceWarning(checkout, opened)
	if r.scenarios, err = r.selectScenarios(chosen.Scenario); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// openRecording opens a recording by its path or by its file name in .rootline/. An empty name means the newest recording there.
func openRecording(checkout *workspace.Checkout, typed string) (*workspace.Opened, error) {
	all, err := checkout.Recordings()
	if typed = strings.TrimSpace(typed); typed == "" {
		if err != nil {
			return nil, err
		}
		if all == nil {
			return nil, fmt.Errorf("there is no recording in %s yet: make one with `rootline run -- COMMAND`", checkout.Root())
		}
		return checkout.Recording(all[0].Name)
	}
	name, err := checkout.Name(typed)
	if err != nil {
		return nil, err
	}
	opened, err := checkout.Recording(name)
	if !errors.Is(err, fs.ErrNotExist) {
		return opened, err
	}
	var names []string
	for _, stored := range all {
		if base := path.Base(stored.Name); name == base || name+path.Ext(base) == base {
			return checkout.Recording(stored.Name)
		}
		names = append(names, stored.Name)
	}
	return nil, fmt.Errorf("there is no recording %q in the project.%s", shorten(typed, nameChars), render.NearestNames(name, names))
}

// describeRecording returns a recording's name, age, command and exit code.
func describeRecording(o *workspace.Opened) string {
	text := shorten(trace.Printable(o.Name), nameChars) + ", " + strings.ToLower(units.HumanDuration(time.Since(o.Written))) + " old"
	if o.Run.Command != nil {
		var words []string
		for _, word := range o.Run.Command {
			if word == "" || strings.ContainsAny(word, " \t\n") {
				word = "'" + word + "'"
			}
			words = append(words, trace.Printable(word))
		}
		text += ", of `" + shorten(strings.Join(words, " "), nameChars) + "`"
	}
	if o.Exit != nil && o.Run.Command != nil {
		text += fmt.Sprintf(", which exited with %d", o.Exit.Code)
	}
	return text
}

// selectScenarios returns the scenarios that a name means, or nil for no name. If nothing matches, the error suggests near names.
func (r *reading) selectScenarios(typed string) ([]*trace.Scenario, error) {
	if typed == "" {
		return nil, nil
	}
	if scenarios, err := render.Select(r.Recording, typed); err == nil {
		return scenarios, nil
	}
	var names []string
	for _, s := range r.Scenarios {
		names = append(names, s.Name)
	}
	return nil, fmt.Errorf("no scenario matches %q.%s For all %d: %s",
		shorten(typed, nameChars), render.NearestNames(typed, names), len(names), r.printer().formatToolCall(render.Command{Name: "list"}))
}

func (r *reading) printer() toolPrinter { return toolPrinter{recording: r.chosen.Recording} }

// answer prints the document that write returns, under the reading's head and at the page that the agent asked for.
func (r *reading) answer(write func(render.Options) (render.Document, error)) (string, error) {
	return r.printer().answer(r.head, r.chosen.Page, write)
}

// withProjectHistory adds two things to a report's options: the project's earlier recordings as baselines, and the ledger's confidence.
func withProjectHistory(o render.Options, checkout *workspace.Checkout, of *workspace.Opened) render.Options {
	o.Question.Baselines = func(yield func(*trace.Recording) bool) {
		for earlier := range checkout.Before(of.Written) {
			if !yield(earlier.Recording) {
				return
			}
		}
	}
	ledger := sync.OnceValues(checkout.TrackRecord)
	o.Confidence = func(evidence []string) string {
		if record, known := ledger(); known {
			return render.Confidence(record, evidence)
		}
		return ""
	}
	return o
}
