package export

import (
	"bytes"
	"compress/gzip"
	"io"
	"regexp"

	"github.com/tidwall/gjson"
)

// maxHeader bounds what is read to recognise an export. A header has the command line, and a line of jsonl a span's values.
const maxHeader = 16 << 20

// The starts of the exports, as every version of Rootline has written them.
const (
	jsonlStart    = `^\{"id":\d+,"parent":(null|\d+),"scenario":"`
	appMapStart   = `^\{"version":"[\d.]+","metadata":\{"client":\{"name":"rootline",`
	perfettoStart = `^\{"displayTimeUnit":"ns","otherData":\{"command":"([^"\\]|\\.)*","start":"[^"]+"\}\n,"traceEvents":\[`
	otlpStart     = `^\{"resourceSpans":\[(\]\}\n$|\{"resource":\{"attributes":\[)`
	otlpMark      = `{"key":"telemetry.sdk.name","value":{"stringValue":"rootline"}}`
	// pprofStart matches the first strings of the table, with the sample types between them.
	pprofStart = `(?s)^2\x002\x05calls2\x05count.{0,16}2\x04wall2\x0bnanoseconds.{0,16}2\x08rootline`
)

// Recognize returns the name of the format in which this package wrote a file, or "" for any other file, even one of the same format.
func Recognize(file *io.SectionReader) string {
	// What cannot be read matches nothing.
	header, _ := io.ReadAll(io.LimitReader(file, maxHeader))
	starts := func(pattern string) bool { return regexp.MustCompile(pattern).Match(header) }
	switch {
	case starts(jsonlStart):
		line, _, _ := bytes.Cut(header, []byte("\n"))
		if gjson.GetBytes(line, "scenario_id").Exists() && gjson.GetBytes(line, "start_ns").Exists() {
			return "jsonl"
		}
	case starts(appMapStart):
		return "appmap"
	case starts(perfettoStart):
		return "perfetto"
	case starts(otlpStart):
		if first := gjson.GetBytes(header, "resourceSpans.0.resource"); !first.Exists() || bytes.Contains([]byte(first.Raw), []byte(otlpMark)) {
			return "otlp"
		}
	}
	if unpacked, err := gzip.NewReader(bytes.NewReader(header)); err == nil {
		header, _ = io.ReadAll(io.LimitReader(unpacked, 256))
		if starts(pprofStart) {
			return "pprof"
		}
	}
	return ""
}
