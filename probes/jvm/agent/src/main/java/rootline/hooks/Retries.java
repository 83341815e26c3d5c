package rootline.hooks;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import rootline.wire.Anchor;
import rootline.wire.Format;
import rootline.wire.Records;

/** Makes a failed test flaky once its retry has passed. A test that merely runs again is no retry, so a runner must say that it is. */
final class Retries {
    /** Names one run of a Gradle task that retries its tests, each time in a new JVM. */
    private static final String GROUP = "ROOTLINE_RETRY_GROUP";

    private final Map<String, List<Anchor>> failed = new HashMap<>();
    private final Map<String, List<Anchor>> retried = new HashMap<>();

    /** Sends the retry group. That is repeated before each test, since the collector forgets it at a gap. */
    static void sendGroup() {
        String group = System.getenv(GROUP);
        if (group != null) {
            Records.send(Format.RETRIES, group);
        }
    }

    /** Remembers a test's failed attempt, and whether the runner will try the test again. */
    synchronized void failed(String test, Anchor attempt, boolean isRetried) {
        attemptsOf(isRetried ? retried : failed, test).add(attempt);
    }

    /** Marks the tests that have failed so far as about to be retried. */
    synchronized void retryAll() {
        for (Map.Entry<String, List<Anchor>> test : failed.entrySet()) {
            attemptsOf(retried, test.getKey()).addAll(test.getValue());
        }
        failed.clear();
    }

    /** Marks the retried attempts of a test as flaky, now that the test has passed. */
    synchronized void passed(String test) {
        if (retried.containsKey(test)) {
            for (Anchor attempt : retried.remove(test)) {
                Records.send(Format.VERDICT, attempt, "flaky");
            }
        }
    }

    private static List<Anchor> attemptsOf(Map<String, List<Anchor>> tests, String test) {
        if (!tests.containsKey(test)) {
            tests.put(test, new ArrayList<Anchor>());
        }
        return tests.get(test);
    }
}
