package golang

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rootline/rootline/bpf"
	"github.com/rootline/rootline/internal/project"
	"github.com/rootline/rootline/probes/golang/weave"
	"github.com/rootline/rootline/symbolize/gobin"
	"github.com/rootline/rootline/symbolize/gotype"
	"github.com/rootline/rootline/trace"
)

// A library that has effects and no hooks is found by its use of the network. From inside, the probe reports the stack of the first
// write to each socket. Uprobes take the stack at which a connection is dialled or accepted.

// A senderFrame is one function on the stack of a goroutine that uses the network.
type senderFrame struct {
	symbol     string
	inTestFile bool
}

// recordedSenders has the starts of the symbols beneath which the network is used for a recorded effect, or for none of the program's.
var recordedSenders = []string{
	"database/sql.", pgxPackage + ".", pgxPackage + "/",
	"net/http.persistConnWriter.", "net/http.(*persistConn).", "net/http.(*Transport).", "net/http.(*Server).Serve",
	"net/http.checkConnErrorWriter.", "net/http.(*conn).", "net/http.(*http2", "net/http.http2", "net/http/internal/http2.",
	"net.(*Resolver).",
	// Drivers cancel a statement from a goroutine of their own.
	"github.com/lib/pq.(*conn).cancel", "github.com/jackc/pgconn.(*PgConn).CancelRequest", "github.com/jackc/pgconn.(*PgConn).asyncClose",
	"github.com/testcontainers/testcontainers-go.",
}

// wovenSenders are recorded from inside only. gRPC uses the Framer of the same package.
var wovenSenders = []string{
	"golang.org/x/net/http2.(*Transport).", "golang.org/x/net/http2.(*ClientConn).", "golang.org/x/net/http2.(*clientStream).",
	"golang.org/x/net/http2.(*clientConnReadLoop).", "golang.org/x/net/http2.(*serverConn).", "golang.org/x/net/http2/h2c.",
}

// knownSenders are named even where the program's own dialer or connection comes between them and the socket. Any other package of
// the standard library only passes on its caller's bytes.
var knownSenders = []string{
	"net/smtp", "net/rpc", "net/http/fcgi", "log/syslog", "google.golang.org/grpc", "github.com/redis", "github.com/go-redis",
	"github.com/gomodule/redigo", "go.mongodb.org", "github.com/segmentio/kafka-go", "github.com/IBM/sarama", "github.com/twmb/franz-go",
	"github.com/rabbitmq", "github.com/nats-io", "github.com/valyala/fasthttp", "github.com/jackc/pgx/v4",
	"golang.org/x/net/http2",
}

// callsProgram reports whether a function hands control to the program's code, so that its callers say nothing about a socket.
func callsProgram(symbol string) bool {
	return strings.HasSuffix(symbol, ".ServeHTTP") || strings.HasSuffix(symbol, "serverConn).runHandler") || symbol == "net/http.send"
}

func hasAnyPrefix(symbol string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(symbol, prefix) })
}

// unrecordedSender returns the package that uses the network on a stack, or "" if that use is recorded or is a test's own.
func unrecordedSender(stack []senderFrame, woven bool) string {
	const pgconn = pgxPackage + "/pgconn"
	// The hooks in pgconn report only the method and its caller.
	if len(stack) == 2 && strings.HasPrefix(stack[0].symbol, pgconn+".") && !strings.HasPrefix(stack[1].symbol, pgxPackage) {
		return pgconn
	}
	var known, nearest string
	byTest := false
	for _, frame := range stack {
		if callsProgram(frame.symbol) {
			break
		}
		if hasAnyPrefix(frame.symbol, recordedSenders) || woven && hasAnyPrefix(frame.symbol, wovenSenders) {
			return ""
		}
		pkg := gobin.ParseName(frame.symbol).Package
		switch {
		case known == "" && slices.ContainsFunc(knownSenders, func(root string) bool { return project.Within(pkg, root) }):
			known = pkg
		case nearest == "" && pkg != "" && !gobin.Standard(pkg):
			nearest, byTest = pkg, frame.inTestFile
		}
	}
	if known == "" && byTest {
		return ""
	}
	public, _, _ := strings.Cut(cmp.Or(known, nearest)+"/", "/internal/")
	return strings.TrimSuffix(public, "/")
}

// senderNote returns the note that a package's network traffic is not recorded.
func senderNote(pkg string) trace.Note {
	return trace.Note{Kind: trace.Unrecorded, Package: pkg, Text: "what " + pkg + " sends over the network is not recorded"}
}

// finishNote turns a stack that the probe inside has reported into a note, if it calls for one.
func finishNote(note trace.Note) (trace.Note, bool) {
	if note.Kind != weave.SenderNote {
		return note, true
	}
	var stack []senderFrame
	for line := range strings.Lines(note.Text) {
		symbol, inTestFile := strings.CutPrefix(strings.TrimSpace(line), weave.TestMark)
		stack = append(stack, senderFrame{symbol, inTestFile})
	}
	pkg := unrecordedSender(stack, true)
	return senderNote(pkg), pkg != ""
}

var senderHooks = []hook{
	{
		symbols:    []string{"net.(*sysDialer).dialParallel", "net.DialTCP", "net.DialUDP", "net.DialUnix"},
		entryFlags: bpf.SiteBacktrace, enter: func(h *hit, _ trace.Value) { h.noteSender() },
	},
	{
		symbols: []string{"net.(*netFD).accept"}, exitFlags: bpf.SiteBacktrace, results: []hookValue{value("socket", 0, gotype.Word)},
		leave: func(h *hit, results trace.Value) {
			if address(results.At("socket")) != 0 {
				h.noteSender()
			}
		},
	},
	{symbols: []string{"net/http/httptest.(*ResponseRecorder).WriteHeader"}, enter: func(h *hit, _ trace.Value) {
		h.process.probe.note(trace.Note{
			Kind: trace.Unrecorded, Package: "net/http/httptest",
			Text: "responses written to an httptest.ResponseRecorder are not recorded through uprobes",
		})
	}},
}

// noteSender adds a note if the hit's stack shows a package whose network traffic is not recorded.
func (h *hit) noteSender() {
	var stack []senderFrame
	for _, frame := range h.stack() {
		stack = append(stack, senderFrame{frame.Function, isTestFile(frame.File)})
	}
	if pkg := unrecordedSender(stack, false); pkg != "" {
		h.process.probe.note(senderNote(pkg))
	}
}
