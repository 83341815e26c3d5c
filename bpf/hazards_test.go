package bpf

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/asm"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCompiledObjectsStayWithinTheStackLimit(t *testing.T) {
	objects, err := filepath.Glob("*.o")
	require.NoError(t, err)
	require.NotEmpty(t, objects)
	for _, path := range objects {
		spec, err := ebpf.LoadCollectionSpec(path)
		require.NoError(t, err)
		require.NoError(t, checkObject(spec))
		for _, program := range spec.Programs {
			sizes := stackSizes(program.Instructions)
			for _, called := range append(program.Instructions.FunctionReferences(), program.Name) {
				assert.Contains(t, sizes, called, "the functions that %s calls are measured too", program.Name)
			}
			for function, size := range sizes {
				assert.LessOrEqual(t, size, int64(48), "%s: %s", path, function)
			}
		}
	}
}

func TestStackSizes(t *testing.T) {
	for name, c := range map[string]struct {
		body asm.Instructions
		want int64
	}{
		"none":  {nil, 0},
		"store": {asm.Instructions{asm.StoreMem(asm.RFP, -56, asm.R1, asm.DWord)}, 56},
		"load":  {asm.Instructions{asm.LoadMem(asm.R1, asm.RFP, -12, asm.Word)}, 16},
		"buffer for a helper": {asm.Instructions{
			asm.Mov.Reg(asm.R1, asm.RFP), asm.Add.Imm(asm.R1, -64), asm.FnCopyFromUser.Call(),
		}, 64},
		"store through a copy": {asm.Instructions{
			asm.Mov.Reg(asm.R1, asm.RFP), asm.Sub.Imm(asm.R1, 8), asm.StoreMem(asm.R1, -48, asm.R2, asm.DWord),
		}, 56},
		"reused register": {asm.Instructions{
			asm.Mov.Reg(asm.R1, asm.RFP), asm.Mov.Reg(asm.R1, asm.R2), asm.Add.Imm(asm.R1, -64),
		}, 0},
		"inlined loop": {asm.Instructions{asm.StoreMem(asm.RFP, -32, asm.R1, asm.DWord), asm.FnLoop.Call()}, 56},
	} {
		t.Run(name, func(t *testing.T) {
			code := asm.Instructions{asm.Return().WithSymbol("first"), asm.Mov.Imm(asm.R0, 0).WithSymbol("second")}
			code = append(append(code, c.body...), asm.Return())
			assert.Equal(t, map[string]int64{"first": 0, "second": c.want}, stackSizes(code))

			err := checkObject(&ebpf.CollectionSpec{Programs: map[string]*ebpf.ProgramSpec{"p": {Instructions: code}}})
			assert.Equal(t, c.want > 48, err != nil, "refusal: %v", err)
		})
	}
}

func TestPerCPUMapsAreRefused(t *testing.T) {
	err := checkObject(&ebpf.CollectionSpec{Maps: map[string]*ebpf.MapSpec{"scratch": {Type: ebpf.PerCPUArray}}})
	assert.ErrorContains(t, err, "scratch is per CPU")
}

func TestIsLongNop(t *testing.T) {
	for code, want := range map[string]bool{
		"\x90\x90":                             false,
		"\x55":                                 false,
		"\xc3":                                 false,
		"\x48\x89\xc3":                         false,
		"\x0f\x84\x00\x00\x00\x00":             false,
		"\x66\x90":                             true,
		"\x0f\x1f\x00":                         true,
		"\x0f\x1f\x44\x00\x00":                 true,
		"\x66\x0f\x1f\x84\x00\x00\x00\x00\x00": true,
		"\x66\x2e\x0f\x1f\x84\x00\x00\x00\x00\x00": true,
		"\xf3\x0f\x1e\xfa":                         true,
	} {
		assert.Equal(t, want, isLongNop([]byte(code)), "% x", code)
	}
}

// A program that was never loaded shows that the refusals come before the kernel is asked.
func TestAttachRefusesHazards(t *testing.T) {
	path := filepath.Join(t.TempDir(), "code")
	require.NoError(t, os.WriteFile(path, []byte("\x55\x0f\x1f\x44\x00\x00"), 0o600))
	file, err := os.Open(path)
	require.NoError(t, err)
	defer file.Close()

	_, err = new(Program).Attach(file, 0, []Probe{{Offset: 0}})
	require.ErrorContains(t, err, "without a PID filter")
	_, err = new(Program).Attach(file, os.Getpid(), []Probe{{Offset: 0}, {Offset: 1}})
	require.ErrorContains(t, err, "multi-byte nop at offset 0x1")
}
