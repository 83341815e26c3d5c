package trace

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A format1Writer writes the span records of one scenario in format 1. It shares each path, and each value that is a text.
type format1Writer struct {
	records, times  encoder
	keepsTimesApart bool
	id              SpanID
	time            time.Duration
	numbers         map[string]uint64
}

// segment returns the records so far. The next ones may refer to their shared values.
func (w *format1Writer) segment() []byte {
	segment := w.records
	if w.keepsTimesApart {
		segment = encoder{timesApart}
		segment.string(string(w.records))
		segment = append(segment, w.times...)
	}
	w.records, w.times, w.id, w.time = nil, nil, 0, 0
	return segment
}

func (w *format1Writer) number(content encoder) (number uint64, known bool) {
	if w.numbers == nil {
		w.numbers = map[string]uint64{}
	}
	if number, known = w.numbers[string(content)]; !known {
		// Numbers do not always rise.
		number = uint64(len(w.numbers)^1) + 1
		w.numbers[string(content)] = number
	}
	return number, known
}

func (w *format1Writer) value(e *encoder, v *Value) {
	if len(v.Items) > 0 {
		e.uint(uint64(v.Kind))
		e.uint(hasText | hasItems | hasType | hasMore | hasIdentity)
		e.string(v.Text)
		w.fields(e, v.Items)
		e.string(v.Type)
		e.int(int64(v.More))
		e.uint(v.Identity)
		return
	}
	var plain encoder
	if plain.value(v); v.Kind == String {
		number, known := w.number(plain)
		if known {
			e.uint(firstSharedKind + number)
			return
		}
		e.uint(firstSharedKind)
		e.uint(number)
	}
	*e = append(*e, plain...)
}

func (w *format1Writer) fields(e *encoder, fields []Field) {
	e.uint(uint64(len(fields)))
	for i := range fields {
		e.string(fields[i].Name)
		w.value(e, &fields[i].Value)
	}
}

func (w *format1Writer) moment(e *encoder, t time.Duration) {
	if w.keepsTimesApart {
		e = &w.times
	}
	e.int(int64(t - w.time))
	w.time = t
}

func (w *format1Writer) span(s *Span) {
	var e, path encoder
	e.uint((recordPayload<<1-1)&^(recordCall|recordPath|recordError|recordResult|recordSharedPath) |
		bitIf(recordError, s.Error != nil) | bitIf(recordResult, s.Result.Kind != Absent) | bitIf(recordSharedPath, s.Path != nil))
	e.int(int64(s.ID - w.id))
	w.id = s.ID
	e.string(string(s.Kind))
	e.uint(uint64(s.Process))
	e.uint(s.Thread)
	e.uint(uint64(s.Function))
	w.moment(&e, s.Start)
	e.int(int64(s.ID - s.Parent))
	e.int(int64(s.CallLine))
	w.fields(&e, s.Args)
	e.uint(uint64(s.Ending))
	if w.moment(&e, s.End); s.Result.Kind != Absent {
		w.value(&e, &s.Result)
	}
	if path.path(s.Path); s.Path != nil {
		number, known := w.number(append(encoder("path"), path...))
		if e.uint(number<<1 | bitIf(1, !known)); !known {
			e = append(e, path...)
		}
	}
	if e.string(s.Name); s.Error != nil {
		e.error(s.Error)
	}
	e.uint(uint64(len(s.Folded)))
	for _, fold := range s.Folded {
		e.uint(uint64(fold.Function))
		e.uint(fold.Calls)
	}
	w.fields(&e, s.Attributes)
	e.uint(uint64(len(s.Caught)))
	for i := range s.Caught {
		e.error(&s.Caught[i])
	}
	w.fields(&e, s.Changed)
	e.uint(uint64(len(s.Steps)))
	for _, step := range s.Steps {
		e.int(int64(step.Line))
		e.int(int64(step.Omitted))
		w.fields(&e, step.Locals)
	}
	w.fields(&e, s.Payload)
	w.records.string(string(e))
}

func randomFormat1File(t testing.TB, spans, spansOfAChunk int) ([]byte, []Span) {
	_, written := randomFile(t, spans)
	var w format1Writer
	chunks := [][]byte{chunkOf(catalogChunk, 0, []byte(`{"scenario":{"id":1}}`+"\n"))}
	for i := range written {
		written[i].Scenario, written[i].Links = 1, nil
		if w.span(&written[i]); (i+1)%spansOfAChunk == 0 {
			chunks = append(chunks, chunkOf(spanRecordChunk, 1, w.segment()))
			w.keepsTimesApart = !w.keepsTimesApart
		}
	}
	return fileOf(1, chunks...), written
}

func TestEveryFieldOfASpanInFormat1IsRead(t *testing.T) {
	// Small segments and large ones are held in different ways.
	for _, spansOfAChunk := range []int{5, 1000} {
		file, written := randomFormat1File(t, 2000, spansOfAChunk)
		spans, err := allSpans(read(t, file))
		require.NoError(t, err)
		require.Equal(t, written, spans)
	}
}

func TestASectionCanBeAddedToFormat1(t *testing.T) {
	file, written := randomFormat1File(t, 10, 5)
	path := filepath.Join(t.TempDir(), "old.rootline")
	require.NoError(t, os.WriteFile(path, file, 0o600))
	require.NoError(t, Append(path, Entry{Note: &Note{Text: "later"}}))
	r, err := Open(path)
	require.NoError(t, err)
	defer r.Close()
	spans, err := allSpans(r)
	require.NoError(t, err)
	assert.Equal(t, written, spans)
	assert.Equal(t, []Note{{Text: "later"}}, r.Notes)
}

func TestAReferenceInFormat1MustLeadToAPlainValue(t *testing.T) {
	for name, result := range map[string][]byte{
		"undefined":      {firstSharedKind + 1},
		"within another": {firstSharedKind, 1, byte(List), hasItems, 1, 0, firstSharedKind, 2, byte(Null), 0},
	} {
		var records encoder
		records.string(string(append([]byte{recordCall | recordResult, 2, 0, 0}, result...)))
		_, err := read(t, fileOf(1, chunkOf(spanRecordChunk, 1, records))).Tree(1)
		assert.ErrorIs(t, err, ErrDamaged, name)
	}
}

func FuzzFormat1(f *testing.F) {
	_, written := randomFile(f, 10)
	for i := range written {
		w := format1Writer{keepsTimesApart: i%2 == 0}
		w.span(&written[i])
		f.Add(w.segment())
	}
	f.Fuzz(func(t *testing.T, segment []byte) {
		if tree, err := read(t, fileOf(1, chunkOf(spanRecordChunk, 1, segment))).Tree(1); err == nil {
			requireConsistent(t, tree)
		}
	})
}
