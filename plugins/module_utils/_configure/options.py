"""The options of the two modules that write configuration. The role's variables are read by the same rules."""

from __future__ import annotations

import math
import re

from .._core import options, values
from .._core.options import Option, Options
from . import knobs

TRACKING = ("none", "auto", "cgroup", "pid_namespace", "gid", "dedicated_accounts")


def _matching(default: str, pattern: str, accepted: str) -> Option:
    def read(name: str, value: object) -> str:
        if not re.fullmatch(pattern, text := str(value).strip(), re.ASCII):
            raise values.refuse(name, value, accepted)
        return text

    return Option({"type": "str", "default": default}, read)


def _file_name(default: str) -> Option:
    return _matching(default, r"\w[\w.-]{0,99}", "a file's name without its folder, such as 99-poolkeeper.conf")


def _gids(name: str, value: object) -> str:
    match = re.fullmatch(r"(\d+)\s*-\s*(\d+)", str(value).strip(), re.ASCII)
    if not match or not 1000 <= int(match[1]) <= int(match[2]) < min(2**31, int(match[1]) + 10000):
        raise values.refuse(name, value, "a range of up to 10000 group ids from 1000 up, such as 90000-90999")
    return f"{int(match[1])}-{int(match[2])}"


def whole_seconds(name: str, value: object) -> int:
    if not 1 <= (seconds := values.duration(name, value)) < 2**31:
        raise values.refuse(name, value, "a duration of a second or more, such as 90s, 5m or 12h")
    return math.ceil(seconds)


_WRITING: Options = {
    **options.HTCONDOR,
    "settings": Option({"type": "dict", "default": {}}, knobs.read).described(
        "Knobs and their values, in the order in which they are written. With none, there is no file. A value is one "
        "line of text, a number, a boolean, or a list, which is joined with commas. V(null) is empty. Write C($(NAME)) "
        "in a value to add to the site's own."
    ),
    "state": options.choice("present", "absent", default="present").described(
        "V(absent) removes the file, with the same checks, so that the site's own values apply again."
    ),
    "restart": options.choice("never", "drain", default="never").described(
        "What to do about a change that only a restart puts into force. V(never) fails and writes nothing. V(drain) "
        "lets the startd's jobs finish and starts no new ones, then writes the file and restarts HTCondor. It fails on "
        "a host whose schedd has running jobs. On Windows such a change is always refused while HTCondor runs, and "
        "written while it is stopped."
    ),
    "drain_timeout": Option({"type": "str", "default": "1h"}, whole_seconds).described(
        "How long to wait for the running jobs. If they outlast it, nothing is written and the host fails. The startd "
        "comes back by itself once they have ended."
    ),
    "trial_job": options.flag(default=True).described(
        "Whether to run one trivial job under the new configuration before the file lands, on a Linux host with a "
        "running startd. The change is refused if that job starts without it and not with it. The job runs as "
        "C(nobody) under a starter of its own, and takes no slot. None runs in check mode, or when the file is "
        "removed. Turn it off if a new job wrapper or prepare hook accepts only real jobs."
    ),
}
# The two default names differ, so that a task never replaces the role's file.
CONFIG: Options = {
    **_WRITING,
    "name": _file_name("98-poolkeeper-task.conf").described(
        "The file's name. HTCondor reads the files in byte order, and the last value wins. The file lies in the last "
        "folder of C(LOCAL_CONFIG_DIR) that exists. A file of that name that this collection did not write is never "
        "replaced. The role C(poolkeeper.htcondor.condor_configure) has a file of its own, C(99-poolkeeper.conf)."
    ),
}
SETUP: Options = {
    "tracking": options.choice(*TRACKING, default="none").described(
        "How HTCondor follows a job's processes; C(docs/configure.md) has the side effects of each method. V(none) "
        "leaves it as it is, also where an earlier run set it. V(auto) keeps cgroups where they are in force, and "
        "otherwise takes V(pid_namespace), or else the site's slot accounts if each slot has its own. V(gid) needs a "
        "restart. On Windows, V(dedicated_accounts) and V(auto) write C(DEDICATED_EXECUTE_ACCOUNT_REGEXP) for the "
        "accounts in C(SLOT<N>_USER); where that is unsafe, the first refuses and the second warns. That lets "
        "C(remediate) clear what escapes, but HTCondor itself cannot track those accounts. HTCondor's own "
        "Windows accounts are always dedicated and need nothing, and the other methods only give a warning there."
    ),
    "tracking_gids": Option({"type": "str", "default": "90000-90999"}, _gids).described(
        "For V(gid), a range of up to 10000 group ids from 1000 up. HTCondor kills any process that has one of them, "
        "so a range that a group, a process or C(/etc/subgid) uses is refused."
    ),
    "account_prefix": _matching(
        "condor-", r"[a-z_][a-z0-9_-]{0,19}", "up to 20 small letters, digits, - and _"
    ).described("For V(dedicated_accounts), what stands before the slot's name in the name of a new account."),
    "allow_account_change": options.flag().described(
        "Consent to V(dedicated_accounts) where jobs can now run as their owners. They lose access to their owners' "
        "files on shared file systems."
    ),
    "execute_login_is_dedicated": Option({"type": "bool"}, values.flag).described(
        "Enforces C(EXECUTE_LOGIN_IS_DEDICATED). True is refused, on Windows too, unless each slot has its own account "
        "and jobs cannot run as their owner. False overrides a site's true. By default it is left alone."
    ),
    "protect_quarantine": options.flag(default=True).described(
        "Where the spool quarantine cannot lie beside C(SPOOL), adds C(poolkeeper-quarantine) to C(VALID_SPOOL_FILES), "
        "so that C(condor_preen) spares it there. Without that it lies in C(lost+found), which is spared anyway."
    ),
    "hook_timeout": Option({"type": "str"}, whole_seconds).described(
        "How long each job exit hook may take, however the job ends. C(KILLING_TIMEOUT) is raised to match, and the "
        "slot stays occupied meanwhile. From HTCondor 25.4 on, a hook's own limit is not raised, since that would "
        "make finished jobs run again. On Windows it only gives a warning."
    ),
    "hook_wrapper": options.flag().described(
        "Puts a wrapper that saves the job ad first around each job exit hook, for hooks that get an empty ad. From "
        "HTCondor 25.4 on, no hook is wrapped, since that would make finished jobs run again. On Windows it only "
        "gives a warning."
    ),
    **_WRITING,
    "name": _file_name("99-poolkeeper.conf").described(
        "The name of the file in C(LOCAL_CONFIG_DIR). Remove the file under its old name before changing this."
    ),
}
