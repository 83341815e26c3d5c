package main

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/rootline/rootline/bench/cases"
)

// An estimate is a measured value with its 95% confidence interval. A nil High means no upper bound.
type estimate struct {
	Value float64  `json:"value"`
	Low   float64  `json:"low"`
	High  *float64 `json:"high"`
}

// A row sums up one lane at one limit. The case is its unit, since repeats of one are not independent.
type row struct {
	Limit int    `json:"limit"`
	Lane  string `json:"lane"`
	Cases int    `json:"cases"`
	Cells int    `json:"cells"`
	// Troubled counts the cells in which an agent failed or ran out of time. They are scored like the rest.
	Troubled int      `json:"troubled"`
	Named    estimate `json:"named"`
	Fixed    estimate `json:"fixed"`
	// These divide what all cells spent by their fixes. They are nil with no fix, and the cost also if an agent did not give its own.
	CostPerFix  *estimate `json:"cost_per_fix"`
	CallsPerFix *estimate `json:"calls_per_fix"`
	// The gains are over the plain lane, case by case.
	NamedGain *estimate `json:"named_gain,omitempty"`
	FixedGain *estimate `json:"fixed_gain,omitempty"`
}

// means holds what one case gave, over its repeats. An unknown cost is not a number.
type means struct{ named, fixed, cost, calls float64 }

// meansOf averages the results of one case's repeats.
func meansOf(repeats []result) (m means) {
	weight := 1 / float64(len(repeats))
	for _, r := range repeats {
		if r.Named {
			m.named += weight
		}
		if r.Fixed {
			m.fixed += weight
		}
		for _, s := range []stage{r.Diagnosis, r.Fix} {
			m.cost += weight * *cmp.Or(s.Cost, new(math.NaN()))
			m.calls += weight * float64(s.Calls)
		}
	}
	return m
}

// summarise returns two rows for each limit on tool calls, one for each lane. It counts only the cases that have results in both lanes, so
// that a run which was cut short compares like with like.
func summarise(results []result) []row {
	grouped := map[int]map[string]map[string][]result{}
	for _, r := range results {
		if grouped[r.Limit] == nil {
			grouped[r.Limit] = map[string]map[string][]result{plain: {}, withRootline: {}}
		}
		if lane := grouped[r.Limit][r.Lane]; lane != nil {
			lane[r.Case] = append(lane[r.Case], r)
		}
	}
	rows := []row{}
	for _, limit := range slices.SortedFunc(maps.Keys(grouped), func(a, b int) int { return cmp.Compare(uint(a-1), uint(b-1)) }) {
		lanes := grouped[limit]
		ids := slices.DeleteFunc(slices.Sorted(maps.Keys(lanes[plain])), func(id string) bool { return lanes[withRootline][id] == nil })
		if len(ids) == 0 {
			continue
		}
		without, before := laneRow(lanes[plain], ids)
		with, after := laneRow(lanes[withRootline], ids)
		with.NamedGain = ratio(len(ids), func(i int) (float64, float64) { return after[i].named - before[i].named, 1 })
		with.FixedGain = ratio(len(ids), func(i int) (float64, float64) { return after[i].fixed - before[i].fixed, 1 })
		rows = append(rows, without, with)
	}
	return rows
}

// laneRow sums up one lane's results for the given cases. It also returns the means of each case, in the order of ids.
func laneRow(byCase map[string][]result, ids []string) (r row, all []means) {
	var named, fixed float64
	for _, id := range ids {
		m := meansOf(byCase[id])
		all, named, fixed = append(all, m), named+m.named, fixed+m.fixed
		for _, one := range byCase[id] {
			if r.Limit, r.Lane, r.Cells = one.Limit, one.Lane, r.Cells+1; one.Diagnosis.Exit != 0 || one.Fix.Exit != 0 {
				r.Troubled++
			}
		}
	}
	share := func(hits float64) estimate {
		low, high := cases.Wilson(min(hits, float64(len(ids))), float64(len(ids)))
		return estimate{hits / float64(len(ids)), low, &high}
	}
	r.Cases, r.Named, r.Fixed = len(ids), share(named), share(fixed)
	r.CostPerFix = ratio(len(all), func(i int) (float64, float64) { return all[i].cost, all[i].fixed })
	r.CallsPerFix = ratio(len(all), func(i int) (float64, float64) { return all[i].calls, all[i].fixed })
	return r, all
}

// ratio divides one sum over the cases by another, with a percentile bootstrap for the interval. It is nil if there is no such number.
func ratio(n int, of func(i int) (above, below float64)) *estimate {
	const draws = 4000
	over := func(pick func(i int) int) float64 {
		var above, below float64
		for i := range n {
			a, b := of(pick(i))
			above, below = above+a, below+b
		}
		if below == 0 {
			return math.Inf(1)
		}
		return above / below
	}
	e := &estimate{Value: over(func(i int) int { return i })}
	if math.IsInf(e.Value, 0) || math.IsNaN(e.Value) {
		return nil
	}
	random, drawn := rand.New(rand.NewPCG(1, 1)), make([]float64, draws)
	for i := range drawn {
		drawn[i] = over(func(int) int { return random.IntN(n) })
	}
	slices.Sort(drawn)
	if e.Low, e.High = drawn[draws/40], &drawn[draws-1-draws/40]; math.IsInf(*e.High, 0) {
		e.High = nil
	}
	return e
}

// format returns "value (low to high)", with each number multiplied by scale and printed with verb, or "-" for a nil estimate.
func (e *estimate) format(verb string, scale float64) string {
	if e == nil {
		return "-"
	}
	high := "no bound"
	if e.High != nil {
		high = fmt.Sprintf(verb, scale**e.High)
	}
	return fmt.Sprintf(verb+" ("+verb+" to %s)", scale*e.Value, scale*e.Low, high)
}

// formatSummary lays the rows out as the text table that the program prints.
func formatSummary(rows []row) string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "CALLS\tLANE\tCASES\tTROUBLED\tNAMED %\tFIXED %\tCOST A FIX\tCALLS A FIX\tNAMED, GAIN\tFIXED, GAIN")
	for _, r := range rows {
		limit := strconv.Itoa(r.Limit)
		if r.Limit == 0 {
			limit = "any"
		}
		fmt.Fprintf(w, "%s\t%s\t%d\t%d\t%s\t%s\t%s\t%s\t%s\t%s\n", limit, r.Lane, r.Cases, r.Troubled,
			r.Named.format("%.0f", 100), r.Fixed.format("%.0f", 100), r.CostPerFix.format("%.3f", 1), r.CallsPerFix.format("%.1f", 1),
			r.NamedGain.format("%+.0f", 100), r.FixedGain.format("%+.0f", 100))
	}
	w.Flush()
	return text.String()
}
