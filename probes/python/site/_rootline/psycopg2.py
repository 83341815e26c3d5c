"""psycopg 2, which is written in C."""

from __future__ import annotations

import sys

from . import native, sql
from .binds import follow_adapter
from .hooks import MODULE, after, before
from .native import items, of, peek, text
from .postgres import IN_TRANSACTION, composed
from .taps import follow_reads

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
    """End a cursor's statement, and remember it for the rows that are fetched later."""
    connection = peek(cursor, "connection")
    statement.give_text(peek(cursor, "query"))
    statement.finish(connection, _in_transaction(connection), error, _driver.cursor.rowcount.__get__(cursor))
    sql.statements.put(cursor, statement)


def _call(_cursor: object, name: object, binds: Any) -> sql.Statement:
    """Begin the statement that callproc runs."""
    marks = [f"{text(key)} := %({text(key)})s" for key in dict.keys(binds)] if of(binds, dict) else ["%s"] * len(items(binds))
    return sql.Statement(f"SELECT * FROM {text(name)}({', '.join(marks)})", binds)


class _Copy:
    """A COPY, with the file that it reads."""

    def __init__(self, cursor: object, words: object, file: object) -> None:
        self.statement, self._cursor, self.tapped = sql.Statement(words), cursor, None
        if "stdin" in self.statement.words.lower():
            self._arguments = self.statement.copies_in()
            self.tapped = follow_reads(file, self._read)
            if self.tapped is None:
                self._arguments.close(whole=False)

    def _read(self, data: bytes | None) -> None:
        """Add data that the driver has read from the file to the statement's arguments."""
        if self.statement.lacks_text:
            self._arguments.columns = sql.copied_columns(text(peek(self._cursor, "query")))
        self._arguments.add_data(data)


def _copy_table(cursor: object, first: object, second: object, direction: str) -> _Copy:
    """Begin a COPY for copy_from or copy_to. The driver puts the statement together, with options that a hook is not given."""
    table, file = (first, second) if of(first, str) else (second, first)
    return _Copy(cursor, sql.Incomplete(f"COPY {text(table)} {direction}"), file)


def _copy_from(cursor: object, first: object, second: object) -> _Copy:
    return _copy_table(cursor, first, second, "FROM stdin")


def _copy_to(cursor: object, first: object, second: object) -> _Copy:
    return _copy_table(cursor, first, second, "TO stdout")


def _copy_expert(cursor: object, query: object, file: object) -> _Copy:
    if of(file, str):
        query, file = file, query
    return _Copy(cursor, composed(query), file)


def _copied(copy: _Copy, cursor: object, result: object, error: object) -> None:
    """Stop following a COPY's file, and end its statement."""
    native.tap_methods(copy.tapped, None)
    _executed(copy.statement, cursor, result, error)


@before("psycopg2.extensions", "register_adapter")
def _adapter_registered(last: object) -> None:
    follow_adapter(last)


def _describe(cursor: object) -> None:
    """Give a cursor's statement its column names, which a named cursor has only once it has fetched."""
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
    """Put the hooks around the driver's methods in C, once it has been imported."""
    global _driver
    if not (_driver := sys.modules.get("psycopg2._psycopg")):
        return
    cursor, connection = vars(_driver.cursor), vars(_driver.connection)
    native.watch(cursor["execute"], _execute, _executed)
    native.watch(cursor["executemany"], _execute_many, _executed)
    native.watch(cursor["callproc"], _call, _executed)
    for name, copy in (("copy_from", _copy_from), ("copy_to", _copy_to), ("copy_expert", _copy_expert)):
        native.watch(cursor[name], copy, _copied)
    for name, hook in (("fetchone", _fetched_one), ("__next__", _fetched_one), ("fetchmany", _fetched), ("fetchall", _fetched)):
        native.watch(cursor[name], None, hook)
    transactions = sql.Transactions(_in_transaction)
    native.watch(connection["commit"], transactions.commit, transactions.ended)
    native.watch(connection["rollback"], transactions.rollback, transactions.ended)
