package rootline.hooks;

import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.BiConsumer;
import rootline.calls.Lane;
import rootline.memory.Peek;
import rootline.memory.Tags;
import rootline.values.Errors;

/** Outgoing requests of java.net.http, whose work is done on its own threads. */
final class JdkClient extends Hook {
    /** The flag of the last frame of a body in HTTP/2. */
    private static final int END_STREAM = 1;

    /** By the client's MultiExchange, which lasts through retries and redirects. */
    private final Tags<Exchange> exchanges = new Tags<>();
    /** The body of one attempt's response: by the client's own Exchange, and in HTTP/1 also by the body's subscriber. */
    private final Tags<Body> responses = new Tags<>();

    void watch() {
        String internal = "jdk/internal/net/http/";
        Points.add(this, internal, "MultiExchange", "responseAsync(Ljava/util/concurrent/Executor;)");
        Points.add(this, internal, "Stream Http1Exchange", "sendHeadersAsync()");
        Points.add(this, internal, "Http1Exchange", "appendToOutgoing(Ljava/util/List;)");
        Points.add(
                this,
                internal,
                "Http1Request$StreamSubscriber Http1Request$FixedContentSubscriber Stream$RequestSubscriber",
                "onSubscribe onNext(Ljava/nio/ByteBuffer;) onComplete()");
        Points.add(this, internal, "Response HttpResponseImpl", "<init>");
        Points.add(this, internal, "Exchange", "readBodyAsync");
        Points.add(this, internal, "Http1Response", "readBody");
        Points.add(
                this,
                internal,
                "Http1Response$Http1BodySubscriber common/HttpBodySubscriberWrapper",
                "onNext(Ljava/util/List;) onComplete()");
        Points.add(this, internal, "Stream", "receiveDataFrame");
    }

    /** The client's threads work for all requests, even if one that is left out has started them. */
    @Override
    boolean followsSkipped() {
        return true;
    }

    @Override
    boolean before(Visit visit) {
        switch (visit.method) {
            case "responseAsync":
                if (visit.lane.isSkipping()) {
                    return false;
                }
                visit.state = begin(visit.lane, Peek.field(visit.self, "request"));
                exchanges.put(visit.self, (Exchange) visit.state);
                return true;
            case "<init>":
                onResponse(visit);
                break;
            case "readBodyAsync":
                // The client reads the body only of the response that it hands to the program.
                Exchange exchange = exchangeOf(visit.self);
                if (exchange != null) {
                    exchange.acceptResponse();
                }
                break;
            case "readBody":
                Body body = responses.get(Peek.field(visit.self, "exchange", "exchange"));
                if (body != null) {
                    responses.put(visit.arguments[0], body);
                }
                break;
            case "receiveDataFrame":
                Object frame = visit.arguments[0];
                receive(
                        responses.get(Peek.field(visit.self, "exchange")),
                        Peek.field(frame, "data"),
                        (Peek.integer(frame, "flags") & END_STREAM) != 0);
                break;
            case "sendHeadersAsync":
            case "appendToOutgoing":
                onConnection(visit);
                break;
            default:
                onSubscriber(visit);
        }
        return false;
    }

    /** Takes the client's own Exchange, which is one attempt at a request. */
    private Exchange exchangeOf(Object attempt) {
        return exchanges.get(Peek.field(attempt, "multi"));
    }

    private static Exchange begin(Lane lane, Object request) {
        Exchange exchange = new Exchange(false);
        exchange.requestHeaders.addAll(Peek.field(request, "userHeaders", "headers"));
        exchange.send(
                lane, Peek.text(request, "method"), Peek.field(request, "uri").toString());
        Object body = Peek.field(request, "requestPublisher");
        if (Peek.is(body, "jdk.internal.net.http.RequestPublishers$ByteArrayPublisher")) {
            exchange.request.setWhole(
                    Peek.field(body, "content"), Peek.integer(body, "offset"), Peek.integer(body, "length"));
        }
        return exchange;
    }

    private void onConnection(Visit visit) {
        Object attempt = Peek.field(visit.self, "exchange");
        Exchange exchange = exchangeOf(attempt);
        if (exchange == null) {
            return;
        }
        if (visit.method.equals("sendHeadersAsync")) {
            // The client's own headers have its cookies and its answer to a challenge.
            Object request = Peek.field(attempt, "request");
            exchange.writes(new Headers()
                    .addAll(Peek.field(request, "userHeaders", "headers"))
                    .addAll(Peek.field(request, "systemHeadersBuilder", "headersMap")));
        }
        Object connection = Peek.field(visit.self, "connection");
        connect(
                exchange,
                Peek.is(connection, "jdk.internal.net.http.Http2Connection")
                        ? Peek.field(connection, "connection")
                        : connection);
    }

    /** Follows the subscriber of a request's body, which is an inner class, or the wrapper of a response's. */
    private void onSubscriber(Visit visit) {
        boolean isLast = visit.method.equals("onComplete");
        if (Peek.slot(visit.self.getClass(), "userSubscriber") != null) {
            Body body = responses.get(visit.self);
            // Older clients wrap the subscriber within readBody, and newer ones before it.
            body = body != null ? body : responses.get(Peek.field(visit.self, "userSubscriber"));
            receive(body, isLast ? null : visit.arguments[0], isLast);
            return;
        }
        Object owner = Peek.field(visit.self, "this$0");
        Object http1 = Peek.field(owner, "http1Exchange");
        Exchange exchange = exchangeOf(Peek.field(http1 != null ? http1 : owner, "exchange"));
        if (exchange == null) {
            return;
        }
        if (isLast) {
            exchange.request.end();
        } else if (visit.method.equals("onSubscribe")) {
            // An earlier attempt may have failed half-way.
            exchange.request.restart();
        } else if (visit.arguments[0] != null) {
            exchange.request.add((ByteBuffer) visit.arguments[0]);
        }
    }

    /** Takes a list of buffers, or null. */
    private static void receive(Body body, Object buffers, boolean isLast) {
        if (body == null) {
            return;
        }
        if (buffers != null) {
            for (Object buffer : (List<?>) buffers) {
                body.add((ByteBuffer) buffer);
            }
        }
        if (isLast) {
            body.end();
        }
    }

    private static void connect(Exchange exchange, Object connection) {
        Object plain = Peek.field(connection, "plainConnection");
        Object channel = Peek.field(plain == null ? connection : plain, "chan");
        InetSocketAddress local =
                channel instanceof SocketChannel ? (InetSocketAddress) Peek.field(channel, "localAddress") : null;
        if (local != null && local.getPort() != exchange.port) {
            exchange.port = local.getPort();
            exchange.connect(local, (SocketAddress) Peek.field(channel, "remoteAddress"));
        }
    }

    /** Follows the making of a Response, as headers arrive, or of the HttpResponseImpl that the program gets. */
    private void onResponse(Visit visit) {
        boolean isHead = Peek.is(visit.self, "jdk.internal.net.http.Response");
        Object attempt = isHead ? Peek.field(visit.self, "exchange") : visit.arguments[visit.arguments.length - 1];
        Exchange exchange = exchangeOf(attempt);
        // A response that the server pushes has an attempt of its own.
        if (exchange == null || Peek.field(attempt, "multi", "exchange") != attempt) {
            return;
        }
        if (isHead) {
            responses.put(
                    attempt, exchange.receives(new Headers().addAll(Peek.field(visit.self, "headers", "headers"))));
        } else if (Peek.field(visit.self, "body") != null) {
            // The client also makes one, with no body, of each redirect that it follows. The future tells of those.
            exchange.finish(visit.lane, Peek.integer(visit.self, "responseCode"), null);
        }
    }

    @Override
    void after(Visit visit, Object result, Throwable error) {
        final Exchange exchange = (Exchange) visit.state;
        if (error != null) {
            exchange.finish(visit.lane, 0, error);
            return;
        }
        ((CompletableFuture<?>) result).whenComplete(new BiConsumer<Object, Throwable>() {
            @Override
            public void accept(Object response, Throwable failure) {
                // It runs at once, within the hook, if the future is complete already.
                Lane lane = Lane.own();
                boolean wraps = failure instanceof CompletionException && Errors.cause(failure) != null;
                exchange.finish(lane, Peek.integer(response, "responseCode"), wraps ? Errors.cause(failure) : failure);
            }
        });
    }
}
