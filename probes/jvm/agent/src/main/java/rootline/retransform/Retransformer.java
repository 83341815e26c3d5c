package rootline.retransform;

import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;
import java.security.ProtectionDomain;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Retransforms loaded classes without changing what reflection sees of them.
 *
 * <p>HotSpot rebuilds a class file from its memory for a retransformation, and some versions rebuild it wrongly. This
 * transformer repairs those bytes. It must be installed before the transformer that adds probes, and stay until the
 * classes have their own code back, since HotSpot starts from the same faulty bytes each time.
 */
public final class Retransformer implements ClassFileTransformer {
    /** Makes the JVM reject a retransformation. A transformer that throws would let the faulty bytes through. */
    public static final byte[] REJECTED = new byte[1];

    private final Instrumentation jvm;
    /** The classes that are being retransformed. It is empty between passes, so it keeps no class alive. */
    private volatile Map<Class<?>, Pending> pending = Collections.emptyMap();

    /** What is needed to repair one class during a retransformation, and how that went. */
    private static final class Pending {
        ParameterNames names;
        /** Why the class could not be repaired, or null. */
        volatile Throwable failure;
    }

    public Retransformer(Instrumentation jvm) {
        this.jvm = jvm;
    }

    /** Retransforms classes, and returns those that were left as they are, each with the reason. */
    public synchronized Map<Class<?>, String> retransform(List<Class<?>> types) {
        Map<Class<?>, Pending> prepared = new HashMap<>();
        List<Class<?>> safe = new ArrayList<>();
        for (Class<?> type : types) {
            // JDK 8 offers lambdas and other VM-anonymous classes, and breaks them (JDK-8145964).
            if (!type.getName().contains("/")) {
                prepared.put(type, prepare(type));
                safe.add(type);
            }
        }
        Map<Class<?>, String> refused = new LinkedHashMap<>();
        pending = prepared;
        try {
            retransformOrBisect(safe, refused);
        } finally {
            pending = Collections.emptyMap();
        }
        return refused;
    }

    /**
     * Reads what must be restored in a class. That happens before the retransformation, since reflection may load
     * classes, and those that load within a transformer would get no probes.
     */
    private static Pending prepare(Class<?> type) {
        link(type);
        Pending prepared = new Pending();
        prepared.names = ParameterNames.of(type);
        return prepared;
    }

    /**
     * Links a class without initialising it, by asking for its public constructors. HotSpot copies broken code from a
     * class that another thread is linking at that moment (JDK-8277444).
     */
    private static void link(Class<?> type) {
        try {
            type.getConstructors();
        } catch (LinkageError | RuntimeException e) {
            // Either it is linked and a parameter's class is absent, or the retransformation fails in the same way.
            return;
        }
    }

    /**
     * Retransforms some classes. One class that cannot be changed fails them all, so the rest are then tried without
     * it.
     */
    private void retransformOrBisect(List<Class<?>> types, Map<Class<?>, String> refused) {
        try {
            if (!types.isEmpty()) {
                jvm.retransformClasses(types.toArray(new Class<?>[0]));
            }
        } catch (UnmodifiableClassException | RuntimeException | LinkageError | InternalError e) {
            if (types.size() > 1) {
                retransformOrBisect(types.subList(0, types.size() / 2), refused);
                retransformOrBisect(types.subList(types.size() / 2, types.size()), refused);
            } else if (!cannotRun(e)) {
                Throwable failure = pending.get(types.get(0)).failure;
                refused.put(
                        types.get(0),
                        failure instanceof ParameterNames.UnreadableException
                                ? failure.getMessage()
                                : String.valueOf(failure == null ? e : failure));
            }
        }
    }

    /** Returns whether the JVM said that a class failed to link or to initialise. Such a class has no calls to record. */
    private static boolean cannotRun(Throwable refusal) {
        return refusal instanceof InternalError
                && String.valueOf(refusal.getMessage()).endsWith("invalid class");
    }

    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
        Pending prepared = old == null ? null : pending.get(old);
        if (prepared == null) {
            return null;
        }
        try {
            byte[] repaired = prepared.names.restore(RecordComponents.simplify(bytes));
            return repaired == bytes ? null : repaired;
        } catch (ParameterNames.UnreadableException | RuntimeException | LinkageError | VirtualMachineError e) {
            prepared.failure = e;
            return REJECTED;
        }
    }
}
