package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestJVMFollowsAnObjectAcrossCollections(t *testing.T) {
	t.Parallel()
	r := compiled(t, `import java.lang.ref.WeakReference;
public class App {
  static class Cart { int items; void add() { items++; } }
  static Cart pass(Cart cart) { return cart; }
  static void other(Cart cart, String label, Integer count) {}
  static void drop(Cart cart) {}
  static WeakReference<Cart> dropped() { Cart cart = new Cart(); drop(cart); return new WeakReference<>(cart); }
  public static void main(String[] args) {
    Cart cart = new Cart(), twin = new Cart();
    other(twin, "twin", 1000);
    cart.add();
    WeakReference<Cart> weak = dropped();
    System.gc();
    System.out.println(weak.get() == null ? "collected" : "alive");
    pass(cart).add();
    other(new Cart(), "later", 1000);
  }
}`).undisturbed("java", "App")
	assert.Equal(t, "collected\n", r.stdout)
	pass := r.node(r.one(".pass"))
	identity := pass.Arg("cart").Identity
	require.NotZero(t, identity)
	assert.Equal(t, identity, pass.Result().Identity)
	tree, err := r.Tree(pass.Scenario())
	require.NoError(t, err)
	var users []string
	for n := range tree.WithObject(pass.Process(), identity) {
		users = append(users, r.Function(n.Function()).Name)
	}
	assert.Equal(t, []string{"App$Cart.<init>", "App$Cart.add", "App.pass", "App$Cart.add"}, users)

	twin, dropped, later := r.node(r.named(".other")[0]), r.node(r.one(".drop")), r.node(r.named(".other")[1])
	assert.IsIncreasing(t, []uint64{identity, twin.Arg("cart").Identity, dropped.Arg("cart").Identity, later.Arg("cart").Identity})
	assert.Zero(t, twin.Arg("label").Identity)
	assert.Zero(t, twin.Arg("count").Identity)
}
