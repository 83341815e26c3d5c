import java.lang.ref.WeakReference;
import java.util.HashSet;
import java.util.Set;
import rootline.memory.ObjectIdentities;
import rootline.memory.Raw;

/** Runs the agent's table of identities through garbage collections, and prints what it finds as names and counts. */
public final class TrackObjects {
    private static final int KEPT = 1000;
    private static final int ROUNDS = 5;
    private static final int FLOOD = 100_000;

    private static final ObjectIdentities IDENTITIES = new ObjectIdentities();
    private static final Set<Long> GIVEN = new HashSet<>();

    private static int reused;
    private static Object garbage;

    private TrackObjects() {}

    private static long identifyNew(Object object) {
        long identity = IDENTITIES.of(object);
        reused += identity == 0 || GIVEN.add(identity) ? 0 : 1;
        return identity;
    }

    /** The lowest byte of an object's header has its age and its lock, and the identity hash lies above that. */
    private static long header(Object object) {
        return Raw.getLong(object, 0) >>> Byte.SIZE;
    }

    private static WeakReference<Object> identifyGarbage() {
        Object object = new int[1];
        identifyNew(object);
        return new WeakReference<>(object);
    }

    public static void main(String[] args) {
        Object[] kept = new Object[KEPT];
        long[] identities = new long[KEPT];
        int hashed = 0;
        for (int i = 0; i < KEPT; i++) {
            garbage = new byte[1000];
            kept[i] = new int[1];
            long header = header(kept[i]);
            identities[i] = identifyNew(kept[i]);
            hashed += header(kept[i]) == header ? 0 : 1;
        }
        int changed = 0;
        int retained = 0;
        for (int round = 0; round < ROUNDS; round++) {
            WeakReference<Object> dropped = identifyGarbage();
            System.gc();
            retained += dropped.get() == null ? 0 : 1;
            for (int i = 0; i < KEPT; i++) {
                changed += IDENTITIES.of(kept[i]) == identities[i] ? 0 : 1;
            }
        }
        // Far more objects than the table holds must not evict one that stays in use.
        for (int i = 0; i < FLOOD; i++) {
            identifyNew(new int[1]);
            changed += IDENTITIES.of(kept[0]) == identities[0] ? 0 : 1;
        }
        System.out.printf(
                "first=%d last=%d hashed=%d changed=%d retained=%d reused=%d%n",
                identities[0], identities[KEPT - 1], hashed, changed, retained, reused);
    }
}
