"""Only _ansible.py reaches into Ansible."""

import ast
from pathlib import Path

PLUGINS = Path(__file__).parents[3] / "plugins"
PUBLIC_IMPORTS = ("ansible.errors", "ansible.module_utils.")


def internals_in(source):
    """Imports from Ansible, and private attributes that the file does not define itself."""
    nodes = list(ast.walk(ast.parse(source)))
    own = {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    own |= {node.attr for node in nodes if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)}
    own |= {"_replace", "_fields", "_asdict", "_exit"}  # of the standard library
    private = {node.attr for node in nodes if isinstance(node, ast.Attribute) and node.attr.startswith("_")}
    imported = {node.module for node in nodes if isinstance(node, ast.ImportFrom) and not node.level}
    return {
        *(name for name in private - own if not name.startswith("__")),
        *(name for name in imported if name.split(".")[0] == "ansible" and not name.startswith(PUBLIC_IMPORTS)),
    }


def test_no_other_file_on_the_controller_uses_an_internal():
    paths = [path for folder in ("action", "lookup", "plugin_utils") for path in (PLUGINS / folder).rglob("*.py")]
    found = {path.name: names for path in paths if (names := internals_in(path.read_text()))}
    assert "_task" in found.pop("_ansible.py")
    assert found == {}
