"""PyMySQL."""

from __future__ import annotations

from . import sql
from .hooks import after, before
from .native import items, of, peek, text

_IN_TRANSACTION = 1


def _in_transaction(connection: object) -> bool:
    """Report whether the server last said that a transaction is open.

    The server's status comes only with answers that have no rows, so a transaction may have begun unseen.
    """
    status = peek(connection, "server_status")
    return type(status) is int and bool(status & _IN_TRANSACTION)


def _row(args: object) -> object:
    """Return bind values as a row, with a lone value put in a list."""
    return args if of(args, list, tuple, dict) else [args]


@before("pymysql.cursors", "Cursor.execute")
def _execute(query: object, args: object) -> sql.Statement | None:
    return sql.begin(query, None if args is None else _row(args), driver_gives_rows=True)


@before("pymysql.cursors", "Cursor.executemany")
def _execute_many(query: object, args: object) -> sql.Statement | None:
    return sql.begin(query, args, many=True, driver_gives_rows=True)


@before("pymysql.cursors", "Cursor._mogrify", "Cursor._escape_args")
def _escaping(args: object) -> object:
    """Return one execution's values before the driver escapes them, if the statement's arguments are being sent."""
    return _row(args) if (statement := sql.running()) and statement.arguments else None


@after("pymysql.cursors", "Cursor._mogrify")
def _escaped(state: object, args: object, error: object) -> None:
    """Send one execution's values, with what the driver has made of them."""
    if state is not None and error is None and (statement := sql.running()) and statement.arguments:
        statement.arguments.add_adapted(state, _row(args))


@after("pymysql.cursors", "Cursor._escape_args")
def _escaped_by_older_version(state: object, result: object, error: object) -> None:
    _escaped(state, result, error)


@before("pymysql.cursors", "Cursor.callproc")
def _call(procname: object, args: object) -> sql.Statement | None:
    """Begin the statement for a call of a stored procedure."""
    return sql.begin(f"CALL {text(procname)}({', '.join(['%s'] * len(items(args)))})", args)


@after("pymysql.cursors", "Cursor.execute", "Cursor.executemany", "Cursor.callproc")
def _executed(state: sql.Statement | None, self: object, result: object, error: object) -> None:
    """End a cursor's statement, and remember it for the rows that are fetched later."""
    if state:
        connection = peek(self, "connection")
        state.columns = peek(self, "description") if error is None else None
        state.finish(connection, _in_transaction(connection), error, result)
        sql.statements.put(self, state)


@after("pymysql.cursors", "Cursor.fetchmany", "Cursor.fetchall")
def _fetched(self: object, result: object) -> None:
    sql.fetched(self, result)


@after("pymysql.cursors", "Cursor.fetchone", "SSCursor.read_next")
def _fetched_one(self: object, result: object, error: object) -> None:
    sql.fetched_one(self, result, error)


@before("pymysql.connections", "Connection.begin")
def _begin() -> sql.Statement | None:
    return sql.begin("BEGIN")


@before("pymysql.connections", "Connection.commit")
def _commit() -> sql.Statement | None:
    return sql.begin("COMMIT")


@before("pymysql.connections", "Connection.rollback")
def _rollback() -> sql.Statement | None:
    return sql.begin("ROLLBACK")


@after("pymysql.connections", "Connection.begin", "Connection.commit", "Connection.rollback")
def _ended(state: sql.Statement | None, self: object, error: object) -> None:
    """End a BEGIN, a COMMIT or a ROLLBACK."""
    if state:
        state.finish(self, _in_transaction(self), error)
