package rootline.weave;

import java.lang.instrument.ClassFileTransformer;
import java.lang.reflect.Proxy;
import java.security.PrivilegedAction;
import java.security.ProtectionDomain;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodTooLargeException;
import rootline.calls.Call;
import rootline.calls.Probe;
import rootline.calls.ThreadState;
import rootline.hooks.HookPoints;
import rootline.memory.Modules;
import rootline.memory.Privileged;
import rootline.memory.WeakIdentityMap;
import rootline.retransform.Retransformer;
import rootline.scope.Origin;
import rootline.scope.Program;
import rootline.scope.Scope;
import rootline.scope.Settings;
import rootline.wire.Stream;

/** Sees each class as it loads, and changes those that are in scope or have a hook. One that cannot be changed runs as it is. */
public final class Transformer implements ClassFileTransformer {
    /** True if the JDK's own classes get their hooks. A build tool's do not until it runs the project's code. */
    public volatile boolean hooksJdk;

    /** True if classes are changed though the stream has yet to open. */
    public volatile boolean isEarly;

    private final Set<String> changed = Collections.newSetFromMap(new ConcurrentHashMap<String, Boolean>());
    private final Scope scope;
    private final boolean isTool;
    private final Interfaces interfaces = new Interfaces();
    private final List<Force> forces = new ArrayList<>();
    private final List<MutationSurvey> surveys = new ArrayList<>();
    private final List<String> zoomed;
    private final WeakIdentityMap<Boolean> seesAgent = new WeakIdentityMap<>();

    public Transformer(Settings settings, Program program) {
        scope = new Scope(settings, program);
        isTool = program.isTool();
        zoomed = settings.all("zoom");
        for (String order : settings.all("force")) {
            forces.add(new Force(order));
        }
        for (String order : settings.all("survey")) {
            surveys.add(new MutationSurvey(order));
        }
    }

    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
        // The agent's own classes, and most of the JDK's, must pass without any other being loaded.
        if (name == null
                || bytes == Retransformer.REJECTED
                || loader == null && (name.startsWith("rootline/") || !hooksJdk || !HookPoints.has(name))
                || Stream.INSTANCE.closed && !isEarly) {
            return null;
        }
        try {
            return Privileged.isNeeded()
                    ? changePrivileged(loader, name, domain, bytes)
                    : change(loader, name, domain, bytes);
        } catch (RuntimeException | LinkageError | VirtualMachineError e) {
            Probe.note(Probe.UNRECORDED, name.replace('/', '.') + " runs as it is and is not recorded: " + e);
            return null;
        }
    }

    /**
     * Changes a class with the agent's permissions and with recording off. The security manager may be in scope, and
     * the checks that the agent causes are not the program's calls.
     */
    private byte[] changePrivileged(
            final ClassLoader loader, final String name, final ProtectionDomain domain, final byte[] bytes) {
        ThreadState threadState = ThreadState.own();
        boolean wasBusy = threadState.busy;
        threadState.busy = true;
        try {
            return Privileged.run(new PrivilegedAction<byte[]>() {
                @Override
                public byte[] run() {
                    return change(loader, name, domain, bytes);
                }
            });
        } finally {
            threadState.busy = wasBusy;
        }
    }

    /** Returns whether a class that is loaded already may be changed. */
    public boolean wants(Class<?> type) {
        String name = type.getName().replace('.', '/');
        if (Modules.isJdk(type.getClassLoader()) || HookPoints.has(name)) {
            return HookPoints.has(name);
        }
        if (Proxy.isProxyClass(type)) {
            return interfaces.isProxiedBy(type);
        }
        Origin origin = scope.origin(type.getClassLoader(), type.getProtectionDomain());
        return origin != null && !name.contains("$$") && (scope.mayContain(name, origin) || HookPoints.hasBelow(type));
    }

    /** Adds a class to a set if it may be changed. A JDBC driver's class is added with all its superclasses. */
    public void collect(Class<?> type, Set<Class<?>> wanted) {
        if (wants(type)) {
            wanted.add(type);
        }
        if (!type.isInterface() && HookPoints.isJdbc(type)) {
            for (Class<?> up = type; !Modules.isJdk(up.getClassLoader()); up = up.getSuperclass()) {
                wanted.add(up);
            }
        }
    }

    public boolean hasChanged(Class<?> type) {
        return changed.contains(type.getName().replace('.', '/'));
    }

    /** Returns a JDK class's bytes with its hooks, or null if it gets none. */
    private byte[] hookJdk(String name, byte[] bytes) {
        if (!hooksJdk || !HookPoints.has(name)) {
            return null;
        }
        ClassReader reader = new ClassReader(bytes);
        ClassWeaver.Job job = new ClassWeaver.Job();
        job.points = HookPoints.of(name);
        return weave(reader, job);
    }

    /**
     * Returns whether a loader is a build tool's own. Maven and its plug-ins use one kind of loader, and the project's
     * classes get another.
     */
    private boolean isBuildToolLoader(ClassLoader loader) {
        return isTool
                && (loader.getClass().getName().endsWith(".ClassRealm")
                        || loader == ClassLoader.getSystemClassLoader());
    }

    /** Decides which probes and hooks a class gets, and returns its new bytes, or null to leave it as it is. */
    private byte[] change(ClassLoader loader, String name, ProtectionDomain domain, byte[] bytes) {
        if (!Modules.isJdk(loader) && isBuildToolLoader(loader)) {
            return null;
        }
        Origin origin = Modules.isJdk(loader) ? null : scope.origin(loader, domain);
        if (origin == null) {
            return hookJdk(name, bytes);
        }
        boolean mayBeOwn = scope.mayContain(name, origin);
        ClassReader reader;
        try {
            reader = new ClassReader(bytes);
        } catch (IllegalArgumentException e) {
            if (mayBeOwn || HookPoints.has(name)) {
                throw e;
            }
            return null;
        }
        ClassWeaver.Job job = new ClassWeaver.Job();
        if ("java/lang/reflect/Proxy".equals(reader.getSuperName())) {
            job.proxied = interfaces.proxiedBy(reader.getInterfaces());
        } else if (mayBeOwn) {
            job.origin = origin;
        }
        job.points = HookPoints.of(name, reader);
        if (job.origin == null && job.proxied == null && job.points.isEmpty()) {
            return null;
        }
        if (!seesAgent(loader)) {
            Probe.note(
                    Probe.UNRECORDED,
                    "classes of " + loader.getClass().getName()
                            + " run as they are and are not recorded: it hides the boot class path");
            return null;
        }
        return weave(reader, job);
    }

    /** Returns whether a loader's classes can link to the agent's, as instrumented code must. */
    private boolean seesAgent(ClassLoader loader) {
        Boolean sees = seesAgent.get(loader);
        if (sees == null) {
            try {
                sees = Class.forName(Call.class.getName(), false, loader) == Call.class;
            } catch (ClassNotFoundException e) {
                sees = false;
            }
            seesAgent.put(loader, sees);
        }
        return sees;
    }

    /**
     * Returns a class's instrumented bytes, or null if nothing changed. A method that grows too large is tried again
     * with fewer probes.
     */
    private byte[] weave(ClassReader reader, ClassWeaver.Job job) {
        job.scope = scope;
        job.interfaces = interfaces;
        job.forces = forces;
        job.surveys = surveys;
        job.zoomed = zoomed;
        job.levels = new HashMap<>();
        while (true) {
            ClassWriter writer = new ClassWriter(reader, ClassWriter.COMPUTE_MAXS);
            ClassWeaver weaver = new ClassWeaver(writer, job);
            reader.accept(weaver, ClassReader.EXPAND_FRAMES);
            try {
                if (!weaver.changed) {
                    return null;
                }
                changed.add(reader.getClassName());
                return writer.toByteArray();
            } catch (MethodTooLargeException e) {
                String key = e.getMethodName() + e.getDescriptor();
                ProbeLevel failed = job.levels.getOrDefault(key, ProbeLevel.FULL);
                if (failed == ProbeLevel.NONE) {
                    throw e;
                }
                ProbeLevel level = failed.next();
                job.levels.put(key, level);
                if (level == ProbeLevel.WITHOUT_LINES) {
                    String method = e.getClassName().replace('/', '.') + "." + e.getMethodName();
                    Probe.note(Probe.LIMIT, method + " is too large to have its lines recorded");
                } else if (level == ProbeLevel.NONE) {
                    Probe.note(Probe.UNRECORDED, ProbeLevel.unrecordedNote(e.getClassName(), e.getMethodName()));
                }
            }
        }
    }
}
