package rootline.scope;

import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Enumeration;
import java.util.List;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.jar.Manifest;

/** What this JVM was started to run. */
public final class Program {
    private static final String[] TEST_RUNNERS = {
        "org.apache.maven.surefire.",
        "worker.org.gradle.",
        "org.junit.",
        "org.testng.",
        "com.intellij.",
        "org.eclipse.jdt.",
        "rootline.rerun."
    };
    private static final String[] GRADLE_CLIENTS = {"org.gradle.launcher.GradleMain", "org.gradle.wrapper."};
    private static final String[] DAEMONS = {"org.gradle.", "org.jetbrains.kotlin.daemon.", "org.mvndaemon."};
    private static final String[] TOOLS = {
        "org.codehaus.plexus.", "org.apache.maven.wrapper.", "jdk.", "com.sun.tools.", "sun.tools."
    };

    /** The program's name in the recording. */
    public final String name;
    /** The main class. For a Spring Boot jar it is the application's, and not the launcher. */
    public String mainClass;
    /** The jar that was run with -jar, or null. */
    File jar;

    /** True if the jar has the program's own classes apart from its libraries. */
    boolean nested;

    private final List<String> modules = new ArrayList<>();

    /** True if the user's command names this program, and false if something else starts it. */
    final boolean named;
    /** The source file that the launcher compiles and runs, or null. */
    String script;

    /** Takes the command as the user typed it, or null if the user gave this very JVM the agent. */
    public Program(String typed) {
        String command = System.getProperty("sun.java.command", "java");
        String path = System.getProperty("java.class.path", "");
        if (!path.isEmpty() && (command + " ").startsWith(path + " ") && new File(path).isFile()) {
            jar = new File(path);
            readJar();
        } else {
            String first = command.split(" ", 2)[0];
            mainClass = first.substring(first.indexOf('/') + 1);
        }
        String[] words = command.split(" ");
        if (mainClassStartsWithAny(TEST_RUNNERS) || mainClassStartsWithAny(new String[] {"org.codehaus.plexus."})) {
            name = mainClassStartsWithAny(TEST_RUNNERS)
                    ? "the tests in " + new File(System.getProperty("user.dir")).getName()
                    : "mvn";
        } else if (mainClass.startsWith("com.sun.tools.javac.launcher.") && words.length > 1) {
            script = new File(words[1]).getAbsolutePath();
            name = new File(script).getName();
            mainClass = "";
        } else {
            name = jar != null ? jar.getName() : mainClass;
        }
        named = typed == null || typed.contains(name);
    }

    /** Reads the main class from the jar's manifest, and the project's modules if Spring Boot made the jar. */
    private void readJar() {
        mainClass = "";
        try (JarFile file = new JarFile(jar, false)) {
            Manifest manifest = file.getManifest();
            String start =
                    manifest == null ? null : manifest.getMainAttributes().getValue("Start-Class");
            String main = manifest == null ? null : manifest.getMainAttributes().getValue("Main-Class");
            nested = start != null;
            mainClass = nested ? start : main == null ? "" : main;
            if (nested) {
                readModules(file);
            }
        } catch (IOException e) {
            // The JVM is about to report the same error.
            jar = null;
        }
    }

    /** Collects the jars of the project's other modules, which Spring Boot lists in the application's layer. */
    private void readModules(JarFile file) throws IOException {
        for (Enumeration<JarEntry> entries = file.entries(); entries.hasMoreElements(); ) {
            JarEntry entry = entries.nextElement();
            if (!entry.getName().endsWith("-INF/layers.idx")) {
                continue;
            }
            try (BufferedReader lines =
                    new BufferedReader(new InputStreamReader(file.getInputStream(entry), StandardCharsets.UTF_8))) {
                boolean own = false;
                for (String line = lines.readLine(); line != null; line = lines.readLine()) {
                    own = line.startsWith("- ") ? line.contains("\"application\"") : own;
                    if (own && line.endsWith(".jar\"")) {
                        modules.add(line.substring(line.indexOf('"') + 1, line.length() - 1));
                    }
                }
            }
        }
    }

    /** Returns whether a location is within the nested jar of one of the project's modules. */
    boolean hasModule(String location) {
        for (String module : modules) {
            if (location.contains(module + "!")) {
                return true;
            }
        }
        return false;
    }

    private boolean mainClassStartsWithAny(String[] prefixes) {
        for (String prefix : prefixes) {
            if (mainClass.startsWith(prefix)) {
                return true;
            }
        }
        return false;
    }

    public boolean isGradleClient() {
        return mainClassStartsWithAny(GRADLE_CLIENTS);
    }

    /** Returns whether the program outlives a build, and runs none of the project's code itself. */
    public boolean isDaemon() {
        return mainClassStartsWithAny(DAEMONS) && !isGradleClient();
    }

    /**
     * Returns whether the program is Maven or a tool of the JDK, which may or may not go on to run the project's code.
     */
    public boolean isTool() {
        return mainClassStartsWithAny(TOOLS);
    }

    /**
     * Returns whether the program is recorded from its start. For any other, recording starts when the project's code
     * or a test runs.
     */
    public boolean isWanted() {
        return mainClassStartsWithAny(TEST_RUNNERS) || named && !isTool();
    }

    /** Returns whether the main class may be the user's. */
    boolean isOwn() {
        return !isTool() && !mainClassStartsWithAny(TEST_RUNNERS) && !mainClass.isEmpty();
    }
}
