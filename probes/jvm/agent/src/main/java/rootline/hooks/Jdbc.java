package rootline.hooks;

import rootline.memory.Reflection;
import rootline.memory.WeakIdentityMap;
import rootline.wire.Anchor;

/**
 * Watches any JDBC driver. Where a pool's object passes a call on to the driver's object, the outer call counts. A
 * connection is identified by the innermost object, since a pool wraps that anew for each user.
 */
final class Jdbc extends Hook {
    private static final String TYPES =
            "String NString Boolean Byte Short Int Long Float Double BigDecimal Bytes Date Time Timestamp Object"
                    + " AsciiStream BinaryStream CharacterStream NCharacterStream Blob Clob NClob Array URL SQLXML"
                    + " UnicodeStream RowId Ref";
    private static final ClassValue<Kind> KINDS = new ClassValue<Kind>() {
        @Override
        protected Kind computeValue(Class<?> type) {
            for (Kind kind : Kind.values()) {
                if (Reflection.isSubtype(type, "java.sql." + kind.type)) {
                    return kind;
                }
            }
            return Kind.OTHER;
        }
    };

    private final WeakIdentityMap<Database> databases = new WeakIdentityMap<>();
    private final WeakIdentityMap<Query> queries = new WeakIdentityMap<>();
    private final WeakIdentityMap<Cursor> cursors = new WeakIdentityMap<>();
    private final DriverValues driverValues = new DriverValues();

    /** Which of JDBC's interfaces an object has. */
    enum Kind {
        CONNECTION("Connection"),
        STATEMENT("Statement"),
        ROWS("ResultSet"),
        BLOB("Blob"),
        CLOB("Clob"),
        XML("SQLXML"),
        OTHER("");

        private final String type;

        Kind(String type) {
            this.type = type;
        }
    }

    void watch() {
        String text = "(Ljava/lang/String;";
        StringBuilder methods = new StringBuilder("createStatement prepareStatement" + text + " prepareCall" + text);
        methods.append(" setAutoCommit(Z) commit() rollback() rollback(Ljava/sql/ setSavepoint isValid(I)");
        for (String name : "execute executeQuery executeUpdate executeLargeUpdate addBatch".split(" ")) {
            methods.append(' ').append(name).append("() ").append(name).append(text);
        }
        methods.append(
                " executeBatch() executeLargeBatch() clearBatch() clearParameters() getResultSet() getUpdateCount()");
        methods.append(" next()Z wasNull() setNull(I setNull").append(text);
        methods.append(" createArrayOf createBlob() createClob() createNClob() createSQLXML() truncate(J) setResult(");
        methods.append(" setBytes(J setString(J setBinaryStream(J setCharacterStream(J setAsciiStream(J");
        methods.append(" setBinaryStream() setCharacterStream()");
        for (String type : TYPES.split(" ")) {
            methods.append(" set").append(type).append("(I set").append(type).append(text);
            methods.append(" get").append(type).append("(I get").append(type).append(text);
        }
        HookPoints.add(this, "", HookPoints.JDBC, methods.toString());
    }

    @Override
    boolean before(Invocation invocation) {
        Kind kind = invocation.self == null ? Kind.OTHER : KINDS.get(invocation.self.getClass());
        if (kind == Kind.OTHER) {
            return false;
        }
        HookState hookState = invocation.hookState;
        if (hookState.jdbcKind != null) {
            hookState.innermost = kind == hookState.jdbcKind ? invocation.self : hookState.innermost;
            return false;
        }
        if (kind == Kind.STATEMENT && invocation.method.startsWith("execute")) {
            invocation.state = query(invocation.self).execute(invocation);
        } else if (kind == Kind.STATEMENT && invocation.method.startsWith("set") && invocation.arguments.length > 1) {
            // The driver may read a stream to its end within this method.
            invocation.state = new Bind(invocation, driverValues);
        }
        hookState.jdbcKind = kind;
        hookState.innermost = invocation.self;
        return true;
    }

    @Override
    void after(Invocation invocation, Object result, Throwable error) {
        Kind kind = invocation.hookState.jdbcKind;
        Object innermost = invocation.hookState.innermost;
        invocation.hookState.jdbcKind = null;
        invocation.hookState.innermost = null;
        if (kind == Kind.CONNECTION) {
            onConnection(invocation, databases.putIfAbsent(innermost, new Database()), result, error);
        } else if (kind == Kind.STATEMENT) {
            onStatement(invocation, query(invocation.self), result, error);
        } else if (kind != Kind.ROWS) {
            driverValues.changed(invocation, error);
        } else if (error == null) {
            Cursor cursor = cursors.get(invocation.self);
            if (cursor != null) {
                cursor.read(invocation, innermost, result);
            }
        }
    }

    /** Returns the state of a statement. A statement that a driver made for itself has no known connection. */
    private Query query(Object statement) {
        Query query = queries.get(statement);
        return query != null ? query : queries.putIfAbsent(statement, new Query(new Database(), ""));
    }

    /** Handles the end of a connection's method: tracks a new statement or LOB, or records a change of transaction. */
    private void onConnection(Invocation invocation, Database database, Object result, Throwable error) {
        if (invocation.method.startsWith("prepare") || invocation.method.equals("createStatement")) {
            String sql = invocation.method.startsWith("prepare") ? String.valueOf(invocation.arguments[0]) : "";
            if (result != null) {
                queries.put(result, new Query(database, sql));
            } else if (error != null && !sql.isEmpty()) {
                // Some drivers parse a statement as it is prepared.
                database.recordEnded(invocation, sql, error);
            }
        } else if (invocation.method.startsWith("create")) {
            driverValues.created(invocation, result);
        } else {
            database.control(invocation, error);
        }
    }

    /** Handles the end of a statement's method, and starts to follow any result set that the method returns. */
    private void onStatement(Invocation invocation, Query query, Object result, Throwable error) {
        if (invocation.state instanceof Anchor) {
            query.finish(invocation.threadState, result, error);
        } else if (error == null) {
            query.note(invocation, result);
        }
        if (result != null
                && KINDS.get(result.getClass()) == Kind.ROWS
                && query.last != null
                && cursors.get(result) == null) {
            cursors.put(result, new Cursor(query.last));
        }
    }
}
