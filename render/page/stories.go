package page

import (
	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/render"
	"github.com/rootline/rootline/trace"
)

const (
	// mostStories bounds the page's size, and mostWork the time that it takes to write, as [diagnose.Origins] counts that.
	mostStories = 30_000
	mostWork    = 12_000_000
	// One value may take so much of the work if its span is cited, and so much if it is not.
	citedCost, otherCost = mostWork / 8, mostWork / 60
)

// A teller traces values to their origins while the page is written, since the page has no engine.
type teller struct {
	recording *trace.Recording
	origins   *diagnose.Origins
	values    *valueTable
	stories   int
	// mostCost is what one value may take at present, and skipped says that some would have taken more.
	mostCost int
	skipped  bool
	// seen has the values of each scenario that have been gone into.
	seen map[*share]map[int]bool
}

// tell traces the values of what is cited, and then of the rest in the order of need. It reports whether it left some out.
func tell(r *trace.Recording, shares []*share, values *valueTable) (untold bool) {
	trees := map[trace.ScenarioID]*trace.Tree{}
	for _, one := range shares {
		if one.tree != nil {
			trees[one.scenario.ID] = one.tree
		}
	}
	t := teller{recording: r, origins: diagnose.NewOrigins(r, trees), values: values, seen: map[*share]map[int]bool{}}
	spans := map[trace.SpanID]*span{}
	for _, one := range shares {
		t.seen[one], one.told.Stories = map[int]bool{}, map[int]render.Story{}
		for i := range one.told.Spans {
			spans[one.told.Spans[i].ID] = &one.told.Spans[i]
		}
	}
	t.mostCost = citedCost
	for _, one := range shares {
		for _, id := range one.anchors {
			if s := spans[id]; s != nil && !t.span(one, s) {
				return true
			}
		}
	}
	t.mostCost = otherCost
	for _, one := range shares {
		for _, n := range one.kept {
			if !t.span(one, spans[n.ID()]) {
				return true
			}
		}
	}
	return t.skipped
}

// span returns false, as fields does, once there is no room for more.
func (t *teller) span(in *share, s *span) bool {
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

func (t *teller) fields(in *share, fields []field) bool {
	for _, f := range fields {
		v := t.values.all[f.value]
		if t.seen[in][f.value] || v.Kind == "unknown" {
			continue
		}
		if t.seen[in][f.value] = true; t.stories >= mostStories || t.origins.Work >= mostWork || !t.fields(in, v.Items) {
			return false
		}
		if v.isContainer() {
			continue
		}
		if t.origins.Cost(in.scenario, v.Text) > t.mostCost {
			t.skipped = true
		} else if p := t.origins.Why(in.scenario, v.Text); p != nil {
			in.told.Stories[f.value] = render.StoryOf(t.recording, p)
			t.stories++
		}
	}
	return true
}
