package rootline.calls;

import rootline.memory.DontInline;
import rootline.wire.LostCalls;

/** Marks a gap in the recording where an error of the agent's has lost calls. */
public final class Faults {
    /** So many small frames take more stack than recording a call or writing a note does. */
    private static final int ROOM = 1000;

    private Faults() {}

    /** Reports a fault whose thread has made no later call, as at the end of the process. */
    public static void reportUnclaimed() {
        Throwable fault = LostCalls.unsentFault();
        if (fault != null) {
            report(fault, null);
        }
    }

    /** Returns false if the fault must be reported later, as stack or memory is short or the stream is not open. */
    @DontInline
    static boolean report(Throwable fault, Throwable thrown) {
        if (!Probe.started) {
            return false;
        }
        try {
            // The program has overflowed the stack itself. That is recorded, and how deep it got is a matter of chance.
            if (fault instanceof StackOverflowError && thrown instanceof StackOverflowError) {
                LostCalls.dropStackOverflow();
                return true;
            }
            if (fault instanceof StackOverflowError) {
                descend(ROOM);
            }
            LostCalls.send("some calls in a JVM were lost, as " + reason(fault));
            return true;
        } catch (VirtualMachineError e) {
            return false;
        }
    }

    /** Throws while the thread is still near the end of its stack, where the program may yet overflow it. */
    @DontInline
    private static int descend(int frames) {
        return frames == 0 ? 0 : descend(frames - 1) + 1;
    }

    private static String reason(Throwable fault) {
        if (fault instanceof StackOverflowError) {
            return "a thread's stack was nearly full";
        }
        return fault instanceof OutOfMemoryError ? "memory was short" : "the probe failed: " + Probe.describe(fault);
    }
}
