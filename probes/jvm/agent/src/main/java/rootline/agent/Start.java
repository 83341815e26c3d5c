package rootline.agent;

import java.io.File;
import java.io.IOException;
import java.lang.instrument.Instrumentation;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import rootline.calls.Faults;
import rootline.calls.Heat;
import rootline.calls.Lane;
import rootline.calls.Probe;
import rootline.hooks.Points;
import rootline.retransform.Retransformer;
import rootline.scope.Program;
import rootline.scope.Settings;
import rootline.weave.Transformer;
import rootline.wire.Bell;
import rootline.wire.Stream;

/** Puts the transformer in for one collector, and reaches that. */
final class Start implements Probe.Starter {
    /** The one whose transformer is in, or null. */
    static volatile Start current;

    /** A collector that the agent has started ends when this process's end of its input closes. */
    private static Process collector;

    /** An offer stands for two seconds, or until the collector goes. No thread of the program waits for one that joins. */
    private static final int OFFERS = 30;

    final File folder;

    private final Settings settings;
    private final Program program;
    private final Instrumentation jvm;
    private final Transformer transformer;
    private final Retransformer retransformer;
    private final Loaded loaded;
    private boolean joins;

    Start(Settings settings, Program program, File folder, Instrumentation jvm) {
        this.settings = settings;
        this.program = program;
        this.folder = folder;
        this.jvm = jvm;
        transformer = new Transformer(settings, program);
        retransformer = new Retransformer(jvm);
        loaded = new Loaded(jvm, transformer, retransformer);
    }

    /** Is all that a JVM needs at its start. The rest follows when there is something to record. */
    void install() {
        // The transformer must not be the first to need a class that it sees loading.
        Points.has(String.valueOf(Stream.ONE.closed));
        jvm.addTransformer(retransformer, true);
        // One that can retransform comes after JaCoCo's, which knows a class by a checksum of what it is given.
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
        prepare(Lane.own());
        loaded.weave(program.mainClass);
        Probe.open();
        transformer.isEarly = false;
    }

    /** Leaves the program's code as it was. */
    void undo() {
        Probe.stop();
        jvm.removeTransformer(transformer);
        loaded.restore();
        jvm.removeTransformer(retransformer);
        // Notes that came of that are for nobody.
        Probe.stop();
        current = null;
    }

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
                Bell.hang(settings.one("library"), new File(settings.one("library")).getParent(), false);
                Bell.answer();
            }
            Heat.setBudget(Long.parseLong(settings.one("budget")));
            for (int offers = joins ? OFFERS : 1; offers > 0; offers--) {
                if (Stream.ONE.open(settings.one("spool"), program.name)) {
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

    @Override
    public void prepare(Lane lane) {
        rehearse(lane);
        transformer.hooksJdk = true;
        loaded.hookJdk();
    }

    /** Loads what an exception's record needs. A class that first loads as the stack overflows would be broken for good. */
    private static void rehearse(Lane lane) {
        lane.values.encode(Arrays.asList(
                1,
                1.5,
                1.5f,
                "",
                new char[1],
                new int[1],
                new StringBuilder(),
                new HashMap<>(),
                Collections.emptyList()));
        lane.thrown(new IllegalStateException());
        Faults.reportUnclaimed();
    }
}
