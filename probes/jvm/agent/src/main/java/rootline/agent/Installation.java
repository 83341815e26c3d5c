package rootline.agent;

import java.io.File;
import java.io.IOException;
import java.lang.instrument.Instrumentation;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import rootline.calls.CallBudget;
import rootline.calls.Faults;
import rootline.calls.Probe;
import rootline.calls.ThreadState;
import rootline.hooks.HookPoints;
import rootline.retransform.Retransformer;
import rootline.scope.Program;
import rootline.scope.Settings;
import rootline.weave.Transformer;
import rootline.wire.AttachMailbox;
import rootline.wire.Stream;

/** The probe as installed for one collector: its transformers, and its connection. */
final class Installation implements Probe.Starter {
    /** The installation whose transformer is active, or null. */
    static volatile Installation current;

    /** A collector that the agent has started ends when this process's end of its input closes. */
    private static Process collector;

    /**
     * How often an attached process offers its region to the collector. An offer lasts two seconds, or until the
     * collector goes, and no thread of the program waits for it.
     */
    private static final int OFFERS = 30;

    final File folder;

    private final Settings settings;
    private final Program program;
    private final Instrumentation jvm;
    private final Transformer transformer;
    private final Retransformer retransformer;
    private final LoadedClasses loaded;
    private boolean joins;

    Installation(Settings settings, Program program, File folder, Instrumentation jvm) {
        this.settings = settings;
        this.program = program;
        this.folder = folder;
        this.jvm = jvm;
        transformer = new Transformer(settings, program);
        retransformer = new Retransformer(jvm);
        loaded = new LoadedClasses(jvm, transformer, retransformer);
    }

    /**
     * Adds the transformers, which is all that a JVM needs at its start. The rest follows when there is something to
     * record.
     */
    void install() {
        // The transformer must not be the first to need a class that it sees loading.
        HookPoints.has(String.valueOf(Stream.INSTANCE.closed));
        jvm.addTransformer(retransformer, true);
        // A transformer that can retransform runs after JaCoCo's, which identifies a class by a checksum of the bytes
        // that it is given.
        jvm.addTransformer(transformer, true);
        Probe.install(this);
        current = this;
    }

    /** Records a JVM that runs already. The stream opens last, so that the collector sees no request in part. */
    void join() {
        joins = true;
        Probe.stop();
        transformer.isEarly = true;
        install();
        prepare(ThreadState.own());
        loaded.weave(program.mainClass);
        Probe.open();
        transformer.isEarly = false;
    }

    /** Stops recording, and restores the program's original code. */
    void undo() {
        Probe.stop();
        jvm.removeTransformer(transformer);
        loaded.restore();
        jvm.removeTransformer(retransformer);
        // No collector is left to receive the notes that restoring has caused.
        Probe.stop();
        current = null;
    }

    /**
     * Starts a collector if the settings name one, sets the budget and opens the stream. Returns false if the collector
     * cannot be reached.
     */
    @Override
    public boolean connect() {
        try {
            List<String> command = settings.all("collector");
            if (!command.isEmpty()) {
                command.add(program.name);
                collector = new ProcessBuilder(command)
                        .directory(new File(settings.one("folder")))
                        .redirectError(ProcessBuilder.Redirect.INHERIT)
                        .start();
                settings.read(collector.getInputStream());
            }
            if (!joins) {
                // A collector that could not start has said why.
                if (settings.one("library") == null) {
                    return false;
                }
                AttachMailbox.open(settings.one("library"), new File(settings.one("library")).getParent(), false);
                AttachMailbox.takeRequest();
            }
            CallBudget.setBudget(Long.parseLong(settings.one("budget")));
            for (int offers = joins ? OFFERS : 1; offers > 0; offers--) {
                if (Stream.INSTANCE.open(settings.one("spool"), program.name)) {
                    return true;
                }
            }
            return false;
        } catch (IOException | RuntimeException | LinkageError e) {
            if (settings.one("collector") != null) {
                System.err.println(
                        "rootline: this JVM is not recorded: " + e.getMessage() + "; run `rootline env` again");
            }
            Agent.missed(folder, e);
            return false;
        }
    }

    /** Loads the classes that recording needs, and puts the hooks into the JDK. */
    @Override
    public void prepare(ThreadState threadState) {
        preloadClasses(threadState);
        transformer.hooksJdk = true;
        loaded.hookJdk();
    }

    /** Loads what an exception's record needs. A class that first loads as the stack overflows would be broken for good. */
    private static void preloadClasses(ThreadState threadState) {
        threadState.values.encode(Arrays.asList(
                1,
                1.5,
                1.5f,
                "",
                new char[1],
                new int[1],
                new StringBuilder(),
                new HashMap<>(),
                Collections.emptyList()));
        threadState.thrown(new IllegalStateException());
        Faults.reportUnsent();
    }
}
