package trace

import (
	"cmp"
	"errors"
	"io"
	"slices"
)

// Fate is what a copy of a recording has of a scenario.
type Fate uint8

// The fates.
const (
	Gone Fate = iota
	// Sampled keeps its coverage alone, as a [Scenario.Sample].
	Sampled
	// Trimmed keeps its coverage and its place among the scenarios, as [Scenario.Trimmed] says.
	Trimmed
	Whole
)

// Weight returns about how many of the file's bytes hold a scenario's spans. Each value counts for the scenario that had it first.
func (r *Recording) Weight(scenario ScenarioID) (bytes float64) {
	for _, p := range r.index[r.spanKind][scenario] {
		bytes += float64(p.end-p.start) * float64(p.chunk.packed) / float64(p.chunk.size)
		bytes += float64(p.count) * float64(r.values.packedBytes) / float64(max(r.valueBytes, 1))
	}
	return bytes
}

// Copy writes a recording of the current format without some of its scenarios, and without the values that only those needed. It
// also asks about the scenarios that have spans and are not in the catalog yet.
//
// Whatever followed the recording in its file may follow the copy, if it refers to no value with a number below keepFrom.
// [Writer.NewGeneration] gives such a number. Zero says that nothing will follow.
func (r *Recording) Copy(to io.Writer, fateOf func(ScenarioID) Fate, keepFrom Ref) error {
	if r.spanKind != rowChunk {
		return errors.New("only a recording of the current format can be copied in part")
	}
	fate := func(id ScenarioID) Fate {
		for r.joined[id] != 0 {
			id = r.joined[id]
		}
		return fateOf(id)
	}
	w := NewWriter(to, r.Run)
	r.copyCatalog(w, fate)
	if err := w.Flush(); err != nil {
		return err
	}
	used, err := r.usedValues(fate, keepFrom)
	if err != nil {
		return err
	}
	if err := r.copyValues(&w.out, used); err != nil {
		return err
	}
	for _, part := range []struct {
		kind  chunkKind
		least Fate
	}{{rowChunk, Whole}, {coverageChunk, Sampled}} {
		if err := r.copySegments(&w.out, part.kind, func(s segment) bool { return fate(ScenarioID(s.key)) >= part.least }); err != nil {
			return err
		}
	}
	if r.Exit != nil {
		w.Add(Entry{Exit: r.Exit})
	}
	return w.Flush()
}

// copyCatalog writes the catalog without the scenarios that are gone and the processes that had only those. The exit is left to the
// caller.
func (r *Recording) copyCatalog(w *Writer, fate func(ScenarioID) Fate) {
	needed := map[ProcessID]bool{}
	for _, s := range r.scenarios {
		needed[s.Process] = needed[s.Process] || fate(s.ID) != Gone
	}
	for _, p := range r.Processes {
		if is, hadScenario := needed[p.ID]; is || !hadScenario {
			w.Add(Entry{Process: p})
		}
	}
	for _, f := range r.Functions() {
		w.Add(Entry{Function: f})
		if source := r.sources[f.ID]; source != nil {
			w.Add(Entry{Source: source})
		}
	}
	for _, s := range slices.Concat(r.Samples, r.Scenarios) {
		if kept := *s; fate(s.ID) != Gone {
			kept.Sample, kept.Trimmed = kept.Sample || fate(s.ID) == Sampled, kept.Trimmed || fate(s.ID) == Trimmed
			w.Add(Entry{Scenario: &kept})
		}
	}
	for id, into := range r.joined {
		if fate(id) != Gone {
			w.Add(Entry{Scenario: &Scenario{ID: id, Into: into}})
		}
	}
	for i := range r.Notes {
		w.Add(Entry{Note: &r.Notes[i]})
	}
	for i := range r.Sections {
		w.Add(Entry{Section: &r.Sections[i]})
	}
	if r.Dropped != (Dropped{}) {
		w.Add(Entry{Dropped: &r.Dropped})
	}
}

// eachChunk calls visit with each whole chunk of a kind.
func (r *Recording) eachChunk(kind chunkKind, visit func(label, *chunk) error) error {
	for at := int64(signatureSize); at < r.whole; {
		l, c, err := readLabel(r.file, at)
		if err == nil && l.kind == kind {
			err = visit(l, c)
		}
		if err != nil {
			return err
		}
		at = c.end()
	}
	return nil
}

// eachKept calls visit with the bytes of each segment of a chunk that is kept. It unpacks the chunk only if there is one.
func (r *Recording) eachKept(l label, c *chunk, keeps func(segment) bool, visit func(s segment, data string) error) error {
	if !slices.ContainsFunc(l.segments, keeps) {
		return nil
	}
	data, err := c.read(r.file)
	for i := 0; i < len(l.segments) && err == nil; i++ {
		s := l.segments[i]
		if keeps(s) {
			err = visit(s, data[:s.size])
		}
		data = data[s.size:]
	}
	return err
}

// copySegments gathers the segments of one kind that are kept into new chunks.
func (r *Recording) copySegments(out *chunkWriter, kind chunkKind, keeps func(segment) bool) error {
	var open openChunk
	defer out.close(kind, &open)
	return r.eachChunk(kind, func(l label, c *chunk) error {
		if c.isLarge() && !slices.ContainsFunc(l.segments, func(s segment) bool { return !keeps(s) }) {
			out.close(kind, &open)
			return out.copyPacked(l, c, r.file)
		}
		return r.eachKept(l, c, keeps, func(s segment, data string) error {
			open.segments, open.data = append(open.segments, s), append(open.data, data...)
			if open.isFull() {
				out.close(kind, &open)
			}
			return out.err
		})
	})
}

// isLarge reports whether a chunk is worth copying as it is, rather than packing it anew with its neighbours.
func (c *chunk) isLarge() bool { return c.size >= chunkTarget/4 }

// copyPacked writes a chunk of another file with its label, without unpacking it.
func (w *chunkWriter) copyPacked(l label, c *chunk, file io.ReaderAt) error {
	packed, err := c.readPacked(file)
	if err == nil && w.err == nil {
		_, w.err = w.file.Write(append(l.append(nil), packed...))
	}
	return cmp.Or(err, w.err)
}
