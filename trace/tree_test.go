package trace

import (
	"bytes"
	"cmp"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// requireConsistent checks each way of moving through a tree against the others.
func requireConsistent(t *testing.T, tree *Tree) {
	children := map[Node][]Node{}
	for n := range tree.All() {
		children[n.Parent()] = append(children[n.Parent()], n)
	}
	require.Equal(t, children[Node{}], slices.Collect(tree.Roots()))
	for n := range tree.All() {
		own, size := children[n], 1
		require.True(t, n == tree.Node(n.ID()) && slices.Equal(own, slices.Collect(n.Children())) && len(own) == n.ChildCount())
		require.True(t, slices.IsSortedFunc(own, func(a, b Node) int { return cmp.Compare(a.Start(), b.Start()) }))
		for i, child := range own {
			size += child.Size()
			require.True(t, child.Depth() == n.Depth()+1 && n.Contains(child) && !child.Contains(n))
			require.True(t, i+1 == len(own) && !child.NextSibling().Valid() || child.NextSibling() == own[i+1])
		}
		require.Equal(t, size, n.Size())
		slices.Reverse(own)
		require.True(t, slices.Equal(own, slices.Collect(n.ChildrenBackward())))
		require.Equal(t, n.Span(), n.Detach().Span())
	}
}

func TestATreeIsInOrderHoweverItsRowsCame(t *testing.T) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 5))
		// The last has more spans than one page holds.
		spans := make([]Span, 1+random.IntN(60)+int(bitIf(2*pageSize, seed == 39)))
		for i := range spans {
			spans[i] = Span{ID: SpanID(3*i + 1), Scenario: 1, Kind: Call, Start: time.Duration(i), Result: Int(int64(i))}
			if i > 0 && random.IntN(10) > 0 {
				spans[i].Parent = spans[max(i-1-random.IntN(4), 0)].ID
			}
			if seed%2 == 0 {
				spans[i].Start = time.Duration(random.IntN(20))
			}
		}
		var file bytes.Buffer
		w := newTestWriter(&file, Run{})
		w.Add(Entry{Scenario: &Scenario{ID: 1}})
		order := random.Perm(len(spans))
		if seed%4 < 2 {
			slices.Sort(order)
		}
		for _, i := range order {
			w.Span(&spans[i])
		}
		require.NoError(t, w.Flush())

		r := read(t, file.Bytes())
		got, err := allSpans(r)
		require.NoError(t, err)
		require.Equal(t, spans, got)
		tree := treeOf(t, r, 1)
		requireConsistent(t, tree)
		byStart := slices.Collect(tree.ByStart())
		require.Len(t, byStart, len(spans))
		require.True(t, slices.IsSortedFunc(byStart, func(a, b Node) int { return cmp.Compare(a.Start(), b.Start()) }))
		require.False(t, tree.Node(2).Valid())
	}
}

func TestRandomSpansAreConsistent(t *testing.T) {
	file, _ := randomFile(t, 300)
	requireConsistent(t, treeOf(t, read(t, file), 1))
}

func TestASpanInMemoryIsSmallAndHasNoPointers(t *testing.T) {
	row, detail := reflect.TypeFor[spanRow](), reflect.TypeFor[spanDetail]()
	assert.LessOrEqual(t, int(row.Size()+detail.Size()), 56)
	for _, field := range slices.Concat(reflect.VisibleFields(row), reflect.VisibleFields(detail)) {
		assert.LessOrEqual(t, field.Type.Kind(), reflect.Uint64, field.Name)
	}
}

func record(fields ...Field) Value { return Value{Kind: Record, Type: "Cart", Items: fields} }

func TestACallsChangesAreWorkedOutFromItsArgumentsBeforeAndAfter(t *testing.T) {
	var file bytes.Buffer
	w := newTestWriter(&file, Run{})
	w.Add(Entry{Function: &Function{ID: 1, Name: "add", Parameters: []string{"unread", "cart", "same", "log"}}})
	slot := func(v Value, object uint32) Slot { return Slot{Value: w.spans.Value(&v), Object: object} }
	owner, entries := Field{"owner", Text("ada")}, Value{Kind: List, Items: []Field{{Value: Int(1)}}}
	w.spans.Row(&Row{ID: 1, Scenario: 1, Kind: Call, Function: 1, Args: []Slot{
		{}, slot(record(owner, Field{"total", Int(1)}, Field{"coupon", Text("X")}), 7), slot(Int(3), 0), slot(Value{Kind: List}, 8),
	}})
	w.spans.Row(&Row{
		ID: 1, Scenario: 1, Ending: Returned, Results: []Slot{{Name: w.spans.Label("n"), Value: w.spans.Value(new(Int(2)))}, slot(entries, 8)},
		After: []Slot{slot(Int(9), 0), slot(record(owner, Field{"total", Int(2)}), 0), slot(Int(3), 0), slot(entries, 0)},
	})
	require.NoError(t, w.Flush())

	n := treeOf(t, read(t, file.Bytes()), 1).At(0)
	cart := record(Field{"total", Int(2)}, Field{"coupon", Value{Kind: Unreadable, Text: "deleted"}})
	cart.Identity, entries.Identity = 7, 8
	assert.Equal(t, []Field{{"cart", cart}, {"log", entries}}, n.Changed())
	assert.Equal(t, Value{Kind: Tuple, Items: []Field{{"n", Int(2)}, {"", entries}}}, n.Result())
	assert.Equal(t, Int(3), n.Arg("same"))
	assert.Len(t, n.Args(), 3)
}

func TestDifference(t *testing.T) {
	a, b, zeros := Field{"a", Int(1)}, Field{"b", Int(2)}, Field{Value: Value{Kind: Symbol, Text: "1 zero"}}
	cut := record(a)
	cut.More = 1
	for name, c := range map[string]struct{ old, now, want Value }{
		"the same":                       {record(a, b), record(a, b), Value{}},
		"another order":                  {record(a, b), record(b, a), Value{}},
		"a new field":                    {record(a), record(a, b), record(b)},
		"one that may have been cut off": {cut, record(a, b), Value{}},
		"one that may be cut off now":    {record(a, b), cut, Value{}},
		"one that is zero now":           {record(a, b), record(a, zeros), record(Field{"b", Value{Kind: Symbol, Text: "zero"}})},
		"no record":                      {Text("a"), Text("b"), Text("b")},
	} {
		assert.Equal(t, c.want, Difference(c.old, c.now), name)
	}
}

func TestIndexesFindWhatASearchOfAllSpansFinds(t *testing.T) {
	// Functions that are far apart are sorted in another way than those that are near.
	for _, stride := range []FunctionID{1, 1 << 20} {
		random := rand.New(rand.NewPCG(7, 8))
		value := func() Value {
			v := record(Field{"sku", Text("SKU-" + strconv.Itoa(random.IntN(30)))})
			v.Identity = random.Uint64N(5)
			return v
		}
		var file bytes.Buffer
		w := newTestWriter(&file, Run{})
		for id := range SpanID(400) {
			w.Span(&Span{
				ID: id + 1, Parent: SpanID(random.IntN(int(id) + 1)), Scenario: 1, Kind: Call, Process: ProcessID(1 + id%2),
				Function: 1 + FunctionID(random.IntN(6))*stride, Args: []Field{{"a", value()}, {"b", value()}}, Result: value(),
			})
		}
		require.NoError(t, w.Flush())
		tree := treeOf(t, read(t, file.Bytes()), 1)
		search := func(matches func(Node, Value) bool) []Node {
			found := slices.DeleteFunc(slices.Collect(tree.All()), func(n Node) bool {
				return !slices.ContainsFunc([]Value{n.Arg("a"), n.Arg("b"), n.Result()}, func(v Value) bool { return matches(n, v) })
			})
			require.NotEmpty(t, found)
			return found
		}

		assert.Equal(t, search(func(n Node, _ Value) bool { return n.Function() == 1+stride }), slices.Collect(tree.CallsOf(1+stride)))
		assert.Equal(t, search(func(n Node, v Value) bool { return n.Process() == 2 && v.Identity == 3 }), slices.Collect(tree.WithObject(2, 3)))
		// The first search is made without the index.
		for range 2 {
			decoded, isWanted := 0, func(v Value) bool { return v.At("sku").Text == "SKU-2" }
			found := tree.WithValue("SKU-2", func(v Value) bool { decoded++; return isWanted(v) })
			assert.Equal(t, search(func(_ Node, v Value) bool { return isWanted(v) }), slices.Collect(found))
			assert.Equal(t, 11, decoded, "each distinct value that has the hint is decoded once")
		}
		assert.Empty(t, slices.Collect(tree.CallsOf(99)))
	}
}
