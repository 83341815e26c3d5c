package rootline.hooks;

import java.io.InputStream;
import java.io.Writer;
import java.nio.ByteBuffer;
import rootline.memory.Reflection;
import rootline.memory.WeakIdentityMap;

/** Follows the streams through which the program reads and writes HTTP bodies. */
final class Bodies extends Hook {
    /** For each stream of a client or a server, the body that passes through it. */
    static final WeakIdentityMap<Body> BY_STREAM = new WeakIdentityMap<>();

    private static final String READS = "read() read([B close()";
    private static final String WRITES = "write(I) write([B write(Ljava/nio/ByteBuffer;) close()";

    void watch() {
        HookPoints.add(
                this, HookPoints.BELOW, "javax/servlet/ServletInputStream jakarta/servlet/ServletInputStream", READS);
        HookPoints.add(
                this,
                HookPoints.BELOW,
                "javax/servlet/ServletOutputStream jakarta/servlet/ServletOutputStream",
                WRITES);
        // Tomcat's streams, readers and writers, and its parsers of forms, all go through these two.
        HookPoints.add(this, "org/apache/catalina/connector/", "InputBuffer", "realReadBytes");
        HookPoints.add(
                this,
                "org/apache/catalina/connector/",
                "OutputBuffer",
                "writeByte write(I) write([BII) write(Ljava/nio/ByteBuffer;) write([CII) write(Ljava/lang/String;II) reset(Z)");
        HookPoints.add(this, "sun/net/httpserver/", "FixedLengthInputStream ChunkedInputStream", "readImpl");
        HookPoints.add(this, "sun/net/httpserver/", "PlaceholderOutputStream", WRITES);
        HookPoints.add(this, "sun/net/www/protocol/http/HttpURLConnection$", "HttpInputStream", READS + " mark reset");
        HookPoints.add(this, "sun/net/www/protocol/http/HttpURLConnection$", "StreamingOutputStream", WRITES);
        for (String folder : ApacheClients.STREAM_FOLDERS) {
            // These read what is left as they close, so the end of a body is seen without a hook on that.
            HookPoints.add(this, folder, "ContentLengthInputStream ChunkedInputStream", "read() read([B");
            HookPoints.add(this, folder, "IdentityInputStream", READS);
        }
    }

    @Override
    boolean cares(String method, Object self, Object[] arguments) {
        Body body = BY_STREAM.get(self);
        return body != null ? !body.isEnded() : isServletInput(self);
    }

    /** A thread that reads for one request may have been started by another, which is left out. */
    @Override
    boolean followsSkipped() {
        return true;
    }

    private static boolean isServletInput(Object stream) {
        return stream instanceof InputStream
                && (Reflection.is(stream, "jakarta.servlet.ServletInputStream")
                        || Reflection.is(stream, "javax.servlet.ServletInputStream"));
    }

    /**
     * Returns the body of the stream in an invocation. A container also reads a request's stream without handing it
     * out, to parse a form, so that body is found through the thread.
     */
    private static Body bodyOf(Invocation invocation) {
        Body body = BY_STREAM.get(invocation.self);
        Exchange serving = invocation.hookState.serving;
        if (body == null && serving instanceof ServletExchange && ((ServletExchange) serving).isReadByAnyStream()) {
            return serving.request;
        }
        return body;
    }

    @Override
    boolean before(Invocation invocation) {
        Body body = bodyOf(invocation);
        // One method of a stream often calls another.
        if (body == null || body.isEnded() || body == invocation.hookState.inBody) {
            return false;
        }
        if (invocation.method.equals("close")) {
            body.close();
            return false;
        }
        if (invocation.method.startsWith("write") && !dropsWrites(invocation.self)) {
            written(body, invocation.arguments, invocation.self instanceof Writer && invocation.method.equals("write"));
        }
        invocation.state = new Body[] {body, invocation.hookState.inBody};
        invocation.hookState.inBody = body;
        return true;
    }

    /** Returns whether a stream discards what is written, as Tomcat's buffer does after sendError and sendRedirect. */
    private static boolean dropsWrites(Object stream) {
        return stream instanceof Writer
                && (Boolean.TRUE.equals(Reflection.field(stream, "suspended"))
                        || Boolean.TRUE.equals(Reflection.field(stream, "closed")));
    }

    /** Adds to a body the arguments of a method that writes. A lone integer is a character or a byte. */
    static void written(Body body, Object[] arguments, boolean isCharacter) {
        Object data = arguments[0];
        if (data instanceof Integer && isCharacter) {
            body.add(String.valueOf((char) (int) (Integer) data));
        } else if (data instanceof Integer) {
            body.add(new byte[] {((Integer) data).byteValue()}, 0, 1);
        } else if (data instanceof ByteBuffer) {
            body.add((ByteBuffer) data);
        } else if (data instanceof byte[] && arguments.length == 1) {
            body.add((byte[]) data, 0, ((byte[]) data).length);
        } else if (data instanceof byte[]) {
            body.add((byte[]) data, (Integer) arguments[1], (Integer) arguments[2]);
        } else if (data != null) {
            addCharacters(body, data, (Integer) arguments[1], (Integer) arguments[2]);
        }
    }

    private static void addCharacters(Body body, Object data, int start, int length) {
        int size = data instanceof String ? ((String) data).length() : ((char[]) data).length;
        if (start >= 0 && length >= 0 && length <= size - start) {
            body.add(
                    data instanceof String
                            ? ((String) data).substring(start, start + length)
                            : new String((char[]) data, start, length));
        }
    }

    @Override
    void after(Invocation invocation, Object result, Throwable error) {
        Body body = ((Body[]) invocation.state)[0];
        invocation.hookState.inBody = ((Body[]) invocation.state)[1];
        if (error != null) {
            return;
        }
        if (invocation.method.equals("mark")) {
            body.mark();
        } else if (invocation.method.equals("reset") && invocation.self instanceof InputStream) {
            body.rewind();
        } else if (invocation.method.equals("reset")) {
            body.restart();
        } else if (result instanceof Integer) {
            addBytesRead(body, invocation, (Integer) result);
        }
    }

    /** Adds to a body the bytes that a read has just returned, or ends the body at the end of its stream. */
    private static void addBytesRead(Body body, Invocation invocation, int count) {
        Object[] arguments = invocation.arguments;
        if (count < 0
                && invocation.method.equals("realReadBytes")
                && Boolean.TRUE.equals(Reflection.field(invocation.self, "closed"))) {
            body.cutShort();
        } else if (count < 0) {
            body.end();
        } else if (invocation.method.equals("realReadBytes")) {
            body.add((ByteBuffer) Reflection.field(invocation.self, "bb"));
        } else if (arguments.length == 0) {
            body.add(new byte[] {(byte) count}, 0, 1);
        } else {
            body.add((byte[]) arguments[0], arguments.length > 1 ? (Integer) arguments[1] : 0, count);
        }
    }
}
