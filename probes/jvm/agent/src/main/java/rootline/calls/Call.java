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
 * A call that is running. Instrumented code keeps one in a local, and each depth of a thread has one that is used again.
 *
 * <p>A call of a hot function is withheld: nothing of it is read or sent until it throws, catches, takes a new path or
 * has something sent beneath it.
 *
 * <p>Nothing here throws into the program. A call whose end could not be sent for want of stack stays on top, as does
 * a constructor whose superclass's has thrown, until a call beneath it goes on.
 */
public final class Call extends Span {
    private static final int MOST_CAUGHT = 8;
    /** Stands for each call that is not recorded. */
    private static final Call IDLE = new Call(null, null);

    public Function function;
    public final int depth;

    final Lane lane;
    final Arguments arguments = new Arguments();
    Anchor anchor;
    /** The line of the parent's function that made the call. */
    int callLine;

    long path;
    long[] morePath;
    /** The print of each local, if its function is zoomed. */
    long[] locals;

    private final Call below;
    /** The parent, or while this call is withheld, the nearest ancestor that is not. */
    Span base;

    private Heat.Entry heat;
    boolean withheld;
    /** Says that its parent is the call below, rather than a test, a request or whoever handed over a task. */
    boolean nested;
    /** The index of the line that is running. */
    private int at;

    private byte[] firstEdges = {};

    private int caught;

    Call(Lane lane, Call below) {
        this.lane = lane;
        this.below = below;
        depth = below == null ? 0 : below.depth + 1;
    }

    /** Readies a call, which takes its arguments and then {@link #begin}. */
    @DontInline
    public static Call open(int number) {
        Lane lane = null;
        try {
            Function called = Functions.ALL.get(number);
            lane = called.mutedIn == Stream.ONE.epoch ? null : Lane.current();
            if (lane == null || lane.muted > 0 || lane.isSkipping()) {
                return IDLE;
            }
            Call call = lane.next();
            // A reference costs the garbage collector's barrier to store, and is mostly there already.
            if (call.function != called) {
                call.function = called;
                call.firstEdges = called.firstEdges;
            }
            call.arguments.reset(called.sorts.length);
            return call;
        } catch (VirtualMachineError | RuntimeException | LinkageError e) {
            LostCalls.newFault = e;
            if (lane != null) {
                lane.fault = e;
            }
            return IDLE;
        }
    }

    public Call add(Object argument) {
        if (lane != null) {
            arguments.add(argument);
        }
        return this;
    }

    public Call add(long bits) {
        if (lane != null) {
            arguments.add(bits);
        }
        return this;
    }

    @DontInline
    public Call begin() {
        if (lane == null) {
            return this;
        }
        lane.busy = true;
        try {
            start();
        } catch (VirtualMachineError e) {
            lane.fault = e;
            LostCalls.newFault = e;
        } catch (RuntimeException | LinkageError e) {
            // There may be no other call on this thread, at whose end it would be reported.
            lane.fault = e;
            LostCalls.newFault = e;
            lane.reportFault(null);
        } finally {
            lane.busy = false;
        }
        return lane.depth == depth ? this : IDLE;
    }

    private void start() {
        Span parent = lane.nearest();
        Anchor within = parent == null ? null : parent.scenario;
        Heat.Entry entry = lane.heat.enter(function, within);
        nested = parent == below;
        withheld = entry != null && entry.isHot() && (nested || lane.isBound());
        if (function.locals != null) {
            // Steps cannot be read late.
            withheld = false;
            locals = new long[function.locals.length];
        }
        if (nested && below.withheld && withheld) {
            parent = below.base;
        } else if (nested) {
            below.reveal();
        }
        if (scenario != within || heat != entry || base != parent) {
            scenario = within;
            heat = entry;
            base = parent;
        }
        callLine = nested ? below.line() : 0;
        epoch = 0;
        at = 0;
        path = 0;
        morePath = null;
        caught = 0;
        if (!withheld) {
            CallRecords.call(this, parent);
            arguments.keep(function.watched);
        } else {
            arguments.abandon(function.assigned);
        }
        lane.depth = depth;
        if (lane.watcher != null) {
            lane.watcher.began(this);
        }
    }

    /** Sends this call and its ancestors, if they have been withheld. The thread must be busy. */
    public void reveal() {
        if (!withheld) {
            return;
        }
        Call first = this;
        while (first.nested && first.below.withheld) {
            first = first.below;
        }
        for (int level = first.depth; level <= depth; level++) {
            Call call = lane.calls[level];
            CallRecords.call(call, call.nested ? call.below : call.base);
            call.withheld = false;
            call.arguments.keep(call.function.watched);
            if (call.at != 0 || call.path != 0) {
                Records.send(Format.ATTRIBUTE, call, "arguments", lane.values.encode("read late"));
            }
        }
    }

    int line() {
        return at == 0 ? 0 : function.lines[at];
    }

    /** Says that a line begins, by its index. */
    public void at(int index) {
        int place = index * Function.ROW + at;
        int edge = place < firstEdges.length ? firstEdges[place] : 0;
        if (edge > 0 && lane.depth == depth) {
            path |= 1L << edge - 1;
            at = index;
        } else if (index != at && lane != null) {
            atSlowly(index);
        }
    }

    @DontInline
    private void atSlowly(int index) {
        try {
            settle(null);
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
            lane.fault = e;
            LostCalls.newFault = e;
        }
        at = index;
    }

    public static void returned(Call call) {
        call.end(null, null, 0);
    }

    public static void returned(Object result, Call call) {
        call.end(null, result, 0);
    }

    public static void returned(long bits, Call call) {
        call.end(null, null, bits);
    }

    public static void threw(Throwable error, Call call) {
        call.end(error, null, 0);
    }

    @DontInline
    public static void caught(Throwable error, Call call) {
        if (call.lane == null) {
            return;
        }
        try {
            call.settle(error);
            if (call.caught++ < MOST_CAUGHT) {
                call.lane.busy = true;
                call.raise(error);
            }
            call.lane.reportFault(error);
        } catch (VirtualMachineError | RuntimeException | LinkageError e) {
            call.lane.fault = e;
            LostCalls.newFault = e;
        } finally {
            call.lane.busy = false;
        }
    }

    private void raise(Throwable error) {
        if (!withheld || heat.excuse()) {
            reveal();
            Records.send(Format.RAISE, this, lane.thrown(error), System.identityHashCode(error));
        }
    }

    void abandon() {
        finish(Format.ENDING_UNSEEN, null, null, 0);
    }

    /** Ends the calls above this one, by an exception if it is known. */
    private void settle(Throwable error) {
        while (lane.depth > depth) {
            lane.top().finish(error == null ? Format.ENDING_UNSEEN : Format.ENDING_THREW, error, null, 0);
        }
    }

    @DontInline
    private void end(Throwable error, Object result, long bits) {
        if (lane == null || lane.depth < depth) {
            return;
        }
        try {
            if (error == null) {
                at(0);
            }
            settle(error);
            finish(error == null ? Format.ENDING_RETURNED : Format.ENDING_THREW, error, result, bits);
        } catch (VirtualMachineError | RuntimeException | LinkageError e) {
            lane.fault = e;
            LostCalls.newFault = e;
        }
    }

    private void finish(int ending, Throwable error, Object result, long bits) {
        lane.busy = true;
        try {
            if (heat != null && heat.learn(path, morePath)) {
                reveal();
            }
            if (error != null) {
                raise(error);
            }
            if (withheld) {
                lane.heat.fold(heat, base);
            } else {
                lane.heat.leave(this);
                CallRecords.leave(this, ending, result, bits);
            }
        } catch (OutOfMemoryError | RuntimeException | LinkageError e) {
            lane.fault = e;
            LostCalls.newFault = e;
            // This reads no value. Without it the call would seem never to have ended.
            CallRecords.leave(this, Format.ENDING_UNSEEN, null, 0);
        } finally {
            lane.busy = false;
        }
        lane.depth = depth - 1;
        withheld = false;
        anchor = null;
        arguments.keep(0);
        if (lane.fault != null) {
            lane.reportFault(error);
        }
    }
}
