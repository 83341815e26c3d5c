package bpf

import (
	"fmt"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/asm"
)

// maxStack keeps a function clear of the 64 bytes at which Linux 6.13 and later
// move its stack to per-CPU memory, where a preempting task can overwrite it.
const maxStack = 48

// loopStack is what the verifier adds to a function when it inlines bpf_loop.
const loopStack = 24

// checkObject refuses a compiled object that could corrupt kernel memory.
func checkObject(spec *ebpf.CollectionSpec) error {
	for name, m := range spec.Maps {
		if m.Type == ebpf.PerCPUArray || m.Type == ebpf.PerCPUHash || m.Type == ebpf.LRUCPUHash {
			return fmt.Errorf("BPF map %s is per CPU, which a preemptible program cannot use safely", name)
		}
	}
	for _, program := range spec.Programs {
		for function, size := range stackSizes(program.Instructions) {
			if size > maxStack {
				return fmt.Errorf("BPF function %s uses %d bytes of stack, and the limit is %d", function, size, maxStack)
			}
		}
	}
	return nil
}

// stackSizes returns the bytes of stack that each function uses. A slot is reached
// at an offset from the frame pointer, or through a copy of it that has been moved.
func stackSizes(instructions asm.Instructions) map[string]int64 {
	sizes := map[string]int64{}
	loops := map[string]int64{}
	var function string
	var offsets map[asm.Register]int64
	for _, ins := range instructions {
		if name := ins.Symbol(); name != "" {
			function, offsets = name, map[asm.Register]int64{asm.RFP: 0}
			sizes[function] = 0
		}
		reach := func(base asm.Register, by int64) {
			if offset, ok := offsets[base]; ok {
				sizes[function] = max(sizes[function], -(offset + by))
			}
		}
		op := ins.OpCode
		_, fromStack := offsets[ins.Src]
		_, toStack := offsets[ins.Dst]
		switch {
		case ins.IsBuiltinCall() && ins.Constant == int64(asm.FnLoop):
			loops[function] = loopStack
		case op.Class().IsStore():
			reach(ins.Dst, int64(ins.Offset))
		case op.Class() == asm.LdXClass:
			reach(ins.Src, int64(ins.Offset))
			delete(offsets, ins.Dst)
		case op.ALUOp() == asm.Mov && op.Source() == asm.RegSource && fromStack:
			offsets[ins.Dst] = offsets[ins.Src]
		case op.ALUOp() == asm.Add && op.Source() == asm.ImmSource && toStack:
			offsets[ins.Dst] += ins.Constant
			reach(ins.Dst, 0)
		case op.ALUOp() == asm.Sub && op.Source() == asm.ImmSource && toStack:
			offsets[ins.Dst] -= ins.Constant
			reach(ins.Dst, 0)
		case op.Class().IsALU() || op.Class().IsLoad():
			delete(offsets, ins.Dst)
		}
	}
	for function, size := range sizes {
		sizes[function] = (size+7)&^7 + loops[function]
	}
	return sizes
}
