package rootline.hooks;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import rootline.calls.Functions;
import rootline.calls.Lane;
import rootline.calls.Probe;
import rootline.memory.Peek;
import rootline.memory.Raw;
import rootline.memory.Slot;
import rootline.memory.Tags;
import rootline.values.Errors;
import rootline.values.Names;

/** Incoming requests in any Servlet container, at the outermost filter chain or servlet. */
final class Servlets extends Hook {
    private static final ClassValue<Role> ROLES = new ClassValue<Role>() {
        @Override
        protected Role computeValue(Class<?> type) {
            return new Role(type);
        }
    };

    /** By the container's own request, for when it is dispatched again. */
    private final Tags<ServletExchange> exchanges = new Tags<>();

    void watch() {
        Points.add(this, Points.BELOW, "javax/servlet/FilterChain jakarta/servlet/FilterChain", "doFilter");
        Points.add(this, "", "javax/servlet/http/HttpServlet", "service(Ljavax/servlet/ServletRequest;");
        Points.add(this, "", "jakarta/servlet/http/HttpServlet", "service(Ljakarta/servlet/ServletRequest;");
    }

    /** What the class of a request or a response is. */
    private static final class Role {
        /** Where it has the one that it wraps, or null. */
        private final Slot wrapped;
        /** Says that its methods may be called, as those of a mock or of the program's own may not. */
        private final boolean isLibrarys;

        Role(Class<?> type) {
            boolean wraps = is(type, "ServletRequestWrapper") || is(type, "ServletResponseWrapper");
            Class<?> base = type;
            while (wraps && base.getSuperclass() != Object.class) {
                base = base.getSuperclass();
            }
            wrapped = wraps ? Peek.slot(base, is(type, "ServletRequest") ? "request" : "response") : null;
            isLibrarys = (is(type, "http.HttpServletRequest") || is(type, "http.HttpServletResponse"))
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

    /** A container says so by a wrapper. The one to ask is the outermost that has none of the program's within it. */
    private static boolean isDispatchedAgain(Object request) {
        Object asked = null;
        for (Object at = request; at != null; ) {
            Role role = ROLES.get(at.getClass());
            asked = !role.isLibrarys ? null : asked == null ? at : asked;
            at = role.wrapped == null ? null : Raw.getReference(at, role.wrapped.offset);
        }
        Enum<?> dispatch = (Enum<?>) Peek.call(asked, "getDispatcherType");
        return dispatch != null && !dispatch.name().equals("REQUEST");
    }

    private static boolean is(Class<?> type, String name) {
        return Peek.isSubtype(type, "jakarta.servlet." + name) || Peek.isSubtype(type, "javax.servlet." + name);
    }

    @Override
    boolean before(Visit visit) {
        if (visit.doing.serving != null || visit.arguments.length != 2) {
            return false;
        }
        Object request = unwrap(visit.arguments[0]);
        Object response = unwrap(visit.arguments[1]);
        if (request == null || response == null) {
            return false;
        }
        ServletExchange exchange;
        if (isDispatchedAgain(visit.arguments[0])) {
            exchange = exchanges.get(request);
            if (exchange == null) {
                return false;
            }
            exchange.dispatchAgain();
        } else {
            exchange = new ServletExchange();
            exchanges.put(request, exchange);
            exchange.begin(visit.lane, request, response);
        }
        visit.state = new Object[] {request, response};
        visit.under(exchange.span, false);
        visit.doing.serving = exchange;
        return true;
    }

    @Override
    void after(Visit visit, Object result, Throwable error) {
        ServletExchange exchange = (ServletExchange) visit.doing.serving;
        visit.doing.serving = null;
        Object[] state = (Object[]) visit.state;
        if (exchange == null) {
            return;
        }
        if (exchange.isFinished()) {
            exchange.endErrorPage(visit.lane, state[1]);
        } else if (error != null) {
            boolean wraps = is(error.getClass(), "ServletException") && Errors.cause(error) != null;
            exchange.endDispatch(visit.lane, state[1], wraps ? Errors.cause(error) : error);
        } else if (!(Boolean) Peek.call(state[0], "isAsyncStarted")) {
            exchange.endDispatch(visit.lane, state[1], null);
        } else {
            Object context = Peek.call(state[0], "getAsyncContext");
            Class<?> type = Peek.method(context.getClass(), "addListener", 1).getParameterTypes()[0];
            Peek.call(
                    context,
                    "addListener",
                    Proxy.newProxyInstance(
                            type.getClassLoader(), new Class<?>[] {type}, new Listener(exchange, state[1])));
        }
    }

    /** Hears of the end of a request that has outlived its dispatch. */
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
            Lane lane = method.getName().equals("onComplete") ? Lane.current() : null;
            if (lane == null) {
                return null;
            }
            lane.busy = true;
            try {
                exchange.complete(lane, response);
            } catch (RuntimeException e) {
                Probe.failed("the probe's hook on the end of an asynchronous request", e);
            } finally {
                lane.busy = false;
            }
            return null;
        }
    }
}
