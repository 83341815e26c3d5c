package rootline.memory;

import java.lang.reflect.Field;
import org.objectweb.asm.Type;

/** The offset and the type of an instance field. */
public final class FieldSlot {
    public final long offset;
    /** The first letter of the field's descriptor, with L for arrays too. */
    public final char sort;

    public FieldSlot(Field field) {
        offset = Raw.objectFieldOffset(field);
        sort = field.getType().isPrimitive()
                ? Type.getDescriptor(field.getType()).charAt(0)
                : 'L';
    }

    /** Returns the bytes that a primitive of some sort takes. */
    public static int width(char sort) {
        if (sort == 'J' || sort == 'D') {
            return Long.BYTES;
        }
        return sort == 'I' || sort == 'F' ? Integer.BYTES : sort == 'S' || sort == 'C' ? Short.BYTES : 1;
    }

    /** Reads a primitive of some sort, widened as {@link #box} takes it. */
    public static long bits(char sort, Object base, long offset) {
        switch (sort) {
            case 'I':
            case 'F':
                return Raw.getInt(base, offset);
            case 'J':
            case 'D':
                return Raw.getLong(base, offset);
            case 'Z':
                return Raw.getBoolean(base, offset) ? 1 : 0;
            case 'B':
                return Raw.getByte(base, offset);
            case 'C':
                return Raw.getChar(base, offset);
            default:
                return Raw.getShort(base, offset);
        }
    }

    private static Object box(char sort, long bits) {
        switch (sort) {
            case 'Z':
                return bits != 0;
            case 'F':
                return Float.intBitsToFloat((int) bits);
            case 'D':
                return Double.longBitsToDouble(bits);
            default:
                return bits;
        }
    }

    /** Returns the field's value in an object. A primitive is boxed, and any integer or character comes as a Long. */
    public Object read(Object base) {
        return sort == 'L' ? Raw.getReference(base, offset) : box(sort, bits(sort, base, offset));
    }
}
