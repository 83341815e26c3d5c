package rootline.calls;

import java.util.Arrays;
import rootline.memory.DontInline;
import rootline.wire.Anchor;
import rootline.wire.Format;
import rootline.wire.LostCalls;
import rootline.wire.Records;
import rootline.wire.Span;
import rootline.wire.Stream;

/**
 * A call that is running. Instrumented code keeps it in a local variable. Each depth of a thread's stack has one
 * instance, which is reused.
 *
 * <p>A call of a function that is over the budget is deferred: nothing of it is read or sent unless it throws, catches,
 * takes a new path or has something sent beneath it.
 *
 * <p>Nothing here throws into the program. A call whose end could not be sent for lack of stack stays on top until one
 * of its callers goes on. So does a constructor whose superclass's constructor has thrown.
 */
public final class Call extends Span {
    private static final int MAX_CAUGHT = 8;
    /** Stands in for every call that is not recorded. Its methods do nothing. */
    private static final Call IDLE = new Call(null, null);

    public Function function;
    public final int depth;

    final ThreadState threadState;
    final Arguments arguments = new Arguments();
    /** Is set once the call has handed work to another thread. */
    Anchor anchor;
    /** The line of the parent's function that made the call. */
    int callLine;

    /** Has a bit for each of the function's first 64 edges that the call has taken. The rest are in morePath. */
    long path;

    long[] morePath;
    /** The fingerprint of each local variable, if the function is zoomed. */
    long[] locals;

    /** The call one level further out on this thread. */
    private final Call caller;
    /** The parent, or while this call is deferred, the nearest ancestor that has been sent. */
    Span base;

    private CallBudget.Entry budgetEntry;
    boolean deferred;
    /**
     * True if the parent is the caller on this thread, and not a test, a request or the call that handed over a task.
     */
    boolean nested;
    /** The index of the line that is running. */
    private int at;

    private byte[] firstEdges = {};

    private int caught;

    Call(ThreadState threadState, Call caller) {
        this.threadState = threadState;
        this.caller = caller;
        depth = caller == null ? 0 : caller.depth + 1;
    }

    /**
     * Prepares a call of the function with a number. Instrumented code then adds the arguments and calls {@link
     * #begin}.
     */
    @DontInline
    public static Call open(int number) {
        ThreadState threadState = null;
        try {
            Function called = Functions.ALL.get(number);
            threadState = called.mutedIn == Stream.INSTANCE.epoch ? null : ThreadState.current();
            if (threadState == null || threadState.muted > 0 || threadState.isSkipping()) {
                return IDLE;
            }
            Call call = threadState.next();
            // Storing a reference costs a write barrier, and the field mostly has the right value already.
            if (call.function != called) {
                call.function = called;
                call.firstEdges = called.firstEdges;
            }
            call.arguments.reset(called.sorts.length);
            return call;
        } catch (VirtualMachineError | RuntimeException | LinkageError e) {
            LostCalls.newFault = e;
            if (threadState != null) {
                threadState.fault = e;
            }
            return IDLE;
        }
    }

    /** Adds the next argument, which is an object. */
    public Call add(Object argument) {
        if (threadState != null) {
            arguments.add(argument);
        }
        return this;
    }

    /** Adds the next argument, which is a primitive given by its bits. */
    public Call add(long bits) {
        if (threadState != null) {
            arguments.add(bits);
        }
        return this;
    }

    /** Starts the call once its arguments are added. Returns this call, or one that does nothing if starting failed. */
    @DontInline
    public Call begin() {
        if (threadState == null) {
            return this;
        }
        threadState.busy = true;
        try {
            start();
        } catch (VirtualMachineError e) {
            threadState.fault = e;
            LostCalls.newFault = e;
        } catch (RuntimeException | LinkageError e) {
            // There may be no later call on this thread to report the fault.
            threadState.fault = e;
            LostCalls.newFault = e;
            threadState.reportFault(null);
        } finally {
            threadState.busy = false;
        }
        return threadState.depth == depth ? this : IDLE;
    }

    /**
     * Finds the call's parent, sends the call's start unless the budget defers it, and pushes the call on the thread's
     * stack.
     */
    private void start() {
        Span parent = threadState.nearest();
        Anchor within = parent == null ? null : parent.scenario;
        CallBudget.Entry entry = threadState.budget.enter(function, within);
        nested = parent == caller;
        deferred = entry != null && entry.isOverBudget() && (nested || threadState.isBound());
        if (function.locals != null) {
            // Steps cannot be read late.
            deferred = false;
            locals = new long[function.locals.length];
        }
        if (nested && caller.deferred && deferred) {
            parent = caller.base;
        } else if (nested) {
            caller.sendDeferred();
        }
        if (scenario != within || budgetEntry != entry || base != parent) {
            scenario = within;
            budgetEntry = entry;
            base = parent;
        }
        callLine = nested ? caller.line() : 0;
        epoch = 0;
        at = 0;
        path = 0;
        morePath = null;
        caught = 0;
        if (!deferred) {
            CallRecords.call(this, parent);
            arguments.keep(function.watched);
        } else {
            arguments.abandon(function.assigned);
        }
        threadState.depth = depth;
        if (threadState.watcher != null) {
            threadState.watcher.began(this);
        }
    }

    /**
     * Sends the start of this call and of its ancestors, if they have been deferred. The thread must be marked as busy.
     */
    public void sendDeferred() {
        if (!deferred) {
            return;
        }
        Call first = this;
        while (first.nested && first.caller.deferred) {
            first = first.caller;
        }
        for (int level = first.depth; level <= depth; level++) {
            Call call = threadState.calls[level];
            CallRecords.call(call, call.nested ? call.caller : call.base);
            call.deferred = false;
            call.arguments.keep(call.function.watched);
            if (call.at != 0 || call.path != 0) {
                Records.send(Format.ATTRIBUTE, call, "arguments", threadState.values.encode("read late"));
            }
        }
    }

    /** Returns the source line that is running, or 0 before the first. */
    int line() {
        return at == 0 ? 0 : function.lines[at];
    }

    /** Records that the line with an index begins. */
    public void at(int index) {
        int place = index * Function.ROW + at;
        int edge = place < firstEdges.length ? firstEdges[place] : 0;
        if (edge > 0 && threadState.depth == depth) {
            path |= 1L << edge - 1;
            at = index;
        } else if (index != at && threadState != null) {
            atSlowPath(index);
        }
    }

    /** Records an edge that is new or beyond the fast table, and ends any inner calls whose ends were missed. */
    @DontInline
    private void atSlowPath(int index) {
        try {
            endInnerCalls(null);
            int known = function.edges[index] == null ? 0 : function.edges[index][at];
            int bit = (known > 0 ? known : function.addEdge(at, index)) - 1;
            firstEdges = function.firstEdges;
            int word = bit / Long.SIZE;
            if (word == 0) {
                path |= 1L << bit;
            } else {
                if (morePath == null || morePath.length < word) {
                    morePath = morePath == null ? new long[word] : Arrays.copyOf(morePath, word);
                }
                morePath[word - 1] |= 1L << bit;
            }
        } catch (VirtualMachineError | RuntimeException | LinkageError e) {
            threadState.fault = e;
            LostCalls.newFault = e;
        }
        at = index;
    }

    /** Ends a call that returns nothing. */
    public static void returned(Call call) {
        call.end(null, null, 0);
    }

    /** Ends a call that returns an object. */
    public static void returned(Object result, Call call) {
        call.end(null, result, 0);
    }

    /** Ends a call that returns a primitive, given by its bits. */
    public static void returned(long bits, Call call) {
        call.end(null, null, bits);
    }

    /** Ends a call that an exception leaves. */
    public static void threw(Throwable error, Call call) {
        call.end(error, null, 0);
    }

    /** Records that a handler in the call has caught an exception. Only a call's first few are sent. */
    @DontInline
    public static void caught(Throwable error, Call call) {
        if (call.threadState == null) {
            return;
        }
        try {
            call.endInnerCalls(error);
            if (call.caught++ < MAX_CAUGHT) {
                call.threadState.busy = true;
                call.sendException(error);
            }
            call.threadState.reportFault(error);
        } catch (VirtualMachineError | RuntimeException | LinkageError e) {
            call.threadState.fault = e;
            LostCalls.newFault = e;
        } finally {
            call.threadState.busy = false;
        }
    }

    /**
     * Sends an exception that has reached this call, unless too many calls of the function have been sent for theirs.
     */
    private void sendException(Throwable error) {
        if (!deferred || budgetEntry.excuse()) {
            sendDeferred();
            Records.send(Format.RAISE, this, threadState.thrown(error), System.identityHashCode(error));
        }
    }

    /** Ends a call whose real end was not seen. */
    void abandon() {
        sendEndAndPop(Format.ENDING_UNSEEN, null, null, 0);
    }

    /** Ends the inner calls whose ends were missed. If an exception is given, they end with it. */
    private void endInnerCalls(Throwable error) {
        while (threadState.depth > depth) {
            threadState.top().sendEndAndPop(error == null ? Format.ENDING_UNSEEN : Format.ENDING_THREW, error, null, 0);
        }
    }

    /** Ends this call and any inner calls that are still open. The error is null if the method returned. */
    @DontInline
    private void end(Throwable error, Object result, long bits) {
        if (threadState == null || threadState.depth < depth) {
            return;
        }
        try {
            if (error == null) {
                at(0);
            }
            endInnerCalls(error);
            sendEndAndPop(error == null ? Format.ENDING_RETURNED : Format.ENDING_THREW, error, result, bits);
        } catch (VirtualMachineError | RuntimeException | LinkageError e) {
            threadState.fault = e;
            LostCalls.newFault = e;
        }
    }

    /** Sends the call's end, or only counts a call that is still deferred, and pops the call off the thread's stack. */
    private void sendEndAndPop(int ending, Throwable error, Object result, long bits) {
        threadState.busy = true;
        try {
            if (budgetEntry != null && budgetEntry.addPath(path, morePath)) {
                sendDeferred();
            }
            if (error != null) {
                sendException(error);
            }
            if (deferred) {
                threadState.budget.fold(budgetEntry, base);
            } else {
                threadState.budget.leave(this);
                CallRecords.leave(this, ending, result, bits);
            }
        } catch (OutOfMemoryError | RuntimeException | LinkageError e) {
            threadState.fault = e;
            LostCalls.newFault = e;
            // This record needs no value to be read. Without it the call would seem never to have ended.
            CallRecords.leave(this, Format.ENDING_UNSEEN, null, 0);
        } finally {
            threadState.busy = false;
        }
        threadState.depth = depth - 1;
        deferred = false;
        anchor = null;
        arguments.keep(0);
        if (threadState.fault != null) {
            threadState.reportFault(error);
        }
    }
}
