package mask

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rootline/rootline/trace"
)

// marked returns a text with the stretches between « and », and the same with a star for each.
func marked(text string) (plain, want string) {
	plain = strings.NewReplacer("«", "", "»", "").Replace(text)
	for i, part := range strings.Split(strings.ReplaceAll(text, "»", "«"), "«") {
		if i%2 == 1 {
			part = "*"
		}
		want += part
	}
	return plain, want
}

func expectMarked(t *testing.T, newMasker func() *Masker, texts ...string) {
	t.Helper()
	for _, text := range texts {
		plain, want := marked(text)
		m := newMasker()
		masked := m.Text(plain)
		assert.Equal(t, want, starred(masked))
		assert.Equal(t, masked, m.Text(masked), "masking twice changes nothing")
	}
}

func fresh() *Masker { return New(nil) }

func randomText(random *rand.Rand, alphabet string, size int) string {
	text := make([]byte, size)
	for i := range text {
		text[i] = alphabet[random.IntN(len(alphabet))]
	}
	return string(text)
}

const (
	hexDigits = "0123456789abcdef"
	base62    = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

func TestCredentialsInAddresses(t *testing.T) {
	expectMarked(t, fresh,
		"postgresql://app:«ab/cd+ef»@db/app", "postgresql://app:«ab#cd»@db/app", "postgresql://app:«x@yz»@db:5432/app?user=a@b",
		"redis://:«abc»@db:6379/0", "amqp://ann@corp:«abc»@mq/", "app:«p@ss»@tcp(db:3306)/app", "app:«abc»@unix(/run/my.sock)/app",
		"jdbc:oracle:thin:scott/«tiger»@db:1521/x", "Server=db;Uid=app;Pwd=«a;b»;Trusted=no", "AccountName=a;AccountKey=«Xk29fLq0Zr7w==»;Suffix=x",
		"https://«3f9a1c07be52»@o1.errors.example/4", "https://«Xk29fLq0Zr7w»:«x-oauth-basic»@git.example/r",
		"https://hooks.chat.example/services/T000/B000/«Xk29fLq0Zr7wPm4s»", "https://chat.example/api/webhooks/1234/«Xk29fLq0Zr7wPm4s»",
		"GET /reset-password/«Xk29fLq0Zr7wPm4s»", "GET /accounts/reset/MQ/«c3k1x9-3f9a1c07be52d841»/", "GET /verify/«Xk29fLq0Zr7wPm4s»?next=/",
		"key=«Xk29fLq0Zr7w»&q=tea", "/maps?key=«3f9a1c07be52d841»", "X-Amz-Signature=«3f9a1c07be52d841»&X-Amz-Date=20240101",

		"postgres://app@db:5432/app", "http://[::1]:80/a@b", "http://localhost:{port}/users/@me", "git@host.example:org/repo.git",
		"mongodb://a:27017,b:27017/db?u=x@y", "/search?key=colour", "GET /reset-password/done", "GET /tokens/0b7e3c1a-52d8-4f1e-9a6b-3c5d7e9f1a2b",
		"/tmp/pytest-0/test_password0/tmpx8f3k2qw9zz", "https://ann@example.com/", "/users/Xk29fLq0Zr7wPm4s/orders",
	)
}

func TestCredentialsInCommandsAndSentences(t *testing.T) {
	expectMarked(t, fresh,
		`sh -c 'app --password «hunter» --user ann'`, `app --api-key "«a b»" run`, "app --token «abcd»", "mysql -uroot -p«hunter» shop",
		"curl -s -u ann:«hunter» http://h", "curl --user 'ann:«hunter»' http://h", "sshpass -p «hunter» ssh -p 22 h", "docker login -u a -p «hunter»",
		"login ann with password «hunter2»", "the password is «Xk29fLq0Zr».", "bad password '«letmein»'", "got token «Xk29fLq0Zr7w»",
		"password=«correct horse battery»", "HOST=db\nDB_PASS=«ab&cd ef» # old\nPORT=1", "DB_PASSWORD=«a(b)c{d»", "password = «hunter»\nuser = ann",
		"user: ann\npassword: «correct horse battery»\nrole: a", "a=1&pin=«4821»", `{'password': b'«a\'b»'}`, "('api_key', '«abc123»')",
		`<input name="password" value="«hunter»">`, `{"name": "DB_PASSWORD", "value": "«hunter»"}`, "<a:Password><![CDATA[«a<b»]]></a:Password>",
		"name=\"password\"\r\n\r\n«a b»\r\n--", "Authorization: Basic «YW5uOmh1bnRlcg==»", `"-----BEGIN EC PRIVATE KEY-----\n«AAAABBBB\nCCCCDDDD\n»-----END`,

		"  --password TEXT  The password to use", "Missing option --password and --user", "mysql -p shop", "curl -u ann http://h", "docker run -p 80:80 x",
		"password must have 8 characters", "unexpected token 'col1'", "tests/test_password.py::test_reset", "auth/password.py:12: in check",
		"password=None", "Pass 'package_name' to choose", "cookies: ImmutableMultiDict{}", "login(password=read_password())", "password=${DB_PASSWORD}", "password=%s", `{"password": ["This field is required."]}`,
		"basic authentication-required", "the bearer of bad news", "pin=on", "first_pass=yes", "('password', 'last_login')", ":type password: str",
	)
}

func TestCardNumbers(t *testing.T) {
	expectMarked(t, fresh,
		"«4242424242424242»", "card «5555 5555 5555 4444» ok", "«3782-822463-10005»", "n=«6011111111111117»&x", "12 «4111111111111111» 12",
		"4242424242424241", "1700000000000004", "0.4242424242424242", "x4242424242424242", "42424242424242424242", "a1b2-4242-4242-4242-4242",
	)
	m := fresh()
	assert.Equal(t, "*", under(m, "n", trace.Int(4111111111111111)))
	assert.Equal(t, m.Text("4111111111111111"), m.Text("4111 1111 1111 1111"))
	assert.Equal(t, "*", under(m, "card_number", trace.Text("4111 1111 1111 1112")), "one with a typing error")
	assert.Equal(t, "7", under(m, "card_number", trace.Int(7)))
}

func TestProvidersKeys(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	of := func(alphabet string, size int) string { return randomText(random, alphabet, size) }
	expectMarked(t, fresh,
		"with «npm_"+of(base62, 36)+"» here", "«SG."+of(base62, 22)+"."+of(base62, 43)+"»", "x=«shpat_"+of(hexDigits, 32)+"»",
		"«dop_v1_"+of(hexDigits, 64)+"»", "«hf_"+of(base62[10:], 34)+"»", `datadog = "«`+of(hexDigits, 40)+`»"`, "«sk-"+of(base62, 32)+"»",
		"commit "+of(hexDigits, 40), "sk-learn-model-evaluation-in-practice", "task-runner-for-the-asia-pacific-region", of(base62, 2000),
	)
}

func TestWhatIsNoSecretStaysReadable(t *testing.T) {
	m := fresh()
	for name, texts := range map[string]string{
		"key":             "user:42:profile 3f9a1c07be52d8413f9a1c07be52d841 Xk29fLq0Zr7wPm4s",
		"cache_key":       "Xk29fLq0Zr7wPm4s",
		"Idempotency-Key": "0b7e3c1a-52d8-4f1e-9a6b-3c5d7e9f1a2b",
		"order_key":       "0b7e3c1a-52d8-4f1e-9a6b-3c5d7e9f1a2b orders/2024/summary.json",
		"index_name":      "idx_users_password_reset_token",
		"slug":            "my-secret-garden-2024 sk-hynix-reports-record-profits",
		"signature":       "parse(String,int) (Ljava/lang/String;)V",
	} {
		for text := range strings.FieldsSeq(texts) {
			assert.Equal(t, strconv.Quote(text), under(m, name, trace.Text(text)), name)
		}
	}
	assert.Zero(t, m.known.count)
}

func TestGeneratedTextIsToldFromWritten(t *testing.T) {
	for text := range strings.FieldsSeq(`getElementsByTagName XMLHttpRequest idx_users_email_2024 my-first-post-v2 base64Encode sha256sum
		ix_tbl_usr_fk internationalization 2024-01-01T00:00:00Z strengths_and_lengths org.example.Http2Client 1234567890123456`) {
		assert.False(t, generated(text), text)
	}
	random := rand.New(rand.NewPCG(3, 4))
	for _, alphabet := range []string{hexDigits, base62, base62[:36], base62 + "-_"} {
		missed := 0
		for range 1000 {
			if !generated(randomText(random, alphabet, 24)) {
				missed++
			}
		}
		assert.Less(t, missed, 10, alphabet)
	}
}

func list(texts ...string) trace.Value {
	v := trace.Value{Kind: trace.List}
	for _, text := range texts {
		v.Items = append(v.Items, trace.Field{Value: trace.Text(text)})
	}
	return v
}

func TestAnItemGivesTheNextAway(t *testing.T) {
	for _, texts := range [][]string{
		{"/usr/bin/mysql", "-uroot", "-p«hunter»"}, {"curl", "-u", "ann:«hunter»"}, {"admin", "«Xk29fLq0Zr»"},
		{"-----BEGIN PRIVATE KEY-----", "«AAAABBBB»", "«CC==»", "-----END PRIVATE KEY-----", "next"},
		{"-----BEGIN CERTIFICATE-----", "AAAABBBB"}, {"id", "password", "last_login"}, {"admin", "viewer"}, {"password", "--password"}, {"mkdir", "-p", "folder"},
	} {
		var plain, want []string
		for _, text := range texts {
			one, starred := marked(text)
			plain, want = append(plain, one), append(want, strconv.Quote(starred))
		}
		assert.Equal(t, strings.ReplaceAll("["+strings.Join(want, ", ")+"]", `"*"`, "*"), under(fresh(), "", list(plain...)))
	}
}

func TestAFunctionsPurposeGivesASecretAway(t *testing.T) {
	for _, c := range []struct{ function, source, name, text, want string }{
		{"shop.sign", "", "key", "sesame", "*"},
		{"shop.digest", "    return hmac.new(key, body)", "key", "sesame", "*"},
		{"shop.Cache.get", "    return self.items[key]", "key", "sesame", `"sesame"`},
	} {
		m, args := fresh(), record(c.name, c.text).Items
		m.Arguments(new(m.Function(c.function, []string{c.source})), args)
		assert.Equal(t, c.want, starred(args[0].Value.String()), c.function)
	}
	for call, isSecret := range map[[2]string]bool{
		{"shop.env", "DB_PASSWORD"}: true, {"Shop.prop", "db.password"}: true, {"shop.env", "DB_HOST"}: false, {"shop.quote", "password"}: false,
	} {
		m := fresh()
		hint := m.Arguments(new(m.Function(call[0], nil)), record("name", call[1]).Items)
		if assert.Equal(t, isSecret, hint != nil, call) && isSecret {
			results := record("", "sesame").Items
			m.Results(hint, results)
			assert.Equal(t, trace.Secret, results[0].Value.Kind)
		}
	}
}

func TestALoginWhoseParametersHaveNoNames(t *testing.T) {
	for function, want := range map[string]string{"App.login": "*", "App.greet": `"sesame"`} {
		m, args := fresh(), record("arg0", "anabel", "arg1", "sesame").Items
		m.Arguments(new(m.Function(function, nil)), args)
		assert.Equal(t, `"anabel" `+want, starred(args[0].Value.String()+" "+args[1].Value.String()))
	}
}

func TestATableOfSettings(t *testing.T) {
	m := fresh()
	for name, want := range map[string]string{"smtp_password": "*", "smtp_host": `"sesame"`} {
		binds := record("1", "sesame", "2", name).Items
		m.Statement("UPDATE settings SET value = ? WHERE name = ?", binds)
		assert.Equal(t, want, starred(binds[0].Value.String()))
	}
	for _, text := range []string{
		"UPDATE s SET value = '«abcd»' WHERE name = 'smtp_password'", "INSERT INTO s VALUES ('api_key', '«abc123»')",
		"CREATE INDEX idx_users_password_2024 ON users (password)",
	} {
		plain, want := marked(text)
		assert.Equal(t, want, starred(m.Source(m.Statement(plain, nil))))
	}
}
