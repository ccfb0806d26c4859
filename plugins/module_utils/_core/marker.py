"""The file with which an administrator switches cleaning off on one host."""

from __future__ import annotations

import os
from contextlib import suppress

from .text import decoded, printable, shortened

MARKER_FILE = "/etc/poolkeeper/no-cleaning"
NOTE_LENGTH = 200


def switched_off(path: str = MARKER_FILE) -> str | None:
    """The note in the marker, or None if there is no marker. One that cannot be read still counts."""
    try:
        os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        return f"it may be there, but cannot be looked for ({error.strerror})"
    note = b""
    with suppress(OSError), open(os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY), "rb", buffering=0) as file:
        note = file.read(8 * NOTE_LENGTH) or b""
    return printable(shortened(" ".join(decoded(note).split()), NOTE_LENGTH)) or "no reason given"
