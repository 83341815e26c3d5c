package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/trace"
)

// pythonCalls returns the calls of a function of the main module, with the tree that they are in.
func (r *recorded) pythonCalls(name string) (calls []trace.Node, tree *trace.Tree) {
	r.t.Helper()
	require.Zero(r.t, r.code, r.stderr)
	require.Len(r.t, r.Scenarios, 1)
	tree, err := r.Tree(r.Scenarios[0].ID)
	require.NoError(r.t, err)
	for n := range tree.All() {
		if n.Name() == "__main__."+name {
			calls = append(calls, n)
		}
	}
	require.NotEmpty(r.t, calls, name)
	return calls, tree
}

func TestPythonIdentityFollowsAnObjectWhoseAddressIsReused(t *testing.T) {
	t.Parallel()
	r := scratch(t, "main.py", `
import collections, types, typing
class Plain: pass
class Slotted: __slots__ = ("a",)
class Tags(list): pass
class Box(typing.Generic[typing.TypeVar("T")]): pass
KINDS = [list, dict, set, bytearray, Plain, Slotted, Tags, Box, collections.deque, collections.OrderedDict, collections.defaultdict,
         collections.Counter, types.SimpleNamespace]
# Only a literal takes its memory from the free lists.
def make(kind): return [] if kind is list else {} if kind is dict else kind()
def use(value): pass
def rounds(kind):
    addresses = [0] * 20
    for i in range(20):
        value = make(kind)
        use(value)
        addresses[i] = id(value)
        del value
    assert len(set(addresses)) < 20, kind
for kind in KINDS:
    rounds(kind)
`).python().record("--budget", "0", "--", "python", "main.py")
	made, tree := r.pythonCalls("make")
	require.Len(t, made, 13*20)
	for _, call := range made {
		result := call.Result()
		require.NotZero(t, result.Identity, result.String())
		var ids []trace.SpanID
		for n := range tree.WithObject(call.Process(), result.Identity) {
			ids = append(ids, n.ID())
		}
		require.Equal(t, []trace.SpanID{call.ID(), call.NextSibling().ID()}, ids, result.String())
	}
}

// The program numbers its objects itself. It keeps enough of them for the probe's table to grow, and frees them in any order.
func TestPythonIdentityAgreesWithTheProgramsOwnNumbers(t *testing.T) {
	t.Parallel()
	r := scratch(t, "main.py", `
import gc, random
random.seed(6)
class Node: pass
def see(number, value): pass
def immutable(a, b, c, d, e): pass
live = {}
for number in range(30_000):
    place = random.randrange(3000)
    if place not in live or random.random() < 0.4:
        live[place] = number, random.choice([list, dict, Node])()
        if isinstance(live[place][1], Node):
            live[place][1].cycle = live[place][1]
    elif isinstance(live[place][1], list):
        live[place][1].append(number)
    see(*live[place])
    if number % 5000 == 0:
        gc.collect()
immutable((1, []), "text", 1.5, frozenset(), Node)
`).python().record("--budget", "0", "--", "python", "main.py")
	seen, _ := r.pythonCalls("see")
	require.Len(t, seen, 30_000)
	identities := map[string]uint64{}
	for _, call := range seen {
		number := call.Arg("number").Text
		if identities[number] == 0 {
			identities[number] = uint64(len(identities) + 1)
		}
		require.Equal(t, identities[number], call.Arg("value").Identity, "object %s", number)
	}
	calls, _ := r.pythonCalls("immutable")
	for _, argument := range calls[0].Args() {
		assert.Zero(t, argument.Value.Identity, argument.Name)
	}
}

func TestPythonIdentityIsUnseenByTheProgram(t *testing.T) {
	t.Parallel()
	p := scratch(t, "main.py", `
import sys, threading, weakref
class Noisy:
    def __init__(self, name): self.name = name
    def __del__(self): print("freed", self.name)
def see(value): pass
def deep():
    for wrap in (lambda inner: [inner], lambda inner: {0: inner}):
        see(wrap(None))
        value = Noisy("innermost")
        for _ in range(200_000):
            value = wrap(value)
        del value
        print("dropped")
value = Noisy("seen")
before = sys.getrefcount(value), hash(value)
see(value)
print((sys.getrefcount(value), hash(value)) == before, weakref.getweakrefcount(value), vars(value))
del value
threading.stack_size(4 << 20)
thread = threading.Thread(target=deep)
thread.start()
thread.join()
`).python()
	plain, r := p.plain("python", "main.py"), p.record("--", "python", "main.py")
	require.Zero(t, r.code, r.stderr)
	assert.Equal(t, "True 0 {'name': 'seen'}\nfreed seen\nfreed innermost\ndropped\nfreed innermost\ndropped\n", plain.stdout)
	assert.Equal(t, plain.stdout, r.stdout)
}
