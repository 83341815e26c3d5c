package trace

import "slices"

// longestHole is how many removed entries a copy keeps places for, before it begins a new run instead.
const longestHole = 256

// usedValues has a flag for each entry of the value table, by the first number of its run. A run with no entry in use has none.
type usedValues map[Ref][]bool

// usedValues marks the entries that the rows of whole scenarios refer to, and those from some number on.
func (r *Recording) usedValues(fate func(ScenarioID) Fate, keepFrom Ref) (usedValues, error) {
	used := usedValues{}
	var lastRun *run
	var lastFlags []bool
	mark := func(ref Ref) {
		if lastRun == nil || !lastRun.has(ref) {
			found := r.values.find(ref)
			if found == nil {
				return
			}
			if lastRun, lastFlags = found, used[found.first]; lastFlags == nil {
				lastFlags = make([]bool, found.count)
				used[found.first] = lastFlags
			}
		}
		lastFlags[ref-lastRun.first] = true
	}
	for _, run := range r.values.runs {
		for ref := max(run.first, keepFrom); keepFrom != 0 && run.has(ref); ref++ {
			mark(ref)
		}
	}
	var rows rowDecoder
	isWhole := func(s segment) bool { return fate(ScenarioID(s.key)) == Whole }
	return used, r.eachChunk(rowChunk, func(l label, c *chunk) error {
		return r.eachKept(l, c, isWhole, func(_ segment, data string) error {
			return rows.each(data, func(row *Row) error {
				row.eachRef(mark)
				return nil
			})
		})
	})
}

// copyValues writes the entries that are in use under the numbers that they had.
func (r *Recording) copyValues(out *chunkWriter, used usedValues) error {
	var open openChunk
	defer out.close(valueChunk, &open)
	isUsed := func(s segment) bool { return used[Ref(s.key)] != nil }
	losesAny := func(s segment) bool { return !isUsed(s) || slices.Contains(used[Ref(s.key)], false) }
	return r.eachChunk(valueChunk, func(l label, c *chunk) error {
		if c.isLarge() && !slices.ContainsFunc(l.segments, losesAny) {
			out.close(valueChunk, &open)
			return out.copyPacked(l, c, r.file)
		}
		return r.eachKept(l, c, isUsed, func(s segment, data string) error {
			d := decoder{rest: data}
			for i, isKept := range used[Ref(s.key)] {
				before := d.rest
				if d.entry(); isKept {
					open.addEntry(s.key+uint64(i), before[:len(before)-len(d.rest)])
				}
				if open.isFull() {
					out.close(valueChunk, &open)
				}
			}
			if d.failed {
				return c.damaged()
			}
			return out.err
		})
	})
}

// addEntry adds an encoded entry to a chunk of values. Its number must be above those of the entries before it.
func (c *openChunk) addEntry(number uint64, entry string) {
	last := len(c.segments) - 1
	if last < 0 || number-c.segments[last].key-uint64(c.segments[last].count) > longestHole {
		c.segments, last = append(c.segments, segment{key: number}), last+1
	}
	run, start := &c.segments[last], len(c.data)
	for ; run.key+uint64(run.count) < number; run.count++ {
		c.data.entry(removedEntry, nil)
	}
	c.data = append(c.data, entry...)
	run.size, run.count = run.size+len(c.data)-start, run.count+1
}
