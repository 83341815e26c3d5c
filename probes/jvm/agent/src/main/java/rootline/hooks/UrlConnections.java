package rootline.hooks;

import java.net.HttpURLConnection;
import java.net.URL;
import rootline.memory.Peek;
import rootline.memory.Tags;

/** Outgoing requests of HttpURLConnection. */
final class UrlConnections extends Hook {
    private final Tags<Exchange> byConnection = new Tags<>();

    void watch() {
        Points.add(this, "sun/net/www/protocol/http/", "HttpURLConnection", "connect getOutputStream getInputStream");
        Points.add(this, "sun/net/www/http/", "HttpClient", "writeRequests");
    }

    @Override
    boolean before(Visit visit) {
        Exchange sending = visit.doing.sending;
        if (visit.method.equals("writeRequests")) {
            // The first key is the request line. A tunnel through a proxy is opened with a request of its own.
            Object[] keys = (Object[]) Peek.field(visit.arguments[0], "keys");
            if (sending != null && keys != null && !String.valueOf(keys[0]).startsWith("CONNECT ")) {
                sending.writes(lines(visit.arguments[0], new Headers()));
            }
            return false;
        }
        Exchange exchange = byConnection.get(visit.self);
        if (visit.method.equals("connect")) {
            return sending == null || sending != exchange;
        }
        if (exchange != null && (exchange == sending || exchange.isFinished())) {
            return false;
        }
        exchange = exchange == null ? begin(visit) : exchange;
        if (visit.method.equals("getInputStream")) {
            // Unless it streams, the connection keeps the request's body until now.
            Object posted = Peek.field(visit.self, "poster");
            exchange.request.setWhole(Peek.field(posted, "buf"), 0, Peek.integer(posted, "count"));
        }
        visit.doing.startSending(exchange);
        return true;
    }

    /** Adds the lines of a MessageHeader. */
    private static Headers lines(Object message, Headers headers) {
        Object[] keys = (Object[]) Peek.field(message, "keys");
        Object[] values = (Object[]) Peek.field(message, "values");
        for (int i = 0, count = Peek.integer(message, "nkeys"); i < count; i++) {
            headers.add(keys[i], values[i]);
        }
        return headers;
    }

    private Exchange begin(Visit visit) {
        Exchange exchange = new Exchange(false);
        lines(Peek.field(visit.self, "requests"), exchange.requestHeaders);
        String method = Peek.text(visit.self, "method");
        URL url = (URL) Peek.field(visit.self, "url");
        exchange.send(
                visit.lane,
                method.equals("GET") && visit.method.equals("getOutputStream") ? "POST" : method,
                url.getProtocol() + "://" + url.getHost() + (url.getPort() < 0 ? "" : ":" + url.getPort())
                        + url.getFile());
        byConnection.put(visit.self, exchange);
        return exchange;
    }

    @Override
    void after(Visit visit, Object result, Throwable error) {
        if (visit.method.equals("connect")) {
            if (error != null && byConnection.get(visit.self) == null) {
                begin(visit).finish(visit.lane, 0, error);
            }
            return;
        }
        Exchange exchange = visit.doing.stopSending();
        if (visit.method.equals("getOutputStream") && error == null) {
            Bodies.BY_STREAM.put(result, exchange.request);
            return;
        }
        int status = Peek.integer(visit.self, "responseCode");
        if (status > 0) {
            Body body = exchange.receives(lines(Peek.field(visit.self, "responses"), new Headers()));
            Object stream = Peek.field(visit.self, "inputStream");
            if (stream != null) {
                Bodies.BY_STREAM.put(stream, body);
            }
        }
        // getInputStream throws for a status of 400 or more, which is no failure of the request.
        exchange.finish(visit.lane, status, status >= HttpURLConnection.HTTP_BAD_REQUEST ? null : error);
    }
}
