package rootline.hooks;

import java.util.ArrayList;
import java.util.List;
import rootline.calls.Functions;
import rootline.wire.Records;

/**
 * Names a library whose effects are not recorded, when it is used. {@link Sockets} finds any library that connects on
 * the program's own thread. Those listed here may connect on threads of their own, or before the recording begins.
 */
final class UnhookedLibrary extends Hook {
    private static final List<UnhookedLibrary> ALL = new ArrayList<>();

    private final String text;
    private final String packageName;

    private UnhookedLibrary(String name, String packageName) {
        text = "the program used " + name + " (" + packageName + "), whose effects are not recorded";
        this.packageName = packageName;
    }

    /** The methods lie beneath each library's API where they can, so that a call to a mock does not reach them. */
    static void watchAll() {
        library("Jedis", "redis.clients.jedis").at("Protocol", "sendCommand");
        library("Lettuce", "io.lettuce.core").at("protocol/DefaultEndpoint", "write");
        library("Redisson", "org.redisson").at("client/RedisConnection", "send");
        library("spymemcached", "net.spy.memcached").at("MemcachedConnection", "enqueueOperation");
        library("MongoDB's driver", "com.mongodb")
                .at("internal/connection/DefaultServerConnection", "command commandAsync");
        library("R2DBC", "io.r2dbc").below("io/r2dbc/spi/ConnectionFactory io/r2dbc/spi/Statement", "create execute");
        library("Kafka's client", "org.apache.kafka")
                .at("clients/producer/KafkaProducer", "doSend")
                .at("clients/consumer/internals/ConsumerInterceptors", "onConsume");
        library("RabbitMQ's client", "com.rabbitmq").at("client/impl/AMQCommand", "transmit");
        library("NATS's client", "io.nats").at("client/impl/NatsConnection", "publishInternal");
        for (String api : new String[] {"javax", "jakarta"}) {
            library("JMS", api + ".jms").below(api + "/jms/MessageProducer " + api + "/jms/JMSProducer", "send");
        }
        library("gRPC", "io.grpc").at("internal/ClientCallImpl", "start").at("internal/ServerCallImpl", "close");
        library("JavaMail", "com.sun.mail").at("smtp/SMTPTransport", "sendMessage");
        library("Angus Mail", "org.eclipse.angus.mail").at("smtp/SMTPTransport", "sendMessage");
        library("Netty", "io.netty")
                .at("bootstrap/Bootstrap", "doConnect")
                .at("bootstrap/ServerBootstrap$ServerBootstrapAcceptor", "channelRead");
        library("WebClient or Reactor Netty's client", "reactor.netty")
                .at("http/client/HttpClientOperations", "<init>");
        library("Spring WebFlux", "org.springframework.web.server").at("adapter/HttpWebHandlerAdapter", "handle");
        library("Apache's asynchronous HTTP client", "org.apache.hc.client5.http.impl.async")
                .at("InternalAbstractHttpAsyncClient MinimalHttpAsyncClient MinimalH2AsyncClient", "doExecute execute");
        library("Apache's asynchronous HTTP client", "org.apache.http.impl.nio.client")
                .at("InternalHttpAsyncClient MinimalHttpAsyncClient", "execute");
        library("Jetty's HTTP client", "org.eclipse.jetty.client")
                .at("HttpConnection transport/HttpConnection", "send");
        library("the JDK's WebSocket client", "jdk.internal.net.http.websocket")
                .at("WebSocketImpl", "sendText sendBinary");
        library("OkHttp's WebSocket client", "okhttp3.internal.ws").at("WebSocketWriter", "writeMessageFrame");
    }

    private static UnhookedLibrary library(String name, String packageName) {
        UnhookedLibrary library = new UnhookedLibrary(name, packageName);
        ALL.add(library);
        return library;
    }

    /** Watches methods of classes within the library's package. */
    private UnhookedLibrary at(String classes, String methods) {
        HookPoints.add(this, packageName.replace('.', '/') + "/", classes, methods);
        return this;
    }

    /** Watches methods of the classes that implement some interfaces. */
    private void below(String interfaces, String methods) {
        HookPoints.add(this, HookPoints.BELOW, interfaces, methods);
    }

    @Override
    boolean before(Invocation invocation) {
        // The project's own class is a stand-in, and a driver or an appender does work that is recorded as SQL or as a
        // log line.
        boolean isOwn = invocation.self != null
                && Functions.ALL.isOwn(invocation.self.getClass().getName());
        if (!isOwn && invocation.hookState.jdbcKind == null && !invocation.hookState.logging) {
            note();
        }
        return false;
    }

    private void note() {
        Records.note("unrecorded", text, packageName);
    }

    /** Adds a note that a package uses a socket whose traffic is not recorded. */
    static void noteSocket(String packageName) {
        for (UnhookedLibrary library : ALL) {
            if ((packageName + ".").startsWith(library.packageName + ".")) {
                library.note();
                return;
            }
        }
        Records.note(
                "unrecorded",
                "the program opened a socket through " + packageName + ", and what it sent there is not recorded",
                packageName);
    }
}
