"""One trivial job under a starter of our own, which takes no slot and shares nothing with the running jobs."""

from __future__ import annotations

import glob
import os
import re
import secrets
import shutil
import signal
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import IO, cast

from .._core.text import shortened, span
from .._deadlines import uninterrupted, wait_for
from .._host import accounts, processes
from .._host.config import Config
from .._host.process_details import Details
from .._host.processes import Process
from .._inspect import hook_files, tracking
from .tracking_plan import uses_of

# Not under /tmp, which a job sees replaced. The name is fixed, so that the next run cleans up after a killed one.
FOLDER = "/run/poolkeeper-trial"
CGROUPS = "/sys/fs/cgroup"
ENDING_SECONDS = 5
MOST_READ = 1 << 18
SPARE_GIDS = range(60900, 61000)  # few accounts are here, and a container has no ids above 65535
# With these the starter would take itself for a child of the daemons, and talk to them or to systemd.
_DAEMON_VARIABLES = re.compile(
    r"CONDOR_(\w*INHERIT|PARENT_ID|PROCD_\w+)|_CONDOR_ANCESTOR_.*|NOTIFY_SOCKET|WATCHDOG_\w+"
)
_COMPLAINT = re.compile(r"ERROR.*|.*\b(?:[Ff]ailed|[Cc]an(?:no|')t|exited, pid=\d+, (?:status=[^0]|signal)).*")
_JOB = """Cmd = "/bin/echo"
Arguments = "{token}"
Environment = "POOLKEEPER_TRIAL={token}"
JobUniverse = 5
Owner = "nobody"
OsUser = "nobody"
ClusterId = 1
ProcId = 0
RequestCpus = 1
RequestMemory = 128
RequestDisk = 1024
"""


class NotTriedError(Exception):
    """The job could not be kept apart from the running ones."""


def failure(
    program: str,
    local_name: str | None,
    starter: Config,
    knobs: Mapping[str, str],
    environment: Mapping[str, str],
    startd: Process,
    timeout: float,
) -> str | None:
    """Why the job did not run; None if it did. `knobs` go on top of the configuration that `environment` names."""
    token = secrets.token_hex(16)
    # The more specific name wins, wherever it is set.
    scopes = ["", "STARTER.", *([f"{local_name}."] if local_name else [])]
    own = {**_isolating_knobs(starter, startd), **knobs}
    # A shell drops the variables that have a dot in their name.
    if hook_files.head_of(program).startswith(b"#!") and (local_name or any(starter.text(f"STARTER.{k}") for k in own)):
        raise NotTriedError("STARTER is a script, and knobs with a prefix cannot be overridden through one")
    variables = {name: value for name, value in environment.items() if not _DAEMON_VARIABLES.fullmatch(name)}
    variables.update({f"_CONDOR_{scope}{name}": value for name, value in own.items() for scope in scopes})
    arguments = ["-f", "-p", "0", *(["-local-name", local_name] if local_name else [])]  # no port is opened
    arguments += ["-r", str(int(timeout // 60) + 2)]  # minutes, after which it ends even if this process is gone
    arguments += ["-job-input-ad", "-", "-job-stdout", "-", "-job-stderr", "-"]
    with _folder(starter, environment, startd, token), open(f"{FOLDER}/output", "wb") as output:
        try:
            process = subprocess.Popen(  # pylint: disable=ansible-bad-function  # run_command has no deadline
                [program, *arguments],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                env={**variables, "POOLKEEPER_TRIAL": token},
                cwd=FOLDER,
                start_new_session=True,
            )
        except OSError as error:
            return f"{program} could not be run: {error.strerror}"
        _join(process.pid, startd)  # while it waits for its ad
        with suppress(BrokenPipeError), cast(IO[bytes], process.stdin) as ad:
            ad.write(_JOB.format(token=token).encode())
        is_late = not wait_for(lambda: process.poll() is not None, timeout, 0.05)
        if is_late:
            process.send_signal(signal.SIGQUIT)  # a fast shutdown, in which the starter ends the job
            wait_for(lambda: process.poll() is not None, ENDING_SECONDS, 0.05)
        said, log = _read(f"{FOLDER}/output"), _read(f"{FOLDER}/log/starter")
    if token in said.split("\n"):
        return None
    return f"it had not started after {span(timeout)}" if is_late else _why(said, log, process.returncode)


def _isolating_knobs(starter: Config, startd: Process) -> dict[str, str]:
    """The knobs that keep it away from the jobs' folders, logs and procd."""
    knobs = {
        "EXECUTE": f"{FOLDER}/execute",
        "STARTER_LOG": f"{FOLDER}/log/starter",
        "STARTER_LOCK": f"{FOLDER}/log/lock",
        "PROCD_ADDRESS": f"{FOLDER}/log/procd_pipe",
        "PROCD_LOG": f"{FOLDER}/log/procd",
        "LOG_TO_SYSLOG": "false",
        "CREATE_CORE_FILES": "false",
        "EVENT_LOG": "",
        # A procd kills whatever has the account or the gid that it tracks, whoever started that.
        "DEDICATED_EXECUTE_ACCOUNT_REGEXP": "(?!)",
    }
    taken = (tracking.tracking_gids(starter), tracking.procd_gids(startd))
    if starter.may_be_true("USE_GID_PROCESS_TRACKING"):
        spare = (gid for gid in SPARE_GIDS if not any(gid in gids for gids in taken) and not any(uses_of([gid])))
        knobs.update(dict.fromkeys(("MIN_TRACKING_GID", "MAX_TRACKING_GID"), str(next(spare, 0))))
    if tracking.cgroup_obstacle(startd.pid, starter.text("BASE_CGROUP")):  # we may be allowed more than the startd is
        knobs["BASE_CGROUP"] = ""
    return knobs


def _join(pid: int, startd: Process) -> None:
    """A starter makes a job's cgroup beside its own, so ours must be where the startd's starters begin."""
    with suppress(OSError), open(f"{CGROUPS}{Details(startd).cgroup_v2()}/cgroup.procs", "r+b", 0) as members:
        members.write(str(pid).encode())


@contextmanager
def _folder(starter: Config, environment: Mapping[str, str], startd: Process, token: str) -> Iterator[None]:
    ids = re.match(r"\d+", environment.get("CONDOR_IDS") or starter.text("CONDOR_IDS"))
    owner = int(ids[0]) if ids else accounts.uid_of("condor") or 0
    shutil.rmtree(FOLDER, ignore_errors=True)
    try:
        for path, uid in (FOLDER, 0), (f"{FOLDER}/execute", owner), (f"{FOLDER}/log", owner):
            os.mkdir(path)
            os.chmod(path, 0o755)
            os.chown(path, uid, -1)
        yield
    finally:
        cgroups = _cgroups(starter.text("BASE_CGROUP").strip("/"), startd)
        with uninterrupted():
            wait_for(lambda: not _kill_remaining(token, cgroups), ENDING_SECONDS, 0.05)
        for cgroup in cgroups:  # a starter that fails leaves its job's
            with suppress(OSError):
                os.rmdir(cgroup)
        shutil.rmtree(FOLDER, ignore_errors=True)


def _cgroups(base: str, startd: Process) -> list[str]:
    """Those that are named after our EXECUTE, in either version of cgroups, and innermost first."""
    parents = {CGROUPS, CGROUPS + os.path.dirname(Details(startd).cgroup_v2()), *glob.glob(f"{CGROUPS}/*")}
    name = f"{FOLDER}/execute_".replace("/", "_")
    tops = {top for parent in parents for top in glob.glob(f"{glob.escape(f'{parent}/{base}')}/*{name}*")}
    return [folder for top in tops for folder, *__ in os.walk(top, topdown=False)]


def _kill_remaining(token: str, cgroups: list[str]) -> bool:
    """Whether anything was left: a starter that hangs, its procd, or what a wrapper or a hook has started."""
    members = {pid for cgroup in cgroups for pid in _read(f"{cgroup}/cgroup.procs").split()}
    ours = processes.read(os.getpid())

    def is_of_the_trial(one: Process) -> bool:
        if str(one.pid) in members:
            return True
        with suppress(OSError):
            if ours and one.start >= ours.start and one.state != "D":  # reading one that hangs would hang
                return any(token in name + value for name, value in Details(one).environment().items())
        return False

    rest = list(filter(is_of_the_trial, processes.all_running()))
    for process in filter(processes.is_running, rest):
        with suppress(ProcessLookupError):
            os.kill(process.pid, signal.SIGKILL)
    return bool(rest)


def _why(said: str, log: str, status: int) -> str:
    """A fatal error if there is one, and else the last complaint, after what the job or its wrapper wrote."""
    lines = re.sub(r"(?m)^.*(?:get_usage|oom_killed).*|^.*?\(pid:\d+\) ", "", log.split("running a local job")[-1])
    complaints = re.findall(r'ERROR ".*', lines) or _COMPLAINT.findall(lines)[-3:]
    words = " ".join("; ".join(filter(None, [said.strip(), *complaints])).split())
    return shortened(words, 500).rstrip(".") or f"the starter ended with status {status}, and the job had not run"


def _read(path: str) -> str:
    with suppress(OSError), open(path, errors="replace") as file:
        return file.read(MOST_READ)
    return ""
