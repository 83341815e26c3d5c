package rootline.hooks;

import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import rootline.calls.ThreadState;
import rootline.wire.Anchor;
import rootline.wire.Encoded;
import rootline.wire.Flattened;
import rootline.wire.Format;
import rootline.wire.Part;
import rootline.wire.Records;

/** A JDBC statement, with the values that have been bound to it. */
final class Query {
    /** The span of the statement's last execution, or null. */
    Anchor last;

    private final Database database;
    private final String sql;
    private final Map<Integer, Bind> byPosition = new TreeMap<>();
    private final Map<String, Bind> byName = new LinkedHashMap<>();
    private Batch batch = new Batch();
    private int executions;
    private boolean countIsDue;

    Query(Database database, String sql) {
        this.database = database;
        this.sql = sql;
    }

    private Bind[] binds() {
        List<Bind> all = new ArrayList<>(byPosition.values());
        all.addAll(byName.values());
        return all.toArray(new Bind[0]);
    }

    /**
     * Begins and returns the span of an execution or a batch. Bind values that the span does not show whole are sent as
     * a payload.
     */
    Anchor execute(Invocation invocation) {
        if (invocation.method.endsWith("Batch")) {
            executions = batch.size();
            last = batch.begin(invocation.threadState, database, sql);
            batch = new Batch();
            return last;
        }
        executions = 0;
        Bind[] binds = binds();
        Map<String, Encoded> named = new LinkedHashMap<>();
        for (Bind bind : binds) {
            named.put(bind.name, bind.shown);
        }
        Encoded shown = invocation.threadState.values.named(named);
        String text = invocation.arguments.length > 0 ? String.valueOf(invocation.arguments[0]) : sql;
        last = database.begin(invocation.threadState, text, null, shown);
        if (!Flattened.isWhole(shown) || !Bind.areShownWhole(binds)) {
            Part part = new Part(last, Format.PART_ARGUMENTS);
            Bind.send(binds, part);
            part.end();
        }
        return last;
    }

    /** Ends the last execution's span, with the number of rows changed or the error. */
    void finish(ThreadState threadState, Object result, Throwable error) {
        countIsDue = Boolean.FALSE.equals(result);
        database.finish(threadState, last, rowsChanged(result), error, executions);
    }

    /** Returns the number of rows changed, or null if the driver does not say. */
    private static Long rowsChanged(Object result) {
        if (result instanceof Number) {
            return ((Number) result).longValue();
        }
        if (!(result instanceof int[] || result instanceof long[])) {
            return null;
        }
        long sum = 0;
        for (int i = 0; i < Array.getLength(result); i++) {
            if (Array.getLong(result, i) < 0) {
                return null;
            }
            sum += Array.getLong(result, i);
        }
        return sum;
    }

    /**
     * Tracks bind values and batches, and sends an update count that comes late, after a statement's method that
     * executes nothing has returned.
     */
    void note(Invocation invocation, Object result) {
        switch (invocation.method) {
            case "addBatch":
                batch.add(invocation.arguments.length > 0 ? String.valueOf(invocation.arguments[0]) : null, binds());
                break;
            case "clearBatch":
                batch = new Batch();
                break;
            case "clearParameters":
                byPosition.clear();
                byName.clear();
                break;
            case "getUpdateCount":
                if (countIsDue && (Integer) result >= 0) {
                    Records.send(Format.RESULT, last, invocation.threadState.values.encode(result));
                }
                countIsDue = false;
                break;
            default:
                if (invocation.state instanceof Bind && invocation.arguments[0] instanceof Integer) {
                    byPosition.put((Integer) invocation.arguments[0], (Bind) invocation.state);
                } else if (invocation.state instanceof Bind) {
                    byName.put(((Bind) invocation.state).name, (Bind) invocation.state);
                }
        }
    }
}
