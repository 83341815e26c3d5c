package rootline.calls;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.lang.management.ThreadMXBean;
import java.util.HashMap;
import java.util.Map;

/** Asks the JVM which threads are deadlocked. Only this class needs the module java.management. */
final class Deadlocks {
    private Deadlocks() {}

    /** Returns the attributes of each deadlocked thread, as names and values in turn, by the thread's ID. */
    static Map<Long, String[]> find() {
        Map<Long, String[]> found = new HashMap<>();
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        long[] ids = threads.findDeadlockedThreads();
        if (ids == null) {
            return found;
        }
        for (ThreadInfo thread : threads.getThreadInfo(ids)) {
            if (thread != null && thread.getLockName() != null && thread.getLockOwnerName() != null) {
                found.put(thread.getThreadId(), new String[] {
                    "thread.name", thread.getThreadName(),
                    "lock.wanted", thread.getLockName(),
                    "lock.owner", thread.getLockOwnerName()
                });
            }
        }
        return found;
    }
}
