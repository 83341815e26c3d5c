package rootline.hooks;

import java.io.File;
import rootline.memory.Reflection;
import rootline.wire.Format;
import rootline.wire.Records;

/** Tells the collector of each child process, which may end too soon to be seen from outside. */
final class Children extends Hook {
    void watch() {
        HookPoints.add(this, "java/lang/", "ProcessImpl", "start");
    }

    @Override
    boolean before(Invocation invocation) {
        return true;
    }

    @Override
    void after(Invocation invocation, Object result, Throwable error) {
        if (result != null) {
            String[] command = (String[]) invocation.arguments[0];
            String folder =
                    new File(invocation.arguments[2] == null ? "" : (String) invocation.arguments[2]).getAbsolutePath();
            Records.send(
                    Format.CHILD, Reflection.integer(result, "pid"), folder, command[0], String.join("\0", command));
        }
    }
}
