package rootline.hooks;

import java.net.Socket;
import rootline.calls.Call;
import rootline.calls.Functions;
import rootline.memory.Reflection;
import rootline.memory.WeakIdentityMap;
import rootline.wire.Span;

/**
 * Watches outgoing sockets. It tells on which one a blocking HTTP client sends its request, and names a library that
 * writes to one for the project's code, outside any effect that is recorded.
 */
final class Sockets extends Hook {
    /** Connections that these packages of the JDK open carry recorded effects. */
    private static final String[] RECORDED_BY_HOOKS = {
        "sun.net.www.protocol.http", "jdk.internal.net.http.", "java.sql."
    };

    private static final String[] JDK_AND_AGENT = {"java.", "javax.net.", "jdk.", "sun.", "com.sun.jndi.", "rootline."};
    /** A library is named by no more than this many parts of its package. */
    private static final int PACKAGE_DEPTH = 3;

    /**
     * For each socket that has not been written to, the package that opened it. A check that a port is open writes
     * nothing.
     */
    private final WeakIdentityMap<String> unrecorded = new WeakIdentityMap<>();

    void watch() {
        // Whichever the client, and beneath TLS too, this is where a request meets its socket.
        HookPoints.add(this, "java/net/", "Socket$SocketOutputStream", "write([BII)");
        HookPoints.add(this, "java/net/", "SocketOutputStream", "socketWrite");
        HookPoints.add(this, "java/net/", "Socket", "connect(Ljava/net/SocketAddress;I)");
        HookPoints.add(this, "sun/nio/ch/", "SocketChannelImpl", "connect(Ljava/net/SocketAddress;)");
    }

    @Override
    boolean before(Invocation invocation) {
        if (invocation.method.equals("connect")) {
            invocation.state = isForProject(invocation) ? opener() : null;
            return invocation.state != null;
        }
        Socket socket = (Socket) Reflection.either(invocation.self, "parent", "socket");
        Exchange sending = invocation.hookState.sending;
        if (socket != null && sending != null && socket.getLocalPort() != sending.port) {
            sending.port = socket.getLocalPort();
            sending.connect(socket.getLocalSocketAddress(), socket.getRemoteSocketAddress());
        }
        String opener = unrecorded.remove(socket);
        if (opener != null && sending == null && invocation.hookState.jdbcKind == null) {
            UnhookedLibrary.noteSocket(opener);
        }
        return false;
    }

    @Override
    void after(Invocation invocation, Object result, Throwable error) {
        if (error == null && invocation.self instanceof Socket) {
            unrecorded.put(invocation.self, (String) invocation.state);
        } else if (error == null) {
            // A channel's writes are too hot to watch.
            UnhookedLibrary.noteSocket((String) invocation.state);
        }
    }

    /**
     * Returns whether the project's code is connecting. What a build tool, a debugger or a test's own code connects to
     * is not an effect of the program's.
     */
    private static boolean isForProject(Invocation invocation) {
        HookState hookState = invocation.hookState;
        if (hookState.sending != null || hookState.jdbcKind != null || hookState.logging) {
            return false;
        }
        Span parent = invocation.threadState.parent();
        return parent instanceof Call && !((Call) parent).function.isTest;
    }

    /** Returns the package that is opening a socket, or null if that is a JDBC driver or an HTTP client with hooks. */
    private static String opener() {
        String library = null;
        for (StackTraceElement frame : new Throwable().getStackTrace()) {
            String name = frame.getClassName();
            if (Functions.ALL.isOwn(name)) {
                break;
            }
            if (HookPoints.usesJdbc(name) || startsWithAny(name, RECORDED_BY_HOOKS)) {
                return null;
            }
            if (library == null && !startsWithAny(name, JDK_AND_AGENT)) {
                library = packageOf(name);
            }
        }
        return library == null ? "java.net" : library;
    }

    private static boolean startsWithAny(String name, String[] prefixes) {
        for (String prefix : prefixes) {
            if (name.startsWith(prefix)) {
                return true;
            }
        }
        return false;
    }

    private static String packageOf(String className) {
        int end = -1;
        for (int parts = 0; parts < PACKAGE_DEPTH && className.indexOf('.', end + 1) >= 0; parts++) {
            end = className.indexOf('.', end + 1);
        }
        return end < 0 ? className : className.substring(0, end);
    }
}
