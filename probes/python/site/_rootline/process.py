"""How the process ends."""

from __future__ import annotations

import posix
import sys

from . import native
from .hooks import MODULE, after, before
from .native import of, peek, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_handling = sys.exc_info
# A program can run another as its __main__, as coverage and pdb do. The outermost decides the status.
_mains = 0
# The status that the main module has left. Other threads may run on for long, and the process may be killed meanwhile.
_intended: int | None = None


@before("__main__", MODULE)
def _main_began() -> None:
    global _mains
    _mains += 1


@after("__main__", MODULE)
def _main_ended(error: BaseException | None) -> None:
    """Keep the exit status that the outermost main module leaves, and report its uncaught exception as a failure."""
    global _mains, _intended
    _mains -= 1
    if error is not None and not of(error, SystemExit, KeyboardInterrupt):
        if not _mains:
            native.send("fail", None, "", error, id(error), 0)
            _intended = 1
    # After Ctrl-C the interpreter dies of the signal, and has no status.
    elif not _mains and not of(error, KeyboardInterrupt):
        _intended = _status(error)


def send_status() -> None:
    """Send the process's exit status, once its threads and exit handlers are done."""
    if _intended is not None:
        native.send("exit", _intended)


def _status(error: BaseException | None) -> int:
    """Return the exit status for a SystemExit or for None. An exit with a message is also reported as a failure."""
    code: Any = peek(error, "code")
    if of(code, int):
        return int.__and__(code, 0xFF)
    if code is not None:
        native.send("fail", None, text(code), None, id(error), 1)
    return int(code is not None)


@after("multiprocessing.process", "BaseProcess.run")
def _worker_ended(error: BaseException | None) -> None:
    """Report a multiprocessing worker's exception as a failure, since it is printed before it reaches the main module."""
    if error is not None and not of(error, SystemExit, KeyboardInterrupt):
        native.send("fail", None, "", error, id(error), 0)


@before("asyncio.runners", "Runner._on_sigint")
def _loop_interrupted() -> None:
    """Send the line of each open call at Ctrl-C. From 3.11 on, Ctrl-C cancels the tasks, and is raised once they have ended."""
    native.interrupted()


@before("asyncio.runners", "_cancel_all_tasks")
def _loop_closing() -> None:
    """Send the line of each open call if Ctrl-C is closing the event loop.

    Before 3.11, KeyboardInterrupt is raised in the loop, which cancels the tasks before any recorded call sees it.
    """
    if sys.version_info < (3, 11) and of(_handling()[1], KeyboardInterrupt):
        native.interrupted()


def _exiting(_module: object, status: object, _unused: object) -> None:
    """Send the status that is given to os._exit, which runs no exit handlers."""
    native.send("exit", status)


native.watch(posix._exit, _exiting, None)
