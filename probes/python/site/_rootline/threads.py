"""Carries a call over to the threads, pool workers and tasks that it starts."""

from __future__ import annotations

import sys

from . import native
from .hooks import MODULE, after, before
from .native import of
from .testing import is_running

_handling = sys.exc_info
_MAKES_TASK, _MAKES_CONTEXT, _RUNS_CONTEXT = 1, 2, 3
# What has been handed over and has not begun. A queue can be long, so this has no bound: an entry that
# is never taken is a few bytes, and goes when its address is used again.
_starters: dict[int, native.Span | None] = {}


@before("threading", "Thread.start")
@before("concurrent.futures.thread", "_WorkItem.__init__")
def _work_submitted(self: object) -> None:
    """Remember the span that starts a thread or submits work to a pool, and send a spawn record."""
    span = _starters[id(self)] = native.current()
    native.send("spawn", span)


@before("threading", "Thread._bootstrap_inner")
@before("concurrent.futures.thread", "_WorkItem.run")
def _work_started(self: object) -> None:
    """Put a thread's or a pool's work beneath the span that handed it over."""
    native.follow(_starters.pop(id(self), None))


@before("threading", "_make_invoke_excepthook.<locals>.invoke_excepthook")
def _died() -> None:
    """Record a thread's uncaught exception: as a log line within a test, which may still pass, and otherwise as a failure."""
    error = _handling()[1]
    if is_running():
        native.begin("log", "ERROR", "a thread died", None, error)
    elif not of(error, SystemExit):
        native.send("fail", native.current(), "", error, id(error), 0)


@after("asyncio.tasks", MODULE)
def _watch_tasks() -> None:
    """Hook the making of asyncio tasks, so that each runs beneath the span that made it."""
    if "_asyncio" in sys.modules:
        native.watch(vars(sys.modules["_asyncio"].Task)["__init__"], _MAKES_TASK, None)


@after("contextvars", MODULE)
def _watch_contexts() -> None:
    """Hook the copying and the running of contexts, so that work runs beneath the span that copied its context.

    An event loop's callbacks, asyncio.to_thread, anyio, trio and asgiref all run work in a copied context.
    """
    contexts = sys.modules["_contextvars"]
    native.watch(contexts.copy_context, _MAKES_CONTEXT, None)
    native.watch(vars(contexts.Context)["run"], _RUNS_CONTEXT, None)
