package rootline.wire;

import java.io.File;
import java.nio.charset.Charset;
import rootline.memory.Raw;

/** The memory that the process shares with the collector. probes/jvm/c/native.c has the native methods. */
final class Region {
    static final Charset PATHS = Charset.forName(System.getProperty("sun.jnu.encoding"));

    private static boolean loaded;

    private Region() {}

    /**
     * Maps the region and offers it to the collector, or uses a spool if one is given. Returns the region's address, or
     * 0 if the collector cannot be reached.
     */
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

    /**
     * Hands over the batch that ends at an address, given its last record's time. Returns the next batch's address, or
     * 0 during a gap.
     */
    static native long next(long end, long time);

    /** Closes the stream and gives up the region. Returns 0. */
    static native long close();

    /**
     * Ends a gap, and returns the address to write at. That is 0 if there is no room yet, and -1 if there never will
     * be.
     */
    static native long resume();

    /** Returns the address of the batch to fill, or 0 while nothing may be written. */
    static native long batch();

    /** Returns the offset in the stream at which the current batch begins. */
    static native long position();

    /** Returns the time that the next record's time is counted from. */
    static native long time();

    /** Returns the ID of the parent process. */
    static native long parent();

    /** Sleeps where the JVM's scheduler of virtual threads does not see it. */
    static native long nap(long nanoseconds);
}
