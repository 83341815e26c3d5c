"""How the process ends."""

from __future__ import annotations

import posix

from . import native
from .hooks import MODULE, after, before
from .native import of, peek, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_INTERRUPTED = 130
# A program can run another as its __main__, as coverage and pdb do. The outermost has the last word.
_mains = 0


@before("__main__", MODULE)
def _main_began() -> None:
    global _mains
    _mains += 1


@after("__main__", MODULE)
def _main_ended(error: BaseException | None) -> None:
    global _mains
    _mains -= 1
    if error is not None and not of(error, SystemExit, KeyboardInterrupt):
        if not _mains:
            native.send("fail", None, "", error, id(error), 0)
            native.send("exit", 1)
    elif not _mains:
        native.send("exit", _status(error))


def _status(error: BaseException | None) -> int:
    if of(error, KeyboardInterrupt):
        return _INTERRUPTED
    code: Any = peek(error, "code")
    if of(code, int):
        return int.__and__(code, 0xFF)
    if code is not None:
        native.send("fail", None, text(code), None, id(error), 1)
    return int(code is not None)


@after("multiprocessing.process", "BaseProcess.run")
def _worker_ended(error: BaseException | None) -> None:
    """A worker's exception is printed before it reaches the main module."""
    if error is not None and not of(error, SystemExit, KeyboardInterrupt):
        native.send("fail", None, "", error, id(error), 0)


def _exiting(_module: object, status: object, _unused: object) -> None:
    native.send("exit", status)


native.watch(posix._exit, _exiting, None)
