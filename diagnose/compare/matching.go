package compare

import "slices"

const (
	unmatched = -1
	// maxTried bounds the candidates that one item is tried against, which keeps matching linear.
	maxTried = 32
)

// A matching pairs the items of an old and a new list. newOf has the partner of each old index, and oldOf that of each new index.
type matching struct{ newOf, oldOf []int }

func newMatching(olds, news int) matching {
	return matching{slices.Repeat([]int{unmatched}, olds), slices.Repeat([]int{unmatched}, news)}
}

// join pairs the old item i with the new item j.
func (m matching) join(i, j int) { m.newOf[i], m.oldOf[j] = j, i }

// unmatchedIn returns the indexes that are unmatched in one of a matching's lists.
func unmatchedIn(partners []int) (indexes []int) {
	for i, partner := range partners {
		if partner == unmatched {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// matchPrefix pairs items at equal indexes up to the first two that do not fit, which in most cases is to the ends of the lists.
func (m matching) matchPrefix(fits func(i, j int) bool) {
	for i := 0; i < min(len(m.newOf), len(m.oldOf)) && fits(i, i); i++ {
		m.join(i, i)
	}
}

// matchAnyOrder pairs each unmatched new item with the first unmatched old item that fits. If fits is nil, every item fits.
func (m matching) matchAnyOrder(fits func(i, j int) bool) {
	none := func(int) bool { return false }
	matchBy(m, none, none, fits)
}

// matchBy pairs each unmatched new item with the first unmatched old item that has its key and fits. If fits is nil, every item fits.
func matchBy[K comparable](m matching, oldKey, newKey func(int) K, fits func(i, j int) bool) {
	olds, news := unmatchedIn(m.newOf), unmatchedIn(m.oldOf)
	if olds == nil || news == nil {
		return
	}
	waiting := map[K][]int{}
	for _, i := range olds {
		key := oldKey(i)
		waiting[key] = append(waiting[key], i)
	}
	for _, j := range news {
		key := newKey(j)
		queue := waiting[key]
		at := slices.IndexFunc(queue[:min(len(queue), maxTried)], func(i int) bool { return fits == nil || fits(i, j) })
		if at >= 0 {
			m.join(queue[at], j)
			copy(queue[1:], queue[:at])
			waiting[key] = queue[1:]
		}
	}
}
