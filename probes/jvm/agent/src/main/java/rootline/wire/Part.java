package rootline.wire;

import java.util.Arrays;

/** Sends one part of an effect's payload in pieces, as "Payloads" in docs/batches.md describes. It is not thread-safe. */
public final class Part {
    /** A piece of this kind adds no value, and only ends something. */
    private static final int KIND_ABSENT = 0;

    private static final byte[] NO_BYTES = {};

    private final Anchor span;
    private final int number;
    private long size;
    private boolean ended;

    /** The number is one of the PART constants of {@link Format}. */
    public Part(Anchor span, int number) {
        this.span = span;
        this.number = number;
    }

    /** Sends a whole value: a header, a bind value or a statement. */
    public void value(int kind, String name, byte[] text) {
        send(Format.PIECE_ENDS_VALUE, kind, name, text, text.length);
    }

    /** Sends the first bytes of an array as the next bytes of a body. */
    public void append(int kind, byte[] bytes, int length) {
        send(Format.PIECE_CONTINUES, kind, "", bytes, length);
    }

    /** Ends one execution of a batch. */
    public void endRow() {
        send(Format.PIECE_ENDS_ROW, KIND_ABSENT, "", NO_BYTES, 0);
    }

    /** Ends the part as complete. Whatever is sent afterwards is dropped. */
    public void end() {
        send(Format.PIECE_ENDS_PART, KIND_ABSENT, "", NO_BYTES, 0);
        ended = true;
    }

    /** Ends the part as incomplete. Whatever is sent afterwards is dropped. */
    public void endUnreadable() {
        size = 0;
        send(Format.PIECE_UNREADABLE, KIND_ABSENT, "", NO_BYTES, 0);
        ended = true;
    }

    public boolean isEnded() {
        return ended;
    }

    /**
     * Sends bytes in as many pieces as they need, of which the last has the given end. A part that grows too large ends
     * as unreadable.
     */
    private void send(int end, int kind, String name, byte[] bytes, int length) {
        if (ended) {
            return;
        }
        size += length;
        if (size > Format.MAX_PART) {
            endUnreadable();
            return;
        }
        int start = 0;
        do {
            int stop = Math.min(start + Format.MAX_PIECE, length);
            byte[] piece = stop - start == bytes.length ? bytes : Arrays.copyOfRange(bytes, start, stop);
            Records.send(
                    Format.PAYLOAD, span, number, stop == length ? end : Format.PIECE_CONTINUES, kind, name, piece);
            start = stop;
        } while (start < length);
    }
}
