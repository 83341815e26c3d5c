package rootline.hooks;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.objectweb.asm.ClassReader;
import rootline.memory.ConstantPool;

/** Which hook watches which method. The table does not change once the class is ready. */
public final class HookPoints {
    /** Goes before a type's name to stand for the classes that directly extend or implement it. */
    static final String BELOW = "<";
    /** Stands for each class that mentions SQLException, as any part of a driver or a pool does. */
    static final String JDBC = "jdbc";

    private static final List<String> JDBC_TYPES = Arrays.asList(
            "java.sql.Connection",
            "java.sql.Statement",
            "java.sql.ResultSet",
            "java.sql.Blob",
            "java.sql.Clob",
            "java.sql.SQLXML");
    private static final Set<String> JDBC_CLASSES = Collections.newSetFromMap(new ConcurrentHashMap<String, Boolean>());
    private static final List<HookPoint> ALL = new ArrayList<>();
    private static final Map<String, List<HookPoint>> BY_CLASS = new HashMap<>();

    static {
        new Exits().watch();
        new Children().watch();
        new Tasks().watch();
        new Tests().watch();
        new AssertionMessages().watch();
        new Jdbc().watch();
        new Servlets().watch();
        new ServletResponses().watch();
        new JdkServer().watch();
        new UrlConnections().watch();
        new ApacheClients().watch();
        new OkHttp().watch();
        new JdkClient().watch();
        new Bodies().watch();
        new Sockets().watch();
        UnhookedLibrary.watchAll();
        new Logs().watch();
        new SpringAdvice().watch();
    }

    private HookPoints() {}

    /**
     * Registers a hook on some classes and methods, each list separated by spaces. A method's name may be followed by
     * the start of its descriptor.
     */
    static void add(Hook hook, String prefix, String classes, String methods) {
        for (String signature : methods.split(" ")) {
            HookPoint point = new HookPoint(ALL.size(), hook, signature);
            ALL.add(point);
            for (String name : classes.split(" ")) {
                if (!BY_CLASS.containsKey(prefix + name)) {
                    BY_CLASS.put(prefix + name, new ArrayList<HookPoint>());
                }
                BY_CLASS.get(prefix + name).add(point);
            }
        }
    }

    static HookPoint get(int number) {
        return ALL.get(number);
    }

    /** Returns whether any hook point is registered under a class's internal name. */
    public static boolean has(String name) {
        return BY_CLASS.containsKey(name);
    }

    /** Returns the hook points that are registered under a class's name. */
    public static List<HookPoint> of(String name) {
        return BY_CLASS.getOrDefault(name, Collections.<HookPoint>emptyList());
    }

    /** Returns the hook points of a class by its name, its direct supertypes and its use of JDBC. */
    public static List<HookPoint> of(String name, ClassReader reader) {
        List<HookPoint> points = new ArrayList<>(of(name));
        points.addAll(of(BELOW + reader.getSuperName()));
        for (String implemented : reader.getInterfaces()) {
            points.addAll(of(BELOW + implemented));
        }
        if (ConstantPool.hasText(reader, "java/sql/SQLException")) {
            points.addAll(of(JDBC));
            JDBC_CLASSES.add(name.replace('/', '.'));
        }
        return points;
    }

    /** Returns whether a class that is loaded may have points by what it directly extends or implements. */
    public static boolean hasBelow(Class<?> type) {
        for (Class<?> implemented : type.getInterfaces()) {
            if (has(BELOW + implemented.getName().replace('.', '/'))) {
                return true;
            }
        }
        return type.getSuperclass() != null
                && has(BELOW + type.getSuperclass().getName().replace('.', '/'));
    }

    /** Returns whether a class is one of a driver's or a pool's. It may inherit the methods that are watched. */
    public static boolean isJdbc(Class<?> type) {
        for (Class<?> kind = type; kind != null; kind = kind.getSuperclass()) {
            for (Class<?> implemented : kind.getInterfaces()) {
                if (JDBC_TYPES.contains(implemented.getName()) || isJdbc(implemented)) {
                    return true;
                }
            }
        }
        return false;
    }

    /** Returns whether a class with some binary name mentions SQLException. */
    static boolean usesJdbc(String className) {
        return JDBC_CLASSES.contains(className);
    }
}
