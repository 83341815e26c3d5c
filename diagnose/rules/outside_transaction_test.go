package rules_test

import (
	"testing"
)

func addOrder(a at) {
	a.call("addOrder", func(a at) any { a.sql("INSERT INTO orders (name) VALUES (?)", 1, "ann"); return nil })
}

func takeStock(a at) {
	a.call("take", func(a at) any { a.sql("SELECT units FROM stock", rows{}); return refusal })
}

func refused(steps story) story {
	return request(409, func(a at) any {
		a.call("place", func(a at) any { steps(a); return refusal })
		return nil
	})
}

func TestAWriteBesideATransactionThatRollsBack(t *testing.T) {
	finds(t, failing(refused(func(a at) {
		a.call("findEarlier", gives(locked))
		a.in(1).sql("BEGIN", nil)
		addOrder(a)
		takeStock(a.in(1))
		a.in(1).sql("ROLLBACK", nil)
	})), "outside-transaction", "place", `INSERT INTO orders .* ran outside the transaction that was open from #\d+, so #\d+ ROLLBACK did not undo it`)
}

func TestAWriteThatIsCommittedBeforeItsJobFails(t *testing.T) {
	finds(t, failing(refused(both(addOrder, takeStock))), "outside-transaction", "place", `not undone, though #\d+ take then failed .* answered 409`)
}

func TestWritesThatAreMeantToLastOrDoNot(t *testing.T) {
	silent(t, map[string]story{
		"rolled back":            refused(func(a at) { addOrder(a.in(1)); takeStock(a.in(1)); a.in(1).sql("ROLLBACK", nil) }),
		"made up for":            refused(func(a at) { addOrder(a); takeStock(a); a.sql("DELETE FROM orders", 1) }),
		"a record of a failure":  refused(func(a at) { a.post("/charges", charge, 402); addOrder(a) }),
		"a note of the last use": refused(func(a at) { a.sql("UPDATE keys SET last_used_at = now() WHERE id = ?", 1, 7); takeStock(a) }),
		"a record of an error that is thrown again": refused(func(a at) {
			takeStock(a)
			a.call("close", func(a at) any { addOrder(a); return refusal })
		}),
		"a transaction for each item": refused(func(a at) {
			a.in(1).sql("SELECT units FROM stock", rows{})
			addOrder(a.in(1))
			a.in(1).sql("COMMIT", nil)
			takeStock(a.in(2))
			a.in(2).sql("ROLLBACK", nil)
		}),
		"nothing failed": request(201, func(a at) any {
			a.in(1).sql("BEGIN", nil)
			addOrder(a)
			a.in(1).sql("COMMIT", nil)
			return nil
		}),
	})
}
