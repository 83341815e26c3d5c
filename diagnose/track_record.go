package diagnose

import (
	"cmp"
	"slices"
)

// Verdict says whether a suspect was changed by the time that its failed test passed again.
type Verdict struct {
	Evidence []string
	// Touched says that the suspect's source had changed.
	Touched bool
}

// TrackRecord is the history of how often a project's diagnoses named the function that was then fixed.
type TrackRecord struct {
	// Fixes holds the suspects of each failure that a change of code ended, the likeliest first.
	Fixes [][]Verdict
	// Pending counts the tests that have not passed since they failed, and Unchanged the failures that ended with no change.
	Pending, Unchanged int
	// Unreadable counts the ledger's lines that were passed over.
	Unreadable int
}

// HitRate counts some suspects, and those among them that the fix touched.
type HitRate struct {
	Touched int `json:"touched"`
	Of      int `json:"of"`
}

func (h *HitRate) add(touched bool) {
	h.Of++
	if touched {
		h.Touched++
	}
}

// Within returns the hit rate of the top rank suspects: how many fixes touched any of them, out of all fixes.
func (t TrackRecord) Within(rank int) (rate HitRate) {
	for _, suspects := range t.Fixes {
		rate.add(slices.ContainsFunc(suspects[:min(rank, len(suspects))], func(v Verdict) bool { return v.Touched }))
	}
	return rate
}

// First returns the hit rate of the first suspects that had exactly these kinds of evidence.
func (t TrackRecord) First(evidence []string) (rate HitRate) {
	evidence = slices.Sorted(slices.Values(evidence))
	for _, suspects := range t.Fixes {
		if len(suspects) > 0 && slices.Equal(slices.Sorted(slices.Values(suspects[0].Evidence)), evidence) {
			rate.add(suspects[0].Touched)
		}
	}
	return rate
}

// EvidenceRate has the hit rates of the suspects that had one kind of evidence, with or without others.
type EvidenceRate struct {
	Kind  string  `json:"kind"`
	First HitRate `json:"first"`
	Any   HitRate `json:"any_rank"`
}

// ByEvidence returns a rate for each kind, the commonest among first suspects first.
func (t TrackRecord) ByEvidence() []EvidenceRate {
	rates := []EvidenceRate{}
	for _, suspects := range t.Fixes {
		for rank, v := range suspects {
			for _, kind := range slices.Compact(slices.Sorted(slices.Values(v.Evidence))) {
				i := slices.IndexFunc(rates, func(r EvidenceRate) bool { return r.Kind == kind })
				if i < 0 {
					i, rates = len(rates), append(rates, EvidenceRate{Kind: kind})
				}
				rates[i].Any.add(v.Touched)
				if rank == 0 {
					rates[i].First.add(v.Touched)
				}
			}
		}
	}
	slices.SortFunc(rates, func(a, b EvidenceRate) int { return cmp.Or(b.First.Of-a.First.Of, cmp.Compare(a.Kind, b.Kind)) })
	return rates
}
