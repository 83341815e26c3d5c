package rootline.calls;

import java.util.ArrayList;
import java.util.List;
import rootline.wire.Records;
import rootline.wire.Stream;

/** Starts recording when it is first needed, so that a build tool which runs none of the project's code is left alone. */
public final class Probe {
    /** The kind of note for calls that were lost, from the note's time on. */
    public static final String GAP = "gap";
    /** The kind of note for effects or tests that are missing, as a hook failed or could not be put in. */
    public static final String UNRECORDED = "unrecorded";
    /** The kind of note for code that is known not to be recorded. */
    public static final String LIMIT = "limit";

    public static volatile boolean started;

    private static final List<String[]> EARLY_NOTES = new ArrayList<>();
    private static Starter starter;

    /** Does the work of starting. */
    public interface Starter {
        /** Opens the stream, and tells whether that worked. */
        boolean connect();

        /** Does what should be done before any call is recorded. */
        void prepare(Lane lane);
    }

    private Probe() {}

    public static void install(Starter chosen) {
        starter = chosen;
    }

    static boolean start(Lane lane) {
        lane.busy = true;
        try {
            if (connect()) {
                starter.prepare(lane);
            }
        } finally {
            lane.busy = false;
        }
        return started;
    }

    /** Tells whether it was this call that opened the stream. */
    private static synchronized boolean connect() {
        return !started && !Stream.ONE.closed && open();
    }

    /** Records nothing until {@link #open}. */
    public static synchronized void stop() {
        Stream.ONE.close();
        Records.forgetNotes();
        synchronized (EARLY_NOTES) {
            started = false;
            EARLY_NOTES.clear();
        }
    }

    /** Opens the stream, and tells whether that worked. */
    public static synchronized boolean open() {
        // Hooks then begin with the stream, and no request falls between the two.
        started = Stream.ONE.closed;
        if (!starter.connect()) {
            Stream.ONE.closed = true;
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

    /** Adds a note to the recording, or keeps it until there is one. */
    public static void note(String kind, String text) {
        synchronized (EARLY_NOTES) {
            if (!started) {
                EARLY_NOTES.add(new String[] {kind, text});
                return;
            }
        }
        Records.note(kind, text, "");
    }

    /** Reports a fault of the agent's. Running out of stack or memory is the program's own affair, and passes. */
    public static void failed(String what, Throwable error) {
        if (!(error instanceof VirtualMachineError)) {
            StackTraceElement[] stack = error.getStackTrace();
            note("limit", what + " failed: " + error + (stack.length > 0 ? " at " + stack[0] : ""));
        }
    }
}
