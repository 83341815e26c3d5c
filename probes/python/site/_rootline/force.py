"""Forces a condition, or skips a statement, in a module that is about to run.

The id of either is its file, line and column. The module is compiled again with the change, and the
changed function takes the old one's place among the module's constants. No file is written.
"""

from __future__ import annotations

from . import native, scope
from .settings import setting

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType

# Each is the id as it was typed, a path, a line, a column from 1 or else 0, and true, false or skip.
ORDERS = [order.split("\n") for order in setting("force")]
if ORDERS or TYPE_CHECKING:
    import ast


def _conditions(tree: ast.AST) -> list[ast.expr | ast.stmt]:
    found: list[ast.expr | ast.stmt] = []
    for node in ast.walk(tree):
        if isinstance(node, ast.If | ast.While | ast.IfExp):
            found.append(node.test)
        elif isinstance(node, ast.comprehension):
            found += node.ifs
    return found


def _statements(tree: ast.AST) -> list[ast.expr | ast.stmt]:
    simple = ast.Assign | ast.AugAssign | ast.AnnAssign | ast.Expr | ast.Delete | ast.Break | ast.Continue | ast.Return | ast.Raise
    return [node for node in ast.walk(tree) if isinstance(node, simple)]


def _changed(node: ast.expr | ast.stmt, action: str) -> ast.AST:
    """Keep the node in its replacement, so that its function has the same names and a condition its effects."""
    if isinstance(node, ast.stmt):
        return ast.If(ast.Constant(False), [node], [])
    return ast.Subscript(ast.Tuple([node, ast.Constant(action == "true")], ast.Load()), ast.Constant(1), ast.Load())


def _alter(tree: ast.Module, line: int, column: int, action: str) -> bool:
    nodes = _statements(tree) if action == "skip" else _conditions(tree)
    nodes = [node for node in nodes if node.lineno == line and column in (0, node.col_offset + 1)]
    if not nodes:
        return False
    target = min(nodes, key=lambda node: node.col_offset)

    class Swap(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> ast.AST:
            return ast.copy_location(_changed(target, action), node) if node is target else self.generic_visit(node)

    ast.fix_missing_locations(Swap().visit(tree))
    return True


def _has_line(code: CodeType, line: int) -> bool:
    inner = (constant for constant in code.co_consts if type(constant) is type(code))
    return any(at == line for _, _, at in code.co_lines()) or any(_has_line(constant, line) for constant in inner)


def _swap(module: CodeType, altered: CodeType, line: int) -> bool:
    swapped = False
    for index, old in enumerate(module.co_consts):
        if type(old) is type(module) and _has_line(old, line):
            for new in altered.co_consts:
                if type(new) is type(module) and (new.co_name, new.co_firstlineno) == (old.co_name, old.co_firstlineno):
                    native.replace(module.co_consts, index, new)
                    swapped = True
    return swapped


def apply(module: CodeType) -> None:
    """Carry out the orders for a module's file."""
    path = scope.absolute(module.co_filename)
    orders = [order for order in ORDERS if f"/{path}".endswith("/" + order[1])]
    if not orders:
        return
    tree = ast.parse(scope.read(path), module.co_filename)
    found = [_alter(tree, int(line), int(column), action) for _, _, line, column, action in orders]
    altered = compile(tree, module.co_filename, "exec", dont_inherit=True)
    for (typed, _, line, _, action), there in zip(orders, found, strict=True):
        if there and _swap(module, altered, int(line)):
            native.send("note", "altered", f"this run had --force {typed}", "")
        else:
            what = "simple statement" if action == "skip" else "condition"
            native.send("note", "altered", f"--force {typed} did nothing: no {what} within a function begins there", "")
