package rootline.hooks;

import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import rootline.calls.Functions;
import rootline.wire.Anchor;
import rootline.wire.Format;
import rootline.wire.Part;

/** The header lines of a request or of a response. */
final class Headers {
    /** What a client writes in these depends on the state of its connections, and not on the program. */
    private static final List<String> OF_CONNECTION = Arrays.asList(
            "Host",
            "Connection",
            "Proxy-Connection",
            "Keep-Alive",
            "Upgrade",
            "Http2-Settings",
            "Content-Length",
            "Transfer-Encoding");

    private final List<String> names = new ArrayList<>();
    private final List<String> values = new ArrayList<>();
    /** True if there are more lines than could be read. */
    private boolean lacksLines;

    private Part part;
    /** How many lines have been sent as the payload's part. */
    private int sent;

    /** Adds a line, with its name in the usual capitals. Anything but two texts is passed over. */
    void add(Object name, Object value) {
        if (name instanceof String && value instanceof String) {
            char[] letters = ((String) name).toCharArray();
            for (int i = 0; i < letters.length; i++) {
                letters[i] = i == 0 || letters[i - 1] == '-'
                        ? Character.toUpperCase(letters[i])
                        : Character.toLowerCase(letters[i]);
            }
            names.add(new String(letters));
            values.add((String) value);
        }
    }

    /** Notes a line that could be read only by running the program's own code. */
    void addUnreadable() {
        lacksLines = true;
    }

    boolean lacksLines() {
        return lacksLines;
    }

    /** Adds the lines in a map from each name to a list of values, which is how the JDK holds them. */
    Headers addAll(Object map) {
        if (map != null) {
            for (Map.Entry<?, ?> header : ((Map<?, ?>) map).entrySet()) {
                // A handler may put a list of its own making among a response's headers.
                if (Functions.ALL.isOwn(header.getValue().getClass().getName())) {
                    addUnreadable();
                    continue;
                }
                for (Object value : (List<?>) header.getValue()) {
                    add(header.getKey(), value);
                }
            }
        }
        return this;
    }

    /** Adds the lines of another attempt at a request, but for those of earlier attempts and those about the connection. */
    void addNew(Headers attempt) {
        lacksLines |= attempt.lacksLines;
        int earlier = size();
        for (int i = 0; i < attempt.size(); i++) {
            boolean known = OF_CONNECTION.contains(attempt.names.get(i));
            for (int j = 0; j < earlier && !known; j++) {
                known = names.get(j).equals(attempt.names.get(i))
                        && values.get(j).equals(attempt.values.get(i));
            }
            if (!known) {
                names.add(attempt.names.get(i));
                values.add(attempt.values.get(i));
            }
        }
    }

    int size() {
        return names.size();
    }

    boolean has(String name) {
        return names.contains(name);
    }

    /** Returns the body's declared length, or -1 if none is declared. */
    long contentLength() {
        int line = names.indexOf("Content-Length");
        try {
            return line < 0 || has("Transfer-Encoding")
                    ? -1
                    : Long.parseLong(values.get(line).trim());
        } catch (NumberFormatException e) {
            return -1;
        }
    }

    /** Joins the values of the lines that have one name, as HTTP allows. */
    Map<String, String> byName() {
        Map<String, String> joined = new LinkedHashMap<>();
        for (int i = 0; i < size(); i++) {
            String earlier = joined.get(names.get(i));
            joined.put(names.get(i), earlier == null ? values.get(i) : earlier + ", " + values.get(i));
        }
        return joined;
    }

    /** Sends the lines that have not been sent, as a part of a span's payload. */
    void send(Anchor span, int partNumber) {
        if (part == null) {
            part = new Part(span, partNumber);
        }
        for (; sent < size(); sent++) {
            part.value(Format.KIND_STRING, names.get(sent), values.get(sent).getBytes(StandardCharsets.UTF_8));
        }
    }

    /** Sends the lines that have not been sent, and ends the part. */
    void end(Anchor span, int partNumber) {
        send(span, partNumber);
        if (lacksLines) {
            part.endUnreadable();
        } else {
            part.end();
        }
    }

    boolean isEnded() {
        return part != null && part.isEnded();
    }
}
