"""Usage: docstrings.py STUBS

Prints the stubs' signatures and docstrings as the rows of a C table, so that help() and
inspect.signature know what an editor does.
"""

import ast
import json
import sys
from collections.abc import Iterator
from pathlib import Path


def signature(function: ast.FunctionDef, name: str) -> str:
    """In the form from which CPython makes __text_signature__."""
    for node in ast.walk(function.args):
        if isinstance(node, ast.arg):
            node.annotation = None
            node.arg = "$self" if node.arg == "self" else node.arg
    text = ast.unparse(function.args).removeprefix("cls, ")
    return f"{name}({text})\n--\n\n"


def describe(body: list[ast.stmt], name: str, shown: str) -> str:
    """A function, with all of its overloads. The first of them has every default."""
    found = [node for node in body if isinstance(node, ast.FunctionDef) and node.name == name]
    if not found:
        return ""
    is_property = "property" in map(ast.unparse, found[0].decorator_list)
    texts = filter(None, map(ast.get_docstring, found))
    return ("" if is_property else signature(found[0], shown)) + "\n\n".join(texts)


def rows(body: list[ast.stmt], owner: str) -> Iterator[tuple[str, str, str]]:
    for name in sorted({node.name for node in body if isinstance(node, ast.FunctionDef)}):
        if name != "__new__":
            yield owner, name, describe(body, name, name)
    for node in body:
        if isinstance(node, ast.ClassDef):
            call, end, text = describe(node.body, "__new__", node.name).rpartition("\n--\n\n")
            text = "\n\n".join(filter(None, (ast.get_docstring(node), text)))
            yield f"ptxrt.{node.name}", "", call + end + text
            yield from rows(node.body, f"ptxrt.{node.name}")


for row in rows(ast.parse(Path(sys.argv[1]).read_text()).body, "ptxrt"):
    print("{" + ", ".join(map(json.dumps, row)) + "},")
