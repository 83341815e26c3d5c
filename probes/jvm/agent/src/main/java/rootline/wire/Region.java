package rootline.wire;

import java.io.File;
import java.nio.charset.Charset;
import rootline.memory.Raw;

/** The memory that the process shares with the collector. probes/jvm/c/native.c has the native methods. */
final class Region {
    static final Charset PATHS = Charset.forName(System.getProperty("sun.jnu.encoding"));

    private static boolean loaded;

    private Region() {}

    /** Returns the region's address, or 0 if the collector cannot be reached. */
    static long open(String spool) {
        return open(spool == null ? 0 : nativeText(spool));
    }

    /** Copies a path to native memory that is never freed, and returns the copy's address. */
    static long nativeText(String path) {
        byte[] name = (path + "\0").getBytes(PATHS);
        long address = Raw.allocateMemory(name.length);
        for (int i = 0; i < name.length; i++) {
            Raw.putByte(null, address + i, name[i]);
        }
        return address;
    }

    private static native long open(long spool);

    /**
     * Loads the native library. From JDK 24 on System.load prints a warning, so BootLoader is used where it can, from
     * JDK 15 on.
     */
    static synchronized void load(String library) {
        if (loaded) {
            return;
        }
        try {
            Object libraries = Class.forName("jdk.internal.loader.BootLoader")
                    .getMethod("getNativeLibraries")
                    .invoke(null);
            libraries
                    .getClass()
                    .getMethod("loadLibrary", Class.class, File.class)
                    .invoke(libraries, Region.class, new File(library));
        } catch (ReflectiveOperationException e) {
            System.load(library);
        }
        loaded = true;
    }

    static native long next(long end, long time);

    static native long close();

    static native long resume();

    static native long batch();

    static native long position();

    static native long time();

    static native long parent();

    static native long nap(long nanoseconds);
}
