// Package independent checks that docs/format.md is complete. Its reader of recordings was written from that page alone, and shares
// no code with package trace. When the format changes, change the page first, and then this reader from the page.
//
// The reader is for sound files: it panics on damage, and enforces no limits.
package independent

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"hash/crc32"

	"github.com/klauspost/compress/zstd"
)

const (
	signatureMagic = 0x184D2A50
	labelMagic     = 0x184D2A51

	catalogChunk  = 1
	recordsChunk  = 2 // format 1 only
	coverageChunk = 3
	valuesChunk   = 4
	rowsChunk     = 5
)

// cursor consumes the primitives of the format from the front of data.
type cursor struct{ data []byte }

func (c *cursor) more() bool { return len(c.data) > 0 }

func (c *cursor) take(size uint64) []byte {
	taken := c.data[:size]
	c.data = c.data[size:]
	return taken
}

func (c *cursor) fixed() uint64 { return uint64(binary.LittleEndian.Uint32(c.take(4))) }

func (c *cursor) uint() uint64 {
	number, size := binary.Uvarint(c.data)
	expect(size > 0, "a varint")
	c.data = c.data[size:]
	return number
}

func (c *cursor) int() int64      { return unzigzag(c.uint()) }
func (c *cursor) string() string  { return string(c.take(c.uint())) }
func (c *cursor) nested() *cursor { return &cursor{c.take(c.uint())} }

func unzigzag(number uint64) int64 { return int64(number>>1) ^ -int64(number&1) }

func list[T any](c *cursor, item func() T) []T {
	var items []T
	for range c.uint() {
		items = append(items, item())
	}
	return items
}

type mask uint64

func (m mask) has(bit int) bool { return m>>bit&1 == 1 }

func expect(holds bool, what string) {
	if !holds {
		panic("the page promises " + what)
	}
}

func must[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}

type segment struct {
	kind, key, size, count uint64
	data                   []byte
}

// readSegments returns the version of a file, and the segments of all its chunks in the order of the file.
func readSegments(data []byte) (version uint64, all []segment) {
	file := &cursor{data}
	expect(file.fixed() == signatureMagic && file.fixed() == 12 && string(file.take(8)) == "ROOTLINE", "a signature")
	version = file.fixed()

	decoder := must(zstd.NewReader(nil))
	defer decoder.Close()
	for file.more() {
		expect(file.fixed() == labelMagic, "a label")
		label := &cursor{file.take(file.fixed())}
		checksum := label.fixed()
		expect(checksum == uint64(crc32.ChecksumIEEE(label.data)), "a label's checksum")

		kind, packedSize := label.uint(), label.uint()
		segments := list(label, func() segment { return segment{kind: kind, key: label.uint(), size: label.uint()} })
		chunk := &cursor{must(decoder.DecodeAll(file.take(packedSize), nil))}
		for _, s := range segments {
			if kind == valuesChunk || kind == rowsChunk {
				s.count = label.uint()
			}
			s.data = chunk.take(s.size)
			all = append(all, s)
		}
		expect(!chunk.more(), "a chunk that holds only its segments")
	}
	return version, all
}

type function struct {
	ID         uint64   `json:"id"`
	Name       string   `json:"name"`
	Parameters []string `json:"parameters"`
}

type scenario struct {
	ID      uint64 `json:"id"`
	Into    uint64 `json:"into"`
	Trimmed bool   `json:"trimmed"`
}

type coverage struct {
	Calls, WithoutSpan uint64
	Muted              bool
	Edges              []edge
}

// recording is all that the reader finds in a file.
type recording struct {
	version   uint64
	partsSeen mask // the union of the masks of all rows
	functions map[uint64]function
	scenarios map[uint64]scenario
	entries   map[uint64]entry
	spans     map[uint64]map[uint64]*span    // by scenario, then by ID
	coverage  map[uint64]map[uint64]coverage // by scenario, then by function
}

func read(data []byte) *recording {
	version, segments := readSegments(data)
	r := &recording{
		version: version, functions: map[uint64]function{}, scenarios: map[uint64]scenario{}, entries: map[uint64]entry{},
		spans: map[uint64]map[uint64]*span{}, coverage: map[uint64]map[uint64]coverage{},
	}
	// A scenario's last line decides where its spans belong, so the whole catalog is read first.
	for _, s := range segments {
		if s.kind == catalogChunk {
			r.readCatalog(s.data)
		}
	}

	shared := map[uint64]*sharedParts{}
	for _, s := range segments {
		switch s.kind {
		case valuesChunk:
			r.readEntries(s)
		case coverageChunk:
			r.readCoverage(s)
		case rowsChunk:
			r.readRows(s)
		case recordsChunk:
			if shared[s.key] == nil {
				shared[s.key] = &sharedParts{values: map[uint64]value{}, paths: map[uint64][]edge{}}
			}
			r.readRecords(s, shared[s.key])
		}
	}

	for id, spans := range r.spans {
		if s, listed := r.scenarios[id]; !listed || s.Trimmed {
			delete(r.spans, id)
		}
		for _, s := range spans {
			s.finish(r.functions[s.Function])
		}
	}
	return r
}

func (r *recording) readCatalog(data []byte) {
	for text := range bytes.Lines(data) {
		var line struct {
			Function *function `json:"function"`
			Scenario *scenario `json:"scenario"`
		}
		expect(json.Unmarshal(text, &line) == nil, "a line of JSON")
		if line.Function != nil {
			r.functions[line.Function.ID] = *line.Function
		}
		if line.Scenario != nil {
			r.scenarios[line.Scenario.ID] = *line.Scenario
		}
	}
}

// owner returns the scenario that gets the spans and coverage written under key.
func (r *recording) owner(key uint64) uint64 {
	for r.scenarios[key].Into != 0 {
		key = r.scenarios[key].Into
	}
	return key
}

func (r *recording) readCoverage(s segment) {
	owner := r.owner(s.key)
	if r.coverage[owner] == nil {
		r.coverage[owner] = map[uint64]coverage{}
	}
	for c := (&cursor{s.data}); c.more(); {
		record := c.nested()
		id := record.uint()
		sum := r.coverage[owner][id]
		sum.Calls += record.uint()
		sum.WithoutSpan += record.uint()
		sum.Muted = record.uint()&1 == 1 || sum.Muted
		sum.Edges = append(sum.Edges, record.path()...)
		r.coverage[owner][id] = sum
	}
}
