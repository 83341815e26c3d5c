package rootline.calls;

import rootline.values.Layout;
import rootline.values.Values;
import rootline.wire.Encoder;
import rootline.wire.Format;
import rootline.wire.Stream;

/** The arguments of one call, with the prints that tell at its end which of them it has changed. */
final class Arguments {
    private static final int FEW = 4;

    private int count;
    private Object[] objects = new Object[FEW];
    /** For each, a primitive's bits, its print, and the serial of its value. */
    private long[] words = new long[3 * FEW];

    /** Has a bit for each argument that is a mutable object. */
    private int mutable;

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

    /** Returns the first few, for another thread to read. */
    Arguments copy(int few) {
        Arguments copy = new Arguments();
        copy.count = few;
        copy.objects = objects.clone();
        copy.words = words.clone();
        return copy;
    }

    /** Reads each, and sends those values that the collector lacks. */
    void read(Values values, Function function) {
        char[] sorts = function.sorts;
        mutable = 0;
        for (int i = 0; i < count; i++) {
            long print = values.print(sorts[i], objects[i], words[3 * i], function.guesses, i);
            words[3 * i + 1] = print;
            words[3 * i + 2] = values.serial(print, sorts[i], objects[i], words[3 * i]);
            mutable |= Values.isMutable(sorts[i], objects[i], function.guesses, i) ? 1 << i : 0;
        }
    }

    /** Reads again those that are still held, and tells whether any has changed. The others then have no value. */
    boolean readChanges(Values values, Function function) {
        boolean any = false;
        for (int i = 0; i < count; i++) {
            long print = objects[i] == null ? words[3 * i + 1] : values.print('L', objects[i], 0, function.guesses, i);
            boolean changed = print != words[3 * i + 1];
            words[3 * i + 2] = changed ? values.serial(print, 'L', objects[i], 0) : 0;
            any |= changed;
        }
        return any;
    }

    /** Lets go of all but some, given by a bit for each. */
    void keep(int kept) {
        for (int i = 0; i < count; i++) {
            if ((kept >>> i & 1) == 0) {
                objects[i] = null;
            }
        }
    }

    /** Lets go of some that have not been read. */
    void abandon(int abandoned) {
        for (int rest = abandoned; rest != 0; rest &= rest - 1) {
            objects[Integer.numberOfTrailingZeros(rest)] = Layout.ABANDONED;
        }
    }

    /** Returns false if other threads have overwritten a value since it was read. The lock must be held. */
    boolean write(Encoder out) {
        out.unsigned(count);
        for (int i = 0; i < count; i++) {
            int number = Stream.ONE.numberOf(words[3 * i + 2]);
            if (number < 0) {
                return false;
            }
            boolean hasIdentity = number != 0 && (mutable >>> i & 1) != 0;
            out.operand(number, hasIdentity ? Stream.ONE.identities.of(objects[i]) : 0);
        }
        return true;
    }
}
