package rootline.values;

import java.lang.ref.WeakReference;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import org.objectweb.asm.Type;
import rootline.memory.FieldSlot;
import rootline.memory.Modules;
import rootline.memory.Raw;
import rootline.memory.Reflection;
import rootline.wire.Format;

/**
 * Describes how to read the objects of one class: their shape, and the offsets of their fields. The class is held
 * weakly, so it can be unloaded.
 */
public final class Layout extends WeakReference<Class<?>> {
    /** Stands for an argument that was not kept. */
    public static final Object ABANDONED = new Abandoned();

    /**
     * Objects of these types are shown only by their type. Their fields say nothing about the program, and what passes
     * through them is recorded as effects.
     */
    private static final String[] OPAQUE_TYPES = ("java.sql.Wrapper org.slf4j.Logger org.apache.logging.log4j.Logger"
                    + " javax.servlet.ServletRequest javax.servlet.ServletResponse javax.servlet.FilterChain"
                    + " jakarta.servlet.ServletRequest jakarta.servlet.ServletResponse jakarta.servlet.FilterChain")
            .split(" ");

    private static final AtomicLong COUNT = new AtomicLong();
    private static final ClassValue<Layout> ALL = new ClassValue<Layout>() {
        @Override
        protected Layout computeValue(Class<?> type) {
            return new Layout(type);
        }
    };

    /** Represents the class in a fingerprint. */
    final long id = COUNT.incrementAndGet() * 0xD6E8FEB86659FD93L;

    final String name;
    Shape shape = Shape.OPAQUE;
    /**
     * The type that a container is shown with, which is empty for the JDK's lists and maps. For an unreadable class it
     * is the reason.
     */
    String label = "";

    /** True if an object of the class, or something that its fields lead to, may change. */
    boolean isMutable;

    // These describe the fields. For an array they describe the first item.
    String[] names = {};
    long[] offsets = {};
    char[] sorts = {};
    int omitted;
    /** Pairs of an offset and a mask, for the words that hold primitive fields. Each word is read at once. */
    long[] words = {};

    long[] references = {};
    /** The approximate size of the fields when encoded, without the values that they refer to. */
    int size;

    /** For each reference field, the layout of the object that it held last. Races between threads are harmless. */
    Layout[] layoutCache = {};

    /** The class of {@link #ABANDONED}, whose layout says that the value was not kept. */
    private static final class Abandoned {}

    private Layout(Class<?> type) {
        super(type);
        name = Names.simple(type);
        try {
            describe(type);
            isMutable = Mutability.of(type, shape);
        } catch (LinkageError e) {
            shape = Shape.UNREADABLE;
            label = name + " has a field of a class that cannot be loaded";
        } catch (SecurityException e) {
            shape = Shape.UNREADABLE;
            label = "the security manager forbids reading " + name;
        }
    }

    static Layout of(Object object) {
        return ALL.get(object.getClass());
    }

    /** Returns an object's layout, first trying the one that was last stored at a place in a cache. */
    static Layout of(Object object, Layout[] layoutCache, int place) {
        Layout layout = layoutCache[place];
        if (layout == null || layout.get() != object.getClass()) {
            layout = of(object);
            layoutCache[place] = layout;
        }
        return layout;
    }

    /** Chooses a class's shape, and finds the fields that the shape reads. */
    private void describe(Class<?> type) {
        if (type == Abandoned.class) {
            shape = Shape.UNREADABLE;
            label = "not kept, as the call was over the budget";
        } else if (type.isArray()) {
            shape = type.getComponentType().isPrimitive() ? Shape.PRIMITIVES : Shape.OBJECTS;
            offsets = new long[] {Raw.arrayBaseOffset(type)};
            sorts = new char[] {Type.getDescriptor(type).charAt(1)};
        } else if (type.isSynthetic() && type.getName().contains("$$Lambda")) {
            shape = Shape.LAMBDA;
        } else if (!Proxy.isProxyClass(type)
                && !Names.isGenerated(type.getName())
                && !isOpaqueType(type)
                && !adoptJdkShape(type)) {
            useOwnFields(type);
        }
    }

    private static boolean isOpaqueType(Class<?> type) {
        for (String name : OPAQUE_TYPES) {
            if (Reflection.isSubtype(type, name)) {
                return true;
            }
        }
        return false;
    }

    /**
     * Adopts the shape of the nearest JDK superclass that has one. Returns false if the class is to be read by its own
     * fields.
     */
    private boolean adoptJdkShape(Class<?> type) {
        boolean jdk = Modules.isJdk(type.getClassLoader());
        for (Class<?> level = type; level != null; level = level.getSuperclass()) {
            JdkShape known = JdkShape.of(level);
            if (known != null && (jdk || !known.callsMethods()) && useShapeFields(level, known.fields)) {
                shape = known.shape;
                label = !jdk ? name : Set.class.isAssignableFrom(type) ? "set" : "";
                if (shape == Shape.TIME || shape == Shape.SYMBOL || shape == Shape.ERROR && !jdk) {
                    useDeclaredFields(type, jdk);
                }
                return true;
            }
        }
        return jdk;
    }

    /** Looks up the fields that a shape reads. Returns false if this JDK lacks one. */
    private boolean useShapeFields(Class<?> type, String[] fields) {
        List<FieldSlot> slots = new ArrayList<>();
        for (String field : fields) {
            slots.add(Reflection.slot(type, field));
        }
        if (slots.contains(null)) {
            return false;
        }
        setFields(fields, slots);
        return true;
    }

    private void useOwnFields(Class<?> type) {
        shape = type.getSuperclass().getName().equals("java.lang.Record") ? Shape.RECORD : Shape.PLAIN;
        useDeclaredFields(type, false);
    }

    /**
     * Takes as the fields to read those of a class and its superclasses, for as long as they are all inside the JDK or
     * all outside it.
     */
    private void useDeclaredFields(Class<?> type, boolean jdk) {
        List<String> found = new ArrayList<>();
        List<FieldSlot> slots = new ArrayList<>();
        for (Class<?> level = type;
                level != null && Modules.isJdk(level.getClassLoader()) == jdk;
                level = level.getSuperclass()) {
            for (Field field : Reflection.declaredFields(level)) {
                // A local class holds what it captured under such a name. Others with a dollar sign are a tool's.
                String fieldName =
                        field.getName().startsWith("val$") ? field.getName().substring(4) : field.getName();
                if (Modifier.isStatic(field.getModifiers()) || fieldName.contains("$") || found.contains(fieldName)) {
                    continue;
                }
                if (found.size() < Format.OBJECT_FIELDS) {
                    found.add(fieldName);
                    slots.add(new FieldSlot(field));
                } else {
                    omitted++;
                }
            }
        }
        setFields(found.toArray(new String[0]), slots);
    }

    /** Stores the fields' names, offsets and sorts, and the tables by which they are fingerprinted. */
    private void setFields(String[] fields, List<FieldSlot> slots) {
        names = fields;
        offsets = new long[fields.length];
        sorts = new char[fields.length];
        for (int i = 0; i < fields.length; i++) {
            offsets[i] = slots.get(i).offset;
            sorts[i] = slots.get(i).sort;
            size += fields[i].length() + Long.BYTES;
            if (sorts[i] == 'L') {
                references = Arrays.copyOf(references, references.length + 1);
                references[references.length - 1] = offsets[i];
            } else {
                addToWordMask(offsets[i], FieldSlot.width(sorts[i]));
            }
        }
        layoutCache = new Layout[references.length];
    }

    /**
     * Adds a primitive field to the mask of its word. An object's size is a whole number of words, so the word lies
     * within the object.
     */
    private void addToWordMask(long offset, int width) {
        long word = offset & -Long.BYTES;
        int at = 0;
        while (at < words.length && words[at] != word) {
            at += 2;
        }
        words = at < words.length ? words : Arrays.copyOf(words, at + 2);
        words[at] = word;
        words[at + 1] |= -1L >>> (Long.SIZE - Byte.SIZE * width) << Byte.SIZE * (offset - word);
    }

    /** Reads an object's reference field, by the field's index in this layout. */
    Object reference(Object object, int field) {
        return Raw.getReference(object, offsets[field]);
    }

    /** Reads the bits of an object's primitive field, by the field's index in this layout. */
    long bits(Object object, int field) {
        return FieldSlot.bits(sorts[field], object, offsets[field]);
    }
}
