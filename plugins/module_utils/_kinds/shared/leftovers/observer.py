"""One look at the cgroups, containers and volumes of this installation's jobs, and at the starters."""

from __future__ import annotations

from collections.abc import Collection
from functools import partial
from typing import Callable, NamedTuple

from ...._errors import NoAnswerError
from ...._host.accounts import require_root
from ...._host.installation import Installation
from ..site import site_of
from .cgroups import Cgroup, job_cgroups
from .containers import Container, job_containers
from .records import Resource, Starter
from .starters import starters
from .volumes import Volume, job_volumes

IN_ORDER = (Container, Volume, Cgroup)  # of removal


class Snapshot(NamedTuple):
    resources: list[Resource]  # in the order of removal
    starters: list[Starter]
    failures: dict[str, Exception]  # by what could not be listed


def snapshot(condor: Installation, wanted: Collection[type[Resource]] = IN_ORDER) -> Snapshot:
    site, startds = site_of(condor), condor.daemons("STARTD")
    sources: list[tuple[type[Resource], str, Callable[[], list[Resource]]]] = [
        *((Container, f"containers of {one.name}", partial(job_containers, condor, one, site)) for one in startds),
        *((Volume, f"volumes of {one.name}", partial(job_volumes, condor, one, site)) for one in startds),
        (Cgroup, "cgroups", partial(job_cgroups, condor, site)),
    ]
    resources: dict[str, Resource] = {}
    failures: dict[str, Exception] = {}
    for subject, source in ((subject, source) for sort, subject, source in sources if sort in wanted):
        try:
            resources.update({resource.name: resource for resource in source()})
        except (NoAnswerError, OSError) as error:
            failures[subject] = error
    if not resources:
        return Snapshot([], [], failures)
    require_root()
    # Starters are listed last, so that a new resource's starter is not missed.
    return Snapshot(list(resources.values()), starters(site.daemon_uids), failures)
