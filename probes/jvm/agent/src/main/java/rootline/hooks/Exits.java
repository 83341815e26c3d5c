package rootline.hooks;

import rootline.calls.Faults;
import rootline.calls.Lane;
import rootline.calls.Whereabouts;
import rootline.wire.Format;
import rootline.wire.Records;
import rootline.wire.Span;

/** How the process ends, and exceptions that end a thread. */
final class Exits extends Hook {
    /** The launcher's exit code is 1 if main has thrown. */
    private volatile boolean crashed;
    /** Without this, what begins the shutdown is a signal's handler. */
    private volatile boolean asked;

    void watch() {
        Points.add(this, "java/lang/", "Runtime", "exit halt");
        Points.add(this, "java/lang/", "Shutdown", "shutdown exit");
        Points.add(this, "java/lang/", "Thread", "dispatchUncaughtException");
    }

    @Override
    boolean before(Visit visit) {
        visit.lane.heat.tell();
        Faults.reportUnclaimed();
        if (visit.method.equals("dispatchUncaughtException")) {
            uncaught(visit.lane, (Thread) visit.self, (Throwable) visit.arguments[0]);
        } else if (visit.self == null && visit.method.equals("exit")) {
            if (!asked) {
                Whereabouts.send(visit.lane.values);
            }
        } else {
            asked = true;
            Records.send(
                    Format.EXIT,
                    visit.method.equals("shutdown") ? crashed ? 1 : 0 : (Integer) visit.arguments[0] & 0xff);
        }
        return false;
    }

    /** Within a test it is for the runner to say what has failed. */
    private void uncaught(Lane lane, Thread thread, Throwable error) {
        crashed |= thread.getName().equals("main");
        Span parent = lane.parent();
        if (parent == null || parent.test() == null) {
            Records.send(Format.FAIL, null, "", lane.thrown(error), System.identityHashCode(error), 0);
        }
    }
}
