"""psycopg 3, plain and async."""

from __future__ import annotations

from . import sql
from .hooks import after, before
from .native import peek, text
from .postgres import IN_TRANSACTION, composed
from .safe import comes_from

_CURSOR_MODULES = "psycopg.cursor psycopg.cursor_async psycopg.server_cursor psycopg._server_cursor psycopg._server_cursor_async"


def _of_cursors(*methods: str) -> list[str]:
    return [f"{kind}.{method}" for kind in ("Cursor", "AsyncCursor", "ServerCursor", "AsyncServerCursor") for method in methods]


def _finish(statement: sql.Statement, connection: object, error: object, changed: object = None) -> None:
    wire = peek(connection, "pgconn")
    statement.finish(connection, comes_from(wire, "psycopg") and wire.transaction_status in IN_TRANSACTION, error, changed)


@before(_CURSOR_MODULES, *_of_cursors("execute"))
def _execute(query: object, params: object) -> sql.Statement | None:
    return sql.begin(composed(query), params)


@before(_CURSOR_MODULES, *_of_cursors("executemany"))
def _execute_many(query: object, params_seq: object) -> sql.Statement | None:
    return sql.begin(composed(query), params_seq, many=True)


@after(_CURSOR_MODULES, *_of_cursors("execute", "executemany"))
def _executed(state: sql.Statement | None, self: object, error: object) -> None:
    if state:
        answer = peek(self, "pgresult")
        if comes_from(answer, "psycopg"):
            state.columns = [text(answer.fname(column)) for column in range(answer.nfields)] or None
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
    return peek(sql.statements.get(self), "rows_read")


@after(_CURSOR_MODULES, *_of_cursors("__next__", "__anext__"))
def _stepped(state: object, self: object, result: object, error: object) -> None:
    """In some versions this goes through fetchone."""
    if state == _stepping(self):
        sql.fetched_one(self, result, error)


@before("psycopg._connection_base psycopg.connection", "BaseConnection._exec_command")
def _command(command: object) -> sql.Statement | None:
    """Transactions begin and end here."""
    return sql.begin(composed(command))


@after("psycopg._connection_base psycopg.connection", "BaseConnection._exec_command")
def _commanded(state: sql.Statement | None, self: object, error: object) -> None:
    if state:
        _finish(state, self, error)
