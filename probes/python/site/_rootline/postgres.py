"""What psycopg 2 and 3 have in common."""

from __future__ import annotations

from .native import items, of, peek, text
from .safe import type_name

# libpq's states of a connection that is in a transaction, sound or failed.
IN_TRANSACTION = (2, 3)


def composed(query: object) -> str:
    """Return the text of a statement, which may be built with psycopg's sql module."""
    kind, inner = type_name(query), peek(query, "_obj")
    inner = peek(query, "_wrapped") if inner is None else inner
    if of(query, str, bytes) or kind == "SQL":
        return text(query) or text(inner)
    if kind == "Composed":
        return "".join(map(composed, items(inner)))
    if kind == "Identifier":
        return ".".join(f'"{text(name)}"' for name in items(inner))
    if kind == "Placeholder":
        return f"%({text(inner)})s" if text(inner) else "%s"
    if kind == "Literal" and (type(inner) is str or type(inner) is int):
        return repr(inner)
    return f"<{kind}>"
