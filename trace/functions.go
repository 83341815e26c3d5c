package trace

import (
	"cmp"
	"maps"
	"slices"
)

// denseFunctions bounds the IDs that a functionList finds without hashing. A run numbers its functions from 1.
const denseFunctions = 1 << 20

// A functionList holds a recording's functions by their IDs.
type functionList struct {
	dense  []*Function
	sparse map[FunctionID]*Function
}

// get returns nil for an ID that the catalog lacks.
func (l *functionList) get(id FunctionID) *Function {
	if int(id) < len(l.dense) {
		return l.dense[id]
	}
	return l.sparse[id]
}

func (l *functionList) set(f *Function) {
	if f.ID >= denseFunctions {
		l.sparse[f.ID] = f
		return
	}
	l.dense = append(l.dense, make([]*Function, max(int(f.ID)+1-len(l.dense), 0))...)
	l.dense[f.ID] = f
}

// all returns the functions in the order of their IDs.
func (l *functionList) all() []*Function {
	dense := slices.DeleteFunc(slices.Clone(l.dense), func(f *Function) bool { return f == nil })
	return append(dense, slices.SortedFunc(maps.Values(l.sparse), func(a, b *Function) int { return cmp.Compare(a.ID, b.ID) })...)
}
