package batch

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/internal/testenv"
	"github.com/rootline/rootline/trace"
)

var plain Rules

type vector struct {
	sort, steps, means string
	bytes              []byte
}

func vectors(t testing.TB) (all []vector) {
	text, err := os.ReadFile("testdata/vectors.txt")
	require.NoError(t, err)
	for line := range strings.Lines(string(text)) {
		if columns := strings.Split(strings.TrimSuffix(line, "\n"), " | "); !strings.HasPrefix(line, "#") {
			data, err := hex.DecodeString(columns[2])
			require.NoError(t, err)
			all = append(all, vector{columns[0], columns[1], columns[3], data})
		}
	}
	require.NotEmpty(t, all)
	return all
}

func TestTheCEncoderWritesTheVectors(t *testing.T) {
	_, err := exec.LookPath("gcc")
	testenv.Need(t, err)
	encoder := filepath.Join(t.TempDir(), "encode")
	output, err := exec.Command("gcc", "-fno-strict-aliasing", "testdata/encode.c", "c/stream.c", "c/mailbox.c", "-o", encoder).CombinedOutput()
	require.NoError(t, err, "%s", output)
	for _, v := range vectors(t) {
		written, err := exec.Command(encoder, strings.Fields(strings.ReplaceAll(v.steps, ",", ""))...).Output()
		require.NoError(t, err)
		assert.Equal(t, hex.EncodeToString(v.bytes), string(written), v.steps)
	}
}

func TestTheJavaEncoderWritesTheVectors(t *testing.T) {
	const jar = "../jvm/built/rootline-agent.jar"
	_, err := os.Stat(jar)
	testenv.Need(t, err)
	classes := t.TempDir()
	output, err := exec.Command("javac", "-cp", jar, "-d", classes, "testdata/Encode.java").CombinedOutput()
	require.NoError(t, err, "%s", output)
	var steps, want []string
	for _, v := range vectors(t) {
		words := strings.Fields(strings.ReplaceAll(v.steps, ",", ""))
		steps, want = append(steps, strings.Join(words, " ")), append(want, hex.EncodeToString(v.bytes))
	}
	encoder := exec.Command("java", "-cp", classes+":"+jar, "Encode")
	encoder.Stdin = strings.NewReader(strings.Join(steps, "\n"))
	written, err := encoder.Output()
	require.NoError(t, err)
	assert.Equal(t, want, strings.Fields(string(written)))
}

func describeRecord(r *Reader) string {
	layout := Layouts[r.Byte()]
	text := fmt.Sprintf("%s +%d", layout.Name, r.Uint())
	for i, name := range strings.Fields(layout.Parts) {
		var part any
		switch layout.Codes[i] {
		case 'u', 'p':
			part = r.Uint()
		case 'i':
			part = r.Int()
		case 's':
			part = r.Text()
		case 'l':
			numbers := make([]int, r.Count())
			for i := range numbers {
				numbers[i] = r.Number()
			}
			part = numbers
		default:
			part = r.Number()
		}
		text += fmt.Sprintf(" %s=%v", name, part)
	}
	return text
}

func describeError(data []byte) string {
	thrown := plain.ParseThrown(data, func(function int, frame trace.Frame) trace.Frame {
		frame.Function = cmp.Or(frame.Function+strings.Repeat(" ", min(len(frame.File), 1)), fmt.Sprintf("#%d", function))
		return frame
	})
	text := thrown.String()
	for _, frame := range thrown.Stack {
		text += fmt.Sprintf(" at %s%s:%d", frame.Function, frame.File, frame.Line)
	}
	if thrown.Cause != nil {
		text += " from " + thrown.Cause.String()
	}
	return text
}

func TestTheVectorsMeanWhatTheySay(t *testing.T) {
	for _, v := range vectors(t) {
		switch r := NewReader(v.bytes); v.sort {
		case "value":
			assert.Equal(t, v.means, plain.ParseValue(v.bytes).String())
		case "error":
			assert.Equal(t, v.means, describeError(v.bytes))
		default:
			assert.Equal(t, v.means, describeRecord(&r))
			assert.False(t, r.Failed() || r.Left() > 0, v.steps)
		}
	}
}

func TestDamagedValuesAreUnreadableAndSmall(t *testing.T) {
	random, all := rand.New(rand.NewPCG(4, 4)), vectors(t)
	for _, v := range all {
		if v.sort == "value" {
			assert.Equal(t, trace.Unreadable, plain.ParseValue(v.bytes[:len(v.bytes)-1]).Kind, v.steps)
		}
		for range 500 {
			damaged := slices.Clone(v.bytes)
			damaged[random.IntN(len(damaged))] = byte(random.Uint32())
			assert.Less(t, len(plain.ParseValue(damaged).String()+describeError(damaged)), 1000)
		}
	}
	assert.Equal(t, trace.Unreadable, plain.ParseValue(slices.Repeat([]byte{byte(tagJoin)}, 1<<16)).Kind)
}
