"""Starts the probe once every hook is registered, and attaches and detaches it as collectors ask."""

from __future__ import annotations

import atexit
import os
import sys
from _io import FileIO
from posix import getpid

from . import functions, hooks, monitor, native, process, settings, testing, unhooked
from .native import items, of, text
from .payload import pending_bodies
from .safe import type_name
from .settings import FOLDER, setting

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import TracebackType

_encode = os.fsencode
# The modules whose failure loses outcomes, and those whose failure loses calls or scenarios too.
# The failure of any other module loses effects.
_OF_TESTS = ("testing", "pytests", "unittests")
_OF_CALLS = (*_OF_TESTS, "functions", "monitor", "listen", "process", "children", "launch", "threads")
_failed_hooks: set[str] = set()
# The settings by which code has been classified.
_scope: list[list[str]] = []


class _Sample:
    """A class written in Python, on which the C library's knowledge of the memory layout is tested."""

    def __init__(self, field: object) -> None:
        self.field = field


def _layout_fits(sample: _Sample) -> bool:
    """Report whether the C library reads a known local and a known attribute correctly."""
    code = _layout_fits.__code__
    return native.caller_local(code, hooks.place(code, "sample")) is sample and native.peek(sample, "field") is sample.field


def _is_programs_exception(error: BaseException, traceback: TracebackType | None) -> bool:
    """Report whether an exception in a hook came from a signal or another thread, and note one that did not."""
    module = traceback.tb_frame.f_code.co_filename.rpartition("/")[2].removesuffix(".py") if traceback else ""
    while traceback and traceback.tb_next:
        traceback = traceback.tb_next
    code = traceback.tb_frame.f_code if traceback else _is_programs_exception.__code__
    # An exception that another thread has raised in this one has no arguments.
    arguments = items(vars(BaseException)["args"].__get__(error))
    if not of(error, Exception) or not code.co_filename.startswith(FOLDER) or not (arguments or of(error, MemoryError)):
        return True
    hook = f"{code.co_filename.rpartition('/')[2].removesuffix('.py')}.{code.co_name}"
    if module in _OF_TESTS:
        testing.mark_outcome_unknown()
    if hook not in _failed_hooks:
        _failed_hooks.add(hook)
        reason = f"{type_name(error)}: {text(arguments[0]) if arguments else ''}"
        kind, lost = ("gap", "calls or tests") if module in _OF_CALLS else ("unrecorded", "effects")
        native.send("note", kind, f"the probe's hook {hook} failed ({reason}), so some {lost} may be missing", "")
    return False


def _program() -> str:
    """Return the program's name for the recording: its module, its script or else the interpreter."""
    words = sys.orig_argv[1:]
    if sys.argv[0] == "-m":
        return words[-len(sys.argv)].removeprefix("-m")
    # Once a module runs, its file stands in the place of the -m.
    return os.path.basename(sys.argv[0].removesuffix("/__main__.py") if sys.argv[0] not in ("", "-", "-c") else sys.executable)


def _record(folder: str) -> None:
    """Start recording with the settings in a collector's folder. Raise OSError with the reason if that cannot be done."""
    global _scope
    settings.load(folder)
    if (wanted := [setting(name) for name in ("root", "include", "exclude")]) != _scope:
        if not native.reclassify():
            raise OSError("it has been recorded with too many different scopes; restart it")
        _scope = wanted
        functions.forget()
        monitor.forget()
    # A module whose hook waits for the end of its import may be there already.
    loaded = [found[hooks.MODULE][1] for module, found in hooks.by_name.items() if hooks.MODULE in found and module in sys.modules]
    for hook in loaded:
        if hook and not hook.__code__.co_argcount:
            hook()
    # Opening comes last, so that no other thread can begin a request between the two.
    monitor.start()
    if not native.open(next((_encode(spool) for spool in setting("spool")), None)):
        raise OSError("it got no memory that Rootline can read; is the temporary folder full, or another user's?")


def _handle_request() -> None:
    """Handle a request in the attach mailbox: detach, and start recording again if a collector asks for that."""
    monitor.stop()
    folder = native.detach()
    hooks.clear_marks()
    unhooked.forget()
    _failed_hooks.clear()
    try:
        if folder:
            _record(folder)
    except OSError as error:
        monitor.stop()
        try:
            with FileIO(f"{folder}/missed/{getpid()}", "w") as message:
                message.write(_encode(f"{sys.executable} was not recorded: the probe could not start: {error}"))
        except OSError:
            pass


def _stop() -> None:
    """Send the exit status and stop recording, as the interpreter exits."""
    process.send_status()
    if monitor.was_displaced():
        native.send("note", "gap", "the program took the probe's place in sys.monitoring, and no calls were recorded from then on", "")
    native.stop()


def listen() -> None:
    """Record from here on, or stand by if no collector has the probe's folder."""
    if not _layout_fits(_Sample(object())):
        raise OSError("this build of Python lays out its memory in a way that the probe does not know")
    description = (_program(), "python", sys.version.split()[0])
    if not native.start(_encode(FOLDER), description, monitor.classify, _is_programs_exception, _handle_request, _Sample):
        raise MemoryError
    os.register_at_fork(after_in_child=native.forked)
    # The exit handler that is registered first runs last.
    atexit.register(_stop)
    atexit.register(pending_bodies.abandon_oldest)
    _handle_request()
