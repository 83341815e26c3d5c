package rootline.values;

import java.util.HashMap;
import java.util.Map;

/** The shape of a JDK class that the agent knows how to read, with the private fields that it reads. */
final class JdkShape {
    private static final Map<String, JdkShape> ALL = new HashMap<>();

    static {
        add(Shape.BOX, "value", "java.lang.", "Boolean Byte Character Short Integer Long Float Double");
        add(Shape.BOX, "value", "java.util.concurrent.atomic.", "AtomicInteger AtomicLong AtomicBoolean");
        add(Shape.BUILDER, "value count", "java.lang.", "AbstractStringBuilder");
        add(Shape.ENUM, "name", "java.lang.", "Enum");
        add(Shape.CLASS, "", "java.lang.", "Class");
        add(Shape.ERROR, "", "java.lang.", "Throwable");
        add(Shape.BIG_DECIMAL, "intCompact scale intVal", "java.math.", "BigDecimal");
        add(Shape.BIG_INTEGER, "signum mag", "java.math.", "BigInteger");
        add(Shape.DATE, "fastTime cdate", "java.util.", "Date");
        add(Shape.TIME, "", "java.time.", "Instant LocalDate LocalTime LocalDateTime OffsetTime OffsetDateTime");
        add(Shape.TIME, "", "java.time.", "ZonedDateTime");
        add(Shape.SYMBOL, "", "java.time.", "Duration Period Year YearMonth MonthDay ZoneOffset ZoneRegion");
        add(
                Shape.SYMBOL,
                "",
                "java.util.",
                "UUID Currency Locale OptionalInt OptionalLong OptionalDouble regex.Pattern");
        add(Shape.SYMBOL, "", "", "java.net.URI java.io.File sun.nio.fs.UnixPath java.nio.charset.Charset");
        add(Shape.HOLDER, "value", "java.util.", "Optional concurrent.atomic.AtomicReference");
        add(Shape.ARRAY_LIST, "elementData size", "java.util.", "ArrayList");
        add(Shape.ARRAY_LIST, "elementData elementCount", "java.util.", "Vector");
        add(Shape.ARRAY_LIST, "queue size", "java.util.", "PriorityQueue");
        add(Shape.HASH_MAP, "table size", "java.util.", "HashMap");
        add(Shape.HASH_MAP, "table count", "java.util.", "Hashtable");
        add(Shape.LINKED_MAP, "head size", "java.util.", "LinkedHashMap");
        add(Shape.KEYS, "map", "java.util.", "HashSet concurrent.ConcurrentHashMap$KeySetView");
        add(Shape.KEYS, "m", "java.util.", "TreeSet TreeMap$KeySet Collections$SetFromMap");
        add(Shape.WRAPPER, "a", "java.util.", "Arrays$ArrayList");
        add(Shape.WRAPPER, "c", "java.util.Collections$", "UnmodifiableCollection SynchronizedCollection");
        add(Shape.WRAPPER, "m", "java.util.Collections$", "UnmodifiableMap SynchronizedMap");
        add(Shape.WRAPPER, "buf", "java.io.", "StringWriter");
        add(Shape.WRAPPER, "al", "java.util.concurrent.", "CopyOnWriteArraySet");
        // On JDK 8 Properties has no such field, and is read as a Hashtable.
        add(Shape.WRAPPER, "map", "java.util.", "Properties");
        add(Shape.COLLECTION, "", "java.util.", "LinkedList ArrayDeque RegularEnumSet JumboEnumSet");
        add(Shape.COLLECTION, "", "java.util.", "HashMap$KeySet HashMap$Values HashMap$EntrySet ArrayList$SubList");
        add(Shape.COLLECTION, "", "java.util.LinkedHashMap$", "LinkedKeySet LinkedValues LinkedEntrySet");
        add(Shape.COLLECTION, "", "java.util.Collections$", "EmptyList EmptySet SingletonList SingletonSet");
        add(Shape.COLLECTION, "", "java.util.ImmutableCollections$", "List12 ListN SubList Set12 SetN");
        add(Shape.COLLECTION, "", "java.util.concurrent.", "CopyOnWriteArrayList");
        add(
                Shape.MAP,
                "",
                "java.util.",
                "TreeMap EnumMap IdentityHashMap Collections$EmptyMap Collections$SingletonMap");
        add(Shape.MAP, "", "java.util.", "ImmutableCollections$Map1 ImmutableCollections$MapN");
        add(Shape.MAP, "", "java.util.concurrent.", "ConcurrentHashMap ConcurrentSkipListMap");
        add(Shape.RECORD, "key value", "java.util.", "HashMap$Node TreeMap$Entry KeyValueHolder");
        add(Shape.RECORD, "key value", "java.util.AbstractMap$", "SimpleEntry SimpleImmutableEntry");
    }

    final Shape shape;
    /** The fields that the shape reads, in the order in which it takes them. */
    final String[] fields;

    private JdkShape(Shape shape, String[] fields) {
        this.shape = shape;
        this.fields = fields;
    }

    /** Registers a shape and its fields for some classes with a common prefix. Both lists are separated by spaces. */
    private static void add(Shape shape, String fields, String prefix, String names) {
        JdkShape known = new JdkShape(shape, fields.isEmpty() ? new String[0] : fields.split(" "));
        for (String name : names.split(" ")) {
            ALL.put(prefix + name, known);
        }
    }

    /** Returns the shape of exactly this class, or null if it has none. */
    static JdkShape of(Class<?> type) {
        return ALL.get(type.getName());
    }

    /** Returns whether reading the shape calls methods, which a subclass in the program might override. */
    boolean callsMethods() {
        return shape == Shape.COLLECTION || shape == Shape.MAP || shape == Shape.SYMBOL;
    }
}
