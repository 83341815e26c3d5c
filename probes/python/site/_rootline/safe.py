"""Ways to look at the program's objects that run none of its code and keep none of them alive."""

from __future__ import annotations

from .native import of, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MOST_REMEMBERED = 4096
_IMMUTABLE_TYPE = 1 << 8


def type_name(value: object) -> str:
    """Return the name of a value's class."""
    return text(type.__dict__["__name__"].__get__(type(value)))


def module_of(value: object) -> str:
    """Return the name of the module that has a value's class."""
    return text(type.__dict__["__module__"].__get__(type(value)))


def comes_from(value: object, package: str) -> bool:
    """Report whether a value's class is a library's own, so that its methods may be called."""
    return module_of(value).startswith(package)


def is_built_in(kind: type) -> bool:
    """Report whether a class is written in C, and so has none of the program's code."""
    return bool(type.__dict__["__flags__"].__get__(kind) & _IMMUTABLE_TYPE)


def as_bytes(data: Any, size: int | None = None) -> bytes | None:
    """Return the first bytes of a buffer, or a text in UTF-8. Anything else gives None."""
    if of(data, str):
        return text(data).encode(errors="surrogatepass")
    if type(data) is bytes:
        return data[:size]
    if not of(data, bytes, bytearray, memoryview) and not module_of(data).startswith(("array", "mmap", "numpy")):
        return None
    try:
        with memoryview(data) as view:
            return view.cast("B")[:size].tobytes() if view.c_contiguous and view.nbytes else view.tobytes()[:size]
    except (TypeError, ValueError):
        return None


class RecentByAddress:
    """A bounded map from objects to values. It is keyed by address, so it keeps no object alive.

    An address can be another object's later, so an entry must be written before each use.
    """

    def __init__(self) -> None:
        self._known: dict[int, Any] = {}

    def put(self, key: object, value: object) -> None:
        self._known.pop(id(key), None)
        self._known[id(key)] = value
        if len(self._known) > _MOST_REMEMBERED:
            for oldest in list(self._known)[: _MOST_REMEMBERED // 4]:
                self._known.pop(oldest, None)

    def get(self, key: object) -> Any:
        return self._known.get(id(key))

    def take(self, key: object) -> Any:
        return self._known.pop(id(key), None)
