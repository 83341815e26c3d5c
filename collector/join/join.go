// Package join finds the outgoing request that an incoming one is the other end of, with no header added to either.
package join

import (
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

const (
	// maxSockets bounds the connections whose requests are being counted.
	maxSockets = 1 << 16
	// maxAnswered bounds the outgoing requests that wait on after their end, for an arrival that another probe has yet to tell of.
	maxAnswered = 1 << 12
)

// Request is an outgoing request. The exported fields must not change once a [Table] has it.
type Request[Span any] struct {
	// Span is what [Table.Claim] returns for it.
	Span               Span
	Route, Traceparent string
	Start              time.Duration

	peer     string
	server   string
	keys     []key
	end      time.Duration
	hasEnded bool
}

// Table holds the outgoing requests that wait for their other ends. It is safe for concurrent use, and its zero value is empty.
type Table[Span any] struct {
	mu       sync.Mutex
	waiting  map[key][]*Request[Span]
	answered []*Request[Span]
	// sequences counts the requests at each end of each socket.
	sequences map[socketEnd]int64
}

// A key is something that both ends of a request know.
type key struct {
	// One of the first three is set. A server is an address that its container has published, and comes with a route.
	peer, traceparent, server string
	route                     string
}

// A socketEnd is the client's or the server's side of a socket, as the kind of span tells.
type socketEnd struct {
	event.Socket
	kind trace.Kind
}

// peerOf returns what both ends of a socket know it by. The client of a Unix socket has no name.
func peerOf(socket event.Socket) string {
	if strings.Contains(socket.Client, ":") {
		return socket.Client
	}
	return socket.Server
}

// TraceparentOf returns a request's W3C traceparent header, or "".
func TraceparentOf(e *event.Effect) string {
	for _, header := range trace.Lookup(e.Args, trace.Headers).Items {
		if strings.EqualFold(header.Name, trace.Traceparent) {
			return header.Value.Text
		}
	}
	return ""
}

// Describe counts a request at one end of its socket, and returns the attributes that say which request it is.
func (t *Table[Span]) Describe(socket event.Socket, kind trace.Kind) []trace.Field {
	if socket == (event.Socket{}) {
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.sequences == nil || len(t.sequences) >= maxSockets {
		t.sequences = map[socketEnd]int64{}
	}
	end := socketEnd{socket, kind}
	t.sequences[end]++
	return []trace.Field{
		{Name: trace.ClientAddress, Value: trace.Text(socket.Client)},
		{Name: trace.ServerAddress, Value: trace.Text(socket.Server)},
		{Name: trace.ConnectionSequence, Value: trace.Int(t.sequences[end])},
	}
}

// Expect has an outgoing request wait for its other end. A retry moves it to another socket. It reports whether the socket is new.
func (t *Table[Span]) Expect(out *Request[Span], socket event.Socket) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	peer := peerOf(socket)
	if peer == "" || peer == out.peer {
		return false
	}
	t.forget(out)
	out.peer, out.server = peer, socket.Server
	out.keys = []key{{peer: peer}, {server: socket.Server, route: out.Route}}
	if out.Traceparent != "" {
		out.keys = append(out.keys, key{traceparent: out.Traceparent})
	}
	if t.waiting == nil {
		t.waiting = map[key][]*Request[Span]{}
	}
	for _, k := range out.keys {
		t.waiting[k] = append(t.waiting[k], out)
	}
	return true
}

// underWay returns the outgoing requests with a key that had begun and not ended at some time.
func (t *Table[Span]) underWay(k key, at time.Duration) (found []*Request[Span]) {
	for _, out := range t.waiting[k] {
		if out.Start <= at && (!out.hasEnded || at <= out.end) {
			found = append(found, out)
		}
	}
	return found
}

// onSocketOf returns the outgoing requests that were under way on an incoming request's socket. The client's address does not tell by
// itself, as a host uses one port for connections to different servers at once.
func (t *Table[Span]) onSocketOf(in *event.Effect) []*Request[Span] {
	var exact, possible []*Request[Span]
	for _, out := range t.underWay(key{peer: peerOf(in.Socket)}, in.Time) {
		if out.server == in.Socket.Server {
			exact = append(exact, out)
		} else if mayBeOneServer(out.server, in.Socket.Server, out.Route == in.Route) {
			possible = append(possible, out)
		}
	}
	if exact != nil {
		return exact
	}
	return possible
}

// mayBeOneServer reports whether two different texts may be the server's end of one socket, as its client and its server see that.
func mayBeOneServer(dialled, served string, isSameRoute bool) bool {
	from, to := hostOf(dialled), hostOf(served)
	if from.IsValid() && to.IsValid() {
		// NAT changes the address, as for a Kubernetes service, but not the request. Loopback is taken to have none.
		return isSameRoute && (!from.IsLoopback() || !to.IsLoopback())
	}
	// A server may know only its name or the wildcard that it listens on, or nothing.
	return isSameRoute || portOf(dialled) == portOf(served)
}

// hostOf returns the IP address in "host:port", or the zero value if it has a name, a wildcard or nothing there.
func hostOf(address string) netip.Addr {
	parsed, err := netip.ParseAddrPort(address)
	if err != nil || parsed.Addr().IsUnspecified() {
		return netip.Addr{}
	}
	return parsed.Addr()
}

func portOf(address string) string { return address[strings.LastIndexByte(address, ':')+1:] }

// Claim returns the span of the outgoing request that an incoming one is the other end of, or the zero value. It takes that request out
// of the table.
func (t *Table[Span]) Claim(in *event.Effect, traceparent string) (sender Span) {
	t.mu.Lock()
	defer t.mu.Unlock()
	found := t.onSocketOf(in)
	// A proxy between the two has a socket of its own, and so has Docker at a published port.
	if found == nil && traceparent != "" {
		found = t.underWay(key{traceparent: traceparent}, in.Time)
	}
	for _, server := range in.Published {
		if alike := t.underWay(key{server: server, route: in.Route}, in.Time); found == nil && len(alike) == 1 {
			found = alike
		}
	}
	if found == nil {
		return sender
	}
	// Several wait only where requests share a socket, as under HTTP/2.
	out := found[max(slices.IndexFunc(found, func(out *Request[Span]) bool { return out.Route == in.Route }), 0)]
	t.forget(out)
	return out.Span
}

// forget takes an outgoing request out of the table, so that it can no longer be claimed.
func (t *Table[Span]) forget(out *Request[Span]) {
	for _, k := range out.keys {
		switch waiting := t.waiting[k]; {
		case len(waiting) == 1:
			delete(t.waiting, k)
		case waiting[0] == out:
			waiting[0], t.waiting[k] = nil, waiting[1:]
		default:
			t.waiting[k] = slices.DeleteFunc(waiting, func(other *Request[Span]) bool { return other == out })
		}
	}
	out.keys = nil
}

// End notes a request's end. One that has not been claimed waits a little longer.
func (t *Table[Span]) End(out *Request[Span], at time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	out.end, out.hasEnded = at, true
	if out.keys == nil {
		return
	}
	t.answered = append(t.answered, out)
	if len(t.answered) > maxAnswered {
		t.forget(t.answered[0])
		t.answered[0], t.answered = nil, t.answered[1:]
	}
}
