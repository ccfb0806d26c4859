"""Draining by `START = False`. condor_drain would evict every job that has no retirement time, which is the default."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from ..._core import options
from ..._deadlines import wait_for
from ..._errors import PoolkeeperError
from ..._host.installation import Installation
from ..._host.startd import Startd
from ..shared.expressions import chain_to, definitions

FILE_NAME = "99-poolkeeper_drained.conf"  # read after the role's own file; the playbook undrain removes it
EVICTING = r"(?:SLOT\w*_)?(?:PREEMPT|SUSPEND|CONTINUE|WANT_HOLD|DAEMON_SHUTDOWN(?:_FAST)?)(?:_VANILLA|_VM)?"
STARTS = r"(?:STARTD\.|SLOT[\d_]+_|SLOT_TYPE_\d+_)START"
STAND_IN = "Start"  # for the macro, so that `$(START)` shows like a reference to the attribute


def paths(condor: Installation) -> list[str]:
    return [os.path.join(folder, FILE_NAME) for folder in condor.config.words("LOCAL_CONFIG_DIR")]


def policy_that_reads_start(condor: Installation) -> list[str] | None:
    """The chain of references by which a false START could end running jobs."""
    config = condor.read_as("STARTD", "STARTD", {"_CONDOR_START": STAND_IN})
    define = definitions(config.text, [], config.words("STARTD_LATCH_EXPRS"))
    chains = (chain_to(("start", "requirements"), knob[0], text, define) for knob, text in config.matching(EVICTING))
    return next(filter(None, chains), None)


def start(condor: Installation, settings: Mapping[str, Any]) -> None:
    """Through the checks of condor_config, since a reconfig also puts other people's pending edits into force."""
    # Only here, so that no survey pays for compiling it.
    from ..._configure.options import CONFIG
    from ..._configure.runs import configure

    startds = condor.daemons("STARTD")
    knobs = dict.fromkeys(["START", *(knob[0] for one in startds for knob, __ in one.config.matching(STARTS))], "False")
    given = {name: settings[name] for name in options.HTCONDOR}
    wanted = {**given, "name": FILE_NAME, "settings": knobs, "trial_job": False}  # no job is meant to start
    result = configure(options.read(CONFIG, wanted), False)
    if result.get("failed"):
        raise PoolkeeperError(result["msg"])

    def all_refuse() -> bool:
        asked = (["-direct", Startd.of(condor, one).address] for one in startds)
        return all(slot.get("Start") is False for whom in asked for slot in condor.status(["Name", "Start"], *whom))

    if not wait_for(all_refuse, condor.timeout, 1):
        raise PoolkeeperError(f"{result['path']} is in force, but a slot has a START of its own and still takes jobs.")
