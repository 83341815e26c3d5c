import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublisher;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.Executors;

/** Long bodies and other charsets between Java 11's HTTP client and the JDK's own server. */
public class Payloads {
    private static final HttpClient CLIENT =
            HttpClient.newBuilder().followRedirects(HttpClient.Redirect.NORMAL).build();

    private static String base;

    static void echo(HttpExchange exchange) throws IOException {
        byte[] body = exchange.getRequestBody().readAllBytes();
        exchange.getResponseHeaders()
                .set("Content-Type", exchange.getRequestHeaders().getFirst("Content-Type"));
        exchange.getResponseHeaders().add("Set-Cookie", "a=1; HttpOnly");
        exchange.getResponseHeaders().add("Set-Cookie", "b=2; Secure");
        exchange.sendResponseHeaders(200, 0);
        try (var out = exchange.getResponseBody()) {
            out.write(body);
        }
    }

    static void moved(HttpExchange exchange) throws IOException {
        byte[] body = "the page has moved, as this body says".getBytes(StandardCharsets.UTF_8);
        exchange.getRequestBody().readAllBytes();
        exchange.getResponseHeaders()
                .set("Location", "/echo?" + exchange.getRequestURI().getQuery());
        exchange.sendResponseHeaders(307, body.length);
        try (var out = exchange.getResponseBody()) {
            out.write(body);
        }
    }

    static HttpRequest post(String target, String type, BodyPublisher body) {
        return HttpRequest.newBuilder(URI.create(base + target))
                .header("Content-Type", type)
                .header("X-Tenant", "north")
                .POST(body)
                .build();
    }

    static void echoLines(int lines) throws Exception {
        String text = "some line\n".repeat(lines) + "END";
        byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
        String query = "?lines=" + lines;
        var whole = post("/echo" + query, "text/plain", BodyPublishers.ofString(text));
        System.out.println(CLIENT.send(whole, BodyHandlers.ofString()).body().equals(text));
        var chunked = post(
                "/moved" + query, "text/plain", BodyPublishers.ofInputStream(() -> new ByteArrayInputStream(bytes)));
        try (var in = CLIENT.send(chunked, BodyHandlers.ofInputStream()).body()) {
            System.out.println(in.readAllBytes().length);
        }
        var sized = post(
                "/echo" + query,
                "text/plain",
                BodyPublishers.fromPublisher(BodyPublishers.ofString(text), bytes.length));
        System.out.println(CLIENT.send(sized, BodyHandlers.discarding()).statusCode());
    }

    static void echoIn(String charset) throws Exception {
        var body = BodyPublishers.ofString(
                "{\"town\":\"K\u00f6ln\",\"password\":\"a-canary-4711\"}", Charset.forName(charset));
        var request = post("/echo?charset", "application/json; charset=" + charset, body);
        System.out.println(CLIENT.send(request, BodyHandlers.ofString()).body().length());
    }

    static void get(String path) throws InterruptedException {
        try {
            System.out.println(CLIENT.send(post(path, "text/plain", BodyPublishers.noBody()), BodyHandlers.ofString())
                    .body());
        } catch (IOException e) {
            System.out.println("no answer");
        }
    }

    public static void main(String[] args) throws Exception {
        HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
        var handlers = Executors.newSingleThreadExecutor();
        server.setExecutor(handlers);
        server.createContext("/echo", Payloads::echo);
        server.createContext("/moved", Payloads::moved);
        server.createContext("/silent", HttpExchange::close);
        // The one thread answers only after the handler has returned.
        server.createContext(
                "/later",
                exchange -> handlers.execute(() -> {
                    try (var out = exchange.getResponseBody()) {
                        exchange.sendResponseHeaders(202, 0);
                        out.write("afterwards".getBytes(StandardCharsets.UTF_8));
                    } catch (IOException e) {
                        throw new UncheckedIOException(e);
                    }
                }));
        server.start();
        try {
            base = "http://127.0.0.1:" + server.getAddress().getPort();
            echoLines(500);
            echoLines(10000);
            echoIn("ISO-8859-1");
            echoIn("UTF-16LE");
            get("/later");
            get("/silent");
        } finally {
            server.stop(0);
            handlers.shutdown();
        }
    }
}
