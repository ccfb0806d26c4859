"""The pool's collectors, of which high availability makes several."""

from __future__ import annotations

from collections.abc import Sequence

from .._errors import NoAnswerError
from . import classads
from .classads import Ad
from .commands import unnamed_file
from .installation import Installation

SLOT_ATTRIBUTES = (
    *("Name", "MyAddress", "MyCurrentTime", "State", "Cpus", "Memory", "GlobalJobId", "JobStart"),
    *("RemoteUser", "AccountingGroup"),
)
# Offline and absent ads are meant to outlive their slots.
_MEANT_TO_BE_LIVE = "Offline =!= true && Absent =!= true"


class Collectors:
    def __init__(self, condor: Installation) -> None:
        self._condor = condor
        self._hosts = condor.config.words("COLLECTOR_HOST")

    def slots(self, machine: str | None = None) -> list[Ad]:
        narrowing = f" && Machine == {classads.quote(machine)}" if machine else ""
        return self._ask(SLOT_ATTRIBUTES, "-constraint", _MEANT_TO_BE_LIVE + narrowing)

    def schedds(self) -> list[Ad]:
        return self._ask(("Name", "MyAddress"), "-schedd")

    def machines(self) -> list[str]:
        """By their masters, which every installed host has and most glideins do not advertise."""
        return sorted({classads.text(ad, "Machine").lower() for ad in self._ask(("Name", "Machine"), "-master")})

    def invalidate_slot(self, name: str, address: str) -> None:
        """Removes one slot's ad. If that slot exists after all, the startd's next update brings the ad back."""
        name, address = classads.quote(name), classads.quote(address)
        query = (
            f'MyType = "Query"\nTargetType = "Machine"\nName = {name}\nMyAddress = {address}\n'
            f"Requirements = TARGET.Name == {name} && TARGET.MyAddress == {address}\n"
        )
        with unnamed_file(query) as path:
            self._condor.run("condor_advertise", "INVALIDATE_STARTD_ADS", path)

    def _ask(self, attributes: Sequence[str], *arguments: str) -> list[Ad]:
        """What any collector has. One that fails is not asked again, since each try can cost a whole timeout."""
        ads: dict[tuple[str, str], Ad] = {}
        problem = "COLLECTOR_HOST is not set, or its collectors have failed before"
        for host in self._hosts:
            try:
                answer = self._condor.status(attributes, "-pool", host, *arguments)
            except NoAnswerError as error:
                problem = f"the collector {host} did not answer: {error}"
                self._hosts = [other for other in self._hosts if other != host]
                continue
            for ad in answer:
                ads.setdefault((classads.text(ad, "Name"), classads.text(ad, "MyAddress")), ad)
        if not self._hosts:
            raise NoAnswerError(problem)
        return list(ads.values())
