package rootline.rerun;

import java.io.File;
import java.io.IOException;
import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;
import rootline.scope.Settings;

/** Runs some tests again without their build tool. Its argument is a file with the plan. */
public final class Driver {
    /** Is set if the JVM is to try many mutations, and null if it runs the tests once. */
    public static Instrumentation jvm;

    private Driver() {}

    public static void main(String[] arguments) {
        int code = 0;
        try {
            run(Settings.from(new File(arguments[0])));
        } catch (IOException
                | ReflectiveOperationException
                | UnmodifiableClassException
                | RuntimeException
                | LinkageError e) {
            e.printStackTrace();
            code = 1;
        }
        // Threads that the tests have started may never end, and may block a shutdown hook.
        Runtime.getRuntime().halt(code);
    }

    /** Restores the original JVM's properties, and then runs the plan's tests once or serves mutations. */
    private static void run(Settings plan)
            throws IOException, ReflectiveOperationException, UnmodifiableClassException {
        // These are the properties that a build tool had set in the original JVM.
        for (String property : plan.all("property")) {
            String[] parts = property.split("=", 2);
            if (!parts[0].isEmpty() && System.getProperty(parts[0]) == null) {
                System.setProperty(parts[0], parts[1]);
            }
        }
        JUnit junit = new JUnit("platform".equals(plan.one("runner")));
        if (jvm == null) {
            junit.run(plan.all("test"));
        } else {
            new MutationServer(junit, plan.one("test"), jvm).serve();
        }
    }
}
