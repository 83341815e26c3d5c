package rootline.hooks;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import rootline.calls.Functions;
import rootline.memory.Reflection;
import rootline.wire.Anchor;
import rootline.wire.Format;
import rootline.wire.Records;

/** Records a query's rows as the program reads them: their count, and the cells of the first few. */
final class Cursor {
    private static final int MAX_COLUMNS = 48;

    private final Anchor query;
    private final Map<Object, String> labels = new HashMap<>();
    /** The indexes or labels that have been read of this row. */
    private final List<Object> columns = new ArrayList<>();

    private int rows;
    /** The place in the row of what was read last, or -1. */
    private int last = -1;

    Cursor(Anchor query) {
        this.query = query;
    }

    /**
     * Counts a row or sends a cell, after a result set's method has returned. The innermost object is the driver's own
     * result set.
     */
    void read(Invocation invocation, Object innermost, Object result) {
        if (invocation.method.equals("next")) {
            boolean more = (Boolean) result;
            if (more || rows == 0) {
                Records.send(Format.ROWS, query, more ? 1 : 0, null, null);
            }
            rows += more ? 1 : 0;
            columns.clear();
            last = -1;
        } else if (rows == 0 || rows > Format.QUERY_ROWS) {
            return;
        } else if (invocation.method.equals("wasNull")) {
            if ((Boolean) result && last >= 0) {
                sendCell(invocation, innermost, null);
            }
        } else if (invocation.method.startsWith("get")) {
            if (!columns.contains(invocation.arguments[0]) && columns.size() < MAX_COLUMNS) {
                columns.add(invocation.arguments[0]);
            }
            last = columns.indexOf(invocation.arguments[0]);
            if (last >= 0) {
                sendCell(invocation, innermost, result);
            }
        }
    }

    private void sendCell(Invocation invocation, Object innermost, Object value) {
        Records.send(
                Format.CELL,
                query,
                rows - 1,
                last,
                label(innermost, columns.get(last)),
                invocation.threadState.values.encodeBrief(value));
    }

    /**
     * Returns a column's name, which is needed for masking. A driver knows the name without asking the database. A
     * result set of the project's own is not asked.
     */
    private String label(Object results, Object column) {
        if (!labels.containsKey(column)) {
            Object label = column instanceof Integer
                            && !Functions.ALL.isOwn(results.getClass().getName())
                    ? Reflection.call(Reflection.call(results, "getMetaData"), "getColumnLabel", column)
                    : column;
            labels.put(column, String.valueOf(label));
        }
        return labels.get(column);
    }
}
