"""The claims that a pool's schedds hold, from one query to each and in little memory. It only says where to look."""

from __future__ import annotations

import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from ..._errors import NoAnswerError
from ..._host.classads import Ad, text
from ..._host.collector import Collectors
from ..._host.installation import Installation
from ..._host.schedd import Schedd
from .claims import LEAVING, claim_ids_of
from .queues import AT_ONCE, HOLDS_A_CLAIM, schedd_named

CLAIM_IDS = ("PublicClaimId", "PublicClaimIds")


def checksums(claim_ids: Iterable[str]) -> Counter[str]:
    """A number for all claims on one startd, by a short form of the address with which each id begins."""
    sums: Counter[str] = Counter()
    for claim_id in claim_ids:
        data = claim_id.encode(errors="replace")
        sums[f"{zlib.crc32(data.partition(b'#')[0]):x}"] += zlib.crc32(data)
    return sums


@dataclass
class Held:
    """One schedd's claims, by the hashes of their ids."""

    running: set[int] = field(default_factory=set)
    leaving: set[int] = field(default_factory=set)  # its job is removed, held or completed
    checksums: Counter[str] = field(default_factory=Counter)  # of the running ones

    @classmethod
    def by(cls, jobs: Iterable[Ad], with_checksums: bool) -> Held:
        held = cls()

        def running() -> Iterator[str]:
            for job in jobs:
                if job["JobStatus"] in LEAVING:
                    held.leaving.update(map(hash, claim_ids_of(job)))
                else:
                    held.running.update(map(hash, claim_ids := claim_ids_of(job)))
                    if with_checksums:
                        yield from claim_ids

        held.checksums = checksums(running())
        return held


class HeldClaims:
    def __init__(self, condor: Installation, with_checksums: bool = False) -> None:
        self._condor = condor
        self._with_checksums = with_checksums
        self.schedd_ads = Collectors(condor).schedds()
        self._answers: dict[str, Held | NoAnswerError] = {}

    def of(self, names: Iterable[str]) -> dict[str, Held | NoAnswerError]:
        """By name in small letters. Each schedd is asked once, however often it is named."""
        wanted = {name.lower() for name in names}
        new = sorted(wanted - self._answers.keys())
        with ThreadPoolExecutor(AT_ONCE) as threads:
            self._answers.update(zip(new, threads.map(self._ask, new)))
        return {name: self._answers[name] for name in wanted}

    def of_all(self, more: Iterable[str] = ()) -> dict[str, Held | NoAnswerError]:
        return self.of((*(text(ad, "Name") for ad in self.schedd_ads), *more))

    def jobs_of(self, schedd: Schedd, name: str) -> Iterable[Ad]:
        return schedd.each_job(CLAIM_IDS, HOLDS_A_CLAIM)

    def _ask(self, name: str) -> Held | NoAnswerError:
        try:
            return Held.by(self.jobs_of(schedd_named(self._condor, self.schedd_ads, name), name), self._with_checksums)
        except NoAnswerError as error:
            return error
