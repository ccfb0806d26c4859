"""What known faults look like in daemon logs. The first signature that matches a line has it."""

from __future__ import annotations

from typing import Literal, NamedTuple


class Form(NamedTuple):
    needle: str  # plain text that every such line has, and few others
    pattern: str  # matched after the time and the prefixes; its named groups become a finding's details


class Signature(NamedTuple):
    reason: str
    forms: list[Form]
    meaning: str
    advice: str
    verdict: Literal["advice", "kept"] = "advice"  # kept, for a line that healthy daemons write too
    by: str = ""  # the pattern's group whose values get a finding each
    only_below_quota: bool = False  # it counts only if the group `usage` is far below the group `quota`
    lasts: int = 0  # seconds: it counts only if it went on for that long, or if no line of GROUP_TURNS has ended it


_SPOOLED = r"Failed to remove (?P<path>.*[/\\](?:cluster\d+\.[\w.]+|condor_submit\.\d+\.\w+|\d{1,4}))"
_QUOTA = (
    r"Group (?P<group>.+?) - skipping, at or over quota "
    r"\(quota=(?P<quota>\d[\d.e+-]*)\) \(usage=(?P<usage>\d[\d.e+-]*)\)"
)
_CLEAR_SPOOL = "The schedd does not try again; the playbook remediate clears what is left."

SIGNATURES = [
    Signature(
        reason="childalive_gave_up",
        forms=[
            Form("DC_CHILDALIVE", r"ChildAliveMsg: giving up because deadline expired"),
            Form("DC_CHILDALIVE", r"ChildAliveMsg: failed to send .*?\(try (?P<tries>\d+) of (?P=tries)\)"),
            Form("INITIAL KEEP ALIVE", r'ERROR "FAILED TO SEND INITIAL KEEP ALIVE'),
        ],
        meaning="A starter or another daemon gave up telling its parent that it is alive. The parent was blocked "
        "or overloaded, and the slot can stay claimed after its job has gone.",
        advice="Look for ghost slots on this host, and read the parent's log around that time for what blocked it.",
    ),
    Signature(
        reason="child_hung",
        forms=[Form("appears hung", r"ERROR: Child pid (?P<pid>\d+) appears hung")],
        meaning="A daemon killed a child that had sent no keep-alive for NOT_RESPONDING_TIMEOUT.",
        advice="Read the end of that child's log. A hung file system is the first thing to rule out.",
    ),
    Signature(
        reason="spool_permission_denied",
        forms=[Form("Failed to remove ", _SPOOLED + r": .*\(errno 13\)")],
        meaning="The schedd was not allowed to remove a job's spool directory (errno 13).",
        advice=f"Check that the directories above it belong to HTCondor's account. {_CLEAR_SPOOL}",
    ),
    Signature(
        reason="spool_not_empty",
        forms=[Form("Failed to remove ", _SPOOLED + r": .*\(errno (?:39|41|66)\)")],
        meaning="A job's spool directory still had something in it when the schedd came to remove it (errno 39).",
        advice=f"Look for files that were still being written, or held open over NFS. {_CLEAR_SPOOL}",
    ),
    Signature(
        reason="spool_not_removed",
        forms=[
            Form("Failed to remove ", _SPOOLED + r": .*\(errno (?P<errno>\d+)\)"),
            Form("Failed to remove ", _SPOOLED + "$"),
        ],
        meaning="The schedd could not remove a job's spool files.",
        advice=f"Look for immutable files, mounts and root squash in that directory. {_CLEAR_SPOOL}",
    ),
    Signature(
        reason="profile_not_removed",
        forms=[
            Form(
                "UserProfile::destroy",
                r"UserProfile::destroy: Removing (?P<account>.+?)'s profile directory failed\."
                r" +\(last-error = (?P<error>\d+)\)",
            ),
            Form("UserProfile::destroy", r"UserProfile::destroy: .+ failed\. +\(last-error = (?P<error>\d+)\)"),
        ],
        meaning="Windows did not delete a slot account's profile. Error 145 leaves the folder without its registry "
        "key, so that a further try gives error 2. Such folders pile up until jobs cannot start.",
        advice="Remove the leftover folders regularly, and set load_profile only for jobs that need it.",
    ),
    Signature(
        reason="profile_not_loaded",
        forms=[Form("to load registry hives", r"Failed to load registry hives for (?P<account>.+)")],
        meaning="Windows did not load a slot account's profile, so a job ran without it.",
        advice="Look for leaked profiles on this host: the kind win_profile lists them.",
    ),
    Signature(
        reason="procd_lost",
        forms=[
            Form("ProcD", r"\w+: ProcD communication error"),
            Form("ProcD", r'ERROR "(?:ProcD has failed|unable to restart the ProcD)'),
            Form("ProcD", r"ProcFamilyClient: failed to (?:start connection with|read response from) ProcD"),
            Form("exited unexpectedly", r"procd \(pid = \d+\) exited unexpectedly"),
        ],
        meaning="The procd died or stopped answering. It alone knew which processes belong to which job, so jobs "
        "of that time may run on outside any slot.",
        advice="Look for orphan processes and stranded starters, and in the kernel's log for what ended the procd.",
    ),
    Signature(
        reason="hook_timed_out",
        forms=[Form("waiting for hook", r"Timed out waiting for hook to exit")],
        meaning="An exit hook was killed at its time limit. It was too slow, or it redirected its output and then "
        "waited for a job ad that never came.",
        advice="Have the hook read its standard input before anything else. If it needs longer, raise "
        "its own time limit and KILLING_TIMEOUT together, as condor_configure_hook_timeout does.",
    ),
    Signature(
        reason="hook_refused",
        by="knob",
        forms=[
            Form("path specified for", r"ERROR: (?:invalid )?path specified for (?P<knob>\S*HOOK\S*) \((?P<path>.*?)\)")
        ],
        meaning="HTCondor refused a hook's path, and starts no job that would use it.",
        advice="The file must exist and be executable, and neither it nor its directory may be world-writable.",
    ),
    Signature(
        reason="hook_not_spawned",
        by="hook",
        forms=[Form("failed to spawn", r"ERROR in \S+ failed to spawn (?P<hook>HOOK_\w+) \((?P<path>.*)\)")],
        meaning="A hook could not be started. After an exit hook fails so, the job stays running in its slot.",
        advice="Let every job's user run the file and its interpreter, and enter the directories above it.",
    ),
    Signature(
        reason="starter_hard_killed",
        forms=[Form("to hardkill", r"starter \(pid (?P<pid>\d+)\) is not responding to the request to hardkill")],
        meaning="The startd killed a starter that had not ended within KILLING_TIMEOUT, and any exit hook with it.",
        advice="If an exit hook needs that long, raise KILLING_TIMEOUT. Otherwise read that starter's log.",
    ),
    Signature(
        reason="dedicated_login_deprecated",
        forms=[Form("_DEDICATED", r"WARNING: EXECUTE_LOGIN_IS_DEDICATED is deprecated")],
        meaning="EXECUTE_LOGIN_IS_DEDICATED is deprecated. It still works, and covers whichever account runs a job.",
        advice="Name the slots' own accounts in DEDICATED_EXECUTE_ACCOUNT_REGEXP instead, as "
        "condor_configure_tracking=dedicated_accounts does.",
    ),
    Signature(
        reason="dedicated_regexp_invalid",
        forms=[Form("Invalid regular", r'ERROR "Invalid regular expression for DEDICATED_EXECUTE_ACCOUNT_REGEXP')],
        meaning="DEDICATED_EXECUTE_ACCOUNT_REGEXP does not compile, so every starter dies and jobs stay idle.",
        advice="Correct or remove the pattern. "
        "`condor_config_val -subsystem STARTER -v DEDICATED_EXECUTE_ACCOUNT_REGEXP` shows where it is set.",
    ),
    Signature(
        reason="no_tracking_gid",
        forms=[Form("No group ID", r"Result of .*No group ID available for tracking")],
        meaning="The procd has no tracking group to give, so jobs fail to start.",
        advice="USE_GID_PROCESS_TRACKING needs a restart of the master, and a range with a gid for every slot. "
        "A restart evicts jobs, so let the running ones finish first.",
    ),
    Signature(
        reason="cgroups_unusable",
        forms=[Form("use cgroups", r"Cgroup .* cannot use cgroups|Cannot mkdir .*, failing to use cgroups")],
        meaning="HTCondor could not make a cgroup, so jobs ran without one and their processes can outlive them.",
        advice="Give HTCondor a writable cgroup tree, or choose another method with condor_configure_tracking=auto.",
    ),
    Signature(
        reason="job_suspended",
        forms=[Form("SUSPEND is TRUE", r"State change: .{0,80}?SUSPEND is TRUE")],
        meaning="The SUSPEND policy stopped a job. Where it depends on load, processes that escaped from jobs "
        "count as the owner's work and set it off.",
        advice="Audit the host while a job is suspended: the kind false_suspension says where the load comes from.",
    ),
    Signature(
        reason="group_at_allocation",
        by="group",
        verdict="kept",
        only_below_quota=True,
        forms=[Form(" - skipping, ", _QUOTA + r" \(allocation=(?P=usage)\)")],
        meaning="The negotiator skipped a group far below its quota, because it is charged for just what it asks.",
        advice="That is normal for a group with no idle job. If its jobs wait, look for ghost slots charged to it.",
    ),
    Signature(
        reason="group_skipped_below_quota",
        by="group",
        lasts=600,
        only_below_quota=True,
        forms=[Form(" - skipping, ", _QUOTA + r"(?: \(allocation=(?P<allocation>.*?)\))?")],
        meaning="The negotiator skipped a group far below its quota, because it is charged for more than it was "
        "allocated. Ghost slots do that for as long as they last.",
        advice="Clear the ghost slots that are charged to the group.",
    ),
]

# Lines that say which job the following ones of their slot are about. One without a job ends the last.
JOB_MARKS = [
    Form("universe job with ID", r"Starting a \w+ universe job with ID: (?P<job>\d+\.\d+)"),
    Form("Remote job ID is", r"Remote job ID is (?P<job>\d+\.\d+)"),
    Form("STARTING UP", r"\*\* .* STARTING UP"),
]

# What the negotiator says of each group in each cycle.
GROUP_TURNS = [
    Form(" - BEGIN NEGOTIATION", r"Group (?P<group>.+?) - BEGIN NEGOTIATION"),
    Form(" - skipping, ", r"Group (?P<group>.+?) - skipping, "),
]

# A reader needs to pass on only the lines that hold one of these.
NEEDLES = sorted(
    {form.needle for forms in (JOB_MARKS, GROUP_TURNS, *(one.forms for one in SIGNATURES)) for form in forms}
)
