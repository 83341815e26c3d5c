package independent

// sharedParts has the values and paths that the records of one scenario have numbered.
type sharedParts struct {
	values map[uint64]value
	paths  map[uint64][]edge
}

func (r *recording) readRecords(s segment, shared *sharedParts) {
	records := &cursor{s.data}
	var times clock
	timesApart := records.more() && s.data[0] == 0
	if timesApart {
		times.times = &cursor{s.data[1:]}
		records = times.times.nested()
	}

	var id, process, thread uint64
	for records.more() {
		c := records.nested()
		if !timesApart {
			times.times = c
		}
		parts := mask(c.uint())
		id += uint64(c.int())
		begins := parts.has(0) || parts.has(7)
		described := r.span(s.key, id, begins)
		if parts.has(7) {
			described.Kind, process, thread = c.string(), c.uint(), c.uint()
		}
		if begins {
			described.Process, described.Thread, described.Function, described.Start = process, thread, c.uint(), times.next()
		}
		if parts.has(1) {
			described.Parent = c.parent(id)
		}
		if parts.has(2) {
			described.CallLine = c.int()
		}
		if parts.has(3) {
			described.addArguments(c.fields(shared), r.functions[described.Function].Parameters)
		}
		if parts.has(4) {
			described.Ending, described.End = endings[c.uint()], times.next()
		}
		shared.readDetails(c, parts, described)
	}
}

// readDetails reads the parts of a record from Result on.
func (shared *sharedParts) readDetails(c *cursor, parts mask, s *span) {
	if parts.has(5) {
		s.Result = c.value(shared)
	}
	if parts.has(6) {
		header := c.uint()
		if header%2 == 1 {
			shared.paths[header/2] = c.path()
		}
		s.Path = append(s.Path, shared.paths[header/2]...)
	}
	if parts.has(8) {
		s.Path = append(s.Path, c.path()...)
	}
	if parts.has(9) {
		s.Name = c.string()
	}
	if parts.has(10) {
		s.Error = c.failure()
	}
	if parts.has(11) {
		s.Folded = append(s.Folded, c.folded()...)
	}
	if parts.has(12) {
		s.Attributes = append(s.Attributes, c.fields(shared)...)
	}
	if parts.has(13) {
		s.Caught = append(s.Caught, list(c, c.failure)...)
	}
	if parts.has(14) {
		s.Changed = append(s.Changed, c.fields(shared)...)
	}
	if parts.has(15) {
		s.Steps = append(s.Steps, list(c, func() step { return step{c.int(), c.int(), c.fields(shared)} })...)
	}
	if parts.has(16) {
		s.addPayload(c.fields(shared))
	}
}
