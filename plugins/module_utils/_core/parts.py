"""A cleaner made of independent parts, such as one for each spool. A part that fails or hangs stops no other."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from .._deadlines import within
from .._errors import CancelledError
from .cleaner import Cleaner
from .findings import Finding, Look, unchecked
from .steps import reason_for, without_cost

SHARE_OF_DEADLINE = 0.9  # the rest is for reporting what the others found


class Blind(Cleaner):
    """Stands in for a cleaner that must not judge."""

    def __init__(self, finding: Finding) -> None:
        self._finding = finding

    def look(self, leaked: Mapping[str, str]) -> Look:
        return Look([self._finding])


class Parts(Cleaner):
    def __init__(self, kind: str, host: str, parts: Mapping[str, Cleaner], deadline: float) -> None:
        """`parts` are named by the subject of the finding that says one could not be checked."""
        self._kind = kind
        self._host = host
        self._parts = parts
        self._patience = deadline * SHARE_OF_DEADLINE / max(1, len(parts))
        self._found_by: dict[str, str] = {}

    def look(self, leaked: Mapping[str, str]) -> Look:
        looks = {name: self._look_at(name, leaked) for name in self._parts}
        self.reconcile(looks)
        total = Look()
        for name, look in looks.items():
            self._found_by.update({finding.id: name for finding in look.findings})
            self._found_by.update({finding.lasting_id: name for finding in look.findings if finding.lasting_id})
            total.add(look)
        return total

    def _look_at(self, name: str, leaked: Mapping[str, str]) -> Look:
        try:
            return within(self._patience, "looking", partial(self._parts[name].look, leaked))
        except CancelledError:
            raise
        except Exception as error:
            return Look([unchecked(self._kind, self._host, name, reason_for(error), error)])

    def reconcile(self, looks: Mapping[str, Look]) -> None:
        """For parts that can overlap."""

    def measure(self, findings: Sequence[Finding]) -> list[Finding]:
        measured: list[Finding] = []
        for part, own in self.by_part(findings):
            try:
                measured += within(self._patience, "measuring", partial(part.measure, own))
            except Exception as error:
                measured += (without_cost(finding, error) for finding in own)
        return measured

    def by_part(self, leaks: Sequence[Finding]) -> Iterator[tuple[Cleaner, Sequence[Finding]]]:
        for name, part in self._parts.items():
            if own := [leak for leak in leaks if self._found_by[leak.id] == name]:
                yield from part.by_part(own)
