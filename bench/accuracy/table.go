package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/rootline/rootline/bench/cases"
	"github.com/rootline/rootline/diagnose"
)

// A group is the results that one row of a table sums up, such as those of one language.
type group struct {
	name    string
	results []result
}

// tables formats the benchmark's printed output: for each set that has results, a heading and the tables that apply to that set.
func tables(results []result) string {
	var text strings.Builder
	for _, set := range allSets {
		own := slices.DeleteFunc(slices.Clone(results), func(r result) bool { return r.Set != set })
		if len(own) == 0 {
			continue
		}
		groups := slices.Concat([]group{{"all", own}},
			groupBy(own, func(r result) string { return r.Language }), groupBy(own, func(r result) string { return r.Kind }))
		fmt.Fprintf(&text, "== %s ==\n\n", set)
		switch set {
		case ticketSet:
			text.WriteString(aligned(ticketRows(groups)) + aligned(sentenceRows(groups[:1])))
		case correctSet, correctAppSet:
			text.WriteString(aligned(findingRows(groups)))
		case unreadAppSet:
			// Only totals are printed, so that nobody is led to a case.
			text.WriteString(aligned(rankRows(groups[:1])) + aligned(reportRows(groups[:1])) + aligned(sentenceRows(groups[:1])))
		default:
			text.WriteString(aligned(rankRows(groups)) + aligned(reportRows(groups)) + aligned(sentenceRows(groups[:1])))
			text.WriteString(aligned(ablationRows(groups)))
			text.WriteString(aligned(experimentRows(groups)) + aligned(failureFindingRows(groups)) + aligned(blockerRows(own)))
		}
	}
	return text.String()
}

// groupBy splits results by a key, into groups that are sorted by name. Results with an empty key are left out.
func groupBy(results []result, key func(result) string) (groups []group) {
	byKey := map[string][]result{}
	for _, r := range results {
		if key(r) != "" {
			byKey[key(r)] = append(byKey[key(r)], r)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byKey)) {
		groups = append(groups, group{name, byKey[name]})
	}
	return groups
}

// count returns how many of the group's results satisfy a predicate.
func (g group) count(hit func(result) bool) (n int) {
	for _, r := range g.results {
		if hit(r) {
			n++
		}
	}
	return n
}

// within counts the group's cases in which a ranking put the right answer within its first so many places.
func (g group) within(ranking string, places float64) int {
	return g.count(func(r result) bool { return r.within(ranking, places) })
}

// rankRows returns the table of how often Rootline and the two Ochiai baselines ranked the faulty function first, and in the first five.
func rankRows(groups []group) [][]string {
	rows := [][]string{{"", "", byRootline, "", byLine, "", byFunction, ""}, {"", "cases", "first", "five", "first", "five", "first", "five"}}
	for _, g := range groups {
		row := []string{g.name, fmt.Sprint(len(g.results))}
		for _, ranking := range []string{byRootline, byLine, byFunction} {
			row = append(row, share(g.within(ranking, 1), len(g.results)), share(g.within(ranking, 5), len(g.results)))
		}
		rows = append(rows, row)
	}
	return rows
}

// reportRows returns the table on the printed report's quality: how often a suspect that it called likely was right, how often its cause
// chain passed through the fault, and how often it showed a faulty line.
func reportRows(groups []group) [][]string {
	rows := [][]string{{"", "likely: right, said", "chain through the fault", "cases with known lines", "faulty line shown"}}
	for _, g := range groups {
		right := g.count(func(r result) bool { return r.Likely && r.within(byRootline, 1) })
		likely := fmt.Sprintf("%d, %d", right, g.count(func(r result) bool { return r.Likely }))
		row := []string{g.name, likely, share(g.count(func(r result) bool { return r.InChain }), len(g.results))}
		// A case that could not be recorded is a miss.
		if known := g.count(func(r result) bool { return r.Shown != nil || r.Problem != "" }); known > 0 {
			row = append(row, fmt.Sprint(known), share(g.count(func(r result) bool { return r.Shown != nil && *r.Shown }), known))
		}
		rows = append(rows, row)
	}
	return rows
}

// ablationRows returns the table of how many cases Rootline ranked first and in the first five, with all signals and without each in turn.
func ablationRows(groups []group) [][]string {
	rows := [][]string{{"first/five"}}
	for _, g := range groups {
		rows[0] = append(rows[0], g.name)
	}
	rankings := []string{byRootline}
	for _, signal := range diagnose.Signals {
		rankings = append(rankings, without(signal))
	}
	for _, ranking := range rankings {
		if groups[0].count(func(r result) bool { _, ranked := r.Ranks[ranking]; return ranked }) == 0 {
			continue
		}
		row := []string{ranking}
		for _, g := range groups {
			row = append(row, fmt.Sprintf("%d/%d", g.within(ranking, 1), g.within(ranking, 5)))
		}
		rows = append(rows, row)
	}
	return rows
}

// blockerRows returns the table of reasons why the faulty function was not ranked first. Each reason has its counts, and the IDs of the
// cases that missed the first five too.
func blockerRows(results []result) [][]string {
	rows := [][]string{{"blocker", "not first", "not in five", ""}}
	for _, g := range groupBy(results, func(r result) string { return r.Blocker }) {
		missed := slices.DeleteFunc(slices.Clone(g.results), func(r result) bool { return r.within(byRootline, 5) })
		rows = append(rows, []string{g.name, fmt.Sprint(len(g.results)), fmt.Sprint(len(missed)), ""})
		for i, r := range missed {
			if i > 0 {
				rows = append(rows, make([]string, 4))
			}
			rows[len(rows)-1][3] = r.ID
		}
	}
	return rows
}

// ticketRows returns the table of how often a report made from a ticket's words alone named the faulty function.
func ticketRows(groups []group) [][]string {
	rows := [][]string{{"", "cases", "named in the report"}}
	for _, g := range groups {
		named := g.count(func(r result) bool { return r.Named != nil && *r.Named })
		rows = append(rows, []string{g.name, fmt.Sprint(len(g.results)), share(named, len(g.results))})
	}
	return rows
}

// findingRows returns the table of false alarms on correct programs, as counts and for each hundred scenarios: as the scenarios ran, and
// when each is diagnosed as if it had failed.
func findingRows(groups []group) [][]string {
	rows := [][]string{{"", "scenarios", "false findings", "in a hundred", "if each had failed", "in a hundred"}}
	for _, g := range groups {
		var scenarios, findings, asFailed int
		for _, r := range g.results {
			scenarios, findings, asFailed = scenarios+r.Scenarios, findings+len(r.Findings), asFailed+len(r.FindingsAsFailed)
		}
		rate := func(count int) string { return fmt.Sprintf("%.1f", 100*float64(count)/float64(scenarios)) }
		rows = append(rows, []string{g.name, fmt.Sprint(scenarios), fmt.Sprint(findings), rate(findings), fmt.Sprint(asFailed), rate(asFailed)})
	}
	return rows
}

// share formats a count with its percentage and the percentage's 95% Wilson interval.
func share(hits, total int) string {
	k, n := float64(hits), float64(total)
	low, high := cases.Wilson(k, n)
	return fmt.Sprintf("%d %.0f%% (%.0f-%.0f)", hits, 100*k/n, 100*low, 100*high)
}

// aligned formats rows as a text table with aligned columns. It returns "" for a table that has only its heading.
func aligned(rows [][]string) string {
	if len(rows) < 2 {
		return ""
	}
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		_, _ = fmt.Fprintln(w, strings.Join(row, "\t"))
	}
	_ = w.Flush()
	return text.String() + "\n"
}
