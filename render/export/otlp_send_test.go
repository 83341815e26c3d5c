package export

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/internal/scripted"
	"github.com/rootline/rootline/trace"
)

// calls returns a recording of a process with that many, which makes one span more.
func calls(t *testing.T, n int) *trace.Recording {
	run := scripted.Start(t, 0)
	for range n {
		run.Return(run.Call(run.Process.Root(), "work"), trace.Int(1))
	}
	return run.Finish(0)
}

func answer(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if header != nil {
			w.Header().Set(header[0], header[1])
		}
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func TestSendSaysWhatTheServerDid(t *testing.T) {
	small, large := calls(t, 9), calls(t, 3999)
	hangUp := func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
	for name, c := range map[string]struct {
		recording *trace.Recording
		// The last answer is repeated.
		answers  []http.HandlerFunc
		requests int
		taken    int
		problem  string
	}{
		"busy at first":      {small, []http.HandlerFunc{answer(429, "", "Retry-After", "0"), answer(503, ""), answer(200, "{}")}, 3, 10, ""},
		"always busy":        {small, []http.HandlerFunc{answer(503, "later")}, attempts, 0, "503 Service Unavailable: later"},
		"busy for too long":  {small, []http.HandlerFunc{answer(429, "", "Retry-After", "3600")}, 1, 0, "429 Too Many Requests"},
		"busy until a date":  {small, []http.HandlerFunc{answer(503, "", "Retry-After", "Fri, 01 Jan 2100 00:00:00 GMT")}, 1, 0, "503"},
		"bad request":        {small, []http.HandlerFunc{answer(400, `{"code":3,"message":"no \u001b[2J"}`)}, 1, 0, `400 Bad Request: no \x1b[2J`},
		"broken":             {small, []http.HandlerFunc{answer(500, "")}, 1, 0, "500 Internal Server Error"},
		"unauthorized":       {small, []http.HandlerFunc{answer(401, "")}, 1, 0, "give credentials with --header"},
		"wrong path":         {small, []http.HandlerFunc{answer(404, "<html>Gone</html>")}, 1, 0, "404 Not Found; the path"},
		"a web interface":    {small, []http.HandlerFunc{answer(200, "<html>Search</html>")}, 1, 0, "with a web page"},
		"redirect":           {small, []http.HandlerFunc{answer(307, "", "Location", "/moved")}, 1, 0, "/moved, which is not followed"},
		"rejected in part":   {small, []http.HandlerFunc{answer(200, `{"partialSuccess":{"rejectedSpans":"3","errorMessage":"too old"}}`)}, 1, 7, "rejected 3 of the spans: too old"},
		"only warned":        {small, []http.HandlerFunc{answer(200, `{"partialSuccess":{"errorMessage":"old"}}`)}, 1, 10, ""},
		"never answers":      {small, []http.HandlerFunc{hangUp}, attempts, 0, "cannot send to http://127.0.0.1:"},
		"hangs up at first":  {small, []http.HandlerFunc{hangUp, answer(200, "")}, 2, 10, ""},
		"hangs up once":      {large, []http.HandlerFunc{answer(200, ""), hangUp, answer(200, "")}, 3, 4000, ""},
		"goes on after part": {large, []http.HandlerFunc{answer(200, `{"partialSuccess":{"rejectedSpans":1}}`), answer(200, "")}, 2, 3999, "rejected 1"},
	} {
		t.Run(name, func(t *testing.T) {
			var requests atomic.Int32
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				c.answers[min(int(requests.Add(1)), len(c.answers))-1](w, r)
			}))
			defer server.Close()
			endpoint, err := NewEndpoint(strings.Replace(server.URL, "//", "//user:hunter2@", 1) + "/traces?key=hunter2")
			require.NoError(t, err)
			endpoint.pause = time.Millisecond
			taken, err := endpoint.Send(c.recording, Options{})
			assert.Equal(t, []int{c.requests, c.taken}, []int{int(requests.Load()), taken})
			if c.problem == "" {
				assert.NoError(t, err)
			} else if assert.ErrorContains(t, err, c.problem) {
				assert.NotContains(t, err.Error(), "hunter2")
			}
		})
	}
}

func TestSendPassesAWarningOnOnce(t *testing.T) {
	server := httptest.NewServer(answer(200, `{"partialSuccess":{"rejectedSpans":"0","errorMessage":"values were cut\u001b"}}`))
	defer server.Close()
	endpoint, err := NewEndpoint(server.URL)
	require.NoError(t, err)
	var warnings []string
	endpoint.Warn = func(text string) { warnings = append(warnings, text) }
	taken, err := endpoint.Send(calls(t, 3999), Options{})
	require.NoError(t, err)
	assert.Equal(t, 4000, taken)
	assert.Equal(t, []string{server.URL + `/v1/traces warns: values were cut\x1b`}, warnings)
}

func TestAnEndpointAsItIsTyped(t *testing.T) {
	for typed, want := range map[string]string{
		"http://tempo.invalid:4318":          "http://tempo.invalid:4318/v1/traces",
		" https://tempo.invalid/\r\n":        "https://tempo.invalid/v1/traces",
		"HTTP://tempo.invalid/otlp/v1/spans": "http://tempo.invalid/otlp/v1/spans",
	} {
		endpoint, err := NewEndpoint(typed)
		require.NoError(t, err)
		assert.Equal(t, want, endpoint.String())
	}
	for _, typed := range []string{"", "tempo.invalid:4318", "grpc://tempo.invalid", "http://:4318", "file:///traces"} {
		_, err := NewEndpoint(typed)
		assert.Error(t, err, typed)
	}

	endpoint, err := NewEndpoint("http://tempo.invalid")
	require.NoError(t, err)
	for _, list := range []string{"token", "=value", "a b=c", "a=b%0D%0Ac:d", "a=100%"} {
		assert.Error(t, endpoint.SetHeaders(list), list)
	}
	require.NoError(t, endpoint.SetHeaders("a=1%2C2 , b=x=y:z,c=\r\n"))
	assert.Equal(t, http.Header{"A": {"1,2"}, "B": {"x=y:z"}, "C": {""}}, endpoint.header)
}
