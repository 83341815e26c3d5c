"""What psycopg 2 and 3 have in common."""

from __future__ import annotations

from .native import items, of, peek, text
from .safe import type_name
from .sql import Incomplete

# libpq's states of a connection that is in a transaction, sound or failed.
IN_TRANSACTION = (2, 3)


def composed(query: object) -> object:
    """Return the text of a statement, which may be built with psycopg's sql module."""
    if of(query, str, bytes):
        return query
    unknown: list[str] = []
    words = _words(query, unknown)
    return Incomplete(words) if unknown else words


def _words(query: object, unknown: list[str]) -> str:
    """Return the text of an object from psycopg's sql module. Add to unknown the type of each piece that cannot be written out."""
    kind, inner = type_name(query), peek(query, "_obj")
    inner = peek(query, "_wrapped") if inner is None else inner
    if of(query, str, bytes) or kind == "SQL":
        return text(query) or text(inner)
    if kind == "Composed":
        return "".join(_words(piece, unknown) for piece in items(inner))
    if kind == "Identifier":
        return ".".join(f'"{text(name)}"' for name in items(inner))
    if kind == "Placeholder":
        return f"%({text(inner)})s" if text(inner) else "%s"
    if kind == "Literal" and (type(inner) is str or type(inner) is int):
        return repr(inner)
    unknown.append(kind)
    return f"<{kind}>"
