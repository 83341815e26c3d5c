package rootline.hooks;

import java.io.File;
import rootline.memory.Peek;
import rootline.wire.Format;
import rootline.wire.Records;

/** Tells the collector of each child process, which may end too soon to be seen from outside. */
final class Children extends Hook {
    void watch() {
        Points.add(this, "java/lang/", "ProcessImpl", "start");
    }

    @Override
    boolean before(Visit visit) {
        return true;
    }

    @Override
    void after(Visit visit, Object result, Throwable error) {
        if (result != null) {
            String[] command = (String[]) visit.arguments[0];
            String folder = new File(visit.arguments[2] == null ? "" : (String) visit.arguments[2]).getAbsolutePath();
            Records.send(Format.CHILD, Peek.integer(result, "pid"), folder, command[0], String.join("\0", command));
        }
    }
}
