package runtime

import (
	"internal/abi"
	"internal/runtime/atomic"
	"internal/stringslite"
	"unsafe"
)

// An rlType is how the values of one type are read. It follows package govalue, whose rules the weaver generates as rlRule.
type rlType struct {
	raw  *_type
	next *rlType
	kind abi.Kind
	size uintptr
	// name is as source code writes it, and id has the whole path of the package and no type arguments.
	name, pkg, id string
	// rule names what the collector does to the plain value, or is "".
	rule string
	// isError says that the type, or a pointer to it, is an error. reportsError says that a result of this type signals failure.
	isError, reportsError bool
	logValuer             bool
	opaque                bool
	// mutable says that a call can change what an argument of this type leads to.
	mutable bool
	// cost is the depth that a pointer to the type uses up.
	cost   int
	fields []rlField
	// elem is found when it is first needed, since a type may lead back to itself.
	elem *rlType
}

// An rlField is a struct's field that is shown.
type rlField struct {
	name      string
	offset    uintptr
	raw       *_type
	described *rlType
	// firstWordDecides says that the field is zero if its first word is.
	firstWordDecides bool
}

// rlTypes is a hash table of the types that have been described, with a list in each bucket.
var rlTypes [1 << 10]atomic.Pointer[rlType]

// rlTypeOf returns the description of a runtime type, which it makes on first use.
func rlTypeOf(raw *_type) *rlType {
	chain := &rlTypes[raw.Hash%uint32(len(rlTypes))]
	for t := chain.Load(); t != nil; t = t.next {
		if t.raw == raw {
			return t
		}
	}
	t := rlDescribeType(raw)
	for t.next = chain.Load(); !chain.CompareAndSwap(t.next, t); {
		t.next = chain.Load()
	}
	return t
}

// element returns the description of the type's element, or of a pointer's target.
func (t *rlType) element() *rlType {
	if t.elem == nil {
		t.elem = rlTypeOf(t.raw.Elem())
	}
	return t.elem
}

// of returns the field's type.
func (f *rlField) of() *rlType {
	if f.described == nil {
		f.described = rlTypeOf(f.raw)
	}
	return f.described
}

// rlPackageOf returns the path of a named type's package, and "" for a type with no name.
func rlPackageOf(raw *_type) string {
	if !raw.HasName() {
		return ""
	}
	return toRType(raw).pkgpath()
}

// rlDescribeType works out how the values of a runtime type are read and shown. rlTypeOf caches the result.
func rlDescribeType(raw *_type) *rlType {
	t := &rlType{raw: raw, kind: raw.Kind(), size: raw.Size_, name: toRType(raw).string(), pkg: rlPackageOf(raw)}
	t.id, _, _ = stringslite.Cut(toRType(raw).name(), "[")
	if t.pkg != "" {
		t.id = t.pkg + "." + t.id
	}
	if t.kind != abi.Interface {
		t.isError, t.logValuer = rlIsError(raw), rlMethod(raw, "LogValue") != nil
	}
	t.reportsError = t.id == "error" || t.kind == abi.Pointer && t.isError
	paths, ruled := rlRule(t.id)
	if ruled && rlShows(t.id) {
		t.rule = t.id
	}
	if t.kind == abi.Struct {
		t.chooseFields(paths, ruled)
		if !ruled && !t.isError {
			t.cost = 1
		}
	}
	t.opaque = t.id == "context.Context" || t.kind == abi.Struct && t.size > 0 && len(t.fields) == 0 && rlIsStandard(t.pkg)
	t.mutable = raw.Pointers() && !t.opaque && t.kind != abi.String && t.kind != abi.Func && t.kind != abi.Chan && t.id != "time.Time"
	return t
}

// rlMethod returns a type's exported method with a name, or nil.
func rlMethod(raw *_type, name string) *abi.Method {
	if uncommon := raw.Uncommon(); uncommon != nil {
		methods := uncommon.ExportedMethods()
		for i := range methods {
			if toRType(raw).nameOff(methods[i].Name).Name() == name {
				return &methods[i]
			}
		}
	}
	return nil
}

// rlIsError reports whether a type, or a pointer to it, implements error.
func rlIsError(raw *_type) bool {
	if m := rlMethod(raw, "Error"); m != nil {
		// The linker drops the signature of a method that no interface can reach.
		signature := toRType(raw).typeOff(m.Mtyp)
		return signature != nil && toRType(signature).string() == "func() string"
	}
	pointer := toRType(raw).typeOff(raw.PtrToThis)
	return raw.Kind() != abi.Pointer && pointer != nil && rlIsError(pointer)
}

// chooseFields lists the fields to show, as govalue.Fields does. paths has the fields that a rule names, if any.
func (t *rlType) chooseFields(paths []string, ruled bool) {
	for _, path := range paths {
		if f, found := rlFieldAt(t.raw, path); found {
			t.fields = append(t.fields, f)
		}
	}
	private := ruled || t.isError || !rlIsStandard(t.pkg)
	for _, f := range t.raw.StructType().Fields {
		// Hooks add a field of this name to some types of a library.
		added := f.Name.Name() == "rootline"
		if paths == nil && !added && !f.Name.IsBlank() && (private || f.Name.IsExported()) && rlPackageOf(f.Typ) != "sync" {
			firstWordDecides := f.Typ.Size_ == 8 || f.Typ.Kind() > abi.Array && f.Typ.Kind() != abi.Struct
			t.fields = append(t.fields, rlField{name: f.Name.Name(), offset: f.Offset, raw: f.Typ, firstWordDecides: firstWordDecides})
		}
	}
}

// rlFieldAt finds a field by a path of names with dots between them.
func rlFieldAt(raw *_type, path string) (rlField, bool) {
	first, rest, deeper := stringslite.Cut(path, ".")
	if raw.Kind() != abi.Struct {
		return rlField{}, false
	}
	for _, f := range raw.StructType().Fields {
		if f.Name.Name() == first && deeper {
			inner, found := rlFieldAt(f.Typ, rest)
			inner.offset += f.Offset
			return inner, found
		} else if f.Name.Name() == first {
			return rlField{name: first, offset: f.Offset, raw: f.Typ}, true
		}
	}
	return rlField{}, false
}

// rlIsStandard reports whether a package belongs to the standard library, as gobin.Standard does.
func rlIsStandard(pkg string) bool {
	root, rest, _ := stringslite.Cut(pkg, "/")
	second, _, _ := stringslite.Cut(rest, "/")
	return root == "internal" || root == "vendor" || pkg != "" && stringslite.Index(rlStandard, " "+pkg[:len(pkg)-len(rest)+len(second)]+" ") >= 0
}

// rlMapType is the start of a map's descriptor, whose name differs between versions.
type rlMapType struct {
	_type
	key, elem, group *_type
}

// slots returns the layout of a map's group: where it has its first key and element, the distance to the next slot, and its size.
func (t *rlType) slots() (key, elem rlField, step, groupSize uintptr) {
	group := (*rlMapType)(unsafe.Pointer(t.raw)).group
	slots := group.StructType().Fields[1]
	slot := slots.Typ.Elem()
	pair := slot.StructType().Fields
	key = rlField{offset: slots.Offset + pair[0].Offset, raw: pair[0].Typ}
	elem = rlField{offset: slots.Offset + pair[1].Offset, raw: pair[1].Typ}
	return key, elem, slot.Size_, group.Size_
}
