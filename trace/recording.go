package trace

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
)

// Recording is an open recording. It is for one goroutine at a time.
type Recording struct {
	Run Run
	// Exit is nil if the run is still going, or its recorder was stopped.
	Exit *Exit
	// Cut says that the file ends within a chunk, which is left out.
	Cut bool
	// Damage is set if reading stopped at bytes that make no sense. All before them is here.
	Damage    error
	Processes []*Process
	// Scenarios are in the order in which they began.
	Scenarios []*Scenario
	// Samples are the scenarios that have coverage alone.
	Samples  []*Scenario
	Dropped  Dropped
	Notes    []Note
	Sections []Section

	functions *functionList
	sources   map[FunctionID]*Source
	scenarios map[ScenarioID]*Scenario
	// joined leads from each scenario that became a part of another to that other one.
	joined map[ScenarioID]ScenarioID

	file   io.ReaderAt
	closer io.Closer
	// whole is the offset at which the last whole chunk ends.
	whole int64
	// spanKind is the kind of chunk that holds spans in the file's format.
	spanKind chunkKind
	index    map[chunkKind]map[ScenarioID][]piece
	values   *valueRuns
	// valueBytes is the sum of the counts of all segments of rows.
	valueBytes int64
	cached     chunkCache
	overdrafts overdrafts
}

// A piece is where one segment lies in its chunk.
type piece struct {
	chunk      *chunk
	start, end int
	// count is the segment's.
	count int
}

// Open opens the recording in a file.
func Open(path string) (*Recording, error) {
	file, err := openRegular(path)
	if err != nil {
		return nil, err
	}
	r, err := openFile(file)
	if err != nil {
		file.Close()
		return nil, err
	}
	r.closer = file
	return r, nil
}

// IsRecording reports whether a file begins as a recording that [Open] would take.
func IsRecording(path string) bool {
	file, err := openRegular(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return HasSignature(file)
}

// HasSignature is [IsRecording] for a file that is open.
func HasSignature(file io.ReaderAt) bool {
	var head [signatureSize]byte
	if _, err := file.ReadAt(head[:], 0); err != nil {
		return false
	}
	_, err := Read(bytes.NewReader(head[:]), int64(signatureSize))
	return err == nil
}

// openRegular opens a file, and returns [ErrNotRecording] for a pipe, a folder or a device.
func openRegular(path string) (*os.File, error) {
	// Opening a pipe would wait for a writer.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s: %w", path, ErrNotRecording)
	}
	return os.Open(path)
}

// openFile reads the catalog and the index of the recording in an open file.
func openFile(file *os.File) (*Recording, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	r, err := Read(file, info.Size())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.Name(), err)
	}
	return r, nil
}

// Read opens a recording that is held anywhere.
func Read(file io.ReaderAt, size int64) (*Recording, error) {
	var head [signatureSize]byte
	if _, err := file.ReadAt(head[:], 0); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if n := min(size, int64(len(signature))); n > 0 && size < int64(signatureSize) && string(head[:n]) == signature[:n] {
		return nil, fmt.Errorf("%w, or one that was cut short before its first chunk", ErrNotRecording)
	}
	version := binary.LittleEndian.Uint32(head[len(signature):])
	if size < int64(signatureSize) || string(head[:len(signature)]) != signature || version == 0 {
		return nil, ErrNotRecording
	}
	if version > FormatVersion {
		return nil, fmt.Errorf("%w (format %d; this one reads up to %d)", ErrTooNew, version, FormatVersion)
	}
	r := &Recording{
		functions: &functionList{sparse: map[FunctionID]*Function{}},
		sources:   map[FunctionID]*Source{},
		scenarios: map[ScenarioID]*Scenario{},
		file:      file,
		whole:     int64(signatureSize),
		spanKind:  rowChunk,
		values:    newValueRuns(file),
	}
	if version == 1 {
		r.spanKind = spanRecordChunk
	}
	r.index = map[chunkKind]map[ScenarioID][]piece{r.spanKind: {}, coverageChunk: {}}
	switch err := r.scan(size); {
	case errors.Is(err, ErrDamaged):
		r.Damage = fmt.Errorf("%w after byte %d", ErrDamaged, r.whole)
	case !errors.Is(err, io.EOF):
		return nil, err
	}
	r.Cut = r.Damage == nil && r.whole < size
	r.settleScenarios()
	return r, nil
}

// scan reads the catalog, and indexes all other chunks by their labels without unpacking them. It ends with io.EOF at the last whole
// chunk.
func (r *Recording) scan(size int64) error {
	catalog := r.overdrafts.open(stream{kind: catalogChunk})
	for {
		l, c, err := readLabel(r.file, r.whole)
		if err != nil {
			return err
		}
		if c.end() > size {
			return io.EOF
		}
		switch index := r.index[l.kind]; {
		case l.kind == catalogChunk:
			if err := r.readCatalog(c, catalog); err != nil {
				return err
			}
		case l.kind == valueChunk && !r.values.add(l, c):
			return ErrDamaged
		case index != nil:
			start := 0
			for _, s := range l.segments {
				index[ScenarioID(s.key)] = append(index[ScenarioID(s.key)], piece{c, start, start + s.size, s.count})
				start, r.valueBytes = start+s.size, r.valueBytes+int64(s.count)
			}
		}
		r.whole = c.end()
	}
}

// readCatalog adds the entries in one chunk of the catalog to the recording.
func (r *Recording) readCatalog(c *chunk, allowed *allowance) error {
	data, err := c.read(r.file)
	if err != nil {
		return err
	}
	if !allowed.admit(c, c.size) || !allowed.spend(catalogCost(data)) {
		return ErrInflates
	}
	for line := range strings.Lines(data) {
		var entry Entry
		if json.Unmarshal([]byte(line), &entry) != nil {
			return ErrDamaged
		}
		switch {
		case entry.Run != nil:
			r.Run = *entry.Run
		case entry.Exit != nil:
			r.Exit = entry.Exit
		case entry.Process != nil:
			r.Processes = append(r.Processes, entry.Process)
		case entry.Function != nil:
			r.functions.set(entry.Function)
		case entry.Source != nil:
			r.sources[entry.Source.Function] = entry.Source
		case entry.Scenario != nil && entry.Scenario.ID != 0:
			if earlier := r.scenarios[entry.Scenario.ID]; earlier != nil && earlier.Trimmed {
				entry.Scenario.Trimmed = true
			}
			r.scenarios[entry.Scenario.ID] = entry.Scenario
		case entry.Note != nil:
			r.Notes = append(r.Notes, *entry.Note)
		case entry.Dropped != nil:
			r.Dropped = *entry.Dropped
		case entry.Section != nil:
			r.Sections = append(r.Sections, *entry.Section)
		}
	}
	return nil
}

// settleScenarios lists the scenarios, folds away those that joined another, and drops
// any parent that could lead in a circle.
func (r *Recording) settleScenarios() {
	joined := map[ScenarioID]ScenarioID{}
	r.joined = joined
	parts := map[ScenarioID][]ScenarioID{}
	for _, id := range slices.Sorted(maps.Keys(r.scenarios)) {
		s := r.scenarios[id]
		into := s.Into
		for joined[into] != 0 {
			// Halving the way keeps a long one from being walked by all.
			joined[into] = cmp.Or(joined[joined[into]], joined[into])
			into = joined[into]
		}
		if into != id && r.scenarios[into] != nil {
			joined[id] = into
			parts[into] = append(parts[into], id)
			delete(r.scenarios, id)
			continue
		}
		if s.Into = 0; s.Sample {
			r.Samples = append(r.Samples, s)
		} else {
			r.Scenarios = append(r.Scenarios, s)
		}
	}
	for _, s := range r.scenarios {
		if s.Parent >= s.ID || r.scenarios[s.Parent] == nil {
			s.Parent = 0
		}
		// The few spans that came after the rest had gone would be a misleading picture.
		if r.adoptJoinedSegments(s.ID, parts); s.Trimmed {
			delete(r.index[r.spanKind], s.ID)
		}
	}
}

// adoptJoinedSegments moves the indexed segments of the scenarios that joined a scenario, directly or through others, to that scenario.
func (r *Recording) adoptJoinedSegments(whole ScenarioID, parts map[ScenarioID][]ScenarioID) {
	for waiting := []ScenarioID{whole}; len(waiting) > 0; {
		id := waiting[len(waiting)-1]
		waiting = waiting[:len(waiting)-1]
		for _, part := range slices.Backward(parts[id]) {
			waiting = append(waiting, part)
		}
		for _, index := range r.index {
			if id != whole {
				index[whole] = append(index[whole], index[id]...)
				delete(index, id)
			}
		}
	}
}

// Close closes the file of a recording from [Open].
func (r *Recording) Close() error {
	if r.closer == nil {
		return nil
	}
	return r.closer.Close()
}

// Scenario returns a scenario, or nil.
func (r *Recording) Scenario(id ScenarioID) *Scenario { return r.scenarios[id] }

// noFunction is the function of an effect.
var noFunction = &Function{}

// Function returns a function. For an ID that the catalog lacks, it has no name.
func (r *Recording) Function(id FunctionID) *Function {
	if f := r.functions.get(id); f != nil {
		return f
	}
	if id == 0 {
		return noFunction
	}
	return &Function{ID: id}
}

// Functions returns every function that was called, by ID.
func (r *Recording) Functions() []*Function { return r.functions.all() }

// Source returns a function's text, or nil.
func (r *Recording) Source(id FunctionID) *Source { return r.sources[id] }
