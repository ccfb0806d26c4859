"""Finding a place for Ansible's temporary files on a host whose usual ones are full."""

from __future__ import annotations

import re

PLACES = ("/dev/shm", "/run", "/var/tmp", "/tmp")
NEEDED_MEGABYTES = 4
# What Python, mkdir and Ansible's transfer of the module say. Not every way of transferring names the cause.
_LACK = re.compile(
    "No space left on device|Disk quota exceeded|No usable temporary directory"
    "|Failed to create temporary directory|failed to transfer file"
)
_FOUND = re.compile(r"^room in (/\S+)", re.MULTILINE)
# Only writing tells: df knows nothing of quotas and permissions. Whatever is made there later has a folder of its own.
SEARCH = (
    f"for place in {' '.join(PLACES)}; do "
    'file=$(mktemp "$place/poolkeeper.XXXXXXXXXX") || continue; '
    f'dd if=/dev/zero of="$file" bs=1048576 count={NEEDED_MEGABYTES}; status=$?; rm -f "$file"; '
    'if [ $status = 0 ]; then echo; echo "room in $place"; break; fi; done'
)
NONE = (
    f"The host has no room for Ansible's temporary files: {NEEDED_MEGABYTES} MB could not be written to any of "
    f"{', '.join(PLACES)}. Nothing was checked or changed. Free that much in one of them."
)


def may_be_lacking(message: str) -> bool:
    return bool(_LACK.search(message))


def found_in(output: str) -> str | None:
    found = _FOUND.search(output)
    return found[1] if found else None
