package rootline.values;

import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.time.temporal.TemporalAccessor;
import rootline.memory.Modules;
import rootline.memory.Raw;
import rootline.memory.Reflection;
import rootline.wire.Format;

/** Reads the JDK's numbers, times and texts. */
final class Scalars {
    private static final int MAX_WORDS = 64;
    private static final long BUILDER_CODER = Modules.EXIST ? Reflection.slot(StringBuilder.class, "coder").offset : 0;

    private Scalars() {}

    /** Reads a BigDecimal by its fields. */
    static void decimal(Fingerprinter to, Object number, Layout layout) {
        long compact = layout.bits(number, 0);
        int exponent = -(int) layout.bits(number, 1);
        if (compact == Long.MIN_VALUE) {
            integer(to, layout.reference(number, 2), exponent);
        } else {
            long size = Math.abs(compact);
            to.digits(compact < 0, exponent, new int[] {(int) (size >>> Integer.SIZE), (int) size});
        }
    }

    /** Reads a BigInteger, times ten to an exponent. A very large number is shown only by its type. */
    static void integer(Fingerprinter to, Object number, int exponent) {
        Layout layout = Layout.of(number);
        int[] magnitude = (int[]) layout.reference(number, 1);
        if (magnitude.length > MAX_WORDS) {
            to.word(Format.KIND_OPAQUE, layout.id, layout.name);
        } else {
            to.digits(layout.bits(number, 0) < 0, exponent, magnitude);
        }
    }

    /** Reads a StringBuilder or a StringBuffer by its fields, since a StringBuffer's methods would take its lock. */
    static void builder(Fingerprinter to, Object builder, Layout layout, int maxLength) {
        Object value = layout.reference(builder, 0);
        int length = (int) layout.bits(builder, 1);
        if (value instanceof char[]) {
            to.characters((char[]) value, Math.min(length, ((char[]) value).length), maxLength);
            return;
        }
        byte[] bytes = (byte[]) value;
        int wide = Raw.getByte(builder, BUILDER_CODER);
        int shown = Math.min(Math.min(length, maxLength), bytes.length >> wide);
        to.mix((long) length << 16 | 8 + wide);
        to.mix(bytes, Fingerprinter.BYTES, shown << wide);
        to.bytesLeft -= shown;
        if (to.out != null) {
            String start = new String(
                    bytes, 0, shown << wide, wide == 0 ? StandardCharsets.ISO_8859_1 : StandardCharsets.UTF_16LE);
            to.writeText(Format.KIND_STRING, start, length - shown);
        }
    }

    /** Reads a java.util.Date, or one of JDBC's subclasses, by its fields. */
    static void date(Fingerprinter to, Object date, Layout layout) {
        if (Boolean.FALSE.equals(Reflection.field(layout.reference(date, 1), "normalized"))) {
            to.word(Format.KIND_UNREADABLE, layout.id, "a Date between a setter and its next use");
            return;
        }
        long millis = layout.bits(date, 0);
        int nanos = Reflection.is(date, "java.sql.Timestamp") ? Reflection.integer(date, "nanos") : 0;
        to.mix(millis);
        to.mix(nanos);
        to.word(
                Format.KIND_TIME,
                layout.id,
                to.out == null
                        ? null
                        : dateText(date, Instant.ofEpochMilli(millis).plusNanos(nanos)));
    }

    /** Formats a date. JDBC's subclasses of Date stand for a time in the default zone. */
    private static String dateText(Object date, Instant instant) {
        if (!date.getClass().getName().startsWith("java.sql.")) {
            return instant.toString();
        }
        LocalDateTime local = LocalDateTime.ofInstant(instant, ZoneId.systemDefault());
        if (Reflection.is(date, "java.sql.Date")) {
            return local.toLocalDate().toString();
        }
        return (Reflection.is(date, "java.sql.Time")
                        ? DateTimeFormatter.ISO_LOCAL_TIME
                        : DateTimeFormatter.ISO_LOCAL_DATE_TIME)
                .format(local);
    }

    /** Reads a java.time value. The fingerprint comes from its fields, since formatting is slow. */
    static void time(Fingerprinter to, Object time, Layout layout) {
        mixFields(to, time, layout);
        to.word(Format.KIND_TIME, layout.id, to.out == null ? null : timeText((TemporalAccessor) time));
    }

    /** Formats a time with its seconds, which toString leaves out if they are zero. */
    private static String timeText(TemporalAccessor time) {
        String text = time.toString();
        int minutes = text.indexOf(':') + 3;
        return minutes > 2 && !text.startsWith(":", minutes)
                ? text.substring(0, minutes) + ":00" + text.substring(minutes)
                : text;
    }

    /** Hashes the fields of a java.time value into the fingerprint, with those of the times and zones within it. */
    private static void mixFields(Fingerprinter to, Object object, Layout layout) {
        for (int i = 0; i < layout.sorts.length; i++) {
            if (layout.sorts[i] != 'L') {
                to.mix(layout.bits(object, i));
                continue;
            }
            Object part = layout.reference(object, i);
            if (part instanceof String) {
                to.mix(part.hashCode());
            } else if (part instanceof TemporalAccessor || part instanceof ZoneId) {
                mixFields(to, part, Layout.of(part));
            }
        }
    }

    /** Reads an immutable object of the JDK by its toString. */
    static void symbol(Fingerprinter to, Object object) {
        to.text(Format.KIND_SYMBOL, object.toString(), Format.CALL_TEXT);
    }
}
