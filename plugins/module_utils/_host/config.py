"""HTCondor's configuration, as `condor_config_val -dump -expand` has worked it out."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping
from typing import Callable, TypeVar

from .knob_values import is_constant

# A knob that only takes in one of several lines, as `A = $(B)`, is printed with no mark around its lines, and those
# can look like assignments. Only the notes that -verbose puts under each knob show where it ends.
_NOTED = re.compile(r"^([^\s#=]+) (=|@=end$)(.*(?:\n(?! # (?:at|description): ).*)*)((?:\n #.*)*)", re.MULTILINE)
_BARE = re.compile(r"^([^\s#=]+) (=|@=end$)((?:\n .*)*\n@end$|.*)()", re.MULTILINE)
_NUMBER = re.compile(r"[-+]?\d{1,19}", re.ASCII)
_SUM = re.compile(r"(0|[1-9]\d{0,8})(\s*[-+*]\s*(0|[1-9]\d{0,8}))*", re.ASCII)

T = TypeVar("T")
Evaluator = Callable[[str], "str | None"]  # as `knob_values.evaluate` answers


def entries(dump: str) -> Iterator[tuple[str, str, str]]:
    """Each knob's name and value, and the notes under it if the dump has any."""
    dump = dump.replace("\r\n", "\n")
    is_noted = "\n # at: " in dump
    for name, sign, value, notes in (_NOTED if is_noted else _BARE).findall(dump):
        if notes or not is_noted:
            yield name, trimmed(value if sign == "=" else value.removesuffix("@end")), notes


def trimmed(value: str) -> str:
    """Without the indentation and the empty lines, which HTCondor's own reader drops too."""
    return "\n".join(filter(None, map(str.strip, value.split("\n")))) if "\n" in value else value.strip()


def add_unprefixed(knobs: dict[str, T], *scopes: str) -> None:
    """A dump has no line for a knob that is set only as STARTD.KNOB, although the startd sees it."""
    for scope in scopes:
        for name, knob in list(knobs.items()):
            if name.startswith(f"{scope.upper()}."):
                knobs.setdefault(name.partition(".")[2], knob)


class Config:
    """Knob values as one daemon sees them. Names ignore case, and an empty value is no value."""

    def __init__(self, values: Mapping[str, str], evaluator: Evaluator | None = None) -> None:
        self._evaluator = evaluator
        self._values = {name.upper(): value.strip() for name, value in values.items()}
        add_unprefixed(self._values, self.text("LOCALNAME"), self.text("SUBSYSTEM"))

    @classmethod
    def from_dump(cls, dump: str, evaluator: Evaluator | None = None) -> Config:
        return cls({name: value for name, value, __ in entries(dump)}, evaluator)

    def overlaid(self, values: Mapping[str, str]) -> Config:
        return Config({**self._values, **values}, self._evaluator)

    def text(self, name: str) -> str:
        return self._values.get(name.upper(), "")

    def words(self, name: str) -> list[str]:
        return re.findall(r"[^, \t\r\n]+", self.text(name))

    def flag(self, name: str) -> bool | None:
        """None for no value, or one that depends on a job or a slot, so that each caller picks its own safe side."""
        number = self._number(name)
        return None if number is None else bool(number)

    def may_be_true(self, name: str) -> bool:
        """Also for an expression that depends on a job or a slot."""
        return bool(self.text(name)) and self.flag(name) is not False

    def integer(self, name: str) -> int | None:
        """None as for a flag."""
        number = self._number(name)
        return None if number is None else int(number)

    def _number(self, name: str) -> float | None:
        value = self.text(name)
        if (plain := _plain_number(value)) is not None or not (value and self._evaluator and is_constant(value)):
            return plain
        result = self._evaluator(value) or ""
        return float(result) if re.fullmatch(r"-?\d+\.\d+(E[-+]\d+)?", result) else _plain_number(result)

    def matching(self, pattern: str) -> Iterator[tuple[re.Match[str], str]]:
        """The knobs that have a value and whose whole upper-case name matches."""
        compiled = re.compile(pattern)
        for name, value in self._values.items():
            match = compiled.fullmatch(name)
            if match and value:
                yield match, value


def _plain_number(text: str) -> int | None:
    """Numbers, truth values and simple sums such as `10 * 60`, which are not worth starting a program for."""
    if _NUMBER.fullmatch(text):
        return int(text)
    if text.startswith("(") and text.endswith(")"):
        text = text[1:-1].strip()
    if _SUM.fullmatch(text):
        terms = re.findall(r"([-+]?)([^-+]+)", text)
        return sum((-1 if sign == "-" else 1) * math.prod(map(int, term.split("*"))) for sign, term in terms)
    return {"true": 1, "false": 0}.get(text.lower())
