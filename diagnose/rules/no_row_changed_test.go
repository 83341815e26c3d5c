package rules_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func updating(status int, result any, then ...story) story {
	return request(status, func(a at) any {
		a.call("setCity", func(a at) any { a.sql("UPDATE users SET city = ? WHERE name = ?", 0, "ann", "Oslo"); return result })
		both(then...)(a)
		return nil
	})
}

func TestAnUpdateThatMatchesNothing(t *testing.T) {
	finds(t, failing(updating(200, nil)), "no-row-changed", "setCity", `changed no row with \["ann", "Oslo"\], yet #\d+ POST /orders answered 200\.$`)
	assert.Empty(t, check(t, updating(200, nil)))
}

func TestPassingTestsVouchOnlyForAnUpdateThatHasAGuard(t *testing.T) {
	blind := updating(200, nil)
	assert.Len(t, check(t, both(failing(blind), passing(blind))), 1)
	guarded := request(200, func(a at) any {
		a.sql("UPDATE users SET city = ? WHERE id = ? AND city IS NULL", 0, "Oslo", 7)
		return nil
	})
	assert.Len(t, check(t, failing(guarded)), 1)
	assert.Empty(t, check(t, both(failing(guarded), passing(guarded))))
}

func TestAWriteToAnotherRowDoesNotMakeUpForIt(t *testing.T) {
	other := func(a at) { a.sql("UPDATE users SET moved = 1 WHERE name = ?", 1, "ann") }
	finds(t, failing(updating(200, false, other)), "no-row-changed", "setCity", `changed no row`)
}

func TestUpdatesThatMayMatchNothing(t *testing.T) {
	silent(t, map[string]story{
		"a conflict":      updating(409, nil),
		"told to callers": updating(200, false),
		"an upsert":       updating(200, nil, func(a at) { a.sql("INSERT INTO users (city, name) VALUES (?, ?)", 1, "ann", "Oslo") }),
		"a retry":         updating(200, false, func(a at) { a.sql("UPDATE users SET city = ? WHERE name = ?", 1, "ann", "Oslo") }),
		"a sweep":         request(200, func(a at) any { a.sql("UPDATE carts SET open = 0 WHERE touched < ?", 0, "2020"); return nil }),
		"a delete":        request(200, func(a at) any { a.sql("DELETE FROM carts WHERE id = ?", 0, 7); return nil }),
	})
}

func TestADeleteOfAllButSomeRowsMayFindNone(t *testing.T) {
	prune := func(removed int) story {
		return request(200, func(a at) any {
			a.sql("DELETE FROM files WHERE post = ? AND name <> ?", removed, 7, "a.mp3")
			return nil
		})
	}
	assert.Empty(t, check(t, both(failing(prune(0)), passing(prune(1)))))
}
