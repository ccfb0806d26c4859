"""The pool's collectors, of which high availability makes several. Child collectors are passed over."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Callable, TypeVar

from .._errors import NoAnswerError
from . import classads
from .classads import Ad
from .commands import unnamed_file
from .installation import Installation
from .pool_identity import collector_at, top_collectors
from .startd import CLAIM_ATTRIBUTES

# Offline and absent ads are meant to outlive their slots.
_ONLINE = "Offline =!= true && Absent =!= true"
_STARTD = 'ifThenElse(splitSlotName(Name)[1] == "", Name, splitSlotName(Name)[1])'
_PLAIN_NAME = re.compile(r"[\w.@:+-]{1,100}", re.ASCII)
_NOT_A_GLIDEIN = "IS_GLIDEIN =!= true && GLIDEIN_Site is undefined"
NAMES_AT_ONCE = 1000  # Linux allows an argument 128 KiB
NOT_DYNAMIC = "DynamicSlot =!= true"

Answer = TypeVar("Answer")


def _last_heard(ad: Ad) -> int:
    return classads.number(ad, "LastHeardFrom") or 0


class Collectors:
    def __init__(self, condor: Installation) -> None:
        self._condor = condor
        self._problem = "COLLECTOR_HOST is not set"

    @cached_property
    def _hosts(self) -> list[str]:
        return top_collectors(self._condor)

    def slots(self, machine: str | None = None, more: Sequence[str] = (), where: str = "true") -> list[Ad]:
        narrowing = f" && Machine == {classads.exactly(machine)}" if machine else ""
        return self._ask((*CLAIM_ATTRIBUTES, *more), "-constraint", f"{_ONLINE}{narrowing} && ({where})")

    def slots_of(self, startds: Iterable[str], more: Sequence[str] = ()) -> list[Ad]:
        """By the startds' names. One that no constraint can hold is no real startd's."""
        names = sorted(name for name in startds if _PLAIN_NAME.fullmatch(name))
        groups = (names[start : start + NAMES_AT_ONCE] for start in range(0, len(names), NAMES_AT_ONCE))
        return [ad for group in groups for ad in self.slots(None, more, classads.one_of(_STARTD, group))]

    def slot_rows(self, attributes: Sequence[str]) -> Iterator[list[str]]:
        """Every slot of the pool, in a form that costs little. Only for what no job's owner can write."""
        query = ("-constraint", _ONLINE, "-af:t", *attributes)
        for output in self._each(lambda host: self._condor.run("condor_status", "-pool", host, *query)):
            for line in re.finditer(r"[^\n]+", output):
                if len(row := line[0].split("\t")) == len(attributes):
                    yield row

    def schedds(self) -> list[Ad]:
        return self._ask(("Name", "Machine", "MyAddress"), "-schedd")

    def accounting(self, attributes: Sequence[str]) -> list[Ad]:
        return self._ask(attributes, "-subsystem", "accounting")

    def submitters(self, attributes: Sequence[str]) -> list[Ad]:
        return self._ask(attributes, "-submitters")

    def negotiators(self) -> list[Ad]:
        return self._ask(("Name", "MyAddress"), "-negotiator")

    def jobs_on_slots(self, schedd: str) -> set[str]:
        """The ids of one schedd's jobs. On a claim that was won by preemption, only the job names its schedd."""
        by_job = f"substr(GlobalJobId,0,{len(schedd) + 1}) == {classads.exactly(f'{schedd}#')}"
        ads = self._ask(("Name", "JobId"), "-constraint", f"RemoteScheddName == {classads.exactly(schedd)} || {by_job}")
        return {classads.text(ad, "JobId") for ad in ads}

    def latest_update(self, slots: Sequence[Ad]) -> int:
        """The nearest thing to the collector's own clock, and never ahead of it."""
        ads = [*slots, *self.schedds(), *self.negotiators()]
        return max(map(_last_heard, ads), default=0)

    def machines(self) -> list[str]:
        """By their masters, which every installed host has and most glideins do not advertise."""
        ads = self._ask(("Name", "Machine"), "-master")
        # Unless told to, a child forwards no ads of masters.
        if any(collector_at(self._condor, host).may_have_children for host in self._hosts):
            ads += self._ask(("Name", "Machine"), "-constraint", f"{NOT_DYNAMIC} && {_NOT_A_GLIDEIN}")
        return sorted({classads.text(ad, "Machine").lower() for ad in ads})

    def jobs_by_machine(self, machines: list[str]) -> dict[str, dict[str, int]]:
        """For STARTD and SCHEDD: how many jobs each of these machines has, if it runs that daemon."""
        startds: Counter[str] = Counter()
        for ad in self._ask(("Name", "Machine", "State", "NumDynamicSlots"), "-constraint", NOT_DYNAMIC):
            is_claimed = classads.text(ad, "State") == "Claimed"
            startds[classads.text(ad, "Machine").lower()] += classads.number(ad, "NumDynamicSlots") or int(is_claimed)
        schedds: Counter[str] = Counter()
        for ad in self._ask(("Name", "Machine", "TotalJobAds"), "-schedd"):
            schedds[classads.text(ad, "Machine").lower()] += classads.number(ad, "TotalJobAds") or 0
        return {
            subsystem: {machine: jobs[machine] for machine in machines if machine in jobs}
            for subsystem, jobs in (("STARTD", startds), ("SCHEDD", schedds))
        }

    def invalidate_slot(self, name: str, address: str) -> None:
        """Removes one slot's ad. If that slot exists after all, the startd's next update brings the ad back."""
        name, address = classads.exactly(name), classads.exactly(address)
        query = (
            f'MyType = "Query"\nTargetType = "Machine"\nName = {name}\nMyAddress = {address}\n'
            f"Requirements = TARGET.Name == {name} && TARGET.MyAddress == {address}\n"
        )
        # To each by itself, or one that is down would fail them all. A child may be the only one to let this host in.
        children = [host for host in self._condor.config.words("COLLECTOR_HOST") if self._is_child(host)]
        hosts, errors = list(dict.fromkeys([*self._hosts, *children])), []
        with unnamed_file(query) as path:
            for host in hosts:
                try:
                    self._condor.run("condor_advertise", "-pool", host, "INVALIDATE_STARTD_ADS", path)
                except NoAnswerError as error:
                    errors.append(error)
        if len(errors) == len(hosts):
            why = errors[0] if errors else "no collector answers"  # the tool does not tell a refusal from silence
            raise NoAnswerError(f"{why}; removing an ad needs the collector's ALLOW_ADVERTISE_STARTD")

    def _is_child(self, host: str) -> bool:
        return bool(collector_at(self._condor, host).parents)

    def _ask(self, attributes: Sequence[str], *arguments: str) -> list[Ad]:
        """The newest ads that any collector has."""
        ads: dict[tuple[str, str], Ad] = {}
        wanted = [*attributes, "LastHeardFrom"]
        for answer in self._each(lambda host: self._condor.status(wanted, "-pool", host, *arguments)):
            for ad in answer:
                key = (classads.text(ad, "Name"), classads.text(ad, "MyAddress"))
                ads[key] = max(ads.get(key, ad), ad, key=_last_heard)
        return list(ads.values())

    def _each(self, query: Callable[[str], Answer]) -> Iterator[Answer]:
        """Each collector's answer. One that fails is not asked again: that can cost a timeout."""
        for host in self._hosts:
            try:
                yield query(host)
            except NoAnswerError as error:
                self._problem = f"the collector {host} did not answer: {error}"
                self._hosts = [other for other in self._hosts if other != host]
        if not self._hosts:
            raise NoAnswerError(self._problem)
