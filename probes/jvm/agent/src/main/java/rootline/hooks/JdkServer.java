package rootline.hooks;

import java.net.SocketAddress;
import java.net.URI;
import rootline.calls.Lane;
import rootline.memory.Peek;
import rootline.memory.Tags;
import rootline.wire.Format;

/** Incoming requests in com.sun.net.httpserver. A handler may return first, and leave the response to another thread. */
final class JdkServer extends Hook {
    /** By the server's ExchangeImpl. */
    private final Tags<Served> exchanges = new Tags<>();

    private static final class Served extends Exchange {
        /** Is 0 until the response's headers are sent. */
        private int status;

        private boolean handlerReturned;
        private boolean closed;

        Served() {
            super(true);
        }

        /** Takes the arguments of sendResponseHeaders, where a length of 0 is unknown and -1 is no body. */
        synchronized void respond(Lane lane, int code, long length, Headers headers) {
            if (status != 0) {
                return;
            }
            status = code;
            headers.end(span, Format.PART_RESPONSE_HEADERS);
            response.expect(length > 0 ? length : -1);
            if (length < 0) {
                response.end();
            }
            finishIfDone(lane);
        }

        synchronized void close(Lane lane) {
            closed = true;
            response.end();
            finishIfDone(lane);
        }

        synchronized void endHandler(Lane lane, Throwable error) {
            handlerReturned = true;
            if (error != null) {
                // The server drops the connection.
                response.end();
                finish(lane, status, error);
            }
            finishIfDone(lane);
        }

        private void finishIfDone(Lane lane) {
            if (handlerReturned && (status != 0 || closed) && !isFinished()) {
                response.leaveOpen();
                finish(lane, status, null);
            }
        }
    }

    void watch() {
        Points.add(this, "com/sun/net/httpserver/", "Filter$Chain", "doFilter");
        Points.add(this, "sun/net/httpserver/", "ExchangeImpl", "sendResponseHeaders close()");
    }

    @Override
    boolean before(Visit visit) {
        if (visit.method.equals("doFilter")) {
            return begin(visit);
        }
        Served exchange = exchanges.get(visit.self);
        if (exchange != null && visit.method.equals("close")) {
            exchange.close(visit.lane);
        } else if (exchange != null) {
            Headers headers = new Headers().addAll(Peek.field(visit.self, "rspHdrs", "map"));
            int code = (Integer) visit.arguments[0];
            boolean hasBody = code != 204
                    && code != 304
                    && !Peek.text(visit.self, "method").equals("HEAD");
            exchange.respond(visit.lane, code, hasBody ? (Long) visit.arguments[1] : -1, headers);
        }
        return false;
    }

    private boolean begin(Visit visit) {
        Object request = visit.arguments[0];
        Object impl = Peek.field(request, "impl");
        if (visit.doing.serving != null || impl == null) {
            return false;
        }
        Served exchange = new Served();
        URI uri = (URI) Peek.call(request, "getRequestURI");
        String name = Peek.call(request, "getRequestMethod") + " " + uri.getRawPath();
        if (!exchange.skip(name)) {
            exchange.requestHeaders.addAll(Peek.call(request, "getRequestHeaders"));
            exchange.serve(
                    visit.lane,
                    name,
                    uri.getRawQuery(),
                    Exchange.address((SocketAddress) Peek.call(request, "getRemoteAddress")),
                    Exchange.address((SocketAddress) Peek.call(request, "getLocalAddress")));
            exchanges.put(impl, exchange);
            // The server has made both streams by now.
            Bodies.BY_STREAM.put(Peek.field(impl, "uis_orig"), exchange.request);
            Bodies.BY_STREAM.put(Peek.field(impl, "uos_orig"), exchange.response);
        }
        visit.under(exchange.span, false);
        visit.doing.serving = exchange;
        return true;
    }

    @Override
    void after(Visit visit, Object result, Throwable error) {
        Served exchange = (Served) visit.doing.serving;
        visit.doing.serving = null;
        if (exchange.isLeftOut()) {
            exchange.finish(visit.lane, Peek.integer(visit.arguments[0], "impl", "rcode"), error);
        } else {
            exchange.endHandler(visit.lane, error);
        }
    }
}
