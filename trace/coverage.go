package trace

import (
	"cmp"
	"slices"
)

// Coverage is all that one scenario did with one function, folded calls included. It is stored apart from the spans, so that a
// diagnosis can compare thousands of scenarios and load the spans of only one.
type Coverage struct {
	Function FunctionID
	// Calls counts every call seen, and Folded those among them that have no span.
	Calls, Folded uint64
	// Muted says that the function was not watched for some of the scenario. The counts
	// are then lower bounds, even when zero, and Path may lack edges.
	Muted bool
	Path  []Edge
}

func (e *encoder) coverage(c *Coverage) {
	e.uint(uint64(c.Function))
	e.uint(c.Calls)
	e.uint(c.Folded)
	e.uint(bitIf(1, c.Muted))
	e.path(c.Path)
}

func (d *decoder) coverage() Coverage {
	return Coverage{FunctionID(d.uint()), d.uint(), d.uint(), d.uint()&1 != 0, d.path()}
}

// Coverage returns what a scenario did with each function, by function ID. It reads no span.
func (r *Recording) Coverage(scenario ScenarioID) ([]Coverage, error) {
	var records []Coverage
	source := stream{coverageChunk, scenario}
	allowed := r.overdrafts.open(source)
	err := r.eachSegment(coverageChunk, scenario, allowed, func(segment string) error {
		for d := (decoder{rest: segment}); d.rest != ""; {
			record := decoder{rest: d.string(), allowance: allowed}
			records = append(records, record.coverage())
			if !allowed.spend(2 * rowCost) {
				return ErrInflates
			} else if record.failed {
				return ErrDamaged
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	r.overdrafts.settle(source, allowed)
	return sumByFunction(records), nil
}

// sumByFunction adds up the records of each function, in place.
func sumByFunction(records []Coverage) []Coverage {
	slices.SortStableFunc(records, func(a, b Coverage) int { return cmp.Compare(a.Function, b.Function) })
	sums := records[:0]
	for i, c := range records {
		if len(sums) == 0 || sums[len(sums)-1].Function != c.Function {
			sums = append(sums, c)
			continue
		}
		sum := &sums[len(sums)-1]
		sum.Calls += c.Calls
		sum.Folded += c.Folded
		sum.Muted = sum.Muted || c.Muted
		sum.Path = append(sum.Path, c.Path...)
		if i+1 == len(records) || records[i+1].Function != c.Function {
			slices.SortFunc(sum.Path, Edge.Compare)
			sum.Path = slices.Compact(sum.Path)
		}
	}
	return sums
}
