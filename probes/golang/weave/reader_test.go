package weave

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/probes/batch"
	"github.com/rootline/rootline/probes/batch/batchtest"
	"github.com/rootline/rootline/probes/golang/plan"
	"github.com/rootline/rootline/symbolize/gobin"
	"github.com/rootline/rootline/symbolize/gotype"
	"github.com/rootline/rootline/symbolize/govalue"
	"github.com/rootline/rootline/trace"
)

// buildReader compiles the probe's value reader and budget into the program in testdata/reader, which spares the tests a build of the
// runtime. An overlay puts the program within the standard library, so that it can import internal packages.
func buildReader(t *testing.T) string {
	const pkg = "internal/rootlinereader"
	sources, probe := map[string]string{}, hookFiles("runtime")
	for _, name := range []string{"budget", "cache", "constants", "encoder", "hook_values", "memory", "types", "values"} {
		sources[name+".go"] = strings.Replace(probe["rootline_"+name+".go"], "package runtime", "package main", 1)
	}
	for name, path := range map[string]string{
		"main.go": "testdata/reader/main.go", "runtime.go": "testdata/reader/runtime.go", "shapes.go": "shapes_test.go",
	} {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		sources[name] = strings.Replace(string(text), "package weave", "package main", 1)
	}
	folder, root, replaced := t.TempDir(), goRoot(t), map[string]string{}
	for name, text := range sources {
		replaced[filepath.Join(root, "src", pkg, name)] = filepath.Join(folder, name)
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
	}
	overlay, err := json.Marshal(map[string]any{"Replace": replaced})
	require.NoError(t, err)
	overlayPath, program := filepath.Join(folder, "overlay.json"), filepath.Join(folder, "reader")
	require.NoError(t, os.WriteFile(overlayPath, overlay, 0o600))
	output, err := exec.Command("go", "build", "-trimpath", "-overlay", overlayPath, "-o", program, pkg).CombinedOutput()
	require.NoError(t, err, "%s", output)
	return program
}

// goRoot asks the go command, since a test that is built with -trimpath does not know its GOROOT.
func goRoot(t *testing.T) string {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	require.NoError(t, err)
	return strings.TrimSpace(string(root))
}

// shownSize returns how much of a vector's value is shown, and checks that the rest is counted as left out.
func shownSize(t *testing.T, vector batchtest.Value, v trace.Value) (shown int) {
	switch vector.Shape {
	case "nested", "linked":
		for ; len(v.Items) == 1; v = v.Items[0].Value {
			shown++
		}
		return shown
	case "inner-text":
		require.Len(t, v.Items, 1)
		v = v.Items[0].Value
	}
	shown = len(v.Text) + len(v.Items)
	assert.Equal(t, vector.Size, shown+v.More, "%+v", vector)
	return shown
}

func TestTheProbeOutsideTheRuntime(t *testing.T) {
	program := buildReader(t)
	ask := func(t *testing.T, question string) string {
		run := exec.Command(program)
		run.Stdin = strings.NewReader(question)
		answer, err := run.CombinedOutput()
		require.NoError(t, err, "%s", answer)
		return strings.TrimSpace(string(answer))
	}
	read := func(t *testing.T, question string) trace.Value {
		encoded, err := hex.DecodeString(ask(t, question))
		require.NoError(t, err)
		return batch.Rules(govalue.Finish).ParseValue(encoded)
	}

	t.Run("cuts values as the vectors say", func(t *testing.T) {
		for _, vector := range batchtest.Values(t, batchtest.Go) {
			v := read(t, fmt.Sprint("shape ", vector.Shape, " ", vector.Size))
			assert.Equal(t, vector.Shown, shownSize(t, vector, v), "%+v", vector)
		}
	})
	t.Run("sends as many calls as the vectors say", func(t *testing.T) {
		for _, vector := range batchtest.Budgets(t, batchtest.Go) {
			question := fmt.Sprint("budget ", vector.Budget)
			for _, run := range vector.Runs {
				question += fmt.Sprint(" ", run.Calls, " ", run.Behavior)
			}
			assert.Equal(t, strconv.Itoa(vector.Sent), ask(t, question), question)
		}
	})
	t.Run("reads each kind of value", func(t *testing.T) {
		for sample, want := range map[string]string{
			"negative": "-3", "unsigned": "18446744073709551615", "float": "0.25", "nil": "nil", "duration": "1m30s",
			"struct":  `{ID: 7, Note: "", Items: ["tea"]}`,
			"dynamic": `[main.order{ID: 1, Note: "", Items: nil}, true]`,
			"error":   "[*fs.PathError: open x: gone]",
		} {
			assert.Equal(t, want, read(t, "sample "+sample).String(), sample)
		}
	})
	t.Run("cuts a text between characters", func(t *testing.T) {
		v := read(t, "sample rune-cut")
		assert.Equal(t, []int{batch.CallText - 1, len("é")}, []int{len(v.Text), v.More})
	})
	t.Run("stops in a list that holds itself", func(t *testing.T) {
		v := read(t, "sample cycle")
		for len(v.Items) > 0 {
			v = v.Items[0].Value
		}
		assert.Equal(t, trace.Elided, v.Kind)
	})
	t.Run("sees a change behind a cached pointer", func(t *testing.T) {
		assert.Equal(t, `["jam"]`, read(t, "changed").At("Items").String())
	})
}

// ownMemory gives a decoder this process's memory, in blocks of the size that uprobes copy.
type ownMemory struct{ file *os.File }

func (m ownMemory) At(address uint64) (data []byte, fault bool) {
	data = make([]byte, 4096)
	// A read that reaches the end of a mapping is short, and has an error too.
	n, _ := m.file.ReadAt(data, int64(address))
	return data[:n], n == 0
}

func TestTheDecoderOfUprobesCutsValuesAsTheVectorsSay(t *testing.T) {
	executable, err := os.Open("/proc/self/exe")
	require.NoError(t, err)
	defer executable.Close()
	binary, err := gobin.Open(executable)
	require.NoError(t, err)
	memory, err := os.Open("/proc/self/mem")
	require.NoError(t, err)
	defer memory.Close()

	decoder := govalue.Decoder{Binary: binary, Types: gotype.ReadTable(binary), Memory: ownMemory{memory}, Limits: plan.ArgumentLimits}
	for _, vector := range batchtest.Values(t, batchtest.Go) {
		value := shapedValue(vector.Shape, vector.Size)
		data, _ := decoder.Memory.At(uint64(reflect.ValueOf(&value).Pointer()))
		assert.Equal(t, vector.Shown, shownSize(t, vector, decoder.Decode(gotype.Any, data, false)), "%+v", vector)
		runtime.KeepAlive(&value)
	}
}
