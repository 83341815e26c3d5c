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
	// differs says that a copy of the value as it came no longer stands for it. Its items are changed in place.
	differs bool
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
	if found.differs || found != first {
		*v = found.value
	}
}

func (m *Masker) remember(v trace.Value, share *trace.Share, level suspicion) *memo {
	made := &memo{value: v, level: level}
	made.value.Share = nil
	m.hide(&made.value, level)
	made.value.Share, made.differs, share.Memo = share, made.value.Kind != v.Kind, made
	return made
}

func (m *Masker) scrubShared(v *trace.Value) {
	share := v.Share
	known := share.Memo.(*memo)
	if known.scrubbed != m.known.count+1 {
		// A secret that is learned on the way may be in a part that has been passed.
		known.value.Share, known.scrubbed = nil, m.known.count+1
		if m.scrubValue(&known.value) {
			share.Changed()
			known.differs = true
		}
		known.value.Share = share
	}
	if known.differs {
		*v = known.value
	}
}

func clone(v trace.Value) trace.Value {
	v.Items = slices.Clone(v.Items)
	for i := range v.Items {
		v.Items[i].Value = clone(v.Items[i].Value)
	}
	return v
}
