"""Decides whether a code object is recorded or hooked, the first time that it runs."""

from __future__ import annotations

import sys

from . import force, hooks, native, scope
from .limits import CALL_PARAMETERS
from .native import entry, text
from .settings import setting

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType

_FUNCTION, _VARARGS, _VARKEYWORDS, _GENERATOR, _AWAITABLE_GENERATOR, _ASYNC_GENERATOR = 0x1, 0x4, 0x8, 0x20, 0x100, 0x200
_IS_TEST, _YIELDS = 1, 2
_MAIN = ("__main__", "__mp_main__")
# What a test calls of these is no work of the program's.
_RUNNERS = ("pytest", "_pytest", "pluggy", "typing_extensions")
_ZOOMED = tuple(f".{name}" for name in setting("zoom"))


class _Source:
    """What is known of one source file, as one module has loaded it."""

    def __init__(self, name: str, file: str, namespace: dict[str, object]) -> None:
        self.name, self.is_main = name, name in _MAIN
        self.module = (text(native.peek(entry(namespace, "__spec__"), "name")) or "__main__") if self.is_main else name
        self.path = file if file.startswith("<") else scope.located(file)
        # Whatever the main module has generated, such as a dataclass's methods, has no file either.
        self.recorded = scope.contains(self.module, file, scope.own(file, self.is_main and _is_program(file, namespace)))
        self.is_test = self.recorded and scope.is_test(self.module, self.path)
        self.followed = self.recorded or self.module in hooks.by_name
        package = self.module.partition(".")[0]
        self.package = package if scope.installed(file) and package not in _RUNNERS else ""
        # 3.10 has no co_qualname. This is keyed by name and line.
        self.names: dict[tuple[str, int], str] = {}


_sources: dict[tuple[str, str], _Source] = {}
_packages_outside: set[str] = set()
# The code of a program that has no file, by name and line.
_command: set[tuple[str, int]] = set()


def forget() -> None:
    """Drop what is cached about source files, and take the scope from the settings again."""
    _sources.clear()
    _packages_outside.clear()
    scope.choose()
    if main := text(native.peek(sys.modules.get("__main__"), "__file__")):
        scope.own(main, is_main=True)


def _is_program(file: str, namespace: dict[str, object]) -> bool:
    """Report whether a file is the main module's own source, rather than code that the module has generated."""
    return file == entry(namespace, "__file__") or (file == "<string>" and bool(scope.COMMAND))


def _nested(code: CodeType) -> list[CodeType]:
    return [constant for constant in code.co_consts if type(constant) is type(code)]


def _qualified_name(source: _Source, code: CodeType) -> str:
    """Return the code's qualified name. On 3.10, which has none, also work out the names of the code nested in it."""
    if sys.version_info >= (3, 11):
        return code.co_qualname
    name = source.names.get((code.co_name, code.co_firstlineno), code.co_name)
    if source.followed:
        # Comprehensions are functions that have no locals of their own to speak of.
        inside = ".<locals>." if code.co_flags & _FUNCTION and ".0" not in code.co_varnames else "."
        for inner in _nested(code):
            source.names[inner.co_name, inner.co_firstlineno] = inner.co_name if name == hooks.MODULE else name + inside + inner.co_name
    return name


def _has_hooked_function(module: str, code: CodeType) -> bool:
    """Return False for a module that has the classes which hooks name, and none of their methods."""
    declared = {outer.co_name: {inner.co_name for inner in _nested(outer)} for outer in _nested(code)}
    wanted = [name.split(".") for name in hooks.by_name[module] if name.partition(".")[0] in declared]
    return not wanted or any(len(parts) != 2 or parts[1] in declared[parts[0]] for parts in wanted)


def _in_command(code: CodeType) -> bool:
    """Report whether code is a part of the text of -c, rather than of another string. If so, remember the code nested in it."""
    if _command and (code.co_name == hooks.MODULE or (code.co_name, code.co_firstlineno) not in _command):
        return False
    _command.update((inner.co_name, inner.co_firstlineno) for inner in (code, *_nested(code)))
    return True


def _last_line(code: CodeType) -> int:
    """Return where a function ends. 3.10 knows only where its last expression begins, which may be a text of many lines."""
    if sys.version_info >= (3, 11):
        return max(code.co_firstlineno, *(line or 0 for _, line, _, _ in code.co_positions()))
    return max(code.co_firstlineno, *(line or 0 for _, _, line in code.co_lines()))


def _describe(source: _Source, name: str, code: CodeType) -> tuple[tuple[object, ...], tuple[int, ...]]:
    """Return the parts of a function's record, and where its frame keeps each parameter."""
    flags, positional = code.co_flags, code.co_argcount
    named = positional + code.co_kwonlyargcount
    starred = code.co_varnames[named : named + bool(flags & _VARARGS) + bool(flags & _VARKEYWORDS)]
    split = bool(flags & _VARARGS)
    parameters = (code.co_varnames[:positional] + starred[:split] + code.co_varnames[positional:named] + starred[split:])[:CALL_PARAMETERS]
    yields = flags & _ASYNC_GENERATOR or (flags & _GENERATOR and not flags & _AWAITABLE_GENERATOR and code.co_name != "__await__")
    declared = name
    while declared.endswith(">") and ".<locals>." in declared:
        declared = declared.rpartition(".<locals>.")[0]
    short = name.replace(".<locals>", "")
    if "." not in name.partition(".<locals>")[0] and source.module != "__main__":
        short = f"{source.module.rpartition('.')[2]}.{short}"
    outermost = name.partition(".")[0]
    is_test = source.is_test or (source.name, outermost) in scope.test_classes
    is_test = is_test or (source.path.rpartition("/")[2], outermost) in scope.pytest_items
    description = (
        f"{source.module}.{name}",
        short,
        f"{source.module}.{declared}" if declared != name else "",
        source.path,
        code.co_firstlineno,
        _last_line(code),
        _IS_TEST * is_test + _YIELDS * bool(yields),
        " ".join(parameters),
        scope.COMMAND if source.path == "<string>" else "",
    )
    return description, tuple(hooks.place(code, parameter) for parameter in parameters)


def _locals_if_zoomed(source: _Source, name: str, code: CodeType) -> tuple[tuple[str, int], ...] | None:
    """Return the name and the place of each local of a zoomed function, or None for any other function."""
    if not _ZOOMED or not f".{source.module}.{name}".replace(".<locals>", "").endswith(_ZOOMED):
        return None
    names = dict.fromkeys(code.co_varnames + code.co_cellvars + code.co_freevars)
    # The compiler and pytest add locals of their own.
    return tuple((local, hooks.place(code, local)) for local in names if local.isidentifier() and local != "__class__")


def classify(code: CodeType, namespace: dict[str, object], called_from_scope: bool) -> tuple[object, ...] | None:
    """Return a description and the places of the parameters, if the code is recorded, its two hooks, and any zoomed locals.

    Last comes whether the hooks are those of an effect.
    """
    key = (text(entry(namespace, "__name__")), code.co_filename)
    source = _sources.get(key) or _sources.setdefault(key, _Source(*key, namespace))
    if not (source.followed or called_from_scope or code.co_name == hooks.MODULE or hooks.may_know(code)):
        return None
    name = _qualified_name(source, code)
    is_module = name == hooks.MODULE
    if is_module and force.IS_WANTED:
        force.apply(code)
    if is_module and source.module in hooks.by_name and not source.recorded and not _has_hooked_function(source.module, code):
        lack = f"tests or effects may be missing, since this version of {source.module} cannot be watched"
        native.send("note", "unrecorded", lack, source.package)

    # A comprehension counts as a part of the function around it, as it is from 3.12 on. Of the bodies
    # of modules and classes only the program's own is a call.
    is_call = (code.co_flags & _FUNCTION and code.co_varnames[:1] != (".0",)) or (is_module and key[0] == "__main__")
    is_call = is_call and not code.co_name.startswith(("<generic ", "__annotate"))
    recorded = source.recorded and (source.path != "<string>" or _in_command(code)) and is_call
    if called_from_scope and not source.recorded and source.package and source.package not in _packages_outside:
        _packages_outside.add(source.package)
        native.send("note", "outside", f"recorded code called {source.package}, which is out of scope", source.package)

    found = hooks.find("__main__" if is_module and key[0] == "__main__" else source.module, name, code)
    if not recorded and not found:
        return None
    start, end = found or (None, None)
    zoomed = _locals_if_zoomed(source, name, code) if recorded else None
    described = _describe(source, name, code) if recorded else (None, None)
    return *described, hooks.bind(start, code), hooks.bind(end, code), zoomed, not is_module and hooks.is_of_effect(start or end)
