"""Knobs with the place that set them, as `condor_config_val -dump -verbose` tells of the files or of a daemon."""

from __future__ import annotations

import ntpath
import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple, cast

from .._errors import NoAnswerError
from .._host.config import Config, Evaluator, add_unprefixed, entries, trimmed
from .._host.installation import Installation

ENVIRONMENT = "<Environment>"
_BUILT_IN = ("<Default>", "<Detected>")
_NOTE = re.compile(r"^ # (at|raw|expected values|restart required) ?:(.*(?:\n #  .*| ?\n ?#? *@end)*)", re.MULTILINE)


class Knob(NamedTuple):
    name: str
    value: str
    raw: str  # before `$(...)` is expanded, apart from a reference to itself
    at: str  # "FILE, line N", or such as <Default>
    expected: str = ""  # such as "INT from 0 to 100", for the knobs that HTCondor has a table of
    needs_restart: bool = False

    @property
    def file(self) -> str | None:
        return self.at.rpartition(", line ")[0] or None

    @property
    def line(self) -> int | None:
        found = re.search(r", line (\d+)", self.at)
        return int(found[1]) if found else None

    @property
    def is_built_in(self) -> bool:
        return self.at.startswith(_BUILT_IN)

    def differs_from(self, other: Knob) -> bool:
        """In its raw text too, since `$(PID)` or `$RANDOM_INTEGER()` comes out differently each time."""
        return self.raw != other.raw and self.value != other.value


class TracedConfig(Config):
    def __init__(self, knobs: Iterable[Knob], evaluator: Evaluator | None = None) -> None:
        self.knobs = {knob.name.upper(): knob for knob in knobs}
        add_unprefixed(self.knobs, self.knob("LOCALNAME").value, self.knob("SUBSYSTEM").value)
        super().__init__({name: knob.value for name, knob in self.knobs.items()}, evaluator)

    def knob(self, name: str) -> Knob:
        return self.knobs.get(name.upper()) or Knob(name, "", "", _BUILT_IN[0])


def parse_dump(dump: str, of_daemon: bool = False, evaluator: Evaluator | None = None) -> TracedConfig:
    knobs = []
    for name, value, comments in entries(dump):
        notes = {label: text.replace("\n #", "\n").strip() for label, text in _NOTE.findall(comments)}
        if "at" in notes:
            raw = notes.get("raw", "")
            if of_daemon:  # it repeats the name
                raw = re.sub(r"\A(?:=|@=end)?\s*[\w.]+ =|\s*@end\Z", "", raw)
            needs_restart = notes.get("restart required") == "true"
            knobs.append(Knob(name, value, trimmed(raw), notes["at"], notes.get("expected values", ""), needs_restart))
    return TracedConfig(knobs, evaluator)


class TracedInstallation(Installation):
    """Its configurations also say where each knob was set."""

    def view(self, name: str) -> TracedConfig:
        """As the daemon of that name in DAEMON_LIST sees it, or the STARTER, the SHADOW or a TOOL."""
        program = self.program_of(name)
        subsystem = program.removeprefix("condor_").upper() if program.startswith("condor_") else name
        return cast(TracedConfig, self.config_of(subsystem, name))

    def program_of(self, name: str) -> str:
        """Such as condor_startd, on Windows too."""
        return ntpath.basename(self.config_of("MASTER").text(name)).removesuffix(".exe")

    def live(self, address: str, names: Iterable[str]) -> TracedConfig:
        """These knobs as the running daemon has them. Each costs a connection."""
        wanted = "|".join(sorted({"SUBSYSTEM", "LOCALNAME", *(re.escape(name.upper()) for name in names)}))
        pattern = rf"(^(\w+\.)?({wanted})$)"  # a leading ^ would ask for a template
        dump = self.run("condor_config_val", "-address", address, "-dump", "-verbose", "-expand", pattern)
        held = parse_dump(dump, of_daemon=True)
        if not held.knobs:  # condor_config_val ends well when it is turned away
            raise NoAnswerError(f"the daemon at {address} does not tell its values; its ALLOW_READ would allow it")
        return held

    def _dump(self, *arguments: str, environment: Mapping[str, str] | None = None) -> TracedConfig:
        # Without keep_defaults, a line that sets a knob to its default has no place.
        options = ("-dump", "-expand", "-verbose", "-info", "-stats:keep_defaults")
        dump = self.run("condor_config_val", *arguments, *options, environment=environment)
        return parse_dump(dump, evaluator=self.evaluate)
