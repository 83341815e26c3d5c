package rootline.wire;

/**
 * Tracks which values the collector still has. Each value that is sent gets the next serial. Records refer to it by a
 * two-byte number, which follows from the serial and is reused as serials go on.
 */
final class ValueNumbers {
    private static final int NUMBERS = Format.VALUES - 1;
    /** An older value is sent again, as other threads might overwrite it before a record refers to it. */
    private static final int FRESH = NUMBERS * 3 / 4;

    private static final int INDEX_BITS = 16;

    /**
     * Pairs of a serial and the XOR of that serial with its fingerprint. A pair that is read while it changes matches
     * nothing.
     */
    private final long[] pairs = new long[2 << INDEX_BITS];

    private long last;
    private long first = 1;

    private static int pairIndexOf(long fingerprint) {
        return (int) (fingerprint >>> (Long.SIZE - INDEX_BITS)) << 1;
    }

    /**
     * Returns the serial of a recent value with a fingerprint, or 0. A fingerprint has two places, so that two values
     * which are used in turn do not keep displacing each other.
     */
    long recall(long fingerprint) {
        int index = pairIndexOf(fingerprint);
        long serial = pairs[index];
        if ((pairs[index + 1] ^ serial) != fingerprint) {
            serial = pairs[index ^ 2];
            if ((pairs[(index ^ 2) + 1] ^ serial) != fingerprint) {
                return 0;
            }
        }
        return isFresh(serial) ? serial : 0;
    }

    /** Returns whether a value was sent recently enough for a new record to refer to it. */
    boolean isFresh(long serial) {
        return serial >= first && last - serial < FRESH;
    }

    /** Files a serial under its value's fingerprint, for {@link #recall}. */
    void remember(long fingerprint, long serial) {
        int index = pairIndexOf(fingerprint);
        int other = index ^ 2;
        if ((pairs[index + 1] ^ pairs[index]) != fingerprint && pairs[other] < pairs[index]) {
            index = other;
        }
        pairs[index] = serial;
        pairs[index + 1] = fingerprint ^ serial;
    }

    /** Allocates the serial of a value that is being sent. */
    long next() {
        return ++last;
    }

    /**
     * Returns the number by which records refer to a serial's value: 0 for no value, and -1 if the number has been
     * reused.
     */
    int number(long serial) {
        if (serial == 0) {
            return 0;
        }
        return serial >= first && last - serial < NUMBERS ? (int) ((serial - 1) % NUMBERS) + 1 : -1;
    }

    /** Forgets every value that has been sent. */
    void clear() {
        first = last + 1;
    }
}
