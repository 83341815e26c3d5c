package rules_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rootline/rootline/trace"
)

func orderWith(status string) trace.Value { return instance(1, "id", 42, "status", status, "note", "") }

func loadOrder(a at) {
	a.call("load", func(a at) any {
		a.sql("SELECT id, status FROM orders WHERE id = ?", rows{object{"id", 42, "status", "open"}}, 42)
		return orderWith("open")
	}, 42)
}

func cancel(a at) { a.changes("cancel", orderWith("open"), "status", "cancelled") }

func writeStatus(status any) story {
	return func(a at) { a.sql("UPDATE orders SET status = ? WHERE id = ?", 1, status, 42) }
}

func handling(name string, status int, steps ...story) story {
	return func(a at) { a.serve(name, status, func(a at) any { both(steps...)(a); return nil }) }
}

func TestAChangeThatIsNeverWrittenBack(t *testing.T) {
	const text = `^status became "cancelled" by the end of #\d+ \w+, in an object that had "open" as in #\d+ SELECT .* answered 200\.$`
	show := func(a at) { a.call("show", gives(nil), orderWith("cancelled")) }
	for _, steps := range []story{cancel, both(writeStatus("open"), cancel), show} {
		finds(t, failing(handling("POST /cancel", 200, loadOrder, steps)), "unsaved-change", "handle", text)
	}
	s := handling("POST /cancel", 200, loadOrder, cancel)
	assert.Empty(t, check(t, both(failing(s), passing(s))))
}

func TestAChangeAfterTheObjectWasWritten(t *testing.T) {
	insert := func(a at) {
		a.call("insert", func(a at) any {
			a.sql("INSERT INTO orders (id, status) VALUES (?, ?)", 1, 42, "open")
			return nil
		}, orderWith("open"))
	}
	finds(t, failing(handling("POST /orders", 201, insert, cancel)), "unsaved-change", "handle", `as in #\d+ INSERT INTO orders`)
}

func TestChangesThatNeedNoFinding(t *testing.T) {
	after := func(steps ...story) story { return handling("POST /cancel", 200, loadOrder, both(steps...)) }
	silent(t, map[string]story{
		"saved":                 after(cancel, writeStatus("cancelled")),
		"saved in another form": after(cancel, writeStatus(3)),
		"saved as a literal":    after(cancel, func(a at) { a.sql("UPDATE orders SET status = 3 WHERE id = ?", 1, 42) }),
		"saved first":           after(writeStatus("cancelled"), cancel),
		"saved by a later job":  both(after(cancel), handling("POST /flush", 200, writeStatus("cancelled"))),
		"deleted":               after(cancel, func(a at) { a.sql("DELETE FROM orders WHERE id = ?", 1, 42) }),
		"changed back":          after(cancel, func(a at) { a.changes("reopen", orderWith("cancelled"), "status", "open") }),
		"not a column":          after(func(a at) { a.changes("annotate", orderWith("open"), "note", "rush") }),
		"a copy":                after(func(a at) { a.changes("cancel", instance(2, "id", 43, "status", "open"), "status", "cancelled") }),
		"only shown":            handling("GET /preview", 200, loadOrder, cancel),
		"refused":               handling("POST /cancel", 409, loadOrder, cancel),
	})
}
