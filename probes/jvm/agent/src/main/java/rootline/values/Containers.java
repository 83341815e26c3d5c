package rootline.values;

import java.lang.reflect.Array;
import java.util.Collection;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;
import rootline.memory.FieldSlot;
import rootline.memory.Raw;
import rootline.memory.Reflection;
import rootline.wire.Format;

/** Reads the first items of arrays, collections and maps. Another thread may be changing them. */
final class Containers {
    /** A map that was once large may have few entries in a long table. */
    private static final int MAX_BUCKETS = 1024;

    private static final long[] NODE = fieldOffsets("java.util.HashMap$Node", "key", "value", "next");
    private static final long[] ENTRY = fieldOffsets("java.util.Hashtable$Entry", "key", "value", "next");
    private static final long[] LINK = fieldOffsets("java.util.LinkedHashMap$Entry", "key", "value", "after");

    private Containers() {}

    private static long[] fieldOffsets(String type, String... fields) {
        try {
            long[] offsets = new long[fields.length];
            for (int i = 0; i < fields.length; i++) {
                offsets[i] = Reflection.slot(Class.forName(type), fields[i]).offset;
            }
            return offsets;
        } catch (ClassNotFoundException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Reads the first items of an array of primitives. */
    static void primitives(Walker to, Object array, Layout layout) {
        char sort = layout.sorts[0];
        int width = FieldSlot.width(sort);
        int length = Array.getLength(array);
        int shown = Math.min(length, to.maxItems);
        to.open(Format.KIND_LIST, layout.id, "");
        to.mix(array, layout.offsets[0], shown * width);
        to.bytesLeft -= shown * width;
        for (int i = 0; to.out != null && i < shown; i++) {
            to.writePrimitive(sort, FieldSlot.bits(sort, array, layout.offsets[0] + (long) i * width));
        }
        to.close(length - shown);
    }

    /** Reads the first items of an array of objects, of which the size says how many are in use. */
    static void objects(Walker to, Object[] array, int size, Layout layout, int depth) {
        to.open(Format.KIND_LIST, layout.id, layout.label);
        int shown = 0;
        for (; array != null && shown < Math.min(size, array.length) && to.takesItem(shown); shown++) {
            to.value(array[shown], depth);
        }
        to.close(size - shown);
    }

    /** Reads the first items of a JDK collection through its iterator. */
    static void collection(Walker to, Collection<?> items, Layout layout, int depth) {
        int size = items.size();
        to.open(Format.KIND_LIST, layout.id, layout.label);
        int shown = 0;
        for (Iterator<?> rest = items.iterator(); to.takesItem(shown) && rest.hasNext(); shown++) {
            to.value(rest.next(), depth);
        }
        to.close(Math.max(size - shown, 0));
    }

    /** Reads a map. If the layout of a set is given, only the keys are read, as that set's items. */
    static void map(Walker to, Object map, Layout layout, Layout set, int depth) {
        boolean keys = set != null;
        if (layout.shape != Shape.MAP && layout.shape != Shape.HASH_MAP && layout.shape != Shape.LINKED_MAP) {
            to.word(Format.KIND_OPAQUE, set.id, set.name);
            return;
        }
        to.open(keys ? Format.KIND_LIST : Format.KIND_MAP, (keys ? set : layout).id, (keys ? set : layout).label);
        int size = layout.shape == Shape.MAP ? ((Map<?, ?>) map).size() : (int) layout.bits(map, 1);
        int shown = 0;
        if (layout.shape == Shape.LINKED_MAP) {
            shown = readEntryChain(to, layout.reference(map, 0), LINK, 0, keys, depth);
        } else if (layout.shape == Shape.HASH_MAP) {
            Object[] table = (Object[]) layout.reference(map, 0);
            long[] offsets = map instanceof HashMap ? NODE : ENTRY;
            for (int i = 0;
                    table != null && i < Math.min(table.length, MAX_BUCKETS) && shown < size && to.takesItem(shown);
                    i++) {
                shown = readEntryChain(to, table[i], offsets, shown, keys, depth);
            }
        } else if (size > 0) {
            Iterator<? extends Map.Entry<?, ?>> rest =
                    ((Map<?, ?>) map).entrySet().iterator();
            for (; to.takesItem(shown) && rest.hasNext(); shown++) {
                Map.Entry<?, ?> entry = rest.next();
                readEntry(to, entry.getKey(), entry.getValue(), keys, depth);
            }
        }
        to.close(Math.max(size - shown, 0));
    }

    /** Reads a linked list of a map's entries, and returns how many entries have been shown in all. */
    private static int readEntryChain(Walker to, Object first, long[] offsets, int before, boolean keys, int depth) {
        int shown = before;
        for (Object node = first; node != null && to.takesItem(shown); node = Raw.getReference(node, offsets[2])) {
            readEntry(to, Raw.getReference(node, offsets[0]), Raw.getReference(node, offsets[1]), keys, depth);
            shown++;
        }
        return shown;
    }

    private static void readEntry(Walker to, Object key, Object value, boolean keys, int depth) {
        if (!keys) {
            to.tag(Format.TAG_KEY);
        }
        to.value(key, depth);
        if (!keys) {
            to.value(value, depth);
        }
    }
}
