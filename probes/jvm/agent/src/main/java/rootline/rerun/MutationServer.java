package rootline.rerun;

import java.io.BufferedInputStream;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import rootline.scope.Settings;
import rootline.weave.Fixtures;
import rootline.weave.MutationSwitcher;

/**
 * Tries one mutation after another in one JVM, by the protocol of probes.ForkServer. A mutation can leave statics or a
 * database in a state that misleads the next. So after each mutation that had an effect, the test must again fail as it
 * did with none.
 */
final class MutationServer {
    private final ScheduledExecutorService alarms = Executors.newSingleThreadScheduledExecutor();
    private final JUnit junit;
    private final String subject;
    private final MutationSwitcher switcher;
    private final Fixtures fixtures;
    /** How the test fails with no mutation. */
    private String baseline;

    MutationServer(JUnit junit, String subject, Instrumentation jvm) {
        this.junit = junit;
        this.subject = subject;
        switcher = new MutationSwitcher(jvm);
        fixtures = new Fixtures(jvm, subject.split("[#\n]")[0]);
    }

    /** Removes any mutation, runs the failing test, and returns how the test ended. */
    private String runUnmutated() throws ReflectiveOperationException, UnmodifiableClassException {
        switcher.change(null, "");
        return junit.run(Collections.singletonList(subject)).get(subject);
    }

    /**
     * Reads mutations from descriptor 3, and writes to descriptor 4 which tests pass under each. Returns when the
     * orders end, or the test no longer fails as it did at first.
     */
    void serve() throws IOException, ReflectiveOperationException, UnmodifiableClassException {
        baseline = runUnmutated();
        fixtures.keep();
        if (baseline == null || baseline.isEmpty() || !baseline.equals(runUnmutated())) {
            return;
        }
        try (InputStream orders = new BufferedInputStream(new FileInputStream("/proc/self/fd/3"));
                OutputStream answers = new FileOutputStream("/proc/self/fd/4")) {
            Settings ready = new Settings().add("ready", "checked");
            ready.write(answers);
            for (boolean trusted = true; trusted; ) {
                ready.write(answers);
                Settings order = new Settings().read(orders);
                if (order.one("force") == null) {
                    return;
                }
                Map<String, String> endings = runMutated(order);
                Settings answer = MutationSwitcher.reached ? new Settings() : new Settings().add("unreached", "yes");
                for (Map.Entry<String, String> ending : endings.entrySet()) {
                    if (ending.getValue().isEmpty()) {
                        answer.add("passed", ending.getKey());
                    }
                }
                answer.write(answers);
                trusted = endings.size() == 1 && Objects.equals(baseline, endings.get(subject))
                        || baseline.equals(runUnmutated());
            }
        }
    }

    /**
     * Applies an order's mutation, runs its tests, and returns how each ended. After the time limit the mutated line
     * throws.
     */
    private Map<String, String> runMutated(Settings order)
            throws ReflectiveOperationException, UnmodifiableClassException {
        String function = order.one("function");
        List<String> tests = order.all("test");
        switcher.change(order.one("force"), function.substring(0, function.lastIndexOf('.')));
        Future<?> alarm = alarms.schedule(
                () -> MutationSwitcher.overdue = true, Long.parseLong(order.one("limit")), TimeUnit.MILLISECONDS);
        try {
            return junit.run(tests);
        } finally {
            alarm.cancel(false);
            MutationSwitcher.overdue = false;
        }
    }
}
