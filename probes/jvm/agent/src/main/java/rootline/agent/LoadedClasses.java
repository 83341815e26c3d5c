package rootline.agent;

import java.lang.instrument.Instrumentation;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import rootline.calls.Probe;
import rootline.memory.Modules;
import rootline.retransform.Retransformer;
import rootline.weave.Transformer;

/**
 * Retransforms the classes that were loaded before the probe was installed. Each pass stops the program for a moment.
 */
final class LoadedClasses {
    private final Instrumentation jvm;
    private final Transformer transformer;
    private final Retransformer retransformer;
    private Set<String> looping = Collections.emptySet();

    LoadedClasses(Instrumentation jvm, Transformer transformer, Retransformer retransformer) {
        this.jvm = jvm;
        this.transformer = transformer;
        this.retransformer = retransformer;
    }

    /** Retransforms the JDK's classes that have hooks. */
    void hookJdk() {
        List<Class<?>> hooked = new ArrayList<>();
        for (Class<?> type : jvm.getAllLoadedClasses()) {
            if (Modules.isJdk(type.getClassLoader()) && transformer.wants(type)) {
                hooked.add(type);
            }
        }
        retransformUnlessLooping(hooked);
    }

    /**
     * Retransforms the classes outside the JDK. The main class goes first, since it settles the scope, and proxies go
     * last, since the scope settles which of them count.
     */
    void weave(String mainClass) {
        looping = BusyLoops.owners();
        List<Class<?>> others = new ArrayList<>();
        List<Class<?>> proxies = new ArrayList<>();
        for (Class<?> type : jvm.getAllLoadedClasses()) {
            if (type.getName().equals(mainClass)) {
                others.add(type);
            }
        }
        retransformUnlessLooping(others);
        Set<Class<?>> wanted = new LinkedHashSet<>();
        for (Class<?> type : jvm.getAllLoadedClasses()) {
            if (!Modules.isJdk(type.getClassLoader()) && jvm.isModifiableClass(type)) {
                if (Proxy.isProxyClass(type)) {
                    proxies.add(type);
                } else {
                    transformer.collect(type, wanted);
                }
            }
        }
        wanted.removeAll(others);
        retransformUnlessLooping(new ArrayList<>(wanted));
        others.clear();
        for (Class<?> proxy : proxies) {
            if (transformer.wants(proxy)) {
                others.add(proxy);
            }
        }
        retransformUnlessLooping(others);
    }

    /** Gives each class its own code back. The transformer must have been removed. */
    void restore() {
        looping = BusyLoops.owners();
        List<Class<?>> changed = new ArrayList<>();
        for (Class<?> type : jvm.getAllLoadedClasses()) {
            if (transformer.hasChanged(type) && jvm.isModifiableClass(type)) {
                changed.add(type);
            }
        }
        retransformUnlessLooping(changed);
    }

    /** Retransforms classes, except those with a busy loop. Adds a note for each class that stays unrecorded. */
    private void retransformUnlessLooping(List<Class<?>> types) {
        List<Class<?>> free = new ArrayList<>();
        for (Class<?> type : types) {
            if (!looping.contains(type.getName())) {
                free.add(type);
            } else if (!Modules.isJdk(type.getClassLoader())) {
                noteUnrecorded(type, " is not recorded: a thread is busy in a loop of it, which would stay slow");
            }
        }
        for (Map.Entry<Class<?>, String> refused :
                retransformer.retransform(free).entrySet()) {
            noteUnrecorded(refused.getKey(), " runs as it is and is not recorded: " + refused.getValue());
        }
    }

    private static void noteUnrecorded(Class<?> type, String problem) {
        Probe.note(Probe.UNRECORDED, type.getName() + problem);
    }
}
