package e2e

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/rootline/rootline/trace"
)

// An otelSpan has its attributes, and those of its resource, as text.
type otelSpan struct {
	ptrace.Span
	has map[string]string
}

// decodeOTLP reads with the collector's own decoder.
func decodeOTLP(t testing.TB, data []byte) (spans []otelSpan) {
	traces, err := (&ptrace.JSONUnmarshaler{DisallowUnknownFields: true}).UnmarshalTraces(data)
	require.NoError(t, err)
	for _, resource := range traces.ResourceSpans().All() {
		for _, s := range resource.ScopeSpans().At(0).Spans().All() {
			has := map[string]string{}
			for key, value := range resource.Resource().Attributes().All() {
				has[key] = value.AsString()
			}
			for key, value := range s.Attributes().All() {
				require.NotContains(t, has, key)
				has[key] = value.AsString()
			}
			spans = append(spans, otelSpan{s, has})
		}
	}
	return spans
}

func TestExportOTLPHasEverySpanUnderItsParent(t *testing.T) {
	eachExportSubject(t, func(t *testing.T, r *recorded) {
		byNumber, byID, logs := map[string]otelSpan{}, map[string]otelSpan{}, 0
		for _, s := range decodeOTLP(t, []byte(r.exported("otlp"))) {
			require.False(t, s.TraceID().IsEmpty() || s.SpanID().IsEmpty() || s.Name() == "" || s.EndTimestamp() < s.StartTimestamp())
			require.NotContains(t, byID, s.SpanID().String())
			byNumber[s.has["rootline.span"]], byID[s.SpanID().String()] = s, s
			for _, event := range s.Events().All() {
				if event.Name() != "exception" {
					logs++
				}
			}
		}
		pids := map[trace.ProcessID]int{}
		for _, p := range r.Processes {
			pids[p.ID] = p.PID
		}
		for _, scenario := range r.Scenarios {
			tree, err := r.Tree(scenario.ID)
			require.NoError(t, err)
			for n := range tree.All() {
				s, found := byNumber[fmt.Sprint(n.ID())]
				if n.Kind() == trace.Log && !found {
					logs--
					continue
				}
				require.True(t, found, n.Name())
				require.True(t, r.Run.Start.Add(n.Start()).Equal(s.StartTimestamp().AsTime()))
				require.Equal(t, fmt.Sprint(pids[n.Process()]), s.has["process.pid"])
				parent := byID[s.ParentSpanID().String()]
				if s.Links().Len() > 0 {
					parent = byID[s.Links().At(0).SpanID().String()]
				} else if parent.has != nil {
					require.Equal(t, parent.TraceID(), s.TraceID())
				}
				if n.ParentID() != 0 {
					require.Equal(t, fmt.Sprint(n.ParentID()), parent.has["rootline.span"])
				} else if scenario.Kind == trace.Test {
					require.Equal(t, scenario.Name, parent.has["test.case.name"])
				}
			}
		}
		assert.Zero(t, logs, "each log line is an event")
	})
}

func TestExportOTLPFollowsTheConventions(t *testing.T) {
	spans := decodeOTLP(t, []byte(exportSubject(t, "merged").exported("otlp")))
	find := func(key, ending string) otelSpan {
		for _, s := range spans {
			// Other programs have some of the same paths.
			if strings.HasSuffix(s.has[key], ending) && (!strings.HasPrefix(key, "url.") || s.has["service.name"] == "awkward.py") {
				return s
			}
		}
		require.Fail(t, "no such span", "%s=%s", key, ending)
		return otelSpan{}
	}
	for _, c := range []struct {
		key, ending, summary string
		has                  map[string]string
	}{
		{"db.query.text", "FROM notes WHERE id = ?", "SELECT notes, Client, Unset", map[string]string{
			"db.system.name": "other_sql", "db.query.summary": "SELECT notes", "db.query.parameter.0": "1", "db.response.returned_rows": "1",
		}},
		{"db.query.text", "'again')", "INSERT notes, Client, Error", map[string]string{"error.type": "IntegrityError"}},
		{"url.path", "/orders/42", "GET, Server, Unset", map[string]string{
			"http.request.method": "GET", "http.response.status_code": "200", "url.query": "note=a%20b", "server.address": "127.0.0.1",
			"client.address": "127.0.0.1", "telemetry.sdk.language": "python",
		}},
		{"url.full", "/orders/42?note=a%20b", "GET, Client, Unset", map[string]string{"server.address": "127.0.0.1"}},
		{"url.path", "/missing", "GET, Server, Unset", nil},
		{"url.full", "/missing", "GET, Client, Error", map[string]string{"error.type": "404"}},
		{"url.path", "/broken", "GET, Server, Error", map[string]string{"error.type": "503"}},
		{"url.full", "/refused", "GET, Client, Error", map[string]string{"error.type": "ConnectionRefusedError"}},
		{"url.path", "/folder", "HTTP, Server, Unset", map[string]string{"http.request.method": "_OTHER", "http.request.method_original": "PROPFIND"}},
		{"code.function.name", "__main__.wrap", "wrap, Internal, Error", map[string]string{
			"code.file.path": "testdata/exports/awkward.py", "code.line.number": fmt.Sprint(lineOf(t, "exports/awkward.py", "def wrap")),
			"rootline.argument.text": `"many"`,
		}},
		{"code.function.name", "zoo.Ends.quit", "Ends.quit, Internal, Unset", map[string]string{"rootline.ending": "running", "telemetry.sdk.language": "java"}},
		{"test.case.name", "TestRetryChargesOnce", "TestRetryChargesOnce, Internal, Error", map[string]string{"test.case.result.status": "fail"}},
	} {
		s := find(c.key, c.ending)
		assert.Equal(t, c.summary, fmt.Sprintf("%s, %s, %s", s.Name(), s.Kind(), s.Status().Code()), c.ending)
		assert.Subset(t, s.has, c.has, c.ending)
	}
	exception := find("code.function.name", "__main__.wrap").Events().At(0).Attributes().AsRaw()
	assert.Equal(t, "LookupError", exception["exception.type"])
	assert.Regexp(t, `(?s)^LookupError: no number.*\n\tat .*wrap\(.*Caused by: ValueError`, exception["exception.stacktrace"])

	sent, served := find("url.full", "/orders/42?note=a%20b"), find("url.path", "/orders/42")
	assert.Equal(t, "4bf92f3577b34da6a3ce929d0e0e4736 00f067aa0ba902b7", fmt.Sprint(sent.TraceID(), " ", sent.ParentSpanID()))
	assert.Equal(t, fmt.Sprint(sent.TraceID(), sent.SpanID()), fmt.Sprint(served.TraceID(), served.ParentSpanID()))
	assert.Equal(t, "0af7651916cd43dd8448eb211c80319c", find("url.path", "/other").TraceID().String())
	for _, path := range []string{"/plain", "/zeros"} {
		assert.Equal(t, find("code.function.name", "__main__.wrap").TraceID(), find("url.path", path).TraceID(), path)
	}

	// A server that was recorded apart from its client still joins the client's trace.
	alone := decodeOTLP(t, []byte(exportSubject(t, "awkward").exported("otlp", "--scenario", "GET /orders/42")))[0]
	assert.Equal(t, "4bf92f3577b34da6a3ce929d0e0e4736 00f067aa0ba902b7", fmt.Sprint(alone.TraceID(), " ", alone.ParentSpanID()))
}

func TestExportSendsOTLPInBatches(t *testing.T) {
	const script = "def tick(n):\n    return n\n\nfor n in range(4000):\n    tick(n)\n"
	r := scratch(t, "ticks.py", script).python().record("--transport", "spool", "--budget", "0", "--", "python", "ticks.py")
	var mu sync.Mutex
	var requests []*http.Request
	var bodies [][]byte
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		unpacked, err := gzip.NewReader(request.Body)
		if assert.NoError(t, err) {
			body, err := io.ReadAll(unpacked)
			assert.NoError(t, err)
			requests, bodies = append(requests, request), append(bodies, body)
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"partialSuccess":{}}`)
	}))
	defer server.Close()
	r.place = r.with("OTEL_EXPORTER_OTLP_ENDPOINT="+server.URL, "OTEL_EXPORTER_OTLP_TRACES_HEADERS=",
		"OTEL_EXPORTER_OTLP_HEADERS=Authorization=Basic%20a+b==, X-Tenant = old,")

	written := decodeOTLP(t, []byte(r.exported("otlp")))
	require.Empty(t, requests, "only --endpoint sends")
	assert.Empty(t, r.exported("otlp", "--endpoint", server.URL, "--header", "X-Tenant: new, really"))
	mu.Lock()
	defer mu.Unlock()
	require.Greater(t, len(requests), 1)
	var sent []otelSpan
	for i, request := range requests {
		assert.Equal(t, "POST /v1/traces", request.Method+" "+request.URL.Path)
		assert.Subset(t, request.Header, http.Header{
			"Content-Type": {"application/json"}, "Content-Encoding": {"gzip"}, "Authorization": {"Basic a+b=="}, "X-Tenant": {"new, really"},
		})
		assert.Less(t, len(bodies[i]), 2<<20)
		sent = append(sent, decodeOTLP(t, bodies[i])...)
	}
	require.Equal(t, len(written), len(sent))
	for i := range written {
		require.Equal(t, written[i].SpanID(), sent[i].SpanID())
	}

	out := r.with("OTEL_EXPORTER_OTLP_TRACES_HEADERS=hunter2").run(rootline, "export", r.path, "--format", "otlp", "--endpoint", server.URL)
	expectOneMessage(t, out, 2, "OTEL_EXPORTER_OTLP_TRACES_HEADERS: a header is NAME=VALUE")
	assert.NotContains(t, out.stderr, "hunter2")
	expectOneMessage(t, r.run(rootline, "export", r.path, "--endpoint", server.URL), 2, "--endpoint is for --format otlp")
}
