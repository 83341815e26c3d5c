package rootline.values;

import java.util.ConcurrentModificationException;
import java.util.Map;
import java.util.NoSuchElementException;
import rootline.memory.DontInline;
import rootline.wire.Encoded;
import rootline.wire.Encoder;
import rootline.wire.Format;
import rootline.wire.Stream;

/**
 * Reads the program's values for one thread, and sends those that the collector does not have yet. A value is given as
 * a sort, which is a descriptor's letter, with the object if that is L and otherwise the primitive's bits.
 */
public final class Values {
    private final Walker walker = new Walker();
    private final Layout[] layoutCache = {null};
    private Encoder encoder;

    public Values() {
        useCallLimits();
    }

    private void useCallLimits() {
        setLimits(Format.CALL_ITEMS, Format.CALL_TEXT, Format.CALL_INNER_TEXT);
    }

    private void setLimits(int items, int text, int innerText) {
        walker.maxItems = items;
        walker.maxText = text;
        walker.maxInnerText = innerText;
    }

    /** Returns a hash of all that would be shown of a value. */
    public long fingerprint(char sort, Object object, long bits) {
        return walk(null, Format.JVM_CALL_BYTES, sort, object, bits);
    }

    /** Returns a value's fingerprint, using one place in a cache of the layouts that were seen last. */
    public long fingerprint(char sort, Object object, long bits, Layout[] layoutCache, int place) {
        return walk(null, Format.JVM_CALL_BYTES, sort, object, bits, layoutCache, place);
    }

    /** Returns whether an argument or a result can change, and so gets an identity. */
    public static boolean isMutable(char sort, Object object, Layout[] layoutCache, int place) {
        return sort == 'L'
                && object != null
                && !(object instanceof String)
                && Layout.of(object, layoutCache, place).isMutable;
    }

    /** Returns the serial of the value that has a fingerprint. The value is sent unless the collector still has it. */
    public long serial(long fingerprint, char sort, Object object, long bits) {
        long serial = Stream.INSTANCE.recall(fingerprint);
        return serial != 0 ? serial : send(sort, object, bits);
    }

    /**
     * Encodes and sends a value. If another thread changes the value meanwhile, the encoding is not filed under its
     * fingerprint.
     */
    @DontInline
    private long send(char sort, Object object, long bits) {
        long fingerprint = walk(clearedEncoder(), Format.JVM_CALL_BYTES, sort, object, bits);
        return Stream.INSTANCE.send(
                fingerprint == fingerprint(sort, object, bits) ? fingerprint : ~fingerprint, encoder);
    }

    private Encoder clearedEncoder() {
        if (encoder == null) {
            encoder = new Encoder();
        }
        return encoder.clear();
    }

    /** Traverses a value and returns its fingerprint. The value is encoded too, unless the encoder is null. */
    private long walk(Encoder out, int bytesLeft, char sort, Object object, long bits) {
        return walk(out, bytesLeft, sort, object, bits, layoutCache, 0);
    }

    @DontInline
    private long walk(
            Encoder out, int bytesLeft, char sort, Object object, long bits, Layout[] layoutCache, int place) {
        walker.start(out, bytesLeft);
        if (sort != 'L') {
            walker.primitive(sort, bits);
            return walker.fingerprint;
        }
        try {
            walker.value(object, 0, layoutCache, place);
        } catch (ConcurrentModificationException
                | NoSuchElementException
                | IndexOutOfBoundsException
                | NullPointerException e) {
            restartAsUnreadable(out, bytesLeft, "a collection in it was being changed");
        } catch (RuntimeException | LinkageError e) {
            restartAsUnreadable(
                    out, bytesLeft, "reading it failed: " + e.getClass().getName());
        }
        return walker.fingerprint;
    }

    private void restartAsUnreadable(Encoder out, int bytesLeft, String why) {
        walker.start(out == null ? null : out.clear(), bytesLeft);
        walker.word(Format.KIND_UNREADABLE, why.hashCode(), why);
    }

    /** Encodes a value for an effect, with longer texts. */
    public Encoded encode(Object object) {
        return encode(object, Format.CALL_ITEMS);
    }

    /** Encodes an object within the limits for a call. It suits one of many values in an effect, such as a column's. */
    public Encoded encodeBrief(Object object) {
        return encodeBrief('L', object, 0);
    }

    /** Encodes an object or a primitive within the limits for a call. */
    public Encoded encodeBrief(char sort, Object object, long bits) {
        walk(clearedEncoder(), Format.JVM_CALL_BYTES, sort, object, bits);
        return new Encoded(encoder);
    }

    private Encoded encode(Object object, int items) {
        setLimits(items, Format.JVM_EFFECT_TEXT, Format.JVM_EFFECT_TEXT);
        try {
            walk(clearedEncoder(), Format.JVM_EFFECT_BYTES, 'L', object, 0);
        } finally {
            useCallLimits();
        }
        return new Encoded(encoder);
    }

    /**
     * Encodes the agent's own map of an effect's arguments or attributes, which may hold encoded values. Returns null
     * if the map is empty.
     */
    public Encoded named(Map<String, ?> values) {
        return values.isEmpty() ? null : encode(values, Format.JVM_EFFECT_ITEMS);
    }

    /** Encodes the agent's own list of an effect's values. Returns null if the list is null or empty. */
    public Encoded listed(Object[] values) {
        return values == null || values.length == 0 ? null : encode(values, Format.JVM_EFFECT_ITEMS);
    }

    /** Encodes a value for a payload, with all its items and whole texts. It may be too large for a record. */
    public Encoded whole(Object object) {
        Encoder large = new Encoder();
        setLimits(Format.MAX_PART, Format.MAX_PART, Format.MAX_PART);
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
        walker.start(clearedEncoder(), Format.JVM_CALL_BYTES);
        try {
            Errors.write(walker, error, frames);
        } catch (RuntimeException | LinkageError e) {
            walker.start(clearedEncoder(), Format.JVM_CALL_BYTES);
            Errors.writeWithoutStack(walker, error);
        }
        return new Encoded(encoder);
    }
}
