package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

const carelessShop = `import sqlite3

db = sqlite3.connect(":memory:", isolation_level=None)
db.execute("CREATE TABLE orders (id INTEGER PRIMARY KEY, status TEXT, note TEXT)")
db.execute("INSERT INTO orders VALUES (42, 'open', '')")


class Order:
    def __init__(self, id, status):
        self.id, self.status = id, status

    def cancel(self):
        self.status = "cancelled"


class Cache:
    def __init__(self):
        self.entries = {42: "open"}

    def evict(self, key):
        self.entries.pop(key, None)


class Transaction:
    def __enter__(self):
        db.execute("BEGIN")

    def __exit__(self, kind, error, stack):
        db.execute("COMMIT")


cache = Cache()


def load(id):
    return Order(*db.execute("SELECT id, status FROM orders WHERE id = ?", (id,)).fetchone())


def cancel(id):
    order = load(id)
    order.cancel()
    db.execute("UPDATE orders SET note = ? WHERE id = ?", ("by phone", id))
    cache.evict(str(id))


def refund(id):
    with Transaction():
        db.execute("UPDATE orders SET note = ? WHERE id = ?", ("refunded", id))
        raise ValueError("no card")
`

const carelessShopTest = `import pytest
import shop


def test_cancel():
    shop.cancel(42)
    with pytest.raises(ValueError):
        shop.refund(42)
    assert shop.load(42).status == "cancelled"
`

func TestPythonUnsavedChangesEmptyRemovalsAndLateCommitsAreFound(t *testing.T) {
	t.Parallel()
	r := scratch(t, "shop.py", carelessShop, "test_shop.py", carelessShopTest).python().recordCommand("python", "-m", "pytest")
	report := r.must(rootline, "diagnose", r.path, "--json")
	assert.Regexp(t, `"rule":"unsaved-change"[^}]*status became \\"cancelled\\" by the end of #\d+ Order.cancel`, report)
	assert.Regexp(t, `"rule":"nothing-removed"[^}]*was given \\"42\\" and left entries as it was, with 42 in it`, report)
	assert.Regexp(t, `"rule":"commit-after-error"[^}]*refund failed with ValueError: no card`, report)
}
