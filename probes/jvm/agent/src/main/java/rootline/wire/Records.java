package rootline.wire;

import java.util.Collections;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import rootline.memory.DontInline;

/** Sends a record of any kind, by its layout in {@link Format}. Calls and returns have faster code of their own. */
public final class Records {
    /** Keeps a record of several texts within a batch. */
    public static final int MAX_TEXT_LENGTH = 6000;

    private static final int MAX_NOTES = 200;
    /** The texts and the kinds of the notes that were sent. */
    private static final Set<String> SENT_NOTES = Collections.newSetFromMap(new ConcurrentHashMap<String, Boolean>());

    private Records() {}

    /**
     * Sends a record, and returns false if the stream cannot be written. Each part is a Span, a Number, a String or its
     * bytes, or an {@link Encoded}, as the layout requires. A span or a value may be null.
     */
    public static boolean send(int kind, Object... parts) {
        return send(false, kind, parts);
    }

    @DontInline
    private static boolean send(boolean begins, int kind, Object[] parts) {
        Stream stream = Stream.INSTANCE;
        long now = System.nanoTime();
        stream.lock();
        try {
            if (!stream.isWritable()) {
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
        Stream.INSTANCE.slots.reclaim();
        send(true, kind, parts);
    }

    /** Writes a record as {@link #send} does, for a caller that holds the lock. */
    public static void write(int kind, long now, Object... parts) {
        Stream stream = Stream.INSTANCE;
        for (Object part : parts) {
            // A value whose number is about to be reused is sent again, so that the next part cannot overwrite it.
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
                    writeString(out, part);
                    break;
                default:
                    out.number(part == null ? 0 : stream.numberOf(((Encoded) part).serial));
            }
        }
        stream.end();
    }

    private static void writeString(Encoder out, Object part) {
        if (part instanceof byte[]) {
            out.counted((byte[]) part, 0, ((byte[]) part).length);
            return;
        }
        String text = (String) part;
        out.string(text.length() <= MAX_TEXT_LENGTH ? text : text.substring(0, MAX_TEXT_LENGTH) + "\u2026");
    }

    /** Forgets which notes were sent, so that a new collector gets them too. */
    public static void forgetNotes() {
        SENT_NOTES.clear();
    }

    /**
     * Sends a note on what the recording lacks, once. The first note of each kind is sent however many others there
     * were.
     */
    public static void note(String kind, String text, String packageName) {
        if (kind.equals("offer")) {
            send(Format.NOTE, kind, text, packageName);
            return;
        }
        boolean isDue = !SENT_NOTES.contains(text) && (SENT_NOTES.size() < MAX_NOTES || !SENT_NOTES.contains(kind));
        // A note that could not be sent is tried again when it next arises.
        if (isDue && send(Format.NOTE, kind, text, packageName)) {
            SENT_NOTES.add(text);
            SENT_NOTES.add(kind);
        }
    }
}
