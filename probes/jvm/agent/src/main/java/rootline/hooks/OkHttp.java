package rootline.hooks;

import rootline.calls.Lane;
import rootline.memory.Peek;

/** Outgoing requests of OkHttp. What passes beneath its interceptors is seen from version 3.14 on. */
final class OkHttp extends Hook {
    void watch() {
        String connection = "okhttp3/internal/connection/";
        Points.add(this, "okhttp3/", "RealCall", "getResponseWithInterceptorChain");
        Points.add(this, connection, "RealCall", "getResponseWithInterceptorChain$okhttp");
        Points.add(this, connection, "Exchange", "writeRequestHeaders createRequestBody openResponseBody");
        Points.add(this, connection, "Exchange$RequestBodySink", "write close()");
        Points.add(this, connection, "Exchange$ResponseBodySource", "<init> read close()");
    }

    @Override
    boolean before(Visit visit) {
        if (visit.method.startsWith("getResponse")) {
            visit.doing.startSending(begin(visit.lane, Peek.field(visit.self, "originalRequest")));
            return true;
        }
        // The program reads the response after the call has returned, on any thread.
        Body response = Bodies.BY_STREAM.get(visit.self);
        if (response != null) {
            if (visit.method.equals("close")) {
                response.close();
            }
            visit.state = response;
            return !response.isEnded();
        }
        if (visit.doing.sending != null) {
            onWire(visit, visit.doing.sending);
        }
        return false;
    }

    private static void onWire(Visit visit, Exchange exchange) {
        switch (visit.method) {
            case "writeRequestHeaders":
                exchange.writes(wireLines(visit.arguments[0], Peek.field(visit.self, "call", "originalRequest")));
                break;
            case "createRequestBody":
                // An earlier attempt may have failed half-way.
                exchange.request.restart();
                break;
            case "write":
                Object head = Peek.field(visit.arguments[0], "head");
                addSegments(exchange.request, head, 0, (Long) visit.arguments[1]);
                break;
            case "openResponseBody":
                exchange.receives(lines(visit.arguments[0], new Headers()));
                break;
            case "<init>":
                Bodies.BY_STREAM.put(visit.self, exchange.response);
                break;
            default:
                if (visit.self.getClass().getName().endsWith("Sink")) {
                    exchange.request.end();
                }
        }
    }

    /** Adds the header lines of a request or of a response. */
    private static Headers lines(Object message, Headers headers) {
        Object[] namesAndValues = (Object[]) Peek.field(message, "headers", "namesAndValues");
        for (int i = 0; i + 1 < namesAndValues.length; i += 2) {
            headers.add(namesAndValues[i], namesAndValues[i + 1]);
        }
        return headers;
    }

    /** An interceptor may send a request to another URL than the span has. That is added under a name that no header can have. */
    private static Headers wireLines(Object request, Object original) {
        Headers headers = lines(request, new Headers());
        String url = Peek.text(request, "url", "url");
        if (original != null && !url.equals(Peek.text(original, "url", "url"))) {
            headers.add("(url)", url);
        }
        return headers;
    }

    private static Exchange begin(Lane lane, Object request) {
        Exchange exchange = new Exchange(false);
        lines(request, exchange.requestHeaders);
        exchange.send(lane, Peek.text(request, "method"), Peek.text(request, "url", "url"));
        return exchange;
    }

    /** Adds bytes from Okio's buffer, which is a ring of segments, starting at an offset within one segment. */
    private static void addSegments(Body body, Object first, int offset, long count) {
        Object segment = first;
        int skipped = offset;
        for (long left = count; left > 0 && segment != null && !body.isEnded(); skipped = 0) {
            int length = (int) Math.min(left, size(segment) - skipped);
            body.add((byte[]) Peek.field(segment, "data"), Peek.integer(segment, "pos") + skipped, length);
            left -= length;
            segment = Peek.field(segment, "next");
            if (segment == first) {
                return;
            }
        }
    }

    private static int size(Object segment) {
        return Peek.integer(segment, "limit") - Peek.integer(segment, "pos");
    }

    /** Adds the bytes that have just been read, which are the last in a buffer. */
    private static void addLast(Body body, Object buffer, long count) {
        Object head = Peek.field(buffer, "head");
        Object segment = head;
        long covered = 0;
        do {
            segment = Peek.field(segment, "prev");
            covered += size(segment);
        } while (covered < count && segment != head);
        addSegments(body, segment, (int) (covered - count), count);
    }

    @Override
    void after(Visit visit, Object result, Throwable error) {
        if (visit.state == null) {
            finish(visit, result, error);
        } else if (error == null && (Long) result < 0) {
            ((Body) visit.state).end();
        } else if (error == null && (Long) result > 0) {
            addLast((Body) visit.state, visit.arguments[0], (Long) result);
        }
    }

    private static void finish(Visit visit, Object response, Throwable error) {
        Exchange exchange = visit.doing.stopSending();
        // The client may have failed before it wrote the request, or an interceptor or the cache may have answered.
        Object body = Peek.field(visit.self, "originalRequest", "body");
        if (body != null) {
            exchange.takeUnwrittenBody(
                    Peek.either(body, "$this_toRequestBody", "$this_commonToRequestBody", "val$content"),
                    Math.max(Peek.integer(body, "$offset"), Peek.integer(body, "val$offset")),
                    Math.max(Peek.integer(body, "$byteCount"), Peek.integer(body, "val$byteCount")),
                    error);
        }
        if (response != null && !exchange.hasResponse()) {
            exchange.receives(lines(response, new Headers()));
        }
        exchange.finish(visit.lane, Peek.integer(response, "code"), error);
    }
}
