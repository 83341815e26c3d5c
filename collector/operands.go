package collector

import (
	"github.com/rootline/rootline/collector/mask"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

// A parameter is a place in a function's arguments or results.
type parameter struct {
	name        string
	sensitivity mask.Sensitivity
	// isPositional says that a reader knows the name from the place, so that rows need not have it.
	isPositional bool
	// label is the name's number in the value table, as of labelGeneration.
	label           trace.Ref
	labelGeneration uint32
}

func (c *Collector) newParameter(name string, sensitivity mask.Sensitivity, isPositional bool) parameter {
	if c.noValues {
		sensitivity = mask.Interdependent
	}
	return parameter{name: name, sensitivity: sensitivity, isPositional: isPositional}
}

// resultsOf returns the places of a call's results: the function's named results, or the one for a lone result.
func (f *function) resultsOf(out *event.Outputs) []parameter {
	if out.Named {
		return f.results[1:]
	}
	return f.results[:1]
}

// An operandList has operands with the parameters in whose places they stand.
type operandList struct {
	parameters []parameter
	operands   []event.Operand
}

// rowScratch is memory that a process uses for one row after another.
type rowScratch struct {
	slots    []trace.Slot
	unstored []unstoredValue
}

// An unstoredValue is an operand's value that has yet to be masked and added to the value table.
type unstoredValue struct {
	value       *event.Value
	sensitivity mask.Sensitivity
	decoded     trace.Value
}

// memoVersion changes whenever a value may have to be masked or stored anew. It is never zero.
func (c *Collector) memoVersion() uint64 {
	return uint64(c.writer.Generation())<<32 | uint64(c.secrets.version.Load())
}

// storeOperands makes sure that the memo of each operand's value has its number in the value table. It reports false, and stores
// nothing, if the operands have to be masked together.
func (p *process) storeOperands(first, second operandList, version uint64) bool {
	unstored := second.appendUnstored(first.appendUnstored(p.scratch.unstored[:0], version), version)
	p.scratch.unstored = unstored
	defer clear(unstored)
	if !p.maskSeparately(unstored, version) || hasConflict(unstored, first) || hasConflict(unstored, second) {
		return false
	}
	for i := range unstored {
		u := &unstored[i]
		u.value.Memo = event.ValueMemo{Version: version, Sensitivity: int8(u.sensitivity)}
		if u.decoded.Kind != trace.Absent {
			u.value.Memo.Ref = p.rows.Value(&u.decoded)
		}
	}
	return true
}

// appendUnstored appends the operands' values whose memos do not hold for this version and their place's sensitivity.
func (l operandList) appendUnstored(unstored []unstoredValue, version uint64) []unstoredValue {
	for i, operand := range l.operands {
		sensitivity := l.parameters[i].sensitivity
		if v := operand.Value; v != nil && (v.Memo.Version != version || v.Memo.Sensitivity != int8(sensitivity)) {
			unstored = append(unstored, unstoredValue{value: v, sensitivity: sensitivity})
		}
	}
	return unstored
}

// hasConflict reports whether a value that is about to be stored also stands in a place of another sensitivity. Its memo can hold
// only one of its two forms.
func hasConflict(unstored []unstoredValue, l operandList) bool {
	for i, operand := range l.operands {
		for k := range unstored {
			if unstored[k].value == operand.Value && unstored[k].sensitivity != l.parameters[i].sensitivity {
				return true
			}
		}
	}
	return false
}

// maskSeparately decodes and masks each value by itself. It reports false if one of them bears on the others, as the name of a
// secret does, or a secret that was not known.
func (p *process) maskSeparately(unstored []unstoredValue, version uint64) bool {
	for i := range unstored {
		if unstored[i].sensitivity == mask.Interdependent {
			return false
		}
	}
	for i := range unstored {
		unstored[i].decoded = unstored[i].value.Decode()
	}
	secrets := &p.collector.secrets
	secrets.Lock()
	defer secrets.Unlock()
	for i := range unstored {
		if !secrets.masker.Separately(&unstored[i].decoded, unstored[i].sensitivity) {
			return false
		}
	}
	return secrets.masker.Version() == uint32(version)
}

// appendStored appends a slot for each operand. It reports false if one has not been stored as of a [Collector.memoVersion].
func (p *process) appendStored(slots []trace.Slot, l operandList, version uint64, isNamed bool) ([]trace.Slot, bool) {
	for i, operand := range l.operands {
		if operand.Value == nil {
			slots = append(slots, trace.Slot{})
			continue
		}
		memo, place := &operand.Value.Memo, &l.parameters[i]
		if memo.Version != version || memo.Sensitivity != int8(place.sensitivity) {
			return slots, false
		}
		slot := trace.Slot{Value: memo.Ref, Object: operand.Object}
		if isNamed && !place.isPositional {
			slot.Name = p.labelOf(place)
		}
		slots = append(slots, slot)
	}
	return slots, true
}

// setArgs gives a row the slots of a call's operands. It reports false if those have to be masked together.
func (p *process) setArgs(row *trace.Row, args operandList) bool {
	for version := p.collector.memoVersion(); ; {
		slots, areStored := p.appendStored(p.scratch.slots[:0], args, version, true)
		if p.scratch.slots = slots; areStored {
			row.Args = slots
			return true
		}
		if !p.storeOperands(args, operandList{}, version) {
			return false
		}
	}
}

// setOutputs is like setArgs, for a call's results and the new states of its arguments.
func (p *process) setOutputs(row *trace.Row, results, after operandList) bool {
	for version := p.collector.memoVersion(); ; {
		slots, areStored := p.appendStored(p.scratch.slots[:0], results, version, true)
		slots = withoutGaps(slots)
		count := len(slots)
		if areStored && len(after.operands) > 0 {
			slots, areStored = p.appendStored(slots, after, version, false)
			slots = withoutLastGaps(slots, count)
		}
		if p.scratch.slots = slots; areStored {
			row.Results, row.After = slots[:count], slots[count:]
			return true
		}
		if !p.storeOperands(results, after, version) {
			return false
		}
	}
}

// appendMasked appends a slot for each of some operands that [decodeOperands] has turned into fields, which have been masked since.
// Without parameters the slots have no names.
func (p *process) appendMasked(slots []trace.Slot, parameters []parameter, operands []event.Operand, masked []trace.Field) []trace.Slot {
	for i, operand := range operands {
		var slot trace.Slot
		if operand.Value != nil {
			if masked[0].Value.Kind != trace.Absent {
				slot = p.rows.Slot(trace.Field{Value: masked[0].Value})
			}
			if masked = masked[1:]; parameters != nil && !parameters[i].isPositional {
				slot.Name = p.labelOf(&parameters[i])
			}
		}
		slots = append(slots, slot)
	}
	return slots
}

// labelOf returns the number of a parameter's name in the value table, and stores the name if need be.
func (p *process) labelOf(place *parameter) trace.Ref {
	if generation := p.collector.writer.Generation(); place.labelGeneration != generation {
		place.label, place.labelGeneration = p.rows.Label(place.name), generation
	}
	return place.label
}

// decodeOperands returns a field for each operand that has a value.
func decodeOperands(parameters []parameter, operands []event.Operand) (fields []trace.Field) {
	for i, operand := range operands {
		if operand.Value != nil {
			fields = append(fields, trace.Field{Name: parameters[i].name, Value: operand.Value.Decode()})
			fields[len(fields)-1].Value.Identity = uint64(operand.Object)
		}
	}
	return fields
}

// withoutGaps removes the slots that have no value.
func withoutGaps(slots []trace.Slot) []trace.Slot {
	kept := slots[:0]
	for _, slot := range slots {
		if slot.Value != 0 {
			kept = append(kept, slot)
		}
	}
	return kept
}

// withoutLastGaps removes the slots at the end that have no value, but leaves at least so many.
func withoutLastGaps(slots []trace.Slot, least int) []trace.Slot {
	for len(slots) > least && slots[len(slots)-1].Value == 0 {
		slots = slots[:len(slots)-1]
	}
	return slots
}

// storePath returns the number of a call's path in the value table.
func (p *process) storePath(end *event.End) trace.Ref {
	memo := end.PathMemo
	if memo == nil {
		return p.rows.Path(end.Path)
	}
	if generation := p.collector.writer.Generation(); memo.Generation != generation {
		memo.Ref, memo.Generation = p.rows.Path(end.Path), generation
	}
	return memo.Ref
}
