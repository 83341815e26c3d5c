"""The probe's library in C. A span is None where nothing is being recorded, and then stands for the process's root."""

from collections.abc import Callable
from types import CodeType
from typing import Any, NewType

Span = NewType("Span", object)
# A tap is given an event, a value and an argument, and returns whether it wants more.
Tap = Callable[[int, Any, Any], bool]

def choose_layout(minor: int, /) -> bool:
    """Pick the layout of a version. False means that this interpreter is not the probe's to record."""

def caller_local(code: CodeType, place: int, /) -> object:
    """Return a local of the calling frame, if that runs the code."""

def start(
    folder: bytes,
    process: tuple[str, str, str],
    classify: Callable[..., object],
    is_programs_exception: Callable[..., bool],
    handle_request: Callable[[], None],
    python_class: type,
    /,
) -> bool:
    """Prepare the probe, and open its attach mailbox with a folder's name in it.

    handle_request is called for each request in the mailbox. python_class is any class that is written in Python.
    """

def detach() -> str | None:
    """Detach from any collector, and return the folder of a collector that asks to record the process now."""

def reclassify() -> bool:
    """Have all code classified anew."""

def open(spool: bytes | None, /) -> bool:
    """Open the stream to the collector. Before 3.12 this also installs the frame evaluator."""

def stop() -> None:
    """End the calls of suspended generators, and stop recording for good."""

def forked() -> None:
    """Reset the probe in the child of a fork, so that the child opens a region of its own."""

def interrupted() -> None:
    """Send the line that each open call is at."""

def callback(event: str, disable: object, /) -> Callable[..., object]:
    """Return the callback for an event of sys.monitoring."""

def watch(function: object, before: Callable[[Any, Any, Any], object] | int | None, after: Callable[..., None] | None, /) -> bool:
    """Call before(self, first, second) and after(state, self, result, error) around a function in C.

    In place of before, 1 marks a task's constructor, 2 what copies a context and 3 what runs one. With 4, the method
    reports to the tap of its object.
    """

def address(value: object, /) -> int:
    """Stand in for id, which would call the program's audit hooks."""

def of(value: object, /, *kinds: type) -> bool:
    """Stand in for isinstance."""

def text(value: object, encoding: str = "utf-8", /) -> str:
    """Return a plain str for any str or bytes, and an empty one for all else."""

def items(value: object, most: int = ..., /) -> list[Any]:
    """Return the first items of a list or a tuple. An iterator has none, as reading it would use it up."""

def entry(mapping: object, key: str, /) -> Any:
    """Return a dict's value, or None."""

def peek(instance: object, /, *names: str) -> Any:
    """Follow attributes as they are stored, with no descriptor. A missing one gives None."""

def send(record: str, /, *parts: object) -> None:
    """Write a record, whose parts are as in package batch."""

def begin(record: str, /, *parts: object) -> Span | None:
    """Write an effect, serve, skip, log or test record here, given the parts after its span, parent and line."""

def skips() -> bool:
    """Report whether a request that arrives now is to be left out."""

def current() -> Span | None:
    """Return the span under which the hooked call runs."""

def mark() -> int:
    """Return the mark of the nearest frame above that has one."""

def enter(span: Span | None, mark: int, /) -> None:
    """Give all beneath the hooked frame a mark, and a parent unless that is None."""

def follow(span: Span | None, /) -> None:
    """Give all beneath the hooked frame a parent on another thread. The running test replaces a parent from an earlier test."""

def hide() -> None:
    """Record nothing beneath the hooked frame."""

def adopt(generator: object, span: Span | None, mark: int, /) -> None:
    """Give a generator that has not begun a parent and a mark, wherever it will run."""

def tap_items(iterable: object, callback: Tap, /) -> bool:
    """Report each item that is taken from an iterable. False means that this cannot be done."""

def tap_yields(callback: Tap, /) -> bool:
    """Report each item that the hooked frame yields. False means that the frame is not a generator's."""

def tap_methods(instance: object, callback: Tap | None, /) -> None:
    """Report the result and the first argument of each call of an object's watched methods, or with None no more."""

def hooked_code() -> int:
    """Return the address of the hooked frame's code."""

def code_behind(function: object, /) -> CodeType | None:
    """Return the code of a function, a method or a generator, and raise no audit event."""

def callers() -> list[object]:
    """Return the module's name and then the file of each of the program's frames, from the innermost."""

def fields(instance: object, /) -> dict[str, object] | None:
    """Return an object's attributes as they are stored, or None if it has other state."""

def shows_whole(value: object, /) -> bool:
    """Report whether an effect would show all of a value."""

def scalar_text(value: object, /) -> str | None:
    """Return the whole text of a value that holds no others, and None for any other."""

def pieces(span: Span | None, part: int, values: object, named: bool, end: int, room: int, /) -> int | None:
    """Send a list of scalars, or of pairs of a name and a scalar, as the next of a part. The last gets the end.

    Return the room that is left, which is negative once the part is over. None means that nothing was sent, as a value is no scalar.
    """

def show_body(span: Span | None, part: int, start: bytes, size: int, /) -> None:
    """Show the start of a body of some size, which is -1 if it is not known."""

def set_test(top: Span | None, /) -> None:
    """Set the running test, which becomes the parent of every span that has no other."""

def replace(constants: tuple[object, ...], index: int, constant: object, /) -> None:
    """Change an item of a tuple."""
