"""What known faults look like in daemon logs. Plain data, so that a reader in another language can take it as JSON.

A pattern is matched at the start of a message, after the time and the prefixes. It keeps to the syntax that Python
and .NET share, and so has no named groups. The first signature that matches a line has it.
"""

from __future__ import annotations

from typing import Literal, TypedDict


class Form(TypedDict):
    needle: str  # plain text that every such line has, and few others
    pattern: str
    fields: list[str]  # a name for each group


class _Required(TypedDict):
    reason: str
    forms: list[Form]
    meaning: str
    advice: str


class Signature(_Required, total=False):
    by: str  # the field whose values get a finding each
    below: tuple[str, str, float]  # it counts only if the first field is under this share of the second
    lasts: int  # seconds: it counts only if it went on for that long, or if no line of GROUP_TURNS has ended it
    verdict: Literal["kept"]  # for a line that healthy daemons write too


def _form(needle: str, pattern: str, *fields: str) -> Form:
    return {"needle": needle, "pattern": pattern, "fields": list(fields)}


_SPOOLED = r"Failed to remove (.*[/\\](?:cluster\d+\.[\w.]+|condor_submit\.\d+\.\w+|\d{1,4}))"
_QUOTA = r"Group (.+?) - skipping, at or over quota \(quota=(\d[\d.e+-]*)\) \(usage=(\d[\d.e+-]*)\)"
_CLEAR_SPOOL = "The schedd does not try again; the playbook remediate clears what is left."

SIGNATURES: list[Signature] = [
    {
        "reason": "childalive_gave_up",
        "forms": [
            _form("DC_CHILDALIVE", r"ChildAliveMsg: giving up because deadline expired"),
            _form("DC_CHILDALIVE", r"ChildAliveMsg: failed to send .*?\(try (\d+) of \1\)", "tries"),
            _form("INITIAL KEEP ALIVE", r'ERROR "FAILED TO SEND INITIAL KEEP ALIVE'),
        ],
        "meaning": "A starter or another daemon gave up telling its parent that it is alive. The parent was blocked "
        "or overloaded, and the slot can stay claimed after its job has gone.",
        "advice": "Look for ghost slots on this host, and read the parent's log around that time for what blocked it.",
    },
    {
        "reason": "child_hung",
        "forms": [_form("appears hung", r"ERROR: Child pid (\d+) appears hung", "pid")],
        "meaning": "A daemon killed a child that had sent no keep-alive for NOT_RESPONDING_TIMEOUT.",
        "advice": "Read the end of that child's log. A hung file system is the first thing to rule out.",
    },
    {
        "reason": "spool_permission_denied",
        "forms": [_form("Failed to remove ", _SPOOLED + r": .*\(errno 13\)", "path")],
        "meaning": "The schedd was not allowed to remove a job's spool directory (errno 13).",
        "advice": f"Check that the directories above it belong to HTCondor's account. {_CLEAR_SPOOL}",
    },
    {
        "reason": "spool_not_empty",
        "forms": [_form("Failed to remove ", _SPOOLED + r": .*\(errno (?:39|41|66)\)", "path")],
        "meaning": "A job's spool directory still had something in it when the schedd came to remove it (errno 39).",
        "advice": f"Look for files that were still being written, or held open over NFS. {_CLEAR_SPOOL}",
    },
    {
        "reason": "spool_not_removed",
        "forms": [
            _form("Failed to remove ", _SPOOLED + r": .*\(errno (\d+)\)", "path", "errno"),
            _form("Failed to remove ", _SPOOLED + "$", "path"),
        ],
        "meaning": "The schedd could not remove a job's spool files.",
        "advice": f"Look for immutable files, mounts and root squash in that directory. {_CLEAR_SPOOL}",
    },
    {
        "reason": "profile_not_removed",
        "forms": [
            _form(
                "UserProfile::destroy",
                r"UserProfile::destroy: Removing (.+?)'s profile directory failed\. +\(last-error = (\d+)\)",
                "account",
                "error",
            ),
            _form("UserProfile::destroy", r"UserProfile::destroy: .+ failed\. +\(last-error = (\d+)\)", "error"),
        ],
        "meaning": "Windows did not delete a slot account's profile. Error 145 leaves the folder without its registry "
        "key, so that a further try gives error 2. Such folders pile up until jobs cannot start.",
        "advice": "Remove the leftover folders regularly, and set load_profile only for jobs that need it.",
    },
    {
        "reason": "profile_not_loaded",
        "forms": [_form("to load registry hives", r"Failed to load registry hives for (.+)", "account")],
        "meaning": "Windows did not load a slot account's profile, so a job ran without it.",
        "advice": "Look for leaked profiles on this host: the kind win_profile lists them.",
    },
    {
        "reason": "procd_lost",
        "forms": [
            _form("ProcD", r"\w+: ProcD communication error"),
            _form("ProcD", r'ERROR "(?:ProcD has failed|unable to restart the ProcD)'),
            _form("ProcD", r"ProcFamilyClient: failed to (?:start connection with|read response from) ProcD"),
            _form("exited unexpectedly", r"procd \(pid = \d+\) exited unexpectedly"),
        ],
        "meaning": "The procd died or stopped answering. It alone knew which processes belong to which job, so jobs "
        "of that time may run on outside any slot.",
        "advice": "Look for orphan processes and stranded starters, and in the kernel's log for what ended the procd.",
    },
    {
        "reason": "hook_timed_out",
        "forms": [_form("waiting for hook", r"Timed out waiting for hook to exit")],
        "meaning": "An exit hook was killed at its time limit. It was too slow, or it redirected its output and then "
        "waited for a job ad that never came.",
        "advice": "Have the hook read its standard input before anything else. If it needs longer, raise "
        "its own time limit and KILLING_TIMEOUT together, as condor_configure_hook_timeout does.",
    },
    {
        "reason": "hook_refused",
        "by": "knob",
        "forms": [
            _form(
                "path specified for", r"ERROR: (?:invalid )?path specified for (\S*HOOK\S*) \((.*?)\)", "knob", "path"
            )
        ],
        "meaning": "HTCondor refused a hook's path, and starts no job that would use it.",
        "advice": "The file must exist and be executable, and neither it nor its directory may be world-writable.",
    },
    {
        "reason": "hook_not_spawned",
        "by": "hook",
        "forms": [_form("failed to spawn", r"ERROR in \S+ failed to spawn (HOOK_\w+) \((.*)\)", "hook", "path")],
        "meaning": "A hook could not be started. After an exit hook fails so, the job stays running in its slot.",
        "advice": "Let every job's user run the file and its interpreter, and enter the directories above it.",
    },
    {
        "reason": "starter_hard_killed",
        "forms": [_form("to hardkill", r"starter \(pid (\d+)\) is not responding to the request to hardkill", "pid")],
        "meaning": "The startd killed a starter that had not ended within KILLING_TIMEOUT, and any exit hook with it.",
        "advice": "If an exit hook needs that long, raise KILLING_TIMEOUT. Otherwise read that starter's log.",
    },
    {
        "reason": "dedicated_login_deprecated",
        "forms": [_form("_DEDICATED", r"WARNING: EXECUTE_LOGIN_IS_DEDICATED is deprecated")],
        "meaning": "EXECUTE_LOGIN_IS_DEDICATED is deprecated. It still works, and covers whichever account runs a job.",
        "advice": "Name the slots' own accounts in DEDICATED_EXECUTE_ACCOUNT_REGEXP instead, as "
        "condor_configure_tracking=dedicated_accounts does.",
    },
    {
        "reason": "dedicated_regexp_invalid",
        "forms": [_form("Invalid regular", r'ERROR "Invalid regular expression for DEDICATED_EXECUTE_ACCOUNT_REGEXP')],
        "meaning": "DEDICATED_EXECUTE_ACCOUNT_REGEXP does not compile, so every starter dies and jobs stay idle.",
        "advice": "Correct or remove the pattern. "
        "`condor_config_val -subsystem STARTER -v DEDICATED_EXECUTE_ACCOUNT_REGEXP` shows where it is set.",
    },
    {
        "reason": "no_tracking_gid",
        "forms": [_form("No group ID", r"Result of .*No group ID available for tracking")],
        "meaning": "The procd has no tracking group to give, so jobs fail to start.",
        "advice": "USE_GID_PROCESS_TRACKING needs a restart of the master, and a range with a gid for every slot. "
        "A restart evicts jobs, so let the running ones finish first.",
    },
    {
        "reason": "cgroups_unusable",
        "forms": [_form("use cgroups", r"Cgroup .* cannot use cgroups|Cannot mkdir .*, failing to use cgroups")],
        "meaning": "HTCondor could not make a cgroup, so jobs ran without one and their processes can outlive them.",
        "advice": "Give HTCondor a writable cgroup tree, or choose another method with condor_configure_tracking=auto.",
    },
    {
        "reason": "job_suspended",
        "forms": [_form("SUSPEND is TRUE", r"State change: .{0,80}?SUSPEND is TRUE")],
        "meaning": "The SUSPEND policy stopped a job. Where it depends on load, processes that escaped from jobs "
        "count as the owner's work and set it off.",
        "advice": "Audit the host while a job is suspended: the kind false_suspension says where the load comes from.",
    },
    {
        "reason": "group_at_allocation",
        "by": "group",
        "verdict": "kept",
        "below": ("usage", "quota", 0.5),
        "forms": [_form(" - skipping, ", _QUOTA + r" \(allocation=\3\)", "group", "quota", "usage")],
        "meaning": "The negotiator skipped a group far below its quota, because it is charged for just what it asks.",
        "advice": "That is normal for a group with no idle job. If its jobs wait, look for ghost slots charged to it.",
    },
    {
        "reason": "group_skipped_below_quota",
        "by": "group",
        "lasts": 600,
        "below": ("usage", "quota", 0.5),
        "forms": [
            _form(" - skipping, ", _QUOTA + r"(?: \(allocation=(.*?)\))?", "group", "quota", "usage", "allocation")
        ],
        "meaning": "The negotiator skipped a group far below its quota, because it is charged for more than it was "
        "allocated. Ghost slots do that for as long as they last.",
        "advice": "Clear the ghost slots that are charged to the group.",
    },
]

# Lines that say which job the following ones of their slot are about. One without a job ends the last.
JOB_MARKS: list[Form] = [
    _form("universe job with ID", r"Starting a \w+ universe job with ID: (\d+\.\d+)", "job"),
    _form("Remote job ID is", r"Remote job ID is (\d+\.\d+)", "job"),
    _form("STARTING UP", r"\*\* .* STARTING UP"),
]

# What the negotiator says of each group in each cycle.
GROUP_TURNS: list[Form] = [
    _form(" - BEGIN NEGOTIATION", r"Group (.+?) - BEGIN NEGOTIATION", "group"),
    _form(" - skipping, ", r"Group (.+?) - skipping, ", "group"),
]

# A reader needs to pass on only the lines that hold one of these.
NEEDLES = sorted(
    {form["needle"] for forms in (JOB_MARKS, GROUP_TURNS, *(one["forms"] for one in SIGNATURES)) for form in forms}
)
