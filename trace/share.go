package trace

// Share marks a value that many spans hold, so that a [Writer] writes it once for each scenario and
// refers to it from then on. Copies of the value have the same Share. It counts only on a span's own
// arguments, changes and result, and a reader's values have none.
type Share struct {
	// Memo is for whoever prepares the value for writing.
	Memo any

	number   uint64
	scenario ScenarioID
}

// Changed says that the value is no longer what was written.
func (s *Share) Changed() { s.scenario = 0 }

// firstReference is the first kind of value that stands for a shared one's number.
const firstReference = 64

// sharing is what the records of one scenario are written with.
type sharing struct {
	scenario ScenarioID
	last     *uint64
}

func (e *encoder) sharedFields(fields []Field, in sharing) {
	e.uint(uint64(len(fields)))
	for i := range fields {
		e.string(fields[i].Name)
		e.sharedValue(&fields[i].Value, in)
	}
}

func (e *encoder) sharedValue(v *Value, in sharing) {
	switch share := v.Share; {
	case share == nil || in.scenario == 0:
		e.value(v)
	case share.scenario == in.scenario:
		e.uint(firstReference + share.number)
	default:
		*in.last++
		share.scenario, share.number = in.scenario, *in.last
		e.uint(firstReference)
		e.uint(share.number)
		e.value(v)
	}
}

// sharedValue reads what follows a kind of firstReference or above. Numbers begin at 1.
func (d *decoder) sharedValue(number uint64) Value {
	if number == 0 && d.shared != nil && d.enter() {
		number = d.uint()
		d.shared[number] = d.value()
		d.nesting--
	}
	v, known := d.shared[number]
	if !known {
		d.fail()
	}
	return v
}
