package rootline.calls;

import rootline.memory.DontInline;

/** Marks a gap in the recording where an error of the agent's has lost calls. */
public final class Faults {
    /** The latest fault that may have no later call on its thread to report it. The end of the process does so. */
    public static Throwable unclaimed;

    /** So many small frames take more stack than recording a call or writing a note does. */
    private static final int ROOM = 1000;

    private Faults() {}

    public static void reportUnclaimed() {
        Throwable fault = unclaimed;
        if (fault != null) {
            report(fault, null);
        }
    }

    /** Returns false if the fault must be reported later, as stack or memory is still short. */
    @DontInline
    static boolean report(Throwable fault, Throwable thrown) {
        // The program has overflowed the stack itself. That is recorded, and how deep it got is a matter of chance.
        if (fault instanceof StackOverflowError && thrown instanceof StackOverflowError) {
            if (unclaimed instanceof StackOverflowError) {
                unclaimed = null;
            }
            return true;
        }
        try {
            if (fault instanceof StackOverflowError) {
                descend(ROOM);
            }
            Probe.note(Probe.GAP, "some calls in a JVM were lost, as " + reason(fault));
            unclaimed = null;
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
