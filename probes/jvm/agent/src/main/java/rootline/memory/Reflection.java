package rootline.memory;

import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.security.PrivilegedAction;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Reads fields and calls methods by name, on classes that the agent cannot be compiled against. */
public final class Reflection {
    private static final ClassValue<Map<String, FieldSlot>> FIELDS = new ClassValue<Map<String, FieldSlot>>() {
        @Override
        protected Map<String, FieldSlot> computeValue(Class<?> type) {
            Map<String, FieldSlot> slots = new HashMap<>();
            if (type.getSuperclass() != null) {
                slots.putAll(get(type.getSuperclass()));
            }
            for (Field field : fieldsOf(type)) {
                if (!Modifier.isStatic(field.getModifiers())) {
                    slots.put(field.getName(), new FieldSlot(field));
                }
            }
            return slots;
        }
    };

    private static final ClassValue<Set<String>> SUPERTYPES = new ClassValue<Set<String>>() {
        @Override
        protected Set<String> computeValue(Class<?> type) {
            Set<String> names = new HashSet<>();
            names.add(type.getName());
            if (type.getSuperclass() != null) {
                names.addAll(get(type.getSuperclass()));
            }
            for (Class<?> implemented : type.getInterfaces()) {
                names.addAll(get(implemented));
            }
            return names;
        }
    };

    private static final ClassValue<Map<String, Method>> METHODS = new ClassValue<Map<String, Method>>() {
        @Override
        protected Map<String, Method> computeValue(Class<?> type) {
            return new ConcurrentHashMap<>();
        }
    };

    private Reflection() {}

    /**
     * Returns a class's fields, or none if the type of one is absent. Such a class can run, but reflection fails on it.
     */
    private static Field[] fieldsOf(Class<?> type) {
        try {
            return declaredFields(type);
        } catch (LinkageError e) {
            return new Field[0];
        }
    }

    /** As {@link Class#getDeclaredFields}, whatever permissions the program has. */
    public static Field[] declaredFields(final Class<?> type) {
        return Privileged.run(new PrivilegedAction<Field[]>() {
            @Override
            public Field[] run() {
                return type.getDeclaredFields();
            }
        });
    }

    /**
     * Returns the offset and the type of a class's instance field, inherited or not, or null if there is no such field.
     */
    public static FieldSlot slot(Class<?> type, String name) {
        return FIELDS.get(type).get(name);
    }

    /** Follows fields by name. An integer comes as a Long, and null stands for a path that leads nowhere. */
    @DontInline
    public static Object field(Object from, String... path) {
        Object at = from;
        for (String name : path) {
            FieldSlot slot = at == null ? null : slot(at.getClass(), name);
            if (slot == null) {
                return null;
            }
            at = slot.read(at);
        }
        return at;
    }

    /** Returns the first of some fields that is there and not null: libraries rename theirs. */
    public static Object either(Object from, String... names) {
        for (String name : names) {
            Object found = field(from, name);
            if (found != null) {
                return found;
            }
        }
        return null;
    }

    /** As {@link #field}, with "" for anything but a text. */
    public static String text(Object from, String... path) {
        Object found = field(from, path);
        return found instanceof String ? (String) found : "";
    }

    /** As {@link #field}, with -1 for anything but an integer. */
    public static int integer(Object from, String... path) {
        Object found = field(from, path);
        return found instanceof Long || found instanceof Integer ? ((Number) found).intValue() : -1;
    }

    /** Does instanceof by a class's name. */
    public static boolean is(Object object, String type) {
        return object != null && isSubtype(object.getClass(), type);
    }

    /** Returns whether a class is, extends or implements the type with some name. */
    @DontInline
    public static boolean isSubtype(Class<?> type, String of) {
        return SUPERTYPES.get(type).contains(of);
    }

    /** Calls a library's public method, which is known by its name and its count of parameters. */
    @DontInline
    public static Object call(Object target, String name, Object... arguments) {
        if (target == null) {
            return null;
        }
        try {
            return method(target.getClass(), name, arguments.length).invoke(target, arguments);
        } catch (InvocationTargetException e) {
            throw new Refused(e.getCause());
        } catch (IllegalAccessException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Returns a class's public method by its name and its count of parameters, and throws if there is none. */
    public static Method method(Class<?> type, String name, int parameters) {
        Method known = METHODS.get(type).get(name);
        if (known == null || known.getParameterCount() != parameters) {
            known = declaration(type, name, parameters);
            if (known == null) {
                throw new IllegalStateException(type.getName() + " has no " + name);
            }
            METHODS.get(type).put(name, known);
        }
        return known;
    }

    /** Finds the most general public declaration of a method, since that is the one which a module exports. */
    private static Method declaration(Class<?> type, String name, int parameters) {
        if (type == null) {
            return null;
        }
        Method found = null;
        for (Class<?> implemented : type.getInterfaces()) {
            found = found == null ? declaration(implemented, name, parameters) : found;
        }
        found = found == null ? declaration(type.getSuperclass(), name, parameters) : found;
        if (found != null || !Modifier.isPublic(type.getModifiers())) {
            return found;
        }
        for (Method method : declaredMethods(type)) {
            if (method.getName().equals(name)
                    && method.getParameterCount() == parameters
                    && Modifier.isPublic(method.getModifiers())) {
                return method;
            }
        }
        return null;
    }

    private static Method[] declaredMethods(final Class<?> type) {
        return Privileged.run(new PrivilegedAction<Method[]>() {
            @Override
            public Method[] run() {
                return type.getDeclaredMethods();
            }
        });
    }

    /** Wraps what a library's method has thrown when {@link #call} called it. */
    public static final class Refused extends RuntimeException {
        private static final long serialVersionUID = 1;

        Refused(Throwable cause) {
            super(cause.getClass().getName(), cause, false, false);
        }
    }
}
