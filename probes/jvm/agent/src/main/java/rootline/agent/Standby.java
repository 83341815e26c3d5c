package rootline.agent;

import java.io.File;
import java.io.IOException;
import java.lang.instrument.Instrumentation;
import rootline.calls.Lane;
import rootline.scope.Program;
import rootline.scope.Settings;
import rootline.wire.Bell;
import rootline.wire.Stream;

/** A thread that puts the probe in when a collector rings, and takes it out when that has gone. */
final class Standby implements Runnable {
    private static final long INTERVAL = 50;
    private static final long RETRY = 5000;
    private static boolean started;

    private final Instrumentation jvm;

    private Standby(Instrumentation jvm) {
        this.jvm = jvm;
    }

    /** Starts the thread, once. The bell must have been hung. */
    static synchronized void begin(Instrumentation jvm) {
        if (started) {
            return;
        }
        started = true;
        // A program counts and waits for the threads of its own group.
        ThreadGroup group = Thread.currentThread().getThreadGroup();
        while (group.getParent() != null) {
            group = group.getParent();
        }
        Thread thread = new Thread(group, new Standby(jvm), "Rootline standby");
        thread.setDaemon(true);
        thread.setContextClassLoader(null);
        Bell.listen();
        thread.start();
    }

    @Override
    public void run() {
        Lane.own().busy = true;
        while (true) {
            try {
                if (Bell.isRung()) {
                    attend();
                } else if (Start.current != null && (Stream.ONE.closed || Bell.isDeserted())) {
                    Start.current.undo();
                }
            } catch (VirtualMachineError | RuntimeException | LinkageError e) {
                // Memory may be short, or a security manager in the way. What was not undone is tried again.
                pause(RETRY);
            }
            pause(INTERVAL);
        }
    }

    static void pause(long milliseconds) {
        try {
            Thread.sleep(milliseconds);
        } catch (InterruptedException e) {
            // Some programs interrupt every thread that they find.
            return;
        }
    }

    private void attend() {
        File folder = Bell.answer();
        // The last collector's farewell can be answered with the next one's folder, whose own ring then follows.
        if (Start.current != null && Start.current.folder.equals(folder) && !Stream.ONE.closed) {
            return;
        }
        if (Start.current != null) {
            Start.current.undo();
        }
        if (folder == null) {
            return;
        }
        try {
            Settings settings = Settings.in(folder);
            new Start(settings, new Program(null), folder, jvm).join();
        } catch (IOException | RuntimeException | LinkageError | VirtualMachineError e) {
            Agent.missed(folder, e);
        }
    }
}
