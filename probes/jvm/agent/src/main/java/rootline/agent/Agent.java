package rootline.agent;

import java.io.File;
import java.io.IOException;
import java.io.PrintStream;
import java.lang.instrument.Instrumentation;
import rootline.calls.ThreadState;
import rootline.memory.RawBinder;
import rootline.rerun.Driver;
import rootline.scope.Launch;
import rootline.scope.Program;
import rootline.scope.Settings;
import rootline.wire.AttachMailbox;

/**
 * The entry point of Rootline's probe in a JVM. Its one option is a folder. If that has settings, the agent records.
 * With a file named standby it waits for a collector, with one named fork-server it serves experiments, and otherwise
 * it does nothing.
 */
public final class Agent {
    private static boolean loaded;

    private Agent() {}

    /**
     * Is called by the JVM before main. Starts whichever mode the folder asks for, and reports a failure in that
     * folder.
     */
    public static void premain(String option, Instrumentation jvm) {
        File folder = new File(String.valueOf(option));
        // An exception that left this method would end the JVM.
        try {
            boolean records = new File(folder, "settings").canRead();
            boolean serves = new File(folder, "fork-server").exists();
            // Where one run of Rootline is within another, the inner one comes first.
            if (loaded || !records && !serves && !new File(folder, "standby").exists()) {
                return;
            }
            loaded = true;
            if (records) {
                startRecording(Settings.in(folder), folder, jvm);
            } else if (serves) {
                RawBinder.bind(jvm);
                Driver.jvm = jvm;
            } else {
                standBy(folder, false, jvm);
            }
        } catch (IOException | ReflectiveOperationException | RuntimeException | LinkageError e) {
            missed(folder, e);
        }
    }

    /**
     * Puts the JVM on standby with a request to record already pending. The JVM calls this when a collector attaches.
     */
    public static void agentmain(String option, Instrumentation jvm) {
        File folder = new File(String.valueOf(option));
        try {
            standBy(folder, true, jvm);
        } catch (ReflectiveOperationException | RuntimeException | LinkageError e) {
            missed(folder, e);
        }
    }

    /** Opens the attach mailbox, and starts the thread that polls it. */
    private static void standBy(File folder, boolean isPending, Instrumentation jvm)
            throws ReflectiveOperationException {
        RawBinder.bind(jvm);
        AttachMailbox.open(new File(folder, "native.so").getPath(), folder.getPath(), isPending);
        Standby.begin(jvm);
    }

    /**
     * Installs the probe in a JVM that is starting. A build tool's daemon is left alone, and Gradle's client only
     * passes the agent on.
     */
    private static void startRecording(Settings settings, File folder, Instrumentation jvm)
            throws ReflectiveOperationException {
        Program program = new Program(settings.one("command"));
        if (program.isDaemon()) {
            return;
        }
        RawBinder.bind(jvm);
        if (program.isGradleClient()) {
            Gradle.redirect(settings, jvm);
            return;
        }
        Launch.expect(settings);
        new Installation(settings, program, folder, jvm).install();
        if (program.isWanted()) {
            ThreadState.current();
        }
    }

    /** Writes the reason why this process is not recorded to a file that the collector reads. */
    static void missed(File folder, Throwable why) {
        try (PrintStream out = new PrintStream(
                new File(
                        folder,
                        "missed/" + new File("/proc/self").getCanonicalFile().getName()),
                "UTF-8")) {
            out.print("a JVM of version " + System.getProperty("java.version") + " was not recorded: " + why);
        } catch (IOException | SecurityException e) {
            // The run has ended or is another user's, or the program's security manager forbids the file.
            return;
        }
    }
}
