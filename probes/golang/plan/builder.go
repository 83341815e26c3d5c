// Package plan decides what the BPF program reads at each site, and reads the values back
// out of what it copied.
package plan

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	"github.com/rootline/rootline/bpf"
	"github.com/rootline/rootline/symbolize/gotype"
	"github.com/rootline/rootline/symbolize/govalue"
)

const (
	// maxStruct is how much of a struct is copied. Its later fields are elided.
	maxStruct = 1024
	// maxEdges bounds the references that are followed from one value.
	maxEdges = 96
	// maxArray is how many of an array's elements have their references followed.
	maxArray = 8
)

// Builder puts together the plan of one executable.
type Builder struct {
	plan      bpf.Plan
	readsMaps bool
	shapes    map[*gotype.Type]uint32
	mapShapes map[*gotype.Type]uint32
	// bytes and word are the shapes that refer to nothing.
	bytes, word uint32
}

// NewBuilder starts a plan that can read whatever an interface may hold.
func NewBuilder(types *gotype.Table, layout bpf.Layout, readsMaps bool) *Builder {
	b := &Builder{
		plan:      bpf.Plan{Layout: layout, Dynamics: map[uint64]bpf.Dynamic{}},
		readsMaps: readsMaps,
		shapes:    map[*gotype.Type]uint32{},
		mapShapes: map[*gotype.Type]uint32{},
	}
	b.bytes, b.word = b.add(1, nil), b.add(8, nil)
	for _, address := range slices.Sorted(maps.Keys(maps.Collect(types.All()))) {
		t := types.At(address)
		dynamic := bpf.Dynamic{Shape: b.shape(t)}
		if t.Direct {
			dynamic.Direct = 1
		}
		b.plan.Dynamics[address] = dynamic
	}
	return b
}

// Plan returns the plan with the sites added so far.
func (b *Builder) Plan() *bpf.Plan { return &b.plan }

// Reading says what to read at a site.
type Reading struct {
	Slots  []Slot
	Limits govalue.Limits
	// Bytes bounds what is copied beyond the frame.
	Bytes int
	Flags uint32
}

// Sites adds one site for each address, all with the same reading.
func (b *Builder) Sites(r Reading, addresses ...uint64) {
	var edges []bpf.Edge
	stack := 0
	for _, slot := range r.Slots {
		edges = append(edges, b.slotEdges(slot)...)
		if slot.Pieces == nil {
			stack = max(stack, slot.Offset+min(slot.Type.Size, maxStruct)-bpf.FrameStack)
		}
	}
	stack = min(stack, maxStack)
	site := bpf.Site{
		Shape:      b.add(bpf.FrameStack+stack, edges),
		StackBytes: uint16(stack),
		MaxBytes:   uint16(min(bpf.FrameStack+stack+r.Bytes, bpf.MaxEvent) &^ 7),
		MaxText:    uint16(r.Limits.Text),
		MaxItems:   uint8(r.Limits.Items),
		MaxDepth:   uint8(r.Limits.Depth),
		Flags:      r.Flags,
	}
	for _, site.Address = range addresses {
		b.plan.Sites = append(b.plan.Sites, site)
	}
}

// slotEdges returns a slot's edges, with offsets in the frame.
func (b *Builder) slotEdges(slot Slot) []bpf.Edge {
	if slot.Generic() {
		return []bpf.Edge{{
			Kind: bpf.EdgeGeneric, Shape: b.shape(slot.Type),
			Offset: uint16(slot.Offset), Other: uint16(slot.Dict), Index: uint16(slot.DictIndex),
		}}
	}
	var moved []bpf.Edge
	for _, edge := range b.edges(nil, slot.Type, 0, maxStruct, gotype.MaxNesting) {
		offset, other := slot.inFrame(int(edge.Offset)), slot.inFrame(int(edge.Other))
		if offset+16 <= bpf.FrameStack+maxStack {
			edge.Offset, edge.Other = uint16(offset), uint16(other)
			moved = append(moved, edge)
		}
	}
	return moved
}

// add appends a shape of some size with its edges to the plan, and returns the shape's ID.
func (b *Builder) add(size int, edges []bpf.Edge) uint32 {
	b.plan.Shapes = append(b.plan.Shapes, bpf.Shape{})
	id := uint32(len(b.plan.Shapes) - 1)
	b.define(id, size, size, edges)
	return id
}

// define fills in the shape whose ID was reserved, and appends its edges to the plan.
func (b *Builder) define(id uint32, size, stride int, edges []bpf.Edge) {
	b.plan.Shapes[id] = bpf.Shape{
		Size: uint32(size), Stride: uint32(min(max(stride, 1), 1<<30)),
		FirstEdge: uint32(len(b.plan.Edges)), Edges: uint32(len(edges)),
	}
	b.plan.Edges = append(b.plan.Edges, edges...)
}

// shape returns the ID of the shape that says how to copy a value of a type. It adds the shape to the plan on first use.
func (b *Builder) shape(t *gotype.Type) uint32 {
	if id, ok := b.shapes[t]; ok {
		return id
	}
	// The ID comes first, since a type can refer to itself.
	id := b.add(0, nil)
	b.shapes[t] = id
	size := t.Size
	if t.Kind == reflect.Struct {
		size = 0
		for _, f := range govalue.Fields(t) {
			size = max(size, f.Offset+f.Type.Size)
		}
	}
	size = min(size, maxStruct)
	b.define(id, size, t.Size, b.edges(nil, t, 0, size, gotype.MaxNesting))
	return id
}

// edges appends the references of a value at an offset, as far as they lie before end.
func (b *Builder) edges(to []bpf.Edge, t *gotype.Type, offset, end, depth int) []bpf.Edge {
	if depth == 0 || len(to) >= maxEdges || offset >= end || govalue.Opaque(t) {
		return to
	}
	edge := bpf.Edge{Offset: uint16(offset + t.PointerAt), Other: uint16(offset)}
	switch t.Kind {
	case reflect.Struct:
		for _, f := range govalue.Fields(t) {
			to = b.edges(to, f.Type, offset+f.Offset, end, depth-1)
		}
		return to
	case reflect.Array:
		for i := range min(t.Len, maxArray) {
			to = b.edges(to, t.Elem, offset+i*t.Elem.Size, end, depth-1)
		}
		return to
	case reflect.String, reflect.Slice:
		edge.Kind, edge.Shape, edge.Other = bpf.EdgeText, b.bytes, uint16(offset+t.LengthAt)
		if t.Kind == reflect.Slice && !govalue.IsByte(t.Elem) {
			edge.Kind, edge.Shape = bpf.EdgeSlice, b.shape(t.Elem)
		}
	case reflect.Pointer:
		if !govalue.Followed(t) {
			return to
		}
		edge.Kind, edge.Shape, edge.Cost = bpf.EdgePointer, b.shape(t.Elem), uint8(govalue.Cost(t.Elem))
	case reflect.Func:
		edge.Kind, edge.Shape = bpf.EdgePointer, b.word
	case reflect.Map:
		edge.Kind, edge.Shape = bpf.EdgePointer, b.mapShape(t)
	case reflect.Interface:
		edge.Kind = bpf.EdgeAny
		if t.Methods {
			edge.Kind = bpf.EdgeInterface
		}
	default:
		return to
	}
	if offset+t.Size > end {
		return to
	}
	return append(to, edge)
}

// mapShape returns the shape of what a map points at.
func (b *Builder) mapShape(t *gotype.Type) uint32 {
	if !b.readsMaps {
		return b.word
	}
	if id, ok := b.mapShapes[t]; ok {
		return id
	}
	id := b.add(0, nil)
	b.mapShapes[t] = id

	groupType := govalue.GroupOf(t)
	group := b.add(groupType.Size, b.edges(nil, groupType, 0, groupType.Size, gotype.MaxNesting))
	table := b.add(govalue.TableSize, []bpf.Edge{
		{Kind: bpf.EdgeGroups, Shape: group, Offset: govalue.TableGroups, Other: govalue.TableMask},
	})
	directory := b.add(8, []bpf.Edge{{Kind: bpf.EdgePointer, Shape: table}})
	b.define(id, govalue.MapSize, govalue.MapSize, []bpf.Edge{
		{Kind: bpf.EdgeIfZero, Shape: group, Offset: govalue.MapDirectory, Other: govalue.MapTableCount},
		{Kind: bpf.EdgeIfSet, Shape: directory, Offset: govalue.MapDirectory, Other: govalue.MapTableCount},
	})
	return id
}

// LayoutOf finds the fields of the runtime that every event reports.
func LayoutOf(types *gotype.Table) (bpf.Layout, error) {
	var failure error
	offset := func(id, field string) uint16 {
		t, err := types.Lookup(id)
		if err != nil {
			failure = cmp.Or(failure, err)
			return 0
		}
		f, err := t.Field(field)
		failure = cmp.Or(failure, err)
		return uint16(f.Offset)
	}
	layout := bpf.Layout{
		GoroutineId:    offset("runtime.g", "goid"),
		GoroutinePanic: offset("runtime.g", "_panic"),
		PanicStartSp:   offset("runtime._panic", "startSP"),
		PanicSp:        offset("runtime._panic", "sp"),
	}
	return layout, failure
}
