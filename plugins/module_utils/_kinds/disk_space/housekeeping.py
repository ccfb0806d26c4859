"""What piles up in LOG and SPOOL long before the disk is low. It is evidence or state, and is never deleted."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress

from ..._core.findings import Cost, Finding
from ..._core.text import counted, size, span
from ..._host import knob_values, trees
from ..._host.config import Config
from ..advisor import advice
from .contents import CORE_NAME, sort_of
from .judge import KIND, SORTS
from .space import Place

KNOBS = ("LOG", "SPOOL", "JOB_QUEUE_LOG")
MIB = 1 << 20
MANY_CORES, LARGE_CORES = 20, 100 * MIB
LARGE = {"accountant_log": 256 * MIB, "job_queue_log": 4096 * MIB}  # by sort
LARGE_OTHERWISE = 1024 * MIB
_STATE = "It holds the users' priorities and usage, so never delete it."


def preen_faults(host: str, master: Config) -> Iterator[Finding]:
    program = master.text("PREEN")
    arguments = knob_values.arguments(master.text("PREEN_ARGS")) or []
    if not program:
        knob, why = "PREEN", "PREEN is empty"
    elif not (os.path.isfile(program) and os.access(program, os.X_OK)):
        knob, why = "PREEN", f"PREEN names {program}, which is no program"
    elif os.path.basename(program) == "condor_preen" and not any(one.lstrip("-")[:1] == "r" for one in arguments):
        knob, why = "PREEN_ARGS", "PREEN_ARGS lacks -r"
    else:
        return
    words = (
        f"Preen is off: {why}. So HTCondor removes no old core files from LOG, and no stray files from SPOOL and "
        f"EXECUTE. Unless that is meant, take {knob} out of the configuration."
    )
    yield advice(KIND, host, knob, "preen_off", words, value=master.text(knob))


def files_in(folder: str) -> dict[str, os.stat_result]:
    files = {}
    with os.scandir(folder) as entries:
        for entry in entries:
            with suppress(FileNotFoundError):  # logs are rotated
                if entry.is_file(follow_symlinks=False) and sort_of(entry.name) != "spooled_files":
                    files[entry.name] = entry.stat(follow_symlinks=False)
    return files


def piled_up(host: str, place: Place, files: Mapping[str, os.stat_result], now: float) -> Iterator[Finding]:
    cores = {name: status for name, status in files.items() if CORE_NAME.fullmatch(name)}
    total = sum(status.st_size for status in cores.values())
    if len(cores) >= MANY_CORES or total >= LARGE_CORES:
        ages = sorted(max(0, int(now - status.st_mtime)) for status in cores.values())
        words = (
            f"{place.knob} ({place.path}) has {counted(len(cores), 'core file')} of {size(total)} in all, the newest "
            f"{span(ages[0])} old and the oldest {span(ages[-1])}. They show why a daemon crashed: keep those that a "
            f"bug report needs. {SORTS['core_files'][1]}"
        )
        found = advice(KIND, host, place.path, "many_core_files", words, files=len(cores), bytes=total)
        yield found._replace(cost=_cost(*cores.values()))
    for name, status in files.items():
        sort, path = sort_of(name), os.path.join(place.path, name)
        if name not in cores and status.st_size >= LARGE.get(sort, LARGE_OTHERWISE):
            remedy = f"{_STATE} {SORTS[sort][1]}" if sort == "accountant_log" else SORTS[sort][1]
            words = f"{path} has grown to {size(status.st_size)}. {remedy}"
            found = advice(KIND, host, path, "large_file", words, sort=sort, bytes=status.st_size)
            yield found._replace(cost=_cost(status))


def _cost(*files: os.stat_result) -> Cost:
    return Cost(disk_bytes=sum(status.st_blocks for status in files) * trees.BLOCK_BYTES)
