package trace

import (
	"bytes"
	"encoding/hex"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// noise returns a text that does not pack to less than half.
func noise(seed byte, size int) Value {
	data := make([]byte, size/2)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return Text(hex.EncodeToString(data))
}

func TestAValueIsStoredOnceForAllScenariosAndProducers(t *testing.T) {
	const size, producers, spans = 20_000, 4, 500
	var file bytes.Buffer
	w, value := NewWriter(&file, Run{}), noise(1, size)
	var producing sync.WaitGroup
	for producer := range SpanID(producers) {
		producing.Go(func() {
			own := w.NewSpanWriter()
			for id := range SpanID(spans) {
				own.Span(&Span{ID: 1 + id*producers + producer, Scenario: ScenarioID(1 + id%50), Kind: Call, Result: value})
			}
			own.Flush()
		})
	}
	producing.Wait()
	require.NoError(t, w.Flush())
	assert.Less(t, file.Len(), size)

	tree := treeOf(t, read(t, file.Bytes()), 50)
	assert.Equal(t, producers*spans/50, tree.Len())
	for n := range tree.All() {
		require.Equal(t, value, n.Result())
	}
}

func TestTheWriterRemembersABoundedNumberOfValues(t *testing.T) {
	w := newTestWriter(new(bytes.Buffer), Run{})
	old, inUse := w.spans.Value(new(Text("old"))), w.spans.Value(new(Text("in use")))
	for n := range int64(3 * rememberedValues) {
		if w.spans.Value(new(Int(n))); n%1000 == 0 {
			require.Equal(t, inUse, w.spans.Value(new(Text("in use"))))
		}
	}
	assert.LessOrEqual(t, len(w.recentRefs)+len(w.olderRefs), 2*rememberedValues)
	assert.NotEqual(t, old, w.spans.Value(new(Text("old"))))
}

func TestValuesCanBeReadInAnyOrderAfterTheFileIsClosed(t *testing.T) {
	const size = 100 << 10
	path := filepath.Join(t.TempDir(), "large.rootline")
	var file bytes.Buffer
	w := newTestWriter(&file, Run{})
	text := func(id SpanID) string { return strings.Repeat(string(rune('a'+id%26)), size+int(id)) }
	for id := range SpanID(2 * maxUnpacked / size) {
		w.Span(&Span{ID: id + 1, Scenario: 1, Kind: Call, Result: Text(text(id + 1))})
	}
	require.NoError(t, w.Flush())
	require.NoError(t, os.WriteFile(path, file.Bytes(), 0o600))
	r, err := Open(path)
	require.NoError(t, err)
	tree := treeOf(t, r, 1)
	require.NoError(t, r.Close())

	for _, order := range rand.New(rand.NewPCG(1, 1)).Perm(tree.Len()) {
		require.True(t, tree.At(order).Result().Text == text(tree.At(order).ID()))
		require.LessOrEqual(t, tree.table.unpackedBytes, maxUnpacked)
	}
}

func TestARowMustReferToAnEntryOfTheRightType(t *testing.T) {
	path := entryOf(pathEntry, func(e *encoder) { e.path(nil) })
	for name, row := range map[string]Row{"no such entry": {Path: 2}, "a path as a value": {Args: []Slot{{Value: 1}}}} {
		_, err := read(t, fileOf(2, path, chunkOf(rowChunk, 1, callsOf(1, row)))).Tree(1)
		assert.ErrorIs(t, err, ErrDamaged, name)
	}
}

func unpackedFile(t *testing.T, file []byte) string {
	data, err := unpacker().DecodeAll(file, make([]byte, 0, maxChunk))
	require.NoError(t, err)
	return string(data)
}

func TestACopyKeepsJustTheValuesThatItOrItsSequelNeeds(t *testing.T) {
	var file bytes.Buffer
	w := newTestWriter(&file, Run{})
	shared, own := noise(0, 40), func(scenario ScenarioID, i int) Value {
		return Text(noise(byte(scenario), 40).Text + Int(int64(i)).Text)
	}
	var id SpanID
	write := func(scenario ScenarioID, count int) {
		w.Add(Entry{Scenario: &Scenario{ID: scenario}})
		for i := range count {
			id++
			w.Span(&Span{ID: id, Scenario: scenario, Kind: Call, Args: []Field{{"shared", shared}}, Result: own(scenario, i), Path: []Edge{{To: 1}}})
		}
	}
	// The gaps between what stays are both short and long, and the last fills whole chunks.
	for scenario, count := range []int{3, 3, 10, 3, 2 * longestHole, 20_000} {
		write(ScenarioID(scenario+1), count)
	}
	keepFrom := w.NewGeneration()
	early := w.spans.Value(new(own(7, 0)))
	require.NoError(t, w.Flush())
	head := file.Len()
	write(7, 2)
	require.NoError(t, w.Flush())
	require.Equal(t, keepFrom, early)

	var copied bytes.Buffer
	fate := func(id ScenarioID) Fate { return []Fate{Whole, Gone}[id%2] }
	require.NoError(t, read(t, file.Bytes()[:head]).Copy(&copied, fate, keepFrom))
	copied.Write(file.Bytes()[head:])
	assert.True(t, slices.EqualFunc(spansOf(t, read(t, file.Bytes()), 2, 4, 6, 7), spansOf(t, read(t, copied.Bytes()), 2, 4, 6, 7),
		func(a, b Span) bool { return assert.Equal(t, a, b) }))
	for _, gone := range []ScenarioID{1, 3, 5} {
		require.Contains(t, unpackedFile(t, file.Bytes()), own(gone, 0).Text)
		assert.False(t, strings.Contains(unpackedFile(t, copied.Bytes()), own(gone, 0).Text))
	}
}

func TestAScenarioWeighsAsMuchAsItsValues(t *testing.T) {
	var file bytes.Buffer
	w := newTestWriter(&file, Run{})
	for scenario, size := range []int{100_000, 300_000} {
		w.Span(&Span{ID: SpanID(scenario + 1), Scenario: ScenarioID(scenario + 1), Kind: Call, Result: noise(byte(scenario), size)})
	}
	require.NoError(t, w.Flush())
	r := read(t, file.Bytes())
	assert.InEpsilon(t, file.Len()/4, r.Weight(1), 0.02)
	assert.InEpsilon(t, file.Len()/4*3, r.Weight(2), 0.02)
}
