package rootline.memory;

import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.util.Arrays;

/**
 * Numbers objects from 1, without keeping them alive and without giving them an identity hash, which would change the
 * hashes of the program's later objects. It is not thread-safe.
 *
 * <p>The table is a set-associative cache of weak references, keyed by each object's current address. An address only
 * says where to look, and {@code ==} decides, so two objects never share a number. After a garbage collection, the first
 * look-up that fails moves the entries to the buckets of their new addresses. An object that is evicted, or whose move
 * goes unnoticed, gets a new number.
 *
 * <p>{@link Reference#get} keeps its referent alive through a concurrent marking cycle. It is therefore called only on an
 * entry that has the address of the object in hand, and all other entries are read as raw bits.
 */
public final class ObjectIdentities {
    private static final int BUCKET_BITS = 12;
    private static final int BUCKET_SIZE = 8;
    private static final int CAPACITY = BUCKET_SIZE << BUCKET_BITS;
    /** A recording holds an identity in 32 bits. */
    private static final long MAX_IDENTITY = 0xffffffffL;
    /** A look-up gives up after so many garbage collections have interrupted it. */
    private static final int MAX_ATTEMPTS = 3;

    private static final long REFERENT = Reflection.slot(Reference.class, "referent").offset;
    private static final boolean COMPRESSED_REFERENCES = Raw.arrayIndexScale(Object[].class) == Integer.BYTES;
    /** Generational ZGC keeps marking state in these low bits of a reference, and the earlier ZGC above the address. */
    private static final int ZGC_LOW_BITS = 12;

    private static final long ADDRESS_MASK = (1L << 42) - 1;

    private final Entry[] entries = new Entry[CAPACITY];
    /** For each entry, the hash of the address under which it was filed. Zero marks a free slot. */
    private final int[] hashes = new int[CAPACITY];

    /** Holds an object while its address is read. */
    private final Object[] holder = new Object[1];
    // The JIT compiles a raw read to one instruction only if it cannot see that a reference is being read.
    private final Object untypedHolder = holder;
    private final long holderOffset = Raw.arrayBaseOffset(Object[].class);
    /** Only generational ZGC stores null as something other than zero. */
    private final int ignoredLowBits = bitsOf(null) == 0 ? 0 : ZGC_LOW_BITS;

    /** Refers to garbage, so a collection clears or moves it. */
    private Entry sentinel;

    private long sentinelBits;
    private long lastIdentity;

    private static final class Entry extends WeakReference<Object> {
        private final long identity;
        /** The highest identity that had been given when the entry was last used. */
        private long lastUse;
        /** Links the entries that wait to be filed under a new address. */
        private Entry nextMoved;

        Entry(Object object, long identity) {
            super(object);
            this.identity = identity;
            lastUse = identity;
        }
    }

    public ObjectIdentities() {
        resetSentinel();
    }

    /** Returns the number of an object that is not null, or 0 if it cannot be given one. */
    @DontInline
    public long of(Object object) {
        for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
            int hash = hash(bitsOf(object));
            Entry entry = find(object, hash);
            if (entry != null) {
                entry.lastUse = lastIdentity;
                return entry.identity;
            }
            if (sentinelBits != 0 && currentBits(sentinel) == sentinelBits) {
                return add(object, hash);
            }
            rehash();
        }
        return 0;
    }

    /** Forgets every object. Numbers are not used again. */
    public void clear() {
        Arrays.fill(hashes, 0);
        Arrays.fill(entries, null);
    }

    private Entry find(Object object, int hash) {
        int first = firstSlotOfBucket(hash);
        for (int slot = first; slot < first + BUCKET_SIZE; slot++) {
            if (hashes[slot] != hash) {
                continue;
            }
            // The entry's own object may have moved away from this address.
            Entry entry = entries[slot];
            if (hash(readReferenceBits(entry, REFERENT)) == hash && entry.get() == object) {
                return entry;
            }
        }
        return null;
    }

    /** Gives an object the next number and returns it, or returns 0 if the numbers have run out. */
    private long add(Object object, int hash) {
        if (lastIdentity == MAX_IDENTITY) {
            return 0;
        }
        insert(new Entry(object, ++lastIdentity), hash);
        return lastIdentity;
    }

    /** Files an entry in a free slot of its bucket, or else in place of the least recently used entry. */
    private void insert(Entry entry, int hash) {
        int first = firstSlotOfBucket(hash);
        int chosen = first;
        while (chosen < first + BUCKET_SIZE && hashes[chosen] != 0) {
            chosen++;
        }
        if (chosen == first + BUCKET_SIZE) {
            chosen = first;
            for (int slot = first + 1; slot < first + BUCKET_SIZE; slot++) {
                chosen = entries[slot].lastUse < entries[chosen].lastUse ? slot : chosen;
            }
        }
        entries[chosen] = entry;
        hashes[chosen] = hash;
    }

    /** Drops the entries of collected objects, and files those of moved objects under their new addresses. */
    @DontInline
    private void rehash() {
        // The sentinel comes first, so that it also reveals a collection in the middle of this method.
        resetSentinel();
        Entry moved = null;
        for (int slot = 0; slot < CAPACITY; slot++) {
            Entry entry = entries[slot];
            if (entry == null) {
                continue;
            }
            long bits = currentBits(entry);
            if (bits != 0 && hash(bits) == hashes[slot]) {
                continue;
            }
            hashes[slot] = 0;
            entries[slot] = null;
            if (bits != 0) {
                entry.nextMoved = moved;
                moved = entry;
            }
        }
        while (moved != null) {
            Entry entry = moved;
            moved = entry.nextMoved;
            entry.nextMoved = null;
            insert(entry, hash(currentBits(entry)));
        }
    }

    private void resetSentinel() {
        sentinel = new Entry(new Object(), 0);
        sentinelBits = currentBits(sentinel);
    }

    /** Returns the raw bits of a reference to an object. */
    private long bitsOf(Object object) {
        holder[0] = object;
        try {
            return readReferenceBits(untypedHolder, holderOffset);
        } finally {
            holder[0] = null;
        }
    }

    /**
     * Returns the raw bits of an entry's reference, or 0 if its object has been collected. ZGC and Shenandoah update a
     * reference only when it is loaded, which refersTo does without keeping the object alive.
     */
    private static long currentBits(Entry entry) {
        return Modules.HAS_REFERS_TO && Raw.refersTo(entry, null) ? 0 : readReferenceBits(entry, REFERENT);
    }

    private static long readReferenceBits(Object base, long offset) {
        return COMPRESSED_REFERENCES ? Raw.getInt(base, offset) & 0xffffffffL : Raw.getLong(base, offset);
    }

    /** Hashes the address in a reference's bits. The result is never zero. */
    private int hash(long bits) {
        long address = bits >>> ignoredLowBits & ADDRESS_MASK;
        return (int) (address * 0x9E3779B97F4A7C15L >>> Integer.SIZE) | 1;
    }

    private static int firstSlotOfBucket(int hash) {
        return (hash >>> Integer.SIZE - BUCKET_BITS) * BUCKET_SIZE;
    }
}
