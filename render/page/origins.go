package page

import (
	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/render"
	"github.com/rootline/rootline/trace"
)

const (
	// maxStories bounds the page's size, and maxWork the time that it takes to write, in the units of [diagnose.Origins].
	maxStories = 30_000
	maxWork    = 12_000_000
	// Tracing one value may take citedCost of the work if its span is cited, and otherCost if it is not.
	citedCost, otherCost = maxWork / 8, maxWork / 60
)

// An originTracer traces values to their origins while the page is written, since the page's script cannot.
type originTracer struct {
	recording *trace.Recording
	origins   *diagnose.Origins
	values    *valueTable
	stories   int
	// maxCost is what one value may take at present, and skipped says that some would have taken more.
	maxCost int
	skipped bool
	// seen has the values of each scenario that have been visited.
	seen map[*scenarioShare]map[int]bool
}

// traceOrigins traces the values of the cited spans, and then of the other spans in the order of priority. It reports whether it left
// some out.
func traceOrigins(r *trace.Recording, shares []*scenarioShare, values *valueTable) (lacksOrigins bool) {
	trees := map[trace.ScenarioID]*trace.Tree{}
	for _, one := range shares {
		if one.tree != nil {
			trees[one.scenario.ID] = one.tree
		}
	}
	t := originTracer{recording: r, origins: diagnose.NewOrigins(r, trees), values: values, seen: map[*scenarioShare]map[int]bool{}}
	spans := map[trace.SpanID]*span{}
	for _, one := range shares {
		t.seen[one], one.output.Stories = map[int]bool{}, map[int]render.ValueHistory{}
		for i := range one.output.Spans {
			spans[one.output.Spans[i].ID] = &one.output.Spans[i]
		}
	}
	t.maxCost = citedCost
	for _, one := range shares {
		for _, id := range one.anchors {
			if s := spans[id]; s != nil && !t.span(one, s) {
				return true
			}
		}
	}
	t.maxCost = otherCost
	for _, one := range shares {
		for _, n := range one.kept {
			if !t.span(one, spans[n.ID()]) {
				return true
			}
		}
	}
	return t.skipped
}

// span traces the values of a span. It returns false once there is no room for more.
func (t *originTracer) span(in *scenarioShare, s *span) bool {
	lists := [][]field{{{value: s.Result}}, s.Args, s.Changed}
	for i, attribute := range s.Attributes {
		if attribute.name == trace.ResponseBody {
			lists = append(lists, s.Attributes[i:i+1])
		}
	}
	for _, one := range s.Steps {
		lists = append(lists, one.Locals)
	}
	for _, fields := range lists {
		if !t.fields(in, fields) {
			return false
		}
	}
	return true
}

// fields traces some values and their items. It returns false once there is no room for more.
func (t *originTracer) fields(in *scenarioShare, fields []field) bool {
	for _, f := range fields {
		v := t.values.all[f.value]
		if t.seen[in][f.value] || v.Kind == "unknown" {
			continue
		}
		t.seen[in][f.value] = true
		if t.stories >= maxStories || t.origins.Work >= maxWork || !t.fields(in, v.Items) {
			return false
		}
		if v.isContainer() {
			continue
		}
		if t.origins.Cost(in.scenario, v.Text) > t.maxCost {
			t.skipped = true
		} else if p := t.origins.Why(in.scenario, v.Text); p != nil {
			in.output.Stories[f.value] = render.HistoryOf(t.recording, p)
			t.stories++
		}
	}
	return true
}
