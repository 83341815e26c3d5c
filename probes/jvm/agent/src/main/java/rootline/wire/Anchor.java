package rootline.wire;

/** A span that other threads and later records may refer to. It keeps its slot until it is garbage-collected. */
public final class Anchor extends Span {
    /** True for a test that has ended. */
    public volatile boolean over;
    /** True for a request that is left out, until the request ends. Threads that outlive it are recorded again. */
    public boolean skipped;

    /** For a scenario, the test that it is or belongs to. */
    Anchor ownTest;

    /** Makes an anchor that gets its slot from the record which begins it. */
    public Anchor(Span parent) {
        scenario = parent == null ? null : parent.scenario;
    }

    /** Makes the anchor of a test, which is a scenario of its own. */
    public static Anchor forTest() {
        Anchor anchor = forRequest(null);
        anchor.ownTest = anchor;
        return anchor;
    }

    /** Makes the anchor of an incoming request, which is a scenario of its own within its parent's test, if any. */
    public static Anchor forRequest(Span parent) {
        Anchor anchor = new Anchor(null);
        anchor.scenario = anchor;
        anchor.ownTest = parent == null ? null : parent.test();
        return anchor;
    }

    /** Makes an anchor that takes over the slot of an open span. */
    public static Anchor of(Span span) {
        Anchor anchor = new Anchor(span);
        Stream stream = Stream.INSTANCE;
        stream.slots.reclaim();
        stream.lock();
        try {
            if (span.epoch == stream.epoch) {
                anchor.slot = span.slot;
                anchor.epoch = span.epoch;
                stream.slots.claim(anchor);
            }
        } finally {
            stream.held = 0;
        }
        return anchor;
    }
}
