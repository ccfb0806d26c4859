"""The knobs and accounts that give this host a method of process tracking."""

from __future__ import annotations

import grp
import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from .._errors import PoolkeeperError
from .._host import accounts, processes
from .._host.config import Config
from .._host.process_details import Details
from .._host.processes import Process
from .._inspect import dedication, hook_files, hooks, tracking
from .._inspect.slots import USUAL_PREFIX, possible_slots
from . import slot_accounts
from .knobs import Knobs
from .problems import ANOTHER_METHOD


class Choice(NamedTuple):
    knobs: Knobs
    new_accounts: tuple[str, ...] = ()


class Planner:
    """`site` is the starter's configuration without our tracking knobs, and `earlier` has those of the last run."""

    def __init__(self, params: Mapping[str, Any], site: Config, earlier: Knobs, startd: Process | None) -> None:
        self._params = params
        self._site = site
        self._earlier = earlier
        self._startd = startd
        self._pid = startd.pid if startd else os.getpid()
        self._in_force = tracking.tracking_under(site, startd).in_force

    def choose(self) -> Choice:
        method = self._params["tracking"]
        if method == "none":
            return Choice(self._earlier)
        if method in self._in_force:  # by the site's own files
            return Choice({})
        choice: Choice = getattr(self, f"_{method}")()
        return choice

    def _auto(self) -> Choice:
        if dedication.REGEXP in self._earlier:  # going back would change whom jobs run as
            return Choice(self._earlier)
        if "cgroup" in self._in_force:
            return Choice({})
        if "BASE_CGROUP" in self._earlier and not self._cgroup_obstacle(self._earlier["BASE_CGROUP"]):
            return Choice(self._earlier)
        obstacle = tracking.pid_namespace_obstacle(self._site, self._pid)
        if not obstacle:
            return Choice({}) if "pid_namespace" in self._in_force else self._pid_namespace()
        if self._in_force or "MIN_TRACKING_GID" in self._earlier:
            return Choice({} if self._in_force else self._earlier)
        if self._runs_as_slot_users and self._own_accounts().keys() >= set(possible_slots(self._site)):
            return self._dedicated_accounts()
        gid = "" if tracking.cgroups_work(self._site, self._pid) else "gid, which needs a restart, or "
        raise PoolkeeperError(
            f"Cgroups are not in force and {obstacle}. Choose condor_configure_tracking={gid}dedicated_accounts, "
            "which needs new accounts."
        )

    def _cgroup_obstacle(self, base: str) -> str | None:
        return tracking.cgroup_obstacle(self._pid, base) or tracking.hook_obstacle(self._site)

    def _cgroup(self) -> Choice:
        base = self._site.text("BASE_CGROUP") or "htcondor"
        if obstacle := self._cgroup_obstacle(base):
            raise PoolkeeperError(f"Tracking by cgroup cannot work here: {obstacle}. {ANOTHER_METHOD}.")
        return Choice({"BASE_CGROUP": base})

    def _pid_namespace(self) -> Choice:
        return Choice({"USE_PID_NAMESPACES": "True"})

    def _gid(self) -> Choice:
        if tracking.cgroups_work(self._site, self._pid):
            raise PoolkeeperError(
                f"Tracking by gid is refused: {tracking.GID_WITH_CGROUPS}. Choose condor_configure_tracking=auto."
            )
        low, high = map(int, self._params["tracking_gids"].split("-"))
        gids, slots = range(low, high + 1), len(possible_slots(self._site))
        if len(gids) < slots:
            raise PoolkeeperError(
                f"The tracking gids {low}-{high} are fewer than the {slots} jobs that can run here. Widen "
                "condor_configure_tracking_gids."
            )
        knobs = {"USE_GID_PROCESS_TRACKING": "True", "MIN_TRACKING_GID": str(low), "MAX_TRACKING_GID": str(high)}
        given_out = tracking.procd_gids(self._startd) if self._startd else range(0)
        if knobs != self._earlier and (use := next(uses_of([gid for gid in gids if gid not in given_out]), None)):
            raise PoolkeeperError(
                f"The tracking gids {low}-{high} are not free: {use}. HTCondor would kill every process that has "
                "one of them. Choose another range with condor_configure_tracking_gids."
            )
        return Choice(knobs)

    @property
    def _runs_as_slot_users(self) -> bool:
        return self._site.flag(dedication.AS_OWNER) is False

    def _own_accounts(self) -> dict[str, str]:
        """The site's slot users that no other slot shares."""
        users = dedication.slot_users(self._site)
        others = [self._site.text("NOBODY_SLOT_USER"), *dedication.SHARED_ACCOUNTS]
        uses = Counter(map(accounts.uid_of, [*users.values(), *others]))
        uids = {slot: accounts.uid_of(user) for slot, user in users.items()}
        return {slot: users[slot] for slot, uid in uids.items() if uid is not None and uses[uid] == 1}

    def _dedicated_accounts(self) -> Choice:
        is_done = dedication.AS_OWNER in self._earlier
        if not (self._runs_as_slot_users or is_done or self._params["allow_account_change"]):
            raise PoolkeeperError(
                "Jobs can now run as their owners. Under slot accounts they cannot read or write their owners' files "
                "on shared file systems. To consent, set condor_configure_allow_account_change=true."
            )
        if odd := [slot for slot in possible_slots(self._site) if not re.fullmatch(rf"{USUAL_PREFIX}[\d_]+", slot)]:
            raise PoolkeeperError(
                f"The slot {odd[0]} has a name prefix of the site's own, and such slots can end up sharing the account "
                "of slot1. Choose another method of tracking."
            )
        kept, prefix = self._own_accounts(), self._params["account_prefix"]
        ours = {slot: prefix + slot for slot in possible_slots(self._site) if slot not in kept}
        for hook in hooks.exit_hooks(self._site) if ours else ():
            if not hook_files.refusal(hook.path) and (why := hook_files.obstacle(hook.path, [_NEW_ACCOUNT])):
                raise PoolkeeperError(f"Jobs would hang in the exit hook {hook.knob}: {why}. Let every user run it.")
        patterns = [*([f"{prefix}slot[0-9_]+"] if ours else []), *map(re.escape, kept.values())]
        knobs = {
            dedication.AS_OWNER: "False",
            dedication.REGEXP: f"({'|'.join(patterns)})",
            **{f"{slot.upper()}_USER": user for slot, user in ours.items()},
        }
        return Choice(knobs, tuple(filter(slot_accounts.is_missing, ours.values())))


_NEW_ACCOUNT = hook_files.User("a slot account")


def uses_of(gids: list[int]) -> Iterator[str]:
    wanted = set(gids)
    for gid in gids:
        with suppress(KeyError):
            yield f"{gid} is the group {grp.getgrgid(gid).gr_name}"
    with suppress(FileNotFoundError), open("/etc/subgid", errors="replace") as file:
        for user, first, count in re.findall(r"^([^:\n]+):(\d+):(\d+)", file.read(), re.MULTILINE):
            if any(int(first) <= gid < int(first) + int(count) for gid in gids):
                yield f"/etc/subgid gives some to {user}"
    for process in processes.all_running():
        with suppress(OSError):
            if shared := wanted & Details(process).all_gids():
                yield f"pid {process.pid} ({process.name}) has {min(shared)}"
