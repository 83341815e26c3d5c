package render

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/rootline/rootline/trace"
)

// List writes a line for each scenario.
func List(w io.Writer, r *trace.Recording) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tOUTCOME\tKIND\tCALLS\tTIME\tSCENARIO")
	for _, s := range r.Scenarios {
		tallies, err := r.Coverage(s.ID)
		if err != nil {
			return err
		}
		calls, bound := uint64(0), ""
		for _, t := range tallies {
			if calls += t.Calls; t.Muted {
				bound = "+"
			}
		}
		took, name := "-", trace.Printable(s.Name)
		if s.End >= s.Start {
			took = duration(s.End - s.Start)
		}
		if failure := firstFailure(s); failure.Message != "" {
			name += "  " + strings.TrimPrefix(oneLine(failure.Where()+": "+failure.Message, medium), ": ")
		}
		fmt.Fprintf(table, "%d\t%s\t%s\t%d%s\t%s\t%s\n",
			s.ID, oneLine(string(s.Outcome), narrow), oneLine(string(s.Kind), narrow), calls, bound, took, name)
	}
	if err := table.Flush(); err != nil {
		return err
	}
	_, err := io.WriteString(w, notes(r, len(r.Notes)))
	return err
}
