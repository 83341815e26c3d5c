"""The registry of hooks: functions that run at the start or the end of a library's function.

A hook's parameters name the locals that it wants of the hooked frame, and one that is missing there is
None. Four names are special: result, error, state, which is what the hook at the start returned, and
last, which is the last positional parameter, whatever its name.
A generator or a coroutine has one start and one end.
"""

from __future__ import annotations

import sys
from _weakref import ref

from . import native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType
    from typing import Any, TypeVar

    Hook = Callable[..., Any]
    H = TypeVar("H", bound=Hook)

MODULE = "<module>"
_SPECIAL = {"result": -2, "error": -3, "state": -4}
_MISSING = -1
# The modules whose hooks record nothing but SQL, commands to a store, outgoing requests and logs.
_OF_EFFECTS = ("aiohttp", "asyncpg", "binds", "httpx", "logs", "mysql", "psycopg2", "psycopg3", "redis", "sending")

# Each entry of these tables has a hook for the start and a hook for the end. by_name is keyed by module and qualified name.
by_name: dict[str, dict[str, list[Hook | None]]] = {}
# by_signature is keyed by the name of the last parameter, for functions that are known by their signature in any module.
by_signature: dict[str, list[tuple[str, tuple[str, ...], list[Hook | None]]]] = {}
# _by_code is keyed by the address of code that a library was handed, such as a callback.
_by_code: dict[int, tuple[ref[CodeType], list[Hook | None]]] = {}


def _register(moment: int, modules: str, names: tuple[str, ...]) -> Callable[[H], H]:
    """Return a decorator that registers a hook for the start (moment 0) or the end (moment 1) of some functions."""

    def register(hook: H) -> H:
        for module in modules.split():
            for name in names:
                by_name.setdefault(module, {}).setdefault(name, [None, None])[moment] = hook
        return hook

    return register


def before(modules: str, *names: str) -> Callable[[H], H]:
    """Run a hook when any of some functions, in any of some modules, starts."""
    return _register(0, modules, names)


def after(modules: str, *names: str) -> Callable[[H], H]:
    """Run a hook when any of some functions, in any of some modules, ends."""
    return _register(1, modules, names)


def around_any(prefix: str, parameters: str, start: Hook | None, end: Hook | None = None) -> None:
    """Hook every function whose name has a prefix, and whose only parameters but self are these."""
    names = tuple(parameters.split())
    by_signature.setdefault(names[-1], []).append((prefix, names, [start, end]))


def before_code(code: CodeType | None, hook: Hook) -> None:
    """Run a hook when some code starts. This comes too late for code that has run already."""
    if code is not None and _of_code(code) is None:
        _by_code[id(code)] = ref(code), [hook, None]


def after_code(code: CodeType | None, hook: Hook) -> None:
    """Run a hook when some code ends. This comes too late for code that has run already."""
    if code is not None and _of_code(code) is None:
        _by_code[id(code)] = ref(code), [None, hook]


def _of_code(code: CodeType) -> list[Hook | None] | None:
    """Return the hooks that were registered for this very code object, or None."""
    known = _by_code.get(id(code))
    return known[1] if known and known[0]() is code else None


def may_know(code: CodeType) -> bool:
    """Report whether code may have a hook by its address or its signature. This is a quick test of the last parameter alone."""
    return id(code) in _by_code or (code.co_argcount > 0 and code.co_varnames[code.co_argcount - 1] in by_signature)


def find(module: str, name: str, code: CodeType) -> list[Hook | None] | None:
    """Return the hooks of a function."""
    found = (by_name[module].get(name) if module in by_name else None) or _of_code(code)
    if found or not code.co_argcount:
        return found
    given = code.co_varnames[: code.co_argcount]
    for prefix, names, hooks in by_signature.get(given[-1], ()):
        if code.co_name.startswith(prefix) and names in (given, given[1:]):
            return hooks
    return None


def is_of_effect(hook: Hook | None) -> bool:
    """Report whether a request that is left out can do without a hook."""
    return hook is not None and hook.__module__.rpartition(".")[2] in _OF_EFFECTS


def place(code: CodeType, name: str) -> int:
    """Return where a frame keeps a local: twice its index, plus one if it may be in a cell."""
    in_cells = code.co_cellvars + code.co_freevars
    if sys.version_info >= (3, 11):
        names = code.co_varnames + tuple(cell for cell in code.co_cellvars if cell not in code.co_varnames) + code.co_freevars
    else:
        names = tuple("" if local in in_cells else local for local in code.co_varnames) + in_cells
    return 2 * names.index(name) + (name in in_cells) if name in names else _MISSING


def bind(hook: Hook | None, code: CodeType) -> tuple[object, ...] | None:
    """Return a hook in the form that the C library takes: the function, and where to find each of its arguments."""
    if hook is None:
        return None
    wanted = hook.__code__.co_varnames[: hook.__code__.co_argcount]
    last = code.co_varnames[code.co_argcount - 1] if code.co_argcount else ""
    return (hook, *(_SPECIAL.get(name) or place(code, last if name == "last" else name) for name in wanted))


_marks: dict[int, object] = {}
_numbers = iter(range(1, 1 << 31))


def set_mark(span: native.Span | None, value: object) -> int:
    """Put all beneath the hooked frame under a span, and let it find a value until clear_mark."""
    number = next(_numbers, 0)
    _marks[number] = value
    native.enter(span, number)
    return number


def marked() -> Any:
    """Return the value of the nearest mark above, or None."""
    return _marks.get(native.mark())


def clear_mark(number: int) -> None:
    _marks.pop(number, None)


def clear_marks() -> None:
    """Forget the marks of frames whose ends will not be seen."""
    _marks.clear()
