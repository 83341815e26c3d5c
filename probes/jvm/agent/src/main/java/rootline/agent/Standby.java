package rootline.agent;

import java.io.File;
import java.io.IOException;
import java.lang.instrument.Instrumentation;
import rootline.calls.ThreadState;
import rootline.scope.Program;
import rootline.scope.Settings;
import rootline.wire.AttachMailbox;
import rootline.wire.Stream;

/**
 * A thread that polls the attach mailbox. It installs the probe when a collector asks, and removes the probe when that
 * collector has gone.
 */
final class Standby implements Runnable {
    private static final long INTERVAL = 50;
    private static final long RETRY = 5000;
    private static boolean started;

    private final Instrumentation jvm;

    private Standby(Instrumentation jvm) {
        this.jvm = jvm;
    }

    /** Starts the thread, once. The mailbox must be open. */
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
        AttachMailbox.announcePolling();
        thread.start();
    }

    @Override
    public void run() {
        ThreadState.own().busy = true;
        while (true) {
            try {
                if (AttachMailbox.hasRequest()) {
                    handleRequest();
                } else if (Installation.current != null
                        && (Stream.INSTANCE.closed || AttachMailbox.hasCollectorDied())) {
                    Installation.current.undo();
                }
            } catch (VirtualMachineError | RuntimeException | LinkageError e) {
                // Memory may be short, or a security manager in the way. What was not undone is tried again.
                pause(RETRY);
            }
            pause(INTERVAL);
        }
    }

    /** Sleeps, and returns early if the thread is interrupted. */
    static void pause(long milliseconds) {
        try {
            Thread.sleep(milliseconds);
        } catch (InterruptedException e) {
            // Some programs interrupt every thread that they find.
            return;
        }
    }

    /**
     * Takes the mailbox's request: removes the last collector's probe, and installs a probe for the new collector if
     * there is one.
     */
    private void handleRequest() {
        File folder = AttachMailbox.takeRequest();
        // The last collector's request to stop may be read with the next collector's folder. That collector's own
        // request then follows.
        if (Installation.current != null && Installation.current.folder.equals(folder) && !Stream.INSTANCE.closed) {
            return;
        }
        if (Installation.current != null) {
            Installation.current.undo();
        }
        if (folder == null) {
            return;
        }
        try {
            Settings settings = Settings.in(folder);
            new Installation(settings, new Program(null), folder, jvm).join();
        } catch (IOException | RuntimeException | LinkageError | VirtualMachineError e) {
            Agent.missed(folder, e);
        }
    }
}
