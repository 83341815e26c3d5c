package rootline.hooks;

import java.nio.charset.StandardCharsets;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import rootline.calls.ThreadState;
import rootline.wire.Anchor;
import rootline.wire.Encoded;
import rootline.wire.Format;
import rootline.wire.Part;
import rootline.wire.Records;

/**
 * Records the statements and the transactions of one JDBC connection. JDBC has no call that begins a transaction: the
 * first statement without auto-commit does.
 */
final class Database {
    private static final AtomicLong TRANSACTIONS = new AtomicLong();

    private boolean manual;
    /** The number of the open transaction, or 0. */
    private long transaction;

    /**
     * Begins a statement's span, and before it a transaction if one is due. The whole text is null unless the shown
     * text was cut.
     */
    Anchor begin(ThreadState threadState, String sql, String wholeSql, Encoded binds) {
        beginTransactionIfDue(threadState);
        return beginStatementSpan(threadState, sql, wholeSql, binds);
    }

    private static Anchor beginStatementSpan(ThreadState threadState, String sql, String wholeSql, Encoded binds) {
        Anchor span = new Anchor(threadState.parent());
        Records.begin(Format.EFFECT, span, threadState.parent(), threadState.line(), "sql", sql, "", binds);
        if (wholeSql != null || sql.length() > Records.MAX_TEXT_LENGTH) {
            Part part = new Part(span, Format.PART_STATEMENT);
            part.value(Format.KIND_STRING, "", (wholeSql == null ? sql : wholeSql).getBytes(StandardCharsets.UTF_8));
            part.end();
        }
        return span;
    }

    private void beginTransactionIfDue(ThreadState threadState) {
        if (manual && transaction == 0) {
            transaction = TRANSACTIONS.incrementAndGet();
            finish(threadState, beginStatementSpan(threadState, "BEGIN", null, null), null, null, 0);
        }
    }

    /** Ends a statement's span. The count of executions is that of a batch, or 0. */
    void finish(ThreadState threadState, Anchor span, Long changed, Throwable error, int executions) {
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
                changed == null ? null : threadState.values.encode(changed),
                threadState.thrown(error),
                threadState.values.named(attributes));
    }

    /** Records a statement that has ended already. */
    void recordEnded(Invocation invocation, String sql, Throwable error) {
        finish(invocation.threadState, beginStatementSpan(invocation.threadState, sql, null, null), null, error, 0);
    }

    /**
     * Records a connection's commit, rollback or savepoint as a statement, and tracks auto-commit. Outside a
     * transaction a commit does not reach the database, and is left out.
     */
    void control(Invocation invocation, Throwable error) {
        if (invocation.method.equals("setSavepoint")) {
            beginTransactionIfDue(invocation.threadState);
            recordEnded(invocation, "SAVEPOINT", error);
        } else if (invocation.method.equals("rollback") && invocation.arguments.length > 0) {
            recordEnded(invocation, "ROLLBACK TO SAVEPOINT", error);
        } else if (!invocation.method.equals("isValid")) {
            boolean setsMode = invocation.method.equals("setAutoCommit");
            manual = setsMode && error == null ? !(Boolean) invocation.arguments[0] : manual;
            if (transaction != 0 && !(setsMode && manual)) {
                recordEnded(invocation, invocation.method.equals("rollback") ? "ROLLBACK" : "COMMIT", error);
                transaction = 0;
            }
        }
    }
}
