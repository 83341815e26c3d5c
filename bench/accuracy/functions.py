"""Print, as JSON, the function that each line belongs to in each file of a package, tests aside."""

import ast
import json
import sys
from pathlib import Path


def name_lines(node, prefix, lines):
    """Map each line of each function beneath an AST node to the function's qualified name, in lines, and return that dict."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef):
            name = f"{prefix}.{child.name}"
            lines.update(dict.fromkeys(range(child.body[0].lineno, child.end_lineno + 1), name))
            name_lines(child, f"{name}.<locals>", lines)
        else:
            name_lines(child, f"{prefix}.{child.name}" if isinstance(child, ast.ClassDef) else prefix, lines)
    return lines


files = {}
for path in Path(sys.argv[1]).rglob("*.py"):
    if "tests" not in path.parts:
        module = ".".join(path.with_suffix("").parts).removesuffix(".__init__")
        files[str(path)] = name_lines(ast.parse(path.read_bytes()), module, {})
json.dump(files, sys.stdout)
