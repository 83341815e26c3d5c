"""What all SQL drivers share: statements, bind values, rows and transactions."""

from __future__ import annotations

from . import native
from .hooks import clear_mark, marked, set_mark
from .native import entry, items, of, text
from .safe import Recent

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_MOST_ROWS = 8
_WRITES = ("INSERT", "UPDATE", "DELETE", "REPLACE", "MERGE", "WITH")

_transactions = Recent()
_transaction_numbers = iter(range(1, 1 << 60))
# The last statement of each cursor.
statements = Recent()


def by_parameter(sets: object) -> object:
    """Turn the bind values of executemany into a list for each parameter, so that each keeps its name."""
    first = items(sets, _MOST_ROWS)
    if first and of(first[0], dict):
        return {name: [entry(one, name) for one in first] for name in dict.keys(first[0]) if type(name) is str}
    return [list(values) for values in zip(*map(items, first), strict=False)]


class Statement:
    """A statement from its start until its last row is read."""

    # The columns are names, or a description whose items begin with those. A statement that gives no rows has none.
    columns: object = None
    rows_read = _mark = 0
    attributes: dict[str, int] | None = None

    def __init__(self, sql: object, binds: object = None, many: bool = False) -> None:
        self.words = text(sql)
        if many and items(binds, 1):
            self.attributes = {"executions": len(items(binds))}
        self.span = native.begin("effect", "sql", self.words, "", by_parameter(binds) if many else binds)

    def writes(self) -> bool:
        return self.words.lstrip()[:7].upper().startswith(_WRITES)

    def enclose(self) -> Statement:
        """Make whatever the driver runs for this statement a part of it."""
        self._mark = set_mark(None, self)
        return self

    def finish(self, connection: object, in_transaction: bool, error: object, changed: object = None) -> None:
        """End the statement, given the connection's state after it."""
        if self._mark:
            clear_mark(self._mark)
        told = _transactions.get(connection) if in_transaction else _transactions.take(connection)
        if in_transaction and not told:
            _transactions.put(connection, told := {"transaction": next(_transaction_numbers)})
        counted = type(changed) is int and changed >= 0 and error is None and self.writes()
        if self.span:
            native.send(
                "finish", self.span, changed if counted else None, error, self.attributes | (told or {}) if self.attributes else told
            )

    def read(self, rows: Any, convert: Any = None) -> None:
        """Add a list or a tuple of rows that the program has fetched."""
        if self.span and self.columns is not None and of(rows, list, tuple):
            first, count = items(rows, max(_MOST_ROWS - self.rows_read, 0)), (list if of(rows, list) else tuple).__len__(rows)
            self.rows_read += count
            shown = [convert(row) for row in first] if convert else first
            native.send("rows", self.span, count, self.columns if shown else None, shown or None)


def begin(sql: object, binds: object = None, many: bool = False) -> Statement | None:
    """Begin a statement in a driver that is written in Python, unless another encloses it."""
    return None if type(marked()) is Statement else Statement(sql, binds, many).enclose()


def fetched(cursor: object, rows: Any, convert: Any = None) -> None:
    """Add a list or a tuple of rows to a cursor's statement."""
    if statement := statements.get(cursor):
        statement.read(rows, convert)


def fetched_one(cursor: object, row: object, error: object, convert: Any = None) -> None:
    """The same for one row, or None at the end."""
    if error is None or of(error, StopIteration, StopAsyncIteration):
        fetched(cursor, [] if row is None else [row], convert)


class Transactions:
    """The hooks on the commit and the rollback of a driver in C. Outside a transaction those reach no database."""

    def __init__(self, is_open: Callable[[object], bool]) -> None:
        self._is_open = is_open

    def commit(self, connection: object, _first: object, _second: object) -> Statement | None:
        return Statement("COMMIT") if self._is_open(connection) else None

    def rollback(self, connection: object, _first: object, _second: object) -> Statement | None:
        return Statement("ROLLBACK") if self._is_open(connection) else None

    def leave(self, connection: object, raised: object, _value: object) -> Statement | None:
        return (self.commit if raised is None else self.rollback)(connection, None, None)

    def ended(self, statement: Statement | None, connection: object, _result: object, error: object) -> None:
        if statement:
            statement.finish(connection, self._is_open(connection), error)
