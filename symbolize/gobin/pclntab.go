package gobin

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"iter"
	"sort"
	"strings"
)

// The runtime's own tables are read here because debug/gosym hides what a probe needs:
// which functions are wrappers or assembly, the size of their arguments, and inlining.

// tablesMagic begins the tables of Go 1.20 and later on amd64.
const tablesMagic = "\xf1\xff\xff\xff\x00\x00\x01\x08"

// Positions, in words, of the fields of runtime.moduledata that do not move.
const (
	moduleNames = 1 + 3*iota
	moduleUnits
	moduleFiles
	moduleValues
	moduleFuncs
	moduleIndex

	moduleText  = 22
	moduleTypes = 37
)

// Offsets of the fields of runtime._func.
const (
	funcName      = 4
	funcArgs      = 8
	funcFiles     = 20
	funcLines     = 24
	funcTables    = 28
	funcUnit      = 32
	funcStartLine = 36
	funcID        = 40
	funcFlags     = 41
	funcDataCount = 43
	funcSize      = 44

	flagAssembly = 4
	inlineIndex  = 2
	inlineTree   = 3
)

// tables has the parts of the runtime's pclntab, which maps addresses to functions and lines.
type tables struct {
	// Any number of names may be cut from these two strings, and take no more memory.
	names, files  string
	units, values []byte
	funcData      uint64
}

// Func is a function that has code of its own.
type Func struct {
	// Symbol is the linker's name; [ParseName] takes it apart.
	Symbol     string
	Entry, End uint64
	// Line is that of the func keyword.
	Line int
	// ArgBytes is the stack space that a caller sets aside for arguments and results.
	ArgBytes int
	// Wrapper marks code that the compiler made up, and Assembly code that follows no
	// Go convention.
	Wrapper, Assembly bool

	record []byte
}

// findModule returns the bytes of runtime.moduledata, or nil. It finds them by the first two words, which needs neither symbols nor
// sections.
func (b *Binary) findModule() []byte {
	for _, s := range b.segments {
		if s.flags&elf.PF_W == 0 {
			continue
		}
		for offset := int(-s.address & 7); offset < len(s.data); offset += 8 {
			address := Uint64(s.data, offset)
			header := b.Bytes(address)
			if bytes.HasPrefix(header, []byte(tablesMagic)) && Uint64(s.data, offset+8) == address+Uint64(header, 32) {
				return s.data[offset:]
			}
		}
	}
	return nil
}

// readTables finds the runtime's pclntab, and fills in the list of functions and the bounds of the type descriptors.
func (b *Binary) readTables() error {
	module := b.findModule()
	if module == nil {
		return errors.New("its function table cannot be found; it may be packed or obfuscated")
	}
	word := func(n int) uint64 { return Uint64(module, 8*n) }
	slice := func(n int, width uint64) []byte {
		data := b.Bytes(word(n))
		return data[:min(uint64(len(data)), word(n+1)*width)]
	}
	typesEnd, funcData := 38, 40
	if b.Minor >= 27 {
		typesEnd, funcData = 39, 43
	}
	b.TypesStart, b.TypesEnd = word(moduleTypes), word(typesEnd)
	b.tables = tables{
		string(slice(moduleNames, 1)), string(slice(moduleFiles, 1)), slice(moduleUnits, 4), slice(moduleValues, 1), word(funcData),
	}

	records, index := slice(moduleFuncs, 1), slice(moduleIndex, 8)
	wrapperID := -1
	for ; len(index) >= 16; index = index[8:] {
		record := bytesFrom(records, Uint32(index, 4))
		if len(record) < funcSize {
			return errors.New("its function table is damaged")
		}
		f := Func{
			Symbol:   cString(b.tables.names, Uint32(record, funcName)),
			Entry:    word(moduleText) + uint64(Uint32(index, 0)),
			End:      word(moduleText) + uint64(Uint32(index, 8)),
			Line:     int(int32(Uint32(record, funcStartLine))),
			ArgBytes: int(int32(Uint32(record, funcArgs))),
			Assembly: record[funcFlags]&flagAssembly != 0,
			record:   record,
		}
		// The number that marks a wrapper differs between versions, but this function always has it.
		if f.Symbol == "runtime.deferreturn" {
			wrapperID = int(record[funcID])
		}
		b.Funcs = append(b.Funcs, f)
	}
	b.byName = make(map[string]*Func, len(b.Funcs))
	for i := range b.Funcs {
		f := &b.Funcs[i]
		f.Wrapper = int(f.record[funcID]) == wrapperID
		if !f.Wrapper && !f.Assembly {
			b.byName[f.Symbol] = f
		}
	}
	return nil
}

// longestName is where a name with no end is cut.
const longestName = 64 << 10

// cString returns the text from an offset of a table up to the next zero byte.
func cString(table string, offset uint32) string {
	table = table[min(int(offset), len(table)):]
	text, _, _ := strings.Cut(table[:min(len(table), longestName)], "\x00")
	return text
}

// Lookup returns the function with a symbol, unless it is a wrapper or assembly, or nil.
func (b *Binary) Lookup(symbol string) *Func { return b.byName[symbol] }

// Symbols yields the symbol of every function, even those that were always inlined.
func (b *Binary) Symbols() iter.Seq[string] {
	return strings.SplitSeq(b.tables.names, "\x00")
}

// FuncAt returns the function that an address lies in, or nil.
func (b *Binary) FuncAt(address uint64) *Func {
	i := sort.Search(len(b.Funcs), func(i int) bool { return b.Funcs[i].End > address })
	if i == len(b.Funcs) || address < b.Funcs[i].Entry {
		return nil
	}
	return &b.Funcs[i]
}

// pcValues decodes one of a function's pc-value tables. It yields each value after the address at which the value stops holding.
func (b *Binary) pcValues(f *Func, table uint32) iter.Seq2[uint64, int32] {
	return func(yield func(uint64, int32) bool) {
		if table == 0 {
			return
		}
		data, end, value := bytesFrom(b.tables.values, table), f.Entry, int32(-1)
		for {
			change, n := binary.Varint(data)
			if n <= 0 || change == 0 && end != f.Entry {
				return
			}
			length, m := binary.Uvarint(data[n:])
			if m <= 0 {
				return
			}
			data, end, value = data[n+m:], end+length, value+int32(change)
			if !yield(end, value) {
				return
			}
		}
	}
}

// valueAt returns the value that one of a function's pc-value tables has for an address, or -1.
func (b *Binary) valueAt(f *Func, table uint32, address uint64) int32 {
	for end, value := range b.pcValues(f, table) {
		if address < end {
			return value
		}
	}
	return -1
}

// Frame is a position in the source.
type Frame struct {
	Symbol string
	File   string
	Line   int
}

// frame returns the file and line of an address in a function, under the given symbol.
func (b *Binary) frame(f *Func, symbol string, address uint64) Frame {
	frame := Frame{Symbol: symbol, Line: int(b.valueAt(f, Uint32(f.record, funcLines), address))}
	if file := b.valueAt(f, Uint32(f.record, funcFiles), address); file >= 0 {
		frame.File = cString(b.tables.files, Uint32(b.tables.units, 4*(int(Uint32(f.record, funcUnit))+int(file))))
	}
	return frame
}

// Frames returns the position of an instruction: first in whatever was inlined there,
// last in the function whose code it is.
func (b *Binary) Frames(address uint64) []Frame {
	f := b.FuncAt(address)
	if f == nil {
		return nil
	}
	var frames []Frame
	count := int(Uint32(f.record, funcTables))
	if count > inlineIndex && f.record[funcDataCount] > inlineTree {
		tree := b.Bytes(b.tables.funcData + uint64(Uint32(f.record, funcSize+4*(count+inlineTree))))
		// An inlined call's parent comes before it in the tree.
		for last := int32(len(tree) / 16); ; {
			call := b.valueAt(f, Uint32(f.record, funcSize+4*inlineIndex), address)
			if call < 0 || call >= last {
				break
			}
			frames = append(frames, b.frame(f, cString(b.tables.names, Uint32(tree, 16*int(call)+4)), address))
			address, last = f.Entry+uint64(Uint32(tree, 16*int(call)+8)), call
		}
	}
	return append(frames, b.frame(f, f.Symbol, address))
}

// Position returns the source position of an address in the function whose code it is, whatever was inlined there. It returns the zero
// Frame for an address in no function.
func (b *Binary) Position(address uint64) Frame {
	frames := b.Frames(address)
	if frames == nil {
		return Frame{}
	}
	return frames[len(frames)-1]
}

// body returns a function's instructions, without the padding behind them.
func (b *Binary) body(f *Func) []byte {
	size := uint64(0)
	for end := range b.pcValues(f, Uint32(f.record, funcLines)) {
		size = end - f.Entry
	}
	code := b.Bytes(f.Entry)
	return code[:min(size, f.End-f.Entry, uint64(len(code)))]
}
