package rootline.hooks;

import rootline.memory.Reflection;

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
        HookPoints.add(
                tests, "org/testng/internal/", "TestListenerHelper", "runTestListeners runPostConfigurationListeners");
        // Before TestNG 7.
        HookPoints.add(
                tests,
                "org/testng/internal/",
                "Invoker",
                "runTestListeners(Lorg/testng/ITestResult;Ljava/util/List; runConfigurationListeners");
    }

    /** Begins, fails or ends a test's scenario, by the result that TestNG is passing to its listeners. */
    static void take(Tests tests, Invocation invocation) {
        Object result = invocation.arguments[0];
        int status = Reflection.integer(result, "m_status");
        Throwable error = (Throwable) Reflection.field(result, "m_throwable");
        if (invocation.method.endsWith("ConfigurationListeners")) {
            if (status == FAILURE && invocation.hookState.test == null) {
                tests.fail(invocation, error);
            }
            return;
        }
        Object method = Reflection.field(result, "m_method");
        if (invocation.hookState.test == null) {
            tests.begin(invocation, method, TestName.onTestNg(result, method), "testng");
        }
        Tests.Running test = invocation.hookState.test;
        if (status == STARTED || test.identity != method) {
            return;
        }
        // TestNG reports an attempt that it retries as skipped.
        test.isRetried = Boolean.TRUE.equals(Reflection.field(result, "m_wasRetried"));
        if (status == FAILURE || test.isRetried) {
            tests.fail(invocation, error);
        } else if (status == SUCCESS) {
            test.outcome = "passed";
        } else if (status == SKIP || status == FAILURE_WITHIN_SUCCESS_PERCENTAGE) {
            test.outcome = "skipped";
        }
        tests.end(invocation);
    }
}
