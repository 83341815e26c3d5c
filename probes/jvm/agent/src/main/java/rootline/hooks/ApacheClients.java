package rootline.hooks;

import rootline.calls.Lane;
import rootline.memory.Peek;

/** Outgoing requests of the blocking clients in Apache HttpClient 4 and 5. */
final class ApacheClients extends Hook {
    /** Where each version has the streams that frame a body. */
    static final String[] STREAM_FOLDERS = {"org/apache/http/impl/io/", "org/apache/hc/core5/http/impl/io/"};

    void watch() {
        Points.add(
                this,
                "org/apache/http/impl/client/",
                "InternalHttpClient MinimalHttpClient AbstractHttpClient",
                "doExecute");
        Points.add(
                this, "org/apache/hc/client5/http/impl/classic/", "InternalHttpClient MinimalHttpClient", "doExecute");
        Points.add(
                this,
                "org/apache/",
                "http/impl/DefaultBHttpClientConnection http/impl/AbstractHttpClientConnection"
                        + " hc/core5/http/impl/io/DefaultBHttpClientConnection",
                "sendRequestHeader sendRequestEntity receiveResponseHeader receiveResponseEntity");
        for (String folder : STREAM_FOLDERS) {
            Points.add(
                    this,
                    folder,
                    "ContentLengthOutputStream ChunkedOutputStream IdentityOutputStream",
                    "write(I) write([BII)");
        }
    }

    @Override
    boolean before(Visit visit) {
        if (visit.method.equals("doExecute")) {
            visit.doing.startSending(begin(visit.lane, visit.arguments[0], visit.arguments[1]));
            return true;
        }
        Exchange exchange = visit.doing.sending;
        if (exchange == null) {
            return false;
        }
        switch (visit.method) {
            case "write":
                Bodies.written(exchange.request, visit.arguments, false);
                return false;
            case "sendRequestHeader":
                if (!isTunnel(visit.arguments[0])) {
                    exchange.writes(lines(visit.arguments[0], new Headers()));
                }
                return false;
            case "sendRequestEntity":
                // An earlier attempt may have failed half-way.
                exchange.request.restart();
                return !isTunnel(visit.arguments[0]);
            default:
                return true;
        }
    }

    private static boolean isVersion4(Object message) {
        return Peek.is(message, "org.apache.http.HttpMessage");
    }

    /** Returns the object that has a request's method and target. */
    private static Object requestLine(Object request) {
        return isVersion4(request) ? Peek.call(request, "getRequestLine") : request;
    }

    private static boolean isTunnel(Object request) {
        return "CONNECT".equals(Peek.call(requestLine(request), "getMethod"));
    }

    private static Headers lines(Object message, Headers headers) {
        for (Object header : (Object[]) Peek.call(message, isVersion4(message) ? "getAllHeaders" : "getHeaders")) {
            headers.add(Peek.call(header, "getName"), Peek.call(header, "getValue"));
        }
        return headers;
    }

    private static Exchange begin(Lane lane, Object host, Object request) {
        boolean older = isVersion4(request);
        Exchange exchange = new Exchange(false);
        lines(request, exchange.requestHeaders);
        Object line = requestLine(request);
        String target = String.valueOf(Peek.call(line, older ? "getUri" : "getRequestUri"));
        Object origin = host != null
                ? Peek.call(host, "toURI")
                : older ? "" : Peek.call(request, "getScheme") + "://" + Peek.call(request, "getAuthority");
        exchange.send(
                lane, String.valueOf(Peek.call(line, "getMethod")), target.startsWith("/") ? origin + target : target);
        return exchange;
    }

    @Override
    void after(Visit visit, Object result, Throwable error) {
        if (visit.method.equals("doExecute")) {
            finish(visit, result, error);
            return;
        }
        Exchange exchange = visit.doing.sending;
        if (error != null) {
            return;
        }
        if (visit.method.equals("sendRequestEntity")) {
            exchange.request.end();
        } else if (visit.method.equals("receiveResponseHeader") && result != null) {
            exchange.receives(lines(result, new Headers()));
        } else if (visit.method.equals("receiveResponseEntity")) {
            Object stream = Peek.field(visit.arguments[0], "entity", "content");
            if (stream != null) {
                Bodies.BY_STREAM.put(stream, exchange.response);
            }
        }
    }

    private static void finish(Visit visit, Object response, Throwable error) {
        Exchange exchange = visit.doing.stopSending();
        // The client may have failed before it wrote the request, or have answered from a cache.
        Object entity = Peek.field(visit.arguments[1], "entity");
        if (entity != null) {
            exchange.takeUnwrittenBody(
                    Peek.either(entity, "content", "b", "buf"),
                    Peek.integer(entity, "off"),
                    Peek.integer(entity, "len"),
                    error);
        }
        if (response != null && !exchange.hasResponse()) {
            exchange.receives(lines(response, new Headers()));
        }
        Object status = isVersion4(response)
                ? Peek.call(Peek.call(response, "getStatusLine"), "getStatusCode")
                : Peek.call(response, "getCode");
        exchange.finish(visit.lane, status == null ? 0 : (Integer) status, error);
    }
}
