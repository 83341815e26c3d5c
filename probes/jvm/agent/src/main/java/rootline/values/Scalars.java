package rootline.values;

import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.time.temporal.TemporalAccessor;
import rootline.memory.Modules;
import rootline.memory.Peek;
import rootline.memory.Raw;
import rootline.wire.Format;

/** Reads the JDK's numbers, times and texts. */
final class Scalars {
    private static final int MOST_WORDS = 64;
    private static final long BUILDER_CODER = Modules.EXIST ? Peek.slot(StringBuilder.class, "coder").offset : 0;

    private Scalars() {}

    static void decimal(Printer to, Object number, Layout layout) {
        long compact = layout.bits(number, 0);
        int exponent = -(int) layout.bits(number, 1);
        if (compact == Long.MIN_VALUE) {
            integer(to, layout.reference(number, 2), exponent);
        } else {
            long size = Math.abs(compact);
            to.digits(compact < 0, exponent, new int[] {(int) (size >>> Integer.SIZE), (int) size});
        }
    }

    static void integer(Printer to, Object number, int exponent) {
        Layout layout = Layout.of(number);
        int[] magnitude = (int[]) layout.reference(number, 1);
        if (magnitude.length > MOST_WORDS) {
            to.word(Format.KIND_OPAQUE, layout.id, layout.name);
        } else {
            to.digits(layout.bits(number, 0) < 0, exponent, magnitude);
        }
    }

    /** A StringBuffer's own methods would take its lock. */
    static void builder(Printer to, Object builder, Layout layout, int most) {
        Object value = layout.reference(builder, 0);
        int length = (int) layout.bits(builder, 1);
        if (value instanceof char[]) {
            to.characters((char[]) value, Math.min(length, ((char[]) value).length), most);
            return;
        }
        byte[] bytes = (byte[]) value;
        int wide = Raw.getByte(builder, BUILDER_CODER);
        int shown = Math.min(Math.min(length, most), bytes.length >> wide);
        to.mix((long) length << 16 | 8 + wide);
        to.mix(bytes, Printer.BYTES, shown << wide);
        to.room -= shown;
        if (to.out != null) {
            String start = new String(
                    bytes, 0, shown << wide, wide == 0 ? StandardCharsets.ISO_8859_1 : StandardCharsets.UTF_16LE);
            to.writeText(Format.KIND_STRING, start, length - shown);
        }
    }

    static void date(Printer to, Object date, Layout layout) {
        if (Boolean.FALSE.equals(Peek.field(layout.reference(date, 1), "normalized"))) {
            to.word(Format.KIND_UNREADABLE, layout.id, "a Date between a setter and its next use");
            return;
        }
        long millis = layout.bits(date, 0);
        int nanos = Peek.is(date, "java.sql.Timestamp") ? Peek.integer(date, "nanos") : 0;
        to.mix(millis);
        to.mix(nanos);
        to.word(
                Format.KIND_TIME,
                layout.id,
                to.out == null
                        ? null
                        : dateText(date, Instant.ofEpochMilli(millis).plusNanos(nanos)));
    }

    /** Those of JDBC stand for a time in the default zone. */
    private static String dateText(Object date, Instant instant) {
        if (!date.getClass().getName().startsWith("java.sql.")) {
            return instant.toString();
        }
        LocalDateTime local = LocalDateTime.ofInstant(instant, ZoneId.systemDefault());
        if (Peek.is(date, "java.sql.Date")) {
            return local.toLocalDate().toString();
        }
        return (Peek.is(date, "java.sql.Time")
                        ? DateTimeFormatter.ISO_LOCAL_TIME
                        : DateTimeFormatter.ISO_LOCAL_DATE_TIME)
                .format(local);
    }

    /** A time's fields make its print, as formatting it is slow. */
    static void time(Printer to, Object time, Layout layout) {
        mixFields(to, time, layout);
        to.word(Format.KIND_TIME, layout.id, to.out == null ? null : timeText((TemporalAccessor) time));
    }

    /** The classes' own toString leaves out seconds that are zero. */
    private static String timeText(TemporalAccessor time) {
        String text = time.toString();
        int minutes = text.indexOf(':') + 3;
        return minutes > 2 && !text.startsWith(":", minutes)
                ? text.substring(0, minutes) + ":00" + text.substring(minutes)
                : text;
    }

    private static void mixFields(Printer to, Object object, Layout layout) {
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

    static void symbol(Printer to, Object object) {
        to.text(Format.KIND_SYMBOL, object.toString(), Format.CALL_TEXT);
    }
}
