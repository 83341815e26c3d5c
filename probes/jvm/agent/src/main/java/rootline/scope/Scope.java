package rootline.scope;

import java.io.File;
import java.net.URL;
import java.security.CodeSource;
import java.security.ProtectionDomain;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Decides which classes are recorded, and finds their source. Classes go by their internal names, with slashes. */
public final class Scope {
    /** Packages that nearly every program calls, for which --include is never suggested. */
    private static final String[] UBIQUITOUS = {
        "java/",
        "javax/",
        "jakarta/",
        "jdk/",
        "sun/",
        "com/sun/",
        "kotlin/",
        "scala/",
        "groovy/",
        "org/junit/",
        "junit/",
        "org/assertj/",
        "org/hamcrest/",
        "org/mockito/",
        "org/slf4j/",
        "org/jacoco/",
        "[",
    };

    private final List<String> roots;
    private final Settings settings;
    private final List<String> include;
    private final List<String> exclude;
    private final Program program;
    private final String main;
    private final Map<String, Origin> origins = new ConcurrentHashMap<>();
    private Sources sources;
    /** Where the main class came from, if the project does not have its source. */
    private volatile Origin mainOrigin;

    public Scope(Settings settings, Program program) {
        this.settings = settings;
        roots = settings.all("root");
        include = settings.all("include");
        exclude = settings.all("exclude");
        this.program = program;
        main = program.isOwn() ? program.mainClass.replace('.', '/') : null;
    }

    private synchronized Sources sources() {
        if (sources == null) {
            sources = new Sources(settings.all("search"), settings.all("source"));
        }
        return sources;
    }

    /** Returns where a class came from, or null for the JDK's own tools. */
    public Origin origin(ClassLoader loader, ProtectionDomain domain) {
        CodeSource source = domain == null ? null : domain.getCodeSource();
        URL url = source == null ? null : source.getLocation();
        if (url != null && url.getProtocol().equals("jrt")) {
            return null;
        }
        boolean compiled = program.script != null && loader.getClass().getName().endsWith("MemoryClassLoader");
        String key = compiled ? program.script : url == null ? "" : url.getFile();
        Origin origin = origins.get(key);
        if (origin == null) {
            origin = new Origin(key, roots, program);
            origins.put(key, origin);
        }
        return origin;
    }

    private static String packageOf(String name) {
        return name.substring(0, name.lastIndexOf('/') + 1);
    }

    /** Returns the length of the longest prefix that holds a class, or 0. */
    private static int longestPrefixLength(List<String> prefixes, String name) {
        int length = 0;
        for (String prefix : prefixes) {
            String path = prefix.replace('.', '/');
            if (name.startsWith(path)
                    && (name.length() == path.length() || "/$".indexOf(name.charAt(path.length())) >= 0)) {
                length = Math.max(length, path.length());
            }
        }
        return length;
    }

    /**
     * Returns whether a class may be in scope, by its name and its origin alone. {@link #fileOf} decides for those that
     * may.
     */
    public boolean mayContain(String name, Origin origin) {
        int in = longestPrefixLength(include, name);
        int out = longestPrefixLength(exclude, name);
        if (in > out || out > 0) {
            return in > out;
        }
        return origin.own
                || origin.built
                || name.equals(main)
                || belongsToMain(name, origin)
                || sources().hasPackage(packageOf(name));
    }

    /** Returns the source file of a class that {@link #mayContain} allows, or null if it is out of scope after all. */
    public String fileOf(String name, String sourceName, Origin origin) {
        if (origin.isScript) {
            return sourceName == null ? origin.path : new File(origin.path).getParent() + "/" + sourceName;
        }
        String folder = packageOf(name);
        String base = sourceName != null ? sourceName : topLevelClassName(name) + ".java";
        if (origin.isFolder && !new File(origin.path, name + ".class").exists()) {
            // The class was generated, and given the origin of another class.
            return null;
        }
        // Only Java ties a file's folder to its package, and then only by custom.
        boolean anywhere = origin.own && origin.isFolder || (origin.own || origin.built) && !base.endsWith(".java");
        String file = folder.isEmpty() && !origin.own && !origin.built && !name.equals(main)
                ? null
                : sources().find(folder, base, origin.path, anywhere);
        if (file != null) {
            return file;
        }
        if (name.equals(main) && origin.isUsers) {
            mainOrigin = origin;
        }
        if (!origin.own && longestPrefixLength(include, name) == 0 && !belongsToMain(name, origin)) {
            return null;
        }
        return (origin.sourceJar == null ? "" : origin.sourceJar + "!/") + folder + base;
    }

    private static String topLevelClassName(String name) {
        String simple = name.substring(name.lastIndexOf('/') + 1);
        int inner = simple.indexOf('$', 1);
        return inner < 0 ? simple : simple.substring(0, inner);
    }

    /**
     * Returns whether a class counts as the user's by the main class's package, for a program that runs away from its
     * source. A jar may have libraries copied into it, so there it takes no more than the package above.
     */
    private boolean belongsToMain(String name, Origin origin) {
        if (mainOrigin == null) {
            return false;
        }
        String own = packageOf(main);
        if (origin != mainOrigin) {
            return !own.isEmpty() && name.startsWith(own);
        }
        String above = own.isEmpty() ? own : packageOf(own.substring(0, own.length() - 1));
        boolean isOrganisation = above.indexOf('/') < above.length() - 1;
        return origin.isFolder
                || (own.isEmpty() ? packageOf(name).isEmpty() : name.startsWith(isOrganisation ? above : own));
    }

    /** Returns what --include would take to bring in a class that the project's code calls, or null if nothing is needed. */
    public String outside(String name) {
        for (String prefix : UBIQUITOUS) {
            if (name.startsWith(prefix)) {
                return null;
            }
        }
        String folder = packageOf(name);
        if (folder.isEmpty()
                || longestPrefixLength(include, name) + longestPrefixLength(exclude, name) > 0
                || sources().hasPackage(folder)) {
            return null;
        }
        String[] parts = folder.split("/");
        return String.join(".", Arrays.copyOf(parts, Math.min(parts.length, 3)));
    }

    /** Returns whether a source file is a test or a test's helper, by the folder that it is in. */
    public static boolean isTest(String file) {
        int at = file.lastIndexOf("/src/");
        String set = at < 0 ? "" : file.substring(at + "/src/".length()).split("/")[0];
        return set.startsWith("test") || set.endsWith("Test") || set.equals("it");
    }
}
