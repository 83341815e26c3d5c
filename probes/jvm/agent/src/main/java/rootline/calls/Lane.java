package rootline.calls;

import java.lang.ref.WeakReference;
import java.util.Arrays;
import rootline.memory.Tags;
import rootline.values.Values;
import rootline.wire.Anchor;
import rootline.wire.Encoded;
import rootline.wire.Format;
import rootline.wire.Records;
import rootline.wire.Span;
import rootline.wire.Stream;
import rootline.wire.Throttle;

/** What one thread is in the middle of. */
public final class Lane {
    /** By a thread that has yet to run recorded code, the span that started it. */
    public static final Tags<Anchor> ORIGINS = new Tags<>();

    private static final ThreadLocal<Lane> CURRENT = new ThreadLocal<>();
    /** The test that is running, if there is just one. */
    public static volatile Anchor onlyTest;

    /** Says that the agent's own code is running, so that what it leads to is not recorded. */
    public boolean busy;
    /** Is above zero while calls are left out. */
    public int muted;
    /** Is told of each call that begins. */
    public Watcher watcher;
    /** What the hooks on libraries keep for the thread. */
    public Object hooks;

    /** An error of the agent's that lost some calls. It is only stored, as there may be no stack or memory to report it. */
    public Throwable fault;

    public final Values values = new Values();

    public final Heat heat = new Heat();

    /** The calls that are open, up to the depth. The first stands for none. */
    Call[] calls = {new Call(this, null), null, null, null};

    int depth;
    /** What begins at this depth hangs under the context: a test, a request, or whoever handed work over. */
    private int floor;

    private Anchor context = ORIGINS.remove(Thread.currentThread());
    /** Says that the context gives way to whichever test is running, as a thread may outlive its reason. */
    private boolean loose = true;

    /** The nanoseconds in hooks that the collector has yet to hear of. */
    private long spent;

    private WeakReference<Throwable> lastError;
    private Encoded lastEncoded;

    /** Hears of a call before its code runs. */
    public interface Watcher {
        void began(Call call);
    }

    /** A context that a thread can go back to. */
    public static final class Place {
        private final int floor;
        private final Anchor context;
        private final boolean loose;

        private Place(Lane lane) {
            floor = lane.floor;
            context = lane.context;
            loose = lane.loose;
        }
    }

    public static Lane own() {
        Lane lane = CURRENT.get();
        if (lane == null) {
            lane = new Lane();
            CURRENT.set(lane);
        }
        return lane;
    }

    /** Returns the thread's own, or null if nothing is to be recorded now. */
    public static Lane current() {
        Lane lane = own();
        if (lane.busy || Stream.ONE.closed) {
            return null;
        }
        return Probe.started || Probe.start(lane) ? lane : null;
    }

    /** Has what begins from here on hang under an anchor, or under nothing. */
    public Place enter(Anchor anchor, boolean givesWay) {
        heat.tell();
        Place before = new Place(this);
        floor = depth;
        context = anchor;
        loose = givesWay || anchor == null;
        return before;
    }

    /** Such a call has no end of its own if its superclass's constructor threw, and no recorded call was beneath it. */
    public void endFailedConstructors() {
        boolean was = busy;
        while (depth > floor && top().function.method.equals("<init>")) {
            top().abandon();
        }
        busy = was;
    }

    public void leave(Place before) {
        endFailedConstructors();
        heat.tell();
        floor = before.floor;
        context = before.context;
        loose = before.loose;
    }

    /** Tells whether the thread runs for a request that is left out. */
    public boolean isSkipping() {
        return context != null && context.skipped;
    }

    /** Adds the time since a hook began. */
    public void spend(long since) {
        spent += Math.min(System.nanoTime() - since, Format.LONGEST_SPENT);
        if (spent >= Format.LONGEST_SPENT) {
            Throttle.spend(spent);
            spent = 0;
        }
    }

    Call top() {
        return calls[depth];
    }

    /** Returns the call that would be on top of that. */
    Call next() {
        if (depth + 1 == calls.length) {
            calls = Arrays.copyOf(calls, 2 * calls.length);
        }
        if (calls[depth + 1] == null) {
            if (depth == 0) {
                Whereabouts.enrol(this);
            }
            calls[depth + 1] = new Call(this, top());
        }
        return calls[depth + 1];
    }

    /** Reports a stored fault if that is possible now. It takes the exception that the program is unwinding with, or null. */
    public void reportFault(Throwable thrown) {
        if (fault != null && Faults.report(fault, thrown)) {
            fault = null;
        }
    }

    /** Says that the thread will leave its context by a hook, at which the calls that were only counted are told. */
    boolean isBound() {
        return !loose;
    }

    /** Returns the span under which an effect begins, or null for the process's root. */
    public Span parent() {
        Span parent = nearest();
        if (parent instanceof Call) {
            ((Call) parent).reveal();
        }
        return parent;
    }

    /** The same, though it may be a call that is withheld. */
    Span nearest() {
        if (depth != floor && depth > 0) {
            return top();
        }
        if (!loose) {
            return context;
        }
        Anchor own = context == null ? null : context.test();
        Anchor running = onlyTest;
        if (own == null ? running == null : !own.over) {
            return context;
        }
        return running;
    }

    /** Returns the line of the parent's function that is running, or 0. */
    public int line() {
        return depth != floor ? top().line() : 0;
    }

    /** Returns the parent, for work that will run elsewhere. It is null if there is none. */
    public Anchor handOver() {
        Span parent = parent();
        if (!(parent instanceof Call)) {
            return (Anchor) parent;
        }
        Call call = (Call) parent;
        if (call.anchor == null) {
            call.anchor = Anchor.of(call);
            Records.send(Format.SPAWN, call);
        }
        return call.anchor;
    }

    /** Encodes an exception, but once for all the calls that it passes. */
    public Encoded thrown(Throwable error) {
        if (error != null && (lastError == null || lastError.get() != error)) {
            lastError = null;
            lastEncoded = values.thrown(error, Functions.ALL);
            lastError = new WeakReference<>(error);
        }
        return error == null ? null : lastEncoded;
    }
}
