"""Folders that outlast a run: on the controller, or on a host that Ansible reaches.

In both, a missing folder has no names, and a file that is written appears whole or not at all.
"""

from __future__ import annotations

import base64
import os
import tempfile
from collections.abc import Mapping
from typing import Any, Callable

from ....module_utils._errors import PoolkeeperError
from ..._run.records import trouble_in
from .. import folder, saved

Call = Callable[[str, Mapping[str, Any]], Mapping[str, Any]]  # a builtin module's name and arguments, to its result


class OnController:
    def names(self, directory: str) -> list[str]:
        try:
            return os.listdir(directory) if os.path.exists(directory) else []
        except OSError as error:
            raise PoolkeeperError(f"{directory} cannot be read: {error.strerror}.") from error

    def read(self, path: str) -> bytes:
        return saved.bytes_of(path)

    def write(self, directory: str, files: Mapping[str, bytes], mode: int) -> None:
        try:
            os.makedirs(directory, exist_ok=True)
        except OSError as error:
            raise PoolkeeperError(f"{directory} cannot be made: {error.strerror}.") from error
        for name, data in files.items():
            folder.write_bytes(directory, name, data, mode)

    def remove(self, path: str) -> None:
        try:
            os.unlink(path)
        except OSError as error:
            raise PoolkeeperError(f"{path} cannot be removed: {error.strerror}.") from error


class OnHost:
    def __init__(self, host: str, call: Call) -> None:
        self._host = host
        self._call = call

    def _run(self, module: str, verb: str, target: str, **arguments: Any) -> Mapping[str, Any]:
        result = self._call(module, arguments)
        if result.get("failed") or result.get("unreachable"):
            raise PoolkeeperError(f"{target} on {self._host} cannot be {verb}: {trouble_in(result).rstrip('.')}.")
        return result

    def names(self, directory: str) -> list[str]:
        return [
            os.path.basename(one["path"]) for one in self._run("find", "read", directory, paths=[directory])["files"]
        ]

    def read(self, path: str) -> bytes:
        return base64.b64decode(self._run("slurp", "read", path, src=path)["content"])

    def write(self, directory: str, files: Mapping[str, bytes], mode: int) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            for name, data in files.items():
                source = folder.write_bytes(scratch, name, data)
                # With the slash at its end, a missing folder is made.
                self._run("copy", "written", directory, src=source, dest=f"{directory.rstrip('/')}/", mode=f"0{mode:o}")

    def remove(self, path: str) -> None:
        self._run("file", "removed", path, path=path, state="absent")


Store = OnController | OnHost
