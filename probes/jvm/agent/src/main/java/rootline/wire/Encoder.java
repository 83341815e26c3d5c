package rootline.wire;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import rootline.memory.DontInline;

/** Encodes the parts of records and of values, as docs/batches.md has them. */
public final class Encoder {
    private static final int MAX_VARINT_SIZE = 10;

    byte[] bytes = new byte[256];
    int size;

    public Encoder clear() {
        size = 0;
        return this;
    }

    public byte[] toArray() {
        return Arrays.copyOf(bytes, size);
    }

    /** Makes room for more bytes, with a word to spare so that they can be copied a word at a time. */
    private void reserve(int more) {
        if (size + more + Long.BYTES > bytes.length) {
            grow(more);
        }
    }

    @DontInline
    private void grow(int more) {
        bytes = Arrays.copyOf(bytes, 2 * (size + more + Long.BYTES));
    }

    /** Writes one byte. */
    public Encoder octet(int value) {
        reserve(1);
        bytes[size++] = (byte) value;
        return this;
    }

    /** Writes a varint. */
    public Encoder unsigned(long value) {
        reserve(MAX_VARINT_SIZE);
        byte[] to = bytes;
        int at = size;
        long rest = value;
        for (; (rest & ~0x7fL) != 0; rest >>>= 7) {
            to[at++] = (byte) (rest | 0x80);
        }
        to[at] = (byte) rest;
        size = at + 1;
        return this;
    }

    /** Writes a zigzag varint. */
    public Encoder signed(long value) {
        return unsigned(value << 1 ^ value >> 63);
    }

    /** Writes, in two bytes, the number under which a value was sent. */
    public Encoder number(int value) {
        reserve(2);
        bytes[size++] = (byte) value;
        bytes[size++] = (byte) (value >> 8);
        return this;
    }

    /** Writes the value number of an argument or a result, and its object's identity unless that is 0. */
    public Encoder operand(int value, long identity) {
        return identity == 0 ? number(value) : number(value | Format.VALUES).unsigned(identity);
    }

    /** Writes a length, and then that many bytes. */
    public Encoder counted(byte[] data, int start, int length) {
        return unsigned(length).raw(data, start, length);
    }

    /** Writes bytes with no length before them. */
    Encoder raw(byte[] data, int start, int length) {
        reserve(length);
        System.arraycopy(data, start, bytes, size, length);
        size += length;
        return this;
    }

    /** Writes a set of bits as a string, from the first word and any further ones. */
    public Encoder bits(long first, long[] more) {
        int length =
                more == null ? (Long.SIZE + 7 - Long.numberOfLeadingZeros(first)) / 8 : (more.length + 1) * Long.BYTES;
        unsigned(length).reserve(length);
        for (int i = 0; i < length; i++) {
            bytes[size++] = (byte) ((i < Long.BYTES ? first : more[i / Long.BYTES - 1]) >>> Byte.SIZE * i);
        }
        return this;
    }

    /** Writes a text's length and its UTF-8 bytes. */
    @DontInline
    public Encoder string(String text) {
        byte[] data = text.getBytes(StandardCharsets.UTF_8);
        return counted(data, 0, data.length);
    }

    /** Writes a value that is a text of some kind, and how much more of it was cut off. */
    public Encoder text(int kind, String text, long more) {
        return octet(Format.TAG_TEXT).octet(kind).string(text).signed(more);
    }

    /** Writes a value that is a string of bytes, and how many more were cut off. */
    public Encoder bytes(byte[] data, int start, int length, long more) {
        return text(Format.KIND_BYTES, data, start, length, more);
    }

    public Encoder text(int kind, byte[] data, int start, int length, long more) {
        return octet(Format.TAG_TEXT).octet(kind).counted(data, start, length).signed(more);
    }

    public Encoder integer(long value) {
        return octet(Format.TAG_INTEGER).signed(value);
    }

    public Encoder floating(double value) {
        return octet(Format.TAG_FLOAT).unsigned(Double.doubleToRawLongBits(value));
    }

    /** Begins a value that is a big number. The caller writes its digits next, from the lowest. */
    public Encoder digits(boolean negative, long exponent, long base, int count) {
        return octet(Format.TAG_DIGITS)
                .octet(negative ? 1 : 0)
                .signed(exponent)
                .unsigned(base)
                .unsigned(count);
    }

    /** Begins a list, a map or a record, whose items follow until {@link #close}. */
    public Encoder open(int kind, String type) {
        return octet(Format.TAG_OPEN).octet(kind).string(type);
    }

    /** Writes a tag with a name: that of the next item, or of an error's type. */
    public Encoder named(int tag, String name) {
        return octet(tag).string(name);
    }

    /**
     * Writes a frame of an error's stack. A recorded function is given by its number, and any other by 0 with its name
     * and file.
     */
    public Encoder frame(int function, String name, String file, int line) {
        return octet(Format.TAG_FRAME)
                .unsigned(function)
                .string(name)
                .string(file)
                .signed(line);
    }

    /** Ends a list, a map, a record or an error, given how many items were left out. */
    public Encoder close(long more) {
        return octet(Format.TAG_CLOSE).signed(more);
    }

    /** Begins a record, some nanoseconds after the last. */
    public Encoder record(int kind, long elapsed) {
        return octet(kind).unsigned(elapsed);
    }
}
