package rootline.calls;

import java.lang.ref.WeakReference;
import java.util.Arrays;
import rootline.memory.WeakIdentityMap;
import rootline.values.Values;
import rootline.wire.Anchor;
import rootline.wire.Encoded;
import rootline.wire.Format;
import rootline.wire.Records;
import rootline.wire.Span;
import rootline.wire.Stream;
import rootline.wire.Throttle;

/** The agent's state for one thread: its stack of open calls, and the test, request or task that it is working for. */
public final class ThreadState {
    /** For each thread that has not yet run recorded code, the span that started it. */
    public static final WeakIdentityMap<Anchor> ORIGINS = new WeakIdentityMap<>();

    private static final ThreadLocal<ThreadState> CURRENT = new ThreadLocal<>();
    /** The test that is running, if there is just one. */
    public static volatile Anchor onlyTest;

    /** True while the agent's own code is running, so that the calls which it causes are not recorded. */
    public boolean busy;
    /** Is above zero while calls are left out. */
    public int muted;
    /** If set, is notified of each call that begins. */
    public Watcher watcher;
    /** The state that the hooks on libraries keep for the thread. */
    public Object hooks;

    /** An error of the agent's that lost some calls. It is only stored, as there may be no stack or memory to report it. */
    public Throwable fault;

    public final Values values = new Values();

    public final CallBudget budget = new CallBudget();

    /** The open calls, from index 1 up to the depth. Index 0 is a placeholder. */
    Call[] calls = {new Call(this, null), null, null, null};

    int depth;
    /** The depth at which the context was entered. Spans that begin at this depth are the context's children. */
    private int contextDepth;

    /** The test, the request or the call that handed over the work which the thread is doing, or null. */
    private Anchor context = ORIGINS.remove(Thread.currentThread());
    /** True if a running test takes the context's place, since a thread may outlive the test that started it. */
    private boolean yieldsToTest = true;

    /** The nanoseconds spent in hooks that have not been reported to the collector. */
    private long spent;

    private WeakReference<Throwable> lastError;
    private Encoded lastEncoded;

    /** Is notified of a call before its code runs. */
    public interface Watcher {
        void began(Call call);
    }

    /** A context that a thread can go back to. */
    public static final class SavedContext {
        private final int contextDepth;
        private final Anchor context;
        private final boolean yieldsToTest;

        private SavedContext(ThreadState threadState) {
            contextDepth = threadState.contextDepth;
            context = threadState.context;
            yieldsToTest = threadState.yieldsToTest;
        }
    }

    /** Returns the running thread's state, and creates it on first use. */
    public static ThreadState own() {
        ThreadState threadState = CURRENT.get();
        if (threadState == null) {
            threadState = new ThreadState();
            CURRENT.set(threadState);
        }
        return threadState;
    }

    /** Returns the running thread's state, or null if nothing is to be recorded now. The first use starts recording. */
    public static ThreadState current() {
        ThreadState threadState = own();
        if (threadState.busy || Stream.INSTANCE.closed) {
            return null;
        }
        return Probe.started || Probe.start(threadState) ? threadState : null;
    }

    /**
     * Makes an anchor, or null for the process's root, the parent of the spans that begin from now on. Returns the
     * context to restore.
     */
    public SavedContext enter(Anchor anchor, boolean yieldsToTest) {
        budget.sendCounts();
        SavedContext before = new SavedContext(this);
        contextDepth = depth;
        context = anchor;
        this.yieldsToTest = yieldsToTest || anchor == null;
        return before;
    }

    /**
     * Ends the constructors on top of the stack. A constructor's end is not seen if its superclass's constructor
     * throws.
     */
    public void endFailedConstructors() {
        boolean was = busy;
        while (depth > contextDepth && top().function.method.equals("<init>")) {
            top().abandon();
        }
        busy = was;
    }

    /** Restores the context that {@link #enter} returned. */
    public void leave(SavedContext before) {
        endFailedConstructors();
        budget.sendCounts();
        contextDepth = before.contextDepth;
        context = before.context;
        yieldsToTest = before.yieldsToTest;
    }

    /** Returns whether the thread runs for a request that is left out. */
    public boolean isSkipping() {
        return context != null && context.skipped;
    }

    /** Counts the time since a hook began as overhead, and reports the sum to the collector once it is large enough. */
    public void spend(long since) {
        spent += Math.min(System.nanoTime() - since, Format.LONGEST_SPENT);
        if (spent >= Format.LONGEST_SPENT) {
            Throttle.spend(spent);
            spent = 0;
        }
    }

    /** Returns the innermost open call. */
    Call top() {
        return calls[depth];
    }

    /** Returns the reusable instance for the next deeper call. */
    Call next() {
        if (depth + 1 == calls.length) {
            calls = Arrays.copyOf(calls, 2 * calls.length);
        }
        if (calls[depth + 1] == null) {
            if (depth == 0) {
                ThreadDump.register(this);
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

    /** Returns whether a hook will end the thread's context, at which point the counts of deferred calls are sent. */
    boolean isBound() {
        return !yieldsToTest;
    }

    /** Returns the span under which an effect begins, or null for the process's root. A deferred call is sent first. */
    public Span parent() {
        Span parent = nearest();
        if (parent instanceof Call) {
            ((Call) parent).sendDeferred();
        }
        return parent;
    }

    /** Returns the innermost open span, which may be a deferred call, or null for the process's root. */
    Span nearest() {
        if (depth != contextDepth && depth > 0) {
            return top();
        }
        if (!yieldsToTest) {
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
        return depth != contextDepth ? top().line() : 0;
    }

    /** Returns the parent for work that will run on another thread, or null if there is none. */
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

    /** Encodes an exception. The encoding is reused for all the calls that the exception passes through. */
    public Encoded thrown(Throwable error) {
        if (error != null && (lastError == null || lastError.get() != error)) {
            lastError = null;
            lastEncoded = values.thrown(error, Functions.ALL);
            lastError = new WeakReference<>(error);
        }
        return error == null ? null : lastEncoded;
    }
}
