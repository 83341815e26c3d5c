package rootline.hooks;

import rootline.memory.Reflection;

/** Records the outgoing requests of the blocking clients in Apache HttpClient 4 and 5. */
final class ApacheClients extends Hook {
    /** Where each version has the streams that frame a body. */
    static final String[] STREAM_FOLDERS = {"org/apache/http/impl/io/", "org/apache/hc/core5/http/impl/io/"};

    void watch() {
        HookPoints.add(
                this,
                "org/apache/http/impl/client/",
                "InternalHttpClient MinimalHttpClient AbstractHttpClient",
                "doExecute");
        HookPoints.add(
                this, "org/apache/hc/client5/http/impl/classic/", "InternalHttpClient MinimalHttpClient", "doExecute");
        HookPoints.add(
                this,
                "org/apache/",
                "http/impl/DefaultBHttpClientConnection http/impl/AbstractHttpClientConnection"
                        + " hc/core5/http/impl/io/DefaultBHttpClientConnection",
                "sendRequestHeader sendRequestEntity receiveResponseHeader receiveResponseEntity");
        HookPoints.add(
                this, "org/apache/http/", "client/methods/HttpRequestWrapper impl/client/RequestWrapper", "<init>");
        for (String folder : STREAM_FOLDERS) {
            HookPoints.add(
                    this,
                    folder,
                    "ContentLengthOutputStream ChunkedOutputStream IdentityOutputStream",
                    "write(I) write([BII)");
        }
    }

    @Override
    boolean before(Invocation invocation) {
        if (invocation.method.equals("doExecute")) {
            if (ApacheMessages.needsWrapper(invocation.arguments[1])) {
                invocation.hookState.awaitingWrapper = invocation;
            } else {
                begin(invocation, invocation.arguments[1]);
            }
            return true;
        }
        if (invocation.method.equals("<init>")) {
            Invocation execution = invocation.hookState.awaitingWrapper;
            if (execution != null && execution.arguments[1] == invocation.arguments[0]) {
                invocation.hookState.awaitingWrapper = null;
                begin(execution, invocation.self);
            }
            return false;
        }
        Exchange exchange = invocation.hookState.sending;
        if (exchange == null) {
            return false;
        }
        switch (invocation.method) {
            case "write":
                Bodies.written(exchange.request, invocation.arguments, false);
                return false;
            case "sendRequestHeader":
                if (!isTunnel(invocation.arguments[0])) {
                    exchange.writes(ApacheMessages.lines(invocation.arguments[0], new Headers()));
                }
                return false;
            case "sendRequestEntity":
                // An earlier attempt may have failed half-way.
                exchange.request.restart();
                return !isTunnel(invocation.arguments[0]);
            default:
                return true;
        }
    }

    private static boolean isTunnel(Object request) {
        return ApacheMessages.method(request).equals("CONNECT");
    }

    /** Begins the span of a request, given the invocation of doExecute. */
    private static void begin(Invocation execution, Object request) {
        Exchange exchange = new Exchange(false);
        ApacheMessages.lines(request, exchange.requestHeaders);
        exchange.send(
                execution.threadState,
                ApacheMessages.method(request),
                ApacheMessages.url(execution.arguments[0], request));
        execution.state = exchange;
        execution.hookState.startSending(exchange);
    }

    @Override
    void after(Invocation invocation, Object result, Throwable error) {
        if (invocation.method.equals("doExecute")) {
            invocation.hookState.awaitingWrapper = null;
            if (invocation.state != null) {
                finish(invocation, result, error);
            }
            return;
        }
        Exchange exchange = invocation.hookState.sending;
        if (error != null) {
            return;
        }
        if (invocation.method.equals("sendRequestEntity")) {
            exchange.request.end();
        } else if (invocation.method.equals("receiveResponseHeader") && result != null) {
            exchange.receives(ApacheMessages.lines(result, new Headers()));
        } else if (invocation.method.equals("receiveResponseEntity")) {
            Object stream = Reflection.field(invocation.arguments[0], "entity", "content");
            if (stream != null) {
                Bodies.BY_STREAM.put(stream, exchange.response);
            }
        }
    }

    /**
     * Ends a request's span as doExecute ends. A body or headers that were not seen on the wire are read from the
     * messages.
     */
    private static void finish(Invocation invocation, Object response, Throwable error) {
        Exchange exchange = invocation.hookState.stopSending();
        // The client may have failed before it wrote the request, or have answered from a cache.
        Object entity = Reflection.field(invocation.arguments[1], "entity");
        if (entity != null) {
            exchange.takeUnwrittenBody(
                    Reflection.either(entity, "content", "b", "buf"),
                    Reflection.integer(entity, "off"),
                    Reflection.integer(entity, "len"),
                    error);
        }
        if (response != null && !exchange.hasResponse()) {
            exchange.receives(ApacheMessages.lines(response, new Headers()));
        }
        exchange.finish(invocation.threadState, ApacheMessages.status(response), error);
    }
}
