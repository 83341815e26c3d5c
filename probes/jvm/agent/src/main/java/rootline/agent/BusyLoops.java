package rootline.agent;

import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** Finds the busy loops. A frame that is running when its class changes is never compiled again, so such a class must stay. */
final class BusyLoops {
    private static final int SAMPLES = 6;
    private static final long INTERVAL = 15;

    private BusyLoops() {}

    /**
     * Samples the threads that never wait, and returns the class of the innermost frame that lasts through all samples
     * in each.
     */
    static Set<String> owners() {
        try {
            return sampleLoopOwners();
        } catch (SecurityException e) {
            // A loop that stays slow is better than probes that cannot be taken out.
            return Collections.emptySet();
        }
    }

    private static Set<String> sampleLoopOwners() {
        Map<Thread, StackTraceElement[]> first = Thread.getAllStackTraces();
        Map<Thread, Integer> lasting = new HashMap<>();
        for (Map.Entry<Thread, StackTraceElement[]> entry : first.entrySet()) {
            if (isBusy(entry.getKey(), entry.getValue())) {
                lasting.put(entry.getKey(), entry.getValue().length);
            }
        }
        for (int sample = 1; sample < SAMPLES && !lasting.isEmpty(); sample++) {
            Standby.pause(INTERVAL);
            Map<Thread, StackTraceElement[]> now = Thread.getAllStackTraces();
            for (Thread thread : new HashSet<>(lasting.keySet())) {
                int shared =
                        isBusy(thread, now.get(thread)) ? countSharedFrames(first.get(thread), now.get(thread)) : 0;
                lasting.put(thread, Math.min(lasting.get(thread), shared));
                lasting.remove(thread, 0);
            }
        }
        Set<String> owners = new HashSet<>();
        for (Map.Entry<Thread, Integer> entry : lasting.entrySet()) {
            StackTraceElement[] stack = first.get(entry.getKey());
            owners.add(stack[stack.length - entry.getValue()].getClassName());
        }
        return owners;
    }

    private static boolean isBusy(Thread thread, StackTraceElement[] stack) {
        return thread != Thread.currentThread() && stack != null && stack.length > 0 && !stack[0].isNativeMethod();
    }

    /** Counts the outermost frames that run the same methods. */
    private static int countSharedFrames(StackTraceElement[] a, StackTraceElement[] b) {
        int count = 0;
        for (; count < Math.min(a.length, b.length); count++) {
            StackTraceElement one = a[a.length - 1 - count];
            StackTraceElement other = b[b.length - 1 - count];
            if (!one.getClassName().equals(other.getClassName())
                    || !one.getMethodName().equals(other.getMethodName())) {
                break;
            }
        }
        return count;
    }
}
