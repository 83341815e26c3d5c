package rules_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func listing(count int, each func(a at, id int)) story {
	return request(200, func(a at) any {
		var found rows
		for i := range count {
			found = append(found, object{"id", 100 + i})
		}
		a.call("overview", func(a at) any {
			a.sql("SELECT id FROM orders", found)
			for i := range count {
				a.call("load", func(a at) any { each(a, 100+i); return nil })
			}
			return nil
		})
		return nil
	})
}

func loadLines(a at, id int) { a.sql("SELECT * FROM lines WHERE order_id = ?", rows{}, id) }

func TestAQueryForEachOfManyRowsIsToldEvenIfTheTestPasses(t *testing.T) {
	finds(t, passing(listing(20, loadLines)), "query-per-row", "overview", `FROM lines .* ran 20 times, .* the 20 rows of #\d+ SELECT id FROM orders\.$`)
}

func TestAShortLoopOrOneThatWritesCountsOnlyAgainstAFailure(t *testing.T) {
	works := func(a at, id int) { loadLines(a, id); a.sql("UPDATE orders SET seen = 1 WHERE id = ?", 1, id) }
	for _, s := range []story{listing(4, loadLines), listing(20, works)} {
		assert.Empty(t, check(t, s))
		finds(t, failing(s), "query-per-row", "overview", `ran \d+ times`)
	}
}

func TestLoopsThatAreNotPerRow(t *testing.T) {
	silent(t, map[string]story{
		"two rows":                         listing(2, loadLines),
		"other values":                     listing(20, func(a at, id int) { loadLines(a, id+500) }),
		"locks":                            listing(20, func(a at, id int) { a.sql("SELECT * FROM orders WHERE id = ? FOR UPDATE", rows{}, id) }),
		"a few rows that are then changed": listing(4, func(a at, id int) { loadLines(a, id); a.sql("DELETE FROM orders WHERE id = ?", 1, id) }),
		"only some of a few rows":          listing(5, func(a at, id int) { loadLines(a, min(id, 102)) }),
		"small numbers by chance": request(200, func(a at) any {
			a.sql("SELECT rank FROM priorities", rows{object{"rank", 1}, object{"rank", 2}, object{"rank", 3}})
			for id := range 4 {
				loadLines(a, id)
			}
			return nil
		}),
		"pages": request(200, func(a at) any {
			for id := 0; id < 60; id += 3 {
				a.sql("SELECT id FROM orders WHERE id > ? LIMIT 3", rows{object{"id", id + 1}, object{"id", id + 2}, object{"id", id + 3}}, id)
			}
			return nil
		}),
	})
}
