package plan

import (
	"github.com/rootline/rootline/probes/batch"
	"github.com/rootline/rootline/symbolize/govalue"
)

// The limits on a call's values. The probe that is woven in builds its own from the same constants.
var (
	ArgumentLimits = callLimits(batch.CallText)
	ResultLimits   = callLimits(batch.GoResultText)
)

// callLimits returns the limits on a call's values, given the length of their texts.
func callLimits(text int) govalue.Limits {
	return govalue.Limits{
		Depth: batch.GoCallDepth, Items: batch.CallItems, Text: text, Nodes: batch.GoCallNodes, BytesPerNode: batch.GoBytesPerNode,
	}
}

// EffectLimits returns the limits on the values that a hook reads, given the length of its texts and [govalue.Limits.Logged].
func EffectLimits(text int, logged bool) govalue.Limits {
	return govalue.Limits{
		Depth: batch.GoEffectDepth, Items: batch.GoEffectItems, Text: text, Nodes: batch.GoEffectNodes, BytesPerNode: batch.GoBytesPerNode,
		Logged: logged,
	}
}
