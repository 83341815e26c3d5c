"""Changes a module that is about to run, or says what could be changed in it.

The module is compiled again with the change, and the changed function takes the old one's place among the
module's constants. No file is written.
"""

from __future__ import annotations

from . import native, scope
from .settings import setting

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType

# Each is the id as it was typed, a path, a line, a column from 1 or else 0, and the action.
_ORDERS = [order.split("\n") for order in setting("force")]
# Each is a path, and its lines.
_SURVEYS = [survey.split("\n") for survey in setting("survey")]
IS_WANTED = bool(_ORDERS or _SURVEYS)
if IS_WANTED or TYPE_CHECKING:
    import ast

    from . import changes

_SUBJECTS = {"skip": "simple statement", "drop": "operand of and or or", "shift": "comparison of order"}


def _swap(module: CodeType, altered: CodeType, line: int) -> bool:
    """Replace the module's code objects that hold a line with the altered ones, and report whether that was done.

    Lambdas can have one name and line, so the old and the new are paired by their order.
    """
    places = [index for index, old in enumerate(module.co_consts) if type(old) is type(module) and changes.has_line(old, line)]
    new = [code for code in changes.nested(altered) if changes.has_line(code, line)]
    if [module.co_consts[index].co_name for index in places] != [code.co_name for code in new]:
        return False
    for index, code in zip(places, new, strict=True):
        native.replace(module.co_consts, index, code)
    return bool(new)


def _offer(tree: ast.Module, source: list[bytes], file: str, lines: set[int]) -> None:
    """Send a note for each mutation that can be made on some lines of a file."""
    endless = changes.endless(tree)
    for c in changes.on(tree, lines):
        if c.action != "true" or c.node not in endless:
            native.send("note", "offer", f"{file}:{c.line}:{c.column}={c.action}\n{c.line} {c.edit(source)}", "")


def apply(module: CodeType) -> None:
    """Make the forced changes to a module's file, and report the possible changes on the lines that were asked about."""
    path = scope.absolute(module.co_filename)
    orders = [order for order in _ORDERS if f"/{path}".endswith("/" + order[1])]
    surveys = [survey for survey in _SURVEYS if f"/{path}".endswith("/" + survey[0])]
    if not orders and not surveys:
        return
    source = scope.read(path)
    tree = ast.parse(source, module.co_filename)
    for file, lines in surveys:
        _offer(tree, source.removeprefix(b"\xef\xbb\xbf").splitlines(), file, {int(line) for line in lines.split()})
    if not orders:
        return
    found = [changes.alter(tree, int(line), int(column), action) for _, _, line, column, action in orders]
    altered = compile(tree, module.co_filename, "exec", dont_inherit=True)
    for (typed, _, line, _, action), there in zip(orders, found, strict=True):
        if there and _swap(module, altered, int(line)):
            native.send("note", "altered", f"this run had --force {typed}", "")
        else:
            what = _SUBJECTS.get(action, "condition")
            native.send("note", "altered", f"--force {typed} did nothing: no {what} within a function begins there", "")
