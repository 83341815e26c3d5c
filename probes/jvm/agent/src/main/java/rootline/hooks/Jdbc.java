package rootline.hooks;

import rootline.memory.Peek;
import rootline.memory.Tags;
import rootline.wire.Anchor;

/**
 * Watches any JDBC driver. Where a pool's object passes a call on to the driver's, the outer one counts. A connection
 * is known by the innermost, as a pool wraps that anew for each user.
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
                if (Peek.isSubtype(type, "java.sql." + kind.type)) {
                    return kind;
                }
            }
            return Kind.OTHER;
        }
    };

    private final Tags<Database> databases = new Tags<>();
    private final Tags<Query> queries = new Tags<>();
    private final Tags<Cursor> cursors = new Tags<>();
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
        Points.add(this, "", Points.JDBC, methods.toString());
    }

    @Override
    boolean before(Visit visit) {
        Kind kind = visit.self == null ? Kind.OTHER : KINDS.get(visit.self.getClass());
        if (kind == Kind.OTHER) {
            return false;
        }
        Doing doing = visit.doing;
        if (doing.jdbcKind != null) {
            doing.innermost = kind == doing.jdbcKind ? visit.self : doing.innermost;
            return false;
        }
        if (kind == Kind.STATEMENT && visit.method.startsWith("execute")) {
            visit.state = query(visit.self).execute(visit);
        } else if (kind == Kind.STATEMENT && visit.method.startsWith("set") && visit.arguments.length > 1) {
            // The driver may read a stream to its end within this method.
            visit.state = new Bind(visit, driverValues);
        }
        doing.jdbcKind = kind;
        doing.innermost = visit.self;
        return true;
    }

    @Override
    void after(Visit visit, Object result, Throwable error) {
        Kind kind = visit.doing.jdbcKind;
        Object innermost = visit.doing.innermost;
        visit.doing.jdbcKind = null;
        visit.doing.innermost = null;
        if (kind == Kind.CONNECTION) {
            onConnection(visit, databases.putIfAbsent(innermost, new Database()), result, error);
        } else if (kind == Kind.STATEMENT) {
            onStatement(visit, query(visit.self), result, error);
        } else if (kind != Kind.ROWS) {
            driverValues.changed(visit, error);
        } else if (error == null) {
            Cursor cursor = cursors.get(visit.self);
            if (cursor != null) {
                cursor.read(visit, innermost, result);
            }
        }
    }

    /** One that a driver made for itself has no connection that is known. */
    private Query query(Object statement) {
        Query query = queries.get(statement);
        return query != null ? query : queries.putIfAbsent(statement, new Query(new Database(), ""));
    }

    private void onConnection(Visit visit, Database database, Object result, Throwable error) {
        if (visit.method.startsWith("prepare") || visit.method.equals("createStatement")) {
            String sql = visit.method.startsWith("prepare") ? String.valueOf(visit.arguments[0]) : "";
            if (result != null) {
                queries.put(result, new Query(database, sql));
            } else if (error != null && !sql.isEmpty()) {
                // Some drivers parse a statement as it is prepared.
                database.brief(visit, sql, error);
            }
        } else if (visit.method.startsWith("create")) {
            driverValues.created(visit, result);
        } else {
            database.control(visit, error);
        }
    }

    private void onStatement(Visit visit, Query query, Object result, Throwable error) {
        if (visit.state instanceof Anchor) {
            query.finish(visit.lane, result, error);
        } else if (error == null) {
            query.note(visit, result);
        }
        if (result != null
                && KINDS.get(result.getClass()) == Kind.ROWS
                && query.last != null
                && cursors.get(result) == null) {
            cursors.put(result, new Cursor(query.last));
        }
    }
}
