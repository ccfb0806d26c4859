"""Healthy slots and starters that a careless search would take for ghosts.

Call `prepare` once. The pieces in `mix` can share a pool, with each other and with the ghosts.
"""

import re
import secrets
import shlex
from collections import Counter
from functools import partial

from ..jobs import HARM, submit
from ..pool import together
from ..waiting import until
from . import Case, slots

HOOKS = "/usr/local/libexec/lookalikes"
OFFER = "/var/lib/lookalikes/offer"
# Sandboxes under 100 MiB pass the transfer queue by, so these limits hold up no other job.
ACCESS_POINT = """
MAX_CONCURRENT_DOWNLOADS = 1
MAX_CONCURRENT_UPLOADS = 1
# 25.x would start no further job of a user who has one in the transfer queue.
SCHEDD_ENABLE_PER_USER_MATCH_LIMITS = False
# The throttle can make the first output wait a minute for its turn.
FILE_TRANSFER_DISK_LOAD_THROTTLE =
UNUSED_CLAIM_TIMEOUT = 5
"""
EXECUTE_POINT = f"""
{slots.ALLOW_LONG_VACATE}
SLOWPREPARE_HOOK_PREPARE_JOB = {HOOKS}/slow
SLOWEXIT_HOOK_JOB_EXIT = {HOOKS}/slow
SLOWEXIT_HOOK_JOB_EXIT_TIMEOUT = 3600
DedicatedScheduler = "DedicatedScheduler@ap1.pool.test"
STARTD_ATTRS = $(STARTD_ATTRS) DedicatedScheduler
"""
FETCHING = f"""
STARTD_JOB_HOOK_KEYWORD = FETCH
FETCH_HOOK_FETCH_WORK = {HOOKS}/fetch
FetchWorkDelay = ifThenElse(PartitionableSlot =?= true, 5, 3600)
"""
SLOW_HOOK = "#!/bin/sh\ncat >/dev/null\nexec sleep 3500\n"
FETCH_HOOK = f"""#!/bin/sh
if grep -i '^PartitionableSlot = true' >/dev/null && mv {OFFER} {OFFER}.taken 2>/dev/null; then cat {OFFER}.taken; fi
"""
FETCHED_JOB = """
Cmd = "/bin/sleep"
Arguments = "3600"
Iwd = "/tmp"
Owner = "carol"
User = "carol@pool.test"
JobUniverse = 5
ClusterId = {cluster}
ProcId = 0
GlobalJobId = "ap1.pool.test#{cluster}.0#2000000000"
RequestCpus = 1
RequestMemory = 128
RequestDisk = 1024
Requirements = true
"""
GLIDEIN = """
unset ${{!_CONDOR_*}}
export CONDOR_CONFIG=$PWD/glidein.conf
mkdir log spool execute
cat >glidein.conf <<END
RELEASE_DIR = /usr
LIBEXEC = /usr/libexec/condor
LOCAL_DIR = $PWD
LOCK = $PWD/log
RUN = $PWD/log
DAEMON_LIST = MASTER COLLECTOR NEGOTIATOR SCHEDD STARTD
NETWORK_INTERFACE = 127.0.0.1
BIND_ALL_INTERFACES = False
USE_SHARED_PORT = False
CONDOR_HOST = 127.0.0.1
COLLECTOR_HOST = 127.0.0.1:{port}
ALLOW_READ = */127.0.0.1
ALLOW_WRITE = */127.0.0.1
ALLOW_DAEMON = */127.0.0.1
ALLOW_NEGOTIATOR = */127.0.0.1
NUM_CPUS = 1
RUNBENCHMARKS = False
NEGOTIATOR_INTERVAL = 5
NEGOTIATOR_CYCLE_DELAY = 2
UPDATE_INTERVAL = 10
BASE_CGROUP =
END
(until condor_submit executable=/bin/sleep arguments=3599 request_disk=1024 -queue 1; do sleep 2; done) &
exec /usr/sbin/condor_master -f
"""


def prepare(pool):
    """Applies the configuration that the pieces need. Jobs that do not ask for it are not affected."""

    def execute_point(ep, more=""):
        ep.write(f"{HOOKS}/slow", SLOW_HOOK, "755")
        ep.write(f"{HOOKS}/fetch", FETCH_HOOK, "755")
        ep.run(f"install -d -o condor $(dirname {OFFER})")
        ep.configure("lookalikes", EXECUTE_POINT + more)

    slots.warm_up(pool)
    together(
        partial(pool.ap1.configure, "lookalikes", ACCESS_POINT),
        partial(execute_point, pool.ep1),
        partial(execute_point, pool.ep2, FETCHING),
    )


def _case(name, placed, present=None, **facts):
    return Case(name, placed.host, [placed.slot], present or placed.unharmed, placed.release, placed.facts(**facts))


def own_submitter():
    """A schedd reuses a claim for any job of the same submitter."""
    return f"accounting_group_user = own{secrets.token_hex(3)}"


def _wait_for(job, attribute):
    until(lambda: job.ad().get(attribute), f"{attribute} of job {job.id}")


def _throttled(sender, step):
    return together(step, partial(sender.run, f"python3 -c {shlex.quote(slots.THROTTLE)}", timeout=240))[0]


def output_transfers(pool, ep=None):
    """Three cases: slow output, output that waits behind it, and a checkpoint that does. Once in a pool."""
    ap, ep = pool.ap1, ep or pool.ep1
    output = 'transfer_output_files = big\ntransfer_output_remaps = "big = /dev/null"'
    slow, waiting, checkpointing = together(
        partial(slots.start, ap, ep, f"truncate -s 4G big; {slots.FINISHABLE}", more=output),
        partial(slots.start, ap, ep, f"truncate -s 101M big; {slots.FINISHABLE}", more=output),
        partial(
            slots.start,
            ap,
            ep,
            f"[ -e big ] && exec sleep 3600; truncate -s 101M big; {slots.FINISHABLE.replace('exit 0', 'exit 85')}",
            more="checkpoint_exit_code = 85\ntransfer_checkpoint_files = big",
        ),
    )
    _throttled(ep, slow.finish)
    for placed in waiting, checkpointing:
        placed.finish()
    for placed in waiting, checkpointing:
        _wait_for(placed.job, "TransferQueued")

    def undo():  # those that wait go first, or they would take their turn
        together(waiting.release, checkpointing.release)
        slow.release()

    cases = [_case("output_transfer", slow), _case("waiting_for_output", waiting), _case("checkpoint", checkpointing)]
    cases[0].undo = undo
    return cases


def input_transfers(pool, ep=None):
    """Two cases: slow input, and input that waits behind it. Once in a pool."""
    ap, ep = pool.ap1, ep or pool.ep1

    def place(size):
        ap.run(f"truncate -s {size} input-{size}", "alice")
        return slots.placements(submit(ap, on=ep, more=f"transfer_input_files = /home/alice/input-{size}"), ep)[0]

    slow = _throttled(ap, partial(place, "2G"))
    waiting = place("101M")
    _wait_for(waiting.job, "TransferQueued")
    return [_case("input_transfer", slow), _case("waiting_for_input", waiting)]


def in_hook(placed):
    return placed.host.succeeds(f"exec pgrep -P {placed.starter} -x -f 'sleep 3500'")


def prepare_hook(pool, ap=None, ep=None):
    """A starter with no job process yet, because its prepare hook is slow."""
    ep = ep or pool.ep1
    (placed,) = slots.placements(submit(ap or pool.ap1, on=ep, more='+HookKeyword = "SLOWPREPARE"'), ep)
    until(partial(in_hook, placed), f"the prepare hook of {placed.slot}")
    return _case("prepare_hook", placed)


def exit_hook(pool, ap=None, ep=None):
    """A removed job whose exit hook still runs."""
    placed = slots.start(ap or pool.ap1, ep or pool.ep1, more=f'+HookKeyword = "SLOWEXIT"\n{slots.LONG_VACATE}')
    placed.job.tool("condor_rm")
    until(partial(in_hook, placed), f"the exit hook of {placed.slot}")
    return _case("exit_hook", placed, lambda: placed.intact() and in_hook(placed))


def exit_hook_after_forcex(pool):
    """The same once the job has been forced out of the queue. The slot is Preempting, and nothing backs it."""
    placed = exit_hook(pool).facts["placement"]
    placed.job.tool("condor_rm -forcex")
    placed.job.wait_until_gone()
    until(lambda: placed.ad()["State"] == "Preempting", f"{placed.slot} to be Preempting")
    return _case("exit_hook_after_forcex", placed, lambda: placed.listed() and in_hook(placed))


def between_jobs(pool, ap=None, ep=None):
    """A claim that its schedd keeps idle after the job has ended."""
    placed = slots.start(ap or pool.ap1, ep or pool.ep1, more=f"keep_claim_idle = 3600\n{own_submitter()}")
    placed.finish()
    placed.job.wait_until_gone()

    def present():
        return bool(slots.slots_where(placed.host, f'PublicClaimId == "{placed.claim}" && Activity == "Idle"'))

    def undo():
        if present():
            slots.vacate(placed.host, placed.slot)

    until(present, f"{placed.slot} to be Claimed/Idle")
    return Case("between_jobs", placed.host, [placed.slot], present, undo, placed.facts())


def churn(pool, ap=None, ep=None, width=2):
    """Jobs of 3 s, `width` at a time, for an hour. They have no fixed slot, so there are no subjects."""
    ap, ep = ap or pool.ap1, ep or pool.ep1
    more = f"max_materialize = {width}\n{own_submitter()}"
    job = submit(ap, "exec sleep 3", on=ep, more=more, queue=f"queue {1000 * width}")

    def finished():
        return job.log().count("Normal termination")

    def present():
        log = job.log()
        starts = Counter(re.findall(r"^001 \((\S+)\)", log, re.MULTILINE))
        return set(starts.values()) == {1} and not HARM.search(log) and "Abnormal termination" not in log

    until(finished, "the first short job to end")
    undo = partial(ap.attempt, f"condor_rm {job.cluster}", job.user)
    return Case("churn", ep, [], present, undo, {"job": job, "finished": finished})


def suspended(pool, ap=None, ep=None):
    """A job stopped by condor_suspend."""
    placed = slots.start(ap or pool.ap1, ep or pool.ep1)
    placed.job.tool("condor_suspend")
    until(lambda: placed.host.state(placed.children()[0]) == "T", f"the job of {placed.slot} to stop")
    return _case("suspended", placed)


def still_vacating(pool, ap=None, ep=None, how="rm"):
    """A job that was removed (`how="rm"`) or held (`"hold"`), and takes its time over SIGTERM."""
    script = "trap 'touch asked' TERM; sleep 3600 & until wait; do :; done"
    placed = slots.start(
        ap or pool.ap1, ep or pool.ep1, script, more=f"want_graceful_removal = true\n{slots.LONG_VACATE}"
    )
    process = placed.children()[0]
    until(lambda: slots.children(placed.host, process), "the job to set its trap")
    placed.job.tool(f"condor_{how}")
    until(lambda: placed.host.exists(f"/proc/{process}/cwd/asked"), f"the job of {placed.slot} to get SIGTERM")
    return _case(f"vacating_after_{how}", placed, placed.intact)


def same_job_id(pool, ep=None):
    """Two healthy jobs with one JobId, one from each schedd."""
    ep = ep or pool.ep1
    jobs = slots.submit_twins(pool.ap1, pool.ap2, ep)
    with slots.link(pool.ap2, ep):
        return _several("same_job_id", [slots.running(job, ep) for job in [slots.let_run(job) for job in jobs]])


def _several(name, placed):
    return Case(
        name,
        placed[0].host,
        [one.slot for one in placed],
        lambda: all(one.unharmed() for one in placed),
        lambda: [one.release() for one in placed],
        placed[0].facts(placements=placed),
    )


def parallel(pool, ep=None):
    """One job of ap1 on two slots, of which its RemoteHost names one."""
    ep = ep or pool.ep1

    def clean_start():  # on a busy 25.x the shadow sometimes refuses a node's input, and the job is evicted
        job = submit(pool.ap1, on=ep, more="universe = parallel\nmachine_count = 2").wait_until_started()
        return job if job.undisturbed() else job.tool("condor_rm")

    return _several("parallel", slots.placements(until(clean_start, "a parallel job to start at once"), ep, 2))


def common_files(pool, ep=None):
    """Two jobs that share an input file. 25.x keeps it in a third slot, under the id of one of them."""
    ap, ep = pool.ap1, ep or pool.ep1
    ap.run("echo shared >common", "alice")
    job = submit(ap, on=ep, more=f'MY.CommonInputFiles = "/home/alice/common"\n{own_submitter()}', queue="queue 2")
    until(lambda: job.log().count("001 (") == 2, f"both jobs of cluster {job.cluster} to start")

    def claims():
        ads = slots.slots_where(ep, f'regexp("^{ap.fqdn}#{job.cluster}[.]", GlobalJobId) && State == "Claimed"')
        return {ad["Name"]: ad["PublicClaimId"] for ad in ads}

    first = claims()
    undo = partial(ap.attempt, f"condor_rm {job.cluster}", job.user)
    return Case("common_files", ep, list(first), lambda: claims() == first and job.undisturbed(), undo, {"job": job})


def blocked(pool):
    """From 25.10: two jobs of ap1 in status 9, which wait for their slow common file. Once in a pool."""
    ap, ep = pool.ap1, pool.ep1
    ap.run("truncate -s 2G common", "carol")
    more = 'MY.CommonInputFiles = "/home/carol/common"'
    job = _throttled(ap, partial(submit, ap, on=ep, user="carol", more=more, queue="queue 2"))
    until(lambda: job.status() == 9, f"job {job.id} to be blocked")

    def staging():
        return slots.slots_where(ep, f'IsDataSlot && JobId == "{job.id}" && Activity == "Busy"')

    first = until(staging, "the data slot")
    undo = partial(ap.attempt, f"condor_rm {job.cluster}", job.user)
    return Case("blocked", ep, [first[0]["Name"]], lambda: staging() == first and job.status() == 9, undo, {"job": job})


def preparing(pool):
    """From 25.13: a spooled job of ap2 that stays in status 10 for three minutes. Nobody else may submit meanwhile."""
    ap = pool.ap2
    ap.configure("preparing", "JOB_PREPARING_TASK_NAMES = DelayCluster")
    job = submit(ap, more="requirements = false", options="-spool")
    ap.configure("preparing", "")
    until(lambda: job.status() == 10, f"job {job.id} to be preparing")
    sandbox = f"{ap.knob('SPOOL')}/{job.cluster}/0/cluster{job.cluster}.proc0.subproc0"
    return Case("preparing", ap, [sandbox], lambda: ap.exists(sandbox), partial(job.tool, "condor_rm"), {"job": job})


def ssh_to_job(pool, ap=None, ep=None):
    """A login through condor_ssh_to_job that outlasts the job's own process."""
    placed = slots.start(ap or pool.ap1, ep or pool.ep1)
    job, process = placed.job, placed.children()[0]
    # Logins are refused for the first seconds of a job.
    until(lambda: job.access_point.succeeds(f"condor_ssh_to_job {job.id} true", job.user), f"job {job.id} to admit us")
    job.access_point.detach(f"condor_ssh_to_job {job.id} 'touch logged-in; exec sleep 3600'", job.user)
    until(lambda: placed.host.exists(f"/proc/{process}/cwd/logged-in"), f"the login to job {job.id}")
    placed.host.signal("USR1", process)
    until(lambda: not placed.host.state(process), f"the job of {placed.slot} to end")
    return _case("ssh_to_job", placed)


def fetched_work(pool):
    """A job that the startd of ep2 fetched by a hook, and that no schedd knows, although its ad names one."""
    ep, cluster = pool.ep2, 900_000 + secrets.randbelow(100_000)
    ep.run(f"cat >{OFFER}.new; mv {OFFER}.new {OFFER}", stdin=FETCHED_JOB.format(cluster=cluster).lstrip())
    busy = partial(slots.slots_where, ep, f'JobId == "{cluster}.0" && State == "Claimed" && Activity == "Busy"')
    slot = until(busy, "the fetched job")[0]["Name"]
    starter = until(partial(slots.starter_of, ep, slot), "the starter of the fetched job")

    def present():
        return bool(busy()) and slots.starter_of(ep, slot) == starter

    return Case("fetched_work", ep, [slot], present, lambda: busy() and slots.vacate(ep, slot), {"starter": starter})


def glidein(pool, ap=None, ep=None):
    """A job that is a whole HTCondor, whose own starter runs a job in its own slot1_1."""
    placed = slots.start(ap or pool.ap1, ep or pool.ep1, GLIDEIN.format(port=20000 + secrets.randbelow(10000)))
    ep, master = placed.host, placed.children()[0]
    find = (
        f'starter=$(pgrep -P "$(pgrep -P {master} -x condor_startd)" -x condor_starter) && pgrep -P $starter -x sleep'
    )
    process = int(until(lambda: ep.attempt(find).stdout, "the job inside the glidein"))
    inner = int(ep.run(f"ps -o ppid= -p {process}"))
    case = _case("glidein", placed, lambda: placed.unharmed() and bool(ep.state(process)), inner_starter=inner)
    case.subjects += [inner, process]
    return case


def local_universe(pool, ap=None):
    """A starter on the access point, without any slot. The subject is its pid."""
    ap = ap or pool.ap1
    job = submit(ap, more="universe = local").wait_until_started()
    starter = int(ap.run(f"exec pgrep -P {ap.daemon('schedd')} -f -- '-job-cluster {job.cluster} '"))

    def present():
        return bool(slots.children(ap, starter)) and job.undisturbed()

    return Case(
        "local_universe", ap, [starter], present, partial(job.tool, "condor_rm"), {"job": job, "starter": starter}
    )


def mix(pool, with_churn=True):
    """Cases by name. Some run on ep2, so that the ghosts' mix fits beside them on ep1."""
    on_ep1 = [prepare_hook, exit_hook, between_jobs, suspended, still_vacating, ssh_to_job]
    on_ep2 = [same_job_id, parallel, common_files, glidein, *([churn] if with_churn else [])]
    outputs, inputs, *others = together(
        *(partial(piece, pool) for piece in [output_transfers, input_transfers, fetched_work, local_universe, *on_ep1]),
        *(partial(piece, pool, ep=pool.ep2) for piece in on_ep2),
        partial(still_vacating, pool, how="hold"),
    )
    return {case.name: case for case in [*outputs, *inputs, *others]}
