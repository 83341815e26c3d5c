package rules

// A history holds what the rules remember of earlier work. It has no nodes, which would keep their whole trees alive.
type history struct {
	writes      boundedMap[string, writeRecord]
	keys        boundedMap[storedKey, stored]
	rows        boundedMap[rowKey, []rowRead]
	stale       boundedMap[string, *staleRow]
	slots       boundedMap[slot, retainedValue]
	maybeStored boundedMap[processText, spanRef]
}

// A boundedMap is a map that forgets its oldest entries, so that a long recording takes bounded memory. When the young generation is full,
// it replaces the old one.
type boundedMap[K comparable, V any] struct{ young, old map[K]V }

const generation = 1 << 15

func (r *boundedMap[K, V]) get(key K) (V, bool) {
	if value, found := r.young[key]; found {
		return value, true
	}
	value, found := r.old[key]
	return value, found
}

func (r *boundedMap[K, V]) put(key K, value V) {
	if r.young == nil || len(r.young) >= generation {
		r.young, r.old = map[K]V{}, r.young
	}
	r.young[key] = value
}

func (r *boundedMap[K, V]) forget(key K) {
	delete(r.young, key)
	delete(r.old, key)
}

func (r *boundedMap[K, V]) empty() bool { return len(r.young)+len(r.old) == 0 }
