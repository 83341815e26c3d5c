package e2e

import (
	"bufio"
	"io"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/trace"
)

func (r *recorded) effects(scenario, kind string) []span {
	return r.where(func(s span) bool { return s.Scenario == scenario && s.Kind == kind })
}

func TestHTTPAndLogs(t *testing.T) {
	t.Parallel()
	byEachRoute(t, testHTTPAndLogs)
}

func testHTTPAndLogs(t *testing.T, via route) {
	r := in(t, "zoo").by(via).record("--", "go", "test", "./web")
	require.Zero(t, r.code, r.stdout)
	assert.Empty(t, r.outcomes(trace.Request), "every request belongs to a test")

	served := r.where(func(s span) bool { return s.Kind == "http_in" })
	assert.Len(t, served, 49)
	for _, in := range served {
		out := r.parent(in)
		require.Equal(t, "http_out", out.Kind, "%+v", in)
		assert.Equal(t, out.Scenario, in.Scenario)
		assert.Equal(t, "example.com/zoo/web.Serve", r.children(in)[0].Name)
		for _, name := range []string{trace.ClientAddress, trace.ServerAddress, trace.ConnectionSequence} {
			assert.NotEmpty(t, in.Attributes[name])
			if in.Scenario != "TestUnixSocket" {
				assert.Equal(t, out.Attributes[name], in.Attributes[name])
			}
		}
	}
	for _, greeting := range r.named("web.greet") {
		if user, parallel := strings.CutPrefix(greeting.Scenario, "TestShared/"); parallel {
			assert.Equal(t, `"`+user+`"`, greeting.Args["name"], "parallel tests share the server and its connections")
		}
	}

	for _, protocol := range []string{"plain", "tls", "h2"} {
		for _, kind := range []string{"http_out", "http_in"} {
			exchange := r.effects("TestEcho/"+protocol, kind)
			require.Len(t, exchange, 1)
			assert.Regexp(t, `^POST (https?://127.0.0.1:\d+)?/echo$`, exchange[0].Name)
			assert.Equal(t, "{n: [1, 2]}", exchange[0].Args["body"], "%s %s", protocol, kind)
			assert.Equal(t, "201 {n: [1, 2]}", exchange[0].Result, "%s %s", protocol, kind)
			if goMinor >= 24 {
				assert.Contains(t, exchange[0].Args["headers"], `X-Trace: "on"`)
			}
		}
	}
	assert.Equal(t, `200 "unpacked"`, r.effects("TestPacked", "http_out")[0].Result)
	assert.Equal(t, `200 "`+strings.Repeat("x", 1024)+`"…+1976`, r.effects("TestLong", "http_in")[0].Result)
	assert.Regexp(t, `^200 "x+"…$`, r.effects("TestLong", "http_out")[0].Result)
	assert.Equal(t, []string{"GET /moved", "GET /silent"}, column(r.effects("TestMoved", "http_in"), nameOf))
	assert.Equal(t, "200", r.effects("TestMoved", "http_in")[1].Result)
	assert.Equal(t, "panic: handler gave up", r.effects("TestHandlerPanics", "http_in")[0].Error)
	assert.Regexp(t, `^\*net.OpError: dial tcp 127.0.0.1:\d+: connect: connection refused$`, r.effects("TestRefused", "http_out")[0].Error)

	logs := r.effects("TestLogs", "log")
	require.Equal(t, []string{"plain 1", "own logger", "default", "typed"}, column(logs, nameOf))
	assert.Equal(t, args{"n": "2", "err": "*errors.errorString: cause", "who": `"ana"`, "pin": "<web.hidden>"}, logs[2].Args)
	assert.Equal(t, args{"ratio": "0.5", "ok": "true", "took": "1s", "n": "-3"}, logs[3].Args)
	assert.Equal(t, "ERROR", logs[3].Attributes["level"])
	assert.Equal(t, lineOf(t, "zoo/web/web_test.go", "log.Printf("), logs[0].Line)
}

// The effects are the same with and without debug information.
func TestSQL(t *testing.T) {
	t.Parallel()
	byEachRoute(t, testSQL)
}

func testSQL(t *testing.T, via route) {
	needProgram(t, "gcc")
	for name, flags := range map[string][]string{"plain": nil, "stripped": {"-ldflags=-s -w"}} {
		t.Run(name, func(t *testing.T) {
			ledger := in(t, "ledger", "CGO_ENABLED=1").by(via)
			r := ledger.record("--", ledger.build(".", flags...))
			require.Equal(t, "done\n", r.stdout, r.stderr)
			checkSQL(t, r)
		})
	}
}

func checkSQL(t *testing.T, r *recorded) {
	statements := func(function string) []span {
		return slices.DeleteFunc(r.children(r.one("main."+function)), func(s span) bool { return s.Kind != "sql" })
	}
	binds := func(s span) args { return s.Args }

	written := statements("write")
	require.Len(t, written, 5)
	secret := written[1].Args["4"]
	assert.Regexp(t, `^<secret-\w+>$`, secret)
	assert.Equal(t, []args{
		{}, {"1": "1", "2": `"tea"`, "3": "250", "4": secret}, {"note": "NULL", "amount": "0.25"}, {"1": "2024-01-02T03:04:05Z"}, {"1": "1"},
	}, column(written, binds))
	assert.Equal(t, []string{"", "1", "1", "0", ""}, column(written, resultOf))
	assert.Contains(t, written[4].Error, "UNIQUE constraint failed: entries.id")

	read := statements("read")
	assert.Equal(t, []string{
		`[{id: 1, note: "tea", amount: 250, password: ` + secret + `}, {id: 2, note: NULL, amount: 0.25, password: NULL}]`,
		`[{note: "tea"}]`, "[]", "", "[{n: 1}, {n: 2}, {n: 3}, {n: 4}, {n: 5}, {n: 6}, {n: 7}, {n: 8}, …+12]",
	}, column(read, resultOf))
	assert.Contains(t, read[3].Error, "no such column: missing")
	assert.Empty(t, r.children(read[0]), "what the program does between rows is no part of the query")

	prepared := statements("prepare")
	assert.Equal(t, []string{
		"INSERT INTO entries (id) VALUES (?)", "INSERT INTO entries (id) VALUES (?)", "SELECT count(*) AS n FROM entries WHERE id >= ?", "NONSENSE",
	}, column(prepared, nameOf))
	assert.Equal(t, []args{{"1": "10"}, {"1": "11"}, {"1": "10"}, {}}, column(prepared, binds))
	assert.Equal(t, []string{"1", "1", "[{n: 2}]", ""}, column(prepared, resultOf))
	assert.Contains(t, prepared[3].Error, "syntax error")

	assert.Equal(t, []string{
		"1 BEGIN", "1 DELETE FROM entries WHERE id >= 10", "1 DELETE FROM entries WHERE id = ?", "1 COMMIT",
		"2 BEGIN", "2 SELECT 1", "2 ROLLBACK", " DELETE FROM entries", " SELECT 2",
	}, column(statements("transact"), func(s span) string { return s.Attributes["transaction"] + " " + s.Name }))
	assert.Len(t, r.named("ROLLBACK"), 1, "a rollback after the commit reaches no database")

	late := statements("late")
	require.Len(t, late, 2)
	assert.Equal(t, map[route]string{uprobes: "[<unreadable: the last row fetched, as the rows were never closed>]", woven: "[{3: 3}]"}[r.route], late[0].Result)
	assert.Equal(t, args{"1": "3"}, late[1].Args)
	assert.Equal(t, "*errors.errorString: sql: database is closed", late[1].Error)
}

func TestEachRequestToAServiceIsAScenario(t *testing.T) {
	t.Parallel()
	byEachRoute(t, testEachRequestToAServiceIsAScenario)
}

func testEachRequestToAServiceIsAScenario(t *testing.T, via route) {
	via.need(t)
	zoo, path := in(t, "zoo").by(via), filepath.Join(t.TempDir(), "server.rootline")
	cmd := zoo.command(rootline, "run", "--out", path, "--", zoo.build("./server"))
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	address, err := bufio.NewReader(stdout).ReadString('\n')
	require.NoError(t, err)
	for _, people := range []string{"2", "3", "0"} {
		response, err := http.Get("http://" + strings.TrimSpace(address) + "/share?people=" + people)
		require.NoError(t, err)
		_, err = io.Copy(io.Discard, response.Body)
		assert.NoError(t, err)
		response.Body.Close()
	}
	require.NoError(t, cmd.Process.Signal(syscall.SIGTERM))
	require.Error(t, cmd.Wait())
	assert.Equal(t, syscall.SIGTERM, cmd.ProcessState.Sys().(syscall.WaitStatus).Signal(), "the signal reached the command")

	r := zoo.open(path, output{})
	var outcomes []trace.Outcome
	for _, s := range r.Scenarios {
		outcomes = append(outcomes, s.Outcome)
	}
	assert.Equal(t, []trace.Outcome{trace.Unfinished, trace.Passed, trace.Passed, trace.Failed}, outcomes)
	assert.Equal(t, "main.share", r.diagnoses()["GET /share"].Suspects[0].Function)
}

func TestSecretsStayOutOfTheRecording(t *testing.T) {
	t.Parallel()
	byEachRoute(t, testSecretsStayOutOfTheRecording)
}

func testSecretsStayOutOfTheRecording(t *testing.T, via route) {
	zoo := in(t, "zoo", "SHOP_TOKEN=canary-variable").by(via)
	r := zoo.record("--", zoo.build("./secrets"), "--password", "canary-flag")
	require.Zero(t, r.code)

	everything := r.must(rootline, "export", r.path) + r.must(rootline, "tree", r.path, "--max-chars", "0") + strings.Join(r.Run.Command, " ")
	if goMinor >= 24 {
		for _, f := range r.Functions() {
			everything += strings.Join(r.Source(f.ID).Lines, "\n")
		}
		assert.Empty(t, canaries.FindAllString(everything, -1))
	}
	assert.Contains(t, everything, `user="ana"`)

	login := r.one("main.login")
	assert.Regexp(t, `^<secret-\w+>$`, login.Args["password"])
	assert.Equal(t, "*errors.errorString: ana cannot log in with "+login.Args["password"], login.Error)
	assert.Equal(t, login.Args["password"], r.named("main.use")[0].Args["text"], "equal secrets look equal")
}

var canaries = regexp.MustCompile(`canary-[\w-]+`)
