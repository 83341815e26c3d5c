"""The whole arguments of a statement: every row of bind values, and whatever is nested in one."""

from __future__ import annotations

from . import native
from .hooks import after_code, around_any
from .native import items, of, peek, scalar_text, text
from .payload import ARGUMENTS, CONTINUES, ENDS_PART, ENDS_ROW, UNREADABLE, Part
from .safe import as_bytes, comes_from, is_built_in, module_of, type_name
from .taps import ItemTap, snapshot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_DEEPEST = 14
_ESCAPES = {ord('"'): '\\"', ord("\\"): "\\\\", **{code: f"\\u{code:04x}" for code in range(32)}}
# The libraries whose time zones may be asked for their offsets.
_ZONES = ("pydantic_core", "dateutil.", "pytz", "pendulum", "psycopg2")
_UNREADABLE = object()

# The arguments that wait to learn what a driver's adapters have made of some of their values.
_adapting: set[Arguments] = set()


class _UnreadableError(Exception):
    """A value has more than the probe can see."""


def _unwrapped(value: Any) -> object:
    """Return what a wrapper, an enum's member or a library's own scalar stands for."""
    if comes_from(value, "psycopg2") or type_name(value) in ("Json", "Jsonb"):
        for name in ("adapted", "obj"):
            if (inner := peek(value, name)) is not None:
                return _unwrapped(inner)
    if peek(value, "_name_") is not None or peek(value, "_value_") is not None:
        return _unwrapped(peek(value, "_value_"))
    if comes_from(value, "asyncpg.pgproto") and type_name(value) == "UUID":
        return str(value)
    for kind in type.__dict__["__mro__"].__get__(type(value)):
        if is_built_in(kind) and kind.__module__ == "datetime" and "tzinfo" in vars(kind):
            return kind.isoformat(value) if module_of(kind.tzinfo.__get__(value)).startswith(_ZONES) else value
    return value if scalar_text(value) is not None or (data := as_bytes(value)) is None else data


def _json(value: Any, depth: int = 0) -> str:
    """Return a value as JSON text, in which an object has its fields. Raise _UnreadableError if some of it cannot be seen."""
    if value is None or type(value) is bool:
        return "null" if value is None else str(value).lower()
    if (words := scalar_text(value)) is None:
        words = scalar_text(value := _unwrapped(value))
    if words is not None:
        return words if of(value, int, float) and words[-1].isdigit() else f'"{words.translate(_ESCAPES)}"'
    if depth > _DEEPEST:
        raise _UnreadableError
    if not of(value, dict) and (elements := snapshot(value)) is not None:
        written = [_json(element, depth + 1) for element in elements]
        return f"[{', '.join(sorted(written) if of(value, set, frozenset) else written)}]"
    fields = value if of(value, dict) else native.fields(value)
    if fields is None:
        raise _UnreadableError
    pairs = [(_json(key, depth + 1), _json(field, depth + 1)) for key, field in list(dict.items(fields))]
    return "{" + ", ".join(f"{key if key.startswith(chr(34)) else _json(key)}: {field}" for key, field in pairs) + "}"


def _flattened(value: object) -> object:
    """Return a scalar that says all about a value, or _UNREADABLE."""
    if scalar_text(value) is not None or scalar_text(value := _unwrapped(value)) is not None:
        return value
    try:
        return _json(value)
    except _UnreadableError:
        return _UNREADABLE


def _is_primitive(value: object) -> bool:
    return value is None or any(type(value) is kind for kind in (str, int, float, bool, bytes))


class Arguments(Part, ItemTap):
    """Sends the whole bind values of one statement, row by row, from a hook or from the iterable that the driver reads."""

    rows = 0
    # The names of the values in a row that has none of its own.
    columns: tuple[str, ...] = ()

    def __init__(self, span: native.Span | None, statement: str) -> None:
        super().__init__(span, ARGUMENTS)
        self._statement = statement
        # Rows that the driver has yet to adapt, as a name, a scalar and the address of each value.
        self._waiting: list[list[tuple[str, object, int]]] = []
        self._adapted: dict[int, object] = {}

    def _named(self, row: Any) -> list[tuple[str, object]]:
        """Return a row's values as pairs of a name, which may be empty, and a value."""
        if of(row, dict):
            # A driver passes over the keys that the statement does not use.
            return [(text(name), value) for name, value in list(dict.items(row)) if text(name) in self._statement]
        if type_name(row) in ("Row", "Record") and module_of(row).startswith(("sqlite3", "asyncpg")):
            row = tuple(row)
        values = items(row) if of(row, list, tuple) else [row]
        return [(self.columns[i] if i < len(self.columns) else "", value) for i, value in enumerate(values)]

    def add(self, row: object) -> None:
        """Take a row that the driver has yet to adapt."""
        self.rows += 1
        if not self._waiting and not self.columns and self.send(row, False, ENDS_ROW):
            return
        pairs = self._named(row)
        if self._waiting or not self.send(pairs, True, ENDS_ROW):
            self._waiting.append([(name, _flattened(value), 0 if _is_primitive(value) else id(value)) for name, value in pairs])
            _adapting.add(self)

    def add_adapted(self, row: object, adapted: object) -> None:
        """Take a row, with what the driver has made of it: a list in the same order, or a dict with the same keys."""
        self.rows += 1
        if self.send(row, False, ENDS_ROW):
            return
        pairs, made = self._named(row), self._named(adapted)
        if of(adapted, dict) and not of(row, dict):
            pairs = made
        by_name = dict(made)
        values = []
        for i, (name, value) in enumerate(pairs):
            sent = by_name.get(name) if name else made[i][1] if i < len(made) else None
            values.append((name, _flattened(value if sent is None or scalar_text(value) is not None else sent)))
        self._send_row(values)

    def add_data(self, data: object) -> None:
        """Take the next bytes of a COPY. They make one value, which is named after all the columns that are in it."""
        if (data := as_bytes(data)) is None:
            self.send((), False, UNREADABLE)
        elif data:
            self.send([(" ".join(self.columns), data)], True, CONTINUES)

    def take(self, item: object) -> bool:
        if not self.is_over:
            self._flush()
            self.add(item)
        return not self.is_over

    def end(self, whole: bool, error: object = None) -> None:
        """Ignore the iterable's end. The driver has had no more rows than these, even if the iterable has failed."""

    def note_adapted(self, value: object, result: object) -> None:
        """Remember what an adapter has made of a value, to be sent in the value's place."""
        if (flat := _flattened(result)) is not _UNREADABLE:
            self._adapted[id(value)] = flat

    def _send_row(self, pairs: list[tuple[str, object]]) -> None:
        if not self.send(pairs, True, ENDS_ROW):
            self.send((), False, UNREADABLE)

    def _flush(self) -> None:
        """Send the rows that were waiting for the driver's adapters."""
        if self._waiting:
            for row in self._waiting:
                self._send_row([(name, self._adapted.get(address, value)) for name, value, address in row])
            self._waiting.clear()
            self._adapted.clear()

    def close(self, whole: bool = True) -> None:
        """Send any waiting rows, and end the part as whole or as unreadable."""
        self._flush()
        _adapting.discard(self)
        self.send((), False, ENDS_PART if whole else UNREADABLE)


def _adapter_ran(last: object, result: object, error: object) -> None:
    """Pass an adapter's result to each statement that has rows waiting for one."""
    if error is None:
        for arguments in list(_adapting):
            arguments.note_adapted(last, result)


def _adapted_itself(self: object, result: object, error: object) -> None:
    """Take the result of a value's own __conform__ or getquoted as its adapted form."""
    if result is not self:
        _adapter_ran(self, result, error)


def follow_adapter(adapter: object) -> None:
    """Hook an adapter, to learn what it makes of the values that a driver in C gives it."""
    after_code(native.code_behind(adapter), _adapter_ran)


around_any("__conform__", "self protocol", None, _adapted_itself)
around_any("getquoted", "self", None, _adapted_itself)
