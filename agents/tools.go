package agents

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/internal/workflow/workspace"
	"github.com/rootline/rootline/render"
	"github.com/rootline/rootline/trace"
)

// addReadingTools registers every tool that only reads recordings, which is all but record.
func (s *server) addReadingTools() {
	addReader(s, "diagnose", "Diagnose a failure",
		"Says why the recorded tests or requests failed: the chain of calls, SQL and HTTP that led to the failed check, the writes and "+
			"outgoing requests, and the suspects with their source. Start here. Where nothing failed, give symptom or bad.",
		diagnoseTool)
	addReader(s, "show", "Show a function or a span",
		"Shows a function's source with the lines that ran, and its calls in the failure beside those in a passing scenario, with the "+
			"calls, SQL and HTTP that each made. For the ID of a statement or a request it shows all of that, with its caller's source. "+
			"Call this after diagnose, for a suspect or a step of the chain.",
		showTool)
	addReader(s, "get_call_tree", "Show the calls",
		"Shows a scenario's calls with their arguments, results, errors, SQL, HTTP and logs. What is nearest to the failure or to "+
			"the focus is kept. #41 is a span's ID.",
		treeTool)
	addReader(s, "find", "Find calls, queries and errors",
		"Finds the calls, SQL, HTTP and logs that meet every condition given, those of failed scenarios first, led by the call that "+
			"made or changed the value. Case does not matter. With no condition it finds every error, caught ones too.",
		findTool)
	addReader(s, "why", "Follow a value",
		"Says which call, query or request first made a value, what it was made from, and where it went.",
		whyTool)
	addTool(s, readOnlyTool("diff", "Compare two recordings",
		"Says what behaviour changed between two recordings, and what held: outcomes, queries, writes, requests and errors, and the "+
			"function in which the runs part. After a fix, record the same command again and call this with no arguments."),
		diffTool)
	addReader(s, "list", "List scenarios and recordings",
		"Lists a recording's scenarios with their outcomes, the failed ones first, and names the project's other recordings.",
		listTool)
}

// diagnoseInput holds the arguments of the diagnose tool.
type diagnoseInput struct {
	Symptom string `json:"symptom,omitempty" jsonschema:"What is wrong, in a ticket's words. The scenarios that fit it count as failed."`
	Bad     string `json:"bad,omitempty" jsonschema:"A scenario that passed and is known to be wrong. It counts as failed."`
	Choice
}

// diagnoseTool answers the diagnose tool with the report on a recording's failures.
func diagnoseTool(r *reading, in diagnoseInput) (string, error) {
	bad, err := r.selectScenarios(in.Bad)
	if err != nil {
		return "", err
	}
	return r.answer(func(o render.Options) (render.Document, error) {
		o.Question.Symptom, o.Question.Bad = in.Symptom, bad
		return render.Report(r.Recording, r.scenarios, withProjectHistory(o, r.checkout, r.Opened))
	})
}

// showInput holds the arguments of the show tool.
type showInput struct {
	Focus string `json:"focus,omitempty" jsonschema:"A function, FILE:LINE, or a span's ID such as #41. The default is the first suspect."`
	Choice
}

// showTool answers the show tool with the details of one function or span, by default the first suspect.
func showTool(r *reading, in showInput) (_ string, err error) {
	if strings.TrimSpace(in.Focus) == "" {
		if in.Focus, err = firstSuspect(r.Recording, r.scenarios); err != nil {
			return "", err
		}
		if in.Focus == "" {
			return "", errors.New(`no failure here has a suspect, so give a function or a span's ID as "focus"`)
		}
		r.head += "With no focus given, this is the first suspect.\n"
	}
	return r.answer(func(o render.Options) (render.Document, error) {
		return render.Show(r.Recording, r.scenarios, in.Focus, o)
	})
}

// treeInput holds the arguments of the get_call_tree tool.
type treeInput struct {
	Focus string `json:"focus,omitempty" jsonschema:"A span's ID, such as #41, or a part of a name. Shows what is above and beneath it."`
	Choice
}

// treeTool answers the get_call_tree tool. With no scenario or focus given, it shows the [defaultScenario].
func treeTool(r *reading, in treeInput) (string, error) {
	if r.scenarios == nil && in.Focus == "" && len(r.Scenarios) > 1 {
		s, reason, err := defaultScenario(r.Recording)
		if err != nil {
			return "", err
		}
		r.scenarios = []*trace.Scenario{s}
		r.head += fmt.Sprintf("Of %d scenarios, this is %s. The list tool has the others.\n", len(r.Scenarios), reason)
	}
	text, err := r.answer(func(o render.Options) (render.Document, error) {
		return render.Tree(r.Recording, r.scenarios, in.Focus, o)
	})
	if !errors.Is(err, render.ErrNoSpan) {
		return text, err
	}
	where, advice := "the recording", r.nearFunctions(in.Focus)
	if r.scenarios != nil {
		where = "that scenario"
	}
	if strings.Trim(in.Focus, "#0123456789 ") == "" {
		advice = " An ID holds only in the recording that gave it, and this is " + r.Name + "."
	}
	return "", fmt.Errorf("no span in %s matches %q.%s", where, shorten(in.Focus, nameChars), advice)
}

// nearFunctions returns a sentence that suggests names like the typed one, from the functions that ran in the chosen scenarios.
func (r *reading) nearFunctions(typed string) string {
	var names []string
	for _, s := range r.scenarios {
		// What cannot be read has no names to offer.
		coverage, _ := r.Coverage(s.ID)
		for _, t := range coverage {
			names = append(names, shortName(r.Function(t.Function)))
		}
	}
	if r.scenarios == nil {
		for _, f := range r.Functions() {
			names = append(names, shortName(f))
		}
	}
	return render.NearestNames(typed, names)
}

// findInput holds the arguments of the find tool, each of which is a condition on a span.
type findInput struct {
	Text  string `json:"text,omitempty" jsonschema:"A text to look for in names, statements, errors and values alike."`
	Name  string `json:"name,omitempty" jsonschema:"A part of a function's name, a URL or a log message."`
	SQL   string `json:"sql,omitempty" jsonschema:"A part of a SQL statement."`
	Error string `json:"error,omitempty" jsonschema:"A part of an error's type or message."`
	Value string `json:"value,omitempty" jsonschema:"An argument, a result or a row's value: whole, a part of a text, or NAME=VALUE."`
	Kind  string `json:"kind,omitempty" jsonschema:"One of call, sql, store, http, http_in, http_out and log, or any recorded kind."`
	Choice
}

// findTool answers the find tool with the spans that meet every condition or, with no condition, those that have an error.
func findTool(r *reading, in findInput) (string, error) {
	// Some clients send every argument, so an empty one is no condition.
	terms := slices.DeleteFunc([]diagnose.SearchTerm{
		{Text: in.Text}, {Aspect: diagnose.ByName, Text: in.Name}, {Aspect: diagnose.BySQL, Text: in.SQL},
		{Aspect: diagnose.ByError, Text: in.Error}, {Aspect: diagnose.ByValue, Text: in.Value}, {Aspect: diagnose.ByKind, Text: in.Kind},
	}, func(term diagnose.SearchTerm) bool { return strings.TrimSpace(term.Text) == "" })
	miss := "meets those conditions."
	if len(terms) == 0 {
		terms, miss = []diagnose.SearchTerm{{Aspect: diagnose.ByError}}, "has an error."
		r.head += "With no condition, this finds errors.\n"
	}
	return r.answer(func(o render.Options) (render.Document, error) {
		results, err := render.Find(r.Recording, r.scenarios, terms, o)
		if len(results) > 0 && results[0].Kind == render.PartNoMatch {
			// The command's sentence repeats the terms as flags, and offers no near names.
			if name := strings.TrimSpace(in.Name + in.Text); name != "" && len(terms) == 1 {
				miss += r.nearFunctions(name)
			}
			results[0].Text = render.NoSpanLine(r.Recording, r.scenarios, miss)
		}
		return results, err
	})
}

// whyInput holds the arguments of the why tool.
type whyInput struct {
	Value string `json:"value,omitempty" jsonschema:"A value as an answer shows it. The default is the one that the failed test rejected."`
	Choice
}

// whyTool answers the why tool with where a value came from and where it went. The default is the [rejectedValue].
func whyTool(r *reading, in whyInput) (_ string, err error) {
	if in.Value == "" {
		if in.Value, err = rejectedValue(r.Recording, r.scenarios); err != nil {
			return "", err
		}
		if in.Value == "" {
			return "", errors.New(`no failure here has a value to follow, so give one as "value"`)
		}
		r.head += "With no value given, this follows one that the failure bears on.\n"
	}
	return r.answer(func(o render.Options) (render.Document, error) {
		return render.Why(r.Recording, r.scenarios, in.Value, o)
	})
}

// listTool answers the list tool with a recording's scenarios, failed ones first, and the project's other recent recordings.
func listTool(r *reading, _ Choice) (string, error) {
	const mostOthers = 5
	listed := *r.Recording
	if r.scenarios != nil {
		listed.Scenarios = r.scenarios
	}
	urgency := map[trace.Outcome]int{trace.Failed: 3, trace.Flaky: 2, trace.Unfinished: 1, trace.Undetermined: 1}
	listed.Scenarios = slices.SortedStableFunc(slices.Values(listed.Scenarios), func(a, b *trace.Scenario) int {
		return urgency[b.Outcome] - urgency[a.Outcome]
	})
	list, err := render.List(&listed)
	if err != nil {
		return "", err
	}
	all, _ := r.checkout.Recordings()
	var others render.Text
	for i, stored := range slices.DeleteFunc(slices.Clone(all), func(s workspace.Stored) bool { return s.Name == r.Name }) {
		if i == mostOthers {
			others = render.Line(others, "  and older ones, of ", len(all), " in .rootline/")
			break
		}
		if other, err := r.checkout.Recording(stored.Name); err == nil {
			others = render.Line(others, "  ", describeRecording(other))
			other.Close()
		}
	}
	if others != nil {
		list.Add(render.PartContext, render.Phrase(render.Line(), render.Line(render.Styled(render.RoleHeading, "Other recordings")), others))
	}
	return r.printer().answer(r.head, max(r.chosen.Page, 1), func(render.Options) (render.Document, error) { return list, nil })
}
