package render

import (
	"slices"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/trace"
)

// quickScanBytes is how many of a recording's bytes the rules read of passing scenarios under [Options.QuickScan].
const quickScanBytes = 1 << 20

// findingLine returns a finding's rule and text on one line.
func findingLine(f diagnose.Finding) Text {
	return Line("  ", Styled(RoleWarning, oneLine(f.Rule, narrow)), ": ", oneLine(f.Text, 500))
}

// findings lists up to most of a diagnosis's findings, each with up to spans of the spans that it cites. Spans that the chain shows are
// left out.
func (s *section) findings(most, spans int) Text {
	if len(s.Findings) == 0 {
		return nil
	}
	text, writer, shown := titleLines("Findings"), spanWriter{recording: s.recording, width: narrow}, s.anchors()
	for _, f := range s.Findings[:min(len(s.Findings), most)] {
		text.add(findingLine(f))
		for _, id := range f.Spans[:min(len(f.Spans), spans)] {
			if n := s.Tree.Node(id); n.Valid() && !slices.Contains(shown, n) {
				text.addLine("      ", writer.span(n.Span()))
				shown = append(shown, n)
			}
		}
	}
	if len(s.Findings) > most {
		where := byAudience(Phrase("--json lists"), Phrase("`rootline diagnose --json` lists in a shell"))
		text.addLine("  and ", len(s.Findings)-most, " more, which ", where)
	}
	return text
}

// findingsElsewhere lists what the rules find in scenarios that did not fail, once for each rule and function.
func findingsElsewhere(r *trace.Recording, engine *diagnose.Engine, scenarios []*trace.Scenario, o Options, room int) (Text, error) {
	type kind struct{ rule, where string }
	var kinds []kind
	first, more := map[kind]Text{}, map[kind]int{}
	var read float64
	var text Text
	for _, s := range scenarios {
		read += r.Weight(s.ID)
		if o.QuickScan && read > quickScanBytes || engine.IsBad(s) {
			continue
		}
		d, err := engine.Diagnose(s)
		if err != nil {
			return nil, err
		}
		for _, f := range d.Findings {
			k := kind{rule: f.Rule}
			if n := d.Tree.Node(f.Blame); n.Valid() {
				k.where = n.Name()
			}
			more[k]++
			if more[k] == 1 {
				kinds = append(kinds, k)
				first[k] = Phrase(findingLine(f), "      ", o.command("diagnose", Argument{"bad", selector(r, s)}))
			}
		}
	}
	for i, k := range kinds {
		line := first[k]
		if more[k] > 1 {
			line.add("    (and ", more[k]-1, " more like it)")
		}
		if o.size(text, line) > room-2*narrow {
			text.addLine("  and ", count(len(kinds)-i, "other finding"), byAudience(Phrase(", which --json lists"), askForAll()))
			break
		}
		text.addLine(line)
	}
	if kinds == nil {
		return nil, nil
	}
	return Phrase(titleLines("Findings in scenarios that did not fail"), text), nil
}
