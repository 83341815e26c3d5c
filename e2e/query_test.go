package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFindAndWhyInTheBookshop(t *testing.T) {
	r := in(t, "bookshop").python().record("--transport", "spool", "--", "pytest")
	p := scratch(t)
	require.NoError(t, os.Mkdir(filepath.Join(p.folder, ".rootline"), 0o700))
	p.must("cp", r.path, ".rootline/newest.rootline")
	p.must("cp", r.path, "plain")

	for _, args := range [][]string{{"from  BOOKS"}, {"plain", "from books"}, {"plain", "--sql", "from books"}, {"--kind", "sql", "select"}} {
		assert.Regexp(t, `^Found 3 spans in 3 scenarios.\n\nFAILED test_isbn_as_printed.*\n  #\d+ SELECT .*\["9780-14-143958-7"\] -> no rows  \S*shop.py:25\n`,
			p.must(slices.Concat([]string{rootline, "find"}, args)...), args)
	}
	assert.Contains(t, p.must(rootline, "find", "--name", "ship", "--kind", "call", "--value", "copies=2"), "Found 1 span ")
	assert.Contains(t, p.must(rootline, "find", "--error", "assertionerror"), "Found 1 span ")
	assert.Equal(t, "No span in 1 scenario matches --sql insert.\n", p.must(rootline, "find", "--sql", "insert", "--scenario", "unknown"))
	var found struct {
		Spans []struct {
			ID      int
			Matched []string
		}
	}
	require.NoError(t, json.Unmarshal([]byte(p.must(rootline, "find", "--json", "--value", "Emma", "--scenario", "test_order")), &found))
	require.Len(t, found.Spans, 1)
	assert.Equal(t, []string{"rows[0].title"}, found.Spans[0].Matched)

	for value, pattern := range map[string]string{
		`"9780-14-143958-7"`: `(?s)was made by #\d+ shop.normalise .*> +20 +return isbn.replace.*Made from\n  "978-0-14-143958-7", isbn of #\d+, which came from the test.*-> no rows\n`,
		"978-0-14-143958-7":  `came from the test \(\S*test_shop.py:\d+\).\nNo recorded code made it`,
		"1798":               `It equals 899 × 2\n  899, .*came from the database.*\n  2, body.copies .*came from the test`,
		"P-2":                `(?s)was made by #\d+ warehouse.shipment.*POST http://\S+/shipments .*receives it as response.parcel`,
		"emma":               `No argument.* has emma.\n\nNear matches\n  "Emma"  rows\[0\].title`,
	} {
		assert.Regexp(t, pattern, p.must(rootline, "why", value))
	}
	assert.Contains(t, p.must(rootline, "why", "P-2", "--scenario", "unknown"), "It is in test_order")

	assert.Regexp(t, `(?s)^shop.normalise .*\nFAILED test_isbn_as_printed.*\| +20 +return isbn.replace.*\nCalls\n.*-> "9780-14-143958-7".*, which passed\n`,
		p.must(rootline, "show", "normalise"))
	require.NoError(t, json.Unmarshal([]byte(p.must(rootline, "find", "--json", "--sql", "from books")), &found))
	assert.Regexp(t, `(?s)\n    isbn = "9780-14-143958-7"\n  -> no rows\n.*> +25 `, p.must(rootline, "show", "plain", fmt.Sprint("#", found.Spans[0].ID)))

	for message, args := range map[string][]string{
		"name a function or a span":     {"show", "plain"},
		`The nearest: "shop.normalise"`: {"show", "normalize"},
		"say what to find":              {"find", "plain"},
		"the kinds are":                 {"find", "--kind", "query"},
		"put quotes around":             {"find", "two", "words"},
		"cannot be negative":            {"find", "x", "--max-chars", "-1"},
		"no such file":                  {"find", "gone.rootline", "--sql", "x"},
		"name the value":                {"why", "plain"},
		"put -- before":                 {"why", "-5"},
		"no scenario matches":           {"why", "x", "--scenario", "absent"},
		"a recording and one t":         {"why", "plain", "two", "words"},
	} {
		expectOneMessage(t, p.run(append([]string{rootline}, args...)...), 2, message)
	}
}

func TestWhyCrossesStateThreadsAndProcesses(t *testing.T) {
	p := scratch(t, "server.py", `
import http.server, json, threading

class Desk:
    def stamp(self, name):
        self.ticket = name.upper() + "-77"

class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        desk = Desk()
        worker = threading.Thread(target=desk.stamp, args=("ada",))
        worker.start()
        worker.join()
        body = json.dumps({"ticket": desk.ticket}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
print(server.server_port, flush=True)
server.handle_request()
`, "client.py", `
import subprocess, sys, requests

def fetch(port):
    return requests.get(f"http://127.0.0.1:{port}/ticket").json()["ticket"]

def show(ticket):
    print(ticket)

with subprocess.Popen([sys.executable, "server.py"], stdout=subprocess.PIPE) as server:
    show(fetch(int(server.stdout.readline())))
`).python()
	r := p.record("--transport", "spool", "--", "python", "client.py")
	require.Zero(t, r.code, r.stderr)
	type occurrence struct {
		Name, Passage, Path string
		Process             int
	}
	var story struct {
		Origin occurrence
		Went   []occurrence
	}
	require.NoError(t, json.Unmarshal([]byte(p.must(rootline, "why", r.path, "ADA-77", "--json")), &story))
	assert.Equal(t, occurrence{"__main__.Desk.stamp", "stored", "self.ticket", r.one(".stamp").Process}, story.Origin)
	assert.Contains(t, story.Went, occurrence{"__main__.show", "in", "ticket", r.one(".show").Process})
	assert.NotEqual(t, r.one(".stamp").Process, r.one(".show").Process)
	assert.Regexp(t, `(?s)Made from\n  "ada", name of .*is given it as ticket, in client.py`, p.must(rootline, "why", r.path, "ADA-77"))
}
