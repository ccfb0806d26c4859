"""Writing a file so that no reader sees half of it."""

from __future__ import annotations

import os
from contextlib import suppress


def replace(path: str, draft: str, data: bytes, mode: int | None = None, dir_fd: int | None = None) -> None:
    """Writes `draft`, which must not exist, and renames it to `path`. Without a mode, the umask decides."""
    descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666 if mode is None else 0o600, dir_fd=dir_fd)
    try:
        with open(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            if mode is not None:
                os.fchmod(descriptor, mode)
            os.fsync(descriptor)
        os.rename(draft, path, src_dir_fd=dir_fd, dst_dir_fd=dir_fd)
    except BaseException:
        with suppress(OSError):
            os.unlink(draft, dir_fd=dir_fd)
        raise
