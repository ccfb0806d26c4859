"""The check as one executable file: a zip of the very code that Ansible has sent, with the host's settings."""

from __future__ import annotations

import ast
import inspect
import io
import json
import marshal
import sys
import zipfile
import zlib
from collections.abc import Mapping
from importlib.util import MAGIC_NUMBER, resolve_name, source_hash
from typing import Any

from . import command

PATH = "/usr/local/sbin/poolkeeper-watch"
PACKAGE = "poolkeeper"
_SENT_AS = command.__name__.rsplit(".", 2)[0]
MARK = "# Managed by poolkeeper.htcondor.\n"
_SETTINGS = "settings.json"
_MAIN = f"""\
import gc, json, os, sys
gc.set_threshold(100_000)  # or Python searches for cycles again and again while it imports
from {PACKAGE}._watch.command import main
status = main(json.loads(__loader__.get_data(os.path.join(sys.path[0], "{_SETTINGS}"))), sys.argv[1:])
sys.stdout.flush()
os._exit(status)  # taking Python apart would add a tenth
"""
# The host has no Ansible. Only code that clears uses this, and the check never runs that.
_ANSIBLE = {
    **{f"ansible/{folder}__init__.py": "" for folder in ("", "module_utils/", "module_utils/common/")},
    "ansible/module_utils/common/warnings.py": "from warnings import warn\n",
}
_UNCHECKED_HASH = (1).to_bytes(4, "little")  # the flags of a .pyc that is good whatever the times of files
_END_OF_ZIP = b"PK\x05\x06"  # the start of its last 22 bytes
_DAMAGED = (OSError, KeyError, ValueError, EOFError, zipfile.BadZipFile, zlib.error)


class Program:
    def __init__(self, settings: Mapping[str, Any]) -> None:
        # -I: whoever calls it cannot bring code in through the environment.
        self._head = f"#!{sys.executable} -I\n{MARK}".encode()
        texts = {**_sources(), **_ANSIBLE, "__main__.py": _MAIN, _SETTINGS: json.dumps(settings, sort_keys=True)}
        self._files = {name: text.encode() for name, text in sorted(texts.items())}

    def is_in(self, data: bytes) -> bool:
        """Compiled code is not the same from one run to the next, so only its Python's version is compared."""
        try:
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                found = {name: archive.read(name) for name in archive.namelist()}
        except _DAMAGED:
            return False
        magic = {name: found[name][:4] if name.endswith(".pyc") else found[name] for name in found}
        compiled = {f"{name}c": MAGIC_NUMBER for name in self._files if name.endswith(".py")}
        return (
            data.startswith(self._head) and data[-22:].startswith(_END_OF_ZIP) and magic == {**self._files, **compiled}
        )

    def built(self) -> bytes:
        """To compile at each start would cost more than the check. The source is for a Python that was upgraded."""
        data = io.BytesIO()
        data.write(self._head)
        with zipfile.ZipFile(data, "w") as archive:
            for name, content in self._files.items():
                archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
                if name.endswith(".py"):
                    code = marshal.dumps(compile(content, f"{PATH}/{name}", "exec", dont_inherit=True))
                    archive.writestr(
                        zipfile.ZipInfo(f"{name}c"), MAGIC_NUMBER + _UNCHECKED_HASH + source_hash(content) + code
                    )
        return data.getvalue()


def settings_in(data: bytes) -> dict[str, Any]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            return dict(json.loads(archive.read(_SETTINGS)))
    except _DAMAGED:
        return {}


def _sources() -> dict[str, str]:
    """The command and all that it imports, by path in the zip."""
    sources = {f"{PACKAGE}/__init__.py": ""}
    pending = [command.__name__]
    seen = {_SENT_AS}
    while pending:
        name = pending.pop(0)
        if name in seen or name not in sys.modules:  # then it is a function or a class
            continue
        seen.add(name)
        is_package = hasattr(sys.modules[name], "__path__")
        path = name.removeprefix(f"{_SENT_AS}.").replace(".", "/") + ("/__init__.py" if is_package else ".py")
        sources[f"{PACKAGE}/{path}"] = text = "" if is_package else inspect.getsource(sys.modules[name])
        pending.append(parent := name.rpartition(".")[0])
        for node in ast.walk(ast.parse(text)):
            if isinstance(node, ast.ImportFrom) and node.level:
                origin = resolve_name("." * node.level + (node.module or ""), parent)
                pending += [origin, *(f"{origin}.{alias.name}" for alias in node.names)]
    return sources
