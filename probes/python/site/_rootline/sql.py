"""What all SQL drivers share: statements, bind values, rows and transactions."""

from __future__ import annotations

from . import native
from .binds import Arguments
from .hooks import clear_mark, marked, set_mark
from .limits import QUERY_ROWS
from .native import entry, items, of, text
from .payload import CONTINUES, LONGEST_NAME, STATEMENT, send_unreadable, send_whole, shown_name
from .safe import RecentByAddress
from .taps import snapshot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_WRITES = ("INSERT", "UPDATE", "DELETE", "REPLACE", "MERGE", "WITH", "COPY")

_transactions = RecentByAddress()
_transaction_numbers = iter(range(1, 1 << 60))
# The last statement of each cursor.
statements = RecentByAddress()


def _by_parameter(first: list[Any]) -> tuple[object, bool]:
    """Turn rows of bind values into a list for each parameter, so that each keeps its name. Report whether that has all of them."""
    if first and of(first[0], dict):
        shown = {name: [entry(one, name) for one in first] for name in dict.keys(first[0]) if type(name) is str}
        return shown, all(type(one) is dict and one.keys() == shown.keys() for one in first)
    columns = [list(values) for values in zip(*map(items, first), strict=False)]
    return columns, all(of(one, list, tuple) and len(items(one)) == len(columns) for one in first)


def copied_columns(statement: str) -> tuple[str, ...]:
    """Return the columns that a COPY names. Its data is masked by those."""
    listed = statement.partition("(")[2].partition(")")[0] if "from" not in statement.partition("(")[0].lower().split() else ""
    return tuple(name.strip(' "\t\r\n') for name in listed.split(",")) if listed else ()


class Incomplete(str):
    """The words of a statement that was put together from objects, with only the types of some."""


class Statement:
    """A statement from its start until its last row is read."""

    # The columns are names, or a description whose items begin with those. A statement that gives no rows has none.
    columns: object = None
    rows_read = _mark = 0
    # The arguments are set while they are being sent.
    arguments: Arguments | None = None
    _executions: int | None = None
    _counts_rows = False
    # The arguments are unreadable if no hook gives any, as may be with a driver of another version.
    expects_rows = False
    lacks_text = False

    def __init__(self, sql: object, binds: object = None, many: bool = False, driver_gives_rows: bool = False) -> None:
        """Begin the span. A driver in Python has a hook that gives each row, with the values as it has adapted them."""
        self.words = text(sql)
        rows = snapshot(binds) if many else None
        shown, is_whole = _by_parameter(rows[:QUERY_ROWS]) if rows else (None if many else binds, not many or rows is not None)
        self.span = native.begin("effect", "sql", shown_name(self.words), "", shown)
        if type(sql) is Incomplete:
            self.lacks_text = True
        elif len(self.words) > LONGEST_NAME or "\ufffd" in self.words:
            send_whole(self.span, STATEMENT, (sql,))
        self._executions, self._counts_rows = len(rows) if rows else None, many and rows is None
        if not self.span or (is_whole and len(rows or ()) <= QUERY_ROWS and (shown is None or native.shows_whole(shown))):
            return
        arguments = self.send_arguments()
        if driver_gives_rows:
            self.expects_rows = not self._counts_rows
        elif not self._counts_rows:
            for row in rows or [binds]:
                arguments.add(row)
        elif not arguments.follow(binds):
            arguments.close(whole=False)

    def send_arguments(self) -> Arguments:
        """Begin the part for the arguments, which ends with the statement."""
        if self.arguments is None:
            self.arguments = Arguments(self.span, self.words)
            self.arguments.send((), False, CONTINUES)
        return self.arguments

    def copies_in(self) -> Arguments:
        """Return the part for the rows or the data of a COPY."""
        if self.arguments is None:
            self.send_arguments().columns = copied_columns(self.words)
        return self.send_arguments()

    def give_text(self, sent: object) -> None:
        """Take the text that the driver has sent, if the words lack some of it."""
        if self.lacks_text and of(sent, bytes):
            self.lacks_text = False
            send_whole(self.span, STATEMENT, (sent,))

    def writes(self) -> bool:
        """Report whether the statement's first word is one that may change rows."""
        return self.words.lstrip()[:7].upper().startswith(_WRITES)

    def enclose(self) -> Statement:
        """Make whatever the driver runs for this statement a part of it."""
        self._mark = set_mark(None, self)
        return self

    def finish(self, connection: object, in_transaction: bool, error: object, changed: object = None) -> None:
        """End the statement, given the connection's state after it."""
        if self._mark:
            clear_mark(self._mark)
        attributes = _transactions.get(connection) if in_transaction else _transactions.take(connection)
        if in_transaction and not attributes:
            _transactions.put(connection, attributes := {"transaction": next(_transaction_numbers)})
        counted = type(changed) is int and changed >= 0 and error is None and self.writes()
        if self.lacks_text:
            send_unreadable(self.span, STATEMENT)
        if arguments := self.arguments:
            self.arguments = None
            self._executions = arguments.rows if self._counts_rows and not arguments.is_over else self._executions
            arguments.close(whole=arguments.rows > 0 or not self.expects_rows or error is not None)
        if self._executions is not None:
            attributes = {"executions": self._executions, **(attributes or {})}
        if self.span:
            native.send("finish", self.span, changed if counted else None, error, attributes)

    def read(self, rows: Any, convert: Any = None) -> None:
        """Add a list or a tuple of rows that the program has fetched."""
        if self.span and self.columns is not None and of(rows, list, tuple):
            first, count = items(rows, max(QUERY_ROWS - self.rows_read, 0)), (list if of(rows, list) else tuple).__len__(rows)
            self.rows_read += count
            shown = [convert(row) for row in first] if convert else first
            native.send("rows", self.span, count, self.columns if shown else None, shown or None)


def begin(sql: object, binds: object = None, many: bool = False, driver_gives_rows: bool = False) -> Statement | None:
    """Begin a statement in a driver that is written in Python, unless another encloses it."""
    return None if type(marked()) is Statement else Statement(sql, binds, many, driver_gives_rows).enclose()


def running() -> Statement | None:
    """Return the statement that encloses the hooked call."""
    found = marked()
    return found if type(found) is Statement else None


def fetched(cursor: object, rows: Any, convert: Any = None) -> None:
    """Add a list or a tuple of rows to a cursor's statement."""
    if statement := statements.get(cursor):
        statement.read(rows, convert)


def fetched_one(cursor: object, row: object, error: object, convert: Any = None) -> None:
    """Add one fetched row to a cursor's statement. The row is None at the end."""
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
        """Begin the COMMIT, or after an exception the ROLLBACK, that ends a connection's with block."""
        return (self.commit if raised is None else self.rollback)(connection, None, None)

    def ended(self, statement: Statement | None, connection: object, _result: object, error: object) -> None:
        if statement:
            statement.finish(connection, self._is_open(connection), error)
