"""Imports point one way."""

import ast
import re
from importlib.util import resolve_name
from pathlib import Path

UTILS = Path(__file__).parents[3] / "plugins" / "module_utils"
LAYERS = [
    {"_errors", "_deadlines", "_protocol"},
    {"_host", "_core"},
    {"_inspect"},
    {"_kinds", "_configure"},
    {"_watch"},
    {"_entry", "_answers"},
]
# Advice explains a fault by what other kinds find.
BETWEEN_KINDS = {("false_suspension", "orphan_proc"), ("black_hole", "exit_hook"), ("black_hole", "tracking")}
FOR_ALL_KINDS = {"shared"}


def imports():
    """Each as the path of the importer and the path of what it imports."""
    for path in UTILS.rglob("*.py"):
        own = path.relative_to(UTILS).with_suffix("").parts
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.level:
                source = resolve_name("." * node.level + (node.module or ""), ".".join(("utils", *own[:-1])))
                yield from ((own, (*source.split(".")[1:], alias.name)) for alias in node.names)


def test_no_layer_imports_a_higher_one():
    level = {name: index for index, names in enumerate(LAYERS) for name in names}
    assert [(own, other) for own, other in imports() if level[other[0]] > level[own[0]]] == []


def test_kinds_share_only_through_the_shared_folder():
    folders = {path.parent.name for path in UTILS.glob("_kinds/*/__init__.py")}
    edges = {(own[1], other[1]) for own, other in imports() if own[0] == other[0] == "_kinds" and own[1] != other[1]}
    assert {other for own, other in edges if own == "shared"} == set()
    kinds = folders - FOR_ALL_KINDS
    assert {(own, other) for own, other in edges if {own, other} <= kinds} <= BETWEEN_KINDS


def test_only_the_host_layer_reads_proc():
    readers = [path for path in UTILS.parent.rglob("*.py") if re.search(r"""["']/proc\b""", path.read_text())]
    assert {path.parent.name for path in readers} == {"_host"}
