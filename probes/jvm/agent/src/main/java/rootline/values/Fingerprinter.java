package rootline.values;

import rootline.memory.Modules;
import rootline.memory.Raw;
import rootline.memory.Reflection;
import rootline.wire.Encoder;
import rootline.wire.Format;

/**
 * Receives the parts of a value, and hashes them into a fingerprint. That identifies a value which was sent before, at
 * a fraction of the cost of encoding it. If there is an encoder, the parts are encoded too.
 */
class Fingerprinter {
    static final long BYTES = Raw.arrayBaseOffset(byte[].class);
    static final long CHARS = Raw.arrayBaseOffset(char[].class);
    private static final long STRING_VALUE = Reflection.slot(String.class, "value").offset;
    /** The number of bytes of an array that are summed before the sum is mixed in. */
    private static final int RUN = 256;

    Encoder out;
    long fingerprint;
    /** About how many more bytes the value may take. */
    int bytesLeft;

    /**
     * Begins a new value, which may take about some number of bytes. The encoder is null if only the fingerprint is
     * wanted.
     */
    final void start(Encoder encoder, int size) {
        out = encoder;
        fingerprint = 0;
        bytesLeft = size;
    }

    /** Hashes a word into the fingerprint. */
    final void mix(long word) {
        long product = (fingerprint ^ word) * 0x9E3779B97F4A7C15L + 1;
        fingerprint = product ^ product >>> 32;
    }

    /**
     * Adds a word to a running sum. The multiplication does not depend on the word before, so a run of additions is
     * fast.
     */
    static long add(long sum, long word) {
        long product = word * 0x9E3779B97F4A7C15L;
        return Long.rotateLeft(sum, 23) + (product ^ product >>> 29);
    }

    /**
     * Mixes in the first bytes of an array. The last few are read together with earlier ones, so that no read passes
     * the array's end.
     */
    final void mix(Object array, long start, int size) {
        long sum = 0;
        int at = 0;
        for (; at + Long.BYTES <= size; at += Long.BYTES) {
            sum = add(sum, Raw.getLong(array, start + at));
            // After 64 words the rotation would come round.
            if (at % RUN == RUN - Long.BYTES) {
                mix(sum);
            }
        }
        if (at < size) {
            sum = add(sum, Raw.getLong(array, start + size - Long.BYTES) >>> (Long.SIZE - Byte.SIZE * (size - at)));
        }
        mix(sum);
    }

    /** Adds a primitive, whose sort is a descriptor's letter. A float or a double is given by its bits. */
    final void primitive(char sort, long bits) {
        mix(sort);
        mix(bits);
        bytesLeft -= Format.JVM_ITEM_BYTES;
        if (out != null) {
            writePrimitive(sort, bits);
        }
    }

    /** Encodes a primitive, and leaves the fingerprint alone. */
    final void writePrimitive(char sort, long bits) {
        switch (sort) {
            case 'Z':
                out.text(Format.KIND_BOOL, bits != 0 ? "true" : "false", 0);
                break;
            case 'C':
                out.text(Format.KIND_STRING, String.valueOf((char) bits), 0);
                break;
            case 'F':
                // Widening 0.1f would give 0.10000000149011612.
                out.floating(Double.parseDouble(Float.toString(Float.intBitsToFloat((int) bits))));
                break;
            case 'D':
                out.floating(Double.longBitsToDouble(bits));
                break;
            default:
                out.integer(bits);
        }
    }

    /**
     * Adds a text for which the fingerprint uses an ID, such as a class's name. The text may be null if there is no
     * encoder.
     */
    final void word(int kind, long id, String text) {
        mix(id + kind);
        bytesLeft -= Format.JVM_ITEM_BYTES;
        if (out != null) {
            out.text(kind, text, 0);
        }
    }

    /** Adds the start of a string, and its length. */
    final void text(int kind, String text, int maxLength) {
        int length = text.length();
        int shown = Math.min(length, maxLength);
        Object value = Raw.getReference(text, STRING_VALUE);
        boolean narrow = Modules.EXIST && ((byte[]) value).length == length;
        mix((long) length << 16 | kind << 8 | (narrow ? 1 : 2));
        mix(value, Modules.EXIST ? BYTES : CHARS, narrow ? shown : 2 * shown);
        bytesLeft -= Format.JVM_ITEM_BYTES + shown;
        if (out != null) {
            writeText(kind, text.substring(0, shown), length - shown);
        }
    }

    /** Encodes the start of a text without cutting a surrogate pair in half. */
    final void writeText(int kind, String start, long more) {
        boolean halved = more != 0 && !start.isEmpty() && Character.isHighSurrogate(start.charAt(start.length() - 1));
        out.text(kind, halved ? start.substring(0, start.length() - 1) : start, halved ? more + 1 : more);
    }

    /** Adds the start of a char array as a string. */
    final void characters(char[] array, int length, int maxLength) {
        int shown = Math.min(length, maxLength);
        mix((long) length << 16 | 3);
        mix(array, CHARS, 2 * shown);
        bytesLeft -= Format.JVM_ITEM_BYTES + shown;
        if (out != null) {
            // The rest of a buffer is not worth showing.
            int used = shown;
            while (used > 0 && array[used - 1] == 0) {
                used--;
            }
            writeText(Format.KIND_STRING, new String(array, 0, used), length - used);
        }
    }

    /** Adds the start of a byte array, and its length. */
    final void bytes(byte[] array, int maxLength) {
        int shown = Math.min(array.length, maxLength);
        mix((long) array.length << 16 | 4);
        mix(array, BYTES, shown);
        bytesLeft -= Format.JVM_ITEM_BYTES + shown;
        if (out != null) {
            out.bytes(array, 0, shown, array.length - shown);
        }
    }

    /** Adds a big number, given its magnitude with the highest word first. */
    final void digits(boolean negative, int exponent, int[] magnitude) {
        mix((long) exponent << 16 | (negative ? 5 : 6));
        mix(magnitude.length);
        for (int word : magnitude) {
            mix(word);
        }
        bytesLeft -= Format.JVM_ITEM_BYTES + Integer.BYTES * magnitude.length;
        if (out != null) {
            out.digits(negative, exponent, 1L << Integer.SIZE, magnitude.length);
            for (int i = magnitude.length - 1; i >= 0; i--) {
                out.unsigned(Integer.toUnsignedLong(magnitude[i]));
            }
        }
    }

    /** Begins a list, a map or a record. The ID stands for the type's name in the fingerprint. */
    final void open(int kind, long id, String type) {
        mix(id + kind);
        bytesLeft -= Format.JVM_ITEM_BYTES;
        if (out != null) {
            out.open(kind, type);
        }
    }

    /** Encodes a tag, and leaves the fingerprint alone. */
    final void tag(int tag) {
        if (out != null) {
            out.octet(tag);
        }
    }

    /** Ends a list, a map, a record or an error, given how many items were left out. */
    final void close(long more) {
        mix(more << 16 | 7);
        if (out != null) {
            out.close(more);
        }
    }
}
