"""Log records and warnings."""

from __future__ import annotations

from . import native
from .hooks import after, before
from .native import entry, items, of, peek, text
from .safe import type_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_PLAIN = (str, int, float, bool, type(None))


def _is_plain(value: object) -> bool:
    """Report whether a value is of a built-in type whose formatting runs none of the program's code."""
    return any(type(value) is kind for kind in _PLAIN)


def _message(template: Any, args: Any) -> object:
    """Format a message with no __str__. The result is a text, or pieces for the collector to join."""
    if not of(template, str):
        return [template]
    given, rest = items(args), text(template)
    if not given and not of(args, dict):
        return rest
    pieces: list[object] = []
    while "%" in rest:
        words, _, rest = rest.partition("%")
        name = None
        if rest.startswith("("):
            name, _, rest = rest[1:].partition(")")
        end = len(rest) - len(rest.lstrip("#0- +.123456789lhL")) + 1
        verb, rest = "%" + rest[:end], rest[end:]
        value = "%" if verb == "%%" else entry(args, name) if name else given.pop(0) if given else args if of(args, dict) else verb
        try:
            pieces += [words, value if verb == "%%" or not _is_plain(value) else verb % value]
        except (TypeError, ValueError, OverflowError):
            pieces += [words, value]
    pieces.append(rest)
    return "".join(map(text, pieces)) if all(type(piece) is str for piece in pieces) else pieces


@after("logging", "Logger.makeRecord")
def _logged(result: object, extra: object) -> None:
    """Record a log line from the LogRecord that logging has made."""
    if result is not None:
        native.send("hint", peek(result, "args") if of(peek(result, "msg"), str) else [peek(result, "msg")])
        error = items(peek(result, "exc_info"))[1:2] or [None]
        native.begin("log", text(peek(result, "levelname")), _message(peek(result, "msg"), peek(result, "args")), extra, error[0])


@before("warnings _py_warnings", "_showwarnmsg")
def _warned(msg: object) -> None:
    """Record a warning as a log line."""
    warning = peek(msg, "message")
    native.begin("log", type_name(warning) if of(warning, Warning) else "Warning", [warning], None, None)
