package rootline.hooks;

import rootline.calls.Faults;
import rootline.calls.ThreadDump;
import rootline.calls.ThreadState;
import rootline.wire.Format;
import rootline.wire.Records;
import rootline.wire.Span;

/** Records how the process ends, and the exceptions that end a thread. */
final class Exits extends Hook {
    /** True if main has thrown, which makes the launcher's exit code 1. */
    private volatile boolean crashed;
    /** True if the program has asked to exit. Otherwise a shutdown comes from a signal's handler. */
    private volatile boolean asked;

    void watch() {
        HookPoints.add(this, "java/lang/", "Runtime", "exit halt");
        HookPoints.add(this, "java/lang/", "Shutdown", "shutdown exit");
        HookPoints.add(this, "java/lang/", "Thread", "dispatchUncaughtException");
    }

    @Override
    boolean before(Invocation invocation) {
        invocation.threadState.budget.sendCounts();
        Faults.reportUnsent();
        if (invocation.method.equals("dispatchUncaughtException")) {
            recordUncaught(invocation.threadState, (Thread) invocation.self, (Throwable) invocation.arguments[0]);
        } else if (invocation.self == null && invocation.method.equals("exit")) {
            if (!asked) {
                ThreadDump.send(invocation.threadState.values, true);
            }
        } else {
            asked = true;
            ThreadDump.send(invocation.threadState.values, false);
            Records.send(
                    Format.EXIT,
                    invocation.method.equals("shutdown") ? crashed ? 1 : 0 : (Integer) invocation.arguments[0] & 0xff);
        }
        return false;
    }

    /** Records an exception that ends a thread. Within a test it is left to the runner to say what has failed. */
    private void recordUncaught(ThreadState threadState, Thread thread, Throwable error) {
        crashed |= thread.getName().equals("main");
        Span parent = threadState.parent();
        if (parent == null || parent.test() == null) {
            Records.send(Format.FAIL, null, "", threadState.thrown(error), System.identityHashCode(error), 0);
        }
    }
}
