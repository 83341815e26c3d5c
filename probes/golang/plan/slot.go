package plan

import (
	"strings"

	"github.com/rootline/rootline/bpf"
	"github.com/rootline/rootline/symbolize/gobin"
	"github.com/rootline/rootline/symbolize/gotype"
	"github.com/rootline/rootline/symbolize/govalue"
	"github.com/rootline/rootline/trace"
)

// maxStack is how much of the arguments on the stack is copied.
const maxStack = 2048

// Slot is a value's place in the frame that an event carries.
type Slot struct {
	Name string
	Type *gotype.Type
	// Offset is where the value begins, if it lies there as it would in memory. If not, it is
	// spread over the registers that Pieces name.
	Offset int
	Pieces []gotype.Piece
	// Dict is where the frame has the dictionary whose entry DictIndex is the exact type. Without
	// one, DictIndex is negative.
	Dict, DictIndex int
}

// InRegisters returns the slot of a value made of whole words, from the nth register on.
func InRegisters(name string, n int, t *gotype.Type) Slot {
	return Slot{Name: name, Type: t, Offset: bpf.FrameRegisters + 8*n, DictIndex: -1}
}

// Args returns the slots of a function's arguments at its entry.
func Args(s *gotype.Signature) []Slot { return slots(s.Args, s.Dict, bpf.FrameRegisters) }

// Results returns the slots of a function's results at a return. If any is [Slot.Generic], the
// entry must remember its registers.
func Results(s *gotype.Signature) []Slot { return slots(s.Results, s.Dict, bpf.FrameRecalled) }

// slots returns the place of each parameter in an event's frame. entryRegisters is where the frame has the registers of the call's entry,
// one of which holds a generic function's dictionary.
func slots(params []gotype.Param, dict gotype.Param, entryRegisters int) []Slot {
	var all []Slot
	for _, p := range params {
		slot := Slot{Name: p.Name, Type: p.Type, DictIndex: -1}
		// The compiler's names for what has none.
		if strings.HasPrefix(p.Name, "~r") {
			slot.Name = ""
		} else if rest, ok := strings.CutPrefix(p.Name, "~p"); ok {
			slot.Name = "_" + rest
		}
		switch {
		case p.OnStack:
			slot.Offset = bpf.FrameStack + p.Offset
		case wholeWords(p):
			slot.Offset = bpf.FrameRegisters + 8*p.Pieces[0].Register
		default:
			slot.Pieces = append([]gotype.Piece{}, p.Pieces...)
		}
		if slot.Pieces == nil && len(dict.Pieces) == 1 && p.Type.Size <= maxStruct && slot.Offset+p.Type.Size <= maxStack {
			slot.Dict, slot.DictIndex = entryRegisters+8*dict.Pieces[0].Register, p.DictIndex
		}
		all = append(all, slot)
	}
	return all
}

// wholeWords reports whether a parameter fills consecutive registers exactly as it would lie in memory.
func wholeWords(p gotype.Param) bool {
	for i, piece := range p.Pieces {
		if piece.Offset != 8*i || piece.Size != 8 {
			return false
		}
	}
	return 8*len(p.Pieces) == p.Type.Size
}

// Generic reports whether the slot's exact type is looked up in a dictionary.
func (s Slot) Generic() bool { return s.DictIndex >= 0 }

// inFrame returns where the frame has the word at an offset of the value.
func (s Slot) inFrame(offset int) int {
	for _, piece := range s.Pieces {
		if piece.Offset == offset {
			return bpf.FrameRegisters + 8*piece.Register
		}
	}
	return s.Offset + offset
}

// Read decodes the slot's value.
func (s Slot) Read(d *govalue.Decoder, frame []byte) trace.Value {
	if s.Pieces != nil {
		image := make([]byte, s.Type.Size)
		for _, piece := range s.Pieces {
			copy(image[piece.Offset:][:piece.Size], frame[bpf.FrameRegisters+8*piece.Register:])
		}
		return d.Decode(s.Type, image, true)
	}
	t := s.Type
	if s.Generic() {
		if exact := d.TypeAt(gobin.Uint64(frame, s.Dict) + 8*uint64(s.DictIndex)); exact != nil && exact.Size == t.Size {
			t = exact
		}
	}
	data := frame[min(s.Offset, len(frame)):]
	return d.Decode(t, data[:min(len(data), maxStruct)], false)
}
