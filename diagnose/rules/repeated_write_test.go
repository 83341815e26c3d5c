package rules_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

const addCharge = "INSERT INTO charges (order_id, cents, created_at) VALUES (?, ?, ?)"

var charge = object{"card", "visa", "cents", 1999}

func TestAnInsertThatOneRequestMakesTwice(t *testing.T) {
	finds(t, failing(request(200, func(a at) any {
		for _, stamp := range []string{"10:00:00", "10:00:01"} {
			a.call("save", func(a at) any { a.sql(addCharge, 1, 42, 1999, stamp); return nil })
		}
		return nil
	})), "repeated-write", "handle", `^#\d+ INSERT INTO charges .* repeats #\d+ with the same values, and both took effect within #\d+ POST /orders\.$`)
}

func TestARetryUnderANewKeyBlamesWhatMadeTheKey(t *testing.T) {
	finds(t, request(200, func(a at) any {
		a.post("/charges", charge, timeout, "Idempotency-Key", "aaa")
		a.call("newID", gives("bbb"))
		a.post("/charges", charge, 201, "Idempotency-Key", "bbb")
		return nil
	}), "repeated-write", "newID", `its key is "bbb" where that had "aaa"`)
}

func TestAKeyThatCountsAttemptsIsFoundAcrossRequests(t *testing.T) {
	pay := func(id string) story {
		return request(200, func(a at) any { a.post("/charges", charge, 201, "Idempotency-Key", id); return nil })
	}
	finds(t, both(pay("42"), pay("42-2")), "repeated-write", "handle", `"42-2" where that had "42"`)
	assert.Empty(t, check(t, both(pay("order-1"), pay("order-2"))))
}

func TestTheSameRequestSentTwiceCountsOnlyAgainstAFailure(t *testing.T) {
	order := func(a at) {
		a.serve("POST /orders/42/pay", 201, func(a at) any { a.sql(addCharge, 1, 42, 1999, "now"); return nil })
	}
	finds(t, failing(both(order, order)), "repeated-write", "handle", `both took effect\.$`)
	assert.Empty(t, check(t, passing(both(order, order))))
	assert.Empty(t, check(t, both(order, order)))
}

func TestRepeatsThatAreRight(t *testing.T) {
	times := func(n int, step story) story {
		return request(200, func(a at) any {
			for range n {
				step(a)
			}
			return nil
		})
	}
	buy := func(who string) story {
		return func(a at) {
			a.serve("POST /orders", 201, func(a at) any { a.post("/charges", charge, 201, "Idempotency-Key", "for "+who); return nil }, "name", who)
		}
	}
	insert := func(a at) { a.sql(addCharge, 1, 42, 1999, "now") }
	silent(t, map[string]story{
		"a retry after a failure":  times(1, func(a at) { a.post("/charges", charge, 503); a.post("/charges", charge, 201) }),
		"the same key":             times(2, func(a at) { a.post("/charges", charge, 201, "Idempotency-Key", "aaa") }),
		"two customers":            both(buy("ann"), buy("bob")),
		"a test's own rows":        both(insert, insert),
		"a loop":                   times(9, insert),
		"an absolute update":       times(2, func(a at) { a.sql("UPDATE orders SET paid = ? WHERE id = ?", 1, 1, 42) }),
		"a version that is raised": times(2, func(a at) { a.sql("UPDATE caches SET generation = generation + 1 WHERE id = ?", 1, 7) }),
		"an upsert":                times(2, func(a at) { a.sql("INSERT INTO tags (name) VALUES (?) ON CONFLICT DO NOTHING", 1, "tea") }),
		"a delete in between":      times(2, func(a at) { a.sql("DELETE FROM charges", 1); insert(a) }),
		"a retried transaction": times(1, func(a at) {
			insert(a.in(1))
			a.in(1).sql("COMMIT", locked)
			insert(a.in(2))
			a.in(2).sql("COMMIT", nil)
		}),
	})
}

func TestADeliveryThatIsHandledTwice(t *testing.T) {
	hook := func(id string) story {
		return func(a at) {
			a.serve("POST /hooks", 200, func(a at) any { a.sql(addCharge, 1, 42, 1999, "now"); return nil }, "event_id", id, "cents", 1999)
		}
	}
	finds(t, failing(both(hook("e1"), hook("e1"))), "repeated-write", "handle", `both took effect\.$`)
	assert.Empty(t, check(t, failing(both(hook("e1"), hook("e2")))))
}

func TestWritesThatAreAlikeButForTwoThings(t *testing.T) {
	const takeStock = "UPDATE stock SET count = count - ? WHERE sku = ?"
	take := func(a at) any { a.sql(takeStock, 1, 2, "MUG"); return nil }
	asked := func(name string, fields ...any) story { return func(a at) { a.serve(name, 201, take, fields...) } }
	each := func(things ...any) story {
		return request(200, func(a at) any {
			for _, thing := range things {
				a.call("reserve", take, thing)
			}
			return nil
		})
	}
	line := object{"sku", "MUG", "count", 2}
	reopen := func(a at) {
		a.serve("POST /orders/42/reopen", 200, func(a at) any { a.sql("UPDATE orders SET open = ? WHERE id = ?", 1, 1, 42); return nil })
	}
	silent(t, map[string]story{
		"two equal orders":      both(asked("POST /orders", line...), asked("POST /orders", line...)),
		"a line added twice":    both(asked("POST /carts/7/lines", line...), asked("POST /carts/7/lines", line...)),
		"two orders' own lines": both(asked("POST /users/1/orders/4/pay"), asked("POST /users/1/orders/5/pay")),
		"a change in between":   both(asked("POST /orders/42/close"), reopen, asked("POST /orders/42/close")),
		"two calls with objects": func(a at) {
			a.call("place", take, object{"id", 4})
			a.call("place", take, object{"id", 5})
		},
		"two ids":           each(4, 5),
		"two equal objects": each(instance(1, line...), instance(2, line...)),
		"two equal lines": func(a at) {
			a.serve("POST /orders", 201, func(a at) any { take(a); return take(a) }, "lines", rows{line, line})
		},
		"two rows that were read": request(200, func(a at) any {
			a.sql("SELECT sku, count FROM lines", rows{line, line})
			take(a)
			return take(a)
		}),
		"two turns of a loop": request(200, func(a at) any {
			for order := range 2 {
				a.sql("INSERT INTO lines (order_id) VALUES (?)", 1, order)
				take(a)
			}
			return nil
		}),
		"two authors": request(200, func(a at) any {
			a.sql("INSERT INTO notes (text, created_by) VALUES (?, ?)", 1, "seen", "ann")
			a.sql("INSERT INTO notes (text, created_by) VALUES (?, ?)", 1, "seen", "bob")
			return nil
		}),
		"keys that number lines": request(200, func(a at) any {
			a.post("/charges", charge, 201, "Idempotency-Key", "42-1")
			a.post("/charges", charge, 201, "Idempotency-Key", "42-2")
			return nil
		}),
	})
	finds(t, failing(each(instance(1, line...), instance(1, line...))), "repeated-write", "handle", `UPDATE stock`)
}
