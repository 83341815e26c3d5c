package gobin

import (
	"errors"
	"fmt"
	"slices"

	"golang.org/x/arch/x86/x86asm"
)

// Code lists the instructions of one function at which a probe sees a whole call.
type Code struct {
	// Entry is the first instruction behind the stack check. The check starts over when the
	// stack grows, but this runs once, with the arguments still in place. It is usually a
	// push, which the kernel emulates rather than steps.
	Entry uint64
	// Loops says that the function jumps back to Entry, as a leaf without a frame can.
	Loops   bool
	Returns []uint64
	// Callbacks are the calls through a function value or an interface.
	Callbacks []Callback
}

// Callback is an indirect call, and the first instruction that sees its results.
type Callback struct{ Call, After uint64 }

// An instruction is a decoded x86 instruction with its linked address.
type instruction struct {
	x86asm.Inst
	address uint64
}

func (i instruction) isNop() bool {
	return i.Op == x86asm.NOP || i.Op == x86asm.XCHG && i.Args[0] == i.Args[1]
}

// stackGuard is g.stackguard0, as a function's prologue addresses it.
var stackGuard = x86asm.Mem{Base: x86asm.R14, Disp: 16}

// longestCheck is the number of instructions in the stack check of a huge frame, with
// room for padding.
const longestCheck = 8

// Code finds a function's entry and returns. A probe in the middle of an instruction
// would corrupt the program, so any doubt about the decoding is an error.
func (b *Binary) Code(f *Func) (Code, error) {
	instructions, err := decode(b.body(f), f.Entry)
	if err != nil {
		return Code{}, err
	}
	starts := make(map[uint64]bool, len(instructions))
	for _, ins := range instructions {
		starts[ins.address] = true
	}
	// A nop changes nothing, so the instruction behind it serves as well.
	skipNops := func(i int) int {
		for i < len(instructions)-1 && instructions[i].isNop() {
			i++
		}
		return min(i, len(instructions)-1)
	}

	first := 0
	for i, ins := range instructions[:min(longestCheck, len(instructions)-1)] {
		guard, _ := ins.Args[1].(x86asm.Mem)
		if ins.Op == x86asm.CMP && guard.Base == stackGuard.Base && guard.Disp == stackGuard.Disp {
			first = skipNops(i+1) + 1
			break
		}
	}
	entry := instructions[skipNops(first)]
	if !steppable(entry) {
		return Code{}, fmt.Errorf("the kernel cannot probe its first instruction, %s", entry.Op)
	}

	code := Code{Entry: entry.address}
	for i, ins := range instructions {
		distance, direct := ins.Args[0].(x86asm.Rel)
		target := ins.address + uint64(ins.Len) + uint64(distance)
		switch {
		case ins.Op == x86asm.RET:
			code.Returns = append(code.Returns, ins.address)
		case ins.Op == x86asm.CALL && !direct:
			if after := instructions[skipNops(i+1)]; steppable(after) {
				code.Callbacks = append(code.Callbacks, Callback{ins.address, after.address})
			}
		case ins.Op == x86asm.CALL || !direct || target < f.Entry || target >= f.End:
		case !starts[target]:
			return Code{}, fmt.Errorf("the jump at %#x lands inside an instruction", ins.address)
		case target <= entry.address && (first == 0 || target > f.Entry):
			code.Loops = true
		}
	}
	return code, nil
}

// decode disassembles a function's body, which begins at an address. It fails at any instruction that it does not know.
func decode(body []byte, address uint64) ([]instruction, error) {
	var instructions []instruction
	for len(body) > 0 {
		ins, err := x86asm.Decode(body, 64)
		if err != nil || ins.Op == 0 || ins.Len <= 0 || ins.Len > len(body) {
			return nil, fmt.Errorf("the instruction at %#x is unknown", address)
		}
		instructions = append(instructions, instruction{ins, address})
		body, address = body[ins.Len:], address+uint64(ins.Len)
	}
	if instructions == nil {
		return nil, errors.New("it has no code")
	}
	return instructions, nil
}

// steppable reports whether the kernel takes a probe on an instruction.
func steppable(ins instruction) bool {
	if ins.isNop() || slices.Contains([]x86asm.Op{x86asm.INT, x86asm.UD2, x86asm.HLT}, ins.Op) ||
		ins.Opcode>>16 >= 0x0f18 && ins.Opcode>>16 <= 0x0f1f {
		return false
	}
	return !slices.ContainsFunc(ins.Prefix[:], func(p x86asm.Prefix) bool {
		return slices.Contains([]x86asm.Prefix{
			x86asm.PrefixLOCK, x86asm.PrefixES, x86asm.PrefixCS, x86asm.PrefixSS, x86asm.PrefixDS,
		}, p&0xff) && !ins.Prefix[0].IsVEX()
	})
}
