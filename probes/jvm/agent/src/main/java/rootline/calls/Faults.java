package rootline.calls;

import rootline.memory.DontInline;
import rootline.wire.LostCalls;

/** Marks a gap in the recording where an error of the agent's has lost calls. */
public final class Faults {
    /** This many small frames take more stack than recording a call or sending a gap does. */
    private static final int SPARE_FRAMES = 1000;

    private Faults() {}

    /** Reports a fault whose thread has made no later call, as at the end of the process. */
    public static void reportUnsent() {
        Throwable fault = LostCalls.unsentFault();
        if (fault != null) {
            report(fault, null);
        }
    }

    /**
     * Sends a gap for a fault, given the exception that the program is unwinding with, or null. Returns false if that
     * must be tried again later, because stack or memory is short or the stream is not open.
     */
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
                requireSpareStack(SPARE_FRAMES);
            }
            LostCalls.send("some calls in a JVM were lost, as " + reason(fault));
            return true;
        } catch (VirtualMachineError e) {
            return false;
        }
    }

    /**
     * Recurses through some frames, and so throws StackOverflowError if the thread is still near the end of its stack.
     */
    @DontInline
    private static int requireSpareStack(int frames) {
        return frames == 0 ? 0 : requireSpareStack(frames - 1) + 1;
    }

    private static String reason(Throwable fault) {
        if (fault instanceof StackOverflowError) {
            return "a thread's stack was nearly full";
        }
        return fault instanceof OutOfMemoryError ? "memory was short" : "the probe failed: " + Probe.describe(fault);
    }
}
