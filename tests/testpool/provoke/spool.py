"""Leftovers in SPOOL. Those of MIX share ap1; each of the others needs ap2 to itself until it is undone.

Where a piece also makes things that must survive, they are the look-alike cases in facts["spared"].
"""

import secrets
from dataclasses import replace

from ..jobs import submit
from ..pool import together
from ..waiting import until
from . import Case
from .slots import warm_up
from .spool_lookalikes import (
    FACTORY,
    HASH_DIRECTORY,
    SPOOL,
    factory_files,
    hash_directory,
    idle,
    live,
    sandbox,
    sandboxes,
    spooled,
    with_cluster_files,
)
from .stage import NOTES, healthy_files, mix, open_stage, wait_for

SECOND_SPOOL = "/var/spool/condor-two"
ALTERNATE_SPOOL = "/srv/alternate-spool"
SECOND_SCHEDD = f"""
TWO = $(SCHEDD)
TWO_ARGS = -local-name two
TWO.SCHEDD_NAME = two
TWO.SCHEDD_LOG = $(LOG)/SchedLog.two
TWO.SPOOL = {SECOND_SPOOL}
DAEMON_LIST = $(DAEMON_LIST) TWO
DC_DAEMON_LIST = + TWO
"""
HOSTILE = r"""
import os, sys
os.chdir(sys.argv[1])
outside = sys.argv[2]
os.symlink(outside, "folder-link")
os.symlink(outside + "/data", "file-link")
os.symlink("loop", "loop")
os.link(outside + "/linked", "hard-link")
os.mkfifo("fifo")
for name in (b"new\nline", b"\xff\xfe", b"{{ 7*7 }}", b"-rf", b"'\"\x1b[31m", b"x" * 255):
    os.mkdir(name)
    open(name + b"/" + name, "w").close()
os.mkdir("locked")
open("locked/file", "w").close()
os.chmod("locked/file", 0)
os.chmod("locked", 0)
for _ in range(1500):
    os.mkdir("deep")
    os.chdir("deep")
os.symlink(outside, "folder-link")
"""


def prepare(pool):
    warm_up(pool)
    open_stage(pool.ap1, pool.ap2)
    # An hour after it starts, the master would have condor_preen clear most of these.
    together(*(lambda host=host: host.configure("no-preen", "PREEN =") for host in (pool.ap1, pool.ap2)))


def _case(name, host, paths, job=None, **facts):
    def present():
        script = 'while read -r path; do if [ -e "$path" -o -L "$path" ]; then echo yes; fi; done'
        return bool(host.run(script, stdin="\n".join(paths) + "\n"))

    if not paths or not present():
        raise RuntimeError(f"{name}: nothing was left of {paths}")

    def undo():
        host.run("xargs rm -rf", stdin="\n".join(paths))

    return Case(name, host, paths, present, undo, {"job": job, "user": job and job.user, "spared": [], **facts})


def _remove_cluster(job):
    name = f"-name {job.schedd}" if hasattr(job, "schedd") else ""
    job.access_point.run(f"condor_rm {name} {job.cluster}")
    query = f"condor_q {name} -allusers {job.cluster} -af ClusterId"
    until(lambda: not job.access_point.run(f"{query}; {query} -factory"), f"cluster {job.cluster} to leave", 600)


def outlive(name, job, paths, root=SPOOL, remove=_remove_cluster):
    """Copies the paths aside, removes their job and puts back what went with it."""
    host, aside = job.access_point, f"{NOTES}/aside-{secrets.token_hex(4)}"
    relative = "\n".join(path[len(root) + 1 :] for path in paths)
    host.run(f"mkdir -p {aside}; cd {root}; xargs cp -a --parents -t {aside}", stdin=relative)
    remove(job)
    host.run(f"cp -a --update=none {aside}/* {root}/; rm -rf {aside}")
    return _case(name, host, paths, job)


def _remove_job(job):
    job.tool("condor_rm")
    job.wait_until_gone()


def left_sandboxes(pool, count=1, on=None, swap=True):
    """The sandboxes of a removed cluster of `count` jobs, each with its .tmp and, if wanted, a .swap."""
    job = spooled(on or pool.ap1, count)
    if swap:
        found = "\n".join(path for path in sandboxes(job) if path.endswith("subproc0"))
        job.access_point.run(f"sed s/$/.swap/ | xargs install -d -m 700 -o {job.user} -g {job.user}", stdin=found)
    return outlive("left_sandboxes", job, sandboxes(job))


def among_its_cluster(pool):
    """The sandboxes of one removed job, between those of two that are still queued."""
    first = spooled(pool.ap2, 3)
    removed, last = replace(first, proc=1), replace(first, proc=2)
    case = outlive("among_its_cluster", removed, sandboxes(removed, whole_cluster=False), remove=_remove_job)
    case.facts["spared"] = [live("first", first), live("last", last)]
    case.undo = lambda: _remove_cluster(first)
    return case


def once_immutable(pool):
    """A sandbox that the schedd could not remove, because a file in it was immutable at the time."""
    job = spooled(pool.ap1)
    pool.ap1.run(f"chattr +i {sandbox(job)}/job.sh")
    try:
        _remove_job(job)
    finally:
        pool.ap1.run(f"chattr -i {sandbox(job)}/job.sh")
    return _case("once_immutable", pool.ap1, sandboxes(job), job)


def finished_factory(pool):
    """The digest and items of a factory that has left. 23.9 leaks them itself; later releases get them put back."""
    job = submit(pool.ap1, **FACTORY)
    return outlive("finished_factory", job, factory_files(job))


def rejected_factory(pool):
    """The digest and items of a factory whose submit failed."""
    host, item = pool.ap1, secrets.token_hex(8)
    description = f"executable = /bin/true\nmax_materialize = 1\nrequest_cpus = )(\nqueue item in ({item}, y)\n"
    host.attempt(f"cat >{item}.sub; condor_submit {item}.sub", "alice", description)
    items = host.run(f"grep -ls {item} {SPOOL}/*/condor_submit.*.items || true")
    paths = host.run(f"ls {items.removesuffix('items')}*").split() if items else []
    return _case("rejected_factory", host, paths, user="alice")


def cluster_files(pool):
    """The shared executable and the credentials folder of a removed job."""
    return outlive("left_cluster_files", *with_cluster_files(pool.ap1))


def empty_hash_directories(pool):
    """Empty hash directories of both levels, a month old, far from the ids that the schedd is issuing."""
    host = pool.ap1
    top = host.run(f"for top in {SPOOL}/{{7000..7999}}; do mkdir $top 2>/dev/null && break; done; echo $top")
    paths = [top, f"{top}/0", f"{top}/1"]
    host.run(f"{HASH_DIRECTORY} {' '.join(paths)}; touch -d '1 month ago' {' '.join(paths)}")
    return _case("empty_hash_directories", host, paths)


def shared_hash_directory(pool):
    """A sandbox with an id above 10000 beside that of a live job. Later ids on ap1 are above 20000."""
    host = pool.ap1
    host.configure("far-ids", "SCHEDD_CLUSTER_INCREMENT_VALUE = 10000")
    try:
        neighbour, job = spooled(host), spooled(host)
    finally:
        host.configure("far-ids", "")
    if hash_directory(neighbour) != hash_directory(job):
        raise RuntimeError(f"Jobs {neighbour.id} and {job.id} share no hash directory")
    case = outlive("shared_hash_directory", job, sandboxes(job))
    return _with(case, "shared_hash_directory", [live("hash_neighbour", neighbour)])


def _with(case, name, spared, restore=lambda: None, **facts):
    def undo():
        restore()
        case.undo()
        for one in spared:
            one.undo()

    return replace(case, name=name, undo=undo, facts={**case.facts, "spared": spared, **facts})


def _canary(host):
    folder = f"/home/alice/canary-{secrets.token_hex(4)}"
    host.run(f"mkdir {folder}; cd {folder}; echo keep | tee data linked; chmod 440 linked", "alice")
    return healthy_files("canary", host, [folder])


def hostile_sandbox(pool):
    """A left sandbox with links to a canary, mode 000, 1500 levels, a fifo and names that are not plain text."""
    case, canary = left_sandboxes(pool, swap=False), _canary(pool.ap1)
    pool.ap1.run(f"python3 - {sandbox(case.facts['job'])} {canary.subjects[0]}", "alice", HOSTILE)
    return _with(case, "hostile_sandbox", [canary])


def sandbox_with_mount(pool):
    """A left sandbox on ap1 with a canary bind-mounted inside. It cannot be cleared before `undo`: not in MIX."""
    case, canary = left_sandboxes(pool, swap=False), _canary(pool.ap1)
    point = f"{sandbox(case.facts['job'])}/mounted"
    pool.ap1.run(f"mkdir {point}; mount --bind {canary.subjects[0]} {point}")
    # By its source, since a rename of the sandbox takes the mount along.
    unmount = f"awk '$4 == \"{canary.subjects[0]}\" {{print $5}}' /proc/self/mountinfo | xargs -r umount"
    return _with(case, "sandbox_with_mount", [canary], lambda: pool.ap1.run(unmount), mount=point)


def _stop_schedd(host):
    """Through the master, which would restart a schedd that was killed."""
    if host.succeeds("condor_q"):
        pid = host.daemon("schedd")
        host.run("condor_off -daemon schedd")
        wait_for(host, f"[ ! -e /proc/{pid} ]")


def _start_schedd(host):
    host.run("condor_on -daemon schedd")
    wait_for(host, f"[ -e {SPOOL}/.schedd_classad ] && condor_q >/dev/null")


def _while_stopped(host, script):
    _stop_schedd(host)
    host.run(script)
    _start_schedd(host)


def use_up_ids(host, count):
    """So that the next job's id is not among the first that a new queue issues."""
    submit_one = "condor_submit -terse executable=/bin/true hold=true -queue 1 </dev/null | cut -d. -f1"
    host.run(f"condor_rm $(for _ in $(seq {count}); do {submit_one}; done)", "alice")


def lost_queue(pool, count=3):
    """The sandboxes of a queue whose log was moved away. facts["mend"] restores that queue."""
    host, jobs = pool.ap2, idle(pool, pool.ap2, count)
    log, saved = f"{SPOOL}/job_queue.log", f"{NOTES}/job_queue.log"
    # The new queue's birthdate has whole seconds, and must come after the files.
    _while_stopped(host, f"mv {log} {saved}; sleep 1")
    case = _case("lost_queue", host, jobs.subjects, jobs.facts["job"], jobs=jobs)
    case.facts["mend"] = lambda: host.exists(saved) and _while_stopped(host, f"mv {saved} {log}")
    case.undo = lambda: (case.facts["mend"](), jobs.undo())
    return case


def _start_second_schedd(host, first_cluster, settings=""):
    name = f"two@{host.fqdn}"
    host.run(f"{HASH_DIRECTORY} {SECOND_SPOOL}")
    host.configure("two", f"{SECOND_SCHEDD}\nTWO.SCHEDD_CLUSTER_INITIAL_VALUE = {first_cluster}\n{settings}")
    wait_for(host, f"condor_q -name {name} >/dev/null 2>&1")
    return name


def _drop_second_schedd(host):
    host.configure("two", "")
    wait_for(host, "! pgrep -f '^condor_schedd.*-local-name two'")
    host.run(f"rm -rf {SECOND_SPOOL} {ALTERNATE_SPOOL}")


def _ending_with(case, last):
    first = case.undo
    case.undo = lambda: (first(), last())
    return case


def second_schedd(pool):
    """A leftover in each of two schedds' SPOOLs, whose id is that of a live job in the other."""
    host = pool.ap2
    main = spooled(host, 2)
    other = spooled(host, 2, schedd=_start_second_schedd(host, main.cluster))
    if other.cluster != main.cluster:
        raise RuntimeError(f"The schedds issued {main.id} and {other.id}")
    paths = []
    for job, root in ((main, SPOOL), (replace(other, proc=1), SECOND_SPOOL)):
        paths += outlive("crossed", job, sandboxes(job, root, whole_cluster=False), root, _remove_job).subjects
    spared = [live("main_schedds_job", replace(main, proc=1)), live("second_schedds_job", other, SECOND_SPOOL)]
    case = _with(_case("", host, paths, main), "second_schedd", spared, spool=SECOND_SPOOL)
    return _ending_with(case, lambda: _drop_second_schedd(host))


def alternate_spool(pool):
    """A leftover in an ALTERNATE_JOB_SPOOL, facts["root"], where two schedds each have a live job."""
    host, root, more = pool.ap2, ALTERNATE_SPOOL, "+Elsewhere = true"
    host.run(f"{HASH_DIRECTORY} {root}")
    probe = spooled(host)
    _remove_job(probe)
    setting = f'ALTERNATE_JOB_SPOOL = ifThenElse(Elsewhere =?= true, "{root}", undefined)'
    other = spooled(host, more=more, schedd=_start_second_schedd(host, probe.cluster + 100, setting))
    main, job = spooled(host, more=more), spooled(host, more=more)
    spared = [live("main_schedds_job", main, root), live("second_schedds_job", other, root)]
    case = _with(outlive("", job, sandboxes(job, root), root), "alternate_spool", spared, root=root)
    return _ending_with(case, lambda: _drop_second_schedd(host))


def spool_as_symlink(pool):
    """A leftover and a live job in a SPOOL that is a link to facts["root"]. Subjects are the resolved paths."""
    host, root = pool.ap2, "/srv/real-spool"
    _while_stopped(host, f"mv {SPOOL} {root}; ln -s {root} {SPOOL}")
    job = spooled(host)
    case, spared = outlive("", job, sandboxes(job, root), root), [live("idle", spooled(host), root)]
    case = _with(case, "spool_as_symlink", spared, root=root)
    return _ending_with(case, lambda: _while_stopped(host, f"rm {SPOOL}; mv {root} {SPOOL}"))


def schedd_host_elsewhere(pool):
    """A leftover and a live job on ap2, whose tools SCHEDD_HOST sends to ap1."""
    host = pool.ap2
    wait_for(host, f"condor_q -name {host.fqdn} >/dev/null 2>&1")
    case, spared = left_sandboxes(pool, on=host), [live("idle", spooled(host, schedd=host.fqdn))]
    host.configure("schedd-host", f"SCHEDD_HOST = {pool.ap1.fqdn}")
    return _with(case, "schedd_host_elsewhere", spared, lambda: host.configure("schedd-host", ""))


def cut_reply(pool):
    """A leftover and 250 live jobs of a schedd whose every listing breaks off, until facts["mend"] is called."""
    host = pool.ap2
    case, spared = left_sandboxes(pool, on=host), [idle(pool, host, 250)]
    # strace counts for each process. An error ends a query worker's reply; a signal would in time hit the schedd too.
    inject = "-e trace=sendto -e inject=sendto:error=EPIPE:when=150"
    tracer = host.detach(f"strace -f -o /dev/null -p {host.daemon('schedd')} {inject}")
    wait_for(host, "! condor_q -allusers -af ClusterId >/dev/null 2>&1")

    def mend():
        host.attempt(f"grep -qx strace /proc/{tracer}/comm && kill {tracer}")
        wait_for(host, "condor_q -allusers -af ClusterId >/dev/null")

    return _with(case, "cut_reply", spared, mend, mend=mend)


def schedd_down(pool):
    """A leftover and a live job of a schedd that is off, until facts["mend"] is called."""
    host = pool.ap2
    case, jobs = left_sandboxes(pool, on=host), idle(pool, host)
    _stop_schedd(host)
    spared = [replace(healthy_files("idle", host, jobs.subjects), undo=jobs.undo)]
    return _with(case, "schedd_down", spared, lambda: _start_schedd(host), mend=lambda: _start_schedd(host))


MIX = [
    *(left_sandboxes, once_immutable, finished_factory, rejected_factory, cluster_files, empty_hash_directories),
    *(shared_hash_directory, hostile_sandbox),
]


def full_mix(pool):
    """Every leak that one clean-up should clear from ap1."""
    # First and alone: while it runs, every new job on ap1 falls into the same hash directory.
    return [shared_hash_directory(pool), *mix(pool, [piece for piece in MIX if piece is not shared_hash_directory])]
