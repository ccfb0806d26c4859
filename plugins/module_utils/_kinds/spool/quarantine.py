"""Where leftovers stay restorable: a root-only folder on the spool's own file system, so that moving is a rename.

QUARANTINE/BATCH/manifest.json    written before anything is moved
QUARANTINE/BATCH/ID               one leftover, as it was
QUARANTINE/BATCH/ID.purging       one that is no longer whole
"""

from __future__ import annotations

import errno
import json
import os
import re
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from ..._host import files, mounts, trees
from ..._host.config import Config
from ..._inspect import quarantine_place
from .records import recognise

FORMAT_VERSION = 1
QUARANTINE_UID = 0
MANIFEST = "manifest.json"
PURGING = ".purging"
_BATCH = re.compile(r"\d{8}T\d{6}Z-[0-9a-f]{8}")


class Item(NamedTuple):
    id: str
    relative_path: str  # below the root that it came from
    owner: str
    cluster: int
    proc: int | None
    disk_bytes: int
    evidence: str
    quarantined_at: float = 0
    batch: str = ""  # the folder that holds it
    is_whole: bool = True

    @property
    def stored_at(self) -> str:
        return os.path.join(self.batch, self.id + ("" if self.is_whole else PURGING))


_STORED_FIELDS = Item._fields[:8]


class Quarantine:
    def __init__(self, root: str, config: Config) -> None:
        self.root = root
        self._config = config
        self.damaged: dict[str, str] = {}  # batch to what is wrong with it; such a batch is left alone

    @property
    def location(self) -> str:
        return quarantine_place.safe_location_for(self.root, self._config)

    def obstacle(self) -> str | None:
        """Why nothing can be kept there, with the fix."""
        location = self.location
        if os.path.lexists(location) and not _is_usable(location):
            return f"{location} is not a folder that only root can use. Move it away."
        if mounts.is_within(location, os.path.realpath(self._config.text("EXECUTE") or "/nonexistent")):
            return f"The startd would delete the quarantine {location}. Move the spool out of EXECUTE."
        return None

    def items(self) -> list[Item]:
        found = []
        self.damaged = {}
        for batch in self._batches():
            try:
                found += _items_in(batch)
            except (ValueError, TypeError, KeyError) as error:
                self.damaged[batch] = f"its manifest cannot be read: {error}"
        return found

    def _batches(self) -> list[str]:
        places = filter(_is_usable, quarantine_place.places_of(self.root))
        return [
            os.path.join(path, name) for path in places for name in sorted(os.listdir(path)) if _BATCH.fullmatch(name)
        ]

    @contextmanager
    def new_batch(self, items: Sequence[Item]) -> Iterator[tuple[int, str]]:
        """A descriptor and the path of a folder into which each item can be renamed under its id."""
        location, now = self.location, time.time()
        name = f"{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime(now))}-{uuid.uuid4().hex[:8]}"
        above, own_name = os.path.split(location)
        with suppress(FileExistsError):
            os.mkdir(above, 0o700)  # only some file systems come with a lost+found
        with trees.opened(above) as parent, suppress(FileExistsError):
            os.mkdir(own_name, 0o700, dir_fd=parent)
        with _private(location) as top:
            os.mkdir(name, 0o700, dir_fd=top)
            with trees.entered(top, name) as batch:
                stored = [dict(zip(_STORED_FIELDS, item._replace(quarantined_at=now))) for item in items]
                _write_manifest(batch, {"format_version": FORMAT_VERSION, "root": self.root, "items": stored})
                yield batch, os.path.join(location, name)

    def purge(self, item: Item) -> None:
        with _opened_batch(item.batch) as batch:
            name = item.id + PURGING
            try:
                if item.is_whole:
                    os.rename(item.id, name, src_dir_fd=batch, dst_dir_fd=batch)
            except OSError as error:
                if error.errno not in (errno.ENOSPC, errno.EDQUOT):  # a longer name can need another block
                    raise
                name = item.id
            trees.remove(batch, name)

    def restore(self, item: Item) -> None:
        """Renames it back, so that owner, mode and times are what they were. Replaces nothing."""
        if not item.is_whole:
            raise OSError(errno.EINVAL, "It is partly purged")
        *folders, name = item.relative_path.split("/")
        owner = os.stat(self.root)
        for depth, folder in enumerate(folders):
            with trees.opened(self.root, *folders[:depth]) as parent, suppress(FileExistsError):
                os.mkdir(folder, dir_fd=parent)
                with trees.entered(parent, folder) as made:
                    os.fchmod(made, 0o755)
                    os.fchown(made, owner.st_uid, owner.st_gid)
        with _opened_batch(item.batch) as batch, trees.opened(self.root, *folders) as parent:
            if name in os.listdir(parent):
                raise FileExistsError(errno.EEXIST, "Something else is there now")
            os.rename(item.id, name, src_dir_fd=batch, dst_dir_fd=parent)

    def drop_empty_batches(self) -> None:
        for path in self._batches():
            with suppress(OSError), _opened_batch(path) as batch:
                names = os.listdir(batch)
                if set(names) <= {MANIFEST, f"{MANIFEST}.new"}:
                    for name in names:
                        os.unlink(name, dir_fd=batch)
                    os.rmdir(path)


def _is_usable(location: str) -> bool:
    try:
        with _private(location):
            return True
    except OSError as error:
        if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP, errno.EXDEV, errno.EPERM):
            return False
        raise


@contextmanager
def _private(location: str) -> Iterator[int]:
    """Checked on the descriptor, since HTCondor's account can rename what lies in its spool."""
    with trees.opened(*os.path.split(location)) as top:
        status = os.fstat(top)
        if status.st_uid != QUARANTINE_UID or status.st_mode & 0o077:
            raise PermissionError(errno.EPERM, "Not a folder that only root can use", location)
        yield top


@contextmanager
def _opened_batch(path: str) -> Iterator[int]:
    with _private(os.path.dirname(path)) as top, trees.entered(top, os.path.basename(path)) as batch:
        yield batch


def _write_manifest(batch: int, manifest: object) -> None:
    files.replace(MANIFEST, f"{MANIFEST}.new", json.dumps(manifest).encode(), 0o600, batch)
    os.fsync(batch)


def _items_in(batch: str) -> list[Item]:
    names = set(os.listdir(batch)) - {f"{MANIFEST}.new"}
    if not names:  # a run was killed before it had moved anything
        return []
    if MANIFEST not in names:
        raise ValueError(f"there is no {MANIFEST}")
    with open(os.path.join(batch, MANIFEST), "rb") as file:
        manifest = json.load(file)
    if manifest["format_version"] != FORMAT_VERSION:
        raise ValueError(f"it has format version {manifest['format_version']}, and this release reads {FORMAT_VERSION}")
    items = [
        _checked(Item(*(stored[name] for name in _STORED_FIELDS))._replace(batch=batch)) for stored in manifest["items"]
    ]
    return [item._replace(is_whole=item.id in names) for item in items if {item.id, item.id + PURGING} & names]


def _checked(item: Item) -> Item:
    *folders, name = str(item.relative_path).split("/")
    is_sane = isinstance(item.disk_bytes, int) and isinstance(item.quarantined_at, (int, float))
    known = recognise(tuple(folders), name)
    if not known or (known.cluster, known.proc) != (item.cluster, item.proc):
        raise ValueError(f"{item.relative_path!r} is not a spool leftover of the job that it names")
    if not is_sane or not isinstance(item.owner, str) or not re.fullmatch("[0-9a-f]+", item.id):
        raise ValueError(f"the entry for {item.relative_path!r} has a value of the wrong form")
    return item
