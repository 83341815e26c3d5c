package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/trace"
)

// glance is how many of a file's bytes the rules read of scenarios that passed, where nobody has asked for more.
const glance = 1 << 20

func findingLine(f diagnose.Finding) string {
	return fmt.Sprintf("  %s: %s\n", oneLine(f.Rule, narrow), oneLine(f.Text, 500))
}

// findings lists some of a diagnosis's, each with the spans that the chain does not show.
func (s *section) findings(most, spans int) string {
	if len(s.Findings) == 0 {
		return ""
	}
	text, paint, shown := "\nFindings\n", painter{recording: s.recording, width: narrow}, s.anchors()
	for _, f := range s.Findings[:min(len(s.Findings), most)] {
		text += findingLine(f)
		for _, id := range f.Spans[:min(len(f.Spans), spans)] {
			if n := s.Tree.Node(id); n.Valid() && !slices.Contains(shown, n) {
				text, shown = text+"      "+paint.span(n.Span())+"\n", append(shown, n)
			}
		}
	}
	if len(s.Findings) > most {
		text += fmt.Sprintf("  and %d more, which --json lists\n", len(s.Findings)-most)
	}
	return text
}

// findingsElsewhere tells what the rules find in scenarios that are not bad, once for each rule and function.
func findingsElsewhere(r *trace.Recording, engine *diagnose.Engine, scenarios []*trace.Scenario, o Options, room int) (string, error) {
	type kind struct{ rule, where string }
	var kinds []kind
	first, more := map[kind]string{}, map[kind]int{}
	var read float64
	var text strings.Builder
	for _, s := range scenarios {
		if read += r.Weight(s.ID); o.Hurried && read > glance || engine.IsBad(s) {
			continue
		}
		d, err := engine.Diagnose(s)
		if err != nil {
			return "", err
		}
		for _, f := range d.Findings {
			k := kind{rule: f.Rule}
			if n := d.Tree.Node(f.Blame); n.Valid() {
				k.where = n.Name()
			}
			if more[k]++; more[k] == 1 {
				kinds = append(kinds, k)
				first[k] = findingLine(f) + "      " + o.command("diagnose", "--bad", selector(r, s))
			}
		}
	}
	for i, k := range kinds {
		line := first[k]
		if more[k] > 1 {
			line += fmt.Sprintf("    (and %d more like it)", more[k]-1)
		}
		if text.Len()+len(line) > room-2*narrow {
			fmt.Fprintf(&text, "  and %s, which --json lists\n", count(len(kinds)-i, "other finding"))
			break
		}
		text.WriteString(line + "\n")
	}
	if kinds == nil {
		return "", nil
	}
	return "Findings in scenarios that did not fail\n" + text.String(), nil
}
