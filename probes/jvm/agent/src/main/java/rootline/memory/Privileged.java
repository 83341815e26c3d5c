package rootline.memory;

import java.security.AccessController;
import java.security.PrivilegedAction;

/**
 * Gives the agent its own permissions under a security manager. The agent is on the boot class path, so it has all of
 * them, but it mostly runs on top of the program's frames, which a permission check would also count.
 */
public final class Privileged {
    private Privileged() {}

    /** Returns whether a security manager is installed. */
    public static boolean isNeeded() {
        return System.getSecurityManager() != null;
    }

    public static <T> T run(PrivilegedAction<T> action) {
        return isNeeded() ? AccessController.doPrivileged(action) : action.run();
    }
}
