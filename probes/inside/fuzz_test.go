package inside

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"math"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/collector"
	"github.com/rootline/rootline/internal/project"
	"github.com/rootline/rootline/probes"
	"github.com/rootline/rootline/probes/batch"
	"github.com/rootline/rootline/symbolize/govalue"
	"github.com/rootline/rootline/trace"
)

// A babbler writes records that are well formed, and in an order that no probe would have.
type babbler struct {
	*rand.Rand
	data   []byte
	values [][]byte
	// calls says which slots hold an open one, since any other return ends the reading.
	calls [slots + 1]bool
}

const slots, functions = 6, 3

// record writes one whose first parts are given.
func (b *babbler) record(kind batch.Kind, given ...any) {
	b.data = binary.AppendUvarint(append(b.data, byte(kind)), b.Uint64N(1000))
	for i, code := range batch.Layouts[kind].Codes {
		part := b.part(code)
		if i < len(given) {
			part = given[i]
		}
		switch part := part.(type) {
		case string:
			b.data = append(binary.AppendUvarint(b.data, uint64(len(part))), part...)
		case int:
			b.data = binary.AppendUvarint(b.data, uint64(part))
		case []byte:
			b.data = append(b.data, part...)
		}
	}
}

func (b *babbler) part(code rune) any {
	value := []byte{byte(b.IntN(len(b.values) + 1)), 0}
	switch code {
	case 'p':
		return b.IntN(slots + 1)
	case 's':
		texts := []string{"", "passed", "failed", "sql", "http_in", "http_out", "call", "GET /a", "10.0.0.1:80", "[::1]:80", "COMMIT", "\x07"}
		return texts[b.IntN(len(texts))]
	case 'l':
		return append([]byte{1}, value...)
	case 'u', 'i':
		return []int{0, 1, 2, 3, 9, math.MaxInt32, math.MaxInt64, -1}[b.IntN(8)]
	}
	return value
}

func (b *babbler) babble(records int) []byte {
	for number := range functions {
		b.record(batch.Function, number, "f", "f", "", "", 1, 2, b.IntN(8), "a b -> x y", "one\ntwo")
	}
	for i, value := range b.values {
		b.record(batch.Value, []byte{byte(i + 1), 0}, string(value))
	}
	for slot := 1; slot <= slots; slot++ {
		b.record(batch.Test, slot)
	}
	for range records {
		switch kind, slot := batch.Kind(b.IntN(len(batch.Layouts))), 1+b.IntN(slots); kind {
		case batch.End, batch.Function, batch.Value, batch.Gap, batch.Call, batch.Results, batch.Return:
			if !b.calls[slot] {
				b.record(batch.Call, slot, b.part('p'), b.part('u'), b.IntN(functions))
				b.calls[slot] = true
			} else if kind == batch.Results {
				b.record(kind, slot)
			} else {
				b.record(batch.Return, slot, b.IntN(int(trace.Unseen)+1))
				b.calls[slot] = false
			}
		case batch.Effect, batch.Serve, batch.Skip, batch.Test, batch.Case:
			b.record(kind, slot)
			b.calls[slot] = false
		case batch.Edge, batch.Lines:
			b.record(kind, b.IntN(functions))
		case batch.Local:
			b.record(kind, slot, b.IntN(4))
		default:
			b.record(kind)
		}
	}
	return b.data
}

// take has the collector make a recording of a region's bytes.
func take(t testing.TB, records []byte) *trace.Recording {
	var file bytes.Buffer
	sink := collector.New(&file, trace.Run{Budget: 2}, nil)
	zoom, err := probes.ParseZoom([]string{"f"})
	require.NoError(t, err)
	r := &Receiver{told: map[trace.Note]bool{}, parseValue: batch.Rules(govalue.Finish).ParseValue, dialect: Dialect{Rules: govalue.Finish}, session: probes.Session{
		Start: time.Now(), Scope: &project.Scope{Project: &project.Project{Root: "/nowhere"}}, Sink: sink, Zoom: zoom,
	}}
	f := &stream{region: make(batch.Region, batch.RegionSize)}
	f.limit = uint64(copy(f.region.From(0), records))
	p := newProcess(r, f, "spool", 1, nil)
	for p.readRecords(); p.paused; {
		p.resume()
	}
	p.exit()
	require.NoError(t, sink.Close(trace.Exit{}))
	recording, err := trace.Read(bytes.NewReader(file.Bytes()), int64(file.Len()))
	require.NoError(t, err)
	return recording
}

func FuzzBatch(f *testing.F) {
	vectors, err := os.ReadFile("../batch/testdata/vectors.txt")
	require.NoError(f, err)
	var values [][]byte
	for line := range strings.Lines(string(vectors)) {
		if columns := strings.Split(line, " | "); columns[0] == "value" || columns[0] == "error" {
			value, err := hex.DecodeString(columns[2])
			require.NoError(f, err)
			values = append(values, value)
		}
	}
	for seed := range uint64(100) {
		records := (&babbler{Rand: rand.New(rand.NewPCG(seed, 0)), values: values}).babble(300)
		if f.Add(records); seed == 0 {
			for _, note := range take(f, records).Notes {
				require.NotContains(f, note.Text, batch.ErrMalformed.Error(), "a seed is read to its end")
			}
		}
	}
	f.Fuzz(func(t *testing.T, records []byte) {
		recording := take(t, records)
		require.NoError(t, recording.Damage)
		for _, s := range recording.Scenarios {
			_, err := recording.Tree(s.ID)
			require.NoError(t, err)
		}
	})
}
