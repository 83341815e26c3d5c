package rootline.calls;

import rootline.memory.DontInline;
import rootline.values.Values;
import rootline.wire.Format;
import rootline.wire.LostCalls;
import rootline.wire.Records;

/** Sends each line that a call of a zoomed method runs, and the locals that change. Nothing here throws into the program. */
public final class Steps {
    private Steps() {}

    @DontInline
    public static void line(int line, Call call) {
        if (call.lane == null) {
            return;
        }
        call.lane.busy = true;
        try {
            Records.send(Format.STEP, call, line);
        } catch (VirtualMachineError | RuntimeException | LinkageError e) {
            call.lane.fault = e;
            LostCalls.newFault = e;
        } finally {
            call.lane.busy = false;
        }
    }

    public static void local(Object object, int place, Call call) {
        read(object, 0, place, call);
    }

    public static void local(long bits, int place, Call call) {
        read(null, bits, place, call);
    }

    @DontInline
    private static void read(Object object, long bits, int place, Call call) {
        if (call.lane == null) {
            return;
        }
        call.lane.busy = true;
        try {
            Values values = call.lane.values;
            char sort = call.function.localSorts[place];
            long print = values.print(sort, object, bits);
            if (print != call.locals[place]) {
                call.locals[place] = print;
                Records.send(Format.LOCAL, call, place, call.function.locals[place], values.bound(sort, object, bits));
            }
        } catch (VirtualMachineError | RuntimeException | LinkageError e) {
            call.lane.fault = e;
            LostCalls.newFault = e;
        } finally {
            call.lane.busy = false;
        }
    }
}
