"""A small pool's worth of leaks beside healthy work, for the demo and the molecule scenario."""

import shlex
from typing import NamedTuple

from .pool import together
from .provoke import Case, ghost_lookalikes, ghosts, orphan_lookalikes, orphans, slots, spool, spool_lookalikes

GHOSTS = (ghosts.RUNNING, ghosts.FINISHED, ghosts.GROUPED)


class Sample(NamedTuple):
    leaks: list[Case]
    healthy: list[Case]


def set_up(pool):
    for pieces in ghosts, orphans, spool:
        pieces.prepare(pool)
    ghost_slots, *cases = together(
        lambda: ghosts.lost_releases(pool, GHOSTS),
        lambda: orphans.family(pool),
        lambda: orphans.ignores_term(pool),
        lambda: orphans.after_exit(pool, on=pool.ep2),
        lambda: _with_output(spool.left_sandboxes(pool, count=2, swap=False)),
        lambda: spool.finished_factory(pool),
    )
    healthy = together(
        lambda: ghost_lookalikes.suspended(pool),
        lambda: ghost_lookalikes.between_jobs(pool, ep=pool.ep2),
        lambda: orphan_lookalikes.daemon_of_running_job(pool),
        lambda: orphan_lookalikes.users_own_work(pool),
        lambda: orphan_lookalikes.shell_in_deleted_sandbox(pool),
        lambda: spool_lookalikes.held(pool),
        lambda: spool_lookalikes.completed(pool),
    )
    return Sample([*ghost_slots, *cases], healthy)


def _with_output(case):
    case.host.run(f"head -c 24M /dev/zero >{case.subjects[0]}/histograms.root", case.facts["user"])
    return case


def probe(case):
    """A shell command that succeeds while the case is there, for a later process that cannot call `present`."""
    subject = case.subjects[0]
    if isinstance(subject, int):
        return f"ps -o state= -p {subject} | grep -q '[RS]'"
    if subject.startswith("/"):
        return f"test -e {shlex.quote(subject)}"
    return f"{slots.STATUS} -af PublicClaimId | grep -qxF {shlex.quote(case.facts['placement'].claim)}"
