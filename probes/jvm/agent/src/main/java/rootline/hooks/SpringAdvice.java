package rootline.hooks;

import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import org.objectweb.asm.Type;
import rootline.calls.Call;
import rootline.calls.Function;
import rootline.calls.Functions;
import rootline.calls.ThreadState;
import rootline.memory.FieldSlot;
import rootline.memory.Reflection;
import rootline.wire.Format;
import rootline.wire.Records;

/**
 * Marks a call that Spring runs in a transaction, a retry or a cache. It goes by the interceptor that really runs, so a
 * method that its own class calls, which no proxy sees, has no mark whatever its annotations say.
 */
final class SpringAdvice extends Hook {
    /** An interceptor that is running, and waits for the call of the method that it intercepts. */
    private static final class Waiting implements ThreadState.Watcher {
        private ThreadState.Watcher outer;
        private ThreadState threadState;
        private String label;
        private Method method;
        /** The depth at which the method has run, or 0. A deeper call of it is a recursive one. */
        private int depth;

        @Override
        public void began(Call call) {
            if (outer != null) {
                outer.began(call);
            }
            if ((depth == 0 || call.depth <= depth) && matches(call.function)) {
                depth = call.depth;
                mark(threadState, call, label);
            }
        }

        /**
         * Returns whether a function is the intercepted method, by its name and its count of parameters. A generic
         * interface's method has other types than the class's.
         */
        boolean matches(Function function) {
            return function.method.equals(method.getName())
                    && Type.getArgumentCount(function.descriptor) == method.getParameterCount();
        }
    }

    void watch() {
        HookPoints.add(
                this,
                "org/springframework/",
                "transaction/interceptor/TransactionInterceptor cache/interceptor/CacheInterceptor",
                "invoke");
        HookPoints.add(
                this,
                "org/springframework/retry/interceptor/",
                "RetryOperationsInterceptor StatefulRetryOperationsInterceptor",
                "invoke");
        HookPoints.add(this, "org/springframework/resilience/retry/", "AbstractRetryInterceptor", "invoke");
    }

    /** Sends the attribute that says under which annotation a call runs. */
    private static void mark(ThreadState threadState, Call call, String label) {
        call.sendDeferred();
        Records.send(Format.ATTRIBUTE, call, "under", threadState.values.encode(label));
    }

    @Override
    boolean before(Invocation invocation) {
        Object method = Reflection.field(invocation.arguments[0], "method");
        if (!(method instanceof Method)) {
            return false;
        }
        Waiting waiting = new Waiting();
        waiting.threadState = invocation.threadState;
        waiting.method = (Method) method;
        waiting.label = annotationLabel(invocation.self.getClass().getName(), waiting.method);
        waiting.outer = invocation.threadState.watcher;
        invocation.threadState.watcher = waiting;
        invocation.state = waiting;
        return true;
    }

    private static String annotationLabel(String interceptor, Method method) {
        if (!interceptor.contains("Cache")) {
            return interceptor.contains("Retry") ? "@Retryable" : "@Transactional";
        }
        for (Annotation annotation : method.getAnnotations()) {
            if (annotation.annotationType().getSimpleName().startsWith("Cach")) {
                return "@" + annotation.annotationType().getSimpleName();
            }
        }
        return "@Cacheable";
    }

    @Override
    void after(Invocation invocation, Object result, Throwable error) {
        Waiting waiting = (Waiting) invocation.state;
        invocation.threadState.watcher = waiting.outer;
        if (waiting.depth != 0 || error != null || !waiting.label.equals("@Cacheable")) {
            return;
        }
        // The cache has answered, and the method has not run.
        Object target = Reflection.field(invocation.arguments[0], "target");
        for (Class<?> type = target == null ? null : target.getClass(); type != null; type = type.getSuperclass()) {
            for (Function function : Functions.ALL.of(type.getName())) {
                if (function.method.equals(waiting.method.getName())
                        && function.descriptor.equals(Type.getMethodDescriptor(waiting.method))) {
                    recordCacheHit(invocation, function, target, result);
                    return;
                }
            }
        }
    }

    /** Records a call that the cache answered, as if the method had run and returned the cached result. */
    private static void recordCacheHit(Invocation invocation, Function function, Object target, Object result) {
        Object[] arguments = (Object[]) Reflection.field(invocation.arguments[0], "arguments");
        invocation.threadState.busy = false;
        Call call = Call.open(function.number()).add(target);
        for (int i = 1; i < function.sorts.length; i++) {
            call = function.sorts[i] == 'L' ? call.add(arguments[i - 1]) : call.add(unboxedBits(arguments[i - 1]));
        }
        call = call.begin();
        invocation.threadState.busy = true;
        mark(invocation.threadState, call, "@Cacheable (hit)");
        if (function.resultSort == 'L' || function.resultSort == 'V') {
            Call.returned(result, call);
        } else {
            Call.returned(unboxedBits(result), call);
        }
    }

    private static long unboxedBits(Object box) {
        FieldSlot value = Reflection.slot(box.getClass(), "value");
        return FieldSlot.bits(value.sort, box, value.offset);
    }
}
