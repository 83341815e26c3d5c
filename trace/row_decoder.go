package trace

import (
	"math/bits"
	"time"
)

// A rowDecoder reads the segments that a [rowEncoder] built.
type rowDecoder struct {
	decoder
	times decoder
	cursor
	// These hold the row that was read last. Their memory is used again for the next.
	row     Row
	details RowDetails
	slots   []Slot
}

// each calls visit with each row of a segment, until that returns an error. The row is valid only during the call.
func (d *rowDecoder) each(segment string, visit func(*Row) error) error {
	d.times = decoder{rest: segment}
	d.decoder = decoder{rest: d.times.string(), allowance: d.allowance}
	d.cursor = cursor{open: d.open[:0]}
	for d.rest != "" {
		if d.next(); d.failed || d.times.failed {
			break
		}
		if err := visit(&d.row); err != nil {
			return err
		}
	}
	if d.failed || d.times.failed {
		return ErrDamaged
	}
	return nil
}

// next decodes the next row into d.row.
func (d *rowDecoder) next() {
	row, mask := &d.row, d.uint()
	*row, d.slots = Row{ID: d.top()}, d.slots[:0]
	if mask&rowBegins != 0 {
		row.ID, row.Parent, row.Kind = d.lastBegun+1, d.top(), Call
	}
	if mask&(rowID|rowParent|rowThread|rowKind) != 0 {
		d.readPlacement(mask)
	}
	if mask&rowBegins != 0 {
		row.Process, row.Thread, row.Function, row.Start = d.process, d.thread, FunctionID(d.uint()), d.readTime()
	}
	if mask&rowCallLine != 0 {
		row.CallLine = int(d.int())
	}
	row.Args = d.slotsIf(mask & rowArgs)
	if mask&rowEnd != 0 {
		row.Ending, row.End = Returned, d.readTime()
	}
	if mask&rowEnding != 0 {
		row.Ending = Ending(d.uint())
	}
	row.Results = d.slotsIf(mask & rowResults)
	if mask&rowPath != 0 {
		row.Path = Ref(d.uint())
	}
	row.After = d.slotsIf(mask & rowAfter)
	if mask&rowFolded != 0 {
		row.Folded = d.folds()
	}
	if mask&rowDetails != 0 {
		d.readDetails(mask)
	}
	for range bits.OnesCount64(mask / firstUnknownPart) {
		d.string()
	}
	d.advance(row, mask)
}

// readPlacement reads the row's ID, parent, thread and kind, where the cursor did not predict them.
func (d *rowDecoder) readPlacement(mask uint64) {
	row := &d.row
	if mask&rowID != 0 {
		row.ID = d.lastBegun + SpanID(d.int())
	}
	if mask&rowParent != 0 {
		distance := d.int()
		row.Parent = SpanID(bitIf(uint64(row.ID-SpanID(distance)), distance != 0))
	}
	if mask&rowThread != 0 {
		d.process, d.thread = ProcessID(d.uint()), d.uint()
	}
	if mask&rowKind != 0 {
		row.Kind = Kind(d.string())
	}
}

func (d *rowDecoder) readDetails(mask uint64) {
	details := &d.details
	*details, d.row.Details = RowDetails{}, details
	if mask&rowName != 0 {
		details.Name = Ref(d.recent(&d.newestValue))
	}
	if mask&rowError != 0 {
		details.Error = Ref(d.recent(&d.newestValue))
	}
	details.Caught = d.slotsIf(mask & rowCaught)
	details.Changed = d.slotsIf(mask & rowChanged)
	details.Attributes = d.slotsIf(mask & rowAttributes)
	details.Payload = d.slotsIf(mask & rowPayload)
	if mask&rowSteps != 0 {
		details.Steps = decodeList(&d.decoder, func() StepRow { return StepRow{int(d.int()), int(d.int()), d.readSlots()} })
	}
	if mask&rowLinks != 0 {
		details.Links = decodeList(&d.decoder, func() SpanID { return d.row.ID - SpanID(d.int()) })
	}
}

func (d *decoder) folds() []Fold {
	return decodeList(d, func() Fold { return Fold{FunctionID(d.uint()), d.uint()} })
}

// readTime reads the next time, which is stored as its distance from the previous time.
func (d *rowDecoder) readTime() time.Duration {
	d.time += time.Duration(d.times.int())
	return d.time
}

// slotsIf reads a list of slots if a bit of the row's mask is set, and otherwise returns nil.
func (d *rowDecoder) slotsIf(bit uint64) []Slot {
	if bit == 0 {
		return nil
	}
	return d.readSlots()
}

func (d *rowDecoder) readSlots() []Slot {
	header := d.uint()
	count, start := d.checkCount(header>>slotFlagBits), len(d.slots)
	if !d.spend(count * slotCost) {
		return nil
	}
	for range count {
		var slot Slot
		if header&slotsNamed != 0 {
			slot.Name = Ref(d.uint())
		}
		slot.Value = Ref(d.recent(&d.newestValue))
		if header&slotsIdentified != 0 {
			slot.Object = uint32(d.recent(&d.newestObject))
		}
		d.slots = append(d.slots, slot)
	}
	return d.slots[start:]
}

// recent reads a number that [recentCode] encoded, and raises newest to it if it is higher.
func (d *rowDecoder) recent(newest *uint64) uint64 {
	code := d.uint()
	n := code >> 1
	if code&1 != 0 {
		n = *newest + uint64(unzigzag(n))
	}
	*newest = max(*newest, n)
	return n
}

// eachRef calls visit with each reference in the row. Some may be zero.
func (row *Row) eachRef(visit func(Ref)) {
	each := func(slots []Slot) {
		for i := range slots {
			visit(slots[i].Name)
			visit(slots[i].Value)
		}
	}
	visit(row.Path)
	each(row.Args)
	each(row.Results)
	each(row.After)
	if d := row.Details; d != nil {
		visit(d.Name)
		visit(d.Error)
		each(d.Caught)
		each(d.Changed)
		each(d.Attributes)
		each(d.Payload)
		for _, step := range d.Steps {
			each(step.Locals)
		}
	}
}
