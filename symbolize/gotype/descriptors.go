package gotype

import (
	"encoding/binary"
	"fmt"
	"iter"
	"maps"
	"reflect"
	"strings"

	"github.com/rootline/rootline/symbolize/gobin"
)

// Offsets and flags of internal/abi.Type.
const (
	descriptorPointerBytes = 8
	descriptorFlags        = 20
	descriptorAlign        = 21
	descriptorFieldAlign   = 22
	descriptorKind         = 23
	descriptorEqual        = 24
	descriptorName         = 40
	descriptorSize         = 48

	flagUncommon  = 1 << 0
	flagExtraStar = 1 << 1
	flagNamed     = 1 << 2
	// flagDirect is a bit of the kind before Go 1.26, and of the flags since.
	flagDirect = 1 << 5
	kindMask   = 1<<5 - 1
)

// Table holds the types that the runtime describes. It is safe for concurrent use.
type Table struct {
	binary    *gobin.Binary
	byAddress map[uint64]*Type
	byID      map[string]*Type
	// room is the memory that reading may still take, since descriptors can share their names and fields.
	room  int
	depth int
}

const (
	// maxChain bounds how many types lead one to the next before they are taken for unknown.
	maxChain = 100_000
	// Names and fields may take some memory in any case, and more for each byte of descriptors.
	freeRoom, roomPerByte = 64 << 20, 64
	// partSize is what a name takes beside its text, with the field that it names.
	partSize = 32
)

// ReadTable finds every type descriptor. The linker lists only some of them, so this tries
// each address. A chance match costs nothing, since no value will ever point at it.
func ReadTable(b *gobin.Binary) *Table {
	table := &Table{binary: b, byAddress: map[uint64]*Type{}, byID: map[string]*Type{}}
	region := b.Bytes(b.TypesStart)
	region = region[:min(uint64(len(region)), b.TypesEnd-b.TypesStart)]
	table.room = freeRoom + roomPerByte*len(region)
	for offset := int(-b.TypesStart & 7); offset < len(region); offset += 8 {
		if table.plausible(region[offset:]) {
			table.read(b.TypesStart + uint64(offset))
		}
	}
	for _, t := range table.byAddress {
		if t.Kind == reflect.Pointer && t.Error {
			t.Elem.Error = true
		}
	}
	return table
}

// At returns the type whose descriptor has a linked address, or nil.
func (table *Table) At(address uint64) *Type { return table.byAddress[address] }

// All yields each type with its address, in no order.
func (table *Table) All() iter.Seq2[uint64, *Type] { return maps.All(table.byAddress) }

// Lookup returns a type by its [Type.ID].
func (table *Table) Lookup(id string) (*Type, error) {
	if t := table.byID[id]; t != nil {
		return t, nil
	}
	return nil, fmt.Errorf("the program has no type %s", id)
}

// plausible reports whether some bytes could begin a type descriptor, by its size, alignment, kind and name.
func (table *Table) plausible(d []byte) bool {
	if len(d) < descriptorSize {
		return false
	}
	align, kind := d[descriptorAlign], reflect.Kind(d[descriptorKind]&kindMask)
	if align == 0 || align > 8 || align != d[descriptorFieldAlign] || kind == reflect.Invalid || kind > reflect.UnsafePointer {
		return false
	}
	size, equal := gobin.Uint64(d, 0), gobin.Uint64(d, descriptorEqual)
	name := uint64(gobin.Uint32(d, descriptorName))
	return size < 1<<48 && size%uint64(align) == 0 && gobin.Uint64(d, descriptorPointerBytes) <= size &&
		(equal == 0 || table.binary.Bytes(equal) != nil) &&
		name > 0 && name < table.binary.TypesEnd-table.binary.TypesStart
}

// name reads an internal/abi.Name: a byte of flags, a length and the text.
func (table *Table) name(address uint64) string {
	data := table.binary.Bytes(address)
	table.room -= partSize
	if len(data) == 0 || table.room < 0 {
		return ""
	}
	size, n := binary.Uvarint(data[1:])
	if n <= 0 || size > uint64(min(len(data)-1-n, 1<<12)) {
		return ""
	}
	table.room -= int(size)
	return string(data[1+n:][:size])
}

// nameAt reads the name that a 32-bit field of data refers to, as an offset from the start of the types. It returns "" for none.
func (table *Table) nameAt(data []byte, offset int) string {
	relative := gobin.Uint32(data, offset)
	if relative == 0 {
		return ""
	}
	return table.name(table.binary.TypesStart + uint64(relative))
}

// read returns the type whose descriptor is at an address, and adds it and the types that it leads to to the table. A bad descriptor
// gives an unknown type.
func (table *Table) read(address uint64) *Type {
	if t := table.byAddress[address]; t != nil {
		return t
	}
	d := table.binary.Bytes(address)
	if !table.plausible(d) || table.depth == maxChain || table.room < 0 {
		return &Type{Name: "unknown type"}
	}
	table.depth++
	defer func() { table.depth-- }()
	flags := d[descriptorFlags]
	t := &Type{
		Name:     table.nameAt(d, descriptorName),
		Kind:     reflect.Kind(d[descriptorKind] & kindMask),
		Size:     int(gobin.Uint64(d, 0)),
		Direct:   (flags|d[descriptorKind])&flagDirect != 0,
		LengthAt: 8,
	}
	if flags&flagExtraStar != 0 {
		t.Name = strings.TrimPrefix(t.Name, "*")
	}
	table.byAddress[address] = t

	words := table.readParts(t, d[descriptorSize:])
	if flags&flagUncommon != 0 {
		table.readUncommon(t, d[min(descriptorSize+8*words, len(d)):])
	}
	if flags&flagNamed == 0 {
		t.Package = ""
	} else {
		t.Local = gobin.ParseName(t.Name).Local
		table.byID[t.ID()] = t
	}
	t.Name = shorten(t.Name)
	return t
}

// readParts reads what a descriptor of t's kind adds, and returns how many words that is.
func (table *Table) readParts(t *Type, parts []byte) int {
	word := func(n int) uint64 { return gobin.Uint64(parts, 8*n) }
	switch t.Kind {
	case reflect.Pointer, reflect.Slice:
		t.Elem = table.read(word(0))
		return 1
	case reflect.Array:
		t.Elem, t.Len = table.read(word(0)), int(word(2)&(1<<48-1))
		return 3
	case reflect.Map:
		t.Key, t.Elem = table.read(word(0)), table.read(word(1))
		switch {
		case table.binary.Minor >= 27:
			return 11
		case table.binary.Minor >= 24:
			return 8
		}
		return 5
	case reflect.Struct:
		fields := table.binary.Bytes(word(1))
		for i := range int(min(word(2), uint64(len(fields)/24), 1<<12)) {
			if table.room < 0 {
				break
			}
			field := func(n int) uint64 { return gobin.Uint64(fields, 24*i+8*n) }
			t.Fields = append(t.Fields, Field{table.name(field(0)), int(field(2) & (1<<48 - 1)), table.read(field(1))})
		}
		return 4
	case reflect.Interface:
		t.Methods = word(2) > 0
		return 4
	case reflect.Chan:
		return 2
	case reflect.Func:
		return 1
	}
	return 0
}

// readUncommon reads an internal/abi.UncommonType: the package, and the methods with the
// exported ones first.
func (table *Table) readUncommon(t *Type, uncommon []byte) {
	t.Package = table.nameAt(uncommon, 0)
	exported, methods := int(gobin.Uint32(uncommon, 4)>>16), int(gobin.Uint32(uncommon, 8))
	for i := range exported {
		// They are sorted by name.
		switch name := table.nameAt(uncommon, methods+16*i); {
		case name == "Error":
			signature := table.binary.Bytes(table.binary.TypesStart + uint64(gobin.Uint32(uncommon, methods+16*i+4)))
			t.Error = strings.HasSuffix(table.nameAt(signature, descriptorName), "func() string")
		case name >= "LogValue" || name == "":
			t.LogValuer = name == "LogValue"
			return
		}
	}
}
