package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/trace"
)

func TestWovenCodeGivesObjectsAnIdentity(t *testing.T) {
	t.Parallel()
	r := in(t, "zoo").by(woven).record("--budget", "0", "--", "go", "run", "./identity")
	require.Zero(t, r.code, r.stderr)
	assert.Equal(t, "an address was reused\nthe dropped cart was collected\nthe local cart stayed on the stack\n", r.stdout)

	first := r.node(r.one("main.newCart"))
	tree, err := r.Tree(first.Scenario())
	require.NoError(t, err)
	// callsWith names the calls that were given an object or returned it.
	callsWith := func(object trace.Value) (names []string) {
		require.NotZero(t, object.Identity, object.String())
		for n := range tree.WithObject(first.Process(), object.Identity) {
			names = append(names, strings.TrimPrefix(n.Name(), "main."))
		}
		return names
	}
	argumentsOf := func(name string) []trace.Value {
		return column(r.named("main."+name), func(s span) trace.Value { return tree.Node(trace.SpanID(s.ID)).Args()[0].Value })
	}

	assert.Equal(t, []string{"newCart", "(*cart).add", "inInterface", "afterCollections"}, callsWith(first.Result()))
	assert.Equal(t, []string{"firstField"}, callsWith(argumentsOf("firstField")[0]), "it has the address of the cart")
	assert.Equal(t, []string{"plainMap", "namedMap"}, callsWith(argumentsOf("plainMap")[0]))
	assert.Equal(t, []string{"global", "global"}, callsWith(argumentsOf("global")[0]))

	// These carts are equal, and many have the address of an earlier cart.
	shortLived := argumentsOf("shortLived")
	require.Len(t, shortLived, 400)
	var identities []uint64
	for _, cart := range shortLived {
		assert.Equal(t, []string{"shortLived"}, callsWith(cart))
		identities = append(identities, cart.Identity)
	}
	assert.True(t, slices.IsSorted(identities))

	// Each round of a loop has its own cart at one place in the stack, which moves during the call.
	onStack := argumentsOf("onStack")
	require.Len(t, onStack, 2)
	for _, cart := range onStack {
		assert.Equal(t, []string{"onStack", "afterGrowth"}, callsWith(cart))
	}

	without := r.node(r.one("main.withoutIdentity")).Args()
	require.Len(t, without, 6)
	for _, argument := range without {
		assert.Zero(t, argument.Value.Identity, argument.Name)
	}
}
