package e2e

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var secretLabel = regexp.MustCompile(`<secret-\w+>`)

func testJDBC(t *testing.T, url, way string) {
	r := javaZoo(t).undisturbed(zooProgram("Sql", url, way)...)
	r.hidden()
	statements := func(method string) []span { return r.beneath(r.one("Sql."+method), "sql") }
	// H2 has the names of columns in capitals.
	results := func(method string) string {
		return strings.ToLower(secretLabel.ReplaceAllString(strings.Join(column(statements(method), resultOf), "; "), "*"))
	}
	for method, want := range map[string]string{
		"insert": "1", "preparedBatch": "12", "plainBatch": "3", "executeThenCount": "3", "executeThenRows": "[{total: 13}]", "selectNone": "[]",
		"selectByIndex": `[{name: "ada", password: *, balance: 12.50, born: 1990-12-10}]`, "selectByLabel": `[{name: "ada", age: null}]`,
		"nested": `[{id: 2, name: "kept"}, {id: 3, name: "user3"}, {id: 4, name: "before"}]; [{age: 22}]; [{age: 23}]; [{age: 24}]`,
	} {
		assert.Equal(t, want, results(method), method)
	}
	assert.Regexp(t, `^\[\{id: 1, name: "ada"\}, .*"user8"\}, …\+5\]$`, results("selectMany"))

	binds := statements("insert")[0].Args
	assert.Regexp(t, secretLabel, binds["3"])
	assert.Equal(t, map[string]string{"1": "1", "2": `"Ada"`, "3": binds["3"], "4": "12.50", "5": "1990-12-10", "6": "NULL"}, binds)
	batch := statements("preparedBatch")[0]
	assert.Equal(t, []string{"[2, 3, 4, 5, 6, 7, 8, 9, …+4]", "12"}, []string{batch.Args["1"], batch.Attributes["executions"]})

	const rename = "update users set name = ? where id = ?"
	assert.Equal(t, []string{"BEGIN", rename, "COMMIT"}, column(statements("commits"), nameOf))
	assert.Equal(t, []string{"BEGIN", rename, "ROLLBACK"}, column(statements("rollsBack"), nameOf))
	assert.Equal(t, []string{"BEGIN", rename, "SAVEPOINT", rename, "ROLLBACK TO SAVEPOINT", "COMMIT"}, column(statements("savepoint"), nameOf))
	assert.Equal(t, []string{"2", "2", "2"}, column(statements("rollsBack"), func(s span) string { return s.Attributes["transaction"] }))
	assert.Regexp(t, "(?i)SQL.*Exception: .*(unique|duplicate)", statements("fails")[0].Error)
	assert.Len(t, r.ofKind("sql", ""), 28, "each once, and none of the driver's or the pool's own")
}

func TestJVMH2(t *testing.T) {
	t.Parallel()
	for _, way := range []string{"plain", "pool", "proxy"} {
		t.Run(way, func(t *testing.T) { testJDBC(t, "jdbc:h2:mem:zoo", way) })
	}
}

func TestJVMPostgreSQL(t *testing.T) {
	t.Parallel()
	port := freePort(t)
	postgres(t, port)
	for _, way := range []string{"plain", "pool"} {
		t.Run(way, func(t *testing.T) { testJDBC(t, "jdbc:postgresql://127.0.0.1:"+port+"/postgres?user=test", way) })
	}
}

// checkEcho checks the requests that one client made, and that each has its other end beneath it.
func checkEcho(r *recorded, via string, count int, client string) {
	sent := r.where(func(s span) bool { return s.Kind == "http_out" && s.Args["query"] == `"via=`+via+`"` && s.Error == "" })
	require.Len(r.t, sent, count, via)
	for _, out := range sent {
		assert.Regexp(r.t, `^POST http://127\.0\.0\.1:\d+/echo$`, out.Name)
		assert.Equal(r.t, client, r.parent(out).Name)
		served := r.beneath(out, "http_in")
		require.Len(r.t, served, 1, via)
		for _, s := range []span{out, served[0]} {
			assert.Equal(r.t, []string{"{n: 1}", "201 {echo: {n: 1}}"}, []string{s.Args["body"], s.Result}, "%s %s", via, s.Kind)
			assert.Regexp(r.t, "Authorization: <secret", s.Args["headers"], via)
		}
		assert.Equal(r.t, out.Args["query"], served[0].Args["query"])
	}
}

func TestJVMServletsAndTheirClients(t *testing.T) {
	t.Parallel()
	r := javaZoo(t).undisturbed(zooProgram("Web")...)
	r.hidden()
	for _, via := range []string{"urlConnection", "apache4", "apache5", "okhttp", "okhttpAsync"} {
		checkEcho(r, via, 2, "zoo.Web."+via)
	}
	checkEcho(r, "feign", 2, "zoo.Web$Echo.post")
	refused := r.beneath(r.one("Web.refused"), "http_out")
	require.Len(t, refused, 6)
	for _, out := range refused {
		assert.Contains(t, out.Error, "ConnectException")
	}

	for path, want := range map[string]string{"/text": `200 "plain text"`, "/missing": "404", "/boom": "500", "/async": "202", "/started": "202"} {
		assert.Equal(t, want, r.one("GET "+path).Result)
	}
	assert.Equal(t, []string{"zoo.Site$AsyncServlet.doGet", "zoo.Site$StartedServlet.doGet"},
		column(r.named("Site.later"), func(s span) string { return r.ancestor(s, ".doGet").Name }))
	assert.Equal(t, "java.lang.IllegalStateException: boom", r.one("GET /boom").Error)
	assert.Equal(t, "zoo.Site.explode", r.diagnoses()["GET /boom"].Suspects[0].Function)
}

func TestJVMTheJDKsOwnClientAndServer(t *testing.T) {
	t.Parallel()
	r := in(t, "jvm/modern").java(11).undisturbed("java", "Client.java")
	r.hidden()
	checkEcho(r, "send", 1, "Client.send")
	checkEcho(r, "sendAsync", 1, "Client.sendAsync")
	assert.Contains(t, r.beneath(r.one("Client.refused"), "http_out")[0].Error, "ConnectException")
	assert.Equal(t, []string{"Client.send", "Client.sendAsync"}, column(r.named(".summary"), func(s span) string { return r.parent(s).Name }))
}

func TestJVMLogs(t *testing.T) {
	t.Parallel()
	r := javaZoo(t).undisturbed(zooProgram("Logs")...)
	assert.Equal(t, []string{
		"zoo.Logs.logback INFO shipped Order{described: 0} in 3 boxes ", "zoo.Logs.logback ERROR delivery failed java.lang.IllegalStateException: no road",
		"zoo.Logs.log4j INFO packed Order{described: 0} in 4 boxes ", "zoo.Logs.log4j ERROR packing failed java.lang.IllegalStateException: no tape",
	}, column(r.ofKind("log", ""), func(s span) string {
		return strings.Join([]string{r.parent(s).Name, s.Attributes["level"], s.Name, s.Error}, " ")
	}))
}
