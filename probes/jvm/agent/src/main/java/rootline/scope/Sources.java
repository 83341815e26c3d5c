package rootline.scope;

import java.io.File;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The project's source files, by name. */
final class Sources {
    /** Bounds the search, since a working folder may be the root of the whole machine. */
    private static final int MAX_FOLDERS = 20_000;

    private static final String[] LANGUAGES = {".java", ".kt", ".groovy", ".scala"};

    private final Map<String, List<String>> byName = new HashMap<>();
    /** Has the end of each folder's path, from any of its slashes on. */
    private final Set<String> packages = new HashSet<>();

    /** Takes folders to search, and files that the collector has found where this JVM cannot look. */
    Sources(List<String> roots, List<String> files) {
        for (String root : roots) {
            search(root);
        }
        for (String file : files) {
            int slash = file.lastIndexOf('/');
            add(file.substring(0, slash), file.substring(slash + 1));
        }
    }

    /** Adds the source files beneath a folder, breadth first. */
    private void search(String root) {
        Deque<File> waiting = new ArrayDeque<>();
        waiting.add(new File(root));
        for (int seen = 0; seen < MAX_FOLDERS && !waiting.isEmpty(); seen++) {
            File folder = waiting.remove();
            String[] names = folder.list();
            boolean inSource = folder.getPath().indexOf("/src/", root.length()) >= 0;
            for (String name : names == null ? new String[0] : names) {
                File file = new File(folder, name);
                if (isSource(name)) {
                    add(folder.getPath(), name);
                } else if (mayHoldSource(folder, name, inSource) && file.isDirectory()) {
                    waiting.add(file);
                }
            }
        }
    }

    private static boolean isSource(String name) {
        for (String ending : LANGUAGES) {
            if (name.endsWith(ending)) {
                return true;
            }
        }
        return false;
    }

    /** Returns whether a folder is worth searching. Of a build's output, only generated source is. */
    private static boolean mayHoldSource(File folder, String name, boolean inSource) {
        if (name.startsWith(".") || name.equals("node_modules") || name.equals("site-packages")) {
            return false;
        }
        if (!inSource && (folder.getName().equals("target") || folder.getName().equals("build"))) {
            return name.startsWith("generated") || name.equals("src");
        }
        return !folder.getPath().equals("/") || !name.equals("proc") && !name.equals("sys");
    }

    /** Indexes a source file by its name, and notes each package that its folder could stand for. */
    private void add(String folder, String name) {
        if (!byName.containsKey(name)) {
            byName.put(name, new ArrayList<String>());
        }
        byName.get(name).add(folder + "/" + name);
        int slash = folder.indexOf('/');
        while (slash >= 0 && packages.add(folder.substring(slash + 1) + "/")) {
            slash = folder.indexOf('/', slash + 1);
        }
    }

    /** Returns whether the project has source in a package, which is given as a path that ends in a slash. */
    boolean hasPackage(String path) {
        return packages.contains(path);
    }

    /**
     * Returns a class's source file, or null. Of several, it takes the nearest to where the class was found.
     *
     * @param anywhere allows a folder that is not named for the package
     */
    String find(String packagePath, String name, String location, boolean anywhere) {
        String best = null;
        int bestScore = -1;
        for (String path : byName.getOrDefault(name, Collections.<String>emptyList())) {
            boolean inPackage = path.endsWith("/" + packagePath + name);
            int score = (inPackage ? 1 << 16 : 0) + commonLength(path, location);
            if ((inPackage || anywhere) && score > bestScore) {
                best = path;
                bestScore = score;
            }
        }
        return best;
    }

    private static int commonLength(String a, String b) {
        int length = 0;
        while (length < Math.min(a.length(), b.length()) && a.charAt(length) == b.charAt(length)) {
            length++;
        }
        return length;
    }
}
