package http

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/trace"
)

const login = `{"user":"Zoë","password":"made-up-4711"}`

// headerOf has the Content-Encoding of each format that compress writes.
var headerOf = map[string]string{"gzip": "X-GZip", "zlib": "deflate", "flate": "deflate", "brotli": "br", "zstd": "zstd"}

func compress(t *testing.T, format, text string) string {
	var packed bytes.Buffer
	var writer io.WriteCloser
	var err error
	switch format {
	case "gzip":
		writer = gzip.NewWriter(&packed)
	case "zlib":
		writer = zlib.NewWriter(&packed)
	case "flate":
		writer, err = flate.NewWriter(&packed, flate.BestSpeed)
	case "brotli":
		writer = brotli.NewWriterLevel(&packed, 2)
	case "zstd":
		writer, err = zstd.NewWriter(&packed)
	}
	require.NoError(t, err)
	_, err = io.WriteString(writer, text)
	require.NoError(t, err)
	require.NoError(t, writer.Close())
	return packed.String()
}

func bytesOf(text string) trace.Value { return trace.Value{Kind: trace.Bytes, Text: text} }

func decode(body trace.Value, codings ...string) trace.Value {
	var format BodyFormat
	for _, coding := range codings {
		format.NoteHeader("content-encoding", coding)
	}
	return format.Decode(body)
}

func TestEachContentCodingIsUndone(t *testing.T) {
	for format, header := range headerOf {
		assert.Equal(t, bytesOf(login), decode(bytesOf(compress(t, format, login)), header, header), format)
		for _, text := range []string{login, "<html><body>hello</body></html>", "80 items", "3", ";", "ok"} {
			assert.Equal(t, bytesOf(text), decode(bytesOf(text), header), "the client has undone %s", format)
		}
	}
	twice := bytesOf(compress(t, "brotli", compress(t, "gzip", login)))
	assert.Equal(t, bytesOf(login), decode(twice, "gzip, br"))
	assert.Equal(t, bytesOf(login), decode(twice, "gzip", "identity", "br"))
}

func TestDecodingIsBounded(t *testing.T) {
	for format, header := range headerOf {
		packed := compress(t, format, strings.Repeat("a", 1<<20))
		body := decode(bytesOf(packed), header)
		assert.Equal(t, max(mostInflation*len(packed), leastInflated), len(body.Text), format)
		assert.Equal(t, trace.Unknown, body.More, format)
	}
}

func TestACutBodyIsNeverKeptCompressed(t *testing.T) {
	var text strings.Builder
	for i := range 200 {
		fmt.Fprintf(&text, "%d,%s\n", i*i, login)
	}
	for format, header := range headerOf {
		packed := compress(t, format, text.String())
		body := decode(trace.Value{Kind: trace.Bytes, Text: packed[:len(packed)/2], More: len(packed) / 2}, header)
		if body.Kind != trace.Unreadable {
			assert.True(t, strings.HasPrefix(text.String(), body.Text), format)
			assert.Equal(t, trace.Unknown, body.More, format)
		}
	}
}

func TestABodyThatCannotBeDecodedIsLeftOut(t *testing.T) {
	zipped := compress(t, "gzip", login)
	var lost BodyFormat
	lost.NoteLostHeaders()
	for name, body := range map[string]trace.Value{
		"an unknown coding": decode(bytesOf("cGFzc3dvcmQ9YWJj"), "base64"),
		"another coding":    decode(bytesOf(compress(t, "zlib", login)), "gzip"),
		"no coding":         decode(bytesOf(zipped)),
		"one coding twice":  decode(bytesOf(compress(t, "gzip", zipped)), "gzip, gzip"),
		"lost headers":      lost.Decode(bytesOf(compress(t, "brotli", login))),
	} {
		assert.Equal(t, trace.Unreadable, body.Kind, name)
	}
	assert.Equal(t, bytesOf(login), lost.Decode(bytesOf(login)))
	assert.Equal(t, bytesOf("\x89PNG\x00"), decode(bytesOf("\x89PNG\x00")))
}
