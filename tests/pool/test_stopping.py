"""Runs that are cancelled, hosts that hang, and hosts that have no room for a module."""

import json
import signal
import subprocess
import tempfile
from collections import Counter
from contextlib import contextmanager
from functools import partial

import ansible_runner
import pytest

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core.batches import entries_in
from testpool.controller import IMPATIENT, ROLE_IMPATIENT, module, play
from testpool.pool import together
from testpool.provoke import configuration, stage
from testpool.provoke.sandboxes import EXECUTE
from testpool.running import Running
from testpool.waiting import until

pytestmark = pytest.mark.usual_suite("sid")

JOURNAL = "/var/log/poolkeeper/journal.jsonl"
SANDBOXES = 600
SLOW = "/usr/local/bin/slow-python"  # each deletion takes half a second, as on a busy disk
STRACE = "strace -DDD -f -o /dev/null -e trace=unlinkat -e inject=unlinkat:delay_exit=500000"
DEFAULTS = {"ansible_user": "deploy", "ansible_become": True, "ansible_pipelining": False}
PIPELINED = {**DEFAULTS, "ansible_pipelining": True}
PATIENCE = {"condor_host_patience": "45s"}
GIVEN_UP = "The host gave no sign of life for 45 s"


def own_master(pool):
    """A path for the sockets of one run, and the variable that makes it use them."""
    folder = tempfile.mkdtemp(dir=pool.sockets)
    options = ["-o", f"ControlPath={folder}/%h", "-o", "ControlPersist=60", *pool.ssh_options]  # the first one counts
    return folder, {"ansible_ssh_args": subprocess.list2cmdline(options)}


def start(pool, program, *arguments, core="newest", **variables):
    folder, ssh = own_master(pool)
    extra = json.dumps({**ssh, "condor_report_dir": folder, **variables})
    return Running(core, folder, program, "-i", pool.inventory, *arguments, "-e", extra, environment=pool.environment())


def start_module(host, name, options, **variables):
    task = ["-m", f"poolkeeper.htcondor.{name}", "-a", json.dumps(options)]
    return start(host.pool, "ansible", host.name, *task, **variables)


def start_clearing(host, **variables):
    flood(host)
    options = {**IMPATIENT, "confirm_delay": "0"}
    run = start_module(host, "condor_execute_gc", options, ansible_python_interpreter=SLOW, **variables)
    run.until(lambda: left(host) < SANDBOXES, "the first deletion")
    return run


def flood(host):
    host.write(SLOW, f'#!/bin/sh\nexec {STRACE} /usr/bin/python3 "$@"\n', mode="755")
    host.run(f"rm -f {JOURNAL}; cd {EXECUTE}; seq -f dir_4000%03g {SANDBOXES} | xargs install -d -o alice")


def left(host):
    return int(host.run(f"ls {EXECUTE} | grep -c '^dir_4000...$' || true"))


def journal(host):
    return [entry for line in host.run(f"cat {JOURNAL}").splitlines() for entry in entries_in(json.loads(line))]


def lock_holder(host, name="lock"):
    holders = host.attempt(f"find /proc/[0-9]*/fd -lname /run/poolkeeper/{name}").stdout.split()
    return int(holders[0].split("/")[2]) if holders else None


def assert_stopped(host, *causes):
    until(lambda: not lock_holder(host), "the module to end")
    outcomes = [entry for entry in journal(host) if entry["event"] == "outcome"]
    stay = left(host)
    assert Counter(one["outcome_reason"] for one in outcomes) == {"deleted": SANDBOXES - stay, "not_attempted": stay}
    assert any(cause in outcomes[-1]["outcome_detail"] for cause in causes), outcomes[-1]


def cancel(host, core, number, whole_group, variables):
    run = start_clearing(host, core=core, **variables)
    run.signal(number, whole_group)
    assert_stopped(host, "the controller has gone", "SIGHUP")
    until(lambda: all(line.startswith("ssh: ") for line in run.processes()), "all but the idle master ssh to end")


@pytest.mark.parametrize(
    ("number", "whole_group", "newest", "oldest"),
    [
        (signal.SIGINT, True, DEFAULTS, {}),
        (signal.SIGINT, False, {}, PIPELINED),
        (signal.SIGKILL, False, PIPELINED, DEFAULTS),
    ],
    ids=["ctrl-c", "int", "kill"],
)
def test_host_stops_with_its_controller(pool, number, whole_group, newest, oldest):
    together(
        partial(cancel, pool.ep1, "newest", number, whole_group, newest),
        partial(cancel, pool.ep2, "oldest", number, whole_group, oldest),
    )


def test_cancelled_awx_job_stops_its_hosts_and_the_next_run_finishes(pool, tmp_path):
    hosts = pool.ep1, pool.ep2
    together(*(partial(flood, host) for host in hosts))
    variables = {**ROLE_IMPATIENT, "condor_cleanup_kinds": "execute_dir", "condor_hosts": "ep*"}
    runner = ansible_runner.run(
        private_data_dir=str(tmp_path),
        playbook="poolkeeper.htcondor.remediate",
        inventory=str(pool.inventory),
        extravars={**variables, "ansible_python_interpreter": SLOW},
        envvars=pool.environment(),
        cancel_callback=lambda: all(left(host) < SANDBOXES for host in hosts),
        settings={"pexpect_timeout": 1},
        quiet=True,
    )
    assert runner.status == "canceled"
    for host in hosts:
        assert_stopped(host, "the controller has gone")
    play(pool, "remediate", **variables)
    assert [left(host) for host in hosts] == [0, 0]


def frozen_in_mid_clearing(host):
    """Its sshd wakes last, so the module has to know by itself that its time is up."""
    run = start_clearing(host, **PATIENCE)
    pid = lock_holder(host)
    sshd = host.run(f'p={pid}; until grep -q ^sshd /proc/$p/comm; do p=$(($(ps -o ppid= -p $p))); done; echo "$p"')
    host.signal("STOP", sshd, pid)
    try:
        assert (run.wait(), GIVEN_UP in run.output) == (2, True), run.output
        until(lambda: not run.processes(), "every ssh to end")
        before = left(host)
        host.signal("CONT", pid)
        assert_stopped(host, "the controller has not been heard from")
        assert before - left(host) <= 1
    finally:
        host.attempt(f"kill -CONT {sshd} {pid}")


def hanging_login(host):
    """configure goes on without it."""
    host.run("useradd --create-home --shell /bin/bash --password '*' hung; echo 'sleep 600' >/home/hung/.bashrc")
    arguments = "poolkeeper.htcondor.configure", "--limit", host.name
    run = start(host.pool, "ansible-playbook", *arguments, core="oldest", ansible_user="hung", **PATIENCE)
    assert (run.wait(), GIVEN_UP in run.output, "UNREACHABLE" in run.output) == (4, True, True), run.output
    until(lambda: not run.processes(), "every ssh to end")


def busy_for_long(host):
    flood(host)
    options = {**IMPATIENT, "confirm_delay": "50s"}
    run = start_module(host, "condor_execute_gc", options, **DEFAULTS, **PATIENCE)
    assert (run.wait(), left(host)) == (0, 0), run.output


def test_hung_hosts_are_given_up_and_a_busy_one_is_not(pool):
    together(
        partial(frozen_in_mid_clearing, pool.ep1), partial(busy_for_long, pool.ep2), partial(hanging_login, pool.ap1)
    )


def cancelled_after_landing(host, settings, **variables):
    host.run(f"rm -f {JOURNAL}")
    # The reconfig waits until the controller has gone.
    gate = 'touch /run/landed; until [ -e /run/go-on ]; do sleep 0.1; done; exec /usr/sbin/condor_reconfig "$@"'
    host.run("mkdir /opt/gated; ln -s /usr/bin/condor_* /usr/sbin/condor_* /opt/gated; rm /opt/gated/condor_reconfig")
    host.write("/opt/gated/condor_reconfig", f"#!/bin/sh\n{gate}\n", mode="755")
    run = start_module(host, "condor_config", {"settings": settings, "bin_dir": "/opt/gated"}, **variables)
    run.until(lambda: host.exists("/run/landed"), "the file to land")
    run.signal(signal.SIGINT, whole_group=True)
    until(lambda: all(line.startswith("ssh: ") for line in run.processes()), "the task's ssh to end")
    host.run("touch /run/go-on")
    until(lambda: not lock_holder(host, "configure.lock"), "the module to end")
    return journal(host)[-1]


def test_file_that_has_landed_is_verified_or_rolled_back_without_a_controller(pool):
    pool.ep2.run("touch /var/log/condor/Frozen; chattr +i /var/log/condor/Frozen")
    try:
        good, fatal = together(
            partial(cancelled_after_landing, pool.ep1, {"KILLING_TIMEOUT": 45}),
            partial(cancelled_after_landing, pool.ep2, {"STARTD_LOG": "$(LOG)/Frozen"}, **DEFAULTS),
        )
    finally:
        pool.ep2.run("chattr -i /var/log/condor/Frozen")
    assert (good["event"], configuration.live(pool.ep1, "KILLING_TIMEOUT")) == ("configured", "45")
    assert fatal["why"].endswith("is rolled back. All daemons run with the old values.")
    assert not pool.ep2.exists(configuration.TASK_FILE)


def test_cancelled_drain_lands_nothing_and_keeps_the_job(pool):
    host = pool.ep1
    stage.open_stage(pool.ap1, host)
    job = stage.start(pool).job
    before = host.attempt(f"cat {configuration.TASK_FILE}").stdout
    run = start_module(host, "condor_config", {"settings": {"NUM_CPUS": 3}, "restart": "drain"})
    run.until(lambda: host.succeeds("grep -qi peaceful /var/log/condor/StartLog"), "the drain")
    run.signal(signal.SIGTERM)
    until(lambda: not lock_holder(host, "configure.lock"), "the module to end")
    assert "the controller has gone" in journal(host)[-1]["why"]
    assert (host.attempt(f"cat {configuration.TASK_FILE}").stdout, job.undisturbed()) == (before, True)


@contextmanager
def full(host, *places, spare=0):
    """They share one small file system."""
    binds = "".join(f"mount --bind /mnt/full {place}; " for place in places)
    fill = f"head -c $((1048576 - {spare})) /dev/zero >/mnt/full/filler"
    host.run(f"mkdir -p /mnt/full; mount -t tmpfs -o size=1m full /mnt/full; {fill}; {binds}")
    try:
        yield
    finally:
        host.run(f"umount --lazy {' '.join(places)} /mnt/full")


def checked_although_full(host, core, spare, variables):
    with full(host, "/tmp", "/var/tmp", "/root", "/home/deploy", spare=spare):
        run = start_module(host, "condor_config", {"settings": {"KILLING_TIMEOUT": 46}}, core=core, **variables)
        assert (run.wait(), "CHANGED" in run.output) == (0, True), run.output
    assert host.run("find /dev/shm -name '*ansible*' -o -name 'poolkeeper*'") == ""


def test_full_temporary_folders_stop_nothing(pool):
    together(
        partial(checked_although_full, pool.ap1, "newest", 0, DEFAULTS),
        partial(checked_although_full, pool.ap2, "oldest", 0, {}),
        partial(checked_although_full, pool.cm, "newest", 16384, PIPELINED),
        partial(checked_although_full, pool.ep2, "oldest", 16384, DEFAULTS),
    )


def test_host_without_any_room_says_so(pool):
    with full(pool.ap2, "/tmp", "/var/tmp", "/home/deploy", "/dev/shm"):
        result = module(pool.ap2, "condor_facts", "-e", json.dumps(DEFAULTS), fails=True)
        assert result["msg"].startswith("The host has no room for Ansible's temporary files")
        assert module(pool.ap2, "condor_facts", "-e", json.dumps(PIPELINED))["ansible_facts"]  # root has /run
