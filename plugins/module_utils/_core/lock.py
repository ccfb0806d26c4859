"""One cleaner per host at a time. The kernel frees the lock of a run that is killed."""

from __future__ import annotations

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager

from .._deadlines import wait_for
from .._errors import PoolkeeperError

LOCK_FILE = "/run/poolkeeper/lock"  # not /run/lock, where any user could take it


class LockedError(PoolkeeperError):
    """Another cleaner is at work."""


@contextmanager
def host_lock(patience: float, path: str = LOCK_FILE) -> Iterator[None]:
    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW | os.O_CLOEXEC, 0o600)

    def taken() -> bool:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    try:
        if not wait_for(taken, patience):
            raise LockedError(f"Another cleaner has held {path} for more than {patience:g} s.")
        yield
    finally:
        os.close(descriptor)
