package runtime

import (
	"internal/runtime/atomic"
	"unsafe"
)

// This file decides which calls are sent, by the rules in probes/batch/budget.go.

// rlSendLimit is how many calls of a function a scenario sends, or 0 for all.
var rlSendLimit int

// rlSetBudget derives rlSendLimit from the run's budget.
func rlSetBudget(budget int) {
	if budget > 0 {
		rlSendLimit = max(budget, rlGoMinSentCalls)
	}
}

// An rlScenario has the call counts of a test, a request, or the rest of the process. Goroutines race on the counts, which is harmless
// since they only decide when the sending stops.
type rlScenario struct {
	// calls counts the calls of all functions during the warm-up.
	calls int
	// counts is indexed by the function's number.
	counts atomic.Pointer[[]*rlCallCounts]
}

// rlCallCounts has what a scenario has done with one function. A nil *rlCallCounts stands for a function that is not being counted.
type rlCallCounts struct {
	calls, failuresSent int
	// taken has a byte for each edge that a counted call has taken, as rlFrame.taken does.
	taken atomic.Pointer[[]uint64]
}

// count counts a call of the function with a number. It returns nil during the warm-up, and if there is no budget.
func (s *rlScenario) count(function int) *rlCallCounts {
	if s.calls < rlGoWarmUpCalls || rlSendLimit == 0 {
		s.calls++
		return nil
	}
	table := s.counts.Load()
	if table == nil || function >= len(*table) {
		grown := new([]*rlCallCounts)
		*grown = make([]*rlCallCounts, function+function/2+1)
		if table != nil {
			// The race detector would see the writes of the built-in copy.
			for i, counts := range *table {
				(*grown)[i] = counts
			}
		}
		table = grown
		s.counts.Store(table)
	}
	counts := (*table)[function]
	if counts == nil {
		counts = new(rlCallCounts)
		(*table)[function] = counts
	}
	if counts.calls <= rlSendLimit {
		counts.calls++
	}
	return counts
}

func (counts *rlCallCounts) isOverBudget() bool { return counts != nil && counts.calls > rlSendLimit }

// isNotable records the path of a call that has ended. It reports whether the call is to be sent even if it is over the budget.
func (counts *rlCallCounts) isNotable(taken []uint8, failedWhileWithheld bool) bool {
	return counts.addPath(taken) || failedWhileWithheld && counts.allowFailedCall()
}

// allowFailedCall reports whether one more call over the budget may be sent because it failed, and counts that call.
func (counts *rlCallCounts) allowFailedCall() bool {
	if counts != nil && counts.failuresSent <= rlExcusedCalls {
		counts.failuresSent++
	}
	return counts == nil || counts.failuresSent <= rlExcusedCalls
}

// addPath adds the edges that a call took, and reports whether any is new in this scenario.
func (counts *rlCallCounts) addPath(taken []uint8) (fresh bool) {
	if counts == nil {
		return false
	}
	words, known := rlWords(taken), counts.taken.Load()
	if known == nil || len(*known) < len(words) {
		grown := new([]uint64)
		*grown = make([]uint64, len(words))
		if known != nil {
			copy(*grown, *known)
		}
		known = grown
		counts.taken.Store(known)
	}
	for i, word := range words {
		if word&^(*known)[i] != 0 {
			(*known)[i], fresh = (*known)[i]|word, true
		}
	}
	return fresh
}

// rlWords returns a call's marks eight at a time.
func rlWords(marks []uint8) []uint64 {
	return unsafe.Slice((*uint64)(unsafe.Pointer(unsafe.SliceData(marks))), len(marks)/8)
}
