package rootline.hooks;

import java.io.BufferedInputStream;
import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.CharArrayReader;
import java.io.InputStream;
import java.io.Reader;
import java.io.StringReader;
import java.lang.reflect.Proxy;
import java.net.URL;
import java.util.Arrays;
import rootline.calls.Functions;
import rootline.memory.Reflection;
import rootline.memory.WeakIdentityMap;
import rootline.wire.Encoded;
import rootline.wire.Flattened;

/**
 * Finds the content of a bind value that only stands for it: a stream, a reader, a LOB or a driver's array. Reading a
 * stream would use it up, so only content that lies in memory can be had.
 */
final class DriverValues {
    /** Stands for content that cannot be had. */
    static final Object UNREADABLE = new Object();

    private static final ClassValue<Boolean> IS_HANDLE = new ClassValue<Boolean>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
            for (String name : "Blob Clob SQLXML Array Struct Ref".split(" ")) {
                if (Reflection.isSubtype(type, "java.sql." + name)) {
                    return true;
                }
            }
            return false;
        }
    };

    /**
     * For each LOB or array that a connection has created, what the program has put in it: a ByteArrayOutputStream, a
     * StringBuilder, the shown and the whole encoding of an array's elements, or UNREADABLE.
     */
    private final WeakIdentityMap<Object> contents = new WeakIdentityMap<>();

    /** Starts to track the content of a LOB or an array that a connection has just created. */
    void created(Invocation invocation, Object handle) {
        if (handle == null) {
            return;
        }
        if (invocation.method.equals("createArrayOf")) {
            Object elements = invocation.arguments[1];
            Encoded shown = invocation.threadState.values.encodeBrief(elements);
            contents.put(handle, new Encoded[] {
                shown, Flattened.isWhole(shown) ? shown : invocation.threadState.values.whole(elements)
            });
        } else {
            contents.put(
                    handle, invocation.method.equals("createBlob") ? new ByteArrayOutputStream() : new StringBuilder());
        }
    }

    /**
     * Updates a tracked LOB's content after one of its methods has run. Any change but appending bytes or text makes
     * the content unreadable.
     */
    void changed(Invocation invocation, Throwable error) {
        Object content = contents.get(invocation.self);
        if (content == null || invocation.method.startsWith("get")) {
            return;
        }
        Object[] arguments = invocation.arguments;
        // SQLXML.setString has no position.
        long offset = arguments.length > 1 ? (Long) arguments[0] - 1 : 0;
        Object data = error != null || arguments.length == 0 ? null : arguments[Math.min(arguments.length - 1, 1)];
        int start = arguments.length > 2 ? (Integer) arguments[2] : 0;
        if (data instanceof byte[]
                && content instanceof ByteArrayOutputStream
                && ((ByteArrayOutputStream) content).size() == offset) {
            int length = arguments.length > 2 ? (Integer) arguments[3] : ((byte[]) data).length;
            ((ByteArrayOutputStream) content).write((byte[]) data, start, length);
        } else if (data instanceof String
                && content instanceof StringBuilder
                && ((StringBuilder) content).length() == offset) {
            int length = arguments.length > 2 ? (Integer) arguments[3] : ((String) data).length();
            ((StringBuilder) content).append((String) data, start, start + length);
        } else {
            contents.put(invocation.self, UNREADABLE);
        }
    }

    /** Returns the content of a value, which for most is the value itself. A stream is read to some length, unless that is negative. */
    Object contentOf(Object value, long length) {
        if (value instanceof InputStream) {
            return bytesOf(value, length);
        }
        if (value instanceof Reader) {
            return textOf(value, length);
        }
        if (value instanceof URL) {
            // A URL's toString would run its handler, which may be the program's.
            URL url = (URL) value;
            return url.getProtocol() + ":" + (url.getAuthority() == null ? "" : "//" + url.getAuthority())
                    + url.getFile() + (url.getRef() == null ? "" : "#" + url.getRef());
        }
        return value != null && IS_HANDLE.get(value.getClass()) ? contentOfHandle(value) : value;
    }

    /** Returns the content of a LOB or of a driver's array, or UNREADABLE. */
    private Object contentOfHandle(Object handle) {
        Object content = contents.get(handle);
        if (content != null) {
            return content instanceof ByteArrayOutputStream ? ((ByteArrayOutputStream) content).toByteArray() : content;
        }
        if (Reflection.is(handle, "javax.sql.rowset.serial.SerialBlob")) {
            return sliceBytes(Reflection.field(handle, "buf"), 0, Reflection.integer(handle, "len"), -1);
        }
        if (Reflection.is(handle, "javax.sql.rowset.serial.SerialClob")) {
            return sliceText(Reflection.field(handle, "buf"), 0, Reflection.integer(handle, "len"), -1);
        }
        if (Reflection.is(handle, "org.postgresql.jdbc.PgArray")) {
            return Reflection.either(handle, "fieldString", "fieldBytes");
        }
        // Hibernate's LOBs hold a stream. In older versions they are proxies.
        Object lob = Proxy.isProxyClass(handle.getClass()) ? Proxy.getInvocationHandler(handle) : handle;
        if (lob.getClass().getName().startsWith("org.hibernate.")) {
            Object characters = Reflection.field(lob, "characterStream", "reader");
            return characters != null ? textOf(characters, -1) : bytesOf(Reflection.field(lob, "binaryStream"), -1);
        }
        return UNREADABLE;
    }

    /** Returns the unread bytes of a stream that lies in memory, without consuming them, or UNREADABLE. */
    private static Object bytesOf(Object stream, long limit) {
        if (stream != null
                && stream.getClass() == BufferedInputStream.class
                && Reflection.integer(stream, "count") == 0) {
            return bytesOf(Reflection.field(stream, "in"), limit);
        }
        // The program's subclass may read from elsewhere.
        if (stream instanceof ByteArrayInputStream
                && !Functions.ALL.isOwn(stream.getClass().getName())) {
            return sliceBytes(
                    Reflection.field(stream, "buf"),
                    Reflection.integer(stream, "pos"),
                    Reflection.integer(stream, "count"),
                    limit);
        }
        return UNREADABLE;
    }

    /** Returns the unread text of a reader that lies in memory, without consuming it, or UNREADABLE. */
    private static Object textOf(Object reader, long limit) {
        Class<?> type = reader == null ? null : reader.getClass();
        if (type == BufferedReader.class && Reflection.integer(reader, "nChars") == 0) {
            return textOf(Reflection.field(reader, "in"), limit);
        }
        if (type == CharArrayReader.class) {
            return sliceText(
                    Reflection.field(reader, "buf"),
                    Reflection.integer(reader, "pos"),
                    Reflection.integer(reader, "count"),
                    limit);
        }
        if (type != StringReader.class) {
            return UNREADABLE;
        }
        // In newer JDKs a StringReader passes its calls on to a reader of any CharSequence.
        Object inner = Reflection.field(reader, "r");
        Object source = inner == null ? reader : inner;
        Object text = Reflection.either(source, "str", "val$cs");
        return sliceText(
                text,
                Reflection.integer(source, "next"),
                text instanceof String ? ((String) text).length() : -1,
                limit);
    }

    private static Object sliceBytes(Object array, int start, int end, long limit) {
        return array instanceof byte[] && start >= 0 && start <= end
                ? Arrays.copyOfRange((byte[]) array, start, limitedEnd(start, end, limit))
                : UNREADABLE;
    }

    private static Object sliceText(Object characters, int start, int end, long limit) {
        Object text = characters instanceof char[] ? new String((char[]) characters) : characters;
        return text instanceof String && start >= 0 && start <= end
                ? ((String) text).substring(start, limitedEnd(start, end, limit))
                : UNREADABLE;
    }

    private static int limitedEnd(int start, int end, long limit) {
        return limit < 0 || limit > end - start ? end : start + (int) limit;
    }
}
