"""Decides which code is recorded."""

from __future__ import annotations

import os
import sys
from _io import FileIO
from posix import O_CLOEXEC, O_PATH, close, getcwd, listdir, readlink
from posix import open as posix_open

from .settings import FOLDER, setting

_INSTALLED = ("/site-packages/", "/dist-packages/")
_STANDARD = os.path.dirname(os.__file__) + "/"
_TEST_NAMES = ("test", "tests", "testing", "conftest")
_COMMANDS = ("<string>", "<stdin>")
# The text after -c, which comes just before the program's own arguments.
COMMAND = sys.orig_argv[-len(sys.argv)].removeprefix("-c") if sys.argv[:1] == ["-c"] else ""

# The folders of the script that is run, and of what is installed for editing.
_script_folders: tuple[str, ...] = ()
_editable: tuple[str, ...] | None = None
_roots: tuple[str, ...] = ()
_include: list[str] = []
_exclude: list[str] = []


def choose() -> None:
    """Take the scope from the settings."""
    global _roots, _include, _exclude
    _roots = tuple(root.rstrip("/") + "/" for root in setting("root"))
    _include, _exclude = setting("include"), setting("exclude")
    _real_folders.clear()


def absolute(path: str) -> str:
    """Stand in for os.path.abspath."""
    if path.startswith("/") and "/." not in path and "//" not in path:
        return path
    parts: list[str] = []
    for part in (path if path.startswith("/") else f"{getcwd()}/{path}").split("/"):
        if part == "..":
            del parts[-1:]
        elif part not in ("", "."):
            parts.append(part)
    return "/" + "/".join(parts)


_real_folders: dict[str, str] = {}


def located(file: str) -> str:
    """Return a file's absolute path, by way of the project's root if a symbolic link leads there."""
    path = absolute(file)
    if path.startswith((*_roots, _STANDARD)) or installed(path):
        return path
    folder, _, name = path.rpartition("/")
    if folder not in _real_folders:
        _real_folders[folder] = folder
        try:
            opened = posix_open(folder, O_PATH | O_CLOEXEC)
            try:
                _real_folders[folder] = readlink(f"/proc/self/fd/{opened}")
            finally:
                close(opened)
        except (OSError, ValueError):
            pass
    real = f"{_real_folders[folder]}/{name}"
    return real if real.startswith(_roots) else path


def installed(path: str) -> bool:
    """Report whether a file came from a package index."""
    return _INSTALLED[0] in path or _INSTALLED[1] in path


def read(path: str) -> bytes:
    """Return a file's bytes, or none if it cannot be read."""
    try:
        with FileIO(path) as file:
            return file.readall()
    except OSError:
        return b""


def _unquoted(url: bytes) -> str:
    """Decode the percent escapes in a URL."""
    first, *escaped = url.split(b"%")
    return (first + b"".join(bytes.fromhex(part[:2].decode()) + part[2:] for part in escaped)).decode(errors="surrogateescape")


def _edited_in(site: str) -> list[str]:
    """Return the source folders of a site's editable installs, by PEP 610 or by setuptools' older links."""
    folders = []
    for name in listdir(site):
        if name.endswith(".egg-link"):
            folders.append(read(f"{site}/{name}").decode(errors="surrogateescape").partition("\n")[0])
        elif name.endswith(".dist-info"):
            origin = read(f"{site}/{name}/direct_url.json")
            if b'"editable":true' in origin.replace(b" ", b""):
                folders.append(_unquoted(origin.partition(b'"file://')[2].partition(b'"')[0]))
    return [folder.rstrip("/") + "/" for folder in folders if folder.startswith("/")]


def _editable_folders() -> tuple[str, ...]:
    """Return the source folders of all editable installs on sys.path. They are looked for once."""
    global _editable
    if _editable is None:
        _editable = ()
        for site in sys.path:
            if type(site) is str and installed(site + "/"):
                try:
                    _editable += tuple(_edited_in(site))
                except (OSError, ValueError):
                    continue
    return _editable


def _is_tool(path: str) -> bool:
    """Report whether a file is the launcher of an installed package, rather than a script of the user's."""
    folder, _, name = path.rpartition("/")
    if not folder.endswith(("/bin", "/sbin")):
        return False
    return folder == sys.prefix + "/bin" or not (name.endswith(".py") or path.startswith(_roots))


def own(file: str, is_main: bool) -> bool:
    """Report whether a file is the user's. The main module must be asked about first, since its folder then counts as the user's too."""
    global _script_folders
    if file.startswith("<"):
        # multiprocessing starts its helpers with -c.
        return is_main and file in _COMMANDS and not COMMAND.startswith("from multiprocessing.")
    path = located(file)
    if installed(path) or path.startswith((_STANDARD, FOLDER)) or _is_tool(path):
        return False
    if is_main:
        _script_folders += (path.rpartition("/")[0] + "/",)
        return True
    # A template's code has the template's name, and other lines.
    return path.endswith(".py") and (path.startswith(_roots + _script_folders) or path.startswith(_editable_folders()))


def _longest(prefixes: list[str], module: str) -> int:
    """Return the length of the longest prefix that is the module or a package above it, or 0."""
    return max((len(prefix) for prefix in prefixes if f"{module}.".startswith(f"{prefix}.")), default=0)


def contains(module: str, file: str, is_own: bool) -> bool:
    """Report whether a module is recorded. The longest prefix decides, and of two equal ones the exclusion."""
    included, excluded = _longest(_include, module), _longest(_exclude, module)
    return (is_own and not excluded) or (included > excluded and (file.endswith(".py") or file.startswith("<frozen ")))


# The classes whose tests have run, by module and name.
test_classes: set[tuple[str, str]] = set()
# The functions and classes that pytest has run as tests, by their file's name and their own.
pytest_items: set[tuple[str, str]] = set()


def is_test(module: str, file: str) -> bool:
    """Report whether a module holds tests, or helpers of tests."""
    root = next((root for root in _roots if file.startswith(root) and not installed(file)), None)
    parts = module.split(".") + (file[len(root) :] if root else file.rpartition("/")[2]).removesuffix(".py").split("/")
    return any(part in _TEST_NAMES for part in parts) or parts[-1].startswith("test_") or parts[-1].endswith("_test")
