package rootline.calls;

import java.util.Arrays;
import rootline.wire.Anchor;
import rootline.wire.Format;
import rootline.wire.Records;
import rootline.wire.Span;
import rootline.wire.Stream;

/**
 * Applies the budget to one thread, by the rules in probes/batch/budget.go. Once enough calls of a function have been
 * sent in a scenario, further calls are only counted, unless they turn out to matter.
 */
public final class CallBudget {
    private static final Entry[] NONE = {};
    /** How many calls of a function are sent. */
    private static long limit = Long.MAX_VALUE;

    private Anchor scenario;
    /** Counts the scenario's calls until the warm-up is over. */
    private int calls;
    /** Is indexed by a function's number. An entry from another round belongs to an earlier scenario. */
    private Entry[] entries = NONE;

    private int round;
    /** The parent of the counted calls that have not been reported. */
    private Span owner;

    /** The head of a list of the entries that have unreported calls. */
    private Entry unreported;

    private int unreportedCalls;

    /** What the thread has done with one function in the scenario. */
    static final class Entry {
        private final Function function;
        private int round;
        private long calls;
        private int excused;
        private long path;
        private long[] morePath;
        private int unreported;
        private Entry next;

        private Entry(Function function) {
            this.function = function;
        }

        boolean isOverBudget() {
            return calls > limit;
        }

        /** Uses up one of the calls that may be sent for an exception. Returns false if none is left. */
        boolean excuse() {
            return excused++ < Format.EXCUSED_CALLS;
        }

        /** Adds a call's path, and returns whether any edge of it is new. */
        boolean addPath(long first, long[] more) {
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

    /** Sets the budget. With 0, every call is sent. */
    public static void setBudget(long budget) {
        limit = budget == 0 ? Long.MAX_VALUE : Math.max(Format.JVM_MIN_SENT_CALLS, budget);
    }

    /**
     * Counts the start of a call, and returns its function's entry. Returns null during the warm-up, or if there is no
     * budget.
     */
    Entry enter(Function function, Anchor within) {
        if (limit == Long.MAX_VALUE) {
            return null;
        }
        if (within != scenario) {
            sendCounts();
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
            entry = newEntry(function);
        }
        entry.calls++;
        return entry;
    }

    private Entry newEntry(Function function) {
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
        if (beneath != owner || unreportedCalls == Format.UNREPORTED_CALLS) {
            sendCounts();
            owner = beneath;
        }
        if (entry.unreported++ == 0) {
            entry.next = unreported;
            unreported = entry;
        }
        unreportedCalls++;
    }

    /** Sends the counts beneath a call. They must precede the call's own end. */
    void leave(Call call) {
        if (owner == call) {
            sendCounts();
        }
    }

    /** Sends the counts that have not been reported. */
    public void sendCounts() {
        for (; unreported != null; unreported = unreported.next) {
            Stream.INSTANCE.lock();
            try {
                if (Stream.INSTANCE.isWritable()) {
                    unreported.function.send();
                    Records.write(Format.COUNT, 0, owner, unreported.function.number, unreported.unreported);
                }
                unreported.unreported = 0;
            } finally {
                Stream.INSTANCE.held = 0;
            }
        }
        owner = null;
        unreportedCalls = 0;
    }
}
