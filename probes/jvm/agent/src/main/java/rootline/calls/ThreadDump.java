package rootline.calls;

import java.util.Map;
import rootline.memory.WeakIdentityMap;
import rootline.values.Values;
import rootline.wire.Encoder;
import rootline.wire.Format;
import rootline.wire.Records;
import rootline.wire.Span;
import rootline.wire.Stream;

/**
 * Reports where every thread is when a signal ends the process. The threads keep running meanwhile, so their state is
 * only read.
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

    /** Sends the line that each open call is at, and a copy of each deferred call. A second signal adds nothing. */
    public static synchronized void send(Values values) {
        if (sent) {
            return;
        }
        sent = true;
        for (Map.Entry<Object, Long> thread : THREADS.entries()) {
            try {
                send((ThreadState) thread.getKey(), thread.getValue(), values);
            } catch (RuntimeException e) {
                // The thread has moved on to another call, which is half read. Its outer calls have been sent.
                continue;
            }
        }
    }

    private static void send(ThreadState threadState, long thread, Values values) {
        Span before = null;
        for (int level = 1; level <= threadState.depth; level++) {
            Call call = threadState.calls[level];
            before = call.deferred ? sendCopy(call, call.nested ? before : call.base, thread, values) : call;
            Records.send(Format.REACHED, before, call.line());
            if (before != call) {
                Records.send(Format.ATTRIBUTE, before, "arguments", values.encode("read late"));
            }
        }
    }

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
