"""Job hooks as the configuration describes them, and the releases on which they do harm."""

from __future__ import annotations

from typing import NamedTuple

from .._host.config import Config
from .._host.releases import release_in

# From here on output transfer no longer blocks, so a starter whose hook returns exits in the middle of it.
FIRST_RERUN_RELEASE = "25.4.0"
# Before this, a starter that has run a prepare hook goes on with the procd, which knows no cgroups.
FIRST_RELEASE_WITH_HOOKS_AND_CGROUPS = "24.8.1"
DEFAULT_HOOK_TIMEOUT = 30
WRAPPER_FOLDER = "/usr/local/libexec/poolkeeper"
WRAPPED_SUFFIX = "_HOOK_JOB_EXIT_WRAPPED"  # beside a wrapper, the knob that names the site's own hook


class ExitHook(NamedTuple):
    """A time limit is None where it is an expression."""

    keyword: str
    path: str  # what the starter runs
    chosen_by: str  # "forced" on every job, the "default", a "job" that names it, or "never" as another is forced
    timeout: int | None
    killing_timeout: int | None
    max_vacate_time: int | None
    wrapped: str = ""  # the site's own hook, where `path` is the wrapper that saves the ad first

    @property
    def knob(self) -> str:
        return f"{self.keyword}_HOOK_JOB_EXIT"

    @property
    def is_cut_short(self) -> bool:
        """Whether a fast eviction kills it before its own time is up."""
        return self.timeout is not None and self.killing_timeout is not None and self.killing_timeout < self.timeout


def makes_jobs_rerun(version: str) -> bool:
    """Whether a hook that returns makes a finished job run again. A version that cannot be read counts."""
    found = release_in(version)
    return not found or found >= release_in(FIRST_RERUN_RELEASE)


def exit_hooks(starter: Config, startd: Config | None = None) -> list[ExitHook]:
    """Every exit hook in the starter's configuration. The limits on eviction are the startd's."""
    startd = startd or starter
    hooks = []
    for match, path in sorted(starter.matching(r"(\w+)_HOOK_JOB_EXIT"), key=lambda found: found[0][1]):
        keyword, limit = match[1], f"{match[0]}_TIMEOUT"
        hooks.append(
            ExitHook(
                keyword=keyword,
                path=path,
                chosen_by=_chosen_by(starter, keyword),
                timeout=starter.integer(limit) if starter.text(limit) else DEFAULT_HOOK_TIMEOUT,
                killing_timeout=startd.integer("KILLING_TIMEOUT"),
                max_vacate_time=startd.integer("MachineMaxVacateTime"),
                wrapped=starter.text(keyword + WRAPPED_SUFFIX) if path.startswith(f"{WRAPPER_FOLDER}/") else "",
            )
        )
    return hooks


def usual_keyword(starter: Config) -> str:
    """The hook keyword of a job that names none."""
    return (starter.text("STARTER_JOB_HOOK_KEYWORD") or starter.text("STARTER_DEFAULT_JOB_HOOK_KEYWORD")).upper()


def hooks_that_end_cgroups(starter: Config) -> dict[str, str]:
    """The knobs of the prepare hooks whose jobs get no cgroup, and how each is chosen."""
    if release_in(starter.text("CONDOR_VERSION")) >= release_in(FIRST_RELEASE_WITH_HOOKS_AND_CGROUPS):
        return {}
    found = starter.matching(r"(\w+)_HOOK_PREPARE_JOB(?:_BEFORE_TRANSFER)?")
    return {match[0]: how for match, __ in found if (how := _chosen_by(starter, match[1])) != "never"}


def _chosen_by(starter: Config, keyword: str) -> str:
    if forced := starter.text("STARTER_JOB_HOOK_KEYWORD"):
        return "forced" if forced.upper() == keyword else "never"
    return "default" if starter.text("STARTER_DEFAULT_JOB_HOOK_KEYWORD").upper() == keyword else "job"
