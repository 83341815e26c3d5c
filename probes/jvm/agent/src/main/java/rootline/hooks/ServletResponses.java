package rootline.hooks;

import rootline.memory.Reflection;
import rootline.memory.WeakIdentityMap;

/** Follows a Servlet container's own response: the streams that it hands out, its resets, and in Tomcat its end. */
final class ServletResponses extends Hook {
    private static final WeakIdentityMap<ServletExchange> EXCHANGES = new WeakIdentityMap<>();

    void watch() {
        HookPoints.add(
                this,
                HookPoints.BELOW,
                "javax/servlet/http/HttpServletResponse jakarta/servlet/http/HttpServletResponse",
                "getOutputStream() getWriter() reset() resetBuffer() sendError sendRedirect");
        HookPoints.add(this, "org/apache/catalina/connector/", "Response", "finishResponse()");
    }

    /** Records a response's body from the stream that the response will hand out. */
    static void follow(Object response, ServletExchange exchange) {
        EXCHANGES.put(response, exchange);
    }

    /**
     * Arranges for an exchange to be notified when Tomcat ends its response, given the object behind the response's
     * facade.
     */
    static void awaitEnd(Object tomcatResponse, ServletExchange exchange) {
        EXCHANGES.put(tomcatResponse, exchange);
    }

    /** Forgets a response as a request begins, since a container reuses its objects. */
    static void forget(Object response) {
        EXCHANGES.remove(response);
        EXCHANGES.remove(Reflection.field(response, "response"));
    }

    @Override
    boolean cares(String method, Object self, Object[] arguments) {
        return EXCHANGES.get(self) != null
                && method.equals("finishResponse") == Reflection.is(self, "org.apache.catalina.connector.Response");
    }

    @Override
    boolean before(Invocation invocation) {
        if (!invocation.method.equals("finishResponse")) {
            invocation.state = EXCHANGES.get(invocation.self);
            return invocation.state != null;
        }
        ServletExchange exchange = EXCHANGES.remove(invocation.self);
        if (exchange != null) {
            exchange.endErrorPage(invocation.threadState, Reflection.field(invocation.self, "facade"));
        }
        return false;
    }

    @Override
    void after(Invocation invocation, Object result, Throwable error) {
        Body body = ((Exchange) invocation.state).response;
        if (error != null) {
            return;
        }
        if (!invocation.method.startsWith("get")) {
            body.restart();
            return;
        }
        Object stream = invocation.method.equals("getWriter") ? streamBeneathWriter(invocation.self) : result;
        if (stream == null) {
            body.endUnreadable();
        } else {
            Bodies.BY_STREAM.put(stream, body);
        }
    }

    /** Returns the stream into which Jetty's writer encodes, or null for another container. */
    private static Object streamBeneathWriter(Object response) {
        Object channel = Reflection.field(response, "_servletChannel");
        return channel != null ? Reflection.field(channel, "_httpOutput") : Reflection.field(response, "_out");
    }
}
