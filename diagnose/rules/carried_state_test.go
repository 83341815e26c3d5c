package rules_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func choosing(extra string) story {
	return func(a at) {
		a.serve("POST /quotes", 200, func(a at) any {
			a.call("add", gives(sets{"extras", rows{extra}}), object{"extras", rows{}}, extra)
			return nil
		}, "extra", extra)
	}
}

func billing(before story, fields ...any) story {
	return func(a at) {
		a.serve("POST /bills", 200, func(a at) any {
			before(a)
			a.call("billable", gives(rows{"parking"}), object{"extras", rows{"parking"}})
			return nil
		}, fields...)
	}
}

func TestAFieldThatKeepsWhatAnEarlierRequestBrought(t *testing.T) {
	s := both(choosing("parking"), billing(both()))
	finds(t, failing(s), "carried-state", "add", `billable was given "parking" in extras, where #\d+ had left it during #\d+ POST /quotes`)
	assert.Empty(t, check(t, both(failing(s), passing(s))), "a passing test shows that it is a store")
}

func tenancy(args ...any) story {
	return func(a at) {
		a.serve("GET /a", 200, func(a at) any { a.call("setTenant", gives(nil), "acme"); return nil }, "tenant", "acme")
		a.serve("GET /b", 200, func(a at) any {
			a.call("tenant", gives("acme"), args...)
			a.sql("SELECT * FROM files WHERE tenant = ?", rows{}, "acme")
			return nil
		})
	}
}

func TestAGetterThatReturnsWhatAnEarlierRequestBrought(t *testing.T) {
	finds(t, failing(tenancy()), "carried-state", "tenant", `tenant returned "acme", which came with the earlier #\d+ GET /a`)
}

func TestStateThatMayLast(t *testing.T) {
	count := func(n int) story {
		return request(200, func(a at) any {
			a.call("count", gives(sets{"hits", n + 1}), object{"hits", n})
			a.call("hits", gives(n+1), object{"hits", n + 1})
			return nil
		})
	}
	silent(t, map[string]story{
		"brought again":      both(choosing("parking"), billing(both(), "extra", "parking")),
		"read from a table":  both(choosing("parking"), billing(func(a at) { a.sql("SELECT name FROM extras", rows{object{"name", "parking"}}) })),
		"looked up by a key": tenancy("session-7"),
		"a counter":          both(count(100), count(101)),
	})
}

func TestAnotherObjectThatIsBuiltAlikeCarriesNothing(t *testing.T) {
	query := func(identity uint64, fields ...any) story {
		return func(a at) {
			a.serve("POST /query", 200, func(a at) any {
				a.changes("build", instance(identity, "columns", rows{}), "columns", rows{"summary"})
				a.call("columns", gives(rows{"summary"}), instance(identity, "columns", rows{"summary"}))
				return nil
			}, fields...)
		}
	}
	assert.Empty(t, check(t, failing(both(query(1, "order", "summary"), query(2)))))
}
