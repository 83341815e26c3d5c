package rootline.calls;

import rootline.memory.DontInline;
import rootline.values.Values;
import rootline.wire.Encoder;
import rootline.wire.Format;
import rootline.wire.Span;
import rootline.wire.Stream;

/** Sends the start and the end of a call. Values are read outside the lock, and again if they are overwritten meanwhile. */
final class CallRecords {
    private CallRecords() {}

    /** Reads a call's arguments, and sends the record of its start. */
    @DontInline
    static void call(Call call, Span parent) {
        Stream stream = Stream.INSTANCE;
        for (boolean sent = false; !sent; ) {
            call.arguments.read(call.threadState.values, call.function);
            long now = System.nanoTime();
            stream.lock();
            try {
                sent = !stream.isWritable() || writeCall(stream, now, call, parent);
                stream.unlock();
            } catch (RuntimeException | Error e) {
                stream.held = 0;
                throw e;
            }
        }
    }

    /**
     * Writes a call's start and gives the call a slot. Returns false if the arguments must be read again. The lock must
     * be held.
     */
    private static boolean writeCall(Stream stream, long now, Call call, Span parent) {
        call.function.send();
        stream.announce();
        Encoder out = stream.begin(Format.CALL, now).unsigned(stream.nextSlot()).unsigned(stream.slotOf(parent));
        if (!call.arguments.write(out.unsigned(call.callLine).unsigned(call.function.number))) {
            return false;
        }
        stream.end();
        stream.place(call);
        return true;
    }

    /** Sends the record of a call's end, with its result, its path and the arguments that it has changed. */
    @DontInline
    static void leave(Call call, int ending, Object result, long bits) {
        Stream stream = Stream.INSTANCE;
        Values values = call.threadState.values;
        char sort = ending == Format.ENDING_RETURNED ? call.function.resultSort : 'V';
        boolean isMutable = Values.isMutable(sort, result, call.function.layoutCache, call.function.sorts.length);
        Object mutableResult = isMutable ? result : null;
        for (boolean sent = false; !sent; ) {
            long fingerprint = sort == 'V'
                    ? 0
                    : values.fingerprint(sort, result, bits, call.function.layoutCache, call.function.sorts.length);
            long serial = sort == 'V' ? 0 : values.serial(fingerprint, sort, result, bits);
            boolean changed = ending != Format.ENDING_UNSEEN
                    && call.function.mayHaveWritten(call.path, call.morePath)
                    && call.arguments.readChanges(values, call.function);
            long now = System.nanoTime();
            stream.lock();
            try {
                sent = !stream.isWritable()
                        || stream.slotOf(call) == 0
                        || writeReturn(now, call, ending, serial, mutableResult, changed);
                stream.unlock();
            } catch (RuntimeException | Error e) {
                stream.held = 0;
                throw e;
            }
        }
    }

    /**
     * Writes a call's end and releases its slot. Returns false if the values must be read again. The lock must be held.
     */
    private static boolean writeReturn(
            long now, Call call, int ending, long result, Object mutableResult, boolean changed) {
        Stream stream = Stream.INSTANCE;
        call.function.send();
        int number = stream.numberOf(result);
        long identity = number > 0 && mutableResult != null ? stream.identities.of(mutableResult) : 0;
        Encoder out = stream.begin(Format.RETURN, now)
                .unsigned(stream.slotOf(call))
                .unsigned(ending)
                .operand(number, identity)
                .unsigned(0);
        if (number < 0 || changed && !call.arguments.write(out)) {
            return false;
        }
        (changed ? out : out.unsigned(0)).bits(call.path, call.morePath);
        stream.end();
        stream.release(call, call.anchor == null);
        return true;
    }
}
