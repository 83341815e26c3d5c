package trace

import (
	"bytes"
	"encoding/binary"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// fill sets every field of a value at random, so that a field which the encoding forgets fails a test.
func fill(random *rand.Rand, v reflect.Value, depth int) {
	switch v.Kind() {
	case reflect.String:
		v.SetString([]string{"", "a", "text", "\xff\x00é"}[random.IntN(4)])
	case reflect.Bool:
		v.SetBool(random.IntN(2) == 0)
	case reflect.Int, reflect.Int32, reflect.Int64:
		v.SetInt(random.Int64N(1<<20) - 1<<10)
	case reflect.Uint8, reflect.Uint32, reflect.Uint64:
		v.SetUint(1 + random.Uint64N(4))
	case reflect.Struct:
		for i := range v.NumField() {
			fill(random, v.Field(i), depth)
		}
	case reflect.Pointer:
		if depth > 0 && random.IntN(2) == 0 {
			v.Set(reflect.New(v.Type().Elem()))
			fill(random, v.Elem(), depth-1)
		}
	case reflect.Slice:
		for n := random.IntN(depth + 1); n > 0; n-- {
			v.Set(reflect.Append(v, reflect.Zero(v.Type().Elem())))
			fill(random, v.Index(v.Len()-1), depth-1)
		}
	default:
		panic(v.Kind())
	}
}

// A testWriter writes spans and the rest of a recording through one value.
type testWriter struct {
	*Writer
	spans *SpanWriter
}

func newTestWriter(file io.Writer, run Run) testWriter {
	w := NewWriter(file, run)
	return testWriter{w, w.NewSpanWriter()}
}

func (w testWriter) Span(s *Span) { w.spans.Span(s) }

func (w testWriter) Flush() error {
	w.spans.Flush()
	return w.Writer.Flush()
}

func treeOf(t testing.TB, r *Recording, scenario ScenarioID) *Tree {
	t.Helper()
	tree, err := r.Tree(scenario)
	require.NoError(t, err)
	return tree
}

func spansOf(t testing.TB, r *Recording, scenarios ...ScenarioID) (spans []Span) {
	t.Helper()
	for _, id := range scenarios {
		for n := range treeOf(t, r, id).All() {
			spans = append(spans, *n.Span())
		}
	}
	return spans
}

func read(t testing.TB, file []byte) *Recording {
	t.Helper()
	r, err := Read(bytes.NewReader(file), int64(len(file)))
	require.NoError(t, err)
	return r
}

// randomFile returns a recording of three scenarios, with a chunk for every few spans.
func randomFile(t testing.TB, spans int) ([]byte, []Span) {
	random := rand.New(rand.NewPCG(1, 2))
	var file bytes.Buffer
	w := newTestWriter(&file, Run{Command: []string{"go", "test"}})
	for id := range ScenarioID(3) {
		w.Add(Entry{Scenario: &Scenario{ID: id + 1}})
	}
	written := make([]Span, spans)
	for i := range written {
		s := &written[i]
		fill(random, reflect.ValueOf(s).Elem(), 3)
		s.ID, s.Parent, s.Scenario, s.Kind = SpanID(i+1), SpanID(random.IntN(i+1)), ScenarioID(1+i%3), Call
		if w.Span(s); random.IntN(5) == 0 {
			require.NoError(t, w.Flush())
		}
	}
	require.NoError(t, w.Flush())
	w.Add(Entry{Exit: &Exit{Code: 1}})
	require.NoError(t, w.Flush())
	return file.Bytes(), written
}

func allSpans(r *Recording) ([]Span, error) {
	var spans []Span
	for _, s := range r.Scenarios {
		tree, err := r.Tree(s.ID)
		if err != nil {
			return nil, err
		}
		for n := range tree.All() {
			spans = append(spans, *n.Span())
		}
	}
	slices.SortFunc(spans, func(a, b Span) int { return int(a.ID) - int(b.ID) })
	return spans, nil
}

func TestEveryFieldOfASpanSurvives(t *testing.T) {
	file, written := randomFile(t, 500)
	r := read(t, file)
	spans, err := allSpans(r)
	require.NoError(t, err)
	assert.Equal(t, written, spans)
	assert.Equal(t, []string{"go", "test"}, r.Run.Command)
	assert.Equal(t, &Exit{Code: 1}, r.Exit)
}

func TestAFileCutAtAnyByteOpensUpToItsLastWholeChunk(t *testing.T) {
	file, written := randomFile(t, 20)
	most := 0
	for size := signatureSize; size < len(file); size++ {
		r := read(t, file[:size])
		require.NoError(t, r.Damage)
		require.Nil(t, r.Exit)
		spans, err := allSpans(r)
		require.NoError(t, err)
		require.GreaterOrEqual(t, len(spans), most)
		if most = len(spans); most > 0 {
			require.Equal(t, written[:most], spans)
		}
	}
	assert.Equal(t, len(written), most)
}

func TestAChangedByteIsNoticedOrHarmless(t *testing.T) {
	file, written := randomFile(t, 10)
	for at := signatureSize; at < len(file); at++ {
		damaged := slices.Clone(file)
		damaged[at] ^= 0x21
		r := read(t, damaged)
		if spans, err := allSpans(r); err == nil && r.Damage == nil && r.Exit != nil {
			require.Equal(t, written, spans, "byte %d", at)
		}
	}
}

func TestWhatIsNoRecordingIsRefused(t *testing.T) {
	file, _ := randomFile(t, 1)
	for _, content := range []string{"", "{}", strings.Repeat("text ", 20), string(file[:signatureSize-1])} {
		_, err := Read(strings.NewReader(content), int64(len(content)))
		assert.ErrorIs(t, err, ErrNotRecording)
	}
	binary.LittleEndian.PutUint32(file[len(signature):], FormatVersion+1)
	_, err := Read(bytes.NewReader(file), int64(len(file)))
	assert.ErrorIs(t, err, ErrTooNew)
}

func TestAChunkThatInflatesBeyondItsLabelIsRefused(t *testing.T) {
	packed := packer().EncodeAll(make([]byte, 2*maxChunk), nil)
	for _, claimed := range []int{100, 2 * maxChunk} {
		file := binary.LittleEndian.AppendUint32([]byte(signature), FormatVersion)
		file = label{catalogChunk, len(packed), []segment{{size: claimed}}}.append(file)
		assert.ErrorIs(t, read(t, append(file, packed...)).Damage, ErrDamaged)
	}
}

func TestARecordingIsAZstdStream(t *testing.T) {
	file, _ := randomFile(t, 10)
	stream, err := zstd.NewReader(bytes.NewReader(file))
	require.NoError(t, err)
	defer stream.Close()
	content, err := io.ReadAll(stream)
	require.NoError(t, err)
	assert.True(t, bytes.HasPrefix(content, []byte(`{"run":`)))
}

type countingReader struct {
	io.ReaderAt
	bytes int
}

func (c *countingReader) ReadAt(p []byte, offset int64) (int, error) {
	c.bytes += len(p)
	return c.ReaderAt.ReadAt(p, offset)
}

func TestAScenarioIsReadWithoutTheOthers(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	var file bytes.Buffer
	w := newTestWriter(&file, Run{})
	for id := range SpanID(200_000) {
		w.Span(&Span{ID: id + 1, Scenario: ScenarioID(1 + id/1000), Kind: Call, Result: Int(random.Int64())})
	}
	require.NoError(t, w.Flush())

	counter := &countingReader{ReaderAt: bytes.NewReader(file.Bytes())}
	r, err := Read(counter, int64(file.Len()))
	require.NoError(t, err)
	tree, err := r.Tree(150)
	require.NoError(t, err)
	assert.Equal(t, 1000, tree.Len())
	assert.Less(t, counter.bytes, file.Len()/10)
}

func TestNeighboursThatLieInSeveralChunksUnpackEachOnce(t *testing.T) {
	var file bytes.Buffer
	w := newTestWriter(&file, Run{})
	for _, record := range []Span{{Kind: Call}, {Ending: Returned}, {Name: "late"}} {
		for id := range SpanID(100) {
			record.ID, record.Scenario = id+1, ScenarioID(id+1)
			w.Span(&record)
		}
		require.NoError(t, w.Flush())
	}
	counter := &countingReader{ReaderAt: bytes.NewReader(file.Bytes())}
	r, err := Read(counter, int64(file.Len()))
	require.NoError(t, err)
	counter.bytes = 0
	for id := range ScenarioID(100) {
		tree, err := r.Tree(id + 1)
		require.NoError(t, err)
		require.Equal(t, "late", tree.At(0).Name())
	}
	assert.Less(t, counter.bytes, file.Len())
}

func TestWhatIsLearnedLate(t *testing.T) {
	var file bytes.Buffer
	w := newTestWriter(&file, Run{})
	w.Add(Entry{Scenario: &Scenario{ID: 1, Kind: Request}})
	w.Add(Entry{Scenario: &Scenario{ID: 2, Kind: Test, Outcome: Unfinished}})
	w.Span(&Span{ID: 1, Scenario: 1, Kind: HTTPIn, Start: 20, Args: []Field{{"query", Text("a")}}})
	w.Span(&Span{ID: 2, Scenario: 2, Kind: HTTPOut, Start: 10})
	w.Coverage(1, &Coverage{Function: 7, Calls: 2, Path: []Edge{{To: 5}, {To: 6}}})
	require.NoError(t, w.Flush())
	w.Span(&Span{ID: 1, Scenario: 1, Parent: 2, Ending: Returned, End: 30, Args: []Field{{"body", Text("b")}}})
	w.Coverage(2, &Coverage{Function: 7, Calls: 3, Folded: 1, Muted: true, Path: []Edge{{To: 5}}})
	w.Add(Entry{Scenario: &Scenario{ID: 1, Into: 2}})
	w.Add(Entry{Scenario: &Scenario{ID: 2, Kind: Test, Outcome: Passed}})
	require.NoError(t, w.Flush())

	r := read(t, file.Bytes())
	assert.Equal(t, []*Scenario{{ID: 2, Kind: Test, Outcome: Passed}}, r.Scenarios)
	tree, err := r.Tree(2)
	require.NoError(t, err)
	require.Equal(t, 2, tree.At(0).Size())
	assert.Equal(t, Running, tree.At(0).Ending())
	assert.Equal(t, Span{
		ID: 1, Parent: 2, Scenario: 2, Kind: HTTPIn, Start: 20, End: 30, Ending: Returned, Args: []Field{{"query", Text("a")}, {"body", Text("b")}},
	}, *tree.At(1).Span())
	coverage, err := r.Coverage(2)
	require.NoError(t, err)
	assert.Equal(t, []Coverage{{7, 5, 1, true, []Edge{{To: 5}, {To: 6}}}}, coverage)
}

func TestWhatALaterVersionAddsIsSkipped(t *testing.T) {
	var values, rows, segment encoder
	values.entry(valueEntry, []byte{byte(Number), hasText | hasExtension, 1, '7', 3, 'n', 'e', 'w'})
	values.entry(errorEntry+1, []byte("a new type of entry"))
	rows.uint(rowBegins | rowKind | rowResults | firstUnknownPart | 1<<40)
	rows.string("queue")
	rows = append(rows, 0, 1<<slotFlagBits, 1<<1)
	rows.string("a new part")
	rows.string("another")
	segment.string(string(rows))
	r := read(t, fileOf(FormatVersion,
		chunkOf(catalogChunk, 0, []byte(`{"novelty":{}}`+"\n"+`{"scenario":{"id":1,"novelty":2}}`+"\n")),
		runOf(1, 2, values), chunkOf(rowChunk, 1, append(segment, 0)), chunkOf(99, 1, []byte("a new kind of chunk")),
	))
	require.NoError(t, r.Damage)
	assert.Equal(t, []Span{{ID: 1, Scenario: 1, Kind: "queue", Result: Int(7)}}, spansOf(t, r, 1))
}

func TestSpansThatAreTheirOwnAncestorsAreDamage(t *testing.T) {
	var file bytes.Buffer
	w := newTestWriter(&file, Run{})
	w.Span(&Span{ID: 1, Parent: 2, Scenario: 1, Kind: Call})
	w.Span(&Span{ID: 2, Parent: 1, Scenario: 1, Kind: Call})
	require.NoError(t, w.Flush())
	_, err := read(t, file.Bytes()).Tree(1)
	assert.ErrorIs(t, err, ErrDamaged)
}

func TestASectionCanBeAddedLater(t *testing.T) {
	file, written := randomFile(t, 10)
	path := filepath.Join(t.TempDir(), "cut.rootline")
	require.NoError(t, os.WriteFile(path, file[:len(file)-3], 0o600))
	section := Section{Name: "experiments", Data: []byte(`[1,2]`)}
	require.NoError(t, Append(path, Entry{Section: &section}, Entry{Note: &Note{Time: time.Second}}))

	r, err := Open(path)
	require.NoError(t, err)
	defer r.Close()
	assert.Equal(t, []Section{section}, r.Sections)
	assert.Len(t, r.Notes, 1)
	spans, err := allSpans(r)
	require.NoError(t, err)
	assert.Equal(t, written, spans)
}

// The checksums keep a fuzzer from reaching rows and values through a whole file.
func FuzzRowsAndValues(f *testing.F) {
	_, written := randomFile(f, 10)
	for i := range written {
		w := newTestWriter(io.Discard, Run{})
		w.Span(&written[i])
		f.Add([]byte(w.spans.current.appendSegment(nil)), []byte(w.values.data), uint8(w.lastRef))
	}
	f.Fuzz(func(t *testing.T, rows, values []byte, entries uint8) {
		r := read(t, fileOf(FormatVersion, runOf(1, int(entries), values), chunkOf(rowChunk, 1, rows)))
		if tree, err := r.Tree(1); err == nil {
			requireConsistent(t, tree)
		}
	})
}
