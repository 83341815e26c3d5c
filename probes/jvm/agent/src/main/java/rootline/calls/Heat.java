package rootline.calls;

import java.util.Arrays;
import rootline.wire.Anchor;
import rootline.wire.Format;
import rootline.wire.Records;
import rootline.wire.Span;
import rootline.wire.Stream;

/**
 * Holds one thread to the budget. Once it has sent enough calls of a function in a scenario, further ones are only
 * counted, unless they turn out to matter. It sends more than the collector keeps, so that the collector has the choice.
 */
public final class Heat {
    private static final Entry[] NONE = {};
    /** How many calls of a function are sent. */
    private static long limit = Long.MAX_VALUE;

    private Anchor scenario;
    /** Counts the scenario's calls until they are enough for any function to be hot. */
    private int calls;
    /** By a function's number. One of another round is of an earlier scenario. */
    private Entry[] entries = NONE;

    private int round;
    /** The span beneath which calls have been counted that the collector has yet to hear of, and their entries. */
    private Span owner;

    private Entry untold;
    private int untoldCalls;

    /** What the thread has done with one function in the scenario. */
    static final class Entry {
        private final Function function;
        private int round;
        private long calls;
        private int excused;
        private long path;
        private long[] morePath;
        private int untold;
        private Entry next;

        private Entry(Function function) {
            this.function = function;
        }

        boolean isHot() {
            return calls > limit;
        }

        /** Tells whether one more call may be sent for an exception. */
        boolean excuse() {
            return excused++ < Format.EXCUSED_CALLS;
        }

        /** Adds a call's path, and tells whether any edge of it is new. */
        boolean learn(long first, long[] more) {
            boolean fresh = (first & ~path) != 0;
            path |= first;
            for (int i = 0; more != null && i < more.length; i++) {
                if (morePath == null || morePath.length < more.length) {
                    morePath = morePath == null ? new long[more.length] : Arrays.copyOf(morePath, more.length);
                }
                fresh |= (more[i] & ~morePath[i]) != 0;
                morePath[i] |= more[i];
            }
            return fresh;
        }
    }

    /** Takes the collector's budget, of which 0 keeps every call. */
    public static void setBudget(long budget) {
        limit = budget == 0 ? Long.MAX_VALUE : Math.max(Format.JVM_MIN_SENT_CALLS, budget);
    }

    /** Counts the start of a call. It returns null while no function can be hot. */
    Entry enter(Function function, Anchor within) {
        if (limit == Long.MAX_VALUE) {
            return null;
        }
        if (within != scenario) {
            tell();
            scenario = within;
            calls = 0;
            round++;
        }
        if (calls < Format.JVM_WARM_UP_CALLS) {
            calls++;
            return null;
        }
        Entry entry = function.number < entries.length ? entries[function.number] : null;
        if (entry == null || entry.round != round) {
            entry = start(function);
        }
        entry.calls++;
        return entry;
    }

    private Entry start(Function function) {
        if (function.number >= entries.length) {
            entries = Arrays.copyOf(entries, 2 * function.number);
        }
        Entry entry = new Entry(function);
        entry.round = round;
        entries[function.number] = entry;
        return entry;
    }

    /** Counts a call that has ended without being sent, beneath the nearest span that was. */
    void fold(Entry entry, Span beneath) {
        if (beneath != owner || untoldCalls == Format.UNREPORTED_CALLS) {
            tell();
            owner = beneath;
        }
        if (entry.untold++ == 0) {
            entry.next = untold;
            untold = entry;
        }
        untoldCalls++;
    }

    /** Must come before a call's end is sent. */
    void leave(Call call) {
        if (owner == call) {
            tell();
        }
    }

    /** Sends the counts. */
    public void tell() {
        for (; untold != null; untold = untold.next) {
            Stream.ONE.lock();
            try {
                if (Stream.ONE.flows()) {
                    untold.function.send();
                    Records.write(Format.COUNT, 0, owner, untold.function.number, untold.untold);
                }
                untold.untold = 0;
            } finally {
                Stream.ONE.held = 0;
            }
        }
        owner = null;
        untoldCalls = 0;
    }
}
