package rules_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rootline/rootline/trace"
)

func save(outcome any) story {
	return func(a at) {
		a.call("insert", func(a at) any { a.sql("INSERT INTO notes (text) VALUES (?)", outcome, "hello"); return outcome })
	}
}

func swallowing(status int, result any, then ...story) story {
	return request(status, func(a at) any {
		a.call("note", func(a at) any { save(locked)(a); both(then...)(a); return caught{locked, result} })
		return nil
	})
}

func TestAFailedWriteThatGoesNoFurther(t *testing.T) {
	finds(t, swallowing(200, nil), "swallowed-error", "note",
		`INSERT INTO notes .* failed with OperationalError: database is locked, but #\d+ note returned without an error\..* answered 200\.$`)
}

func TestABadStatusThatIsIgnored(t *testing.T) {
	finds(t, failing(request(200, func(a at) any { a.post("/mail", object{"to", "ann"}, 500); return nil })),
		"swallowed-error", "handle", `POST /mail got status 500`)
}

func TestAnErrorOfPlainCodeCountsOnlyIfPassingTestsNeverCatchIt(t *testing.T) {
	parse := func(outcome any) story { return func(a at) { a.call("parse", gives(outcome)) } }
	catches := parse(caught{&trace.Error{Type: "ValueError", Message: "1,200"}, 0})
	assert.Empty(t, check(t, failing(catches)))
	assert.Empty(t, check(t, both(failing(catches), passing(parse(12)), passing(catches))))
	finds(t, both(failing(catches), passing(parse(12))), "swallowed-error", "parse", `parse caught ValueError: 1,200`)
}

func TestACacheThatFillsItselfOnAnErrorHasNotSwallowedIt(t *testing.T) {
	get := func(outcome any) story { return func(a at) { a.call("get", gives(outcome)) } }
	assert.Empty(t, check(t, both(failing(get(caught{&trace.Error{Type: "KeyError"}, "made"})), passing(get("kept")))))
}

func TestErrorsThatAreHandled(t *testing.T) {
	silent(t, map[string]story{
		"mapped to a status": swallowing(409, nil),
		"logged":             swallowing(200, nil, func(a at) { a.log("INFO") }),
		"retried":            swallowing(200, nil, save(1)),
		"returned as false":  swallowing(200, false),
		"returned as text":   swallowing(200, object{"problem", "sorry, database is locked"}),
		"handed on":          swallowing(200, nil, func(a at) { a.call("report", gives(nil), locked) }),
		"expected by a test": save(locked),
		"logged higher up": request(200, func(a at) any {
			a.call("note", func(a at) any { save(locked)(a); return nil })
			a.log("WARNING")
			return nil
		}),
		"a row that is there already": request(200, func(a at) any {
			save(&trace.Error{Type: "IntegrityError", Message: "UNIQUE constraint failed"})(a)
			return nil
		}),
	})
}

func TestAMissIsNotAnError(t *testing.T) {
	lookUp := func(outcome any, then ...story) story {
		return request(200, func(a at) any { a.call("get", gives(outcome), "tea"); both(then...)(a); return nil })
	}
	load := func(a at) { a.call("load", gives(350), "tea") }
	for name, s := range map[string]story{
		"a missing key":    lookUp(caught{&trace.Error{Type: "KeyError", Message: "'tea'"}, nil}),
		"a miss in Go":     lookUp(&trace.Error{Type: "*errors.errorString", Message: "cache: item not found"}),
		"loaded elsewhere": lookUp(caught{&trace.Error{Type: "Expired"}, nil}, load),
		"a table that is then made": request(200, func(a at) any {
			a.sql("SELECT price FROM prices", locked)
			a.sql("CREATE TABLE prices (price INTEGER)", nil)
			return nil
		}),
		"no rows": request(200, func(a at) any {
			a.sql("SELECT price FROM prices", &trace.Error{Type: "*errors.errorString", Message: "sql: no rows in result set"})
			return nil
		}),
	} {
		assert.Empty(t, check(t, both(failing(s), passing(lookUp(350)))), name)
	}
	finds(t, both(failing(lookUp(caught{&trace.Error{Type: "Expired"}, nil})), passing(lookUp(350))), "swallowed-error", "get", "Expired")
	finds(t, failing(request(200, func(a at) any {
		a.sql("SELECT price FROM prices", &trace.Error{Type: "SQLException", Message: `Table "PRICES" not found`})
		return nil
	})), "swallowed-error", "handle", "PRICES")
}
