package rootline.calls;

import java.util.Collections;
import java.util.Map;
import rootline.memory.WeakIdentityMap;
import rootline.values.Values;
import rootline.wire.Encoder;
import rootline.wire.Format;
import rootline.wire.Records;
import rootline.wire.Span;
import rootline.wire.Stream;

/**
 * Reports where every thread is when a signal ends the process, and where deadlocked threads are at any exit. The
 * threads keep running meanwhile, so their state is only read.
 */
public final class ThreadDump {
    /** The ID of each thread that has made a call, keyed by the thread's state. */
    private static final WeakIdentityMap<Long> THREADS = new WeakIdentityMap<>();

    private static boolean sent;

    private ThreadDump() {}

    /** Registers the running thread. */
    static void register(ThreadState threadState) {
        THREADS.put(threadState, Stream.currentThread());
    }

    /**
     * Sends the line that each open call is at, and a copy of each deferred call. A deadlocked thread's innermost call
     * is told which lock it waits for. A second dump adds nothing.
     *
     * @param all whether the threads that are not deadlocked are sent too
     */
    public static synchronized void send(Values values, boolean all) {
        if (sent) {
            return;
        }
        Map<Long, String[]> deadlocked = findDeadlocked();
        sent = all || !deadlocked.isEmpty();
        for (Map.Entry<Object, Long> thread : THREADS.entries()) {
            String[] attributes = deadlocked.get(thread.getValue());
            if (!all && attributes == null) {
                continue;
            }
            try {
                Span innermost = send((ThreadState) thread.getKey(), thread.getValue(), values);
                for (int i = 0; innermost != null && attributes != null && i < attributes.length; i += 2) {
                    Records.send(Format.ATTRIBUTE, innermost, attributes[i], values.encode(attributes[i + 1]));
                }
            } catch (RuntimeException e) {
                // The thread has moved on to another call, which is half read. Its outer calls have been sent.
                continue;
            }
        }
    }

    /** Asks the JVM for deadlocks only if another thread is in a recorded call, since that loads many classes. */
    private static Map<Long, String[]> findDeadlocked() {
        for (Map.Entry<Object, Long> thread : THREADS.entries()) {
            if (((ThreadState) thread.getKey()).depth > 0 && thread.getValue() != Stream.currentThread()) {
                try {
                    return Deadlocks.find();
                } catch (LinkageError | RuntimeException e) {
                    // The runtime image lacks java.management, or a security manager forbids its use.
                    break;
                }
            }
        }
        return Collections.emptyMap();
    }

    /** Sends one thread's open calls, and returns the innermost, or null. */
    private static Span send(ThreadState threadState, long thread, Values values) {
        Span before = null;
        for (int level = 1; level <= threadState.depth; level++) {
            Call call = threadState.calls[level];
            before = call.deferred ? sendCopy(call, call.nested ? before : call.base, thread, values) : call;
            Records.send(Format.REACHED, before, call.line());
            if (before != call) {
                Records.send(Format.ATTRIBUTE, before, "arguments", values.encode("read late"));
            }
        }
        return before;
    }

    /**
     * Sends the start of another thread's deferred call without changing that call, and returns the span that stands
     * for it.
     */
    private static Span sendCopy(Call call, Span parent, long thread, Values values) {
        Function function = call.function;
        Arguments arguments = call.arguments.copy(function.sorts.length);
        arguments.read(values, function);
        Call copy = new Call(null, null);
        Stream stream = Stream.INSTANCE;
        stream.lock();
        try {
            if (stream.isWritable()) {
                function.send();
                stream.announce(thread);
                Encoder out = stream.begin(Format.CALL, System.nanoTime());
                out.unsigned(stream.nextSlot()).unsigned(stream.slotOf(parent)).unsigned(call.callLine);
                if (arguments.write(out.unsigned(function.number))) {
                    stream.end();
                    stream.place(copy);
                }
            }
        } finally {
            stream.held = 0;
        }
        return copy;
    }
}
