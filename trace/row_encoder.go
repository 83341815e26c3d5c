package trace

import "time"

// A rowEncoder builds one segment of rows.
type rowEncoder struct {
	// Times never repeat. Among the rows they would keep those from packing quickly and well, so they are a column of their own.
	rows, times encoder
	cursor
}

func (e *rowEncoder) size() int { return len(e.rows) + len(e.times) }

// appendSegment appends the segment's bytes to those of a chunk.
func (e *rowEncoder) appendSegment(chunk encoder) encoder {
	chunk.uint(uint64(len(e.rows)))
	return append(append(chunk, e.rows...), e.times...)
}

// reset starts a new segment in the same memory.
func (e *rowEncoder) reset() {
	*e = rowEncoder{rows: e.rows[:0], times: e.times[:0], cursor: cursor{open: e.open[:0]}}
}

// maskOf returns the bits for the parts that a row has and the cursor does not predict.
func (e *rowEncoder) maskOf(row *Row) uint64 {
	mask := bitIf(rowCallLine, row.CallLine != 0) | bitIf(rowArgs, len(row.Args) > 0) | bitIf(rowEnd, row.Ending != Running) |
		bitIf(rowResults, len(row.Results) > 0) | bitIf(rowPath, row.Path != 0) | bitIf(rowAfter, len(row.After) > 0) |
		bitIf(rowEnding, row.Ending > Returned) | bitIf(rowFolded, len(row.Folded) > 0)
	if row.Kind == "" {
		mask |= bitIf(rowID, row.ID != e.top()) | bitIf(rowParent, row.Parent != 0)
	} else {
		mask |= rowBegins | bitIf(rowID, row.ID != e.lastBegun+1) | bitIf(rowParent, row.Parent != e.top()) |
			bitIf(rowThread, row.Process != e.process || row.Thread != e.thread) | bitIf(rowKind, row.Kind != Call)
	}
	if d := row.Details; d != nil {
		mask |= bitIf(rowName, d.Name != 0) | bitIf(rowError, d.Error != 0) | bitIf(rowCaught, len(d.Caught) > 0) |
			bitIf(rowChanged, len(d.Changed) > 0) | bitIf(rowAttributes, len(d.Attributes) > 0) | bitIf(rowPayload, len(d.Payload) > 0) |
			bitIf(rowSteps, len(d.Steps) > 0) | bitIf(rowLinks, len(d.Links) > 0)
	}
	return mask
}

// row appends a row to the segment.
func (e *rowEncoder) row(row *Row) {
	mask := e.maskOf(row)
	e.rows.uint(mask)
	if mask&(rowID|rowParent|rowThread|rowKind) != 0 {
		e.writePlacement(row, mask)
	}
	if mask&rowBegins != 0 {
		e.rows.uint(uint64(row.Function))
		e.writeTime(row.Start)
	}
	if mask&rowCallLine != 0 {
		e.rows.int(int64(row.CallLine))
	}
	e.optionalSlots(row.Args)
	if mask&rowEnd != 0 {
		e.writeTime(row.End)
	}
	if mask&rowEnding != 0 {
		e.rows.uint(uint64(row.Ending))
	}
	e.optionalSlots(row.Results)
	if mask&rowPath != 0 {
		e.rows.uint(uint64(row.Path))
	}
	e.optionalSlots(row.After)
	if mask&rowFolded != 0 {
		e.rows.uint(uint64(len(row.Folded)))
		for _, fold := range row.Folded {
			e.rows.uint(uint64(fold.Function))
			e.rows.uint(fold.Calls)
		}
	}
	if mask&rowDetails != 0 {
		e.details(row.ID, row.Details)
	}
	e.advance(row, mask)
}

// writePlacement writes the row's ID, parent, thread and kind, where the cursor did not predict them.
func (e *rowEncoder) writePlacement(row *Row, mask uint64) {
	if mask&rowID != 0 {
		e.rows.int(int64(row.ID - e.lastBegun))
	}
	if mask&rowParent != 0 {
		// No span is its own parent, so a distance of zero stands for none.
		e.rows.int(int64(bitIf(uint64(row.ID-row.Parent), row.Parent != 0)))
	}
	if mask&rowThread != 0 {
		e.rows.uint(uint64(row.Process))
		e.rows.uint(row.Thread)
		e.process, e.thread = row.Process, row.Thread
	}
	if mask&rowKind != 0 {
		e.rows.string(string(row.Kind))
	}
}

// details writes the parts that few rows have. The links are written relative to the span's ID.
func (e *rowEncoder) details(id SpanID, d *RowDetails) {
	if d.Name != 0 {
		e.rows.uint(recentCode(uint64(d.Name), &e.newestValue, valueWindow))
	}
	if d.Error != 0 {
		e.rows.uint(recentCode(uint64(d.Error), &e.newestValue, valueWindow))
	}
	e.optionalSlots(d.Caught)
	e.optionalSlots(d.Changed)
	e.optionalSlots(d.Attributes)
	e.optionalSlots(d.Payload)
	if len(d.Steps) > 0 {
		e.rows.uint(uint64(len(d.Steps)))
		for _, step := range d.Steps {
			e.rows.int(int64(step.Line))
			e.rows.int(int64(step.Omitted))
			e.slots(step.Locals)
		}
	}
	if len(d.Links) > 0 {
		e.rows.uint(uint64(len(d.Links)))
		for _, link := range d.Links {
			e.rows.int(int64(id - link))
		}
	}
}

// writeTime writes a time to the column of times, as its distance from the previous time.
func (e *rowEncoder) writeTime(t time.Duration) {
	e.times.int(int64(t - e.time))
	e.time = t
}

func (e *rowEncoder) optionalSlots(slots []Slot) {
	if len(slots) > 0 {
		e.slots(slots)
	}
}

func (e *rowEncoder) slots(slots []Slot) {
	// A local copy of the slice stays in registers.
	rows, flags := e.rows, slotFlags(slots)
	rows.uint(uint64(len(slots))<<slotFlagBits | flags)
	for i := range slots {
		slot := &slots[i]
		if flags&slotsNamed != 0 {
			rows.uint(uint64(slot.Name))
		}
		rows.uint(recentCode(uint64(slot.Value), &e.newestValue, valueWindow))
		if flags&slotsIdentified != 0 {
			rows.uint(recentCode(uint64(slot.Object), &e.newestObject, objectWindow))
		}
	}
	e.rows = rows
}

// recentCode gives a number near the newest as its distance from that, and any other as it is. Each round of a loop then has the same
// bytes, whether it refers to what it has just made or to what has long been there.
func recentCode(n uint64, newest *uint64, window uint64) uint64 {
	distance := zigzag(int64(n - *newest))
	*newest = max(*newest, n)
	if distance < 2*window && n != 0 {
		return distance<<1 | 1
	}
	return n << 1
}
