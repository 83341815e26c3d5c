package gotype

import (
	"debug/dwarf"
	"errors"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/rootline/rootline/symbolize/gobin"
)

// The DWARF attributes that are particular to Go.
const (
	attrKind      dwarf.Attr = 0x2900
	attrKey       dwarf.Attr = 0x2901
	attrElem      dwarf.Attr = 0x2902
	attrDictIndex dwarf.Attr = 0x2906
)

// Signatures reads the signatures of some functions from the debug information. A function
// that it does not describe is left out.
func (table *Table) Signatures(funcs []*gobin.Func) (map[*gobin.Func]*Signature, error) {
	data, err := table.binary.DWARF()
	if err != nil {
		return nil, err
	}
	wanted := map[uint64]*gobin.Func{}
	var entries []uint64
	for _, f := range funcs {
		wanted[f.Entry] = f
		entries = append(entries, f.Entry)
	}
	slices.Sort(entries)

	info := debugInfo{data: data, table: table, types: map[dwarf.Offset]*Type{}}
	signatures := map[*gobin.Func]*Signature{}
	for reader := data.Reader(); info.err == nil; {
		entry, err := reader.Next()
		if entry == nil || err != nil {
			return signatures, err
		}
		address, _ := entry.Val(dwarf.AttrLowpc).(uint64)
		switch f := wanted[address]; {
		case entry.Tag == dwarf.TagCompileUnit && info.covers(entry, entries):
			continue
		case entry.Tag == dwarf.TagSubprogram && f != nil:
			signatures[f] = info.signature(entry)
		}
		reader.SkipChildren()
	}
	return nil, info.err
}

// debugInfo reads types and signatures from DWARF.
type debugInfo struct {
	data  *dwarf.Data
	table *Table
	types map[dwarf.Offset]*Type
	depth int
	err   error
}

// covers reports whether a unit holds the code at any of some sorted addresses.
func (info *debugInfo) covers(unit *dwarf.Entry, addresses []uint64) bool {
	ranges, err := info.data.Ranges(unit)
	return err != nil || slices.ContainsFunc(ranges, func(r [2]uint64) bool {
		i, _ := slices.BinarySearch(addresses, r[0])
		return i < len(addresses) && addresses[i] < r[1]
	})
}

// entry returns the entry at an offset with its children, or an empty one.
func (info *debugInfo) entry(offset dwarf.Offset) (*dwarf.Entry, []*dwarf.Entry) {
	reader := info.data.Reader()
	reader.Seek(offset)
	entry, err := reader.Next()
	if entry == nil {
		info.err = errors.Join(errors.New("the debug information is damaged"), err)
		return new(dwarf.Entry), nil
	}
	var children []*dwarf.Entry
	for entry.Children {
		child, _ := reader.Next()
		if child == nil || child.Tag == 0 {
			break
		}
		children = append(children, child)
		reader.SkipChildren()
	}
	return entry, children
}

// signature reads a function's arguments and results from its DWARF entry.
func (info *debugInfo) signature(function *dwarf.Entry) *Signature {
	signature := new(Signature)
	seen := map[string]bool{}
	_, children := info.entry(function.Offset)
	for _, child := range children {
		if child.Tag != dwarf.TagFormalParameter {
			continue
		}
		if origin, ok := child.Val(dwarf.AttrAbstractOrigin).(dwarf.Offset); ok {
			child, _ = info.entry(origin)
		}
		// Some versions list a result twice, and some list the dictionary.
		name := text(child, dwarf.AttrName)
		if name == ".dict" || seen[name] && name != "_" {
			continue
		}
		seen[name] = true

		param := Param{Name: name, Type: info.typeOf(child, dwarf.AttrType), DictIndex: -1}
		if offset, ok := child.Val(dwarf.AttrType).(dwarf.Offset); ok && strings.Contains(param.Type.Name, shapePrefix) {
			alias, _ := info.entry(offset)
			if index, ok := alias.Val(attrDictIndex).(int64); ok {
				param.DictIndex = int(index)
			}
		}
		if result, _ := child.Val(dwarf.AttrVarParam).(bool); result {
			signature.Results = append(signature.Results, param)
		} else {
			signature.Args = append(signature.Args, param)
		}
	}
	return signature
}

// text returns an entry's string attribute, or "".
func text(entry *dwarf.Entry, attr dwarf.Attr) string {
	s, _ := entry.Val(attr).(string)
	return s
}

// number returns an entry's integer attribute, or 0 if it is missing or negative.
func number(entry *dwarf.Entry, attr dwarf.Attr) int {
	n, _ := entry.Val(attr).(int64)
	return int(max(n, 0))
}

// typeOf returns the type that an entry's attribute refers to, past any plain typedefs. Each type is read once.
func (info *debugInfo) typeOf(entry *dwarf.Entry, attr dwarf.Attr) *Type {
	offset, ok := entry.Val(attr).(dwarf.Offset)
	if !ok || info.depth == maxChain {
		return &Type{Name: "unknown type"}
	}
	info.depth++
	defer func() { info.depth-- }()
	// A typedef without a kind only repeats a name, or stands for a type parameter.
	for range 8 {
		if t := info.types[offset]; t != nil {
			return t
		}
		target, children := info.entry(offset)
		next, ok := target.Val(dwarf.AttrType).(dwarf.Offset)
		if target.Tag != dwarf.TagTypedef || number(target, attrKind) != 0 || !ok {
			t := new(Type)
			info.types[offset] = t
			info.define(t, target, children)
			return t
		}
		offset = next
	}
	return &Type{Name: "unknown type"}
}

// define fills in a type from its DWARF entry and the entry's children.
func (info *debugInfo) define(t *Type, entry *dwarf.Entry, children []*dwarf.Entry) {
	name := text(entry, dwarf.AttrName)
	*t = Type{
		Name:     shorten(name),
		Kind:     reflect.Kind(number(entry, attrKind) & kindMask),
		Size:     number(entry, dwarf.AttrByteSize),
		LengthAt: 8,
	}
	if named.MatchString(name) {
		parsed := gobin.ParseName(name)
		t.Package, t.Local = parsed.Package, parsed.Local
	} else if name == timeShape {
		t.Package, t.Local = "time", "Time"
	}
	if entry.Tag == dwarf.TagPointerType {
		t.Kind = reflect.UnsafePointer
		if entry.Val(dwarf.AttrType) != nil {
			t.Kind = reflect.Pointer
		}
	}
	if described := info.table.byID[t.ID()]; described != nil {
		t.Error = described.Error
	}

	switch t.Kind {
	case reflect.Pointer:
		t.Size = 8
		t.Elem = info.typeOf(entry, dwarf.AttrType)
	case reflect.Map:
		t.Size = 8
		t.Key, t.Elem = info.typeOf(entry, attrKey), info.typeOf(entry, attrElem)
	case reflect.Chan, reflect.Func, reflect.UnsafePointer:
		t.Size = 8
	case reflect.Slice:
		t.Elem = info.typeOf(entry, attrElem)
	case reflect.Interface:
		t.Size = 16
		t.Methods = info.typeOf(entry, dwarf.AttrType).Local == "iface"
	case reflect.Array:
		t.Elem = info.typeOf(entry, dwarf.AttrType)
		if len(children) > 0 {
			t.Len = number(children[0], dwarf.AttrCount)
		}
	case reflect.Struct:
		for _, member := range children {
			t.Fields = append(t.Fields, Field{
				text(member, dwarf.AttrName), number(member, dwarf.AttrDataMemberLoc), info.typeOf(member, dwarf.AttrType),
			})
		}
	}
}

const shapePrefix = "go.shape."

// timeShape is what generic code knows of a time.Time.
const timeShape = shapePrefix + "struct { time.wall uint64; time.ext int64; time.loc *time.Location }"

var (
	named       = regexp.MustCompile(`^(?:error$|[^\s*\[(]+\.\pL[\pL\d_·]*(?:$|\[))`)
	directories = regexp.MustCompile(`[\w.%~-]+/`)
)

// shorten drops the directories from the packages in a type's name.
func shorten(name string) string {
	if !strings.Contains(name, "/") {
		return name
	}
	return directories.ReplaceAllString(name, "")
}
