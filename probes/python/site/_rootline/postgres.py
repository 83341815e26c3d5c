"""The PostgreSQL drivers: psycopg 2, psycopg 3 and asyncpg."""

from __future__ import annotations

import sys

from . import native, sql
from .hooks import MODULE, after, before
from .native import items, of, peek, text
from .safe import comes_from, type_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# libpq's states of a connection that is in a transaction, sound or failed.
_IN_TRANSACTION = (2, 3)


def _composed(query: object) -> str:
    """Return the text of a statement, which may be built with psycopg's sql module."""
    kind, inner = type_name(query), peek(query, "_obj")
    inner = peek(query, "_wrapped") if inner is None else inner
    if of(query, str, bytes) or kind == "SQL":
        return text(query) or text(inner)
    if kind == "Composed":
        return "".join(map(_composed, items(inner)))
    if kind == "Identifier":
        return ".".join(f'"{text(name)}"' for name in items(inner))
    if kind == "Placeholder":
        return f"%({text(inner)})s" if text(inner) else "%s"
    if kind == "Literal" and (type(inner) is str or type(inner) is int):
        return repr(inner)
    return f"<{kind}>"


# psycopg 2 is written in C.
_psycopg2: Any = None


def _in_transaction_2(connection: object) -> bool:
    return connection is not None and _psycopg2.connection.get_transaction_status(connection) in _IN_TRANSACTION


def _execute_2(_cursor: object, query: object, binds: object) -> sql.Statement:
    return sql.Statement(_composed(query), binds)


def _execute_many_2(_cursor: object, query: object, sets: object) -> sql.Statement:
    return sql.Statement(_composed(query), sets, many=True)


def _executed_2(statement: sql.Statement, cursor: object, _result: object, error: object) -> None:
    connection = peek(cursor, "connection")
    statement.finish(connection, _in_transaction_2(connection), error, _psycopg2.cursor.rowcount.__get__(cursor))
    sql.statements.put(cursor, statement)


def _describe_2(cursor: object) -> None:
    """A named cursor has its columns only once it has fetched."""
    statement = sql.statements.get(cursor)
    if statement and statement.columns is None:
        statement.columns = [text(peek(column, "name")) for column in items(peek(cursor, "description"))] or None


def _fetched_2(_state: None, cursor: object, rows: object, _error: object) -> None:
    _describe_2(cursor)
    sql.fetched(cursor, rows)


def _fetched_one_2(_state: None, cursor: object, row: object, error: object) -> None:
    _describe_2(cursor)
    sql.fetched_one(cursor, row, error)


def _commit_2(connection: object, _first: object, _second: object) -> sql.Statement | None:
    return sql.Statement("COMMIT") if _in_transaction_2(connection) else None


def _rollback_2(connection: object, _first: object, _second: object) -> sql.Statement | None:
    return sql.Statement("ROLLBACK") if _in_transaction_2(connection) else None


def _ended_2(statement: sql.Statement | None, connection: object, _result: object, error: object) -> None:
    if statement:
        statement.finish(connection, _in_transaction_2(connection), error)


@after("psycopg2", MODULE)
def _watch_2() -> None:
    global _psycopg2
    if not (_psycopg2 := sys.modules.get("psycopg2._psycopg")):
        return
    cursor, connection = vars(_psycopg2.cursor), vars(_psycopg2.connection)
    native.watch(cursor["execute"], _execute_2, _executed_2)
    native.watch(cursor["executemany"], _execute_many_2, _executed_2)
    for name, hook in (("fetchone", _fetched_one_2), ("__next__", _fetched_one_2), ("fetchmany", _fetched_2), ("fetchall", _fetched_2)):
        native.watch(cursor[name], None, hook)
    native.watch(connection["commit"], _commit_2, _ended_2)
    native.watch(connection["rollback"], _rollback_2, _ended_2)


_CURSOR_MODULES = "psycopg.cursor psycopg.cursor_async psycopg.server_cursor psycopg._server_cursor psycopg._server_cursor_async"


def _of_cursors(*methods: str) -> list[str]:
    return [f"{kind}.{method}" for kind in ("Cursor", "AsyncCursor", "ServerCursor", "AsyncServerCursor") for method in methods]


def _finish_3(statement: sql.Statement, connection: object, error: object, changed: object = None) -> None:
    wire = peek(connection, "pgconn")
    statement.finish(connection, comes_from(wire, "psycopg") and wire.transaction_status in _IN_TRANSACTION, error, changed)


@before(_CURSOR_MODULES, *_of_cursors("execute"))
def _execute_3(query: object, params: object) -> sql.Statement | None:
    return sql.begin(_composed(query), params)


@before(_CURSOR_MODULES, *_of_cursors("executemany"))
def _execute_many_3(query: object, params_seq: object) -> sql.Statement | None:
    return sql.begin(_composed(query), params_seq, many=True)


@after(_CURSOR_MODULES, *_of_cursors("execute", "executemany"))
def _executed_3(state: sql.Statement | None, self: object, error: object) -> None:
    if state:
        answer = peek(self, "pgresult")
        if comes_from(answer, "psycopg"):
            state.columns = [text(answer.fname(column)) for column in range(answer.nfields)] or None
        _finish_3(state, peek(self, "_conn"), error, peek(self, "_rowcount"))
        sql.statements.put(self, state)


@after(_CURSOR_MODULES, *_of_cursors("fetchmany", "fetchall"))
def _fetched_3(self: object, result: object) -> None:
    sql.fetched(self, result)


@after(_CURSOR_MODULES, *_of_cursors("fetchone", "__iter__.<locals>.load", "__aiter__.<locals>.load"))
def _fetched_one_3(self: object, result: object, error: object) -> None:
    sql.fetched_one(self, result, error)


@before(_CURSOR_MODULES, *_of_cursors("__next__", "__anext__"))
def _stepping_3(self: object) -> object:
    return peek(sql.statements.get(self), "rows_read")


@after(_CURSOR_MODULES, *_of_cursors("__next__", "__anext__"))
def _stepped_3(state: object, self: object, result: object, error: object) -> None:
    """In some versions this goes through fetchone."""
    if state == _stepping_3(self):
        sql.fetched_one(self, result, error)


@before("psycopg._connection_base psycopg.connection", "BaseConnection._exec_command")
def _command_3(command: object) -> sql.Statement | None:
    """Transactions begin and end here."""
    return sql.begin(_composed(command))


@after("psycopg._connection_base psycopg.connection", "BaseConnection._exec_command")
def _commanded_3(state: sql.Statement | None, self: object, error: object) -> None:
    if state:
        _finish_3(state, self, error)


_ASYNCPG = "asyncpg.connection asyncpg.prepared_stmt"


def _of_asyncpg(*methods: str) -> list[str]:
    return [f"{kind}.{method}" for kind in ("Connection", "PreparedStatement") for method in methods]


@before(_ASYNCPG, *_of_asyncpg("execute", "fetch", "fetchrow", "fetchval"))
def _execute_async(self: object, query: object, args: object) -> sql.Statement | None:
    return sql.begin(text(query) or peek(self, "_query"), args)


@before(_ASYNCPG, *_of_asyncpg("executemany", "fetchmany"))
def _execute_many_async(self: object, command: object, query: object, args: object) -> sql.Statement | None:
    return sql.begin(text(command) or text(query) or peek(self, "_query"), args, many=True)


@after(_ASYNCPG, *_of_asyncpg("execute", "fetch", "fetchrow", "fetchval", "executemany", "fetchmany"))
def _executed_async(state: sql.Statement | None, self: object, data: object, result: object, error: object) -> None:
    """A statement's rows come with it: as its result, or in the list that the result is taken from."""
    if not state:
        return
    connection = self if peek(self, "_connection") is None else peek(self, "_connection")
    protocol, rows = peek(connection, "_protocol"), result if data is None else data
    count = (text(result if data is None else None) or text(peek(self, "_last_status"))).rpartition(" ")[2]
    state.finish(
        connection, comes_from(protocol, "asyncpg") and protocol.is_in_transaction(), error, int(count) if count.isdecimal() else None
    )
    records = [row for row in items(rows, 1) if type_name(row) == "Record" and comes_from(row, "asyncpg")]
    if records or (type(rows) is list and not state.writes):
        state.columns = list(records[0].keys()) if records else []
        state.read(rows, tuple if records else None)
