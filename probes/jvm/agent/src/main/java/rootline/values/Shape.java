package rootline.values;

/** How the objects of a class are read. Only methods of the JDK that cannot reach the program's code are called. */
enum Shape {
    /** Only the object's type is shown. */
    OPAQUE(false),
    UNREADABLE(false),
    /** An object with fields. */
    PLAIN(true),
    /** A record or a map's entry, whose fields are read within another object too. */
    RECORD(true),
    /** The JDK's box of a primitive, or one of its atomics. */
    BOX(false),
    BUILDER(false),
    ENUM(false),
    CLASS(false),
    LAMBDA(false),
    ERROR(false),
    BIG_DECIMAL(false),
    BIG_INTEGER(false),
    DATE(false),
    /** An immutable class of the JDK whose toString gives ISO 8601. */
    TIME(false),
    /** Any other immutable class of the JDK that is shown by its toString. */
    SYMBOL(false),
    /** An Optional or an AtomicReference. */
    HOLDER(true),
    PRIMITIVES(false),
    OBJECTS(true),
    /** A list with an array and a size. */
    ARRAY_LIST(true),
    HASH_MAP(true),
    LINKED_MAP(true),
    /** A set that is the keys of a map. */
    KEYS(true),
    /** A view of another collection, which may be the program's own. */
    WRAPPER(true),
    /** A collection of the JDK whose iterator takes no lock and reads nothing else. */
    COLLECTION(true),
    /** A map of the JDK whose iterator takes no lock and reads nothing else. */
    MAP(true);

    /** True if such an object holds other values. */
    final boolean nests;

    Shape(boolean nests) {
        this.nests = nests;
    }
}
