package mask

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/trace"
)

var label = regexp.MustCompile(`<secret-[a-z]{5}([a-z]{7})?>`)

func starred(text string) string { return label.ReplaceAllString(text, "*") }

func under(m *Masker, name string, v trace.Value) string {
	m.Value(name, &v)
	return starred(v.String())
}

func record(pairs ...string) trace.Value {
	v := trace.Value{Kind: trace.Record}
	for i := 0; i < len(pairs); i += 2 {
		v.Items = append(v.Items, trace.Field{Name: pairs[i], Value: trace.Text(pairs[i+1])})
	}
	return v
}

func TestNames(t *testing.T) {
	for name := range strings.FieldsSeq(`password Password dbPassword DB_PASSWORD dbpassword passwd pwd passwordHash secret client_secret
		SecretKey authToken access_token X-Auth-Token Authorization Cookie Set-Cookie cookies apiKey APIKey api_key X-API-Key
		"X-Api-Key" privateKey credentials jwt sessionID pw db_pass DB_PASS master_key STRIPE_KEY openaiKey
		Ocp-Apim-Subscription-Key password_for_user secret_value SECRET_KEY_BASE csrf_token X-Shop-Token`) {
		assert.Equal(t, "*", under(New(nil), name, trace.Text("hunter")), name)
	}
	for name := range strings.FieldsSeq(`user key author passenger secretary tokenizer secretName passwordFile tokenType cookiePath keyboard
		token first_pass bypass pin spin signature cache_key sort_key secret_santa_slug password_prompt`) {
		assert.Equal(t, `"hunter"`, under(New(nil), name, trace.Text("hunter")), name)
	}
}

func TestValuesUnderASecretsName(t *testing.T) {
	m := New(nil)
	assert.Equal(t, "*", under(m, "password", trace.Int(1234)))
	assert.Equal(t, `""`, under(m, "password", trace.Text("")), "that it is empty may be the bug")
	assert.Equal(t, "[*]", under(m, "Cookie", trace.Value{Kind: trace.List, Items: []trace.Field{{Value: trace.Text("a=b")}}}))
	assert.Equal(t, `{User: "anabel", Key: *}`, under(m, "credentials", record("User", "anabel", "Key", "k3y-of-anabel")))
	assert.Equal(t, "anabel has *", starred(m.Text("anabel has k3y-of-anabel")), "only what looks random spreads from there")
}

func TestWhatOnlyMentionsASecretDoesNotSpread(t *testing.T) {
	m := New([]string{"SECRETS_BACKEND=memory"})
	verdict := []trace.Field{{Value: trace.Text("invalid")}}
	m.Results(new(m.Function("auth.checkPassword", nil)), verdict)
	assert.Equal(t, trace.Text("invalid"), verdict[0].Value)
	given := []trace.Field{{Value: trace.Text("default")}}
	m.Results(new(m.Function("auth.(*User).Password", nil)), given)
	assert.Equal(t, trace.Secret, given[0].Value.Kind)
	assert.Equal(t, `{Name: "database", Namespace: "default", Data: *}`,
		under(m, "secret", record("Name", "database", "Namespace", "default", "Data", "plain")))
	assert.Equal(t, "invalid default memory", m.Text("invalid default memory"))
	assert.Equal(t, "SET password=lower(?)", m.Source("SET password=lower(?)"))
}

func TestNumbersKeysAndLongSecretsAreFollowed(t *testing.T) {
	m := New(nil)
	under(m, "password", trace.Int(83920174))
	assert.Equal(t, "*", under(m, "n", trace.Int(83920174)))
	assert.Equal(t, `{"*": 1}`, under(m, "tokens", trace.Value{Kind: trace.Map, Items: []trace.Field{{Name: `"k3y-of-a-map"`, Value: trace.Int(1)}}}))
	under(m, "apiKey", trace.Value{Kind: trace.String, Text: "the-start", More: 12})
	assert.Equal(t, "* is * here", starred(m.Text("83920174 is the-start-and-the-end here")))
}

func TestASecretThatIsASecretsNameDoesNotSpread(t *testing.T) {
	m := New(nil)
	assert.Equal(t, "*", under(m, "password", trace.Text("secret")))
	assert.Equal(t, "SELECT secret, *", starred(m.Text("SELECT secret, ghp_"+strings.Repeat("a", 36))))
}

func TestAParsersTokensStayReadable(t *testing.T) {
	m := New(nil)
	assert.Equal(t, "3", under(m, "token", trace.Int(3)))
	assert.Equal(t, `"("`, under(m, "token", trace.Text("(")))
	assert.Equal(t, `{Kind: "keyword", Value: "select"}`, under(m, "token", record("Kind", "keyword", "Value", "select")))
	for lexeme := range strings.FieldsSeq("select SELECT total_price getElementsByTagName 3.14159 1000000 col1 uint64 --no-color 'quoted' <=>") {
		assert.Equal(t, strconv.Quote(lexeme), under(m, "token", trace.Text(lexeme)))
	}
	for credential := range strings.FieldsSeq("abc123 valid-token mytoken tok_4821 Xk29fLq0Zr 9944b09199c62bcf9418ad846dd0e4bb") {
		assert.Equal(t, "*", under(m, "token", trace.Text(credential)), credential)
	}
	for function, want := range map[string]string{"calc.Lexer.push": `"sha256"`, "calc.push": "*"} {
		args := record("token", "sha256").Items
		m.Arguments(new(m.Function(function, nil)), args)
		assert.Equal(t, want, starred(args[0].Value.String()), function)
	}
	args := record("token", "sesame").Items
	m.Arguments(new(m.Function("shop.authenticate", nil)), args)
	assert.Equal(t, trace.Secret, args[0].Value.Kind)
	assert.Equal(t, "select 1: unexpected token: select", m.Text("select 1: unexpected token: select"))
}

func TestText(t *testing.T) {
	for text, want := range map[string]string{
		"GET http://h/p?user=ana&password=abc&x=1":       "GET http://h/p?user=ana&password=*&x=1",
		"url=http://h/?api_key=abc":                      "url=http://h/?api_key=*",
		`{"user":"ana","password": "a b`:                 `{"user":"ana","password": "*`,
		`body "{\"token\":\"abc123\"}"`:                  `body "{\"token\":\"*\"}"`,
		`{User: "ana", Password: "abc"}`:                 `{User: "ana", Password: "*"}`,
		"{Password:letters} map[secret:words]":           "{Password:*} map[secret:*]",
		"Authorization: Token 9944b09199c62bcf\nnext":    "Authorization: *\nnext",
		"Cookie: lang=en; sid=s3ss10nvalue":              "Cookie: *",
		"user%5bpassword%5d=abc&u[password]=abd":         "user%5bpassword%5d=*&u[password]=*",
		"<user>ana</user><password>abc</password>":       "<user>ana</user><password>*</password>",
		`{"credentials":{"user":"a"},"password":["abc"]`: `{"credentials":{"user":"a"},"password":["*"]`,
		"authorization: denied for ana":                  "",
		"{User:ana Password:hunter2}":                    "{User:ana Password:*}",
		"Authorization: Bearer abc123def456":             "Authorization: Bearer *",
		"postgres://shop:abc@db:5432/shop":               "postgres://shop:*@db:5432/shop",
		"shop:abc@tcp(db)/shop":                          "shop:*@tcp(db)/shop",
		"host=db password=abc user=shop":                 "host=db password=* user=shop",
		"with eyJhbGciOiJub25lIn0.eyJzdWIiOiIxIn0.sig":   "with *",
		"id AKIA" + strings.Repeat("A", 16):              "id *",
		"ghp_" + strings.Repeat("a", 36):                 "*",
		"sk_live_" + strings.Repeat("a", 24):             "*",

		"-----BEGIN PRIVATE KEY-----\nAAAABBBBCCCCDDDD\n-----END": "-----BEGIN PRIVATE KEY-----\n*-----END",

		"password: hunter":                         "password: *",
		"user: ana, password: hunter\nrole: admin": "user: ana, password: *\nrole: admin",
		"user: ana password: hunter role: admin":   "user: ana password: * role: admin",
		"password: required":                       "",
		"read secret: open /run/x: no such file":   "",
		"hash password: bcrypt: cost is too high":  "",
		`SET "password" = "auth_user"."password"`:  "",
		`SET "password" = EXCLUDED."password"`:     "",
		"password: too short":                      "",
		"basic arithmetic is a key=42":             "",
		"http://127.0.0.1:80/a@b":                  "",
		"WHERE password = ? AND a = 1":             "",
		"WHERE password=$1":                        "",
		"WHERE password=? AND a=1":                 "",
		"WHERE password = :password1":              "",
	} {
		if want == "" {
			want = text
		}
		m := New(nil)
		masked := m.Text(text)
		assert.Equal(t, want, starred(masked))
		assert.Equal(t, masked, m.Text(masked), "masking twice changes nothing")
	}
}

func TestASecretIsMaskedWhereverItAppearsAfterwards(t *testing.T) {
	m := New([]string{"SHOP_TOKEN=from-variable", "PWD=/home/ana", "USE_SECRETS=true", "DATABASE_URL=mysql://a:from-address@db"})
	fields := []trace.Field{{Name: "note", Value: trace.Text("was correct-horse")}, {Name: "password", Value: trace.Text("correct-horse")}}
	m.Fields(fields)
	assert.Equal(t, `"was `+fields[1].Value.String()+`"`, fields[0].Value.String(), "even earlier in the same call, and under one label")

	assert.Equal(t, "* * * /home/ana true", starred(m.Text("correct-horse from-variable from-address /home/ana true")))
	assert.Equal(t, `"ends in *"…+5`, under(m, "", trace.Value{Kind: trace.String, Text: "ends in correct-", More: 5}))
	assert.Equal(t, `{"*": 1}`, under(m, "", trace.Value{Kind: trace.Map, Items: []trace.Field{{Name: `"correct-horse"`, Value: trace.Int(1)}}}))
	assert.Equal(t, "e: bad *", starred(m.Error(&trace.Error{Cause: &trace.Error{Type: "e", Message: "bad correct-horse"}}).Cause.String()))
	assert.NotEqual(t, m.Text("correct-horse"), m.Text("from-variable"))
	assert.NotEqual(t, m.Text("from-variable"), New([]string{"TOKEN=from-variable"}).Text("from-variable"), "labels say nothing across recordings")
}

func TestCommand(t *testing.T) {
	assert.Equal(t, "app --password * --token=* --user ana", starred(strings.Join(
		New(nil).Command([]string{"app", "--password", "abc", "--token=hunter", "--user", "ana"}), " ")))
	for _, tests := range [][]string{{"org.csv.TokenMatchersTest", "org.csv.issues.Csv164Test"}, {"test_password.py", "test_registration.py"}} {
		m := New(nil)
		assert.Equal(t, tests, m.Command(tests))
		assert.Equal(t, tests[1]+"#one", m.Text(tests[1]+"#one"))
	}
	assert.Equal(t, "set X-Auth-Token *", starred(strings.Join(New(nil).Command([]string{"set", "X-Auth-Token", "hunter"}), " ")))
}

func TestStatements(t *testing.T) {
	m := New(nil)
	m.Statement(`CREATE TABLE IF NOT EXISTS Users (id INT PRIMARY KEY, price DECIMAL(5, 2), "password" TEXT)`, nil)
	for statement, want := range map[string]string{
		`INSERT INTO t (name, password, note) VALUES (?, ?, ?)`:      "v1 * v3",
		`INSERT INTO t (password, name) VALUES (crypt($3, $2), $1)`:  "v1 * *",
		`INSERT INTO t (secret) VALUES (?), (?) RETURNING id + ?`:    "* * v3",
		`INSERT INTO users VALUES (?, ?, ?)`:                         "v1 v2 *",
		`INSERT INTO others VALUES (?, ?, ?)`:                        "v1 v2 v3",
		`SELECT 1 WHERE ? = name AND ? = u."password" AND ? > 1`:     "v1 * v3",
		`INSERT INTO t (name, password) SELECT ?, lower(?) WHERE ?`:  "v1 * v3",
		`INSERT INTO t (password) SELECT ? UNION SELECT ? LIMIT ?`:   "* * v3",
		`INSERT INTO users SELECT ?, max(1, ?), ?`:                   "v1 v2 *",
		`UPDATE t SET t.api_key = ?, name = ? WHERE id = ?`:          "* v2 v3",
		`SELECT 1 WHERE name = '?' AND secret IN (?, ?) LIMIT ?`:     "* * v3",
		"SELECT 1 WHERE a = %s -- password = ?\nAND `password` = %s": "v1 * v3",
	} {
		var binds []trace.Field
		for i := 1; i <= 3; i++ {
			binds = append(binds, trace.Field{Name: fmt.Sprint(i), Value: trace.Text(fmt.Sprint("v", i))})
		}
		assert.Equal(t, statement, m.Statement(statement, binds))
		got := fmt.Sprint(binds[0].Value, " ", binds[1].Value, " ", binds[2].Value)
		assert.Equal(t, want, strings.ReplaceAll(starred(got), `"`, ""), statement)
	}
	assert.Equal(t, `INSERT INTO t (name, password) VALUES ('ana', '*')`,
		starred(m.Statement(`INSERT INTO t (name, password) VALUES ('ana', 'it''s')`, nil)))
	for _, statement := range []string{`SELECT 1 WHERE '*' = password`, `ALTER ROLE a PASSWORD '*'`, `CREATE USER 'a' IDENTIFIED BY '*'`} {
		assert.Equal(t, statement, starred(m.Statement(strings.Replace(statement, "*", "abc", 1), nil)))
	}
}

func TestQuotedIdentifiersStayReadable(t *testing.T) {
	m := New(nil)
	quoted := record(`"password"`, `"password"`, `"session_key"`, `"session_key"`)
	quoted.Kind = trace.Map
	assert.NotContains(t, under(m, "quote_cache", quoted), "*")
	columns := record("", `"auth_user"."password"`, "", `"auth_user"."last_login"`)
	columns.Kind = trace.List
	assert.NotContains(t, under(m, "columns", columns), "*")
	under(m, "fields", record("session_key", "session_key"))
	statement := `SELECT "auth_user"."password", "auth_user"."last_login" WHERE "s"."session_key" = "auth_user"."session_key"`
	assert.Equal(t, statement, m.Source(m.Statement(statement, nil)))
}

func TestAFunctionGivesItsArgumentsAway(t *testing.T) {
	for _, c := range []struct{ function, source, want string }{
		{"auth.User.set_password", "", `{user: "anabel", raw: *}`},
		{"auth.checkPassword", "", `{user: "anabel", raw: *}`},
		{"auth.User.__init__", "    self.password = raw", `{user: "anabel", raw: *}`},
		{"auth.New", "\treturn &User{Name: user, Password: raw}", `{user: "anabel", raw: *}`},
		{"auth.Login.run", "    account.setPassword(raw);", `{user: "anabel", raw: *}`},
		{"auth.fill", `    form["password"] = raw`, `{user: "anabel", raw: *}`},
		{"auth.get_password", "    password = lookup(raw)", `{user: "anabel", raw: "letmein"}`},
		{"auth.reset", "    send(get_password(raw))", `{user: "anabel", raw: "letmein"}`},
		{"lexer.setToken", "    this.token = raw;", `{user: "anabel", raw: "letmein"}`},
	} {
		m, args := New(nil), record("user", "anabel", "raw", "letmein")
		m.Arguments(new(m.Function(c.function, []string{c.source})), args.Items)
		assert.Equal(t, c.want, starred(args.String()), c.function)
		assert.Equal(t, strings.Contains(c.want, "*"), m.Text("was letmein") != "was letmein", "%s: it is followed", c.function)
	}
}

func TestAFunctionGivesAwayWhatItYields(t *testing.T) {
	for function, want := range map[string]string{"auth.gen_password": "[*, *]", "lexer.get_tokens": `["select", "letmein"]`} {
		m, list := New(nil), record("", "select", "", "letmein")
		list.Kind = trace.List
		results := []trace.Field{{Value: list}}
		m.Results(new(m.Function(function, nil)), results)
		assert.Equal(t, want, starred(results[0].Value.String()))
	}
}

func TestPolicy(t *testing.T) {
	policy, err := NewPolicy([]string{"ssn", "card_number"}, []string{`\bACME-\d+`, `^pin (\d+)`, `4\d{15}`, `secret-[a-z]+`})
	require.NoError(t, err)
	m := policy.Masker([]string{"OWNER_SSN=from-variable", "LICENCE=ACME-77"})
	for name, want := range map[string]string{"ssn": "*", "userSSN": "*", "CardNumbers": "*", "ssn_type": `"abc"`, "number": `"abc"`, "lessn": `"abc"`} {
		assert.Equal(t, want, under(m, name, trace.Text("abc")), name)
	}
	for text, want := range map[string]string{
		"a=1&ssn=078-05":      "a=1&ssn=*",
		`{"cardNumber": "12"`: `{"cardNumber": "*"`,
		"ACME-1 and ACME-22":  "* and *",
		"pin 12, pin 34":      "pin *, pin 34",
		"is from-variable":    "is *",
	} {
		masked := m.Text(text)
		assert.Equal(t, want, starred(masked))
		assert.Equal(t, masked, m.Text(masked), "masking twice changes nothing")
	}
	assert.Equal(t, "*", under(m, "n", trace.Int(4111111111111111)))
	assert.Equal(t, "*", under(m, "text", trace.Text("ACME-5")))
	assert.Equal(t, "UPDATE t SET ssn = '*'", starred(m.Statement("UPDATE t SET ssn = 'abc'", nil)))

	for complaint, bad := range map[string][2][]string{"missing closing": {nil, {"("}}, "empty text": {nil, {"a*"}}, "letters": {{"x1"}, nil}} {
		_, err := NewPolicy(bad[0], bad[1])
		assert.ErrorContains(t, err, complaint)
	}
}
