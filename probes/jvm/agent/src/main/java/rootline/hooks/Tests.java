package rootline.hooks;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import rootline.calls.ThreadState;
import rootline.memory.Reflection;
import rootline.memory.WeakIdentityMap;
import rootline.scope.Launch;
import rootline.wire.Anchor;
import rootline.wire.Format;
import rootline.wire.Records;

/** Makes a scenario of each test of the JUnit Platform, JUnit 4 or TestNG. A test that runs other tests is one scenario. */
final class Tests extends Hook {
    private static final String PLATFORM = "org/junit/platform/launcher/core/";
    private static final String SUREFIRE = "org/apache/maven/surefire/";

    private final List<Anchor> running = new ArrayList<>();
    /** The actual and the expected value for each error of AssertJ's, which keeps them only as text. */
    private final WeakIdentityMap<Object[]> comparisons = new WeakIdentityMap<>();

    private final Retries retries = new Retries();
    /** A class of the Platform's, once that has run. Its engine for TestNG is then how a test is run again. */
    private volatile Class<?> platform;

    /** The test that a thread runs. */
    static final class Running {
        /** The object by which the runner identifies the test. */
        Object identity;

        String outcome = "unknown";
        /** True if the runner will try the test again. */
        boolean isRetried;

        private Anchor anchor;
        private String key;
        private ThreadState.SavedContext before;

        /** Sets the outcome, unless an earlier notice has given one. */
        private void end(String seen) {
            outcome = outcome.equals("unknown") ? seen : outcome;
        }
    }

    void watch() {
        HookPoints.add(
                this, PLATFORM, "ExecutionListenerAdapter", "executionStarted executionFinished executionSkipped");
        // Jupiter makes a test's instance, and runs its fields' initializers, before it says that the test has started.
        HookPoints.add(this, "org/junit/platform/engine/support/hierarchical/", "NodeTestTask", "prepare");
        HookPoints.add(
                this,
                "org/springframework/test/context/cache/",
                "DefaultCacheAwareContextLoaderDelegate",
                "loadContext");
        HookPoints.add(
                this,
                "org/junit/runner/notification/",
                "RunNotifier",
                "fireTestStarted fireTestFinished fireTestFailure");
        HookPoints.add(
                this, "org/junit/runner/notification/", "RunNotifier", "fireTestAssumptionFailed fireTestIgnored");
        HookPoints.add(this, "", "org/junit/Assert junit/framework/Assert", "failNotEquals failNotSame");
        HookPoints.add(this, "org/assertj/core/error/", "ShouldBeEqual", "newAssertionError toAssertionError");
        // Surefire calls these only as it is about to rerun the tests that have failed.
        HookPoints.add(this, SUREFIRE, "common/junit4/JUnit4ProviderUtil", "generateFailingTestDescriptions");
        HookPoints.add(
                this, SUREFIRE, "junitplatform/JUnitPlatformProvider", "buildLauncherDiscoveryRequestForRerunFailures");
        TestNg.watch(this);
    }

    @Override
    boolean before(Invocation invocation) {
        if (invocation.method.endsWith("AssertionError")) {
            return true;
        }
        if (invocation.method.startsWith("failNot")) {
            invocation.hookState.compared =
                    encodeComparison(invocation.threadState, invocation.arguments[2], invocation.arguments[1]);
            invocation.mute();
            return true;
        }
        if (invocation.method.equals("generateFailingTestDescriptions")
                || invocation.method.endsWith("ForRerunFailures")) {
            retries.retryAll();
            return false;
        }
        if (invocation.method.equals("loadContext")) {
            // All tests share the application, so its start is no part of the first.
            invocation.under(new Anchor(null), false);
            return true;
        }
        if (invocation.method.equals("prepare")) {
            Object descriptor = Reflection.field(invocation.self, "testDescriptor");
            if (invocation.hookState.test == null && (Boolean) Reflection.call(descriptor, "isTest")) {
                beginOnPlatform(invocation, descriptor);
            }
            return false;
        }
        // The Platform hears of a JUnit 4 or TestNG test from within that runner's own notice.
        if (invocation.hookState.inRunner) {
            return false;
        }
        invocation.mute();
        invocation.state = this;
        invocation.hookState.inRunner = true;
        if (invocation.method.startsWith("execution")) {
            platform = invocation.self.getClass();
            onPlatform(invocation, invocation.arguments[0]);
        } else if (invocation.method.endsWith("Listeners")) {
            TestNg.take(this, invocation);
        } else {
            onVintage(invocation, invocation.arguments[0]);
        }
        return true;
    }

    @Override
    void after(Invocation invocation, Object result, Throwable error) {
        invocation.hookState.inRunner &= invocation.state == null;
        if (result instanceof AssertionError) {
            comparisons.put(
                    result,
                    encodeComparison(
                            invocation.threadState,
                            Reflection.field(invocation.self, "actual"),
                            Reflection.field(invocation.self, "expected")));
        }
    }

    /** Handles the JUnit Platform's notice that a test or a container has started, finished or been skipped. */
    private void onPlatform(Invocation invocation, Object descriptor) {
        Running test = invocation.hookState.test;
        boolean isTest = (Boolean) Reflection.call(descriptor, "isTest");
        if (invocation.method.equals("executionSkipped")) {
            skip(invocation, descriptor);
            return;
        }
        if (invocation.method.equals("executionStarted")) {
            if (test == null && isTest) {
                beginOnPlatform(invocation, descriptor);
            }
            return;
        }
        Enum<?> status = (Enum<?>) Reflection.field(invocation.arguments[1], "status");
        boolean own = test != null && test.identity == descriptor;
        if (status.name().equals("FAILED") && (test == null || isWithin(descriptor, test))) {
            fail(invocation, (Throwable) Reflection.field(invocation.arguments[1], "throwable"));
        }
        if (own) {
            test.end(status.name().equals("ABORTED") ? "skipped" : "passed");
            end(invocation);
        }
    }

    /**
     * Returns whether a descriptor is the running test or lies beneath it, as the iterations of a Spock feature do.
     * Such a test is reported as passed even if they fail.
     */
    private static boolean isWithin(Object descriptor, Running test) {
        Object at = descriptor;
        while (at != null && at != test.identity) {
            at = ((Optional<?>) Reflection.call(at, "getParent")).orElse(null);
        }
        return at != null;
    }

    /** Reports a skipped test, or the tests in a skipped class, which the Platform does not report singly. */
    private void skip(Invocation invocation, Object descriptor) {
        Collection<?> children = (Collection<?>) Reflection.call(descriptor, "getChildren");
        for (Object child : children) {
            skip(invocation, child);
        }
        if (children.isEmpty() && invocation.hookState.test == null) {
            beginOnPlatform(invocation, descriptor);
        }
        if (invocation.hookState.test != null && invocation.hookState.test.identity == descriptor) {
            invocation.hookState.test.end("skipped");
            end(invocation);
        }
    }

    private void beginOnPlatform(Invocation invocation, Object descriptor) {
        Object source = null;
        // A dynamic test may have only its factory's.
        for (Object at = descriptor;
                at != null && Reflection.text(source, "className").isEmpty();
                at = ((Optional<?>) Reflection.call(at, "getParent")).orElse(null)) {
            source = ((Optional<?>) Reflection.call(at, "getSource")).orElse(null);
        }
        begin(invocation, descriptor, TestName.onPlatform(descriptor, source), "junit");
    }

    /** Handles JUnit 4's notice that a test has started, failed, finished or been skipped. */
    private void onVintage(Invocation invocation, Object argument) {
        Running test = invocation.hookState.test;
        boolean isFailure =
                invocation.method.equals("fireTestFailure") || invocation.method.equals("fireTestAssumptionFailed");
        Object description = isFailure ? Reflection.field(argument, "fDescription") : argument;
        // A runner may make a test's description anew for each notice.
        String name = Reflection.text(description, "fDisplayName");
        boolean own = test != null && name.equals(test.identity);
        if (invocation.method.equals("fireTestFailure")) {
            if (own || test == null) {
                fail(invocation, (Throwable) Reflection.field(argument, "fThrownException"));
            }
        } else if (own && isFailure) {
            test.end("skipped");
        } else if (own && invocation.method.equals("fireTestFinished")) {
            test.end("passed");
            end(invocation);
        } else if (test == null && !isFailure && !invocation.method.equals("fireTestFinished")) {
            begin(invocation, name, TestName.onVintage(name), "junit");
            if (invocation.method.equals("fireTestIgnored")) {
                invocation.hookState.test.end("skipped");
                end(invocation);
            }
        }
    }

    /**
     * Begins a test's scenario on this thread. The first test also writes down how the JVM was started, for
     * experiments.
     */
    void begin(Invocation invocation, Object identity, TestName title, String runner) {
        Class<?> launcher = runner.equals("junit") ? invocation.self.getClass() : platform;
        if (launcher != null) {
            Launch.leave(title.className, launcher);
        }
        Retries.sendGroup();
        Running test = new Running();
        test.key = title.className + " " + title.name;
        test.identity = identity;
        test.anchor = Anchor.forTest();
        Records.begin(Format.TEST, test.anchor, title.name, title.className, runner, title.selector);
        test.before = invocation.threadState.enter(test.anchor, false);
        invocation.hookState.test = test;
        invocation.hookState.compared = null;
        setRunning(test.anchor, true);
    }

    /** Ends this thread's test, sends its verdict, and tracks its retries. */
    void end(Invocation invocation) {
        Running test = invocation.hookState.test;
        invocation.hookState.test = null;
        invocation.threadState.leave(test.before);
        test.anchor.over = true;
        setRunning(test.anchor, false);
        Records.send(Format.VERDICT, test.anchor, test.outcome);
        if (test.outcome.equals("failed")) {
            retries.failed(test.key, test.anchor, test.isRetried);
        } else if (test.outcome.equals("passed")) {
            retries.passed(test.key);
        }
    }

    /** Adds a test to those that are running, or removes it, and updates {@link ThreadState#onlyTest}. */
    private synchronized void setRunning(Anchor test, boolean begins) {
        if (begins) {
            running.add(test);
        } else {
            running.remove(test);
        }
        ThreadState.onlyTest = running.size() == 1 ? running.get(0) : null;
    }

    /**
     * Reports a failure. If no test is running, a class's set-up has failed, which fails the process's own scenario.
     */
    void fail(Invocation invocation, Throwable error) {
        // This comes first, so that the outcome is right even if describing the error goes wrong.
        if (invocation.hookState.test != null) {
            invocation.hookState.test.outcome = "failed";
        }
        ThreadState threadState = invocation.threadState;
        Object[] compared = invocation.hookState.compared;
        if (comparisons.get(error) != null) {
            compared = comparisons.get(error);
        } else if (Reflection.field(error, "expected", "type") != null
                || Reflection.field(error, "actual", "type") != null) {
            compared = encodeComparison(threadState, comparedValue(error, "actual"), comparedValue(error, "expected"));
        } else if (Reflection.either(error, "fExpected", "fActual") != null) {
            compared = encodeComparison(
                    threadState, Reflection.field(error, "fActual"), Reflection.field(error, "fExpected"));
        }
        if (compared != null && error instanceof AssertionError) {
            Records.send(Format.COMPARE, compared);
        }
        invocation.hookState.compared = null;
        Anchor test = invocation.hookState.test == null ? null : invocation.hookState.test.anchor;
        Records.send(
                Format.FAIL,
                test,
                "",
                threadState.thrown(error),
                System.identityHashCode(error),
                error instanceof AssertionError ? 1 : 0);
    }

    private static Object[] encodeComparison(ThreadState threadState, Object actual, Object expected) {
        return new Object[] {threadState.values.encode(actual), threadState.values.encode(expected)};
    }

    /**
     * Returns the actual or the expected value of an error. The wrapper of opentest4j keeps a value that cannot be
     * serialised in a separate field.
     */
    private static Object comparedValue(Throwable error, String side) {
        return Reflection.either(Reflection.field(error, side), "ephemeralValue", "value");
    }
}
