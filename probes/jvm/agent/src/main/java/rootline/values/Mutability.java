package rootline.values;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.concurrent.atomic.AtomicReference;
import rootline.memory.Reflection;

/** Decides which classes' objects can change. Only those get an identity: equal immutable objects are interchangeable. */
final class Mutability {
    /** The prefixes of the names of the JDK's collections that can never change. */
    private static final String[] IMMUTABLE_COLLECTIONS = {
        "java.util.ImmutableCollections$", "java.util.Collections$Empty", "java.util.Collections$Singleton"
    };

    private Mutability() {}

    /** Returns whether the objects of a class, or what their fields lead to, can change. */
    static boolean of(Class<?> type, Shape shape) {
        switch (shape) {
            case UNREADABLE:
            case ENUM:
            case CLASS:
            case LAMBDA:
            case BIG_DECIMAL:
            case BIG_INTEGER:
            case TIME:
            case SYMBOL:
                return false;
            case BOX:
                // The others of this shape are the atomics.
                return !type.getName().startsWith("java.lang.");
            case HOLDER:
                return AtomicReference.class.isAssignableFrom(type);
            case PLAIN:
            case RECORD:
                return hasMutableField(type);
            default:
                return !isImmutableCollection(type);
        }
    }

    /**
     * Returns whether a class has an instance field that can change. A final field counts too, unless its type rules
     * out a change in the object that it refers to.
     */
    private static boolean hasMutableField(Class<?> type) {
        for (Class<?> level = type; level != null; level = level.getSuperclass()) {
            for (Field field : Reflection.declaredFields(level)) {
                int modifiers = field.getModifiers();
                if (!Modifier.isStatic(modifiers) && !(Modifier.isFinal(modifiers) && isValueType(field.getType()))) {
                    return true;
                }
            }
        }
        return false;
    }

    /** Returns whether a field's type guarantees a value that never changes. */
    private static boolean isValueType(Class<?> type) {
        if (type.isPrimitive() || type.isEnum() || type == String.class) {
            return true;
        }
        JdkShape known = JdkShape.of(type);
        return known != null && !known.shape.nests && !of(type, known.shape);
    }

    private static boolean isImmutableCollection(Class<?> type) {
        for (String prefix : IMMUTABLE_COLLECTIONS) {
            if (type.getName().startsWith(prefix)) {
                return true;
            }
        }
        return false;
    }
}
