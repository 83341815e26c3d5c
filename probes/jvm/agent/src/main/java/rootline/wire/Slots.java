package rootline.wire;

import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.Arrays;

/** Allocates slots, the small numbers by which records refer to spans. The stream's lock guards it. */
final class Slots {
    private final ReferenceQueue<Anchor> collected = new ReferenceQueue<>();
    private Claim[] claims = new Claim[64];
    private int[] free = new int[64];
    private int freeCount;
    private int highest;

    /** Returns the slot that {@link #take} will return next. */
    int peek() {
        return freeCount > 0 ? free[freeCount - 1] : highest + 1;
    }

    /** Allocates a slot, and prefers one that was freed. */
    int take() {
        return freeCount > 0 ? free[--freeCount] : ++highest;
    }

    /** Frees a slot for reuse. */
    void give(int slot) {
        if (freeCount == free.length) {
            free = Arrays.copyOf(free, 2 * freeCount);
        }
        free[freeCount++] = slot;
    }

    /** Arranges for an anchor's slot to be freed once the anchor is garbage-collected. */
    void claim(Anchor anchor) {
        if (anchor.slot >= claims.length) {
            claims = Arrays.copyOf(claims, 2 * anchor.slot);
        }
        claims[anchor.slot] = new Claim(anchor, collected);
    }

    /**
     * Frees the slots of collected anchors. It must be called without the stream's lock, since the reference queue has
     * a lock of its own.
     */
    void reclaim() {
        for (Reference<?> gone = collected.poll(); gone != null; gone = collected.poll()) {
            int slot = ((Claim) gone).slot;
            Stream.INSTANCE.lock();
            try {
                if (claims[slot] == gone) {
                    claims[slot] = null;
                    give(slot);
                }
            } finally {
                Stream.INSTANCE.held = 0;
            }
        }
    }

    void clear() {
        Arrays.fill(claims, null);
        freeCount = 0;
        highest = 0;
    }

    /** A weak reference to an anchor, with the slot to free once the anchor is garbage-collected. */
    private static final class Claim extends WeakReference<Anchor> {
        private final int slot;

        Claim(Anchor anchor, ReferenceQueue<Anchor> queue) {
            super(anchor, queue);
            slot = anchor.slot;
        }
    }
}
