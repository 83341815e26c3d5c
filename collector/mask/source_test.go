package mask

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rootline/rootline/trace"
)

func maskedSource(m *Masker, file, code string) string {
	return strings.Join(m.Lines(&trace.Function{Name: "shop.run", Location: trace.Location{File: file}}, strings.Split(code, "\n")), "\n")
}

var sources = map[string][]string{
	"a.py": {
		`password = "«hunter»"`, `api_key: str = "«hunter»"`, `api_key: Optional[str] = '«hunter»'`, `secret_key = b"«hunter»"`, `secret = rb'«a\d»'`,
		`secret = """«hunter»"""`, "secret = '''\n    «one»\n    «two»\n'''\nname = 'x'", "signing_key = (\n    \"«one»\"\n    \"«two»\"\n)\nname = 'x'",
		"password = \\\n    '«hunter»'", `password = "«one»" + "«two»"`, `password = f"«hunter»{suffix}"`, `password = f"«hunter»"`, `password = "«a\"b»"`,
		`password = os.getenv("DB_PASSWORD", "«hunter»")`, `x = os.environ.get("API_KEY", "«hunter»")`, `password = os.getenv("X") or "«hunter»"`,
		`password = config("X", default="«hunter»")`, `parser.add_argument("--password", default="«hunter»", help="What to log in with")`,
		`def connect(host="db", password="«hunter»", port="1"):`, `def connect(password: str = "«hunter»", host: str = "db"):`,
		`connect(user="ann", password="«hunter»")`, `{"user": "ann", "password": "«hunter»", "role": "admin"}`, "{\n'password':\n  '«hunter»',\n'a': 'b'}",
		`config["SECRET_KEY"] = "«hunter»"`, `user, password = "ann", "«hunter»"`, `if password == "«hunter»": role = "admin"`, `if "«hunter»" != u.password:`,
		`password = "«one»" if stage == "test" else "«two»"`, `user.set_password("«hunter»")`, `self.assertEqual(u.password, "«hunter»")`,
		`secret = base64.b64decode("«aHVudGVy»")`, `secret = "«hunter»".encode("utf-8")`, `passwords = ["«one»", "«two»"]`, `password = SecretStr("«hunter»")`,
		`if (password := "«hunter»"):`, `pin = «4821»`, `url = "postgres://app:" "«hunter»@db"`, `# password = "«hunter»"`, `password in ("«hunter»", "«sesame»")`,
		`client.login("ann", "«hunter»")`, `auth = HTTPBasicAuth("ann", "«hunter»")`, `run("app --password «hunter»")`,

		`password = form["password"]`, `password = os.getenv("DB_PASSWORD")`, `password = input("Password: ")`, `password = ""`, `if token == "SELECT":`,
		`headers = {"Authorization": f"Bearer {token}"}`, `authorization = "Bearer " + token`, `PASSWORD_KEY = "db.password"`, `fields = ["password", "email"]`,
		`errors = {"password": "Must not be empty"}`, "if password:\n    role = 'admin'", "def f(password):\n    \"\"\"Checks it.\"\"\"", `raise E("password")`,
		`pytest.param(kind, "secret", "got it twice")`,
		`password = "".join(parts)`, `PASSWORD_MIN_LENGTH = 1000`, `query = "password=%s" % x`, `if "password" in form:`, `log(f"password={password}")`,
	},
	"a.go": {
		`password := "«hunter»"`, `const apiKey string = "«hunter»"`, "var secret = `«one»\n«two»`", `secretKey := []byte("«hunter»")`,
		`var secret []byte = []byte("«hunter»")`, `c := Config{User: "ann", Password: "«hunter»", Role: "admin"}`, "password := \"«one»\" +\n\t\"«two»\"\nrole := \"admin\"",
		"const (\n\tpassword = \"«hunter»\"\n\trole = \"admin\"\n)", `user, password := "ann", "«hunter»"`, `if password == "«hunter»" { return "ok" }`,
		`r.Header.Set("X-Api-Key", "«hunter»")`, `r.SetBasicAuth("ann", "«hunter»")`,
		`m := map[string]string{"password": "«hunter»"}`, `password := flag.String("password", "«hunter»", "the password to use")`,
		`password := cmp.Or(os.Getenv("DB_PASSWORD"), "«hunter»")`,

		`token := lexer.Next2()`, `Password: settings.Password,`, "Password string `json:\"password\"`", `password := r.FormValue("pw")`,
		`ErrPassword := errors.New("bad password")`, "switch x {\ncase password:\n\treturn \"a\"\n}",
	},
	"A.java": {
		`String password = "«hunter»";`, "private static final String API_KEY =\n    \"«one»\"\n    + \"«two»\";\nString role = \"admin\";",
		"String secret = \"\"\"\n    «one»\n    «two»\n    \"\"\";", `char[] password = "«hunter»".toCharArray();`, `char[] password = {'«a»', '«b»', '«c»'};`,
		`byte[] secret = "«hunter»".getBytes("UTF-8");`, `p.put("db.password", "«hunter»");`, `System.getProperty("db.password", "«hunter»");`,
		`String password = System.getenv().getOrDefault("PW", "«hunter»");`, `Map.of("user", "ann", "password", "«hunter»")`,
		`if ("«hunter»".equals(password)) { return "ok"; }`, `password.equals("«hunter»")`, `builder.username("ann").password("«hunter»").role("admin");`,
		`u.setPassword("«hunter»");`, `assertEquals("«hunter»", u.getPassword());`, `String password = new String("«hunter»");`,
		`String password = Optional.ofNullable(x).orElse("«hunter»");`, `String user = "ann", password = "«hunter»";`,

		`String password = request.getParameter("password");`, `String shown = ok ? password : "none";`, `@Value("${db.password}") String password;`,
	},
	"A.kt": {
		`val password = "«hunter»"` + "\n" + `val role = "admin"`, `val password: String? = "«hunter»"`, `val secret = """«a\b»""".trimIndent()`,
		`fun connect(password: String = "«hunter»", host: String = "db")`, `connect(password = "«hunter»")`, `mapOf("password" to "«hunter»", "role" to "admin")`,
		`val password = System.getenv("PW") ?: "«hunter»"`, `val password = "«hunter»$suffix"`, `val password by lazy { "«hunter»" }`,

		`val authorization = "Bearer $token"`,
	},
}

func TestLiteralsInSource(t *testing.T) {
	for file, all := range sources {
		for _, code := range all {
			plain, want := marked(code)
			assert.Equal(t, want, starred(maskedSource(New(nil), file, plain)), file)
		}
	}
}

func TestALiteralHasTheLabelOfItsValue(t *testing.T) {
	m := New(nil)
	masked := maskedSource(m, "a.py", `password = "k7\\Qw" "2xLp"`)
	assert.Equal(t, []string{labelFor(m, `k7\Qw2xLp`), labelFor(m, `k7\Qw2xLp`)}, label.FindAllString(masked, -1))
}

func TestALiteralIsMaskedAsTheParameterThatItFills(t *testing.T) {
	m := New(nil)
	m.Declare(&trace.Function{Name: "shop.Users.add", Parameters: []string{"self", "name", "password", "role"}}, nil)
	m.Declare(&trace.Function{Name: "shop.User.__init__", Parameters: []string{"self", "password"}}, nil)
	plain, want := marked(`users.add("admin", "«admin»", "admin"); User("«admin»"); admin.grant("admin")`)
	assert.Equal(t, want, starred(maskedSource(m, "a.py", plain)))
}
