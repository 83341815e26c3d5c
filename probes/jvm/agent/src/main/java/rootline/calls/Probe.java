package rootline.calls;

import java.security.PrivilegedAction;
import java.util.ArrayList;
import java.util.List;
import rootline.memory.DontInline;
import rootline.memory.Privileged;
import rootline.wire.LostCalls;
import rootline.wire.Records;
import rootline.wire.Stream;

/** Starts recording when it is first needed, so that a build tool which runs none of the project's code is left alone. */
public final class Probe {
    /** The kind of note for effects, tests, or all calls of a method or a class that are missing, as a probe failed or could not be put in. */
    public static final String UNRECORDED = "unrecorded";
    /** The kind of note for code that is known not to be recorded. */
    public static final String LIMIT = "limit";

    public static volatile boolean started;

    private static final List<String[]> EARLY_NOTES = new ArrayList<>();
    private static Starter starter;

    /** Connects to the collector and puts in the hooks. */
    public interface Starter {
        /** Opens the stream, and returns whether that worked. */
        boolean connect();

        /** Does what should be done before any call is recorded. */
        void prepare(ThreadState threadState);
    }

    private Probe() {}

    /** Sets the starter through which recording will begin. */
    public static void install(Starter chosen) {
        starter = chosen;
    }

    /**
     * Connects to the collector and puts in the hooks, unless another thread has. Returns whether recording has
     * started.
     */
    static boolean start(final ThreadState threadState) {
        threadState.busy = true;
        try {
            Privileged.run(new PrivilegedAction<Void>() {
                @Override
                public Void run() {
                    if (connect()) {
                        starter.prepare(threadState);
                    }
                    return null;
                }
            });
        } catch (RuntimeException | LinkageError | VirtualMachineError e) {
            failed("putting hooks into the JDK", e);
        } finally {
            threadState.busy = false;
        }
        return started;
    }

    /** Opens the stream unless it is open or has been closed. Returns whether this call opened it. */
    private static synchronized boolean connect() {
        return !started && !Stream.INSTANCE.closed && open();
    }

    /** Closes the stream, and forgets the notes and the lost calls. Nothing is recorded until {@link #open}. */
    public static synchronized void stop() {
        Stream.INSTANCE.close();
        Records.forgetNotes();
        LostCalls.reset();
        synchronized (EARLY_NOTES) {
            started = false;
            EARLY_NOTES.clear();
        }
    }

    /**
     * Opens the stream, and sends the notes that were kept until now. Returns false if the collector cannot be reached.
     */
    public static synchronized boolean open() {
        // When attaching, hooks become active together with the stream, so that no request falls between the two.
        started = Stream.INSTANCE.closed;
        if (!starter.connect()) {
            Stream.INSTANCE.closed = true;
            return false;
        }
        synchronized (EARLY_NOTES) {
            started = true;
            for (String[] note : EARLY_NOTES) {
                Records.note(note[0], note[1], "");
            }
        }
        return true;
    }

    /** Adds a note to the recording, or keeps the note until recording starts. */
    public static void note(String kind, String text) {
        synchronized (EARLY_NOTES) {
            if (!started) {
                EARLY_NOTES.add(new String[] {kind, text});
                return;
            }
        }
        Records.note(kind, text, "");
    }

    /** Is the only probe in a method that is too large for any other. It adds a note that the method's calls are missing. */
    @DontInline
    public static void enterUnrecorded(String note) {
        try {
            if (ThreadState.current() != null) {
                Records.note(UNRECORDED, note, "");
            }
        } catch (VirtualMachineError | RuntimeException | LinkageError e) {
            LostCalls.newFault = e;
        }
    }

    /** Reports a failure that leaves effects or tests out of the recording. */
    public static void failed(String what, Throwable error) {
        note(UNRECORDED, what + " failed: " + describe(error));
    }

    /** Returns an error of the agent's with the place at which it was thrown. */
    public static String describe(Throwable error) {
        StackTraceElement[] stack = error.getStackTrace();
        return error + (stack.length > 0 ? " at " + stack[0] : "");
    }
}
