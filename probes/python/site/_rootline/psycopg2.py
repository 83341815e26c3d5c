"""psycopg 2, which is written in C."""

from __future__ import annotations

import sys

from . import native, sql
from .hooks import MODULE, after
from .native import items, peek, text
from .postgres import IN_TRANSACTION, composed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_driver: Any = None


def _in_transaction(connection: object) -> bool:
    return connection is not None and _driver.connection.get_transaction_status(connection) in IN_TRANSACTION


def _execute(_cursor: object, query: object, binds: object) -> sql.Statement:
    return sql.Statement(composed(query), binds)


def _execute_many(_cursor: object, query: object, sets: object) -> sql.Statement:
    return sql.Statement(composed(query), sets, many=True)


def _executed(statement: sql.Statement, cursor: object, _result: object, error: object) -> None:
    connection = peek(cursor, "connection")
    statement.finish(connection, _in_transaction(connection), error, _driver.cursor.rowcount.__get__(cursor))
    sql.statements.put(cursor, statement)


def _describe(cursor: object) -> None:
    """A named cursor has its columns only once it has fetched."""
    statement = sql.statements.get(cursor)
    if statement and statement.columns is None:
        statement.columns = [text(peek(column, "name")) for column in items(peek(cursor, "description"))] or None


def _fetched(_state: None, cursor: object, rows: object, _error: object) -> None:
    _describe(cursor)
    sql.fetched(cursor, rows)


def _fetched_one(_state: None, cursor: object, row: object, error: object) -> None:
    _describe(cursor)
    sql.fetched_one(cursor, row, error)


@after("psycopg2", MODULE)
def _watch() -> None:
    global _driver
    if not (_driver := sys.modules.get("psycopg2._psycopg")):
        return
    cursor, connection = vars(_driver.cursor), vars(_driver.connection)
    native.watch(cursor["execute"], _execute, _executed)
    native.watch(cursor["executemany"], _execute_many, _executed)
    for name, hook in (("fetchone", _fetched_one), ("__next__", _fetched_one), ("fetchmany", _fetched), ("fetchall", _fetched)):
        native.watch(cursor[name], None, hook)
    transactions = sql.Transactions(_in_transaction)
    native.watch(connection["commit"], transactions.commit, transactions.ended)
    native.watch(connection["rollback"], transactions.rollback, transactions.ended)
