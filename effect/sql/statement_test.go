package sql

import (
	"iter"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rootline/rootline/trace"
)

func TestStatementsOfSeveralDialects(t *testing.T) {
	for text, want := range map[string]Statement{
		`INSERT INTO "shop"."users" ("email", made, name) VALUES (%s, coalesce(1, 2), %s) ON CONFLICT DO NOTHING`: {
			Verb: "insert", MayWrite: true, Table: "users", Upsert: true, Parameters: []Parameter{{Name: "1", Column: "email", Condition: false}, {Name: "2", Column: "name", Condition: false}},
		},
		"/* why? */ update `stock` s set s.units = s.units - $2, note = 'a ?' where s.sku = $1::text": {
			Verb: "update", MayWrite: true, Table: "stock", Relative: true, Assigned: []string{"units", "note"},
			Parameters: []Parameter{{Name: "2", Column: "", Condition: false}, {Name: "1", Column: "sku", Condition: true}},
		},
		"SELECT count(*) FROM users WHERE lower(email) = :email AND org = %(org)s FOR UPDATE": {
			Verb: "select", Table: "users", Counts: true, Locks: true, Guarded: true, Parameters: []Parameter{{Name: "email", Column: "", Condition: true}, {Name: "org", Column: "org", Condition: true}},
		},
		"INSERT INTO entries (title, words, pin, n) SELECT $1, vector($1, $2), $3, $4 + 1 FROM a, b WHERE a.id = $5": {
			Verb: "insert", MayWrite: true, Table: "entries", Parameters: []Parameter{
				{Name: "1", Column: "title"}, {Name: "1"}, {Name: "2"}, {Name: "3", Column: "pin"}, {Name: "4"}, {Name: "5", Column: "id", Condition: true},
			},
		},
		"ROLLBACK TO SAVEPOINT s1": {Verb: "rollback to"},
		"":                         {},
	} {
		assert.Equal(t, want, *parse(text), text)
	}
}

func TestACommentWithNoEndTakesTheRest(t *testing.T) {
	assert.Equal(t, []Token{{Word, "commit", 0}}, significantTokens("COMMIT "+strings.Repeat("/* ? ", 10_000)))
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
		assert.LessOrEqual(t, len(s.Parameters), len(text))
		assert.Len(t, s.AppendBinds(nil, []trace.Field{{Name: "1"}}), len(s.Parameters))
	})
}

func TestSkeleton(t *testing.T) {
	for statement, want := range map[string]string{
		`INSERT INTO t2 (a, b) VALUES ('it''s', -1.5e3, ?, $1) -- ana`: `INSERT INTO t2 (a, b) VALUES (…, -….…, ?, $1) …`,
		`SELECT "t"."a" FROM "t" WHERE "a" = "b" /* ana */ LIMIT 21`:   `SELECT "t"."a" FROM "t" WHERE "a" = "b" … LIMIT …`,
		`SELECT a FROM t WHERE b = "ana" OR c IN ("ana", "a b") OR d`:  `SELECT a FROM t WHERE b = … OR c IN (…, …`,
		`SELECT 1 WHERE a = 'it\'s ana' AND b = 'ana'`:                 `SELECT … WHERE a = …`,
		`SELECT $x$ana$x$`:      `SELECT …`,
		`SELECT a, 'cut at ana`: `SELECT a, …`,
	} {
		assert.Equal(t, want, Skeleton(statement))
	}
}

func TestTokensOfSeveralDialects(t *testing.T) {
	lexed := func(tokens iter.Seq[Token]) (texts []string) {
		for token := range tokens {
			texts = append(texts, token.Text)
		}
		return texts
	}
	assert.Equal(t, []string{"`a`", "=", `'c:\'`, ":b", "%s", "%(c)s", "?2", "$3", "::text", "1.5", "größe", "<secret-1>", "\x00", "-- d"},
		lexed(Tokens("`a`='c:\\' :b %s %(c)s ?2 $3::text 1.5 größe <secret-1> \x00 -- d")))
	const block = `DO $$ PASSWORD 'x' $$`
	assert.Equal(t, []string{"DO", `$$ PASSWORD 'x' $$`}, lexed(Tokens(block)))
	assert.Contains(t, lexed(FlatTokens(block)), `'x'`)
}

func TestNormalizeKeepsTheDetailThatIsAskedFor(t *testing.T) {
	const text = "SELECT  \"A b\" /* why */ FROM t\nWHERE x IN ( $1, $2 ) AND y = 'Q  r';"
	for detail, want := range map[Detail]string{
		WithoutLiterals:  `select "a b" from t where x in(?) and y=?`,
		WithLiterals:     `select "A b" from t where x in(?) and y='Q  r'`,
		WithPlaceholders: `select "A b" from t where x in($1,$2) and y='Q  r'`,
	} {
		normal, placeholders := Normalize(text, detail)
		assert.Equal(t, want, normal)
		assert.Equal(t, 2, placeholders)
	}
}
