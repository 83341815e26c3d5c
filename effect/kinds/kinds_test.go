package kinds_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/diagnose/compare"
	"github.com/rootline/rootline/effect"
	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/internal/scripted"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/render"
	"github.com/rootline/rootline/render/export"
	"github.com/rootline/rootline/render/page"
	"github.com/rootline/rootline/trace"
)

// pigeon is a kind of effect that no folder knows.
const pigeon trace.Kind = "pigeon"

func sendPigeon(run *scripted.Run, parent event.Span, access, key string) event.Span {
	var attributes []trace.Field
	for _, pair := range [][2]string{
		{"system", "loft"}, {"operation", "RELEASE"}, {"target", "north"}, {"access", access}, {"key", key},
	} {
		attributes = append(attributes, trace.Field{Name: pair[0], Value: trace.Text(pair[1])})
	}
	sent := parent.Effect(event.Effect{
		Begin: event.Begin{Time: run.Now()}, Kind: pigeon, Name: "RELEASE north", Args: scripted.Fields("hello"), Attributes: attributes,
	})
	run.Return(sent, trace.Text("flown"))
	return sent
}

// recordPigeon records a test that makes a key and sends one pigeon with it.
func recordPigeon(t *testing.T, access, key string) *trace.Recording {
	run := scripted.Start(t, 100)
	run.Test("TestPost", func(test event.Span) string {
		post := run.Call(test, "post")
		run.Return(run.Call(post, "pickBird"), trace.Text(key))
		sendPigeon(run, post, access, key)
		run.Return(post, trace.Value{})
		return ""
	})
	return run.Finish(0)
}

func spansOf(t *testing.T, r *trace.Recording) (spans []trace.Node) {
	for _, s := range r.Scenarios {
		tree, err := r.Tree(s.ID)
		require.NoError(t, err)
		for n := range tree.All() {
			spans = append(spans, n)
		}
	}
	return spans
}

func gunzip(t *testing.T, packed []byte) []byte {
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	require.NoError(t, err)
	data, err := io.ReadAll(reader)
	require.NoError(t, err)
	return data
}

func exported(t *testing.T, r *trace.Recording, write func(io.Writer, *trace.Recording, export.Options) error) []byte {
	var out bytes.Buffer
	require.NoError(t, write(&out, r, export.Options{}))
	return out.Bytes()
}

func TestEachKindDescribesItsSpans(t *testing.T) {
	run := scripted.Start(t, 100)
	want := map[string]effect.Description{}
	run.Test("TestAll", func(test event.Span) string {
		add := func(kind trace.Kind, name string, d effect.Description) {
			run.Return(run.Effect(test, kind, name), trace.Value{})
			want[name] = d
		}
		add(trace.SQL, "SELECT a FROM shop.t", effect.Description{System: "other_sql", Operation: "select", Target: "t"})
		add(trace.SQL, "/* why */ INSERT INTO t VALUES (1)",
			effect.Description{System: "other_sql", Operation: "insert", Target: "t", Access: effect.Writes, Accumulates: true})
		add(trace.SQL, "BEGIN; DROP TABLE t", effect.Description{System: "other_sql", Operation: "begin", Access: effect.MayWrite})
		add(trace.Store, "INCR visits",
			effect.Description{System: "redis", Operation: "INCR", Key: "visits", Access: effect.Writes, GeneratesID: true})
		add(trace.HTTPOut, "PUT http://shop/a", effect.Description{System: "http", Operation: "PUT", Target: "http://shop/a", Access: effect.Writes})
		add(trace.HTTPIn, "GET /a", effect.Description{System: "http", Operation: "GET", Target: "/a"})
		sendPigeon(run, test, "read", "bird-7")
		want["RELEASE north"] = effect.Description{System: "loft", Operation: "RELEASE", Target: "north", Key: "bird-7"}
		want["TestAll"] = effect.Description{}
		return ""
	})
	spans, got := spansOf(t, run.Finish(0)), map[string]effect.Description{}
	for _, n := range spans {
		got[n.Name()] = kinds.Describe(n)
	}
	assert.Equal(t, want, got)
	assert.Zero(t, testing.AllocsPerRun(10, func() {
		for _, n := range spans {
			kinds.IsIncoming(n)
		}
	}))
}

func TestAKindWithNoFolderShowsInQueries(t *testing.T) {
	r, options := recordPigeon(t, "write", "bird-7"), render.Options{MaxChars: 5000}
	const line = `pigeon: RELEASE north key="bird-7", a="hello" -> "flown"`

	tree, err := render.Tree(r, r.Scenarios, "", options)
	require.NoError(t, err)
	assert.Contains(t, tree.String(), line)

	for _, term := range []diagnose.SearchTerm{
		{Text: "release"}, {Aspect: diagnose.ByValue, Text: "bird-7"}, {Aspect: diagnose.ByKind, Text: "pigeon"},
	} {
		found, err := render.Find(r, nil, []diagnose.SearchTerm{term}, options)
		require.NoError(t, err)
		assert.Contains(t, found.String(), line, term)
	}

	why, err := render.Why(r, nil, "bird-7", options)
	require.NoError(t, err)
	assert.Contains(t, why.String(), "pickBird")
	assert.Contains(t, why.String(), "sends it as key")
}

func TestAKindWithNoFolderShowsInThePage(t *testing.T) {
	var html strings.Builder
	require.NoError(t, page.Write(&html, recordPigeon(t, "write", "bird-7"), render.Options{}))
	// The data is gzipped, and that format's first bytes give H4sI in base 64.
	packed, err := base64.StdEncoding.DecodeString(regexp.MustCompile(`H4sI[\w+/=]+`).FindString(html.String()))
	require.NoError(t, err)
	data := string(gunzip(t, packed))
	assert.Contains(t, data, `"kinds":{"pigeon":{"role":"command","badge":"pigeon"}}`)
	assert.Contains(t, data, `"kind":"pigeon"`)
	assert.Contains(t, data, `{"kind":"database","name":"loft"}`)
	assert.Contains(t, data, "RELEASE north")
}

func TestAKindWithNoFolderIsComparedByItsAccess(t *testing.T) {
	for access, class := range map[string]compare.Class{"write": compare.Write, "read": compare.Query} {
		old := recordPigeon(t, access, "homer")
		same, err := compare.Recordings(old, recordPigeon(t, access, "homer"), compare.Options{})
		require.NoError(t, err)
		assert.True(t, same.Held())
		assert.Equal(t, 1, same.Kept[class])

		changed, err := compare.Recordings(old, recordPigeon(t, access, "racer"), compare.Options{})
		require.NoError(t, err)
		require.Len(t, changed.Effects, 1)
		assert.Equal(t, class, changed.Effects[0].Class)
		assert.Equal(t, []compare.Difference{{Path: "key", Old: trace.Text("homer"), New: trace.Text("racer")}}, changed.Effects[0].Differences)
	}
}

func TestAKindWithNoFolderAppearsInEachExport(t *testing.T) {
	r := recordPigeon(t, "write", "bird-7")
	assert.Contains(t, string(exported(t, r, export.JSONL)), `"kind":"pigeon","name":"RELEASE north"`)
	assert.Contains(t, string(exported(t, r, export.Perfetto)), `"name":"RELEASE north","cat":"pigeon"`)
	assert.Contains(t, string(gunzip(t, exported(t, r, export.Pprof))), "loft RELEASE north")
	assert.Contains(t, string(exported(t, r, export.AppMap)), `{"name":"command","class":"string","value":"RELEASE north"}`)
	otlp := string(exported(t, r, export.OTLP))
	assert.Contains(t, otlp, `"name":"RELEASE north","kind":3`)
	assert.Contains(t, otlp, `{"key":"rootline.key","value":{"stringValue":"bird-7"}}`)
}

func TestLinksAreExportedAcrossScenarios(t *testing.T) {
	run := scripted.Start(t, 100)
	var sent event.Span
	run.Test("TestSend", func(test event.Span) string {
		sent = sendPigeon(run, test, "write", "bird-7")
		return ""
	})
	run.Test("TestReceive", func(test event.Span) string {
		receive := run.Call(test, "receive")
		receive.Link(sent)
		run.Return(receive, trace.Value{})
		return ""
	})
	r := run.Finish(0)

	ids, links := map[string]trace.SpanID{}, map[string][]trace.SpanID{}
	for line := range bytes.Lines(exported(t, r, export.JSONL)) {
		var span struct {
			ID    trace.SpanID
			Name  string
			Links *[]trace.SpanID
		}
		require.NoError(t, json.Unmarshal(line, &span))
		ids[span.Name] = span.ID
		if span.Links != nil {
			links[span.Name] = *span.Links
		}
	}
	assert.Equal(t, map[string][]trace.SpanID{"receive": {ids["RELEASE north"]}}, links)

	type context struct{ TraceID, SpanID string }
	type otlpSpan struct {
		context
		Name  string
		Links []context
	}
	var otlp struct {
		ResourceSpans []struct{ ScopeSpans []struct{ Spans []otlpSpan } }
	}
	require.NoError(t, json.Unmarshal(exported(t, r, export.OTLP), &otlp))
	spans := map[string]otlpSpan{}
	for _, span := range otlp.ResourceSpans[0].ScopeSpans[0].Spans {
		spans[span.Name] = span
	}
	assert.Equal(t, []context{spans["RELEASE north"].context}, spans["receive"].Links)
	assert.NotEqual(t, spans["RELEASE north"].TraceID, spans["receive"].TraceID)
}
