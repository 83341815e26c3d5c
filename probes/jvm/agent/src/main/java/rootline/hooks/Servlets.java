package rootline.hooks;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import rootline.calls.Functions;
import rootline.calls.Probe;
import rootline.calls.ThreadState;
import rootline.memory.FieldSlot;
import rootline.memory.Raw;
import rootline.memory.Reflection;
import rootline.memory.WeakIdentityMap;
import rootline.values.Errors;
import rootline.values.Names;

/** Records the incoming requests of any Servlet container, at the outermost filter chain or servlet. */
final class Servlets extends Hook {
    private static final ClassValue<Role> ROLES = new ClassValue<Role>() {
        @Override
        protected Role computeValue(Class<?> type) {
            return new Role(type);
        }
    };

    /** The exchange of each of the container's own requests, for when a request is dispatched again. */
    private final WeakIdentityMap<ServletExchange> exchanges = new WeakIdentityMap<>();

    void watch() {
        HookPoints.add(this, HookPoints.BELOW, "javax/servlet/FilterChain jakarta/servlet/FilterChain", "doFilter");
        HookPoints.add(this, "", "javax/servlet/http/HttpServlet", "service(Ljavax/servlet/ServletRequest;");
        HookPoints.add(this, "", "jakarta/servlet/http/HttpServlet", "service(Ljakarta/servlet/ServletRequest;");
    }

    /** Says whether a class of requests or responses is a wrapper, and whether its methods may be called. */
    private static final class Role {
        /** The field that holds the wrapped object, or null. */
        private final FieldSlot wrapped;
        /** True if its methods may be called, as those of a mock or of the program's own may not. */
        private final boolean isLibrarys;

        Role(Class<?> type) {
            boolean wraps =
                    isServletType(type, "ServletRequestWrapper") || isServletType(type, "ServletResponseWrapper");
            Class<?> base = type;
            while (wraps && base.getSuperclass() != Object.class) {
                base = base.getSuperclass();
            }
            wrapped = wraps
                    ? Reflection.slot(base, isServletType(type, "ServletRequest") ? "request" : "response")
                    : null;
            isLibrarys =
                    (isServletType(type, "http.HttpServletRequest") || isServletType(type, "http.HttpServletResponse"))
                            && !Names.isGenerated(type.getName())
                            && !Proxy.isProxyClass(type)
                            && !Functions.ALL.isOwn(type.getName());
        }
    }

    /** Returns what is inside any wrappers, or null if its methods must not be called. */
    private static Object unwrap(Object outer) {
        Role role = outer == null ? null : ROLES.get(outer.getClass());
        if (role != null && role.wrapped != null) {
            return unwrap(Raw.getReference(outer, role.wrapped.offset));
        }
        return role != null && role.isLibrarys ? outer : null;
    }

    /**
     * Returns whether this is a later dispatch of a request. A container shows that through a wrapper, so the outermost
     * wrapper that contains none of the program's is asked.
     */
    private static boolean isDispatchedAgain(Object request) {
        Object asked = null;
        for (Object at = request; at != null; ) {
            Role role = ROLES.get(at.getClass());
            asked = !role.isLibrarys ? null : asked == null ? at : asked;
            at = role.wrapped == null ? null : Raw.getReference(at, role.wrapped.offset);
        }
        Enum<?> dispatch = (Enum<?>) Reflection.call(asked, "getDispatcherType");
        return dispatch != null && !dispatch.name().equals("REQUEST");
    }

    private static boolean isServletType(Class<?> type, String name) {
        return Reflection.isSubtype(type, "jakarta.servlet." + name)
                || Reflection.isSubtype(type, "javax.servlet." + name);
    }

    @Override
    boolean before(Invocation invocation) {
        if (invocation.hookState.serving != null || invocation.arguments.length != 2) {
            return false;
        }
        Object request = unwrap(invocation.arguments[0]);
        Object response = unwrap(invocation.arguments[1]);
        if (request == null || response == null) {
            return false;
        }
        ServletExchange exchange;
        if (isDispatchedAgain(invocation.arguments[0])) {
            exchange = exchanges.get(request);
            if (exchange == null) {
                return false;
            }
            exchange.dispatchAgain();
        } else {
            exchange = new ServletExchange();
            exchanges.put(request, exchange);
            exchange.begin(invocation.threadState, request, response);
        }
        invocation.state = new Object[] {request, response};
        invocation.under(exchange.span, false);
        invocation.hookState.serving = exchange;
        return true;
    }

    @Override
    void after(Invocation invocation, Object result, Throwable error) {
        ServletExchange exchange = (ServletExchange) invocation.hookState.serving;
        invocation.hookState.serving = null;
        Object[] state = (Object[]) invocation.state;
        if (exchange == null) {
            return;
        }
        if (exchange.isFinished()) {
            exchange.endErrorPage(invocation.threadState, state[1]);
        } else if (error != null) {
            boolean wraps = isServletType(error.getClass(), "ServletException") && Errors.cause(error) != null;
            exchange.endDispatch(invocation.threadState, state[1], wraps ? Errors.cause(error) : error);
        } else if (!(Boolean) Reflection.call(state[0], "isAsyncStarted")) {
            exchange.endDispatch(invocation.threadState, state[1], null);
        } else {
            Object context = Reflection.call(state[0], "getAsyncContext");
            Class<?> type =
                    Reflection.method(context.getClass(), "addListener", 1).getParameterTypes()[0];
            Reflection.call(
                    context,
                    "addListener",
                    Proxy.newProxyInstance(
                            type.getClassLoader(), new Class<?>[] {type}, new Listener(exchange, state[1])));
        }
    }

    /** An AsyncListener, behind a proxy, that ends the span of a request which has outlived its dispatch. */
    private static final class Listener implements InvocationHandler {
        private final ServletExchange exchange;
        private final Object response;

        Listener(ServletExchange exchange, Object response) {
            this.exchange = exchange;
            this.response = response;
        }

        @Override
        public Object invoke(Object proxy, Method method, Object[] arguments) throws ReflectiveOperationException {
            if (method.getDeclaringClass() == Object.class) {
                return method.getName().equals("equals") ? (Object) (proxy == arguments[0]) : method.invoke(this);
            }
            ThreadState threadState = method.getName().equals("onComplete") ? ThreadState.current() : null;
            if (threadState == null) {
                return null;
            }
            threadState.busy = true;
            try {
                exchange.complete(threadState, response);
            } catch (RuntimeException e) {
                Probe.failed("the probe's hook on the end of an asynchronous request", e);
            } finally {
                threadState.busy = false;
            }
            return null;
        }
    }
}
