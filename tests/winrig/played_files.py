"""The files of a played host. They are real, links included; only locks and ACLs are made up."""

import base64
import errno
import os
import shutil
import stat
from contextlib import contextmanager
from datetime import datetime, timezone
from pathlib import Path

from .powershell import RefusedError

WIN32_ERRORS = {errno.ENOENT: 2, errno.ENOTDIR: 3, errno.ENOTEMPTY: 145, errno.ELOOP: 1921}
SYMBOLIC_LINK = 0xA000000C
SYSTEM, ADMINISTRATORS = "S-1-5-18", "S-1-5-32-544"


def moment(timestamp):
    return datetime.fromtimestamp(timestamp, timezone.utc).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


@contextmanager
def _as_windows(path):
    try:
        yield
    except OSError as error:
        raise RefusedError(WIN32_ERRORS.get(error.errno, 5), str(path)) from error


class PlayedFiles:
    def __init__(self, drive):
        self.drive = drive
        self.locks = {}  # by path, the pid or the hive that holds it
        self.tags = {}  # by path, the tag of a reparse point that is no symbolic link
        self.acls = {}  # by path, the SIDs beside SYSTEM and Administrators
        self.owners = {}
        self.handles = {}

    def real(self, windows_path):
        """In any letter case."""
        path = self.drive.root
        for part in self.drive.path(windows_path).relative_to(path).parts:
            names = os.listdir(path) if path.is_dir() and not os.path.lexists(path / part) else ()
            path /= next((name for name in names if name.lower() == part.lower()), part)
        return path

    def _windows(self, path):
        return "\\".join(["C:", *Path(path).relative_to(self.drive.root).parts])

    def _place(self, handle):
        return Path(os.readlink(f"/proc/self/fd/{handle}"))

    def _facts(self, path):
        status = os.lstat(path)
        kind = {"IsFolder": os.path.isdir(path), "IsLink": stat.S_ISLNK(status.st_mode) or path in self.tags}
        kind["ReparseTag"] = SYMBOLIC_LINK if stat.S_ISLNK(status.st_mode) else self.tags.get(path, 0)
        return {"Name": path.name, "Bytes": status.st_size, "Changed": moment(status.st_mtime), **kind}

    def open(self, path, purpose):
        real = self.real(path)
        if real in self.locks and purpose not in ("Inspect", "List"):
            raise RefusedError(32, path)
        with _as_windows(path):
            handle = os.open(real, os.O_PATH | os.O_NOFOLLOW)
        self.handles[handle] = path
        place = self._place(handle)
        identity = str(os.fstat(handle).st_ino)
        return {"Handle": handle, "Facts": self._facts(place), "Identity": identity, "FinalPath": self._windows(place)}

    def children(self, handle):
        assert not self._place(handle).is_symlink(), "A link was entered"
        with _as_windows(self.handles[handle]):
            return [self._facts(path) for path in sorted(self._place(handle).iterdir())]

    def trustees(self, handle):
        return [SYSTEM, ADMINISTRATORS, *self.acls.get(self._place(handle), ())]

    def owner(self, handle):
        return self.owners.get(self._place(handle), SYSTEM)

    def delete(self, handle):
        place = self._place(handle)
        assert place.is_relative_to(self.drive.root)
        with _as_windows(self.handles[handle]):
            (os.rmdir if stat.S_ISDIR(os.fstat(handle).st_mode) else os.unlink)(place)

    def close(self, handle):
        del self.handles[handle]
        os.close(handle)

    def resolve(self, path):
        real = self.real(path) if path[:2].upper() == "C:" else None
        return self._windows(real.resolve()) if real and real.exists() else None

    def holders(self, paths):
        """Restart Manager tells nothing if it is given a folder."""
        real = [self.real(path) for path in paths]
        pids = {self.locks[path] for path in real if isinstance(self.locks.get(path), int)}
        return [] if any(path.is_dir() for path in real) else sorted(pids)

    def read(self, path):
        if self.real(path) in self.locks:
            raise RefusedError(32, path)
        with _as_windows(path):
            return base64.b64encode(self.real(path).read_bytes()).decode()

    def write(self, path, content):
        with _as_windows(path):
            self.real(path).write_bytes(base64.b64decode(content))

    def space(self, path):
        with _as_windows(path):
            usage = shutil.disk_usage(self.real(path))
        return [usage.free, usage.total]

    def make_folder(self, path):
        """The collection's own folder has a Linux path, since .NET itself opens the files in it."""
        (Path(path) if path.startswith("/") else self.real(path)).mkdir(parents=True, exist_ok=True)

    def make_public_folder(self, path):
        self.make_folder(path)
        self.acls[self.real(path)] = ["S-1-5-32-545"]
