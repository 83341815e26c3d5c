package rootline.hooks;

import rootline.memory.Peek;

/** Reads the results that TestNG gives to its listeners. */
final class TestNg {
    // The statuses of ITestResult.
    private static final int SUCCESS = 1;
    private static final int FAILURE = 2;
    private static final int SKIP = 3;
    private static final int FAILURE_WITHIN_SUCCESS_PERCENTAGE = 4;
    private static final int STARTED = 16;

    private TestNg() {}

    static void watch(Tests tests) {
        Points.add(
                tests, "org/testng/internal/", "TestListenerHelper", "runTestListeners runPostConfigurationListeners");
        // Before TestNG 7.
        Points.add(
                tests,
                "org/testng/internal/",
                "Invoker",
                "runTestListeners(Lorg/testng/ITestResult;Ljava/util/List; runConfigurationListeners");
    }

    static void take(Tests tests, Visit visit) {
        Object result = visit.arguments[0];
        int status = Peek.integer(result, "m_status");
        Throwable error = (Throwable) Peek.field(result, "m_throwable");
        if (visit.method.endsWith("ConfigurationListeners")) {
            if (status == FAILURE && visit.doing.test == null) {
                tests.fail(visit, error);
            }
            return;
        }
        Object method = Peek.field(result, "m_method");
        if (visit.doing.test == null) {
            tests.begin(visit, method, Title.onTestNg(result, method), "testng");
        }
        Tests.Running test = visit.doing.test;
        if (status == STARTED || test.identity != method) {
            return;
        }
        // TestNG reports an attempt that it retries as skipped.
        test.isRetried = Boolean.TRUE.equals(Peek.field(result, "m_wasRetried"));
        if (status == FAILURE || test.isRetried) {
            tests.fail(visit, error);
        } else if (status == SUCCESS) {
            test.outcome = "passed";
        } else if (status == SKIP || status == FAILURE_WITHIN_SUCCESS_PERCENTAGE) {
            test.outcome = "skipped";
        }
        tests.end(visit);
    }
}
