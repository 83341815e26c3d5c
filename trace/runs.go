package trace

import (
	"io"
	"sort"
)

// A run is a segment of a chunk of values: entries with consecutive numbers.
type run struct {
	piece
	first Ref
	// firstIndex is the place of its first entry in the table. It is zero until the run is loaded.
	firstIndex entryIndex
	// lastReader is the allowance of the last reading that needed it.
	lastReader *allowance
}

func (r *run) has(ref Ref) bool { return uint64(ref-r.first) < uint64(r.count) }

// valueRuns finds the entries of a recording's value table by their numbers, and loads them when they are first needed.
type valueRuns struct {
	// runs are in the order of their numbers.
	runs []run
	// recent has the runs that were found last, by some middle bits of the number that was asked for.
	recent [64]*run
	// packedBytes is the size of their chunks in the file.
	packedBytes int64

	file      io.ReaderAt
	table     *table
	blocks    map[*chunk]*block
	allowance allowance
}

func newValueRuns(file io.ReaderAt) *valueRuns {
	return &valueRuns{file: file, table: newTable(), blocks: map[*chunk]*block{}, allowance: allowance{left: freeAllowance}}
}

// add notes the runs of a chunk. It reports whether their numbers rise, as they must.
func (v *valueRuns) add(l label, c *chunk) bool {
	start := 0
	for _, s := range l.segments {
		next := run{piece: piece{c, start, start + s.size, s.count}, first: Ref(s.key)}
		if s.count > s.size || next.first == 0 {
			return false
		}
		if last := len(v.runs) - 1; last >= 0 && (next.first < v.runs[last].first || v.runs[last].has(next.first)) {
			return false
		}
		v.runs, start = append(v.runs, next), next.end
	}
	v.packedBytes += int64(c.packed)
	return true
}

// find returns the run that has an entry, or nil.
func (v *valueRuns) find(ref Ref) *run {
	recent := &v.recent[uint64(ref>>8)%uint64(len(v.recent))]
	if *recent != nil && (*recent).has(ref) {
		return *recent
	}
	i := sort.Search(len(v.runs), func(i int) bool { return v.runs[i].first > ref }) - 1
	if i < 0 || !v.runs[i].has(ref) {
		return nil
	}
	*recent = &v.runs[i]
	return *recent
}

// resolve returns the place of an entry in the table, whose lock must be held. A reading may take each entry of a run once for free.
func (v *valueRuns) resolve(ref Ref, reading *allowance) (entryIndex, error) {
	r := v.find(ref)
	if r == nil {
		return 0, ErrDamaged
	}
	if r.lastReader != reading {
		if err := v.load(r); err != nil {
			return 0, err
		}
		r.lastReader = reading
		reading.earn(r.end - r.start)
	}
	return r.firstIndex + entryIndex(ref-r.first), nil
}

// load adds a run's entries to the table, unless they are there already.
func (v *valueRuns) load(r *run) error {
	if r.firstIndex != 0 {
		return nil
	}
	b, err := v.blockOf(r.chunk)
	if err != nil {
		return err
	}
	if !v.allowance.spend(entryCost * r.count) {
		return ErrInflates
	}
	first := entryIndex(v.table.entries.count)
	d := decoder{rest: v.table.dataOf(b)[r.start:r.end]}
	for range r.count {
		kind, body := d.entry()
		v.table.addEntry(b, kind, body, r.end-len(d.rest))
	}
	if d.failed {
		return r.chunk.damaged()
	}
	r.firstIndex = first
	return nil
}

// blockOf returns the table's block for a chunk of values, and reads the chunk the first time.
func (v *valueRuns) blockOf(c *chunk) (*block, error) {
	if b := v.blocks[c]; b != nil {
		return b, nil
	}
	if !v.allowance.admit(c, c.size) {
		return nil, ErrInflates
	}
	packed, err := c.readPacked(v.file)
	if err != nil {
		return nil, err
	}
	b, err := v.table.addBlock(c, packed)
	if err == nil {
		v.blocks[c] = b
	}
	return b, err
}
