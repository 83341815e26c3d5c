"""sqlite3, which is written in C."""

from __future__ import annotations

import sys

from . import native, sql
from .binds import follow_adapter
from .hooks import MODULE, after
from .native import of, peek

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_driver: Any = None


def _in_transaction(connection: object) -> bool:
    try:
        return bool(_driver.Connection.in_transaction.__get__(connection))
    except (_driver.Error, TypeError):
        return False


def _execute(_self: object, text: object, binds: object) -> sql.Statement:
    return sql.Statement(text, binds)


def _execute_many(_self: object, text: object, sets: object) -> sql.Statement:
    return sql.Statement(text, sets, many=True)


def _executed(statement: sql.Statement, self: object, cursor: object, error: object) -> None:
    """End a statement of a cursor, or of a connection, which returns a cursor."""
    connection = peek(self, "connection") if of(self, _driver.Cursor) else self
    statement.columns = peek(cursor, "description")
    changed = None if cursor is None or statement.columns else _driver.Cursor.rowcount.__get__(cursor)
    statement.finish(connection, _in_transaction(connection), error, changed)
    sql.statements.put(self if cursor is None else cursor, statement)


def _plain(row: Any) -> object:
    """Return a sqlite3.Row as a tuple, and any other row as it is."""
    return tuple(_driver.Row.__iter__(row)) if of(row, _driver.Row) else row


def _fetched(_state: None, cursor: object, rows: object, _error: object) -> None:
    sql.fetched(cursor, rows, _plain)


def _fetched_one(_state: None, cursor: object, row: object, error: object) -> None:
    sql.fetched_one(cursor, row, error, _plain)


def _adapter_registered(_module: object, _kind: object, adapter: object) -> None:
    follow_adapter(adapter)


@after("sqlite3.dbapi2", MODULE)
def _watch() -> None:
    """Put the hooks around the driver's methods in C, once it has been imported."""
    global _driver
    if not (_driver := sys.modules.get("_sqlite3")):
        return
    cursor, connection = vars(_driver.Cursor), vars(_driver.Connection)
    # Before 3.11 a connection's methods call those of a cursor.
    for methods in (cursor, connection) if sys.version_info >= (3, 11) else (cursor,):
        native.watch(methods["execute"], _execute, _executed)
        native.watch(methods["executemany"], _execute_many, _executed)
    # A connection's executescript always does.
    native.watch(cursor["executescript"], _execute, _executed)
    for name, hook in (("fetchone", _fetched_one), ("__next__", _fetched_one), ("fetchmany", _fetched), ("fetchall", _fetched)):
        native.watch(cursor[name], None, hook)
    native.watch(_driver.register_adapter, _adapter_registered, None)
    transactions = sql.Transactions(_in_transaction)
    for name, start in (("commit", transactions.commit), ("rollback", transactions.rollback), ("__exit__", transactions.leave)):
        native.watch(connection[name], start, transactions.ended)
