package rootline.wire;

/**
 * Works out the interval in which faults of the agent's have lost calls, and sends it as a gap.
 *
 * <p>Code that catches a fault may have no stack left to read the clock, so it only stores the fault in {@link #newFault}.
 * The stream notices that at its next record. A gap thus runs from the last record before its first fault to the first
 * record after its last fault, however late it is sent.
 */
public final class LostCalls {
    /** A fault that no record has followed yet. */
    public static volatile Throwable newFault;

    /** After so many gaps, one that has no end stands for all later ones. */
    private static final int MAX_GAPS = 100;

    // The stream's lock guards changes to these.
    private static volatile Throwable unsentFault;
    private static long start;
    private static long end;
    private static int sentGaps;

    private LostCalls() {}

    /** Returns a fault for which no gap has been sent, or null. */
    public static Throwable unsentFault() {
        Throwable fault = unsentFault;
        return fault != null ? fault : newFault;
    }

    /** Makes the unsent gap cover the time from the last record until now. The lock must be held. */
    static void extend(long lastRecordTime) {
        long now = System.nanoTime();
        Throwable fault = newFault;
        newFault = null;
        if (unsentFault == null) {
            start = lastRecordTime;
        }
        // Any other fault must outlast dropStackOverflow.
        if (fault != null && (unsentFault == null || unsentFault instanceof StackOverflowError)) {
            unsentFault = fault;
        }
        end = now;
    }

    /** Sends the gap, with a text that gives its reason. While the stream cannot be written, the gap stays unsent. */
    public static void send(String text) {
        Stream stream = Stream.INSTANCE;
        stream.lock();
        try {
            if (!stream.isWritable()) {
                return;
            }
            if (newFault != null || unsentFault == null) {
                extend(stream.time);
            }
            long now = Math.max(System.nanoTime(), stream.time);
            if (sentGaps <= MAX_GAPS) {
                Records.write(Format.LOST, now, Math.max(now - start, 0), Math.max(now - end, 0), text);
                if (sentGaps++ == MAX_GAPS) {
                    Records.write(
                            Format.NOTE,
                            now,
                            "gap",
                            "a JVM lost calls so often that any later call may be missing",
                            "");
                }
            }
            unsentFault = null;
        } finally {
            stream.held = 0;
        }
    }

    /** Drops the unsent gap if its only cause is a stack overflow. */
    public static void dropStackOverflow() {
        Stream.INSTANCE.lock();
        if (newFault instanceof StackOverflowError) {
            newFault = null;
        }
        if (unsentFault instanceof StackOverflowError) {
            unsentFault = null;
        }
        Stream.INSTANCE.held = 0;
    }

    /** Starts afresh, for a new collector. */
    public static void reset() {
        Stream.INSTANCE.lock();
        newFault = null;
        unsentFault = null;
        sentGaps = 0;
        Stream.INSTANCE.held = 0;
    }
}
