package rootline.scope;

import java.io.File;
import java.io.IOException;
import java.net.URLDecoder;
import java.util.List;

/** A folder or a jar that classes come from. */
public final class Origin {
    /** The path of the folder or the jar. A path within a jar has a "!". */
    final String path;

    final boolean isFolder;
    final boolean isScript;
    /** True if all its classes are the project's own. */
    final boolean own;
    /** True if the project's build made it, though it may have libraries copied into it. */
    final boolean built;
    /** True if a program which is started from it is the user's. */
    final boolean isUsers;
    /** The jar of its source files that lies beside it, or null. */
    final String sourceJar;

    Origin(String url, List<String> roots, Program program) {
        path = pathOfUrl(url);
        isFolder = !path.contains("!") && new File(path).isDirectory();
        isScript = url.equals(program.script);
        boolean inProject = false;
        for (String root : roots) {
            String base = root.endsWith("/") ? root : root + "/";
            // Tools keep their downloads in hidden folders.
            inProject |= (path + "/").startsWith(base) && path.indexOf("/.", base.length() - 1) < 0;
        }
        isUsers = inProject || program.named;
        boolean application = isUsers && program.nested && (path.contains("-INF/classes") || program.hasModule(path));
        own = inProject && isFolder || application || isScript && isUsers;
        String folder = String.valueOf(new File(path).getParent());
        built = inProject && !path.contains("!") && (folder.endsWith("/target") || folder.endsWith("/build/libs"));
        String beside =
                path.endsWith(".jar") ? path.substring(0, path.length() - ".jar".length()) + "-sources.jar" : null;
        sourceJar = beside != null && new File(beside).isFile() ? beside : null;
    }

    private static String pathOfUrl(String url) {
        String path = url.substring(Math.max(url.indexOf('/'), 0));
        try {
            path = URLDecoder.decode(path.replace("+", "%2B"), "UTF-8");
            // A class path may have "." and "..", and the root may be reached by a link.
            return path.isEmpty() || path.contains("!") ? path : new File(path).getCanonicalPath();
        } catch (IOException | IllegalArgumentException e) {
            return path;
        }
    }
}
