package collector_test

import (
	"bytes"
	"compress/gzip"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/rootline/rootline/collector"
	"github.com/rootline/rootline/internal/scripted"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

// effectWith records one effect under a key, and returns its span.
func effectWith(t *testing.T, key string, e event.Effect, tell func(event.Span)) *trace.Span {
	run := scripted.Start(t, 0)
	run.Collector.Payloads(200, collector.NewDigester([]byte(key)))
	span := run.Process.Root().Effect(e)
	tell(span)
	run.Return(span, trace.Int(200))
	r := run.Finish(0)
	return treeOf(t, r, r.Scenarios[len(r.Scenarios)-1].ID).At(0).Span()
}

func piece(part trace.Part, end event.PieceEnd, name, text string) event.Piece {
	return event.Piece{Part: part, End: end, Kind: trace.String, Name: name, Bytes: []byte(text)}
}

func TestEveryRowOfABatchIsKeptAndMasked(t *testing.T) {
	insert := event.Effect{Kind: trace.SQL, Name: "INSERT INTO users (name, password) VALUES (?, ?)"}
	span := effectWith(t, "key", insert, func(s event.Span) {
		for _, name := range []string{"ann", "bob"} {
			s.Payload(piece(trace.ArgumentsPart, event.Continues, "", name[:1]))
			s.Payload(piece(trace.ArgumentsPart, event.EndsValue, "", name[1:]))
			s.Payload(piece(trace.ArgumentsPart, event.EndsRow, "", "made-up-"+name))
		}
		s.Payload(event.Piece{Part: trace.ArgumentsPart, End: event.EndsPart})
	})
	assert.Len(t, span.Payload, 1)
	assert.Regexp(t, `^\[\{1: "ann", 2: <secret-\w+>\}, \{1: "bob", 2: <secret-\w+>\}\]$`, span.Content(trace.ArgumentsPart).Value.String())
}

func TestALargePartHasADigestOfAllItsBytes(t *testing.T) {
	digest := func(key string, pieces ...string) trace.Digest {
		content := effectWith(t, key, event.Effect{Kind: trace.HTTPOut, Name: "POST /"}, func(s event.Span) {
			for _, text := range pieces {
				s.Payload(piece(trace.RequestBodyPart, event.Continues, "", text))
			}
			s.Payload(event.Piece{Part: trace.RequestBodyPart, End: event.EndsPart})
		}).Content(trace.RequestBodyPart)
		assert.Equal(t, trace.Content{Digest: content.Digest, Size: len(strings.Join(pieces, ""))}, content)
		return content.Digest
	}
	long := strings.Repeat("x", 150)
	whole := digest("key", long+long+"a")
	assert.Equal(t, whole, digest("key", long, long, "a"), "how a probe cuts the part does not count")
	for _, other := range []trace.Digest{digest("key", long, long, "b"), digest("key", "a", long, long)} {
		assert.NotEqual(t, whole, other)
		assert.True(t, whole.Comparable(other))
	}
	assert.False(t, whole.Comparable(digest("other key", long+long+"a")))
}

func TestAPartThatDoesNotEndIsIncomplete(t *testing.T) {
	for _, end := range []event.PieceEnd{event.Continues, event.Unreadable} {
		span := effectWith(t, "key", event.Effect{Kind: trace.HTTPOut, Name: "POST /"}, func(s event.Span) {
			s.Payload(piece(trace.RequestBodyPart, end, "", "the start"))
		})
		assert.Equal(t, trace.Content{Incomplete: true}, span.Content(trace.RequestBodyPart))
	}
}

func TestACookieIsMaskedAndItsFlagsAreNot(t *testing.T) {
	span := effectWith(t, "key", event.Effect{Kind: trace.HTTPIn, Name: "POST /login"}, func(s event.Span) {
		s.Payload(piece(trace.ResponseHeadersPart, event.EndsValue, "Location", "/home"))
		s.Payload(piece(trace.ResponseHeadersPart, event.EndsPart, "set-cookie", "sid=made-up-4711; HttpOnly; Secure"))
	})
	assert.Regexp(t, `^\{Location: "/home", set-cookie: .*<secret-\w+>"?, \(flags\): "HttpOnly; Secure"\}$`,
		span.Content(trace.ResponseHeadersPart).Value.String())
}

func TestABodyIsReadInItsDeclaredEncoding(t *testing.T) {
	const text = `{"town":"Köln","password":"made-up-4711"}`
	must := func(encoded string, err error) string {
		require.NoError(t, err)
		return encoded
	}
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	_, err := zipper.Write([]byte(text))
	require.NoError(t, err)
	require.NoError(t, zipper.Close())
	const read, refused = `^\{town: "Köln", password: <secret-\w+>\}$`, `^<unreadable: in the unknown charset UTF-32>$`
	for _, c := range []struct{ header, value, body, want string }{
		{"Content-Type", "application/json", text, read},
		{"Content-Type", "application/json; charset=ISO-8859-1", must(charmap.ISO8859_1.NewEncoder().String(text)), read},
		{"content-type", `text/json;charset="utf-16le"`, must(unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String(text)), read},
		{"Content-Type", "text/json; charset=UTF-16", must(unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text)), read},
		{"Content-Type", "text/json; charset=utf8mb4", text, read},
		{"Content-Type", "text/json; charset=UTF-32", "\x00\x00\x00{\x00\x00\x00}", refused},
		{"Content-Type", "text/json", must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)), read},
		{"Content-Encoding", "gzip", zipped.String(), read},
		{"Content-Encoding", "compress", "\x1f\x9d\x90{D", `^<unreadable: in an unknown content coding>$`},
	} {
		body := trace.Value{Kind: trace.Bytes, Text: c.body}
		headers := trace.Value{Kind: trace.Record, Items: []trace.Field{{Name: c.header, Value: trace.Text(c.value)}}}
		request := event.Effect{Kind: trace.HTTPOut, Name: "POST /", Args: []trace.Field{{Name: trace.Headers, Value: headers}}}
		span := effectWith(t, "key", request, func(s event.Span) {
			s.Payload(piece(trace.ResponseHeadersPart, event.EndsPart, c.header, c.value))
			s.Amend(event.Amendment{RequestBody: body, ResponseBody: body})
			s.Payload(event.Piece{Part: trace.ResponseBodyPart, End: event.EndsPart, Kind: trace.Bytes, Bytes: []byte(c.body)})
		})
		assert.Regexp(t, c.want, trace.Lookup(span.Args, trace.Body).String(), c.value)
		assert.Regexp(t, c.want, span.Attribute(trace.ResponseBody).String(), c.value)
		if content := span.Content(trace.ResponseBodyPart); c.want == read {
			assert.Regexp(t, read, content.Value.String(), c.value)
		} else {
			assert.NotEmpty(t, content.Digest, c.value)
			assert.Equal(t, trace.Content{Digest: content.Digest, Size: len(c.body)}, content, c.value)
		}
	}
}

func TestARequestWithNoStatusHasNotPassed(t *testing.T) {
	run := scripted.Start(t, 0)
	run.Return(run.Effect(run.Process.Root(), trace.HTTPIn, "GET /"), trace.Value{})
	assert.Equal(t, trace.Undetermined, run.Finish(0).Scenarios[1].Outcome)
}

func TestASettingThatIsReadByItsNameIsMasked(t *testing.T) {
	for name, want := range map[string]string{"smtp_password": `<secret-\w+>`, "smtp_host": `"sesame"`} {
		for _, query := range []event.Effect{
			{Kind: trace.SQL, Name: "SELECT value FROM settings WHERE name = '" + name + "'"},
			{Kind: trace.SQL, Name: "SELECT value FROM settings WHERE name = ?", Args: []trace.Field{{Name: "1", Value: trace.Text(name)}}},
		} {
			run := scripted.Start(t, 0)
			span := run.Process.Root().Effect(query)
			run.Return(span, trace.Value{})
			row := trace.Value{Kind: trace.Record, Items: []trace.Field{{Name: "value", Value: trace.Text("sesame")}}}
			span.Amend(event.Amendment{Result: trace.Value{Kind: trace.List, Items: []trace.Field{{Value: row}}}})
			r := run.Finish(0)
			assert.Regexp(t, want, treeOf(t, r, r.Scenarios[0].ID).At(0).Result().String(), query.Name)
		}
	}
}
