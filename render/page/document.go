package page

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/rootline/rootline/effect"
	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/render"
	"github.com/rootline/rootline/trace"
)

// A document is the data that the page's script is given. web/types.d.ts has the same types.
type document struct {
	*render.PageReport
	Command string `json:"command"`
	// Recording is the path that the suggested commands name, quoted for a shell.
	Recording string                         `json:"recording"`
	Start     time.Time                      `json:"start"`
	Focus     trace.SpanID                   `json:"focus,omitempty"`
	Processes map[trace.ProcessID]string     `json:"processes"`
	Functions map[trace.FunctionID]*function `json:"functions"`
	Kinds     map[string]effectKind          `json:"kinds"`
	Scenarios []*scenario                    `json:"scenarios"`
	Values    []value                        `json:"values"`
}

// An effectKind tells the script how to draw one kind of effect. Its fields are described in [effect.Kind] and [effect.Display].
type effectKind struct {
	Role           effect.Role `json:"role"`
	Badge          string      `json:"badge"`
	ArgumentsTitle string      `json:"argumentsTitle,omitempty"`
	Positional     bool        `json:"positional,omitempty"`
	HasRows        bool        `json:"hasRows,omitempty"`
	HasStatus      bool        `json:"hasStatus,omitempty"`
}

// A function is a recorded function as the script is given it. First is the line number at which Source begins, and Blind says why its
// calls have no values, if they have none.
type function struct {
	Name   string   `json:"name"`
	Short  string   `json:"short"`
	File   string   `json:"file,omitempty"`
	Line   int      `json:"line,omitempty"`
	Blind  string   `json:"blind,omitempty"`
	First  int      `json:"first,omitempty"`
	Source []string `json:"source,omitempty"`
}

// A scenario is a test, a request or a process as the script is given it, with the spans that the page holds of it.
type scenario struct {
	ID       trace.ScenarioID  `json:"id"`
	Name     string            `json:"name"`
	Suite    string            `json:"suite,omitempty"`
	Kind     string            `json:"kind"`
	Outcome  string            `json:"outcome"`
	Took     time.Duration     `json:"took,omitempty"`
	Parent   trace.ScenarioID  `json:"parent,omitempty"`
	Failures []scenarioFailure `json:"failures,omitempty"`
	// Total counts its spans in the recording, and Spans has those that the page holds, each before its descendants.
	Total    int       `json:"total"`
	Spans    []span    `json:"spans"`
	Sequence *sequence `json:"sequence,omitempty"`
	// Exchanges counts its requests and commands in the recording, and ExchangesLeftOut those of them that the page does not hold.
	Exchanges        int `json:"exchanges,omitempty"`
	ExchangesLeftOut int `json:"exchangesLeftOut,omitempty"`
	// Stories has the origin and the later uses of each traced value, by the value's index in the document's Values.
	Stories map[int]render.ValueHistory `json:"stories,omitempty"`
}

// A scenarioFailure is the message of one of a scenario's failures, with its file and line.
type scenarioFailure struct {
	Message string `json:"message"`
	Where   string `json:"where,omitempty"`
}

// maxFailures bounds the failures that are shown of one scenario.
const maxFailures = 20

// buildDocument diagnoses the selected scenarios, and gathers as much of them as the page has room for.
func (s Selection) buildDocument(r *trace.Recording, o render.Options) (*document, error) {
	report, err := render.ReportForPage(r, s.Scenarios, o)
	if err != nil {
		return nil, err
	}
	shares, err := s.divideRoom(r, report)
	if err != nil {
		return nil, err
	}
	d := &document{
		PageReport: report, Command: render.CommandLine(r.Run.Command...), Start: r.Run.Start, Focus: s.Focus, Scenarios: []*scenario{},
		Processes: map[trace.ProcessID]string{}, Functions: map[trace.FunctionID]*function{}, Kinds: map[string]effectKind{},
	}
	if o.Path != "" {
		d.Recording = render.CommandLine(o.Path)
	}
	for _, p := range r.Processes {
		d.Processes[p.ID] = processName(p)
	}
	values := newValueTable()
	for _, one := range shares {
		d.add(r, one, values)
	}
	lacksOrigins := traceOrigins(r, shares, values)
	slices.SortFunc(d.Scenarios, func(a, b *scenario) int { return cmp.Compare(a.ID, b.ID) })
	for _, c := range report.Cases {
		for _, suspect := range c.Suspects {
			d.describe(r, suspect.Function)
		}
	}
	d.Values = values.all
	if s.Scenarios != nil && len(s.Scenarios) < len(r.Scenarios) {
		note := render.SentenceOf("this page is about ", len(s.Scenarios), " of the recording's ", len(r.Scenarios), " scenarios")
		d.Notes = append(d.Notes, note)
	}
	d.Notes = append(d.Notes, omissionNotes(shares, values, lacksOrigins)...)
	return d, nil
}

// processName returns the name of a process's container, or else the base name of its program.
func processName(p *trace.Process) string {
	return trace.Printable(cmp.Or(p.Container, p.Program[strings.LastIndexByte(p.Program, '/')+1:]))
}

// add adds a scenario, with the spans that were kept of it and their functions and kinds.
func (d *document) add(r *trace.Recording, one *scenarioShare, values *valueTable) {
	s := one.scenario
	one.output = &scenario{
		ID: s.ID, Name: trace.Printable(s.Name), Suite: trace.Printable(s.Suite), Kind: trace.Printable(string(s.Kind)),
		Outcome: trace.Printable(string(s.Outcome)), Took: max(s.End-s.Start, 0), Total: one.total, Parent: s.Parent,
		Spans: spansOf(r, one.kept, values), Sequence: sequenceOf(r, s, one.kept),
		Exchanges: one.exchanges, ExchangesLeftOut: one.exchanges - countExchanges(slices.Values(one.kept)),
	}
	for _, f := range s.Failures[:min(len(s.Failures), maxFailures)] {
		one.output.Failures = append(one.output.Failures, scenarioFailure{render.Lines(f.Message), trace.Printable(f.Where())})
	}
	for _, n := range one.kept {
		if n.Kind() == trace.Call {
			d.describe(r, n.Function())
		} else {
			d.describeKind(n.Kind())
		}
	}
	d.Scenarios = append(d.Scenarios, one.output)
}

// describeKind adds a kind of effect to the document.
func (d *document) describeKind(name trace.Kind) {
	kind, printable := kinds.Named(name), trace.Printable(string(name))
	d.Kinds[printable] = effectKind{
		Role: kind.Role, Badge: cmp.Or(kind.Display.Badge, printable), ArgumentsTitle: kind.Display.ArgumentsTitle,
		Positional: kind.Display.Positional, HasRows: kind.HasRows, HasStatus: kind.HasStatus,
	}
}

// describe adds a function and its source to the document.
func (d *document) describe(r *trace.Recording, id trace.FunctionID) {
	if d.Functions[id] != nil {
		return
	}
	f := r.Function(id)
	described := &function{
		Name: trace.Printable(f.Name), Short: trace.Printable(cmp.Or(f.Short, f.Name)), File: trace.Printable(f.File), Line: f.Line,
		Blind: trace.Printable(f.Blind),
	}
	if source := r.Source(id); source != nil {
		described.First = source.Line
		for _, line := range source.Lines {
			described.Source = append(described.Source, render.Lines(line))
		}
	}
	d.Functions[id] = described
}

// omissionNotes says what the page lacks of the recording.
func omissionNotes(shares []*scenarioShare, values *valueTable, lacksOrigins bool) (notes []render.Sentence) {
	view, why := render.Styled(render.RoleCommandName, "rootline view"), render.Styled(render.RoleCommandName, "rootline why")
	kept, total := 0, 0
	for _, one := range shares {
		kept, total = kept+len(one.kept), total+one.total
	}
	if kept < total {
		notes = append(notes, render.SentenceOf("this page holds ", kept, " of ", total,
			" spans, the failures and what is near their causes first; ", view, " has --scenario, --focus and --max-spans for others"))
	}
	if values.full {
		notes = append(notes, render.SentenceOf("the values furthest from a failure did not fit, and are shown as ", trace.Ellipsis,
			"; ", view, " has --scenario and --focus for those"))
	}
	if lacksOrigins {
		notes = append(notes, render.SentenceOf("of some values this page tells only where they first appear; ", why, " says how any was made"))
	}
	return notes
}
