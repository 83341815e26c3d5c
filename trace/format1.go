package trace

import (
	"errors"
	"slices"
	"time"
)

// Format 1 has no value table. Its span records hold their values, and a value or a path that recurs has a number within its
// scenario. This file reads those records as rows, with a table of its own for each tree whose entries point into the records.

// The bits of a span record's mask.
const (
	recordCall = 1 << iota
	recordParent
	recordCallLine
	recordArgs
	recordEnd
	recordResult
	recordSharedPath
	recordKind
	recordPath
	recordName
	recordError
	recordFolded
	recordAttributes
	recordCaught
	recordChanged
	recordSteps
	recordPayload
)

const (
	// firstSharedKind stands in place of a value's kind, before the number and the bytes of a shared value. Each higher kind is a
	// reference to such a number.
	firstSharedKind = 64
	// timesApart begins a segment that has all its times after its records. No record is that short.
	timesApart = 0
)

// sharedValues leads from the numbers of a scenario's shared values to their entries.
type sharedValues struct {
	// numbers rise, as nearly all come in that order. strays has the rest.
	numbers []uint64
	entries []entryIndex
	strays  map[uint64]entryIndex
}

func (s *sharedValues) get(number uint64) entryIndex {
	if last := len(s.numbers) - 1; last >= 0 && number <= s.numbers[last] {
		// A number can be no further from the end than it would be with none missing.
		earliest := last - int(min(s.numbers[last]-number, uint64(last)))
		if s.numbers[earliest] == number {
			return s.entries[earliest]
		}
		if i, found := slices.BinarySearch(s.numbers[earliest:], number); found {
			return s.entries[earliest+i]
		}
	}
	return s.strays[number]
}

func (s *sharedValues) add(number uint64, entry entryIndex) {
	if last := len(s.numbers) - 1; last < 0 || s.numbers[last] < number {
		s.numbers, s.entries = append(s.numbers, number), append(s.entries, entry)
	} else {
		s.strays[number] = entry
	}
}

// sharedValue decodes the value that has a number. The lock must be held.
func (t *table) sharedValue(number uint64) (Value, bool) {
	index := t.shared.get(number)
	return t.decodeValue(index), index != 0
}

// sharedValue reads what follows a kind of firstSharedKind or above, given its distance from that.
func (d *valueDecoder) sharedValue(number uint64) Value {
	if d.shared == nil {
		d.fail()
		return Value{}
	}
	if number == 0 {
		d.uint()
		return d.value()
	}
	v, known := d.shared(number)
	if !known {
		d.fail()
	}
	return v
}

// A recordReader turns the span records of one scenario into rows, whose references are places in its table.
type recordReader struct {
	// decoder reads one record, which ends at endOfRecord in its block.
	decoder
	block       *block
	endOfRecord int
	// times is nil in a segment that has its times among its records.
	times *decoder
	cursor

	table  *table
	labels map[string]entryIndex
	paths  map[uint64]entryIndex
	// refers says that the value which is being skipped has a shared one within it.
	refers bool

	row     Row
	details RowDetails
	slots   []Slot
}

// loadSpanRecords reads a scenario's format 1 records into a tree builder, with a value table of the tree's own.
func (r *Recording) loadSpanRecords(b *treeBuilder) error {
	b.table = newTable()
	b.table.shared = &sharedValues{strays: map[uint64]entryIndex{}}
	reader := recordReader{table: b.table, labels: map[string]entryIndex{}, paths: map[uint64]entryIndex{}}
	for _, p := range r.index[spanRecordChunk][b.scenario] {
		if !b.allowance.admit(p.chunk, p.end-p.start) {
			return ErrInflates
		}
		block, start, err := r.blockOf(p, b.table)
		if err != nil {
			return err
		}
		reader.block = block
		if err := reader.segment(start, start+p.end-p.start, b); errors.Is(err, ErrDamaged) {
			return p.chunk.damaged()
		} else if err != nil {
			return err
		}
	}
	return nil
}

// blockOf adds a segment to a table, and returns its block and its offset there. Many small scenarios share a chunk, so each of those
// gets a copy of just its own bytes.
func (r *Recording) blockOf(p piece, t *table) (b *block, start int, err error) {
	if size := p.end - p.start; size < chunkTarget/4 {
		data, err := r.cached.read(p.chunk, r.file)
		if err != nil {
			return nil, 0, err
		}
		b = &block{index: uint32(len(t.blocks)), data: string([]byte(data[p.start:p.end]))}
		t.blocks = append(t.blocks, b)
		return b, 0, nil
	}
	packed, err := p.chunk.readPacked(r.file)
	if err != nil {
		return nil, 0, err
	}
	b, err = t.addBlock(p.chunk, packed)
	return b, p.start, err
}

// segment reads the records between two offsets of the current block, and adds each to the tree as a row.
func (r *recordReader) segment(start, end int, b *treeBuilder) error {
	records := decoder{rest: r.block.data[start:end]}
	r.cursor, r.times = cursor{}, nil
	if records.rest != "" && records.rest[0] == timesApart {
		records.uint()
		own := records.string()
		r.times = &decoder{rest: records.rest}
		records.rest, end = own, end-len(records.rest)
	}
	for records.rest != "" {
		r.decoder = decoder{rest: records.string(), allowance: b.allowance}
		r.endOfRecord = end - len(records.rest)
		if r.record(); r.failed || r.times != nil && r.times.failed {
			return ErrDamaged
		}
		if err := b.add(&r.row); err != nil {
			return err
		}
	}
	if records.failed {
		return ErrDamaged
	}
	return nil
}

// record decodes the current record into r.row.
func (r *recordReader) record() {
	row, mask := &r.row, r.uint()
	r.lastBegun += SpanID(r.int())
	*row, r.slots = Row{ID: r.lastBegun}, r.slots[:0]
	if mask&recordKind != 0 {
		row.Kind, r.process, r.thread = Kind(r.string()), ProcessID(r.uint()), r.uint()
	} else if mask&recordCall != 0 {
		row.Kind = Call
	}
	if mask&(recordKind|recordCall) != 0 {
		row.Process, row.Thread, row.Function, row.Start = r.process, r.thread, FunctionID(r.uint()), r.readTime()
	}
	if mask&recordParent != 0 {
		row.Parent = row.ID - SpanID(r.int())
	}
	if mask&recordCallLine != 0 {
		row.CallLine = int(r.int())
	}
	row.Args = r.fieldsIf(mask & recordArgs)
	if mask&recordEnd != 0 {
		row.Ending, row.End = Ending(r.uint()), r.readTime()
	}
	if mask&recordResult != 0 {
		r.slots = append(r.slots, Slot{Value: r.value()})
		row.Results = r.slots[len(r.slots)-1:]
	}
	if mask&recordSharedPath != 0 {
		row.Path = r.sharedPath()
	}
	if mask&recordPath != 0 {
		row.Path = r.path()
	}
	if mask >= recordName {
		r.readDetails(mask)
	}
}

func (r *recordReader) readDetails(mask uint64) {
	details := &r.details
	*details, r.row.Details = RowDetails{}, details
	if mask&recordName != 0 {
		details.Name = Ref(r.addEntry(textEntry, r.string()))
	}
	if mask&recordError != 0 {
		details.Error = r.error()
	}
	if mask&recordFolded != 0 {
		r.row.Folded = r.folds()
	}
	details.Attributes = r.fieldsIf(mask & recordAttributes)
	if mask&recordCaught != 0 {
		details.Caught = decodeList(&r.decoder, func() Slot { return Slot{Value: r.error()} })
	}
	details.Changed = r.fieldsIf(mask & recordChanged)
	if mask&recordSteps != 0 {
		details.Steps = decodeList(&r.decoder, func() StepRow { return StepRow{int(r.int()), int(r.int()), r.fieldsIf(1)} })
	}
	details.Payload = r.fieldsIf(mask & recordPayload)
}

// readTime reads the next time, which is stored as its distance from the previous time.
func (r *recordReader) readTime() time.Duration {
	if r.times != nil {
		r.time += time.Duration(r.times.int())
	} else {
		r.time += time.Duration(r.int())
	}
	return r.time
}

// addEntry adds the bytes that were read last to the table.
func (r *recordReader) addEntry(kind entryType, body string) entryIndex {
	if !r.spend(entryCost) {
		return 0
	}
	return r.table.addEntry(r.block, kind, body, r.endOfRecord-len(r.rest))
}

// since returns the bytes that were read since the rest of the record was the one given.
func (r *recordReader) since(rest string) string { return rest[:len(rest)-len(r.rest)] }

// fieldsIf reads a list of fields as slots if a bit of the record's mask is set, and otherwise returns nil.
func (r *recordReader) fieldsIf(bit uint64) []Slot {
	if bit == 0 {
		return nil
	}
	count, start := r.count(), len(r.slots)
	if !r.spend(count * slotCost) {
		return nil
	}
	for range count {
		r.slots = append(r.slots, Slot{Name: r.label(), Value: r.value()})
	}
	return r.slots[start:]
}

// label reads a field's name, and returns its entry in the table. Equal names mostly share an entry.
func (r *recordReader) label() Ref {
	const mostRemembered = 1 << 12
	name := r.string()
	if name == "" {
		return 0
	}
	index := r.labels[name]
	if index == 0 {
		if index = r.addEntry(labelEntry, name); len(r.labels) < mostRemembered {
			r.labels[name] = index
		}
	}
	return Ref(index)
}

// value passes over a value without decoding it, and returns an entry of the table that points to its bytes.
func (r *recordReader) value() Ref {
	start := r.rest
	r.refers = false
	if shared := r.skipValue(false); shared != 0 || r.failed {
		return Ref(shared)
	}
	index := r.addEntry(valueEntry, r.since(start))
	r.table.entries.at(int(index)).refers = r.refers && index != 0
	return Ref(index)
}

// skipValue passes over a value, and notes the shared values within it. It returns the entry if the value itself is shared.
func (r *recordReader) skipValue(withinShared bool) entryIndex {
	kind := r.uint()
	if kind >= firstSharedKind {
		// Shared values that held each other could stand for one of any size.
		if withinShared {
			r.fail()
			return 0
		}
		return r.skipSharedValue(kind - firstSharedKind)
	}
	mask := r.uint()
	if mask&hasText != 0 {
		r.string()
	}
	if mask&hasItems != 0 && r.enter() {
		for range r.count() {
			r.string()
			if shared := r.skipValue(withinShared); shared != 0 {
				r.refers = true
				r.spend(int(r.table.entries.at(int(shared)).size))
			}
		}
		r.nesting--
	}
	var ignored Value
	r.valueTail(&ignored, mask)
	return 0
}

// skipSharedValue returns the entry of the shared value with a number. Zero stands for a definition, which it passes over and adds to the
// table.
func (r *recordReader) skipSharedValue(number uint64) entryIndex {
	if number != 0 {
		index := r.table.shared.get(number)
		if index == 0 {
			r.fail()
		}
		return index
	}
	number = r.uint()
	start := r.rest
	r.skipValue(true)
	index := r.addEntry(valueEntry, r.since(start))
	r.table.shared.add(number, index)
	return index
}

// path passes over a path, and returns an entry of the table that points to its bytes.
func (r *recordReader) path() Ref {
	const numbersOfAnEdge = 3
	start := r.rest
	r.skipUints(numbersOfAnEdge * r.count())
	return Ref(r.addEntry(pathEntry, r.since(start)))
}

// sharedPath reads the definition of a numbered path or a reference to one, and returns the path's entry.
func (r *recordReader) sharedPath() Ref {
	code := r.uint()
	if code&1 != 0 {
		r.paths[code>>1] = entryIndex(r.path())
	}
	index := r.paths[code>>1]
	if index == 0 {
		r.fail()
	}
	return Ref(index)
}

// error passes over an error, and returns an entry of the table that points to its bytes.
func (r *recordReader) error() Ref {
	start := r.rest
	r.decoder.error()
	return Ref(r.addEntry(errorEntry, r.since(start)))
}
