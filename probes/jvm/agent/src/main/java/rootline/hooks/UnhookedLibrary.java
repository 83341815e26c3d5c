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

    /**
     * Registers the hook points of each listed library. They lie beneath its API where they can, so that a call to a
     * mock does not reach them.
     */
    static void watchAll() {
        addLibrary("Jedis", "redis.clients.jedis").watchClasses("Protocol", "sendCommand");
        addLibrary("Lettuce", "io.lettuce.core").watchClasses("protocol/DefaultEndpoint", "write");
        addLibrary("Redisson", "org.redisson").watchClasses("client/RedisConnection", "send");
        addLibrary("spymemcached", "net.spy.memcached").watchClasses("MemcachedConnection", "enqueueOperation");
        addLibrary("MongoDB's driver", "com.mongodb")
                .watchClasses("internal/connection/DefaultServerConnection", "command commandAsync");
        addLibrary("R2DBC", "io.r2dbc")
                .watchImplementers("io/r2dbc/spi/ConnectionFactory io/r2dbc/spi/Statement", "create execute");
        addLibrary("Kafka's client", "org.apache.kafka")
                .watchClasses("clients/producer/KafkaProducer", "doSend")
                .watchClasses("clients/consumer/internals/ConsumerInterceptors", "onConsume");
        addLibrary("RabbitMQ's client", "com.rabbitmq").watchClasses("client/impl/AMQCommand", "transmit");
        addLibrary("NATS's client", "io.nats").watchClasses("client/impl/NatsConnection", "publishInternal");
        for (String api : new String[] {"javax", "jakarta"}) {
            addLibrary("JMS", api + ".jms")
                    .watchImplementers(api + "/jms/MessageProducer " + api + "/jms/JMSProducer", "send");
        }
        addLibrary("gRPC", "io.grpc")
                .watchClasses("internal/ClientCallImpl", "start")
                .watchClasses("internal/ServerCallImpl", "close");
        addLibrary("JavaMail", "com.sun.mail").watchClasses("smtp/SMTPTransport", "sendMessage");
        addLibrary("Angus Mail", "org.eclipse.angus.mail").watchClasses("smtp/SMTPTransport", "sendMessage");
        addLibrary("Netty", "io.netty")
                .watchClasses("bootstrap/Bootstrap", "doConnect")
                .watchClasses("bootstrap/ServerBootstrap$ServerBootstrapAcceptor", "channelRead");
        addLibrary("WebClient or Reactor Netty's client", "reactor.netty")
                .watchClasses("http/client/HttpClientOperations", "<init>");
        addLibrary("Spring WebFlux", "org.springframework.web.server")
                .watchClasses("adapter/HttpWebHandlerAdapter", "handle");
        addLibrary("Apache's asynchronous HTTP client", "org.apache.hc.client5.http.impl.async")
                .watchClasses(
                        "InternalAbstractHttpAsyncClient MinimalHttpAsyncClient MinimalH2AsyncClient",
                        "doExecute execute");
        addLibrary("Apache's asynchronous HTTP client", "org.apache.http.impl.nio.client")
                .watchClasses("InternalHttpAsyncClient MinimalHttpAsyncClient", "execute");
        addLibrary("Jetty's HTTP client", "org.eclipse.jetty.client")
                .watchClasses("HttpConnection transport/HttpConnection", "send");
        addLibrary("the JDK's WebSocket client", "jdk.internal.net.http.websocket")
                .watchClasses("WebSocketImpl", "sendText sendBinary");
        addLibrary("OkHttp's WebSocket client", "okhttp3.internal.ws")
                .watchClasses("WebSocketWriter", "writeMessageFrame");
    }

    private static UnhookedLibrary addLibrary(String name, String packageName) {
        UnhookedLibrary library = new UnhookedLibrary(name, packageName);
        ALL.add(library);
        return library;
    }

    /** Watches methods of classes within the library's package. */
    private UnhookedLibrary watchClasses(String classes, String methods) {
        HookPoints.add(this, packageName.replace('.', '/') + "/", classes, methods);
        return this;
    }

    /** Watches methods of the classes that implement some interfaces. */
    private void watchImplementers(String interfaces, String methods) {
        HookPoints.add(this, HookPoints.BELOW, interfaces, methods);
    }

    @Override
    boolean before(Invocation invocation) {
        // The project's own class is a stand-in, and a driver or an appender does work that is recorded as SQL or as a
        // log line.
        boolean isOwn = invocation.self != null
                && Functions.ALL.isOwn(invocation.self.getClass().getName());
        if (!isOwn && invocation.hookState.jdbcKind == null && !invocation.hookState.logging) {
            noteUse();
        }
        return false;
    }

    private void noteUse() {
        Records.note("unrecorded", text, packageName);
    }

    /** Adds a note that a package uses a socket whose traffic is not recorded. */
    static void noteSocket(String packageName) {
        for (UnhookedLibrary library : ALL) {
            if ((packageName + ".").startsWith(library.packageName + ".")) {
                library.noteUse();
                return;
            }
        }
        Records.note(
                "unrecorded",
                "the program opened a socket through " + packageName + ", and what it sent there is not recorded",
                packageName);
    }
}
