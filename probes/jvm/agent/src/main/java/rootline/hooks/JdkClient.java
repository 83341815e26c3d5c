package rootline.hooks;

import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.BiConsumer;
import rootline.calls.ThreadState;
import rootline.memory.Reflection;
import rootline.memory.WeakIdentityMap;
import rootline.values.Errors;

/** Records the outgoing requests of java.net.http, whose work is done on its own threads. */
final class JdkClient extends Hook {
    /** The flag of the last frame of a body in HTTP/2. */
    private static final int END_STREAM = 1;

    /** By the client's MultiExchange, which lasts through retries and redirects. */
    private final WeakIdentityMap<Exchange> exchanges = new WeakIdentityMap<>();
    /** The body of one attempt's response: by the client's own Exchange, and in HTTP/1 also by the body's subscriber. */
    private final WeakIdentityMap<Body> responses = new WeakIdentityMap<>();

    void watch() {
        String internal = "jdk/internal/net/http/";
        HookPoints.add(this, internal, "MultiExchange", "responseAsync(Ljava/util/concurrent/Executor;)");
        HookPoints.add(this, internal, "Stream Http1Exchange", "sendHeadersAsync()");
        HookPoints.add(this, internal, "Http1Exchange", "appendToOutgoing(Ljava/util/List;)");
        HookPoints.add(
                this,
                internal,
                "Http1Request$StreamSubscriber Http1Request$FixedContentSubscriber Stream$RequestSubscriber",
                "onSubscribe onNext(Ljava/nio/ByteBuffer;) onComplete()");
        HookPoints.add(this, internal, "Response HttpResponseImpl", "<init>");
        HookPoints.add(this, internal, "Exchange", "readBodyAsync");
        HookPoints.add(this, internal, "Http1Response", "readBody");
        HookPoints.add(
                this,
                internal,
                "Http1Response$Http1BodySubscriber common/HttpBodySubscriberWrapper",
                "onNext(Ljava/util/List;) onComplete()");
        HookPoints.add(this, internal, "Stream", "receiveDataFrame");
    }

    /** The client's threads work for all requests, even if one that is left out has started them. */
    @Override
    boolean followsSkipped() {
        return true;
    }

    @Override
    boolean before(Invocation invocation) {
        switch (invocation.method) {
            case "responseAsync":
                if (invocation.threadState.isSkipping()) {
                    return false;
                }
                invocation.state = begin(invocation.threadState, Reflection.field(invocation.self, "request"));
                exchanges.put(invocation.self, (Exchange) invocation.state);
                return true;
            case "<init>":
                onResponse(invocation);
                break;
            case "readBodyAsync":
                // The client reads the body only of the response that it hands to the program.
                Exchange exchange = exchangeOf(invocation.self);
                if (exchange != null) {
                    exchange.acceptResponse();
                }
                break;
            case "readBody":
                Body body = responses.get(Reflection.field(invocation.self, "exchange", "exchange"));
                if (body != null) {
                    responses.put(invocation.arguments[0], body);
                }
                break;
            case "receiveDataFrame":
                Object frame = invocation.arguments[0];
                addResponseBuffers(
                        responses.get(Reflection.field(invocation.self, "exchange")),
                        Reflection.field(frame, "data"),
                        (Reflection.integer(frame, "flags") & END_STREAM) != 0);
                break;
            case "sendHeadersAsync":
            case "appendToOutgoing":
                onConnection(invocation);
                break;
            default:
                onSubscriber(invocation);
        }
        return false;
    }

    /**
     * Returns the recorded request that an attempt belongs to, or null. An attempt is the client's own Exchange object.
     */
    private Exchange exchangeOf(Object attempt) {
        return exchanges.get(Reflection.field(attempt, "multi"));
    }

    /** Begins the span of an outgoing request, and takes its body if that is an array. */
    private static Exchange begin(ThreadState threadState, Object request) {
        Exchange exchange = new Exchange(false);
        exchange.requestHeaders.addAll(Reflection.field(request, "userHeaders", "headers"));
        exchange.send(
                threadState,
                Reflection.text(request, "method"),
                Reflection.field(request, "uri").toString());
        Object body = Reflection.field(request, "requestPublisher");
        if (Reflection.is(body, "jdk.internal.net.http.RequestPublishers$ByteArrayPublisher")) {
            exchange.request.setWhole(
                    Reflection.field(body, "content"),
                    Reflection.integer(body, "offset"),
                    Reflection.integer(body, "length"));
        }
        return exchange;
    }

    /** Records the headers that an attempt writes, and the connection that it uses. */
    private void onConnection(Invocation invocation) {
        Object attempt = Reflection.field(invocation.self, "exchange");
        Exchange exchange = exchangeOf(attempt);
        if (exchange == null) {
            return;
        }
        if (invocation.method.equals("sendHeadersAsync")) {
            // The client's own headers have its cookies and its answer to a challenge.
            Object request = Reflection.field(attempt, "request");
            exchange.writes(new Headers()
                    .addAll(Reflection.field(request, "userHeaders", "headers"))
                    .addAll(Reflection.field(request, "systemHeadersBuilder", "headersMap")));
        }
        Object connection = Reflection.field(invocation.self, "connection");
        recordConnectionIfNew(
                exchange,
                Reflection.is(connection, "jdk.internal.net.http.Http2Connection")
                        ? Reflection.field(connection, "connection")
                        : connection);
    }

    /** Follows the subscriber of a request's body, which is an inner class, or the wrapper of a response's. */
    private void onSubscriber(Invocation invocation) {
        boolean isLast = invocation.method.equals("onComplete");
        if (Reflection.slot(invocation.self.getClass(), "userSubscriber") != null) {
            Body body = responses.get(invocation.self);
            // Older clients wrap the subscriber within readBody, and newer ones before it.
            body = body != null ? body : responses.get(Reflection.field(invocation.self, "userSubscriber"));
            addResponseBuffers(body, isLast ? null : invocation.arguments[0], isLast);
            return;
        }
        Object owner = Reflection.field(invocation.self, "this$0");
        Object http1 = Reflection.field(owner, "http1Exchange");
        Exchange exchange = exchangeOf(Reflection.field(http1 != null ? http1 : owner, "exchange"));
        if (exchange == null) {
            return;
        }
        if (isLast) {
            exchange.request.end();
        } else if (invocation.method.equals("onSubscribe")) {
            // An earlier attempt may have failed half-way.
            exchange.request.restart();
        } else if (invocation.arguments[0] != null) {
            exchange.request.add((ByteBuffer) invocation.arguments[0]);
        }
    }

    /** Adds a list of buffers, which may be null, to a response's body, and ends the body after the last. */
    private static void addResponseBuffers(Body body, Object buffers, boolean isLast) {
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

    private static void recordConnectionIfNew(Exchange exchange, Object connection) {
        Object plain = Reflection.field(connection, "plainConnection");
        Object channel = Reflection.field(plain == null ? connection : plain, "chan");
        InetSocketAddress local =
                channel instanceof SocketChannel ? (InetSocketAddress) Reflection.field(channel, "localAddress") : null;
        if (local != null && local.getPort() != exchange.port) {
            exchange.port = local.getPort();
            exchange.connect(local, (SocketAddress) Reflection.field(channel, "remoteAddress"));
        }
    }

    /** Follows the making of a Response, as headers arrive, or of the HttpResponseImpl that the program gets. */
    private void onResponse(Invocation invocation) {
        boolean isHead = Reflection.is(invocation.self, "jdk.internal.net.http.Response");
        Object attempt = isHead
                ? Reflection.field(invocation.self, "exchange")
                : invocation.arguments[invocation.arguments.length - 1];
        Exchange exchange = exchangeOf(attempt);
        // A response that the server pushes has an attempt of its own.
        if (exchange == null || Reflection.field(attempt, "multi", "exchange") != attempt) {
            return;
        }
        if (isHead) {
            responses.put(
                    attempt,
                    exchange.receives(new Headers().addAll(Reflection.field(invocation.self, "headers", "headers"))));
        } else if (Reflection.field(invocation.self, "body") != null) {
            // The client also makes one, with no body, of each redirect that it follows. The future tells of those.
            exchange.finish(invocation.threadState, Reflection.integer(invocation.self, "responseCode"), null);
        }
    }

    @Override
    void after(Invocation invocation, Object result, Throwable error) {
        final Exchange exchange = (Exchange) invocation.state;
        if (error != null) {
            exchange.finish(invocation.threadState, 0, error);
            return;
        }
        ((CompletableFuture<?>) result).whenComplete(new BiConsumer<Object, Throwable>() {
            @Override
            public void accept(Object response, Throwable failure) {
                // It runs at once, within the hook, if the future is complete already.
                ThreadState threadState = ThreadState.own();
                boolean wraps = failure instanceof CompletionException && Errors.cause(failure) != null;
                exchange.finish(
                        threadState,
                        Reflection.integer(response, "responseCode"),
                        wraps ? Errors.cause(failure) : failure);
            }
        });
    }
}
