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
import rootline.memory.Modules;
import rootline.memory.Peek;
import rootline.memory.Raw;
import rootline.memory.Slot;
import rootline.wire.Format;

/** Where the objects of one class have what is shown of them. It lets the class be unloaded. */
public final class Layout extends WeakReference<Class<?>> {
    /** Stands for an argument that was not kept. */
    public static final Object ABANDONED = new Abandoned();

    /** The fields of these say nothing of the program, and what passes through them is recorded as effects. */
    private static final String[] PLUMBING = ("java.sql.Wrapper org.slf4j.Logger org.apache.logging.log4j.Logger"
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

    /** Stands for the class in a print. */
    final long id = COUNT.incrementAndGet() * 0xD6E8FEB86659FD93L;

    final String name;
    Shape shape = Shape.OPAQUE;
    /** The type that a container is shown with: none for the JDK's lists and maps. Or why it is unreadable. */
    String label = "";

    /** True if an object of the class, or something that its fields lead to, may change. */
    boolean isMutable;

    // These describe its fields. Of an array of primitives, they have the first item.
    String[] names = {};
    long[] offsets = {};
    char[] sorts = {};
    int omitted;
    /** Pairs of an offset and a mask: the words that hold its primitive fields, which are read together. */
    long[] words = {};

    long[] references = {};
    /** About how many bytes the fields take, but for what the references lead to. */
    int size;

    /** For each of the references, the layout of what it held last. Threads may race on it. */
    Layout[] guesses = {};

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

    /** The same, but faster if it is the one in some place among guesses. */
    static Layout of(Object object, Layout[] guesses, int place) {
        Layout layout = guesses[place];
        if (layout == null || layout.get() != object.getClass()) {
            layout = of(object);
            guesses[place] = layout;
        }
        return layout;
    }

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
                && !isPlumbing(type)
                && !inherit(type)) {
            ownFields(type);
        }
    }

    private static boolean isPlumbing(Class<?> type) {
        for (String name : PLUMBING) {
            if (Peek.isSubtype(type, name)) {
                return true;
            }
        }
        return false;
    }

    /** Takes the shape of the nearest class of the JDK that has one. */
    private boolean inherit(Class<?> type) {
        boolean jdk = Modules.isJdk(type.getClassLoader());
        for (Class<?> level = type; level != null; level = level.getSuperclass()) {
            Known known = Known.of(level);
            if (known != null && (jdk || !known.callsMethods()) && take(level, known.fields)) {
                shape = known.shape;
                label = !jdk ? name : Set.class.isAssignableFrom(type) ? "set" : "";
                if (shape == Shape.TIME || shape == Shape.SYMBOL || shape == Shape.ERROR && !jdk) {
                    allFields(type, jdk);
                }
                return true;
            }
        }
        return jdk;
    }

    private boolean take(Class<?> type, String[] fields) {
        List<Slot> slots = new ArrayList<>();
        for (String field : fields) {
            slots.add(Peek.slot(type, field));
        }
        if (slots.contains(null)) {
            return false;
        }
        set(fields, slots);
        return true;
    }

    private void ownFields(Class<?> type) {
        shape = type.getSuperclass().getName().equals("java.lang.Record") ? Shape.RECORD : Shape.PLAIN;
        allFields(type, false);
    }

    private void allFields(Class<?> type, boolean jdk) {
        List<String> found = new ArrayList<>();
        List<Slot> slots = new ArrayList<>();
        for (Class<?> level = type;
                level != null && Modules.isJdk(level.getClassLoader()) == jdk;
                level = level.getSuperclass()) {
            for (Field field : Peek.declaredFields(level)) {
                // A local class holds what it captured under such a name. Others with a dollar sign are a tool's.
                String fieldName =
                        field.getName().startsWith("val$") ? field.getName().substring(4) : field.getName();
                if (Modifier.isStatic(field.getModifiers()) || fieldName.contains("$") || found.contains(fieldName)) {
                    continue;
                }
                if (found.size() < Format.OBJECT_FIELDS) {
                    found.add(fieldName);
                    slots.add(new Slot(field));
                } else {
                    omitted++;
                }
            }
        }
        set(found.toArray(new String[0]), slots);
    }

    private void set(String[] fields, List<Slot> slots) {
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
                cover(offsets[i], Slot.width(sorts[i]));
            }
        }
        guesses = new Layout[references.length];
    }

    /** An object's size is a whole number of words, so each such word lies within it. */
    private void cover(long offset, int width) {
        long word = offset & -Long.BYTES;
        int at = 0;
        while (at < words.length && words[at] != word) {
            at += 2;
        }
        words = at < words.length ? words : Arrays.copyOf(words, at + 2);
        words[at] = word;
        words[at + 1] |= -1L >>> (Long.SIZE - Byte.SIZE * width) << Byte.SIZE * (offset - word);
    }

    Object reference(Object object, int field) {
        return Raw.getReference(object, offsets[field]);
    }

    long bits(Object object, int field) {
        return Slot.bits(sorts[field], object, offsets[field]);
    }
}
