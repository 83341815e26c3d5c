package rootline.hooks;

import java.net.HttpURLConnection;
import java.net.URL;
import rootline.memory.Reflection;
import rootline.memory.WeakIdentityMap;

/** Records the outgoing requests of HttpURLConnection. */
final class UrlConnections extends Hook {
    private final WeakIdentityMap<Exchange> byConnection = new WeakIdentityMap<>();

    void watch() {
        HookPoints.add(
                this, "sun/net/www/protocol/http/", "HttpURLConnection", "connect getOutputStream getInputStream");
        HookPoints.add(this, "sun/net/www/http/", "HttpClient", "writeRequests");
    }

    @Override
    boolean before(Invocation invocation) {
        Exchange sending = invocation.hookState.sending;
        if (invocation.method.equals("writeRequests")) {
            // The first key is the request line. A tunnel through a proxy is opened with a request of its own.
            Object[] keys = (Object[]) Reflection.field(invocation.arguments[0], "keys");
            if (sending != null && keys != null && !String.valueOf(keys[0]).startsWith("CONNECT ")) {
                sending.writes(addHeaderLines(invocation.arguments[0], new Headers()));
            }
            return false;
        }
        Exchange exchange = byConnection.get(invocation.self);
        if (invocation.method.equals("connect")) {
            return sending == null || sending != exchange;
        }
        if (exchange != null && (exchange == sending || exchange.isFinished())) {
            return false;
        }
        exchange = exchange == null ? beginRequestSpan(invocation) : exchange;
        if (invocation.method.equals("getInputStream")) {
            // Unless it streams, the connection keeps the request's body until now.
            Object posted = Reflection.field(invocation.self, "poster");
            exchange.request.setWhole(Reflection.field(posted, "buf"), 0, Reflection.integer(posted, "count"));
        }
        invocation.hookState.startSending(exchange);
        return true;
    }

    /** Adds the lines of a MessageHeader. */
    private static Headers addHeaderLines(Object message, Headers headers) {
        Object[] keys = (Object[]) Reflection.field(message, "keys");
        Object[] values = (Object[]) Reflection.field(message, "values");
        for (int i = 0, count = Reflection.integer(message, "nkeys"); i < count; i++) {
            headers.add(keys[i], values[i]);
        }
        return headers;
    }

    private Exchange beginRequestSpan(Invocation invocation) {
        Exchange exchange = new Exchange(false);
        addHeaderLines(Reflection.field(invocation.self, "requests"), exchange.requestHeaders);
        String method = Reflection.text(invocation.self, "method");
        URL url = (URL) Reflection.field(invocation.self, "url");
        exchange.send(
                invocation.threadState,
                method.equals("GET") && invocation.method.equals("getOutputStream") ? "POST" : method,
                url.getProtocol() + "://" + url.getHost() + (url.getPort() < 0 ? "" : ":" + url.getPort())
                        + url.getFile());
        byConnection.put(invocation.self, exchange);
        return exchange;
    }

    @Override
    void after(Invocation invocation, Object result, Throwable error) {
        if (invocation.method.equals("connect")) {
            if (error != null && byConnection.get(invocation.self) == null) {
                beginRequestSpan(invocation).finish(invocation.threadState, 0, error);
            }
            return;
        }
        Exchange exchange = invocation.hookState.stopSending();
        if (invocation.method.equals("getOutputStream") && error == null) {
            Bodies.BY_STREAM.put(result, exchange.request);
            return;
        }
        int status = Reflection.integer(invocation.self, "responseCode");
        if (status > 0) {
            Body body =
                    exchange.receives(addHeaderLines(Reflection.field(invocation.self, "responses"), new Headers()));
            Object stream = Reflection.field(invocation.self, "inputStream");
            if (stream != null) {
                Bodies.BY_STREAM.put(stream, body);
            }
        }
        // getInputStream throws for a status of 400 or more, which is no failure of the request.
        exchange.finish(invocation.threadState, status, status >= HttpURLConnection.HTTP_BAD_REQUEST ? null : error);
    }
}
