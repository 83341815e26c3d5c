package http

import (
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"

	"github.com/rootline/rootline/trace"
)

const (
	// A compressed body is read to mostInflation times its size, but to at least leastInflated and at most mostInflated bytes.
	mostInflation = 32
	leastInflated = 1 << 12
	mostInflated  = 1 << 21
	// mostCodings bounds the content codings of one body that are undone.
	mostCodings = 3
	// zstdWindow is the largest window that HTTP allows a sender of zstd.
	zstdWindow = 8 << 20

	gzipSignature, zstdSignature = "\x1f\x8b\x08", "\x28\xb5\x2f\xfd"
)

// noCodings are the values of Content-Encoding that leave a body as it is. Some servers put the charset there.
var noCodings = []string{"", "identity", "none", "utf-8", "utf8"}

// decompressors has, for each content coding that can be undone, a function that opens a body in it.
var decompressors = map[string]func(body string) (io.ReadCloser, error){
	"gzip": func(body string) (io.ReadCloser, error) { return gzip.NewReader(strings.NewReader(body)) },
	"deflate": func(body string) (io.ReadCloser, error) {
		if reader, err := zlib.NewReader(strings.NewReader(body)); err == nil {
			return reader, nil
		}
		// Some servers leave out the zlib header.
		return flate.NewReader(strings.NewReader(body)), nil
	},
	"br": func(body string) (io.ReadCloser, error) {
		return io.NopCloser(brotli.NewReader(strings.NewReader(body))), nil
	},
	"zstd": func(body string) (io.ReadCloser, error) {
		reader, err := zstd.NewReader(strings.NewReader(body), zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(zstdWindow))
		if err != nil {
			return nil, err
		}
		return reader.IOReadCloser(), nil
	},
}

func unreadable(reason string) trace.Value { return trace.Value{Kind: trace.Unreadable, Text: reason} }

// decompress undoes a body's content codings. It returns an unreadable value in place of a body that would stay compressed.
func (f *BodyFormat) decompress(body trace.Value) trace.Value {
	if body.Text == "" {
		return body
	}
	if len(f.codings) > mostCodings {
		return unreadable("in too many content codings")
	}
	limit := min(max(mostInflation*len(body.Text), leastInflated), mostInflated)
	for _, coding := range slices.Backward(f.codings) {
		if body = f.undo(coding, body, limit); body.Kind == trace.Unreadable {
			return body
		}
	}
	switch {
	case strings.HasPrefix(body.Text, gzipSignature), strings.HasPrefix(body.Text, zstdSignature):
		return unreadable("compressed, with no content coding declared")
	case f.headersLost && !f.isText(body.Text):
		return unreadable("binary, with headers that could not be read")
	}
	return body
}

// undo decodes one content coding up to a limit, and marks the body as cut if it could not read it all. It leaves a text alone that the
// client has decoded already.
func (f *BodyFormat) undo(coding string, body trace.Value, limit int) trace.Value {
	open := decompressors[coding]
	if open == nil {
		// The name is recorded unmasked, and a header may hold anything.
		return unreadable("in an unknown content coding")
	}
	var decoded []byte
	reader, err := open(body.Text)
	if err == nil {
		defer reader.Close()
		decoded, err = io.ReadAll(io.LimitReader(reader, int64(limit)))
	}
	isWhole := err == nil && len(decoded) < limit
	switch {
	case isWhole && len(decoded) > 0:
	// Deflate and Brotli have no signature, so the start of a text may decode to something.
	case f.isText(body.Text):
		return body
	case len(decoded) == 0 && !isWhole:
		return unreadable("in " + coding + ", and cut short or damaged")
	}
	body.Text = string(decoded)
	if !isWhole || body.More != 0 {
		body.More = trace.Unknown
	}
	return body
}

// isText reports whether some bytes read as text, which compressed data does not. They may end within a character.
func (f *BodyFormat) isText(data string) bool {
	isUTF8 := f.charset == "" || strings.EqualFold(f.charset, "utf-8")
	for at, r := range data {
		isInvalid := r == utf8.RuneError && !strings.HasPrefix(data[at:], "\ufffd") && utf8.FullRuneInString(data[at:])
		if r < ' ' && r != '\t' && r != '\n' && r != '\r' || isInvalid && isUTF8 {
			return false
		}
	}
	return true
}
