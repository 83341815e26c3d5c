package rootline.hooks;

import rootline.memory.Peek;
import rootline.memory.Tags;

/** Follows a Servlet container's own response: the streams that it hands out, its resets, and in Tomcat its end. */
final class ServletResponses extends Hook {
    private static final Tags<ServletExchange> EXCHANGES = new Tags<>();

    void watch() {
        Points.add(
                this,
                Points.BELOW,
                "javax/servlet/http/HttpServletResponse jakarta/servlet/http/HttpServletResponse",
                "getOutputStream() getWriter() reset() resetBuffer() sendError sendRedirect");
        Points.add(this, "org/apache/catalina/connector/", "Response", "finishResponse()");
    }

    /** Has the body of a response taken from the stream that it hands out. */
    static void follow(Object response, ServletExchange exchange) {
        EXCHANGES.put(response, exchange);
    }

    /** Has an exchange told when Tomcat ends its response, given the object behind the response's facade. */
    static void awaitEnd(Object tomcatResponse, ServletExchange exchange) {
        EXCHANGES.put(tomcatResponse, exchange);
    }

    /** Is called as a request begins, since a container uses its objects again. */
    static void forget(Object response) {
        EXCHANGES.remove(response);
        EXCHANGES.remove(Peek.field(response, "response"));
    }

    @Override
    boolean cares(String method, Object self, Object[] arguments) {
        return EXCHANGES.get(self) != null
                && method.equals("finishResponse") == Peek.is(self, "org.apache.catalina.connector.Response");
    }

    @Override
    boolean before(Visit visit) {
        if (!visit.method.equals("finishResponse")) {
            visit.state = EXCHANGES.get(visit.self);
            return visit.state != null;
        }
        ServletExchange exchange = EXCHANGES.remove(visit.self);
        if (exchange != null) {
            exchange.endErrorPage(visit.lane, Peek.field(visit.self, "facade"));
        }
        return false;
    }

    @Override
    void after(Visit visit, Object result, Throwable error) {
        Body body = ((Exchange) visit.state).response;
        if (error != null) {
            return;
        }
        if (!visit.method.startsWith("get")) {
            body.restart();
            return;
        }
        Object stream = visit.method.equals("getWriter") ? streamBeneathWriter(visit.self) : result;
        if (stream == null) {
            body.endUnreadable();
        } else {
            Bodies.BY_STREAM.put(stream, body);
        }
    }

    /** Returns the stream into which Jetty's writer encodes, or null for another container. */
    private static Object streamBeneathWriter(Object response) {
        Object channel = Peek.field(response, "_servletChannel");
        return channel != null ? Peek.field(channel, "_httpOutput") : Peek.field(response, "_out");
    }
}
