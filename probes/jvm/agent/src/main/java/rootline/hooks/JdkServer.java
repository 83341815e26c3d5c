package rootline.hooks;

import java.net.SocketAddress;
import java.net.URI;
import rootline.calls.ThreadState;
import rootline.memory.Reflection;
import rootline.memory.WeakIdentityMap;
import rootline.wire.Format;

/**
 * Records the incoming requests of com.sun.net.httpserver. A handler may return first, and leave the response to
 * another thread.
 */
final class JdkServer extends Hook {
    /** By the server's ExchangeImpl. */
    private final WeakIdentityMap<Served> exchanges = new WeakIdentityMap<>();

    /**
     * An incoming request. Its span ends once the handler has returned, and the response has begun or the exchange is
     * closed.
     */
    private static final class Served extends Exchange {
        /** Is 0 until the response's headers are sent. */
        private int status;

        private boolean handlerReturned;
        private boolean closed;

        Served() {
            super(true);
        }

        /**
         * Records the response's status and headers from sendResponseHeaders, where a length of 0 is unknown and -1 is
         * no body.
         */
        synchronized void respond(ThreadState threadState, int code, long length, Headers headers) {
            if (status != 0) {
                return;
            }
            status = code;
            headers.end(span, Format.PART_RESPONSE_HEADERS);
            response.expect(length > 0 ? length : -1);
            if (length < 0) {
                response.end();
            }
            finishIfDone(threadState);
        }

        synchronized void close(ThreadState threadState) {
            closed = true;
            response.end();
            finishIfDone(threadState);
        }

        synchronized void endHandler(ThreadState threadState, Throwable error) {
            handlerReturned = true;
            if (error != null) {
                // The server drops the connection.
                response.end();
                finish(threadState, status, error);
            }
            finishIfDone(threadState);
        }

        private void finishIfDone(ThreadState threadState) {
            if (handlerReturned && (status != 0 || closed) && !isFinished()) {
                response.leaveOpen();
                finish(threadState, status, null);
            }
        }
    }

    void watch() {
        HookPoints.add(this, "com/sun/net/httpserver/", "Filter$Chain", "doFilter");
        HookPoints.add(this, "sun/net/httpserver/", "ExchangeImpl", "sendResponseHeaders close()");
    }

    @Override
    boolean before(Invocation invocation) {
        if (invocation.method.equals("doFilter")) {
            return begin(invocation);
        }
        Served exchange = exchanges.get(invocation.self);
        if (exchange != null && invocation.method.equals("close")) {
            exchange.close(invocation.threadState);
        } else if (exchange != null) {
            Headers headers = new Headers().addAll(Reflection.field(invocation.self, "rspHdrs", "map"));
            int code = (Integer) invocation.arguments[0];
            boolean hasBody = code != 204
                    && code != 304
                    && !Reflection.text(invocation.self, "method").equals("HEAD");
            exchange.respond(invocation.threadState, code, hasBody ? (Long) invocation.arguments[1] : -1, headers);
        }
        return false;
    }

    /**
     * Begins a request's span at the outermost filter. Returns false at an inner filter, or if the request is not the
     * server's own.
     */
    private boolean begin(Invocation invocation) {
        Object request = invocation.arguments[0];
        Object impl = Reflection.field(request, "impl");
        if (invocation.hookState.serving != null || impl == null) {
            return false;
        }
        Served exchange = new Served();
        URI uri = (URI) Reflection.call(request, "getRequestURI");
        String name = Reflection.call(request, "getRequestMethod") + " " + uri.getRawPath();
        if (!exchange.skip(name)) {
            exchange.requestHeaders.addAll(Reflection.call(request, "getRequestHeaders"));
            exchange.serve(
                    invocation.threadState,
                    name,
                    uri.getRawQuery(),
                    Exchange.address((SocketAddress) Reflection.call(request, "getRemoteAddress")),
                    Exchange.address((SocketAddress) Reflection.call(request, "getLocalAddress")));
            exchanges.put(impl, exchange);
            // The server has made both streams by now.
            Bodies.BY_STREAM.put(Reflection.field(impl, "uis_orig"), exchange.request);
            Bodies.BY_STREAM.put(Reflection.field(impl, "uos_orig"), exchange.response);
        }
        invocation.under(exchange.span, false);
        invocation.hookState.serving = exchange;
        return true;
    }

    @Override
    void after(Invocation invocation, Object result, Throwable error) {
        Served exchange = (Served) invocation.hookState.serving;
        invocation.hookState.serving = null;
        if (exchange.isLeftOut()) {
            exchange.finish(
                    invocation.threadState, Reflection.integer(invocation.arguments[0], "impl", "rcode"), error);
        } else {
            exchange.endHandler(invocation.threadState, error);
        }
    }
}
