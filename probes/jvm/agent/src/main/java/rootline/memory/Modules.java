package rootline.memory;

import java.lang.instrument.Instrumentation;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/** Deals with the module system of JDK 9 and later, in an agent that is compiled for Java 8. */
public final class Modules {
    /** The JDK's feature release, such as 8 or 21. */
    public static final int VERSION = featureRelease();

    public static final boolean EXIST = VERSION > 8;
    /** True if the JDK has Reference.refersTo. */
    static final boolean HAS_REFERS_TO = VERSION >= 16;

    private Modules() {}

    private static int featureRelease() {
        String version = System.getProperty("java.specification.version");
        return Integer.parseInt(version.substring(version.indexOf('.') + 1));
    }

    /** Opens packages of java.base to the agent. The program gains nothing, as the agent is on the boot class path. */
    static void open(Instrumentation jvm, String... packages) throws ReflectiveOperationException {
        if (!EXIST) {
            return;
        }
        Object base = Class.class.getMethod("getModule").invoke(Object.class);
        Object own = Class.class.getMethod("getModule").invoke(Modules.class);
        Map<String, Set<Object>> opened = new HashMap<>();
        for (String name : packages) {
            opened.put(name, Collections.singleton(own));
        }
        Instrumentation.class
                .getMethod("redefineModule", base.getClass(), Set.class, Map.class, Map.class, Set.class, Map.class)
                .invoke(jvm, base, Collections.emptySet(), opened, opened, Collections.emptySet(), new HashMap<>());
    }

    /** Returns whether a loader is one of those that load the JDK. */
    public static boolean isJdk(ClassLoader loader) {
        String name = loader == null ? "" : loader.getClass().getName();
        return loader == null
                || name.equals("jdk.internal.loader.ClassLoaders$PlatformClassLoader")
                || name.equals("sun.misc.Launcher$ExtClassLoader")
                || name.endsWith(".reflect.DelegatingClassLoader");
    }
}
