"""Job cgroups, containers and logical volumes whose starter has gone."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any

from ..._core.findings import Look, unchecked
from ..._core.steps import reason_for
from ..._errors import NoAnswerError
from ..._host import processes
from ..._host.installation import Installation
from ..._host.process_details import Details
from ..._host.starters import STARTER, slot_served
from ..advisor import advice_kind
from .cgroups import job_cgroups
from .containers import job_containers
from .judge import judge
from .records import KIND, Resource, Starter
from .volumes import job_volumes, volume_of


def _examine(condor: Installation, settings: Mapping[str, Any]) -> Look:
    sources = [("cgroups", partial(job_cgroups, condor))]
    for startd in condor.daemons("STARTD"):
        sources.append((f"containers of {startd.name}", partial(job_containers, condor, startd)))
        sources.append((f"volumes of {startd.name}", partial(job_volumes, condor, startd)))
    look = Look()
    resources: dict[str, Resource] = {}
    for subject, source in sources:
        try:
            resources.update({resource.name: resource for resource in source()})
        except (NoAnswerError, OSError) as error:
            look.findings.append(unchecked(KIND, condor.machine, subject, reason_for(error), error))
    if resources:  # starters are listed last, so that a new resource's starter is not missed
        starters = _starters(with_volumes=any(resource.volume for resource in resources.values()))
        judged = [judge(condor.machine, resource, starters) for resource in resources.values()]
        look.add(Look([finding for finding in judged if finding], judged.count(None)))
    return look


def _starters(with_volumes: bool) -> list[Starter]:
    """Those of the local universe have no slot, and make none of these resources under a slot's name."""
    table = {process.pid: process for process in processes.all_running()}
    schedds = {pid for pid, process in table.items() if process.name == "condor_schedd"}
    return [
        Starter(pid, slot_served(Details(process).arguments()), volume_of(pid) if with_volumes else None)
        for pid, process in table.items()
        if process.name == STARTER and process.parent not in schedds
    ]


JOB_LEFTOVER = advice_kind(KIND, "job leftovers", ("STARTD",), _examine, follows_leaks=True)
