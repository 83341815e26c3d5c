package batch

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/trace"
)

// quoting stands for the rules that word an error, some of which quote a part.
var quoting Rules = func(_, _ string, v trace.Value) trace.Value { return trace.Text(strconv.Quote(v.Text)) }

func pastTheLimits() map[string][]byte {
	quotes := slices.Concat([]byte{byte(tagText), byte(trace.String)}, binary.AppendUvarint(nil, 1000), bytes.Repeat([]byte{'"'}, 1000), []byte{0})
	around := func(times int, before ...byte) []byte {
		closings := bytes.Count(before, []byte{byte(tagJoin)}) + bytes.Count(before, []byte{byte(tagOpen)})
		return slices.Concat(bytes.Repeat(before, times), quotes, make([]byte, 2*times*closings))
	}
	shown := bytes.Repeat([]byte{byte(tagShown), 0, 0}, maxRules)
	return map[string][]byte{
		"a kind that refers to a value": {byte(tagText), 65, 0, 0},
		"deep lists":                    around(10_000, byte(tagOpen), byte(trace.Tuple), 0),
		"quotes within joins":           around(12, byte(tagJoin), byte(tagOpen), byte(trace.Tuple), 0),
		"quotes within rules":           around(maxNesting, append(shown, byte(tagJoin))...),
		"a long number":                 slices.Concat([]byte{byte(tagDigits), 0, 0, 10}, binary.AppendUvarint(nil, 60_000), []byte(strings.Repeat("\x01", 60_000))),
	}
}

func TestAValuePastTheLimitsIsUnreadable(t *testing.T) {
	for name, data := range pastTheLimits() {
		assert.Equal(t, trace.Unreadable, quoting.ParseValue(data).Kind, name)
	}
}

func FuzzValue(f *testing.F) {
	all := vectors(f)
	for i, v := range all {
		f.Add(all[max(i-1, 0)].bytes, v.bytes)
	}
	for _, data := range pastTheLimits() {
		f.Add(data, data[:len(data)/2])
	}
	f.Fuzz(func(t *testing.T, old, now []byte) {
		thrown := quoting.ParseThrown(now, func(_ int, frame trace.Frame) trace.Frame { return frame })
		require.Len(t, thrown.Functions, len(thrown.Stack))

		// Whatever is made of the bytes, a recording can hold it.
		span := trace.Span{ID: 1, Scenario: 1, Kind: trace.Call, Error: &thrown.Error, Args: []trace.Field{
			{Value: quoting.ParseValue(old)}, {Value: quoting.ParseValue(now)},
		}}
		var file bytes.Buffer
		w := trace.NewWriter(&file, trace.Run{})
		spans := w.NewSpanWriter()
		spans.Span(&span)
		spans.Flush()
		require.NoError(t, w.Flush())
		recording, err := trace.Read(bytes.NewReader(file.Bytes()), int64(file.Len()))
		require.NoError(t, err)
		tree, err := recording.Tree(1)
		require.NoError(t, err)
		require.Equal(t, &span, tree.At(0).Span())
	})
}
