package trace

import (
	"bytes"
	"encoding/binary"
	"errors"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func fileOf(version uint32, chunks ...[]byte) []byte {
	return slices.Concat(binary.LittleEndian.AppendUint32([]byte(signature), version), slices.Concat(chunks...))
}

func labelled(kind chunkKind, s segment, data []byte) []byte {
	packed := packer().EncodeAll(data, nil)
	s.size = len(data)
	return append(label{kind, len(packed), []segment{s}}.append(nil), packed...)
}

func chunkOf(kind chunkKind, scenario ScenarioID, data []byte) []byte {
	return labelled(kind, segment{key: uint64(scenario)}, data)
}

func runOf(first Ref, count int, entries []byte) []byte {
	return labelled(valueChunk, segment{key: uint64(first), count: count}, entries)
}

// callsOf returns a segment of calls that begin at one moment, each with the same part.
func callsOf(count int, first Row) []byte {
	var e rowEncoder
	for id := range SpanID(count) {
		first.ID, first.Kind = id+1, Call
		e.row(&first)
	}
	return e.appendSegment(nil)
}

func entryOf(kind entryType, encode func(*encoder)) []byte {
	var body, entry encoder
	encode(&body)
	entry.entry(kind, body)
	return runOf(1, 1, entry)
}

func TestASmallFileThatInflatesIsRefusedWithinACap(t *testing.T) {
	const most = 1 << 20
	line := func(text string) []byte { return chunkOf(catalogChunk, 0, []byte(text)) }
	large := Text(strings.Repeat("x", most))
	largeValue := entryOf(valueEntry, func(e *encoder) { e.value(&large) })
	longPath := entryOf(pathEntry, func(e *encoder) { e.path(make([]Edge, most/4)) })
	var scenarios, runs []byte
	var firstOfEachRun []Slot
	for id := range ScenarioID(100) {
		scenarios = append(scenarios, chunkOf(rowChunk, id+1, callsOf(30_000, Row{Ending: Returned}))...)
	}
	for i := range Ref(20) {
		runs = append(runs, runOf(1+i*most, most, bytes.Repeat([]byte{byte(valueEntry)}, most))...)
		firstOfEachRun = append(firstOfEachRun, Slot{Value: 1 + i*most})
	}
	// A record of format 1 for a call whose ID is one more than the last, and one with three million empty arguments.
	call := []byte{4, recordCall, 2, 0, 0}
	wide := append(binary.AppendUvarint([]byte{recordCall | recordArgs, 2, 0, 0}, 3*most), make([]byte, 9*most)...)
	var references format1Writer
	references.span(&Span{ID: 1, Kind: Call, Args: slices.Repeat([]Field{{Value: large}}, 10_000)})

	for name, file := range map[string][]byte{
		"one line of many objects":  fileOf(2, line(`{"scenario":{"id":1,"failures":[`+strings.Repeat("{},", 5*most)+"{}]}}\n")),
		"many chunks of notes":      fileOf(2, bytes.Repeat(line(`{"note":{"text":"`+strings.Repeat("x", 8*most)+`"}}`+"\n"), 500)),
		"one chunk of rows":         fileOf(2, chunkOf(rowChunk, 1, callsOf(3*most, Row{Ending: Returned}))),
		"many chunks of rows":       fileOf(2, bytes.Repeat(chunkOf(rowChunk, 1, callsOf(50_000, Row{Ending: Returned})), 5000)),
		"many scenarios":            fileOf(2, scenarios),
		"one row of many slots":     fileOf(2, chunkOf(rowChunk, 1, callsOf(1, Row{Args: make([]Slot, 3*most)}))),
		"a value in many slots":     fileOf(2, largeValue, chunkOf(rowChunk, 1, callsOf(10_000, Row{Args: []Slot{{Value: 1}}}))),
		"a path in many rows":       fileOf(2, longPath, chunkOf(rowChunk, 1, callsOf(1000, Row{Path: 1}))),
		"many empty entries":        fileOf(2, runs, chunkOf(rowChunk, 1, callsOf(1, Row{Args: firstOfEachRun}))),
		"coverage":                  fileOf(2, bytes.Repeat(chunkOf(coverageChunk, 1, bytes.Repeat([]byte{5, 1, 1, 0, 0, 0}, most)), 500)),
		"format 1, many spans":      fileOf(1, chunkOf(spanRecordChunk, 1, bytes.Repeat(call, 3*most))),
		"format 1, many arguments":  fileOf(1, chunkOf(spanRecordChunk, 1, append(binary.AppendUvarint(nil, uint64(len(wide))), wide...))),
		"format 1, many references": fileOf(1, chunkOf(spanRecordChunk, 1, references.segment())),
	} {
		require.Less(t, len(file), most, name)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		r, err := Read(bytes.NewReader(file), int64(len(file)))
		for id := ScenarioID(1); id <= 100 && err == nil; id++ {
			_, ofSpans := r.Tree(id)
			_, ofCoverage := r.Coverage(id)
			err = errors.Join(ofSpans, ofCoverage)
		}
		runtime.ReadMemStats(&after)
		assert.ErrorIs(t, err, ErrInflates, name)
		// This counts garbage too, so it is above any peak.
		assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(5*freeAllowance), name)
	}
}

func TestAValueThatWouldInflateIsUnreadable(t *testing.T) {
	const items = 3 << 20
	wide := entryOf(valueEntry, func(e *encoder) {
		*e = append(binary.AppendUvarint([]byte{byte(List), hasItems}, items), make([]byte, 3*items)...)
	})
	r := read(t, fileOf(2, wide, chunkOf(rowChunk, 1, callsOf(1, Row{Results: []Slot{{Value: 1}}}))))
	assert.Equal(t, Unreadable, treeOf(t, r, 1).At(0).Result().Kind)
}

func TestAScenarioCanBeReadAnyNumberOfTimes(t *testing.T) {
	text := entryOf(valueEntry, func(e *encoder) { e.value(new(Text(strings.Repeat("x", 1<<10)))) })
	r := read(t, fileOf(2, text, chunkOf(rowChunk, 1, callsOf(1, Row{Args: slices.Repeat([]Slot{{Value: 1}}, 50_000)}))))
	for range 4 {
		_, err := r.Tree(1)
		require.NoError(t, err)
	}
	assert.Greater(t, r.overdrafts.total, int64(freeAllowance/3))
}

func TestScenariosLeadInNoCircle(t *testing.T) {
	var file bytes.Buffer
	w := newTestWriter(&file, Run{})
	for _, s := range []Scenario{
		{ID: 0, Into: 1}, {ID: 1, Parent: 2, Sample: true}, {ID: 2, Parent: 1, Sample: true}, {ID: 3, Into: 4}, {ID: 4, Into: 5}, {ID: 5, Into: 3},
	} {
		w.Add(Entry{Scenario: &s})
		w.Span(&Span{ID: SpanID(s.ID), Scenario: s.ID, Kind: Call})
	}
	require.NoError(t, w.Flush())
	r := read(t, file.Bytes())
	assert.Equal(t, []*Scenario{{ID: 1, Sample: true}, {ID: 2, Parent: 1, Sample: true}}, r.Samples)
	require.Equal(t, []*Scenario{{ID: 5}}, r.Scenarios)
	tree, err := r.Tree(5)
	require.NoError(t, err)
	assert.Equal(t, 3, tree.Len())
}
