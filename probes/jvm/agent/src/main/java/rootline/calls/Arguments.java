package rootline.calls;

import rootline.values.Layout;
import rootline.values.Values;
import rootline.wire.Encoder;
import rootline.wire.Format;
import rootline.wire.Stream;

/** The arguments of one call. Their fingerprints show, at the call's end, which of them it has changed. */
final class Arguments {
    private static final int FEW = 4;

    private int count;
    private Object[] objects = new Object[FEW];
    /** Three words for each argument: a primitive's bits, the fingerprint, and the serial of the value. */
    private long[] words = new long[3 * FEW];

    /** Has a bit for each argument that is a mutable object. */
    private int mutable;

    /** Empties the list for a new call, and makes room for its arguments. */
    void reset(int expected) {
        if (objects.length < expected) {
            words = new long[3 * Format.CALL_PARAMETERS];
            objects = new Object[Format.CALL_PARAMETERS];
        }
        count = 0;
    }

    void add(Object object) {
        objects[count++] = object;
    }

    void add(long bits) {
        words[3 * count++] = bits;
    }

    /** Copies the first arguments, for another thread to read. */
    Arguments copy(int few) {
        Arguments copy = new Arguments();
        copy.count = few;
        copy.objects = objects.clone();
        copy.words = words.clone();
        return copy;
    }

    /** Reads each argument, and sends the values that the collector lacks. */
    void read(Values values, Function function) {
        char[] sorts = function.sorts;
        mutable = 0;
        for (int i = 0; i < count; i++) {
            long fingerprint = values.fingerprint(sorts[i], objects[i], words[3 * i], function.layoutCache, i);
            words[3 * i + 1] = fingerprint;
            words[3 * i + 2] = values.serial(fingerprint, sorts[i], objects[i], words[3 * i]);
            mutable |= Values.isMutable(sorts[i], objects[i], function.layoutCache, i) ? 1 << i : 0;
        }
    }

    /**
     * Reads again the arguments that are still held, and returns whether any has changed. Unchanged ones get the serial
     * 0.
     */
    boolean readChanges(Values values, Function function) {
        boolean any = false;
        for (int i = 0; i < count; i++) {
            long fingerprint = objects[i] == null
                    ? words[3 * i + 1]
                    : values.fingerprint('L', objects[i], 0, function.layoutCache, i);
            boolean changed = fingerprint != words[3 * i + 1];
            words[3 * i + 2] = changed ? values.serial(fingerprint, 'L', objects[i], 0) : 0;
            any |= changed;
        }
        return any;
    }

    /** Releases every argument whose bit is not set in a mask. */
    void keep(int kept) {
        for (int i = 0; i < count; i++) {
            if ((kept >>> i & 1) == 0) {
                objects[i] = null;
            }
        }
    }

    /** Releases, unread, the arguments whose bits are set in a mask. They are shown as not kept. */
    void abandon(int abandoned) {
        for (int rest = abandoned; rest != 0; rest &= rest - 1) {
            objects[Integer.numberOfTrailingZeros(rest)] = Layout.ABANDONED;
        }
    }

    /**
     * Writes the arguments' value numbers and identities. Returns false if other threads have reused a number since the
     * value was read. The lock must be held.
     */
    boolean write(Encoder out) {
        out.unsigned(count);
        for (int i = 0; i < count; i++) {
            int number = Stream.INSTANCE.numberOf(words[3 * i + 2]);
            if (number < 0) {
                return false;
            }
            boolean hasIdentity = number != 0 && (mutable >>> i & 1) != 0;
            out.operand(number, hasIdentity ? Stream.INSTANCE.identities.of(objects[i]) : 0);
        }
        return true;
    }
}
