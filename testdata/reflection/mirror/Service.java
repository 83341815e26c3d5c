package mirror;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.Supplier;
import subjects.Classic;

/** Serves what reflection sees at /view, and runs the same classes at /work, or many times at /hot. */
public final class Service {
    private static final List<Class<?>> CLASSES = new ArrayList<>();
    private static final List<Callable<?>> WORK = new ArrayList<>();

    private Service() {}

    /** Defines a class from a file that is not on the class path, as a generator of classes would. */
    private static final class Generator extends ClassLoader {
        Class<?> define(Path file) throws IOException {
            byte[] bytes = Files.readAllBytes(file);
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    /** Takes a port, and the names of classes that supply the subjects and put them to work. */
    public static void main(String[] args) throws Exception {
        for (int i = 1; i < args.length; i++) {
            Object subjects = Class.forName(args[i]).getConstructor().newInstance();
            Collections.addAll(CLASSES, (Class<?>[]) ((Supplier<?>) subjects).get());
            WORK.add((Callable<?>) subjects);
        }
        CLASSES.add(new Generator().define(Paths.get("generated.bytes")));
        // These classes of the JDK get hooks.
        Collections.addAll(CLASSES, Thread.class, Runtime.class, ThreadPoolExecutor.class, FutureTask.class);

        System.setProperty("sun.net.httpserver.nodelay", "true");
        HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", Integer.parseInt(args[0])), 0);
        server.createContext("/view", exchange -> answer(exchange, Service::view));
        server.createContext("/work", exchange -> answer(exchange, Service::work));
        server.createContext("/hot", exchange -> answer(exchange, Classic::heat));
        server.start();
    }

    private static Object view() {
        Mirror mirror = new Mirror();
        CLASSES.forEach(mirror::describe);
        return mirror;
    }

    private static Object work() throws Exception {
        List<Object> results = new ArrayList<>();
        for (Callable<?> work : WORK) {
            results.add(work.call());
        }
        return results;
    }

    private static void answer(HttpExchange exchange, Callable<Object> work) throws IOException {
        int status = 200;
        Object result;
        try {
            result = work.call();
        } catch (Exception | LinkageError e) {
            status = 500;
            result = e;
        }
        byte[] body = result.toString().getBytes(StandardCharsets.UTF_8);
        exchange.sendResponseHeaders(status, body.length);
        exchange.getResponseBody().write(body);
        exchange.close();
    }
}
