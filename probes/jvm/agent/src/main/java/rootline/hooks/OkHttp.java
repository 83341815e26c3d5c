package rootline.hooks;

import rootline.calls.ThreadState;
import rootline.memory.Reflection;

/** Records the outgoing requests of OkHttp. What passes beneath its interceptors is seen from version 3.14 on. */
final class OkHttp extends Hook {
    void watch() {
        String connection = "okhttp3/internal/connection/";
        HookPoints.add(this, "okhttp3/", "RealCall", "getResponseWithInterceptorChain");
        HookPoints.add(this, connection, "RealCall", "getResponseWithInterceptorChain$okhttp");
        HookPoints.add(this, connection, "Exchange", "writeRequestHeaders createRequestBody openResponseBody");
        HookPoints.add(this, connection, "Exchange$RequestBodySink", "write close()");
        HookPoints.add(this, connection, "Exchange$ResponseBodySource", "<init> read close()");
    }

    @Override
    boolean before(Invocation invocation) {
        if (invocation.method.startsWith("getResponse")) {
            invocation.hookState.startSending(
                    beginRequestSpan(invocation.threadState, Reflection.field(invocation.self, "originalRequest")));
            return true;
        }
        // The program reads the response after the call has returned, on any thread.
        Body response = Bodies.BY_STREAM.get(invocation.self);
        if (response != null) {
            if (invocation.method.equals("close")) {
                response.close();
            }
            invocation.state = response;
            return !response.isEnded();
        }
        if (invocation.hookState.sending != null) {
            onWire(invocation, invocation.hookState.sending);
        }
        return false;
    }

    /** Records the headers and the bodies that pass beneath the interceptors. */
    private static void onWire(Invocation invocation, Exchange exchange) {
        switch (invocation.method) {
            case "writeRequestHeaders":
                exchange.writes(wireLines(
                        invocation.arguments[0], Reflection.field(invocation.self, "call", "originalRequest")));
                break;
            case "createRequestBody":
                // An earlier attempt may have failed half-way.
                exchange.request.restart();
                break;
            case "write":
                Object head = Reflection.field(invocation.arguments[0], "head");
                addSegments(exchange.request, head, 0, (Long) invocation.arguments[1]);
                break;
            case "openResponseBody":
                exchange.receives(addHeaderLines(invocation.arguments[0], new Headers()));
                break;
            case "<init>":
                Bodies.BY_STREAM.put(invocation.self, exchange.response);
                break;
            default:
                if (invocation.self.getClass().getName().endsWith("Sink")) {
                    exchange.request.end();
                }
        }
    }

    /** Adds the header lines of a request or of a response. */
    private static Headers addHeaderLines(Object message, Headers headers) {
        Object[] namesAndValues = (Object[]) Reflection.field(message, "headers", "namesAndValues");
        for (int i = 0; i + 1 < namesAndValues.length; i += 2) {
            headers.add(namesAndValues[i], namesAndValues[i + 1]);
        }
        return headers;
    }

    /**
     * Returns the headers of a request as it is written. If an interceptor has changed the URL, the new URL is added
     * under a name that no header can have.
     */
    private static Headers wireLines(Object request, Object original) {
        Headers headers = addHeaderLines(request, new Headers());
        String url = Reflection.text(request, "url", "url");
        if (original != null && !url.equals(Reflection.text(original, "url", "url"))) {
            headers.add("(url)", url);
        }
        return headers;
    }

    private static Exchange beginRequestSpan(ThreadState threadState, Object request) {
        Exchange exchange = new Exchange(false);
        addHeaderLines(request, exchange.requestHeaders);
        exchange.send(threadState, Reflection.text(request, "method"), Reflection.text(request, "url", "url"));
        return exchange;
    }

    /** Adds bytes from Okio's buffer, which is a ring of segments, starting at an offset within one segment. */
    private static void addSegments(Body body, Object first, int offset, long count) {
        Object segment = first;
        int skipped = offset;
        for (long left = count; left > 0 && segment != null && !body.isEnded(); skipped = 0) {
            int length = (int) Math.min(left, segmentSize(segment) - skipped);
            body.add((byte[]) Reflection.field(segment, "data"), Reflection.integer(segment, "pos") + skipped, length);
            left -= length;
            segment = Reflection.field(segment, "next");
            if (segment == first) {
                return;
            }
        }
    }

    private static int segmentSize(Object segment) {
        return Reflection.integer(segment, "limit") - Reflection.integer(segment, "pos");
    }

    /** Adds the bytes that have just been read, which are the last in a buffer. */
    private static void addLast(Body body, Object buffer, long count) {
        Object head = Reflection.field(buffer, "head");
        Object segment = head;
        long covered = 0;
        do {
            segment = Reflection.field(segment, "prev");
            covered += segmentSize(segment);
        } while (covered < count && segment != head);
        addSegments(body, segment, (int) (covered - count), count);
    }

    @Override
    void after(Invocation invocation, Object result, Throwable error) {
        if (invocation.state == null) {
            finish(invocation, result, error);
        } else if (error == null && (Long) result < 0) {
            ((Body) invocation.state).end();
        } else if (error == null && (Long) result > 0) {
            addLast((Body) invocation.state, invocation.arguments[0], (Long) result);
        }
    }

    /**
     * Ends a request's span as its call returns. A body or headers that were not seen on the wire are read from the
     * messages.
     */
    private static void finish(Invocation invocation, Object response, Throwable error) {
        Exchange exchange = invocation.hookState.stopSending();
        // The client may have failed before it wrote the request, or an interceptor or the cache may have answered.
        Object body = Reflection.field(invocation.self, "originalRequest", "body");
        if (body != null) {
            exchange.takeUnwrittenBody(
                    Reflection.either(body, "$this_toRequestBody", "$this_commonToRequestBody", "val$content"),
                    Math.max(Reflection.integer(body, "$offset"), Reflection.integer(body, "val$offset")),
                    Math.max(Reflection.integer(body, "$byteCount"), Reflection.integer(body, "val$byteCount")),
                    error);
        }
        if (response != null && !exchange.hasResponse()) {
            exchange.receives(addHeaderLines(response, new Headers()));
        }
        exchange.finish(invocation.threadState, Reflection.integer(response, "code"), error);
    }
}
