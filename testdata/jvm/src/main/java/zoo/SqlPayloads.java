package zoo;

import java.io.BufferedInputStream;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.io.StringReader;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.sql.Blob;
import java.sql.Clob;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Timestamp;
import java.util.Collections;
import java.util.stream.IntStream;
import javax.sql.rowset.serial.SerialClob;

/** Runs statements that have more than a recording shows. Each long value ends in "END". */
public class SqlPayloads {
    private static final String LONG = String.join("", Collections.nCopies(60, "terms ")) + "END";
    private static final byte[] LONG_BYTES = LONG.getBytes(StandardCharsets.UTF_8);

    private final Connection connection;

    /** Binds the first parameter of a statement. */
    interface Binder {
        void bind(PreparedStatement statement) throws SQLException;
    }

    SqlPayloads(Connection connection) {
        this.connection = connection;
    }

    void insert(String column, Binder binder) throws SQLException {
        try (PreparedStatement insert = connection.prepareStatement("insert into doc (" + column + ") values (?)")) {
            binder.bind(insert);
            insert.executeUpdate();
        }
    }

    void shortText() throws SQLException {
        insert("words", statement -> statement.setString(1, "short"));
    }

    void longValues() throws SQLException {
        insert("words", statement -> statement.setString(1, LONG));
        insert(
                "words",
                statement -> statement.setCharacterStream(1, new StringReader(LONG + " unread"), LONG.length()));
        insert("words", statement -> statement.setClob(1, new SerialClob(LONG.toCharArray())));
        insert("words", statement -> {
            Clob clob = connection.createClob();
            clob.setString(1, LONG);
            statement.setClob(1, clob);
        });
        insert("octets", statement -> statement.setBytes(1, LONG_BYTES));
        insert(
                "octets",
                statement ->
                        statement.setBinaryStream(1, new BufferedInputStream(new ByteArrayInputStream(LONG_BYTES))));
        insert("octets", statement -> {
            Blob blob = connection.createBlob();
            blob.setBytes(1, LONG_BYTES);
            statement.setBlob(1, blob);
        });
    }

    void arrays() throws SQLException {
        Object[] numbers = IntStream.rangeClosed(1, 10).boxed().toArray(Integer[]::new);
        insert("numbers", statement -> statement.setObject(1, numbers));
        insert("numbers", statement -> statement.setArray(1, connection.createArrayOf("integer", numbers)));
    }

    void unreadableStream() throws SQLException {
        InputStream joined =
                new SequenceInputStream(new ByteArrayInputStream(LONG_BYTES), new ByteArrayInputStream(LONG_BYTES));
        insert("octets", statement -> statement.setBinaryStream(1, joined));
    }

    void preparedBatch() throws SQLException {
        try (PreparedStatement insert = connection.prepareStatement("insert into pay values (?, ?, ?, ?)")) {
            for (int i = 1; i <= 20; i++) {
                insert.setInt(1, i);
                insert.setBigDecimal(2, BigDecimal.valueOf(-i * 110, 2));
                insert.setTimestamp(3, i < 20 ? null : Timestamp.valueOf("2020-01-02 03:04:05"));
                insert.setString(4, "canary-of-row-" + i + "-");
                insert.addBatch();
            }
            insert.executeBatch();
        }
    }

    void plainBatch() throws SQLException {
        try (Statement statement = connection.createStatement()) {
            for (int i = 1; i <= 10; i++) {
                statement.addBatch("delete from pay where id = " + i);
            }
            statement.executeBatch();
        }
    }

    void manyBinds() throws SQLException {
        String marks = String.join(", ", Collections.nCopies(70, "?"));
        try (PreparedStatement delete = connection.prepareStatement("delete from pay where id in (" + marks + ")")) {
            for (int i = 1; i <= 70; i++) {
                delete.setLong(i, 100 + i);
            }
            delete.executeUpdate();
        }
    }

    void longStatement() throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute(
                    "delete from pay where id in (" + String.join("", Collections.nCopies(2500, "0, ")) + "4711)");
        }
    }

    public static void main(String[] args) throws SQLException {
        try (Connection connection = DriverManager.getConnection("jdbc:h2:mem:payloads");
                Statement schema = connection.createStatement()) {
            schema.execute("create table doc (words clob, octets blob, numbers integer array)");
            schema.execute("create table pay (id int, amount decimal(9, 2), paid timestamp, password varchar(40))");
            SqlPayloads payloads = new SqlPayloads(connection);
            payloads.shortText();
            payloads.longValues();
            payloads.arrays();
            payloads.unreadableStream();
            payloads.preparedBatch();
            payloads.plainBatch();
            payloads.manyBinds();
            payloads.longStatement();
        }
    }
}
