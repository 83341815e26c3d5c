package rootline.rerun;

import java.lang.reflect.Array;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import rootline.hooks.TestName;
import rootline.memory.Reflection;

/** Runs tests by their keys, with the project's own JUnit. The agent cannot be linked against that. */
final class JUnit {
    private static final String PLATFORM = "org.junit.platform.";

    private final boolean isPlatform;
    private Object launcher;

    JUnit(boolean isPlatform) {
        this.isPlatform = isPlatform;
    }

    /**
     * Runs tests, and returns how each has ended, by its key: with "" if it passed, and otherwise with a text that
     * tells failures apart.
     */
    Map<String, String> run(List<String> keys) throws ReflectiveOperationException {
        Map<String, String> endings = new ConcurrentHashMap<>();
        if (isPlatform) {
            runOnPlatform(keys, endings);
            return endings;
        }
        for (String key : new LinkedHashSet<>(keys)) {
            String[] names = selectorOf(key).split("#", 2);
            Class<?> request = load("org.junit.runner.Request");
            Class<?> core = load("org.junit.runner.JUnitCore");
            Object asked = request.getMethod("method", Class.class, String.class)
                    .invoke(null, load(names[0]), names[names.length - 1]);
            Object result =
                    core.getMethod("run", request).invoke(core.getConstructor().newInstance(), asked);
            List<?> failures = (List<?>) Reflection.call(result, "getFailures");
            endings.put(
                    key,
                    failures.isEmpty() ? "" : describe(Reflection.call(failures.get(0), "getException"), names[0]));
        }
        return endings;
    }

    /** Returns the class#method part of a test's key. The key's second line is the test's name. */
    private static String selectorOf(String key) {
        return key.substring(0, key.indexOf('\n'));
    }

    /** Describes a failure so that it can be compared between runs. A message may have an ID that differs each time. */
    private static String describe(Object error, String testClass) {
        StringBuilder text =
                new StringBuilder(error == null ? "failed" : error.getClass().getName());
        for (StackTraceElement frame : error == null ? new StackTraceElement[0] : ((Throwable) error).getStackTrace()) {
            text.append(frame.getClassName().equals(testClass) ? " " + frame.getLineNumber() : "");
        }
        return text.toString();
    }

    private static Class<?> load(String name) throws ClassNotFoundException {
        return Class.forName(name, false, ClassLoader.getSystemClassLoader());
    }

    /** Returns an array whose only item is a proxy that implements an interface. */
    private static Object implement(String name, final InvocationHandler handler) throws ClassNotFoundException {
        Class<?> type = load(PLATFORM + name);
        Object array = Array.newInstance(type, 1);
        Array.set(
                array,
                0,
                Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, (proxy, method, arguments) -> {
                    if (method.getDeclaringClass() != Object.class) {
                        return handler.invoke(proxy, method, arguments);
                    }
                    return method.getName().equals("equals")
                            ? (Object) (proxy == arguments[0])
                            : method.invoke(handler);
                }));
        return array;
    }

    private void runOnPlatform(List<String> keys, Map<String, String> endings) throws ReflectiveOperationException {
        Set<String> wanted = new LinkedHashSet<>();
        List<Object> classes = new ArrayList<>();
        Method select = load(PLATFORM + "engine.discovery.DiscoverySelectors").getMethod("selectClass", String.class);
        for (String key : keys) {
            wanted.add(selectorOf(key));
            classes.add(select.invoke(null, selectorOf(key).split("#")[0]));
        }
        Method includedIf = load(PLATFORM + "engine.FilterResult").getMethod("includedIf", boolean.class);
        Object filters = implement("launcher.PostDiscoveryFilter", (proxy, method, arguments) -> {
            TestName title = TestName.onPlatform(arguments[0], sourceOf(arguments[0]));
            return includedIf.invoke(null, wanted.contains(title.selector) || wanted.contains(title.className));
        });
        Class<?> builders = load(PLATFORM + "launcher.core.LauncherDiscoveryRequestBuilder");
        Object builder = builders.getMethod("request").invoke(null);
        builders.getMethod("selectors", List.class).invoke(builder, classes);
        Reflection.call(builder, "filters", filters);
        if (launcher == null) {
            launcher = load(PLATFORM + "launcher.core.LauncherFactory")
                    .getMethod("create")
                    .invoke(null);
        }
        Object listeners = implement("launcher.TestExecutionListener", new Listener(endings));
        load(PLATFORM + "launcher.Launcher")
                .getMethod("execute", load(PLATFORM + "launcher.LauncherDiscoveryRequest"), listeners.getClass())
                .invoke(launcher, Reflection.call(builder, "build"), listeners);
    }

    private static Object sourceOf(Object test) {
        return ((Optional<?>) Reflection.call(test, "getSource")).orElse(null);
    }

    /** A TestExecutionListener, behind a proxy, that stores how each test has ended. */
    private static final class Listener implements InvocationHandler {
        private final Map<String, String> endings;
        private Object plan;

        Listener(Map<String, String> endings) {
            this.endings = endings;
        }

        @Override
        public Object invoke(Object proxy, Method method, Object[] arguments) {
            if (method.getName().equals("testPlanExecutionStarted")) {
                plan = arguments[0];
            } else if (method.getName().equals("executionFinished")
                    && (Boolean) Reflection.call(arguments[0], "isTest")) {
                Object source = null;
                for (Object at = arguments[0];
                        at != null && Reflection.text(source, "className").isEmpty();
                        at = ((Optional<?>) Reflection.call(plan, "getParent", at)).orElse(null)) {
                    source = sourceOf(at);
                }
                TestName title = TestName.onPlatform(arguments[0], source);
                boolean passed = ((Enum<?>) Reflection.field(arguments[1], "status"))
                        .name()
                        .equals("SUCCESSFUL");
                String ending = passed ? "" : describe(Reflection.field(arguments[1], "throwable"), title.className);
                // Several tests can have one name.
                endings.merge(title.selector + "\n" + title.name, ending, String::concat);
            }
            return null;
        }
    }
}
