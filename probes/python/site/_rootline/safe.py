"""Ways to look at the program's objects that run none of its code and keep none of them alive."""

from __future__ import annotations

from .native import text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MOST_REMEMBERED = 4096


def type_name(value: object) -> str:
    """Return the name of a value's class."""
    return text(type.__dict__["__name__"].__get__(type(value)))


def module_of(value: object) -> str:
    """Return the name of the module that has a value's class."""
    return text(type.__dict__["__module__"].__get__(type(value)))


def comes_from(value: object, package: str) -> bool:
    """Report whether a value's class is a library's own, so that its methods may be called."""
    return module_of(value).startswith(package)


class Recent:
    """Something about each of the last objects, by their addresses.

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
