package rootline.memory;

import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.AbstractMap;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * A concurrent map from the program's objects to values. It does not keep the objects alive or call their equals and
 * hashCode, but does assign them identity hashes.
 */
public final class WeakIdentityMap<V> {
    private final Map<Object, V> values = new ConcurrentHashMap<>();
    private final ReferenceQueue<Object> collected = new ReferenceQueue<>();

    /** Returns an object's value, or null. It takes no lock. */
    @DontInline
    public V get(Object object) {
        return object == null || values.isEmpty() ? null : values.get(new Query(object));
    }

    public V remove(Object object) {
        return object == null || values.isEmpty() ? null : values.remove(new Query(object));
    }

    /** Sets an object's value. The value must not refer to the object, which would keep it alive. */
    @DontInline
    public void put(Object object, V value) {
        values.put(key(object), value);
    }

    /** Sets an object's value unless it has one, and returns the value that the object has afterwards. */
    public V putIfAbsent(Object object, V value) {
        V known = get(object);
        known = known != null ? known : values.putIfAbsent(key(object), value);
        return known != null ? known : value;
    }

    /** Returns the objects that still live, with their values. */
    public List<Map.Entry<Object, V>> entries() {
        List<Map.Entry<Object, V>> living = new ArrayList<>();
        for (Map.Entry<Object, V> entry : values.entrySet()) {
            Object object = ((Key) entry.getKey()).get();
            if (object != null) {
                living.add(new AbstractMap.SimpleEntry<>(object, entry.getValue()));
            }
        }
        return living;
    }

    /** Drops the entries of collected objects, and returns a new key for an object. */
    private Key key(Object object) {
        for (Reference<?> gone = collected.poll(); gone != null; gone = collected.poll()) {
            values.remove(gone);
        }
        return new Key(object, collected);
    }

    /** A stored key, which holds its object weakly and compares by identity. */
    private static final class Key extends WeakReference<Object> {
        private final int hash;

        Key(Object object, ReferenceQueue<Object> queue) {
            super(object, queue);
            hash = System.identityHashCode(object);
        }

        @Override
        public int hashCode() {
            return hash;
        }

        @Override
        public boolean equals(Object other) {
            Object object = get();
            return other == this || object != null && other instanceof Key && ((Key) other).get() == object;
        }
    }

    /** A key for look-ups, which is cheaper to make than a weak reference. */
    private static final class Query {
        private final Object object;

        Query(Object object) {
            this.object = object;
        }

        @Override
        public int hashCode() {
            return System.identityHashCode(object);
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Key && ((Key) other).get() == object;
        }
    }
}
