package rootline.hooks;

import java.security.PrivilegedAction;
import rootline.memory.Privileged;

/** Runs a hook with the agent's permissions. A library's method that the hook calls still has only its own. */
final class PrivilegedHook {
    private PrivilegedHook() {}

    static boolean before(final Hook hook, final Invocation invocation) {
        return Privileged.run(new PrivilegedAction<Boolean>() {
            @Override
            public Boolean run() {
                return hook.before(invocation);
            }
        });
    }

    static void after(final Hook hook, final Invocation invocation, final Object result, final Throwable error) {
        Privileged.run(new PrivilegedAction<Void>() {
            @Override
            public Void run() {
                hook.after(invocation, result, error);
                return null;
            }
        });
    }
}
