package rules

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rootline/rootline/trace"
)

func TestStatementsOfSeveralDialects(t *testing.T) {
	for text, want := range map[string]statement{
		`INSERT INTO "shop"."users" ("email", made, name) VALUES (%s, coalesce(1, 2), %s) ON CONFLICT DO NOTHING`: {
			verb: "insert", table: "users", upsert: true, parameters: []parameter{{name: "1", column: "email", condition: false}, {name: "2", column: "name", condition: false}},
		},
		"/* why? */ update `stock` s set s.units = s.units - $2, note = 'a ?' where s.sku = $1::text": {
			verb: "update", table: "stock", relative: true, assigned: []string{"units", "note"},
			parameters: []parameter{{name: "2", column: "", condition: false}, {name: "1", column: "sku", condition: true}},
		},
		"SELECT count(*) FROM users WHERE lower(email) = :email AND org = %(org)s FOR UPDATE": {
			verb: "select", table: "users", counts: true, locks: true, guarded: true, parameters: []parameter{{name: "email", column: "", condition: true}, {name: "org", column: "org", condition: true}},
		},
		"ROLLBACK TO SAVEPOINT s1": {verb: "rollback to"},
		"":                         {},
	} {
		assert.Equal(t, want, *parse(text), text)
	}
}

func TestACommentWithNoEndTakesTheRest(t *testing.T) {
	assert.Equal(t, []string{"commit"}, tokens("COMMIT "+strings.Repeat("/* ? ", 10_000)))
}

func FuzzStatement(f *testing.F) {
	for _, text := range []string{
		`INSERT INTO "a"."b" (c, d) VALUES (%s, %(d)s), (?1, :e) ON CONFLICT DO NOTHING`, "update `a` set b = b - $2, c = '''?' where d = @e::text",
		"select count(*) /* from", ")) values (?, '", "set . = \"\" %( \xff",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		s := parse(text)
		assert.LessOrEqual(t, len(s.parameters), len(text))
		assert.Len(t, s.appendBinds(nil, []trace.Field{{Name: "1"}}), len(s.parameters))
	})
}
