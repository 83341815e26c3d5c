package rootline.scope;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.management.ManagementFactory;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import rootline.calls.Probe;

/** Writes down how a JVM that runs tests was started, so that experiments can start it again. */
public final class Launch {
    /** The folder to write to, or null once the description has been written. */
    private static String folder;

    private Launch() {}

    /** Takes from the settings the folder that {@link #leave} will write to, if there is one. */
    public static synchronized void expect(Settings settings) {
        folder = settings.one("launches");
    }

    /**
     * Writes the file that describes how this JVM was started, once. It takes the first test's class and a class of the
     * runner's.
     */
    public static synchronized void leave(String testClass, Class<?> runner) {
        if (folder == null) {
            return;
        }
        try (OutputStream out = new FileOutputStream(
                new File(folder, new File("/proc/self").getCanonicalFile().getName()))) {
            describe(testClass, runner).write(out);
        } catch (IOException | URISyntaxException | RuntimeException | LinkageError e) {
            Probe.note(Probe.LIMIT, "noting how the tests were started failed: " + Probe.describe(e));
        } finally {
            folder = null;
        }
    }

    /** Returns this JVM's command, folder, options, class path, properties and environment. */
    private static Settings describe(String testClass, Class<?> runner) throws IOException, URISyntaxException {
        ClassLoader loader = Thread.currentThread().getContextClassLoader();
        Settings launch = new Settings()
                .add("path", System.getProperty("java.home") + "/bin/java")
                .add("folder", new File("/proc/self/cwd").getCanonicalPath())
                .add("runner", runner.getName().startsWith("org.junit.platform.") ? "platform" : "vintage");
        for (String option : ManagementFactory.getRuntimeMXBean().getInputArguments()) {
            launch.add("option", option);
        }
        if (asserts(testClass, loader)) {
            launch.add("option", "-ea");
        }
        for (String entry : classPath(loader, runner.getClassLoader())) {
            launch.add("classes", entry);
        }
        for (String name : System.getProperties().stringPropertyNames()) {
            launch.add("property", name + "=" + System.getProperty(name));
        }
        for (Map.Entry<String, String> variable : System.getenv().entrySet()) {
            launch.add("env", variable.getKey() + "=" + variable.getValue());
        }
        return launch;
    }

    /** Returns whether assertions are on for a test class. Surefire turns them on through the class loader. */
    private static boolean asserts(String testClass, ClassLoader loader) {
        try {
            return Class.forName(testClass, false, loader).desiredAssertionStatus();
        } catch (ClassNotFoundException e) {
            return false;
        }
    }

    /**
     * Returns the tests' class path. A build tool keeps the project's entries in one of several places, and adds the
     * parts of JUnit that the project lacks.
     */
    private static Set<String> classPath(ClassLoader tests, ClassLoader runner) throws IOException, URISyntaxException {
        Set<String> entries = new LinkedHashSet<>();
        for (String name : new String[] {"surefire.test.class.path", "java.class.path", "jdk.module.path"}) {
            Collections.addAll(entries, System.getProperty(name, "").split(":"));
        }
        for (URL url : tests instanceof URLClassLoader ? ((URLClassLoader) tests).getURLs() : new URL[0]) {
            entries.add(url.toURI().getPath());
        }
        for (ClassLoader loader : new ClassLoader[] {tests, runner}) {
            for (URL manifest : Collections.list(loader.getResources("META-INF/MANIFEST.MF"))) {
                String jar = manifest.getPath().split("!")[0];
                if (jar.startsWith("file:") && new File(jar).getName().startsWith("junit-")) {
                    entries.add(new URI(jar).getPath());
                }
            }
        }
        entries.remove("");
        return entries;
    }
}
