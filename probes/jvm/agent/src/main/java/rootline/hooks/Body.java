package rootline.hooks;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import rootline.wire.Encoded;
import rootline.wire.Encoder;
import rootline.wire.Format;
import rootline.wire.Part;
import rootline.wire.Records;

/**
 * The body of a request or of a response. Its start is sent once, to be shown. Unless that is known to be all of it,
 * the whole is also sent as a part of the payload.
 */
final class Body {
    /** A reader may look at a few bytes before it asks for the rest. */
    private static final int PEEK_SIZE = 16;

    private static final int UNKNOWN = -1;
    private static final byte[] NO_BYTES = {};

    /** The exchange, whose monitor guards this body. */
    private final Exchange exchange;

    private final int partNumber;
    /** True if the program reads the body, rather than writes it. */
    private final boolean isInput;

    /** The bytes that are not in the part yet. */
    private byte[] pending = NO_BYTES;

    private int pendingSize;
    private long size;
    private long declaredSize = UNKNOWN;
    private int kind = Format.KIND_BYTES;
    /** The first half of a surrogate pair whose second has yet to be written, or "". */
    private String halfCharacter = "";

    private final JsonEnd json = new JsonEnd();
    private long mark;
    /** How many of the next bytes were seen before, as the program has reset its stream to a mark. */
    private long repeated;

    private Part part;
    private boolean shown;
    private boolean shownWhole;
    private boolean withheld;
    private boolean paused;
    private boolean whole;
    private volatile boolean ended;

    Body(Exchange exchange, int partNumber, boolean isInput) {
        this.exchange = exchange;
        this.partNumber = partNumber;
        this.isInput = isInput;
    }

    /** Makes the body end once it has a declared size. A negative size means that none is declared. */
    void expect(long declared) {
        declaredSize = declared;
    }

    boolean isEnded() {
        return ended;
    }

    boolean isEmpty() {
        synchronized (exchange) {
            return size == 0;
        }
    }

    /** Returns whether the body is known to have another size than a header declares. */
    boolean contradicts(long declared) {
        synchronized (exchange) {
            return declared >= 0 && kind == Format.KIND_BYTES && size != declared;
        }
    }

    /** Adds bytes that are read or written. A range that the array does not have is passed over. */
    void add(byte[] data, int offset, int length) {
        synchronized (exchange) {
            if (ended || paused || data == null || offset < 0 || length <= 0 || length > data.length - offset) {
                return;
            }
            int skipped = (int) Math.min(repeated, length);
            repeated -= skipped;
            if (isInput && declaredSize < 0) {
                json.scan(data, offset + skipped, length - skipped);
            }
            for (int at = offset + skipped; at < offset + length && !ended; at += Format.MAX_PIECE) {
                bufferBytes(data, at, Math.min(Format.MAX_PIECE, offset + length - at));
            }
            if (size == declaredSize) {
                end();
            } else if (isInput && !withheld && !ended) {
                showWhatIsRead(length > 1);
            }
        }
    }

    /** Adds what remains in a buffer, and leaves its position alone. */
    void add(ByteBuffer buffer) {
        ByteBuffer rest = buffer.duplicate();
        byte[] piece = new byte[Math.min(rest.remaining(), Format.MAX_PIECE)];
        while (rest.hasRemaining() && !ended) {
            int length = Math.min(rest.remaining(), piece.length);
            rest.get(piece, 0, length);
            add(piece, 0, length);
        }
    }

    /** Adds characters that go through a writer. */
    void add(String characters) {
        synchronized (exchange) {
            if (size == 0) {
                kind = Format.KIND_STRING;
            }
            String text = halfCharacter.concat(characters);
            int end = text.length();
            end -= end > 0 && Character.isHighSurrogate(text.charAt(end - 1)) ? 1 : 0;
            halfCharacter = text.substring(end);
            byte[] bytes = text.substring(0, end).getBytes(StandardCharsets.UTF_8);
            add(bytes, 0, bytes.length);
        }
    }

    /**
     * Takes the whole body from an array, all of which counts if the length is negative. It returns false, and does
     * nothing, if the content is no array of bytes.
     */
    boolean setWhole(Object content, int offset, int length) {
        if (!(content instanceof byte[])) {
            return false;
        }
        expect(length < 0 ? ((byte[]) content).length : length);
        add((byte[]) content, Math.max(offset, 0), (int) declaredSize);
        end();
        return true;
    }

    /** Buffers bytes, and sends them once they fill a piece. A body that grows too large ends as unreadable. */
    private void bufferBytes(byte[] data, int offset, int length) {
        if (pendingSize + length > pending.length) {
            pending = Arrays.copyOf(pending, Math.max(pendingSize + length, 2 * pending.length));
        }
        System.arraycopy(data, offset, pending, pendingSize, length);
        pendingSize += length;
        size += length;
        if (size > Format.MAX_PART) {
            endUnreadable();
        } else if (pendingSize >= Format.MAX_PIECE && !withheld) {
            flush();
        }
    }

    /**
     * Sends the start of a body that is being read as early as possible, since a secret in it must be known before the
     * program passes it on.
     */
    private void showWhatIsRead(boolean inBulk) {
        if (size > Format.JVM_EFFECT_TEXT || json.isReached() || inBulk && size > PEEK_SIZE) {
            sendStartOnce();
        }
        if (shownWhole && !json.isReached()) {
            // More follows the JSON value that was taken for the whole body.
            shownWhole = false;
            flush();
        }
    }

    /** Sends the start of the body, which is what a span shows, unless that has been sent. */
    private void sendStartOnce() {
        if (shown || pendingSize == 0) {
            return;
        }
        shown = true;
        int length = Math.min(pendingSize, Format.JVM_EFFECT_TEXT);
        while (kind == Format.KIND_STRING && length < pendingSize && (pending[length] & 0xc0) == 0x80) {
            length--;
        }
        long total = whole || json.isReached() ? size : declaredSize > size ? declaredSize : UNKNOWN;
        shownWhole = total == length;
        Encoded start = new Encoded(new Encoder().text(kind, pending, 0, length, total < 0 ? UNKNOWN : total - length));
        if (partNumber == Format.PART_REQUEST_BODY) {
            Records.send(Format.BODY, exchange.span, start, null);
        } else {
            exchange.beforeResponseBody();
            Records.send(Format.BODY, exchange.span, null, start);
        }
    }

    /** Returns the payload's part for this body, and creates it on first use. */
    private Part part() {
        if (part == null) {
            part = new Part(exchange.span, partNumber);
        }
        return part;
    }

    /** Sends the start of the body if that is due, and moves the buffered bytes to the payload. */
    private void flush() {
        sendStartOnce();
        part().append(kind, pending, pendingSize);
        pendingSize = 0;
    }

    /** Lets the body go on after its span's end. The recording has it as incomplete until it ends. */
    void leaveOpen() {
        synchronized (exchange) {
            if (!ended) {
                flush();
            }
        }
    }

    /** Ends the body as complete. */
    void end() {
        end(true);
    }

    /** Ends the body as having bytes that were not seen. */
    void endUnreadable() {
        end(false);
    }

    /** Ends a body whose end has not been seen. A body that the program has not touched is not sent at all. */
    void cutShort() {
        synchronized (exchange) {
            end(size == 0 || json.isReached());
        }
    }

    /**
     * Ends the body as its stream closes. A written body is then complete, but the program may have left a part of an
     * incoming body unread.
     */
    void close() {
        if (isInput) {
            cutShort();
        } else {
            end();
        }
    }

    private void end(boolean isWhole) {
        synchronized (exchange) {
            if (!ended) {
                ended = true;
                whole = isWhole;
                sendRest();
            }
        }
    }

    /** Sends what remains of a body that has ended, unless the body is withheld. */
    private void sendRest() {
        if (withheld) {
            return;
        }
        sendStartOnce();
        if (!whole) {
            part().endUnreadable();
        } else if (part != null || shown && !shownWhole) {
            flush();
            part.end();
        }
        dropPending();
    }

    private void dropPending() {
        pending = NO_BYTES;
        pendingSize = 0;
    }

    /** Sends nothing until {@link #release}. A client may yet replace the response, by following a redirect. */
    void withhold() {
        withheld = true;
    }

    /** Ends {@link #withhold}, and sends what has been held back. */
    void release() {
        synchronized (exchange) {
            if (withheld) {
                withheld = false;
                if (ended) {
                    sendRest();
                } else {
                    showWhatIsRead(true);
                }
            }
        }
    }

    /** Drops a body that is withheld, and all that is added later. */
    void discard() {
        synchronized (exchange) {
            ended = true;
            dropPending();
        }
    }

    /** Begins again, as when a response's buffer is reset. What the collector has been sent cannot be taken back. */
    void restart() {
        synchronized (exchange) {
            if (shown) {
                endUnreadable();
            } else if (!ended) {
                dropPending();
                size = 0;
                kind = Format.KIND_BYTES;
                halfCharacter = "";
            }
        }
    }

    /** Passes over what is written until {@link #resume}. */
    void pause() {
        synchronized (exchange) {
            paused = true;
        }
    }

    /** Records writes again after {@link #pause}. A body that ended with nothing in it is opened again. */
    void resume() {
        synchronized (exchange) {
            paused = false;
            if (size == 0 && part == null) {
                ended = false;
                whole = false;
            }
        }
    }

    /** Remembers the position at which the program has called InputStream.mark. */
    void mark() {
        synchronized (exchange) {
            mark = size - repeated;
        }
    }

    /** Goes back to the mark after InputStream.reset, so that bytes which are read again are not recorded twice. */
    void rewind() {
        synchronized (exchange) {
            repeated = size - mark;
        }
    }
}
