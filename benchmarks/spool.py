"""50,000 spool directories, half of them garbage, beside condor_preen and rm -rf."""

from statistics import median

from testpool.provoke.spool_lookalikes import SPOOL

from . import queues, usage
from .figures import require

JOBS_IN_A_CLUSTER = 250
ROUNDS = 7
# Every guard is on. The garbage is minutes old and passes the budget's count, but not its share.
OPTIONS = {"min_age": "0", "confirm_delay": "1s", "quarantine": "0"}
GARBAGE = f"{usage.FOLDER}/garbage"


class Spool:
    def __init__(self, host):
        self.host = host
        self._live = []
        self._dead = []

    @property
    def half(self):
        return len(self._live) * JOBS_IN_A_CLUSTER

    def grow_to(self, directories):
        more = max(1, directories // 2 // JOBS_IN_A_CLUSTER - len(self._live))
        self._dead += queues.removed_clusters(self.host, more)
        live = queues.held_clusters(self.host, more, JOBS_IN_A_CLUSTER)
        self._fill(live, "/dev/null")
        self._live += live

    def litter(self):
        self._fill(self._dead, GARBAGE)
        require("sandboxes before", self._count(), 2 * self.half)

    def require_clean(self, who):
        require(f"sandboxes after {who}", self._count(), self.half)
        require(f"live sandboxes after {who}", self._count(self._live), self.half)

    def _fill(self, clusters, listing):
        fill = f"python3 {usage.FOLDER}/fill_spool.py {SPOOL} {JOBS_IN_A_CLUSTER} {' '.join(clusters)} >{listing}"
        self.host.run(f"{fill}; sync -f {SPOOL}", timeout=usage.PATIENCE_SECONDS)

    def _count(self, clusters=("[0-9]*",)):
        return int(self.host.run(f"cd {SPOOL}; find {' '.join(clusters)} -mindepth 2 -maxdepth 2 | wc -l"))


def audit(spool):
    used, result = usage.of_module(spool.host, "condor_spool_gc", "--check", **OPTIONS)
    require("leaks to clear", result["summary"]["would_clear"], spool.half)
    require("they have sizes", result["summary"]["lost"]["disk_bytes"] >= 600 * spool.half, True)
    return used


def preen_report(spool):
    used, output = usage.of_script(spool.host, "condor_preen -verbose")
    require("sandboxes that preen lists", sum(".subproc0 - BAD" in line for line in output.splitlines()), spool.half)
    return used


def audits_in_turn(spool):
    """The medians of preen's report and of our audit. Single runs differ by a quarter."""
    rounds = [(preen_report(spool), audit(spool)) for __ in range(ROUNDS)]
    return [usage.Usage(*map(median, zip(*runs))) for runs in zip(*rounds)]


def delete(spool):
    used, result = usage.of_module(spool.host, "condor_spool_gc", **OPTIONS)
    require("leaks cleared", result["summary"]["cleared"], spool.half)
    spool.require_clean("condor_spool_gc")
    return used


def by_peer(spool, script):
    used, __ = usage.of_script(spool.host, script)
    spool.require_clean(script)
    return used


def run(sheet, pool):
    spool = Spool(pool.ap1)
    usage.equip(spool.host)
    spool.host.configure("benchmark", queues.LARGE_QUEUE)
    costs = []
    for directories in (sheet.sized(5_000), sheet.sized(50_000)):
        spool.grow_to(directories)
        spool.litter()
        reported, audited, deleted = *audits_in_turn(spool), delete(spool)
        sheet.note(f"{2 * spool.half:,} directories: condor_preen, report", reported)
        sheet.note(f"{2 * spool.half:,} directories: condor_spool_gc, audit with sizes", audited)
        sheet.note(f"{2 * spool.half:,} directories: condor_spool_gc, delete", deleted)
        costs.append((audited.cpu / spool.half, deleted.cpu / spool.half))
    spool.litter()
    sized, __ = usage.of_script(spool.host, f"xargs du -s <{GARBAGE}")
    floor = by_peer(spool, f"xargs rm -rf <{GARBAGE}")
    pruned, __ = usage.of_script(spool.host, f"xargs dirname <{GARBAGE} | xargs rmdir")
    spool.litter()
    preened = by_peer(spool, "condor_preen -remove")
    sheet.note(f"{2 * spool.half:,} directories: du on the known list", sized)
    sheet.note(f"{2 * spool.half:,} directories: rm -rf on the known list", floor)
    sheet.note(f"{2 * spool.half:,} directories: rmdir of the hash directories that the peers leave", pruned)
    sheet.note(f"{2 * spool.half:,} directories: condor_preen -remove", preened)
    sheet.target("Deleting, CPU over condor_preen -remove", deleted.cpu / preened.cpu, 0.25)
    sheet.target("Deleting, CPU over rm -rf", deleted.cpu / floor.cpu, 1.5)
    sheet.target("Audit, CPU over preen's report", audited.cpu / reported.cpu, 1.2)
    sheet.target("Peak MB", max(audited.peak_mb, deleted.peak_mb), 150)
    for work, small, large in zip(("Audit", "Deleting"), *costs):
        sheet.target(f"{work}, CPU for each directory, large spool over small", large / small, 1)
