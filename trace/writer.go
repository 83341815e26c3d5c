package trace

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/maphash"
	"io"
	"os"
	"sync"
	"sync/atomic"
)

// maxWaitingScenarios bounds the scenarios that wait for a flush.
const maxWaitingScenarios = 1 << 10

// rememberedValues is how many entries of the value table a writer surely knows again. It keeps the hashes of up to twice as many.
const rememberedValues = 1 << 16

// Writer writes a recording: its catalog, its value table, and the rows that [SpanWriter]s hand to it. It is safe for concurrent
// use. After an error it writes nothing more, and Flush returns that error.
type Writer struct {
	// generation is read without the lock.
	generation atomic.Uint32
	seed       maphash.Seed
	// rowsTarget is the size at which a SpanWriter hands its rows over.
	rowsTarget int

	mu                              sync.Mutex
	out                             chunkWriter
	catalog, values, rows, coverage openChunk
	// scenarios wait for the next flush, and scenarioPlaces has their indexes.
	scenarios      []Scenario
	scenarioPlaces map[ScenarioID]int
	// lastRef is the number of the last entry in the value table, and flushedRef that of the last which is in the file.
	lastRef, flushedRef Ref
	// recentRefs and olderRefs lead from the hash of an entry to its number.
	recentRefs, olderRefs map[uint64]Ref
}

// NewWriter starts a recording in an empty file.
func NewWriter(file io.Writer, run Run) *Writer {
	w := continueWriting(file)
	_, w.out.err = file.Write(binary.LittleEndian.AppendUint32([]byte(signature), FormatVersion))
	w.Add(Entry{Run: &run})
	return w
}

// continueWriting returns a writer that adds chunks to a file, and writes no signature.
func continueWriting(file io.Writer) *Writer {
	w := &Writer{out: chunkWriter{file: file}, seed: maphash.MakeSeed(), scenarioPlaces: map[ScenarioID]int{}, recentRefs: map[uint64]Ref{}}
	w.rowsTarget = longestRows
	w.generation.Store(1)
	return w
}

// LimitBuffers has the rows that are not yet in the file take no more than about so many bytes for each [SpanWriter], which keeps the
// file's growth even. It must come before the first row.
func (w *Writer) LimitBuffers(bytes int64) { w.rowsTarget = int(min(bytes, longestRows)) }

// Add adds to the catalog.
func (w *Writer) Add(entry Entry) {
	w.mu.Lock()
	defer w.mu.Unlock()
	s := entry.Scenario
	if s == nil {
		w.addToCatalog(entry)
		return
	}
	// Most scenarios begin and end within one chunk, which then needs only their last state.
	if i, waits := w.scenarioPlaces[s.ID]; waits {
		w.scenarios[i] = *s
		return
	}
	w.scenarioPlaces[s.ID], w.scenarios = len(w.scenarios), append(w.scenarios, *s)
	if len(w.scenarios) == maxWaitingScenarios {
		w.flushCatalog()
	}
}

func (w *Writer) addToCatalog(entry Entry) {
	line, err := json.Marshal(entry)
	if err != nil && w.out.err == nil {
		w.out.err = err
	}
	start := len(w.catalog.data)
	w.catalog.data = append(append(w.catalog.data, line...), '\n')
	if w.catalog.extend(0, start); w.catalog.isFull() {
		w.out.close(catalogChunk, &w.catalog)
	}
}

// Coverage adds to what a scenario did with a function.
func (w *Writer) Coverage(scenario ScenarioID, c *Coverage) {
	var room [256]byte
	record := encoder(room[:0])
	record.coverage(c)
	w.mu.Lock()
	defer w.mu.Unlock()
	start := len(w.coverage.data)
	w.coverage.data.uint(uint64(len(record)))
	w.coverage.data = append(w.coverage.data, record...)
	if w.coverage.extend(uint64(scenario), start); w.coverage.isFull() {
		w.flush()
	}
}

// store returns the number of an entry in the value table, and whether it had to be added.
func (w *Writer) store(kind entryType, body []byte) (ref Ref, added bool) {
	hash := maphash.Bytes(w.seed, body) + uint64(kind)
	w.mu.Lock()
	defer w.mu.Unlock()
	if ref = w.recentRefs[hash]; ref != 0 {
		return ref, false
	}
	if ref = w.olderRefs[hash]; ref == 0 {
		w.lastRef++
		ref, added = w.lastRef, true
		if w.values.data.entry(kind, body); w.values.isFull() {
			w.flushValues()
		}
	}
	if len(w.recentRefs) == rememberedValues {
		spare := w.olderRefs
		if clear(spare); spare == nil {
			spare = make(map[uint64]Ref, rememberedValues)
		}
		w.recentRefs, w.olderRefs = spare, w.recentRefs
	}
	w.recentRefs[hash] = ref
	return ref, added
}

// Generation is never zero. A [Ref] may be used in new rows for as long as the generation is the same as it was before that Ref
// was obtained.
func (w *Writer) Generation() uint32 { return w.generation.Load() }

// NewGeneration makes the writer forget the entries of the value table, so that a trimmed copy may leave out those that no row
// uses. It returns the lowest number that entries have from here on.
func (w *Writer) NewGeneration() Ref {
	w.mu.Lock()
	defer w.mu.Unlock()
	clear(w.recentRefs)
	clear(w.olderRefs)
	w.generation.Add(1)
	return w.lastRef + 1
}

// addRows adds a scenario's segment to the open chunk of rows, and flushes the writer if that chunk is full.
func (w *Writer) addRows(scenario ScenarioID, s *openSegment) {
	w.mu.Lock()
	defer w.mu.Unlock()
	start := len(w.rows.data)
	w.rows.data = s.appendSegment(w.rows.data)
	if w.rows.endSegment(uint64(scenario), start, s.valueBytes); len(w.rows.data) >= min(w.rowsTarget, chunkTarget) {
		w.flush()
	}
}

// Flush closes the open chunks. Rows that a [SpanWriter] still holds are not among them.
func (w *Writer) Flush() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.flush()
	return w.out.err
}

// flush writes the catalog and the values first, so that a file which is cut anywhere defines all that its rows refer to.
func (w *Writer) flush() {
	w.flushCatalog()
	w.flushValues()
	w.out.close(rowChunk, &w.rows)
	w.out.close(coverageChunk, &w.coverage)
}

func (w *Writer) flushCatalog() {
	for i := range w.scenarios {
		w.addToCatalog(Entry{Scenario: &w.scenarios[i]})
	}
	w.scenarios = w.scenarios[:0]
	clear(w.scenarioPlaces)
	w.out.close(catalogChunk, &w.catalog)
}

func (w *Writer) flushValues() {
	w.values.endSegment(uint64(w.flushedRef+1), 0, int(w.lastRef-w.flushedRef))
	w.flushedRef = w.lastRef
	w.out.close(valueChunk, &w.values)
}

// Append adds entries to the catalog of a recording of any format, which nothing else is writing. A last chunk that was cut short
// is dropped.
func Append(path string, entries ...Entry) error {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	recording, err := openFile(file)
	if err != nil {
		return err
	}
	if recording.Damage != nil {
		return fmt.Errorf("%s: %w", path, recording.Damage)
	}
	if err := file.Truncate(recording.whole); err != nil {
		return err
	}
	w := continueWriting(file)
	for _, entry := range entries {
		w.Add(entry)
	}
	return w.Flush()
}
