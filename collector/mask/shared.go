package mask

import (
	"slices"

	"github.com/rootline/rootline/trace"
)

// A memo holds a shared value as it is masked under names of one level, so that a value that comes
// a million times is looked through once.
type memo struct {
	value trace.Value
	level suspicion
	// scrubbed is one more than the number of secrets that were known when it was last looked through.
	scrubbed int
	// stricter is the same value under another name.
	stricter *memo
}

func (m *Masker) hideShared(v *trace.Value, level suspicion) {
	first, _ := v.Share.Memo.(*memo)
	if first == nil {
		// What is hidden under an innocent name is hidden under all, so that needs no copy.
		first = m.remember(*v, v.Share, innocent)
	}
	found := first
	for found != nil && level > first.level && found.level != level {
		found = found.stricter
	}
	if found == nil {
		found = m.remember(clone(first.value), new(trace.Share), level)
		found.stricter, first.stricter = first.stricter, found
	}
	*v = found.value
}

func (m *Masker) remember(v trace.Value, share *trace.Share, level suspicion) *memo {
	made := &memo{value: v, level: level}
	made.value.Share = nil
	m.hide(&made.value, level)
	made.value.Share, share.Memo = share, made
	return made
}

func (m *Masker) scrubShared(v *trace.Value) {
	share := v.Share
	known := share.Memo.(*memo)
	if known.scrubbed == m.known.count+1 {
		return
	}
	known.value.Share = nil
	// A secret that is learned on the way may be in a part that has been passed.
	before := m.known.count
	if m.scrubValue(&known.value) {
		share.Changed()
	}
	known.value.Share, known.scrubbed = share, before+1
	*v = known.value
}

func clone(v trace.Value) trace.Value {
	v.Items = slices.Clone(v.Items)
	for i := range v.Items {
		v.Items[i].Value = clone(v.Items[i].Value)
	}
	return v
}
