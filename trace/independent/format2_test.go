package independent

// clock reads the times of one segment.
type clock struct {
	times *cursor
	now   int64
}

func (c *clock) next() int64 {
	c.now += c.times.int()
	return c.now
}

// rowReader has the state that a reader keeps from the start of a segment of rows.
type rowReader struct {
	*cursor
	recording            *recording
	clock                clock
	scenario             uint64
	last                 uint64
	stack                []uint64
	process, thread      uint64
	newest, newestObject uint64
}

func (r *recording) readRows(s segment) {
	c := &cursor{s.data}
	rows := &rowReader{cursor: c.nested(), recording: r, clock: clock{times: c}, scenario: s.key}
	for rows.more() {
		parts := mask(rows.uint())
		r.partsSeen |= parts
		described := rows.readIdentity(parts)
		rows.readCall(parts, described)
		rows.readDetails(parts, described)
		if parts.has(3) && len(rows.stack) > 0 && described.ID == rows.top() {
			rows.stack = rows.stack[:len(rows.stack)-1]
		}
	}
	expect(!c.more(), "no times but those of the rows")
}

func (r *rowReader) top() uint64 {
	if len(r.stack) == 0 {
		return 0
	}
	return r.stack[len(r.stack)-1]
}

// parent reads the parent of the span with an ID.
func (c *cursor) parent(id uint64) uint64 {
	difference := c.int()
	if difference == 0 {
		return 0
	}
	return id - uint64(difference)
}

// readIdentity reads a row as far as Begin, and returns the span that the row describes.
func (r *rowReader) readIdentity(parts mask) *span {
	first := parts.has(0)
	id := r.top()
	if parts.has(7) {
		id = r.last + uint64(r.int())
	} else if first {
		id = r.last + 1
	}

	s := r.recording.span(r.scenario, id, first)
	if parts.has(8) {
		s.Parent = r.parent(id)
	} else if first {
		s.Parent = r.top()
	}
	if parts.has(9) {
		r.process, r.thread = r.uint(), r.uint()
	}
	if parts.has(10) {
		s.Kind = r.string()
	}
	if first {
		s.Process, s.Thread, s.Function, s.Start = r.process, r.thread, r.uint(), r.clock.next()
		if parts.has(8) && s.Parent != 0 {
			r.stack = append(r.stack, s.Parent)
		}
		r.stack, r.last = append(r.stack, id), id
	}
	return s
}

// readCall reads the parts from Call line to After.
func (r *rowReader) readCall(parts mask, s *span) {
	if parts.has(1) {
		s.CallLine = r.int()
	}
	if parts.has(2) {
		s.addArguments(r.fields(), r.recording.functions[s.Function].Parameters)
	}
	if parts.has(3) {
		s.End, s.Ending = r.clock.next(), "returned"
	}
	if parts.has(11) {
		s.Ending = endings[r.uint()]
	}
	if parts.has(4) {
		switch results := r.fields(); len(results) {
		case 0:
			s.Result = value{}
		case 1:
			s.Result = results[0].Value
		default:
			s.Result = value{Kind: tupleKind, Items: present(results)}
		}
	}
	if parts.has(5) {
		s.Path = append(s.Path, r.recording.entry(r.uint(), pathEntry).path()...)
	}
	if parts.has(6) {
		s.after = r.fields()
	}
}

// readDetails reads the parts from Folded calls on.
func (r *rowReader) readDetails(parts mask, s *span) {
	if parts.has(12) {
		s.Folded = append(s.Folded, r.folded()...)
	}
	if parts.has(13) {
		name := r.recording.entries[r.reference(&r.newest)]
		expect(name.kind == spanNameEntry || name.kind == codeNameEntry, "the name of a span")
		s.Name = string(name.data)
	}
	if parts.has(14) {
		s.Error = r.recording.entry(r.reference(&r.newest), errorEntry).failure()
	}
	if parts.has(15) {
		for _, caught := range r.slots() {
			s.Caught = append(s.Caught, r.recording.entry(caught.entry, errorEntry).failure())
		}
	}
	if parts.has(16) {
		s.Changed = append(s.Changed, present(r.fields())...)
	}
	if parts.has(17) {
		s.Attributes = append(s.Attributes, present(r.fields())...)
	}
	if parts.has(18) {
		s.addPayload(present(r.fields()))
	}
	if parts.has(19) {
		s.Steps = append(s.Steps, list(r.cursor, func() step { return step{r.int(), r.int(), present(r.fields())} })...)
	}
	if parts.has(20) {
		s.Links = append(s.Links, list(r.cursor, func() uint64 { return s.ID - uint64(r.int()) })...)
	}
	for bit := 21; bit < 64; bit++ {
		if parts.has(bit) {
			r.string()
		}
	}
}

func (c *cursor) folded() []folded {
	return list(c, func() folded { return folded{c.uint(), c.uint()} })
}

func (r *rowReader) reference(newest *uint64) uint64 {
	written := r.uint()
	number := written / 2
	if written%2 == 1 {
		number = *newest + uint64(unzigzag(written/2))
	}
	*newest = max(*newest, number)
	return number
}

type slot struct{ name, entry, object uint64 }

func (r *rowReader) slots() []slot {
	header := r.uint()
	slots := make([]slot, header/4)
	for i := range slots {
		if header&1 != 0 {
			slots[i].name = r.uint()
		}
		slots[i].entry = r.reference(&r.newest)
		if header&2 != 0 {
			slots[i].object = r.reference(&r.newestObject)
		}
	}
	return slots
}

// fields reads slots that refer to values. A slot that only holds a place gets a missing value.
func (r *rowReader) fields() []field {
	slots := r.slots()
	fields := make([]field, len(slots))
	for i, s := range slots {
		if s.name != 0 {
			fields[i].Name = string(r.recording.entry(s.name, slotNameEntry).data)
		}
		if s.entry != 0 {
			fields[i].Value = r.recording.entry(s.entry, valueEntry).value(nil)
		}
		if s.object != 0 {
			fields[i].Value.Identity = s.object
		}
	}
	return fields
}
