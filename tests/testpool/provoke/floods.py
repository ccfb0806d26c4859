"""More leaks at once than a module lists or a budget allows."""

from . import Case
from .spool import left_sandboxes
from .spool_lookalikes import HASH_DIRECTORY, hash_directory


def spool_flood(pool, count, on=None):
    """The sandboxes of a removed cluster. Only the first is the schedd's own: spooling them all takes too long."""
    first = left_sandboxes(pool, on=on, swap=False)
    host, job = first.host, first.facts["job"]
    top = hash_directory(job)
    names = "\n".join(f"{proc % 10000}/cluster{job.cluster}.proc{proc}.subproc0" for proc in range(1, count))
    host.run(f"cd {top}; seq 0 {min(count, 10000) - 1} | xargs {HASH_DIRECTORY}")
    host.run(f"cd {top}; xargs install -d -m 700 -o {job.user} -g {job.user}", stdin=names)

    def present():
        return bool(host.attempt(f"find {top} -name 'cluster{job.cluster}.*' -print -quit").stdout)

    return Case("spool_flood", host, first.subjects, present, lambda: host.run(f"rm -rf {top}"), first.facts)
