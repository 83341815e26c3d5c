package rootline.wire;

import rootline.memory.Raw;

/**
 * Reads and writes the shared fields by which the collector holds a ceiling on the overhead. The region may be unmapped
 * whenever the stream's lock is free.
 */
public final class Throttle {
    private Throttle() {}

    /** Returns whether the collector has muted a function. The lock must be held, and the stream must be writable. */
    public static boolean mutes(int function) {
        return function < Format.MUTABLE
                && (Raw.getByte(null, Stream.INSTANCE.region + Format.AT_MUTED + (function >> 3)) >> (function & 7) & 1)
                        != 0;
    }

    /** Returns whether a request that arrives now is to be left out. */
    public static boolean skipsRequests() {
        Stream.INSTANCE.lock();
        try {
            return Stream.INSTANCE.isWritable() && Raw.getLong(null, Stream.INSTANCE.region + Format.AT_SKIPPING) != 0;
        } finally {
            Stream.INSTANCE.held = 0;
        }
    }

    /** Adds to the nanoseconds that hooks have taken. */
    public static void spend(long time) {
        Stream.INSTANCE.lock();
        try {
            if (Stream.INSTANCE.isWritable()) {
                long spent = Stream.INSTANCE.region + Format.AT_SPENT;
                Raw.putLong(null, spent, Raw.getLong(null, spent) + time);
            }
        } finally {
            Stream.INSTANCE.held = 0;
        }
    }
}
