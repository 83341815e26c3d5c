package rootline.wire;

import java.io.ByteArrayOutputStream;
import java.io.File;
import rootline.memory.Raw;

/**
 * The attach mailbox: a page of memory through which a collector asks the process to start or stop recording.
 * probes/jvm/c/native.c has the native methods.
 */
public final class AttachMailbox {
    private AttachMailbox() {}

    /**
     * Loads the native library if need be, and puts a collector's folder in the mailbox, as a pending request or not.
     */
    public static void open(String library, String folder, boolean isPending) {
        Region.load(library);
        open(Region.nativeText(folder), isPending ? 1 : 0);
    }

    public static boolean hasRequest() {
        return pending() != 0;
    }

    /** Returns whether the collector whose request was taken last has died. */
    public static boolean hasCollectorDied() {
        return collectorDied() != 0;
    }

    /** Clears the pending request. Returns the folder of a collector that wants the process recorded, or null. */
    public static File takeRequest() {
        long address = folder();
        if (address == 0) {
            return null;
        }
        ByteArrayOutputStream name = new ByteArrayOutputStream();
        for (; Raw.getByte(null, address) != 0; address++) {
            name.write(Raw.getByte(null, address));
        }
        return new File(new String(name.toByteArray(), Region.PATHS));
    }

    /** Tells collectors that a thread polls the mailbox. */
    public static native long announcePolling();

    private static native long open(long folder, long isPending);

    /** Returns a number other than 0 if a request is waiting. */
    private static native long pending();

    private static native long collectorDied();

    /** Takes the request, and returns the address of its folder's path, or 0. */
    private static native long folder();
}
