"""The one file that the collection owns in LOCAL_CONFIG_DIR."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from .._errors import PoolkeeperError
from .._host import files
from .knobs import Knobs

FORMAT_VERSION = 1
_HEADER = "# Managed by poolkeeper.htcondor, format {}. The next run undoes any edit.\n"
_OURS = re.compile(r"# Managed by poolkeeper\.htcondor, format (\d+)\.")


class Section(NamedTuple):
    title: str
    knobs: Knobs
    condition: str = ""  # of HTCondor's `if`


def render(sections: Sequence[Section]) -> str:
    """Empty if there is no knob: then there is no file."""
    lines = []
    for title, knobs, condition in (section for section in sections if section.knobs):
        body = [f"{name} = {value}".rstrip() for name, value in knobs.items()]
        lines += ["", f"# [{title}]", *([f"if {condition}", *body, "endif"] if condition else body)]
    return _HEADER.format(FORMAT_VERSION) + "".join(f"{line}\n" for line in lines) if lines else ""


def sections_of(text: str) -> dict[str, Knobs]:
    """What `render` wrote, by title, also after an editor has saved it."""
    sections: dict[str, Knobs] = {"": {}}
    title = ""
    for line in map(str.strip, text.splitlines()):
        if heading := re.fullmatch(r"# \[(\w+)\]", line):
            title = heading[1]
        elif assignment := re.fullmatch(r"([\w.]+)\s*=\s*(.*)", line):
            sections.setdefault(title, {})[assignment[1]] = assignment[2]
    return {title: knobs for title, knobs in sections.items() if knobs}


def knobs_of(text: str) -> Knobs:
    return {name.upper(): value for knobs in sections_of(text).values() for name, value in knobs.items()}


def read(path: str) -> str:
    """Empty if there is no file. Somebody else's file of that name is an error."""
    if not os.path.lexists(path):
        return ""
    text = ""
    if os.path.isfile(path) and not os.path.islink(path):
        with open(path, encoding="utf-8", errors="surrogateescape", newline="") as file:
            text = file.read()
    require_ours(path, text)
    return text


def require_ours(path: str, text: str) -> None:
    ours = _OURS.search(text)
    if not ours:
        raise PoolkeeperError(f"{path} was not written by this collection. Move it away, or choose another file name.")
    if int(ours[1]) != FORMAT_VERSION:
        raise PoolkeeperError(f"{path} has format {ours[1]}, and this release reads {FORMAT_VERSION}. Use a newer one.")


def write(path: str, text: str, mode: int = 0o644) -> None:
    """Replaces the file in one step, or for no text removes it. HTCondor skips names that begin with a dot."""
    folder, name = os.path.split(path)
    draft = os.path.join(folder, f".{name}.new")
    Path(draft).unlink(missing_ok=True)  # of a run that was killed
    if text:
        files.replace(path, draft, text.encode(errors="surrogateescape"), mode)
    else:
        Path(path).unlink(missing_ok=True)
