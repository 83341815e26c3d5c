package rootline.calls;

import rootline.memory.DontInline;
import rootline.values.Values;
import rootline.wire.Format;
import rootline.wire.LostCalls;
import rootline.wire.Records;

/** Sends each line that a call of a zoomed method runs, and the locals that change. Nothing here throws into the program. */
public final class Steps {
    private Steps() {}

    /** Sends a step for the source line that begins. Instrumented code calls this. */
    @DontInline
    public static void line(int line, Call call) {
        if (call.threadState == null) {
            return;
        }
        call.threadState.busy = true;
        try {
            Records.send(Format.STEP, call, line);
        } catch (VirtualMachineError | RuntimeException | LinkageError e) {
            call.threadState.fault = e;
            LostCalls.newFault = e;
        } finally {
            call.threadState.busy = false;
        }
    }

    /**
     * Sends the object in a local variable, if its value has changed. The place is the variable's index in
     * {@link Function#locals}.
     */
    public static void local(Object object, int place, Call call) {
        sendLocalIfChanged(object, 0, place, call);
    }

    /** Sends the primitive in a local variable, given by its bits, if it has changed. */
    public static void local(long bits, int place, Call call) {
        sendLocalIfChanged(null, bits, place, call);
    }

    @DontInline
    private static void sendLocalIfChanged(Object object, long bits, int place, Call call) {
        if (call.threadState == null) {
            return;
        }
        call.threadState.busy = true;
        try {
            Values values = call.threadState.values;
            char sort = call.function.localSorts[place];
            long fingerprint = values.fingerprint(sort, object, bits);
            if (fingerprint != call.locals[place]) {
                call.locals[place] = fingerprint;
                Records.send(
                        Format.LOCAL, call, place, call.function.locals[place], values.encodeBrief(sort, object, bits));
            }
        } catch (VirtualMachineError | RuntimeException | LinkageError e) {
            call.threadState.fault = e;
            LostCalls.newFault = e;
        } finally {
            call.threadState.busy = false;
        }
    }
}
