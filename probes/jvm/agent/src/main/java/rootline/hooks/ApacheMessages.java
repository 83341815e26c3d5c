package rootline.hooks;

import java.net.URI;
import java.util.List;
import rootline.calls.Functions;
import rootline.memory.Reflection;

/**
 * Reads the requests and responses of Apache HttpClient 4 and 5. A program may extend their classes, as it must to send
 * a DELETE with a body in version 4. Such an object is read by its fields, so that none of its methods runs.
 */
final class ApacheMessages {
    private ApacheMessages() {}

    private static boolean isProjectObject(Object object) {
        return object != null && Functions.ALL.isOwn(object.getClass().getName());
    }

    private static boolean isVersion4(Object message) {
        return Reflection.is(message, "org.apache.http.HttpMessage");
    }

    /** Returns whether a request's method is known only once the client has made its wrapper of the request. */
    static boolean needsWrapper(Object request) {
        return isVersion4(request) && isProjectObject(request);
    }

    private static boolean isWrapper(Object request) {
        return isVersion4(request) && Reflection.field(request, "original") != null;
    }

    /** Reads a property: by its field if the object's class is the project's, and otherwise by its getter. */
    private static Object property(Object object, String field, String getter) {
        return isProjectObject(object) ? Reflection.field(object, field) : Reflection.call(object, getter);
    }

    /** Returns a request's HTTP method. */
    static String method(Object request) {
        if (isWrapper(request)) {
            return Reflection.text(request, "method");
        }
        Object line = isVersion4(request) ? property(request, "requestline", "getRequestLine") : request;
        return String.valueOf(property(line, "method", "getMethod"));
    }

    /** Returns a request's URL. The host is the one that was given beside the request, or null. */
    static String url(Object host, Object request) {
        String target = target(request);
        if (!target.startsWith("/") || host == null && isVersion4(request)) {
            return target;
        }
        if (host != null) {
            return Reflection.call(host, "toURI") + target;
        }
        return property(request, "scheme", "getScheme") + "://" + property(request, "authority", "getAuthority")
                + target;
    }

    /** Returns the target in a request's first line: a path with its query, or a whole URL. */
    private static String target(Object request) {
        if (!isVersion4(request)) {
            Object path = property(request, "path", "getRequestUri");
            return path == null ? "/" : (String) path;
        }
        if (!isWrapper(request) && !isProjectObject(request)) {
            return String.valueOf(property(Reflection.call(request, "getRequestLine"), "uri", "getUri"));
        }
        Object uri = Reflection.field(request, "uri");
        if (uri == null && isWrapper(request)) {
            return target(Reflection.field(request, "original"));
        }
        return uri instanceof URI ? ((URI) uri).toASCIIString() : String.valueOf(uri);
    }

    /** Returns a response's status code, or 0 if there is no response. */
    static int status(Object response) {
        Object status = isVersion4(response)
                ? property(property(response, "statusline", "getStatusLine"), "statusCode", "getStatusCode")
                : property(response, "code", "getCode");
        return status instanceof Number ? ((Number) status).intValue() : 0;
    }

    /** Adds the header lines of a request or of a response. */
    static Headers lines(Object message, Headers headers) {
        Object group =
                isVersion4(message) && isProjectObject(message) ? Reflection.field(message, "headergroup") : message;
        Object all = property(group, "headers", isVersion4(message) ? "getAllHeaders" : "getHeaders");
        if (all instanceof List && !isProjectObject(all)) {
            all = ((List<?>) all).toArray();
        }
        if (!(all instanceof Object[])) {
            headers.addUnreadable();
            return headers;
        }
        for (Object header : (Object[]) all) {
            Object name = property(header, "name", "getName");
            Object value = property(header, "value", "getValue");
            if (isProjectObject(header) && !(name instanceof String && value instanceof String)) {
                headers.addUnreadable();
            }
            headers.add(name, value);
        }
        return headers;
    }
}
