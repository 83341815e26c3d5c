package rootline.hooks;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import rootline.calls.Lane;
import rootline.memory.Peek;
import rootline.memory.Tags;
import rootline.scope.Launch;
import rootline.wire.Anchor;
import rootline.wire.Format;
import rootline.wire.Records;

/** Makes a scenario of each test of the JUnit Platform, JUnit 4 or TestNG. A test that runs other tests is one scenario. */
final class Tests extends Hook {
    private static final String PLATFORM = "org/junit/platform/launcher/core/";
    private static final String SUREFIRE = "org/apache/maven/surefire/";

    private final List<Anchor> running = new ArrayList<>();
    /** By an error of AssertJ's, which has them only as text, the actual and the expected value. */
    private final Tags<Object[]> comparisons = new Tags<>();

    private final Retries retries = new Retries();
    /** A class of the Platform's, once that has run. Its engine for TestNG is then how a test is run again. */
    private volatile Class<?> platform;

    /** The test that a thread runs. */
    static final class Running {
        /** What the runner knows it by. */
        Object identity;

        String outcome = "unknown";
        /** Says that the runner will try it again. */
        boolean isRetried;

        private Anchor anchor;
        private String key;
        private Lane.Place before;

        /** Takes an outcome, unless an earlier notice has given one. */
        private void end(String seen) {
            outcome = outcome.equals("unknown") ? seen : outcome;
        }
    }

    void watch() {
        Points.add(this, PLATFORM, "ExecutionListenerAdapter", "executionStarted executionFinished executionSkipped");
        // Jupiter makes a test's instance, and runs its fields' initializers, before it says that the test has started.
        Points.add(this, "org/junit/platform/engine/support/hierarchical/", "NodeTestTask", "prepare");
        Points.add(
                this,
                "org/springframework/test/context/cache/",
                "DefaultCacheAwareContextLoaderDelegate",
                "loadContext");
        Points.add(
                this,
                "org/junit/runner/notification/",
                "RunNotifier",
                "fireTestStarted fireTestFinished fireTestFailure");
        Points.add(this, "org/junit/runner/notification/", "RunNotifier", "fireTestAssumptionFailed fireTestIgnored");
        Points.add(this, "", "org/junit/Assert junit/framework/Assert", "failNotEquals failNotSame");
        Points.add(this, "org/assertj/core/error/", "ShouldBeEqual", "newAssertionError toAssertionError");
        // Surefire calls these only as it is about to rerun the tests that have failed.
        Points.add(this, SUREFIRE, "common/junit4/JUnit4ProviderUtil", "generateFailingTestDescriptions");
        Points.add(
                this, SUREFIRE, "junitplatform/JUnitPlatformProvider", "buildLauncherDiscoveryRequestForRerunFailures");
        TestNg.watch(this);
    }

    @Override
    boolean before(Visit visit) {
        if (visit.method.endsWith("AssertionError")) {
            return true;
        }
        if (visit.method.startsWith("failNot")) {
            visit.doing.compared = pair(visit.lane, visit.arguments[2], visit.arguments[1]);
            visit.mute();
            return true;
        }
        if (visit.method.equals("generateFailingTestDescriptions") || visit.method.endsWith("ForRerunFailures")) {
            retries.retryAll();
            return false;
        }
        if (visit.method.equals("loadContext")) {
            // All tests share the application, so its start is no part of the first.
            visit.under(new Anchor(null), false);
            return true;
        }
        if (visit.method.equals("prepare")) {
            Object descriptor = Peek.field(visit.self, "testDescriptor");
            if (visit.doing.test == null && (Boolean) Peek.call(descriptor, "isTest")) {
                beginOnPlatform(visit, descriptor);
            }
            return false;
        }
        // The Platform hears of a JUnit 4 or TestNG test from within that runner's own notice.
        if (visit.doing.inRunner) {
            return false;
        }
        visit.mute();
        visit.state = this;
        visit.doing.inRunner = true;
        if (visit.method.startsWith("execution")) {
            platform = visit.self.getClass();
            onPlatform(visit, visit.arguments[0]);
        } else if (visit.method.endsWith("Listeners")) {
            TestNg.take(this, visit);
        } else {
            onVintage(visit, visit.arguments[0]);
        }
        return true;
    }

    @Override
    void after(Visit visit, Object result, Throwable error) {
        visit.doing.inRunner &= visit.state == null;
        if (result instanceof AssertionError) {
            comparisons.put(
                    result, pair(visit.lane, Peek.field(visit.self, "actual"), Peek.field(visit.self, "expected")));
        }
    }

    private void onPlatform(Visit visit, Object descriptor) {
        Running test = visit.doing.test;
        boolean isTest = (Boolean) Peek.call(descriptor, "isTest");
        if (visit.method.equals("executionSkipped")) {
            skip(visit, descriptor);
            return;
        }
        if (visit.method.equals("executionStarted")) {
            if (test == null && isTest) {
                beginOnPlatform(visit, descriptor);
            }
            return;
        }
        Enum<?> status = (Enum<?>) Peek.field(visit.arguments[1], "status");
        boolean own = test != null && test.identity == descriptor;
        if (status.name().equals("FAILED") && (test == null || isWithin(descriptor, test))) {
            fail(visit, (Throwable) Peek.field(visit.arguments[1], "throwable"));
        }
        if (own) {
            test.end(status.name().equals("ABORTED") ? "skipped" : "passed");
            end(visit);
        }
    }

    /** A test can have tests beneath it, as a feature of Spock's has its iterations. It is reported as passed even if they fail. */
    private static boolean isWithin(Object descriptor, Running test) {
        Object at = descriptor;
        while (at != null && at != test.identity) {
            at = ((Optional<?>) Peek.call(at, "getParent")).orElse(null);
        }
        return at != null;
    }

    /** The Platform says nothing of the tests in a class that it skips. */
    private void skip(Visit visit, Object descriptor) {
        Collection<?> children = (Collection<?>) Peek.call(descriptor, "getChildren");
        for (Object child : children) {
            skip(visit, child);
        }
        if (children.isEmpty() && visit.doing.test == null) {
            beginOnPlatform(visit, descriptor);
        }
        if (visit.doing.test != null && visit.doing.test.identity == descriptor) {
            visit.doing.test.end("skipped");
            end(visit);
        }
    }

    private void beginOnPlatform(Visit visit, Object descriptor) {
        Object source = null;
        // A dynamic test may have only its factory's.
        for (Object at = descriptor;
                at != null && Peek.text(source, "className").isEmpty();
                at = ((Optional<?>) Peek.call(at, "getParent")).orElse(null)) {
            source = ((Optional<?>) Peek.call(at, "getSource")).orElse(null);
        }
        begin(visit, descriptor, Title.onPlatform(descriptor, source), "junit");
    }

    private void onVintage(Visit visit, Object argument) {
        Running test = visit.doing.test;
        boolean isFailure = visit.method.equals("fireTestFailure") || visit.method.equals("fireTestAssumptionFailed");
        Object description = isFailure ? Peek.field(argument, "fDescription") : argument;
        // A runner may make a test's description anew for each notice.
        String name = Peek.text(description, "fDisplayName");
        boolean own = test != null && name.equals(test.identity);
        if (visit.method.equals("fireTestFailure")) {
            if (own || test == null) {
                fail(visit, (Throwable) Peek.field(argument, "fThrownException"));
            }
        } else if (own && isFailure) {
            test.end("skipped");
        } else if (own && visit.method.equals("fireTestFinished")) {
            test.end("passed");
            end(visit);
        } else if (test == null && !isFailure && !visit.method.equals("fireTestFinished")) {
            begin(visit, name, Title.onVintage(name), "junit");
            if (visit.method.equals("fireTestIgnored")) {
                visit.doing.test.end("skipped");
                end(visit);
            }
        }
    }

    void begin(Visit visit, Object identity, Title title, String runner) {
        Class<?> launcher = runner.equals("junit") ? visit.self.getClass() : platform;
        if (launcher != null) {
            Launch.leave(title.className, launcher);
        }
        Retries.tellGroup();
        Running test = new Running();
        test.key = title.className + " " + title.name;
        test.identity = identity;
        test.anchor = Anchor.forTest();
        Records.begin(Format.TEST, test.anchor, title.name, title.className, runner, title.selector);
        test.before = visit.lane.enter(test.anchor, false);
        visit.doing.test = test;
        visit.doing.compared = null;
        count(test.anchor, true);
    }

    void end(Visit visit) {
        Running test = visit.doing.test;
        visit.doing.test = null;
        visit.lane.leave(test.before);
        test.anchor.over = true;
        count(test.anchor, false);
        Records.send(Format.VERDICT, test.anchor, test.outcome);
        if (test.outcome.equals("failed")) {
            retries.failed(test.key, test.anchor, test.isRetried);
        } else if (test.outcome.equals("passed")) {
            retries.passed(test.key);
        }
    }

    private synchronized void count(Anchor test, boolean begins) {
        if (begins) {
            running.add(test);
        } else {
            running.remove(test);
        }
        Lane.onlyTest = running.size() == 1 ? running.get(0) : null;
    }

    /** With no test running, it is a class's set-up that has failed, and so the process's own scenario. */
    void fail(Visit visit, Throwable error) {
        // This comes first, so that the outcome is right even if describing the error goes wrong.
        if (visit.doing.test != null) {
            visit.doing.test.outcome = "failed";
        }
        Lane lane = visit.lane;
        Object[] compared = visit.doing.compared;
        if (comparisons.get(error) != null) {
            compared = comparisons.get(error);
        } else if (Peek.field(error, "expected", "type") != null || Peek.field(error, "actual", "type") != null) {
            compared = pair(lane, unwrap(error, "actual"), unwrap(error, "expected"));
        } else if (Peek.either(error, "fExpected", "fActual") != null) {
            compared = pair(lane, Peek.field(error, "fActual"), Peek.field(error, "fExpected"));
        }
        if (compared != null && error instanceof AssertionError) {
            Records.send(Format.COMPARE, compared);
        }
        visit.doing.compared = null;
        Anchor test = visit.doing.test == null ? null : visit.doing.test.anchor;
        Records.send(
                Format.FAIL,
                test,
                "",
                lane.thrown(error),
                System.identityHashCode(error),
                error instanceof AssertionError ? 1 : 0);
    }

    private static Object[] pair(Lane lane, Object actual, Object expected) {
        return new Object[] {lane.values.encode(actual), lane.values.encode(expected)};
    }

    /** The wrapper of opentest4j keeps a value that cannot be serialised apart. */
    private static Object unwrap(Throwable error, String side) {
        return Peek.either(Peek.field(error, side), "ephemeralValue", "value");
    }
}
