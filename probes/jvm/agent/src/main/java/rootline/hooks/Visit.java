package rootline.hooks;

import rootline.calls.Lane;
import rootline.calls.Probe;
import rootline.memory.DontInline;
import rootline.memory.Privileged;
import rootline.wire.Anchor;
import rootline.wire.LostCalls;

/** One run of a watched method. Instrumented code calls the static methods. */
public final class Visit {
    final String method;
    final Object self;
    final Object[] arguments;
    final Lane lane;
    /** What the hooks keep for the thread. */
    final Doing doing;
    /** What the hook keeps from the start to the end. */
    Object state;

    private final Hook hook;
    private Lane.Place before;
    private boolean muted;
    private boolean ended;

    private Visit(Point point, Object self, Object[] arguments, Lane lane) {
        method = point.method;
        hook = point.hook;
        this.self = self;
        this.arguments = arguments;
        this.lane = lane;
        if (lane.hooks == null) {
            lane.hooks = new Doing();
        }
        doing = (Doing) lane.hooks;
    }

    /** Returns null unless the hook wants to hear of the end. */
    @DontInline
    public static Visit enter(int number, Object self, Object[] arguments) {
        Point point = Points.get(number);
        boolean wanted = Probe.started || point.hook instanceof Tests;
        Lane lane;
        try {
            lane = wanted && point.hook.cares(point.method, self, arguments) ? Lane.current() : null;
        } catch (VirtualMachineError e) {
            LostCalls.newFault = e;
            return null;
        } catch (RuntimeException | LinkageError e) {
            report(point.method, self, e);
            return null;
        }
        if (lane == null || lane.isSkipping() && !point.hook.followsSkipped()) {
            return null;
        }
        lane.busy = true;
        Visit visit = null;
        try {
            long began = System.nanoTime();
            lane.reportFault(null);
            visit = new Visit(point, self, arguments, lane);
            boolean goesOn =
                    Privileged.isNeeded() ? PrivilegedHook.before(point.hook, visit) : point.hook.before(visit);
            lane.spend(began);
            return goesOn ? visit : null;
        } catch (VirtualMachineError e) {
            lane.fault = e;
            LostCalls.newFault = e;
        } catch (RuntimeException | LinkageError e) {
            report(point.method, self, e);
        } finally {
            lane.busy = false;
        }
        return visit != null && (visit.before != null || visit.muted) ? visit : null;
    }

    public static void returned(Object result, Visit visit) {
        if (visit != null) {
            visit.end(result, null);
        }
    }

    public static void threw(Throwable error, Visit visit) {
        if (visit != null) {
            visit.end(null, error);
        }
    }

    @DontInline
    private void end(Object result, Throwable error) {
        if (ended) {
            return;
        }
        ended = true;
        lane.muted -= muted ? 1 : 0;
        lane.busy = true;
        try {
            lane.reportFault(error);
            if (before != null) {
                lane.leave(before);
            }
            long began = System.nanoTime();
            if (Privileged.isNeeded()) {
                PrivilegedHook.after(hook, this, result, error);
            } else {
                hook.after(this, result, error);
            }
            lane.spend(began);
        } catch (VirtualMachineError e) {
            lane.fault = e;
            LostCalls.newFault = e;
        } catch (RuntimeException | LinkageError e) {
            report(method, self, e);
        } finally {
            lane.busy = false;
        }
    }

    private static void report(String method, Object self, Throwable error) {
        try {
            String owner = self == null ? "" : self.getClass().getName() + ".";
            Probe.failed("the probe's hook on " + owner + method, error);
        } catch (VirtualMachineError e) {
            LostCalls.newFault = error;
        }
    }

    /** Has what begins within the method hang under an anchor. */
    void under(Anchor anchor, boolean givesWay) {
        before = lane.enter(anchor, givesWay);
    }

    /** Leaves out the calls within the method. */
    void mute() {
        lane.muted++;
        muted = true;
    }
}
