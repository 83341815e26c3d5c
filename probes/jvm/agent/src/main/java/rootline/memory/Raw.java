package rootline.memory;

import java.lang.ref.Reference;
import java.lang.reflect.Field;

/**
 * Raw access to memory through the JDK's Unsafe, whose name differs between versions and which cannot be compiled
 * against. As this class loads, {@link RawBinder} gives each method a body that calls the method of the same name.
 */
public final class Raw {
    private Raw() {}

    public static native boolean getBoolean(Object base, long offset);

    public static native byte getByte(Object base, long offset);

    public static native char getChar(Object base, long offset);

    public static native short getShort(Object base, long offset);

    public static native int getInt(Object base, long offset);

    public static native long getLong(Object base, long offset);

    public static native Object getReference(Object base, long offset);

    public static native void putLong(Object base, long offset, long value);

    public static native void putLongRelease(Object base, long offset, long value);

    public static native void putIntRelease(Object base, long offset, int value);

    public static native void putByte(Object base, long offset, byte value);

    public static native boolean compareAndSetInt(Object base, long offset, int expected, int value);

    public static native long objectFieldOffset(Field field);

    public static native long arrayBaseOffset(Class<?> type);

    public static native long arrayIndexScale(Class<?> type);

    public static native long allocateMemory(long size);

    /** Calls Reference.refersTo, which exists only where {@link Modules#HAS_REFERS_TO} says so. */
    static native boolean refersTo(Reference<?> reference, Object object);
}
