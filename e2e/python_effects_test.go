package e2e

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/trace"
)

func testDriver(t *testing.T, driver string, socket ...string) {
	r := in(t, "python/sql").python().record(append([]string{"--", "python", "drivers.py", driver}, socket...)...)
	require.Zero(t, r.code, r.stderr)
	bare := r.where(func(s span) bool {
		return strings.HasPrefix(s.Name, "__main__.run") && s.Name != "__main__.run.<locals>.<lambda>"
	})[0]
	statements := slices.DeleteFunc(r.children(bare), func(s span) bool { return s.Kind != "sql" || strings.HasPrefix(s.Name, "BEGIN") })
	first := slices.IndexFunc(statements, func(s span) bool { return strings.HasPrefix(s.Name, "INSERT") })
	require.Positive(t, first)
	require.Len(t, statements[first:], 8)
	assert.Contains(t, statements[0].Name, "CREATE TEMPORARY TABLE")
	assert.Empty(t, statements[0].Result)

	insert, update, commit, selects, broken := statements[first], statements[first+1], statements[first+2], statements[first+3:first+6], statements[first+7]
	assert.Equal(t, []string{"[1, 2, 3, 4, 5, 6, 7, 8]", "10"}, []string{insert.Args["1"], insert.Attributes["executions"]})
	rows := r.node(insert).Content(trace.ArgumentsPart).Value.Items
	require.Len(t, rows, 10)
	assert.Equal(t, `{1: 10, 2: "p10", 3: NULL}`, rows[9].Value.String())
	assert.Equal(t, trace.Secret, rows[0].Value.At("3").Kind)
	assert.Equal(t, []string{"7", "3"}, []string{update.Args["1"], update.Result})
	assert.Regexp(t, "^COMMIT", commit.Name)
	assert.NotEmpty(t, insert.Attributes["transaction"])
	assert.Equal(t, []string{insert.Attributes["transaction"], insert.Attributes["transaction"]},
		[]string{update.Attributes["transaction"], commit.Attributes["transaction"]})
	assert.NotEqual(t, insert.Attributes["transaction"], selects[0].Attributes["transaction"])

	assert.Regexp(t, `^\[{id: 1, name: "p1", password: <secret-\w+>}, {id: 2, name: "p2", password: NULL}\]$`, selects[0].Result)
	assert.Equal(t, "[]", selects[1].Result)
	assert.Regexp(t, `{id: 8, name: "x", password: NULL}, …\+2\]$`, selects[2].Result)
	assert.Regexp(t, `^\w+: .*missing`, broken.Error)
	r.hidden()

	streamed := r.where(func(s span) bool { return strings.HasSuffix(s.Name, "-- from an iterator") })
	require.Len(t, streamed, 1)
	assert.Equal(t, "[{1: 11}, {1: 12}]", r.node(streamed[0]).Content(trace.ArgumentsPart).Value.String())

	find := r.one(".find_pet")
	assert.Regexp(t, `^Pet{.*(id: 4, name: "Rex"|name: "Rex", id: 4)`, find.Result)
	query := r.where(func(s span) bool { return strings.HasPrefix(s.Name, "SELECT pets.id") })
	require.Len(t, query, 1)
	assert.Equal(t, `[{id: 4, name: "Rex"}]`, query[0].Result)
	assert.Contains(t, fmt.Sprint(query[0].Args), `"Rex"`)
	// SQLAlchemy hands an async driver's work from a greenlet back to the coroutine that waits for it.
	assert.Regexp(t, `\.(find_pet|async_orm)$`, r.parent(query[0]).Name)
}

func TestPythonSQLite(t *testing.T) {
	t.Parallel()
	testDriver(t, "sqlite3")
	r := scratch(t, "app.py", `
import sqlite3
database = sqlite3.connect(":memory:")
database.row_factory = sqlite3.Row
database.executescript("CREATE TABLE t (a); INSERT INTO t VALUES (1)")
database.executemany("INSERT INTO t VALUES (?)", ((n,) for n in (2, 3)))
try:
    with database:
        print(*database.execute("SELECT sum(a) AS total FROM t WHERE a > :least", {"least": 1}).fetchmany(5)[0])
        1 / 0
except ZeroDivisionError:
    database.commit()
`).python().record("--", "python", "app.py")
	assert.Equal(t, "5\n", r.stdout)
	statements := r.ofKind("sql", "")
	assert.Equal(t, []string{"", "2", "[{total: 5}]", ""}, column(statements, resultOf))
	assert.Equal(t, map[string]string{"least": "1"}, statements[2].Args)
	assert.Equal(t, "ROLLBACK", statements[3].Name)
}

func TestPythonPostgreSQL(t *testing.T) {
	t.Parallel()
	socket := postgres(t)
	for _, driver := range []string{"psycopg2", "psycopg", "psycopg_async", "asyncpg"} {
		t.Run(driver, func(t *testing.T) { testDriver(t, driver, socket) })
	}
	for _, driver := range []string{"psycopg2", "psycopg"} {
		r := scratch(t, "app.py", fmt.Sprintf(`
import %[1]s, %[1]s.sql as sql
cursor = %[1]s.connect(host=%[2]q, user="test", dbname="postgres").cursor("named")
cursor.execute(sql.SQL("SELECT {} AS {}").format(sql.Placeholder("n"), sql.Identifier("the n")), {"n": 5})
print(cursor.fetchall())
cursor.close()
`, driver, socket)).python().record("--", "python", "app.py")
		assert.Equal(t, "[{the n: 5}]", r.one(`SELECT %(n)s AS "the n"`).Result, driver)
	}
}

func TestPythonMySQL(t *testing.T) {
	t.Parallel()
	testDriver(t, "pymysql", mysql(t))
}

func TestPythonRequestsWithinATest(t *testing.T) {
	t.Parallel()
	r := in(t, "python/web").python().record("--", "pytest")
	require.Zero(t, r.code, r.stdout)
	assert.Empty(t, r.outcomes(trace.Request))
	r.hidden()
	for _, client := range []string{"urllib", "requests", "httpx", "async_httpx", "aiohttp"} {
		for _, server := range []string{"wsgiref", "uvicorn", "plain"} {
			scenario := fmt.Sprintf("test_socket[%s-%s]", server, client)
			sent, served := r.ofKind("http_out", scenario), r.ofKind("http_in", scenario)
			if !assert.Len(t, sent, 1, scenario) || !assert.Len(t, served, 1, scenario) {
				continue
			}
			assert.Regexp(t, `^POST http://127\.0\.0\.1:\d+/double$`, sent[0].Name)
			assert.Equal(t, `"page=2"`, sent[0].Args["query"], scenario)
			assert.Equal(t, []string{"{n: 21}", "201 {n: 42}"}, []string{sent[0].Args["body"], sent[0].Result}, scenario)
			assert.Regexp(t, `Authorization: <secret-\w+>`, sent[0].Args["headers"], scenario)
			assert.Equal(t, []any{sent[0].ID, "POST /double", `"page=2"`}, []any{served[0].Parent, served[0].Name, served[0].Args["query"]}, scenario)
			assert.Regexp(t, `^POST /double{\S+{double}}$`, r.outline(served[0]), scenario)
			if server != "plain" {
				assert.Equal(t, []string{"{n: 21}", "201 {n: 42}"}, []string{served[0].Args["body"], served[0].Result}, scenario)
			}
		}
		for _, name := range []string{"long[wsgiref", "long[uvicorn", "long[plain", "streamed[uvicorn"} {
			scenario := fmt.Sprintf("test_%s-%s]", name, client)
			if name == "streamed[uvicorn" {
				scenario = fmt.Sprintf("test_streamed[%s-uvicorn]", client)
			}
			ends := append(r.ofKind("http_out", scenario), r.ofKind("http_in", scenario)...)
			assert.Len(t, ends, 2, scenario)
			for _, end := range ends {
				n, long := r.node(end), strings.Repeat("and so on ", 500)+"to the end"
				assert.True(t, n.Content(trace.RequestHeadersPart).Value.At("X-Note").Text == long, "%s %s: headers", scenario, end.Kind)
				assert.True(t, n.Content(trace.RequestBodyPart).Value.At("n").Text == long, "%s %s: request", scenario, end.Kind)
				assert.True(t, n.Content(trace.ResponseBodyPart).Value.At("n").Text == long+long, "%s %s: response", scenario, end.Kind)
				assert.Regexp(t, "(?i)content-type|server", n.Content(trace.ResponseHeadersPart).Value.String(), scenario)
			}
		}
		refused := r.ofKind("http_out", "test_refused["+client+"]")
		require.Len(t, refused, 1, client)
		assert.Contains(t, refused[0].Error, "Connect", client)
	}
	for _, scenario := range []string{"test_flask_client", "test_fastapi_client"} {
		served := r.ofKind("http_in", scenario)
		require.Len(t, served, 1, scenario)
		assert.Equal(t, "201 {n: 42}", served[0].Result)
		assert.Regexp(t, scenario+`{(\S+ \S+{)?POST /double{.sgi_double{double}}`, r.outline(r.one("."+scenario)))
	}
	assert.Equal(t, `200 "written, returned"`, r.one("GET /written").Result)
	assert.Equal(t, []string{"", ""}, column(r.named("GET /silent"), resultOf), "no status was seen")
	assert.Equal(t, "GET /stream{wsgi_stream pieces{double}}", r.outline(r.one("GET /stream")))
}

// listener returns a socket for a server to inherit, and its URL.
func listener(t *testing.T) (*os.File, string) {
	l, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	defer l.Close()
	file, err := l.File()
	require.NoError(t, err)
	t.Cleanup(func() { file.Close() })
	return file, "http://" + l.Addr().String()
}

// recordServer records a command that serves on inherited sockets, for as long as a visit takes.
func (p place) recordServer(script string, sockets []*os.File, visit func()) *recorded {
	path := filepath.Join(p.t.TempDir(), "run.rootline")
	cmd := p.command(rootline, "run", "--out", path, "--", "sh", "-c", script)
	var stderr strings.Builder
	cmd.ExtraFiles, cmd.Stderr = sockets, &stderr
	require.NoError(p.t, cmd.Start())
	func() {
		defer func() {
			_ = cmd.Process.Signal(syscall.SIGTERM)
			_ = cmd.Wait()
		}()
		visit()
	}()
	return p.open(path, output{stderr: stderr.String()})
}

func status(t *testing.T, method, url, body string) int {
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	require.NoError(t, err)
	request.Header.Set("Content-Type", "application/json")
	response, err := (&http.Client{Timeout: time.Minute, Transport: &http.Transport{DisableKeepAlives: true}}).Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	_, _ = io.Copy(io.Discard, response.Body)
	return response.StatusCode
}

func TestPythonServers(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"gunicorn": "exec gunicorn --no-control-socket -b fd://3 -w 2 --threads 2 apps:wsgi", "uvicorn": "exec uvicorn --fd 3 apps:asgi",
	} {
		t.Run(name, func(t *testing.T) {
			socket, url := listener(t)
			r := in(t, "python/web").python().recordServer(script, []*os.File{socket}, func() {
				for range 3 {
					assert.Equal(t, 201, status(t, "POST", url+"/double", `{"n": 1}`))
				}
				assert.Equal(t, 500, status(t, "GET", url+"/fail", ""))
			})
			assert.Equal(t, map[string]trace.Outcome{"POST /double": trace.Passed, "GET /fail": trace.Failed}, r.outcomes(trace.Request))
			assert.Equal(t, slices.Repeat([]string{"201 {n: 2}"}, 3), column(r.named("POST /double"), resultOf))
			assert.Regexp(t, "^500", r.one("GET /fail").Result)
			assert.Regexp(t, `FAILED GET /fail.*unsupported operand.*(?s:.*)apps.double\(n=None\) raised TypeError.*: the error began here`, r.stderr)
			assert.Len(t, r.diagnoses(), 1)
		})
	}
}

func TestPythonAServiceInOneTree(t *testing.T) {
	t.Parallel()
	shop, url := listener(t)
	warehouse, other := listener(t)
	const script = `gunicorn --no-control-socket -b fd://4 warehouse:app & first=$!
		gunicorn --no-control-socket -b fd://3 shop:app & trap 'kill $first $!; wait' TERM; wait`
	r := in(t, "bookshop", "WAREHOUSE="+other).python().recordServer(script, []*os.File{shop, warehouse}, func() {
		assert.Equal(t, 201, status(t, "POST", url+"/orders", `{"isbn": "9780141439587", "copies": 2}`))
	})
	tree := regexp.MustCompile(`#\d+ | headers={[^}]*}|  [\d.]+[mµ]?s\b`).ReplaceAllString(r.must(rootline, "tree", r.path, "--scenario", "POST /orders"), "")
	assert.Equal(t, `PASSED POST /orders
  serve POST /orders {isbn: "9780141439587", copies: 2} -> 201 {cents: 1798, parcel: "P-2"}
    shop.order() -> ({"cents": 1798, "parcel": "P-2"}, 201)
      shop.normalise(isbn="9780141439587") -> "9780141439587"
      shop.find_price(isbn="9780141439587") -> 899
        SELECT title, cents FROM books WHERE isbn = ? ["9780141439587"] -> 1 row [{title: "Emma", cents: 899}]
      INSERT INTO orders (isbn, cents) VALUES (?, ?) ["9780141439587", 1798] -> 1 row changed
      COMMIT
      shop.ship(isbn="9780141439587", copies=2) -> "P-2"
        POST `+other+`/shipments {isbn: "9780141439587", copies: 2} -> 201 {parcel: "P-2"}
          serve POST /shipments {isbn: "9780141439587", copies: 2} -> 201 {parcel: "P-2"}
            warehouse.shipment() -> ({"parcel": "P-2"}, 201)
`, tree)
}

func TestPythonTheBookshopsFaultIsNamed(t *testing.T) {
	t.Parallel()
	r := in(t, "bookshop").python().record("--", "pytest")
	assert.Regexp(t, `(?s)FAILED test_isbn_as_printed.*shop.normalise.*SELECT title.*-> no rows.*POST /orders.*-> 404.*\nSuspects[^\n]*\n  shop.normalise`, r.stderr)
}
