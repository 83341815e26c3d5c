package rootline.hooks;

import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.LinkedHashMap;
import java.util.Map;
import rootline.calls.ThreadState;
import rootline.wire.Anchor;
import rootline.wire.Encoded;
import rootline.wire.Flattened;
import rootline.wire.Format;
import rootline.wire.Records;
import rootline.wire.Throttle;

/**
 * One HTTP request and its response, incoming or outgoing. Several threads may work on it, and its monitor guards its
 * headers and its bodies.
 */
class Exchange {
    Anchor span;
    /** The local port of the socket that the exchange was last seen on. */
    int port;
    /** What the thread was sending before, as when one request fetches a token for another. */
    Exchange outer;

    /** The request's headers as the program gave or got them. They are added before the request is begun. */
    final Headers requestHeaders = new Headers();

    final Body request;
    /** The response's body. A client gets a new body for each response, as it follows redirects and retries. */
    volatile Body response;

    /** True if the request is left out, so that nothing but its end is sent. */
    private boolean leftOut;

    private boolean headersShownWhole;
    private volatile boolean finished;
    /** The headers that a client has put on the wire, in any of its attempts, or null. */
    private Headers headersOnWire;
    /** The headers of the latest response that a client has got, or null. */
    private Headers responseHeaders;

    Exchange(boolean isIncoming) {
        request = new Body(this, Format.PART_REQUEST_BODY, isIncoming);
        response = new Body(this, Format.PART_RESPONSE_BODY, !isIncoming);
    }

    /**
     * Encodes the request's headers and query as the span's arguments, and notes whether those show every header whole.
     */
    private Encoded encodeArguments(ThreadState threadState, String query) {
        Map<String, Object> arguments = new LinkedHashMap<>();
        Map<String, String> headers = requestHeaders.byName();
        if (!headers.isEmpty()) {
            arguments.put("headers", headers);
        }
        if (query != null && !query.isEmpty()) {
            arguments.put("query", query);
        }
        Encoded shown = threadState.values.named(arguments);
        headersShownWhole =
                headers.size() == requestHeaders.size() && !requestHeaders.lacksLines() && Flattened.isWhole(shown);
        return shown;
    }

    /** Begins the span of an incoming request, which is a scenario of its own. */
    void serve(ThreadState threadState, String name, String query, String client, String server) {
        Encoded arguments = encodeArguments(threadState, query);
        span = Anchor.forRequest(threadState.parent());
        Records.begin(Format.SERVE, span, threadState.parent(), name, arguments, client, server);
        request.expect(requestHeaders.contentLength());
        sendHeadersUnlessShown();
    }

    private void sendHeadersUnlessShown() {
        if (!headersShownWhole && !leftOut) {
            requestHeaders.end(span, Format.PART_REQUEST_HEADERS);
        }
    }

    /** Begins an incoming request as left out if the collector asks for that, and returns whether it does. */
    boolean skip(String name) {
        if (!Throttle.skipsRequests()) {
            return false;
        }
        span = Anchor.forRequest(null);
        span.skipped = true;
        leftOut = true;
        Records.begin(Format.SKIP, span, name);
        return true;
    }

    boolean isLeftOut() {
        return leftOut;
    }

    /** Begins the span of an outgoing request. */
    void send(ThreadState threadState, String method, String url) {
        String[] parts = url.split("#", 2)[0].split("\\?", 2);
        int path = parts[0].indexOf('/', parts[0].indexOf("//") + 2);
        String route = method + " " + (path < 0 ? "/" : parts[0].substring(path));
        Encoded arguments = encodeArguments(threadState, parts.length > 1 ? parts[1] : null);
        span = new Anchor(threadState.parent());
        Records.begin(
                Format.EFFECT,
                span,
                threadState.parent(),
                threadState.line(),
                "http_out",
                method + " " + parts[0],
                route,
                arguments);
    }

    /** Formats a socket's address as host:port, or returns "" if it has no IP address. */
    static String address(SocketAddress end) {
        InetSocketAddress inet = end instanceof InetSocketAddress ? (InetSocketAddress) end : null;
        return inet == null || inet.getAddress() == null
                ? ""
                : address(inet.getAddress().getHostAddress(), inet.getPort());
    }

    /** Formats host:port, with brackets around an IPv6 address. */
    static String address(Object host, Object port) {
        return (String.valueOf(host).contains(":") ? "[" + host + "]" : host) + ":" + port;
    }

    /** Records the two ends of the connection that carries an outgoing request. */
    void connect(SocketAddress client, SocketAddress server) {
        Records.send(Format.CONNECT, span, address(client), address(server));
    }

    /**
     * Records the headers that a client writes. The client adds some of its own, and its interceptors and its cookie
     * jar may add any.
     */
    synchronized void writes(Headers headers) {
        if (headersOnWire == null) {
            headersOnWire = new Headers();
        }
        headersOnWire.addNew(headers);
        headersOnWire.send(span, Format.PART_REQUEST_HEADERS);
    }

    /**
     * Falls back on the array that holds a request's body, if the client was not seen to write any. Without such an
     * array the body is unreadable, unless the request failed and so never had it sent.
     */
    synchronized void takeUnwrittenBody(Object content, int offset, int length, Throwable error) {
        if (request.isEmpty() && !request.setWhole(content, offset, length) && error == null) {
            request.endUnreadable();
        }
    }

    /** Takes the headers of a response that a client has got, and returns its body. Both wait for {@link #acceptResponse}. */
    synchronized Body receives(Headers headers) {
        response.discard();
        response = new Body(this, Format.PART_RESPONSE_BODY, true);
        response.expect(headers.contentLength());
        response.withhold();
        responseHeaders = headers;
        return response;
    }

    synchronized boolean hasResponse() {
        return responseHeaders != null;
    }

    /**
     * Sends the headers and releases the body of the latest response, which is the one that the client hands to the
     * program.
     */
    synchronized void acceptResponse() {
        if (responseHeaders != null) {
            responseHeaders.end(span, Format.PART_RESPONSE_HEADERS);
            response.release();
        }
    }

    /** Is called before any of the response's body is sent, which the collector cannot decode without its Content-Type. */
    void beforeResponseBody() {}

    boolean isFinished() {
        return finished;
    }

    /** Ends the exchange's span. The status is not positive if none was seen. The response's body may go on. */
    synchronized void finish(ThreadState threadState, int status, Throwable error) {
        if (finished) {
            return;
        }
        finished = true;
        span.skipped = false;
        request.cutShort();
        if (headersOnWire != null) {
            headersOnWire.end(span, Format.PART_REQUEST_HEADERS);
        } else {
            sendHeadersUnlessShown();
        }
        if (status > 0) {
            acceptResponse();
        }
        Records.send(
                Format.FINISH,
                span,
                status > 0 ? threadState.values.encode(status) : null,
                threadState.thrown(error),
                null);
    }
}
