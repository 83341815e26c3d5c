package govalue

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/rootline/rootline/symbolize/gobin"
	"github.com/rootline/rootline/symbolize/gotype"
	"github.com/rootline/rootline/trace"
)

// The layout of the maps of Go 1.24 and later. A small map points at one group of slots. A
// large one points at a directory of tables, each of which points at its groups.
const (
	MapSize       = 32
	MapDirectory  = 16
	MapTableCount = 24
	TableSize     = 32
	TableGroups   = 16
	TableMask     = 24

	groupSlots = 8
	// A key or an element larger than this is kept behind a pointer.
	largestInSlot = 128
	slotUnused    = 0x80
)

// ReadsMaps reports whether a program's maps have the layout above.
func ReadsMaps(b *gobin.Binary) bool {
	experiments := strings.Split(b.Setting("GOEXPERIMENT"), ",")
	return b.Minor >= 24 && !slices.Contains(experiments, "noswissmap") && !slices.Contains(experiments, "mapsplitgroup")
}

// GroupOf returns the type of a map's groups: a control word, and an array of slots.
func GroupOf(t *gotype.Type) *gotype.Type {
	stored := func(t *gotype.Type) gotype.Field {
		if t.Size > largestInSlot {
			t = gotype.PointerTo(t)
		}
		return gotype.Field{Type: t}
	}
	slot := gotype.StructOf(stored(t.Key), stored(t.Elem))
	slots := &gotype.Type{Kind: reflect.Array, Elem: slot, Len: groupSlots, Size: groupSlots * slot.Size}
	return gotype.StructOf(gotype.Field{Type: gotype.Word}, gotype.Field{Type: slots})
}

// entries decodes the first entries of the map at an address, sorted by key, and counts the rest.
func (d *Decoder) entries(t *gotype.Type, address uint64) trace.Value {
	return d.follow(address, func(header []byte) trace.Value {
		v := trace.Value{Kind: trace.Map, More: int(min(gobin.Uint64(header, 0), 1<<48))}
		if v.More == 0 {
			return v
		}
		if !ReadsMaps(d.Binary) {
			return Unreadable("map of " + trace.Int(int64(v.More)).Text + ", in a layout other than Go 1.24's")
		}
		group := GroupOf(t)
		groups, count := d.groups(header)
		for ; count > 0 && len(groups) >= group.Size; groups, count = groups[group.Size:], count-1 {
			d.readGroup(&v, group.Fields[1], groups)
		}
		return sortedByKey(v)
	})
}

// sortedByKey orders a map's entries. Their order in memory is random, and would make equal maps look different.
func sortedByKey(v trace.Value) trace.Value {
	slices.SortFunc(v.Items, func(a, b trace.Field) int {
		return cmp.Or(cmp.Compare(numericWidth(a.Name), numericWidth(b.Name)), cmp.Compare(a.Name, b.Name))
	})
	return v
}

// numericWidth returns the length of a key that is all digits, and 0 for any other. Comparing that first makes 9 sort before 10.
func numericWidth(key string) int {
	if strings.Trim(key, "0123456789") == "" {
		return len(key)
	}
	return 0
}

// groups returns the groups of a small map, or of a large one's first table.
func (d *Decoder) groups(header []byte) ([]byte, uint64) {
	data, _ := d.Memory.At(gobin.Uint64(header, MapDirectory))
	if gobin.Uint64(header, MapTableCount) == 0 {
		return data, 1
	}
	table, _ := d.Memory.At(gobin.Uint64(data, 0))
	data, _ = d.Memory.At(gobin.Uint64(table, TableGroups))
	return data, gobin.Uint64(table, TableMask) + 1
}

// readGroup appends the entries in one group of a map's slots to a value, as far as the limits allow.
func (d *Decoder) readGroup(into *trace.Value, slots gotype.Field, group []byte) {
	slot := slots.Type.Elem
	key, elem := slot.Fields[0], slot.Fields[1]
	for i, control := range group[:groupSlots] {
		if control&slotUnused != 0 || into.More == 0 || len(into.Items) >= d.Limits.Items || d.nodes >= d.Limits.Nodes {
			continue
		}
		data := group[slots.Offset+i*slot.Size:]
		into.Items = append(into.Items, trace.Field{
			Name:  d.value(key.Type, data).String(),
			Value: d.value(elem.Type, data[elem.Offset:]),
		})
		into.More--
	}
}
