"""Writing a change, checking that the daemons apply it and live, and rolling it back if they do not."""

from __future__ import annotations

import re
import time
from typing import Callable

from .._core.text import counted, span
from .._deadlines import pause, wait_for
from .._errors import NoAnswerError, PoolkeeperError
from .._host import processes
from .._inspect import master
from .._inspect.master import Running
from .._inspect.origins import TracedInstallation
from .change import Change, Host, Rollback


def require_allowed(change: Change) -> None:
    """Asks the master whether it would take the command. Only a plain no counts."""
    address = change.host.running["MASTER"].address
    try:
        (change.host.before if change.restart_for else change.after).run(
            "condor_ping", "-address", address, "-verbose", "DC_RECONFIG_FULL"
        )
    except NoAnswerError as error:
        if denied := re.search(r'"DENIED" from server for user (.+?) using', str(error)):
            way = change.host.system.way_to_be_allowed
            raise PoolkeeperError(f"The master does not let the user {denied[1]} reconfigure it. {way}.") from error


def require_drainable(host: Host) -> None:
    """A schedd with running jobs or DAGs is never restarted: waiting would not empty its queue."""
    for schedd in host.running_as("condor_schedd"):
        own = ("condor_procd", "condor_schedd")  # it answers a query in a copy of itself
        if busy := [child for child in master.children_of(schedd.process) if child.name not in own]:
            raise PoolkeeperError(
                f"A restart is needed, but {schedd.name} has {counted(len(busy), 'running job')}. "
                "Only a startd is drained. Run this again once those jobs have ended, or while HTCondor is stopped."
            )


def drain(host: Host, patience: float) -> None:
    """The startd itself is told, so a refusal cannot turn into an eviction. The master then starts it again."""
    startds = host.running_as("condor_startd")
    for startd in startds:
        host.before.run("condor_restart", "-peaceful", "-daemon", "startd", "-addr", startd.address)
    if not wait_for(lambda: not any(processes.is_running(startd.process) for startd in startds), patience, 0.2):
        jobs = sum(child.name == "condor_starter" for startd in startds for child in master.children_of(startd.process))
        raise PoolkeeperError(
            f"The startd has not ended after {span(patience)}, with {counted(jobs, 'job')} running. It starts no new "
            "job until those have ended, and then comes back by itself with the old configuration. Run this again "
            "with a longer drain_timeout (in the role, condor_configure_drain_timeout)."
        )
    require_drainable(host)


def activate(change: Change, timeout: float) -> None:
    """Raises PoolkeeperError, with the old file back in place, if anything goes wrong."""
    host = change.host
    back = change.rollback()
    was_told = was_reconfigured = False
    host.system.write(change.text)
    try:
        real = change.require_as_previewed()
        was_told = bool(host.running)
        if was_told and change.restart_for:
            _restart(change, real, timeout)
        elif was_told:
            real.run("condor_reconfig", "-addr", host.running["MASTER"].address)
            was_reconfigured = True
            _confirm_reconfig(change, timeout)
    except (PoolkeeperError, OSError) as error:
        cause, text = str(error).rstrip("."), back.text if was_told else host.text
        try:
            host.system.write(text)
        except (PoolkeeperError, OSError) as second:
            raise PoolkeeperError(f"{cause}. The host needs attention: {host.path} stays, since {second}.") from error
        except_for = "" if text == host.text else ", without the edits in it that would end a daemon"
        outcome = _recover(change, back, was_reconfigured, timeout) if was_told else "No daemon was told."
        raise PoolkeeperError(f"{cause}. {host.path} is rolled back{except_for}. {outcome}") from error


def _confirm_reconfig(change: Change, timeout: float) -> None:
    running = change.host.running

    def trouble() -> list[str]:
        _require_alive(change, running)
        return _not_applied(change, running)

    _wait_until_none(
        trouble, timeout, "See whether this account may send the master commands (ALLOW_ADMINISTRATOR, ALLOW_WRITE)."
    )
    time.sleep(change.host.system.settling_seconds)
    _wait_until_none(trouble, timeout)


def _tell_to_restart(condor: TracedInstallation, timeout: float) -> None:
    """The tool tells the master only after the startd, which after a drain may still be setting up volumes or GPUs."""
    deadline = time.monotonic() + timeout
    while True:
        try:
            condor.run("condor_restart", "-peaceful")
            return
        except NoAnswerError as error:
            if "Set-Peaceful-Shutdown" not in str(error) or "DENIED" in str(error) or time.monotonic() > deadline:
                raise
        pause(1)


def _restart(change: Change, real: TracedInstallation, timeout: float) -> None:
    old = change.host.running
    old_children = master.children_of(old["MASTER"].process)  # the master keeps its pid
    _tell_to_restart(change.host.before, timeout)
    new: dict[str, Running] = {}

    def trouble() -> list[str]:
        if any(map(processes.is_running, old_children)):
            return ["the old daemons have not ended"]
        new.clear()
        new.update(master.running_daemons(real))
        if missing := [name for name in change.views if name in old and not (name in new and new[name].address)]:
            return [f"{name} has not come back" for name in missing]
        startd = next((one.process for one in new.values() if one.process.name == "condor_startd"), None)
        return ["the procd has no tracking gids"] if change.lacks_gids(startd) else _not_applied(change, new)

    _wait_until_none(trouble, timeout)
    time.sleep(change.host.system.settling_seconds)
    _require_alive(change, new)


def _not_applied(change: Change, running: dict[str, Running]) -> list[str]:
    asked = change.with_address(running)
    return change.not_applied({name: change.after.live(one.address, change.names) for name, one in asked.items()})


def _require_alive(change: Change, running: dict[str, Running]) -> None:
    if dead := [
        f"{name} (pid {running[name].process.pid})" for name in change.host.system.ended(change.after, running)
    ]:
        raise PoolkeeperError(f"{' and '.join(dead)} ended on the new configuration; its log says why")


def _wait_until_none(trouble: Callable[[], list[str]], timeout: float, hint: str = "") -> None:
    last: list[str] = []

    def is_over() -> bool:
        try:
            last[:] = trouble()
        except NoAnswerError as error:
            last[:] = [str(error)]
        return not last

    if not wait_for(is_over, timeout):
        raise PoolkeeperError(f"After {span(timeout)}, {last[0]}. {hint}".rstrip())


def _recover(change: Change, back: Rollback, was_reconfigured: bool, timeout: float) -> str:
    """Brings the daemons back to the old file, and says how far that went."""
    host, system, before = change.host, change.host.system, back.condor

    def has_master() -> bool:
        return system.has_master(before) or system.has_master(change.after)

    def trouble() -> list[str]:
        now = system.running_daemons(before)
        if not now and not has_master():
            # Checked in every round: a master that is ending stops its daemons first, and is gone only later.
            system.start_master()
        missing = [f"{name} is not running" for name in host.running if name not in now]
        return missing or _not_restored(change, before, now)

    obstacle = ""
    try:
        if change.restart_for and has_master():
            _restart_again(change, before, timeout)
        elif has_master():
            _reconfigure_again(host, before, was_reconfigured)
    except NoAnswerError as error:  # the wait below shows whether it matters
        obstacle = str(error)
    try:
        _wait_until_none(trouble, timeout, obstacle)
    except PoolkeeperError as error:
        return f"The host needs attention. {error}"
    return "All daemons run with the old values."


def _not_restored(change: Change, before: TracedInstallation, running: dict[str, Running]) -> list[str]:
    for name, daemon in change.with_address(running).items():
        held, view = before.live(daemon.address, change.names), before.view(name)
        if stale := [knob for knob in change.names if held.knob(knob).raw != view.knob(knob).raw]:
            return [f"{name} does not hold the old value of {stale[0]}"]
    return []


def _restart_again(change: Change, before: TracedInstallation, timeout: float) -> None:
    old_children = master.children_of(change.host.running["MASTER"].process)
    known = {one.process.identity for one in change.host.running.values()}
    has_restarted = known.isdisjoint(child.identity for child in old_children)
    _tell_to_restart(change.after if has_restarted else before, timeout)
    wait_for(lambda: not any(map(processes.is_running, old_children)), timeout)


def _reconfigure_again(host: Host, before: TracedInstallation, was_reconfigured: bool) -> None:
    """The new configuration may have locked this account out."""
    old = host.running["MASTER"]
    try:
        before.run("condor_reconfig", "-addr", old.address)
    except NoAnswerError as error:
        # A master ends on files that it cannot read. So condor_reconfig must have passed them, and they must parse.
        if was_reconfigured and host.system.as_it_is().daemon_names:
            host.system.force_reconfig(old, str(error))
