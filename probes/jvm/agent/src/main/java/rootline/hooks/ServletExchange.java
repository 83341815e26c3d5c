package rootline.hooks;

import java.lang.ref.WeakReference;
import java.util.Collection;
import java.util.Enumeration;
import java.util.Set;
import java.util.TreeSet;
import rootline.calls.ThreadState;
import rootline.memory.Reflection;
import rootline.wire.Format;
import rootline.wire.Records;

/** A request in a Servlet container. The requests and responses that it is given are the container's own, and no wrappers. */
final class ServletExchange extends Exchange {
    /** Stands among the response's headers for the message that was given to sendError. No header can have this name. */
    private static final String ERROR_MESSAGE = "(error message)";

    private static final int NOT_MODIFIED = 304;

    private final Headers responseHeaders = new Headers();
    private WeakReference<Object> weakResponse;
    private Container container = Container.OTHER;
    private boolean isHead;
    /** The status that the collector has, or 0. */
    private int status;
    /** True if Tomcat has sent the status. It still notes a 500 for its own log after an exception. */
    private boolean statusIsSent;

    /** Where a kind of container keeps the bodies. */
    private enum Container {
        /** In the two buffers that lie beneath its streams. */
        TOMCAT,
        /** In the arrays of Spring's mock request and response. */
        MOCK,
        /** In the streams that it hands out. */
        OTHER
    }

    ServletExchange() {
        super(true);
    }

    /** Begins the request's span and starts to follow its bodies, unless the request is left out. */
    void begin(ThreadState threadState, Object servletRequest, Object servletResponse) {
        String method = (String) Reflection.call(servletRequest, "getMethod");
        String name = method + " " + Reflection.call(servletRequest, "getRequestURI");
        ServletResponses.forget(servletResponse);
        if (skip(name)) {
            return;
        }
        Enumeration<?> names = (Enumeration<?>) Reflection.call(servletRequest, "getHeaderNames");
        // A container may list a name once for each of its lines.
        Set<String> seen = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        while (names != null && names.hasMoreElements()) {
            String header = (String) names.nextElement();
            Enumeration<?> values =
                    seen.add(header) ? (Enumeration<?>) Reflection.call(servletRequest, "getHeaders", header) : null;
            while (values != null && values.hasMoreElements()) {
                requestHeaders.add(header, values.nextElement());
            }
        }
        String client = address(
                Reflection.call(servletRequest, "getRemoteAddr"), Reflection.call(servletRequest, "getRemotePort"));
        String server = address(
                Reflection.call(servletRequest, "getLocalAddr"), Reflection.call(servletRequest, "getLocalPort"));
        // A test's stand-in for a container makes up one address for both ends.
        boolean real = !client.equals(server);
        serve(
                threadState,
                name,
                (String) Reflection.call(servletRequest, "getQueryString"),
                real ? client : "",
                real ? server : "");
        isHead = "HEAD".equals(method);
        weakResponse = new WeakReference<>(servletResponse);
        findBodies(servletRequest, servletResponse);
    }

    /** Tells which kind of container this is, and arranges for both bodies to be recorded from where it keeps them. */
    private void findBodies(Object servletRequest, Object servletResponse) {
        Object input = Reflection.field(servletRequest, "request", "inputBuffer");
        Object output = Reflection.field(servletResponse, "response", "outputBuffer");
        if (Reflection.is(input, "org.apache.catalina.connector.InputBuffer") && output != null) {
            container = Container.TOMCAT;
            Bodies.BY_STREAM.put(input, request);
            Bodies.BY_STREAM.put(output, response);
        } else if (Reflection.is(servletResponse, "org.springframework.mock.web.MockHttpServletResponse")) {
            container = Container.MOCK;
            request.setWhole(Reflection.field(servletRequest, "content"), 0, -1);
        } else {
            ServletResponses.follow(servletResponse, this);
        }
    }

    /** Returns whether the request's body is what the serving thread reads from any ServletInputStream. */
    boolean isReadByAnyStream() {
        return container == Container.OTHER && !isLeftOut();
    }

    /**
     * Resumes recording the response if the request is dispatched again after its span has ended, as it is for the
     * program's error page.
     */
    void dispatchAgain() {
        if (isFinished()) {
            response.resume();
        }
    }

    /**
     * Ends the request's span after a dispatch that has not made the request asynchronous. In Tomcat the response stays
     * open for an error page.
     */
    synchronized void endDispatch(ThreadState threadState, Object servletResponse, Throwable error) {
        Object inner = container == Container.TOMCAT ? Reflection.field(servletResponse, "response") : null;
        if (inner != null && (error != null || (Boolean) Reflection.call(inner, "isError"))) {
            // An error page follows. Tomcat's own is left out, as it is none of the program's work.
            response.pause();
            statusIsSent = (Boolean) Reflection.call(inner, "isCommitted");
            ServletResponses.awaitEnd(inner, this);
        } else {
            if (error != null
                    && container == Container.OTHER
                    && !(Boolean) Reflection.call(servletResponse, "isCommitted")) {
                response.restart();
            }
            endResponse(servletResponse);
        }
        // After an exception the container has yet to choose the status, unless it has sent one.
        boolean hasStatus = error == null || (Boolean) Reflection.call(servletResponse, "isCommitted");
        status = hasStatus ? (Integer) Reflection.call(servletResponse, "getStatus") : 0;
        finish(threadState, status, error);
    }

    /** Ends the response and the span of an asynchronous request. */
    synchronized void complete(ThreadState threadState, Object servletResponse) {
        if (isFinished()) {
            endErrorPage(threadState, servletResponse);
            return;
        }
        endResponse(servletResponse);
        status = (Integer) Reflection.call(servletResponse, "getStatus");
        finish(threadState, status, null);
    }

    /**
     * Ends the response once the container has handled an error, and corrects the status of the span, which has ended
     * already.
     */
    synchronized void endErrorPage(ThreadState threadState, Object servletResponse) {
        if (isLeftOut()) {
            return;
        }
        endResponse(servletResponse);
        int sent = (Integer) Reflection.call(servletResponse, "getStatus");
        if (sent != status && !statusIsSent) {
            status = sent;
            Records.send(Format.RESULT, span, threadState.values.encode(sent));
        }
    }

    /** Sends the response's headers, and ends its body. */
    private void endResponse(Object servletResponse) {
        if (isLeftOut()) {
            return;
        }
        if (!responseHeaders.isEnded()) {
            readHeaders(servletResponse);
            responseHeaders.end(span, Format.PART_RESPONSE_HEADERS);
        }
        if (container == Container.MOCK) {
            Object content = Reflection.field(servletResponse, "content");
            response.setWhole(Reflection.field(content, "buf"), 0, Reflection.integer(content, "count"));
        } else if (!isFinished() && hasBody(servletResponse) && response.contradicts(responseHeaders.contentLength())) {
            // The container has sent bytes by another way than its stream, as it does with a file.
            response.endUnreadable();
        } else {
            response.end();
        }
    }

    /** Returns false for the answer to HEAD and for a 304, which declare the length of a body that they do not have. */
    private boolean hasBody(Object servletResponse) {
        return !isHead && (Integer) Reflection.call(servletResponse, "getStatus") != NOT_MODIFIED;
    }

    private void readHeaders(Object servletResponse) {
        readContentType(servletResponse);
        Set<String> seen = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        seen.add("Content-Type");
        for (Object name : (Collection<?>) Reflection.call(servletResponse, "getHeaderNames")) {
            if (seen.add((String) name)) {
                for (Object value : (Collection<?>) Reflection.call(servletResponse, "getHeaders", name)) {
                    responseHeaders.add(name, value);
                }
            }
        }
        if (container == Container.TOMCAT) {
            readTomcatHeaders(Reflection.field(servletResponse, "response", "coyoteResponse"));
        } else if (container == Container.MOCK) {
            responseHeaders.add(ERROR_MESSAGE, Reflection.field(servletResponse, "errorMessage"));
        }
    }

    /**
     * Adds the language, the length and the error message, which Tomcat keeps apart from the headers until it commits
     * the response.
     */
    private void readTomcatHeaders(Object coyoteResponse) {
        if (!responseHeaders.has("Content-Language")) {
            responseHeaders.add("Content-Language", Reflection.field(coyoteResponse, "contentLanguage"));
        }
        Object length = Reflection.field(coyoteResponse, "contentLength");
        if (!responseHeaders.has("Content-Length") && length instanceof Long && (Long) length >= 0) {
            responseHeaders.add("Content-Length", length.toString());
        }
        responseHeaders.add(ERROR_MESSAGE, Reflection.field(coyoteResponse, "message"));
    }

    /**
     * Sends the Content-Type. The other headers are read at the end, as the program may set them until the response is
     * committed.
     */
    @Override
    void beforeResponseBody() {
        if (!responseHeaders.isEnded()) {
            readContentType(weakResponse.get());
            responseHeaders.send(span, Format.PART_RESPONSE_HEADERS);
        }
    }

    private void readContentType(Object servletResponse) {
        if (!responseHeaders.has("Content-Type")) {
            responseHeaders.add("Content-Type", Reflection.call(servletResponse, "getContentType"));
        }
    }
}
