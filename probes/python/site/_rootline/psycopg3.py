"""psycopg 3, plain and async."""

from __future__ import annotations

from . import native, sql
from .hooks import after, before
from .native import items, of, peek, text
from .postgres import IN_TRANSACTION, composed
from .safe import RecentByAddress, comes_from
from .taps import ITEM

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_CURSOR_MODULES = "psycopg.cursor psycopg.cursor_async psycopg.server_cursor psycopg._server_cursor psycopg._server_cursor_async"
_COPY_MODULES = "psycopg.copy psycopg._copy psycopg._copy_async"
# The COPY that each cursor is in.
_copying = RecentByAddress()


def _of_cursors(*methods: str) -> list[str]:
    """Return the qualified names of some methods on each class of cursor."""
    return [f"{kind}.{method}" for kind in ("Cursor", "AsyncCursor", "ServerCursor", "AsyncServerCursor") for method in methods]


def _finish(statement: sql.Statement, connection: object, error: object, changed: object = None) -> None:
    wire = peek(connection, "pgconn")
    statement.finish(connection, comes_from(wire, "psycopg") and wire.transaction_status in IN_TRANSACTION, error, changed)


@before(_CURSOR_MODULES, *_of_cursors("execute"))
def _execute(query: object, params: object) -> sql.Statement | None:
    return sql.begin(composed(query), params, driver_gives_rows=True)


@before(_CURSOR_MODULES, *_of_cursors("executemany"))
def _execute_many(query: object, params_seq: object) -> sql.Statement | None:
    return sql.begin(composed(query), params_seq, many=True, driver_gives_rows=True)


@after("psycopg._queries", "PostgresQuery.dump", "PostgresClientQuery.dump", "PostgresRawQuery.dump", "RawPostgresQuery.dump")
def _dumped(self: object, last: object, error: object) -> None:
    """Send one execution's values, with the bytes that the driver has turned them into."""
    if (statement := sql.running()) and statement.arguments and last is not None and error is None:
        sent, order = items(peek(self, "params")), items(peek(self, "_order"))
        statement.arguments.add_adapted(last, dict(zip(order, sent, strict=False)) if order else sent)


@after("psycopg._queries", "PostgresQuery.convert", "PostgresClientQuery.convert", "PostgresRawQuery.convert")
def _converted(self: object, last: object) -> None:
    """Take the full text of a statement that was built from objects, once the driver has put it together."""
    if (statement := sql.running()) and statement.lacks_text:
        statement.give_text(peek(self, "query"))
        # A template string has its values within it.
        if last is None and items(sent := peek(self, "params")):
            statement.send_arguments().add(sent)


@before(_CURSOR_MODULES, *_of_cursors("stream"))
def _stream(query: object, params: object) -> sql.Statement | None:
    """Begin a streamed query, and add each row as the generator yields it."""
    statement = _execute(query, params)

    def report(event: int, row: object, _argument: object) -> bool:
        if statement and event == ITEM:
            statement.read([row])
        return True

    native.tap_yields(report)
    return statement


@after("psycopg._cursor_base psycopg.cursor", "BaseCursor._stream_fetchone_gen")
def _streamed(result: object) -> None:
    """Take a streamed query's column names from its first result."""
    if (statement := sql.running()) and statement.columns is None:
        statement.columns = _columns(result)


@before(_CURSOR_MODULES, *_of_cursors("copy"))
def _copy(self: object, statement: object, params: object) -> sql.Statement | None:
    """Begin a COPY. The hooked generator runs for as long as the program's with block."""
    begun = _execute(statement, params)
    _copying.put(self, begun)
    return begun


@before(_COPY_MODULES, "Copy.write", "AsyncCopy.write")
def _data_copied(self: object, buffer: object) -> None:
    if statement := _copying.get(peek(self, "cursor")):
        statement.copies_in().add_data(buffer)


@before(_COPY_MODULES, "Copy.write_row", "AsyncCopy.write_row")
def _row_copied(self: object, row: object) -> None:
    if statement := _copying.get(peek(self, "cursor")):
        statement.copies_in().take(row)


def _columns(answer: Any) -> list[str] | None:
    """Return the column names of a libpq result, or None."""
    return [text(answer.fname(column)) for column in range(answer.nfields)] or None if comes_from(answer, "psycopg") else None


@after(_CURSOR_MODULES, *_of_cursors("stream", "copy"))
def _closed(state: sql.Statement | None, self: object, error: object) -> None:
    """End the statement of a stream or of a COPY, as its generator ends."""
    _copying.take(self)
    if state:
        _finish(state, peek(self, "_conn"), None if of(error, GeneratorExit) else error, peek(self, "_rowcount"))


@after(_CURSOR_MODULES, *_of_cursors("execute", "executemany"))
def _executed(state: sql.Statement | None, self: object, error: object) -> None:
    """End a cursor's statement, and remember it for the rows that are fetched later."""
    if state:
        state.columns = _columns(peek(self, "pgresult"))
        _finish(state, peek(self, "_conn"), error, peek(self, "_rowcount"))
        sql.statements.put(self, state)


@after(_CURSOR_MODULES, *_of_cursors("fetchmany", "fetchall"))
def _fetched(self: object, result: object) -> None:
    sql.fetched(self, result)


@after(_CURSOR_MODULES, *_of_cursors("fetchone", "__iter__.<locals>.load", "__aiter__.<locals>.load"))
def _fetched_one(self: object, result: object, error: object) -> None:
    sql.fetched_one(self, result, error)


@before(_CURSOR_MODULES, *_of_cursors("__next__", "__anext__"))
def _stepping(self: object) -> object:
    """Return how many rows of a cursor's statement have been read so far."""
    return peek(sql.statements.get(self), "rows_read")


@after(_CURSOR_MODULES, *_of_cursors("__next__", "__anext__"))
def _stepped(state: object, self: object, result: object, error: object) -> None:
    """Add the row that iteration has returned, unless fetchone has added it already, as it does in some versions."""
    if state == _stepping(self):
        sql.fetched_one(self, result, error)


@before("psycopg._connection_base psycopg.connection", "BaseConnection._exec_command")
def _command(command: object) -> sql.Statement | None:
    """Begin a statement that the driver runs by itself, such as BEGIN or COMMIT."""
    return sql.begin(composed(command))


@after("psycopg._connection_base psycopg.connection", "BaseConnection._exec_command")
def _commanded(state: sql.Statement | None, self: object, error: object) -> None:
    """End a statement that the driver has run by itself."""
    if state:
        _finish(state, self, error)
