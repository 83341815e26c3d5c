"""asyncpg."""

from __future__ import annotations

from . import sql
from .hooks import after, before
from .native import items, peek, text
from .safe import comes_from, type_name

_ASYNCPG = "asyncpg.connection asyncpg.prepared_stmt"


def _of_asyncpg(*methods: str) -> list[str]:
    return [f"{kind}.{method}" for kind in ("Connection", "PreparedStatement") for method in methods]


@before(_ASYNCPG, *_of_asyncpg("execute", "fetch", "fetchrow", "fetchval"))
def _execute(self: object, query: object, args: object) -> sql.Statement | None:
    return sql.begin(text(query) or peek(self, "_query"), args)


@before(_ASYNCPG, *_of_asyncpg("executemany", "fetchmany"))
def _execute_many(self: object, command: object, query: object, args: object) -> sql.Statement | None:
    return sql.begin(text(command) or text(query) or peek(self, "_query"), args, many=True)


@after(_ASYNCPG, *_of_asyncpg("execute", "fetch", "fetchrow", "fetchval", "executemany", "fetchmany"))
def _executed(state: sql.Statement | None, self: object, data: object, result: object, error: object) -> None:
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
    if records or (type(rows) is list and not state.writes()):
        state.columns = list(records[0].keys()) if records else []
        state.read(rows, tuple if records else None)
