"""A Windows host's part in a run over the pool. Its results have the shape of a Linux host's."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ...module_utils._core import options, results
from ...module_utils._core.text import all_printable
from ...module_utils._host.config import Config
from ...module_utils._kinds.catalogue import KINDS
from ...module_utils._kinds.windows import WIN_ORPHAN_PROC
from ...module_utils._protocol import ClearRequest, HTCondor, Survey, SurveyRequest
from .._ansible import Result
from .diagnoses import DIAGNOSES

MODULE = "win_condor_internal_host"
SHARED_KINDS = ("execute_dir", *DIAGNOSES)  # those of Linux that are checked on Windows too
COUNTERPARTS = {"orphan_proc": WIN_ORPHAN_PROC.name}


def checked_of(kinds: Iterable[str]) -> list[str]:
    return [name for name in kinds if KINDS[name].is_of_windows or name in SHARED_KINDS]


def survey_call(request: SurveyRequest) -> tuple[str, Result]:
    """The module and its arguments."""
    return MODULE, {**request["options"], "step": "survey", "kinds": _surveyed(request)}


def survey_in(result: Result, request: SurveyRequest) -> Survey:
    """Some kinds are judged here, from what the host has seen."""
    kinds, config = _surveyed(request), Config.from_dump(result.get("config", ""))
    most = request["options"].get("max_findings", options.SWEEP["max_findings"].spec["default"])
    about = _about(config, result["host"]) if result["installed"] else None
    found = dict(result["kinds"])
    for name in (name for name in DIAGNOSES if name in result and about):
        look = DIAGNOSES[name].look(result["host"], config, result[name], kinds[name])
        found[name] = results.answer_of(look, result["host"], most)
    return {
        **results.nothing_surveyed(),
        "htcondor": about,
        "switched_off": result["switched_off"],
        "kinds": found,
        "not_checked": _not_checked(list(request["kinds"]), list(kinds), about["daemons"]) if about else [],
    }


def clear_call(request: ClearRequest) -> tuple[str, Result]:
    arguments = {"clear": request["clear"], "seen_before": request["seen_before"]}
    return MODULE, {**request["options"], **arguments, "step": "clear", "kinds": _with_defaults(request["kinds"])}


def _surveyed(request: SurveyRequest) -> dict[str, dict[str, Any]]:
    kinds = _with_defaults({name: request["kinds"][name] for name in checked_of(request["kinds"])})
    return {name: {**own, **DIAGNOSES[name].request} if name in DIAGNOSES else own for name, own in kinds.items()}


def _with_defaults(kinds: Mapping[str, Mapping[str, Any]]) -> dict[str, dict[str, Any]]:
    return {
        name: {**{option: one.spec.get("default") for option, one in KINDS[name].options.items()}, **given}
        for name, given in kinds.items()
    }


def _about(config: Config, host: str) -> HTCondor:
    """Profiles are checked even where the configuration cannot be read. Such a host belongs to no pool."""
    collector_host = ",".join(sorted(config.words("COLLECTOR_HOST"))).lower()
    about: HTCondor = all_printable(
        {
            "version": config.text("CONDOR_VERSION"),
            "machine": config.text("FULL_HOSTNAME") or host,
            "daemons": list(dict.fromkeys(name.upper() for name in config.words("DAEMON_LIST"))),
            "collector_host": collector_host if config.text("DAEMON_LIST") else None,
        }
    )
    return about


def _not_checked(wanted: Sequence[str], checked: Sequence[str], daemons: Sequence[str]) -> list[str]:
    """The kinds that the host's daemons can leak, and that nothing looked for."""
    left = (KINDS[name] for name in wanted if name not in checked and COUNTERPARTS.get(name) not in checked)
    return [kind.name for kind in left if set(kind.daemons) & set(daemons or kind.daemons)]
