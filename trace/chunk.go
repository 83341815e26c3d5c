package trace

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"sync"
	"unsafe"

	"github.com/klauspost/compress/zstd"
)

// FormatVersion is the version of the file format that this package writes. It reads every version up to this one.
const FormatVersion = 2

// A file is a stream of zstd frames. The signature and each chunk's label are skippable
// frames, so the zstd tool can test a recording and unpack it.
const (
	signature     = "\x50\x2a\x4d\x18\x0c\x00\x00\x00ROOTLINE"
	signatureSize = len(signature) + 4
	labelMagic    = 0x184d2a51
)

const (
	// chunkTarget is the unpacked size at which a writer closes a chunk.
	chunkTarget = 256 << 10
	// longestRows is that for rows, unless the writer is told otherwise. The rows of a loop repeat, and pack better the more rounds of it
	// one chunk has.
	longestRows = 1 << 20
)

// Limits of what a reader accepts.
const (
	// maxChunk bounds a chunk, packed or unpacked, and its label.
	maxChunk = 16 << 20
	// maxNesting bounds the depth of values and of causes.
	maxNesting = 64
)

// Errors for files that cannot be read.
var (
	ErrNotRecording = errors.New("not a Rootline recording")
	ErrTooNew       = errors.New("made by a newer Rootline")
	ErrDamaged      = errors.New("the recording is damaged")
)

type chunkKind uint64

const (
	catalogChunk chunkKind = iota + 1
	// spanRecordChunk is only in format 1.
	spanRecordChunk
	coverageChunk
	valueChunk
	rowChunk
)

// A segment is the part of a chunk that belongs to one scenario, or in a chunk of values, a run of consecutive entries.
type segment struct {
	// key is the scenario's ID, or the number of the first entry.
	key  uint64
	size int
	// count is the number of entries in a run. For rows, it is the bytes of the entries that were first written for those rows.
	count int
}

// A label is the header before each chunk, with the chunk's kind, packed size and segments. Together the labels are the index by
// scenario, and by the number of a value.
type label struct {
	kind     chunkKind
	packed   int
	segments []segment
}

// hasCounts reports whether the label of a kind of chunk ends with a count for each segment.
func (kind chunkKind) hasCounts() bool { return kind == valueChunk || kind == rowChunk }

func (l label) unpackedSize() int {
	size := 0
	for _, s := range l.segments {
		size += s.size
	}
	return size
}

// append appends the label's encoding, a skippable zstd frame with a checksum, to some bytes.
func (l label) append(to []byte) []byte {
	var body encoder
	body.uint(uint64(l.kind))
	body.uint(uint64(l.packed))
	body.uint(uint64(len(l.segments)))
	for _, s := range l.segments {
		body.uint(s.key)
		body.uint(uint64(s.size))
	}
	if l.kind.hasCounts() {
		for _, s := range l.segments {
			body.uint(uint64(s.count))
		}
	}
	to = binary.LittleEndian.AppendUint32(to, labelMagic)
	to = binary.LittleEndian.AppendUint32(to, uint32(len(body)+4))
	to = binary.LittleEndian.AppendUint32(to, crc32.ChecksumIEEE(body))
	return append(to, body...)
}

// readLabel reads the label at an offset, and returns it with its chunk. The error is io.EOF if the file ends first.
func readLabel(file io.ReaderAt, offset int64) (label, *chunk, error) {
	var head [12]byte
	if _, err := file.ReadAt(head[:], offset); err != nil {
		return label{}, nil, err
	}
	size := binary.LittleEndian.Uint32(head[4:])
	if binary.LittleEndian.Uint32(head[:]) != labelMagic || size < 4 || size > maxChunk {
		return label{}, nil, ErrDamaged
	}
	body := make([]byte, size-4)
	if _, err := file.ReadAt(body, offset+int64(len(head))); err != nil {
		return label{}, nil, err
	}
	if crc32.ChecksumIEEE(body) != binary.LittleEndian.Uint32(head[8:]) {
		return label{}, nil, ErrDamaged
	}
	d := decoder{rest: string(body)}
	readSize := func() int { return int(min(d.uint(), maxChunk+1)) }
	l := label{kind: chunkKind(d.uint()), packed: readSize()}
	l.segments = decodeList(&d, func() segment { return segment{key: d.uint(), size: readSize()} })
	if l.kind.hasCounts() {
		for i := range l.segments {
			l.segments[i].count = int(min(d.uint(), 1<<31-1))
		}
	}
	if d.failed || l.packed > maxChunk || l.unpackedSize() > maxChunk {
		return label{}, nil, ErrDamaged
	}
	return l, &chunk{offset + int64(len(head)+len(body)), l.packed, l.unpackedSize()}, nil
}

// The constructors fail only for bad options.
var (
	packer = sync.OnceValue(func() *zstd.Encoder {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<19),
			zstd.WithAllLitEntropyCompression(true))
		return e
	})
	unpacker = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxChunk), zstd.WithDecodeAllCapLimit(true), zstd.WithDecoderConcurrency(1))
		return d
	})
)

// A chunk is where a labelled frame lies in the file.
type chunk struct {
	offset       int64
	packed, size int
}

func (c *chunk) end() int64 { return c.offset + int64(c.packed) }

// damaged returns [ErrDamaged] with the chunk's offset.
func (c *chunk) damaged() error { return fmt.Errorf("%w at byte %d", ErrDamaged, c.offset) }

func (c *chunk) readPacked(file io.ReaderAt) ([]byte, error) {
	packed := make([]byte, c.packed)
	_, err := file.ReadAt(packed, c.offset)
	return packed, err
}

func (c *chunk) unpack(packed []byte) (string, error) {
	// The decoder is faster where it has room to write a little past the end.
	const slack = 64
	data, err := unpacker().DecodeAll(packed, make([]byte, 0, c.size+slack))
	if err != nil || len(data) != c.size {
		return "", c.damaged()
	}
	// Nothing else has the bytes, so they need no copy.
	return unsafe.String(unsafe.SliceData(data), len(data)), nil
}

// read returns the chunk's unpacked bytes.
func (c *chunk) read(file io.ReaderAt) (string, error) {
	packed, err := c.readPacked(file)
	if err != nil {
		return "", err
	}
	return c.unpack(packed)
}

// A chunkCache has the chunks that were read last, the latest first. Neighbouring scenarios share chunks, and each may lie in several.
type chunkCache [8]struct {
	chunk *chunk
	data  string
}

// read returns a chunk's unpacked bytes, from the cache if it can, and makes the chunk the latest.
func (cache *chunkCache) read(c *chunk, file io.ReaderAt) (_ string, err error) {
	place := 0
	for place < len(cache)-1 && cache[place].chunk != c {
		place++
	}
	entry := cache[place]
	if entry.chunk != c {
		if entry.data, err = c.read(file); err != nil {
			return "", err
		}
		entry.chunk = c
	}
	copy(cache[1:], cache[:place])
	cache[0] = entry
	return entry.data, nil
}

// A chunkWriter packs chunks into a file. After an error it writes nothing more.
type chunkWriter struct {
	file          io.Writer
	packed, frame []byte
	err           error
}

// write hands a chunk and its label to the file in one call, so that the file's size is always that of whole chunks.
func (w *chunkWriter) write(l label, data []byte) {
	if w.err != nil {
		return
	}
	if len(data) > maxChunk/2 {
		w.err = fmt.Errorf("a chunk of %d bytes is over the limit of %d", len(data), maxChunk/2)
		return
	}
	w.packed = packer().EncodeAll(data, w.packed[:0])
	l.packed = len(w.packed)
	w.frame = append(l.append(w.frame[:0]), w.packed...)
	_, w.err = w.file.Write(w.frame)
}

// An openChunk gathers segments until it is written.
type openChunk struct {
	segments []segment
	data     encoder
}

// endSegment makes a segment of the data from start on.
func (c *openChunk) endSegment(key uint64, start, count int) {
	c.segments = append(c.segments, segment{key: key, size: len(c.data) - start, count: count})
}

// extend adds the data from start on to the last segment if that has the same key, and otherwise to a new segment.
func (c *openChunk) extend(key uint64, start int) {
	if last := len(c.segments) - 1; last >= 0 && c.segments[last].key == key {
		c.segments[last].size += len(c.data) - start
	} else {
		c.endSegment(key, start, 0)
	}
}

func (c *openChunk) isFull() bool { return len(c.data) >= chunkTarget }

// close writes an open chunk if it has any data, and empties it for reuse. The file stays open.
func (w *chunkWriter) close(kind chunkKind, c *openChunk) {
	if len(c.data) > 0 {
		w.write(label{kind: kind, segments: c.segments}, c.data)
	}
	c.segments, c.data = c.segments[:0], c.data[:0]
}
