"""Shows a hook what passes through one iterable or file of the program's, as the program itself uses it."""

from __future__ import annotations

from _io import BufferedRandom, BufferedReader, BytesIO, FileIO, StringIO, TextIOWrapper
from _weakref import ref

from . import monitor, native
from .native import items, of, peek
from .safe import as_bytes, module_of, type_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

ITEM, EXHAUSTED, FAILED, ITERATOR = range(4)
REPORTS_RESULT = 4
_FILES = (BufferedReader, BytesIO, StringIO, TextIOWrapper, BufferedRandom, FileIO)
_COLLECTIONS: tuple[type, ...] = (set, frozenset, dict, type({}.keys()), type({}.values()), type({}.items()))
_SEQUENCE_ITERATORS: tuple[type, ...] = (type(iter([])), type(iter(())))
_watched_files: set[int] = set()


def snapshot(iterable: Any) -> list[Any] | None:
    """Return the items of a built-in collection, or those that an iterator over a list has left. Others give None."""
    if of(iterable, list, tuple):
        return items(iterable)
    kind = type(iterable)
    if any(kind is known for known in _SEQUENCE_ITERATORS):
        _, (sequence,), *position = iterable.__reduce__()
        return items(sequence)[position[0] if position else 0 :]
    is_deque = type_name(iterable) == "deque" and module_of(iterable) == "collections"
    return list(iterable) if is_deque or any(kind is known for known in _COLLECTIONS) else None


class ItemTap:
    """Passes on each item of an iterable, and then the end. Once take returns False it gets no more items."""

    # The probe is not told when an iterator is freed, and another may get its address. A weak reference to an owner detects that.
    _owner: ref[Any] | None = None

    def take(self, item: object) -> bool:
        """Take the next item, and return whether more are wanted."""
        raise NotImplementedError

    def end(self, whole: bool, error: object = None) -> None:
        """Take the end of the items. They are not whole if the iterable failed or could not be followed."""

    def follow(self, iterable: object, owner: object = None) -> bool:
        """Begin to listen, and report whether that can be done. An iterable that may outlive the hooked call needs an owner."""
        if (known := snapshot(iterable)) is not None:
            self.end(all(self.take(item) for item in known))
            return True
        if code := native.code_behind(iterable):
            monitor.follow_yields(code)
        elif owner is not None:
            try:
                self._owner = ref(owner)
            except TypeError:
                return False
        return native.tap_items(iterable, self.report)

    def report(self, event: int, value: object, _argument: object) -> bool:
        """Pass an event from the C library on to take or end, and return whether more are wanted."""
        if self._owner is not None and self._owner() is None:
            return False
        if event == ITEM:
            return self.take(value)
        if event != ITERATOR or not self.follow(value):
            self.end(event == EXHAUSTED, value if event == FAILED else None)
        return False


def follow_reads(file: Any, take: Callable[[bytes | None], object]) -> object:
    """Pass on what is read from a file: b"" at its end, and None for a failure.

    Return the object to give to native.tap_methods once that is over, or None for a file that is not of a built-in type.
    """
    if module_of(file) == "tempfile":
        file = peek(file, "file") if peek(file, "_file") is None else peek(file, "_file")
    kind = type(file)
    if not any(kind is known for known in _FILES):
        return None
    if id(kind) not in _watched_files:
        methods = [vars(kind)[name] for name in ("read", "read1", "readline", "readlines", "readinto") if name in vars(kind)]
        if not all(native.watch(method, REPORTS_RESULT, None) for method in methods):
            return None
        _watched_files.add(id(kind))

    def report(event: int, result: Any, argument: object) -> bool:
        if event != ITEM:
            take(None)
        elif type(result) is int:
            take(as_bytes(argument, result))
        elif type(result) is list:
            for line in result:
                take(as_bytes(line))
        elif result or (result is not None and not (type(argument) is int and argument == 0)):
            take(as_bytes(result))
        return True

    native.tap_methods(file, report)
    return file
