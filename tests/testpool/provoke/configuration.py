"""What the tests of configuring share: many tasks in one run, variables by host, and jobs that try to escape."""

import json
import tempfile
from pathlib import Path

from ..controller import play
from ..waiting import until
from .stage import await_marked, end, hidden, marked, new_marker, start, states, wait_for

FOLDER = "/etc/condor/config.d"
ROLE_FILE = f"{FOLDER}/99-poolkeeper.conf"
TASK_FILE = f"{FOLDER}/98-poolkeeper-task.conf"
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
