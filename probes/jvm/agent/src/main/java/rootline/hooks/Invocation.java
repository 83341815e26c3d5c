package rootline.hooks;

import rootline.calls.Probe;
import rootline.calls.ThreadState;
import rootline.memory.DontInline;
import rootline.memory.Privileged;
import rootline.wire.Anchor;
import rootline.wire.LostCalls;

/** One invocation of a hooked method. Instrumented code calls the static methods. */
public final class Invocation {
    final String method;
    final Object self;
    final Object[] arguments;
    final ThreadState threadState;
    /** The state that all hooks keep for the thread. */
    final HookState hookState;
    /** Whatever the hook passes from the method's start to its end. */
    Object state;

    private final Hook hook;
    private ThreadState.SavedContext before;
    private boolean muted;
    private boolean ended;

    private Invocation(HookPoint point, Object self, Object[] arguments, ThreadState threadState) {
        method = point.method;
        hook = point.hook;
        this.self = self;
        this.arguments = arguments;
        this.threadState = threadState;
        if (threadState.hooks == null) {
            threadState.hooks = new HookState();
        }
        hookState = (HookState) threadState.hooks;
    }

    /** Runs the hook at the start of a method. Returns null unless the hook wants to be called at the end too. */
    @DontInline
    public static Invocation enter(int number, Object self, Object[] arguments) {
        HookPoint point = HookPoints.get(number);
        boolean wanted = Probe.started || point.hook instanceof Tests;
        ThreadState threadState;
        try {
            threadState = wanted && point.hook.cares(point.method, self, arguments) ? ThreadState.current() : null;
        } catch (VirtualMachineError e) {
            LostCalls.newFault = e;
            return null;
        } catch (RuntimeException | LinkageError e) {
            reportHookFailure(point.method, self, e);
            return null;
        }
        if (threadState == null || threadState.isSkipping() && !point.hook.followsSkipped()) {
            return null;
        }
        threadState.busy = true;
        Invocation invocation = null;
        try {
            long began = System.nanoTime();
            threadState.reportFault(null);
            invocation = new Invocation(point, self, arguments, threadState);
            boolean goesOn = Privileged.isNeeded()
                    ? PrivilegedHook.before(point.hook, invocation)
                    : point.hook.before(invocation);
            threadState.spend(began);
            return goesOn ? invocation : null;
        } catch (VirtualMachineError e) {
            threadState.fault = e;
            LostCalls.newFault = e;
        } catch (RuntimeException | LinkageError e) {
            reportHookFailure(point.method, self, e);
        } finally {
            threadState.busy = false;
        }
        return invocation != null && (invocation.before != null || invocation.muted) ? invocation : null;
    }

    /** Runs the hook at the end of a method that returns. The invocation is null if the hook did not ask for that. */
    public static void returned(Object result, Invocation invocation) {
        if (invocation != null) {
            invocation.end(result, null);
        }
    }

    /** Runs the hook at the end of a method that throws. The invocation is null if the hook did not ask for that. */
    public static void threw(Throwable error, Invocation invocation) {
        if (invocation != null) {
            invocation.end(null, error);
        }
    }

    /** Undoes {@link #mute} and {@link #under}, and runs the hook's after method, once. */
    @DontInline
    private void end(Object result, Throwable error) {
        if (ended) {
            return;
        }
        ended = true;
        threadState.muted -= muted ? 1 : 0;
        threadState.busy = true;
        try {
            threadState.reportFault(error);
            if (before != null) {
                threadState.leave(before);
            }
            long began = System.nanoTime();
            if (Privileged.isNeeded()) {
                PrivilegedHook.after(hook, this, result, error);
            } else {
                hook.after(this, result, error);
            }
            threadState.spend(began);
        } catch (VirtualMachineError e) {
            threadState.fault = e;
            LostCalls.newFault = e;
        } catch (RuntimeException | LinkageError e) {
            reportHookFailure(method, self, e);
        } finally {
            threadState.busy = false;
        }
    }

    private static void reportHookFailure(String method, Object self, Throwable error) {
        try {
            String owner = self == null ? "" : self.getClass().getName() + ".";
            Probe.failed("the probe's hook on " + owner + method, error);
        } catch (VirtualMachineError e) {
            LostCalls.newFault = error;
        }
    }

    /** Makes an anchor the parent of the spans that begin within the method. */
    void under(Anchor anchor, boolean yieldsToTest) {
        before = threadState.enter(anchor, yieldsToTest);
    }

    /** Leaves out the calls within the method. */
    void mute() {
        threadState.muted++;
        muted = true;
    }
}
