"""Where a spool's quarantine lies, so that condor_preen does not delete it."""

from __future__ import annotations

import os
import re
import stat

from .._host import mounts
from .._host.config import Config

INNER_NAME = "poolkeeper-quarantine"
LOST_AND_FOUND = "lost+found"  # every condor_preen passes over this name in SPOOL, whatever the configuration says


def places_of(root: str) -> tuple[str, str, str]:
    """Beside the root, inside it, and in its lost+found."""
    return f"{root}.quarantine", os.path.join(root, INNER_NAME), os.path.join(root, LOST_AND_FOUND, INNER_NAME)


def location_for(root: str) -> str:
    """Beside the root, where condor_preen does not look, unless that is another file system or open to users."""
    above, table = os.path.dirname(root), mounts.read()
    inner, outer = os.stat(root), os.stat(above)
    is_same_mount = outer.st_dev == inner.st_dev and mounts.holding(table, above) == mounts.holding(table, root)
    is_closed = not outer.st_mode & stat.S_IWOTH and outer.st_uid in (0, inner.st_uid)
    beside, inside, __ = places_of(root)
    return beside if is_same_mount and is_closed and above != root else inside


def safe_location_for(root: str, config: Config) -> str:
    """A place that condor_preen spares with no setting of ours, even if somebody runs it by hand."""
    usual = location_for(root)
    return places_of(root)[-1] if _unknown_entry(usual, config) else usual


def preen_removes(config: Config) -> bool:
    """Whether its arguments make it delete what it finds. They may stand in quotes."""
    return any(word.lstrip("\"'").startswith(("-r", "--r")) for word in config.words("PREEN_ARGS"))


def entry_that_preen_deletes(location: str, config: Config) -> str | None:
    """The entry of SPOOL that holds this path, if condor_preen would delete it."""
    return _unknown_entry(location, config) if config.text("PREEN") and preen_removes(config) else None


def _unknown_entry(location: str, config: Config) -> str | None:
    top = os.path.relpath(location, os.path.realpath(config.text("SPOOL"))).split("/")[0]
    if top in (os.pardir, LOST_AND_FOUND):
        return None
    valid = config.words("VALID_SPOOL_FILES") + config.words("SYSTEM_VALID_SPOOL_FILES")
    is_valid = any(re.fullmatch(".*".join(map(re.escape, pattern.split("*", 1))), top) for pattern in valid)
    return None if is_valid else top
