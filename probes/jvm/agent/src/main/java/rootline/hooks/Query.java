package rootline.hooks;

import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import rootline.calls.Lane;
import rootline.wire.Anchor;
import rootline.wire.Encoded;
import rootline.wire.Flattened;
import rootline.wire.Format;
import rootline.wire.Part;
import rootline.wire.Records;

/** A JDBC statement, with the values that have been bound to it. */
final class Query {
    /** The span of its last execution, or null. */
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

    Anchor execute(Visit visit) {
        if (visit.method.endsWith("Batch")) {
            executions = batch.size();
            last = batch.begin(visit.lane, database, sql);
            batch = new Batch();
            return last;
        }
        executions = 0;
        Bind[] binds = binds();
        Map<String, Encoded> named = new LinkedHashMap<>();
        for (Bind bind : binds) {
            named.put(bind.name, bind.shown);
        }
        Encoded shown = visit.lane.values.named(named);
        String text = visit.arguments.length > 0 ? String.valueOf(visit.arguments[0]) : sql;
        last = database.begin(visit.lane, text, null, shown);
        if (!Flattened.isWhole(shown) || !Bind.areShownWhole(binds)) {
            Part part = new Part(last, Format.PART_ARGUMENTS);
            Bind.send(binds, part);
            part.end();
        }
        return last;
    }

    void finish(Lane lane, Object result, Throwable error) {
        countIsDue = Boolean.FALSE.equals(result);
        database.finish(lane, last, changed(result), error, executions);
    }

    /** Returns null where the driver does not say. */
    private static Long changed(Object result) {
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

    /** Follows any other method that has returned. */
    void note(Visit visit, Object result) {
        switch (visit.method) {
            case "addBatch":
                batch.add(visit.arguments.length > 0 ? String.valueOf(visit.arguments[0]) : null, binds());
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
                    Records.send(Format.RESULT, last, visit.lane.values.encode(result));
                }
                countIsDue = false;
                break;
            default:
                if (visit.state instanceof Bind && visit.arguments[0] instanceof Integer) {
                    byPosition.put((Integer) visit.arguments[0], (Bind) visit.state);
                } else if (visit.state instanceof Bind) {
                    byName.put(((Bind) visit.state).name, (Bind) visit.state);
                }
        }
    }
}
