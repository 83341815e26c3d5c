package rootline.values;

import java.util.Collection;
import java.util.concurrent.atomic.AtomicBoolean;
import rootline.memory.DontInline;
import rootline.memory.Raw;
import rootline.wire.Encoded;
import rootline.wire.Format;

/**
 * Traverses a value by reading memory. An object's own fields are read, but not the fields of the objects in them.
 * Containers and records are read within other objects too, down to the limit on depth.
 */
final class Walker extends Fingerprinter {
    private static final int CACHED_DEPTHS = 8;

    /** A flag that is set in the depth while the walker is inside an object's fields. */
    static final int WITHIN = 1 << 8;

    int maxItems;
    int maxText;
    int maxInnerText;

    /** For each depth, the layout of the last item there. */
    private final Layout[] layoutCache = new Layout[CACHED_DEPTHS];

    /** Returns whether a container may show one more item. */
    boolean takesItem(int shown) {
        return shown < maxItems && bytesLeft > 0;
    }

    /** Reads any object, or null, into the fingerprint and into the encoder if there is one. */
    void value(Object object, int depth) {
        value(object, depth, layoutCache, depth % CACHED_DEPTHS);
    }

    /** Reads any object, or null, and looks for its layout first at one place in a cache. */
    void value(Object object, int depth, Layout[] layoutCache, int place) {
        if (object == null) {
            word(Format.KIND_NULL, 0, "null");
        } else if (object instanceof String) {
            text(Format.KIND_STRING, (String) object, maxTextAt(depth));
        } else {
            readByShape(object, Layout.of(object, layoutCache, place), depth);
        }
    }

    @DontInline
    private void readByShape(Object object, Layout layout, int depth) {
        if (object instanceof char[]) {
            characters((char[]) object, ((char[]) object).length, maxTextAt(depth));
            return;
        }
        if (object instanceof Encoded) {
            bytesLeft -= ((Encoded) object).appendTo(out);
            return;
        }
        Shape shape = layout.shape;
        if (shape == Shape.OPAQUE || shape == Shape.PLAIN && depth >= WITHIN) {
            word(Format.KIND_OPAQUE, layout.id, layout.name);
        } else if (shape == Shape.PRIMITIVES) {
            readPrimitiveArray(object, layout, depth);
        } else if (shape.nests && depth % WITHIN >= Format.CONTAINER_DEPTH) {
            word(Format.KIND_OPAQUE, layout.id, layout.name);
        } else if (shape == Shape.PLAIN || shape == Shape.RECORD) {
            fields(object, layout, depth + 1 | WITHIN);
        } else if (shape.nests) {
            readContainer(object, layout, depth + 1);
        } else {
            readScalar(object, layout, depth);
        }
    }

    private int maxTextAt(int depth) {
        return depth == 0 ? maxText : maxInnerText;
    }

    /** Reads an object's fields. The fingerprint takes its primitive fields a word at a time. */
    void fields(Object object, Layout layout, int depth) {
        open(Format.KIND_RECORD, layout.id, layout.name);
        bytesLeft -= layout.size;
        long[] words = layout.words;
        long sum = 0;
        for (int i = 0; i < words.length; i += 2) {
            sum = add(sum, Raw.getLong(object, words[i]) & words[i + 1]);
        }
        mix(sum);
        if (out != null) {
            writeFields(object, layout, depth);
        } else {
            long[] references = layout.references;
            for (int i = 0; i < references.length; i++) {
                readFieldOrElide(Raw.getReference(object, references[i]), depth, layout.layoutCache, i);
            }
        }
        close(layout.omitted);
    }

    @DontInline
    private void writeFields(Object object, Layout layout, int depth) {
        for (int i = 0; i < layout.sorts.length; i++) {
            out.named(Format.TAG_NAME, layout.names[i]);
            if (layout.sorts[i] == 'L') {
                readFieldOrElide(layout.reference(object, i), depth, layoutCache, 0);
            } else {
                writePrimitive(layout.sorts[i], layout.bits(object, i));
            }
        }
    }

    private void readFieldOrElide(Object object, int depth, Layout[] layoutCache, int place) {
        if (bytesLeft > 0 || object == null) {
            value(object, depth, layoutCache, place);
        } else {
            word(Format.KIND_ELIDED, 0, "");
        }
    }

    private void readPrimitiveArray(Object array, Layout layout, int depth) {
        if (array instanceof byte[]) {
            bytes((byte[]) array, maxTextAt(depth));
        } else {
            Containers.primitives(this, array, layout);
        }
    }

    @DontInline
    private void readContainer(Object object, Layout layout, int depth) {
        switch (layout.shape) {
            case OBJECTS:
                Containers.objects(this, (Object[]) object, ((Object[]) object).length, layout, depth);
                break;
            case ARRAY_LIST:
                Containers.objects(
                        this, (Object[]) layout.reference(object, 0), (int) layout.bits(object, 1), layout, depth);
                break;
            case COLLECTION:
                Containers.collection(this, (Collection<?>) object, layout, depth);
                break;
            case KEYS:
                Object map = layout.reference(object, 0);
                if (map == null) {
                    value(null, depth);
                } else {
                    Containers.map(this, map, Layout.of(map), layout, depth);
                }
                break;
            case WRAPPER:
                // Wrappers may be nested without end, so each takes some room.
                bytesLeft -= Long.BYTES;
                value(layout.reference(object, 0), bytesLeft > 0 ? depth - 1 : Format.CONTAINER_DEPTH);
                break;
            case HOLDER:
                open(Format.KIND_LIST, layout.id, layout.name);
                Object held = layout.reference(object, 0);
                if (held != null) {
                    value(held, depth);
                }
                close(0);
                break;
            default:
                Containers.map(this, object, layout, null, depth);
        }
    }

    @DontInline
    private void readScalar(Object object, Layout layout, int depth) {
        switch (layout.shape) {
            case BOX:
                primitive(object instanceof AtomicBoolean ? 'Z' : layout.sorts[0], layout.bits(object, 0));
                break;
            case BUILDER:
                Scalars.builder(this, object, layout, maxTextAt(depth));
                break;
            case ENUM:
                Enum<?> constant = (Enum<?>) object;
                mix(constant.ordinal());
                word(
                        Format.KIND_SYMBOL,
                        layout.id,
                        out == null ? null : Names.simple(constant.getDeclaringClass()) + "." + constant.name());
                break;
            case CLASS:
                text(Format.KIND_SYMBOL, ((Class<?>) object).getName(), maxText);
                break;
            case LAMBDA:
                word(Format.KIND_OPAQUE, 0, "lambda");
                break;
            case ERROR:
                readErrorSummary((Throwable) object, layout);
                break;
            case BIG_DECIMAL:
                Scalars.decimal(this, object, layout);
                break;
            case BIG_INTEGER:
                Scalars.integer(this, object, 0);
                break;
            case DATE:
                Scalars.date(this, object, layout);
                break;
            case TIME:
                Scalars.time(this, object, layout);
                break;
            case SYMBOL:
                Scalars.symbol(this, object);
                break;
            default:
                word(Format.KIND_UNREADABLE, layout.id, layout.label);
        }
    }

    private void readErrorSummary(Throwable error, Layout layout) {
        mix(layout.id);
        if (out != null) {
            out.named(Format.TAG_THROWN, error.getClass().getName());
        }
        text(Format.KIND_STRING, Errors.detail(error), maxText);
        close(0);
    }
}
