package mask

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAPasswordMayBeginAsAPlaceholderDoes(t *testing.T) {
	expectMarked(t, fresh,
		"postgres://app:«$uperSecret»@db/x", "postgres://app:«$uper/Secret»@db/x", "amqp://app:«:colon»@mq", "app:«$ummer»@tcp(db)/x",
		"login failed, password=«@dmin2024»", "password=«$uper_secret» user=ann", "password=«:letmein»", "password: «@dmin»", "pw=«@Password1»",
		`{"password": "«@dmin»"}`, `WHERE password = '«:letmein»'`, "<password>«$ummer»</password>", "app --password «$ummer»", "mysql -p«@dmin»",
		"password=«$20242024»", "password=«?20242024»", "password=«$ECRET99»", "with password «@dmin2024»", "Uid=app;Pwd=«{p@ss;word}»;Trusted=no",
	)
	m := fresh()
	m.Text("password=@dmin2024")
	assert.Equal(t, "tried *", starred(m.Text("tried @dmin2024")))
}

func TestPlaceholdersStayReadable(t *testing.T) {
	expectMarked(t, fresh,
		"password = :password", "password=:password_1", "password=@p1", "password = $1", "password=?2", "password=@NewPassword",
		"UPDATE users SET password=@h2 WHERE id=@id", "select 1 from users where name=:n and password=:given2",
		"postgres://app:${DB_PASSWORD}@db/x", "postgres://app:$DB_PASS2@db/x", "postgres://app:$password@db/x", "http://localhost:$port/users/@me",
		`app --password "$PGPASSWORD"`, `app --password "$db_password"`, `password="$(cat file)"`, "password=%(pw)s", "password=%+v", `password="{given}"`,
	)
}

func TestALiteralMayBeginAsAPlaceholderDoes(t *testing.T) {
	for file, all := range map[string][]string{
		"a.py": {
			`psycopg.connect(password="«@dmin2024»")`, `password = "«$uperSecret»"`, `password = "«$ummer»" + year`, `password = f"«$ummer»{year}"`,
			`run("UPDATE users SET password=:given2")`, `password = "${DB_PASSWORD}"`,
		},
		"a.go":     {`dsn := "postgres://app:«$uperSecret»@db/x"`},
		"A.java":   {`String password = "«:letmein»";`},
		"A.kt":     {`val password = "«\$uperSecret»"`, `val url = "postgres://app:$given@db/x"`, `log("password=$given")`},
		"A.groovy": {`def password = '«$uperSecret»'`},
	} {
		for _, code := range all {
			plain, want := marked(code)
			assert.Equal(t, want, starred(maskedSource(fresh(), file, plain)), file)
		}
	}
}
