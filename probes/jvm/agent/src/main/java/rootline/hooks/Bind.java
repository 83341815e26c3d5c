package rootline.hooks;

import rootline.values.Values;
import rootline.wire.Encoded;
import rootline.wire.Flattened;
import rootline.wire.Part;

/** A value that is bound to a JDBC statement. It is encoded at once, so that the program's object is not kept alive. */
final class Bind {
    /** The approximate number of bytes that the agent's own objects take for one value. */
    private static final int OVERHEAD = 8;

    /** The parameter's position or name. */
    final String name;

    final Encoded shown;
    /** The complete value, which is the shown one if that lacks nothing. It is null if the content cannot be read. */
    private final Encoded whole;

    /** Reads the value from an invocation of a statement's setter. */
    Bind(Invocation invocation, DriverValues driverValues) {
        Values values = invocation.threadState.values;
        Object[] arguments = invocation.arguments;
        name = String.valueOf(arguments[0]);
        Object value = invocation.method.equals("setNull") ? null : arguments[1];
        // The third argument of setObject is a type, and that of a stream's or a LOB's setter is a length.
        boolean hasLength =
                arguments.length == 3 && arguments[2] instanceof Number && !invocation.method.equals("setObject");
        Object content = driverValues.contentOf(value, hasLength ? ((Number) arguments[2]).longValue() : -1);
        if (content == DriverValues.UNREADABLE) {
            shown = values.encodeBrief(value);
            whole = null;
        } else if (content instanceof Encoded[]) {
            shown = ((Encoded[]) content)[0];
            whole = ((Encoded[]) content)[1];
        } else {
            shown = values.encodeBrief(content);
            whole = Flattened.isWhole(shown) ? shown : values.whole(content);
        }
    }

    /** Returns about how many bytes the whole value takes. */
    int approximateSize() {
        return OVERHEAD + (whole == null ? 0 : whole.size());
    }

    /** Returns whether the shown form of every value is complete, so that no payload is needed. */
    static boolean areShownWhole(Bind[] binds) {
        for (Bind bind : binds) {
            if (bind.whole != bind.shown) {
                return false;
            }
        }
        return true;
    }

    /** Sends the values of one execution. The part ends as unreadable at the first value that cannot be read whole. */
    static void send(Bind[] binds, Part part) {
        for (Bind bind : binds) {
            Flattened value = bind.whole == null ? null : new Flattened(bind.whole);
            if (value == null || !value.isWhole()) {
                part.endUnreadable();
                return;
            }
            part.value(value.kind, bind.name, value.text());
        }
    }
}
