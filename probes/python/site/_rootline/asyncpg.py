"""asyncpg."""

from __future__ import annotations

from . import native, sql
from .binds import Arguments
from .hooks import after, before
from .native import items, of, peek, text
from .safe import as_bytes, comes_from, type_name
from .taps import ItemTap

_ASYNCPG = "asyncpg.connection asyncpg.prepared_stmt"


def _of_asyncpg(*methods: str) -> list[str]:
    """Return the qualified names of some methods on both Connection and PreparedStatement."""
    return [f"{kind}.{method}" for kind in ("Connection", "PreparedStatement") for method in methods]


@before(_ASYNCPG, *_of_asyncpg("execute", "fetch", "fetchrow", "fetchval"))
def _execute(self: object, query: object, args: object) -> sql.Statement | None:
    return sql.begin(text(query) or peek(self, "_query"), args)


@before(_ASYNCPG, *_of_asyncpg("executemany", "fetchmany"))
def _execute_many(self: object, command: object, query: object, args: object) -> sql.Statement | None:
    return sql.begin(text(command) or text(query) or peek(self, "_query"), args, many=True)


@before("asyncpg.cursor", "BaseCursor._bind", "BaseCursor._bind_exec")
def _open_cursor(self: object) -> sql.Statement | None:
    statement = sql.begin(peek(self, "_query"), peek(self, "_args"))
    sql.statements.put(self, statement)
    return statement


@after("asyncpg.cursor", "BaseCursor._exec")
def _cursor_read(self: object, result: object) -> None:
    if statement := sql.statements.get(self):
        _read(statement, result)


class _CopiedData(ItemTap):
    """Adds each chunk that a COPY takes from a generator to the statement's arguments."""

    def __init__(self, arguments: Arguments) -> None:
        self._arguments = arguments

    def take(self, item: object) -> bool:
        self._arguments.add_data(item)
        return not self._arguments.is_over


@before("asyncpg.connection", "Connection._copy_out")
def _copy_out(copy_stmt: object) -> sql.Statement | None:
    return sql.begin(copy_stmt)


@before("asyncpg.connection", "Connection._copy_in")
def _copy_in(copy_stmt: object, source: object) -> sql.Statement | None:
    """Begin a COPY into a table, and arrange to capture the data from its source."""
    statement = sql.begin(copy_stmt)
    if statement:
        arguments = statement.copies_in()
        if native.code_behind(source):
            _CopiedData(arguments).follow(source)
        elif not of(source, str) and (data := as_bytes(source)) is not None:
            arguments.add_data(data)
        else:
            statement.expects_rows = True
    return statement


@after("asyncpg.connection", "Connection._copy_in.<locals>._Reader.__anext__")
def _file_read(result: object, error: object) -> None:
    """Add a chunk that a COPY has read from a file to the statement's arguments."""
    if (statement := sql.running()) and statement.arguments:
        statement.expects_rows = False
        statement.arguments.add_data(b"" if of(error, StopAsyncIteration) else result)


@before("asyncpg.connection", "Connection.copy_records_to_table")
def _copy_records(table_name: object, schema_name: object, columns: object, where: object, records: object) -> sql.Statement | None:
    table = ".".join(text(name) for name in (schema_name, table_name) if name is not None)
    listed = f"({', '.join(map(text, items(columns)))})" if items(columns) else ""
    statement = sql.begin(f"COPY {table}{listed} FROM STDIN" + (f" WHERE {text(where)}" if text(where) else ""))
    if statement and not statement.copies_in().follow(records):
        statement.copies_in().close(whole=False)
    return statement


def _read(statement: sql.Statement, rows: object) -> None:
    """Add fetched records to a statement, whose columns are named after the first of them."""
    records = [row for row in items(rows, 1) if type_name(row) == "Record" and comes_from(row, "asyncpg")]
    if records or (type(rows) is list and not statement.writes()):
        statement.columns = list(records[0].keys()) if records else []
        statement.read(rows, tuple if records else None)


@after("asyncpg.cursor", "BaseCursor._bind", "BaseCursor._bind_exec")
@after("asyncpg.connection", "Connection._copy_in", "Connection._copy_out", "Connection.copy_records_to_table")
def _ended(state: sql.Statement | None, self: object, result: object, error: object) -> None:
    """End the statement of a cursor or of a COPY."""
    _executed(state, self, None, result, error)


@after(_ASYNCPG, *_of_asyncpg("execute", "fetch", "fetchrow", "fetchval", "executemany", "fetchmany"))
def _executed(state: sql.Statement | None, self: object, data: object, result: object, error: object) -> None:
    """End a statement and add its rows, which are its result or the list that the result is taken from."""
    if not state:
        return
    connection = self if peek(self, "_connection") is None else peek(self, "_connection")
    protocol, rows = peek(connection, "_protocol"), result if data is None else data
    count = (text(result if data is None else None) or text(peek(self, "_last_status"))).rpartition(" ")[2]
    state.finish(
        connection, comes_from(protocol, "asyncpg") and protocol.is_in_transaction(), error, int(count) if count.isdecimal() else None
    )
    _read(state, rows)
