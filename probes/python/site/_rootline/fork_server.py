"""The fork server: a test runner that has collected its tests, and tries each change to the code in a fork of itself."""

from __future__ import annotations

import ast
import contextlib
import gc
import os
import select
import signal
import sys
from importlib.machinery import SourceFileLoader
from types import CodeType, FunctionType

from . import changes, rerun

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_REQUESTS, _REPLIES = 3, 4
_READY = ("ready", "yes", "")


def _requests() -> Iterator[dict[str, list[str]]]:
    """Yield each request from the experiment runner, until it closes the pipe."""
    data = b""
    while more := os.read(_REQUESTS, 1 << 16):
        data += more
        if data.endswith(b"\0\0"):
            yield rerun.pairs(data)
            data = b""


def _reply(*words: str) -> None:
    """Write words to the experiment runner, each ended by a zero byte."""
    os.write(_REPLIES, b"".join(os.fsencode(word) + b"\0" for word in words))


def _may_fork() -> bool:
    """Report whether the process has one thread and no sockets.

    A fork has none of the other threads, and would share each connection with the next.
    """
    links = [f"/proc/self/fd/{name}" for name in os.listdir("/proc/self/fd")]
    connected = any(os.readlink(link).startswith("socket:") for link in links if os.path.islink(link))
    return not connected and len(sys._current_frames()) == 1


def _is_file(file: str, path: str) -> bool:
    """Report whether a file's absolute path ends with the given path."""
    return f"/{os.path.abspath(file)}".endswith("/" + path)


def _all_within(code: CodeType) -> Iterator[CodeType]:
    """Yield all code that is nested in some code, at any depth."""
    for inner in changes.nested(code):
        yield inner
        yield from _all_within(inner)


def _narrow(node: ast.Module | ast.ClassDef, line: int) -> None:
    """Remove from a tree the statements that a line does not need, as a long file is slow to compile."""
    node.body = [s for s in node.body if s.lineno <= line <= (s.end_lineno or 0) or getattr(s, "module", "") == "__future__"]
    for statement in node.body:
        if isinstance(statement, ast.ClassDef):
            _narrow(statement, line)


def _parse(file: str) -> ast.Module:
    with open(file, "rb") as source:
        return ast.parse(source.read(), file)


class _Program:
    """The functions that have been imported, and the syntax trees of their files."""

    def __init__(self) -> None:
        self.functions: dict[str, list[FunctionType]] = {}
        for found in gc.get_objects():
            if type(found) is FunctionType:
                self.functions.setdefault(found.__code__.co_filename, []).append(found)
        self._trees: dict[str, dict[str, ast.Module]] = {}

    def trees(self, path: str) -> dict[str, ast.Module]:
        """Return the syntax tree of each imported file whose name ends with a path. Each is parsed once."""
        if path not in self._trees:
            self._trees[path] = {file: _parse(file) for file in self.functions if _is_file(file, path) and os.path.isfile(file)}
        return self._trees[path]

    def change(self, path: str, line: int, column: int, action: str) -> None:
        """Apply a mutation to the functions that are loaded, and to any later import of their file."""
        for file, tree in self.trees(path).items():
            _narrow(tree, line)
            changes.alter(tree, line, column, action)
            altered: dict[object, list[CodeType]] = {}
            for code in _all_within(compile(tree, file, "exec", dont_inherit=True)):
                altered.setdefault((code.co_name, code.co_firstlineno, code.co_freevars), []).append(code)
            for function in self.functions[file]:
                old = function.__code__
                if (new := altered.get((old.co_name, old.co_firstlineno, old.co_freevars))) and changes.has_line(old, line):
                    function.__code__ = new[0]
                    # Two lambdas on one line cannot be told apart here.
                    if len(new) > 1:
                        _reply("unreached", "yes")
        load = SourceFileLoader.get_code

        def load_changed(loader: SourceFileLoader, name: str) -> CodeType | None:
            if not _is_file(loader.path, path):
                return load(loader, name)
            tree = _parse(loader.path)
            changes.alter(tree, line, column, action)
            return compile(tree, loader.path, "exec", dont_inherit=True)

        SourceFileLoader.get_code = load_changed  # type: ignore[method-assign,assignment]


def _run_with_change(program: _Program, run: rerun.Run, request: dict[str, list[str]]) -> None:
    """Run a request's tests in a fork that has its mutation. Kill the fork's process group when they end or time runs out."""
    _, path, line, column, action = request["force"][0].split("\n")
    # A tree that the parent has is parsed once.
    program.trees(path)
    ended, running = os.pipe()
    if (child := os.fork()) == 0:
        try:
            os.setpgid(0, 0)
            program.change(path, int(line), int(column), action)
            own = os.getpid()
            run(request["test"], lambda key: _reply("passed", key) if os.getpid() == own else None)
            os.write(running, b".")
        finally:
            os._exit(0)
    os.close(running)
    select.select([ended], [], [], int(request["limit"][0]) / 1000)
    os.close(ended)
    # The child may have ended before it had a process group of its own.
    for target in (-child, child):
        with contextlib.suppress(ProcessLookupError):
            os.kill(target, signal.SIGKILL)
    os.waitpid(child, 0)


def serve(run: rerun.Run) -> None:
    """Answer the experiment runner's requests until it closes the pipe."""
    if not _may_fork():
        return
    program = _Program()
    gc.freeze()
    _reply(*_READY, *_READY)
    for request in _requests():
        _run_with_change(program, run, request)
        _reply("", *_READY)
