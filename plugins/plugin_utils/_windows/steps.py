"""A Windows host's part in a run over the pool. Its results have the shape of a Linux host's."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ...module_utils._core import options, results
from ...module_utils._core.text import all_printable
from ...module_utils._host.config import Config
from ...module_utils._kinds.catalogue import KINDS
from ...module_utils._kinds.windows import WIN_ORPHAN_PROC
from .diagnoses import DIAGNOSES
from .modules import Result, RunModule

SHARED_KINDS = ("execute_dir", *DIAGNOSES)  # those of Linux that are checked on Windows too
COUNTERPARTS = {"orphan_proc": WIN_ORPHAN_PROC.name}


def survey(run: RunModule, arguments: Mapping[str, Any]) -> Result:
    """`arguments` are those for a Linux host, with every kind that the run looks for."""
    wanted = list(arguments["kinds"])
    checked = [name for name in wanted if KINDS[name].is_of_windows or name in SHARED_KINDS]
    kinds = _with_defaults({name: arguments["kinds"][name] for name in checked})
    kinds.update({name: {**kinds[name], **DIAGNOSES[name].asking} for name in kinds if name in DIAGNOSES})
    result = run("win_condor_survey", {**arguments, "kinds": kinds})
    if "kinds" not in result:
        return {**result, "looked_for": checked}
    config = Config.from_dump(result.get("config", ""))
    most = arguments.get("max_findings", options.SWEEP["max_findings"].spec["default"])
    about = _about(config, result["host"]) if result["installed"] else None
    found = dict(result["kinds"])
    for name in (name for name in DIAGNOSES if name in result and about):
        look = DIAGNOSES[name].look(result["host"], config, result[name], kinds[name])
        found[name] = results.result_of(look, result["host"], most)
    return {
        "windows": True,
        "htcondor": about,
        "switched_off": result["switched_off"],
        "kinds": found,
        "looked_for": checked,
        "not_checked": _not_checked(wanted, checked, about["daemons"]) if about else [],
    }


def clear(run: RunModule, arguments: Mapping[str, Any]) -> Result:
    return run("win_condor_sweep", {**arguments, "kinds": _with_defaults(arguments["kinds"])})


def _with_defaults(kinds: Mapping[str, Mapping[str, Any]]) -> dict[str, dict[str, Any]]:
    return {
        name: {**{option: one.spec.get("default") for option, one in KINDS[name].options.items()}, **given}
        for name, given in kinds.items()
    }


def _about(config: Config, host: str) -> dict[str, Any]:
    """Profiles are checked even where the configuration cannot be read. Such a host belongs to no pool."""
    about: dict[str, Any] = all_printable(
        {
            "version": config.text("CONDOR_VERSION"),
            "machine": config.text("FULL_HOSTNAME") or host,
            "daemons": list(dict.fromkeys(name.upper() for name in config.words("DAEMON_LIST"))),
            "pool": ",".join(sorted(config.words("COLLECTOR_HOST"))).lower() if config.text("DAEMON_LIST") else None,
        }
    )
    return about


def _not_checked(wanted: Sequence[str], checked: Sequence[str], daemons: Sequence[str]) -> list[str]:
    """The kinds that the host's daemons can leak, and that nothing looked for."""
    left = (KINDS[name] for name in wanted if name not in checked and COUNTERPARTS.get(name) not in checked)
    return [kind.name for kind in left if set(kind.daemons) & set(daemons or kind.daemons)]
