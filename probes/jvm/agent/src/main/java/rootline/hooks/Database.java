package rootline.hooks;

import java.nio.charset.StandardCharsets;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import rootline.calls.Lane;
import rootline.wire.Anchor;
import rootline.wire.Encoded;
import rootline.wire.Format;
import rootline.wire.Part;
import rootline.wire.Records;

/** One connection's transactions. JDBC has no call that begins one: the first statement without auto-commit does. */
final class Database {
    private static final AtomicLong TRANSACTIONS = new AtomicLong();

    private boolean manual;
    /** The number of the open transaction, or 0. */
    private long transaction;

    /** Begins a statement's span, and before it a transaction if that is due. The whole text is null unless the shown one lacks some. */
    Anchor begin(Lane lane, String sql, String wholeSql, Encoded binds) {
        open(lane);
        return span(lane, sql, wholeSql, binds);
    }

    private static Anchor span(Lane lane, String sql, String wholeSql, Encoded binds) {
        Anchor span = new Anchor(lane.parent());
        Records.begin(Format.EFFECT, span, lane.parent(), lane.line(), "sql", sql, "", binds);
        if (wholeSql != null || sql.length() > Records.LONGEST_TEXT) {
            Part part = new Part(span, Format.PART_STATEMENT);
            part.value(Format.KIND_STRING, "", (wholeSql == null ? sql : wholeSql).getBytes(StandardCharsets.UTF_8));
            part.end();
        }
        return span;
    }

    private void open(Lane lane) {
        if (manual && transaction == 0) {
            transaction = TRANSACTIONS.incrementAndGet();
            finish(lane, span(lane, "BEGIN", null, null), null, null, 0);
        }
    }

    /** The count of executions is that of a batch, or 0. */
    void finish(Lane lane, Anchor span, Long changed, Throwable error, int executions) {
        Map<String, Object> attributes = new LinkedHashMap<>();
        if (executions > 0) {
            attributes.put("executions", executions);
        }
        if (transaction != 0) {
            attributes.put("transaction", transaction);
        }
        Records.send(
                Format.FINISH,
                span,
                changed == null ? null : lane.values.encode(changed),
                lane.thrown(error),
                lane.values.named(attributes));
    }

    /** Records a statement that has ended already. */
    void brief(Visit visit, String sql, Throwable error) {
        finish(visit.lane, span(visit.lane, sql, null, null), null, error, 0);
    }

    /** Follows a method of the connection. Outside a transaction a commit reaches no database. */
    void control(Visit visit, Throwable error) {
        if (visit.method.equals("setSavepoint")) {
            open(visit.lane);
            brief(visit, "SAVEPOINT", error);
        } else if (visit.method.equals("rollback") && visit.arguments.length > 0) {
            brief(visit, "ROLLBACK TO SAVEPOINT", error);
        } else if (!visit.method.equals("isValid")) {
            boolean setsMode = visit.method.equals("setAutoCommit");
            manual = setsMode && error == null ? !(Boolean) visit.arguments[0] : manual;
            if (transaction != 0 && !(setsMode && manual)) {
                brief(visit, visit.method.equals("rollback") ? "ROLLBACK" : "COMMIT", error);
                transaction = 0;
            }
        }
    }
}
