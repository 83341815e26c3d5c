package rootline.hooks;

import java.io.InputStream;
import java.io.Writer;
import java.nio.ByteBuffer;
import rootline.memory.Peek;
import rootline.memory.Tags;

/** Follows the streams through which the program reads and writes HTTP bodies. */
final class Bodies extends Hook {
    /** By a client's or a server's own stream, the body that passes through it. */
    static final Tags<Body> BY_STREAM = new Tags<>();

    private static final String READS = "read() read([B close()";
    private static final String WRITES = "write(I) write([B write(Ljava/nio/ByteBuffer;) close()";

    void watch() {
        Points.add(this, Points.BELOW, "javax/servlet/ServletInputStream jakarta/servlet/ServletInputStream", READS);
        Points.add(this, Points.BELOW, "javax/servlet/ServletOutputStream jakarta/servlet/ServletOutputStream", WRITES);
        // Tomcat's streams, readers and writers, and its parsers of forms, all go through these two.
        Points.add(this, "org/apache/catalina/connector/", "InputBuffer", "realReadBytes");
        Points.add(
                this,
                "org/apache/catalina/connector/",
                "OutputBuffer",
                "writeByte write(I) write([BII) write(Ljava/nio/ByteBuffer;) write([CII) write(Ljava/lang/String;II) reset(Z)");
        Points.add(this, "sun/net/httpserver/", "FixedLengthInputStream ChunkedInputStream", "readImpl");
        Points.add(this, "sun/net/httpserver/", "PlaceholderOutputStream", WRITES);
        Points.add(this, "sun/net/www/protocol/http/HttpURLConnection$", "HttpInputStream", READS + " mark reset");
        Points.add(this, "sun/net/www/protocol/http/HttpURLConnection$", "StreamingOutputStream", WRITES);
        for (String folder : ApacheClients.STREAM_FOLDERS) {
            // These read what is left as they close, so the end of a body is seen without a hook on that.
            Points.add(this, folder, "ContentLengthInputStream ChunkedInputStream", "read() read([B");
            Points.add(this, folder, "IdentityInputStream", READS);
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
                && (Peek.is(stream, "jakarta.servlet.ServletInputStream")
                        || Peek.is(stream, "javax.servlet.ServletInputStream"));
    }

    /** A container also reads a request's stream without handing it out, to parse a form. So that goes by the thread. */
    private static Body bodyOf(Visit visit) {
        Body body = BY_STREAM.get(visit.self);
        Exchange serving = visit.doing.serving;
        if (body == null && serving instanceof ServletExchange && ((ServletExchange) serving).isReadByAnyStream()) {
            return serving.request;
        }
        return body;
    }

    @Override
    boolean before(Visit visit) {
        Body body = bodyOf(visit);
        // One method of a stream often calls another.
        if (body == null || body.isEnded() || body == visit.doing.inBody) {
            return false;
        }
        if (visit.method.equals("close")) {
            body.close();
            return false;
        }
        if (visit.method.startsWith("write") && !dropsWrites(visit.self)) {
            written(body, visit.arguments, visit.self instanceof Writer && visit.method.equals("write"));
        }
        visit.state = new Body[] {body, visit.doing.inBody};
        visit.doing.inBody = body;
        return true;
    }

    /** Tomcat's buffer does so after sendError and sendRedirect. */
    private static boolean dropsWrites(Object stream) {
        return stream instanceof Writer
                && (Boolean.TRUE.equals(Peek.field(stream, "suspended"))
                        || Boolean.TRUE.equals(Peek.field(stream, "closed")));
    }

    /** Takes the arguments of a method that writes. A lone integer is a character or a byte. */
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
            characters(body, data, (Integer) arguments[1], (Integer) arguments[2]);
        }
    }

    private static void characters(Body body, Object data, int start, int length) {
        int size = data instanceof String ? ((String) data).length() : ((char[]) data).length;
        if (start >= 0 && length >= 0 && length <= size - start) {
            body.add(
                    data instanceof String
                            ? ((String) data).substring(start, start + length)
                            : new String((char[]) data, start, length));
        }
    }

    @Override
    void after(Visit visit, Object result, Throwable error) {
        Body body = ((Body[]) visit.state)[0];
        visit.doing.inBody = ((Body[]) visit.state)[1];
        if (error != null) {
            return;
        }
        if (visit.method.equals("mark")) {
            body.mark();
        } else if (visit.method.equals("reset") && visit.self instanceof InputStream) {
            body.rewind();
        } else if (visit.method.equals("reset")) {
            body.restart();
        } else if (result instanceof Integer) {
            read(body, visit, (Integer) result);
        }
    }

    private static void read(Body body, Visit visit, int count) {
        Object[] arguments = visit.arguments;
        if (count < 0
                && visit.method.equals("realReadBytes")
                && Boolean.TRUE.equals(Peek.field(visit.self, "closed"))) {
            body.cutShort();
        } else if (count < 0) {
            body.end();
        } else if (visit.method.equals("realReadBytes")) {
            body.add((ByteBuffer) Peek.field(visit.self, "bb"));
        } else if (arguments.length == 0) {
            body.add(new byte[] {(byte) count}, 0, 1);
        } else {
            body.add((byte[]) arguments[0], arguments.length > 1 ? (Integer) arguments[1] : 0, count);
        }
    }
}
