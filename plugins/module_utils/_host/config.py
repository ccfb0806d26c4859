"""HTCondor's configuration, as `condor_config_val -dump -expand` has worked it out."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping

_ASSIGNMENT = re.compile(r"^([^\s#=]+) =(.*)$", re.MULTILINE)  # lines inside a multi-line value are indented
_PRODUCT = re.compile(r"\(?\s*\d+\s*(\*\s*\d+\s*)*\)?")


class Config:
    """Knob values as one daemon sees them. Names ignore case, and an empty value is no value."""

    def __init__(self, values: Mapping[str, str]) -> None:
        self._values = {name.upper(): value.strip() for name, value in values.items()}
        # A dump has no line for a knob that is set only as STARTD.KNOB, although the startd sees it.
        for scope in (self.text("LOCALNAME"), self.text("SUBSYSTEM")):
            for name, value in list(self._values.items()):
                if name.startswith(f"{scope.upper()}."):
                    self._values.setdefault(name.partition(".")[2], value)

    @classmethod
    def from_dump(cls, dump: str) -> Config:
        return cls(dict(_ASSIGNMENT.findall(dump)))

    def text(self, name: str) -> str:
        return self._values.get(name.upper(), "")

    def words(self, name: str) -> list[str]:
        return self.text(name).replace(",", " ").split()

    def flag(self, name: str) -> bool | None:
        """None for an expression or no value, so that each caller picks its own safe side."""
        return {"true": True, "1": True, "false": False, "0": False}.get(self.text(name).lower())

    def integer(self, name: str) -> int | None:
        """A number, or a product such as the default `10 * 60`. None for any other expression."""
        value = self.text(name)
        return math.prod(map(int, re.findall(r"\d+", value))) if _PRODUCT.fullmatch(value) else None

    def matching(self, pattern: str) -> Iterator[tuple[re.Match[str], str]]:
        """The knobs that have a value and whose whole upper-case name matches."""
        compiled = re.compile(pattern)
        for name, value in self._values.items():
            match = compiled.fullmatch(name)
            if match and value:
                yield match, value
