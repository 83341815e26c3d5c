package mask

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rootline/rootline/trace"
)

func expectMarkedStatements(t *testing.T, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		plain, want := marked(statement)
		m := fresh()
		assert.Equal(t, want, starred(m.Source(m.Statement(plain, nil))))
	}
}

func TestNumbersInStatements(t *testing.T) {
	expectMarkedStatements(t,
		"UPDATE users SET otp = «483920», pin = «4821», visits = 4821 WHERE id = 7000", "INSERT INTO cards (id, cvv, pin) VALUES (1000, «737», «4821»)",
		"SELECT 1 FROM t WHERE «4821» = pin OR otp_code IN («483920», «112358») OR pin <> «9911» LIMIT 1000", "UPDATE t SET api_key = «0x3f9a1c07»",
		"ALTER USER ann IDENTIFIED BY «483920»",

		"UPDATE t SET otp = 0, is_secret = 1, tokens = 150000, password_length = 128", "SELECT 1 WHERE length(password) = 128 OR pin >= 1000",
		"UPDATE t SET otp = random() % 1000000", "CREATE TABLE t (password VARCHAR(255) CHECK (password <> ''), name VARCHAR(255))",
		"SELECT CASE WHEN otp IS NULL THEN 404 ELSE 200 END",
	)
}

func TestOnlyALongNumberOfAStatementIsMaskedElsewhere(t *testing.T) {
	m := fresh()
	m.Statement("UPDATE users SET otp = 483920, pin = 4821", nil)
	assert.Equal(t, "code *, order 4821, id 14839207", starred(m.Text("code 483920, order 4821, id 14839207")))
	assert.Equal(t, "4821", under(m, "order", trace.Int(4821)))
}

func TestLiteralsOfEachDialect(t *testing.T) {
	expectMarkedStatements(t,
		`INSERT INTO t (name, password, role) VALUES ("ann", "«p@ss, w»", "admin")`, `CREATE USER ann IDENTIFIED BY "«abc»"`,
		"UPDATE t SET password = $$«a'b»$$, role = 'admin'", "ALTER ROLE ann PASSWORD $q$«a$$b»$q$", "INSERT INTO t (name, password) VALUES ('ann', '«cut sho»",
		`INSERT INTO t (name, password) VALUES ('O\'Hara', '«it\'s»')`, `INSERT INTO t (folder, password) VALUES ('C:\', '«abc»')`,

		`INSERT INTO "t" ("password") VALUES ($1) ON CONFLICT ("id") DO UPDATE SET "password" = EXCLUDED."password" RETURNING "id"`,
		`INSERT INTO t (password) VALUES ((SELECT "password" FROM "old"))`, `SELECT "password" FROM "t" WHERE "password" = $1 ORDER BY "name"`,
	)
}
