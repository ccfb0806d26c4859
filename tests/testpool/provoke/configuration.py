"""What the tests of configuring share: many tasks in one run, variables by host, and jobs that try to escape."""

import json
import tempfile
from pathlib import Path

from ..controller import internal, play, survey_of
from ..jobs import submit
from ..waiting import until
from .stage import NOTES, await_marked, end, hidden, marked, new_marker, remove, start, states, wait_for

FOLDER = "/etc/condor/config.d"
ROLE_FILE = f"{FOLDER}/99-poolkeeper.conf"
TASK_FILE = f"{FOLDER}/98-poolkeeper-task.conf"
PROGRAMS = "/usr/local/libexec/site"
ESCAPES = (
    "(env -i /bin/sleep MARKER &)",
    "(env -i /usr/bin/setsid /bin/sleep MARKER &)",
    "(unset ${!_CONDOR_ANCESTOR_*}; exec /bin/sleep MARKER &)",
    hidden("/bin/sleep MARKER"),
)


def _scratch_file(pool, name, content):
    path = Path(tempfile.mkdtemp(prefix="given-", dir=pool.folder), name)
    path.write_text(json.dumps(content))
    return path


def shell(script):
    return {"ansible.builtin.raw": script}


def task(module, check_mode=False, **options):
    return {f"poolkeeper.htcondor.{module}": options, "check_mode": check_mode, "diff": True}


def as_the_role(**options):
    """What condor_configure has a host do."""
    name, arguments = internal("configure", options=options)
    return task(name, **arguments)


def surveying(kind):
    name, arguments = survey_of(kind)
    return task(name, **arguments)


def in_one_run(host, steps, **keywords):
    """Runs named tasks in order and returns their results by name. A module may fail; a shell step may not."""
    saved = _scratch_file(host.pool, "results.json", {})
    tasks = [
        {**step, "name": name, "register": name, "ignore_errors": "ansible.builtin.raw" not in step}
        for name, step in steps.items()
    ]
    content = "{{ dict(" + ", ".join(f"{name}={name}" for name in steps) + ") | to_json }}"
    local = {"ansible_connection": "local", "ansible_python_interpreter": "{{ ansible_playbook_python }}"}
    tasks.append({"ansible.builtin.copy": {"dest": str(saved), "content": content}, "vars": local})
    plays = [{"hosts": host.name, "gather_facts": False, "tasks": tasks, **keywords}]
    output = play(host.pool, _scratch_file(host.pool, "steps.yml", plays)).output
    return {**json.loads(saved.read_text()), "output": output}


def configure(pool, *arguments, by_host=None, **variables):
    """The playbook. With `by_host`, it runs on those hosts alone, each with its own variables of the role."""
    if by_host:
        hosts = {
            name: {f"condor_configure_{key}": value for key, value in own.items()} for name, own in by_host.items()
        }
        inventory = _scratch_file(pool, "hosts.json", {"all": {"hosts": hosts}})
        arguments = (*arguments, "-i", inventory, "--limit", ",".join(by_host))
    status = variables.pop("status", 0)
    given = {f"condor_configure_{name}": value for name, value in variables.items()}
    return play(pool, "configure", *arguments, status=status, **given)


def live(host, knob):
    """A knob as the running startd has it."""
    return host.run(f'condor_config_val -address "$(head -n 1 /var/log/condor/.startd_address)" {knob}')


def daemon_pids(host):
    return host.run("pgrep -x 'condor_(master|startd|schedd|procd|shared_p|collecto|negotiat)'").split()


def escapes_that_leak(pool, host):
    """Runs a job that escapes in four ways. Returns how many outlived it, and the job's `Run`."""
    marker = new_marker()
    run = start(pool, "\n".join(ESCAPES).replace("MARKER", marker), on=host)
    await_marked(host, marker, len(ESCAPES))
    run.job.tool("condor_rm")
    run.job.wait_until_gone()
    wait_for(host, f"[ ! -e {run.sandbox} ]")
    try:
        until(lambda: not marked(host, marker), "the escapes to be killed", timeout=5)
    except TimeoutError:
        return len(end(host, states(host, marked(host, marker)))), run
    return 0, run


def leaks_every_escape(pool, host):
    """A snapshot in mid-fork catches a process by chance, so there are several tries."""
    return any(escapes_that_leak(pool, host)[0] == len(ESCAPES) for __ in range(4))


def stoppers(host):
    """Settings that every check of their values passes, and under which no job starts, with the starter's words."""
    host.write(f"{PROGRAMS}/refuses", "#!/bin/sh\necho no licence >&2\nexit 1\n", "755")
    hook = {"STARTER_JOB_HOOK_KEYWORD": "SITE", "SITE_HOOK_PREPARE_JOB": f"{PROGRAMS}/refuses"}
    return {
        "missing_wrapper": ({"USER_JOB_WRAPPER": f"{PROGRAMS}/missing"}, "missing"),
        "failing_wrapper": ({"STARTER.USER_JOB_WRAPPER": f"{PROGRAMS}/refuses"}, "no licence"),
        "failing_hook": (hook, "PREPARE_JOB (refuses) failed"),
        "missing_starter": ({"STARTER": f"{PROGRAMS}/missing"}, "could not be run"),
        "one_slot_type": (
            {"SLOT_TYPE_1.USER_JOB_WRAPPER": f"{PROGRAMS}/refuses"},
            "slot_type_1 starts here now, and with the change it does not: no licence; Process exited",
        ),
    }


def stops_a_real_job(pool, host, settings):
    """Whether a job that is sent there under these knobs loses its starter without having run."""
    note = f"{NOTES}/ran-{new_marker()}"
    host.configure("stopper", "\n".join(f"{name} = {value}" for name, value in settings.items()))
    job = submit(pool.ap1, f"touch {note}", on=host)
    try:
        until(lambda: (ad := job.ad()).get("JobStatus") != 2 and ad.get("NumShadowStarts", int(not ad)), "a try")
        return not host.exists(note)
    finally:
        remove(job)
        host.configure("stopper", "")


TRIAL_LEFTOVERS = """ls -d /run/poolkeeper-trial 2>/dev/null; find /sys/fs/cgroup -name '*poolkeeper-tria[l]*'
grep -ls 'POOLKEEPER_TRIA[L]=' /proc/[0-9]*/environ; grep -rls 'poolkeeper-tria[l]' /var/log/condor; true"""
