package inside

import (
	"github.com/rootline/rootline/probes/batch"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

// A process remembers up to maxYieldLists lists of what generators have yielded, each of up to longestYieldList bytes.
const (
	maxYieldLists    = 1 << 10
	longestYieldList = 1 << 10
)

// yieldLists gives generators that yield the same values the same list, so that the collector masks and stores it once.
type yieldLists struct {
	known   map[string]*event.Value
	scratch []byte
}

// endGenerator gives a generator's end its result: the first of the values that it yielded, and beside that anything that it returned.
func (p *process) endGenerator(end *event.End, first []*value, yields int, returned event.Operand) {
	list := p.listOfYields(first, yields)
	if last := returned.Value.Decode(); last.Kind > trace.Null {
		end.Results = func() []trace.Field { return []trace.Field{{Value: list.Decode()}, {Value: last}} }
		return
	}
	p.loneResult[0] = event.Operand{Value: list}
	end.Outputs.Results, end.Outputs.Named = p.loneResult[:], false
}

// listOfYields returns a list value of a generator's first yielded values, given how many it yielded in all. Equal lists share one
// cached value.
func (p *process) listOfYields(first []*value, yields int) *event.Value {
	lists, shown := &p.yieldLists, 0
	items := func(yield func([]byte) bool) {
		for _, v := range first {
			if v != nil && !yield(v.Bytes) {
				return
			}
		}
	}
	for range items {
		shown++
	}
	lists.scratch = batch.AppendList(lists.scratch[:0], "yield", items, max(yields-shown, 0))
	if list := lists.known[string(lists.scratch)]; list != nil {
		return list
	}
	list := &event.Value{Bytes: append([]byte(nil), lists.scratch...), Decoder: p.parseValue}
	if lists.known == nil || len(lists.known) == maxYieldLists {
		lists.known = map[string]*event.Value{}
	}
	if len(list.Bytes) <= longestYieldList {
		lists.known[string(list.Bytes)] = list
	}
	return list
}
