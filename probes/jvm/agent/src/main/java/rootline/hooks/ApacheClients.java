package rootline.hooks;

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
        Points.add(this, "org/apache/http/", "client/methods/HttpRequestWrapper impl/client/RequestWrapper", "<init>");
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
            if (ApacheMessages.needsWrapper(visit.arguments[1])) {
                visit.doing.awaitingWrapper = visit;
            } else {
                begin(visit, visit.arguments[1]);
            }
            return true;
        }
        if (visit.method.equals("<init>")) {
            Visit execution = visit.doing.awaitingWrapper;
            if (execution != null && execution.arguments[1] == visit.arguments[0]) {
                visit.doing.awaitingWrapper = null;
                begin(execution, visit.self);
            }
            return false;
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
                    exchange.writes(ApacheMessages.lines(visit.arguments[0], new Headers()));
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

    private static boolean isTunnel(Object request) {
        return ApacheMessages.method(request).equals("CONNECT");
    }

    /** Takes the visit of doExecute. */
    private static void begin(Visit execution, Object request) {
        Exchange exchange = new Exchange(false);
        ApacheMessages.lines(request, exchange.requestHeaders);
        exchange.send(
                execution.lane, ApacheMessages.method(request), ApacheMessages.url(execution.arguments[0], request));
        execution.state = exchange;
        execution.doing.startSending(exchange);
    }

    @Override
    void after(Visit visit, Object result, Throwable error) {
        if (visit.method.equals("doExecute")) {
            visit.doing.awaitingWrapper = null;
            if (visit.state != null) {
                finish(visit, result, error);
            }
            return;
        }
        Exchange exchange = visit.doing.sending;
        if (error != null) {
            return;
        }
        if (visit.method.equals("sendRequestEntity")) {
            exchange.request.end();
        } else if (visit.method.equals("receiveResponseHeader") && result != null) {
            exchange.receives(ApacheMessages.lines(result, new Headers()));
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
            exchange.receives(ApacheMessages.lines(response, new Headers()));
        }
        exchange.finish(visit.lane, ApacheMessages.status(response), error);
    }
}
