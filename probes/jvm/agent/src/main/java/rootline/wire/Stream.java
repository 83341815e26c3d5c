package rootline.wire;

import rootline.memory.ObjectIdentities;
import rootline.memory.Raw;
import rootline.memory.Reflection;

/**
 * Writes the process's records to the memory that it shares with the collector, in the order in which threads take the
 * lock.
 *
 * <p>A thread that holds the lock runs none of the program's code, and waits for nothing in Java. So the lock can be
 * taken anywhere, by virtual threads and their carriers too. After an exception it is released by setting {@link #held}
 * to 0, since a call might overflow the stack.
 */
public final class Stream {
    public static final Stream INSTANCE = new Stream();

    private static final long HELD = Reflection.slot(Stream.class, "held").offset;
    private static final long BYTES = Raw.arrayBaseOffset(byte[].class);
    /** A subclass may override Thread.getId. */
    private static final long THREAD_ID = Reflection.slot(Thread.class, "tid").offset;

    private static final int MAX_RECORD_SIZE = Format.BATCH_SIZE - 64;
    private static final int SPINS = 200;
    private static final long NAP = 20_000;

    public volatile int held;
    /** True if the collector has gone, or was never reached. */
    public boolean closed;
    /** Changes whenever the collector knows nothing of what was written before. */
    public int epoch = 1;

    /** The lock guards this table, so identities rise in the order of the records. */
    public final ObjectIdentities identities = new ObjectIdentities();

    final Slots slots = new Slots();
    final ValueNumbers values = new ValueNumbers();

    long region;

    private final Encoder record = new Encoder();
    /** The address of the batch that is being filled, or 0 during a gap. */
    private long batch;

    private long at;
    private long position;
    /** The time of the last record. */
    long time;

    private long pendingTime;
    private long thread;

    private Stream() {}

    /** Connects to the collector and describes the process. Returns false if the collector cannot be reached. */
    public boolean open(String spool, String program) {
        String version = System.getProperty("java.version");
        long opened = Region.open(spool);
        lock();
        try {
            region = opened;
            closed = region == 0;
            if (!closed) {
                beginAfresh(Region.batch());
                Records.write(Format.PROCESS, System.nanoTime(), Region.parent(), program, "jvm", version);
            }
            return !closed;
        } finally {
            held = 0;
        }
    }

    /** Disconnects from the collector. */
    public void close() {
        lock();
        closed = true;
        batch = 0;
        identities.clear();
        if (region != 0) {
            region = Region.close();
        }
        held = 0;
    }

    /** Takes the stream's lock, by spinning and then by short sleeps. The lock is not reentrant. */
    public void lock() {
        for (int tries = 0; held != 0 || !Raw.compareAndSetInt(this, HELD, 0, 1); tries++) {
            if (tries > SPINS) {
                Region.nap(NAP);
            }
        }
    }

    /** Releases the lock. This costs less than setting the field, but may itself overflow the stack. */
    public void unlock() {
        Raw.putIntRelease(this, HELD, 0);
    }

    /**
     * Returns whether records can be written. The lock must be held, here and in the methods below unless they say
     * otherwise.
     */
    public boolean isWritable() {
        return batch != 0 || resume();
    }

    /**
     * Tries to end a gap, and returns whether records can be written again. Closes the stream if there will never be
     * room.
     */
    private boolean resume() {
        long end = closed ? -1 : Region.resume();
        closed = end < 0;
        if (end > 0) {
            beginAfresh(end);
        }
        return end > 0;
    }

    /** Starts a new epoch at an address, and forgets the slots, the values and the thread that the collector knew. */
    private void beginAfresh(long end) {
        at = end;
        position = Region.position();
        time = Region.time();
        epoch++;
        thread = 0;
        slots.clear();
        values.clear();
        batch = Region.batch();
    }

    /** Begins a record. A thread may have read the clock before one that got the lock sooner. */
    public Encoder begin(int kind, long now) {
        if (LostCalls.newFault != null) {
            LostCalls.extend(time);
        }
        pendingTime = Math.max(now, time);
        return record.clear().record(kind, pendingTime - time);
    }

    /** Writes the record that was begun. Until then nothing of it is in the batch, whatever is thrown. */
    public void end() {
        int size = record.size;
        if (size > MAX_RECORD_SIZE) {
            throw new IllegalStateException("a record of " + size + " bytes fits in no batch");
        }
        if (batch != 0 && at + size + Long.BYTES >= batch + Format.BATCH_SIZE) {
            long next = Region.next(at, time);
            batch = next;
            at = next;
            position += Format.BATCH_SIZE;
        }
        if (batch == 0) {
            return;
        }
        byte[] bytes = record.bytes;
        for (int i = 0; i < size; i += Long.BYTES) {
            Raw.putLong(null, at + i, Raw.getLong(bytes, BYTES + i));
        }
        Raw.putLongRelease(null, region + Format.AT_WRITTEN, position + at + size - batch);
        at += size;
        time = pendingTime;
    }

    /** Returns the running thread's ID. */
    public static long currentThread() {
        return Raw.getLong(Thread.currentThread(), THREAD_ID);
    }

    /** Attributes the next records to the running thread. */
    public void announce() {
        announce(currentThread());
    }

    /** Attributes the next records to the thread with an ID. */
    public void announce(long current) {
        if (current != thread) {
            begin(Format.THREAD, 0).unsigned(current);
            end();
            thread = current;
        }
    }

    /** Returns a span's slot, or 0, the process's root, for a span that the collector does not know. */
    public int slotOf(Span span) {
        return span != null && span.epoch == epoch ? span.slot : 0;
    }

    /** Returns the slot that the next span will get. The collector takes new slots only in order. */
    public int nextSlot() {
        return slots.peek();
    }

    /** Gives a span the next slot. */
    public void place(Span span) {
        span.slot = slots.take();
        span.epoch = epoch;
    }

    /** Ends all references to a span. Its slot is freed too, unless an anchor has taken the slot over. */
    public void release(Span span, boolean withSlot) {
        span.epoch = 0;
        if (withSlot) {
            slots.give(span.slot);
        }
    }

    /** Returns the number of a value that was sent, 0 for none, and -1 if it has been overwritten. */
    public int numberOf(long serial) {
        return values.number(serial);
    }

    /** Sends a value, and returns its serial. */
    long define(byte[] bytes, int size) {
        long serial = values.next();
        begin(Format.VALUE, 0).number(values.number(serial)).counted(bytes, 0, size);
        end();
        return serial;
    }

    /** Returns the serial of a value that was sent lately, or 0. This needs no lock. */
    public long recall(long fingerprint) {
        return values.recall(fingerprint);
    }

    /** Sends a value under its fingerprint, and returns its serial. This takes the lock. */
    public long send(long fingerprint, Encoder value) {
        lock();
        try {
            if (!isWritable()) {
                return 0;
            }
            long serial = define(value.bytes, value.size);
            values.remember(fingerprint, serial);
            return serial;
        } finally {
            held = 0;
        }
    }
}
