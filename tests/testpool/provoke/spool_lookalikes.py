"""Things in SPOOL that must stay. All can share ap1 with each other and with the leaks."""

import secrets

from ..jobs import Job, submit
from ..waiting import until
from .stage import NamedJob, healthy_files, mix, open_stage, start, wait_for

SPOOL = "/var/spool/condor"
IDLE, RUNNING, REMOVED, COMPLETED, HELD = 1, 2, 3, 4, 5
NEVER_RUNS = "requirements = false"
FACTORY = {"more": f"{NEVER_RUNS}\nmax_materialize = 1", "queue": "queue item in (x, y, z)"}
HASH_DIRECTORY = "install -d -o condor -g condor"


def prepare(pool):
    open_stage(pool.ap1, pool.ap2, pool.ep1)


def hash_directory(job, root=SPOOL):
    return f"{root}/{job.cluster % 10000}"


def sandbox(job, root=SPOOL):
    return f"{hash_directory(job, root)}/{job.proc % 10000}/cluster{job.cluster}.proc{job.proc}.subproc0"


def sandboxes(job, root=SPOOL, whole_cluster=True):
    """The sandboxes that are there, with their .tmp and .swap."""
    name = f"cluster{job.cluster}.proc{'*' if whole_cluster else job.proc}.subproc0*"
    return sorted(job.access_point.run(f"find {hash_directory(job, root)} -maxdepth 2 -name '{name}'").split())


def factory_files(job):
    return [f"{hash_directory(job)}/condor_submit.{job.cluster}.{suffix}" for suffix in ("digest", "items")]


def wait_for_status(job, status):
    until(lambda: job.status() == status, f"status {status} of job {job.id}")
    return job


def spooled(host, count=1, more="", schedd=None):
    """The first job of a cluster that was submitted with -spool and never runs."""
    options = "-spool"
    if schedd:
        options += f" -addr '{host.run(f'condor_status -schedd {schedd} -af MyAddress')}'"
    job = submit(host, more=f"{NEVER_RUNS}\n{more}", options=options, queue=f"queue {count}")
    job = NamedJob(**vars(job), schedd=schedd) if schedd else job
    return wait_for_status(job, IDLE)


def with_cluster_files(host, count=1):
    """A job with a shared executable and a credentials folder, and the paths of those two."""
    job = submit(host, more=f"{NEVER_RUNS}\ncopy_to_spool = true", queue=f"queue {count}")
    executable = f"{hash_directory(job)}/cluster{job.cluster}.ickpt.subproc0"
    credentials = f"{hash_directory(job)}/_condor_creds.cluster{job.cluster}.proc{count - 1}"
    # Only older releases write the first, and the second takes a credential monitor.
    host.run(f"""{HASH_DIRECTORY} {hash_directory(job)}
[ -e {executable} ] || install -o condor -g condor {job.folder}/job.sh {executable}
install -d -m 700 -o {job.user} {credentials}; echo not-a-token >{credentials}/scitokens.use""")
    return job, [executable, credentials]


def live(name, job, root=SPOOL, whole_cluster=False):
    return healthy_files(name, job.access_point, sandboxes(job, root, whole_cluster) or [sandbox(job, root)], job)


def idle(pool, on=None, count=1):
    """Spooled jobs that wait for a match."""
    job = spooled(on or pool.ap1, count)
    case = live("idle", job, whole_cluster=True)
    case.undo = lambda: job.access_point.attempt(f"condor_rm {job.cluster}", job.user)
    return case


def held(pool):
    """A spooled job on hold, whose files are a year old."""
    job = spooled(pool.ap1)
    job.tool("condor_hold")
    pool.ap1.run(f"find {sandbox(wait_for_status(job, HELD))}* -exec touch -d '1 year ago' {{}} +")
    return live("held", job)


def completed(pool):
    """A finished job whose sandbox has the only copy of its output."""
    job = submit(pool.ap1, "echo 42 >result", on=pool.ep1, options="-spool")
    wait_for(pool.ap1, f"[ -e {sandbox(job)}/result ]")
    # The schedd still writes to the sandbox until it has reaped the shadow.
    until(lambda: job.ad().get("JobFinishedHookDone"), f"the end of job {job.id}")
    return live("completed", wait_for_status(job, COMPLETED))


def removed_but_queued(pool):
    """A removed job that leave_in_queue keeps in the queue."""
    job = spooled(pool.ap1, more="leave_in_queue = true")
    job.tool("condor_rm")
    until(lambda: job.ad().get("JobFinishedHookDone"), f"the removal of job {job.id}")
    case = live("removed_but_queued", wait_for_status(job, REMOVED))
    case.undo = lambda: pool.ap1.attempt(f"condor_rm -forcex {job.id}", job.user)
    return case


def evicted(pool):
    """A job that was never spooled, with the files that it saved when it was vacated."""
    job = start(pool, "echo half >state", more="when_to_transfer_output = ON_EXIT_OR_EVICT").job
    pool.ap1.run(f"condor_qedit {job.id} Requirements false", job.user)
    job.tool("condor_vacate_job")
    wait_for(pool.ap1, f"[ -e {sandbox(job)}/state ]")
    return live("evicted", wait_for_status(job, IDLE))


def checkpointed(pool):
    """A running job that was never spooled, with its checkpoint."""
    script = "[ -e state ] || { echo half >state; exit 85; }"
    return live("checkpointed", start(pool, script, more="checkpoint_exit_code = 85").job)


def factory_without_jobs(pool):
    """The digest and items of a paused factory, which plain condor_q does not show."""
    job = wait_for_status(submit(pool.ap1, **FACTORY), IDLE)
    pool.ap1.run(f"condor_hold {job.cluster}; condor_rm {job.id}", job.user)
    job.wait_until_gone()
    case = healthy_files("factory_without_jobs", pool.ap1, factory_files(job), user=job.user, cluster=job.cluster)
    files_intact = case.present
    case.present = lambda: files_intact() and bool(pool.ap1.run(f"condor_q -factory {job.cluster} -af ClusterId"))
    case.undo = lambda: pool.ap1.attempt(f"condor_rm {job.cluster}", job.user)
    return case


def submit_in_progress(pool):
    """The half-filled sandbox of a submit that is stuck on an input file. The job is held with code 16."""
    host, folder = pool.ap1, f"/home/bob/slow-{secrets.token_hex(4)}"
    description = f"executable = /bin/true\ntransfer_input_files = first, slow\n{NEVER_RUNS}\nqueue\n"
    host.write(f"{folder}/job.sub", description, user="bob")
    host.run(f"cd {folder}; echo data | tee first slow", "bob")
    stall = f"strace -o trace -P {folder}/slow -e trace=read -e inject=read:delay_enter=3600s"
    client = host.detach(f"env -C {folder} {stall} condor_submit -spool job.sub", "bob")
    query = f"""condor_q -allusers -constraint 'Iwd == "{folder}" || SUBMIT_Iwd == "{folder}"' -af ClusterId"""
    job = Job(host, "bob", int(until(lambda: host.run(query), "the slow submit")), folder)
    wait_for(host, f"grep -qs ^read {folder}/trace && find {sandbox(job)}* -name first -size +0 | grep -q .")
    case = live("submit_in_progress", job)
    case.undo = lambda: host.attempt(f"kill -KILL -- -{client}; condor_rm {job.id}", "bob")
    return case


def cluster_files(pool):
    """The shared executable and a credentials folder of a cluster whose job 0 has left and whose job 1 has not."""
    job, paths = with_cluster_files(pool.ap1, 2)
    job.tool("condor_rm")
    job.wait_until_gone()
    return healthy_files("cluster_files", pool.ap1, paths, Job(pool.ap1, job.user, job.cluster, job.folder, 1))


def _departed(host):
    """A job whose id was issued and is free, so that nothing but its name can save a file."""
    job = submit(host, more=NEVER_RUNS)
    job.tool("condor_rm")
    return job.wait_until_gone()


def _by_hand(name, host, paths, script):
    host.run(script)
    case = healthy_files(name, host, paths)
    case.undo = lambda: host.run(f"rm -rf {' '.join(paths)}")
    return case


def admins_notes(pool):
    """Files that HTCondor does not know, in SPOOL and in both levels of hash directories."""
    top = hash_directory(_departed(pool.ap1))
    paths = [f"{folder}/NOTES-{secrets.token_hex(2)}.txt" for folder in (SPOOL, top, f"{top}/0")]
    script = f"{HASH_DIRECTORY} {top} {top}/0; echo keep | tee {' '.join(paths)}"
    return _by_hand("admins_notes", pool.ap1, paths, script)


def near_miss_names(pool):
    """Names that are almost HTCondor's, or are HTCondor's in a place where it never puts them."""
    job = _departed(pool.ap1)
    top, number, exact = hash_directory(job), job.cluster, sandbox(job)
    stem = f"cluster{number}.proc0"
    folders = [
        *(f"{exact}.bak", f"{exact}.tmp.old", f"{exact}0", f"{top}/0/old-{stem}.subproc0", f"{top}/0/{stem}"),
        *(f"{top}/0/C{stem[1:]}.subproc0", f"{top}/1/{stem}.subproc0", f"{SPOOL}/{stem}.subproc0"),
        f"{SPOOL}/backup-{number}/0/{stem}.subproc0",
    ]
    files = [f"{top}/condor_submit.{number}.digest.orig", f"{top}/cluster{number}.ickpt.subproc0~"]
    contents = " ".join([*files, *(f"{folder}/data" for folder in folders)])
    script = f"{HASH_DIRECTORY} {top} {top}/0 {top}/1; mkdir -p {' '.join(folders)}; echo keep | tee {contents}"
    return _by_hand("near_miss_names", pool.ap1, [*folders, *files], script)


def checkpoint_cleanup(pool):
    """The list of remote checkpoints that are still to be deleted for a job that has left."""
    job = _departed(pool.ap1)
    owner = f"{SPOOL}/checkpoint-cleanup/{job.user}"
    path = f"{owner}/cluster{job.cluster}.proc0.subproc0"
    script = f"""{HASH_DIRECTORY} {SPOOL}/checkpoint-cleanup; install -d -o {job.user} {owner} {path}
echo keep >{path}/_condor_checkpoint_MANIFEST.0000"""
    return _by_hand("checkpoint_cleanup", pool.ap1, [path], script)


def symlink_named_as_sandbox(pool):
    """A link with the name of a departed job's sandbox, and the folder outside SPOOL that it leads to."""
    job = _departed(pool.ap1)
    top, target = hash_directory(job), f"/srv/moved-{job.cluster}"
    script = f"{HASH_DIRECTORY} {top} {top}/0 {target}; echo keep >{target}/data; ln -s {target} {sandbox(job)}"
    return _by_hand("symlink_named_as_sandbox", pool.ap1, [sandbox(job), target], script)


MIX = [
    *(idle, held, completed, removed_but_queued, evicted, checkpointed, factory_without_jobs, submit_in_progress),
    *(cluster_files, admins_notes, near_miss_names, checkpoint_cleanup, symlink_named_as_sandbox),
]


def full_mix(pool):
    return mix(pool, MIX)
