"""Tells the collector of each child process, which may end too soon to be seen from outside."""

from __future__ import annotations

from posix import getcwd

from . import native
from .hooks import after
from .native import items, of, peek, text
from .safe import comes_from

_MOST_ARGUMENTS = 64


def _path(value: object) -> str:
    """Return the text of a str, of bytes or of a pathlib path."""
    return str(value) if comes_from(value, "pathlib") else text(value)


@after("subprocess", "Popen._execute_child")
def _spawned(self: object, args: object, executable: object, cwd: object, error: object) -> None:
    """Send the ID, folder, program and arguments of a child that subprocess has started."""
    if error is not None or not of(pid := peek(self, "pid"), int):
        return
    folder = _path(cwd)
    try:
        folder = folder if folder.startswith("/") else f"{getcwd()}/{folder}"
    except OSError:
        return
    native.send("child", pid, folder, _path(executable), "\0".join(_path(word) for word in items(args, _MOST_ARGUMENTS)))
