"""Linux 5.6's way to open a path without passing a link or a mount. Python has no wrapper for it."""

from __future__ import annotations

import os
import struct
from contextlib import suppress
from functools import cache
from typing import Any

NUMBER = 437
MACHINES_WITH_THAT_NUMBER = ("x86_64", "aarch64", "ppc64le", "s390x", "riscv64")
RESOLVE_NO_XDEV, RESOLVE_NO_SYMLINKS = 0x01, 0x04


def attempt(parent: int, path: str, flags: int) -> int | None:
    """A descriptor, or None for any failure. The caller's slower way then raises the error."""
    if (call := _prepared(flags)) is None or "\0" in path:
        return None
    syscall, number, how, size = call
    descriptor: int = syscall(number, parent, os.fsencode(path), how, size)
    return descriptor if descriptor >= 0 else None


@cache
def _prepared(flags: int) -> tuple[Any, ...] | None:
    if os.uname().machine in MACHINES_WITH_THAT_NUMBER:
        with suppress(ImportError, OSError, AttributeError):  # Python can be built without ctypes
            import ctypes

            how = struct.pack("QQQ", flags, 0, RESOLVE_NO_XDEV | RESOLVE_NO_SYMLINKS)
            return ctypes.CDLL(None).syscall, ctypes.c_long(NUMBER), how, ctypes.c_size_t(len(how))
    return None
