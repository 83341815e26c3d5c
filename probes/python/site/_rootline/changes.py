"""The changes that can be made to a module's functions, on its syntax tree. The id of each is its line, column and action."""

from __future__ import annotations

import ast

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import CodeType

    Node = ast.expr | ast.stmt

_SIMPLE = ast.Assign | ast.AugAssign | ast.AnnAssign | ast.Expr | ast.Delete | ast.Break | ast.Continue | ast.Return | ast.Raise
_FUNCTION = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
_WORDS = {
    "Eq": "==",
    "NotEq": "!=",
    "Lt": "<",
    "LtE": "<=",
    "Gt": ">",
    "GtE": ">=",
    "Is": "is",
    "IsNot": "is not",
    "In": "in",
    "NotIn": "not in",
}
_SHIFTED = {"Lt": "LtE", "LtE": "Lt", "Gt": "GtE", "GtE": "Gt"}
_INVERTED = {"Eq": "NotEq", "Lt": "GtE", "Gt": "LtE", "Is": "IsNot", "In": "NotIn"}
_INVERTED |= {other: one for one, other in _INVERTED.items()}


class Change:
    """One mutation: a node of the syntax tree, its replacement, and the same change as an edit to the source.

    The edit puts a text between two positions, and in that text {} stands for what was there.
    """

    def __init__(self, action: str, node: Node, new: Node, text: str, at: Node | None = None) -> None:
        self.action, self.node, self.new, self.text = action, node, new, text
        self.line, self.column = (at or node).lineno, (at or node).col_offset + 1
        self.start, self.end = (node.lineno, node.col_offset), (node.end_lineno or 0, node.end_col_offset or 0)
        # The tree has no place for an operator, so the two places are only around this.
        self.operator = b""

    def edit(self, source: list[bytes]) -> str:
        """Encode the edit: its start and end, with columns from 1, and on the next line its text.

        Zeros stand for places that are not known.
        """
        (line, start), (last, end) = self.start, self.end
        if self.operator:
            start = source[line - 1].find(self.operator, start, end if line == last else None)
            last, end = line, start + len(self.operator)
            end += not self.text and source[line - 1][end : end + 1] == b" "
        return f"{line} {start + 1} {last} {end + 1}\n{self.text}" if start >= 0 else "0 0 0 0\n"

    def between(self, start: tuple[int, int], end: tuple[int, int]) -> Change:
        """Set the positions between which the edit lies, and return the change."""
        self.start, self.end = start, end
        return self

    def make(self, tree: ast.AST) -> None:
        """Apply the change to a syntax tree, in place."""
        change = self

        class Swap(ast.NodeTransformer):
            def visit(self, node: ast.AST) -> ast.AST:
                return ast.copy_location(change.new, node) if node is change.node else self.generic_visit(node)

        ast.fix_missing_locations(Swap().visit(tree))


def _negated(node: ast.AST) -> ast.expr | None:
    """Return the operand of a `not`, or None for any other node."""
    return node.operand if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not) else None


def _operands(node: ast.expr, joiner: ast.boolop | None = None) -> Iterator[tuple[ast.expr, ast.boolop | None]]:
    """Yield the innermost operands of a chain of `and` and `or`, each with the operator that joins it."""
    inner = _negated(node)
    if isinstance(inner, ast.BoolOp):
        node = inner
    if isinstance(node, ast.BoolOp):
        for value in node.values:
            yield from _operands(value, node.op)
    else:
        yield node, joiner


def _with_operator(action: str, node: ast.Compare, index: int, name: str) -> Change:
    """Return the change that replaces one operator of a comparison with the ast operator of some name."""
    left, right = [node.left, *node.comparators][index : index + 2]
    operators = [*node.ops[:index], getattr(ast, name)(), *node.ops[index + 1 :]]
    change = Change(action, node, ast.Compare(node.left, operators, node.comparators), _WORDS[name], left if index else None)
    change.operator = _WORDS[type(node.ops[index]).__name__].encode()
    return change.between((left.end_lineno or 0, left.end_col_offset or 0), (right.lineno, right.col_offset))


def _inverted(node: ast.expr) -> Change:
    """Return the change that negates a condition."""
    if isinstance(node, ast.Compare) and len(node.ops) == 1:
        return _with_operator("invert", node, 0, _INVERTED[type(node.ops[0]).__name__])
    change = Change("invert", node, ast.UnaryOp(ast.Not(), node), "not ({})")
    if _negated(node):
        change.text, change.operator = "", b"not"
    elif not isinstance(node, ast.NamedExpr | ast.IfExp | ast.Lambda):
        change.text = "not {}"
    return change


def _of_condition(test: ast.expr) -> Iterator[Change]:
    """Yield the changes to a condition: force it false, force it true, and invert each operand."""
    for outcome in (False, True):
        # The condition is still worked out.
        new = ast.Subscript(ast.Tuple([test, ast.Constant(outcome)], ast.Load()), ast.Constant(1), ast.Load())
        yield Change(str(outcome).lower(), test, new, str(outcome))
    yield from (_inverted(operand) for operand, _ in _operands(test))


def _of(node: ast.AST) -> Iterator[Change]:
    """Yield the changes to one node. Code that is skipped stays in the tree, so that its function keeps the same variables."""
    if isinstance(node, ast.If | ast.While | ast.IfExp):
        yield from _of_condition(node.test)
    elif isinstance(node, ast.comprehension):
        for test in node.ifs:
            yield from _of_condition(test)
    elif isinstance(node, _SIMPLE):
        yield Change("skip", node, ast.If(ast.Constant(False), [node], []), "pass")
    elif isinstance(node, ast.BoolOp):
        for operand, joiner in _operands(node):
            neutral = isinstance(joiner, ast.And)
            yield Change("drop", operand, ast.IfExp(ast.Constant(True), ast.Constant(neutral), operand), str(neutral))
    elif isinstance(node, ast.Compare):
        yield _inverted(node)
        for index, operator in enumerate(node.ops):
            if name := _SHIFTED.get(type(operator).__name__):
                yield _with_operator("shift", node, index, name)
    elif isinstance(node, ast.UnaryOp) and _negated(node):
        yield _inverted(node)


def _within_functions(node: ast.AST, lines: set[int], inside: bool = False) -> Iterator[ast.AST]:
    """Yield the nodes that are inside a function, and skip the statements that touch none of the lines."""
    if isinstance(node, ast.stmt) and lines.isdisjoint(range(node.lineno, (node.end_lineno or 0) + 1)):
        return
    if inside:
        yield node
    for child in ast.iter_child_nodes(node):
        yield from _within_functions(child, lines, inside or isinstance(node, _FUNCTION))


def on(tree: ast.AST, lines: set[int]) -> list[Change]:
    """Return the changes that begin on some lines, in the order of their places."""
    found = {(c.line, c.column, c.action): c for node in _within_functions(tree, lines) for c in _of(node) if c.line in lines}
    return [found[key] for key in sorted(found)]


def endless(tree: ast.AST) -> set[ast.AST]:
    """Return the conditions of while loops, which would never end if they were forced true."""
    return {node.test for node in ast.walk(tree) if isinstance(node, ast.While)}


def alter(tree: ast.AST, line: int, column: int, action: str) -> bool:
    """Apply the change with a position and an action to a tree, and report whether there is one. A column of 0 means the first."""
    for change in on(tree, {line}):
        if change.action == action and column in (0, change.column):
            change.make(tree)
            return True
    return False


def nested(code: CodeType) -> list[CodeType]:
    """Return the code of the functions and classes that are defined directly in some code."""
    return [constant for constant in code.co_consts if type(constant) is type(code)]


def has_line(code: CodeType, line: int) -> bool:
    """Report whether some code, or any code nested in it, has an instruction on a line."""
    return any(at == line for _, _, at in code.co_lines()) or any(has_line(inner, line) for inner in nested(code))
