package rootline.values;

import java.util.ConcurrentModificationException;
import java.util.Map;
import java.util.NoSuchElementException;
import rootline.memory.DontInline;
import rootline.wire.Encoded;
import rootline.wire.Encoder;
import rootline.wire.Format;
import rootline.wire.Stream;

/** Reads values for one thread, and sends those that the collector does not have. */
public final class Values {
    private final Walker walker = new Walker();
    private final Layout[] guess = {null};
    private Encoder encoder;

    public Values() {
        useCallLimits();
    }

    private void useCallLimits() {
        limit(Format.CALL_ITEMS, Format.CALL_TEXT, Format.CALL_INNER_TEXT);
    }

    private void limit(int items, int text, int innerText) {
        walker.mostItems = items;
        walker.longestText = text;
        walker.longestInnerText = innerText;
    }

    /** Makes the print of an object, or by another sort than L, of a primitive's bits. */
    public long print(char sort, Object object, long bits) {
        return walk(null, Format.JVM_CALL_BYTES, sort, object, bits);
    }

    /** The same, given a place among guesses at the object's layout. */
    public long print(char sort, Object object, long bits, Layout[] guesses, int place) {
        return walk(null, Format.JVM_CALL_BYTES, sort, object, bits, guesses, place);
    }

    /** Tells whether an argument or a result can change, and so gets an identity. */
    public static boolean isMutable(char sort, Object object, Layout[] guesses, int place) {
        return sort == 'L' && object != null && !(object instanceof String) && Layout.of(object, guesses, place).isMutable;
    }

    /** Returns the serial of a value that has some print, which is sent unless it has been. */
    public long serial(long print, char sort, Object object, long bits) {
        long serial = Stream.ONE.recall(print);
        return serial != 0 ? serial : send(sort, object, bits);
    }

    /** Its print is taken again as it is encoded. Another thread may be changing it, so that must hold afterwards too. */
    @DontInline
    private long send(char sort, Object object, long bits) {
        long print = walk(encoder(), Format.JVM_CALL_BYTES, sort, object, bits);
        return Stream.ONE.send(print == print(sort, object, bits) ? print : ~print, encoder);
    }

    private Encoder encoder() {
        if (encoder == null) {
            encoder = new Encoder();
        }
        return encoder.clear();
    }

    private long walk(Encoder out, int room, char sort, Object object, long bits) {
        return walk(out, room, sort, object, bits, guess, 0);
    }

    @DontInline
    private long walk(Encoder out, int room, char sort, Object object, long bits, Layout[] guesses, int place) {
        walker.start(out, room);
        if (sort != 'L') {
            walker.primitive(sort, bits);
            return walker.print;
        }
        try {
            walker.value(object, 0, guesses, place);
        } catch (ConcurrentModificationException
                | NoSuchElementException
                | IndexOutOfBoundsException
                | NullPointerException e) {
            unreadable(out, room, "a collection in it was being changed");
        } catch (RuntimeException | LinkageError e) {
            unreadable(out, room, "reading it failed: " + e.getClass().getName());
        }
        return walker.print;
    }

    private void unreadable(Encoder out, int room, String why) {
        walker.start(out == null ? null : out.clear(), room);
        walker.word(Format.KIND_UNREADABLE, why.hashCode(), why);
    }

    /** Encodes a value for an effect, with longer texts. */
    public Encoded encode(Object object) {
        return encode(object, Format.CALL_ITEMS);
    }

    /** Encodes a value that is one of many in an effect, such as a column's. */
    public Encoded bound(Object object) {
        return bound('L', object, 0);
    }

    /** The same for an object, or by another sort than L, for a primitive's bits. */
    public Encoded bound(char sort, Object object, long bits) {
        walk(encoder(), Format.JVM_CALL_BYTES, sort, object, bits);
        return new Encoded(encoder);
    }

    private Encoded encode(Object object, int items) {
        limit(items, Format.JVM_EFFECT_TEXT, Format.JVM_EFFECT_TEXT);
        try {
            walk(encoder(), Format.JVM_EFFECT_BYTES, 'L', object, 0);
        } finally {
            useCallLimits();
        }
        return new Encoded(encoder);
    }

    /** Encodes the agent's own map of an effect's arguments or attributes, which may hold encoded values, or null for an empty one. */
    public Encoded named(Map<String, ?> values) {
        return values.isEmpty() ? null : encode(values, Format.JVM_EFFECT_ITEMS);
    }

    /** The same for a list. */
    public Encoded listed(Object[] values) {
        return values == null || values.length == 0 ? null : encode(values, Format.JVM_EFFECT_ITEMS);
    }

    /** Encodes a value for a payload, with all its items and whole texts. It may be too large for a record. */
    public Encoded whole(Object object) {
        Encoder large = new Encoder();
        limit(Format.MAX_PART, Format.MAX_PART, Format.MAX_PART);
        try {
            walk(large, Format.MAX_PART, 'L', object, 0);
        } finally {
            useCallLimits();
            // The walker would otherwise keep the large encoder alive.
            walker.start(null, 0);
        }
        return new Encoded(large);
    }

    /** Encodes an exception with its stack and its causes. */
    public Encoded thrown(Throwable error, Errors.Frames frames) {
        walker.start(encoder(), Format.JVM_CALL_BYTES);
        try {
            Errors.write(walker, error, frames);
        } catch (RuntimeException | LinkageError e) {
            walker.start(encoder(), Format.JVM_CALL_BYTES);
            Errors.writeBrief(walker, error);
        }
        return new Encoded(encoder);
    }
}
