package python

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/internal/testenv"
	"github.com/rootline/rootline/probes/batch"
	"github.com/rootline/rootline/probes/batch/batchtest"
	"github.com/rootline/rootline/trace"
)

// The members of enum reading in c/reader.h.
const (
	forCall = iota
	forEffect
)

// valueReader runs the probe's value reader in an interpreter, apart from the rest of the probe.
type valueReader struct{ interpreter, library string }

// encoded is what the reader makes of one object.
type encoded struct {
	Bytes       []byte
	Fingerprint uint64
	Partial     bool
}

func (e encoded) value() trace.Value { return batch.Rules(nil).ParseValue(e.Bytes) }

func buildValueReader(t *testing.T) valueReader {
	reader := valueReader{cmp.Or(os.Getenv("ROOTLINE_TEST_PYTHON"), "python3"), filepath.Join(t.TempDir(), "reader.so")}
	for _, program := range []string{"gcc", reader.interpreter} {
		_, err := exec.LookPath(program)
		testenv.Need(t, err)
	}
	output, err := exec.Command("gcc", "-shared", "-fPIC", "-fno-strict-aliasing", "-Wl,-Bsymbolic", "-o", reader.library,
		"testdata/reader.c", "c/reader.c", "c/scalars.c", "c/text.c", "c/types.c", "c/functions.c", "c/cpython.c",
		"../batch/c/stream.c", "../batch/c/mailbox.c").CombinedOutput()
	require.NoError(t, err, "%s", output)
	return reader
}

// read encodes the values of some Python expressions, all in one process.
func (r valueReader) read(t *testing.T, reading int, expressions ...string) []encoded {
	var input, problems strings.Builder
	for _, expression := range expressions {
		fmt.Fprintln(&input, reading, expression)
	}
	command := exec.Command(r.interpreter, "-I", "testdata/read_values.py", r.library)
	command.Stdin, command.Stderr = strings.NewReader(input.String()), &problems
	output, err := command.Output()
	require.NoError(t, err, problems.String())
	var all []encoded
	for line := range strings.Lines(string(output)) {
		var one encoded
		require.NoError(t, json.Unmarshal([]byte(line), &one))
		all = append(all, one)
	}
	require.Len(t, all, len(expressions))
	return all
}

// shapes has a Python expression for each shape in the shared vectors, with a place for the size.
var shapes = map[string]string{
	"text": "'a' * %d", "bytes": "b'a' * %d", "inner-text": "['a' * %d]", "list": "list(range(%d))", "map": "{i: i for i in range(%d)}",
	"nested": "nested(%d)", "fields": "fields(%d)", "linked": "linked(%d)",
}

// measure returns how much of a shape a value shows, and how much it says is left out.
func measure(vector batchtest.Value, v trace.Value) (shown, leftOut int) {
	switch vector.Shape {
	case "text", "bytes":
		return len(v.Text), v.More
	case "inner-text":
		return len(v.Items[0].Value.Text), v.Items[0].Value.More
	case "nested", "linked":
		for ; len(v.Items) > 0; v = v.Items[0].Value {
			shown++
		}
		// The levels that are left out are not counted.
		return shown, vector.Size - shown
	}
	return len(v.Items), v.More
}

func TestTheValueReader(t *testing.T) {
	reader := buildValueReader(t)

	t.Run("cuts values as the shared vectors say", func(t *testing.T) {
		vectors := batchtest.Values(t, batchtest.Python)
		var expressions []string
		for _, vector := range vectors {
			require.Contains(t, shapes, vector.Shape)
			expressions = append(expressions, fmt.Sprintf(shapes[vector.Shape], vector.Size))
		}
		for i, got := range reader.read(t, forCall, expressions...) {
			shown, leftOut := measure(vectors[i], got.value())
			assert.Equal(t, vectors[i].Shown, shown, expressions[i])
			assert.Equal(t, vectors[i].Size-vectors[i].Shown, leftOut, expressions[i])
			if shown < vectors[i].Size {
				assert.True(t, got.Partial, expressions[i])
			}
		}
	})

	t.Run("reads the values of an effect further", func(t *testing.T) {
		got := reader.read(t, forEffect, "'a' * 9999", "['a' * 9999]", "list(range(999))", "list(range(9))")
		assert.Len(t, got[0].value().Text, batch.PythonEffectText)
		assert.Len(t, got[1].value().Items[0].Value.Text, batch.PythonEffectInnerText)
		assert.Len(t, got[2].value().Items, batch.PythonEffectItems)
		assert.False(t, got[3].Partial)
	})

	t.Run("stops once a value has used its bytes", func(t *testing.T) {
		got := reader.read(t, forCall, "[[[['a' * 80] * 8] * 8] * 8] * 8")[0]
		assert.True(t, got.Partial)
		assert.InDelta(t, batch.PythonCallBytes, len(got.Bytes), batch.PythonCallBytes/8)
	})

	t.Run("runs no method of the program", func(t *testing.T) {
		assert.Equal(t, "[Hostile{field: 1}]", reader.read(t, forCall, "[Hostile()]")[0].value().String())
	})

	t.Run("gives equal fingerprints only to equal encodings", func(t *testing.T) {
		distinct := []string{
			"None", "False", "0", "0.0", "''", "b''", "[]", "()", "{}", "set()", "[0]", "[[]]", "[1, 2]", "[2, 1]", "(1, 2)", "{1: 2}", "{2: 1}",
			"[0] * 9", "[0] * 10", "Plain(a=1)", "Plain(b=1)", "Plain(a=2)", "2 ** 70", "-2 ** 70",
		}
		got := reader.read(t, forCall, append(distinct, distinct...)...)
		seen := map[uint64]string{}
		for i, expression := range distinct {
			assert.Equal(t, got[i], got[len(distinct)+i], expression)
			assert.Empty(t, seen[got[i].Fingerprint], expression)
			seen[got[i].Fingerprint] = expression
		}
	})
}
