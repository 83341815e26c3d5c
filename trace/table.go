package trace

import (
	"slices"
	"strings"
	"sync"
)

const (
	// maxUnpacked bounds the bytes of the blocks that a table keeps unpacked.
	maxUnpacked = 16 << 20
	// maxDecoded bounds the memory that one entry may take once it is decoded.
	maxDecoded = 64 << 20
	// decodedValues is how many decoded values a table keeps, and largestKept the size of the largest entry among them.
	decodedValues = 1 << 10
	largestKept   = 4 << 10
	// maxDecodedPaths bounds the paths that it keeps.
	maxDecodedPaths = 1 << 14
)

// An entryIndex is the place of an entry among those that a table has loaded. Zero is none.
type entryIndex uint32

// A table is the reader's side of the value table. It has the packed bytes of each chunk that a tree has needed, so a node never
// reads the file. It is safe for concurrent use.
type table struct {
	mu      sync.Mutex
	entries paged[tableEntry]
	blocks  []*block
	// unpacked has the blocks whose data is at hand, the oldest first, and unpackedBytes is their size.
	unpacked      []*block
	unpackedBytes int
	// shared is set for a tree of format 1, whose values may refer to each other.
	shared *sharedValues

	// decoding limits the entry that is being decoded.
	decoding allowance
	values   *[decodedValues]decodedValue
	paths    map[entryIndex][]Edge
}

// A tableEntry says where an entry's bytes are.
type tableEntry struct {
	block, offset, size uint32
	kind                entryType
	valueKind           ValueKind
	// refers marks a value of format 1 that has references to others within it.
	refers bool
}

// A block is a chunk of entries in memory. Its packed bytes stay, and its unpacked data may be dropped and unpacked again.
type block struct {
	*chunk
	index  uint32
	bytes  []byte
	data   string
	wanted bool
}

// A decodedValue is an item in a table's cache of decoded values.
type decodedValue struct {
	index entryIndex
	value Value
}

func newTable() *table {
	t := &table{paths: map[entryIndex][]Edge{}}
	t.entries.add(tableEntry{})
	return t
}

// addBlock unpacks a chunk, and adds it to the table as a block. The lock must be held.
func (t *table) addBlock(c *chunk, packed []byte) (*block, error) {
	data, err := c.unpack(packed)
	if err != nil {
		return nil, err
	}
	b := &block{chunk: c, index: uint32(len(t.blocks)), bytes: packed}
	t.blocks = append(t.blocks, b)
	t.keepUnpacked(b, data)
	return b, nil
}

// addEntry notes an entry whose body ends at some offset in a block. The lock must be held.
func (t *table) addEntry(b *block, kind entryType, body string, end int) entryIndex {
	e := tableEntry{block: b.index, offset: uint32(end - len(body)), size: uint32(len(body)), kind: kind}
	if kind == valueEntry && body != "" {
		e.valueKind = ValueKind(body[0])
	}
	t.entries.add(e)
	return entryIndex(t.entries.count - 1)
}

// keepUnpacked caches a block's unpacked data, and makes room by dropping that of the oldest blocks. A block that has been read since it
// was last passed over gets a second chance.
func (t *table) keepUnpacked(b *block, data string) {
	for t.unpackedBytes+len(data) > maxUnpacked && len(t.unpacked) > 0 {
		oldest := t.unpacked[0]
		t.unpacked = t.unpacked[1:]
		if oldest.wanted {
			oldest.wanted, t.unpacked = false, append(t.unpacked, oldest)
		} else {
			t.unpackedBytes, oldest.data = t.unpackedBytes-len(oldest.data), ""
		}
	}
	b.data, t.unpacked, t.unpackedBytes = data, append(t.unpacked, b), t.unpackedBytes+len(data)
}

// dataOf returns a block's unpacked bytes. The lock must be held.
func (t *table) dataOf(b *block) string {
	if b.data == "" {
		// These bytes have been unpacked before, so that cannot fail.
		data, _ := b.unpack(b.bytes)
		t.keepUnpacked(b, data)
	}
	b.wanted = true
	return b.data
}

// body returns an entry's bytes. The lock must be held.
func (t *table) body(index entryIndex) string {
	e := t.entries.at(int(index))
	if e.size == 0 {
		return ""
	}
	return t.dataOf(t.blocks[e.block])[e.offset:][:e.size]
}

// newAllowance resets and returns the limit on the memory for decoding one entry. The lock must be held.
func (t *table) newAllowance() *allowance {
	t.decoding.left = maxDecoded
	return &t.decoding
}

func (t *table) text(index entryIndex) string {
	if index == 0 {
		return ""
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.body(index)
}

func (t *table) valueKind(index entryIndex) ValueKind {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.entries.at(int(index)).valueKind
}

// mayContain is false only for a value that has a text nowhere within it. It decodes nothing.
func (t *table) mayContain(index entryIndex, text string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.entries.at(int(index)).refers || strings.Contains(t.body(index), text)
}

func (t *table) value(index entryIndex) Value {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.decodeValue(index)
}

// decodeValue returns an entry's value, from the cache if it can. A damaged entry gives an Unreadable value. The lock must be held.
func (t *table) decodeValue(index entryIndex) Value {
	if index == 0 {
		return Value{}
	}
	body := t.body(index)
	// Most values are a kind, a mask and a short text.
	if len(body) > 2 && body[0] < firstSharedKind && body[1] == hasText && body[2] < 0x80 && int(body[2]) == len(body)-3 {
		return Value{Kind: ValueKind(body[0]), Text: body[3:]}
	}
	if t.values == nil {
		t.values = new([decodedValues]decodedValue)
	}
	known := &t.values[index%decodedValues]
	if known.index == index {
		return known.value
	}
	d := valueDecoder{decoder: decoder{rest: body, allowance: t.newAllowance()}}
	if t.entries.at(int(index)).refers {
		d.shared = t.sharedValue
	}
	v := d.value()
	if d.failed {
		v = Value{Kind: Unreadable, Text: ErrDamaged.Error()}
	}
	if len(v.Items) > 0 && len(body) <= largestKept {
		*known = decodedValue{index, v}
	}
	return v
}

// path decodes an entry's edges, and caches them.
func (t *table) path(index entryIndex) []Edge {
	if index == 0 {
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	path, known := t.paths[index]
	if !known {
		d := decoder{rest: t.body(index), allowance: t.newAllowance()}
		if len(t.paths) == maxDecodedPaths {
			clear(t.paths)
		}
		path = slices.Clip(d.path())
		t.paths[index] = path
	}
	return path
}

// error decodes an entry's error. It returns nil for no entry, and a stand-in for a damaged one.
func (t *table) error(index entryIndex) *Error {
	if index == 0 {
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	d := decoder{rest: t.body(index), allowance: t.newAllowance()}
	if err := d.error(); !d.failed {
		return err
	}
	return &Error{Type: "unreadable", Message: ErrDamaged.Error()}
}
