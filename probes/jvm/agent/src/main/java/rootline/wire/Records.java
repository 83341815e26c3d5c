package rootline.wire;

import java.util.Collections;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import rootline.memory.DontInline;

/** Sends any record by its layout. Calls and returns have a faster way. */
public final class Records {
    /** Keeps a record of several texts within a batch. */
    public static final int LONGEST_TEXT = 6000;

    private static final int MOST_NOTES = 200;
    /** The texts and the kinds of the notes that were sent. */
    private static final Set<String> TOLD = Collections.newSetFromMap(new ConcurrentHashMap<String, Boolean>());

    private Records() {}

    /** The parts are a Span, a Number, a String or its bytes, or an {@link Encoded}, as the layout has it. A span or value may be null. */
    public static boolean send(int kind, Object... parts) {
        return send(false, kind, parts);
    }

    @DontInline
    private static boolean send(boolean begins, int kind, Object[] parts) {
        Stream stream = Stream.ONE;
        long now = System.nanoTime();
        stream.lock();
        try {
            if (!stream.flows()) {
                return false;
            }
            stream.announce();
            if (begins) {
                stream.place((Anchor) parts[0]);
                stream.slots.claim((Anchor) parts[0]);
            }
            write(kind, now, parts);
            return true;
        } finally {
            stream.held = 0;
        }
    }

    /** Sends a record whose first part is the anchor of a new span. */
    public static void begin(int kind, Object... parts) {
        Stream.ONE.slots.reclaim();
        send(true, kind, parts);
    }

    /** As {@link #send}, for whoever holds the lock. */
    public static void write(int kind, long now, Object... parts) {
        Stream stream = Stream.ONE;
        for (Object part : parts) {
            // One that is sent again cannot then be overwritten by the next part.
            if (part instanceof Encoded && !stream.values.isFresh(((Encoded) part).serial)) {
                Encoded value = (Encoded) part;
                value.serial = stream.define(value.bytes, value.bytes.length);
            }
        }
        Encoder out = stream.begin(kind, now);
        for (int i = 0; i < parts.length; i++) {
            Object part = parts[i];
            switch (Format.CODES[kind].charAt(i)) {
                case 'p':
                    out.unsigned(stream.slotOf((Span) part));
                    break;
                case 'u':
                    out.unsigned(((Number) part).longValue());
                    break;
                case 'i':
                    out.signed(((Number) part).longValue());
                    break;
                case 's':
                    string(out, part);
                    break;
                default:
                    out.number(part == null ? 0 : stream.numberOf(((Encoded) part).serial));
            }
        }
        stream.end();
    }

    private static void string(Encoder out, Object part) {
        if (part instanceof byte[]) {
            out.counted((byte[]) part, 0, ((byte[]) part).length);
            return;
        }
        String text = (String) part;
        out.string(text.length() <= LONGEST_TEXT ? text : text.substring(0, LONGEST_TEXT) + "\u2026");
    }

    /** Has a new collector told what an earlier one was. */
    public static void forgetNotes() {
        TOLD.clear();
    }

    /** Says what the recording lacks, once. The first note of each kind is sent however many others there were. */
    public static void note(String kind, String text, String packageName) {
        if (kind.equals("offer")) {
            send(Format.NOTE, kind, text, packageName);
            return;
        }
        boolean isDue = !TOLD.contains(text) && (TOLD.size() < MOST_NOTES || !TOLD.contains(kind));
        // One that could not be sent is tried again at its next occasion.
        if (isDue && send(Format.NOTE, kind, text, packageName)) {
            TOLD.add(text);
            TOLD.add(kind);
        }
    }
}
