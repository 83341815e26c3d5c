"""Saves how a process that runs tests was started, so that experiments can start it again."""

from __future__ import annotations

import os
import sys
from _io import FileIO
from posix import getcwd, getpid

from . import scope
from .hooks import before
from .native import peek
from .settings import setting

_encode = os.fsencode
_pending: list[str] = []
if setting("launches"):
    _pending = ["path", sys.executable, "folder", getcwd()]
    for _name, _values in (("arg", sys.orig_argv[1:]), ("env", os.fsdecode(scope.read("/proc/self/environ")).split("\0")[:-1])):
        _pending += [word for value in _values for word in (_name, value)]


def _leave(runner: str) -> None:
    """Write the launch to a file that is named for the process's ID, unless that has been done or is not wanted."""
    if _pending:
        with FileIO(f"{setting('launches')[0]}/{getpid()}", "w") as file:
            file.write(_encode("\0".join([*_pending, "runner", runner, ""])))
        _pending.clear()


@before("_pytest.main", "wrap_session")
def _pytest_began(config: object) -> None:
    # A worker is told what to do through its input. The launch of its parent serves for it.
    if peek(config, "workerinput") is not None:
        _pending.clear()
    _leave("pytest")


@before("unittest.runner", "TextTestRunner.run")
def _unittest_began() -> None:
    _leave("unittest")
