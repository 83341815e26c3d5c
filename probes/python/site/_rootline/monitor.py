"""Listens through sys.monitoring. Before 3.12 the library listens by itself, and there is nothing to do here."""

from __future__ import annotations

import sys
from _weakref import ref

from . import functions, native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any

_monitoring: Any = getattr(sys, "monitoring", None)
# The two tool IDs that Python reserves for no kind of tool.
_TOOLS = (4, 3)
_EVENTS = ("PY_START", "PY_RETURN", "PY_YIELD", "LINE", "RAISE", "PY_UNWIND")

_tool: int | None = None
_has_stopped = False
# The code objects that have local events turned on, with those events, by address.
_followed: dict[int, tuple[ref[CodeType], int]] = {}


def classify(code: CodeType, namespace: dict[str, object], called_from_scope: bool) -> object:
    """Classify some code, and turn on the events of sys.monitoring that its classification needs."""
    classification = functions.classify(code, namespace, called_from_scope)
    if classification and _tool is not None:
        events = _monitoring.events
        wanted = events.PY_RETURN | events.PY_YIELD | (events.LINE if classification[0] else 0)
        _followed[id(code)] = ref(code), wanted
        _monitoring.set_local_events(_tool, code, wanted)
    return classification


def follow_yields(code: CodeType) -> None:
    """Have the generators of some code report to their taps, even if the code is out of scope."""
    if _tool is not None and (id(code) not in _followed or _followed[id(code)][0]() is not code):
        wanted = _monitoring.events.PY_RETURN | _monitoring.events.PY_YIELD
        _followed[id(code)] = ref(code), wanted
        _monitoring.set_local_events(_tool, code, wanted)


def forget() -> None:
    """Forget which code has local events, before all code is classified anew."""
    _followed.clear()


def _follow(on: bool) -> None:
    """Turn the local events of all recorded or hooked code on or off."""
    for reference, wanted in list(_followed.values()):
        if code := reference():
            _monitoring.set_local_events(_tool, code, wanted if on else 0)


def start() -> None:
    """Take a tool ID of sys.monitoring, and turn the probe's events on. Raise OSError if no ID is free."""
    global _tool
    if not _monitoring:
        return
    _tool = next((tool for tool in _TOOLS if _monitoring.get_tool(tool) is None), None)
    if _tool is None:
        raise OSError("other tools have the free places of sys.monitoring")
    _monitoring.use_tool_id(_tool, "rootline")
    events = _monitoring.events
    for name in _EVENTS:
        _monitoring.register_callback(_tool, getattr(events, name), native.callback(name, _monitoring.DISABLE))
    _follow(on=True)
    if _has_stopped:
        _monitoring.restart_events()
    _monitoring.set_events(_tool, events.PY_START | events.RAISE | events.PY_UNWIND)


def was_displaced() -> bool:
    """Report whether other code has taken the probe's tool, or turned its events off."""
    return _tool is not None and (_monitoring.get_tool(_tool) != "rootline" or not _monitoring.get_events(_tool))


def stop() -> None:
    """Turn all the probe's events off and free its tool ID, which leaves all code as fast as it was."""
    global _tool, _has_stopped
    if _tool is None:
        return
    _monitoring.set_events(_tool, 0)
    _follow(on=False)
    for name in _EVENTS:
        _monitoring.register_callback(_tool, getattr(_monitoring.events, name), None)
    _monitoring.free_tool_id(_tool)
    _tool, _has_stopped = None, True
