package compare

import (
	"cmp"
	"mime"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/rootline/rootline/trace"
)

// digestedKind is that of a value which stands for a part of a payload that was too large to keep. Its text is the digest, its
// More the size, and its one item what was shown of the part.
const digestedKind = trace.Elided + 1

var notRecorded = trace.Value{Kind: trace.Elided}

// payloadPart returns the fullest form that a span has of one part of its payload, such as a body: its digest, its whole value, or else the
// given preview, marked as cut if the part is incomplete.
func payloadPart(n trace.Node, part trace.Part, shown trace.Value) trace.Value {
	switch content := n.Content(part); {
	case content.Digest != "":
		return trace.Value{Kind: digestedKind, Text: string(content.Digest), More: content.Size, Items: []trace.Field{{Value: shown}}}
	case content.Value.Kind != trace.Absent:
		return content.Value
	case content.Incomplete && shown.Kind == trace.Absent:
		return notRecorded
	case content.Incomplete:
		shown.More = cmp.Or(shown.More, trace.Unknown)
	}
	return shown
}

// argumentsOf returns the binds of a statement or the arguments of a command, from all executions. name gives names to the values of
// one execution.
func argumentsOf(n trace.Node, name func([]trace.Field) []trace.Field) []trace.Field {
	shown := trace.Value{Kind: trace.List, Items: []trace.Field{{Value: trace.Value{Kind: trace.Record, Items: name(n.Args())}}}}
	if executions := n.Attribute(trace.Executions); executions.Kind != trace.Absent && executions.Int() != 1 {
		shown.More = trace.Unknown
	}
	rows := payloadPart(n, trace.ArgumentsPart, shown)
	if n.Content(trace.ArgumentsPart).Value.Kind != trace.Absent {
		rows.Items = slices.Clone(rows.Items)
		for i := range rows.Items {
			rows.Items[i].Value.Items = name(rows.Items[i].Value.Items)
		}
	}
	if rows.Kind == trace.List && len(rows.Items) == 1 && rows.More == 0 {
		return slices.Clip(rows.Items[0].Value.Items)
	}
	return []trace.Field{field("batch", rows)}
}

// Headers that say nothing of the program: they belong to the connection, repeat what is compared anyway, or trace and time the request.
var ignoredHeaders = strings.Fields(`accept-encoding connection content-length date keep-alive te transfer-encoding upgrade
	http2-settings traceparent tracestate baggage b3 x-b3-traceid x-b3-spanid x-b3-parentspanid sentry-trace x-amzn-trace-id
	age server-timing x-runtime x-response-time x-process-time`)

// A file's time and tag differ between two checkouts, so of these headers only the presence counts, or a "*" for any tag.
var validators = strings.Fields("etag last-modified if-none-match if-modified-since")

// headerName returns a header's name in lower case.
func headerName(header trace.Field) string { return strings.ToLower(strings.Trim(header.Name, `"`)) }

// repeatsHost reports whether a Host header only repeats the URL in a request's name. Either may leave out the default port.
func repeatsHost(name, host string) bool {
	_, rest, hasHost := strings.Cut(name, "://")
	named, _, _ := strings.Cut(rest, "/")
	hostname := func(authority string) string {
		return (&url.URL{Host: authority[strings.LastIndexByte(authority, '@')+1:]}).Hostname()
	}
	return !hasHost || strings.EqualFold(hostname(named), hostname(host))
}

// headersValue gives each header a distinct name in lower case, and splits a cookie that is set into its flags.
func headersValue(headers trace.Value) trace.Value {
	if headers.Kind != trace.Absent && headers.Kind != trace.Record && headers.Kind != trace.Map {
		return headers
	}
	all := trace.Value{Kind: trace.Record, More: headers.More}
	seen := map[string]int{}
	for _, header := range headers.Items {
		name, value := headerName(header), header.Value
		switch {
		case slices.Contains(ignoredHeaders, name):
			continue
		case name == trace.CookieFlags && len(all.Items) > 0:
			cookie := &all.Items[len(all.Items)-1].Value
			*cookie = trace.Value{Kind: trace.Record, Items: append([]trace.Field{field("cookie", *cookie)}, cookieFlags(value.Text)...)}
			continue
		case slices.Contains(validators, name) && value.Text != "*":
			value = trace.Value{Kind: trace.Symbol, Text: "set"}
		}
		seen[name]++
		if seen[name] > 1 {
			name += " " + strconv.Itoa(seen[name])
		}
		all.Items = append(all.Items, field(name, value))
	}
	return all
}

// cookieFlags parses what follows the first semicolon of a Set-Cookie header.
func cookieFlags(text string) (flags []trace.Field) {
	for flag := range strings.SplitSeq(text, ";") {
		name, value, hasValue := strings.Cut(strings.TrimSpace(flag), "=")
		if hasValue {
			flags = append(flags, field(strings.ToLower(name), trace.Text(value)))
		} else if name != "" {
			flags = append(flags, field(strings.ToLower(name), trace.Value{Kind: trace.Symbol, Text: "set"}))
		}
	}
	return flags
}

// httpMessageFields returns the headers and the body of a request or a response, without the random boundary of a multipart body.
func httpMessageFields(headers, body trace.Value) []trace.Field {
	headers = headersValue(headers)
	for i, header := range headers.Items {
		if header.Name != "content-type" {
			continue
		}
		// A type that is malformed has no boundary.
		if _, parameters, _ := mime.ParseMediaType(header.Value.Text); parameters["boundary"] != "" && body.Kind != digestedKind {
			headers.Items[i].Value.Text = strings.ReplaceAll(header.Value.Text, parameters["boundary"], "boundary")
			body.Text = strings.ReplaceAll(body.Text, parameters["boundary"], "boundary")
		}
	}
	if body.Kind == trace.Bytes {
		body.Kind = trace.String
	}
	if body.Kind == trace.String && body.Text == "" && body.More == 0 {
		body = trace.Value{}
	}
	return []trace.Field{field("body", body), field("headers", headers)}
}

// requestValues returns all that the program sent in a request.
func requestValues(n trace.Node) []trace.Field {
	address, inName, named := strings.Cut(n.Name(), "?")
	query := n.Arg(trace.Query)
	if named {
		query = trace.Text(inName)
	}
	headers := payloadPart(n, trace.RequestHeadersPart, trace.Lookup(n.Args(), trace.Headers))
	body := payloadPart(n, trace.RequestBodyPart, trace.Lookup(n.Args(), trace.Body))
	headers.Items = slices.DeleteFunc(slices.Clone(headers.Items), func(header trace.Field) bool {
		return headerName(header) == "host" && repeatsHost(address, header.Value.Text)
	})
	values := []trace.Field{field("url", trace.Text(address)), field("query", queryValue(query))}
	// A URL that is too long for the span's name comes as the statement.
	if whole := payloadPart(n, trace.StatementPart, trace.Value{}); whole.Kind != trace.Absent {
		values = append(values, field("whole url", whole))
	}
	return append(values, httpMessageFields(headers, body)...)
}

// queryValue splits a query string into its parameters, whose order does not count.
func queryValue(query trace.Value) trace.Value {
	if query.Kind != trace.Absent && query.Kind != trace.String {
		return query
	}
	parts := trace.Value{Kind: trace.Record, More: query.More}
	for part := range strings.SplitSeq(query.Text, "&") {
		if name, value, _ := strings.Cut(part, "="); name != "" {
			if plain, err := url.QueryUnescape(value); err == nil {
				value = plain
			}
			parts.Items = append(parts.Items, field(name, trace.Text(value)))
		}
	}
	return parts
}

// responseValues returns what the program answered, from whichever of a request's two ends recorded more. Either end may be the zero
// Node.
func responseValues(client, server trace.Node) []trace.Field {
	status, headers, body := notRecorded, notRecorded, notRecorded
	for _, n := range []trace.Node{server, client} {
		if !n.Valid() {
			continue
		}
		if n.ResultKind() != trace.Absent || n.HasError() && unreadable(status) {
			status = n.Result()
		}
		if seen := payloadPart(n, trace.ResponseHeadersPart, trace.Value{}); seen.Kind != trace.Absent && (isWhole(seen) || !isWhole(headers)) {
			headers = seen
		}
		// A client that has no body may not have read it. A server that has none, and has ended, sent none.
		seen := payloadPart(n, trace.ResponseBodyPart, n.Attribute(trace.ResponseBody))
		if !isWhole(body) && (seen.Kind != trace.Absent || n == server && n.Ending() != trace.Running && n.Ending() != trace.Unseen) {
			body = seen
		}
	}
	if status.Kind == trace.Absent {
		// The request ended in an error, and no response was sent.
		return []trace.Field{field("status", status)}
	}
	if !server.Valid() && unreadable(body) {
		// A test's request went to a server that is not recorded, and the test did not care for the body.
		body = trace.Value{}
	}
	return append([]trace.Field{field("status", status)}, httpMessageFields(headers, body)...)
}

// isWhole reports whether a value can be compared in full: it is readable and not cut short, or it has a digest.
func isWhole(v trace.Value) bool { return v.Kind == digestedKind || v.More == 0 && !unreadable(v) }
