"""Starts the probe, once every hook is registered."""

from __future__ import annotations

import atexit
import os
import sys

from . import hooks, native
from .functions import classify
from .native import items, of, text
from .safe import type_name
from .settings import FOLDER, setting

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType, TracebackType

# The two that no kind of tool has a claim to.
_TOOLS = (4, 3)
_failed_hooks: set[str] = set()


class _Sample:
    def __init__(self, field: object) -> None:
        self.field = field


def _layout_fits(sample: _Sample) -> bool:
    code = _layout_fits.__code__
    return native.caller_local(code, hooks.place(code, "sample")) is sample and native.peek(sample, "field") is sample.field


def _judge(error: BaseException, traceback: TracebackType | None) -> bool:
    """Report whether an exception in a hook came from a signal or another thread, and note one that did not."""
    while traceback and traceback.tb_next:
        traceback = traceback.tb_next
    code = traceback.tb_frame.f_code if traceback else _judge.__code__
    # One that another thread has asked for is made with no arguments.
    arguments = items(vars(BaseException)["args"].__get__(error))
    if not of(error, Exception) or not code.co_filename.startswith(FOLDER) or not (arguments or of(error, MemoryError)):
        return True
    hook = f"{code.co_filename.rpartition('/')[2].removesuffix('.py')}.{code.co_name}"
    if hook not in _failed_hooks:
        _failed_hooks.add(hook)
        reason = f"{type_name(error)}: {text(arguments[0]) if arguments else ''}"
        native.send("note", "limit", f"the probe's hook {hook} failed ({reason}), so some spans may be missing", "")
    return False


def _program() -> str:
    words = sys.orig_argv[1:]
    if sys.argv[0] == "-m":
        return words[-len(sys.argv)].removeprefix("-m")
    return os.path.basename(sys.argv[0] if sys.argv[0] not in ("", "-", "-c") else sys.executable)


def _start(classifier: Callable[..., object]) -> None:
    spool = next((os.fsencode(folder) for folder in setting("spool")), None)
    if not native.start(spool, (_program(), "python", sys.version.split()[0]), classifier, _judge):
        raise OSError("it got no memory that Rootline can read; is the temporary folder full, or another user's?")


if sys.version_info >= (3, 12):

    def _monitor() -> None:
        monitoring, events = sys.monitoring, sys.monitoring.events
        tool = next((tool for tool in _TOOLS if monitoring.get_tool(tool) is None), -1)
        if tool < 0:
            raise OSError("other tools have the free places of sys.monitoring")
        set_events = monitoring.set_local_events

        def classify_and_follow(code: CodeType, namespace: dict[str, object], called_from_scope: bool) -> object:
            verdict = classify(code, namespace, called_from_scope)
            if verdict:
                set_events(tool, code, events.PY_RETURN | (events.LINE | events.PY_YIELD if verdict[0] else 0))
            return verdict

        _start(classify_and_follow)
        monitoring.use_tool_id(tool, "rootline")
        for name in ("PY_START", "PY_RETURN", "PY_YIELD", "LINE", "RAISE", "PY_UNWIND"):
            monitoring.register_callback(tool, getattr(events, name), native.callback(name, monitoring.DISABLE))
        monitoring.set_events(tool, events.PY_START | events.RAISE | events.PY_UNWIND)


def listen() -> None:
    """Record from here on."""
    if not _layout_fits(_Sample(object())):
        raise OSError("this build of Python lays out its memory in a way that the probe does not know")
    # A .pth file may have imported a module whose hook waits for the end of that.
    loaded = [found[hooks.MODULE][1] for module, found in hooks.by_name.items() if hooks.MODULE in found and module in sys.modules]
    for hook in loaded:
        if hook and not hook.__code__.co_argcount:
            hook()
    os.register_at_fork(after_in_child=native.forked)
    # Registered first, it runs last.
    atexit.register(native.stop)
    if sys.version_info >= (3, 12):
        _monitor()
    else:
        _start(classify)
