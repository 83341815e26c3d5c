package rootline.weave;

import java.util.Collections;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.MethodNode;
import rootline.calls.Function;
import rootline.scope.Scope;

/** The interfaces in scope. A call through a proxy of one is shown under its name, unless a class in scope does the work. */
final class Interfaces implements Opcodes {
    private static final String[] NO_NAMES = {};

    private final Map<String, Declared> declared = new ConcurrentHashMap<>();
    private final Set<String> implemented = Collections.newSetFromMap(new ConcurrentHashMap<String, Boolean>());

    /** An interface in scope, with its abstract methods. */
    static final class Declared {
        private final String name;
        private final String file;
        /** By each abstract method's name and descriptor, the names of its parameters. */
        private final Map<String, String[]> parameters = new ConcurrentHashMap<>();

        private final Set<String> defaults = Collections.newSetFromMap(new ConcurrentHashMap<String, Boolean>());

        private Declared(String name, String file) {
            this.name = name;
            this.file = file;
        }

        /**
         * Returns whether a proxy's method is recorded under this interface's name. A default method is recorded where
         * it is declared.
         */
        boolean shows(String method, String descriptor) {
            String key = method + descriptor;
            return !method.startsWith("<")
                    && !method.equals("proxyClassLookup")
                    && !defaults.contains(key)
                    && !key.equals("hashCode()I")
                    && !key.equals("toString()Ljava/lang/String;")
                    && !key.equals("equals(Ljava/lang/Object;)Z")
                    && !descriptor.contains("/aop/")
                    && !method.matches("getDecoratedClass|getTargetClass|isProxyTargetClass|isFrozen");
        }

        /** Describes a proxy's method as this interface's: with its name, its source file and its parameters' names. */
        void describe(Function function) {
            function.className = name.replace('/', '.');
            function.file = file;
            function.isTest = Scope.isTest(file);
            function.parameters = parameters.getOrDefault(function.method + function.descriptor, NO_NAMES);
        }
    }

    /** Notes a class or an interface that is in scope. */
    void add(String name, int access, String[] supertypes, String file) {
        if ((access & ACC_INTERFACE) == 0) {
            Collections.addAll(implemented, supertypes);
        } else if ((access & ACC_ANNOTATION) == 0) {
            declared.put(name, new Declared(name, file));
        }
    }

    /** Notes a method of an interface in scope: that it has a body, or else the names of its parameters. */
    void declare(String name, MethodNode method) {
        Declared type = declared.get(name);
        if (type != null && (method.access & ACC_ABSTRACT) == 0) {
            type.defaults.add(method.name + method.desc);
        } else if (type != null && method.parameters != null) {
            String[] names = new String[method.parameters.size()];
            for (int i = 0; i < names.length; i++) {
                names[i] = method.parameters.get(i).name == null ? "arg" + i : method.parameters.get(i).name;
            }
            type.parameters.put(method.name + method.desc, names);
        }
    }

    /** Returns whether a proxy class stands for an interface in scope that no class in scope implements. */
    boolean isProxiedBy(Class<?> proxy) {
        for (Class<?> type : proxy.getInterfaces()) {
            if (proxiedBy(new String[] {type.getName().replace('.', '/')}) != null) {
                return true;
            }
        }
        return false;
    }

    /** Returns the interface that a proxy stands for, or null. */
    Declared proxiedBy(String[] interfaces) {
        for (String name : interfaces) {
            if (declared.containsKey(name) && !implemented.contains(name)) {
                return declared.get(name);
            }
        }
        return null;
    }
}
